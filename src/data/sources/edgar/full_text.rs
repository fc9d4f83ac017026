//! The SEC's keyless full-text search.

use serde_json::Value;
use url::Url;

use super::{Accession, Edgar, Filing, Search, date, parse_cik, text};
use crate::base::error::{ToolError, mistake};
use crate::base::text::{pattern, squeeze};
use crate::data::net::{Fetch, Freshness, Response, Wording};
use crate::data::sources::{Asking, items};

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
        let fetch = Fetch::get(
            search_url(search, ciks),
            Freshness::AsOf(asking.as_of),
            &check,
        );
        let body = self.net.fetch(fetch, asking.meter).await?.json();
        Ok(items(&body["hits"]["hits"])
            .iter()
            .filter_map(filing)
            .collect())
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
    Url::parse_with_params("https://efts.sec.gov/LATEST/search-index", pairs)
        .expect("a valid address")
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
    })
}

/// The first ticker in a name such as `Alphabet Inc. (GOOG, GOOGL) (CIK 0001652044)`.
fn ticker_in(display_name: &str) -> Option<String> {
    let tickers = pattern!(r"\((?<first>[A-Z][A-Z0-9.-]*)(?:, [^)]*)?\) \(CIK");
    Some(tickers.captures(display_name)?["first"].to_owned())
}
