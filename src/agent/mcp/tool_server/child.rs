//! A tool server's process, which ends when it is dropped.

use std::io;
use std::process::Stdio;
use std::time::Duration;

use tokio::process::{ChildStdin, ChildStdout, Command};

use super::route::Launch;
use crate::agent::mcp::tail::Tail;
use crate::base::env::Env;

const ERROR_TAIL: usize = 1_000;
/// The last words of a process that has died may still be on their way.
const LAST_READ: Duration = Duration::from_millis(100);

pub struct Child {
    process: tokio::process::Child,
    errors: Tail,
}

impl Child {
    pub fn start(launch: &Launch) -> io::Result<Self> {
        let mut command = Command::new(&launch.words[0]);
        command
            .args(&launch.words[1..])
            .envs(launch.variables.iter().cloned())
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        if let Some(folder) = &launch.folder {
            command.current_dir(folder);
        }
        // A launcher such as npx has children, and Ctrl-C must reach us first.
        #[cfg(unix)]
        command.process_group(0);
        let mut process = command.spawn()?;
        let errors = Tail::of(process.stderr.take().expect("a pipe"), ERROR_TAIL);
        Ok(Self { process, errors })
    }

    /// Its output and input. They can be taken once.
    pub fn take_pipes(&mut self) -> (ChildStdout, ChildStdin) {
        let output = self.process.stdout.take().expect("a pipe");
        (output, self.process.stdin.take().expect("a pipe"))
    }

    /// The last line of its standard error, without keys.
    pub async fn last_error(&self, env: &Env) -> Option<String> {
        tokio::time::sleep(LAST_READ).await;
        self.errors.text(env).lines().last().map(str::to_owned)
    }

    /// Asks its group to end, and kills what is left after a moment.
    #[cfg(unix)]
    fn end_group(&mut self) {
        use rustix::process::{Pid, Signal, kill_process_group};
        const GRACE: Duration = Duration::from_millis(300);

        let id = self.process.id();
        let Some(group) = id.and_then(|id| Pid::from_raw(id.cast_signed())) else {
            return;
        };
        let _ = kill_process_group(group, Signal::TERM);
        let asked = std::time::Instant::now();
        while matches!(self.process.try_wait(), Ok(None)) && asked.elapsed() < GRACE {
            std::thread::sleep(Duration::from_millis(5));
        }
        let _ = kill_process_group(group, Signal::KILL);
    }
}

impl Drop for Child {
    fn drop(&mut self) {
        #[cfg(unix)]
        self.end_group();
        let _ = self.process.start_kill();
    }
}
