//! An outside agent's process, which takes all that it started with it when it is dropped or
//! Tickmark dies.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::process::ExitStatus;

use crate::base::error::{InputError, bad_input};

const MOST_OUTPUT: u64 = 8 << 20;
const ERROR_TAIL: i64 = 4_000;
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
    child: tokio::process::Child,
    group: Option<u32>,
    _watchdog: Option<tokio::process::Child>,
    /// Its input and output are files, so that no pipe can fill up or be held open by a
    /// grandchild.
    folder: tempfile::TempDir,
}

impl Process {
    pub fn start(words: &[String], input: &str, variables: &[(&str, &str)]) -> io::Result<Self> {
        let folder = tempfile::tempdir()?;
        let file = |name: &str| folder.path().join(name);
        std::fs::write(file("in"), input)?;
        let mut command = tokio::process::Command::new(&words[0]);
        command.args(&words[1..]).kill_on_drop(true);
        for (name, value) in variables {
            if value.len() < LONGEST_VARIABLE && !value.contains('\0') {
                command.env(name, value);
            }
        }
        command.env("TICKMARK_USAGE_FILE", file("usage.json"));
        command
            .stdin(File::open(file("in"))?)
            .stdout(File::create(file("out"))?)
            .stderr(File::create(file("err"))?);
        #[cfg(unix)]
        command.process_group(0);
        let child = command.spawn()?;
        Ok(Self {
            group: child.id(),
            _watchdog: child.id().and_then(watch),
            child,
            folder,
        })
    }

    pub async fn exited(&mut self) -> io::Result<ExitStatus> {
        self.child.wait().await
    }

    pub fn usage_file(&self) -> PathBuf {
        self.folder.path().join("usage.json")
    }

    pub fn output(&self) -> String {
        self.read("out", SeekFrom::Start(0))
    }

    pub fn error_tail(&self) -> String {
        self.read("err", SeekFrom::End(-ERROR_TAIL))
    }

    fn read(&self, name: &str, from: SeekFrom) -> String {
        let mut bytes = Vec::new();
        if let Ok(mut file) = File::open(self.folder.path().join(name)) {
            // A file shorter than the tail is read from its start.
            let _ = file.seek(from);
            let _ = file.take(MOST_OUTPUT).read_to_end(&mut bytes);
        }
        String::from_utf8_lossy(&bytes).trim().to_owned()
    }
}

/// After kill -9 nothing is dropped, and the agent would go on spending. So a member of its group
/// waits for our end of a pipe to close, and then ends the group.
#[cfg(unix)]
fn watch(group: u32) -> Option<tokio::process::Child> {
    use std::process::Stdio;
    let mut command = tokio::process::Command::new("/bin/sh");
    command
        .args(["-c", "read _; kill -s KILL 0"])
        .env_clear()
        .process_group(group.try_into().ok()?);
    let watchdog = command
        .stdin(Stdio::piped())
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn();
    watchdog
        .inspect_err(|error| tracing::warn!("the agent would outlive a crash of Tickmark: {error}"))
        .ok()
}

#[cfg(not(unix))]
fn watch(_: u32) -> Option<tokio::process::Child> {
    None
}

impl Drop for Process {
    fn drop(&mut self) {
        #[cfg(unix)]
        if let Some(group) = self
            .group
            .and_then(|id| rustix::process::Pid::from_raw(id.try_into().ok()?))
        {
            let _ = rustix::process::kill_process_group(group, rustix::process::Signal::KILL);
        }
    }
}
