//! One row for each episode, safe to open in a spreadsheet.

use super::name_of;
use crate::base::text::inert;
use crate::grading::scoreboard::{EpisodeReport, ModelReport, Report};

const COLUMNS: usize = 18;
const HEADER: [&str; COLUMNS] = [
    "run",
    "model",
    "question",
    "category",
    "trial",
    "status",
    "reason",
    "partial_credit",
    "all_pass",
    "turns",
    "tool_calls",
    "input_tokens",
    "output_tokens",
    "cost_usd",
    "latency_ms",
    "model_complete",
    "model_lowest",
    "model_highest",
];

pub fn write(report: &Report) -> anyhow::Result<String> {
    let mut table = csv::Writer::from_writer(Vec::new());
    table.write_record(HEADER)?;
    for model in &report.models {
        for episode in &model.episodes {
            table.write_record(row(&report.runs[model.run].run, model, episode))?;
        }
    }
    let text = String::from_utf8(table.into_inner()?)?;
    Ok(text.trim_end().to_owned())
}

fn row(run: &str, model: &ModelReport, episode: &EpisodeReport) -> [String; COLUMNS] {
    [
        inert(run),
        inert(&model.model),
        inert(&episode.question),
        inert(episode.category.as_deref().unwrap_or("")),
        episode.trial.to_string(),
        name_of(episode.status),
        name_of(episode.reason),
        cell(episode.partial_credit),
        cell(episode.all_pass),
        cell(episode.known_turns),
        cell(episode.tool_calls),
        cell(episode.tokens.input),
        cell(episode.tokens.output),
        cell(episode.cost_usd),
        cell(episode.latency_ms.map(|ms| ms.round().abs())),
        model.complete.to_string(),
        cell(model.partial_credit.lowest),
        cell(model.partial_credit.highest),
    ]
}

fn cell(value: Option<impl ToString>) -> String {
    value.map(|value| value.to_string()).unwrap_or_default()
}
