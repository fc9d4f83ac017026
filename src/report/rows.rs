//! Tables with a row for each episode, check, turn, call or figure, for spreadsheets and programs.

use serde::Serialize;
use serde_json::{Value, json};

use super::audit;
use crate::base::error::InputError;
use crate::base::text::inert;
use crate::grading::scoreboard::slices::Slices;
use crate::grading::scoreboard::{EpisodeReport, ModelReport, Report};
use crate::grading::{Results, Scored, Status};
use crate::store::Summary;

/// What each row of a table is.
#[derive(Clone, Copy, Default, PartialEq, clap::ValueEnum)]
pub enum Rows {
    #[default]
    Episodes,
    Checks,
    Turns,
    Calls,
    Figures,
    /// For programs. A spreadsheet's table of episodes keeps to one line for each.
    #[value(skip)]
    EpisodesWithText,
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
const FIGURE_COLUMNS: &str = "figure,text,start,end,status,url,section,row,column,expression,\
    mistake,source_says";

type Row = Vec<Value>;

macro_rules! row {
    ($($value:expr),* $(,)?) => {
        vec![$(json!($value)),*]
    };
}

#[derive(Serialize)]
pub struct Table {
    columns: Vec<String>,
    rows: Vec<Row>,
}

impl Table {
    /// With `slices`, their tag is the last column.
    pub fn of(
        report: &Report,
        runs: &[Results],
        rows: Rows,
        slices: Option<&Slices>,
    ) -> Result<Self, InputError> {
        let gradings = runs.iter().filter_map(|results| results.grading.as_ref());
        let seats = gradings
            .map(|grading| grading.judges.len())
            .max()
            .unwrap_or(0);
        let mut columns = header(rows, seats);
        columns.extend(slices.map(|slices| tag_title(&slices.column, &columns)));
        let mut all = Vec::new();
        let agents = runs
            .iter()
            .flat_map(|results| 0..results.run.manifest.agents.len());
        for (model, agent) in report.models.iter().zip(agents) {
            let results = &runs[model.run];
            for (episode, scored) in model.episodes.iter().zip(results.of_agent(agent)) {
                let key = key(&report.runs[model.run].run, model, episode);
                let question = results.run.question(scored.id);
                let tag = Vec::from_iter(slices.map(|slices| json!(slices.value_of(question))));
                let found = match rows {
                    Rows::Episodes => vec![episode_row(model, episode)],
                    Rows::EpisodesWithText => {
                        let texts = row![question.question, episode.answer, episode.detail];
                        vec![[episode_row(model, episode), texts].concat()]
                    }
                    Rows::Checks => check_rows(results, scored, seats),
                    Rows::Turns => turn_rows(results, scored)?,
                    Rows::Calls => call_rows(results, scored)?,
                    Rows::Figures => figure_rows(results, scored)?,
                };
                for row in found {
                    all.push([key.clone(), row, tag.clone()].concat());
                }
            }
        }
        Ok(Self { columns, rows: all })
    }

    /// Safe to open in a spreadsheet, and with times in whole milliseconds.
    pub fn to_csv(&self) -> anyhow::Result<String> {
        let mut table = csv::Writer::from_writer(Vec::new());
        table.write_record(self.columns.iter().map(|title| inert(title)))?;
        for row in &self.rows {
            let cells = self.columns.iter().zip(row);
            table.write_record(cells.map(|(title, value)| cell(title, value)))?;
        }
        let written = String::from_utf8(table.into_inner()?)?;
        Ok(written.trim_end_matches('\n').to_owned())
    }
}

fn cell(title: &str, value: &Value) -> String {
    match (value, value.as_f64()) {
        (Value::Null, _) => String::new(),
        (Value::String(text), _) => inert(text),
        (_, Some(ms)) if title.ends_with("_ms") => ms.round().abs().to_string(),
        (_, Some(number)) => number.to_string(),
        (other, None) => other.to_string(),
    }
}

fn header(rows: Rows, seats: usize) -> Vec<String> {
    let own = match rows {
        Rows::Episodes | Rows::EpisodesWithText => EPISODE_COLUMNS,
        Rows::Checks => CHECK_COLUMNS,
        Rows::Turns => TURN_COLUMNS,
        Rows::Calls => CALL_COLUMNS,
        Rows::Figures => FIGURE_COLUMNS,
    };
    let mut titles: Vec<String> = KEY_COLUMNS
        .split(',')
        .chain(own.split(','))
        .map(str::to_owned)
        .collect();
    if rows == Rows::EpisodesWithText {
        titles.extend(["text", "answer", "detail"].map(str::to_owned));
    }
    if rows == Rows::Checks {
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
        tag.to_owned()
    }
}

fn key(run: &str, model: &ModelReport, episode: &EpisodeReport) -> Row {
    row![
        run,
        model.model,
        episode.question,
        episode.category,
        episode.trial
    ]
}

fn episode_row(model: &ModelReport, episode: &EpisodeReport) -> Row {
    row![
        episode.status,
        episode.reason,
        episode.partial_credit,
        episode.all_pass,
        episode.known_turns,
        episode.tool_calls,
        episode.tokens.input,
        episode.tokens.output,
        episode.cost_usd,
        episode.latency_ms,
        model.complete,
        model.partial_credit.lowest,
        model.partial_credit.highest,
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
        let mut row = row![
            status,
            index + 1,
            check.criteria,
            check.kind,
            check.severity,
            check.dealbreaker,
            passed,
            overrule.map(|overrule| &overrule.by),
            episode.summary.answer(),
        ];
        for seat in 0..seats {
            let verdict = judged.and_then(|judged| judged.votes.get(seat)?.as_ref());
            row.extend(row![
                grading.judges.get(seat).map(|judge| &judge.name),
                verdict.map(|verdict| verdict.vote),
                verdict.map(|verdict| &verdict.reason),
            ]);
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
        rows.push(row![
            index + 1,
            turn.reply.calls.len(),
            usage.map(|usage| usage.input),
            usage.map(|usage| usage.output),
            usage.map(|usage| usage.cache_read),
            usage.map(|usage| usage.reasoning),
            spend.cost_usd().filter(|_| is_ours),
            timing.map(|timing| timing.model_ms),
            timing.and_then(|timing| timing.tools_ms),
            timing.map(|timing| timing.wait_ms),
            turn.reply.stop,
            turn.reply.text,
            summary.answer().filter(|_| is_last),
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
            rows.push(row![
                turn_index + 1,
                index + 1,
                call.name,
                call.arguments,
                result.is_error,
                is_timed.then_some(result.ms),
                is_timed.then_some(result.wait_ms),
                result.text.chars().count(),
                result.is_error.then_some(&result.text),
            ]);
        }
    }
    Ok(rows)
}

/// The figures of the answer, as the audit traces them.
fn figure_rows(results: &Results, episode: &Scored) -> Result<Vec<Row>, InputError> {
    if episode.summary.answer().is_none() {
        return Ok(Vec::new());
    }
    let trajectory = results.run.trajectory(episode.id)?;
    let audit = audit::of(results, episode, &trajectory).map_err(InputError)?;
    let mut rows = Vec::new();
    for (number, figure) in (1..).zip(&audit.figures) {
        // Each kind of source has only some of these fields.
        let source = json!(figure.source);
        let mistake = figure.mistake.as_ref();
        rows.push(row![
            number,
            figure.text,
            figure.start,
            figure.end,
            figure.status,
            source["url"],
            source["section"],
            source["row"],
            source["column"],
            source["expression"],
            mistake.map(|mistake| mistake.kind),
            mistake.map(|mistake| &mistake.says),
        ]);
    }
    Ok(rows)
}
