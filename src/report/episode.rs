//! One episode in full: as data for the viewer and `show --json`, and as text.

use std::ops::Range;

use serde_json::{Value, json};

use super::notes::origin_note;
use super::words::{dollars, duration, episode_name, name_of, or_dash, percent, tokens, yes_or_no};
use super::{Page, Style, audit};
use crate::base::chat::ToolCall;
use crate::base::error::InputError;
use crate::base::stats::group;
use crate::base::text::{clip, counted};
use crate::grading::audit::Audit;
use crate::grading::scoreboard::{EpisodeReport, episode_report};
use crate::grading::{Judged, Results, Scored};
use crate::questions::Question;
use crate::store::{Call, Origin, Trajectory, Turn, Verdict};

/// Characters in the timeline's bar for the longest turn.
const BAR_WIDTH: f64 = 40.0;
/// Characters of each message, unless all are asked for.
const BRIEF: usize = 400;

pub struct Detail<'a> {
    results: &'a Results,
    episode: &'a Scored,
    trajectory: Trajectory,
    audit: Result<Audit, String>,
}

/// `tickmark show`, as text.
pub fn write(details: &[Detail], in_full: bool) -> String {
    let longest = if in_full { usize::MAX } else { BRIEF };
    let mut page = Page::new(Style::Terminal);
    for detail in details {
        detail.write(&mut page, longest);
    }
    page.finish()
}

impl<'a> Detail<'a> {
    pub fn open(results: &'a Results, episode: &'a Scored) -> Result<Self, InputError> {
        let trajectory = results.run.trajectory(episode.id)?;
        let audit = audit::of(results, episode, &trajectory);
        Ok(Self {
            results,
            episode,
            trajectory,
            audit,
        })
    }

    /// Where each audited figure stands in the answer, in characters.
    pub fn figure_spans(&self) -> Vec<Range<usize>> {
        let figures = self.audit.iter().flat_map(|audit| &audit.figures);
        figures.map(|figure| figure.start..figure.end).collect()
    }

    fn judges(&self) -> Vec<&str> {
        let Some(grading) = &self.results.grading else {
            return Vec::new();
        };
        grading
            .judges
            .iter()
            .map(|judge| judge.name.as_str())
            .collect()
    }

    /// What was said to the model after `turns` turns.
    fn notices(&self, turns: usize) -> Vec<&str> {
        let mut notices = Vec::new();
        for (after, text) in &self.trajectory.notices {
            if *after == turns {
                notices.push(text.as_str());
            }
        }
        for cut in &self.trajectory.cuts {
            if cut.after == turns {
                notices.push(cut.notice.as_str());
            }
        }
        notices
    }

    fn retries(&self, turn: usize) -> Vec<&str> {
        self.trajectory
            .retries
            .iter()
            .filter(|(number, _)| *number as usize == turn)
            .map(|(_, message)| message.as_str())
            .collect()
    }

    /// The episode's entry in the report, and all that happened in it. Tool results are cut at
    /// `longest` characters.
    pub fn to_json(&self, longest: usize) -> Value {
        let run = &self.results.run;
        let question = run.question(self.episode.id);
        let audit = self.audit.as_ref().ok();
        let steps: Vec<Value> = (1..)
            .zip(&self.trajectory.turns)
            .map(|(number, turn)| self.turn_json(number, turn, longest))
            .collect();

        let mut detail = json!(episode_report(self.results, self.episode));
        detail["model"] = json!(run.agent(self.episode.id).name);
        detail["text"] = json!(question.question);
        if !question.history.is_empty() {
            detail["history"] = json!(question.history);
        }
        if let Some(context) = &question.context {
            detail["context"] = json!(context);
        }
        detail["as_of"] = json!(run.manifest.settings.as_of(question));
        detail["system"] = json!(self.trajectory.start.system);
        detail["opening"] = json!(self.notices(0));
        detail["answer"] = json!(self.episode.summary.answer());
        detail["judges"] = json!(self.judges());
        detail["checks"] = json!(self.episode.checks);
        detail["timed"] = json!(!self.trajectory.start.untimed);
        detail["steps"] = Value::Array(steps);
        detail["audit"] = json!(audit);
        detail["audit_error"] = json!(self.audit.as_ref().err());
        detail["failed_checks"] = json!(audit.map(|audit| audit.failed_checks(self.episode)));
        detail
    }

    fn turn_json(&self, number: usize, turn: &Turn, longest: usize) -> Value {
        let [model_ms, tools_ms, wait_ms] = times(turn);
        let mut calls = Vec::new();
        for (call, state) in turn.reply.calls.iter().zip(&turn.calls) {
            calls.push(call_json(call, state, longest));
        }
        json!({
            "text": turn.reply.text,
            "reasoning": turn.reply.reasoning,
            "stop": turn.reply.stop,
            "usage": turn.reply.usage,
            "calls": calls,
            "model_ms": model_ms,
            "tools_ms": tools_ms,
            "wait_ms": wait_ms,
            "notices": self.notices(number),
            "retries": self.retries(number),
        })
    }

    fn write(&self, page: &mut Page, longest: usize) {
        let run = &self.results.run;
        let report = episode_report(self.results, self.episode);
        page.heading(&format!("=== {} ===", episode_name(run, self.episode.id)));
        write_question(page, run.question(self.episode.id), longest);
        if let Some(origin @ Origin::Fork { .. }) = &run.manifest.origin {
            page.line(format!("Note: {}", origin_note(origin)));
        }
        write_status(page, &report);
        self.write_score(page, &report);
        if !self.trajectory.start.untimed {
            write_timeline(page, &self.trajectory.turns);
        }
        self.write_notices(page, 0, longest);
        for (number, turn) in (1..).zip(&self.trajectory.turns) {
            self.write_turn(page, number, turn, longest);
        }
        let Some(answer) = self.episode.summary.answer() else {
            return;
        };
        page.heading("Answer");
        page.indented(1, answer);
        for (number, judged) in (1..).zip(&self.episode.checks) {
            self.write_check(page, number, judged);
        }
        match &self.audit {
            Ok(audit) => audit::write_episode(page, "Audit", audit, self.episode),
            Err(cause) => page.heading(&format!("No audit: {cause}")),
        }
    }

    fn write_score(&self, page: &mut Page, report: &EpisodeReport) {
        let Some(score) = self.episode.score else {
            return;
        };
        let partial_credit = match report.partial_credit {
            Some(credit) => percent(Some(credit)),
            None => format!(
                "unscored (incomplete: {} to {})",
                percent(Some(score.partial_credit.low)),
                percent(Some(score.partial_credit.high))
            ),
        };
        let all_pass = report.all_pass.map_or("unscored".into(), yes_or_no);
        page.line(format!(
            "Partial Credit: {partial_credit}. All-Pass: {all_pass}."
        ));
    }

    fn write_turn(&self, page: &mut Page, number: usize, turn: &Turn, longest: usize) {
        page.heading(&format!("Turn {number}"));
        for message in self.retries(number) {
            page.indented(1, format!("retried: {}", clip(message, longest)));
        }
        let reply = &turn.reply;
        if !reply.reasoning.is_empty() {
            page.indented(1, format!("reasoning: {}", clip(&reply.reasoning, longest)));
        }
        page.indented(1, clip(&reply.text, longest));
        for (call, state) in reply.calls.iter().zip(&turn.calls) {
            let arguments = clip(&call.arguments, longest);
            page.indented(1, format!("→ {} {arguments}", call.name));
            match &state.result {
                Some(result) => page.indented(3, clip(&result.text, longest)),
                None => page.indented(3, "(not run)"),
            }
        }
        self.write_notices(page, number, longest);
    }

    fn write_notices(&self, page: &mut Page, turns: usize, longest: usize) {
        for text in self.notices(turns) {
            page.indented(1, format!("← {}", clip(text, longest)));
        }
    }

    fn write_check(&self, page: &mut Page, number: usize, judged: &Judged) {
        let check = &judged.check;
        let ruling = match judged.passed {
            Some(true) => "PASS",
            Some(false) => "FAIL",
            None => "UNGRADED",
        };
        let mut weight = if check.is_penalty() {
            format!("a fault to avoid, penalty {}", -check.severity)
        } else {
            format!("severity {}", check.severity)
        };
        if check.dealbreaker {
            weight += ", dealbreaker";
        }
        page.heading(&format!("Check {number}: {ruling} ({weight})"));
        page.indented(1, &check.criteria);
        if check.kind.needs_judge() {
            for (judge, verdict) in self.judges().iter().zip(&judged.votes) {
                page.indented(2, format!("{judge}: {}", or_dash(verdict.as_ref(), vote)));
            }
        } else {
            let verdict = or_dash(judged.votes.iter().flatten().next(), vote);
            page.indented(2, format!("{}: {verdict}", name_of(check.kind)));
        }
        if let Some(overrule) = &judged.overrule {
            let day = overrule.at.date_naive();
            let line = format!("overruled by {} on {day}: {}", overrule.by, overrule.reason);
            page.indented(2, line);
        }
    }
}

fn call_json(call: &ToolCall, state: &Call, longest: usize) -> Value {
    let result = state.result.as_ref().map(|result| {
        let mut fields = json!({
            "text": clip(&result.text, longest),
            "is_error": result.is_error,
            "ms": result.ms,
            "wait_ms": result.wait_ms,
            "after_ms": result.after_ms,
        });
        let length = result.text.chars().count();
        if length > longest {
            fields["cut"] = json!({"to": longest, "from": length});
        }
        fields
    });
    let mut model_calls = Vec::new();
    for ask in &state.asks {
        if let Some((reply, timing)) = &ask.reply {
            model_calls.push(json!({"usage": reply.usage, "ms": timing.ms}));
        }
    }
    json!({
        "name": call.name,
        "arguments": call.arguments,
        "result": result,
        "model_calls": model_calls,
    })
}

fn write_question(page: &mut Page, question: &Question, longest: usize) {
    for exchange in &question.history {
        page.indented(1, format!("User: {}", clip(&exchange.prompt, longest)));
        page.indented(1, format!("Assistant: {}", clip(&exchange.reply, longest)));
    }
    if let Some(context) = &question.context {
        page.indented(1, format!("Context: {}", clip(context, longest)));
    }
    page.indented(1, &question.question);
}

fn write_status(page: &mut Page, report: &EpisodeReport) {
    let mut status = name_of(report.status);
    if let Some(reason) = report.reason {
        status += &format!(" ({})", name_of(reason));
    }
    page.heading(&format!(
        "Status: {status}, {}, input tokens {}, output tokens {}, cost {}",
        report
            .known_turns
            .map_or("turns unknown".to_owned(), |turns| counted(turns, "turn")),
        tokens(report.tokens.input),
        tokens(report.tokens.output),
        dollars(report.cost_usd)
    ));
    if let Some(detail) = &report.detail {
        page.indented(1, detail);
    }
}

fn write_timeline(page: &mut Page, turns: &[Turn]) {
    // Never zero, since the bars are divided by it.
    let longest_ms = turns
        .iter()
        .map(|turn| times(turn).iter().sum())
        .fold(1e-3, f64::max);
    let mut rows = Vec::new();
    for (index, turn) in turns.iter().enumerate() {
        let mut row = vec![(index + 1).to_string()];
        let mut bar = String::new();
        for (ms, mark) in times(turn).into_iter().zip(["█", "▒", "·"]) {
            row.push(duration(ms));
            bar += &mark.repeat((ms / longest_ms * BAR_WIDTH).round() as usize);
        }
        row.push(bar);
        row.push(tools_called(turn));
        rows.push(row);
    }
    let header = ["Turn", "Model █", "Tools ▒", "Waiting ·", "", "Calls"];
    page.table("Timeline", header, rows);
}

/// The milliseconds that a turn spent in the model, in tools, and waiting.
fn times(turn: &Turn) -> [f64; 3] {
    let tools = turn.tools();
    [turn.model.ms, tools.ms, turn.model.wait_ms + tools.wait_ms]
}

fn tools_called(turn: &Turn) -> String {
    let mut names = Vec::new();
    for (name, calls) in group(&turn.reply.calls, |call| call.name.as_str()) {
        names.push(match calls.len() {
            1 => name.to_owned(),
            count => format!("{name} ×{count}"),
        });
    }
    names.join(", ")
}

fn vote(verdict: &Verdict) -> String {
    if verdict.declined {
        format!("abstained (counts as correct). {}", verdict.reason)
    } else {
        format!("{}. {}", name_of(verdict.vote), verdict.reason)
    }
}
