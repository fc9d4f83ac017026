//! Tables with a row for each episode, check, turn or call, safe to open in a spreadsheet.

use super::name_of;
use crate::base::error::InputError;
use crate::base::text::inert;
use crate::grading::scoreboard::slices::Slices;
use crate::grading::scoreboard::{EpisodeReport, ModelReport, Report};
use crate::grading::{Results, Scored, Status};
use crate::store::Summary;

/// What each row of a table is.
#[derive(Clone, Copy, Default, clap::ValueEnum)]
pub enum Rows {
    #[default]
    Episodes,
    Checks,
    Turns,
    Calls,
}

/// Every table starts with these, by which they can be joined.
const KEY_COLUMNS: &str = "run,model,question,category,trial";
const EPISODE_COLUMNS: &str = "status,reason,partial_credit,all_pass,turns,tool_calls,input_tokens,\
    output_tokens,cost_usd,latency_ms,model_complete,model_lowest,model_highest";
const CHECK_COLUMNS: &str =
    "status,check,criteria,kind,severity,dealbreaker,passed,overruled_by,answer";
const TURN_COLUMNS: &str = "turn,tool_calls,input_tokens,output_tokens,cache_read_tokens,\
    reasoning_tokens,cost_usd,model_ms,tools_ms,wait_ms,stop,text,answer";
const CALL_COLUMNS: &str =
    "turn,call,tool,arguments,is_error,latency_ms,wait_ms,result_characters,error";

type Row = Vec<String>;

/// With `slices`, their tag is the last column.
pub fn write(
    report: &Report,
    runs: &[Results],
    rows: Rows,
    slices: Option<&Slices>,
) -> anyhow::Result<String> {
    let gradings = runs.iter().filter_map(|results| results.grading.as_ref());
    let seats = gradings
        .map(|grading| grading.judges.len())
        .max()
        .unwrap_or(0);
    let mut table = csv::Writer::from_writer(Vec::new());
    let mut titles = header(rows, seats);
    titles.extend(slices.map(|slices| tag_title(&slices.column, &titles)));
    table.write_record(titles)?;
    let agents = runs
        .iter()
        .flat_map(|results| 0..results.run.manifest.agents.len());
    for (model, agent) in report.models.iter().zip(agents) {
        let results = &runs[model.run];
        for (episode, scored) in model.episodes.iter().zip(results.of_agent(agent)) {
            let key = key(&report.runs[model.run].run, model, episode);
            let question = results.run.question(scored.id);
            let tag = slices.map(|slices| text(slices.value_of(question)));
            let found = match rows {
                Rows::Episodes => vec![episode_row(model, episode)],
                Rows::Checks => check_rows(results, scored, seats),
                Rows::Turns => turn_rows(results, scored)?,
                Rows::Calls => call_rows(results, scored)?,
            };
            for row in found {
                table.write_record(key.iter().chain(&row).chain(&tag))?;
            }
        }
    }
    let written = String::from_utf8(table.into_inner()?)?;
    Ok(written.trim_end_matches('\n').to_owned())
}

fn header(rows: Rows, seats: usize) -> Row {
    let own = match rows {
        Rows::Episodes => EPISODE_COLUMNS,
        Rows::Checks => CHECK_COLUMNS,
        Rows::Turns => TURN_COLUMNS,
        Rows::Calls => CALL_COLUMNS,
    };
    let mut titles: Row = KEY_COLUMNS
        .split(',')
        .chain(own.split(','))
        .map(str::to_owned)
        .collect();
    if let Rows::Checks = rows {
        for seat in 1..=seats {
            titles.extend(["judge", "vote", "reason"].map(|title| format!("{title}_{seat}")));
        }
    }
    titles
}

/// Programs that read a table need its titles to differ.
fn tag_title(tag: &str, others: &[String]) -> String {
    if others.iter().any(|title| title.eq_ignore_ascii_case(tag)) {
        format!("tag_{tag}")
    } else {
        inert(tag)
    }
}

fn key(run: &str, model: &ModelReport, episode: &EpisodeReport) -> Row {
    vec![
        inert(run),
        inert(&model.model),
        inert(&episode.question),
        text(episode.category.as_deref()),
        episode.trial.to_string(),
    ]
}

fn episode_row(model: &ModelReport, episode: &EpisodeReport) -> Row {
    vec![
        name_of(episode.status),
        name_of(episode.reason),
        cell(episode.partial_credit),
        cell(episode.all_pass),
        cell(episode.known_turns),
        cell(episode.tool_calls),
        cell(episode.tokens.input),
        cell(episode.tokens.output),
        cell(episode.cost_usd),
        milliseconds(episode.latency_ms),
        model.complete.to_string(),
        cell(model.partial_credit.lowest),
        cell(model.partial_credit.highest),
    ]
}

/// An episode without an answer has its rows too, so that the scores can be worked out from them.
fn check_rows(results: &Results, episode: &Scored, seats: usize) -> Vec<Row> {
    let Some(grading) = &results.grading else {
        return Vec::new();
    };
    let status = episode.status();
    let mut rows = Vec::new();
    for (index, check) in grading.rubrics[episode.id.question].iter().enumerate() {
        let judged = episode.checks.get(index);
        let passed = match judged {
            Some(judged) => judged.passed,
            None => (status == Status::Limit).then_some(false),
        };
        let overrule = judged.and_then(|judged| judged.overrule.as_ref());
        let mut row = vec![
            name_of(status),
            (index + 1).to_string(),
            inert(&check.criteria),
            name_of(check.kind),
            check.severity.to_string(),
            check.dealbreaker.to_string(),
            cell(passed),
            text(overrule.map(|overrule| overrule.by.as_str())),
            text(episode.summary.answer()),
        ];
        for seat in 0..seats {
            let verdict = judged.and_then(|judged| judged.votes.get(seat)?.as_ref());
            row.push(text(
                grading.judges.get(seat).map(|judge| judge.name.as_str()),
            ));
            row.push(name_of(verdict.map(|verdict| verdict.vote)));
            row.push(text(verdict.map(|verdict| verdict.reason.as_str())));
        }
        rows.push(row);
    }
    rows
}

/// Tokens and cost include the model calls of the turn's tools.
fn turn_rows(results: &Results, episode: &Scored) -> Result<Vec<Row>, InputError> {
    let trajectory = results.run.trajectory(episode.id)?;
    let summary = Summary::of(&trajectory);
    // An outside agent's turns are its calls as we saw them, without the model's work between them.
    let is_ours = !trajectory.start.outside;
    let mut rows = Vec::new();
    for (index, turn) in trajectory.turns.iter().enumerate() {
        let mut spend = turn.reply.spend();
        for ask in turn.calls.iter().flat_map(|call| &call.asks) {
            if let Some((reply, _)) = &ask.reply {
                spend += reply.spend();
            }
        }
        let usage = spend.usage().filter(|_| is_ours);
        let timing = summary.timings.get(index);
        let is_last = index + 1 == trajectory.turns.len();
        rows.push(vec![
            (index + 1).to_string(),
            turn.reply.calls.len().to_string(),
            cell(usage.map(|usage| usage.input)),
            cell(usage.map(|usage| usage.output)),
            cell(usage.map(|usage| usage.cache_read)),
            cell(usage.map(|usage| usage.reasoning)),
            cell(spend.cost_usd().filter(|_| is_ours)),
            milliseconds(timing.map(|timing| timing.model_ms)),
            milliseconds(timing.and_then(|timing| timing.tools_ms)),
            milliseconds(timing.map(|timing| timing.wait_ms)),
            name_of(turn.reply.stop),
            inert(&turn.reply.text),
            text(summary.answer().filter(|_| is_last)),
        ]);
    }
    Ok(rows)
}

/// The calls that have a result, which are those that reports count.
fn call_rows(results: &Results, episode: &Scored) -> Result<Vec<Row>, InputError> {
    let trajectory = results.run.trajectory(episode.id)?;
    let is_timed = !trajectory.start.untimed;
    let mut rows = Vec::new();
    for (turn_index, turn) in trajectory.turns.iter().enumerate() {
        for (index, (call, state)) in turn.reply.calls.iter().zip(&turn.calls).enumerate() {
            let Some(result) = &state.result else {
                continue;
            };
            rows.push(vec![
                (turn_index + 1).to_string(),
                (index + 1).to_string(),
                inert(&call.name),
                inert(&call.arguments),
                result.is_error.to_string(),
                milliseconds(is_timed.then_some(result.ms)),
                milliseconds(is_timed.then_some(result.wait_ms)),
                result.text.chars().count().to_string(),
                text(result.is_error.then_some(result.text.as_str())),
            ]);
        }
    }
    Ok(rows)
}

fn cell(value: Option<impl ToString>) -> String {
    value.map(|value| value.to_string()).unwrap_or_default()
}

fn text(value: Option<&str>) -> String {
    cell(value.map(inert))
}

fn milliseconds(value: Option<f64>) -> String {
    cell(value.map(|ms| ms.round().abs()))
}
