//! The cell that a claim's label names, where the claim gives some other figure.

use std::rc::Rc;

use super::rows::Rows;
use super::search::{LabelFit, Match};
use crate::base::figures::Figure;
use crate::grading::audit::MistakeKind;
use crate::grading::audit::answer::claim::{Claim, Label, Origin};
use crate::grading::audit::evidence::index::{Entry, Index};
use crate::grading::audit::finding::Finding;
use crate::grading::audit::language::wording::{Words, phrase};

/// A misquotation, if the claim's label names another row of the table where its figure stands.
pub fn other_row<'a>(
    claim: &Claim,
    best: &Match<'a>,
    right: &[&Match],
    rows: &Rows,
    index: &Index<'a>,
) -> Option<Finding<'a>> {
    let is_unnamed =
        claim.label.origin > Origin::Borrowed && !right.iter().any(|it| is_named(claim, &it.entry));
    // A total's label may stand for whichever of its parts the answer is about.
    let is_total = |cell: &Entry| {
        cell.place
            .table
            .as_ref()
            .is_some_and(|it| phrase!(r"^ (?: total | consolidated )").is_match(it.row))
    };
    let is_meant = |cell: &Rc<Entry>| {
        is_unnamed || (claim.label.origin == Origin::Headings && !is_total(cell))
    };
    let mut rival = variant_row(claim, best, right, rows, index)
        .or_else(|| best_named_row(claim, best, right, rows, index).filter(is_meant));
    // Another table's row may be for a part of the company, so only a cell's headings are trusted there.
    let is_doubtful = best.label < LabelFit::Close || best.entry.place.table.is_none();
    if rival.is_none() && is_unnamed && is_doubtful && claim.label.origin == Origin::Headings {
        rival = named_cells(claim, rows, index).into_iter().next();
    }
    let rival = rival?;
    let quoted = best
        .entry
        .place
        .table
        .as_ref()
        .map_or("something else", |it| it.row);
    let says = format!(
        "{} is for {quoted}; the source has {} for {}",
        best.entry.written(),
        rival.written(),
        rival.place.table.as_ref()?.row
    );
    Some(Finding::misquoted(&rival, MistakeKind::Label, says))
}

/// A misquotation, if a passage gives the figure for one thing, and another figure for the like
/// thing that the claim names.
pub fn other_clause<'a>(
    claim: &Claim,
    best: &Match<'a>,
    right: &[&Match],
    index: &Index<'a>,
) -> Option<Finding<'a>> {
    let (label, quoted) = (&claim.label, &best.entry);
    let is_of_other_thing = |it: &&Match| {
        let clause = &it.entry.meaning().clause;
        it.entry.place.table.is_none()
            && clause.shared(&label.own) > 0
            && label.own.without(clause).len() > 1
            && !clause.without(&label.wider).is_empty()
    };
    if label.origin == Origin::Borrowed || !claim.is_level() || !right.iter().all(is_of_other_thing)
    {
        return None;
    }
    let (text, line) = (&quoted.text.text, &quoted.place.line);
    let start = text[..line.start]
        .trim_end()
        .rfind('\n')
        .map_or(0, |at| at + 1);
    let above = start..text[..line.start].trim_end().len();
    let mut near = index.entries_in(quoted.text_index, line);
    near.extend(index.entries_in(quoted.text_index, &above));
    let rival = near.into_iter().rfind(|it| {
        it.place.table.is_none()
            && it.place.figure.unit == quoted.place.figure.unit
            && it.meaning().direction.is_none()
            && it.digits() != quoted.digits()
            && label.own.is_within(&it.meaning().clause)
    })?;
    let says = format!(
        "{} is for something else; the source has {}",
        quoted.written(),
        rival.written()
    );
    Some(Finding::misquoted(&rival, MistakeKind::Label, says))
}

/// Whether the words at `entry` may mean what the claim's do.
fn is_named(claim: &Claim, entry: &Entry) -> bool {
    let label = &claim.label;
    if is_net_for_other_profit(label, entry) || is_other_thing(label, entry) {
        return false;
    }
    let clause = &entry.meaning().clause;
    let names = |text: &str| label.own.is_within(&Words::with_synonyms(text));
    let is_part =
        clause.is_empty() || clause.is_within(&label.wider) || clause.is_within(&label.topic);
    is_part
        || match &entry.place.table {
            Some(table) => names(table.row) || names(table.group) || names(table.column),
            None => clause.shared(&label.with_synonyms) > 0,
        }
}

/// "Net" says nothing in most labels, but net income is not operating income.
fn is_net_for_other_profit(label: &Label, entry: &Entry) -> bool {
    let row = entry.place.table.as_ref().map_or("", |it| it.row);
    phrase!(r"^ net \s \(? (?: income | earnings | loss )").is_match(row)
        && phrase!(
            r"\b (?: operating | gross | pre-?tax ) \s (?: income | earnings | profit | loss )"
        )
        .is_match(&label.text)
        && !phrase!(r"\b net \b").is_match(&label.text)
}

/// How well `label` names the row or the clause of `entry`: about 1 for each word that they share.
pub(super) fn naming(label: &Label, entry: &Entry) -> f64 {
    let table = entry.place.table.as_ref();
    let (row, group) = table.map_or(("", ""), |it| (it.row, it.group));
    let words = &entry.meaning().clause;
    let named = words.shared(&label.own) + words.shared(&label.with_synonyms);
    // "Net income attributable to Acme" is what most people mean by net income.
    let is_owners =
        phrase!(r"attributable").is_match(row) && !phrase!(r"controlling").is_match(row);
    let unnamed = if is_owners {
        0
    } else {
        words.without(&label.wider).len()
    };
    let group = Words::of(group);
    let names_group = group.is_within(&label.with_synonyms) || label.own.is_within(&group);
    let of_group = if names_group {
        group.without(words).shared(&label.own)
    } else {
        0
    };
    (named as f64 - unnamed as f64) / 2.0 + of_group as f64
        - f64::from(is_other_thing(label, entry))
}

/// Whether a row has one of the words that make it another thing, as "Cost of sales" is no sales.
fn is_other_thing(label: &Label, entry: &Entry) -> bool {
    let row = entry.place.table.as_ref().map_or("", |it| it.row);
    phrase!(r"^ other \b | \b costs? \s of \b | \b before \b .* tax").is_match(row)
        && !phrase!(r"other | cost | cogs | expense | tax | ebt").is_match(&label.text)
}

/// The cell in the column of the `best` match whose row the claim names, if it names that one far better.
fn best_named_row<'a>(
    claim: &Claim,
    best: &Match<'a>,
    right: &[&Match],
    rows: &Rows,
    index: &Index<'a>,
) -> Option<Rc<Entry<'a>>> {
    let label = &claim.label;
    let score = |entry: &Entry| naming(label, entry);
    let is_change = best.entry.meaning().direction.is_some();
    let mut cells = rows.column(index, &best.entry);
    cells.retain(|it| {
        it.place.is_rate() == best.entry.place.is_rate() && (is_change || claim.is_level())
    });
    let rival = cells
        .into_iter()
        .max_by(|a, b| score(a).total_cmp(&score(b)))?;
    let least = if label.origin == Origin::Headings {
        0.5
    } else {
        1.0
    };
    let mut seen = right
        .iter()
        .filter(|it| it.entry.is_shown >= best.entry.is_shown);
    let (ours, theirs) = (&rival.meaning().clause, &best.entry.meaning().clause);
    // A longer name for the same thing is no other row, and nor is one that the label names as well.
    let has_more =
        ours.without(theirs).shared(&label.with_synonyms) > 0 || is_other_thing(label, &best.entry);
    let has_less = theirs.without(ours).shared(&label.own) > 0;
    let is_best = has_more && !has_less && seen.all(|it| score(&rival) >= score(&it.entry) + 1.0);
    (score(&rival) >= least && is_best && !claim.may_quote(rival.digits(), &rival.scales))
        .then_some(rival)
}

/// A cell in the column of the `best` match whose row is nearly the same, and is the one that is named.
fn variant_row<'a>(
    claim: &Claim,
    best: &Match<'a>,
    right: &[&Match],
    rows: &Rows,
    index: &Index<'a>,
) -> Option<Rc<Entry<'a>>> {
    if claim.figure.significant < 3 && !(best.is_exact && claim.position.column.is_some()) {
        return None;
    }
    rows.column(index, &best.entry).into_iter().find(|cell| {
        let own = cell.meaning().own.without(&best.entry.meaning().own);
        let has_same_figure =
            |it: &&Match| it.is_exact == best.is_exact && own.is_within(&it.entry.meaning().own);
        cell.place.is_rate() == best.entry.place.is_rate()
            && is_better_named(claim, cell, &best.entry)
            && !right.iter().any(has_same_figure)
    })
}

/// Whether two rows differ by words of which the claim has only the rival's, such as basic and diluted.
fn is_better_named(claim: &Claim, rival: &Entry, quoted: &Entry) -> bool {
    let (ours, theirs) = (&rival.meaning().own, &quoted.meaning().own);
    let (only_ours, only_theirs) = (ours.without(theirs), theirs.without(ours));
    let named = Words::of(&format!(
        "{} ; {}",
        claim.context.split_once(':').map_or("", |it| it.0),
        claim.label.text
    ));
    let is_pair = only_ours.len() == 1 && only_theirs.len() == 1 && ours.len() > 2;
    let is_same_name = ours.is_within(&claim.label.own) && claim.label.own.is_within(ours);
    let group = quoted.place.table.as_ref().map_or("", |it| it.group);
    only_ours.is_within(&named)
        && !only_theirs.is_empty()
        && only_theirs.shared(&Words::of(&claim.context)) == 0
        && only_ours.shared(&Words::of(group)) == 0
        && ours.shared(theirs) > 0
        && (is_pair || is_same_name)
}

/// The cells that a claim's label, company and period name. There are none if it is one of them.
fn named_cells<'a>(claim: &Claim, rows: &Rows, index: &Index<'a>) -> Vec<Rc<Entry<'a>>> {
    let mut cells = rows.exactly_named(index, claim);
    cells.retain(|cell| {
        let meaning = cell.meaning();
        claim.is_level()
            && meaning.direction.is_none()
            && cell.place.is_rate() == claim.figure.is_rate()
            && claim.period.has_year_of(&meaning.period, &cell.calendar) == Some(true)
            && claim.period.has_length_of(&meaning.period) != Some(false)
    });
    if cells
        .iter()
        .any(|it| claim.may_quote(it.digits(), &it.scales))
    {
        cells.clear();
    }
    cells
}

/// For a figure that is nowhere: the cell that it names, if a slip of the pen would explain it.
pub fn intended<'a>(claim: &Claim, rows: &Rows, index: &Index<'a>) -> Option<Finding<'a>> {
    let is_close = |cell: &Rc<Entry>| {
        let digits = |scale: &f64| cell.digits() * scale / claim.unit().unwrap_or(*scale);
        // A figure with more digits than the cell may have been worked out afresh.
        claim.figure.significant <= cell.written().matches(char::is_numeric).count()
            && cell
                .scales
                .iter()
                .any(|scale| is_slip(&claim.figure, digits(scale)))
    };
    let cell = named_cells(claim, rows, index).into_iter().find(is_close)?;
    let says = format!("the source has {}", cell.written_with_scale());
    Some(Finding::misquoted(&cell, MistakeKind::Digits, says))
}

/// Whether `figure` is `digits` with one of them changed, or with their order changed.
fn is_slip(figure: &Figure, digits: f64) -> bool {
    let decimals = figure.decimals.max(0) as usize;
    let [mut ours, mut theirs] =
        [figure.digits, digits].map(|it| format!("{it:.decimals$}").into_bytes());
    let differing = ours.iter().zip(&theirs).filter(|(a, b)| a != b).count();
    ours.sort_unstable();
    theirs.sort_unstable();
    ours.len() == theirs.len() && (differing == 1 || ours == theirs)
}
