//! The viewer: one page, which gets its data from a server on loopback or carries it inside.

mod formula;
mod markdown;
mod review;
mod server;

use std::path::PathBuf;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use ring::digest::{SHA256, digest};
use serde_json::{Map, Value, json};

use super::episode::Detail;
use super::notes::notes;
use super::own_scores;
use crate::agent::tools::research_tool_names;
use crate::base::error::InputError;
use crate::base::text::{clip, fill};
use crate::grading::scoreboard::Report;
use crate::grading::standings::standings;
use crate::grading::{Results, Scored};
pub use review::ReviewServer;
pub use server::serve;

const PAGE: &str = include_str!("assets/page.html");
const STYLE: &str = concat!(
    include_str!("assets/style.css"),
    include_str!("assets/markdown.css")
);
const SCRIPT: &str = concat!(
    include_str!("assets/dom.js"),
    include_str!("assets/markdown.js"),
    include_str!("assets/charts.js"),
    include_str!("assets/overview.js"),
    include_str!("assets/episodes.js"),
    include_str!("assets/episode.js"),
    include_str!("assets/app.js")
);
/// Characters of each tool result in a file that is meant to be sent.
const RESULT_IN_FILE: usize = 6_000;
/// Characters of each question in the overview.
const QUESTION_IN_OVERVIEW: usize = 600;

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

    fn overview(&self, runs: &[Results]) -> Value {
        let report = Report::of(runs);
        let own_scores = own_scores::by_benchmark(runs, |scores| json!(scores.tables));
        let mut overview = json!({
            "notes": notes(&report),
            "standings": standings(runs, &report),
            "report": report,
            "tools": research_tool_names(),
            "questions": runs.iter().map(question_texts).collect::<Vec<_>>(),
            "own_scores": own_scores.keys().collect::<Vec<_>>(),
        });
        for (benchmark, tables) in own_scores {
            overview[benchmark] = tables;
        }
        overview
    }

    /// One file with every episode in it.
    pub fn html(&self, runs: &[Results]) -> Result<String, InputError> {
        let mut data = vec![embed("overview", &self.overview(runs))];
        for (model, (results, agent)) in models(runs).enumerate() {
            for (index, episode) in results.of_agent(agent).into_iter().enumerate() {
                let detail = episode_json(results, episode, RESULT_IN_FILE)?;
                data.push(embed(&format!("episode-{model}-{index}"), &detail));
            }
        }
        Ok(page(&data.concat()))
    }
}

/// All that an episode's page shows. Tool results are cut at `longest` characters.
fn episode_json(results: &Results, episode: &Scored, longest: usize) -> Result<Value, InputError> {
    let detail = Detail::open(results, episode)?;
    let mut fields = detail.to_json(longest);
    if let Some(answer) = episode.summary.answer() {
        fields["markdown"] = json!(markdown::render(answer, &detail.figure_spans()));
    }
    Ok(fields)
}

/// By the question's id.
fn question_texts(results: &Results) -> Map<String, Value> {
    let mut texts = Map::new();
    for question in &results.run.set.questions {
        let text = clip(&question.question, QUESTION_IN_OVERVIEW);
        texts.insert(question.id.clone(), json!(text));
    }
    texts
}

/// Each model's run and agent, in the report's order.
fn models(runs: &[Results]) -> impl Iterator<Item = (&Results, usize)> {
    runs.iter().flat_map(|results| {
        (0..results.run.manifest.agents.len()).map(move |agent| (results, agent))
    })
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
