//! Financial Reasoning: any number of fresh problems with computed answers, from a seed.

mod problem;
mod random;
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
use crate::questions::{CheckKind, Question, QuestionSet};
use crate::run::Rules;
use problem::ProblemKind;
use random::Random;

const NAME: &str = "financial-reasoning";
const DEFAULT_COUNT: usize = 128;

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
        set.questions.iter().all(|question| {
            matches!(&question.checks[..], [check] if check.kind == CheckKind::Calculation)
        })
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

/// Each area's title, with its kinds of problem.
const AREAS: [(&str, &[ProblemKind]); 4] = [
    ("Interest and time value", time_value::KINDS),
    ("Ratios and portfolios", ratios::KINDS),
    ("Risk", risk::KINDS),
    ("Units and scale", units::KINDS),
];

fn generate(count: usize, seed: u64) -> QuestionSet {
    QuestionSet {
        name: NAME.to_owned(),
        questions: (0..count).map(|index| question(index, seed)).collect(),
    }
}

/// The areas take turns, and so do the kinds within each.
fn question(index: usize, seed: u64) -> Question {
    let (area, kinds) = AREAS[index % AREAS.len()];
    let place_in_area = index / AREAS.len();
    let kind = &kinds[place_in_area % kinds.len()];
    let id = format!("{}-{}", kind.name, place_in_area / kinds.len() + 1);
    let mut random = Random::new(&format!("{seed}/{id}"));
    kind.draw(&mut random).question(id, area)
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
                "the question \"{}\" needs an answer, and no rubric, to be a Financial Reasoning \
                 problem",
                question.id
            ),
        }
    }
    Ok(())
}
