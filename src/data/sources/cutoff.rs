//! Cuts dated rows at the as-of date: economic series, prices, and the SEC's facts and filings.
//!
//! Data is recognised by its shape, not its address, so a copy on another host is cut too.

use chrono::{Days, Months, NaiveDate};
use serde_json::{Map, Value};

use crate::base::records::delimited::loose_cells;
use crate::base::text::decode::{decode, unix_lines};
use crate::base::text::{dates, pattern};

/// The fields that say when a record became known, the most telling first.
const KNOWN_ON: [&str; 5] = ["filed", "filingFrom", "file_date", "date", "from"];
/// How far down, and how far to the right, the title of the dates is looked for.
const HEADER_LINES: usize = 100;
const HEADER_COLUMNS: usize = 4;

/// `bytes` without what is dated after `as_of`, if they are dated rows.
pub fn cut(bytes: &[u8], as_of: NaiveDate) -> Option<Vec<u8>> {
    let start = bytes
        .strip_prefix(b"\xEF\xBB\xBF")
        .unwrap_or(bytes)
        .trim_ascii_start();
    match start.first()? {
        b'<' | b'%' => None,
        b'{' | b'[' => {
            let mut json: Value = serde_json::from_slice(start).ok()?;
            cut_json(&mut json, as_of).then(|| json.to_string().into_bytes())
        }
        _ => cut_rows(&decode(bytes, None), as_of).map(String::into_bytes),
    }
}

fn cut_rows(text: &str, as_of: NaiveDate) -> Option<String> {
    let text = unix_lines(text);
    let title = date_title(&text).unwrap_or_default();
    let days = days_in_column(&text, title.column);
    let is_mostly_dated = days.iter().flatten().count() * 2 >= days.len() - title.line;
    if !is_mostly_dated {
        return None;
    }
    let mut kept = String::new();
    for (line, day) in text.lines().zip(days) {
        let is_kept = match day {
            Some(day) => day <= as_of,
            // A series' notes give its last date, which would tell of the rows that were cut.
            None => !pattern!(r"^(Date Range|Last Updated):").is_match(line),
        };
        if is_kept {
            kept.push_str(line);
            kept.push('\n');
        }
    }
    Some(kept)
}

#[derive(Default)]
struct Position {
    line: usize,
    column: usize,
}

/// Where a header names the column of dates.
fn date_title(text: &str) -> Option<Position> {
    let title = pattern!(r"(?i)^\W*((observation|trade)[_ ])?(date|datetime|timestamp)\W*$");
    for (line, written) in text.lines().take(HEADER_LINES).enumerate() {
        let column = loose_cells(written)
            .take(HEADER_COLUMNS)
            .position(|cell| title.is_match(cell));
        if let Some(column) = column
            && has_several_cells(written)
        {
            return Some(Position { line, column });
        }
    }
    None
}

/// For each line, the day in `column`, if it is a row of several cells with a date there.
fn days_in_column(text: &str, column: usize) -> Vec<Option<NaiveDate>> {
    let cell_in = |line| {
        loose_cells(line)
            .nth(column)
            .filter(|_| has_several_cells(line))
    };
    let written: Vec<Option<&str>> = text.lines().map(cell_in).collect();
    let order =
        dates::order_of(written.iter().flatten().copied()).unwrap_or(dates::Order::MonthFirst);
    written
        .into_iter()
        .map(|cell| day_in_cell(cell?, order))
        .collect()
}

fn has_several_cells(line: &str) -> bool {
    loose_cells(line).nth(1).is_some()
}

fn day_in_cell(cell: &str, order: dates::Order) -> Option<NaiveDate> {
    match cell.len() {
        // The figure of a month, such as 2024-02, is known once it is over.
        7 => Some(format!("{cell}-01").parse::<NaiveDate>().ok()? + Months::new(1) - Days::new(1)),
        6..=32 => dates::parse(cell, Some(order)).ok(),
        _ => None,
    }
}

/// Returns whether anything in `json` was dated.
fn cut_json(json: &mut Value, as_of: NaiveDate) -> bool {
    let mut is_dated = false;
    match json {
        Value::Array(records) => {
            is_dated = records.iter().any(|record| known_on(record).is_some());
            records.retain(|record| known_on(record).is_none_or(|day| day <= as_of));
            for record in records {
                is_dated |= cut_json(record, as_of);
            }
        }
        Value::Object(columns) if columns.get("filingDate").is_some_and(Value::is_array) => {
            cut_filing_list(columns, as_of);
            is_dated = true;
        }
        Value::Object(fields) => {
            for value in fields.values_mut() {
                is_dated |= cut_json(value, as_of);
            }
            // A concept that was first reported later would give itself away by its name.
            fields.retain(|_, value| !is_concept_without_facts(value));
        }
        _ => {}
    }
    is_dated
}

/// A filing list is parallel columns.
fn cut_filing_list(columns: &mut Map<String, Value>, as_of: NaiveDate) {
    let dates = columns["filingDate"].as_array().into_iter().flatten();
    let is_kept: Vec<bool> = dates
        .map(|date| day_in_json(date).is_none_or(|day| day <= as_of))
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

fn known_on(record: &Value) -> Option<NaiveDate> {
    KNOWN_ON.iter().find_map(|field| {
        day_in_json(&record[*field]).or_else(|| day_in_json(&record["_source"][*field]))
    })
}

fn day_in_json(value: &Value) -> Option<NaiveDate> {
    value.as_str()?.get(.."YYYY-MM-DD".len())?.parse().ok()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn cut_text(text: &str) -> Option<String> {
        cut(text.as_bytes(), "2024-03-01".parse().unwrap())
            .map(|bytes| String::from_utf8(bytes).unwrap())
    }

    #[test]
    fn later_rows_go() {
        assert_eq!(
            cut_text("DATE,DGS10\r\n2024-03-01,.\r\n2024-03-04,4.2\r\n").unwrap(),
            "DATE,DGS10\n2024-03-01,.\n"
        );
        assert_eq!(
            cut_text("Some prose.\nMore prose, dated 2030-01-01.\n"),
            None
        );
    }

    #[test]
    fn the_dates_are_found_in_any_layout() {
        for (kept, later) in [
            ("ticker,date,close\nA,2024-03-01,5\n", "A,2024-03-04,6\n"),
            ("Date,Price\n\"Mar 01, 2024\",5\n", "\"Mar 04, 2024\",6\n"),
            ("\"\",\"date\"\n\"1\",2024-03-01\n", "\"2\",2024-03-04\n"),
            (
                "date,news\n\"2024-03-01\",\"a; b\"\n",
                "\"2024-03-04\",\"c; d\"\n",
            ),
            ("name\tdate\nAlphabet\t2024-03-01\n", "A\t\t2024-03-04\n"),
            ("month;rate\n2024-02;5\n", "2024-03;6\n"),
            (
                "Title: A\nUnits: B\nSource: C\nNotes: D\n\nDATE VALUE\n2024-03-01 5\n",
                "2024-03-04 6\n",
            ),
        ] {
            assert_eq!(cut_text(&format!("{kept}{later}")).as_deref(), Some(kept));
        }
        assert_eq!(
            cut_text("bond,maturity date\nA,2030-01-01\nB,2031-01-01\n"),
            None
        );
    }

    #[test]
    fn facts_are_cut_by_when_they_were_filed() {
        let concept = |filed: &[&str]| {
            let fact = |day| json!({"end": "2023-12-31", "filed": day});
            json!({"units": {"USD": filed.iter().map(fact).collect::<Vec<_>>()}})
        };
        let facts =
            json!({"Old": concept(&["2024-02-01", "2024-05-01"]), "New": concept(&["2024-05-01"])});
        assert_eq!(
            cut_text(&facts.to_string()).unwrap(),
            json!({"Old": concept(&["2024-02-01"])}).to_string()
        );
        let recent = json!({"form": ["8-K", "10-K"], "filingDate": ["2024-03-02", "2024-03-01"]});
        let list = json!({"recent": recent});
        assert_eq!(
            cut_text(&list.to_string()).unwrap(),
            r#"{"recent":{"form":["10-K"],"filingDate":["2024-03-01"]}}"#
        );
    }
}
