//! Append-only JSON Lines files, which a kill or a full disk can cut off but not corrupt.

use std::fs::{File, OpenOptions};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::base::error::{Fault, InputError};
use crate::base::meter::lock;

/// The whole lines of `path`, which need not exist. A last line that was cut off is left out.
pub fn read<T: DeserializeOwned>(path: &Path) -> Result<Vec<T>, InputError> {
    let bytes = read_input(path)?;
    let lines = bytes[..whole_length(&bytes)].split(|byte| *byte == b'\n');
    let mut values = Vec::new();
    for (number, line) in (1..).zip(lines) {
        if line.trim_ascii().is_empty() {
            continue;
        }
        let value = serde_json::from_slice(line).map_err(|error| {
            let problem = format!(
                "line {number} is damaged ({error}). Restore the file, or delete from that line on"
            );
            InputError::in_file(path, problem)
        })?;
        values.push(value);
    }
    Ok(values)
}

/// The lines of `path` that can be read, for a file whose loss changes no score.
pub fn read_undamaged<T: DeserializeOwned>(path: &Path) -> Vec<T> {
    let bytes = read_bytes(path).unwrap_or_default();
    bytes
        .split(|byte| *byte == b'\n')
        .filter_map(|line| serde_json::from_slice(line).ok())
        .collect()
}

/// The last line of `path`, if it was cut off.
pub fn cut_off(path: &Path) -> Result<Option<String>, InputError> {
    let bytes = read_input(path)?;
    let rest = bytes[whole_length(&bytes)..].trim_ascii();
    Ok((!rest.is_empty()).then(|| String::from_utf8_lossy(rest).into_owned()))
}

pub struct Ending {
    /// Of the whole file.
    pub length: u64,
    pub last_line: Vec<u8>,
}

/// How `path` ends, found without reading the rest.
pub fn ending(path: &Path) -> io::Result<Ending> {
    let mut file = File::open(path)?;
    let length = file.metadata()?.len();
    let mut reach = 4096;
    loop {
        let start = length.saturating_sub(reach);
        let mut tail = vec![0; (length - start) as usize];
        file.seek(SeekFrom::Start(start))?;
        file.read_exact(&mut tail)?;
        let line_break = memchr::memrchr(b'\n', tail.trim_ascii_end());
        if line_break.is_some() || start == 0 {
            let last_line = tail.split_off(line_break.map_or(0, |at| at + 1));
            return Ok(Ending { length, last_line });
        }
        reach *= 8;
    }
}

fn read_input(path: &Path) -> Result<Vec<u8>, InputError> {
    read_bytes(path).map_err(|error| InputError::in_file(path, format!("cannot be read: {error}")))
}

fn read_bytes(path: &Path) -> io::Result<Vec<u8>> {
    match std::fs::read(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(Vec::new()),
        read => read,
    }
}

/// The length without a cut-off last line. One that lacks only its line break is whole.
fn whole_length(bytes: &[u8]) -> usize {
    let ended = bytes.trim_ascii_end();
    let last = memchr::memrchr(b'\n', ended).map_or(0, |at| at + 1);
    let is_whole =
        ended.is_empty() || serde_json::from_slice::<serde::de::IgnoredAny>(&ended[last..]).is_ok();
    if is_whole { bytes.len() } else { last }
}

pub struct Appender {
    pub(super) path: PathBuf,
    file: Arc<File>,
    /// The length of the whole lines, or why no more can be written.
    length: Mutex<Result<u64, Fault>>,
    sync_queued: Arc<AtomicBool>,
}

impl Appender {
    /// Opens `path` to add to it, first repairing a cut-off last line. Its folder must exist.
    pub fn open(path: &Path) -> Result<Self, Fault> {
        let open = || -> io::Result<(File, u64)> {
            let bytes = read_bytes(path)?;
            let mut file = OpenOptions::new().create(true).append(true).open(path)?;
            let whole = &bytes[..whole_length(&bytes)];
            if whole.len() < bytes.len() {
                file.set_len(whole.len() as u64)?;
            } else if whole.last().is_some_and(|byte| *byte != b'\n') {
                file.write_all(b"\n")?;
            }
            let length = file.metadata()?.len();
            Ok((file, length))
        };
        let (file, length) = open().map_err(|error| Fault::storage(path, error))?;
        Ok(Self {
            path: path.to_owned(),
            file: file.into(),
            length: Ok(length).into(),
            sync_queued: Arc::default(),
        })
    }

    /// Once this returns, the line survives a kill. After one failure, every later line fails too,
    /// so none is missing.
    pub fn append(&self, value: &impl Serialize) -> Result<(), Fault> {
        let mut line =
            serde_json::to_vec(value).map_err(|error| Fault::storage(&self.path, error))?;
        line.push(b'\n');
        let mut length = lock(&self.length);
        let before = length.clone()?;
        if let Err(error) = (&*self.file).write_all(&line) {
            // If this fails too, the next `open` removes the part that was written.
            let _ = self.file.set_len(before);
            let fault = Fault::storage(&self.path, error);
            *length = Err(fault.clone());
            return Err(fault);
        }
        *length = Ok(before + line.len() as u64);
        Ok(())
    }

    /// Returns once what has been written would survive a power cut.
    pub fn sync(&self) -> Result<(), Fault> {
        self.file
            .sync_data()
            .map_err(|error| Fault::storage(&self.path, error))
    }

    /// Asks the disk to keep what has been written through a power cut, without waiting for it.
    pub fn sync_soon(&self) {
        if self.sync_queued.swap(true, Ordering::AcqRel) {
            return;
        }
        let file = self.file.clone();
        let queued = self.sync_queued.clone();
        tokio::task::spawn_blocking(move || {
            queued.store(false, Ordering::Release);
            file.sync_data()
        });
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    #[test]
    fn a_file_cut_at_any_byte_keeps_its_whole_lines_and_takes_more() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("lines.jsonl");
        let whole = "{\"n\":\"é\"}\n{\"n\":\"two\"}\n".as_bytes();
        for length in 0..=whole.len() {
            std::fs::write(&path, &whole[..length]).unwrap();
            let kept = whole[..length].iter().filter(|byte| **byte == b'}').count();
            assert_eq!(read::<Value>(&path).unwrap().len(), kept);
            Appender::open(&path)
                .unwrap()
                .append(&json!({"n": "new"}))
                .unwrap();
            let expected = [
                &[json!({"n": "é"}), json!({"n": "two"})][..kept],
                &[json!({"n": "new"})],
            ]
            .concat();
            assert_eq!(read::<Value>(&path).unwrap(), expected);
        }
    }

    #[test]
    fn the_last_line_is_found_however_long_it_is() {
        let file = tempfile::NamedTempFile::new().unwrap();
        for before in ["", "first\n"] {
            for length in [1, 4094, 4095, 4096, 100_000] {
                let last = "x".repeat(length) + "\n";
                std::fs::write(&file, format!("{before}{last}")).unwrap();
                let ending = ending(file.path()).unwrap();
                assert_eq!(ending.last_line, last.as_bytes());
                assert_eq!(ending.length as usize, before.len() + last.len());
            }
        }
    }

    #[test]
    fn damage_before_the_last_line_is_reported_not_skipped() {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, "{}\n{oops\n{}\n").unwrap();
        assert!(
            read::<Value>(file.path())
                .unwrap_err()
                .0
                .contains("line 2 is damaged")
        );
    }
}
