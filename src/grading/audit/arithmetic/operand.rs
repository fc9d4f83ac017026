//! A figure from which another may have been worked out.

use std::rc::Rc;

use regex::Regex;

use crate::base::figures::Unit;
use crate::grading::audit::answer::claim::Claim;
use crate::grading::audit::evidence::index::Entry;
use crate::grading::audit::finding::{Finding, as_input};
use crate::grading::audit::language::period::{Calendar, Period};
use crate::grading::audit::language::sentence::Tie;
use crate::grading::audit::language::wording::{Words, phrase};
use crate::grading::audit::{Mark, Traced};

#[derive(Clone)]
pub struct Operand<'c, 'a> {
    /// Without its sign.
    pub digits: f64,
    pub unrounded: f64,
    /// What one unit of its digits is worth.
    pub unit: f64,
    pub is_rate: bool,
    pub is_multiple: bool,
    pub is_negative: bool,
    /// Where the answer states it, and what was found of it there.
    pub stated: Option<(&'c Claim, &'c Finding<'a>)>,
    /// It is what the source has for a figure that the answer misquotes.
    pub is_corrected: bool,
    pub entry: Option<Rc<Entry<'a>>>,
    /// 0 in the result's own row or sentence, and more the less it has to do with the result.
    pub distance: f64,
    pub shared: Shared,
}

/// A bit for each of the result's words that an operand has.
#[derive(Clone, Copy, Default)]
pub struct Shared {
    pub label: u64,
    /// Of the label with the names that filings print for it.
    pub synonyms: u64,
    /// Of the result's sentence or row.
    pub line: u64,
}

impl Shared {
    pub fn with(self, other: Self) -> Self {
        Self {
            label: self.label | other.label,
            synonyms: self.synonyms | other.synonyms,
            line: self.line | other.line,
        }
    }
}

impl<'c, 'a> Operand<'c, 'a> {
    pub fn stated(claim: &'c Claim, finding: &'c Finding<'a>, distance: f64) -> Self {
        let figure = &claim.figure;
        // The first figure of "$4.75-4.78 billion" only looks like a price.
        let has_scale = finding
            .entry
            .as_ref()
            .is_some_and(|it| it.place.figure.scale.is_some());
        let is_price = figure.unit == Unit::Money && figure.decimals == 2 && !has_scale;
        let of_source = finding
            .entry
            .as_ref()
            .and_then(|entry| Some(entry.digits() * entry.scales.first()? / finding.unrounded?));
        let implied = of_source.or(claim.stated_scale).filter(|_| !is_price);
        Self {
            digits: figure.digits,
            unrounded: finding.unrounded.unwrap_or(figure.digits),
            unit: claim.unit().or(implied).unwrap_or(1.0),
            is_rate: figure.is_rate(),
            is_multiple: figure.unit == Unit::Multiple,
            is_negative: claim.sign() < 0.0,
            stated: Some((claim, finding)),
            is_corrected: false,
            entry: finding.entry.clone(),
            distance,
            shared: Shared::default(),
        }
    }

    pub fn read(entry: Rc<Entry<'a>>, distance: f64) -> Self {
        let figure = &entry.place.figure;
        let is_rate = entry.place.is_rate();
        Self {
            digits: figure.digits,
            unrounded: figure.digits,
            unit: if is_rate && !figure.is_rate() {
                0.01
            } else {
                entry.scales.first().copied().unwrap_or(1.0)
            },
            is_rate,
            is_multiple: figure.unit == Unit::Multiple,
            is_negative: entry.is_negative(),
            stated: None,
            is_corrected: false,
            entry: Some(entry),
            distance,
            shared: Shared::default(),
        }
    }

    /// A figure that was misquoted may have been used as its source has it, or as it is written.
    pub fn readings(
        claim: &'c Claim,
        finding: &'c Finding<'a>,
        distance: f64,
    ) -> impl Iterator<Item = Self> + use<'c, 'a> {
        let right = finding.entry.clone().filter(|_| finding.mark.is_flag());
        let corrected = right.map(|entry| Self {
            stated: Some((claim, finding)),
            is_corrected: true,
            ..Self::read(entry, distance)
        });
        corrected
            .into_iter()
            .chain([Self::stated(claim, finding, distance)])
    }

    pub fn is_flagged(&self) -> bool {
        !self.is_corrected
            && self
                .stated
                .is_some_and(|(_, finding)| finding.mark.is_flag())
    }

    pub fn amount(&self) -> f64 {
        self.unrounded * self.unit
    }

    pub fn is_amount(&self) -> bool {
        !self.is_rate && !self.is_multiple
    }

    pub fn is_change(&self) -> bool {
        match (self.claim(), &self.entry) {
            (Some(claim), _) => claim.is_change,
            (None, entry) => entry
                .as_ref()
                .is_some_and(|it| it.meaning().direction.is_some()),
        }
    }

    /// Nobody multiplies by 100%, or by a multiple that another sentence gives only to compare two figures.
    pub fn may_be_factor(&self) -> bool {
        let is_comparison = self.is_multiple
            && self.distance > 0.0
            && self.stated.is_some_and(|(_, it)| it.mark == Mark::Derived);
        !(is_comparison || (self.is_rate && self.digits == 100.0))
    }

    pub fn has_input(&self, other: &Self) -> bool {
        let mut inputs = self.stated.iter().flat_map(|(_, finding)| &finding.inputs);
        inputs.any(|it| other.entry.as_ref().is_some_and(|other| it.is(other)))
    }

    pub fn claim(&self) -> Option<&'c Claim> {
        self.stated.map(|(claim, _)| claim)
    }

    pub fn traced(&self, answer: &str) -> Option<Traced> {
        if let Some((claim, finding)) = self.stated
            && !self.is_corrected
        {
            return Some(as_input(finding.traced(answer, &claim.figure)));
        }
        let entry = self.entry.as_ref()?;
        let mut figure = entry.place.figure.clone();
        figure.span = 0..figure.span.len();
        Some(Finding::at(entry).traced(entry.written(), &figure))
    }

    pub fn words(&self) -> Option<&Words> {
        let stated = self.claim().map(|claim| &claim.label.own);
        stated.or(self.entry.as_ref().map(|entry| &entry.meaning().own))
    }

    pub fn company(&self) -> Option<usize> {
        let named = self.claim().filter(|claim| claim.companies.len() == 1);
        let inputs = self.stated.map_or(&[][..], |(_, finding)| &finding.inputs);
        let of_inputs = inputs
            .first()
            .and_then(|it| it.company)
            .filter(|_| inputs.iter().all(|it| it.company == inputs[0].company));
        self.entry
            .as_ref()
            .and_then(|entry| entry.company)
            .or(of_inputs)
            .or(named.map(|claim| claim.companies[0]))
    }

    /// Its period, where that is sure.
    pub fn period(&self) -> Option<(&Period, Calendar)> {
        let dated = self.entry.as_ref().filter(|entry| entry.meaning().is_dated);
        let stated = self.claim().filter(|claim| claim.year_tie == Tie::Stated);
        dated
            .map(|entry| (&entry.meaning().period, entry.calendar))
            .or(stated.map(|claim| (&claim.period, Calendar::default())))
    }

    /// Whether the two measure one thing, as a row's figures for two years do.
    pub fn is_like(&self, other: &Self) -> bool {
        if let (Some(own), Some(other)) = (&self.entry, &other.entry)
            && let (Some(ours), Some(theirs)) = (&own.place.table, &other.place.table)
        {
            if ours.row == theirs.row
                || (ours.index == theirs.index
                    && own.shares_table_with(other)
                    && own.meaning().own.is_empty())
            {
                return true;
            }
            if own.shares_table_with(other) {
                return false;
            }
        }
        let is_beside = self.claim().zip(other.claim()).is_some_and(|(own, other)| {
            let is_paired =
                own.position.column.is_some() || own.is_comparative != other.is_comparative;
            own.position.sentence == other.position.sentence && is_paired
        });
        is_beside
            || self
                .words()
                .zip(other.words())
                .is_some_and(|(own, other)| own.is_within(other) && other.is_within(own))
    }

    /// Whether the two are for one company and period; `None` where that cannot be told.
    pub fn is_of_same_report(&self, other: &Self) -> Option<bool> {
        if self
            .company()
            .zip(other.company())
            .is_some_and(|(own, other)| own != other)
        {
            return Some(false);
        }
        if let Some(((own, _), (other, calendar))) = self.period().zip(other.period()) {
            return Some(!own.conflicts_with(other, &calendar));
        }
        let (own, other) = (self.claim()?.position, other.claim()?.position);
        (own.block == other.block && own.column.is_some() && own.column == other.column)
            .then_some(true)
    }

    pub fn has_other_length_than(&self, other: &Self) -> bool {
        let periods = self.period().zip(other.period());
        periods.is_some_and(|((own, _), (other, _))| own.has_length_of(other) == Some(false))
    }

    /// Whether this is the later of two figures of one company; `None` where that cannot be told.
    pub fn is_after(&self, other: &Self) -> Option<bool> {
        if self.company() != other.company() {
            return None;
        }
        // A source's date cannot be set against a bare year, but the answer's own headings can.
        let stated = |it: &Self| {
            it.claim()
                .filter(|claim| claim.year_tie == Tie::Stated && !it.is_corrected)
        };
        let by_source = self.period()?.0.is_after(other.period()?.0);
        by_source.or_else(|| stated(self)?.period.is_after(&stated(other)?.period))
    }

    /// The same for one figure wherever it stands.
    pub fn key(&self) -> (u32, bool) {
        ((self.amount() as f32).to_bits(), self.is_rate)
    }

    /// Whether its row, the row's group or its headings in the answer have such `words`.
    pub fn is_called(&self, words: &Regex) -> bool {
        let table = self
            .entry
            .as_ref()
            .and_then(|entry| entry.place.table.as_ref());
        table.is_some_and(|table| words.is_match(table.row) || words.is_match(table.group))
            || self.claim().is_some_and(|claim| {
                words.is_match(&claim.label.text)
                    || (claim.position.column.is_some() && words.is_match(&claim.context))
            })
    }

    pub fn is_cost(&self) -> bool {
        self.is_called(phrase!(r"cost | expense"))
    }

    pub fn is_outlay(&self) -> bool {
        self.is_called(phrase!(r"purchase | payment | paid | expenditure | capex | dividend | addition | cost | expense")) && !self.is_profit()
    }

    pub fn is_profit(&self) -> bool {
        self.is_called(phrase!(
            r"income | profit | margin | earnings | loss | ebit | result | cash \s flow | fcf"
        ))
    }

    pub fn is_revenue(&self) -> bool {
        self.is_called(phrase!(r"sales | revenue")) && !self.is_called(phrase!(r"cost | expense | marketing | administrative | deferred | unearned | securities | investments"))
    }

    pub fn is_total(&self) -> bool {
        self.is_revenue() || self.is_called(phrase!(r"total | consolidated"))
    }
}
