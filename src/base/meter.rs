//! A stopwatch that keeps waiting apart from work, so that our queues never pass for a model's latency.

use std::any::Any;
use std::sync::{Arc, LazyLock, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use tokio::sync::Semaphore;

use crate::base::error::{Billed, Fault};
use crate::base::pulse::Pulse;

/// Locks a mutex whose data stays valid even if a holder panicked: one episode's panic must not spread.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// What a failed attempt leaves on the record.
pub enum FailedAttempt<'a> {
    /// It is tried again after this pause.
    Retry(&'a Fault, Duration),
    Billed(Billed),
}

type Report = dyn Fn(FailedAttempt) + Send + Sync;

/// Times one model call or tool call.
pub struct Meter {
    pub pulse: Pulse,
    started: Instant,
    waits: Mutex<Waits>,
    report: Option<Arc<Report>>,
}

#[derive(Default)]
struct Waits {
    past: Duration,
    /// Waits may overlap; time passes as waiting while there is any.
    open: usize,
    since: Option<Instant>,
}

impl Waits {
    fn current(&self) -> Duration {
        self.since.map_or(Duration::ZERO, |since| since.elapsed())
    }
}

/// One wait, which ends when this is dropped.
struct Waiting<'a>(&'a Mutex<Waits>);

impl<'a> Waiting<'a> {
    fn begin(shared: &'a Mutex<Waits>) -> Self {
        let mut waits = lock(shared);
        waits.open += 1;
        waits.since.get_or_insert_with(Instant::now);
        Self(shared)
    }
}

impl Drop for Waiting<'_> {
    fn drop(&mut self) {
        let mut waits = lock(self.0);
        waits.open -= 1;
        if waits.open == 0 {
            let ended = waits.current();
            waits.past += ended;
            waits.since = None;
        }
    }
}

/// A span's work and waiting, in milliseconds.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Timing {
    pub ms: f64,
    pub wait_ms: f64,
}

impl Timing {
    pub fn since(self, earlier: Self) -> Self {
        let less = |now: f64, then: f64| ((now - then).max(0.0) * 1e3).round() / 1e3;
        Self {
            ms: less(self.ms, earlier.ms),
            wait_ms: less(self.wait_ms, earlier.wait_ms),
        }
    }
}

pub fn millis(duration: Duration) -> f64 {
    duration.as_micros() as f64 / 1e3
}

impl Meter {
    pub fn start() -> Self {
        Self {
            pulse: Pulse::start(),
            started: Instant::now(),
            waits: Mutex::default(),
            report: None,
        }
    }

    /// A meter that reports each failed attempt.
    pub fn reporting(report: impl Fn(FailedAttempt) + Send + Sync + 'static) -> Self {
        Self {
            report: Some(Arc::new(report)),
            ..Self::start()
        }
    }

    pub fn waited(&self) -> Duration {
        let waits = lock(&self.waits);
        waits.past + waits.current()
    }

    pub fn timing(&self) -> Timing {
        let waited = self.waited();
        Timing {
            ms: millis(self.started.elapsed().saturating_sub(waited)),
            wait_ms: millis(waited),
        }
    }

    /// Runs `future` as waiting.
    pub async fn wait<T>(&self, future: impl Future<Output = T>) -> T {
        let _waiting = Waiting::begin(&self.waits);
        future.await
    }

    /// Counts the work done since `before` as waiting: a failed attempt was not the model's work.
    pub fn write_off(&self, before: Timing) {
        let lost = Duration::from_secs_f64(self.timing().since(before).ms / 1e3);
        lock(&self.waits).past += lost;
    }

    pub fn report(&self, attempt: FailedAttempt) {
        if let Some(report) = &self.report {
            report(attempt);
        }
    }

    /// Returns once `ms` of work have been done.
    pub async fn worked(&self, ms: f64) {
        const SHORTEST_SLEEP_MS: f64 = 5.0;
        const LONGEST_SLEEP_MS: f64 = 3.6e6;
        while let left @ 0.0.. = ms - self.timing().ms {
            let sleep_ms = left.clamp(SHORTEST_SLEEP_MS, LONGEST_SLEEP_MS);
            tokio::time::sleep(Duration::from_secs_f64(sleep_ms / 1e3)).await;
        }
    }

    /// Runs CPU-bound `work` off the async threads, no more at once than there are cores. The queue is waiting.
    pub async fn compute<T: Send + 'static>(&self, work: impl FnOnce() -> T + Send + 'static) -> T {
        static CORES: LazyLock<Semaphore> = LazyLock::new(|| {
            Semaphore::new(std::thread::available_parallelism().map_or(2, usize::from))
        });
        let core = self.wait(CORES.acquire()).await;
        blocking(move || {
            let _core = core;
            work()
        })
        .await
    }
}

/// Runs `work` off the async threads. Its panic becomes the caller's.
pub async fn blocking<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> T {
    // Boxed, so that tokio's task code is compiled once and not for each caller.
    let work: Box<dyn FnOnce() -> Box<dyn Any + Send> + Send> = Box::new(|| Box::new(work()));
    match tokio::task::spawn_blocking(work).await {
        Ok(value) => *value.downcast().expect("the type that `work` returns"),
        Err(error) if error.is_panic() => std::panic::resume_unwind(error.into_panic()),
        // The runtime is shutting down, and will drop this task too.
        Err(_) => std::future::pending().await,
    }
}
