//! How well a formula suits a figure's row, column and words. Costs add up, and each unit makes a
//! formula a few times less likely.

use super::formula::{Cues, Formula, Step};
use super::operand::{Operand, Shared};
use crate::base::figures::Unit;
use crate::grading::audit::answer::claim::Claim;
use crate::grading::audit::language::sentence::Tie;
use crate::grading::audit::language::wording::phrase;

/// The most bytes between the terms of "$40 over operating income of $10".
const LONGEST_LINK: usize = 32;

fn unless(holds: bool, cost: f64) -> f64 {
    if holds { 0.0 } else { cost }
}

impl Formula<'_, '_, '_> {
    /// 0 for the formula that any reader would take `claim` to have, and `None` for one that makes
    /// no sense.
    pub fn cost(&self, claim: &Claim, cues: &Cues) -> Option<f64> {
        let companies: Vec<usize> = self.operands.iter().filter_map(|it| it.company()).collect();
        let is_other_company = !companies.is_empty()
            && !claim.companies.is_empty()
            && !companies.iter().any(|it| claim.companies.contains(it));
        let conflicts = |operand: &&Operand| {
            operand
                .period()
                .is_some_and(|(period, calendar)| claim.period.conflicts_with(period, &calendar))
        };
        let is_other_period = self.operands.iter().all(conflicts);
        if is_other_company && claim.company_tie > Tie::Inherited {
            return None;
        }
        let misfit = |holds: bool, tie: Tie| match (holds, tie) {
            (false, _) => Some(0.0),
            (true, Tie::Stated) if claim.position.column.is_some() => None,
            (true, Tie::Inherited) if self.step != Step::Growth => Some(1.0),
            (true, _) => Some(2.0),
        };
        let distances = self.operands.iter().map(|it| it.distance);
        let mut distance = 2.0 * distances.sum::<f64>() / self.operands.len() as f64;
        if self.is_stated_pair(claim) {
            distance = (distance / 2.0).min(1.5);
        }
        // The price before a split is often given only in a note.
        if matches!(self.step, Step::Times(ratio) | Step::Over(ratio) if cues.split == Some(ratio))
        {
            distance = distance.min(1.0);
        }
        Some(
            distance
                + self.cost_of_step(claim, cues)?
                + self.cost_of_strangers(claim, cues)
                + misfit(is_other_company, claim.company_tie)?
                + misfit(is_other_period, claim.year_tie)?,
        )
    }

    /// Whether the two terms of a multiple or of a gap in points stand together, though perhaps far
    /// from it.
    fn is_stated_pair(&self, claim: &Claim) -> bool {
        let term = |at: usize| self.operands.get(at)?.claim();
        let (Some(first), Some(second), 2) = (term(0), term(1), self.operands.len()) else {
            return false;
        };
        let gap = second.figure.span.start.checked_sub(first.figure.span.end);
        let (first, second) = (first.position, second.position);
        let is_together = match (self.step, claim.figure.unit) {
            (Step::Ratio, Unit::Multiple) => {
                first.sentence == second.sentence && gap.is_some_and(|it| it <= LONGEST_LINK)
            }
            (Step::Difference, Unit::Points) => {
                first.block == second.block
                    && first.column == second.column
                    && first.line.abs_diff(second.line) == 1
            }
            _ => false,
        };
        is_together && claim.figure.significant > 2
    }

    fn cost_of_step(&self, claim: &Claim, cues: &Cues) -> Option<f64> {
        let [first, second, more @ ..] = &self.operands[..] else {
            return Some(1.0);
        };
        if self.step == Step::Difference && self.is_stated_pair(claim) {
            return Some(0.5);
        }
        let is_like = first.is_like(second);
        let is_near = first.distance == 0.0 && second.distance == 0.0;
        let is_same_report = first.is_of_same_report(second);
        let pairing = match is_same_report {
            Some(true) => 0.0,
            None => 0.5,
            Some(false) if is_like => 0.5,
            Some(false) if self.step == Step::Product => 2.0,
            Some(false) if is_near || !more.is_empty() => 1.5,
            Some(false)
                if self.step == Step::Ratio
                    && claim.figure.unit == Unit::Multiple
                    && first.company() != second.company() =>
            {
                1.0
            }
            Some(false) => return None,
        };
        let is_series = is_like && is_same_report != Some(true);
        Some(match self.step {
            Step::MarginChange => 0.5 + unless(first.is_profit() || first.shared.label != 0, 0.5),
            Step::Sum | Step::SignedSum | Step::Difference if !more.is_empty() => {
                unless(cues.is_total, 0.5)
            }
            Step::Net => 1.0,
            Step::Growth | Step::AnnualGrowth(_) => {
                // As in "income grew 7% from $97", with the new income given earlier.
                let is_from = second.distance == 0.0
                    && second.claim().is_some_and(|it| it.is_comparative)
                    && first.stated.is_some()
                    && first.shared.label != 0;
                if (is_like && first.is_after(second) == Some(false))
                    || !(is_series || is_near || is_from)
                {
                    return None;
                }
                unless(is_like, 1.0) + unless(cues.is_change, 1.0) + self.cost_of_comparing()
            }
            Step::Difference
                if is_series && !cues.is_change && first.stated.or(second.stated).is_none() =>
            {
                return None;
            }
            Step::Difference if is_series => {
                unless(cues.is_change, 0.75) + self.cost_of_comparing()
            }
            Step::Difference => pairing + 0.5 + unless(!cues.is_change, 0.75),
            Step::Sum => pairing + unless(cues.is_total, 0.75) + unless(!cues.is_change, 0.75),
            Step::Ratio if is_series && cues.is_margin => return None,
            Step::Ratio if is_series && cues.is_of_revenue && is_same_report == Some(false) => {
                return None;
            }
            Step::Ratio if is_series && !cues.is_of_revenue => {
                let is_across = first.company() != second.company();
                unless(is_across && claim.figure.unit == Unit::Multiple, 0.5)
                    + unless(cues.is_ratio, 1.0)
                    + unless(is_across, 1.0)
            }
            Step::Ratio | Step::Remainder => {
                pairing + cost_of_ratio(claim, cues, self.step, first, second)
            }
            Step::Mean | Step::Days => pairing,
            Step::Product => pairing + 2.0,
            _ => pairing + 1.25,
        })
    }

    /// Amounts from other sentences that have no word in common with a sum's or a difference's own.
    fn cost_of_strangers(&self, claim: &Claim, cues: &Cues) -> f64 {
        let is_stranger = |it: &&Operand| it.distance > 0.0 && it.shared.line == 0;
        let is_loose = matches!(self.step, Step::Sum | Step::SignedSum | Step::Difference)
            && claim.position.column.is_none()
            && !cues.is_total
            && !cues.is_change
            && self.operands.iter().filter(|it| is_stranger(it)).count() * 2 > self.operands.len();
        if is_loose {
            self.operands.len() as f64 - 1.0
        } else {
            0.0
        }
    }

    /// A change is mostly one company's, between periods that are equally long.
    fn cost_of_comparing(&self) -> f64 {
        let (first, second) = (self.operands[0], self.operands[1]);

        let is_other_company = first
            .company()
            .zip(second.company())
            .is_some_and(|(a, b)| a != b);
        match (first.has_other_length_than(second), is_other_company) {
            (true, _) => 2.0,
            (_, true) => 0.5,
            _ => 0.0,
        }
    }

    /// How much of the figure's label and sentence the operands' own labels account for.
    pub fn naming(&self, claim: &Claim) -> f64 {
        let count = |words: fn(&Shared) -> u64, most: u32| {
            let all = self
                .operands
                .iter()
                .fold(0, |bits, it| bits | words(&it.shared));
            f64::from(all.count_ones().min(most))
        };
        let is_namesake = |it: &&Operand| it.words().is_some_and(|words| *words == claim.label.own);
        0.3 * (count(|it| it.label, 4) + count(|it| it.synonyms, 2) + count(|it| it.line, 3))
            + if self.operands.iter().all(is_namesake) {
                1.0
            } else {
                0.0
            }
    }
}

fn cost_of_ratio(claim: &Claim, cues: &Cues, step: Step, part: &Operand, base: &Operand) -> f64 {
    let of_base = if cues.is_tax_rate {
        unless(base.is_called(phrase!(r"before | pre-?tax")), 4.0)
    } else if cues.is_of_revenue {
        unless(base.is_revenue(), 3.0)
    } else if cues.is_margin {
        unless(base.is_revenue(), 3.0) + unless(step == Step::Remainder || part.is_profit(), 1.5)
    } else if !claim.base.is_empty() {
        unless(
            base.words().is_some_and(|it| it.shared(&claim.base) > 0)
                || base.distance == 0.0
                || (part.is_change() && base.is_change()),
            1.5,
        )
    } else {
        unless(cues.is_ratio || !cues.is_change, 1.25)
            + unless(base.is_total(), 0.25)
            + unless(cues.is_ratio, 0.25)
    };
    let is_above_whole = claim.figure.unit == Unit::Percent && part.amount() > base.amount();
    of_base + unless(!is_above_whole, 0.5) + unless(part.is_change() == base.is_change(), 1.5)
}
