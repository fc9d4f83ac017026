//! People checking the jury: a random sample that they label blind, and disputes that they settle.

pub mod agreement;
pub mod correction;
pub mod disputes;
pub mod sample;

use super::jury::Case;
use super::{Judged, Results, Scored};
use crate::base::blob::fingerprint;
use crate::base::text::squeeze;
use crate::questions::CheckKind;
use crate::store::{Item, Overrule, answer_hash};

/// One check of one answer, as it is put to a reviewer.
#[derive(Clone, Copy)]
pub struct ReviewItem<'a> {
    results: &'a Results,
    episode: &'a Scored,
    index: usize,
}

impl<'a> ReviewItem<'a> {
    pub fn of_episode(results: &'a Results, episode: &'a Scored) -> Vec<Self> {
        let item = |index| Self {
            results,
            episode,
            index,
        };
        // A check that is decided by a rule has no judge to hold to account.
        let is_judged = |index: &usize| episode.checks[*index].check.kind.needs_judge();
        (0..episode.checks.len())
            .filter(is_judged)
            .map(item)
            .collect()
    }

    pub fn of_run(results: &'a Results) -> impl Iterator<Item = Self> {
        let episodes = results.episodes.iter();
        episodes.flat_map(|episode| Self::of_episode(results, episode))
    }

    /// A name that tells nothing of the model. It changes with the answer and with the check's
    /// words, and starts with a letter so that no spreadsheet takes it for a number.
    pub fn name(&self) -> String {
        let check = self.case().check;
        let earlier_twins = self.episode.checks[..self.index]
            .iter()
            .filter(|other| {
                other.check.criteria == check.criteria && other.check.kind == check.kind
            })
            .count();
        let code = fingerprint(&(&check.criteria, check.kind, earlier_twins));
        let episode = episode_code(self.results, self.episode);
        format!("r{}-{}", &episode[..12], &code[..8])
    }

    pub fn judged(&self) -> &'a Judged {
        &self.episode.checks[self.index]
    }

    pub fn case(&self) -> Case<'a> {
        Case {
            question: &self.results.run.question(self.episode.id).question,
            answer: self.episode.summary.answer().unwrap_or(""),
            check: &self.judged().check,
            steps: None,
        }
    }

    /// The criteria, with what a judge is told of their kind and tolerance.
    pub fn wording(&self) -> String {
        let check = self.case().check;
        let lead = match check.kind {
            _ if check.is_penalty() => "Avoids this fault: ",
            CheckKind::Meets | CheckKind::Matches | CheckKind::UsedTool | CheckKind::Cites => "",
            CheckKind::Agrees => "Agrees with the reference answer: ",
            CheckKind::NoContradiction => "Does not contradict this, though it may leave it out: ",
            CheckKind::Calculation => "Gives this final result, or declines to give any: ",
        };
        match &check.tolerance {
            Some(tolerance) => format!("{lead}{} (within {tolerance})", check.criteria),
            None => format!("{lead}{}", check.criteria),
        }
    }

    /// The record of a label or an overrule, made now.
    pub fn ruling(&self, by: &str, pass: bool, comment: &str) -> Overrule {
        let case = self.case();
        Overrule {
            item: self.stored_item(),
            criteria: case.check.criteria.clone(),
            kind: Some(case.check.kind),
            answer_hash: Some(answer_hash(case.answer)),
            pass,
            by: by.to_owned(),
            reason: comment.to_owned(),
            at: chrono::Utc::now(),
        }
    }

    fn stored_item(&self) -> Item {
        self.results.run.item(self.episode.id, self.index)
    }
}

fn episode_code(results: &Results, episode: &Scored) -> String {
    let item = results.run.item(episode.id, 0);
    let answer = episode.summary.answer();
    fingerprint(&(item.model, item.question, item.trial, answer))
}

/// A reviewer's name as it is stored.
pub fn reviewer_name(typed: &str) -> Result<String, &'static str> {
    let name = squeeze(typed);
    if name.is_empty() {
        return Err("the reviewer's name is empty. Give the name to save rulings under");
    }
    Ok(name)
}
