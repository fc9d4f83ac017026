//! What a reader must know before trusting a report. Every kind of output carries these.

use std::collections::BTreeMap;

use super::words::{dollars, name_of, percent};
use crate::base::text::{clip, counted, thousands};
use crate::grading::Status;
use crate::grading::scoreboard::{EpisodeReport, Estimate, ModelReport, Report, RunReport};
use crate::grading::spending::Spending;
use crate::store::{Limit, Origin, StalePrice};

const RECORDED: &str = "the replies were replayed from recordings and the verdicts are \
    model-labelled. Model latency is as recorded: a model replied through a relay, to up to twelve \
    episodes at once, so it is not a provider's.";
const RUNS_DIFFER: &str = "These runs differ in their questions, rubrics or judges. \
    `tickmark compare` names the differences.";
const RANKED_BY_LOWEST: &str = "An incomplete model is ranked by the lowest score still possible.";
/// Characters of an error that a note quotes.
const ERROR_SHOWN: usize = 300;
/// More incomplete models than this share one note, so that notes do not bury the scores.
const MOST_NOTED_APART: usize = 3;

pub fn notes(report: &Report) -> Vec<String> {
    let mut notes = Vec::new();
    for run in &report.runs {
        if let Some(origin) = &run.origin {
            notes.push(format!("{}: {}", run.run, origin_note(origin)));
        }
    }
    let unfinished: Vec<&ModelReport> = report
        .models
        .iter()
        .filter(|model| !model.complete)
        .collect();
    let are_noted_apart = unfinished.len() <= MOST_NOTED_APART;
    if are_noted_apart {
        notes.extend(unfinished.iter().map(|model| incomplete(model)));
    } else {
        notes.extend(all_incomplete(&unfinished));
    }
    if report.models.len() > 1 && report.models.iter().any(is_ranked_by_lowest) {
        notes.push(RANKED_BY_LOWEST.to_owned());
    }
    for model in &report.models {
        let about_model = [
            limits(model),
            first_error(model).filter(|_| are_noted_apart),
            first_crash(model),
            unaudited(model),
            without_steps(model),
            review(model),
        ];
        for note in about_model.into_iter().flatten() {
            notes.push(format!("{}: {note}", model.label));
        }
    }
    notes.extend(unchecked(report));
    for run in &report.runs {
        notes.extend(about_run(run));
    }
    if runs_differ(report) {
        notes.push(RUNS_DIFFER.to_owned());
    }
    notes
}

fn review(model: &ModelReport) -> Option<String> {
    /// PPI++'s interval is a large-sample one.
    const FEW_LABELLED: usize = 30;

    if model.has_outdated_sample {
        return Some(
            "its episodes have changed since its sample was drawn, so its score is not corrected. \
             `tickmark review` draws again, and keeps the labels."
                .to_owned(),
        );
    }
    let labelled = model.corrected?.episodes;
    (labelled < FEW_LABELLED).then(|| {
        format!(
            "its corrected score rests on {}. Below {FEW_LABELLED}, the interval may be too narrow.",
            counted(labelled, "labelled episode")
        )
    })
}

pub fn origin_note(origin: &Origin) -> String {
    match origin {
        Origin::Selection { run } => format!(
            "this is a selection of the questions that lost points in {run}. Its scores are not \
             the whole set's, and some of these questions would do better by chance alone."
        ),
        Origin::Fork {
            run,
            model,
            question,
            trial,
            turn,
            replaced_call,
        } => {
            let replaced = replaced_call.map_or(String::new(), |call| {
                format!(", with another result for call {call} of the turn before")
            });
            format!(
                "this is a fork of {question} ({model}, trial {trial}) in {run}, played on from \
                 turn {turn}{replaced}. Its tokens and cost leave out the turns that it kept."
            )
        }
    }
}

fn is_ranked_by_lowest(model: &ModelReport) -> bool {
    let score = model.partial_credit;
    score.mean.is_some() && score.lowest != score.highest
}

fn incomplete(model: &ModelReport) -> String {
    let unscored: Vec<&EpisodeReport> = model
        .episodes
        .iter()
        .filter(|episode| !episode.complete)
        .collect();
    let mut causes = Vec::new();
    for (status, cause) in [
        (Status::Error, "met an error"),
        (Status::Pending, "pending"),
        (Status::Answered, "with ungraded checks"),
    ] {
        let count = unscored
            .iter()
            .filter(|episode| episode.status == status)
            .count();
        if count > 0 {
            causes.push(format!("{count} {cause}"));
        }
    }
    let mut note = format!(
        "{}: the result is incomplete, with {} of {} unscored ({}).",
        model.label,
        unscored.len(),
        counted(model.episodes.len(), "episode"),
        causes.join(", ")
    );
    if model.partial_credit.lowest.is_some() {
        note += &format!(
            " Still possible: Partial Credit {}, All-Pass {}.",
            bounds(model.partial_credit),
            bounds(model.all_pass)
        );
    }
    note
}

fn all_incomplete(models: &[&ModelReport]) -> Vec<String> {
    let mut listed = Vec::new();
    let mut errors = 0;
    for model in models {
        let episodes = || model.episodes.iter();
        let unscored = episodes().filter(|episode| !episode.complete).count();
        errors += episodes()
            .filter(|episode| episode.status == Status::Error)
            .count();
        let mut entry = format!("{} {unscored} of {}", model.label, model.episodes.len());
        if model.partial_credit.lowest.is_some() {
            entry += &format!(" ({} still possible)", bounds(model.partial_credit));
        }
        listed.push(entry);
    }
    let mut notes = vec![format!(
        "The result is incomplete for {} models. Their unscored episodes: {}.",
        models.len(),
        listed.join(", ")
    )];
    let with_label =
        |model: &&ModelReport| Some(format!("For {}, {}", model.label, first_error(model)?));
    if let Some(first) = models.iter().find_map(with_label) {
        let episodes = counted(errors, "episode");
        notes.push(format!(
            "{episodes} met an error, which `tickmark show` gives. {first}"
        ));
    }
    notes
}

fn bounds(score: Estimate) -> String {
    format!("{} to {}", percent(score.lowest), percent(score.highest))
}

fn limits(model: &ModelReport) -> Option<String> {
    let mut reasons = BTreeMap::<String, usize>::new();
    for reason in model.episodes.iter().filter_map(|episode| episode.reason) {
        *reasons.entry(name_of(reason)).or_default() += 1;
    }
    if reasons.is_empty() {
        return None;
    }
    let listed: Vec<String> = reasons
        .iter()
        .map(|(reason, count)| format!("{reason} {count}"))
        .collect();
    let is_graded = model.partial_credit.highest.is_some();
    let mut note = format!(
        "{} ended at a limit without an answer{} ({}).",
        counted(reasons.values().sum(), "episode"),
        if is_graded { ", scoring 0" } else { "" },
        listed.join(", ")
    );
    if reasons.contains_key(&name_of(Limit::NoToolCalls)) && model.tool_calls.is_empty() {
        note += " If it answers in plain text, run it with --accept-text.";
    }
    Some(note)
}

fn first_error(model: &ModelReport) -> Option<String> {
    let failed = model
        .episodes
        .iter()
        .find(|episode| episode.status == Status::Error)?;
    let error = failed.detail.as_deref()?;
    Some(format!("the first error was: {}", clip(error, ERROR_SHOWN)))
}

fn first_crash(model: &ModelReport) -> Option<String> {
    let crashed = model
        .episodes
        .iter()
        .find(|episode| episode.reason == Some(Limit::Crashed))?;
    let last_line = crashed.detail.as_deref()?.lines().last().unwrap_or("");
    Some(format!(
        "the first crash ended with: {}",
        clip(last_line, ERROR_SHOWN)
    ))
}

fn unaudited(model: &ModelReport) -> Option<String> {
    let answers = model
        .episodes
        .iter()
        .filter(|episode| episode.status == Status::Answered)
        .count();
    if model.tool_calls.is_empty() || !model.complete || model.audit.episodes >= answers {
        return None;
    }
    Some(format!(
        "only {} of {} have been audited. `tickmark resume` audits the rest.",
        model.audit.episodes,
        counted(answers, "answer")
    ))
}

fn without_steps(model: &ModelReport) -> Option<String> {
    let episodes = model.episodes.iter();
    let count = episodes
        .filter(|episode| episode.known_turns.is_none())
        .count();
    (count > 0).then(|| {
        let unknown = match model.audit.grounded {
            Some(_) => "turns and tool calls",
            None => "turns, tool calls and the grounded share",
        };
        format!(
            "{unknown} are unknown for {}, whose steps were not recorded.",
            counted(count, "episode")
        )
    })
}

fn unchecked(report: &Report) -> Option<String> {
    let audits = || report.models.iter().map(|model| &model.audit);
    let unchecked: usize = audits().map(|audit| audit.unchecked()).sum();
    let all: usize = audits().flat_map(|audit| audit.figures.values()).sum();
    let cause = if report.runs.iter().any(|run| run.imported) {
        "the run lacks their documents. `tickmark audit --corpus DIR` checks them"
    } else {
        "their answers have too many to trace"
    };
    (unchecked > 0).then(|| {
        format!(
            "The grounded share leaves out {} of {}, unchecked because {cause}.",
            thousands(unchecked),
            counted(all, "figure")
        )
    })
}

/// Nothing is said of a run that is not known to have cost anything.
fn spending(spending: Spending) -> Option<String> {
    let amount = |whole: Option<f64>, known: f64| match whole {
        None if known > 0.0 => format!("at least {}", dollars(Some(known))),
        whole => dollars(whole),
    };
    if spending.total_known_cost_usd == 0.0 && spending.abandoned_requests == 0 {
        return None;
    }
    let mut note = format!(
        "the whole run's cost is {} (agents {}; judges {}, over all gradings).",
        amount(spending.total_cost_usd, spending.total_known_cost_usd),
        amount(spending.agents_cost_usd, spending.agents_known_cost_usd),
        amount(spending.judges_cost_usd, spending.judges_known_cost_usd),
    );
    if spending.abandoned_requests > 0 {
        note += &format!(
            " That leaves out {} abandoned or still under way, which a provider may charge for.",
            counted(spending.abandoned_requests, "request")
        );
    }
    Some(note)
}

pub fn stale_prices(prices: &[StalePrice]) -> Option<String> {
    if prices.is_empty() {
        return None;
    }
    let listed: Vec<String> = prices
        .iter()
        .map(|price| format!("{} (checked {})", price.model, price.checked))
        .collect();
    Some(format!(
        "Costs may be wrong, because prices were over {} days old: {}. For a new run, give current \
         ones under [prices] in tickmark.toml.",
        StalePrice::MOST_DAYS,
        listed.join(", ")
    ))
}

pub fn as_of_unenforced(server_tools: &[String]) -> Option<String> {
    (!server_tools.is_empty()).then(|| {
        format!(
            "The as-of date cannot be enforced on the tools of MCP servers, which may show later \
             facts: {}.",
            clip(&server_tools.join(", "), ERROR_SHOWN)
        )
    })
}

fn about_run(run: &RunReport) -> Vec<String> {
    let name = &run.run;
    let mut notes = Vec::new();
    if let Some(spent) = spending(run.spending) {
        notes.push(format!("{name}: {spent}"));
    }
    if let Some(stale) = stale_prices(&run.stale_prices) {
        notes.push(format!("{name}: {stale}"));
    }
    if let (Some(first), Some(last)) = (run.extensions.first(), run.extensions.last()) {
        notes.push(format!(
            "{name}: the run began with {}, {} and {}, and was last extended on {}.",
            counted(first.questions, "question"),
            counted(first.trials as usize, "trial"),
            counted(first.agents, "agent"),
            last.at.date_naive()
        ));
    }
    if let Some(served) = run.served {
        notes.push(format!(
            "{name}: its client played {}, on {} of the {}. The scores cover only those, and the \
             number of trials is the most that any had.",
            counted(served.rollouts, "rollout"),
            served.questions,
            counted(run.questions, "question")
        ));
    }
    if run.questions_without_rubric > 0 {
        let questions = counted(run.questions_without_rubric, "question");
        notes.push(format!(
            "{name}: the scores leave out {questions} without a rubric."
        ));
    }
    if let Some(jury) = &run.jury {
        notes.extend(jury.warnings.iter().cloned());
    }
    for judge in run.jury.iter().flat_map(|jury| &jury.judges) {
        if let Some(error) = &judge.first_error {
            notes.push(format!(
                "The judge {} failed to give {} of its votes: {}",
                judge.judge,
                percent(judge.failure_rate),
                clip(error, ERROR_SHOWN)
            ));
        }
    }
    if !run.tools_without_source.is_empty() {
        let tools = run.tools_without_source.join(", ");
        notes.push(format!("{name}: no source served {tools}."));
    }
    if let Some(unenforced) = as_of_unenforced(&run.tools_without_as_of) {
        notes.push(format!("{name}: {unenforced}"));
    }
    if run.recorded {
        notes.push(format!("{name}: {RECORDED}"));
    }
    notes
}

pub fn runs_differ(report: &Report) -> bool {
    let mut runs = report.runs.iter();
    runs.any(|run| !are_alike(run, &report.runs[0]))
}

fn are_alike(a: &RunReport, b: &RunReport) -> bool {
    a.set == b.set && a.questions == b.questions && a.grading_fingerprint == b.grading_fingerprint
}
