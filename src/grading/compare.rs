//! Is A really better than B? A paired test over the questions that both were scored on.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;
use serde_json::{Value, json};

use super::Results;
use super::scoreboard::{Estimate, ModelReport, Report, category_of};
use crate::base::config::ModelSettings;
use crate::base::error::{InputError, bad_input};
use crate::base::stats::{group, holm, interval, mean, p_value};
use crate::base::text::squeeze;
use crate::questions::Question;
use crate::store::{Grading, differences};

/// With fewer questions than this, a t-test on bounded scores is not to be trusted.
pub const FEW_QUESTIONS: usize = 10;
const SIGNIFICANCE_LEVEL: f64 = 0.05;
/// Scores closer than this differ only by floating-point error.
const NEGLIGIBLE: f64 = 1e-12;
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
    pub partial_credit: Estimate,
    pub complete: bool,
    pub cost_per_episode_usd: Option<f64>,
    pub episode_latency_ms: Option<f64>,
    /// No other model scores at least as well for no more; null where the figure is unknown.
    pub on_cost_front: Option<bool>,
    pub on_latency_front: Option<bool>,
}

/// One model, with its mean on each question.
struct Side<'a> {
    results: &'a Results,
    report: &'a ModelReport,
    scores: BTreeMap<QuestionKey, QuestionScore<'a>>,
}

/// Questions are matched by their words, since ids may be mere positions.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct QuestionKey {
    words: String,
    /// Its position among the questions that have these words.
    occurrence: usize,
}

struct QuestionScore<'a> {
    question: &'a Question,
    credit: f64,
}

/// A question that both models were scored on.
#[derive(Clone, Copy)]
struct Paired<'a> {
    question: &'a Question,
    a: f64,
    b: f64,
}

impl Paired<'_> {
    fn gap(&self) -> f64 {
        (self.a - self.b).abs()
    }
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
    let mut pairs = Vec::new();
    for (index, a) in sides.iter().enumerate() {
        for b in &sides[index + 1..] {
            pairs.push(pair(a, b, all));
        }
    }
    if pairs.iter().all(|pair| pair.test.questions == 0) {
        bad_input!(
            "these models have no scored question in common. Compare finished runs of the same question set"
        );
    }
    conclude(&mut pairs);
    Ok(Comparison {
        complete: report.complete,
        pairs,
        models: standings(&report),
    })
}

/// Gives each tested pair its verdict, allowing for the number of tests.
fn conclude(pairs: &mut [Pair]) {
    let p_values: Vec<f64> = pairs.iter().filter_map(|pair| pair.test.p_value).collect();
    let tested = pairs.iter_mut().filter(|pair| pair.test.p_value.is_some());
    for (pair, p_holm) in tested.zip(holm(&p_values)) {
        pair.p_holm = Some(p_holm);
        pair.verdict = if pair.test.questions < FEW_QUESTIONS {
            Conclusion::TooFewQuestions
        } else if p_holm >= SIGNIFICANCE_LEVEL {
            Conclusion::NotShown
        } else if pair.test.difference.is_some_and(|lead| lead >= 0.0) {
            Conclusion::ABetter
        } else {
            Conclusion::BBetter
        };
    }
}

fn side<'a>(results: &'a Results, report: &'a ModelReport) -> Side<'a> {
    let by_id = group(&report.episodes, |episode| episode.question.as_str());
    let by_words = group(&results.run.set.questions, |question| {
        squeeze(&question.question)
    });
    let mut scores = BTreeMap::new();
    for (words, questions) in by_words {
        for (occurrence, question) in questions.into_iter().enumerate() {
            let Some(episodes) = by_id.get(question.id.as_str()) else {
                continue;
            };
            let credits: Vec<f64> = episodes
                .iter()
                .filter_map(|episode| episode.partial_credit)
                .collect();
            if let Some(credit) = mean(&credits) {
                let key = QuestionKey {
                    words: words.clone(),
                    occurrence,
                };
                scores.insert(key, QuestionScore { question, credit });
            }
        }
    }
    Side {
        results,
        report,
        scores,
    }
}

/// In one run the first model is the candidate. Across runs each model of the first is, against
/// its namesakes if it has any.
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

/// The questions that both were scored on, the largest difference first.
fn shared_questions<'a>(a: &Side<'a>, b: &Side) -> Vec<Paired<'a>> {
    let mut shared = Vec::new();
    for (key, ours) in &a.scores {
        if let Some(theirs) = b.scores.get(key) {
            shared.push(Paired {
                question: ours.question,
                a: ours.credit,
                b: theirs.credit,
            });
        }
    }
    shared.sort_by(|one, other| {
        let by_gap = other.gap().total_cmp(&one.gap());
        by_gap.then(one.question.id.cmp(&other.question.id))
    });
    shared
}

fn pair(a: &Side, b: &Side, all: &[ModelReport]) -> Pair {
    let shared = shared_questions(a, b);
    let categories = group(shared.iter().copied(), |paired| {
        category_of(paired.question)
    });
    let largest = shared
        .iter()
        .filter(|paired| paired.gap() > NEGLIGIBLE)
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
            .map(|paired| Difference {
                question: paired.question.id.clone(),
                a: paired.a,
                b: paired.b,
            })
            .collect(),
        settings_that_differ: differences(&conditions(a), &conditions(b)),
        is_gated: is_gated(a.report, b.report, all),
    }
}

fn test(scores: &[Paired]) -> Test {
    let differences: Vec<f64> = scores.iter().map(|paired| paired.a - paired.b).collect();
    Test {
        questions: scores.len(),
        difference: mean(&differences),
        ci95: interval(&differences).map_or([None; 2], |ends| ends.map(Some)),
        p_value: p_value(&differences),
    }
}

/// All that could explain a difference, besides the model.
fn conditions(side: &Side) -> Value {
    let manifest = &side.results.run.manifest;
    let questions = &side.results.run.set.questions;
    let dates: BTreeSet<_> = questions
        .iter()
        .map(|question| manifest.settings.as_of(question))
        .collect();
    let texts: BTreeSet<_> = questions
        .iter()
        .map(|question| squeeze(&question.question))
        .collect();
    let agent = manifest
        .agents
        .iter()
        .find(|agent| agent.name == side.report.model);
    let grading = side.results.grading.as_ref();
    let rubrics: BTreeSet<_> = grading
        .into_iter()
        .flat_map(|grading| &grading.rubrics)
        .map(|checks| json!(checks).to_string())
        .collect();

    let mut conditions = json!(manifest.settings);
    conditions["today"] = Value::Null;
    conditions["as_of"] = json!(dates);
    conditions["trials"] = json!(manifest.trials);
    conditions["questions"] = json!(texts);
    conditions["rubrics"] = json!(rubrics);
    conditions["model_settings"] = json!(agent.map(|agent| &agent.settings));
    conditions["judges"] = json!(grading.map(judge_names));
    conditions["judge_settings"] = json!(grading.map(own_judge_settings));
    conditions["judge_prompts"] = json!(grading.map(|grading| &grading.prompts));
    conditions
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

/// Whether no other model scores at least as well as `own` for no higher a `price`.
fn is_on_front(
    own: &ModelReport,
    all: &[ModelReport],
    price: fn(&ModelReport) -> Option<f64>,
) -> Option<bool> {
    let own_score = own.partial_credit.mean?;
    let own_price = price(own)?;
    let is_beaten = all
        .iter()
        .filter_map(|model| model.partial_credit.mean.zip(price(model)))
        .any(|(score, price)| {
            let is_tie = score == own_score && price == own_price;
            score >= own_score && price <= own_price && !is_tie
        });
    Some(!is_beaten)
}

pub fn standings(report: &Report) -> Vec<Standing> {
    let standing = |model: &ModelReport| Standing {
        model: model.label.clone(),
        partial_credit: model.partial_credit,
        complete: model.complete,
        cost_per_episode_usd: model.cost_per_episode_usd,
        episode_latency_ms: model.episode_latency_ms.mean,
        on_cost_front: is_on_front(model, &report.models, |model| model.cost_per_episode_usd),
        on_latency_front: is_on_front(model, &report.models, |model| model.episode_latency_ms.mean),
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
            && self.p_holm.is_some_and(|p| p < SIGNIFICANCE_LEVEL)
    }
}
