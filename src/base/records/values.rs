//! Numbers and yes-or-no cells, as people type them.

use crate::base::text::pattern;

/// A file's decimal mark.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Decimal {
    Point,
    Comma,
}

impl Decimal {
    /// The mark that some of `cells` prove, if they agree.
    pub fn of<'a>(cells: impl IntoIterator<Item = &'a str>) -> Option<Self> {
        let mut proofs = cells
            .into_iter()
            .filter_map(|cell| Self::proved_by(&bare(cell)));
        let first = proofs.next()?;
        proofs.all(|proof| proof == first).then_some(first)
    }

    fn proved_by(digits: &str) -> Option<Self> {
        let last = digits.rfind(['.', ','])?;
        let (mark, other) = if digits[last..].starts_with('.') {
            (Self::Point, Self::Comma)
        } else {
            (Self::Comma, Self::Point)
        };
        // A mark that repeats groups thousands.
        if digits[..last].contains(&digits[last..=last]) {
            return Some(other);
        }
        let could_be_either = pattern!(r"^[+-]?[1-9][0-9]{0,2}[.,][0-9]{3}$").is_match(digits);
        (!could_be_either).then_some(mark)
    }
}

/// A number without currency signs and spacing, and with a minus for its brackets.
fn bare(text: &str) -> String {
    let signed = pattern!(r"^\((.*)\)$")
        .replace(text.trim(), "-$1")
        .replace('−', "-");
    pattern!(r"[\s$€£¥'’]")
        .replace_all(&signed, "")
        .into_owned()
}

/// Reads a number. `1,500` is an error unless `decimal` says which mark the file uses.
pub fn number(text: &str, decimal: Option<Decimal>) -> Result<f64, String> {
    let digits = bare(text);
    let mark = match Decimal::proved_by(&digits).or(decimal) {
        None if digits.contains(',') => {
            return Err(format!(
                "\"{text}\" could be a thousand times larger or smaller. Write it without the comma"
            ));
        }
        mark => mark.unwrap_or(Decimal::Point),
    };
    let plain = match mark {
        Decimal::Point => pattern!(r",([0-9]{2,3})")
            .replace_all(&digits, "$1")
            .into_owned(),
        Decimal::Comma => pattern!(r"\.([0-9]{3})")
            .replace_all(&digits, "$1")
            .replace(',', "."),
    };
    plain
        .parse()
        .ok()
        .filter(|value: &f64| value.is_finite())
        .ok_or_else(|| format!("\"{text}\" is not a number"))
}

/// Reads yes or no, as people and the spreadsheets of several languages write them.
pub fn flag(text: &str) -> Result<bool, String> {
    match text.trim().to_lowercase().as_str() {
        "yes" | "y" | "true" | "t" | "x" | "1" | "1.0" | "✓" | "✔" | "☑" | "wahr" | "vrai"
        | "verdadero" | "ja" | "oui" => Ok(true),
        "no" | "n" | "false" | "f" | "0" | "0.0" | "-" | "–" | "☐" | "" | "falsch" | "faux"
        | "falso" | "nein" | "non" => Ok(false),
        _ => Err(format!(
            "\"{text}\" is neither yes nor no. Write yes, or leave it empty"
        )),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_are_read_in_either_convention() {
        for text in [
            "1234.5", "1,234.50", "1.234,5", "1 234,5", "$1,234.5", "1'234.5", "1.2345E3",
        ] {
            assert_eq!(number(text, None), Ok(1234.5), "{text}");
        }
        assert!(
            number("1,500", None)
                .unwrap_err()
                .contains("thousand times")
        );
        assert_eq!(number("1,500", Decimal::of(["1,500", "2,25"])), Ok(1.5));
        assert_eq!(number("1,500", Decimal::of(["1,500", "2.25"])), Ok(1500.0));
        assert!(number("NaN", None).is_err() && number("1,2,3", None).is_err());
    }
}
