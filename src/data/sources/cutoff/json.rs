//! Cuts the dated records of JSON, wherever in it they stand.

use chrono::NaiveDate;
use serde_json::{Map, Value};

use super::Cut;
use super::days::Notation;
use super::periods::Delay;
use crate::base::text::dates;
use crate::data::document::limits;

/// The fields that say when a record was published, the most telling first.
const PUBLISHED_ON: [&str; 8] = [
    "filed",
    "filingFrom",
    "file_date",
    "date_published",
    "published",
    "published_at",
    "publishedAt",
    "pubDate",
];
/// The fields that date a record which has none of those.
const OBSERVED_ON: [&str; 6] = ["date", "from", "Date", "DATE", "datetime", "timestamp"];

/// `bytes` without their later records, if they are JSON that has dated ones.
pub fn cut(bytes: &[u8], as_of: NaiveDate) -> Option<Cut> {
    // A tree takes many times the room of its text.
    if memchr::memchr3_iter(b',', b'[', b'{', bytes).count() > limits::PARTS {
        return Some(Cut {
            bytes: None,
            is_complete: false,
        });
    }
    let mut json: Value = serde_json::from_slice(bytes).ok()?;
    let mut cutter = Cutter {
        as_of,
        has_dated: false,
        has_undated: false,
    };
    cutter.cut(&mut json);
    cutter.has_dated.then(|| Cut {
        bytes: Some(json.to_string().into_bytes()),
        is_complete: !cutter.has_undated,
    })
}

struct Cutter {
    as_of: NaiveDate,
    has_dated: bool,
    /// Some record has a field for its date, with nothing in it that can be read.
    has_undated: bool,
}

impl Cutter {
    fn cut(&mut self, json: &mut Value) {
        match json {
            Value::Array(records) => {
                self.cut_records(records);
                for record in records {
                    self.cut(record);
                }
            }
            Value::Object(columns) if columns.get("filingDate").is_some_and(Value::is_array) => {
                cut_filing_list(columns, self.as_of);
                self.has_dated = true;
            }
            Value::Object(fields) => {
                for value in fields.values_mut() {
                    self.cut(value);
                }
                // A concept that was first reported later would give itself away by its name.
                fields.retain(|_, value| !is_concept_without_facts(value));
            }
            _ => {}
        }
    }

    fn cut_records(&mut self, records: &mut Vec<Value>) {
        let written = records
            .iter()
            .filter_map(|record| date_fields(record).next()?.as_str());
        let notation = Notation {
            order: dates::order_of(written.filter(|text| iso_day(text).is_none())),
            is_titled: true,
        };
        let delay = delay_of(records, notation).on(self.as_of);
        records.retain(|record| {
            let day = day_of(record, notation);
            self.has_dated |= day.is_some();
            self.has_undated |= day.is_none() && date_fields(record).next().is_some();
            day.is_none_or(|day| delay.known_on(day) <= self.as_of)
        });
    }
}

fn day_of(record: &Value, notation: Notation) -> Option<NaiveDate> {
    date_fields(record).find_map(|field| match field {
        Value::String(text) => iso_day(text).or_else(|| notation.latest_day(text)),
        // Smaller numbers are counts or offsets, as `from` often is.
        Value::Number(number) if number.as_f64() >= Some(1e7) => {
            notation.latest_day(&number.to_string())
        }
        _ => None,
    })
}

fn delay_of(records: &[Value], notation: Notation) -> Delay {
    let Some(first) = records.first() else {
        return Delay::default();
    };
    if fields(first, &PUBLISHED_ON).next().is_some() {
        return Delay::default();
    }
    let days = records.iter().filter_map(|record| day_of(record, notation));
    // FRED's API gives this with each observation.
    if first.get("realtime_start").is_some() {
        Delay::of_statistics(&days.collect())
    } else {
        Delay::of_series(days.collect())
    }
}

/// A filing list is parallel columns.
fn cut_filing_list(columns: &mut Map<String, Value>, as_of: NaiveDate) {
    let dates = columns["filingDate"].as_array().into_iter().flatten();
    let is_kept: Vec<bool> = dates
        .map(|date| {
            date.as_str()
                .and_then(iso_day)
                .is_none_or(|day| day <= as_of)
        })
        .collect();
    for column in columns.values_mut().filter_map(Value::as_array_mut) {
        let mut is_kept = is_kept.iter();
        column.retain(|_| is_kept.next() == Some(&true));
    }
}

fn is_concept_without_facts(value: &Value) -> bool {
    let is_empty = |facts: &Value| facts.as_array().is_some_and(Vec::is_empty);
    value["units"]
        .as_object()
        .is_some_and(|units| units.values().all(is_empty))
}

fn date_fields(record: &Value) -> impl Iterator<Item = &Value> {
    fields(record, &PUBLISHED_ON).chain(fields(record, &OBSERVED_ON))
}

fn fields<'a>(record: &'a Value, names: &'a [&str]) -> impl Iterator<Item = &'a Value> {
    names
        .iter()
        .filter_map(|name| record.get(name).or_else(|| record["_source"].get(name)))
        // `published` may be a flag.
        .filter(|value| !value.is_boolean())
}

fn iso_day(text: &str) -> Option<NaiveDate> {
    let day = text.get(.."YYYY-MM-DD".len())?;
    day.parse()
        .ok()
        .filter(|_| day.as_bytes()[4] == b'-' && day.as_bytes()[2] != b'-')
}
