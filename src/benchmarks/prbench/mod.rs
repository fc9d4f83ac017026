//! Scale AI's PRBench: the last turn of a professional's conversation, graded for merits and faults.

mod rows;

use super::benchmark::Layout;
use super::jury_scored::JuryScored;
use super::metrics::{self, Metric};
use super::prompts::closed_book;
use super::published::{Host, Published};
use crate::grading::Judged;
use crate::grading::jury::score::{most_points, points};
use crate::questions::Check;
use rows::{FIRST_PROMPT, fits, read};

const TITLE: &str = "PRBench";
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

pub const BENCHMARK: JuryScored = JuryScored {
    title: TITLE,
    set: SET,
    layout: Layout {
        key: FIRST_PROMPT,
        fits,
        read,
    },
    rules: || closed_book(""),
    score: |results| metrics::scores(results, TITLE, METRICS),
};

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
