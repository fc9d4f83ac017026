//! Which period and which company a figure of an answer is said to be for.

use super::claim::Claim;
use crate::grading::audit::evidence::company::Companies;
use crate::grading::audit::language::period::{self, Period};
use crate::grading::audit::language::sentence::{self, Sentence, Tie};
use crate::grading::audit::language::wording::{phrase, speaks_of_change};

/// The headings of a table's cell.
#[derive(Default)]
pub struct Headings<'a> {
    pub column: &'a str,
    /// The row's cells before its first figure.
    pub row: String,
    /// The nearest row above that has no figure.
    pub group: &'a str,
    pub corner: &'a str,
}

/// The texts that may name a figure's period or company, nearest first.
fn scopes<'a>(
    attached: &'a Option<(String, Tie)>,
    headings: &'a Headings,
    wider: &[&'a str],
) -> Vec<(&'a str, Tie)> {
    let mut scopes = Vec::from_iter(attached.as_ref().map(|(text, tie)| (&**text, *tie)));
    scopes.extend([
        (headings.column, Tie::Stated),
        (&headings.row, Tie::Stated),
        (headings.group, Tie::Sentence),
        (headings.corner, Tie::Sentence),
    ]);
    scopes.extend(wider.iter().map(|text| (*text, Tie::Inherited)));
    scopes
}

pub fn set_period(
    claim: &mut Claim,
    sentence: &Sentence,
    index: usize,
    headings: &Headings,
    wider: &[&str],
) {
    let attached = sentence.attached(index, &period::mentions(sentence.text));
    for (rank, (text, mut tie)) in scopes(&attached, headings, wider).into_iter().enumerate() {
        // A cell with several figures may compare its column's period with another.
        let is_beside = rank == 0 && attached.is_some();
        if !is_beside && sentence.figures.len() > 1 {
            tie = tie.min(Tie::Sentence);
        }
        let named = match tie {
            Tie::Inherited => {
                Period::named_in(&sentence::without_compared(text, &period::mentions(text)))
            }
            _ => Period::named_in(text),
        };
        let is_other_year = claim.is_comparative && tie < Tie::Stated;
        if claim.period.years.is_empty() && !is_other_year {
            claim.period.years = named.years;
            let whole = if is_beside { sentence.text } else { text };
            claim.period.add_years_of_events(whole);
            claim.year_tie = tie;
        }
        if claim.period.months.is_empty() {
            claim.period.months = named.months;
            claim.length_tie = tie;
        }
    }
    if attached.is_none()
        && [&*headings.row, headings.column]
            .into_iter()
            .any(is_year_before)
    {
        for year in &mut claim.period.years {
            *year = year.previous();
        }
    }
}

/// Whether a heading, such as "Prior-year sales", counts back from the year in the cell's other heading.
fn is_year_before(heading: &str) -> bool {
    phrase!(r"\b (?: (?: prior | previous | last ) [\s-] year | year [\s-] (?: ago | earlier ) ) \b").is_match(heading)
        && !speaks_of_change(heading)
        && !phrase!(r"\b (?: versus | against | over | from | of | on | to ) \s (?: the \s )? (?: prior | previous | last )").is_match(heading)
        && Period::named_in(heading).years.is_empty()
}

pub fn set_companies(
    claim: &mut Claim,
    companies: &Companies,
    sentence: &Sentence,
    index: usize,
    headings: &Headings,
    wider: &[&str],
) {
    let mentions = companies.mentions(sentence.text);
    let spans: Vec<_> = mentions.into_iter().map(|(span, _)| span).collect();
    let attached = sentence.attached(index, &spans);
    for (text, tie) in scopes(&attached, headings, wider) {
        claim.companies = companies.named_in(text);
        claim.company_tie = tie;
        if !claim.companies.is_empty() {
            break;
        }
    }
    // Which of two companies a sentence means is only a guess, unless the name is beside the figure.
    let names_several = companies.named_in(sentence.text).len() > 1;
    // A paragraph that names only one company is about that one.
    if claim.company_tie == Tie::Inherited && companies.named_in(wider[0]).len() == 1 {
        claim.company_tie = Tie::Sentence;
    }
    if claim.company_tie == Tie::Sentence && (names_several || claim.is_comparative) {
        claim.company_tie = Tie::Inherited;
    }
}
