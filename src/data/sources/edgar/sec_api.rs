//! Full-text search through sec-api.io.

use std::sync::atomic::{AtomicUsize, Ordering};

use serde_json::{Value, json};

use super::{Filing, Search, date, text};
use crate::base::error::{Fault, FaultKind, InputError, ToolError, mistake};
use crate::data::net::{Fetch, Freshness, Net, Response, Service, Wording, under};
use crate::data::sources::{Asking, items};

pub struct SecApi {
    accounts: Vec<Account>,
    /// Searches take the accounts in turn.
    next: AtomicUsize,
}

/// Each key has its own limits, and fails on its own.
struct Account {
    service: Service,
    key: String,
}

impl SecApi {
    pub fn new(net: &Net) -> Result<Option<Self>, InputError> {
        let Some((_, keys)) = net.env.key(&["SEC_EDGAR_API_KEY", "SEC_API_KEY"])? else {
            return Ok(None);
        };
        let base = net.env.url("SEC_API_BASE_URL", "https://api.sec-api.io")?;
        let keys = keys.split(';').map(str::trim).filter(|key| !key.is_empty());
        let account = |key: &str| Account {
            service: Service::new(net, "sec-api.io", base.clone()),
            key: key.to_owned(),
        };
        let accounts: Vec<Account> = keys.map(account).collect();
        if accounts.is_empty() {
            return Ok(None);
        }
        Ok(Some(Self {
            accounts,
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
        let count = self.accounts.len();
        let mut queue: Vec<&Account> = self.accounts.iter().collect();
        queue.rotate_left(self.next.fetch_add(1, Ordering::Relaxed) % count);
        let body = request_body(search, ciks);
        let mut tried = 0;
        loop {
            let account = queue[tried];
            tried += 1;
            // While a key is yet to be tried, a 429 is not worth waiting out.
            let waits = tried >= count;
            match account.search(net, &body, waits, asking).await {
                // It is waited for after all if the other keys turn out to be spent.
                Err(ToolError::Fault(fault)) if !waits && fault.kind == FaultKind::Rejected => {
                    queue.push(account);
                }
                Err(ToolError::Fault(fault))
                    if tried < queue.len() && fault.kind == FaultKind::Fatal => {}
                result => return result,
            }
        }
    }
}

impl Account {
    async fn search(
        &self,
        net: &Net,
        body: &Value,
        waits_if_throttled: bool,
        asking: Asking<'_>,
    ) -> Result<Vec<Filing>, ToolError> {
        let check = |response: &Response| match check(response) {
            Err(ToolError::Fault(fault))
                if fault.kind == FaultKind::Throttled && !waits_if_throttled =>
            {
                Err(Fault::rejected(fault.message).into())
            }
            checked => checked,
        };
        let url = under(&self.service.base, "full-text-search");
        let fetch = Fetch {
            service: Some(&self.service),
            key: Some(("authorization", self.key.clone())),
            json: Some(body.clone()),
            ..Fetch::get(url, Freshness::AsOf(asking.as_of), &check)
        };
        let found = net.fetch(fetch, asking.meter).await?.json();
        Ok(items(&found["filings"]).iter().filter_map(filing).collect())
    }
}

fn request_body(search: &Search, ciks: &[u64]) -> Value {
    // Without a start, it searches only the last 30 days.
    let start = search.period.start.map(|start| start.to_string());
    let mut body = json!({
        "query": search.query,
        "startDate": start.as_deref().unwrap_or("1900-01-01"),
        "endDate": search.period.end,
        "page": search.page.to_string(),
    });
    if !search.forms.is_empty() {
        body["formTypes"] = json!(search.wanted_forms().names());
    }
    if !ciks.is_empty() {
        body["ciks"] = ciks.iter().map(|cik| format!("{cik:010}")).collect();
    }
    body
}

fn check(response: &Response) -> Result<(), ToolError> {
    match response.status {
        200 if response.json()["filings"].is_array() => Ok(()),
        _ if response.says(Wording::SecApiAllowanceSpent) => {
            let fix = "The key's allowance is spent: put another in SEC_EDGAR_API_KEY, and resume";
            Err(response.fatal("sec-api.io", fix).into())
        }
        401..=403 => {
            let fix = "Check SEC_EDGAR_API_KEY and its plan";
            Err(response.fatal("sec-api.io", fix).into())
        }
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
        missing_words: Vec::new(),
    })
}
