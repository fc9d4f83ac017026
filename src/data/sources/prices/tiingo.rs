//! Tiingo's daily prices.

use serde_json::Value;
use url::Url;

use super::{AssetClass, Bar, COLUMNS, Quote, Series};
use crate::base::error::{ToolError, mistake};
use crate::data::net::{Fetch, Freshness, Net, Response, Service, Wording, under};
use crate::data::sources::{Asking, date, items};

pub async fn history(
    net: &Net,
    service: &Service,
    key: &str,
    quote: &Quote,
    asking: Asking<'_>,
) -> Result<Series, ToolError> {
    let url = prices_url(&service.base, quote);
    let fetch = Fetch {
        service: Some(service),
        key: Some(("authorization", format!("Token {key}"))),
        ..Fetch::get(url, Freshness::AsOf(asking.as_of), &check)
    };
    let body = net.fetch(fetch, asking.meter).await?.json();
    let mut series = Series::default();
    for row in rows(&body, quote) {
        // Midnight in UTC stands for the trading day, so no zone is applied.
        if let Some(date) = date(&row["date"]) {
            series.bars.insert(date, bar(row));
        }
    }
    Ok(series)
}

fn prices_url(base: &Url, quote: &Quote) -> Url {
    let path = match quote.class {
        AssetClass::Equity | AssetClass::Etf => {
            let ticker = quote.ticker.to_uppercase().replace(['.', '/', ' '], "-");
            format!("daily/{ticker}")
        }
        AssetClass::Crypto => "crypto".to_owned(),
        AssetClass::Fx => format!("fx/{}", quote.pair()),
    };
    let mut url = under(base, &format!("tiingo/{path}/prices"));
    if quote.class == AssetClass::Crypto {
        url.query_pairs_mut().append_pair("tickers", &quote.pair());
    }
    if matches!(quote.class, AssetClass::Crypto | AssetClass::Fx) {
        url.query_pairs_mut().append_pair("resampleFreq", "1day");
    }
    url.query_pairs_mut()
        .append_pair("startDate", &quote.start().to_string())
        .append_pair("endDate", &quote.period.end.to_string());
    url
}

fn rows<'a>(body: &'a Value, quote: &Quote) -> &'a [Value] {
    if quote.class != AssetClass::Crypto {
        return items(body);
    }
    match items(body)
        .iter()
        .find(|pair| pair["ticker"] == quote.pair())
    {
        Some(pair) => items(&pair["priceData"]),
        None => &[],
    }
}

fn bar(row: &Value) -> Bar {
    COLUMNS
        .into_iter()
        .filter_map(|column| Some((column, row[column].as_f64()?)))
        .collect()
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
