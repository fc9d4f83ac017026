//! Results to standard output, and all else to standard error.

use std::ffi::OsStr;
use std::io::{ErrorKind, IsTerminal, Write};
use std::path::{Path, PathBuf};

use crate::base::error::InputError;
use crate::base::text::{printable, slug};
use crate::report::charts::Chart;
use crate::store::files::{Keep, write_whole};

/// A reader that has seen enough and closed the pipe is no error.
pub fn print(text: impl AsRef<str>) -> anyhow::Result<()> {
    let mut out = std::io::stdout().lock();
    let text = if out.is_terminal() {
        printable(text.as_ref())
    } else {
        text.as_ref().into()
    };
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

pub fn save(file: &Path, text: &str) -> Result<(), InputError> {
    write_whole(file, &[text.as_bytes()], Keep::Loosely)
        .map_err(|error| InputError::in_file(file, format!("cannot be written: {error}")))?;
    say(format!("Wrote {}", file.display()));
    Ok(())
}

pub fn save_charts(folder: &Path, charts: &[Chart]) -> Result<(), InputError> {
    if charts.is_empty() {
        say("No chart was saved, since nothing that the charts show is known.");
    }
    for chart in charts {
        save(&folder.join(chart.file_name), &chart.svg)?;
    }
    Ok(())
}

/// A path or a name as it would be typed into a shell.
pub fn quoted(argument: impl AsRef<OsStr>) -> String {
    let text = argument.as_ref().to_string_lossy();
    shlex::try_quote(&text).map_or_else(|_| text.to_string(), |quoted| quoted.into_owned())
}

/// A folder for a new run that the user did not name.
pub fn fresh_folder(parent: Option<&Path>, name: &str) -> PathBuf {
    let stem = format!(
        "{}-{}",
        chrono::Local::now().format("%Y-%m-%d-%H%M%S"),
        slug(name)
    );
    let parent = parent.unwrap_or(Path::new("runs"));
    let mut folder = parent.join(&stem);
    let mut number = 1;
    while folder.exists() {
        number += 1;
        folder = parent.join(format!("{stem}-{number}"));
    }
    folder
}
