//! Where a run's rows come from: a file, a folder of files, or Hugging Face.

use std::path::{Path, PathBuf};

use super::datasets::{self, Dataset};
use super::hub;
use super::item::Selection;
use super::rows::{self, NoRows, Row};
use crate::base::error::{InputError, bad_input};
use crate::data::net::Net;
use crate::questions::Question;

/// The questions of some datasets. Without `data`, their rows are downloaded.
pub async fn questions(
    datasets: &[&Dataset],
    data: Option<&Path>,
    selection: Selection,
    net: &Net,
) -> Result<Vec<Question>, InputError> {
    if data.is_some_and(|path| !path.is_dir()) && datasets.len() > 1 {
        bad_input!(
            "one file cannot hold {} datasets. Give --data a folder with a file named after each",
            datasets.len()
        );
    }
    let mut questions = Vec::new();
    let mut found = Vec::new();
    let mut missing = Vec::new();
    for dataset in datasets {
        match rows_of(dataset, data, net).await {
            Ok(rows) => {
                questions.extend(selection.questions(dataset, rows));
                found.push(dataset.name.as_str());
            }
            Err(NoRows::Missing(cause)) => missing.push(cause),
            Err(NoRows::Failed(error)) => return Err(error),
        }
    }
    if missing.is_empty() {
        Ok(questions)
    } else {
        Err(incomplete(&missing, &found))
    }
}

async fn rows_of(dataset: &Dataset, data: Option<&Path>, net: &Net) -> Result<Vec<Row>, NoRows> {
    match data {
        Some(folder) if folder.is_dir() => Ok(rows::read(dataset, &file_in(folder, dataset)?)?),
        Some(file) => Ok(rows::read(dataset, file)?),
        None => hub::rows(net, dataset).await,
    }
}

/// Gives the cause for each dataset that is `missing`, and the way to run those that were `found`.
fn incomplete(missing: &[String], found: &[&str]) -> InputError {
    let total = missing.len() + found.len();
    if total == 1 {
        return InputError(missing.concat());
    }
    let mut message = format!(
        "rows are missing for {} of the {total} datasets:",
        missing.len()
    );
    for cause in missing {
        message += &format!("\n  {cause}");
    }
    if !found.is_empty() {
        message += &format!(
            "\nTo run the rest, give the same options to: tickmark finben run {}",
            found.join(" ")
        );
    }
    InputError(message)
}

/// The file that is named after `dataset`. Its own name goes before any alias.
fn file_in(folder: &Path, dataset: &Dataset) -> Result<PathBuf, NoRows> {
    let stem = |file: &Path| {
        file.file_stem()
            .unwrap_or_default()
            .to_string_lossy()
            .into_owned()
    };
    let mut files = Vec::new();
    if let Ok(entries) = folder.read_dir() {
        files.extend(entries.flatten().map(|entry| entry.path()));
    }
    files.retain(|file| datasets::find(&stem(file)).is_ok_and(|found| found.name == dataset.name));
    let best = files
        .into_iter()
        .min_by_key(|file| (stem(file) != dataset.name, file.clone()));
    best.ok_or_else(|| {
        let cause = format!(
            "it has no rows of {}. Add them as {}.jsonl",
            dataset.title, dataset.name
        );
        NoRows::Missing(InputError::in_file(folder, cause).0)
    })
}
