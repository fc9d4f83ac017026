//! A run's progress on standard error: a live bar on a terminal, and plain lines elsewhere.

use std::convert::Infallible;
use std::io::IsTerminal;
use std::sync::Arc;
use std::time::{Duration, Instant};

use indicatif::{HumanDuration, ProgressBar, ProgressStyle};

use super::output::say;
use crate::agent::model::Budget;
use crate::run::{Counts, Job, Problem, Progress};

const REFRESH: Duration = Duration::from_millis(200);
const BETWEEN_LINES: Duration = Duration::from_secs(5);
const BETWEEN_EQUAL_LINES: Duration = Duration::from_secs(60);

pub struct ProgressDisplay {
    progress: Arc<Progress>,
    budget: Arc<Budget>,
    started: Instant,
    bar: Option<ProgressBar>,
}

impl ProgressDisplay {
    pub fn of(job: &Job) -> Self {
        let bar = std::io::stderr().is_terminal().then(|| {
            let style = ProgressStyle::with_template("{spinner} {bar:24} {wide_msg}")
                .expect("a valid template");
            ProgressBar::new(job.progress.counts().total as u64).with_style(style)
        });
        Self {
            progress: job.progress.clone(),
            budget: job.budget.clone(),
            started: Instant::now(),
            bar,
        }
    }

    /// Keeps the display up to date until it is dropped.
    pub async fn follow(&self) -> Infallible {
        let mut printed_at = Instant::now();
        let mut printed = self.progress.counts();
        loop {
            tokio::time::sleep(REFRESH).await;
            self.show_problems();
            let counts = self.progress.counts();
            let gap = if counts == printed {
                BETWEEN_EQUAL_LINES
            } else {
                BETWEEN_LINES
            };
            if let Some(bar) = &self.bar {
                bar.set_position((counts.done + counts.failed) as u64);
                bar.set_message(self.line());
            } else if printed_at.elapsed() > gap {
                say(self.line());
                printed_at = Instant::now();
                printed = counts;
            }
        }
    }

    /// Shows the last problems, and takes the bar away.
    pub fn clear(&self) {
        self.show_problems();
        if let Some(bar) = &self.bar {
            bar.finish_and_clear();
        }
    }

    pub fn line(&self) -> String {
        let Counts {
            total,
            done,
            played,
            running,
            failed,
        } = self.progress.counts();
        let cost = match (self.budget.spent(), self.budget.has_unpriced()) {
            (0.0, true) => "cost unknown".to_owned(),
            (spent, true) => format!("${spent:.2} or more so far"),
            (spent, false) => format!("${spent:.2} so far"),
        };
        let mut line =
            format!("{done}/{total} episodes done, {running} running, {failed} failed, {cost}");
        if played > 0 && running > 0 {
            let left = self
                .started
                .elapsed()
                .mul_f64((total - done - failed) as f64 / played as f64);
            line += &format!(", about {} left", HumanDuration(left));
        }
        line
    }

    fn show_problems(&self) {
        for problem in self.progress.take_problems() {
            let line = problem_line(problem);
            match &self.bar {
                Some(bar) => bar.suspend(|| say(line)),
                None => say(line),
            }
        }
    }
}

pub fn problem_line(problem: Problem) -> String {
    match problem {
        Problem::Error(message) => format!("error: {message}"),
        Problem::NoVote { judge, reason } => {
            format!("warning: the judge {judge} gave no vote: {reason}")
        }
    }
}
