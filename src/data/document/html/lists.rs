//! The numbers of the items of ordered lists.

use quick_xml::events::attributes::Attributes;

const ROMAN: [(i32, &str); 13] = [
    (1000, "m"),
    (900, "cm"),
    (500, "d"),
    (400, "cd"),
    (100, "c"),
    (90, "xc"),
    (50, "l"),
    (40, "xl"),
    (10, "x"),
    (9, "ix"),
    (5, "v"),
    (4, "iv"),
    (1, "i"),
];
/// How many bytes of a tag are searched for its attributes.
const LONGEST_TAG: usize = 2_000;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Numerals {
    None,
    Decimal,
    Letters { capital: bool },
    Roman { capital: bool },
}

impl Numerals {
    /// From a `type` attribute, or a word of a `list-style`.
    pub fn named(name: &str) -> Option<Self> {
        Some(match name {
            "none" | "disc" | "circle" | "square" => Self::None,
            "1" | "decimal" | "decimal-leading-zero" => Self::Decimal,
            "a" | "lower-alpha" | "lower-latin" => Self::Letters { capital: false },
            "A" | "upper-alpha" | "upper-latin" => Self::Letters { capital: true },
            "i" | "lower-roman" => Self::Roman { capital: false },
            "I" | "upper-roman" => Self::Roman { capital: true },
            _ => return None,
        })
    }

    fn write(self, number: i32) -> Option<String> {
        let (text, capital) = match self {
            Self::None => return None,
            Self::Letters { capital } if number > 0 => (letters(number), capital),
            Self::Roman { capital } if (1..4000).contains(&number) => (roman(number), capital),
            _ => (number.to_string(), false),
        };
        Some(if capital { text.to_uppercase() } else { text })
    }
}

fn letters(mut number: i32) -> String {
    let mut text = String::new();
    while number > 0 {
        number -= 1;
        text.insert(0, char::from(b'a' + (number % 26) as u8));
        number /= 26;
    }
    text
}

fn roman(mut number: i32) -> String {
    let mut text = String::new();
    for (value, numeral) in ROMAN {
        while number >= value {
            text.push_str(numeral);
            number -= value;
        }
    }
    text
}

/// What the tag of a list or of an item says about numbers.
#[derive(Default)]
pub struct Numbering {
    /// A list's `start`, or an item's `value`.
    pub number: Option<i32>,
    pub numerals: Option<Numerals>,
    pub is_reversed: bool,
}

impl Numbering {
    /// Reads the tag whose `name` is a slice of `html`. Lists are too rare in filings for the
    /// scanner to look for their attributes in every tag.
    pub fn of_tag(html: &str, name: &str, styled: Option<Numerals>) -> Self {
        let start = name.as_ptr().addr().wrapping_sub(html.as_ptr().addr());
        let rest = html.get(start..).unwrap_or("");
        let rest = &rest[..rest.floor_char_boundary(LONGEST_TAG)];
        let tag = rest.split('>').next().unwrap_or("");
        let mut numbering = Self::styled(styled);
        for attribute in Attributes::html(tag, name.len().min(tag.len())).flatten() {
            numbering.set(&attribute.key.0.to_ascii_lowercase(), &attribute.value);
        }
        numbering
    }

    pub fn styled(numerals: Option<Numerals>) -> Self {
        Self {
            numerals,
            ..Self::default()
        }
    }

    pub fn set(&mut self, attribute: &str, value: &str) {
        match attribute {
            "start" | "value" => self.number = value.trim().parse().ok(),
            "type" => self.numerals = self.numerals.or(Numerals::named(value.trim())),
            "reversed" => self.is_reversed = true,
            _ => {}
        }
    }
}

/// An open list.
pub struct List {
    /// Unknown in a list that counts down from its length, until an item gives its own.
    next: Option<i32>,
    step: i32,
    numerals: Numerals,
}

impl List {
    pub fn new(name: &str, numbering: &Numbering) -> Self {
        let usual = if name.eq_ignore_ascii_case("ol") {
            Numerals::Decimal
        } else {
            Numerals::None
        };
        Self {
            next: numbering.number.or((!numbering.is_reversed).then_some(1)),
            step: if numbering.is_reversed { -1 } else { 1 },
            numerals: numbering.numerals.unwrap_or(usual),
        }
    }

    /// What stands before the next item, such as `3.`, unless that is a bullet.
    pub fn number(&mut self, item: &Numbering) -> Option<String> {
        let number = item.number.or(self.next)?;
        self.next = number.checked_add(self.step);
        let numerals = item.numerals.unwrap_or(self.numerals);
        Some(numerals.write(number)? + ".")
    }
}
