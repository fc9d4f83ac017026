//! EDGAR: full-text search, a company's filing list, and the date of a filing.

mod accession;
mod full_text;
mod lists;
mod sec_api;

use std::sync::Arc;

use chrono::NaiveDate;
use serde::Serialize;
use serde_json::Value;
use url::Url;

use super::page_check::check_page;
use super::{Asking, Period, date_or_unknown};
use crate::base::error::{InputError, ToolError, mistake};
use crate::base::text::{pattern, simplify};
use crate::data::net::{Fetch, Freshness, Net, Response};
pub use accession::Accession;

pub const PAGE_SIZE: usize = 100;

#[derive(Clone)]
pub struct Search {
    pub query: String,
    pub forms: Vec<String>,
    /// CIKs or tickers.
    pub companies: Vec<String>,
    pub period: Period,
    /// From 1.
    pub page: usize,
}

impl Search {
    /// Whether `form` is one of those asked for. Asking for a form includes its amendments.
    pub fn wants_form(&self, form: &str) -> bool {
        let names = [form, form.trim_end_matches("/A")].map(simplify);
        self.forms.is_empty()
            || self
                .forms
                .iter()
                .any(|wanted| names.contains(&simplify(wanted)))
    }

    pub fn skipped(&self) -> usize {
        self.page.saturating_sub(1).saturating_mul(PAGE_SIZE)
    }
}

/// One document of a filing, under sec-api.io's field names.
#[derive(Debug, Clone, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Filing {
    pub accession_no: Option<String>,
    pub cik: Option<String>,
    pub company_name_long: Option<String>,
    pub ticker: Option<String>,
    pub description: Option<String>,
    pub form_type: Option<String>,
    #[serde(rename = "type")]
    pub document_type: Option<String>,
    pub filing_url: String,
    #[serde(serialize_with = "date_or_unknown")]
    pub filed_at: Option<NaiveDate>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub period_of_report: Option<String>,
}

pub struct Edgar {
    net: Arc<Net>,
    sec_api: Option<sec_api::SecApi>,
}

impl Edgar {
    pub fn new(net: &Arc<Net>) -> Result<Self, InputError> {
        Ok(Self {
            net: net.clone(),
            sec_api: sec_api::SecApi::new(net)?,
        })
    }

    pub fn name(&self) -> Option<&'static str> {
        self.sec_api
            .as_ref()
            .map(|_| "sec-api.io")
            .or(self.net.has_sec().then_some("the SEC"))
    }

    pub async fn search(
        &self,
        search: &Search,
        asking: Asking<'_>,
    ) -> Result<Vec<Filing>, ToolError> {
        let mut ciks = Vec::new();
        for company in &search.companies {
            ciks.push(self.cik(company, asking).await?);
        }
        let has_words = search.query.contains(char::is_alphanumeric);
        let mut filings = match &self.sec_api {
            _ if !has_words && !ciks.is_empty() && self.net.has_sec() => {
                self.list(search, &ciks, asking).await?
            }
            _ if !has_words && ciks.is_empty() && search.forms.is_empty() => {
                mistake!("give words in search_query, or a company in ciks")
            }
            Some(sec_api) => sec_api.search(&self.net, search, &ciks, asking).await?,
            None => self.full_text(search, &ciks, asking).await?,
        };
        // The services ignore dates that they dislike, so their word is not taken.
        filings.retain(|filing| match filing.filed_at {
            Some(date) => search.period.contains(date),
            None if filing
                .period_of_report
                .as_ref()
                .and_then(|day| day.parse().ok())
                .is_some_and(|day: NaiveDate| day > search.period.end) =>
            {
                false
            }
            None => !filing
                .filing_url
                .parse()
                .ok()
                .and_then(|url| Accession::in_url(&url))
                .is_some_and(|it| it.is_certainly_after(search.period.end)),
        });
        Ok(filings)
    }

    async fn cik(&self, company: &str, asking: Asking<'_>) -> Result<u64, ToolError> {
        if let Some(cik) = parse_cik(company) {
            return Ok(cik);
        }
        let table = self
            .json(
                "https://www.sec.gov/files/company_tickers.json",
                "\"ticker\"",
                Freshness::AsOf(asking.as_of),
                asking,
            )
            .await?;
        let wanted = simplify(company);
        let rows = || table.as_object().into_iter().flat_map(|rows| rows.values());
        let has = |field: &'static str| {
            rows().find(|row| {
                row[field]
                    .as_str()
                    .is_some_and(|text| simplify(text) == wanted)
            })
        };
        match has("ticker")
            .or_else(|| has("title"))
            .and_then(|row| row["cik_str"].as_u64())
        {
            Some(cik) => Ok(cik),
            None => mistake!(
                "\"{company}\" is neither a CIK nor a current ticker. Search for the company's name to find its CIK"
            ),
        }
    }

    /// One of the SEC's JSON files. `mark` is text that the real thing has and an error page lacks.
    async fn json(
        &self,
        address: &str,
        mark: &str,
        freshness: Freshness,
        asking: Asking<'_>,
    ) -> Result<Value, ToolError> {
        let check = |response: &Response| {
            check_page(response)?;
            let body = response.body.bytes.trim_ascii();
            let is_real = body.starts_with(b"{")
                && body.ends_with(b"}")
                && memchr::memmem::find(body, mark.as_bytes()).is_some();
            if is_real {
                Ok(())
            } else {
                Err(response.fault("the SEC").into())
            }
        };
        let url = Url::parse(address).map_err(|error| ToolError::Mistake(error.to_string()))?;
        let response = self
            .net
            .fetch(Fetch::get(url, freshness, &check), asking.meter)
            .await?;
        Ok(asking.meter.compute(move || response.json()).await)
    }
}

pub fn parse_cik(text: &str) -> Option<u64> {
    pattern!(r"(?i)^\s*(?:CIK\s*)?([0-9]{1,10})(\.0)?\s*$").captures(text)?[1]
        .parse()
        .ok()
}

/// A field that may be null, empty or a number.
fn text(value: &Value) -> Option<String> {
    value
        .as_str()
        .map(str::to_owned)
        .or_else(|| value.as_u64().map(|number| number.to_string()))
        .filter(|text| !text.is_empty())
}

fn date(value: &Value) -> Option<NaiveDate> {
    value.as_str()?.get(..10)?.parse().ok()
}
