//! The viewer: one page, which gets its data from a server on loopback or carries it inside.

mod formula;
mod markdown;
mod overview;
mod review;
mod server;

use std::path::PathBuf;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use ring::digest::{SHA256, digest};
use serde_json::{Value, json};

use super::episode::Detail;
use super::failures;
use crate::base::error::InputError;
use crate::base::text::fill;
use crate::benchmarks;
use crate::grading::failures::Failures;
use crate::grading::trend::Trend;
use crate::grading::{Results, Scored};
use overview::models;
pub use review::ReviewServer;
pub use server::serve;

const PAGE: &str = include_str!("assets/page.html");
const STYLE: &str = concat!(
    include_str!("assets/style.css"),
    include_str!("assets/markdown.css"),
    include_str!("assets/phone.css")
);
/// One script, whose files share their names. `app.js` starts it.
const SCRIPT: &str = concat!(
    include_str!("assets/dom.js"),
    include_str!("assets/format.js"),
    include_str!("assets/patch.js"),
    include_str!("assets/data.js"),
    include_str!("assets/links.js"),
    include_str!("assets/markdown.js"),
    include_str!("assets/charts.js"),
    include_str!("assets/scatter.js"),
    include_str!("assets/verdict.js"),
    include_str!("assets/failures.js"),
    include_str!("assets/trend.js"),
    include_str!("assets/own_scores.js"),
    include_str!("assets/scores.js"),
    include_str!("assets/effort.js"),
    include_str!("assets/overview.js"),
    include_str!("assets/episodes.js"),
    include_str!("assets/answer.js"),
    include_str!("assets/rubric.js"),
    include_str!("assets/timeline.js"),
    include_str!("assets/episode.js"),
    include_str!("assets/status.js"),
    include_str!("assets/theme.js"),
    include_str!("assets/app.js"),
);
/// Characters of each tool result in a file that is meant to be sent.
const RESULT_IN_FILE: usize = 6_000;

/// Runs, and how to look at them.
#[derive(Clone)]
pub struct RunSelection {
    pub paths: Vec<PathBuf>,
    pub grading: Option<String>,
}

impl RunSelection {
    pub fn open(&self) -> Result<Vec<Results>, InputError> {
        self.paths
            .iter()
            .map(|path| Results::open(path, self.grading.as_deref()))
            .collect()
    }

    fn overview(&self, runs: &[Results]) -> Result<Value, InputError> {
        let mut overview = overview::to_json(runs);
        if runs.len() > 1 {
            overview["trend"] = json!(Trend::of(self.open()?));
        }
        Ok(overview)
    }

    /// One file with every episode in it.
    pub fn html(&self, runs: &[Results]) -> Result<String, InputError> {
        let mut data = vec![
            embed("overview", &self.overview(runs)?),
            embed("failures", &failures_json(runs)),
        ];
        for (model, (results, agent)) in models(runs).enumerate() {
            for (index, episode) in results.of_agent(agent).into_iter().enumerate() {
                let detail = episode_json(results, episode, RESULT_IN_FILE)?;
                data.push(embed(&format!("episode-{model}-{index}"), &detail));
            }
        }
        Ok(page(&data.concat()))
    }
}

/// Null for a run without rubric scores.
fn failures_json(runs: &[Results]) -> Value {
    // The page has links in place of commands.
    let no_command = |_| String::new();
    let of_run = |results: &Results| {
        let failures = Failures::of(results, None).ok()?;
        Some(failures::to_json(&results.run, &failures, &no_command))
    };
    json!({"runs": Vec::from_iter(runs.iter().map(of_run))})
}

/// All that an episode's page shows. Tool results are cut at `longest` characters.
fn episode_json(results: &Results, episode: &Scored, longest: usize) -> Result<Value, InputError> {
    let detail = Detail::open(results, episode)?;
    let mut fields = detail.to_json(longest);
    if let Some(result) = benchmarks::own_result(results, episode)? {
        fields["own_result"] = json!(result);
    } else if let Some(answer) = episode.summary.answer() {
        fields["markdown"] = json!(markdown::render(answer, &detail.figure_spans()));
    }
    Ok(fields)
}

/// With no `<` in it, no text can end the element or open a comment.
fn embed(id: &str, data: &Value) -> String {
    format!(
        "<script type=\"application/json\" id=\"{id}\">{}</script>\n",
        data.to_string().replace('<', "\\u003c")
    )
}

/// The page runs only the script whose hash it names, and loads nothing from anywhere else.
fn page(data: &str) -> String {
    let hash = STANDARD.encode(digest(&SHA256, SCRIPT.as_bytes()));
    fill(PAGE, |name| match name {
        "style" => Some(STYLE.into()),
        "script" => Some(SCRIPT.into()),
        "hash" => Some(hash.as_str().into()),
        "data" => Some(data.into()),
        _ => None,
    })
}
