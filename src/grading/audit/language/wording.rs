//! What the words round a figure say of it: what it measures, and which way it moved.

use crate::base::figures::{Figure, Sign};
use crate::data::document::{topic_words, topic_words_and_synonyms};
use crate::grading::nearby;

/// A verbose pattern that ignores case. Its `\b` is ASCII's, which stays fast on any text.
macro_rules! phrase {
    ($source:expr) => {
        crate::base::text::pattern!(&format!("(?ix){}", $source.replace(r"\b", r"(?-u:\b)")))
    };
}
pub(crate) use phrase;

/// Words that stand beside figures of every kind.
const FILLER: &str = "total net rose rise risen grew grow growth fell fall fallen increase decrease \
    decline drop up down change higher lower versus vs compared against prior previous earlier ago \
    last year date now respectively slightly yoy quarter quarterly month week ended ending end half first second third fourth three six \
    nine twelve q1 q2 q3 q4 h1 h2 reached came stood nearly almost around just bn mm bps bp pp pts \
    ahead behind despite still yet even also then too well far plus whose gained climbed jumped slipped \
    eased widened narrowed improved expanded went moved \
    january february march april june july august september october november december \
    jan feb mar apr jun jul aug sep sept oct nov dec";

fn is_filler(word: &str) -> bool {
    static STEMS: std::sync::LazyLock<Vec<String>> =
        std::sync::LazyLock::new(|| topic_words(FILLER));
    let is_year = word.starts_with("fy") && word.ends_with(|c: char| c.is_ascii_digit());
    is_year || STEMS.binary_search_by(|stem| (**stem).cmp(word)).is_ok()
}

fn spelled_out(label: &str) -> String {
    let short_forms = [
        ("SG&A", "selling general administrative"),
        ("G&A", "general administrative"),
        ("R&D", "research development"),
        ("S&M", "sales marketing"),
        ("D&A", "depreciation amortization"),
        ("PP&E", "property plant equipment"),
        ("FCF", "free cash flow"),
        ("OCF", "operating cash flow"),
        ("SBC", "stock compensation"),
        ("COGS", "cost of goods sold"),
        ("pre-tax", "pre-tax income before taxes"),
        ("Opex", "operating expenses"),
        ("opex", "operating expenses"),
        ("Op.", "operating"),
        ("Net debt", "netdebt"),
        ("net debt", "netdebt"),
        (" op.", " operating"),
    ];
    let mut label = label.to_owned();
    for (short, long) in short_forms {
        if label.contains(short) {
            label = label.replace(short, long);
        }
    }
    label
}

/// The stemmed words of a label that say what is measured.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Words(Vec<String>);

impl Words {
    pub fn of(label: &str) -> Self {
        Self::from_stems(topic_words(&spelled_out(label)))
    }

    /// With the names that filings print for the label's terms.
    pub fn with_synonyms(label: &str) -> Self {
        Self::from_stems(topic_words_and_synonyms(&spelled_out(label)))
    }

    fn from_stems(mut stems: Vec<String>) -> Self {
        stems.retain(|stem| stem.len() > 1 && !is_filler(stem));
        stems.retain(|stem| !matches!(&**stem, "of" | "and" | "by" | "in" | "to" | "for" | "from"));
        stems.sort();
        stems.dedup();
        Self(stems)
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// How many of these words `other` has.
    pub fn shared(&self, other: &Self) -> usize {
        self.0.iter().filter(|word| other.0.contains(word)).count()
    }

    /// A bit for each of these words that `other` has.
    pub fn bits_in(&self, other: &Self) -> u64 {
        let shared = self
            .0
            .iter()
            .zip(0..64)
            .filter(|(word, _)| other.0.contains(word));
        shared.map(|(_, bit)| 1 << bit).sum()
    }

    pub fn without(&self, other: &Self) -> Self {
        Self(
            self.0
                .iter()
                .filter(|word| !other.0.contains(word))
                .cloned()
                .collect(),
        )
    }

    pub fn is_within(&self, other: &Self) -> bool {
        !self.is_empty() && self.shared(other) == self.len()
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Direction {
    Up,
    Down,
}

impl Direction {
    pub fn of_change(change: f64) -> Self {
        if change < 0.0 { Self::Down } else { Self::Up }
    }

    /// Which way `figure` of `text` says that something moved, by its sign or the words beside it.
    pub fn stated(text: &str, figure: &Figure) -> Option<Self> {
        let before = nearby::before(text, figure, 48);
        let after = nearby::after(text, figure, 32);
        if figure.sign == Sign::Minus {
            return Some(Self::Down);
        }
        if text[figure.span.clone()].starts_with('+') || phrase!(r"(^|[\s(|*])\+$").is_match(before)
        {
            return Some(Self::Up);
        }
        let leading = phrase!(
            r"\b (?: (?<up> increase[sd]? | rose | rise | grew | growth | up | expanded | climbed | jumped )
                   | decrease[sd]? | decline[sd]? | fell | fall | drop(?:ped)? | down | shrank | contracted )
              (?: \x20 (?: by | of | about | roughly | approximately | nearly | only | just ) )*
              (?: \x20 \$ [0-9.,]+ (?: \x20 [mb]illion | [mb] )? ,? \x20 or )? [\x20*~]+ $"
        );
        let trailing = phrase!(
            r"^ \** \x20 (?: year-over-year \x20 )? (?: (?<up> increase | rise | growth ) | decrease | decline | drop | fall ) \b"
        );
        if phrase!(r"\b ma[dk]es? \s up \b").is_match(before) {
            return None;
        }
        let found = leading.captures(before).or(trailing.captures(after))?;
        match (found.name("up"), figure.sign) {
            (Some(_), Sign::Brackets) => None,
            (Some(_), _) => Some(Self::Up),
            (None, _) => Some(Self::Down),
        }
    }

    pub fn noun(self) -> &'static str {
        match self {
            Self::Up => "an increase",
            Self::Down => "a decrease",
        }
    }
}

pub fn speaks_of_change(words: &str) -> bool {
    // "Costs before the gain" are a level.
    let other_sense = phrase!(
        r"makes \s up | \b (?: before | excluding | without ) \s (?: [a-z-]+ \s ){0,2} gains? \b"
    );
    phrase!(
        r"chang | chg | grow | grew | yoy | y/y | increas | decreas | declin | differ | Δ | delta | varianc
        | higher | lower | improv | widen | narrow | \b (?: gain | add | cut | reduc )
        | \b (?: gap | vs | more | less | up | down | rose | fell | above | below | ahead | behind | swing | return
               | lost | slipped | climbed | jumped ) \b"
    )
    .is_match(&other_sense.replace_all(words, ""))
}

/// The 3 of "a 3-for-1 split".
pub fn split_ratio(text: &str) -> Option<u8> {
    let ratio =
        phrase!(r"\b ([0-9]{1,2}) (?: [\s-] for [\s-] | : ) (?: 1 | one ) \b").captures(text)?;
    ratio[1]
        .parse()
        .ok()
        .filter(|it| *it > 1 && phrase!(r"split").is_match(text))
}

/// What follows digits of this scale, with its space.
pub fn scale_word(scale: f64) -> &'static str {
    let words = [
        (1e3, " thousand"),
        (1e6, " million"),
        (1e9, " billion"),
        (1e12, " trillion"),
    ];
    words.iter().find(|it| it.0 == scale).map_or("", |it| it.1)
}

/// Whether signs in `context` may give an effect on something else, as a rise in costs lowers profit.
pub fn speaks_of_effect(context: &str) -> bool {
    phrase!(r"\b (?: impact | effect\b | bridge | contribution | drag | headwind | tailwind )")
        .is_match(context)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::figures;

    #[test]
    fn a_direction_is_read_from_the_sign_or_the_nearest_words() {
        let cases = [
            ("Costs increased by $140 million", Some(Direction::Up)),
            ("Costs: −140", Some(Direction::Down)),
            ("a 3.5% decline", Some(Direction::Down)),
            ("Costs fell to $140 million", None),
        ];
        for (text, expected) in cases {
            let figure = &figures::find(text)[0];
            assert_eq!(Direction::stated(text, figure), expected, "{text}");
        }
    }
}
