//! Whose figure a check asks for, and of which year, as far as that can be told without reading.

use crate::base::figures::Figure;
use crate::base::text::pattern;
use crate::grading::nearby;

/// How far before and after a figure, in bytes, its clause may reach.
const CLAUSE_BEFORE: usize = 200;
const CLAUSE_AFTER: usize = 60;

pub struct Subject {
    /// By their last two digits.
    years: Vec<String>,
    ticker: Option<String>,
}

impl Subject {
    pub fn of(check: &str, question: &str) -> Self {
        let own = years(check);
        Self {
            years: if own.is_empty() { years(question) } else { own },
            ticker: ticker(check).map(str::to_owned),
        }
    }

    /// Whether the clause of `figure` gives it to another year or company.
    pub fn differs(&self, text: &str, figure: &Figure) -> bool {
        let ends = pattern!(r"[.,;]\s|[\n|]| (and|versus|vs|compared|while) ");
        let before = nearby::before(text, figure, CLAUSE_BEFORE);
        let after = nearby::after(text, figure, CLAUSE_AFTER);
        let clause = format!(
            "{} {}",
            ends.split(before).last().unwrap_or(""),
            ends.split(after).next().unwrap_or("")
        );
        let named = years(&clause);
        let is_other_company = self.ticker.as_ref().is_some_and(|ours| {
            text.contains(ours) && !clause.contains(ours) && is_peer(text, ours, &clause)
        });
        let is_other_year = !named.is_empty()
            && !self.years.is_empty()
            && !named.iter().any(|year| self.years.contains(year));
        is_other_company || is_other_year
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
    let found = pattern!(r"^\W*([A-Z]{2,5})\b").captures(text)?;
    let word = found.get(1)?.as_str();
    (word != "FY").then_some(word)
}

/// Whether `text` says of `ours` what `clause` says of its own ticker: `HD DIO` beside `LOW DIO`.
fn is_peer(text: &str, ours: &str, clause: &str) -> bool {
    let next = pattern!(r"^\W*[A-Z]{2,5}(\W+\w+)").captures(clause);
    next.is_some_and(|found| text.contains(&format!("{ours}{}", &found[1])))
}
