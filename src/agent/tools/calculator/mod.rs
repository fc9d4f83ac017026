//! Arithmetic in exact fractions. meval orders the operations, and this is the only file that imports it.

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
use number::Number;

const FUNCTIONS: &str = "abs, min, max, sum, round, floor, ceil, pow, sqrt, exp, ln, log and log10";
const MALFORMED: &str = "the expression is not well formed. Check its brackets, and put an operator between any two values";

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
        let to_work_out = expression.clone();
        let result = blocking(move || calculate(&to_work_out))
            .await
            .map_err(ToolError::Mistake)?;
        // The audit needs the value as it was shown, rounding included.
        let value = result.parse().unwrap_or(f64::NAN);
        Ok(Output::from(result).with_calculation(expression, value))
    }
}

fn calculate(expression: &str) -> Result<String, String> {
    let (plain, literals) = notation::read(expression)?;
    let tokens = meval::tokenizer::tokenize(&plain).map_err(|_| MALFORMED)?;
    let mut stack: Vec<Number> = Vec::new();
    for token in meval::shunting_yard::to_rpn(&tokens).map_err(|_| MALFORMED)? {
        let mut take = |count: usize| {
            stack
                .len()
                .checked_sub(count)
                .map(|from| stack.split_off(from))
                .ok_or(MALFORMED)
        };
        let value = match token {
            Token::Var(name) => notation::literal(&name, &literals).ok_or(MALFORMED)?,
            Token::Unary(Operation::Minus) => take(1)?.remove(0).negated(),
            Token::Unary(_) => take(1)?.remove(0),
            Token::Binary(operation) => binary(operation, &take(2)?)?,
            Token::Func(name, Some(count)) => function(&name, &take(count)?)?,
            _ => return Err(MALFORMED.into()),
        };
        stack.push(value.bounded()?);
    }
    if let [result] = &stack[..] {
        Ok(result.to_string())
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
    let logarithm = |of: &Number, log: fn(f64) -> f64| {
        if of.is_positive() {
            of.through(log)
        } else {
            Err("only a number above zero has a logarithm".to_owned())
        }
    };
    match (name, operands) {
        ("abs", [x]) => Ok(if x.is_positive() {
            x.clone()
        } else {
            x.negated()
        }),
        ("min", [first, rest @ ..]) => Ok(rest
            .iter()
            .fold(first, |least, x| if x < least { x } else { least })
            .clone()),
        ("max", [first, rest @ ..]) => Ok(rest
            .iter()
            .fold(first, |most, x| if x > most { x } else { most })
            .clone()),
        ("sum", [first, rest @ ..]) => rest
            .iter()
            .try_fold(first.clone(), |total, x| total.plus(x).bounded()),
        ("round", [x]) => Ok(x.rounded(0)),
        ("round", [x, places]) => Ok(x.rounded(
            places
                .small_integer()
                .filter(|places| places.abs() <= 300)
                .ok_or("round needs a whole number of places")?,
        )),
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
            crate::base::text::counted(operands.len(), "value")
        )),
        _ => Err(format!("there is no function \"{name}\". Use {FUNCTIONS}")),
    }
}
