//! Writes a count of days as a date or a time.

use chrono::{NaiveDate, NaiveDateTime, TimeDelta};

use super::Token;

const DAY_MILLISECONDS: f64 = 86_400_000.0;
/// The day after 31 December 9999.
const END_OF_DAYS: f64 = 2_958_466.0;
/// Excel counts a 29 February 1900, which never was.
const FALSE_LEAP_DAY: f64 = 60.0;

/// The year from which a file counts its days.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum DateSystem {
    From1900,
    From1904,
}

impl DateSystem {
    pub fn new(is_1904: Option<bool>) -> Self {
        match is_1904 {
            Some(true) => Self::From1904,
            _ => Self::From1900,
        }
    }

    fn day_zero(self, days: f64) -> Option<NaiveDateTime> {
        let day = match self {
            Self::From1904 => NaiveDate::from_ymd_opt(1904, 1, 1),
            Self::From1900 if days < FALSE_LEAP_DAY => NaiveDate::from_ymd_opt(1899, 12, 31),
            Self::From1900 => NaiveDate::from_ymd_opt(1899, 12, 30),
        };
        day.map(NaiveDateTime::from)
    }
}

/// `None` for a number that is no date, which Excel shows as `####`.
pub fn write(tokens: &[Token], days: f64, system: DateSystem) -> Option<String> {
    if !(0.0..END_OF_DAYS).contains(&days) {
        return None;
    }
    let places = tokens.iter().filter(|token| **token == Token::Digit('0'));
    let unit = 10_f64.powi(3 - places.count().min(3) as i32);
    let elapsed = TimeDelta::milliseconds(((days * DAY_MILLISECONDS / unit).round() * unit) as i64);
    let moment = system.day_zero(days)? + elapsed;
    let codes: Vec<&str> = tokens
        .iter()
        .filter(|token| matches!(token, Token::Date(_)))
        .map(Token::as_text)
        .collect();
    let milliseconds = format!("{:03}", elapsed.subsec_millis());
    let mut decimals = milliseconds.chars();
    let mut text = String::new();
    let mut index = 0;
    for token in tokens {
        match token {
            Token::Date(code) => {
                text += &if code.starts_with('[') {
                    duration(code, elapsed)
                } else {
                    moment.format(specifier(&codes, index)).to_string()
                };
                index += 1;
            }
            Token::Digit('0') => text.extend(decimals.next()),
            other => text.push_str(other.as_text()),
        }
    }
    Some(text)
}

/// Such as `[h]`, which runs past 24.
fn duration(code: &str, elapsed: TimeDelta) -> String {
    let unit = code.trim_matches(['[', ']']);
    let count = match unit.chars().next() {
        Some('h') => elapsed.num_hours(),
        Some('m') => elapsed.num_minutes(),
        _ => elapsed.num_seconds(),
    };
    format!("{count:0width$}", width = unit.len())
}

/// chrono's specifier for one of a format's `codes`. `m` is minutes after hours or before seconds.
fn specifier(codes: &[&str], index: usize) -> &'static str {
    let is = |code: Option<&&str>, letter| code.is_some_and(|code| code.contains(letter));
    let is_minutes = is(codes[..index].last(), 'h') || is(codes.get(index + 1), 's');
    let has_noon = codes.iter().any(|code| code.starts_with('a'));
    let code = codes[index];
    match (code.chars().next(), code.len()) {
        (Some('y'), 1 | 2) => "%y",
        (Some('y'), _) => "%Y",
        (Some('m'), 1) if is_minutes => "%-M",
        (Some('m'), 2) if is_minutes => "%M",
        (Some('m'), 1) => "%-m",
        (Some('m'), 2) => "%m",
        (Some('m'), 4) => "%B",
        (Some('m'), _) => "%b",
        (Some('d'), 1) => "%-d",
        (Some('d'), 2) => "%d",
        (Some('d'), 3) => "%a",
        (Some('d'), _) => "%A",
        (Some('h'), 1) if has_noon => "%-I",
        (Some('h'), _) if has_noon => "%I",
        (Some('h'), 1) => "%-H",
        (Some('h'), _) => "%H",
        (Some('s'), 1) => "%-S",
        (Some('s'), _) => "%S",
        _ => "%p",
    }
}
