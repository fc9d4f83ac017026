//! Arithmetic in exact fractions. meval orders the operations, and this is the only file that
//! imports it.

mod lines;
mod notation;
mod number;
#[cfg(test)]
mod tests;

use async_trait::async_trait;
use meval::tokenizer::{Operation, Token};
use serde::Deserialize;
use serde_json::Value;

use super::arguments;
use super::context::Context;
use super::tool::{Output, Tool, ToolProperties, shipped_spec};
use crate::base::chat::ToolSpec;
use crate::base::error::ToolError;
use crate::base::meter::blocking;
use crate::base::text::counted;
use crate::store::Evidence;
use notation::Names;
use number::Number;

const FUNCTIONS: &str = "abs, min, max, sum, round, floor, ceil, pow, sqrt, exp, ln, log and log10";
const MALFORMED: &str = "the expression is not well formed. Check its brackets, and put an \
                         operator between any two values";
const MOST_PLACES: i32 = 300;

pub struct Calculator;

#[derive(Deserialize)]
struct Arguments {
    expression: String,
}

#[async_trait]
impl Tool for Calculator {
    fn spec(&self) -> ToolSpec {
        shipped_spec!("calculator")
    }

    fn properties(&self) -> ToolProperties {
        ToolProperties {
            needs_outside_world: false,
            ..ToolProperties::default()
        }
    }

    async fn call(&self, arguments: Value, _: &Context<'_>) -> Result<Output, ToolError> {
        let Arguments { expression } = arguments::parse(arguments)?;
        blocking(move || answer(expression))
            .await
            .map_err(ToolError::Mistake)
    }
}

fn answer(expression: String) -> Result<Output, String> {
    if !lines::has_names(&expression) {
        let result = calculate(&expression)?;
        return Ok(Output::from(result.clone()).with_evidence(evidence(expression, result)));
    }
    let (shown, calculations) = named_lines(&expression)?;
    Ok(Output::from(shown).with_evidence(calculations))
}

/// What is shown for several lines that may use each other's names, and the evidence of each.
pub(super) fn named_lines(expression: &str) -> Result<(String, Vec<Evidence>), String> {
    let mut shown = Vec::new();
    let mut calculations = Vec::new();
    for line in lines::work_out(expression)? {
        shown.push(format!("{} = {}", line.label, line.result));
        calculations.extend(
            line.formula
                .and_then(|formula| evidence(formula, line.result)),
        );
    }
    Ok((shown.join("\n"), calculations))
}

/// The audit needs the value as it was shown, rounding included.
fn evidence(expression: String, result: String) -> Option<Evidence> {
    let value = result
        .parse()
        .ok()
        .filter(|value: &f64| value.is_finite())?;
    Some(Evidence::Calculation {
        expression,
        result,
        value,
    })
}

fn calculate(expression: &str) -> Result<String, String> {
    evaluate(expression, &Names::new()).map(|value| value.to_string())
}

fn evaluate(expression: &str, names: &Names) -> Result<Number, String> {
    let plain = notation::read(expression, names)?;
    let tokens = meval::tokenizer::tokenize(&plain.text).map_err(|_| MALFORMED)?;
    let mut stack: Vec<Number> = Vec::new();
    for token in meval::shunting_yard::to_rpn(&tokens).map_err(|_| MALFORMED)? {
        let mut take = |count: usize| match stack.len().checked_sub(count) {
            Some(from) => Ok(stack.split_off(from)),
            None => Err(MALFORMED),
        };
        let value = match token {
            Token::Var(name) => plain.literal(&name).ok_or(MALFORMED)?,
            Token::Unary(Operation::Minus) => take(1)?.remove(0).negated(),
            Token::Unary(_) => take(1)?.remove(0),
            Token::Binary(operation) => binary(operation, &take(2)?)?,
            Token::Func(name, Some(count)) => function(&name, &take(count)?)?,
            _ => return Err(MALFORMED.into()),
        };
        stack.push(value.bounded()?);
    }
    if let [result] = &stack[..] {
        Ok(result.clone())
    } else {
        Err(MALFORMED.into())
    }
}

fn binary(operation: Operation, operands: &[Number]) -> Result<Number, String> {
    let (left, right) = (&operands[0], &operands[1]);
    match operation {
        Operation::Plus => Ok(left.plus(right)),
        Operation::Minus => Ok(left.plus(&right.negated())),
        Operation::Times => Ok(left.times(right)),
        Operation::Div => left.over(right),
        Operation::Rem => Ok(left.plus(&left.over(right)?.floor().times(right).negated())),
        Operation::Pow => left.power(right),
    }
}

fn function(name: &str, operands: &[Number]) -> Result<Number, String> {
    match (name, operands) {
        ("abs", [x]) if x.is_positive() => Ok(x.clone()),
        ("abs", [x]) => Ok(x.negated()),
        ("min", [first, rest @ ..]) => Ok(extreme(first, rest, Number::lt)),
        ("max", [first, rest @ ..]) => Ok(extreme(first, rest, Number::gt)),
        ("sum", [first, rest @ ..]) => rest
            .iter()
            .try_fold(first.clone(), |total, x| total.plus(x).bounded()),
        ("round", [x]) => Ok(x.rounded(0)),
        ("round", [x, places]) => match places.small_integer() {
            Some(places) if places.abs() <= MOST_PLACES => Ok(x.rounded(places)),
            _ => Err("round needs a whole number of places".into()),
        },
        ("floor", [x]) => Ok(x.floor()),
        ("ceil", [x]) => Ok(x.negated().floor().negated()),
        ("pow", [base, exponent]) => base.power(exponent),
        ("sqrt", [x]) if x.negated().is_positive() => {
            Err("a negative number has no square root".into())
        }
        ("sqrt", [x]) => x.through(f64::sqrt),
        ("exp", [x]) => x.through(f64::exp),
        ("ln" | "log", [x]) => logarithm(x, f64::ln),
        ("log", [x, base]) => logarithm(x, f64::ln)?.over(&logarithm(base, f64::ln)?),
        ("log10", [x]) => logarithm(x, f64::log10),
        _ if FUNCTIONS.split([',', ' ']).any(|known| known == name) => Err(format!(
            "{name} does not take {}",
            counted(operands.len(), "value")
        )),
        _ => Err(format!("there is no function \"{name}\". Use {FUNCTIONS}")),
    }
}

/// The earliest value that no other `beats`.
fn extreme(first: &Number, rest: &[Number], beats: fn(&Number, &Number) -> bool) -> Number {
    let mut best = first;
    for value in rest {
        if beats(value, best) {
            best = value;
        }
    }
    best.clone()
}

fn logarithm(of: &Number, log: fn(f64) -> f64) -> Result<Number, String> {
    if !of.is_positive() {
        return Err("only a number above zero has a logarithm".into());
    }
    of.through(log)
}
