//! Yahoo's unofficial chart endpoint, whose prices are adjusted for every split up to today.

use chrono::{Days, NaiveDate, NaiveTime, Utc};
use serde_json::Value;

use super::{AssetClass, Bar, Quote, Series};
use crate::base::error::{ToolError, mistake};
use crate::base::text::pattern;
use crate::data::net::{Fetch, Freshness, Net, Response, Service, under};
use crate::data::sources::Asking;

pub async fn history(
    net: &Net,
    service: &Service,
    quote: &Quote,
    asking: Asking<'_>,
) -> Result<Series, ToolError> {
    let pair = quote.pair().to_uppercase();
    let symbol = match quote.class {
        // `BRK.B` is a class of shares, and `SAP.DE` or `BP.L` an exchange.
        AssetClass::Equity | AssetClass::Etf => pattern!(r"[./ ]([ABC])$")
            .replace(&quote.ticker.to_uppercase(), "-$1")
            .replace('/', "-"),
        AssetClass::Crypto => pattern!(r"^(.+?)(USDT|USDC|USD|EUR|GBP|JPY|BTC|ETH)$")
            .replace(&pair, "$1-$2")
            .into_owned(),
        AssetClass::Fx => format!("{pair}=X"),
    };
    let mut url = under(&service.base, &format!("v8/finance/chart/{symbol}"));
    // Splits are needed up to today, beyond the period and the as-of date. A fixed far end keeps the cache's key steady.
    let midnight = |date: NaiveDate| {
        date.and_time(NaiveTime::MIN)
            .and_utc()
            .timestamp()
            .to_string()
    };
    let next_year = NaiveDate::from_yo_opt(chrono::Datelike::year(&Utc::now()) + 1, 3)
        .unwrap_or(NaiveDate::MAX);
    let pairs = [
        ("period1", midnight(quote.start() - Days::new(1))),
        ("period2", midnight(next_year)),
    ];
    url.query_pairs_mut()
        .extend_pairs(pairs)
        .extend_pairs([("interval", "1d"), ("events", "div,splits")]);
    let fetch = Fetch {
        service: Some(service),
        ..Fetch::get(url, Freshness::AsOf(asking.as_of), &check)
    };
    match net.fetch(fetch, asking.meter).await {
        Ok(response) => Ok(series(&response.json()["chart"]["result"][0], quote.class)),
        Err(ToolError::Fault(fault)) => {
            let message = format!(
                "{fault}. Yahoo is best effort: set TIINGO_API_KEY for a dependable source"
            );
            Err(crate::base::error::Fault { message, ..fault }.into())
        }
        Err(mistake) => Err(mistake),
    }
}

fn check(response: &Response) -> Result<(), ToolError> {
    let chart = &response.json()["chart"];
    match (response.status, chart["error"]["description"].as_str()) {
        (200, _) if chart["result"][0].is_object() => Ok(()),
        (200 | 400 | 404 | 422, Some(description)) => {
            mistake!("no prices were found: {description}")
        }
        _ => Err(response.fault("Yahoo").into()),
    }
}

fn series(chart: &Value, class: AssetClass) -> Series {
    let zone = chart["meta"]["exchangeTimezoneName"]
        .as_str()
        .unwrap_or("UTC");
    let day =
        |moment: &Value| Some(crate::base::text::dates::local_time(moment.as_i64()?, zone)?.date());
    let events = |kind: &str, value: fn(&Value) -> Option<f64>| -> Vec<(NaiveDate, f64)> {
        let listed = chart["events"][kind]
            .as_object()
            .into_iter()
            .flat_map(|events| events.values());
        listed
            .filter_map(|event| {
                Some((
                    day(&event["date"])?,
                    value(event).filter(|value| value.is_normal())?,
                ))
            })
            .collect()
    };
    let splits = events("splits", |split| {
        Some(split["numerator"].as_f64()? / split["denominator"].as_f64()?)
    });
    let dividends = events("dividends", |dividend| dividend["amount"].as_f64());
    let (quote, adjusted) = (
        &chart["indicators"]["quote"][0],
        &chart["indicators"]["adjclose"][0]["adjclose"],
    );
    let mut series = Series::default();
    for (row, date) in chart["timestamp"]
        .as_array()
        .into_iter()
        .flatten()
        .enumerate()
        .filter_map(|(row, at)| Some((row, day(at)?)))
    {
        let later_splits: f64 = splits
            .iter()
            .filter(|(split, _)| *split > date)
            .map(|(_, ratio)| ratio)
            .product();
        let raw = |column| {
            Some((
                column,
                without_noise(quote[column][row].as_f64()? * later_splits),
            ))
        };
        let mut bar: Bar = ["open", "high", "low", "close"]
            .into_iter()
            .filter_map(raw)
            .collect();
        if bar.is_empty() {
            continue;
        }
        bar.extend(
            quote["volume"][row]
                .as_f64()
                .filter(|_| class != AssetClass::Fx)
                .map(|volume| ("volume", (volume / later_splits).round())),
        );
        if matches!(class, AssetClass::Equity | AssetClass::Etf) {
            let on_day = |events: &[(NaiveDate, f64)]| {
                events
                    .iter()
                    .find(|(day, _)| *day == date)
                    .map(|(_, value)| *value)
            };
            bar.extend(
                adjusted[row]
                    .as_f64()
                    .map(|close| ("adjClose", without_noise(close))),
            );
            bar.insert(
                "divCash",
                without_noise(on_day(&dividends).unwrap_or(0.0) * later_splits),
            );
            bar.insert("splitFactor", on_day(&splits).unwrap_or(1.0));
        }
        // The live bar can repeat the last day.
        series.bars.entry(date).or_insert(bar);
    }
    series
        .notes
        .extend(match chart["meta"]["currency"].as_str() {
            Some("GBp") => Some("Prices are in pence.".to_owned()),
            Some(currency) if currency != "USD" && class != AssetClass::Fx => {
                Some(format!("Prices are in {currency}."))
            }
            _ => None,
        });
    series
}

/// Yahoo keeps prices in single precision: the shortest decimal within that precision is the price that traded.
fn without_noise(price: f64) -> f64 {
    let rounded = (0..12).map(|places| (price * 10_f64.powi(places)).round() / 10_f64.powi(places));
    rounded
        .into_iter()
        .find(|short| (short - price).abs() <= price.abs() * 1.3e-7)
        .unwrap_or(price)
}
