//! Adding to a corpus. Nothing that is there is overwritten, and the manifest keeps the user's own columns.

use std::path::{Path, PathBuf};

use super::manifest::{self, About};
use crate::base::blob::{Keep, write_whole};
use crate::base::error::{InputError, ToolError, bad_input};
use crate::base::meter::Meter;
use crate::base::records::{Names, Records};
use crate::base::text::decode::read_file;
use crate::base::text::{inert, slug};
use crate::data::document::{self, Origin};
use crate::data::sources::edgar::{PAGE_SIZE, Search, parse_cik};
use crate::data::sources::prices::file::{self as price_file, Adjustment};
use crate::data::sources::{Asking, Source, Sources};

/// For each file, what was done or why it was not: one bad file does not stop the rest.
type Outcomes = Vec<Result<String, String>>;

pub fn files(folder: &Path, files: &[PathBuf], about: &About) -> Result<Outcomes, InputError> {
    if about.url.is_some() && files.len() > 1 {
        bad_input!("--url is one document's address. Add the files one at a time");
    }
    let contents: Vec<Vec<u8>> = files
        .iter()
        .map(|path| read_file(path))
        .collect::<Result<_, _>>()?;
    let add_file = |(path, bytes): (&PathBuf, Vec<u8>)| {
        let file = path
            .file_name()
            .unwrap_or_default()
            .to_string_lossy()
            .into_owned();
        if manifest::is_table(&file) && price_file::is_price_file(path, &bytes) {
            price_file::read(path, &bytes, Adjustment::Unknown)?;
        } else {
            document::read(&bytes, Origin::default())
                .map_err(|error| InputError::in_file(path, error))?;
        }
        add(
            folder,
            &About {
                file,
                ..about.clone()
            },
            &bytes,
        )
    };
    Ok(files
        .iter()
        .zip(contents)
        .map(|file| add_file(file).map_err(|error| error.0))
        .collect())
}

pub async fn filings(
    folder: &Path,
    sources: &Sources,
    mut search: Search,
    limit: usize,
) -> anyhow::Result<Outcomes> {
    if let Some(advice) = sources.advice(Source::Filings) {
        bad_input!("the search for filings {advice}");
    }
    let asking = Asking {
        as_of: search.period.end,
        meter: &Meter::start(),
    };
    let mut found = Vec::new();
    while found.len() < limit && found.len() == (search.page - 1) * PAGE_SIZE {
        match sources.filings(search.clone(), asking).await {
            Ok(page) => found.extend(page),
            Err(ToolError::Mistake(cause)) => bad_input!("{cause}"),
            Err(ToolError::Fault(fault)) => return Err(fault.into()),
        }
        search.page += 1;
    }
    if found.is_empty() {
        bad_input!(
            "EDGAR lists no {} of {} in that period. Try other forms or dates",
            search.forms.join(" or "),
            search.companies.join(", ")
        );
    }
    let mut outcomes = Vec::new();
    for filing in found.into_iter().take(limit) {
        let url: url::Url = filing.filing_url.parse()?;
        let name = [
            filing.accession_no.as_deref().unwrap_or(""),
            url.path().rsplit('/').next().unwrap_or(""),
        ]
        .map(slug)
        .join("-");
        let company = filing
            .company_name_long
            .map(|name| name.split(" (").next().unwrap_or("").to_owned());
        let (cik, period) = (
            filing.cik.as_deref().and_then(parse_cik),
            filing.period_of_report,
        );
        let about = About {
            file: name,
            company,
            ticker: filing.ticker,
            cik,
            form: filing.form_type,
            filed: filing.filed_at,
            period,
            accession: filing.accession_no,
            url: Some(url.clone()),
            ..About::default()
        };
        let response = sources
            .download(url, asking)
            .await
            .map_err(|error| error.to_string());
        outcomes.push(response.and_then(|response| {
            add(folder, &about, &response.body.bytes).map_err(|error| error.0)
        }));
    }
    Ok(outcomes)
}

fn add(folder: &Path, about: &About, bytes: &[u8]) -> Result<String, InputError> {
    let (path, manifest) = (folder.join(&about.file), folder.join(manifest::FILE));
    if path == manifest || std::fs::read(&path).is_ok_and(|known| known != bytes) {
        return Err(InputError::in_file(
            &path,
            "the corpus has another file of this name. Rename the new one",
        ));
    }
    let listed = if manifest.exists() {
        manifest::parse(&manifest, &read_file(&manifest)?)?
    } else {
        Vec::new()
    };
    if let Some(known) = listed.iter().find(|known| {
        (known.file == about.file || (known.url.is_some() && known.url == about.url))
            && folder.join(&known.file).exists()
    }) {
        return Ok(format!(
            "already there: {} (to change what is known of it, edit {})",
            known.file,
            manifest.display()
        ));
    }
    let write = |path: &Path, bytes: &[u8]| {
        write_whole(path, &[bytes], Keep::Durably)
            .map_err(|error| InputError::in_file(path, format!("cannot be written: {error}")))
    };
    let table = with_row(&manifest, about)?;
    write(&path, bytes)?;
    if listed.iter().all(|known| known.file != about.file) {
        write(&manifest, &table)?;
    }
    Ok(format!("added {}", about.file))
}

/// The manifest, with one more row and any columns that the row needs.
fn with_row(path: &Path, about: &About) -> Result<Vec<u8>, InputError> {
    let records = path
        .exists()
        .then(|| Records::read(path, manifest::NAME))
        .transpose()?;
    let mut rows = records
        .as_ref()
        .map_or_else(|| vec![Vec::new()], Records::to_rows);
    let words = |text: &Option<String>| text.as_deref().map(inert);
    let cells: [(Names, Option<String>); 9] = [
        (
            manifest::NAME,
            Some(if inert(&about.file) == about.file {
                about.file.clone()
            } else {
                format!("./{}", about.file)
            }),
        ),
        (manifest::COMPANY, words(&about.company)),
        (manifest::TICKER, words(&about.ticker)),
        (&["cik"], about.cik.map(|cik| cik.to_string())),
        (manifest::FORM, words(&about.form)),
        (manifest::FILED, about.filed.map(|date| date.to_string())),
        (manifest::PERIOD, words(&about.period)),
        (manifest::ACCESSION, words(&about.accession)),
        (manifest::URL, about.url.clone().map(String::from)),
    ];
    let mut row = Vec::new();
    for (names, cell) in cells {
        let column = records
            .as_ref()
            .map(|records| records.column(names))
            .transpose()?
            .flatten()
            .unwrap_or_else(|| {
                rows[0].push(names[0].to_owned());
                rows[0].len() - 1
            });
        row.resize(row.len().max(column + 1), String::new());
        row[column] = cell.unwrap_or_default();
    }
    let (width, mut table) = (rows[0].len(), csv::Writer::from_writer(Vec::new()));
    for mut row in rows.into_iter().chain([row]) {
        row.resize(width, String::new());
        table
            .write_record(row)
            .map_err(|error| InputError::in_file(path, error))?;
    }
    table
        .into_inner()
        .map_err(|error| InputError::in_file(path, error))
}
