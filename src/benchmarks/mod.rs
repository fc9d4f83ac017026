//! One folder for each benchmark, behind the [`Benchmark`] trait. No folder below this one names a benchmark.

mod benchmark;
mod big_finance;
mod evaluation;
mod financeqa;
pub mod finben;
mod jury_scored;
mod metrics;
mod prbench;
mod prompts;
mod published;
pub mod reasoning;
mod research;
mod tables;
pub mod xbrl;

use std::path::Path;
use std::sync::LazyLock;

use serde_json::json;

use crate::base::env::Env;
use crate::base::error::{InputError, bad_input};
use crate::base::records::Records;
use crate::grading::{Results, Scored};
use crate::questions::{Question, QuestionSet, sheet};
use crate::run::Rules;
use crate::store::Manifest;
pub use benchmark::{Benchmark, Generate, OwnScores, Scorer};
pub use evaluation::Evaluation;
pub use research::Research;
pub use tables::{Curve, Outcome, OwnResult, ScoreTables};

/// Every benchmark.
pub const ALL: &[&dyn Benchmark] = &[
    &Research,
    &reasoning::FinancialReasoning,
    &finben::FinBen,
    &big_finance::BENCHMARK,
    &prbench::BENCHMARK,
    &financeqa::BENCHMARK,
];

/// The benchmark of a stored run.
pub fn of(manifest: &Manifest) -> Result<&'static dyn Benchmark, InputError> {
    let kind = &manifest.settings.task.kind;
    match ALL.iter().find(|benchmark| benchmark.kind() == kind) {
        Some(benchmark) => Ok(*benchmark),
        None => bad_input!(
            "the run is of the benchmark \"{kind}\", which this Tickmark does not have. Upgrade Tickmark"
        ),
    }
}

pub fn rules_of(manifest: &Manifest) -> Result<Rules, InputError> {
    Ok(of(manifest)?.rules())
}

/// The benchmark that runs a set which was read from a file, or given word for word.
pub fn claiming(set: &QuestionSet) -> &'static dyn Benchmark {
    ALL.iter()
        .copied()
        .find(|benchmark| benchmark.claims(set))
        .unwrap_or_else(|| by_layout(set))
}

/// The benchmark in whose layout a set was read. An ordinary set is a research set.
fn by_layout(set: &QuestionSet) -> &'static dyn Benchmark {
    let is_source = |benchmark: &&dyn Benchmark| {
        let mut questions = set.questions.iter();
        questions.all(|question| question.data["benchmark"] == benchmark.kind())
    };
    ALL.iter().copied().find(is_source).unwrap_or(&Research)
}

impl QuestionSet {
    /// Reads a set in any supported format, or in the layout of a built-in benchmark. A folder is
    /// read through its `questions.toml`.
    pub fn read(path: impl AsRef<Path>) -> Result<Self, InputError> {
        Self::read_with(path.as_ref(), read_table)
    }
}

/// Reads a table in the layout of a benchmark that it fits, or else as an ordinary sheet.
fn read_table(path: &Path, bytes: &[u8]) -> Result<Vec<Question>, InputError> {
    static KEYS: LazyLock<Vec<&str>> = LazyLock::new(|| {
        let layouts = ALL.iter().filter_map(|benchmark| benchmark.layout());
        let usual = sheet::QUESTION.iter().copied();
        usual.chain(layouts.map(|layout| layout.key)).collect()
    });
    let records = Records::parse(path, bytes, KEYS.as_slice())?;
    for benchmark in ALL {
        if let Some(layout) = benchmark.layout()
            && (layout.fits)(&records)
        {
            let mut questions = (layout.read)(path, &records)?;
            for question in &mut questions {
                question.data = json!({"benchmark": benchmark.kind()});
            }
            return Ok(questions);
        }
    }
    sheet::read(path, &records)
}

/// The benchmark that has a set of this name, unless a user's file has the name too.
pub fn with_set(name: &str) -> Option<&'static dyn Benchmark> {
    let path = Path::new(name);
    // A folder that merely has a set's name, such as a run, does not hide it.
    if path.is_file() || path.join("questions.toml").is_file() {
        return None;
    }
    ALL.iter()
        .copied()
        .find(|benchmark| benchmark.set_names().contains(&name))
}

pub fn set_names() -> Vec<&'static str> {
    ALL.iter()
        .flat_map(|benchmark| benchmark.set_names())
        .collect()
}

/// Loads `SET` as the command line takes it: a file, or the name of a benchmark's set.
pub async fn load_set(set: &str, generate: Generate, env: &Env) -> Result<QuestionSet, InputError> {
    let benchmark = with_set(set);
    if generate != Generate::default() && !benchmark.is_some_and(|it| it.generates_questions()) {
        let generators = ALL
            .iter()
            .filter(|benchmark| benchmark.generates_questions());
        let names: Vec<&str> = generators
            .flat_map(|benchmark| benchmark.set_names())
            .collect();
        bad_input!(
            "--count and --seed are for the set {}. Use --limit to run part of another",
            names.join(" or ")
        );
    }
    match benchmark {
        Some(benchmark) => benchmark.questions(set, generate, env).await,
        None if Path::new(set).exists() => QuestionSet::read(set),
        None => bad_input!(
            "{set}: there is no such file. Give a path, or one of: {}",
            set_names().join(", ")
        ),
    }
}

/// Fails unless `set`, which was loaded as `name`, can be played and scored by a stored run's rules.
pub fn check_fits(manifest: &Manifest, name: &str, set: &QuestionSet) -> Result<(), InputError> {
    let own = of(manifest)?;
    let named = with_set(name);
    let benchmark = named.unwrap_or_else(|| claiming(set));
    // A research set may hold checks of any kind.
    if benchmark.kind() == own.kind() || (named.is_none() && own.kind() == Research.kind()) {
        return Ok(());
    }
    bad_input!(
        "{name} is a {} set, and the run is a {} run. Start a new run for it",
        benchmark.title(),
        own.title()
    )
}

/// The benchmark that scores a run. Answers from elsewhere are stored as research, whatever their set.
pub fn scoring(results: &Results) -> Result<&'static dyn Benchmark, InputError> {
    let stored = of(&results.run.manifest)?;
    if stored.kind() == Research.kind() {
        return Ok(by_layout(&results.run.set));
    }
    Ok(stored)
}

/// A run's scores in its benchmark's own metrics; `None` where it has only the jury's.
pub fn own_scores(results: &Results) -> Result<Option<OwnScores>, InputError> {
    match scoring(results)?.scorer() {
        Scorer::Jury => Ok(None),
        Scorer::JuryAndPublisher { score } => Ok(results.grading.is_some().then(|| score(results))),
        Scorer::Own { score, .. } => score(results).map(Some),
    }
}

/// How one episode did, where its benchmark scores it and it has an answer.
pub fn own_result(results: &Results, episode: &Scored) -> Result<Option<OwnResult>, InputError> {
    of(&results.run.manifest)?.own_result(results, episode)
}

/// Fails for a run whose scores are of all its episodes together, so that one alone has none.
pub fn check_forkable(manifest: &Manifest) -> Result<(), InputError> {
    let benchmark = of(manifest)?;
    if let Scorer::Own { .. } = benchmark.scorer() {
        bad_input!(
            "a {} run has no score for one episode, so it cannot be forked. Start a new run",
            benchmark.title()
        );
    }
    Ok(())
}

/// Fails for a run whose episodes need not be conversations that end in an answer.
pub fn check_trainable(manifest: &Manifest) -> Result<(), InputError> {
    let benchmark = of(manifest)?;
    if let Scorer::Own { .. } = benchmark.scorer() {
        bad_input!(
            "a {} run cannot be written as training data. Use --format atif",
            benchmark.title()
        );
    }
    Ok(())
}

/// Fails for a run whose benchmark gives no Partial Credit.
pub fn check_comparable(results: &Results) -> Result<(), InputError> {
    let benchmark = of(&results.run.manifest)?;
    if let Scorer::Own { command, .. } = benchmark.scorer() {
        bad_input!(
            "{} is a {} run, which has no Partial Credit. `{command}` gives its scores with their intervals",
            results.run.path.display(),
            benchmark.title()
        );
    }
    Ok(())
}
