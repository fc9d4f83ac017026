//! Tiingo's daily prices.

use serde_json::Value;

use super::{AssetClass, COLUMNS, Quote, Series};
use crate::base::error::{ToolError, mistake};
use crate::data::net::{Fetch, Freshness, Net, Response, Service, Wording, under};
use crate::data::sources::Asking;

pub async fn history(
    net: &Net,
    service: &Service,
    key: &str,
    quote: &Quote,
    asking: Asking<'_>,
) -> Result<Series, ToolError> {
    let (path, mut pairs) = match quote.class {
        AssetClass::Equity | AssetClass::Etf => (
            format!(
                "daily/{}",
                quote.ticker.to_uppercase().replace(['.', '/', ' '], "-")
            ),
            vec![],
        ),
        AssetClass::Crypto => (
            "crypto".to_owned(),
            vec![("tickers", quote.pair()), ("resampleFreq", "1day".into())],
        ),
        AssetClass::Fx => (
            format!("fx/{}", quote.pair()),
            vec![("resampleFreq", "1day".into())],
        ),
    };
    pairs.extend([
        ("startDate", quote.start().to_string()),
        ("endDate", quote.period.end.to_string()),
    ]);
    let mut url = under(&service.base, &format!("tiingo/{path}/prices"));
    url.query_pairs_mut().extend_pairs(pairs);
    let get = Fetch::get(url, Freshness::AsOf(asking.as_of), &check);
    let body = net
        .fetch(
            Fetch {
                service: Some(service),
                key: Some(("authorization", format!("Token {key}"))),
                ..get
            },
            asking.meter,
        )
        .await?
        .json();
    let rows = match quote.class {
        AssetClass::Crypto => body
            .as_array()
            .into_iter()
            .flatten()
            .find(|it| it["ticker"] == quote.pair())
            .map_or(&Value::Null, |it| &it["priceData"]),
        _ => &body,
    };
    let bar = |row: &Value| {
        // Midnight in UTC stands for the trading day, so no zone is applied.
        let date = row["date"].as_str()?.get(..10)?.parse().ok()?;
        Some((
            date,
            COLUMNS
                .into_iter()
                .filter_map(|column| Some((column, row[column].as_f64()?)))
                .collect(),
        ))
    };
    Ok(Series {
        bars: rows
            .as_array()
            .into_iter()
            .flatten()
            .filter_map(bar)
            .collect(),
        notes: Vec::new(),
    })
}

fn check(response: &Response) -> Result<(), ToolError> {
    let status = response.status;
    if status == 200 && response.json().is_array() {
        return Ok(());
    }
    let fatal = |fix| Err(response.fatal("Tiingo", fix).into());
    if response.says(Wording::TiingoAllowanceSpent) {
        return fatal("Its allowance is spent: resume once it renews");
    }
    if matches!(status, 401 | 403) || response.says(Wording::TiingoBadKey) {
        return fatal("Check TIINGO_API_KEY");
    }
    if matches!(status, 400 | 404) || (status == 200 && response.says(Wording::TiingoNotFound)) {
        match response.json()["detail"].as_str() {
            Some(detail) => mistake!("no prices were found: {detail}"),
            None => mistake!("no prices were found: {}", response.excerpt()),
        }
    }
    Err(response.fault("Tiingo").into())
}
