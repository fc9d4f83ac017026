//! Financial Reasoning: any number of fresh problems with computed answers, from a seed.

mod ratios;
mod risk;
mod time_value;
mod units;

use std::sync::Arc;

use async_trait::async_trait;

use super::benchmark::{Benchmark, Generate};
use super::prompts::without_tools;
use crate::agent::Answering;
use crate::base::env::Env;
use crate::base::error::{InputError, bad_input};
use crate::base::text::thousands;
use crate::questions::{Check, CheckKind, Question, QuestionSet};
use crate::run::Rules;

const NAME: &str = "financial-reasoning";
const DEFAULT_COUNT: usize = 128;
/// Rounding on the way may move a result by this share, or by one in its last place.
const TOLERANCE: f64 = 0.0002;

pub struct FinancialReasoning;

#[async_trait]
impl Benchmark for FinancialReasoning {
    fn kind(&self) -> &'static str {
        "direct"
    }

    fn title(&self) -> &'static str {
        "Financial Reasoning"
    }

    fn set_names(&self) -> Vec<&'static str> {
        vec![NAME]
    }

    fn generates_questions(&self) -> bool {
        true
    }

    async fn questions(
        &self,
        _: &str,
        asked: Generate,
        _: &Env,
    ) -> Result<QuestionSet, InputError> {
        Ok(generate(
            asked.count.unwrap_or(DEFAULT_COUNT),
            asked.seed.unwrap_or(0),
        ))
    }

    fn claims(&self, set: &QuestionSet) -> bool {
        set.questions.iter().all(|question| matches!(&question.checks[..], [check] if check.kind == CheckKind::Calculation))
    }

    fn rules(&self) -> Rules {
        Rules {
            prompts: without_tools(include_str!("../../../tools/direct.md")),
            offers_tools: false,
            is_audited: true,
            make_player: Arc::new(|services, manifest, agent| {
                services.player(manifest, agent, Answering::PlainReply)
            }),
        }
    }
}

/// A problem's words, and its result.
type Problem = (String, Answer);
type ProblemKind = (&'static str, fn(&mut Dice) -> Problem);

const AREAS: [(&str, &[ProblemKind]); 4] = [
    ("Interest and time value", time_value::KINDS),
    ("Ratios and portfolios", ratios::KINDS),
    ("Risk", risk::KINDS),
    ("Units and scale", units::KINDS),
];

enum Answer {
    Dollars(f64),
    /// From a fraction.
    Percent(f64),
    BasisPoints(f64),
    Number(f64),
}

/// Numbers from BLAKE3, so that a seed gives the same problems in every release and on every machine.
struct Dice(blake3::OutputReader);

impl Dice {
    /// One of `low`, `low + step`, … `high`.
    fn roll(&mut self, low: f64, high: f64, step: f64) -> f64 {
        let mut bytes = [0; 8];
        self.0.fill(&mut bytes);
        let steps = u64::from_le_bytes(bytes) % (((high - low) / step).round() as u64 + 1);
        // Adding zero turns a negative zero into a plain one.
        ((low + steps as f64 * step) * 1e6).round() / 1e6 + 0.0
    }

    fn rolls<const N: usize>(&mut self, low: f64, high: f64, step: f64) -> [f64; N] {
        std::array::from_fn(|_| self.roll(low, high, step))
    }
}

fn usd(amount: f64) -> String {
    let text = format!("{:.2}", amount.abs());
    let (whole, cents) = text.split_at(text.len() - 3);
    format!(
        "{}${}{}",
        if amount < 0.0 { "-" } else { "" },
        thousands(whole),
        if cents == ".00" { "" } else { cents }
    )
}

fn generate(count: usize, seed: u64) -> QuestionSet {
    let problems = (0..count).map(|index| {
        let ((area, kinds), nth) = (AREAS[index % AREAS.len()], index / AREAS.len());
        let (name, write) = kinds[nth % kinds.len()];
        let id = format!("{name}-{}", nth / kinds.len() + 1);
        let mut dice = Dice(
            blake3::Hasher::new()
                .update(format!("{seed}/{id}").as_bytes())
                .finalize_xof(),
        );
        let (question, answer, tolerance) = std::iter::repeat_with(|| pose(write(&mut dice)))
            .flatten()
            .next()
            .expect("an endless supply");
        let check = Check {
            kind: CheckKind::Calculation,
            tolerance: Some(tolerance),
            ..Check::agreeing_with(&answer)
        };
        Question {
            id,
            question,
            category: Some(area.to_owned()),
            answer: Some(answer),
            checks: vec![check],
            ..Question::default()
        }
    });
    QuestionSet {
        name: NAME.to_owned(),
        questions: problems.collect(),
    }
}

/// The question, its answer and its tolerance; `None` where the result is too near zero, or a rounding tie, to be fair.
fn pose((words, answer): Problem) -> Option<(String, String, String)> {
    let (value, unit) = match answer {
        Answer::Dollars(value) => (value, "in dollars"),
        Answer::Percent(value) => (value * 1e2, "as a percentage"),
        Answer::BasisPoints(value) => (value * 1e4, "in basis points"),
        Answer::Number(value) => (value, "as a number"),
    };
    let rounded = (value * 100.0).round() / 100.0;
    let written = match answer {
        Answer::Dollars(_) => usd(rounded),
        Answer::Percent(_) => format!("{rounded:.2}%"),
        Answer::BasisPoints(_) => format!("{rounded:.2} basis points"),
        Answer::Number(_) => format!("{rounded:.2}"),
    };
    let is_fair = value.abs() >= 0.25 && ((value * 100.0).fract().abs() - 0.5).abs() > 1e-3;
    is_fair.then(|| {
        (
            format!("{words} Answer {unit}, to two decimal places."),
            written,
            format!("{:.2}", (value.abs() * TOLERANCE).max(0.01)),
        )
    })
}

/// Makes a user's own prompts and answers a Financial Reasoning set.
pub fn adopt(set: &mut QuestionSet) -> Result<(), InputError> {
    for question in &mut set.questions {
        match (&mut question.checks[..], &question.answer) {
            ([check], Some(_))
                if matches!(check.kind, CheckKind::Agrees | CheckKind::Calculation) =>
            {
                check.kind = CheckKind::Calculation
            }
            _ => bad_input!(
                "the question \"{}\" needs an answer, and no rubric, to be a Financial Reasoning problem",
                question.id
            ),
        }
    }
    Ok(())
}
