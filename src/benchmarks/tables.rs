//! Tables and curves that a benchmark prepares itself, for the terminal and the viewer alike.

use serde::Serialize;

#[derive(Serialize)]
pub struct ScoreTables {
    pub tables: Vec<ScoreTable>,
    pub curves: Vec<Curve>,
    pub notes: Vec<String>,
}

/// How one episode did, in its benchmark's own terms.
#[derive(Serialize)]
pub struct OwnResult {
    pub outcome: Outcome,
    /// The parts of the answer that a person can read.
    pub replies: Vec<String>,
    pub scores: ScoreTables,
}

#[derive(Serialize)]
pub struct Outcome {
    /// A few words.
    pub text: String,
    /// `None` where the result is a matter of degree.
    pub is_right: Option<bool>,
}

#[derive(Serialize)]
pub struct ScoreTable {
    pub title: String,
    pub header: Vec<String>,
    pub rows: Vec<Vec<String>>,
}

/// Cumulative returns, in percent. Each line has a value for each date.
#[derive(Serialize)]
pub struct Curve {
    pub title: String,
    pub dates: Vec<String>,
    pub lines: Vec<Series>,
}

#[derive(Serialize)]
pub struct Series {
    pub name: String,
    pub values: Vec<f64>,
}
