//! Runs the PDF library where its panics, recursion and slowness cost one document and no more.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc;
use std::thread;
use std::time::{Duration, Instant};

use crate::base::error::panic_message;
use crate::data::document::{ReadError, Reading};

/// Room for the deepest recursion that the limits let through, whatever stack the caller has.
const STACK_BYTES: usize = 32 << 20;

#[derive(Clone, Copy)]
pub struct Deadline {
    started: Instant,
    allowed: Duration,
}

impl Deadline {
    pub fn check(self) -> Result<(), ReadError> {
        if self.started.elapsed() > self.allowed {
            return Err(self.refusal());
        }
        Ok(())
    }

    fn refusal(self) -> ReadError {
        ReadError(format!(
            "the PDF passes the limit of {} seconds to read. Use an HTML copy, or a part of it",
            self.allowed.as_secs()
        ))
    }
}

/// Waits no longer than `allowed`. The work itself stops when it next checks its deadline.
pub fn run(
    allowed: Duration,
    read: impl FnOnce(Deadline) -> Result<Reading, ReadError> + Clone + Send + 'static,
) -> Result<Reading, ReadError> {
    let deadline = Deadline {
        started: Instant::now(),
        allowed,
    };
    let (sender, receiver) = mpsc::channel();
    let work = move || {
        // Nobody listens once the time is up.
        let _ = sender.send(contained(|| read(deadline)));
    };
    let thread = thread::Builder::new().stack_size(STACK_BYTES);
    if thread.spawn(work.clone()).is_err() {
        // A lack of threads is no fault of the document's.
        work();
    }
    receiver
        .recv_timeout(allowed)
        .unwrap_or_else(|_| Err(deadline.refusal()))
}

fn contained(read: impl FnOnce() -> Result<Reading, ReadError>) -> Result<Reading, ReadError> {
    catch_unwind(AssertUnwindSafe(read)).unwrap_or_else(|panic| match panic.downcast() {
        Ok(refusal) => Err(*refusal),
        Err(panic) => Err(ReadError(format!(
            "the PDF is damaged, and its reader gave up ({})",
            panic_message(&*panic)
        ))),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_is_one_error() {
        let error = run(Duration::from_secs(600), |_| panic!("bad xref")).unwrap_err();
        assert_eq!(
            error.0,
            "the PDF is damaged, and its reader gave up (bad xref)"
        );
    }

    #[test]
    fn endless_work_is_given_up() {
        let endless = |deadline: Deadline| loop {
            deadline.check()?;
        };
        let error = run(Duration::from_millis(1), endless).unwrap_err();
        assert!(error.0.contains("seconds to read"));
    }
}
