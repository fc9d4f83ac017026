//! One thing's figures for several periods come from one row of a source, whatever it is called.

use std::rc::Rc;

use super::cell::naming;
use super::quote::{Quoter, cell_for_period};
use super::search::Match;
use crate::grading::audit::MistakeKind;
use crate::grading::audit::answer::claim::Claim;
use crate::grading::audit::evidence::index::Entry;
use crate::grading::audit::finding::Finding;

impl<'a> Quoter<'_, 'a> {
    /// A misquotation, if a cell's other periods are from a row that has another figure for this
    /// one, and that figure belongs better with the rest of the answer's table, or else with the label.
    pub(super) fn other_series(
        &self,
        claim: &Claim,
        best: &Match<'a>,
        right: &[&Match<'a>],
    ) -> Option<Finding<'a>> {
        if !is_amount_cell(claim) || claim.period.years.is_empty() {
            return None;
        }
        let is_other_period =
            |it: &Claim| it.label.own == claim.label.own && it.period != claim.period;
        let mut rivals: Vec<_> = self
            .sources(claim, is_other_period)
            .iter()
            .flatten()
            .filter(|it| it.text_index == best.entry.text_index)
            .filter_map(|it| cell_for_period(self.index, claim, it))
            .collect();
        if rivals
            .iter()
            .any(|it| claim.may_quote(it.digits(), &it.scales))
        {
            return None;
        }
        let peers = self.sources(claim, |it| {
            it.label.own != claim.label.own && it.period == claim.period
        });
        let fit = |entry: &Entry| -> usize {
            let closest =
                |places: &Vec<Rc<Entry>>| places.iter().map(|it| likeness(entry, it)).max();
            peers.iter().filter_map(closest).sum()
        };
        let rank = |entry: &Entry| (fit(entry), naming(&claim.label, entry));
        rivals.retain(|rival| right.iter().all(|it| rank(rival) > rank(&it.entry)));
        let rival = rivals.into_iter().max_by_key(|it| fit(it))?;
        let says = format!(
            "{} is from another row than the figures beside it; theirs has {}",
            best.entry.written(),
            rival.written()
        );
        Some(Finding::misquoted(&rival, MistakeKind::Label, says))
    }

    /// For each wanted cell of the claim's table and company, the places where it may have been read.
    fn sources(
        &self,
        claim: &Claim,
        is_wanted: impl Fn(&Claim) -> bool,
    ) -> Vec<Vec<Rc<Entry<'a>>>> {
        let is_sound =
            |it: &&Match| it.is_at_scale && !it.is_other_period() && it.company != Some(false);
        let cells = self.claims.iter().zip(self.matches).filter(|(it, _)| {
            it.position.block == claim.position.block
                && it.companies == claim.companies
                && is_amount_cell(it)
                && is_wanted(it)
        });
        cells
            .map(|(_, all)| {
                all.iter()
                    .filter(is_sound)
                    .map(|it| it.entry.clone())
                    .collect()
            })
            .collect()
    }
}

fn is_amount_cell(claim: &Claim) -> bool {
    claim.position.column.is_some()
        && !claim.is_change
        && !claim.figure.is_rate()
        && claim.figure.significant >= 3
}

/// 2 for cells in one part of a table, 1 for cells in rows of one name, and otherwise 0.
fn likeness(first: &Entry, second: &Entry) -> usize {
    match (&first.place.table, &second.place.table) {
        (Some(ours), Some(theirs))
            if first.shares_table_with(second) && ours.group == theirs.group =>
        {
            2
        }
        (Some(ours), Some(theirs)) => usize::from(ours.row == theirs.row),
        _ => 0,
    }
}
