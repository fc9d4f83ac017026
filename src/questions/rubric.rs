//! A whole rubric in one cell: the Vals CSVs' JSON, and the `checks` of our own JSON.

use serde_json::Value;

use super::{Check, CheckKind};
use crate::base::records::{self, Names};
use crate::base::text::{pattern, simplify};

// The names of a check's parts, as a sheet's columns or as JSON keys.
pub const CRITERIA: Names = &[
    "criteria",
    "criterion",
    "check",
    "checks",
    "rubric",
    "rubric item",
    "check text",
];
pub const SEVERITY: Names = &["severity", "weight", "weighting", "points"];
pub const DEALBREAKER: Names = &[
    "dealbreaker",
    "dealbreakers",
    "is dealbreaker",
    "must pass",
    "required",
    "mandatory",
    "critical",
];
pub const KIND: Names = &["kind", "operator"];
pub const TOLERANCE: Names = &["tolerance"];

/// The operator that marks the Vals v2 layout.
pub const VALS_V2: &str = "finance_agent_v2_operator";

/// Whether a cell holds a list of checks, and not one check that starts with a bracket.
pub fn is_list(cell: &str) -> bool {
    pattern!(r#"^\[\s*([{"“\]]|$)"#).is_match(cell)
}

pub fn parse(cell: &str) -> Result<Vec<Check>, String> {
    let items: Vec<Value> = serde_json::from_str(cell).map_err(|error| {
        format!("the rubric is not a valid JSON list ({error}). Fix it, or write one check a row")
    })?;
    let checks = items
        .iter()
        .enumerate()
        .map(|(index, item)| check(item).map_err(|cause| format!("check {}: {cause}", index + 1)));
    checks.collect()
}

fn check(item: &Value) -> Result<Check, String> {
    let field = |names: records::Names| {
        let objects = [item, &item["modifiers"]]
            .into_iter()
            .filter_map(Value::as_object);
        let (_, value) = objects.flatten().find(|(key, value)| {
            names.iter().any(|name| simplify(key) == simplify(name)) && !value.is_null()
        })?;
        Some(
            value
                .as_str()
                .map_or_else(|| value.to_string(), str::to_owned),
        )
    };
    let criteria = item
        .as_str()
        .map(str::to_owned)
        .or_else(|| field(CRITERIA))
        .filter(|text| !text.trim().is_empty());
    let must_pass = field(&["category"]).is_some_and(|category| simplify(&category) == "mustpass");
    Ok(Check {
        severity: field(SEVERITY).map_or(Ok(1.0), |text| {
            records::number(&text, Some(records::Decimal::Point)).and_then(severity)
        })?,
        dealbreaker: field(DEALBREAKER).map_or(Ok(must_pass), |text| records::flag(&text))?,
        kind: field(&["kind", "operator"]).map_or(Ok(CheckKind::Meets), |name| kind(&name))?,
        tolerance: field(&["tolerance"])
            .map(|text| tolerance(&text))
            .transpose()?,
        ..Check::new(&criteria.ok_or("it has no \"criteria\". Add them")?)
    })
}

pub fn kind(name: &str) -> Result<CheckKind, String> {
    match simplify(name).as_str() {
        "meets" | "correctness" | "financeagentv2operator" => Ok(CheckKind::Meets),
        "agrees" => Ok(CheckKind::Agrees),
        "nocontradiction" | "contradiction" => Ok(CheckKind::NoContradiction),
        "calculation" => Ok(CheckKind::Calculation),
        _ => Err(format!(
            "\"{name}\" is not a kind of check. Use meets, agrees, no_contradiction or calculation"
        )),
    }
}

pub fn severity(value: f64) -> Result<f64, String> {
    if value > 0.0 && value < 1e9 {
        Ok(value)
    } else {
        Err(format!(
            "a severity of {value} cannot weigh a check. Use a number above 0, such as 1"
        ))
    }
}

/// A tolerance in its one written form: `2%` or `0.05`.
pub fn tolerance(text: &str) -> Result<String, String> {
    let bare = text.trim().trim_start_matches(['±', '+', '/', '-', ' ']);
    let (amount, unit) = bare
        .strip_suffix('%')
        .map_or((bare, ""), |amount| (amount, "%"));
    match records::number(amount, None) {
        Ok(amount) if amount >= 0.0 => Ok(format!("{amount}{unit}")),
        _ => Err(format!(
            "\"{text}\" is not a tolerance. Write a share such as 2%, or an amount such as 0.05"
        )),
    }
}
