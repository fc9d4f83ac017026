//! A corpus folder's files, and what its optional `manifest.csv` says about them.

use std::path::Path;

use chrono::NaiveDate;
use serde::Serialize;
use url::Url;

use crate::base::error::{InputError, bad_input};
use crate::base::records::{Decimal, Names, Records};
use crate::base::text::decode::read_file;
use crate::base::text::{dates, pattern};
use crate::data::sources::edgar::parse_cik;

pub const FILE: &str = "manifest.csv";

pub const NAME: Names = &["file", "filename", "path"];
pub const COMPANY: Names = &["company", "company name"];
pub const TICKER: Names = &["ticker", "symbol"];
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
    /// The first day on which the document can have existed: nothing is reported before its period has ended.
    pub fn earliest(&self) -> Option<NaiveDate> {
        let period_end = self.period.as_ref().and_then(|period| period.parse().ok());
        // A bare year may be a fiscal one, which ends no sooner than that year's January.
        let year = self
            .period
            .as_ref()
            .and_then(|period| NaiveDate::from_yo_opt(period.parse().ok()?, 1));
        let issued = self
            .accession
            .as_ref()
            .and_then(|number| number.split('-').nth(1)?.parse::<i32>().ok())
            .filter(|year| *year < 90);
        self.filed.or(period_end
            .or(year)
            .max(issued.and_then(|year| NaiveDate::from_yo_opt(2000 + year, 1))))
    }

    pub fn title(&self) -> Option<String> {
        let parts = [&self.company, &self.form, &self.period]
            .into_iter()
            .flatten();
        self.title.clone().or_else(|| {
            self.company
                .as_ref()
                .map(|_| parts.cloned().collect::<Vec<_>>().join(" "))
        })
    }
}

pub fn is_table(file: &str) -> bool {
    pattern!(r"(?i)\.(csv|tsv|xlsx)$").is_match(file)
}

/// The files that the manifest lists, then any others that can be read.
pub fn list(folder: &Path) -> Result<Vec<About>, InputError> {
    if !folder.is_dir() {
        bad_input!(
            "{} is not a folder. A corpus is a folder of documents and price files",
            folder.display()
        );
    }
    let mut names = Vec::new();
    walk(folder, "", &mut names)
        .map_err(|error| InputError::in_file(folder, format!("cannot be read: {error}")))?;
    names.sort();
    let manifest = names
        .iter()
        .find(|name| name.eq_ignore_ascii_case(FILE))
        .map(|name| folder.join(name));
    let mut listed = manifest
        .as_ref()
        .map(|path| parse(path, &read_file(path)?))
        .transpose()?
        .unwrap_or_default();
    for about in &mut listed {
        let exact = names.iter().find(|name| **name == about.file);
        match exact.or_else(|| {
            names
                .iter()
                .find(|name| name.eq_ignore_ascii_case(&about.file))
        }) {
            Some(name) => about.file.clone_from(name),
            None => bad_input!(
                "{}: it lists {}, which is not in the folder. Add the file, or remove its row",
                folder.join(FILE).display(),
                about.file
            ),
        }
    }
    // A folder's own notes, and question sets with their answers, are not evidence.
    let is_document = |name: &String| {
        pattern!(r"(?i)\.(html?|xhtml|txt|md|pdf|xml|json|csv|tsv|xlsx|gz)$").is_match(name)
            && !pattern!(r"(?i)(^|/)(readme|license|sources|manifest|questions|rubrics?)(\.\w+$|/)")
                .is_match(name)
    };
    names.retain(|name| is_document(name) && !listed.iter().any(|about| about.file == *name));
    listed.extend(names.into_iter().map(|file| About {
        file,
        ..About::default()
    }));
    Ok(listed)
}

fn walk(folder: &Path, prefix: &str, names: &mut Vec<String>) -> std::io::Result<()> {
    for entry in folder.read_dir()? {
        let entry = entry?;
        let name = entry.file_name().to_string_lossy().into_owned();
        if name.starts_with(['.', '~']) || name == "__MACOSX" {
            continue;
        }
        // A link to a folder is not followed, since it could lead in a circle.
        if entry.file_type()?.is_dir() {
            walk(&entry.path(), &format!("{prefix}{name}/"), names)?;
        } else if entry.path().is_file() {
            names.push(format!("{prefix}{name}"));
        }
    }
    Ok(())
}

pub fn parse(path: &Path, bytes: &[u8]) -> Result<Vec<About>, InputError> {
    let records = Records::parse(path, bytes, NAME)?;
    let (name, filed, period) = (
        records.required(NAME)?,
        records.column(FILED)?,
        records.column(PERIOD)?,
    );
    let order = dates::order_of(records.cells(filed).chain(records.cells(period)));
    let mut listed = Vec::new();
    for row in records.rows() {
        let text =
            |names: Names| Ok::<_, InputError>(row.get(records.column(names)?).map(str::to_owned));
        let file = row
            .get(name)
            .ok_or_else(|| row.error("it names no file. Add one, or remove the row"))?;
        let cik = |cell| {
            let reformatted = || {
                crate::base::records::number(cell, Some(Decimal::Point))
                    .ok()
                    .and_then(|it| parse_cik(&it.to_string()))
            };
            parse_cik(cell)
                .or_else(reformatted)
                .ok_or_else(|| format!("\"{cell}\" is not a CIK. Write its digits"))
        };
        let url = |cell| {
            Url::parse(cell).map_err(|_| {
                format!("\"{cell}\" is not an address. Write it in full, or leave it empty")
            })
        };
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
            cik: row.read(records.column(&["cik"])?, cik)?,
            form: text(FORM)?,
            filed: row.read(filed, day)?.flatten(),
            period: row.get(period).map(|cell| {
                dates::parse(cell, order).map_or_else(|_| cell.to_owned(), |date| date.to_string())
            }),
            accession: text(ACCESSION)?,
            url: row.read(records.column(URL)?, url)?,
            adjustment: text(&["adjustment", "adjusted for"])?,
        });
    }
    Ok(listed)
}
