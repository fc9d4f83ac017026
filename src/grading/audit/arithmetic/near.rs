//! Chooses the operands for a figure, by how near to it each stands and by their words.

use std::collections::HashSet;
use std::rc::Rc;

use super::formula::Cues;
use super::operand::{Operand, Shared};
use crate::grading::audit::answer::claim::Claim;
use crate::grading::audit::evidence::index::{Entry, Index};
use crate::grading::audit::finding::Finding;
use crate::grading::audit::language::wording::{Words, phrase};
use crate::grading::audit::quoting::rows::Rows;
use crate::grading::audit::{Mark, MistakeKind};

/// The most figures of the answer, and the most cells of its sources, that one formula may draw on.
const MOST_OPERANDS: usize = 36;

/// Whether the two are one measure for two periods, as in "58%, down from 67%".
fn is_parallel(result: &Claim, other: &Claim) -> bool {
    other.position.sentence == result.position.sentence
        && other.figure.unit == result.figure.unit
        && (other.label.own == result.label.own || result.is_comparative)
}

/// Whether `result` is the measure of another row for an earlier period, as "Prior-year margin" is.
fn is_earlier_row(result: &Claim, other: &Claim) -> bool {
    result.is_comparative
        && result.position.column.is_some()
        && result.position.block == other.position.block
        && result.position.column == other.position.column
        && result.position.line == other.position.line + 1
        && result.label.own == other.label.own
}

/// Whether the two are amounts in neighbouring items of a list of periods.
fn is_next_period(result: &Claim, other: &Claim) -> bool {
    let (ours, theirs) = (result.position, other.position);
    ours.block == theirs.block
        && ours.column.is_none()
        && ours.line.abs_diff(theirs.line) == 1
        && other.figure.unit == result.figure.unit
        && result.period.is_after(&other.period).is_some()
}

fn distance(result: &Claim, other: &Claim) -> f64 {
    let (ours, theirs) = (result.position, other.position);
    if ours.sentence == theirs.sentence {
        return 0.0;
    }
    let apart = ours.sentence.abs_diff(theirs.sentence) as f64;
    let by_place = if ours.block != theirs.block {
        2.5
    } else if ours.column.is_some() {
        if ours.column == theirs.column {
            0.5
        } else {
            2.0
        }
    } else if ours.line == theirs.line {
        1.0
    } else {
        1.5
    };
    let by_label = if other.label.own.is_within(&result.label.wider) {
        0.4
    } else if other.label.own.shared(&result.label.with_synonyms) > 0 {
        0.55
    } else if other.label.own.shared(&result.label.line) > 0 {
        0.7
    } else {
        1.0
    };
    by_place * by_label + apart.min(20.0) / 50.0
}

/// The operands for `result`, nearest first: the answer's `known` figures, and the cells of their rows
/// and of the rows that its label names.
pub fn operands<'c, 'a>(
    result: &Claim,
    known: &[(&'c Claim, &'c Finding<'a>)],
    index: &Index<'a>,
    rows: &Rows,
) -> Vec<Operand<'c, 'a>> {
    let stated = known
        .iter()
        .filter(|(claim, finding)| !rests_on(result, claim, finding))
        .flat_map(|(claim, finding)| Operand::readings(claim, finding, distance(result, claim)))
        .filter(|it| !may_be_used_rightly(result, it));
    let mut operands = nearest(result, stated.collect());
    let cells = cells(result, &operands, known, index, rows);
    for cell in nearest(result, cells) {
        match operands.iter_mut().find(|it| it.key() == cell.key()) {
            Some(same) => {
                same.distance = same.distance.min(cell.distance);
                same.shared = same.shared.with(cell.shared);
                same.entry = same.entry.take().or(cell.entry);
            }
            None => operands.push(cell),
        }
    }
    if is_in_copied_row(result, known) {
        operands.retain(|it| (it.distance == 0.0 || it.shared.label != 0) && !it.is_change());
    }
    operands
}

/// A figure that is given for the wrong row or year is still right as what it is: as last year's
/// figure in a change, or elsewhere in the answer. Then its cell stands for it.
fn may_be_used_rightly(result: &Claim, operand: &Operand) -> bool {
    let is_misplaced = |(_, found): (&Claim, &Finding)| {
        found.entry.is_some()
            && (found.has_mistake(MistakeKind::Period) || found.has_mistake(MistakeKind::Label))
    };
    operand.is_flagged()
        && operand.stated.is_some_and(is_misplaced)
        && (result.is_change || operand.distance >= 0.75)
}

/// Whether `other` was worked out from `result`, so that it cannot vouch for it.
fn rests_on(result: &Claim, other: &Claim, finding: &Finding) -> bool {
    let is_later = other.position.sentence == result.position.sentence
        && other.figure.span.start > result.figure.span.start;
    let is_result =
        |it: &Rc<Entry>| result.figure.significant > 1 && result.may_quote(it.digits(), &it.scales);
    let is_term = result.figure.significant > 2 && finding.terms.contains(&result.figure.digits);
    (result.is_operand && is_later) || is_term || finding.inputs.iter().any(is_result)
}

/// Whether the same thing for another period stands beside it, and was read.
fn is_in_copied_row(result: &Claim, known: &[(&Claim, &Finding)]) -> bool {
    let is_amount =
        |it: &Claim| it.position.column.is_some() && it.is_level() && !it.figure.is_rate();
    let is_copy = |(other, finding): &(&Claim, &Finding)| {
        finding.mark == Mark::Sourced
            && is_amount(other)
            && is_parallel(result, other)
            && other.companies == result.companies
    };
    is_amount(result) && !Cues::of(result).is_total && known.iter().any(is_copy)
}

fn cells<'c, 'a>(
    result: &Claim,
    operands: &[Operand<'c, 'a>],
    known: &[(&'c Claim, &'c Finding<'a>)],
    index: &Index<'a>,
    rows: &Rows,
) -> Vec<Operand<'c, 'a>> {
    let mut cells = Vec::new();
    for operand in operands.iter().filter(|it| it.distance < 1.3).take(6) {
        if let Some(entry) = &operand.entry {
            let related = index
                .siblings(entry)
                .into_iter()
                .chain(rows.bases(index, entry));
            cells.extend(related.map(|cell| Operand::read(cell, operand.distance + 1.0)));
        }
        let inputs = operand
            .stated
            .iter()
            .flat_map(|(_, finding)| &finding.inputs);
        cells.extend(inputs.map(|input| Operand::read(input.clone(), operand.distance + 0.6)));
    }

    for (other, finding) in known {
        if is_parallel(result, other)
            || is_earlier_row(result, other)
            || is_next_period(result, other)
        {
            let parallel = finding.inputs.iter().flat_map(|it| index.siblings(it));
            cells.extend(parallel.map(|cell| Operand::read(cell, 0.3)));
        }
    }
    cells.extend(range_ends(result, index).map(|end| Operand::read(end, 0.5)));
    for (entry, misfit) in rows.named(index, result) {
        let distance = 0.75 + 1.5 * misfit;
        if result.figure.is_rate() {
            cells.extend(
                rows.bases(index, &entry)
                    .into_iter()
                    .map(|it| Operand::read(it, distance + 0.25)),
            );
        }
        cells.push(Operand::read(entry, distance));
    }
    cells
}

/// The figures in the sentences that were shown of which `result` may be the midpoint.
fn range_ends<'a>(
    result: &Claim,
    index: &Index<'a>,
) -> impl Iterator<Item = Rc<Entry<'a>>> + use<'a> {
    let digits = result.figure.digits;
    let mut near = Vec::new();
    if phrase!(r"mid-?point").is_match(&result.wording) {
        near = index.within((digits * 0.8, digits * 1.2), &[1.0, 1e3, 1e-3], true);
    }
    near.retain(|it| it.place.table.is_none());
    let is_range = |pair: &&[Rc<Entry>]| {
        let gap = pair[0].place.figure.span.end..pair[1].place.figure.span.start;
        let joint = pair[0]
            .text
            .text
            .get(gap)
            .filter(|_| pair[0].shares_line_with(&pair[1]));
        joint.is_some_and(|it| matches!(it.trim(), "to" | "and" | "-" | "–"))
    };
    let ends: Vec<_> = near
        .windows(2)
        .filter(is_range)
        .flatten()
        .cloned()
        .collect();
    ends.into_iter()
}

fn nearest<'c, 'a>(result: &Claim, mut operands: Vec<Operand<'c, 'a>>) -> Vec<Operand<'c, 'a>> {
    for operand in operands
        .iter_mut()
        .filter(|it| it.distance > 0.0 && !result.companies.is_empty())
    {
        if operand
            .company()
            .is_some_and(|it| !result.companies.contains(&it))
        {
            operand.distance += 0.75;
        }
    }
    for operand in &mut operands {
        let stated = operand.claim().map(|claim| &claim.label.own);
        let read = operand.entry.as_ref().map(|entry| &entry.meaning().own);
        let bits = |of: &Words| {
            stated
                .into_iter()
                .chain(read)
                .fold(0, |bits, words| bits | of.bits_in(words))
        };
        operand.shared = Shared {
            label: bits(&result.label.own),
            synonyms: bits(&result.label.with_synonyms),
            line: bits(&result.label.line),
        };
    }
    operands.sort_by(|a, b| a.distance.total_cmp(&b.distance));
    let mut seen = HashSet::new();
    operands.retain(|it| it.digits > 0.0 && (seen.insert(it.key()) || it.distance == 0.0));
    operands.truncate(MOST_OPERANDS);
    operands
}
