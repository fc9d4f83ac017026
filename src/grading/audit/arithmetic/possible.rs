//! Lists the formulas that might give a figure from its operands.

use std::collections::BTreeMap;

use super::formula::{Cues, Formula, Step, may_add};
use super::operand::Operand;
use crate::base::figures::Unit;
use crate::grading::audit::answer::claim::Claim;

const LONGEST_SUM: usize = 12;

pub fn formulas<'o, 'c, 'a>(
    claim: &Claim,
    cues: &Cues,
    operands: &'o [Operand<'c, 'a>],
) -> Vec<Formula<'o, 'c, 'a>> {
    let mut formulas = of_one_or_two(claim, cues, operands);
    formulas.extend(of_series(claim, cues, operands));
    formulas.extend(of_named_rows(claim, cues, operands));
    if matches!(claim.figure.unit, Unit::Points | Unit::BasisPoints) {
        formulas.extend(margin_changes(operands));
    }
    formulas
}

fn of_one_or_two<'o, 'c, 'a>(
    claim: &Claim,
    cues: &Cues,
    operands: &'o [Operand<'c, 'a>],
) -> Vec<Formula<'o, 'c, 'a>> {
    let mut formulas = Vec::new();
    for first in operands {
        let mut add = |step| {
            formulas.push(Formula {
                step,
                operands: vec![first],
            })
        };
        if first.is_rate && claim.figure.unit == Unit::Percent && first.distance < 0.75 {
            add(Step::Complement);
        }
        if cues.is_annual && !first.is_rate && !claim.figure.is_rate() {
            for count in [2, 3, 4, 12] {
                add(Step::Times(count));
                add(Step::Over(count));
            }
            cues.days
                .map(Step::Annualised)
                .into_iter()
                .for_each(&mut add);
        }
        if let Some(ratio) = cues
            .split
            .filter(|_| first.is_amount() && first.unit == 1.0)
        {
            add(Step::Times(ratio));
            add(Step::Over(ratio));
        }
        for second in operands.iter().filter(|it| !std::ptr::eq(*it, first)) {
            for step in Step::between(claim, cues, first, second) {
                formulas.push(Formula {
                    step,
                    operands: vec![first, second],
                });
            }
        }
    }
    formulas
}

/// Totals and remainders of three or more figures that follow each other in a column, a row, a
/// sentence or a list.
fn of_series<'o, 'c, 'a>(
    claim: &Claim,
    cues: &Cues,
    operands: &'o [Operand<'c, 'a>],
) -> Vec<Formula<'o, 'c, 'a>> {
    let mut series = BTreeMap::<_, Vec<&Operand>>::new();
    for operand in operands
        .iter()
        .filter(|it| it.is_rate == claim.figure.is_rate())
    {
        let Some(at) = operand.claim().map(|it| it.position) else {
            continue;
        };
        series
            .entry((at.block, at.column, None))
            .or_default()
            .push(operand);
        if at.column.is_some() {
            series
                .entry((at.block, None, Some(at.sentence)))
                .or_default()
                .push(operand);
        }
    }
    let mut formulas = Vec::new();
    for mut figures in series.into_values() {
        figures.sort_by_key(|it| it.claim().map(|claim| claim.figure.span.start));
        let runs = (3..=LONGEST_SUM).flat_map(|length| figures.windows(length));
        for run in runs.filter(|run| may_add(claim, cues, run)) {
            let steps = [
                Step::Sum,
                Step::Difference,
                Step::SignedSum,
                Step::Mean,
                Step::Net,
            ];
            let suits = |step: &Step| match step {
                Step::SignedSum => run.iter().any(|it| it.is_negative),
                Step::Mean => cues.is_mean,
                Step::Net => cues.is_net,
                Step::Difference => {
                    claim.position.column.is_some()
                        || run[0].amount() > run[1..].iter().map(|it| it.amount()).sum()
                }
                _ => true,
            };
            formulas.extend(steps.into_iter().filter(suits).map(|step| Formula {
                step,
                operands: run.to_vec(),
            }));
        }
    }
    formulas
}

/// Totals of all the cells in a source's column whose rows have a word of the label, as "debt" is
/// the total of every kind of debt.
fn of_named_rows<'o, 'c, 'a>(
    claim: &Claim,
    cues: &Cues,
    operands: &'o [Operand<'c, 'a>],
) -> Vec<Formula<'o, 'c, 'a>> {
    let mut columns = BTreeMap::<_, BTreeMap<usize, &Operand>>::new();
    for operand in operands {
        if let Some(entry) = &operand.entry
            && let Some(table) = &entry.place.table
            && entry.meaning().own.shared(&claim.label.own) > 0
        {
            let column = columns.entry((entry.text_index, table.start, table.index));
            column.or_default().insert(entry.place.line.start, operand);
        }
    }
    columns
        .into_values()
        .map(|cells| Vec::from_iter(cells.into_values()))
        .filter(|cells| cells.len() > 2 && may_add(claim, cues, cells))
        .map(|operands| Formula {
            step: Step::Sum,
            operands,
        })
        .collect()
}

/// Changes in a margin that the answer gives without the two margins.
fn margin_changes<'o, 'c, 'a>(operands: &'o [Operand<'c, 'a>]) -> Vec<Formula<'o, 'c, 'a>> {
    let amounts = || operands.iter().filter(|it| !it.is_rate);
    let mut margins = Vec::new();
    for base in amounts().filter(|it| it.is_revenue()) {
        let parts = amounts().filter(|it| it.amount() < base.amount());
        margins.extend(
            parts
                .filter(|it| it.is_of_same_report(base) == Some(true))
                .map(|part| (part, base)),
        );
    }
    let mut formulas = Vec::new();
    for (part, base) in &margins {
        for (earlier, earlier_base) in &margins {
            if part.is_like(earlier)
                && base.is_like(earlier_base)
                && part.is_after(earlier) == Some(true)
                && !part.has_other_length_than(earlier)
            {
                formulas.push(Formula {
                    step: Step::MarginChange,
                    operands: vec![part, base, earlier, earlier_base],
                });
            }
        }
    }
    formulas
}
