//! A run's progress on standard error: a live bar on a terminal, and plain lines elsewhere.

use std::collections::HashSet;
use std::io::{IsTerminal, Write};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use indicatif::{HumanDuration, ProgressBar, ProgressStyle};

use crate::agent::model::Budget;
use crate::base::meter::lock;
use crate::base::text::printable;
use crate::store::Outcome;

const BETWEEN_LINES: Duration = Duration::from_secs(5);
/// Distinct messages that are printed; the report has the rest.
const MOST_MESSAGES: usize = 20;

pub struct Progress {
    total: usize,
    budget: Arc<Budget>,
    started: Instant,
    is_shown: bool,
    bar: Option<ProgressBar>,
    counts: Mutex<Counts>,
    said: Mutex<HashSet<String>>,
}

#[derive(Default, Clone, Copy, PartialEq)]
struct Counts {
    done: usize,
    /// Of those, the ones played since the start.
    fresh: usize,
    running: usize,
    failed: usize,
}

impl Progress {
    pub fn new(total: usize, budget: Arc<Budget>, is_shown: bool) -> Self {
        let style = ProgressStyle::with_template("{spinner} {bar:24} {wide_msg}")
            .expect("a valid template");
        let bar = (is_shown && std::io::stderr().is_terminal())
            .then(|| ProgressBar::new(total as u64).with_style(style));
        Self {
            total,
            budget,
            started: Instant::now(),
            is_shown,
            bar,
            counts: Mutex::default(),
            said: Mutex::default(),
        }
    }

    pub async fn show_during(&self, work: impl Future<Output = ()>) {
        let show = async {
            let mut printed = (Instant::now(), Counts::default());
            loop {
                tokio::time::sleep(Duration::from_millis(200)).await;
                let counts = *lock(&self.counts);
                if let Some(bar) = &self.bar {
                    bar.set_position((counts.done + counts.failed) as u64);
                    bar.set_message(self.line(counts));
                } else if printed.0.elapsed()
                    > BETWEEN_LINES * if counts == printed.1 { 12 } else { 1 }
                {
                    self.say(&self.line(counts));
                    printed = (Instant::now(), counts);
                }
            }
        };
        tokio::select! { () = work => {}, () = show => {} }
        self.bar.iter().for_each(ProgressBar::finish_and_clear);
        let counts = *lock(&self.counts);
        self.say(&self.line(counts));
    }

    fn line(
        &self,
        Counts {
            done,
            fresh,
            running,
            failed,
        }: Counts,
    ) -> String {
        let cost = match (self.budget.spent(), self.budget.has_unpriced()) {
            (0.0, true) => "cost unknown".to_owned(),
            (spent, unpriced) => format!(
                "${spent:.2}{} so far",
                if unpriced { " or more" } else { "" }
            ),
        };
        let left = (fresh > 0 && running > 0).then(|| {
            self.started
                .elapsed()
                .mul_f64((self.total - done - failed) as f64 / fresh as f64)
        });
        let left = left
            .map(|left| format!(", about {} left", HumanDuration(left)))
            .unwrap_or_default();
        format!(
            "{done}/{} episodes done, {running} running, {failed} failed, {cost}{left}",
            self.total
        )
    }

    pub async fn playing<T>(&self, play: impl Future<Output = T>) -> T {
        lock(&self.counts).running += 1;
        let result = play.await;
        lock(&self.counts).running -= 1;
        result
    }

    pub fn ended(&self, outcome: Option<&Outcome>, is_new: bool) {
        if let Some(Outcome::Error { message }) = outcome {
            lock(&self.counts).failed += 1;
            return self.say_once(message);
        }
        let mut counts = lock(&self.counts);
        counts.done += 1;
        counts.fresh += usize::from(is_new);
    }

    pub fn is_all_done(&self) -> bool {
        lock(&self.counts).done == self.total
    }

    pub fn judge_failed(&self, judge: &str, reason: &str) {
        if lock(&self.said).insert(judge.to_owned()) {
            self.say(&format!(
                "warning: the judge {judge} gave no vote: {reason}"
            ));
        }
    }

    pub fn say_once(&self, message: &str) {
        let mut said = lock(&self.said);
        if said.len() < MOST_MESSAGES
            && said.insert(
                message
                    .split(" (gave up")
                    .next()
                    .unwrap_or(message)
                    .to_owned(),
            )
        {
            self.say(&format!("error: {message}"));
        }
    }

    fn say(&self, line: &str) {
        // A closed standard error is no reason to stop a run.
        let print = || drop(writeln!(std::io::stderr(), "{}", printable(line)));
        match &self.bar {
            Some(bar) => bar.suspend(print),
            None if self.is_shown => print(),
            None => {}
        }
    }
}
