//! Reads the files that questions name, before money is spent, into bodies that the run will keep.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

use tempfile::TempDir;
use url::Url;

use crate::agent::tools::{describe, reader_name, title_of};
use crate::base::blob::Blob;
use crate::base::env::Env;
use crate::base::error::{InputError, bad_input};
use crate::base::text::decode::read_file;
use crate::data::document::{self, Document, Origin, limits};
use crate::questions::Question;
use crate::store::{Agent, Bodies, QuestionFiles, Settings, Stored};

const MOST_FILES: usize = 100;
/// With more files than this, outlines would crowd out the question.
const MOST_OUTLINED: usize = 5;

/// The bodies of the questions' files, until there is a run folder to hold them.
pub struct Staged(TempDir);

impl Staged {
    pub fn bodies(&self) -> Bodies {
        Bodies::new(self.0.path().to_owned())
    }
}

/// Refuses a run in which some agent would be given files that it has no tool to read.
pub fn check_readable(settings: &Settings, agents: &[Agent]) -> Result<(), InputError> {
    let tool = reader_name();
    for agent in agents.iter().filter(|_| !settings.files.is_empty()) {
        let tools = settings.tools_of_all(std::slice::from_ref(agent));
        if tools.iter().all(|offered| offered.name != tool) {
            let place = match agent.variant {
                Some(_) => format!("the tools of the variant {}", agent.name),
                None => "--tools".to_owned(),
            };
            bad_input!("the questions have files, which only {tool} can read. Add it to {place}");
        }
    }
    Ok(())
}

/// Moves the questions' files into `settings`. `None` if no question has any.
pub fn stage(
    questions: &mut [Question],
    settings: &mut Settings,
    env: &Env,
    notes: &mut Vec<String>,
) -> Result<Option<Staged>, InputError> {
    if questions.iter().all(|question| question.files.is_empty()) {
        return Ok(None);
    }
    let folder =
        tempfile::tempdir().map_err(|error| InputError::in_file(&std::env::temp_dir(), error))?;
    let staged = Staged(folder);
    let mut reader = Reader {
        bodies: staged.bodies(),
        env,
        known: HashMap::new(),
    };
    let mut by_question = BTreeMap::new();
    for question in questions
        .iter_mut()
        .filter(|question| !question.files.is_empty())
    {
        let id = &question.id;
        let files = reader
            .read_all(&std::mem::take(&mut question.files))
            .map_err(|cause| InputError(format!("the files of the question \"{id}\": {cause}")))?;
        let as_of = settings.as_of(question);
        for file in &files.documents {
            if let Some(date) = file.date.filter(|date| *date > as_of) {
                notes.push(format!(
                    "{} is dated {date}, but is given with the question \"{id}\", whose as-of date is {as_of}.",
                    file.key
                ));
            }
        }
        by_question.insert(id.clone(), files);
    }
    settings.files = by_question;
    Ok(Some(staged))
}

struct Reader<'a> {
    bodies: Bodies,
    env: &'a Env,
    /// Many questions may name one file.
    known: HashMap<PathBuf, Described>,
}

#[derive(Clone)]
struct Described {
    stored: Stored,
    briefly: Vec<String>,
    with_outline: Vec<String>,
}

impl Reader<'_> {
    fn read_all(&mut self, paths: &[PathBuf]) -> Result<QuestionFiles, InputError> {
        if paths.len() > MOST_FILES {
            bad_input!("there are more than {MOST_FILES}. Put them in a --corpus");
        }
        let mut documents: Vec<Stored> = Vec::new();
        let mut notice = format!(
            "These files come with the question. They are already stored: read them with {}.",
            reader_name()
        );
        for path in paths {
            if !self.known.contains_key(path) {
                let described = self.read(path)?;
                self.known.insert(path.clone(), described);
            }
            let described = &self.known[path];
            let mut stored = described.stored.clone();
            while documents.iter().any(|earlier| earlier.key == stored.key) {
                stored.key = format!("{}-{}", documents.len() + 1, stored.key);
                stored.url = address(&stored.key).into();
            }
            let lines = if paths.len() <= MOST_OUTLINED {
                &described.with_outline
            } else {
                &described.briefly
            };
            let Stored { key, url, .. } = &stored;
            notice += &format!(
                "\n\nStored as {{{{{key}}}}}.\nAddress: {url}\n{}",
                lines.join("\n")
            );
            documents.push(stored);
        }
        Ok(QuestionFiles {
            documents,
            notice: self.keep(Blob::new(notice))?,
        })
    }

    fn read(&self, path: &Path) -> Result<Described, InputError> {
        let refused = |cause: document::ReadError| InputError::in_file(path, cause);
        let Some(metadata) = path.metadata().ok().filter(|metadata| metadata.is_file()) else {
            let cause = "no such file. Name each file by its path from the question set's folder";
            return Err(InputError::in_file(path, cause));
        };
        limits::check_size(metadata.len().try_into().unwrap_or(usize::MAX)).map_err(refused)?;
        let bytes = read_file(path)?;
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let key = name.replace(['{', '}', '\n'], "_").trim().to_owned();
        let url = address(&key);
        let origin = Origin {
            url: Some(&url),
            content_type: None,
        };
        let reading = document::read(&bytes, origin).map_err(refused)?;
        if self.env.is_leaked_in(&bytes) || self.env.is_leaked_in(reading.text.as_bytes()) {
            let cause = "it holds one of your keys, and would be sent to the model. Remove the key";
            return Err(InputError::in_file(path, cause));
        }
        let date = reading.date.or_else(|| document::dateline(&reading.text));
        let document = Document::new(reading.text);
        let stored = Stored {
            key,
            url: url.into(),
            title: title_of(reading.title.as_deref(), &document),
            date,
            characters: document.length(),
            text: self.keep(Blob::new(document.text().to_owned()))?,
            bytes: self.keep(Blob::new(bytes))?,
        };
        Ok(Described {
            briefly: describe(&stored, &document, ""),
            with_outline: describe(&stored, &document, &document.outline()),
            stored,
        })
    }

    fn keep(&self, body: Blob) -> Result<String, InputError> {
        self.bodies
            .put(&body)
            .map_err(|fault| InputError(fault.message))
    }
}

/// Where a file is cited. It holds no folder, so a run is the same wherever its set was kept.
fn address(name: &str) -> Url {
    let mut url = Url::parse("file:///").expect("a valid address");
    url.set_path(name);
    url
}
