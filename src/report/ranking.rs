//! A report's models from best to worst, with the names that its tables give them.

use unicode_width::UnicodeWidthStr;

use super::Style;
use super::notes::runs_differ;
use super::words::{ending, percent};
use crate::grading::scoreboard::{Estimate, ModelReport, Report};
use crate::store::Origin;

/// Names that are wider than this in all do not fit side by side over a table's columns.
const ROOM_FOR_NAMES: usize = 60;
/// Characters of a name that stand beside its number.
const SHORT_NAME: usize = 22;
const LONG_NAME: usize = 34;

pub struct Ranked<'a> {
    pub report: &'a ModelReport,
    /// Its position in the report's `models`.
    pub index: usize,
    /// Its place from 1, where the tables call models by number.
    number: Option<usize>,
}

impl Ranked<'_> {
    /// In the table of scores, which has the most room.
    pub fn long_name(&self) -> String {
        self.name_within(LONG_NAME)
    }

    pub fn row_name(&self) -> String {
        self.name_within(SHORT_NAME)
    }

    fn name_within(&self, limit: usize) -> String {
        match self.number {
            Some(number) => format!("#{number} {}", ending(&self.report.label, limit)),
            None => self.report.label.clone(),
        }
    }

    /// A line with the whole name, if no table has it.
    pub fn key(&self) -> Option<String> {
        let number = self.number?;
        let label = &self.report.label;
        (label.chars().count() > LONG_NAME).then(|| format!("  #{number} is {label}"))
    }

    pub fn column_name(&self) -> String {
        match self.number {
            Some(number) => format!("#{number}"),
            None => self.report.label.clone(),
        }
    }
}

/// By the score that each is sure of, so that a few lucky episodes put no model first. Models
/// without a score come last.
pub fn best_first(report: &Report) -> Vec<Ranked<'_>> {
    let score = |model: &Ranked| {
        let Estimate { mean, lowest, .. } = model.report.partial_credit;
        mean.and(lowest).unwrap_or(-1.0)
    };
    let mut models = Vec::new();
    for (index, report) in report.models.iter().enumerate() {
        models.push(Ranked {
            report,
            index,
            number: None,
        });
    }
    models.sort_by(|a, b| {
        score(b)
            .total_cmp(&score(a))
            .then(b.report.complete.cmp(&a.report.complete))
    });
    models
}

/// Numbers the models if their names would not fit a terminal side by side.
pub fn number_if_crowded(models: &mut [Ranked], style: Style) {
    let width: usize = models.iter().map(|model| model.report.label.width()).sum();
    if style == Style::Terminal && models.len() > 1 && width > ROOM_FOR_NAMES {
        for (number, model) in (1..).zip(models) {
            model.number = Some(number);
        }
    }
}

/// The result in a sentence or two. It claims no more than the order, which `compare` tests.
pub fn headline(report: &Report, models: &[Ranked]) -> Option<String> {
    let mut scored = models
        .iter()
        .map(|model| model.report)
        .filter(|model| model.partial_credit.mean.is_some());
    let first = scored.next()?;
    let name = &first.label;
    let score = percent(first.partial_credit.mean);
    let mut headline = match scored.next() {
        None => format!("{name} scores {score} on Partial Credit."),
        Some(second) if percent(second.partial_credit.mean) == score => {
            format!(
                "{name} and {} are level, with {score} on Partial Credit.",
                second.label
            )
        }
        Some(second) => format!(
            "{name} ranks first, with {score} on Partial Credit against {} for {}.{}",
            percent(second.partial_credit.mean),
            second.label,
            if are_apart(first, second) {
                ""
            } else {
                " The gap may be chance, which `tickmark compare` tests."
            }
        ),
    };
    if runs_differ(report) {
        headline += " The runs differ in their questions, rubrics or judges.";
    }
    let mut origins = report.runs.iter().filter_map(|run| run.origin.as_ref());
    if origins.any(|origin| matches!(origin, Origin::Selection { .. })) {
        headline += " This is a selection of questions that lost points, and not a whole set.";
    }
    if !report.complete {
        headline += " The result is incomplete.";
    }
    Some(headline)
}

fn are_apart(first: &ModelReport, second: &ModelReport) -> bool {
    let intervals = first.partial_credit.ci95.zip(second.partial_credit.ci95);
    intervals.is_some_and(|([low, _], [_, high])| low > high)
}
