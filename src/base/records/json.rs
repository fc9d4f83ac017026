//! JSON Lines, and JSON lists of objects.

use serde_json::Value;

use super::Line;
use crate::base::text::decode::unix_lines;

pub fn is_json(text: &str) -> bool {
    crate::base::text::pattern!(r#"^\s*(\[\s*)?\{\s*""#).is_match(text)
}

/// Objects as rows under a header of all their keys. Nested values stay JSON.
pub fn json(text: &str) -> Result<Vec<Line>, String> {
    let mut objects = Vec::new();
    let text = text.replace("\n\u{feff}", "\n");
    let mut values = serde_json::Deserializer::from_str(&text).into_iter::<Value>();
    let (mut line, mut counted) = (1, 0);
    while let Some(value) = values.next() {
        line += text[counted..values.byte_offset()].matches('\n').count();
        counted = values.byte_offset();
        match value.map_err(|error| {
            format!(
                "line {} is not valid JSON ({error}). Fix or remove it",
                error.line()
            )
        })? {
            Value::Array(items) => objects.extend((1..).zip(items)),
            object => objects.push((line, object)),
        }
    }
    let mut header: Vec<String> = Vec::new();
    let mut lines = vec![(0, Vec::new())];
    for (number, object) in objects {
        let Value::Object(fields) = object else {
            return Err(format!("record {number} is not a JSON object"));
        };
        let mut cells = Vec::new();
        for (name, value) in fields {
            let column = header
                .iter()
                .position(|known| known.eq_ignore_ascii_case(&name))
                .unwrap_or_else(|| {
                    header.push(name);
                    header.len() - 1
                });
            cells.resize(cells.len().max(column + 1), String::new());
            cells[column] = match value {
                Value::Null => String::new(),
                Value::String(text) => unix_lines(&text).into_owned(),
                other => other.to_string(),
            };
        }
        lines.push((number, cells));
    }
    lines[0].1 = header;
    Ok(lines)
}
