//! What the episodes that a run gains will cost.

use std::collections::{BTreeMap, HashSet};

use super::episodes::{Basis, elapsed};
use super::votes::Ballots;
use super::{CostEstimate, Part, words};
use crate::base::error::InputError;
use crate::grading::Results;
use crate::store::RunFolder;

impl CostEstimate {
    /// Of the episodes that `grown` has and the same run had not `before`, from those that it had.
    pub fn of_extension(grown: &RunFolder, before: &Results) -> Result<Self, InputError> {
        let had = HashSet::<_>::from_iter(before.run.episodes());
        let mut added = grown.episodes();
        added.retain(|id| !had.contains(id));
        let manifest = &grown.manifest;
        let mut wanted = BTreeMap::<usize, BTreeMap<String, f64>>::new();
        for id in &added {
            let of_agent = wanted.entry(id.agent).or_default();
            *of_agent.entry(words(grown.question(*id))).or_default() += 1.0;
        }
        let mut notes = Vec::new();
        let mut played = Vec::new();
        for (index, wanted) in &wanted {
            let agent = &manifest.agents[*index];
            let basis = Basis::own(*index, before)
                .unwrap_or_else(|| Basis::closest(agent, manifest, before, &mut notes));
            played.push(basis.project(agent, wanted, &mut notes)?);
        }
        let time = elapsed(&played, manifest.operation.parallelism);
        let mut parts: Vec<Part> = played.into_iter().map(|played| played.part).collect();
        if let Some(grading) = &before.grading {
            let mut ballots = Ballots::new(&grading.judges, &grading.prompts, before);
            for id in added {
                let question = grown.question(id);
                let rubric = grading.rubrics.get(id.question);
                ballots.add_unplayed(question, rubric.unwrap_or(&question.checks), 1);
            }
            parts.extend(ballots.project(&mut notes)?);
        }
        Ok(Self::new(parts, time, notes))
    }
}
