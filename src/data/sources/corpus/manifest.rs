//! A corpus folder's files, and what its optional `manifest.csv` says about them.

use std::path::Path;

use chrono::NaiveDate;
use serde::Serialize;
use url::Url;
use walkdir::{DirEntry, WalkDir};

use crate::base::error::{InputError, bad_input};
use crate::base::records::{self, Decimal, Names, Records};
use crate::base::text::decode::read_file;
use crate::base::text::{dates, pattern};
use crate::data::sources::edgar::{Accession, parse_cik};

pub const FILE: &str = "manifest.csv";

pub const NAME: Names = &["file", "filename", "path"];
pub const COMPANY: Names = &["company", "company name"];
pub const TICKER: Names = &["ticker", "symbol"];
pub const CIK: Names = &["cik"];
pub const FORM: Names = &["form", "form type", "doc type", "type"];
pub const FILED: Names = &[
    "filed",
    "filing date",
    "filed at",
    "date filed",
    "filed on",
    "filed date",
    "published",
    "published on",
    "date published",
    "publication date",
    "date",
];
pub const PERIOD: Names = &["period", "period of report", "doc period"];
pub const ACCESSION: Names = &["accession", "accession no", "accession number"];
pub const URL: Names = &["url", "address", "link"];

/// What is known about a file.
#[derive(Debug, Clone, Default, PartialEq, Serialize)]
pub struct About {
    /// Relative to the folder, with `/` between its parts.
    pub file: String,
    pub title: Option<String>,
    pub company: Option<String>,
    pub ticker: Option<String>,
    pub cik: Option<u64>,
    /// Such as `10-K`, or `8-K EX-99.1` for an exhibit.
    pub form: Option<String>,
    pub filed: Option<NaiveDate>,
    pub period: Option<String>,
    pub accession: Option<String>,
    pub url: Option<Url>,
    /// For a price file: what its prices are adjusted for.
    pub adjustment: Option<String>,
}

impl About {
    /// Whether the first release passed over this file, so that its runs' corpora lack it.
    pub fn is_newer_type(&self) -> bool {
        let bare = Self {
            file: self.file.clone(),
            ..Self::default()
        };
        let newer = pattern!(r"(?i)\.(markdown|do[ct][xm]|xlsm|xlt[xm]|p(pt|ps|ot)[xm])$");
        *self == bare && newer.is_match(&self.file)
    }

    /// The first day on which the document can have existed.
    pub fn earliest(&self) -> Option<NaiveDate> {
        // Nothing is reported before its period has ended, or before its number was issued.
        self.filed
            .or_else(|| self.earliest_period_end().max(self.earliest_issue()))
    }

    fn earliest_period_end(&self) -> Option<NaiveDate> {
        let period = self.period.as_ref()?;
        // A bare year may be a fiscal one, which ends no sooner than that year's January.
        let start_of_year = || NaiveDate::from_yo_opt(period.parse().ok()?, 1);
        period.parse().ok().or_else(start_of_year)
    }

    fn earliest_issue(&self) -> Option<NaiveDate> {
        let digits = self.accession.as_ref()?.split('-').nth(1)?;
        NaiveDate::from_yo_opt(Accession::year_since_2000(digits)?, 1)
    }

    /// Its own, or else one made of the company, the form and the period.
    pub fn title(&self) -> Option<String> {
        if self.title.is_some() {
            return self.title.clone();
        }
        let company = self.company.as_deref()?;
        let parts = [Some(company), self.form.as_deref(), self.period.as_deref()];
        Some(parts.into_iter().flatten().collect::<Vec<_>>().join(" "))
    }
}

pub fn is_table(file: &str) -> bool {
    pattern!(r"(?i)\.(csv|tsv|xlsx)$").is_match(file)
}

/// A file of a corpus folder that no tool will show.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Skipped {
    pub file: String,
    pub reason: String,
}

impl Skipped {
    pub fn new(path: &Path, reason: impl Into<String>) -> Self {
        Self {
            file: path.display().to_string(),
            reason: reason.into(),
        }
    }
}

impl std::fmt::Display for Skipped {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(
            out,
            "{} is skipped: {}.",
            self.file,
            self.reason.trim_end_matches('.')
        )
    }
}

/// The files that the manifest lists, then any others that can be read. The rest go to `skipped`.
pub fn list(folder: &Path, skipped: &mut Vec<Skipped>) -> Result<Vec<About>, InputError> {
    if !folder.is_dir() {
        bad_input!(
            "{} is not a folder. A corpus is a folder of documents and price files",
            folder.display()
        );
    }
    let names = file_names(folder, skipped).map_err(|error| unreadable(folder, &error))?;
    let mut listed = match names.iter().find(|name| name.eq_ignore_ascii_case(FILE)) {
        Some(name) => read(&folder.join(name))?,
        None => Vec::new(),
    };
    for about in &mut listed {
        let exact = names.iter().find(|name| **name == about.file);
        let in_any_case = || {
            names
                .iter()
                .find(|name| name.eq_ignore_ascii_case(&about.file))
        };
        match exact.or_else(in_any_case) {
            Some(name) => about.file.clone_from(name),
            None => bad_input!(
                "{}: it lists {}, which is not in the folder. Add the file, or remove its row",
                folder.join(FILE).display(),
                about.file
            ),
        }
    }
    for file in names {
        if file.eq_ignore_ascii_case(FILE) || listed.iter().any(|about| about.file == file) {
            continue;
        }
        match reason_to_skip(&file) {
            Some(reason) => skipped.push(Skipped::new(&folder.join(file), reason)),
            None => listed.push(About {
                file,
                ..About::default()
            }),
        }
    }
    Ok(listed)
}

/// A folder's own notes, and question sets with their answers, are not evidence.
fn reason_to_skip(name: &str) -> Option<&'static str> {
    let readable = pattern!(
        r"(?ix) \.
        ( html? | xhtml | txt | md | markdown | pdf | xml | json | csv | tsv | gz
        | do[ct][xm] | xl[st][xm] | p(pt|ps|ot)[xm]   # with or without macros, and templates
        ) $"
    );
    let not_evidence =
        pattern!(r"(?i)(^|/)(readme|license|sources|manifest|questions|rubrics?)(\.\w+$|/)");
    if not_evidence.is_match(name) {
        Some(
            "its name marks it as notes, questions or rubrics. If it is evidence, rename it or list it in manifest.csv",
        )
    } else if !readable.is_match(name) {
        Some(
            "files of this type are not read. Save it as PDF, HTML, text or an Office file, or list it in manifest.csv if it is one of those",
        )
    } else {
        None
    }
}

/// The files under `folder` in order, each relative to it and with `/` between its parts.
fn file_names(folder: &Path, skipped: &mut Vec<Skipped>) -> walkdir::Result<Vec<String>> {
    let mut names = Vec::new();
    // A link to a folder is not followed, since it could lead in a circle.
    let mut walk = WalkDir::new(folder)
        .min_depth(1)
        .sort_by_file_name()
        .into_iter();
    while let Some(entry) = walk.next() {
        let entry = entry?;
        let path = entry.path();
        let is_folder = entry.file_type().is_dir();
        if is_hidden(&entry) {
            if !is_left_by_a_program(&entry) {
                skipped.push(Skipped::new(
                    path,
                    "it is hidden. Rename it without its first character",
                ));
            }
            if is_folder {
                walk.skip_current_dir();
            }
        } else if path.is_file() {
            let relative = path.strip_prefix(folder).unwrap_or(path);
            let parts: Vec<_> = relative.iter().map(|part| part.to_string_lossy()).collect();
            names.push(parts.join("/"));
        } else if !is_folder {
            let reason = "it is a link to a folder, a broken link or a device. Copy the files in";
            skipped.push(Skipped::new(path, reason));
        }
    }
    names.sort();
    Ok(names)
}

fn is_hidden(entry: &DirEntry) -> bool {
    let name = entry.file_name().to_string_lossy();
    name.starts_with(['.', '~']) || name == "__MACOSX"
}

/// What Finder, Office and git leave behind is nobody's document, so it is not worth a warning.
fn is_left_by_a_program(entry: &DirEntry) -> bool {
    pattern!(r"^(\.DS_Store$|__MACOSX$|\._|~\$|\.~lock\.|\.git)")
        .is_match(&entry.file_name().to_string_lossy())
}

fn unreadable(folder: &Path, error: &walkdir::Error) -> InputError {
    let cause = error
        .io_error()
        .map_or_else(|| error.to_string(), ToString::to_string);
    InputError::in_file(folder, format!("cannot be read: {cause}"))
}

pub fn read(path: &Path) -> Result<Vec<About>, InputError> {
    parse(path, &read_file(path)?)
}

pub fn parse(path: &Path, bytes: &[u8]) -> Result<Vec<About>, InputError> {
    let records = Records::parse(path, bytes, NAME)?;
    let name = records.required(NAME)?;
    let filed = records.column(FILED)?;
    let period = records.column(PERIOD)?;
    let order = dates::order_of(records.cells(filed).chain(records.cells(period)));
    let mut listed = Vec::new();
    for row in records.rows() {
        let text =
            |names: Names| Ok::<_, InputError>(row.get(records.column(names)?).map(str::to_owned));
        let file = row
            .get(name)
            .ok_or_else(|| row.error("it names no file. Add one, or remove the row"))?;
        let day = |cell: &str| {
            if cell.eq_ignore_ascii_case("unknown") {
                Ok(None)
            } else {
                dates::parse(cell, order).map(Some)
            }
        };
        listed.push(About {
            file: file.replace('\\', "/").trim_start_matches("./").to_owned(),
            title: text(&["title"])?,
            company: text(COMPANY)?,
            ticker: text(TICKER)?,
            cik: row.read(records.column(CIK)?, read_cik)?,
            form: text(FORM)?,
            filed: row.read(filed, day)?.flatten(),
            period: row.get(period).map(|cell| {
                dates::parse(cell, order).map_or_else(|_| cell.to_owned(), |date| date.to_string())
            }),
            accession: text(ACCESSION)?,
            url: row.read(records.column(URL)?, read_url)?,
            adjustment: text(&["adjustment", "adjusted for"])?,
        });
    }
    Ok(listed)
}

fn read_cik(cell: &str) -> Result<u64, String> {
    // A spreadsheet may have written it as an amount.
    let as_amount = || {
        parse_cik(
            &records::number(cell, Some(Decimal::Point))
                .ok()?
                .to_string(),
        )
    };
    parse_cik(cell)
        .or_else(as_amount)
        .ok_or_else(|| format!("\"{cell}\" is not a CIK. Write its digits"))
}

fn read_url(cell: &str) -> Result<Url, String> {
    Url::parse(cell)
        .map_err(|_| format!("\"{cell}\" is not an address. Write it in full, or leave it empty"))
}
