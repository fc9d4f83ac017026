//! All that a company has reported for one item, and which of it a question can rest on.

use std::collections::{BTreeMap, BTreeSet};

use chrono::NaiveDate;

use super::calendar::Span;
use super::catalogue::Item;
use crate::data::facts::{CompanyFacts, Fact, Taxonomy};

const ANNUAL_FORMS: [&str; 3] = ["10-K", "20-F", "40-F"];
const QUARTERLY_FORM: &str = "10-Q";
/// These can recast earlier statements, so they can put a figure in doubt. No question rests on them.
const CURRENT_FORMS: [&str; 3] = ["8-K", "6-K", "10-KT"];
/// A smaller change than this share is only a change of rounding.
const LEAST_REVISION: f64 = 0.002;
/// A figure that changes by a larger factor than this was more likely mistagged than restated.
const LARGEST_REVISION: f64 = 2.0;
/// In days. A report that is filed later than this may be of a later period.
const LONGEST_DELAY: i64 = 270;

/// The day on which a period ends, and its quarters, of which a balance has none.
type Period = (NaiveDate, usize);

/// A fact under its tag.
#[derive(Debug, Clone)]
pub struct Report {
    pub tag: &'static str,
    pub fact: Fact,
}

impl Report {
    fn form(&self) -> &str {
        self.fact.form.trim_end_matches("/A")
    }

    pub fn is_annual(&self) -> bool {
        ANNUAL_FORMS.contains(&self.form())
    }

    pub fn is_periodic(&self) -> bool {
        self.is_annual() || self.form() == QUARTERLY_FORM
    }

    /// Whether it is from the period's own report, and is no comparative in a later year's.
    pub fn is_timely(&self) -> bool {
        (self.fact.filed - self.fact.end).num_days() <= LONGEST_DELAY
    }

    pub fn span(&self) -> Option<Span> {
        Span::new(self.fact.start?, self.fact.end)
    }

    fn period(&self) -> Option<Period> {
        match self.fact.start {
            Some(_) => Some((self.fact.end, self.span()?.quarters)),
            None => Some((self.fact.end, 0)),
        }
    }

    fn is_revised_by(&self, later: &Self) -> bool {
        (later.fact.value - self.fact.value).abs() > self.fact.value.abs() * LEAST_REVISION
    }
}

pub struct History {
    item: &'static Item,
    /// One report from each filing, the earliest first.
    periods: BTreeMap<Period, Vec<Report>>,
    /// The days on which a filing changed an earlier figure.
    revisions: BTreeSet<NaiveDate>,
}

impl History {
    pub fn of(item: &'static Item, facts: &CompanyFacts, unit: &str) -> Self {
        let mut all = reports(&facts.us_gaap, &item.us_gaap, unit);
        all.extend(reports(&facts.ifrs, &item.ifrs, unit));
        // The sort is stable, so each filing's widest tag stays first.
        all.sort_by(|a, b| {
            (a.fact.filed, &a.fact.accession).cmp(&(b.fact.filed, &b.fact.accession))
        });
        let (mut periods, unclear) = one_for_each_filing(all);

        let changes = periods.values().flat_map(|reports| reports.windows(2));
        let revisions = changes
            .filter(|pair| pair[0].is_revised_by(&pair[1]))
            .map(|pair| pair[1].fact.filed)
            .collect();

        periods.retain(|period, _| !unclear.contains(period));
        for rival in reports(&facts.us_gaap, &item.rivals, unit) {
            let is_larger = |own: &Report| rival.fact.value > own.fact.value;
            if let Some(period) = rival.period()
                && periods
                    .get(&period)
                    .is_some_and(|own| own.iter().all(is_larger))
            {
                periods.remove(&period);
            }
        }
        Self {
            item,
            periods,
            revisions,
        }
    }

    pub fn all(&self) -> impl Iterator<Item = &Report> {
        self.periods.values().flatten()
    }

    fn reports(&self, span: Span) -> Option<&[Report]> {
        let quarters = if self.item.balance { 0 } else { span.quarters };
        let reports = self.periods.get(&(span.end, quarters))?;
        let is_sound = |Report { fact, .. }: &Report| {
            fact.start.is_none_or(|start| span.starts_on(start))
                && (fact.value > 0.0 || (self.item.signed && fact.value < 0.0))
        };
        reports.iter().all(is_sound).then_some(reports)
    }

    /// The reports of a figure on which every filing agrees.
    pub fn agreed(&self, span: Span) -> Option<&[Report]> {
        let reports = self.reports(span)?;
        let is_agreed = reports
            .iter()
            .all(|it| it.fact.value == reports[0].fact.value);
        (is_agreed && reports.iter().any(Report::is_periodic)).then_some(reports)
    }

    /// The annual reports of a figure before and after its one revision.
    pub fn revised(&self, span: Span) -> Option<[&[Report]; 2]> {
        let mut versions = self
            .reports(span)?
            .chunk_by(|a, b| a.fact.value == b.fact.value);
        let (Some(before), Some(after), None) = (versions.next(), versions.next(), versions.next())
        else {
            return None;
        };
        let first = &before[0];
        let annual = after.iter().position(Report::is_annual)?;
        let factor = after[annual].fact.value / first.fact.value;
        let is_clear = first.is_annual()
            && first.tag == after[annual].tag
            && first.is_revised_by(&after[annual])
            && (1.0 / LARGEST_REVISION..LARGEST_REVISION).contains(&factor)
            && first.is_timely();
        is_clear.then_some([&before[..1], after])
    }

    /// Whether a restatement or a split came between two figures, so that they may not compare.
    pub fn is_revised_between(&self, earlier: &[Report], later: &[Report]) -> bool {
        let (Some(last), Some(first)) = (earlier.last(), later.first()) else {
            return false;
        };
        let is_between = |day: &NaiveDate| last.fact.filed < *day && *day <= first.fact.filed;
        self.revisions.iter().any(is_between)
    }
}

/// In the order of `tags`. Proxy statements and prospectuses are left out.
fn reports(taxonomy: &Taxonomy, tags: &'static [String], unit: &str) -> Vec<Report> {
    let mut reports = Vec::new();
    for tag in tags {
        let facts = taxonomy
            .get(tag)
            .and_then(|concept| concept.units.get(unit));
        for fact in facts.into_iter().flatten() {
            let report = Report {
                tag,
                fact: fact.clone(),
            };
            let is_statement = report.is_periodic() || CURRENT_FORMS.contains(&report.form());
            if is_statement && fact.end <= fact.filed {
                reports.push(report);
            }
        }
    }
    reports
}

/// Keeps each filing's first report of a period, and names the periods where that may not be the total.
fn one_for_each_filing(all: Vec<Report>) -> (BTreeMap<Period, Vec<Report>>, BTreeSet<Period>) {
    let mut periods: BTreeMap<Period, Vec<Report>> = BTreeMap::new();
    let mut unclear = BTreeSet::new();
    let mut partial_tags = BTreeSet::new();
    for report in all {
        let Some(period) = report.period() else {
            continue;
        };
        let reports = periods.entry(period).or_default();
        match reports
            .last()
            .filter(|kept| kept.fact.accession == report.fact.accession)
        {
            None => reports.push(report),
            Some(kept) if !kept.is_revised_by(&report) => {}
            Some(kept) if kept.tag != report.tag && report.fact.value < kept.fact.value => {
                partial_tags.insert(report.tag);
            }
            Some(_) => {
                unclear.insert(period);
            }
        }
    }
    // A tag that is only a part of the total in one filing may be so where it stands alone.
    for (period, reports) in &periods {
        if reports
            .iter()
            .all(|report| partial_tags.contains(report.tag))
        {
            unclear.insert(*period);
        }
    }
    (periods, unclear)
}
