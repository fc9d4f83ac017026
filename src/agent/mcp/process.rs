//! An outside agent's process, which takes all that it started with it when it is dropped or
//! Tickmark dies.

use std::io;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::Duration;

use super::keeper::Keeper;
use super::tail::Tail;
use crate::base::env::Env;
use crate::base::error::{InputError, bad_input};
use crate::base::meter::blocking;

const OUTPUT_TAIL: usize = 8 << 20;
const ERROR_TAIL: usize = 4_000;
/// After the agent exits, a child such as `tee` has this long to pass on its output.
const LINGER: Duration = Duration::from_millis(500);
/// Once the writers are dead, only one that was out of reach can hold a pipe open.
const LAST_READ: Duration = Duration::from_secs(2);
/// Linux refuses a variable longer than 128 KiB.
const LONGEST_VARIABLE: usize = 100_000;

/// A command line's words, split as a shell would but never given to one.
pub fn parse(command: &str) -> Result<Vec<String>, InputError> {
    let Some(words) = shlex::split(command).filter(|words| !words.is_empty()) else {
        bad_input!("the agent's command \"{command}\" is empty or has an unclosed quote");
    };
    if cfg!(unix) && !is_found(&words[0]) {
        bad_input!(
            "the agent's program \"{}\" was not found, or is not executable. The command is not \
             run by a shell: give a program and its arguments",
            words[0]
        );
    }
    Ok(words)
}

fn is_found(program: &str) -> bool {
    if program.contains('/') {
        return is_program(Path::new(program));
    }
    let folders = std::env::var_os("PATH").unwrap_or_default();
    std::env::split_paths(&folders).any(|folder| is_program(&folder.join(program)))
}

fn is_program(path: &Path) -> bool {
    #[cfg(unix)]
    let may_run =
        |about: std::fs::Metadata| std::os::unix::fs::MetadataExt::mode(&about) & 0o111 != 0;
    #[cfg(not(unix))]
    let may_run = |_| true;
    path.is_file() && path.metadata().is_ok_and(may_run)
}

pub struct Process {
    keeper: Keeper,
    output: Tail,
    errors: Tail,
    /// Holds its input, its usage file and its own temporary folder.
    folder: PathBuf,
}

/// The ends of a process's standard output and error, without keys.
pub struct Printed {
    pub output: String,
    pub errors: String,
}

impl Process {
    pub fn start(words: &[String], input: &str, variables: &[(&str, &str)]) -> io::Result<Self> {
        let folder = scopeguard::guard(tempfile::tempdir()?.keep(), |path| remove_unused(&path));
        let file = |name: &str| folder.join(name);
        std::fs::write(file("in"), input)?;
        std::fs::create_dir(file("tmp"))?;
        let mut command = Keeper::command(words, &folder)?;
        for (name, value) in variables {
            if value.len() < LONGEST_VARIABLE && !value.contains('\0') {
                command.env(name, value);
            }
        }
        command.env("TICKMARK_USAGE_FILE", file("usage.json"));
        for name in ["TMPDIR", "TMP", "TEMP"] {
            command.env(name, file("tmp"));
        }
        command.stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut keeper = Keeper::start(command)?;
        let output = keeper.child.stdout.take().expect("a pipe");
        let errors = keeper.child.stderr.take().expect("a pipe");
        Ok(Self {
            keeper,
            output: Tail::of(output, OUTPUT_TAIL),
            errors: Tail::of(errors, ERROR_TAIL),
            folder: scopeguard::ScopeGuard::into_inner(folder),
        })
    }

    /// Its exit status, or `None` if it could not be started or followed.
    pub async fn exited(&mut self) -> Option<i32> {
        self.keeper.exited().await
    }

    /// Gives the children of an agent that has exited a moment to finish writing.
    pub async fn linger(&mut self) {
        let _ = tokio::time::timeout(LINGER, self.output.closed()).await;
    }

    pub fn usage_file(&self) -> PathBuf {
        self.folder.join("usage.json")
    }

    /// Ends it and all that it started, and removes its folder.
    pub async fn end(mut self, env: &Env) -> Printed {
        self.keeper.end().await;
        let closed = futures::future::join(self.output.closed(), self.errors.closed());
        let _ = tokio::time::timeout(LAST_READ, closed).await;
        let env = env.clone();
        blocking(move || {
            // The keeper has done this, unless it failed.
            let _ = std::fs::remove_dir_all(&self.folder);
            Printed {
                output: self.output.text(&env),
                errors: self.errors.text(&env),
            }
        })
        .await
    }
}

/// Removes the folder of an agent that never started. It goes by name, since listing a folder takes
/// a file descriptor, and that may be what was lacking.
fn remove_unused(folder: &Path) {
    let _ = std::fs::remove_file(folder.join("in"));
    #[cfg(unix)]
    let _ = std::fs::remove_file(folder.join(super::keeper::SCRIPT));
    let _ = std::fs::remove_dir(folder.join("tmp"));
    let _ = std::fs::remove_dir(folder);
}
