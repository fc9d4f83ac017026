//! Finds the arithmetic behind a figure that was neither read nor put through the calculator.
//!
//! Among enough pairs, some formula gives any number. So formulas are ranked by how well they suit the
//! figure's row, column and words, and one that fits counts only if few as good could have fitted by luck.

use std::collections::HashSet;

use super::formula::{Cues, Formula, Step};
use super::operand::Operand;
use super::possible;
use crate::grading::audit::answer::claim::Claim;
use crate::grading::audit::finding::Finding;
use crate::grading::audit::language::sentence::Tie;
use crate::grading::audit::language::wording::{Direction, phrase, speaks_of_effect};
use crate::grading::audit::{Mark, MistakeKind};

/// A formula's rank among its rivals, to the power of 1.5, times the figure's relative precision may
/// be this much. A figure of two digits may then have about five rivals, and one of four about fifty.
const LARGEST_DOUBT: f64 = 0.8;
const WORST_RANK: f64 = 5.0;
/// A result within this factor of the figure might as well have fitted it.
pub const SPREAD: f64 = 2.0;
/// Up to this cost, a formula is what the answer plainly means.
const PLAIN: f64 = 0.6;
/// Amounts that differ by more than this factor are not one thing at two times.
const LARGEST_CHANGE: f64 = 1e3;

struct Candidate<'o, 'c, 'a> {
    formula: Formula<'o, 'c, 'a>,
    cost: f64,
    /// Its cost, less what its operands' labels do for it.
    rank: f64,
    results: [f64; 2],
}

/// The likeliest account of `claim`, and its rank: 0 or less for a sure one.
pub fn derive<'a>(
    answer: &str,
    claim: &Claim,
    operands: &[Operand<'_, 'a>],
) -> Option<(Finding<'a>, f64)> {
    let digits = claim.figure.digits;
    let is_near = |result: f64| (digits / SPREAD..digits * SPREAD).contains(&result.abs());
    let candidates = candidates(claim, operands, is_near);
    let best = likeliest(claim, &candidates)?;
    if best.cost > PLAIN
        && claim.position.column.is_some()
        && correct(answer, claim, operands).is_some()
    {
        return None;
    }
    let mut finding = finding(answer, claim, &best.formula, best.results[0]);
    finding.unrounded = best
        .results
        .iter()
        .map(|it| it.abs())
        .find(|it| claim.rounds(*it));
    if let Some(says) = other_period(claim, &best.formula, operands) {
        return Some((
            finding.with_mistake(Mark::Misquoted, MistakeKind::Period, says),
            best.rank,
        ));
    }
    Some(match other_sign(claim, &best.formula) {
        Some(says) => (
            finding.with_mistake(Mark::Misquoted, MistakeKind::Sign, says),
            WORST_RANK,
        ),
        None => (finding, best.rank),
    })
}

/// What the inputs are for, if the answer states none of them and all are in another period's column.
fn other_period(claim: &Claim, formula: &Formula, operands: &[Operand]) -> Option<String> {
    let column = |it: &Operand| {
        let (period, calendar) = it.period().filter(|_| it.stated.is_none())?;
        let table = it.entry.as_ref()?.place.table.as_ref()?;
        (claim.period.has_year_of(period, &calendar) == Some(false))
            .then(|| table.column.to_owned())
    };
    let first = column(formula.operands[0])?;
    let is_misdated = |it: &Operand| {
        it.distance == 0.0
            && it
                .stated
                .is_some_and(|(_, found)| found.has_mistake(MistakeKind::Period))
    };
    let is_dated = claim.year_tie > Tie::Inherited || operands.iter().any(is_misdated);
    let is_one_column = formula
        .operands
        .iter()
        .all(|it| column(it).as_ref() == Some(&first));
    (is_dated && is_one_column && !claim.is_comparative)
        .then(|| format!("its inputs are for {first}"))
}

pub(super) fn other_sign(claim: &Claim, formula: &Formula) -> Option<String> {
    let on_profit = phrase!(
        r"margin \s (?: effect | impact | contribution ) | (?: effect | impact ) \s on \s (?: [a-z]+ \s )? margin"
    );
    let is_cost_ratio = |it: &&Operand| it.is_rate && it.is_cost() && !it.is_profit();
    let first = formula.operands[0];
    let is_of_margin = on_profit.is_match(&claim.wording);
    let is_from_costs =
        is_of_margin && formula.step == Step::MarginChange && first.is_cost() && !first.is_profit();
    let is_of_cost = is_from_costs || formula.operands.iter().all(is_cost_ratio);
    let real = is_from_costs.then(|| Direction::of_change(formula.results(claim)[0]));
    match (claim.direction, real.or(formula.direction())) {
        (Some(stated), Some(real)) if stated == real && is_of_margin && is_of_cost => {
            Some(format!(
                "its inputs show {} in a cost, which moves the margin the other way",
                real.noun()
            ))
        }
        (Some(stated), Some(real)) if stated != real && !speaks_of_effect(&claim.context) => {
            Some(format!("its inputs show {}", real.noun()))
        }
        _ => {
            let is_positive = claim.is_in_signed_row && claim.sign() > 0.0 && !claim.is_change;
            (is_positive && formula.is_reversed()).then(|| "the result is negative".to_owned())
        }
    }
}

/// The best formula that fits, unless too many better ones might have.
fn likeliest<'k, 'o, 'c, 'a>(
    claim: &Claim,
    candidates: &'k [Candidate<'o, 'c, 'a>],
) -> Option<&'k Candidate<'o, 'c, 'a>> {
    let width = claim.bounds.1 - claim.bounds.0;
    let worst_rank = WORST_RANK.min(1.0 + claim.figure.significant as f64);
    let is_likely = |found: &&Candidate| {
        let better = candidates.iter().filter(|it| it.rank <= found.rank + 0.01);
        let results: HashSet<u64> = better
            .map(|it| (it.results[0].abs() / width).round() as u64)
            .collect();
        let doubt =
            ((results.len() - 1) as f64 + found.cost / 4.0).powf(1.5) * width / claim.figure.digits;
        found.cost <= PLAIN || (found.rank <= worst_rank && doubt <= LARGEST_DOUBT)
    };
    let mut fitting = candidates
        .iter()
        .filter(|it| it.results.iter().any(|result| claim.rounds(*result)));
    let is_opposite = |it: &Candidate| {
        claim
            .direction
            .zip(it.formula.direction())
            .is_some_and(|(a, b)| a != b)
    };
    let first = fitting.clone().next()?;
    let agreeing = fitting.find(|it| !is_opposite(it) && it.rank <= first.rank + 1.0);
    agreeing.filter(is_likely).or(Some(first).filter(is_likely))
}

/// The right result, where only one formula can be meant and the figure does not fit it.
pub fn correct<'a>(
    answer: &str,
    claim: &Claim,
    operands: &[Operand<'_, 'a>],
) -> Option<Finding<'a>> {
    let cues = Cues::of(claim);
    let mut near = operands.to_vec();
    // In prose, words of its own show that a figure is about something else.
    let is_same_subject = |it: &Operand| {
        claim.position.column.is_some() || claim.label.own.is_empty() || it.shared.synonyms != 0
    };
    near.retain(|it| {
        it.distance < 0.75 && it.stated.is_some() && !it.is_flagged() && is_same_subject(it)
    });
    let mut candidates = candidates(claim, &near, f64::is_finite);
    let line = claim.position.line;
    let is_just_above = |it: &&Operand| {
        it.claim()
            .is_some_and(|it| (it.position.line..=it.position.line + 2).contains(&line))
    };
    let suits = |formula: &Formula| match formula.step {
        Step::Difference | Step::Growth => {
            let ratio = formula.operands[0].amount() / formula.operands[1].amount();
            cues.is_change
                && formula.operands[0].is_change() == formula.operands[1].is_change()
                && formula.operands.iter().all(is_just_above)
                && (1.0 / LARGEST_CHANGE..LARGEST_CHANGE).contains(&ratio)
        }
        Step::Sum => {
            cues.is_total
                && !cues.is_change
                && (claim.position.column.is_some() || !claim.figure.is_rate())
        }
        _ => false,
    };
    let is_whole_sum = |it: &Candidate| it.formula.step == Step::Sum && it.cost < 1.5;
    candidates.retain(|it| suits(&it.formula) && (it.cost <= PLAIN || is_whole_sum(it)));
    // Which of such a column's rows a total covers is not plain.
    if candidates.iter().any(|it| counts_twice(&it.formula)) {
        return None;
    }
    let longest = candidates
        .iter()
        .map(|it| it.formula.operands.len())
        .max()?;
    candidates.retain(|it| it.formula.operands.len() == longest);
    // Where the periods are unknown, growth can be read either way.
    if candidates.len() == 2 {
        candidates
            .retain(|it| it.formula.step != Step::Growth || it.results[0] * claim.sign() > 0.0);
    }
    let [only] = &candidates[..] else {
        return None;
    };
    let says = format!("the result is {}", claim.written_as(only.results[0]));
    let is_wrong = !only.results.iter().any(|it| claim.rounds(*it));
    is_wrong.then(|| {
        finding(answer, claim, &only.formula, only.results[0]).with_mistake(
            Mark::Unsupported,
            MistakeKind::Arithmetic,
            says,
        )
    })
}

/// Whether a sum has a term that was worked out from the two before it.
fn counts_twice(formula: &Formula) -> bool {
    let is_result = |run: &[&Operand]| {
        let [first, second, third] = [0, 1, 2].map(|at| run[at].amount().abs());
        let is_third = |result: f64| (result.abs() - third).abs() < third * 0.005;
        is_third(first + second) || is_third(first - second)
    };
    formula.step == Step::Sum && formula.operands.windows(3).any(is_result)
}

pub(super) fn finding<'a>(
    answer: &str,
    claim: &Claim,
    formula: &Formula<'_, '_, 'a>,
    result: f64,
) -> Finding<'a> {
    let Formula { step, operands } = formula;
    let inputs: Vec<_> = operands.iter().filter_map(|it| it.traced(answer)).collect();
    let unsigned = |text: &str| text.replace(['(', ')', '+', '-', '−', '–', '*'], "");
    let sign = |operand| {
        if formula.sign_of(operand) < 0.0 {
            "-"
        } else {
            ""
        }
    };
    let terms = operands.iter().zip(&inputs);
    let terms: Vec<String> = terms
        .map(|(operand, input)| sign(operand).to_owned() + &unsigned(&input.text))
        .collect();
    let terms: Vec<&str> = terms.iter().map(String::as_str).collect();
    let mut finding = Finding {
        inputs: operands.iter().filter_map(|it| it.entry.clone()).collect(),
        ..Finding::derived(step.write(&terms), claim.written_as(result), inputs)
    };
    for (term, found) in operands.iter().filter_map(|it| it.stated) {
        finding.rest_on(term, found);
    }
    finding
}

/// The formulas whose results are wanted, likeliest first.
fn candidates<'o, 'c, 'a>(
    claim: &Claim,
    operands: &'o [Operand<'c, 'a>],
    is_wanted: impl Fn(f64) -> bool,
) -> Vec<Candidate<'o, 'c, 'a>> {
    let cues = Cues::of(claim);
    let mut candidates = Vec::new();
    for formula in possible::formulas(claim, &cues, operands) {
        let results = formula.results(claim);
        // Where the periods are unknown, the figure's own direction says which operand came first.
        let is_backwards = formula.step == Step::Growth
            && formula.direction().is_none()
            && claim
                .direction
                .or(cues.is_unsigned_rise.then_some(Direction::Up))
                .is_some_and(|it| it != Direction::of_change(results[0]))
            && !formula.operands.iter().any(|it| it.is_negative);
        if !is_backwards
            && results.into_iter().any(&is_wanted)
            && !formula.has_idle_terms(claim)
            && let Some(cost) = formula.cost(claim, &cues)
        {
            candidates.push(Candidate {
                rank: cost - formula.naming(claim),
                formula,
                cost,
                results,
            });
        }
    }
    candidates.sort_by(|a, b| a.rank.total_cmp(&b.rank));
    candidates
}
