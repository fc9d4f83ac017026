//! What can be learnt about a filing from its address.

use chrono::{Datelike, NaiveDate};
use url::Url;

use super::Edgar;
use crate::base::error::{FaultKind, ToolError, mistake};
use crate::base::text::pattern;
use crate::data::document;
use crate::data::net::{Fetch, Freshness, Response, is_sec};
use crate::data::sources::Asking;
use crate::data::sources::page_check::check_page;

pub struct Accession {
    pub cik: u64,
    /// As in `0000320193-24-000123`.
    pub number: String,
}

impl Accession {
    pub fn in_url(url: &Url) -> Option<Self> {
        let path = pattern!(
            r"(?i)/Archives/+edgar/+data/+([0-9]{1,10})/+([0-9]{10})-?([0-9]{2})-?([0-9]{6})"
        );
        let decoded: String = url::form_urlencoded::parse(url.path().as_bytes())
            .map(|(part, _)| part)
            .collect();
        let found = path.captures(&decoded).filter(|_| is_sec(url))?;
        Some(Self {
            cik: found[1].parse().ok()?,
            number: format!("{}-{}-{}", &found[2], &found[3], &found[4]),
        })
    }

    /// The middle of the number is the year in which it was issued.
    pub fn is_certainly_after(&self, date: NaiveDate) -> bool {
        self.number
            .get(11..13)
            .and_then(|year| year.parse::<i32>().ok())
            .is_some_and(|year| year < 90 && 2000 + year > date.year())
    }

    pub fn file(&self, name: &str) -> String {
        format!(
            "https://www.sec.gov/Archives/edgar/data/{}/{}/{name}",
            self.cik,
            self.number.replace('-', "")
        )
    }
}

impl Edgar {
    /// From the filing's index page, or else the company's filing list. `None` if the SEC has neither.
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
        let Ok(index) = accession
            .file(&format!("{}-index.htm", accession.number))
            .parse()
        else {
            return Ok(None);
        };
        let found = match self
            .net
            .fetch(Fetch::get(index, Freshness::Forever, &check), asking.meter)
            .await
        {
            Ok(response) => return Ok(date_on(&response)),
            Err(ToolError::Mistake(_)) => self.listed_date(accession, asking).await,
            Err(fault) => Err(fault),
        };
        // An outage is not a reason to let a filing through unchecked.
        found.or_else(|error| {
            if matches!(error, ToolError::Mistake(_)) {
                Ok(None)
            } else {
                Err(error)
            }
        })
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
        match self
            .json(
                &accession.file("index.json"),
                "\"directory\"",
                Freshness::Forever,
                asking,
            )
            .await
        {
            Ok(listing) => Ok(!name.is_empty()
                && !name.starts_with(&accession.number)
                && !listing.to_string().contains(&format!("\"{name}\""))),
            Err(ToolError::Mistake(_)) => Ok(true),
            Err(ToolError::Fault(fault)) if fault.kind == FaultKind::Rejected => Ok(false),
            Err(fault) => Err(fault),
        }
    }
}
