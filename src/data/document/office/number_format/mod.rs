//! Excel's number formats, such as `#,##0.0,,_);(#,##0.0,,)` and `mmm-yy`, in US English.
//!
//! The ssfmt crate is not used because it gets figures wrong: version 0.1.2 shows 1,234,567 in
//! `#,##0,` as 1,234, and drops the minus sign under a format with conditions.

mod date;
mod digits;

use std::cmp::Ordering;

use super::line::clean;
use crate::base::text::pattern;
pub use date::DateSystem;

/// Excel accepts no more characters in a format.
const LONGEST: usize = 255;

#[derive(Clone, PartialEq)]
enum Token {
    Text(String),
    /// `0`, `#` or `?`.
    Digit(char),
    Point,
    Comma,
    Percent,
    Slash,
    /// `E+` or `E-`, with whether a plus sign is shown.
    Exponent(bool),
    General,
    /// `@`, which stands for a cell's text.
    Value,
    /// A code such as `yyyy`, `am/pm` or `[h]`, in lower case.
    Date(String),
}

/// One of the parts that semicolons divide.
#[derive(Default)]
struct Section {
    /// An operator such as `>=`, and its limit.
    condition: Option<(String, f64)>,
    tokens: Vec<Token>,
}

pub struct NumberFormat {
    numbers: Vec<Section>,
    text: Option<Section>,
}

impl NumberFormat {
    pub fn parse(code: &str) -> Self {
        let token = pattern!(
            r#"(?xs)
              " [^"]* "?       # quoted text
            | \[ [^\]]* \]     # a condition, a colour, a currency or elapsed time
            | [\\_*] .         # a character that is escaped, or that only pads
            | (?i-u: general | am/pm | a/p | e[+-] | y+ | m+ | d+ | h+ | s+ )
            | ."#
        );
        let is_usable = !code.is_empty() && code.chars().count() <= LONGEST;
        let mut numbers = Vec::new();
        let mut section = Section::default();
        for token in token.find_iter(if is_usable { code } else { "General" }) {
            match token.as_str() {
                ";" => numbers.push(std::mem::take(&mut section)),
                token => section.add(token),
            }
        }
        let is_for_text = numbers.len() >= 3 || section.tokens.contains(&Token::Value);
        let mut text = Some(section);
        if !is_for_text {
            numbers.extend(text.take());
        }
        Self { numbers, text }
    }

    /// One of the formats that a file names only by number. The short dates, which follow the
    /// settings of the reader's computer, are written year first.
    pub fn built_in(id: u32) -> Self {
        Self::parse(match id {
            1 => "0",
            2 => "0.00",
            3 => "#,##0",
            4 => "#,##0.00",
            5 | 6 => "$#,##0;($#,##0)",
            7 | 8 => "$#,##0.00;($#,##0.00)",
            9 => "0%",
            10 => "0.00%",
            11 => "0.00E+00",
            12 => "# ?/?",
            13 => "# ??/??",
            14 | 27..=31 | 34..=36 | 50..=58 => "yyyy-mm-dd",
            15 => "d-mmm-yy",
            16 => "d-mmm",
            17 => "mmm-yy",
            18 => "h:mm AM/PM",
            19 => "h:mm:ss AM/PM",
            20 | 32 => "h:mm",
            21 | 33 => "h:mm:ss",
            22 => "yyyy-mm-dd h:mm",
            37 | 38 => "#,##0;(#,##0)",
            39 | 40 => "#,##0.00;(#,##0.00)",
            41 => "#,##0;(#,##0);-",
            42 => "$#,##0;$(#,##0);$-",
            43 => "#,##0.00;(#,##0.00);-",
            44 => "$#,##0.00;$(#,##0.00);$-",
            45 => "mm:ss",
            46 => "[h]:mm:ss",
            47 => "mm:ss.0",
            48 => "##0.0E+0",
            _ => "General",
        })
    }

    pub fn show(&self, value: f64, dates: DateSystem) -> String {
        let Some((section, has_own_sign)) = self.choose(value).filter(|_| value.is_finite()) else {
            return digits::general(value);
        };
        if section.is_date() {
            let shown = date::write(&section.tokens, value, dates);
            return shown.map_or_else(|| digits::general(value), |shown| clean(&shown));
        }
        let shown = digits::write(&section.tokens, value.abs());
        let text = clean(&shown.text);
        if value < 0.0 && !has_own_sign && !shown.is_zero && !text.is_empty() {
            format!("-{text}")
        } else {
            text
        }
    }

    pub fn show_text(&self, text: &str) -> String {
        let Some(section) = &self.text else {
            return text.to_owned();
        };
        let parts = section.tokens.iter().map(|token| match token {
            Token::Value | Token::General => text,
            other => other.as_text(),
        });
        clean(&parts.collect::<String>())
    }

    /// The section for `value`, and whether it is for negative numbers alone and so writes their
    /// sign itself. Without conditions, sections are for positive numbers, negative ones and zero.
    fn choose(&self, value: f64) -> Option<(&Section, bool)> {
        let count = self.numbers.len();
        let has_conditions = self.numbers.iter().any(|own| own.condition.is_some());
        for (index, section) in self.numbers.iter().enumerate() {
            let (operator, limit) = match (&section.condition, index) {
                (Some((operator, limit)), _) => (operator.as_str(), *limit),
                (None, 0) if count == 2 => (">=", 0.0),
                (None, 0) if count > 2 => (">", 0.0),
                (None, 1) if count > 2 || !has_conditions => ("<", 0.0),
                (None, _) => return Some((section, index == 1 && self.takes_all_positives())),
            };
            let relation = match value.partial_cmp(&limit)? {
                Ordering::Less => '<',
                Ordering::Equal => '=',
                Ordering::Greater => '>',
            };
            if operator.contains(relation) {
                let is_for_negatives = !operator.contains('>') && limit <= 0.0;
                return Some((section, is_for_negatives && section.marks_negatives()));
            }
        }
        None
    }

    fn takes_all_positives(&self) -> bool {
        matches!(&self.numbers[0].condition, Some((operator, limit)) if operator.starts_with('>') && *limit <= 0.0)
            && self.numbers[1].marks_negatives()
    }
}

impl Section {
    fn add(&mut self, source: &str) {
        let lower = source.to_ascii_lowercase();
        let mut characters = source.chars();
        let token = match (characters.next().unwrap_or(' '), lower.as_str()) {
            ('"', _) => Token::Text(source.trim_matches('"').to_owned()),
            ('\\', _) => Token::Text(characters.as_str().to_owned()),
            ('_' | '*', _) => return,
            ('[', _) => return self.add_bracketed(source),
            (digit @ ('0' | '#' | '?'), _) => Token::Digit(digit),
            (_, ".") => Token::Point,
            (_, ",") => Token::Comma,
            (_, "%") => Token::Percent,
            (_, "/") => Token::Slash,
            (_, "@") => Token::Value,
            (_, "general") => Token::General,
            (_, "e+" | "e-") => Token::Exponent(lower == "e+"),
            (_, "am/pm" | "a/p") => Token::Date(lower),
            _ if lower.starts_with(['y', 'm', 'd', 'h', 's']) => Token::Date(lower),
            _ => Token::Text(source.to_owned()),
        };
        self.tokens.push(token);
    }

    fn add_bracketed(&mut self, source: &str) {
        let inner = source.trim_matches(['[', ']']);
        let limit = inner.trim_start_matches(['<', '>', '=']);
        if let Some(currency) = inner.strip_prefix('$') {
            let symbol = currency.split('-').next().unwrap_or_default();
            self.tokens.push(Token::Text(symbol.to_owned()));
        } else if limit.len() < inner.len() {
            let operator = inner[..inner.len() - limit.len()].to_owned();
            self.condition = Some(operator).zip(limit.trim().parse().ok());
        } else if pattern!(r"(?i-u)^(h+|m+|s+)$").is_match(inner) {
            self.tokens.push(Token::Date(source.to_ascii_lowercase()));
        }
    }

    /// Letters beside digits, as in `0.0m`, are a unit that the writer did not put in quotes.
    fn is_date(&self) -> bool {
        let first = self
            .tokens
            .iter()
            .find(|token| matches!(token, Token::Date(_) | Token::Digit(_) | Token::General));
        matches!(first, Some(Token::Date(_)))
    }

    /// `0;[Red]0` marks a loss by its colour alone, which text lacks, so it keeps its minus sign.
    fn marks_negatives(&self) -> bool {
        let shows_number = |token: &Token| matches!(token, Token::Digit(_) | Token::General);
        let is_mark = |token: &Token| {
            let text = token.as_text();
            text.contains(['-', '−', '–', '(', '<', '▼', '▲', '△', '↓'])
                || ["CR", "DR"].contains(&text.trim().to_uppercase().as_str())
        };
        !self.tokens.iter().any(shows_number) || self.tokens.iter().any(is_mark)
    }
}

impl Token {
    /// What it shows where it has no other meaning.
    fn as_text(&self) -> &str {
        match self {
            Self::Text(text) | Self::Date(text) => text,
            Self::Point => ".",
            Self::Comma => ",",
            Self::Percent => "%",
            Self::Slash => "/",
            _ => "",
        }
    }
}
