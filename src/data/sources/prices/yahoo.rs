//! Yahoo's unofficial chart endpoint, whose prices are adjusted for every split up to today.

use chrono::{Datelike, Days, NaiveDate, NaiveTime, Utc};
use serde_json::Value;
use url::Url;

use super::{AssetClass, Bar, Quote, Series};
use crate::base::error::{Fault, ToolError, mistake};
use crate::base::text::{dates, pattern};
use crate::data::net::{Fetch, Freshness, Net, Response, Service, under};
use crate::data::sources::{Asking, items};

/// The relative error that single precision can leave in a price.
const NOISE: f64 = 1.3e-7;

pub async fn history(
    net: &Net,
    service: &Service,
    quote: &Quote,
    asking: Asking<'_>,
) -> Result<Series, ToolError> {
    let url = chart_url(&service.base, quote);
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
            Err(Fault { message, ..fault }.into())
        }
        Err(mistake) => Err(mistake),
    }
}

fn symbol(quote: &Quote) -> String {
    let pair = quote.pair().to_uppercase();
    match quote.class {
        // `BRK.B` is a class of shares, and `SAP.DE` or `BP.L` an exchange.
        AssetClass::Equity | AssetClass::Etf => pattern!(r"[./ ]([ABC])$")
            .replace(&quote.ticker.to_uppercase(), "-$1")
            .replace('/', "-"),
        AssetClass::Crypto => pattern!(r"^(.+?)(USDT|USDC|USD|EUR|GBP|JPY|BTC|ETH)$")
            .replace(&pair, "$1-$2")
            .into_owned(),
        AssetClass::Fx => format!("{pair}=X"),
    }
}

fn chart_url(base: &Url, quote: &Quote) -> Url {
    let midnight = |date: NaiveDate| {
        date.and_time(NaiveTime::MIN)
            .and_utc()
            .timestamp()
            .to_string()
    };
    // Splits are needed up to today, beyond the period and the as-of date. A fixed far end keeps
    // the cache's key steady.
    let next_year = NaiveDate::from_yo_opt(Utc::now().year() + 1, 3).unwrap_or(NaiveDate::MAX);
    let mut url = under(base, &format!("v8/finance/chart/{}", symbol(quote)));
    url.query_pairs_mut()
        .append_pair("period1", &midnight(quote.start() - Days::new(1)))
        .append_pair("period2", &midnight(next_year))
        .append_pair("interval", "1d")
        .append_pair("events", "div,splits");
    url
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

fn series(json: &Value, class: AssetClass) -> Series {
    let chart = Chart::new(json, class);
    let mut series = Series::default();
    for (row, moment) in items(&json["timestamp"]).iter().enumerate() {
        if let Some(date) = local_day(json, moment)
            && let Some(bar) = chart.bar(row, date)
        {
            // The live bar can repeat the last day.
            series.bars.entry(date).or_insert(bar);
        }
    }
    match json["meta"]["currency"].as_str() {
        Some("GBp") => series.notes.push("Prices are in pence.".to_owned()),
        Some(currency) if currency != "USD" && class != AssetClass::Fx => {
            series.notes.push(format!("Prices are in {currency}."));
        }
        _ => {}
    }
    series
}

struct Chart<'a> {
    indicators: &'a Value,
    class: AssetClass,
    splits: Vec<Event>,
    dividends: Vec<Event>,
}

/// A split with its ratio, or a dividend with its amount.
struct Event {
    date: NaiveDate,
    value: f64,
}

impl<'a> Chart<'a> {
    fn new(json: &'a Value, class: AssetClass) -> Self {
        let ratio =
            |split: &Value| Some(split["numerator"].as_f64()? / split["denominator"].as_f64()?);
        Self {
            indicators: &json["indicators"],
            class,
            splits: events(json, "splits", ratio),
            dividends: events(json, "dividends", |dividend| dividend["amount"].as_f64()),
        }
    }

    /// A day's values as they traded, with later splits undone. `None` if it has no prices.
    fn bar(&self, row: usize, date: NaiveDate) -> Option<Bar> {
        let quote = &self.indicators["quote"][0];
        let later_splits = self.splits.iter().filter(|split| split.date > date);
        let ratio: f64 = later_splits.map(|split| split.value).product();
        let mut bar = Bar::new();
        for column in ["open", "high", "low", "close"] {
            if let Some(price) = quote[column][row].as_f64() {
                bar.insert(column, without_noise(price * ratio));
            }
        }
        if bar.is_empty() {
            return None;
        }
        if self.class != AssetClass::Fx
            && let Some(volume) = quote["volume"][row].as_f64()
        {
            bar.insert("volume", (volume / ratio).round());
        }
        if matches!(self.class, AssetClass::Equity | AssetClass::Etf) {
            if let Some(close) = self.indicators["adjclose"][0]["adjclose"][row].as_f64() {
                bar.insert("adjClose", without_noise(close));
            }
            let dividend = value_on(date, &self.dividends).unwrap_or(0.0);
            bar.insert("divCash", without_noise(dividend * ratio));
            bar.insert("splitFactor", value_on(date, &self.splits).unwrap_or(1.0));
        }
        Some(bar)
    }
}

fn events(chart: &Value, kind: &str, value_of: fn(&Value) -> Option<f64>) -> Vec<Event> {
    let Some(listed) = chart["events"][kind].as_object() else {
        return Vec::new();
    };
    let read = |event: &Value| {
        Some(Event {
            date: local_day(chart, &event["date"])?,
            value: value_of(event).filter(|value| value.is_normal())?,
        })
    };
    listed.values().filter_map(read).collect()
}

fn value_on(date: NaiveDate, events: &[Event]) -> Option<f64> {
    Some(events.iter().find(|event| event.date == date)?.value)
}

/// The day at the exchange on which a Unix time falls.
fn local_day(chart: &Value, moment: &Value) -> Option<NaiveDate> {
    let zone = chart["meta"]["exchangeTimezoneName"].as_str();
    Some(dates::local_time(moment.as_i64()?, zone.unwrap_or("UTC"))?.date())
}

/// Yahoo keeps prices in single precision: the shortest decimal within that precision is the price
/// that traded.
fn without_noise(price: f64) -> f64 {
    (0..12)
        .map(|places| (price * 10_f64.powi(places)).round() / 10_f64.powi(places))
        .find(|short| (short - price).abs() <= price.abs() * NOISE)
        .unwrap_or(price)
}
