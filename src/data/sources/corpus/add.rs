//! Adding to a corpus. Nothing that is there is overwritten, and the manifest keeps the user's own
//! columns.

use std::path::{Path, PathBuf};

use chrono::NaiveDate;
use url::Url;

use super::manifest::{self, About};
use crate::base::error::{InputError, ToolError, bad_input};
use crate::base::meter::Meter;
use crate::base::records::{Names, Records};
use crate::base::text::decode::read_file;
use crate::base::text::{inert, slug};
use crate::data::document::{self, Origin};
use crate::data::sources::edgar::{Accession, Filing, PAGE_SIZE, Search, parse_cik};
use crate::data::sources::prices::file::{self as price_file, Adjustment};
use crate::data::sources::{Asking, Source, Sources};
use crate::store::files::{Keep, write_whole};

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
    let mut outcomes = Vec::new();
    for (path, bytes) in files.iter().zip(contents) {
        outcomes.push(add_file(folder, path, &bytes, about).map_err(|error| error.0));
    }
    Ok(outcomes)
}

/// Adds a file only if it can be read.
fn add_file(folder: &Path, path: &Path, bytes: &[u8], about: &About) -> Result<String, InputError> {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    if manifest::is_table(&name) && price_file::is_price_file(path, bytes) {
        price_file::read(path, bytes, Adjustment::Unknown)?;
    } else {
        document::read(bytes, Origin::default())
            .map_err(|error| InputError::in_file(path, error))?;
    }
    let about = About {
        file: name.into_owned(),
        ..about.clone()
    };
    add(folder, &about, bytes)
}

pub async fn filings(
    folder: &Path,
    sources: &Sources,
    search: Search,
    limit: usize,
) -> anyhow::Result<Outcomes> {
    if let Some(advice) = sources.advice(Source::Filings) {
        bad_input!("the search for filings {advice}");
    }
    let asking = Asking {
        as_of: search.period.end,
        meter: &Meter::start(),
    };
    let mut outcomes = Vec::new();
    for filing in find_filings(sources, search, limit, asking).await? {
        outcomes.push(download(folder, sources, filing, asking).await);
    }
    Ok(outcomes)
}

/// Adds the main document of one filing, which was filed on `day`.
pub async fn filing(
    folder: &Path,
    sources: &Sources,
    accession: &Accession,
    day: NaiveDate,
) -> Result<String, String> {
    let asking = Asking {
        as_of: day,
        meter: &Meter::start(),
    };
    match sources.edgar.listed(accession, asking).await {
        Ok(Some(filing)) => download(folder, sources, filing, asking).await,
        Ok(None) => Err("EDGAR does not list it".into()),
        Err(error) => Err(error.to_string()),
    }
}

async fn download(
    folder: &Path,
    sources: &Sources,
    filing: Filing,
    asking: Asking<'_>,
) -> Result<String, String> {
    let url = Url::parse(&filing.filing_url).map_err(|error| error.to_string())?;
    let about = about_filing(filing, &url);
    match sources.download(url, asking).await {
        Ok(response) => add(folder, &about, &response.body.bytes).map_err(|error| error.0),
        Err(error) => Err(error.to_string()),
    }
}

/// Reads the search's pages until it has `limit` filings or a page is not full.
async fn find_filings(
    sources: &Sources,
    mut search: Search,
    limit: usize,
    asking: Asking<'_>,
) -> anyhow::Result<Vec<Filing>> {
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
    found.truncate(limit);
    Ok(found)
}

fn about_filing(filing: Filing, url: &Url) -> About {
    let number = filing.accession_no.as_deref().unwrap_or("");
    let name = url.path().rsplit('/').next().unwrap_or("");
    // EDGAR follows a company's name with its tickers and its CIK in brackets.
    let bare_name = |company: String| company.split(" (").next().unwrap_or("").to_owned();
    About {
        file: format!("{}-{}", slug(number), slug(name)),
        company: filing.company_name_long.map(bare_name),
        ticker: filing.ticker,
        cik: filing.cik.as_deref().and_then(parse_cik),
        form: filing.form_type,
        filed: filing.filed_at,
        period: filing.period_of_report,
        accession: filing.accession_no,
        url: Some(url.clone()),
        ..About::default()
    }
}

fn add(folder: &Path, about: &About, bytes: &[u8]) -> Result<String, InputError> {
    let path = folder.join(&about.file);
    let manifest = folder.join(manifest::FILE);
    if path == manifest || std::fs::read(&path).is_ok_and(|known| known != bytes) {
        return Err(InputError::in_file(
            &path,
            "the corpus has another file of this name. Rename the new one",
        ));
    }
    let listed = if manifest.exists() {
        manifest::read(&manifest)?
    } else {
        Vec::new()
    };
    let is_same =
        |known: &About| known.file == about.file || (known.url.is_some() && known.url == about.url);
    let is_there = |known: &&About| is_same(known) && folder.join(&known.file).exists();
    if let Some(known) = listed.iter().find(is_there) {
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
    let records = if path.exists() {
        Some(Records::read(path, manifest::NAME)?)
    } else {
        None
    };
    let mut rows = match &records {
        Some(records) => records.to_rows(),
        None => vec![Vec::new()],
    };
    let header = &mut rows[0];
    let mut row = Vec::new();
    for (names, cell) in cells(about) {
        let known = match &records {
            Some(records) => records.column(names)?,
            None => None,
        };
        let column = known.unwrap_or(header.len());
        if known.is_none() {
            header.push(names[0].to_owned());
        }
        row.resize(row.len().max(column + 1), String::new());
        row[column] = cell.unwrap_or_default();
    }
    rows.push(row);
    to_csv(rows).map_err(|error| InputError::in_file(path, error))
}

/// A file's cell for each column of the manifest. None can pass for a spreadsheet's formula.
fn cells(about: &About) -> [(Names, Option<String>); 9] {
    let words = |text: &Option<String>| text.as_deref().map(inert);
    let file = if inert(&about.file) == about.file {
        about.file.clone()
    } else {
        format!("./{}", about.file)
    };
    [
        (manifest::NAME, Some(file)),
        (manifest::COMPANY, words(&about.company)),
        (manifest::TICKER, words(&about.ticker)),
        (manifest::CIK, about.cik.map(|cik| cik.to_string())),
        (manifest::FORM, words(&about.form)),
        (manifest::FILED, about.filed.map(|date| date.to_string())),
        (manifest::PERIOD, words(&about.period)),
        (manifest::ACCESSION, words(&about.accession)),
        (manifest::URL, about.url.clone().map(String::from)),
    ]
}

/// Every row is made as wide as the first.
fn to_csv(rows: Vec<Vec<String>>) -> csv::Result<Vec<u8>> {
    let width = rows[0].len();
    let mut table = csv::Writer::from_writer(Vec::new());
    for mut row in rows {
        row.resize(width, String::new());
        table.write_record(row)?;
    }
    table
        .into_inner()
        .map_err(|error| error.into_error().into())
}
