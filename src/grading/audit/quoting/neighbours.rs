//! Tells matches from chance. Figures that stand together in an answer were mostly read together, so
//! each one's match vouches for its neighbours'.

use std::rc::Rc;

use super::search::{self, DISTINCTIVE, Match};
use crate::grading::audit::answer::claim::Claim;
use crate::grading::audit::evidence::index::{Entry, Index};

/// The matches of each claim that are more than chance.
pub fn plausible_matches<'a>(index: &Index<'a>, claims: &[Claim]) -> Vec<Vec<Match<'a>>> {
    let mut all = Vec::new();
    let mut anchors: Vec<(&Claim, Rc<Entry>)> = Vec::new();
    for claim in claims {
        let is_short = claim.figure.significant < 3;
        // A rate that the agent worked out may well be printed where it never looked.
        let least = if claim.figure.is_rate() {
            3
        } else {
            DISTINCTIVE
        };
        let only_shown = claim.figure.significant < least && index.knows_all_shown();
        let mut matches = search::matches(index, claim, only_shown);
        if index.knows_all_shown() {
            matches.retain(|it| it.entry.is_shown || it.is_beyond_chance(claim));
        }
        let certain = matches
            .iter()
            .filter(|it| !is_short && it.is_at_scale && it.is_certain(claim));
        anchors.extend(search::best(certain).map(|it| (claim, it.entry.clone())));
        all.push(matches);
    }
    pair_neighbours(claims, &mut all);
    for (claim, matches) in claims.iter().zip(&mut all) {
        for it in matches.iter_mut() {
            it.is_in_cited_table = anchors
                .iter()
                .any(|(_, anchor)| it.entry.shares_table_with(anchor));
        }
        for (other, anchor) in &anchors {
            if other.position.block != claim.position.block
                || other.figure.digits == claim.figure.digits
            {
                continue;
            }
            let is_beside = other.position.sentence == claim.position.sentence;
            for it in matches.iter_mut().filter(|it| !it.entry.is(anchor)) {
                it.shares_line |= is_beside && it.entry.shares_line_with(anchor);
                it.shares_table |= it.entry.shares_table_with(anchor);
            }
        }
        matches.retain(|it| it.is_plausible(claim) && !it.is_level_for_change(claim));
    }
    all
}

/// Two short figures that stand side by side in both texts vouch for each other.
fn pair_neighbours<'a>(claims: &[Claim], all: &mut [Vec<Match<'a>>]) {
    let copied = |matches: &[Match<'a>]| -> Vec<Rc<Entry<'a>>> {
        matches
            .iter()
            .filter(|it| it.is_exact && it.is_at_scale && it.entry.is_shown)
            .map(|it| it.entry.clone())
            .collect()
    };
    for at in 1..claims.len() {
        let (first, second) = (&claims[at - 1], &claims[at]);
        if first.position.sentence == second.position.sentence
            && first.figure.significant + second.figure.significant >= 4
        {
            for (own, other) in [(at, at - 1), (at - 1, at)] {
                let others = copied(&all[other]);
                for it in all[own].iter_mut().filter(|it| it.is_exact) {
                    it.shares_line |= others.iter().any(|other| {
                        other.shares_line_with(&it.entry) && other.digits() != it.entry.digits()
                    });
                }
            }
        }
    }
}
