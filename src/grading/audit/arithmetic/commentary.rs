//! The arithmetic of prose that comments on figures given elsewhere in the answer, mostly in a table.
//!
//! Nearness says nothing here. Only formulas of a few usual shapes are tried, and one that fits
//! counts only if luck is unlikely to have given the fit.

use std::collections::HashSet;

use super::derive;
use super::formula::{Formula, Step};
use super::operand::Operand;
use crate::base::figures::Unit;
use crate::grading::audit::answer::claim::Claim;
use crate::grading::audit::evidence::index::Index;
use crate::grading::audit::finding::Finding;
use crate::grading::audit::language::sentence::Tie;
use crate::grading::audit::language::wording::{Direction, phrase};

/// The greatest chance that a wrong figure would have fitted a formula as well named.
const LARGEST_LUCK: f64 = 0.08;
/// The most figures of the answer that are drawn on, nearest first.
const MOST_FIGURES: usize = 80;

pub fn derive<'a>(
    answer: &str,
    claim: &Claim,
    known: &[(&Claim, &Finding<'a>)],
    index: &Index<'a>,
) -> Option<Finding<'a>> {
    if claim.position.column.is_some() || claim.is_operand {
        return None;
    }
    let operands = operands(claim, known, index);
    let mut formulas = changes(claim, &operands);
    formulas.extend(neighbours_added(claim, &operands));
    formulas.extend(adjusted_margins(claim, &operands));
    formulas.extend(shares_of_change(claim, &operands));
    formulas.retain(|it| is_in_scope(claim, it.operands[0]));
    formulas.extend(across_companies(claim, &operands));
    formulas.retain(|it| !it.has_idle_terms(claim));
    let (formula, result) = likeliest(claim, &formulas)?;
    let mut finding = derive::finding(answer, claim, formula, result);
    finding.unrounded = Some(result.abs());
    Some(finding)
}

/// The answer's sound amounts, and their sources' cells for other periods.
fn operands<'c, 'a>(
    claim: &Claim,
    known: &[(&'c Claim, &'c Finding<'a>)],
    index: &Index<'a>,
) -> Vec<Operand<'c, 'a>> {
    let apart = |it: &Claim| it.position.line.abs_diff(claim.position.line) as f64;
    let mut operands: Vec<Operand> = known
        .iter()
        .filter(|(_, found)| !found.terms.contains(&claim.figure.digits))
        .flat_map(|(other, found)| Operand::readings(other, found, apart(other)))
        .filter(|it| !it.is_flagged())
        .collect();
    operands.retain(|it| it.is_amount() && !it.is_change() && it.digits > 0.0);
    operands.sort_by(|a, b| a.distance.total_cmp(&b.distance));
    operands.truncate(MOST_FIGURES);
    let mut seen: HashSet<_> = operands.iter().map(Operand::key).collect();
    let mut cells = Vec::new();
    for operand in &operands {
        let siblings = operand.entry.iter().flat_map(|it| index.siblings(it));
        cells.extend(siblings.map(|cell| Operand::read(cell, operand.distance)));
    }
    cells
        .retain(|it| it.is_amount() && !it.is_change() && it.digits > 0.0 && seen.insert(it.key()));
    operands.extend(cells);
    operands
}

fn is_in_scope(claim: &Claim, operand: &Operand) -> bool {
    let is_other_company = !claim.companies.is_empty()
        && operand
            .company()
            .is_some_and(|it| !claim.companies.contains(&it));
    let is_dated = !claim.is_comparative && (claim.year_tie > Tie::Inherited || claim.is_change);
    let is_other_period = operand
        .period()
        .is_some_and(|(period, calendar)| claim.period.conflicts_with(period, &calendar));
    !(is_other_company || (is_dated && is_other_period))
}

fn pairs<'o, 'c, 'a>(
    operands: &'o [Operand<'c, 'a>],
) -> impl Iterator<Item = (&'o Operand<'c, 'a>, &'o Operand<'c, 'a>)> {
    let all = operands
        .iter()
        .flat_map(move |first| operands.iter().map(move |second| (first, second)));
    all.filter(|(first, second)| first.key() != second.key())
}

/// One thing's change between two periods, which may be from a loss to a profit.
fn changes<'o, 'c, 'a>(claim: &Claim, operands: &'o [Operand<'c, 'a>]) -> Vec<Formula<'o, 'c, 'a>> {
    let mut formulas = Vec::new();
    for (later, earlier) in pairs(operands).filter(|_| claim.is_change) {
        if later.is_after(earlier) != Some(true)
            || later.has_other_length_than(earlier)
            || !later.is_like(earlier)
        {
            continue;
        }
        let step = match (claim.figure.unit, later.is_negative == earlier.is_negative) {
            (Unit::Percent, true) => Step::Growth,
            (Unit::Money, true) => Step::Difference,
            (Unit::Money, false) if later.is_profit() => Step::Swing,
            _ => continue,
        };
        formulas.push(Formula {
            step,
            operands: vec![later, earlier],
        });
    }
    // Where the answer has the very thing that is said to have changed, no other will do.
    let is_named = |it: &Formula| {
        it.operands[0]
            .words()
            .is_some_and(|words| claim.label.own.is_within(words))
    };
    if formulas.iter().any(is_named) {
        formulas.retain(is_named);
    }
    formulas.retain(|it| {
        let real = match it.step {
            Step::Swing => Some(Direction::of_change(it.results(claim)[0])),
            _ => it.direction(),
        };
        claim
            .direction
            .zip(real)
            .is_none_or(|(stated, real)| stated == real)
    });
    formulas
}

/// A part's change over its whole's, as in an incremental margin or a segment's share of growth.
fn shares_of_change<'o, 'c, 'a>(
    claim: &Claim,
    operands: &'o [Operand<'c, 'a>],
) -> Vec<Formula<'o, 'c, 'a>> {
    let is_share = phrase!(
        r"incremental | % \** \s of \s (?: \S+ \s ){0,5} (?: increase | growth | gain | rise | decline | drop | change | improvement )"
    );
    if claim.figure.unit != Unit::Percent || !is_share.is_match(&claim.context) {
        return Vec::new();
    }
    let changes: Vec<_> = pairs(operands)
        .filter(|(later, earlier)| {
            later.is_after(earlier) == Some(true)
                && later.is_like(earlier)
                && !later.has_other_length_than(earlier)
                && later.is_negative == earlier.is_negative
        })
        .collect();
    let mut formulas = Vec::new();
    for &(whole, earlier_whole) in changes
        .iter()
        .filter(|it| it.0.is_revenue() || it.0.is_profit())
    {
        let parts = changes.iter().filter(|(part, earlier)| {
            part.amount() < whole.amount()
                && part.is_of_same_report(whole) == Some(true)
                && earlier.is_of_same_report(earlier_whole) == Some(true)
                && (part.is_profit() || part.is_revenue() == whole.is_revenue())
        });
        formulas.extend(parts.map(|&(part, earlier)| Formula {
            step: Step::ShareOfChange,
            operands: vec![part, earlier, whole, earlier_whole],
        }));
    }
    formulas
}

/// The total of a table's cell and the one below it, as buybacks and dividends are cash returned.
fn neighbours_added<'o, 'c, 'a>(
    claim: &Claim,
    operands: &'o [Operand<'c, 'a>],
) -> Vec<Formula<'o, 'c, 'a>> {
    let is_above = |upper: &Operand, lower: &Operand| {
        upper
            .claim()
            .zip(lower.claim())
            .is_some_and(|(upper, lower)| {
                let (upper, lower) = (upper.position, lower.position);
                upper.column.is_some()
                    && upper.column == lower.column
                    && upper.line + 1 == lower.line
            })
    };
    pairs(operands)
        .filter(|_| {
            claim.figure.unit == Unit::Money && claim.is_level() && claim.figure.significant > 2
        })
        .filter(|(upper, lower)| {
            is_above(upper, lower) && upper.is_of_same_report(lower) == Some(true)
        })
        .map(|(upper, lower)| Formula {
            step: Step::Sum,
            operands: vec![upper, lower],
        })
        .collect()
}

/// A margin without an item that its paragraph gives or that its sentence names.
fn adjusted_margins<'o, 'c, 'a>(
    claim: &Claim,
    operands: &'o [Operand<'c, 'a>],
) -> Vec<Formula<'o, 'c, 'a>> {
    let excludes = phrase!(
        r"\b (?: exclu | excl\b | ex- | before | without | adjust | underlying | strip | add [a-z]* \s back )"
    );
    if claim.figure.unit != Unit::Percent
        || !claim.context.to_lowercase().contains("margin")
        || !excludes.is_match(&claim.context)
    {
        return Vec::new();
    }
    let is_item = |it: &&Operand| {
        it.distance == 0.0
            || it.words().is_some_and(|words| {
                words.is_within(&claim.label.line) || words.is_within(&claim.label.topic)
            })
    };
    let items: Vec<_> = operands
        .iter()
        .filter(is_item)
        .filter(|it| !it.is_revenue())
        .collect();
    let mut formulas = Vec::new();
    for base in operands.iter().filter(|it| it.is_revenue()) {
        let is_part =
            |it: &&Operand| it.amount() < base.amount() && it.is_of_same_report(base) == Some(true);
        for profit in operands
            .iter()
            .filter(is_part)
            .filter(|it| it.is_profit() && !it.is_negative)
        {
            for item in items
                .iter()
                .copied()
                .filter(is_part)
                .filter(|it| it.key() != profit.key())
            {
                let is_gain = item.is_called(phrase!(r"gain | benefit | credit"));
                let is_charge = !is_gain || item.is_called(phrase!(r"loss | charge"));
                let steps = [
                    (is_charge, Step::MarginBeforeCharge),
                    (is_gain, Step::MarginBeforeGain),
                ];
                formulas.extend(
                    steps
                        .into_iter()
                        .filter(|it| it.0)
                        .map(|(_, step)| Formula {
                            step,
                            operands: vec![profit, item, base],
                        }),
                );
            }
        }
    }
    formulas
}

/// Multiples, gaps and totals of different companies' cells in one row or column of a table.
fn across_companies<'o, 'c, 'a>(
    claim: &Claim,
    operands: &'o [Operand<'c, 'a>],
) -> Vec<Formula<'o, 'c, 'a>> {
    let is_peer = |first: &Operand, second: &Operand| {
        let is_in_line = first
            .claim()
            .zip(second.claim())
            .is_some_and(|(first, second)| {
                let (first, second) = (first.position, second.position);
                first.column.is_some()
                    && first.block == second.block
                    && (first.line == second.line || first.column == second.column)
            });
        is_in_line
            && first
                .company()
                .zip(second.company())
                .is_some_and(|(a, b)| a != b)
    };
    let is_total =
        phrase!(r"\b (?: together | combined | between \s them | in \s (?: total | all ) ) \b")
            .is_match(&claim.context);
    let is_gap =
        phrase!(r"\b (?: gap | lead | difference | than | ahead | behind | exceed[a-z]* ) \b")
            .is_match(&claim.context);
    let step = match claim.figure.unit {
        Unit::Multiple => Step::Ratio,
        Unit::Money if is_total => Step::Sum,
        Unit::Money if is_gap => Step::Difference,
        _ => return Vec::new(),
    };
    let mut terms: Vec<Vec<&Operand>> = pairs(operands)
        .filter(|(first, second)| is_peer(first, second) && first.amount() > second.amount())
        .map(|(first, second)| vec![first, second])
        .collect();
    if step == Step::Sum {
        for group in &mut terms {
            for operand in operands {
                if group.iter().all(|it| is_peer(it, operand)) {
                    group.push(operand);
                }
            }
        }
    }
    terms.retain(|it| it.iter().all(|term| !term.is_negative));
    terms
        .into_iter()
        .map(|operands| Formula { step, operands })
        .collect()
}

/// The best named formula that fits, and its result.
fn likeliest<'f, 'o, 'c, 'a>(
    claim: &Claim,
    formulas: &'f [Formula<'o, 'c, 'a>],
) -> Option<(&'f Formula<'o, 'c, 'a>, f64)> {
    let naming = |formula: &Formula| {
        let words = formula.operands.iter().filter_map(|it| it.words());
        words
            .fold(0, |bits, it| bits | claim.label.line.bits_in(it))
            .count_ones()
    };
    let (best, result) = formulas
        .iter()
        .filter_map(|it| {
            Some((
                it,
                it.results(claim)
                    .into_iter()
                    .find(|result| claim.rounds(*result))?,
            ))
        })
        .max_by_key(|(it, _)| naming(it))?;
    let (digits, width) = (claim.figure.digits, claim.bounds.1 - claim.bounds.0);
    let rivals: HashSet<u64> = formulas
        .iter()
        .filter(|it| naming(it) >= naming(best))
        .map(|it| it.results(claim)[0].abs())
        .filter(|it| (digits / derive::SPREAD..digits * derive::SPREAD).contains(it))
        .map(|it| (it / width).round() as u64)
        .collect();
    let luck = rivals.len().max(1) as f64 * width / digits / derive::SPREAD.powi(2).ln();
    (luck <= LARGEST_LUCK).then_some((best, result))
}
