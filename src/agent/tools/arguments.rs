//! A call's arguments: forgiving where the meaning is certain, and otherwise telling the model
//! what to change.

use chrono::NaiveDate;
use serde::de::DeserializeOwned;
use serde_json::{Map, Number, Value};

use crate::base::error::{ToolError, mistake};
use crate::base::text::{clip, pattern};
use crate::data::sources::Period;

/// How many characters of a wrong value are quoted back to the model.
const QUOTED: usize = 60;

/// Gives `value` the types that `schema` names. `place` is what it is called in a message.
pub fn conform(value: Value, schema: &Value, place: &str) -> Result<Value, ToolError> {
    let wanted = schema["type"].as_str().unwrap_or("");
    let value = match (wanted, value) {
        ("array" | "object" | "integer" | "number" | "boolean", Value::String(text)) => {
            decoded(text, wanted)
        }
        (_, value) => value,
    };
    Ok(match (wanted, value) {
        ("object", Value::Object(fields)) => Value::Object(conform_fields(fields, schema)?),
        ("array", Value::Array(items)) => items
            .into_iter()
            .map(|item| conform(item, &schema["items"], place))
            .collect::<Result<_, _>>()?,
        ("array", single) => Value::Array(vec![conform(single, &schema["items"], place)?]),
        ("string", Value::Number(number)) => number.to_string().into(),
        ("string", Value::String(text)) => conform_string(text, schema, place)?,
        ("integer", Value::Number(number)) if is_whole(&number) => {
            conform_integer(&number, schema, place)?
        }
        ("number", value @ Value::Number(_))
        | ("boolean", value @ Value::Bool(_))
        | ("null", value @ Value::Null)
        | ("", value) => value,
        (_, value) => mistake!(
            "{place} must be of type {wanted}, not {}",
            clip(&value.to_string(), QUOTED)
        ),
    })
}

fn conform_string(text: String, schema: &Value, place: &str) -> Result<Value, ToolError> {
    let Some(choices) = schema["enum"].as_array() else {
        return Ok(text.into());
    };
    let mut choices = choices.iter().filter_map(Value::as_str);
    match choices.find(|choice| choice.eq_ignore_ascii_case(text.trim())) {
        Some(choice) => Ok(choice.into()),
        None => mistake!(
            "{place} must be one of {}, not \"{}\"",
            schema["enum"],
            clip(&text, QUOTED)
        ),
    }
}

fn is_whole(number: &Number) -> bool {
    number.as_f64().is_some_and(|value| value.fract() == 0.0)
}

fn conform_integer(number: &Number, schema: &Value, place: &str) -> Result<Value, ToolError> {
    let whole = number
        .as_i64()
        .unwrap_or_else(|| number.as_f64().unwrap_or(0.0) as i64);
    if let Some(least) = schema["minimum"].as_i64()
        && whole < least
    {
        mistake!("{place} must be at least {least}, not {whole}");
    }
    Ok(whole.into())
}

/// Models often send a list or a number as a string.
fn decoded(text: String, wanted: &str) -> Value {
    match serde_json::from_str::<Value>(&text) {
        Ok(value) if wanted != "array" || value.is_array() || value.is_object() => value,
        _ if wanted == "array" && text.trim().is_empty() => Value::Array(Vec::new()),
        _ => text.into(),
    }
}

fn conform_fields(
    fields: Map<String, Value>,
    schema: &Value,
) -> Result<Map<String, Value>, ToolError> {
    let Some(known) = schema["properties"].as_object() else {
        return Ok(fields);
    };
    let mut conformed = Map::new();
    let others = schema
        .get("additionalProperties")
        .filter(|others| **others != false);
    for (name, value) in fields {
        let field = known.get(&name).or(others);
        // Models write null for a parameter that they leave out, unless it has a meaning.
        if value.is_null() && !field.is_some_and(takes_null) {
            continue;
        }
        let Some(schema) = field else {
            // Ignoring a filter would give results that the model takes for filtered.
            mistake!(
                "there is no parameter \"{}\". Use: {}",
                clip(&name, QUOTED),
                known.keys().cloned().collect::<Vec<_>>().join(", ")
            );
        };
        let value = conform(value, schema, &name)?;
        conformed.insert(name, value);
    }
    Ok(conformed)
}

fn takes_null(schema: &Value) -> bool {
    let list = |name: &str| schema[name].as_array().into_iter().flatten();
    schema["type"] == "null"
        || list("type").any(|name| name == "null")
        || list("anyOf").chain(list("oneOf")).any(takes_null)
}

pub fn parse<T: DeserializeOwned>(arguments: Value) -> Result<T, ToolError> {
    serde_json::from_value(arguments).map_err(|error| {
        ToolError::Mistake(
            error
                .to_string()
                .replace("missing field", "missing parameter"),
        )
    })
}

/// The days asked for, up to the as-of date.
pub fn period(
    start: Option<&str>,
    end: Option<&str>,
    as_of: NaiveDate,
) -> Result<Period, ToolError> {
    let start = day("start_date", start)?;
    let end = day("end_date", end)?;
    match (start, end) {
        (Some(start), Some(end)) if start > end => {
            mistake!("start_date {start} is after end_date {end}")
        }
        (Some(start), _) if start > as_of => {
            mistake!("start_date {start} is after today, {as_of}, the as-of date")
        }
        _ => Ok(Period {
            start,
            end: end.map_or(as_of, |end| end.min(as_of)),
        }),
    }
}

fn day(name: &str, text: Option<&str>) -> Result<Option<NaiveDate>, ToolError> {
    let Some(text) = text.map(str::trim).filter(|text| !text.is_empty()) else {
        return Ok(None);
    };
    let found = pattern!(r"^(?<day>[12][0-9]{3}-[0-9]{1,2}-[0-9]{1,2})([T ].*)?$").captures(text);
    match found.and_then(|found| found["day"].parse().ok()) {
        None => mistake!(
            "{name} must be a date written YYYY-MM-DD, not \"{}\"",
            clip(text, 40)
        ),
        date => Ok(date),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn slips_with_one_meaning_are_forgiven_and_others_explained() {
        let spec: crate::base::chat::ToolSpec =
            crate::agent::tools::tool::shipped_spec!("edgar_search");
        let conformed = |value| {
            conform(value, &spec.parameters, "the arguments").map_err(|error| error.to_string())
        };
        let loose = json!({
            "search_query": 7, "ciks": 320193, "form_types": "[\"10-K\"]",
            "page": "2", "top_n_results": 5.0, "end_date": null,
        });
        let strict = json!({
            "search_query": "7", "ciks": ["320193"], "form_types": ["10-K"],
            "page": 2, "top_n_results": 5,
        });
        assert_eq!(conformed(loose), Ok(strict));
        assert_eq!(
            conformed(json!({"page": 0})),
            Err("page must be at least 1, not 0".into())
        );
        assert_eq!(
            conformed(json!({"page": 1.5})),
            Err("page must be of type integer, not 1.5".into())
        );
        assert!(
            conformed(json!({"ticker": "A"}))
                .unwrap_err()
                .starts_with("there is no parameter \"ticker\"")
        );
    }

    #[test]
    fn a_schema_may_allow_null_and_further_fields() {
        let schema = serde_json::json!({
            "type": "object",
            "properties": {
                "year": {"anyOf": [{"type": "integer"}, {"type": "null"}]},
                "ticker": {"type": "string"},
            },
            "additionalProperties": {"type": "number"},
        });
        let given = serde_json::json!({"year": null, "ticker": null, "weight": "0.5"});
        let expected = serde_json::json!({"year": null, "weight": 0.5});
        assert_eq!(conform(given, &schema, "the arguments"), Ok(expected));
    }
}
