//! Scores for each value of one of the questions' tags.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use serde::Serialize;

use super::Estimate;
use super::compute::scores;
use crate::base::error::InputError;
use crate::base::records::{is_named, is_one_of};
use crate::base::stats::group;
use crate::base::text::{clip, folded, squeeze};
use crate::grading::{Results, Scored};
use crate::questions::{Question, sheet};

const CATEGORY: &str = "category";
/// The slice of the questions that lack the tag.
const NO_VALUE: &str = "(none)";

pub struct Slices {
    /// As the questions spell it.
    pub column: String,
    /// Each value's first spelling, by its folded form, so that "Hard" and "hard" are one slice.
    spellings: HashMap<String, String>,
    /// By value, for each of a report's `models`.
    pub models: Vec<BTreeMap<String, Slice>>,
}

#[derive(Serialize)]
pub struct Slice {
    /// How many of its graded questions the model has episodes of.
    pub questions: usize,
    pub partial_credit: Estimate,
    pub all_pass: Estimate,
}

impl Slices {
    /// `column` is a tag's name, or "category".
    pub fn of(runs: &[Results], column: &str) -> Result<Self, InputError> {
        let questions = || runs.iter().flat_map(|results| &results.run.set.questions);
        let find = |name| questions().find_map(|question| tag(question, name));
        // A column such as "Question Type" was read as the category.
        let as_category = || find(CATEGORY).filter(|_| is_one_of(column, sheet::CATEGORY));
        let Some((name, _)) = find(column).or_else(as_category) else {
            return Err(no_such_column(questions(), column));
        };
        let mut slices = Self {
            column: name.to_owned(),
            spellings: HashMap::new(),
            models: Vec::new(),
        };
        for (_, value) in questions().filter_map(|question| tag(question, name)) {
            slices
                .spellings
                .entry(folded(value))
                .or_insert_with(|| squeeze(value));
        }
        for results in runs {
            for agent in 0..results.run.manifest.agents.len() {
                slices.models.push(slices.of_model(results, agent));
            }
        }
        Ok(slices)
    }

    fn of_model(&self, results: &Results, agent: usize) -> BTreeMap<String, Slice> {
        let mut graded = results.of_agent(agent);
        graded.retain(|episode| episode.score.is_some());
        let value = |episode: &&Scored| {
            self.value_of(results.run.question(episode.id))
                .unwrap_or(NO_VALUE)
        };
        let mut slices = BTreeMap::new();
        for (value, episodes) in group(graded, value) {
            let questions: BTreeSet<usize> =
                episodes.iter().map(|episode| episode.id.question).collect();
            let scores = scores(&episodes);
            let slice = Slice {
                questions: questions.len(),
                partial_credit: scores.partial_credit,
                all_pass: scores.all_pass,
            };
            slices.insert(value.to_owned(), slice);
        }
        slices
    }

    pub fn value_of(&self, question: &Question) -> Option<&str> {
        let (_, value) = tag(question, &self.column)?;
        self.spellings.get(&folded(value)).map(String::as_str)
    }

    /// Numbers by size, then words by the alphabet, then the questions without a value.
    pub fn values(&self) -> Vec<&str> {
        let distinct: BTreeSet<&str> = self
            .models
            .iter()
            .flat_map(BTreeMap::keys)
            .map(String::as_str)
            .collect();
        let mut values = Vec::from_iter(distinct);
        values.sort_by_cached_key(|value| (*value == NO_VALUE, folded(value)));
        let number = |value: &str| value.parse::<f64>().unwrap_or(f64::INFINITY);
        values.sort_by(|a, b| number(a).total_cmp(&number(b)));
        values
    }
}

/// The name and value of the question's tag that `column` names. Case does not matter, and a remark
/// in brackets may be left out.
fn tag<'a>(question: &'a Question, column: &str) -> Option<(&'a str, &'a str)> {
    let wanted = folded(column);
    tags(question)
        .find(|(name, _)| folded(name) == wanted)
        .or_else(|| tags(question).find(|(name, _)| is_named(name, column)))
}

fn tags(question: &Question) -> impl Iterator<Item = (&str, &str)> {
    let category = question.category.as_deref().map(|value| (CATEGORY, value));
    let own = question
        .tags
        .iter()
        .map(|(name, value)| (name.as_str(), value.as_str()));
    category
        .into_iter()
        .chain(own)
        .filter(|(_, value)| !value.trim().is_empty())
}

fn no_such_column<'a>(questions: impl Iterator<Item = &'a Question>, column: &str) -> InputError {
    const LONGEST_HINT: usize = 300;

    let names: BTreeSet<&str> = questions.flat_map(tags).map(|(name, _)| name).collect();
    let advice = if names.is_empty() {
        "A sheet's extra columns become tags when a run starts, and these questions had none"
            .to_owned()
    } else {
        format!(
            "Use one of: {}",
            clip(&Vec::from_iter(names).join(", "), LONGEST_HINT)
        )
    };
    InputError(format!("no question has a tag \"{column}\". {advice}"))
}
