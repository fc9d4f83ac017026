//! The parts of a check as people write them, and a whole rubric in one cell: the Vals CSVs' JSON,
//! and the `checks` of our own.

use regex::Regex;
use serde_json::Value;

use super::{Check, CheckKind};
use crate::base::error::InputError;
use crate::base::records::{self, Names, Row};
use crate::base::text::{clip, pattern, simplify};

// The names of a check's parts, as a sheet's columns or as JSON keys.
pub const CRITERIA: Names = &[
    "criteria",
    "criterion",
    "check",
    "checks",
    "rubric",
    "rubric item",
    "check text",
    "grading criteria",
    "evaluation criteria",
];
pub const SEVERITY: Names = &[
    "severity",
    "weight",
    "weighting",
    "points",
    "check weight",
    "max points",
];
pub const DEALBREAKER: Names = &[
    "dealbreaker",
    "dealbreakers",
    "is dealbreaker",
    "must pass",
    "required",
    "mandatory",
    "critical",
];
pub const KIND: Names = &["kind", "operator", "check kind"];
pub const TOLERANCE: Names = &[
    "tolerance",
    "tol",
    "error tolerance",
    "allowed error",
    "allowable error",
    "acceptable error",
    "permitted error",
    "max error",
    "maximum error",
    "error margin",
    "margin of error",
    "allowed deviation",
    "allowed difference",
];

/// The operator that marks the Vals v2 layout.
pub const VALS_V2: &str = "finance_agent_v2_operator";

/// The criteria of a `cites` check that any source satisfies.
pub const ANY_SOURCE: &str = "*";

/// Whether a cell holds a list of checks, and not one check that starts with a bracket.
pub fn is_list(cell: &str) -> bool {
    pattern!(r#"^\[\s*([{"“\]]|$)"#).is_match(cell)
}

pub fn parse(cell: &str) -> Result<Vec<Check>, String> {
    let items: Vec<Value> = serde_json::from_str(cell).map_err(|error| {
        format!("the rubric is not a valid JSON list ({error}). Fix it, or write one check a row")
    })?;
    let mut checks = Vec::new();
    for (number, item) in (1..).zip(&items) {
        checks.push(check(item).map_err(|cause| format!("check {number}: {cause}"))?);
    }
    Ok(checks)
}

/// A check that is written as its criteria alone, or as an object.
fn check(item: &Value) -> Result<Check, String> {
    let criteria = item
        .as_str()
        .map(str::to_owned)
        .or_else(|| field(item, CRITERIA))
        .or_else(|| field(item, &["text"]));
    let mut check = Check::new(criteria.as_deref().unwrap_or(""));
    if let Some(text) = field(item, SEVERITY) {
        check.severity = severity(records::number(&text, Some(records::Decimal::Point))?)?;
    }
    check.dealbreaker = match field(item, DEALBREAKER) {
        Some(text) => records::flag(&text)?,
        None => field(item, &["category"]).is_some_and(|name| simplify(&name) == "mustpass"),
    };
    if let Some(name) = field(item, KIND) {
        check.kind = kind(&name)?;
    }
    if let Some(text) = field(item, TOLERANCE) {
        check.tolerance = Some(tolerance(&text)?);
    }
    if check.criteria.is_empty() {
        return Err("it has no \"criteria\". Add them".into());
    }
    suits_kind(&check)?;
    Ok(check)
}

/// The text under one of `names`, in the item itself or among its `modifiers`.
fn field(item: &Value, names: Names) -> Option<String> {
    let is_wanted = |key: &str| names.iter().any(|name| simplify(key) == simplify(name));
    let (_, value) = [item, &item["modifiers"]]
        .into_iter()
        .filter_map(Value::as_object)
        .flatten()
        .find(|(key, value)| is_wanted(key) && !value.is_null())?;
    Some(
        value
            .as_str()
            .map_or_else(|| value.to_string(), str::to_owned),
    )
}

pub fn kind(name: &str) -> Result<CheckKind, String> {
    match simplify(name).as_str() {
        "meets" | "correctness" | "financeagentv2operator" => Ok(CheckKind::Meets),
        "agrees" => Ok(CheckKind::Agrees),
        "nocontradiction" | "contradiction" => Ok(CheckKind::NoContradiction),
        "calculation" => Ok(CheckKind::Calculation),
        "matches" => Ok(CheckKind::Matches),
        "usedtool" => Ok(CheckKind::UsedTool),
        "cites" => Ok(CheckKind::Cites),
        _ => Err(format!(
            "\"{name}\" is not a kind of check. Use meets, agrees, no_contradiction, calculation, \
             matches, used_tool or cites"
        )),
    }
}

/// Refuses a check that its kind could not decide as its author meant.
pub fn suits_kind(check: &Check) -> Result<(), String> {
    let criteria = check.criteria.trim();
    let is_prose = criteria.contains(char::is_whitespace);
    match check.kind {
        // Silence passes these, so as penalties they would punish it.
        CheckKind::NoContradiction | CheckKind::Calculation if check.is_penalty() => Err(
            "a penalty cannot be of this kind. Describe the fault, and use the kind meets".into(),
        ),
        CheckKind::Matches => answer_pattern(criteria).map(drop),
        CheckKind::UsedTool if is_prose || criteria.contains([',', ';', '|']) => Err(format!(
            "\"{}\" is not a tool's name. Give one name, such as calculator",
            clip(criteria, 60)
        )),
        CheckKind::Cites if is_prose || (criteria.contains('*') && criteria != ANY_SOURCE) => {
            Err(format!(
                "\"{}\" is not part of an address. Give one such as sec.gov, or {ANY_SOURCE} alone \
                 for any source",
                clip(criteria, 60)
            ))
        }
        _ => Ok(()),
    }
}

/// The pattern of a `matches` check.
pub fn answer_pattern(criteria: &str) -> Result<Regex, String> {
    // Such a pattern is valid, and would fail every answer.
    if pattern!(r"^(\\.|\[[^\]]*\]|[^\\\[])*\$([0-9]|\\d|\[0-9)").is_match(criteria) {
        return Err(format!(
            "in the pattern \"{}\", $ means the end of the answer. Write \\$ for a dollar sign",
            clip(criteria, 60)
        ));
    }
    Regex::new(criteria).map_err(|error| {
        // The lines before the last draw the pattern.
        let error = error.to_string();
        let cause = error.lines().last().unwrap_or_default();
        format!(
            "\"{}\" is not a regular expression ({}). Correct it, with \\ before any of $.()[]*+? \
             that stands for itself",
            clip(criteria, 60),
            cause.trim_start_matches("error: ")
        )
    })
}

pub fn severity(value: f64) -> Result<f64, String> {
    if value != 0.0 && value.abs() < 1e9 {
        Ok(value)
    } else {
        Err(format!(
            "a severity of {value} cannot weigh a check. Use a number above 0, such as 1, or one \
             below 0 for a penalty"
        ))
    }
}

/// A row's tolerance. Under a title such as "Tolerance (%)", a bare number is a share.
pub fn tolerance_in(row: Row, column: Option<usize>) -> Result<Option<String>, InputError> {
    let in_percent = pattern!(r"(?i)%|percent|pct");
    let offers_a_choice = pattern!(r"(?i)\bor\b|\babs|e\.g|[0-9]");
    let title = column.map_or("", |column| row.title(column));
    let is_share = in_percent.is_match(title) && !offers_a_choice.is_match(title);
    row.read(column, |cell| {
        let written = tolerance(cell)?;
        let unit = if is_share && !written.ends_with('%') {
            "%"
        } else {
            ""
        };
        Ok(written + unit)
    })
}

/// A tolerance in its one written form: `2%` or `0.05`.
pub fn tolerance(text: &str) -> Result<String, String> {
    let bare = text.trim().trim_start_matches(['±', '+', '/', '-', ' ']);
    let (amount, unit) = bare
        .strip_suffix('%')
        .map_or((bare.trim_end_matches(['x', '×']), ""), |amount| {
            (amount, "%")
        });
    match records::number(amount, None) {
        Ok(amount) if amount >= 0.0 => Ok(format!("{amount}{unit}")),
        _ => Err(format!(
            "\"{text}\" is not a tolerance. Write a share such as 2%, or an amount such as 0.05"
        )),
    }
}
