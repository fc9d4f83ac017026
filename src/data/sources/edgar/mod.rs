//! EDGAR: full-text search, a company's filing list, and the date of a filing.

mod accession;
mod forms;
mod full_text;
mod lists;
mod sec_api;

use std::sync::Arc;

use chrono::NaiveDate;
use serde::Serialize;
use serde_json::Value;
use url::Url;

use super::page_check::{check_page, is_not_found};
use super::{Asking, Period, date, date_or_unknown, ticker};
use crate::base::error::{InputError, ToolError, mistake};
use crate::base::text::{pattern, simplify};
use crate::data::facts::CompanyFacts;
use crate::data::net::{Fetch, Freshness, NO_USER_AGENT, Net, Response, Wording};
pub use accession::{Accession, is_filing_after};
use forms::Forms;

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
    pub fn wanted_forms(&self) -> Forms {
        Forms::named(&self.forms)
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
    /// For a partial match in a corpus, the query's terms that it lacks.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub missing_words: Vec<String>,
}

impl Filing {
    /// A filing without a date passes, unless its period of report or its number is too late.
    fn may_be_in(&self, period: Period) -> bool {
        if let Some(date) = self.filed_at {
            return period.contains(date);
        }
        let reports_on_later_day = self
            .period_of_report
            .as_ref()
            .and_then(|day| day.parse::<NaiveDate>().ok())
            .is_some_and(|day| day > period.end);
        !reports_on_later_day && !is_filing_after(&self.filing_url, period.end)
    }
}

/// One of the SEC's JSON files.
struct JsonFile {
    address: String,
    /// Text that the real file has and an error page lacks.
    mark: &'static str,
    freshness: Freshness,
    /// What to say if there is no such file, where that means more than a wrong address.
    if_missing: Option<String>,
}

impl JsonFile {
    fn check(&self, response: &Response) -> Result<(), ToolError> {
        match (check_page(response), &self.if_missing) {
            (Err(ToolError::Mistake(_)), Some(message))
                if is_not_found(response) || response.says(Wording::SecNotFound) =>
            {
                mistake!("{message}")
            }
            (checked, _) => checked?,
        }
        let body = response.body.bytes.trim_ascii();
        let is_real = body.starts_with(b"{")
            && body.ends_with(b"}")
            && memchr::memmem::find(body, self.mark.as_bytes()).is_some();
        if is_real {
            Ok(())
        } else {
            Err(response.fault("the SEC").into())
        }
    }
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
        if self.sec_api.is_some() {
            Some("sec-api.io")
        } else {
            self.net.has_sec().then_some("the SEC")
        }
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
        if !has_words && ciks.is_empty() && search.forms.is_empty() {
            mistake!("give words in search_query, or a company in ciks");
        }
        let mut filings = if !has_words && !ciks.is_empty() && self.net.has_sec() {
            self.list(search, &ciks, asking).await?
        } else if let Some(sec_api) = &self.sec_api {
            sec_api.search(&self.net, search, &ciks, asking).await?
        } else {
            self.full_text(search, &ciks, asking).await?
        };
        // The services ignore dates that they dislike, so their word is not taken.
        filings.retain(|filing| filing.may_be_in(search.period));
        // A search for a form's amendments finds its originals too.
        let forms = search.wanted_forms();
        filings.retain(|filing| {
            !forms.include_only_amendments_of(filing.form_type.as_deref().unwrap_or(""))
        });
        Ok(filings)
    }

    /// The tagged figures of a company given by its CIK, its ticker or its name.
    pub async fn company_facts(
        &self,
        company: &str,
        asking: Asking<'_>,
    ) -> Result<CompanyFacts, ToolError> {
        let cik = self.cik(company, asking).await?;
        let file = JsonFile {
            address: format!("https://data.sec.gov/api/xbrl/companyfacts/CIK{cik:010}.json"),
            mark: "\"facts\"",
            freshness: Freshness::AsOf(asking.as_of),
            if_missing: Some(format!(
                "the SEC has no company facts for the CIK {cik}. Name a company that files financial statements"
            )),
        };
        serde_json::from_value(self.json(file, asking).await?)
            .map_err(|error| error.to_string())
            .and_then(|published| CompanyFacts::known_on(published, asking.as_of))
            .map_err(|cause| ToolError::Mistake(format!("the SEC's facts cannot be read: {cause}")))
    }

    /// The CIK of a company given by its CIK, its ticker or its name.
    async fn cik(&self, company: &str, asking: Asking<'_>) -> Result<u64, ToolError> {
        if let Some(cik) = parse_cik(company) {
            return Ok(cik);
        }
        if !self.net.has_sec() {
            mistake!(
                "tickers cannot be looked up here (to enable that, {NO_USER_AGENT}). \
                 Search for the company's name to find its CIK"
            );
        }
        let file = JsonFile {
            address: "https://www.sec.gov/files/company_tickers.json".to_owned(),
            mark: "\"ticker\"",
            freshness: Freshness::AsOf(asking.as_of),
            if_missing: None,
        };
        let table = self.json(file, asking).await?;
        let typed = company.to_owned();
        match asking.meter.compute(move || cik_in(&table, &typed)).await {
            Some(cik) => Ok(cik),
            None => mistake!(
                "\"{company}\" is neither a CIK nor a current ticker. \
                 Search for the company's name to find its CIK"
            ),
        }
    }

    async fn json(&self, file: JsonFile, asking: Asking<'_>) -> Result<Value, ToolError> {
        let url =
            Url::parse(&file.address).map_err(|error| ToolError::Mistake(error.to_string()))?;
        let check = |response: &Response| file.check(response);
        let fetch = Fetch::get(url, file.freshness, &check);
        let response = self.net.fetch(fetch, asking.meter).await?;
        Ok(asking.meter.compute(move || response.json()).await)
    }
}

/// Looks up a ticker, or else a name, in the SEC's table of companies.
fn cik_in(table: &Value, company: &str) -> Option<u64> {
    let rows: Vec<&Value> = table.as_object()?.values().collect();
    let mut found = ticker::of_company(company, &rows, |row| row["ticker"].as_str().unwrap_or(""));
    if found.is_empty() {
        let name = simplify(company);
        let has_name = |row: &&&Value| {
            row["title"]
                .as_str()
                .is_some_and(|title| simplify(title) == name)
        };
        found.extend(rows.iter().find(has_name));
    }
    found.first()?["cik_str"].as_u64()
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
