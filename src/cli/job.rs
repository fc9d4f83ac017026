//! Doing a run's work until it ends or is interrupted, and saying what to do next.

use std::path::Path;

use serde_json::json;

use super::Done;
use super::output::{print, print_json, quoted, say};
use super::progress::ProgressDisplay;
use super::signals::interruption;
use crate::base::text::counted;
use crate::benchmarks::{self, OwnScores, Scorer};
use crate::grading::scoreboard::Report;
use crate::grading::{Results, Scored, Status};
use crate::report::notes::notes;
use crate::report::{Style, answers, dollars, estimate, own_scores, scoreboard};
use crate::run::Job;
use crate::run::estimate::Projection;

/// Does a job's work, and says whether it got to the end without being interrupted or moved.
pub async fn work(job: Job) -> bool {
    let shown = quoted(&job.run.path);
    let path = job.run.path.clone();
    let budget = job.budget.clone();
    let home = job.run.home().clone();
    let interruption = interruption();
    let display = ProgressDisplay::of(&job);
    say(format!("Recording to {shown}"));
    let end = tokio::select! {
        end = job.finish() => Some(end),
        () = interruption => None,
        never = display.follow() => match never {},
    };
    display.clear();
    if let Err(moved) = home.check() {
        say(format!("\nStopped: {moved}"));
        return false;
    }
    let Some(end) = end else {
        say(format!(
            "\nStopped; the result is incomplete. To go on: tickmark resume {shown}"
        ));
        return false;
    };
    say(display.line());
    if let Some(reason) = end.stop_reason {
        say(format!("Stopped: {reason}"));
        if budget.is_spent() {
            say_cost_of_finishing(&path);
        }
    }
    true
}

/// A run that cannot be read is left for its report to explain.
fn say_cost_of_finishing(path: &Path) {
    let projection = Results::open(path, None).and_then(|results| Projection::of(&results));
    if let Ok(projection) = projection
        && !projection.remaining.parts.is_empty()
    {
        let resume = format!("tickmark resume {}", quoted(path));
        say(estimate::write_finishing(&projection, &resume));
    }
}

/// Does the work of so many of a new run's questions, and prints what the rest would cost.
pub async fn pilot(job: Job, questions: usize, as_json: bool) -> Done {
    let all = job.run.set.questions.len();
    if questions >= all {
        say("note: the pilot covers every question, so it is the whole run.");
        return carry_out(job, as_json).await;
    }
    let job = job.into_pilot(questions);
    let path = job.run.path.clone();
    let progress = job.progress.clone();
    if !work(job).await {
        return Ok(false);
    }
    let results = Results::open(&path, None)?;
    let projection = Projection::of(&results)?;
    let counts = progress.counts();
    let is_whole = counts.done == counts.total;
    if as_json {
        let mut report = serde_json::json!(Report::of(std::slice::from_ref(&results)));
        report["estimate"] = serde_json::json!(projection);
        print_json(&report)?;
    } else {
        let pilot = format!("{questions} of {}", counted(all, "question"));
        print(estimate::write_pilot(&pilot, is_whole, &projection))?;
    }
    say(format!("\nTo go on: tickmark resume {}", quoted(&path)));
    Ok(is_whole)
}

/// Does a job's work and prints its results.
pub async fn carry_out(job: Job, as_json: bool) -> Done {
    let path = job.run.path.clone();
    if !work(job).await {
        return Ok(false);
    }
    let results = Results::open(&path, None)?;
    if let Scorer::Own { score, .. } = benchmarks::scoring(&results)?.scorer() {
        let scores = score(&results)?;
        return print_own_scores(&results, scores, as_json);
    }
    let report = Report::of(std::slice::from_ref(&results));
    let published = benchmarks::own_scores(&results)?;
    if as_json {
        let mut all = json!(report);
        if let Some(scores) = published {
            all[benchmarks::scoring(&results)?.kind()] = json!([scores.json]);
        }
        print_json(&all)?;
    } else {
        if let Some(scores) = published {
            print(own_scores::write(&scores.tables, Style::Terminal) + "\n")?;
        }
        print(scoreboard::write(&report, Style::Terminal) + &answers::write(&results))?;
    }
    say(format!("\n{}", next_step(&results)));
    Ok(report.complete)
}

/// Prints the results of a benchmark that has metrics of its own.
pub fn print_own_scores(results: &Results, mut scores: OwnScores, as_json: bool) -> Done {
    let report = Report::of(std::slice::from_ref(results));
    if as_json {
        scores.json["complete"] = report.complete.into();
        print_json(&scores.json)?;
    } else {
        scores.tables.notes.extend(notes(&report));
        for model in &report.models {
            scores.tables.notes.push(format!(
                "The cost of {}: {}.",
                model.model,
                dollars(model.cost_usd)
            ));
        }
        print(own_scores::write(&scores.tables, Style::Terminal))?;
    }
    let next = if report.complete {
        "Next: tickmark view"
    } else {
        "To go on: tickmark resume"
    };
    say(format!("\n{next} {}", quoted(&results.run.path)));
    Ok(report.complete)
}

fn next_step(results: &Results) -> String {
    let can_go_on = |episode: &Scored| {
        let is_playable = results.run.agent(episode.id).kind.is_playable();
        !episode.is_complete() && (episode.status() == Status::Answered || is_playable)
    };
    match results.episodes.iter().find(|episode| can_go_on(episode)) {
        Some(unfinished) => how_to_finish(results, unfinished),
        None => where_to_look(results),
    }
}

fn how_to_finish(results: &Results, unfinished: &Scored) -> String {
    let shown = quoted(&results.run.path);
    if unfinished.has_every_vote() {
        return format!(
            "The judges left some checks undecided. \
             Use `tickmark grade {shown} --judge MODEL`, or `tickmark overrule`."
        );
    }
    let mut advice = format!("To go on: tickmark resume {shown}");
    if results
        .episodes
        .iter()
        .all(|episode| episode.summary.is_final())
    {
        advice += &format!("\nFor another jury: tickmark grade {shown} --judge MODEL");
    }
    advice
}

fn where_to_look(results: &Results) -> String {
    let run = &results.run;
    let shown = quoted(&run.path);
    let word = |text: &str| quoted(Path::new(text));
    let has_failed = |episode: &&Scored| {
        episode
            .score
            .is_some_and(|score| score.all_pass.high == 0.0)
    };
    match results.episodes.iter().find(has_failed) {
        Some(Scored { id, .. }) => format!(
            "Next: tickmark view {shown}\n\
             One that failed: tickmark show {shown} {} --model {} --trial {}",
            word(&run.question(*id).id),
            word(&run.agent(*id).name),
            id.trial
        ),
        None => format!(
            "Next: tickmark view {shown}, or tickmark show {shown} {}",
            word(&run.set.questions[0].id)
        ),
    }
}
