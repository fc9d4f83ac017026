//! The shell that stands between Tickmark and an outside agent, and ends all that the agent started.
//!
//! On Linux it adopts the agent's orphans, so that `setsid`, `timeout` or a double fork takes no
//! process out of its reach. It acts when our end of a socket closes, which happens even after
//! kill -9, when nothing is dropped.

use std::io;
use std::os::fd::OwnedFd;
use std::path::Path;
use std::process::Stdio;
use std::time::Duration;

use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::net::UnixStream;
use tokio::process::{Child, Command};

pub const SCRIPT: &str = "keeper.sh";
/// A process that cannot be killed must not hold up the run.
const LONGEST_CLEAN_UP: Duration = Duration::from_secs(30);

pub struct Keeper {
    pub child: Child,
    socket: BufReader<UnixStream>,
}

impl Keeper {
    /// The command that runs `words` with the file `in` as its input. The keeper removes `folder`.
    pub fn command(words: &[String], folder: &Path) -> io::Result<Command> {
        let script = folder.join(SCRIPT);
        std::fs::write(&script, include_str!("keeper.sh"))?;
        let mut command = Command::new("/bin/sh");
        command.arg(script).args(words).process_group(0);
        #[cfg(target_os = "linux")]
        // SAFETY: the closure makes one system call, and neither allocates nor locks.
        unsafe {
            command.pre_exec(|| {
                // Any id turns it on. Where it is refused, the agent's group is still ended.
                let _ = rustix::process::set_child_subreaper(Some(rustix::process::Pid::INIT));
                Ok(())
            });
        }
        Ok(command)
    }

    pub fn start(mut command: Command) -> io::Result<Self> {
        let (ours, theirs) = std::os::unix::net::UnixStream::pair()?;
        ours.set_nonblocking(true)?;
        let socket = BufReader::new(UnixStream::from_std(ours)?);
        let child = command.stdin(Stdio::from(OwnedFd::from(theirs))).spawn()?;
        Ok(Self { child, socket })
    }

    /// The agent's exit status as a shell gives it, or `None` if the keeper itself failed.
    pub async fn exited(&mut self) -> Option<i32> {
        let mut line = String::new();
        tokio::select! {
            biased;
            _ = self.socket.read_line(&mut line) => {}
            _ = self.child.wait() => {}
        }
        line.trim().parse().ok()
    }

    /// Returns once the agent and its descendants have gone.
    pub async fn end(mut self) {
        drop(self.socket);
        let _ = tokio::time::timeout(LONGEST_CLEAN_UP, self.child.wait()).await;
    }

    /// Whether the program never began. A shell can tell us that only by a status and a message.
    pub fn could_not_start(status: i32, errors: &str) -> bool {
        let is_ours = errors.starts_with("setsid: ") || errors.contains(&format!("/{SCRIPT}: "));
        matches!(status, 126 | 127) && is_ours
    }
}
