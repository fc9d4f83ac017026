//! One row for each episode, safe to open in a spreadsheet.

use super::name_of;
use crate::base::text::inert;
use crate::grading::scoreboard::Report;

const HEADER: [&str; 18] = [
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

fn cell(value: Option<impl ToString>) -> String {
    value.map(|value| value.to_string()).unwrap_or_default()
}

pub fn write(report: &Report) -> anyhow::Result<String> {
    let mut table = csv::Writer::from_writer(Vec::new());
    table.write_record(HEADER)?;
    for model in &report.models {
        for it in &model.episodes {
            let names = [
                &report.runs[model.run].run,
                &model.model,
                &it.question,
                it.category.as_deref().unwrap_or(""),
            ]
            .map(inert);
            let outcome = [
                it.trial.to_string(),
                name_of(it.status),
                name_of(it.reason),
                cell(it.partial_credit),
                cell(it.all_pass),
            ];
            let effort = [
                it.turns.to_string(),
                it.tool_calls.to_string(),
                cell(it.tokens.input),
                cell(it.tokens.output),
                cell(it.cost_usd),
                cell(it.latency_ms.map(|ms| ms.round().abs())),
            ];
            let bounds = [
                model.complete.to_string(),
                cell(model.partial_credit.lowest),
                cell(model.partial_credit.highest),
            ];
            table.write_record([&names[..], &outcome, &effort, &bounds].concat())?;
        }
    }
    Ok(String::from_utf8(table.into_inner()?)?
        .trim_end()
        .to_owned())
}
