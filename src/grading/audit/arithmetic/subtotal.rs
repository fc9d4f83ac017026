//! A calculator's input that the agent added up in its head, from cells that it read.

use std::collections::HashSet;
use std::rc::Rc;

use super::formula::Step;
use super::operand::Operand;
use crate::base::figures::Figure;
use crate::grading::audit::evidence::index::{Entry, Index};
use crate::grading::audit::finding::Finding;
use crate::grading::audit::quoting::rows::Rows;

/// The largest chance that an invented input would have been some such total.
const LARGEST_CHANCE: f64 = 0.05;
const LONGEST_SUM: usize = 6;

type Terms<'a> = (Step, Vec<Rc<Entry<'a>>>);

/// Looks in the rows and columns of the `near` entries. Gives what the total may amount to as well.
pub fn find<'a>(
    input: &Figure,
    near: &[Rc<Entry<'a>>],
    index: &Index<'a>,
    rows: &Rows,
) -> Option<(Finding<'a>, Vec<f64>)> {
    let mut tried = HashSet::new();
    let mut allowed = LARGEST_CHANCE * input.digits * 10_f64.powi(input.decimals);
    let lines = near.iter().flat_map(|entry| {
        [
            rows.column(index, entry),
            index.entries_in(entry.text_index, &entry.place.line),
        ]
    });
    for mut cells in std::iter::once(near.to_vec()).chain(lines) {
        cells.retain(|cell| {
            !cell.place.is_rate() && (cell.is_shown || near.iter().any(|it| it.is(cell)))
        });
        for (step, terms) in totals(&cells) {
            let values: Vec<f64> = terms.iter().map(|it| it.digits()).collect();
            let total = step.apply(&values);
            // A long total may have been turned from thousands into millions.
            let is_rescaled = input.significant > 5 && input.is_rounding_of(total / 1e3);
            if input.is_rounding_of(total) || is_rescaled {
                let amounts = terms[0].scales.iter().map(|scale| total * scale).collect();
                return Some((finding(step, terms, total), amounts));
            }
            if (input.digits / 1.5..input.digits * 1.5).contains(&total)
                && tried.insert(total.to_bits())
            {
                allowed -= 1.0;
            }
            if allowed < 0.0 {
                return None;
            }
        }
    }
    None
}

/// Any two of the cells, and runs of more.
fn totals<'a>(cells: &[Rc<Entry<'a>>]) -> Vec<Terms<'a>> {
    let mut totals = Vec::new();
    for first in cells {
        for second in cells
            .iter()
            .filter(|it| it.digits() < first.digits() && it.company == first.company)
        {
            totals.extend(
                [Step::Sum, Step::Difference]
                    .map(|step| (step, vec![first.clone(), second.clone()])),
            );
            if first.shares_line_with(second) {
                totals.push((Step::Mean, vec![first.clone(), second.clone()]));
            }
        }
    }
    let runs = (3..=LONGEST_SUM).flat_map(|length| cells.windows(length));
    totals.extend(runs.map(|run| (Step::Sum, run.to_vec())));
    totals
}

fn finding<'a>(step: Step, terms: Vec<Rc<Entry<'a>>>, total: f64) -> Finding<'a> {
    let written: Vec<String> = terms.iter().map(|it| it.digits().to_string()).collect();
    let written: Vec<&str> = written.iter().map(String::as_str).collect();
    let inputs = terms
        .into_iter()
        .filter_map(|it| Operand::read(it, 0.0).traced(""));
    Finding::derived(
        step.write(&written),
        ((total * 1e6).round() / 1e6).to_string(),
        inputs.collect(),
    )
}
