//! Whose figure a check asks for, and of which year, as far as that can be told without reading.

use crate::base::figures::Figure;
use crate::base::text::pattern;

pub struct Subject {
    /// By their last two digits.
    years: Vec<String>,
    ticker: Option<String>,
}

impl Subject {
    pub fn of(check: &str, question: &str) -> Self {
        let own = Some(years(check)).filter(|years| !years.is_empty());
        Self {
            years: own.unwrap_or_else(|| years(question)),
            ticker: ticker(check).map(str::to_owned),
        }
    }

    /// Whether the clause of `figure` gives it to another year or company.
    pub fn differs(&self, text: &str, figure: &Figure) -> bool {
        let ends = pattern!(r"[.,;]\s|[\n|]| (and|versus|vs|compared|while) ");
        let before = &text
            [text.floor_char_boundary(figure.span.start.saturating_sub(200))..figure.span.start];
        let after = &text[figure.span.end..text.ceil_char_boundary(figure.span.end + 60)];
        let clause = format!(
            "{} {}",
            ends.split(before).last().unwrap_or(""),
            ends.split(after).next().unwrap_or("")
        );
        let named = years(&clause);
        let is_other_company = self.ticker.as_ref().is_some_and(|ours| {
            text.contains(ours) && !clause.contains(ours) && is_peer(text, ours, &clause)
        });
        is_other_company
            || (!named.is_empty()
                && !self.years.is_empty()
                && !named.iter().any(|year| self.years.contains(year)))
    }
}

fn years(text: &str) -> Vec<String> {
    pattern!(r"(?:\bFY ?(?:20)?|\b20)([0-9]{2})[AE]?\b")
        .captures_iter(text)
        .map(|found| found[1].to_owned())
        .collect()
}

/// The word in capitals that a text opens with.
fn ticker(text: &str) -> Option<&str> {
    Some(
        pattern!(r"^\W*([A-Z]{2,5})\b")
            .captures(text)?
            .get(1)?
            .as_str(),
    )
    .filter(|word| *word != "FY")
}

/// Whether `text` says of `ours` what `clause` says of its own ticker: `HD DIO` beside `LOW DIO`.
fn is_peer(text: &str, ours: &str, clause: &str) -> bool {
    let next = pattern!(r"^\W*[A-Z]{2,5}(\W+\w+)").captures(clause);
    next.is_some_and(|found| text.contains(&format!("{ours}{}", &found[1])))
}
