//! Drawing episodes at random, and telling which are still a random sample of a run.

use std::collections::{BTreeMap, BTreeSet};

use super::{ReviewItem, episode_code};
use crate::base::blob::fingerprint;
use crate::base::error::{InputError, bad_input};
use crate::grading::{Results, Scored};
use crate::store::{Draw, Drawn, RunFolder};

/// An episode's question id and trial.
type Place = (String, u32);

fn place(results: &Results, episode: &Scored) -> Place {
    (
        results.run.question(episode.id).id.clone(),
        episode.id.trial,
    )
}

/// A model's episodes that have an answer and a rubric.
fn population(results: &Results, agent: usize) -> Vec<Place> {
    let episodes = results.of_agent(agent).into_iter();
    let answered = episodes.filter(|episode| !episode.checks.is_empty());
    answered.map(|episode| place(results, episode)).collect()
}

/// The lowest are drawn. It leaves out the model, so that models are labelled on the same
/// questions, and a larger sample holds a smaller one.
fn lot(seed: u64, place: &Place) -> String {
    fingerprint(&(seed, place))
}

/// Draws `size` episodes of each model, or all that it has, and records that it did.
pub fn draw(results: &Results, size: usize, seed: u64) -> anyhow::Result<Draw> {
    let mut models = BTreeMap::new();
    for (index, agent) in results.run.manifest.agents.iter().enumerate() {
        let mut episodes = population(results, index);
        let population = fingerprint(&episodes);
        episodes.sort_by_cached_key(|place| lot(seed, place));
        episodes.truncate(size);
        let drawn = Drawn {
            population,
            episodes,
        };
        models.insert(agent.name.clone(), drawn);
    }
    let draw = Draw { size, seed, models };
    if results.draws.last() != Some(&draw) {
        RunFolder::open_to_write(&results.run.path)?.add_draw(&draw)?;
    }
    Ok(draw)
}

pub fn check_reviewable(results: &Results) -> Result<(), InputError> {
    let path = results.run.path.display();
    if results.grading.is_none() {
        bad_input!("{path} has no jury to check. Grade it with `tickmark grade {path}`");
    }
    if ReviewItem::of_run(results).next().is_none() {
        bad_input!("{path} has no answer with a rubric. Review a run that a jury has graded");
    }
    Ok(())
}

/// The checks of each drawn episode. The order is random, so that a review which stops part way
/// is a random sample too, and shows nothing of the model.
pub fn queue<'a>(results: &'a Results, draw: &Draw) -> Vec<Vec<ReviewItem<'a>>> {
    let mut drawn = BTreeSet::new();
    for (model, of_model) in &draw.models {
        drawn.extend(of_model.episodes.iter().map(|place| (model, place)));
    }
    let is_drawn = |episode: &&Scored| {
        let model = &results.run.agent(episode.id).name;
        !episode.checks.is_empty() && drawn.contains(&(model, &place(results, episode)))
    };
    let mut episodes = Vec::from_iter(results.episodes.iter().filter(is_drawn));
    episodes.sort_by_cached_key(|episode| {
        let lot = lot(draw.seed, &place(results, episode));
        (lot, episode_code(results, episode))
    });
    let items = |episode| ReviewItem::of_episode(results, episode);
    episodes.into_iter().map(items).collect()
}

/// A model's episodes that are in any draw from those it has now. An earlier draw gave some of
/// them no chance, so it is no random sample of them.
pub(super) fn drawn(results: &Results, agent: usize) -> Vec<&Scored> {
    if results.draws.is_empty() {
        return Vec::new();
    }
    let model = &results.run.manifest.agents[agent].name;
    let now = fingerprint(&population(results, agent));
    let mut places = BTreeSet::new();
    for draw in &results.draws {
        if let Some(drawn) = draw.models.get(model)
            && drawn.population == now
        {
            places.extend(&drawn.episodes);
        }
    }
    let mut episodes = results.of_agent(agent);
    episodes.retain(|episode| places.contains(&place(results, episode)));
    episodes
}

/// Whether a model has labels and no sample in which they could count.
pub fn is_outdated(results: &Results, agent: usize) -> bool {
    let episodes = results.of_agent(agent);
    let mut checks = episodes.iter().flat_map(|episode| &episode.checks);
    checks.any(|check| !check.labels.is_empty()) && drawn(results, agent).is_empty()
}
