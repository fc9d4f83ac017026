//! Full-text search through sec-api.io.

use std::sync::atomic::{AtomicUsize, Ordering};

use serde_json::{Value, json};

use super::{Filing, Search, date, text};
use crate::base::error::{Fault, FaultKind, InputError, ToolError, mistake};
use crate::data::net::{Fetch, Freshness, Net, Response, Service, under};
use crate::data::sources::Asking;

pub struct SecApi {
    /// Each key has its own limits, and fails on its own.
    keys: Vec<(Service, String)>,
    next: AtomicUsize,
}

impl SecApi {
    pub fn new(net: &Net) -> Result<Option<Self>, InputError> {
        let Some((_, keys)) = net.env.key(&["SEC_EDGAR_API_KEY", "SEC_API_KEY"])? else {
            return Ok(None);
        };
        let base = net.env.url("SEC_API_BASE_URL", "https://api.sec-api.io")?;
        let keys = keys.split(';').map(str::trim).filter(|key| !key.is_empty());
        let keys: Vec<_> = keys
            .map(|key| {
                (
                    Service::new(net, "sec-api.io", base.clone()),
                    key.to_owned(),
                )
            })
            .collect();
        Ok((!keys.is_empty()).then(|| Self {
            keys,
            next: 0.into(),
        }))
    }

    pub async fn search(
        &self,
        net: &Net,
        search: &Search,
        ciks: &[u64],
        asking: Asking<'_>,
    ) -> Result<Vec<Filing>, ToolError> {
        let mut json = json!({
            "query": search.query,
            // Without a start, it searches only the last 30 days.
            "startDate": search.period.start.map_or_else(|| "1900-01-01".to_owned(), |start| start.to_string()),
            "endDate": search.period.end,
            "page": search.page.to_string(),
        });
        if !search.forms.is_empty() {
            json["formTypes"] = search
                .forms
                .iter()
                .map(|form| form.trim().to_uppercase())
                .collect();
        }
        if !ciks.is_empty() {
            json["ciks"] = ciks.iter().map(|cik| format!("{cik:010}")).collect();
        }
        let first = self.next.fetch_add(1, Ordering::Relaxed);
        let mut tried = 0;
        loop {
            let (service, key) = &self.keys[(first + tried) % self.keys.len()];
            tried += 1;
            // While another key is left to try, a 429 is not worth waiting out.
            let has_more = tried < self.keys.len();
            let check = |response: &Response| {
                if has_more && response.status == 429 {
                    Err(Fault::rejected("429").into())
                } else {
                    check(response)
                }
            };
            let get = Fetch::get(
                under(&service.base, "full-text-search"),
                Freshness::AsOf(asking.as_of),
                &check,
            );
            let fetch = Fetch {
                service: Some(service),
                key: Some(("authorization", key.clone())),
                json: Some(json.clone()),
                ..get
            };
            match net.fetch(fetch, asking.meter).await {
                Err(ToolError::Fault(fault)) if has_more && fault.kind != FaultKind::Transient => {}
                result => {
                    return Ok(result?.json()["filings"]
                        .as_array()
                        .into_iter()
                        .flatten()
                        .filter_map(filing)
                        .collect());
                }
            }
        }
    }
}

fn check(response: &Response) -> Result<(), ToolError> {
    match response.status {
        200 if response.json()["filings"].is_array() => Ok(()),
        401..=403 => Err(Fault::fatal(format!(
            "{}. Check SEC_EDGAR_API_KEY and its plan",
            response.fault("sec-api.io")
        ))
        .into()),
        400 | 422 => mistake!("the search was refused: {}", response.excerpt()),
        _ => Err(response.fault("sec-api.io").into()),
    }
}

fn filing(found: &Value) -> Option<Filing> {
    Some(Filing {
        accession_no: text(&found["accessionNo"]),
        cik: text(&found["cik"]),
        company_name_long: text(&found["companyNameLong"]),
        ticker: text(&found["ticker"]),
        description: text(&found["description"]),
        form_type: text(&found["formType"]),
        document_type: text(&found["type"]),
        filing_url: text(&found["filingUrl"])?,
        filed_at: date(&found["filedAt"]),
        period_of_report: None,
    })
}
