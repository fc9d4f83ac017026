//! Is A really better than B? A paired test over the questions that both were scored on.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;
use serde_json::json;

use super::Results;
use super::scoreboard::{ModelReport, Report, category_of};
use crate::base::error::{InputError, bad_input};
use crate::base::stats::{group, holm, interval, mean, p_value};
use crate::base::text::squeeze;
use crate::questions::Question;
use crate::store::differences;

/// With fewer questions than this, a t-test on bounded scores is not to be trusted.
pub const FEW_QUESTIONS: usize = 10;
const LEVEL: f64 = 0.05;
const LARGEST_SHOWN: usize = 5;

#[derive(Serialize)]
pub struct Comparison {
    pub complete: bool,
    pub pairs: Vec<Pair>,
    pub models: Vec<Standing>,
}

#[derive(Serialize)]
pub struct Pair {
    pub a: String,
    pub b: String,
    #[serde(flatten)]
    pub test: Test,
    /// Holm-corrected for the number of pairs.
    pub p_holm: Option<f64>,
    pub verdict: Conclusion,
    pub categories: BTreeMap<String, Test>,
    pub largest_differences: Vec<Difference>,
    pub settings_that_differ: Vec<String>,
    /// `a` is a candidate, and `b` what it is held against.
    #[serde(skip)]
    is_gated: bool,
}

/// On Partial Credit, a minus b, with trials averaged within each question.
#[derive(Serialize)]
pub struct Test {
    pub questions: usize,
    pub difference: Option<f64>,
    pub ci95: [Option<f64>; 2],
    pub p_value: Option<f64>,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Conclusion {
    ABetter,
    BBetter,
    NotShown,
    TooFewQuestions,
}

#[derive(Serialize)]
pub struct Difference {
    pub question: String,
    pub a: f64,
    pub b: f64,
}

#[derive(Serialize)]
pub struct Standing {
    pub model: String,
    pub partial_credit: super::scoreboard::Estimate,
    pub complete: bool,
    pub cost_per_episode_usd: Option<f64>,
    pub episode_latency_ms: Option<f64>,
    /// No other model scores at least as well for no more; null where the figure is unknown.
    pub on_cost_front: Option<bool>,
    pub on_latency_front: Option<bool>,
}

/// One model, with its mean on each question. Questions are matched by their words, since ids may be mere positions.
struct Side<'a> {
    results: &'a Results,
    report: &'a ModelReport,
    scores: BTreeMap<(String, usize), (&'a Question, f64)>,
}

pub fn compare(runs: &[Results]) -> Result<Comparison, InputError> {
    let report = Report::of(runs);
    if let Some(ungraded) = runs.iter().find(|results| results.grading.is_none()) {
        bad_input!(
            "{0} has no scores to compare. Grade it with `tickmark grade {0}`",
            ungraded.run.path.display()
        );
    }
    if report.models.len() < 2 {
        bad_input!(
            "there is only one model to compare. Name a run with several models, or several runs"
        );
    }
    let all = &report.models;
    let sides: Vec<Side> = all
        .iter()
        .map(|model| side(&runs[model.run], model))
        .collect();
    let mut pairs: Vec<Pair> = sides
        .iter()
        .enumerate()
        .flat_map(|(index, a)| sides[index + 1..].iter().map(move |b| pair(a, b, all)))
        .collect();
    if pairs.iter().all(|pair| pair.test.questions == 0) {
        bad_input!(
            "these models have no scored question in common. Compare finished runs of the same question set"
        );
    }
    let corrected = holm(
        &pairs
            .iter()
            .filter_map(|pair| pair.test.p_value)
            .collect::<Vec<_>>(),
    );
    for (pair, p_holm) in pairs
        .iter_mut()
        .filter(|pair| pair.test.p_value.is_some())
        .zip(corrected)
    {
        pair.p_holm = Some(p_holm);
        pair.verdict = match pair.test.difference {
            _ if pair.test.questions < FEW_QUESTIONS => Conclusion::TooFewQuestions,
            _ if p_holm >= LEVEL => Conclusion::NotShown,
            Some(0.0..) => Conclusion::ABetter,
            _ => Conclusion::BBetter,
        };
    }
    Ok(Comparison {
        complete: report.complete,
        pairs,
        models: standings(&report),
    })
}

fn side<'a>(results: &'a Results, report: &'a ModelReport) -> Side<'a> {
    let by_id = group(&report.episodes, |episode| episode.question.as_str());
    let mut scores = BTreeMap::new();
    for (words, twins) in group(&results.run.set.questions, |question| {
        squeeze(&question.question)
    }) {
        for (nth, question) in twins.into_iter().enumerate() {
            let credits: Vec<f64> = by_id
                .get(question.id.as_str())
                .into_iter()
                .flatten()
                .filter_map(|episode| episode.partial_credit)
                .collect();
            scores.extend(mean(&credits).map(|credit| ((words.clone(), nth), (question, credit))));
        }
    }
    Side {
        results,
        report,
        scores,
    }
}

/// In one run the first model is the candidate. Across runs each model of the first is, against its namesakes if it has any.
fn is_gated(a: &ModelReport, b: &ModelReport, all: &[ModelReport]) -> bool {
    let has_namesake = all
        .iter()
        .any(|other| other.run > 0 && other.model == a.model);
    if all.iter().all(|model| model.run == 0) {
        a.label == all[0].label
    } else {
        a.run == 0 && b.run > 0 && (a.model == b.model || !has_namesake)
    }
}

fn pair(a: &Side, b: &Side, all: &[ModelReport]) -> Pair {
    let mut shared: Vec<(&Question, f64, f64)> = a
        .scores
        .iter()
        .filter_map(|(key, (question, ours))| Some((*question, *ours, b.scores.get(key)?.1)))
        .collect();
    shared.sort_by(|one, other| {
        (other.1 - other.2)
            .abs()
            .total_cmp(&(one.1 - one.2).abs())
            .then(one.0.id.cmp(&other.0.id))
    });
    let categories = group(shared.iter().copied(), |(question, ..)| {
        category_of(question)
    });
    let largest = shared
        .iter()
        .filter(|(_, a, b)| (a - b).abs() > 1e-12)
        .take(LARGEST_SHOWN);
    Pair {
        a: a.report.label.clone(),
        b: b.report.label.clone(),
        test: test(&shared),
        p_holm: None,
        verdict: Conclusion::TooFewQuestions,
        categories: categories
            .into_iter()
            .map(|(category, scores)| (category, test(&scores)))
            .collect(),
        largest_differences: largest
            .map(|(question, a, b)| Difference {
                question: question.id.clone(),
                a: *a,
                b: *b,
            })
            .collect(),
        settings_that_differ: differences(&conditions(a), &conditions(b)),
        is_gated: is_gated(a.report, b.report, all),
    }
}

fn test(scores: &[(&Question, f64, f64)]) -> Test {
    let differences: Vec<f64> = scores.iter().map(|(_, a, b)| a - b).collect();
    Test {
        questions: scores.len(),
        difference: mean(&differences),
        ci95: interval(&differences).map_or([None; 2], |ends| ends.map(Some)),
        p_value: p_value(&differences),
    }
}

/// All that could explain a difference, besides the model.
fn conditions(side: &Side) -> serde_json::Value {
    let (run, grading) = (&side.results.run, side.results.grading.as_ref());
    let mut conditions = json!(run.manifest.settings);
    let dates: BTreeSet<_> = run
        .set
        .questions
        .iter()
        .map(|question| run.manifest.settings.as_of(question))
        .collect();
    let texts: BTreeSet<_> = run
        .set
        .questions
        .iter()
        .map(|question| squeeze(&question.question))
        .collect();
    let rubrics: BTreeSet<_> = grading
        .into_iter()
        .flat_map(|it| &it.rubrics)
        .map(|checks| json!(checks).to_string())
        .collect();
    let own = json!({
        "today": null,
        "as_of": dates,
        "trials": run.manifest.trials,
        "questions": texts,
        "rubrics": rubrics,
        "model_settings": run.manifest.agents.iter().find(|agent| agent.name == side.report.model).map(|agent| &agent.settings),
        "judges": grading.map(|it| it.judges.iter().map(|judge| &judge.name).collect::<Vec<_>>()),
        "judge_settings": grading.map(|it| it.judges.iter().map(|judge| &judge.settings).filter(|it| **it != Default::default()).collect::<Vec<_>>()),
        "judge_prompts": grading.map(|it| &it.prompts),
    });
    own.as_object()
        .into_iter()
        .flatten()
        .for_each(|(name, value)| conditions[name] = value.clone());
    conditions
}

pub fn standings(report: &Report) -> Vec<Standing> {
    let on_front = |own: &ModelReport, price: fn(&ModelReport) -> Option<f64>| {
        let point = |model: &ModelReport| model.partial_credit.mean.zip(price(model));
        let ours = point(own)?;
        Some(
            !report
                .models
                .iter()
                .filter_map(point)
                .any(|theirs| theirs.0 >= ours.0 && theirs.1 <= ours.1 && theirs != ours),
        )
    };
    let standing = |model: &ModelReport| Standing {
        model: model.label.clone(),
        partial_credit: model.partial_credit,
        complete: model.complete,
        cost_per_episode_usd: model.cost_per_episode_usd,
        episode_latency_ms: model.episode_latency_ms.mean,
        on_cost_front: on_front(model, |it| it.cost_per_episode_usd),
        on_latency_front: on_front(model, |it| it.episode_latency_ms.mean),
    };
    report.models.iter().map(standing).collect()
}

impl Pair {
    /// For a gate, which must not wave a clear regression through because the set is small.
    pub fn is_regression(&self) -> bool {
        self.is_gated
            && self
                .test
                .difference
                .is_some_and(|difference| difference < 0.0)
            && self.p_holm.is_some_and(|p| p < LEVEL)
    }
}
