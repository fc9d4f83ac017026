//! A company's items and fiscal periods, in the currency in which it reports.

use std::collections::BTreeMap;

use super::calendar::{Calendar, Span};
use super::catalogue::{ITEMS, Over};
use super::history::{History, Report};
use super::unit::Unit;
use crate::data::facts::CompanyFacts;

/// The items whose periods make up the calendar. Others are also tagged for odd periods in the notes.
const CALENDAR_ITEMS: [&str; 3] = ["revenue", "net_income", "operating_cash_flow"];

pub struct Company {
    pub cik: u64,
    pub name: String,
    pub currency: String,
    pub calendar: Calendar,
    /// By the item's key.
    pub histories: BTreeMap<&'static str, History>,
}

impl Company {
    pub fn of(facts: &CompanyFacts) -> Self {
        let currency = main_currency(facts);
        let mut histories = BTreeMap::new();
        for (key, item) in ITEMS.iter() {
            let unit = xbrl_unit(item.unit, currency);
            histories.insert(key.as_str(), History::of(item, facts, &unit));
        }
        let reports = CALENDAR_ITEMS.iter().flat_map(|key| histories[key].all());
        // Twelve months in a quarterly report are trailing ones, and no fiscal year.
        let fiscal = |report: &Report| {
            report
                .span()
                .filter(|it| it.quarters < 4 || report.is_annual())
        };
        Self {
            cik: facts.cik,
            name: facts.name.clone(),
            currency: currency.to_owned(),
            calendar: Calendar::new(reports.filter_map(fiscal).collect()),
            histories,
        }
    }

    /// The periods that a question can be about. One that is known only as a comparative is left
    /// out, since its own report, or a predecessor's, may have said something else.
    pub fn periods(&self, over: Over) -> impl Iterator<Item = Span> {
        self.calendar.periods(over).filter(|span| {
            let mut reports = CALENDAR_ITEMS
                .iter()
                .flat_map(|key| self.histories[key].all());
            reports.any(|report| report.fact.end == span.end && report.is_timely())
        })
    }
}

pub fn xbrl_unit(unit: Unit, currency: &str) -> String {
    match unit {
        Unit::PerShare => format!("{currency}/shares"),
        _ => currency.to_owned(),
    }
}

/// The one with the most facts. Any other is a translation for convenience, or a detail.
fn main_currency(facts: &CompanyFacts) -> &str {
    let mut counts: BTreeMap<&str, usize> = BTreeMap::new();
    for concept in facts.us_gaap.values().chain(facts.ifrs.values()) {
        for (unit, facts) in &concept.units {
            if unit.len() == 3 && unit.bytes().all(|letter| letter.is_ascii_uppercase()) {
                *counts.entry(unit).or_default() += facts.len();
            }
        }
    }
    let most = counts.into_iter().max_by_key(|(_, count)| *count);
    most.map_or("USD", |(currency, _)| currency)
}
