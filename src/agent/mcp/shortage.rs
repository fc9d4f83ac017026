//! Tells an agent that failed from one that the machine failed.

use std::convert::Infallible;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use crate::base::error::Fault;
use crate::base::meter::lock;

const LOOK_EVERY: Duration = Duration::from_millis(100);
/// How a shell reports a death by SIGKILL.
const KILLED: i32 = 128 + 9;

/// Shared, since the episode that fills the disk frees it on ending, perhaps before its neighbour
/// has looked.
static LAST_SEEN: Mutex<Option<(Instant, Shortage)>> = Mutex::new(None);

#[derive(Clone, Copy)]
pub enum Shortage {
    Disk,
    Files,
    Processes,
    Memory,
}

/// How the system, shells and common runtimes word each one, in lower case.
const WORDING: &[(&str, Shortage)] = &[
    ("no space left on device", Shortage::Disk),
    ("disk quota exceeded", Shortage::Disk),
    ("no usable temporary directory", Shortage::Disk),
    ("database or disk is full", Shortage::Disk),
    ("too many open files", Shortage::Files),
    ("no file descriptors available", Shortage::Files),
    ("cannot fork", Shortage::Processes),
    ("can't fork", Shortage::Processes),
    ("resource temporarily unavailable", Shortage::Processes),
    ("can't start new thread", Shortage::Processes),
    ("unable to create native thread", Shortage::Processes),
    ("failed to create new os thread", Shortage::Processes),
    ("cannot allocate memory", Shortage::Memory),
];

/// The errors' names, as Node prints them.
const NAMES: &[(&str, Shortage)] = &[
    ("ENOSPC", Shortage::Disk),
    ("EDQUOT", Shortage::Disk),
    ("EMFILE", Shortage::Files),
    ("ENFILE", Shortage::Files),
    ("EAGAIN", Shortage::Processes),
    ("ENOMEM", Shortage::Memory),
];

impl Shortage {
    /// The shortage that a program's standard error tells of.
    fn named_in(errors: &str) -> Option<Self> {
        let lower = errors.to_lowercase();
        for (words, shortage) in WORDING {
            if lower.contains(words) {
                return Some(*shortage);
            }
        }
        for word in errors.split(|letter: char| !letter.is_alphanumeric() && letter != '_') {
            if let Some((_, shortage)) = NAMES.iter().find(|(name, _)| *name == word) {
                return Some(*shortage);
            }
        }
        None
    }

    /// The fault that leaves the episode unscored. `failure` says how the agent ended.
    pub fn fault(self, failure: &str) -> Fault {
        let (lacking, fix) = match self {
            Self::Disk => ("disk space", "Free some or set TMPDIR to a larger folder"),
            Self::Files => (
                "file descriptors",
                "Raise `ulimit -n` or lower --parallelism",
            ),
            Self::Processes => ("processes", "Raise `ulimit -u` or lower --parallelism"),
            Self::Memory => ("memory", "Free some or lower --parallelism"),
        };
        Fault::rejected(format!(
            "the machine ran out of {lacking}. {fix}, and resume. Meanwhile {failure}"
        ))
    }
}

/// Watches the machine for the length of one episode.
pub struct Watch {
    started: Instant,
    memory_kills: Option<u64>,
}

impl Watch {
    pub fn start() -> Self {
        Self {
            started: Instant::now(),
            memory_kills: memory_kills(),
        }
    }

    pub async fn keep_looking(&self) -> Infallible {
        loop {
            self.look();
            tokio::time::sleep(LOOK_EVERY).await;
        }
    }

    pub fn look(&self) {
        if let Some(shortage) = present_shortage() {
            *lock(&LAST_SEEN) = Some((Instant::now(), shortage));
        }
    }

    /// The shortage that may be why an agent gave no answer.
    pub fn explanation(&self, status: Option<i32>, errors: &str) -> Option<Shortage> {
        if let Some((seen, shortage)) = *lock(&LAST_SEEN)
            && seen >= self.started
        {
            return Some(shortage);
        }
        if status == Some(KILLED)
            && let Some(before) = self.memory_kills
            && memory_kills() > Some(before)
        {
            return Some(Shortage::Memory);
        }
        Shortage::named_in(errors)
    }
}

#[cfg(unix)]
fn present_shortage() -> Option<Shortage> {
    use rustix::io::Errno;
    const LEAST_FREE_BYTES: u64 = 64 << 10;

    // Without a descriptor to spare, we cannot take the agent's calls.
    if let Err(error) = std::fs::File::open("/dev/null")
        && let Some(Errno::MFILE | Errno::NFILE) = Errno::from_io_error(&error)
    {
        return Some(Shortage::Files);
    }
    // A file system without a limit gives a total of 0.
    let disk = rustix::fs::statvfs(std::env::temp_dir()).ok()?;
    let free_bytes = disk.f_bavail.saturating_mul(disk.f_frsize);
    let lacks_bytes = disk.f_blocks > 0 && free_bytes < LEAST_FREE_BYTES;
    let lacks_inodes = disk.f_files > 0 && disk.f_favail == 0;
    (lacks_bytes || lacks_inodes).then_some(Shortage::Disk)
}

#[cfg(not(unix))]
fn present_shortage() -> Option<Shortage> {
    None
}

/// How many processes Linux has killed for want of memory.
fn memory_kills() -> Option<u64> {
    let counters = std::fs::read_to_string("/proc/vmstat").ok()?;
    let count = counters
        .lines()
        .find_map(|line| line.strip_prefix("oom_kill "))?;
    count.parse().ok()
}
