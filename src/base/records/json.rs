//! JSON Lines, and JSON lists of objects.

use serde_json::Value;

use super::NumberedRow;
use crate::base::text::decode::unix_lines;

pub fn is_json(text: &str) -> bool {
    crate::base::text::pattern!(r#"^\s*(\[\s*)?\{\s*""#).is_match(text)
}

/// Objects as rows under a header of all their keys. Nested values stay JSON.
pub fn rows(text: &str) -> Result<Vec<NumberedRow>, String> {
    let mut header = Vec::new();
    let mut rows = Vec::new();
    for Record { number, value } in records(text)? {
        let Value::Object(fields) = value else {
            return Err(format!("record {number} is not a JSON object"));
        };
        let mut cells = Vec::new();
        for (name, value) in fields {
            let column = find_or_add(&mut header, name);
            cells.resize(cells.len().max(column + 1), String::new());
            cells[column] = cell_text(value);
        }
        rows.push(NumberedRow { number, cells });
    }
    rows.insert(
        0,
        NumberedRow {
            number: 0,
            cells: header,
        },
    );
    Ok(rows)
}

struct Record {
    /// Its place in its list, or else the line on which it ends.
    number: usize,
    value: Value,
}

fn records(text: &str) -> Result<Vec<Record>, String> {
    // Files that were joined keep their byte-order marks.
    let text = text.replace("\n\u{feff}", "\n");
    let mut values = serde_json::Deserializer::from_str(&text).into_iter::<Value>();
    let mut records = Vec::new();
    let mut line = 1;
    let mut counted_to = 0;
    while let Some(value) = values.next() {
        line += text[counted_to..values.byte_offset()].matches('\n').count();
        counted_to = values.byte_offset();
        match value {
            Ok(Value::Array(items)) => {
                records.extend(
                    (1..)
                        .zip(items)
                        .map(|(number, value)| Record { number, value }),
                );
            }
            Ok(value) => records.push(Record {
                number: line,
                value,
            }),
            Err(error) => {
                let line = error.line();
                return Err(format!(
                    "line {line} is not valid JSON ({error}). Fix or remove it"
                ));
            }
        }
    }
    Ok(records)
}

fn find_or_add(header: &mut Vec<String>, name: String) -> usize {
    if let Some(column) = header
        .iter()
        .position(|title| title.eq_ignore_ascii_case(&name))
    {
        return column;
    }
    header.push(name);
    header.len() - 1
}

fn cell_text(value: Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => unix_lines(&text).into_owned(),
        other => other.to_string(),
    }
}
