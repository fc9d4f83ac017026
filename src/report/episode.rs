//! One episode in full: as data for the viewer and `show --json`, and as text.

use serde_json::{Value, json};

use super::words::{dollars, duration, name_of, or_dash, percent, tokens};
use super::{Page, audit};
use crate::base::error::InputError;
use crate::base::text::{clip, counted};
use crate::grading::audit::Audit;
use crate::grading::scoreboard::episode_report;
use crate::grading::{Results, Scored};
use crate::store::{Trajectory, Turn};

const BAR: f64 = 40.0;
/// Characters of each message, unless all are asked for.
const BRIEF: usize = 400;

pub struct Detail<'a> {
    results: &'a Results,
    episode: &'a Scored,
    trajectory: Trajectory,
    audit: Result<Audit, String>,
}

impl<'a> Detail<'a> {
    pub fn open(results: &'a Results, episode: &'a Scored) -> Result<Self, InputError> {
        let trajectory = results.run.trajectory(episode.id)?;
        let checks: Vec<_> = episode
            .checks
            .iter()
            .map(|judged| judged.check.clone())
            .collect();
        let audit =
            Audit::of(&trajectory, &results.run.bodies(), &checks).map_err(|fault| fault.message);
        Ok(Self {
            results,
            episode,
            trajectory,
            audit,
        })
    }

    fn judges(&self) -> Vec<&str> {
        self.results
            .grading
            .iter()
            .flat_map(|grading| &grading.judges)
            .map(|judge| judge.name.as_str())
            .collect()
    }

    /// What was said to the model after `turns` turns.
    fn notices(&self, turns: usize) -> Vec<&str> {
        let cuts = self
            .trajectory
            .cuts
            .iter()
            .filter(|cut| cut.after == turns)
            .map(|cut| cut.notice.as_str());
        self.trajectory
            .notices
            .iter()
            .filter(|(after, _)| *after == turns)
            .map(|(_, text)| text.as_str())
            .chain(cuts)
            .collect()
    }

    fn retries(&self, turn: usize) -> Vec<&str> {
        self.trajectory
            .retries
            .iter()
            .filter(|(number, _)| *number as usize == turn)
            .map(|(_, message)| message.as_str())
            .collect()
    }

    /// Tool results are cut at `longest` characters.
    pub fn to_json(&self, longest: usize) -> Value {
        let (run, id, start) = (&self.results.run, self.episode.id, &self.trajectory.start);
        let turn = |(number, turn): (usize, &Turn)| {
            let calls = turn.reply.calls.iter().zip(&turn.calls).map(|(call, state)| {
                let result = state.result.as_ref().map(|it| json!({"text": clip(&it.text, longest), "is_error": it.is_error, "ms": it.ms, "wait_ms": it.wait_ms, "after_ms": it.after_ms}));
                let asked: Vec<Value> = state.asks.iter().filter_map(|ask| ask.reply.as_ref()).map(|(reply, timing)| json!({"usage": reply.usage, "ms": timing.ms})).collect();
                json!({"name": call.name, "arguments": call.arguments, "result": result, "model_calls": asked})
            });
            let tools = turn.tools();
            json!({
                "text": turn.reply.text, "reasoning": turn.reply.reasoning, "stop": turn.reply.stop, "usage": turn.reply.usage, "calls": calls.collect::<Vec<_>>(),
                "model_ms": turn.model.ms, "tools_ms": tools.ms, "wait_ms": turn.model.wait_ms + tools.wait_ms, "notices": self.notices(number), "retries": self.retries(number),
            })
        };
        let mut detail = json!(episode_report(self.results, self.episode));
        let own = json!({
            "model": run.agent(id).name, "text": run.question(id).question, "as_of": run.manifest.settings.as_of(run.question(id)), "system": start.system, "opening": self.notices(0),
            "answer": self.episode.summary.answer(), "judges": self.judges(), "checks": self.episode.checks, "timed": !start.untimed,
            "steps": (1..).zip(&self.trajectory.turns).map(turn).collect::<Vec<_>>(),
            "audit": self.audit.as_ref().ok(), "audit_error": self.audit.as_ref().err(),
            "failed_checks": self.audit.as_ref().ok().map(|audit| audit.failed_checks(self.episode)),
        });
        own.as_object()
            .into_iter()
            .flatten()
            .for_each(|(name, value)| detail[name] = value.clone());
        detail
    }

    pub fn write(&self, page: &mut Page, in_full: bool) {
        let (run, id, row) = (
            &self.results.run,
            self.episode.id,
            episode_report(self.results, self.episode),
        );
        page.heading(&format!(
            "=== {} · {} · trial {} ===",
            row.question,
            run.agent(id).name,
            row.trial
        ));
        page.indented(1, &run.question(id).question);
        let ending = row
            .reason
            .map(|reason| format!(" ({})", name_of(reason)))
            .unwrap_or_default();
        page.heading(&format!(
            "Status: {}{ending}, {}, input tokens {}, output tokens {}, cost {}",
            name_of(row.status),
            counted(row.turns, "turn"),
            tokens(row.tokens.input),
            tokens(row.tokens.output),
            dollars(row.cost_usd)
        ));
        page.indented(1, row.detail.unwrap_or_default());
        if let Some(score) = self.episode.score {
            let possible = format!(
                "unscored (incomplete: {} to {})",
                percent(Some(score.partial_credit.low)),
                percent(Some(score.partial_credit.high))
            );
            let all_pass = row
                .all_pass
                .map_or("unscored", |passed| if passed { "yes" } else { "no" });
            page.line(format!(
                "Partial Credit: {}. All-Pass: {all_pass}.",
                row.partial_credit
                    .map_or(possible, |credit| percent(Some(credit)))
            ));
        }
        self.timeline(page);
        self.notices(0).iter().for_each(|text| {
            page.indented(
                1,
                format!("← {}", clip(text, if in_full { usize::MAX } else { BRIEF })),
            )
        });
        (1..)
            .zip(&self.trajectory.turns)
            .for_each(|(number, turn)| {
                self.turn(page, number, turn, if in_full { usize::MAX } else { BRIEF })
            });
        if let Some(answer) = self.episode.summary.answer() {
            page.heading("Answer");
            page.indented(1, answer);
            self.rubric(page);
            match &self.audit {
                Ok(audit) => audit::write_episode(page, "Audit", audit, self.episode),
                Err(cause) => page.heading(&format!("No audit: {cause}")),
            }
        }
    }

    fn timeline(&self, page: &mut Page) {
        let parts = |turn: &Turn| {
            [
                turn.model.ms,
                turn.tools().ms,
                turn.model.wait_ms + turn.tools().wait_ms,
            ]
        };
        let longest = self
            .trajectory
            .turns
            .iter()
            .map(|turn| parts(turn).iter().sum())
            .fold(1e-3, f64::max);
        let rows = (1..)
            .zip(&self.trajectory.turns)
            .filter(|_| !self.trajectory.start.untimed)
            .map(|(number, turn): (usize, _)| {
                let bar: String = parts(turn)
                    .iter()
                    .zip(["█", "▒", "·"])
                    .map(|(ms, mark)| mark.repeat((ms / longest * BAR).round() as usize))
                    .collect();
                let calls = crate::base::stats::group(&turn.reply.calls, |call| call.name.as_str());
                let calls: Vec<String> = calls
                    .iter()
                    .map(|(name, calls)| {
                        if calls.len() > 1 {
                            format!("{name} ×{}", calls.len())
                        } else {
                            (*name).to_owned()
                        }
                    })
                    .collect();
                [
                    vec![number.to_string()],
                    parts(turn).map(duration).to_vec(),
                    vec![bar, calls.join(", ")],
                ]
                .concat()
            });
        page.table(
            "Timeline",
            ["Turn", "Model █", "Tools ▒", "Waiting ·", "", "Calls"],
            rows,
        );
    }

    fn turn(&self, page: &mut Page, number: usize, turn: &Turn, longest: usize) {
        page.heading(&format!("Turn {number}"));
        self.retries(number)
            .iter()
            .for_each(|message| page.indented(1, format!("retried: {}", clip(message, longest))));
        if !turn.reply.reasoning.is_empty() {
            page.indented(
                1,
                format!("reasoning: {}", clip(&turn.reply.reasoning, longest)),
            );
        }
        page.indented(1, clip(&turn.reply.text, longest));
        for (call, state) in turn.reply.calls.iter().zip(&turn.calls) {
            page.indented(
                1,
                format!("→ {} {}", call.name, clip(&call.arguments, longest)),
            );
            page.indented(
                3,
                state
                    .result
                    .as_ref()
                    .map_or("(not run)".into(), |result| clip(&result.text, longest)),
            );
        }
        self.notices(number)
            .iter()
            .for_each(|text| page.indented(1, format!("← {}", clip(text, longest))));
    }

    fn rubric(&self, page: &mut Page) {
        for (number, judged) in (1..).zip(&self.episode.checks) {
            let ruling = judged
                .passed
                .map_or("UNGRADED", |passed| if passed { "PASS" } else { "FAIL" });
            page.heading(&format!(
                "Check {number}: {ruling} (severity {}{})",
                judged.check.severity,
                if judged.check.dealbreaker {
                    ", dealbreaker"
                } else {
                    ""
                }
            ));
            page.indented(1, &judged.check.criteria);
            for (judge, verdict) in self.judges().iter().zip(&judged.votes) {
                page.indented(
                    2,
                    format!(
                        "{judge}: {}",
                        or_dash(verdict.as_ref(), |it| format!(
                            "{}. {}",
                            if it.declined {
                                "abstained (counts as correct)".into()
                            } else {
                                name_of(it.vote)
                            },
                            it.reason
                        ))
                    ),
                );
            }
            if let Some(overrule) = &judged.overrule {
                page.indented(
                    2,
                    format!(
                        "overruled by {} on {}: {}",
                        overrule.by,
                        overrule.at.date_naive(),
                        overrule.reason
                    ),
                );
            }
        }
    }
}
