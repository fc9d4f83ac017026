//! What can be learnt about a filing from its address.

use chrono::{Datelike, NaiveDate};
use percent_encoding::percent_decode_str;
use url::Url;

use super::{Edgar, JsonFile};
use crate::base::error::{FaultKind, ToolError, mistake};
use crate::base::text::pattern;
use crate::data::document;
use crate::data::net::{Fetch, Freshness, Response, is_sec};
use crate::data::sources::Asking;
use crate::data::sources::address::parse_address;
use crate::data::sources::page_check::check_page;

/// The two-digit years of accession numbers from this one on are of the 1990s.
const FIRST_YEAR_OF_1900S: i32 = 90;

pub struct Accession {
    pub cik: u64,
    /// As in `0000320193-24-000123`.
    pub number: String,
}

impl Accession {
    pub fn in_url(url: &Url) -> Option<Self> {
        if !is_sec(url) {
            return None;
        }
        let path = pattern!(
            r"(?ix) /Archives /+ edgar /+ data /+ (?<cik> [0-9]{1,10} ) /+
            (?<filer> [0-9]{10} ) -? (?<year> [0-9]{2} ) -? (?<serial> [0-9]{6} )"
        );
        let decoded = percent_decode_str(url.path()).decode_utf8_lossy();
        let Some(found) = path.captures(&decoded) else {
            return Self::in_query(url);
        };
        Some(Self {
            cik: found["cik"].parse().ok()?,
            number: format!(
                "{}-{}-{}",
                &found["filer"], &found["year"], &found["serial"]
            ),
        })
    }

    /// The SEC's viewer of financial statements names a filing in its query.
    fn in_query(url: &Url) -> Option<Self> {
        let value = |wanted| url.query_pairs().find(|(name, _)| name == wanted);
        let (_, number) = value("accession_number")?;
        let (_, cik) = value("cik")?;
        let is_number = pattern!(r"^[0-9]{10}-[0-9]{2}-[0-9]{6}$").is_match(&number);
        is_number.then_some(Self {
            cik: cik.parse().ok()?,
            number: number.into_owned(),
        })
    }

    /// The middle of the number is the year in which it was issued.
    pub fn is_certainly_after(&self, date: NaiveDate) -> bool {
        let year = self.number.get(11..13).and_then(Self::year_since_2000);
        year.is_some_and(|year| year > date.year())
    }

    /// The year that the middle of a number stands for, unless it is before 2000.
    pub fn year_since_2000(digits: &str) -> Option<i32> {
        let year: i32 = digits.parse().ok()?;
        (year < FIRST_YEAR_OF_1900S).then(|| 2000 + year)
    }

    pub fn index_page(&self) -> String {
        self.file(&format!("{}-index.htm", self.number))
    }

    /// The address of a file in the filing's folder.
    pub fn file(&self, name: &str) -> String {
        format!(
            "https://www.sec.gov/Archives/edgar/data/{}/{}/{name}",
            self.cik,
            self.number.replace('-', "")
        )
    }
}

/// Whether `address` is of a filing whose number was issued in a year after that of `date`.
pub fn is_filing_after(address: &str, date: NaiveDate) -> bool {
    let accession = parse_address(address)
        .ok()
        .and_then(|url| Accession::in_url(&url));
    accession.is_some_and(|accession| accession.is_certainly_after(date))
}

impl Edgar {
    /// From the filing's index page, or else the company's filing list. `None` if the SEC has
    /// neither.
    pub async fn filing_date(
        &self,
        accession: &Accession,
        asking: Asking<'_>,
    ) -> Result<Option<NaiveDate>, ToolError> {
        let date_on = |response: &Response| document::filing_date(&response.text());
        let check = |response: &Response| match response.status {
            200 if date_on(response).is_some() => Ok(()),
            200 | 503 => mistake!("no index page"),
            _ => check_page(response),
        };
        let Ok(index) = accession.index_page().parse() else {
            return Ok(None);
        };
        let fetch = Fetch::get(index, Freshness::Forever, &check);
        // Faults are passed on: an outage is not a reason to let a filing through unchecked.
        match self.net.fetch(fetch, asking.meter).await {
            Ok(response) => Ok(date_on(&response)),
            Err(ToolError::Mistake(_)) => match self.listed(accession, asking).await {
                Err(ToolError::Mistake(_)) => Ok(None),
                listed => Ok(listed?.and_then(|filing| filing.filed_at)),
            },
            Err(fault) => Err(fault),
        }
    }

    /// Whether the SEC says that the filing's folder is missing, or lacks the file that `url` names.
    pub async fn lacks(
        &self,
        accession: &Accession,
        url: &Url,
        asking: Asking<'_>,
    ) -> Result<bool, ToolError> {
        let name = url
            .path_segments()
            .and_then(|mut parts| parts.next_back())
            .unwrap_or("");
        let listing = JsonFile {
            address: accession.file("index.json"),
            mark: "\"directory\"",
            freshness: Freshness::Forever,
            if_missing: None,
        };
        match self.json(listing, asking).await {
            Ok(listing) => Ok(!name.is_empty()
                && !name.starts_with(&accession.number)
                && !listing.to_string().contains(&format!("\"{name}\""))),
            Err(ToolError::Mistake(_)) => Ok(true),
            Err(ToolError::Fault(fault)) if fault.kind == FaultKind::Rejected => Ok(false),
            Err(fault) => Err(fault),
        }
    }
}
