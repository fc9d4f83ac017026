//! Results to standard output, and all else to standard error.

use std::io::{ErrorKind, IsTerminal, Write};
use std::path::{Path, PathBuf};

use super::Done;
use crate::analysis::scoreboard::Report;
use crate::analysis::{Results, Status};
use crate::report::{Style, scoreboard};
use crate::run::Job;
use crate::store::{AgentKind, Task};
use crate::text::{printable, slug};

/// A reader that has seen enough and closed the pipe is no error.
pub fn print(text: impl AsRef<str>) -> anyhow::Result<()> {
    let mut out = std::io::stdout().lock();
    let text = if out.is_terminal() { printable(text.as_ref()) } else { text.as_ref().into() };
    match writeln!(out, "{text}").and_then(|()| out.flush()) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => {
            Err(anyhow::Error::from(error).context("cannot write the output"))
        }
        _ => Ok(()),
    }
}

pub fn print_json(value: &impl serde::Serialize) -> anyhow::Result<()> {
    print(serde_json::to_string_pretty(value)?)
}

pub fn say(text: impl AsRef<str>) {
    let _ = writeln!(std::io::stderr(), "{}", printable(text.as_ref()));
}

/// A path as it would be typed into a shell.
pub fn quoted(path: &Path) -> String {
    let text = path.to_string_lossy();
    shlex::try_quote(&text).map_or_else(|_| text.to_string(), |quoted| quoted.into_owned())
}

/// A folder for a new run that the user did not name.
pub fn fresh_folder(parent: Option<&Path>, name: &str) -> PathBuf {
    let stem = format!("{}-{}", chrono::Local::now().format("%Y-%m-%d-%H%M%S"), slug(name));
    let candidates = (1..).map(|nth| {
        parent.unwrap_or(Path::new("runs")).join(if nth == 1 { stem.clone() } else { format!("{stem}-{nth}") })
    });
    candidates.into_iter().find(|folder| !folder.exists()).unwrap_or_default()
}

/// Returns on Ctrl-C, or when the system asks us to stop. It listens from the moment that it is called.
pub fn interruption() -> impl Future<Output = ()> {
    #[cfg(unix)]
    let signals = {
        use tokio::signal::unix::{SignalKind, signal};
        signal(SignalKind::interrupt()).and_then(|first| Ok((first, signal(SignalKind::terminate())?))).ok()
    };
    async move {
        #[cfg(unix)]
        if let Some((mut interrupt, mut terminate)) = signals {
            return tokio::select! { _ = interrupt.recv() => {}, _ = terminate.recv() => {} };
        }
        if tokio::signal::ctrl_c().await.is_err() {
            std::future::pending().await
        }
    }
}

/// Does a job's work, and says whether it got to the end without being interrupted.
pub async fn work(job: Job) -> bool {
    let (shown, interruption) = (quoted(&job.run.path), interruption());
    say(format!("Recording to {shown}"));
    tokio::select! {
        stopped = job.finish(true) => stopped.iter().for_each(|reason| say(format!("Stopped: {reason}"))),
        () = interruption => {
            say(format!("\nStopped; the result is incomplete. To go on: tickmark resume {shown}"));
            return false;
        }
    }
    true
}

/// Does a job's work and prints its results.
pub async fn carry_out(job: Job, as_json: bool) -> Done {
    let (path, is_finben) = (job.run.path.clone(), matches!(job.run.manifest.settings.task, Task::Finben { .. }));
    match work(job).await {
        false => return Ok(false),
        true if is_finben => return super::finben::report_as_stored(&path, as_json),
        true => {}
    }
    let shown = quoted(&path);
    let runs = [Results::open(&path, None)?];
    let report = Report::of(&runs);
    if as_json { print_json(&report) } else { print(scoreboard::write(&report, Style::Terminal)) }?;
    let can_go_on = |episode: &crate::analysis::Scored| {
        episode.status() == Status::Answered || runs[0].run.agent(episode.id).kind != AgentKind::Imported
    };
    match runs[0].episodes.iter().find(|episode| !episode.is_complete() && can_go_on(episode)) {
        Some(open) if open.has_every_vote() => say(format!(
            "\nThe judges left some checks undecided. Use `tickmark grade {shown} --judge MODEL`, or `tickmark overrule`."
        )),
        Some(_) => say(format!("\nTo go on: tickmark resume {shown}")),
        None => say(format!(
            "\nNext: tickmark view {shown}, or tickmark show {shown} {}",
            quoted(Path::new(&runs[0].run.set.questions[0].id))
        )),
    }
    Ok(report.complete)
}
