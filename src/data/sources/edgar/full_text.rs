//! The SEC's keyless full-text search.

use std::sync::atomic::{AtomicU32, Ordering};

use serde_json::Value;
use url::Url;

use super::{Accession, Edgar, Filing, Search, date, parse_cik, text};
use crate::base::error::{Fault, FaultKind, ToolError, mistake};
use crate::base::text::{pattern, squeeze};
use crate::data::net::{Fetch, Freshness, Response, Wording};
use crate::data::sources::{Asking, items};

const ADDRESS: &str = "https://efts.sec.gov/LATEST/search-index";
/// A search that a working service answers.
const PLAIN_SEARCH: [(&str, &str); 4] = [
    ("q", "revenue"),
    ("dateRange", "custom"),
    ("startdt", "2020-01-02"),
    ("enddt", "2020-01-02"),
];
const MOST_500S_IN_A_ROW: u32 = 3;
const LAST_OFFSET: usize = 9_900;
/// The index goes back no further.
const FIRST_DAY: &str = "2001-01-01";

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
        let url = search_url(search, ciks);
        if let Some(filings) = self.hits(&url, asking).await? {
            return Ok(filings);
        }
        // Some searches get a 500 every time. If a plain one fails too, the service is down.
        let plain = Url::parse_with_params(ADDRESS, PLAIN_SEARCH).expect("a valid address");
        let fetch = Fetch::get(plain, Freshness::Never, &check_plain);
        self.net.fetch(fetch, asking.meter).await?;
        // It may have been down until just now.
        match self.hits(&url, asking).await? {
            Some(filings) => Ok(filings),
            None => mistake!(
                "EDGAR fails on this search (HTTP 500), though it answers others. Change the \
                 query: give plain words in search_query, or narrow the dates and ask for page 1"
            ),
        }
    }

    /// `None` if the search keeps getting a 500.
    async fn hits(&self, url: &Url, asking: Asking<'_>) -> Result<Option<Vec<Filing>>, ToolError> {
        let in_a_row = AtomicU32::new(0);
        let check = |response: &Response| {
            if response.status != 500 {
                in_a_row.store(0, Ordering::Relaxed);
            } else if in_a_row.fetch_add(1, Ordering::Relaxed) + 1 >= MOST_500S_IN_A_ROW {
                return Err(Fault::rejected("HTTP 500").into());
            }
            check(response)
        };
        let fetch = Fetch::get(url.clone(), Freshness::AsOf(asking.as_of), &check);
        match self.net.fetch(fetch, asking.meter).await {
            Ok(response) => {
                let body = response.json();
                Ok(Some(
                    items(&body["hits"]["hits"])
                        .iter()
                        .filter_map(filing)
                        .collect(),
                ))
            }
            Err(ToolError::Fault(fault))
                if matches!(fault.kind, FaultKind::Transient | FaultKind::Rejected)
                    && in_a_row.load(Ordering::Relaxed) > 0 =>
            {
                Ok(None)
            }
            Err(error) => Err(error),
        }
    }
}

fn search_url(search: &Search, ciks: &[u64]) -> Url {
    let ciks: Vec<String> = ciks.iter().map(|cik| format!("{cik:010}")).collect();
    let start = search.period.start.map(|start| start.to_string());
    let pairs = [
        ("q", search.query.trim().to_owned()),
        ("forms", search.wanted_forms().roots().join(",")),
        ("ciks", ciks.join(",")),
        // A date without the other is silently ignored.
        ("dateRange", "custom".to_owned()),
        ("startdt", start.unwrap_or_else(|| FIRST_DAY.to_owned())),
        ("enddt", search.period.end.to_string()),
        ("from", search.skipped().to_string()),
    ];
    let pairs = pairs.into_iter().filter(|(_, value)| !value.is_empty());
    Url::parse_with_params(ADDRESS, pairs).expect("a valid address")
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

/// The plain search is not the model's, so no failure of it is the model's mistake.
fn check_plain(response: &Response) -> Result<(), ToolError> {
    check(response).map_err(|_| response.fault("EDGAR's search").into())
}

fn filing(hit: &Value) -> Option<Filing> {
    let source = &hit["_source"];
    let id = hit["_id"].as_str()?;
    let (number, file) = id.split_once(':').unwrap_or((id, ""));
    let number = text(&source["adsh"]).unwrap_or_else(|| number.to_owned());
    // Without a company, the number's first part names the filer, under whom the filing also
    // stands.
    let cik = text(&source["ciks"][0])
        .and_then(|cik| parse_cik(&cik))
        .or_else(|| parse_cik(number.get(..10)?))?;
    let name = text(&source["display_names"][0]).map(|name| squeeze(&name));
    let ticker = name.as_deref().and_then(ticker_in);
    let accession = Accession { cik, number };
    Some(Filing {
        filing_url: if file.is_empty() {
            accession.index_page()
        } else {
            accession.file(file)
        },
        accession_no: Some(accession.number),
        cik: Some(cik.to_string()),
        company_name_long: name,
        ticker,
        description: text(&source["file_description"]),
        form_type: text(&source["form"]),
        document_type: text(&source["file_type"]),
        filed_at: date(&source["file_date"]),
        period_of_report: text(&source["period_ending"]),
        missing_words: Vec::new(),
    })
}

/// The first ticker in a name such as `Alphabet Inc. (GOOG, GOOGL) (CIK 0001652044)`.
fn ticker_in(display_name: &str) -> Option<String> {
    let tickers = pattern!(r"\((?<first>[A-Z][A-Z0-9.-]*)(?:, [^)]*)?\) \(CIK");
    Some(tickers.captures(display_name)?["first"].to_owned())
}
