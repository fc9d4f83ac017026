//! Yahoo's unofficial chart endpoint, whose prices are meant to be adjusted for every split to date.

use chrono::{Datelike, Days, NaiveDate, NaiveTime, Utc};
use serde_json::Value;
use url::Url;

use super::splits::Split;
use super::{AssetClass, Bar, PLAIN_PRICES, Quote, Series, coins};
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
        Ok(response) => series(&response.json()["chart"]["result"][0], quote),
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
    match quote.class {
        // `BRK.B` is a class of shares, and `SAP.DE` or `BP.L` an exchange.
        AssetClass::Equity | AssetClass::Etf => pattern!(r"[./ ]([ABC])$")
            .replace(&quote.ticker.to_uppercase(), "-$1")
            .replace('/', "-"),
        // A coin's bare symbol may be a fund's, as BTC and ETH are.
        AssetClass::Crypto => {
            let (coin, currency) = coins::pair(&quote.ticker);
            format!("{coin}-{currency}").to_uppercase()
        }
        AssetClass::Fx => format!("{}=X", quote.pair().to_uppercase()),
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

fn series(json: &Value, quote: &Quote) -> Result<Series, ToolError> {
    let chart = Chart::new(json, quote.class);
    let mut series = Series::default();
    for (row, moment) in items(&json["timestamp"]).iter().enumerate() {
        if let Some(date) = local_day(json, moment)
            && let Some(bar) = chart.bar(row, date)
        {
            // The live bar can repeat the last day.
            series.bars.entry(date).or_insert(bar);
        }
    }
    let meta = &json["meta"];
    let currency = meta["currency"].as_str().unwrap_or("USD");
    if quote.class != AssetClass::Fx {
        series.notes.extend(currency_note(currency));
    }
    let splits = chart.splits();
    series.apply_missing_splits(&splits, quote.period);
    if matches!(quote.class, AssetClass::Equity | AssetClass::Etf) {
        series.unify_units(currency, meta["regularMarketPrice"].as_f64(), quote.period);
    }
    series.undo_splits(&splits);
    for (column, value) in series.bars.values_mut().flatten() {
        match *column {
            "volume" => *value = value.round(),
            "splitFactor" => {}
            _ => *value = without_noise(*value),
        }
    }
    // Yahoo may answer with longer rows than were asked for.
    if meta["dataGranularity"].as_str().unwrap_or("1d") != "1d" {
        series.mark_long_rows("Yahoo", quote)?;
    }
    Ok(series)
}

fn currency_note(currency: &str) -> Option<String> {
    let unit = match currency {
        "USD" => return None,
        "GBp" | "GBX" => "pence",
        "ZAc" => "South African cents",
        "ILA" => "agorot, hundredths of a shekel",
        code => code,
    };
    Some(format!("Prices are in {unit}."))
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

    fn splits(&self) -> Vec<Split> {
        let split = |event: &Event| Split {
            date: event.date,
            ratio: event.value,
        };
        self.splits.iter().map(split).collect()
    }

    /// A day's values as Yahoo has them. `None` if it has no prices.
    fn bar(&self, row: usize, date: NaiveDate) -> Option<Bar> {
        let quote = &self.indicators["quote"][0];
        let mut bar = Bar::new();
        for column in PLAIN_PRICES {
            if let Some(price) = quote[column][row].as_f64() {
                bar.insert(column, price);
            }
        }
        if bar.is_empty() {
            return None;
        }
        if self.class != AssetClass::Fx
            && let Some(volume) = quote["volume"][row].as_f64()
        {
            bar.insert("volume", volume);
        }
        if matches!(self.class, AssetClass::Equity | AssetClass::Etf) {
            if let Some(close) = self.indicators["adjclose"][0]["adjclose"][row].as_f64() {
                bar.insert("adjClose", close);
            }
            let dividend = value_on(date, &self.dividends).unwrap_or(0.0);
            bar.insert("divCash", dividend);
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
