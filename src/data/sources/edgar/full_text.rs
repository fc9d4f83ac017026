//! The SEC's keyless full-text search.

use serde_json::Value;
use url::Url;

use super::{Accession, Edgar, Filing, Search, date, parse_cik, text};
use crate::base::error::{ToolError, mistake};
use crate::base::text::{pattern, squeeze};
use crate::data::net::{Fetch, Freshness, Response, Wording};
use crate::data::sources::Asking;

const LAST_OFFSET: usize = 9_900;

impl Edgar {
    pub(super) async fn full_text(
        &self,
        search: &Search,
        ciks: &[u64],
        asking: Asking<'_>,
    ) -> Result<Vec<Filing>, ToolError> {
        if search.skipped() > LAST_OFFSET {
            mistake!("only the first 100 pages can be read. Narrow the search");
        }
        let mut forms: Vec<String> = search
            .forms
            .iter()
            .map(|form| form.trim().to_uppercase().trim_end_matches("/A").to_owned())
            .collect();
        forms.dedup();
        let pairs = [
            ("q", search.query.trim().to_owned()),
            ("forms", forms.join(",")),
            (
                "ciks",
                ciks.iter()
                    .map(|cik| format!("{cik:010}"))
                    .collect::<Vec<_>>()
                    .join(","),
            ),
            // A date without the other is silently ignored.
            ("dateRange", "custom".to_owned()),
            (
                "startdt",
                search
                    .period
                    .start
                    .map_or_else(|| "2001-01-01".to_owned(), |start| start.to_string()),
            ),
            ("enddt", search.period.end.to_string()),
            ("from", search.skipped().to_string()),
        ];
        let pairs = pairs.into_iter().filter(|(_, value)| !value.is_empty());
        let url = Url::parse_with_params("https://efts.sec.gov/LATEST/search-index", pairs)
            .expect("a valid address");
        let body = self
            .net
            .fetch(
                Fetch::get(url, Freshness::AsOf(asking.as_of), &check),
                asking.meter,
            )
            .await?
            .json();
        let filings = body["hits"]["hits"]
            .as_array()
            .into_iter()
            .flatten()
            .filter_map(filing);
        // Only root forms can be asked for, so a search for amendments alone is narrowed here.
        let wants_amendments = !search.forms.is_empty()
            && search
                .forms
                .iter()
                .all(|form| form.to_uppercase().ends_with("/A"));
        Ok(filings
            .filter(|filing| {
                !wants_amendments
                    || filing
                        .form_type
                        .as_ref()
                        .is_none_or(|form| form.ends_with("/A"))
            })
            .collect())
    }
}

fn check(response: &Response) -> Result<(), ToolError> {
    let refused = || {
        let excerpt = response.excerpt();
        mistake!("EDGAR could not run this search: {excerpt}. Simplify the query")
    };
    match response.status {
        200 if response.json()["hits"]["hits"].is_array() => Ok(()),
        200 if response.json().is_object() && response.says(Wording::EdgarBadQuery) => refused(),
        400 => refused(),
        _ => Err(response.fault("EDGAR's search").into()),
    }
}

fn filing(hit: &Value) -> Option<Filing> {
    let source = &hit["_source"];
    let (number, file) = hit["_id"]
        .as_str()?
        .split_once(':')
        .unwrap_or((hit["_id"].as_str()?, ""));
    let number = text(&source["adsh"]).unwrap_or_else(|| number.to_owned());
    // Without a company, the number's first part names the filer, under whom the filing also stands.
    let cik = text(&source["ciks"][0])
        .and_then(|cik| parse_cik(&cik))
        .or_else(|| parse_cik(number.get(..10)?))?;
    let name = text(&source["display_names"][0]).map(|name| squeeze(&name));
    let ticker = name
        .as_ref()
        .and_then(|name| pattern!(r"\(([A-Z][A-Z0-9.-]*)(?:, [^)]*)?\) \(CIK").captures(name))
        .map(|found| found[1].to_owned());
    let accession = Accession { cik, number };
    Some(Filing {
        filing_url: accession.file(&if file.is_empty() {
            format!("{}-index.htm", accession.number)
        } else {
            file.to_owned()
        }),
        accession_no: Some(accession.number),
        cik: Some(cik.to_string()),
        company_name_long: name,
        ticker,
        description: text(&source["file_description"]),
        form_type: text(&source["form"]),
        document_type: text(&source["file_type"]),
        filed_at: date(&source["file_date"]),
        period_of_report: text(&source["period_ending"]),
    })
}
