//! Which column a figure of prose is from, where its sentence names no year.

use std::rc::Rc;

use super::quote::{Quoter, wrong_column};
use super::search::Match;
use crate::grading::audit::MistakeKind;
use crate::grading::audit::answer::claim::Claim;
use crate::grading::audit::evidence::index::Entry;
use crate::grading::audit::finding::Finding;
use crate::grading::audit::language::sentence::Tie;
use crate::grading::audit::language::wording::phrase;

impl<'a> Quoter<'_, 'a> {
    /// A reader takes such a figure for the latest period under discussion, and what it is compared
    /// with for the period before.
    pub(super) fn earlier_column(
        &self,
        claim: &Claim,
        best: &Match<'a>,
        right: &[&Match<'a>],
    ) -> Option<Finding<'a>> {
        let is_dated = claim.year_tie > Tie::Inherited && !claim.period.years.is_empty();
        if claim.position.column.is_some()
            || is_dated
            || !claim.is_level()
            || claim.figure.significant < 3
        {
            return None;
        }
        let meant = self.meant_cell(claim, &best.entry)?;
        let is_current = |it: &&Match| {
            it.label >= best.label && it.year == Some(true) && is_later(&it.entry, &best.entry)
        };
        let is_given = |it: &Claim| {
            it.figure.is_rate() == claim.figure.is_rate()
                && (it.figure.significant > 2 || it.label.own.shared(&claim.label.own) > 0)
                && it.may_quote(meant.digits(), &meant.scales)
        };
        if right.iter().any(is_current) || self.claims.iter().any(is_given) {
            return None;
        }
        let says = wrong_column(&best.entry, &meant);
        Some(Finding::misquoted(&meant, MistakeKind::Period, says))
    }

    fn meant_cell(&self, claim: &Claim, quoted: &Entry) -> Option<Rc<Entry<'a>>> {
        let own = &quoted.meaning().period;
        let mut later = self.index.siblings(quoted);
        later.retain(|it| {
            let meaning = it.meaning();
            is_later(it, quoted)
                && meaning.direction.is_none()
                && meaning.period.months == own.months
        });
        if claim.is_comparative {
            let is_discussed = self.dates.has_year_of(own, &quoted.calendar) != Some(false)
                || phrase!(r"\b years \b").is_match(&claim.context);
            let is_between = |cell: &&Rc<Entry>| later.iter().any(|it| is_later(it, cell));
            return later
                .iter()
                .find(is_between)
                .filter(|_| !is_discussed)
                .cloned();
        }
        let looks_back = phrase!(
            r"\b (?: prior | previous | earlier | ago | last \s year | recur | repeat | absence | lapp )"
        );
        later.retain(|it| {
            claim.period.has_year_of(&it.meaning().period, &it.calendar) == Some(true)
        });
        let is_latest = |cell: &&Rc<Entry>| !later.iter().any(|it| is_later(it, cell));
        let latest = later.iter().find(is_latest);
        latest
            .filter(|_| !looks_back.is_match(&claim.label.text))
            .cloned()
    }
}

fn is_later(entry: &Entry, other: &Entry) -> bool {
    entry.meaning().period.is_after(&other.meaning().period) == Some(true)
}
