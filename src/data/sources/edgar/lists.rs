//! A company's own list of filings, with its older pages.

use serde_json::Value;

use super::{Accession, Edgar, Filing, JsonFile, PAGE_SIZE, Search, date, text};
use crate::base::error::ToolError;
use crate::data::net::Freshness;
use crate::data::sources::{Asking, items};

impl Edgar {
    pub(super) async fn list(
        &self,
        search: &Search,
        ciks: &[u64],
        asking: Asking<'_>,
    ) -> Result<Vec<Filing>, ToolError> {
        let mut filings = Vec::new();
        for cik in ciks {
            filings.extend(self.filings_of(*cik, search, asking).await?);
        }
        filings.sort_by_key(|filing| std::cmp::Reverse(filing.filed_at));
        Ok(filings
            .into_iter()
            .skip(search.skipped())
            .take(PAGE_SIZE)
            .collect())
    }

    /// Reads no more of the company's older pages than the search's own page needs.
    async fn filings_of(
        &self,
        cik: u64,
        search: &Search,
        asking: Asking<'_>,
    ) -> Result<Vec<Filing>, ToolError> {
        let period = search.period;
        let forms = search.wanted_forms();
        let is_wanted = |filing: &Filing| {
            filing.filed_at.is_some_and(|date| period.contains(date))
                && forms.include(filing.form_type.as_deref().unwrap_or(""))
        };
        let company = self.company(cik, asking).await?;
        let mut filings: Vec<Filing> = rows(&company, cik, &company["filings"]["recent"])
            .filter(is_wanted)
            .collect();
        for page in items(&company["filings"]["files"]) {
            if filings.len() >= search.skipped().saturating_add(PAGE_SIZE) {
                break;
            }
            let too_new = date(&page["filingFrom"]).is_some_and(|from| from > period.end);
            let too_old = date(&page["filingTo"])
                .is_some_and(|to| period.start.is_some_and(|start| to < start));
            if too_new || too_old {
                continue;
            }
            match self.older(page, asking).await {
                Ok(older) => filings.extend(rows(&company, cik, &older).filter(is_wanted)),
                // A listed page that does not exist must not hide the newer filings.
                Err(ToolError::Mistake(_)) if !filings.is_empty() => break,
                Err(error) => return Err(error),
            }
        }
        Ok(filings)
    }

    /// The filing's row in its company's list.
    pub async fn listed(
        &self,
        accession: &Accession,
        asking: Asking<'_>,
    ) -> Result<Option<Filing>, ToolError> {
        let company = self.company(accession.cik, asking).await?;
        let find = |columns: &Value| {
            rows(&company, accession.cik, columns)
                .find(|row| row.accession_no.as_ref() == Some(&accession.number))
        };
        let mut found = find(&company["filings"]["recent"]);
        for page in items(&company["filings"]["files"]) {
            if found.is_none()
                && date(&page["filingTo"]).is_none_or(|to| !accession.is_certainly_after(to))
            {
                found = find(&self.older(page, asking).await?);
            }
        }
        Ok(found)
    }

    async fn company(&self, cik: u64, asking: Asking<'_>) -> Result<Value, ToolError> {
        let file = JsonFile {
            address: format!("https://data.sec.gov/submissions/CIK{cik:010}.json"),
            mark: "\"filings\"",
            freshness: Freshness::AsOf(asking.as_of),
            if_missing: Some(format!("no company with the CIK {cik} was found")),
        };
        self.json(file, asking).await
    }

    async fn older(&self, page: &Value, asking: Asking<'_>) -> Result<Value, ToolError> {
        let name = page["name"].as_str().unwrap_or("");
        let file = JsonFile {
            address: format!("https://data.sec.gov/submissions/{name}"),
            mark: "\"filingDate\"",
            freshness: Freshness::AsOf(asking.as_of),
            if_missing: None,
        };
        self.json(file, asking).await
    }
}

/// The filings in a table that the SEC gives as one list for each column.
fn rows<'a>(company: &'a Value, cik: u64, columns: &'a Value) -> impl Iterator<Item = Filing> + 'a {
    let numbers = items(&columns["accessionNumber"]).iter();
    numbers.enumerate().filter_map(move |(row, number)| {
        let cell = |column: &str| text(&columns[column][row]);
        let accession = Accession {
            cik,
            number: text(number)?,
        };
        // Filings from before 2001 have no file of their own, only the whole submission.
        let whole = || {
            format!(
                "https://www.sec.gov/Archives/edgar/data/{cik}/{}.txt",
                accession.number
            )
        };
        Some(Filing {
            filing_url: cell("primaryDocument").map_or_else(whole, |name| accession.file(&name)),
            accession_no: Some(accession.number),
            cik: Some(cik.to_string()),
            company_name_long: text(&company["name"]),
            ticker: text(&company["tickers"][0]),
            description: cell("items")
                .map(|items| format!("Items {items}"))
                .or_else(|| cell("primaryDocDescription")),
            form_type: cell("form"),
            document_type: cell("form"),
            filed_at: date(&columns["filingDate"][row]),
            period_of_report: cell("reportDate"),
            missing_words: Vec::new(),
        })
    })
}
