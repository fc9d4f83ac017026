//! From an analyst's notation to plain operators, with each number set aside so that it stays
//! exact.

use std::collections::BTreeMap;

use super::number::Number;
use super::{FUNCTIONS, MALFORMED};
use crate::base::text::{clip, pattern, squeeze};

const LONGEST: usize = 10_000;

/// The values of earlier lines, by their names in lower case.
pub type Names = BTreeMap<String, Number>;

/// An open bracket.
struct Group {
    /// Where it, or its function's name, starts in the output.
    start: usize,
    function: Option<String>,
    /// Where its content starts in the input.
    content: usize,
}

/// An expression that meval can read.
#[derive(Default)]
pub struct Plain {
    /// With `n0`, `n1`, … in place of its numbers.
    pub text: String,
    literals: Vec<Number>,
}

impl Plain {
    /// The number that `name` stands for.
    pub fn literal(&self, name: &str) -> Option<Number> {
        let index: usize = name.strip_prefix('n')?.parse().ok()?;
        self.literals.get(index).cloned()
    }

    fn push_number(&mut self, number: Number) {
        self.text += &format!("(n{})", self.literals.len());
        self.literals.push(number);
    }
}

pub fn check_length(expression: &str) -> Result<(), String> {
    if expression.len() > LONGEST {
        return Err(format!(
            "the expression is longer than {LONGEST} characters. Split it"
        ));
    }
    Ok(())
}

pub fn read(expression: &str, names: &Names) -> Result<Plain, String> {
    check_length(expression)?;
    let text = normalise(expression);
    if text.is_empty() {
        return Err("the expression is empty".into());
    }
    let mut reader = Reader {
        input: &text,
        ..Reader::default()
    };
    while let Some(next) = text[reader.at..].chars().next() {
        reader.read_token(next, names)?;
    }
    let mut plain = reader.output;
    plain.text = plain.text.trim().to_owned();
    Ok(plain)
}

#[derive(Default)]
struct Reader<'a> {
    input: &'a str,
    /// How much of the input has been read.
    at: usize,
    output: Plain,
    groups: Vec<Group>,
    /// Where the latest value starts in the output.
    operand: usize,
}

impl Reader<'_> {
    /// Reads the token that starts with `next`.
    fn read_token(&mut self, next: char, names: &Names) -> Result<(), String> {
        let rest = &self.input[self.at..];
        let number = pattern!(r"^([$€£¥] ?)?([0-9]+\.?[0-9]*|\.[0-9]+)(e[-+]?[0-9]+)?");
        let opening = pattern!(r"^(?<function>[a-z_][a-z0-9_]*)?\s*\(");
        if let Some(found) = number.find(rest) {
            let grouped = with_thousands(self.input, self.at, self.groups.last())?;
            let written = grouped.unwrap_or(found.as_str());
            let digits = written.replace(|c: char| !c.is_ascii() || "$, ".contains(c), "");
            self.push_operand(Number::parse(&digits)?);
            self.at += written.len();
        } else if let Some(found) = opening.captures(rest) {
            self.at += found[0].len();
            self.open_group(found.name("function").map(|name| name.as_str()));
        } else if let Some(name) = pattern!(r"^[a-z_][a-z0-9_]*").find(rest) {
            self.push_operand(value_of(name.as_str(), names)?);
            self.at += name.len();
        } else {
            self.read_symbol(next)?;
            self.at += next.len_utf8();
        }
        Ok(())
    }

    fn push_operand(&mut self, number: Number) {
        self.operand = self.output.text.len();
        self.output.push_number(number);
    }

    fn open_group(&mut self, function: Option<&str>) {
        self.groups.push(Group {
            start: self.output.text.len(),
            function: function.map(str::to_owned),
            content: self.at,
        });
        self.output.text += &format!(" {}(", function.unwrap_or(""));
    }

    fn read_symbol(&mut self, symbol: char) -> Result<(), String> {
        let output = &mut self.output;
        match symbol {
            '%' if is_percent(&self.input[..self.at], &self.input[self.at + 1..])? => {
                output.text.insert(self.operand, '(');
                output.text.push('*');
                output.push_number(Number::parse("0.01")?);
                output.text.push(')');
            }
            ')' => {
                self.operand = self.groups.pop().ok_or(MALFORMED)?.start;
                output.text.push(')');
            }
            ',' if self
                .groups
                .last()
                .is_none_or(|group| group.function.is_none()) =>
            {
                let message = "a comma may only group thousands or separate a function's values. \
                               Write decimals with a point";
                return Err(message.into());
            }
            '+' | '-' | '*' | '/' | '^' | '%' | ',' => output.text.push(symbol),
            ' ' | '$' => {}
            other => {
                return Err(format!(
                    "\"{other}\" is not understood. Use numbers, + - * / ** % and brackets"
                ));
            }
        }
        Ok(())
    }
}

fn normalise(expression: &str) -> String {
    let text = squeeze(&expression.to_lowercase())
        .replace("**", "^")
        .replace("math.", "");
    let text = text
        .replace(['×', '·'], "*")
        .replace('÷', "/")
        .replace(['−', '–'], "-");
    let text = pattern!(r"\b(sum|min|max) ?\( ?\[([^\[\]]*)\] ?\)").replace_all(&text, "$1($2)");
    text.replace('[', "(")
        .replace(']', ")")
        .trim_matches(['=', ' '])
        .to_owned()
}

fn value_of(name: &str, names: &Names) -> Result<Number, String> {
    if let Some(value) = names.get(name) {
        return Ok(value.clone());
    }
    match name {
        "pi" => Number::approximately(std::f64::consts::PI),
        "e" => Number::approximately(std::f64::consts::E),
        _ if !names.is_empty() => Err(format!(
            "no earlier line of this call is named \"{}\". Write numbers without units, or use: {}",
            clip(name, 30),
            Vec::from_iter(names.keys().map(String::as_str)).join(", ")
        )),
        _ => Err(format!(
            "\"{}\" is not understood. Write numbers in digits, without units; the \
             functions are {FUNCTIONS}",
            clip(name, 30)
        )),
    }
}

/// The number at `at`, if its commas group thousands. Inside a function they may separate
/// values instead.
fn with_thousands<'a>(
    text: &'a str,
    at: usize,
    group: Option<&Group>,
) -> Result<Option<&'a str>, String> {
    let grouped = pattern!(
        r"(?x)
        ^(?<number>
            (?<currency> [$€£¥] \x20? )?
            [1-9][0-9]{0,2} (?: ,[0-9]{3} )+    # 1,234,567
            (?: \.[0-9]* )?
            (?: e[-+]?[0-9]+ )?
        )
        (?: [^0-9] | $ )                        # the last group has no fourth digit
        "
    );
    let Some(found) = grouped.captures(&text[at..]) else {
        return Ok(None);
    };
    let written = found.name("number").map_or("", |number| number.as_str());
    let has_currency = found.name("currency").is_some();
    let function = group.and_then(|group| group.function.as_deref());
    let list = group.filter(|_| matches!(function, Some("min" | "max" | "sum" | "pow" | "log")));
    let Some(values) = list.map(|list| own_level(&text[list.content..])) else {
        return Ok(Some(written));
    };
    let is_alone = values.matches(',').count() == written.matches(',').count();
    if written.contains(",0") || (has_currency && (!is_alone || function == Some("log"))) {
        return Ok(Some(written));
    }
    // Its commas separate values only where little else can be meant, as in max(100,200) and
    // pow(2,100).
    let is_even = function != Some("log") && pattern!(r"^[0-9]{3}(,[0-9]{3})+$").is_match(&values);
    if is_even || (function == Some("pow") && values.matches(',').count() == 1) {
        return Ok(None);
    }
    Err(format!(
        "\"{written}\" is ambiguous: one number, or several? Write numbers without thousands \
         separators, and put a space after each comma between values"
    ))
}

/// The text up to the closing bracket, without what is in inner brackets.
fn own_level(content: &str) -> String {
    let mut depth = 0;
    let mut text = String::new();
    for character in content.chars() {
        match character {
            '(' => depth += 1,
            ')' if depth == 0 => break,
            ')' => depth -= 1,
            _ => {}
        }
        if depth == 0 {
            text.push(character);
        }
    }
    text
}

/// Whether a `%` between `before` and `after` is percent, and not the remainder.
fn is_percent(before: &str, after: &str) -> Result<bool, String> {
    // In 8.5%-3%, a second percentage shows that the minus subtracts.
    let negative_follows =
        pattern!(r"^ ?-[0-9.(]").is_match(after) && !pattern!(r"^ ?-[0-9.,]+%").is_match(after);
    if negative_follows && before.ends_with(' ') {
        return Ok(false);
    }
    let is_between_integers = pattern!(r"(^|[^0-9.])[0-9]+$").is_match(before)
        && pattern!(r"^-[0-9]+($|[^0-9.])").is_match(after);
    if negative_follows && is_between_integers {
        let message = "this % is ambiguous. Write 7 % -3 for a remainder, or 7% - 3 for percent";
        return Err(message.into());
    }
    if after.starts_with('(') && pattern!(r"\.[0-9]+$").is_match(before) {
        let message =
            "this % is ambiguous. Write 12.5% * (80) for percent, or 12.5 % (80) for a remainder";
        return Err(message.into());
    }
    let next = after.trim_start().chars().next();
    Ok(next.is_none_or(|next| "+-*/^),".contains(next)))
}
