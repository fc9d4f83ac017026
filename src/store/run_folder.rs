//! Creating, opening and locking a run folder, and where each thing is kept in it.

use std::collections::{BTreeMap, HashMap};
use std::fs::{File, TryLockError};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::EpisodeId;
use super::agent::Agent;
use super::bodies::Bodies;
use super::events::{Event, Outcome};
use super::files::Keep;
use super::gradings::{self, GRADINGS, Grading, Item, NewGrading, VOTES, VoteRecord};
use super::home::Home;
use super::journal::{Journal, OnDisk};
use super::json::read_json;
use super::lines;
use super::overrules::{self, OVERRULES, Overrule};
use super::rollouts::{self, ROLLOUTS};
use super::settings::{FORMAT, Manifest};
use super::ties::{self, Untied};
use super::trajectory::Trajectory;
use crate::base::error::{Fault, InputError, bad_input};
use crate::base::text::slug;
use crate::questions::{Question, QuestionSet};

const MANIFEST: &str = "run.json";
const LOCK: &str = ".lock";
pub(super) const QUESTIONS: &str = "questions.json";
pub(super) const DRAWS: &str = "draws.jsonl";
pub(super) const LABELS: &str = "labels.jsonl";
const EPISODES: &str = "episodes";
/// Marks a folder whose run is still being created.
const STARTING: &str = ".starting";

pub struct RunFolder {
    pub path: PathBuf,
    pub manifest: Manifest,
    pub set: QuestionSet,
    /// The episodes of a served run, as they were when it was opened.
    rollouts: Vec<EpisodeId>,
    home: Home,
    /// Held by the one process that may write. The system releases it however that process ends.
    _lock: Option<File>,
}

impl RunFolder {
    /// Fails unless `path` is free for a new run.
    pub fn check_free(path: &Path) -> Result<(), InputError> {
        let shown = path.display();
        if path.join(MANIFEST).exists() {
            bad_input!(
                "{shown} already holds a run, which is never overwritten. \
                 Go on with `tickmark resume {shown}`, or choose another --out"
            );
        }
        let is_empty = path
            .read_dir()
            .is_ok_and(|mut entries| entries.next().is_none());
        if path.exists() && !is_empty && !path.join(STARTING).exists() {
            bad_input!("{shown} exists and is not an empty folder. Choose another --out");
        }
        Ok(())
    }

    pub fn create(
        path: &Path,
        manifest: Manifest,
        set: QuestionSet,
        grading: Option<NewGrading>,
    ) -> anyhow::Result<Self> {
        Self::create_with_files(path, manifest, set, grading, None)
    }

    /// Creates a run whose questions' files are copied from `files`.
    pub fn create_with_files(
        path: &Path,
        manifest: Manifest,
        set: QuestionSet,
        grading: Option<NewGrading>,
        files: Option<Bodies>,
    ) -> anyhow::Result<Self> {
        Self::create_filled(path, manifest, set, grading, |run| match &files {
            Some(files) => run.copy_files(files),
            None => Ok(()),
        })
    }

    /// Creates a run that does not exist until `fill` has written all else that it begins with.
    pub(super) fn create_filled(
        path: &Path,
        manifest: Manifest,
        set: QuestionSet,
        grading: Option<NewGrading>,
        fill: impl FnOnce(&Self) -> Result<(), Fault>,
    ) -> anyhow::Result<Self> {
        Self::check_free(path)?;
        let starting = path.join(STARTING);
        std::fs::create_dir_all(path)
            .and_then(|()| File::create(&starting))
            .map_err(|error| {
                InputError::in_file(
                    path,
                    format!("cannot be created: {error}. Choose another --out"),
                )
            })?;
        let lock = take_lock(path)?;
        Self::check_free(path)?;
        // Left by a start that was killed before it had a `run.json`, and so before any work.
        for folder in [GRADINGS, EPISODES] {
            let _ = std::fs::remove_dir_all(path.join(folder));
        }
        let run = Self {
            path: path.to_owned(),
            manifest,
            set,
            rollouts: Vec::new(),
            home: Home::at(path),
            _lock: Some(lock),
        };
        run.home.write_json(&path.join(QUESTIONS), &run.set)?;
        fill(&run)?;
        if let Some(grading) = grading {
            grading.save_as(&run.home, 1)?;
        }
        run.save_manifest()?;
        let _ = std::fs::remove_file(starting);
        Ok(run)
    }

    /// Copies the bodies of the questions' files that the run lacks.
    pub(super) fn copy_files(&self, from: &Bodies) -> Result<(), Fault> {
        self.bodies()
            .copy_from(from, self.manifest.settings.file_bodies())
    }

    /// Opens a run to read it, even while another process writes to it.
    pub fn open(path: &Path) -> Result<Self, InputError> {
        let file = path.join(MANIFEST);
        if !path.exists() {
            bad_input!(
                "{}: there is no such folder. Name one that `tickmark run` made",
                path.display()
            );
        }
        if !file.is_file() {
            bad_input!(
                "{} is not a run folder: it has no run.json. Name a folder that `tickmark run` made",
                path.display()
            );
        }
        let format = read_json::<serde_json::Value>(&file)?["format"].as_u64();
        if let Some(format) = format.filter(|format| *format > FORMAT.into()) {
            bad_input!(
                "{} is in format {format}, and this Tickmark reads formats up to {FORMAT}. Upgrade Tickmark",
                path.display()
            );
        }
        let mut manifest: Manifest = read_json(&file)?;
        let mut set: QuestionSet = read_json(&path.join(QUESTIONS))?;
        if let Some(questions) = manifest.growing_from {
            set.questions.truncate(questions);
        }
        let rollouts = rollouts::read(path, set.questions.len())?;
        if let Some(last) = rollouts.last() {
            manifest.trials = last.trial;
        }
        Ok(Self {
            path: path.to_owned(),
            manifest,
            set,
            rollouts,
            home: Home::at(path),
            _lock: None,
        })
    }

    pub fn open_to_write(path: &Path) -> Result<Self, InputError> {
        // No lock file may be left in a folder that is not a run.
        Self::open(path)?;
        let lock = take_lock(path)?;
        // The lock's last holder may have changed the run since it was read.
        Ok(Self {
            _lock: Some(lock),
            ..Self::open(path)?
        })
    }

    /// Whether some process is working on the run. `None` on a file system without locks.
    pub fn is_being_written(&self) -> Option<bool> {
        let Ok(file) = File::open(self.path.join(LOCK)) else {
            return Some(false);
        };
        match file.try_lock_shared() {
            Ok(()) => Some(false),
            Err(TryLockError::WouldBlock) => Some(true),
            Err(TryLockError::Error(_)) => None,
        }
    }

    pub fn home(&self) -> &Home {
        &self.home
    }

    pub fn save_manifest(&self) -> Result<(), Fault> {
        self.home
            .write_json(&self.path.join(MANIFEST), &self.manifest)
    }

    /// Records what served a finished run's tools, and so changes its fingerprint.
    pub fn record_sources(&self, sources: BTreeMap<String, Option<String>>) -> Result<(), Fault> {
        let mut manifest = self.manifest.clone();
        manifest.settings.sources.extend(sources);
        manifest.fingerprint = manifest.fingerprint_for(&self.set.questions);
        self.home.write_json(&self.path.join(MANIFEST), &manifest)
    }

    /// The folder's own name.
    pub fn name(&self) -> String {
        let path = self
            .path
            .canonicalize()
            .unwrap_or_else(|_| self.path.clone());
        path.file_name()
            .unwrap_or_default()
            .to_string_lossy()
            .into_owned()
    }

    /// Every episode, in the order of work: a run that stops early has whole trials, and its agents
    /// have met the same questions.
    pub fn episodes(&self) -> Vec<EpisodeId> {
        if self.manifest.is_served() {
            return self.rollouts.clone();
        }
        let mut episodes = Vec::new();
        for trial in 1..=self.manifest.trials {
            for question in 0..self.set.questions.len() {
                for agent in 0..self.manifest.agents.len() {
                    episodes.push(EpisodeId {
                        agent,
                        question,
                        trial,
                    });
                }
            }
        }
        episodes.retain(|id| !self.manifest.absent.contains(id));
        episodes
    }

    pub fn agent(&self, id: EpisodeId) -> &Agent {
        &self.manifest.agents[id.agent]
    }

    pub fn question(&self, id: EpisodeId) -> &Question {
        &self.set.questions[id.question]
    }

    pub fn item(&self, id: EpisodeId, check: usize) -> Item {
        Item {
            model: self.agent(id).name.clone(),
            question: self.question(id).id.clone(),
            trial: id.trial,
            check,
        }
    }

    /// The episode's name as a file, without an ending. The numbers keep similar names apart.
    pub fn episode_stem(&self, id: EpisodeId) -> String {
        let agent = slug(&self.agent(id).name);
        let question = slug(&self.question(id).id);
        format!(
            "{}-{agent}/{}-{question}.t{}",
            id.agent + 1,
            id.question + 1,
            id.trial
        )
    }

    pub fn journal_path(&self, id: EpisodeId) -> PathBuf {
        self.path
            .join(format!("{EPISODES}/{}.jsonl", self.episode_stem(id)))
    }

    pub fn events(&self, id: EpisodeId) -> Result<Vec<Event>, InputError> {
        lines::read(&self.journal_path(id))
    }

    pub fn trajectory(&self, id: EpisodeId) -> Result<Trajectory, InputError> {
        Trajectory::read(&self.journal_path(id))
    }

    pub fn bodies(&self) -> Bodies {
        Bodies::of_run(&self.home)
    }

    pub fn sink(&self, id: EpisodeId) -> Result<OnDisk, Fault> {
        Ok(OnDisk {
            home: self.home.clone(),
            lines: self.home.append_to(&self.journal_path(id))?,
            bodies: self.bodies(),
        })
    }

    /// Opens an episode to go on from its last event.
    pub fn journal(&self, id: EpisodeId) -> Result<Arc<Journal>, Fault> {
        let recorded = self
            .events(id)
            .map_err(|error| self.home.explain(Fault::rejected(error.0)))?;
        Ok(Journal::new(self.sink(id)?, recorded))
    }

    /// Takes over `other`'s gradings and rulings, and the journals and bodies of `episodes`.
    pub fn copy_from(&self, other: &Self, episodes: &[EpisodeId]) -> anyhow::Result<()> {
        let mut files = gradings::files(&other.path);
        files.extend(overrules::files(&other.path));
        files.extend([DRAWS, LABELS, ROLLOUTS].map(|name| other.path.join(name)));
        for id in episodes {
            files.push(other.journal_path(*id));
            for (_, result) in other.trajectory(*id)?.results() {
                let Some(stored) = &result.stored else {
                    continue;
                };
                for name in [&stored.text, &stored.bytes] {
                    self.bodies().put(&other.bodies().get(name)?)?;
                }
            }
        }
        for file in files.iter().filter(|file| file.exists()) {
            let target = self.path.join(file.strip_prefix(&other.path)?);
            let bytes = std::fs::read(file).map_err(|error| Fault::storage(&target, error))?;
            self.home.write(&target, &[&bytes], Keep::Loosely)?;
        }
        // The other episodes are played again here, and may end otherwise.
        self.tie(|| {
            let mut answers = Vec::new();
            for id in other.episodes() {
                let outcome = other.trajectory(id)?.outcome;
                let answer = outcome.as_ref().and_then(Outcome::answer);
                answers.push((id, answer.map(str::to_owned)));
            }
            Ok(answers)
        })
    }

    /// Ties the votes and overrules that lack a hash to `answers`, which is called only if there
    /// are any. `None` is an answer that is lost.
    pub(super) fn tie(
        &self,
        answers: impl FnOnce() -> Result<Vec<(EpisodeId, Option<String>)>, InputError>,
    ) -> anyhow::Result<()> {
        let mut files = vec![Untied::find::<Overrule>(self.path.join(OVERRULES))?];
        for grading in self.gradings()? {
            files.push(Untied::find::<VoteRecord>(grading.file(VOTES))?);
        }
        if files.iter().all(Untied::is_empty) {
            return Ok(());
        }
        let mut by_name = HashMap::new();
        for (id, answer) in answers()? {
            by_name.insert(self.item(id, 0).episode(), answer);
        }
        for untied in files {
            untied.tie(&self.home, &by_name)?;
        }
        Ok(())
    }

    /// Oldest first.
    pub fn gradings(&self) -> Result<Vec<Grading>, InputError> {
        let is_growing = self.manifest.growing_from.is_some();
        Grading::read_all(&self.path, self.set.questions.len(), is_growing)
    }

    /// The grading called `name`, or else the latest, if there is any.
    pub fn grading(&self, name: Option<&str>) -> Result<Option<Grading>, InputError> {
        let mut gradings = self.gradings()?;
        let Some(name) = name else {
            return Ok(gradings.pop());
        };
        let names = gradings
            .iter()
            .map(|grading| grading.name.as_str())
            .collect::<Vec<_>>()
            .join(", ");
        match gradings.into_iter().find(|grading| grading.name == name) {
            None => bad_input!(
                "{} has no grading called \"{name}\". It has: {names}",
                self.path.display()
            ),
            found => Ok(found),
        }
    }

    /// Fails if an earlier grading has its name.
    pub fn check_grading_name(&self, grading: &NewGrading) -> Result<(), InputError> {
        if let Some(name) = &grading.name
            && self.gradings()?.iter().any(|earlier| earlier.name == *name)
        {
            bad_input!("this run already has a grading called \"{name}\". Choose another --name");
        }
        Ok(())
    }

    pub fn add_grading(&self, grading: NewGrading) -> anyhow::Result<Grading> {
        self.check_grading_name(&grading)?;
        let last = self.gradings()?.last().and_then(Grading::number);
        Ok(grading.save_as(&self.home, last.unwrap_or(0) + 1)?)
    }

    /// Oldest first.
    pub fn overrules(&self) -> Result<Vec<Overrule>, InputError> {
        ties::read(&self.path.join(OVERRULES))
    }

    /// A warning for each overrule that was cut off.
    pub fn cut_off_overrules(&self) -> Result<Vec<String>, InputError> {
        overrules::cut_off(&self.path)
    }

    pub fn add_overrule(&self, overrule: &Overrule) -> anyhow::Result<()> {
        overrules::add(&self.home, overrule)
    }
}

fn take_lock(path: &Path) -> Result<File, InputError> {
    let unwritable = |error| {
        InputError::in_file(
            path,
            format!("cannot be written: {error}. Copy it somewhere that can"),
        )
    };
    let file = File::options()
        .create(true)
        .append(true)
        .open(path.join(LOCK))
        .map_err(unwritable)?;
    // A reader holds the lock for an instant, to learn whether the run is being written.
    let locked = file.try_lock().or_else(|_| {
        std::thread::sleep(std::time::Duration::from_millis(100));
        file.try_lock()
    });
    match locked {
        Err(TryLockError::WouldBlock) => {
            bad_input!(
                "{} is in use by another tickmark process. Wait for it, or stop it first",
                path.display()
            )
        }
        // Some network file systems have no locks, and a run there is still worth having.
        Err(TryLockError::Error(error)) => {
            tracing::warn!(
                "cannot lock {} ({error}); use one process at a time",
                path.display()
            )
        }
        Ok(()) => {}
    }
    Ok(file)
}
