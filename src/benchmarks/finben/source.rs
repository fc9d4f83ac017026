//! Where a run's rows come from: a file, a folder of files, or Hugging Face.

use std::path::{Path, PathBuf};

use super::datasets::{self, Dataset};
use super::item::Selection;
use super::{hub, rows};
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
    let mut questions = Vec::new();
    for dataset in datasets {
        let rows = match data {
            Some(folder) if folder.is_dir() => rows::read(dataset, &file_in(folder, dataset)?)?,
            Some(_) if datasets.len() > 1 => bad_input!(
                "one file cannot hold {} datasets. Give --data a folder with a file named after \
                 each",
                datasets.len()
            ),
            Some(file) => rows::read(dataset, file)?,
            None => hub::rows(net, dataset).await?,
        };
        questions.extend(selection.questions(dataset, rows));
    }
    Ok(questions)
}

/// The file that is named after `dataset`. Its own name goes before any alias.
fn file_in(folder: &Path, dataset: &Dataset) -> Result<PathBuf, InputError> {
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
        InputError::in_file(folder, cause)
    })
}
