//! Cuts dated rows at the as-of date: economic series, price files, and the SEC's facts and filing lists.
//!
//! Data is recognised by its shape, not its address, so a copy on another host is cut too.

use chrono::{Days, Months, NaiveDate};
use serde_json::Value;

use crate::base::text::{dates, pattern};

/// The fields that say when a record became known, the most telling first.
const KNOWN_ON: [&str; 5] = ["filed", "filingFrom", "file_date", "date", "from"];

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
        _ => {
            cut_rows(&crate::base::text::decode::decode(bytes, None), as_of).map(String::into_bytes)
        }
    }
}

fn cut_rows(text: &str, as_of: NaiveDate) -> Option<String> {
    let text = crate::base::text::decode::unix_lines(text);
    let is_date_title = |title: &str| {
        pattern!(r"(?i)^\W*((observation|trade)[_ ])?(date|datetime|timestamp)\W*$").is_match(title)
    };
    let header = text.lines().take(100).enumerate().find_map(|(row, line)| {
        let column = cells(line)
            .take(4)
            .position(is_date_title)
            .filter(|_| cells(line).count() > 1)?;
        Some((row, column))
    });
    let (first_row, column) = header.unwrap_or_default();
    let written: Vec<Option<&str>> = text
        .lines()
        .map(|line| {
            cells(line)
                .nth(column)
                .filter(|_| cells(line).nth(1).is_some())
        })
        .collect();
    let order =
        dates::order_of(written.iter().flatten().copied()).or(Some(dates::Order::MonthFirst));
    let day = |cell: &str| match cell.len() {
        // A month's figure is known once it is over.
        7 => Some(format!("{cell}-01").parse::<NaiveDate>().ok()? + Months::new(1) - Days::new(1)),
        6..=32 => dates::parse(cell, order).ok(),
        _ => None,
    };
    let days: Vec<_> = written.iter().map(|cell| day((*cell)?)).collect();
    if days.iter().flatten().count() * 2 < days.len() - first_row {
        return None;
    }
    // A series' notes give its last date, which would tell of the rows that were cut.
    let keep = |(line, day): &(&str, &Option<NaiveDate>)| {
        day.map_or(
            !pattern!(r"^(Date Range|Last Updated):").is_match(line),
            |day| day <= as_of,
        )
    };
    Some(
        text.lines()
            .zip(&days)
            .filter(keep)
            .flat_map(|(line, _)| [line, "\n"])
            .collect(),
    )
}

/// A row's cells: between separators, or else between wide gaps, or else between spaces.
fn cells(line: &str) -> impl Iterator<Item = &str> {
    let cell = match line.trim() {
        line if line.contains(['\t', ';']) => pattern!(r#""[^"]*"|[^;\t]+"#),
        line if line.contains("  ") => pattern!(r"\S+( \S+)*"),
        line if line.contains(',') => pattern!(r#""[^"]*"|[^,]+"#),
        _ => pattern!(r"\S+"),
    };
    cell.find_iter(line)
        .map(|cell| cell.as_str().trim_matches(['"', ' ']))
}

/// Returns whether anything in `json` was dated.
fn cut_json(json: &mut Value, as_of: NaiveDate) -> bool {
    let day = |value: &Value| value.as_str()?.get(..10)?.parse::<NaiveDate>().ok();
    let known_on = |record: &Value| {
        KNOWN_ON
            .iter()
            .find_map(|field| day(&record[*field]).or_else(|| day(&record["_source"][*field])))
    };
    let mut dated = false;
    match json {
        Value::Array(records) => {
            dated = records.iter().any(|record| known_on(record).is_some());
            records.retain(|record| known_on(record).is_none_or(|day| day <= as_of));
            records
                .iter_mut()
                .for_each(|record| dated |= cut_json(record, as_of));
        }
        // A filing list is parallel columns.
        Value::Object(columns) if columns.get("filingDate").is_some_and(Value::is_array) => {
            let keep: Vec<bool> = columns["filingDate"]
                .as_array()
                .into_iter()
                .flatten()
                .map(|date| day(date).is_none_or(|day| day <= as_of))
                .collect();
            for column in columns.values_mut().filter_map(Value::as_array_mut) {
                let mut keep = keep.iter();
                column.retain(|_| keep.next() == Some(&true));
            }
            dated = true;
        }
        Value::Object(fields) => {
            fields
                .values_mut()
                .for_each(|value| dated |= cut_json(value, as_of));
            // A concept that was first reported later would give itself away by its name.
            let is_emptied = |value: &Value| {
                value["units"].as_object().is_some_and(|units| {
                    units
                        .values()
                        .all(|facts| facts == &Value::Array(Vec::new()))
                })
            };
            fields.retain(|_, value| !is_emptied(value));
        }
        _ => {}
    }
    dated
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
        let concept = |filed: &[&str]| json!({"units": {"USD": filed.iter().map(|day| json!({"end": "2023-12-31", "filed": day})).collect::<Vec<_>>()}});
        let facts =
            json!({"Old": concept(&["2024-02-01", "2024-05-01"]), "New": concept(&["2024-05-01"])});
        assert_eq!(
            cut_text(&facts.to_string()).unwrap(),
            json!({"Old": concept(&["2024-02-01"])}).to_string()
        );
        let list = json!({"recent": {"form": ["8-K", "10-K"], "filingDate": ["2024-03-02", "2024-03-01"]}});
        assert_eq!(
            cut_text(&list.to_string()).unwrap(),
            r#"{"recent":{"form":["10-K"],"filingDate":["2024-03-01"]}}"#
        );
    }
}
