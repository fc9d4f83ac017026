//! Scale AI's PRBench: the last turn of a professional's conversation, graded for merits and faults.

mod rows;

use async_trait::async_trait;

use super::benchmark::{Benchmark, Generate, Layout, Scorer};
use super::metrics::{self, Metric};
use super::prompts::closed_book;
use super::published::{Host, Published, download};
use crate::base::env::Env;
use crate::base::error::InputError;
use crate::grading::Judged;
use crate::grading::jury::score::{most_points, points};
use crate::questions::{Check, QuestionSet};
use crate::run::Rules;
use rows::{FIRST_PROMPT, fits, read};

const SET: Published = Published {
    name: "prbench-finance",
    host: Host::HuggingFace,
    repository: "ScaleAI/PRBench",
    commit: "01947c6ef913df518e6e52626a7b29f132b12d4f",
    file: "data/finance_hard-00000-of-00001.parquet",
    sha256: "5218eeb81834b8d0786b0b1ee414dbf7f563fcd01f355420d48376614af04b2a",
};

const METRICS: &[Metric] = &[
    // Only the mean is clipped: an answer may score below 0.
    Metric {
        key: "clipped",
        title: "Clipped score",
        value: |rubric, verdicts| Some(earned(verdicts)? / most_points(rubric)),
        least: |rubric| fewest_points(rubric) / most_points(rubric),
    },
    Metric {
        key: "normalised",
        title: "Normalised score",
        value: normalised,
        least: |_| 0.0,
    },
];

pub struct PrBench;

#[async_trait]
impl Benchmark for PrBench {
    fn kind(&self) -> &'static str {
        "prbench-finance"
    }

    fn title(&self) -> &'static str {
        "PRBench"
    }

    fn set_names(&self) -> Vec<&'static str> {
        vec![SET.name]
    }

    async fn questions(&self, _: &str, _: Generate, env: &Env) -> Result<QuestionSet, InputError> {
        download(&SET, env).await
    }

    fn layout(&self) -> Option<Layout> {
        Some(Layout {
            key: FIRST_PROMPT,
            fits,
            read,
        })
    }

    fn rules(&self) -> Rules {
        closed_book("")
    }

    fn scorer(&self) -> Scorer {
        Scorer::JuryAndPublisher {
            score: |results| metrics::scores(results, Self.title(), METRICS),
        }
    }
}

fn earned(verdicts: &[Judged]) -> Option<f64> {
    let earned = |judged: &Judged| Some(points(&judged.check, judged.passed?));
    verdicts.iter().map(earned).sum()
}

/// The points of an answer that has every fault and no merit.
fn fewest_points(rubric: &[Check]) -> f64 {
    rubric.iter().map(|check| points(check, false)).sum()
}

fn normalised(rubric: &[Check], verdicts: &[Judged]) -> Option<f64> {
    let fewest = fewest_points(rubric);
    Some((earned(verdicts)? - fewest) / (most_points(rubric) - fewest))
}
