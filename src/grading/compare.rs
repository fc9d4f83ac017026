//! Is A really better than B? A paired test over the questions that both were scored on.

use std::collections::BTreeMap;

use serde::Serialize;

use super::Results;
use super::conditions::{QuestionKey, are_graded_alike, question_keys, settings_that_differ};
use super::review::correction::{self, Corrected};
use super::scoreboard::{ModelReport, Report, category_of};
use super::standings::{Standing, standings};
use crate::base::error::{InputError, bad_input};
use crate::base::inference::{FEW_QUESTIONS, NEGLIGIBLE, PairedTest, SIGNIFICANCE_LEVEL};
use crate::base::stats::{group, holm, mean};
use crate::questions::Question;

const LARGEST_SHOWN: usize = 5;

#[derive(Serialize)]
pub struct Comparison {
    pub complete: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub baseline: Option<String>,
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
    /// a minus b, corrected for the jury's error, where people have labelled samples of both.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub corrected: Option<Corrected>,
    /// Where no difference is shown, about how large one must be to show after Holm's correction.
    pub threshold: Option<f64>,
    /// Where it is undecided, about how many more questions would settle it.
    pub more_questions: Option<usize>,
    pub cost_per_episode_usd: Change,
    pub episode_latency_ms: Change,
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
    pub method: Option<Method>,
    #[serde(skip)]
    paired: Option<PairedTest>,
}

/// Each model's mean over the questions that both were scored on, and a minus b.
#[derive(Clone, Copy, Serialize)]
pub struct Change {
    pub a: Option<f64>,
    pub b: Option<f64>,
    pub difference: Option<f64>,
}

/// Where a p comes from.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Method {
    TTest,
    Permutation,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Conclusion {
    ABetter,
    BBetter,
    NotShown,
    TooFewQuestions,
    DifferentRubrics,
}

#[derive(Serialize)]
pub struct Difference {
    pub question: String,
    pub a: f64,
    pub b: f64,
}

/// One model, with its mean on each question.
struct Side<'a> {
    report: &'a ModelReport,
    scores: BTreeMap<QuestionKey, QuestionScore<'a>>,
}

struct QuestionScore<'a> {
    question: &'a Question,
    credit: f64,
    cost_usd: Option<f64>,
    latency_ms: Option<f64>,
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

/// Every pair of models, or with a `baseline`, each other model as `a` against it as `b`.
pub fn compare(runs: &[Results], baseline: Option<&str>) -> Result<Comparison, InputError> {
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
    let baseline = baseline.map(|name| find_baseline(name, all)).transpose()?;
    let mut pairs = Vec::new();
    for (index, a) in sides.iter().enumerate() {
        match baseline {
            Some(baseline) if baseline == index => {}
            Some(baseline) => pairs.push(Pair {
                is_gated: true,
                ..pair(a, &sides[baseline], runs, all)
            }),
            None => pairs.extend(sides[index + 1..].iter().map(|b| pair(a, b, runs, all))),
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
        baseline: baseline.map(|index| all[index].label.clone()),
        pairs,
        models: standings(runs, &report),
    })
}

/// By its label, which for a name that several runs have includes the run's.
fn find_baseline(name: &str, all: &[ModelReport]) -> Result<usize, InputError> {
    if let Some(index) = all.iter().position(|model| model.label == name) {
        return Ok(index);
    }
    let cause = if all.iter().any(|model| model.model == name) {
        "several runs have a"
    } else {
        "there is no"
    };
    let labels = Vec::from_iter(all.iter().map(|model| format!("\"{}\"", model.label)));
    bad_input!(
        "--baseline: {cause} variant or model called \"{name}\". Name one of: {}",
        labels.join(", ")
    )
}

/// Gives each tested pair its verdict, allowing for the number of tests.
fn conclude(pairs: &mut [Pair]) {
    let mut tested: Vec<&mut Pair> = pairs
        .iter_mut()
        .filter(|pair| pair.test.p_value.is_some() && pair.verdict != Conclusion::DifferentRubrics)
        .collect();
    let p_values: Vec<f64> = tested.iter().filter_map(|pair| pair.test.p_value).collect();
    let corrected = holm(&p_values);
    let undecided = corrected
        .iter()
        .filter(|p| **p >= SIGNIFICANCE_LEVEL)
        .count();
    // Holm's steps stopped at this level, so any pair that is left must pass it.
    let level = SIGNIFICANCE_LEVEL / undecided.max(1) as f64;
    for (pair, p_holm) in tested.iter_mut().zip(corrected) {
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
        if pair.verdict == Conclusion::NotShown {
            pair.threshold = pair.test.paired.as_ref().map(|test| test.threshold(level));
        }
    }
    for pair in pairs {
        if matches!(
            pair.verdict,
            Conclusion::NotShown | Conclusion::TooFewQuestions
        ) {
            pair.more_questions = more_questions(&pair.test, level);
        }
    }
}

/// Rounded up to two digits, since it is no more exact than the difference that it starts from.
fn more_questions(test: &Test, level: f64) -> Option<usize> {
    let needed = test.paired.as_ref()?.questions_needed(level);
    let more = needed
        .max(FEW_QUESTIONS)
        .saturating_sub(test.questions)
        .max(1);
    Some(more.next_multiple_of(10_usize.pow(more.ilog10().saturating_sub(1))))
}

fn side<'a>(results: &'a Results, report: &'a ModelReport) -> Side<'a> {
    let by_id = group(&report.episodes, |episode| episode.question.as_str());
    let mut scores = BTreeMap::new();
    for (key, index) in question_keys(results) {
        let question = &results.run.set.questions[index];
        let Some(episodes) = by_id.get(question.id.as_str()) else {
            continue;
        };
        let scored = || episodes.iter().filter(|it| it.partial_credit.is_some());
        if let Some(credit) = mean_if_known(scored().map(|episode| episode.partial_credit)) {
            let score = QuestionScore {
                question,
                credit,
                cost_usd: mean_if_known(scored().map(|episode| episode.cost_usd)),
                latency_ms: mean_if_known(scored().map(|episode| episode.latency_ms)),
            };
            scores.insert(key, score);
        }
    }
    Side { report, scores }
}

fn mean_if_known(values: impl Iterator<Item = Option<f64>>) -> Option<f64> {
    mean(&values.collect::<Option<Vec<f64>>>()?)
}

fn change(a: &Side, b: &Side, of: fn(&QuestionScore) -> Option<f64>) -> Change {
    let shared_mean = |own: &Side, other: &Side| {
        let shared = own
            .scores
            .iter()
            .filter(|(key, _)| other.scores.contains_key(key));
        mean_if_known(shared.map(|(_, score)| of(score)))
    };
    let ours = shared_mean(a, b);
    let theirs = shared_mean(b, a);
    Change {
        a: ours,
        b: theirs,
        difference: ours.zip(theirs).map(|(ours, theirs)| ours - theirs),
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

fn pair(a: &Side, b: &Side, runs: &[Results], all: &[ModelReport]) -> Pair {
    let shared = shared_questions(a, b);
    let categories = group(shared.iter().copied(), |paired| {
        category_of(paired.question)
    });
    let largest = shared
        .iter()
        .filter(|paired| paired.gap() > NEGLIGIBLE)
        .take(LARGEST_SHOWN);
    let verdict = if are_graded_alike(runs, a.report, b.report) {
        Conclusion::TooFewQuestions
    } else {
        Conclusion::DifferentRubrics
    };
    Pair {
        a: a.report.label.clone(),
        b: b.report.label.clone(),
        test: test(&shared),
        p_holm: None,
        verdict,
        corrected: corrected(a, b, runs).filter(|_| verdict != Conclusion::DifferentRubrics),
        threshold: None,
        more_questions: None,
        cost_per_episode_usd: change(a, b, |score| score.cost_usd),
        episode_latency_ms: change(a, b, |score| score.latency_ms),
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
        settings_that_differ: settings_that_differ(runs, a.report, b.report),
        is_gated: is_gated(a.report, b.report, all),
    }
}

fn corrected(a: &Side, b: &Side, runs: &[Results]) -> Option<Corrected> {
    a.report.corrected.and(b.report.corrected)?;
    let episodes = |side: &Side| {
        let results = &runs[side.report.run];
        let mut agents = results.run.manifest.agents.iter();
        let agent = agents.position(|agent| agent.name == side.report.model)?;
        let scores = correction::scores(results, agent);
        let keys = question_keys(results).into_iter();
        Some(BTreeMap::from_iter(keys.filter_map(|(key, question)| {
            Some((key, scores.get(&question)?.clone()))
        })))
    };
    correction::of_difference(&episodes(a)?, &episodes(b)?)
}

fn test(scores: &[Paired]) -> Test {
    let differences: Vec<f64> = scores.iter().map(|paired| paired.a - paired.b).collect();
    let difference = mean(&differences);
    let paired = PairedTest::of(differences);
    let test = paired.as_ref();
    Test {
        questions: scores.len(),
        difference,
        ci95: test.map_or([None; 2], |test| {
            test.interval(SIGNIFICANCE_LEVEL).map(Some)
        }),
        p_value: test.map(|test| test.p_value),
        method: test.map(|test| {
            if test.is_exact {
                Method::Permutation
            } else {
                Method::TTest
            }
        }),
        paired,
    }
}

impl Pair {
    /// Whether a gate must decide on this pair and cannot, since its scores measure different things.
    pub fn is_beyond_the_gate(&self) -> bool {
        self.is_gated && self.verdict == Conclusion::DifferentRubrics
    }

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
