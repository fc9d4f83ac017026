//! All that could explain a difference between two models, besides the models.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

use super::Results;
use super::scoreboard::ModelReport;
use crate::base::chat::ToolSpec;
use crate::base::config::ModelSettings;
use crate::base::stats::group;
use crate::base::text::{clip, counted, squeeze};
use crate::store::{Agent, Grading, Settings, differences};

/// Characters of a list of questions' ids.
const IDS_SHOWN: usize = 100;

/// Questions are matched by their words, since ids may be mere positions.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct QuestionKey {
    words: String,
    /// Its position among the questions that have these words.
    occurrence: usize,
}

/// Each question's position in the run's set.
pub fn question_keys(results: &Results) -> BTreeMap<QuestionKey, usize> {
    let questions = &results.run.set.questions;
    let by_words = group(0..questions.len(), |index| {
        squeeze(&questions[*index].question)
    });
    let mut keys = BTreeMap::new();
    for (words, indexes) in by_words {
        for (occurrence, index) in indexes.into_iter().enumerate() {
            let words = words.clone();
            keys.insert(QuestionKey { words, occurrence }, index);
        }
    }
    keys
}

/// The ids in `a` of the questions that both runs grade, but by different checks.
pub fn with_different_rubrics<'a>(a: &'a Results, b: &Results) -> Vec<&'a str> {
    let mut ids = Vec::new();
    if std::ptr::eq(a, b) {
        return ids;
    }
    let in_b = question_keys(b);
    for (key, index) in question_keys(a) {
        let Some(other) = in_b.get(&key) else {
            continue;
        };
        let ours = rubric(a, index);
        let theirs = rubric(b, *other);
        if ours != theirs && !ours.is_empty() && !theirs.is_empty() {
            ids.push(a.run.set.questions[index].id.as_str());
        }
    }
    ids.sort_unstable();
    ids
}

pub fn are_graded_alike(runs: &[Results], a: &ModelReport, b: &ModelReport) -> bool {
    with_different_rubrics(&runs[a.run], &runs[b.run]).is_empty()
}

/// A question's checks, without their order and spacing, which change no score.
pub fn rubric(results: &Results, question: usize) -> Vec<String> {
    let mut checks = Vec::new();
    if let Some(grading) = &results.grading {
        for check in &grading.rubrics[question] {
            let mut fields = json!(check);
            fields["criteria"] = json!(squeeze(&check.criteria));
            checks.push(fields.to_string());
        }
    }
    checks.sort();
    checks
}

/// One line for each setting that is not the same for `a` and `b`.
pub fn settings_that_differ(runs: &[Results], a: &ModelReport, b: &ModelReport) -> Vec<String> {
    let ours = &runs[a.run];
    let theirs = &runs[b.run];
    let agents = agent(ours, a).zip(agent(theirs, b));
    let mut lines = Vec::from_iter(agents.and_then(|(a, b)| models_that_differ(a, b)));
    lines.extend(differences(&conditions(ours, a), &conditions(theirs, b)));
    lines.extend(tools_that_differ(runs, a, b));
    let ids = with_different_rubrics(ours, theirs);
    if !ids.is_empty() {
        lines.push(format!(
            "rubrics: not the same for {} ({})",
            counted(ids.len(), "question"),
            clip(&ids.join(", "), IDS_SHOWN)
        ));
    }
    lines
}

fn tools_that_differ(runs: &[Results], a: &ModelReport, b: &ModelReport) -> Vec<String> {
    let ours = &own_settings(&runs[a.run], a).tools;
    let theirs = &own_settings(&runs[b.run], b).tools;
    let mut lines = Vec::new();
    for (model, own, others) in [(a, ours, theirs), (b, theirs, ours)] {
        if let Some(names) = names(own, |tool| namesake(tool, others).is_none()) {
            lines.push(format!("tools: only {} has {names}", model.label));
        }
    }
    let is_changed = |tool: &ToolSpec| namesake(tool, theirs).is_some_and(|other| other != tool);
    if let Some(names) = names(ours, is_changed) {
        lines.push(format!("tools: different descriptions of {names}"));
    }
    if lines.is_empty() && ours != theirs {
        lines.push("tools: the same, in another order".to_owned());
    }
    lines
}

fn namesake<'a>(tool: &ToolSpec, among: &'a [ToolSpec]) -> Option<&'a ToolSpec> {
    among.iter().find(|other| other.name == tool.name)
}

/// The names of the wanted tools, if there are any.
fn names(tools: &[ToolSpec], is_wanted: impl Fn(&ToolSpec) -> bool) -> Option<String> {
    let wanted = tools.iter().filter(|tool| is_wanted(tool));
    let names: Vec<&str> = wanted.map(|tool| tool.name.as_str()).collect();
    (!names.is_empty()).then(|| names.join(", "))
}

/// All but the tools and the rubrics, whose differences are named one by one.
fn conditions(results: &Results, model: &ModelReport) -> Value {
    let manifest = &results.run.manifest;
    let questions = &results.run.set.questions;
    let dates: BTreeSet<_> = questions
        .iter()
        .map(|question| manifest.settings.as_of(question))
        .collect();
    let texts: BTreeSet<_> = questions
        .iter()
        .map(|question| squeeze(&question.question))
        .collect();
    let grading = results.grading.as_ref();

    let mut conditions = json!(own_settings(results, model));
    conditions["today"] = Value::Null;
    conditions["tools"] = Value::Null;
    conditions["server_tools"] = Value::Null;
    conditions["as_of"] = json!(dates);
    conditions["trials"] = json!(manifest.trials);
    conditions["questions"] = json!(texts);
    conditions["model_settings"] = json!(agent(results, model).map(|agent| &agent.settings));
    conditions["judges"] = json!(grading.map(judge_names));
    conditions["judge_settings"] = json!(grading.map(own_judge_settings));
    conditions["judge_prompts"] = json!(grading.map(|grading| &grading.prompts));
    conditions
}

fn agent<'a>(results: &'a Results, model: &ModelReport) -> Option<&'a Agent> {
    let mut agents = results.run.manifest.agents.iter();
    agents.find(|agent| agent.name == model.model)
}

fn own_settings(results: &Results, model: &ModelReport) -> Settings {
    let manifest = &results.run.manifest;
    match agent(results, model) {
        Some(agent) => manifest.settings_of(agent),
        None => manifest.settings.clone(),
    }
}

/// A variant's name does not say which model it is.
fn models_that_differ(a: &Agent, b: &Agent) -> Option<String> {
    let has_variant = a.variant.is_some() || b.variant.is_some();
    (has_variant && a.model() != b.model())
        .then(|| format!("model: {} vs {}", a.model(), b.model()))
}

fn judge_names(grading: &Grading) -> Vec<&String> {
    grading.judges.iter().map(|judge| &judge.name).collect()
}

/// The settings of those judges that have any.
fn own_judge_settings(grading: &Grading) -> Vec<&ModelSettings> {
    grading
        .judges
        .iter()
        .map(|judge| &judge.settings)
        .filter(|settings| **settings != ModelSettings::default())
        .collect()
}
