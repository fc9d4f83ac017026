//! A result as the audit reads it. JSON becomes tables like a filing's, in which each figure has a
//! label, a period and a unit.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Map, Value};

use crate::base::figures::mentions_scale;
use crate::base::text::{pattern, squeeze};
use crate::data::document::{self, Origin};

/// A longer string is prose, and no label.
const LONGEST_LABEL: usize = 60;
const MOST_COLUMNS: usize = 12;

#[derive(Default)]
struct Page {
    prose: String,
    /// By their titles.
    tables: BTreeMap<String, Table>,
}

/// Measures and periods stand side by side, so that the audit can tell one given for another.
#[derive(Default)]
struct Table {
    /// For each measure, its figures by their periods. A period may have several.
    rows: BTreeMap<String, BTreeMap<String, Vec<String>>>,
}

/// What holds for a value because of where it stands.
#[derive(Clone, Default)]
struct Setting {
    /// The nearest field's name that says what is measured, or else the tool's.
    measure: String,
    /// The names and short strings round it, such as a company, a segment or a unit.
    words: Vec<String>,
    period: String,
}

/// `arguments` may name the company or the period, and `description` the unit.
pub fn for_audit(
    result: &str,
    tool: &str,
    description: &str,
    arguments: &Map<String, Value>,
) -> String {
    let mut setting = Setting {
        measure: label(tool),
        ..Setting::default()
    }
    .within(arguments);
    // The model's own numbers are no source.
    setting
        .words
        .retain(|words| !words.contains(|letter: char| letter.is_ascii_digit()));
    if mentions_scale(description) && !mentions_scale(result) {
        setting.words.push(squeeze(description));
    }

    let mut page = Page::default();
    let mut rest = result;
    while let Some(found) = pattern!(r#"(?m)^\s*\[|\[?\s*\{\s*""#).find(rest) {
        let mut values = serde_json::Deserializer::from_str(&rest[found.start()..]).into_iter();
        if let Some(Ok(value)) = values.next() {
            page.prose += &rest[..found.start()];
            page.add(&value, &setting);
            rest = &rest[found.start() + values.byte_offset()..];
        } else {
            page.prose += &rest[..found.end()];
            rest = &rest[found.end()..];
        }
    }
    // Without JSON, it may be CSV, HTML or XML.
    if page.tables.is_empty()
        && page.prose.len() + rest.len() == result.len()
        && let Ok(reading) = document::read(result.as_bytes(), Origin::default())
    {
        return reading.text;
    }
    page.prose += rest;
    page.finish()
}

impl Setting {
    /// The setting of the fields of `record`.
    fn within(&self, record: &Map<String, Value>) -> Self {
        let mut inner = self.clone();
        let mut period = Vec::new();
        for (name, value) in record {
            let name = label(name);
            if let Some(named) = period_in(&name, value) {
                period.push(named);
            } else if let Some(text) = value.as_str()
                && text.len() <= LONGEST_LABEL
                && !pattern!(r"^([A-Z]{2})?[(−$€£-]*[0-9]").is_match(text)
            {
                if pattern!(r"^(metric|measure|item|line item|concept|tag|label|account|field)$")
                    .is_match(&name)
                {
                    inner.measure = label(text);
                }
                // "USD millions" is then read as a unit, wherever it stands.
                let is_unit = pattern!(r"^(units?|scale)$").is_match(&name);
                inner.words.push(if is_unit {
                    format!("({text})")
                } else {
                    squeeze(text)
                });
            }
        }
        // In the SEC's facts, the year beside a period's end is that of the filing.
        if let Some(end) = record.get("end").and_then(Value::as_str) {
            end.clone_into(&mut inner.period);
        } else if !period.is_empty() {
            inner.period = period.join(" ");
        }
        inner
    }

    /// The setting of what a field holds. Its name is a period, a measure or a mere container.
    fn under(&self, name: &str, value: &Value) -> Self {
        let mut inner = self.clone();
        let is_period = pattern!(
            r"(?i)^(FY|Q[1-4])?[ _-]?(19|20)[0-9]{2}([ _-]?Q[1-4]|-[0-9]{2}-[0-9]{2}.*)?$"
        );
        let name_words = label(name);
        let is_container = pattern!(r"^(val|values?|amount|data|results?|rows|items|usd|eur|gbp)$")
            .is_match(&name_words)
            || (name == "units" && value.is_object());
        if is_period.is_match(name) {
            name.clone_into(&mut inner.period);
        } else if !is_container {
            inner
                .words
                .push(std::mem::replace(&mut inner.measure, name_words));
        }
        inner
    }
}

impl Page {
    fn add(&mut self, value: &Value, setting: &Setting) {
        match value {
            Value::Array(items) => {
                for item in items {
                    self.add(item, setting);
                }
            }
            Value::Object(record) => {
                let setting = setting.within(record);
                for (name, value) in record {
                    if period_in(&label(name), value).is_none() {
                        self.add(value, &setting.under(name, value));
                    }
                }
            }
            figure if is_figure(figure) => {
                self.add_cell(setting, "", written(figure));
                if let Some(percent) = as_percentage(&setting.measure, figure) {
                    self.add_cell(setting, " (%)", percent);
                }
            }
            Value::String(text) if text.contains(|letter: char| letter.is_ascii_digit()) => {
                self.prose += &format!("\n\n{}: {text}\n\n", setting.measure);
            }
            _ => {}
        }
    }

    fn add_cell(&mut self, setting: &Setting, unit: &str, figure: String) {
        let mut words = setting.words.clone();
        words.dedup();
        let plain = |text: &str| text.replace(['|', '\n'], " ");
        let table = self.tables.entry(plain(&words.join(", "))).or_default();
        let row = table
            .rows
            .entry(plain(&setting.measure) + unit)
            .or_default();
        row.entry(plain(&setting.period)).or_default().push(figure);
    }

    fn finish(self) -> String {
        let mut out = self.prose;
        for (title, table) in self.tables {
            table.write(&title, &mut out);
        }
        out
    }
}

impl Table {
    fn write(&self, title: &str, out: &mut String) {
        let mut columns = BTreeSet::new();
        for (period, figures) in self.rows.values().flatten() {
            columns.extend((0..figures.len()).map(|repeat| (repeat, period.as_str())));
        }
        for columns in Vec::from_iter(columns).chunks(MOST_COLUMNS) {
            let periods = Vec::from_iter(columns.iter().map(|(_, period)| *period));
            *out += &format!("\n\n# {title}\n\n||{}|\n|---|\n", periods.join("|"));
            for (measure, by_period) in &self.rows {
                let cell = |(repeat, period): &(usize, &str)| {
                    let figure = by_period
                        .get(*period)
                        .and_then(|figures| figures.get(*repeat));
                    figure.map_or("", String::as_str)
                };
                let cells = Vec::from_iter(columns.iter().map(cell));
                if cells.iter().any(|cell| !cell.is_empty()) {
                    *out += &format!("|{measure}|{}|\n", cells.join("|"));
                }
            }
        }
    }
}

/// Programs often give a rate as a fraction, which people then write as a percentage.
fn as_percentage(measure: &str, figure: &Value) -> Option<String> {
    let is_rate =
        pattern!(r"\b(margin|rate|ratio|yield|growth|return|roe|roa|roic|cagr|weight)s?\b");
    let is_marked = pattern!(r"%|\b(pct|percent|bps)\b");
    let fraction = figure.as_f64().filter(|fraction| fraction.abs() < 1.0)?;
    (is_rate.is_match(measure) && !is_marked.is_match(measure))
        .then(|| format!("{}%", (fraction * 1e10).round() / 1e8))
}

/// A number, or a string that holds nothing else.
fn is_figure(value: &Value) -> bool {
    let is_number = |text| pattern!(r"^[(−-]?[$€£]?[0-9][0-9,]*(\.[0-9]+)?%?\)?$").is_match(text);
    value.is_number() || value.as_str().is_some_and(is_number)
}

fn written(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Number(number) if number.is_f64() => number.as_f64().unwrap_or_default().to_string(),
        other => other.to_string(),
    }
}

/// The period that a field gives to the other fields of its record.
fn period_in(name: &str, value: &Value) -> Option<String> {
    let is_of_period = pattern!(
        r"^((fiscal |calendar |report )?(year|quarter|period|date)|fy|fp|(period )?end( date)?)$"
    );
    // A frame's rows are often labelled by their years or dates.
    let is_dated_index =
        name == "index" && pattern!(r"^(19|20)[0-9]{2}(-|$)").is_match(&written(value));
    if !(is_of_period.is_match(name) || is_dated_index) || !(value.is_string() || value.is_number())
    {
        return None;
    }
    let is_bare_quarter = name.ends_with("quarter") && value.is_number();
    Some(format!(
        "{}{}",
        if is_bare_quarter { "Q" } else { "" },
        written(value)
    ))
}

/// `netIncome` or `net_income` as "net income".
fn label(name: &str) -> String {
    let spaced = pattern!(r"([a-z])([A-Z])").replace_all(name, "$1 $2");
    let words = squeeze(&spaced.replace(['_', '.'], " ")).to_lowercase();
    pattern!(r"\b(usd|eur|gbp) ?(k|mm?|bn?)$")
        .replace(&words, "($2)")
        .into_owned()
}
