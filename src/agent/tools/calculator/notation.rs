//! From an analyst's notation to plain operators, with each number set aside so that it stays exact.

use super::number::Number;
use super::{FUNCTIONS, MALFORMED};
use crate::base::text::{clip, pattern};

const LONGEST: usize = 10_000;

/// An open bracket.
struct Group {
    /// Where it, or its function's name, starts in the output.
    start: usize,
    function: Option<String>,
    /// Where its content starts in the input.
    content: usize,
}

/// The expression with `n0`, `n1`, … for its numbers, and those numbers.
pub fn read(expression: &str) -> Result<(String, Vec<Number>), String> {
    if expression.len() > LONGEST {
        return Err(format!(
            "the expression is longer than {LONGEST} characters. Split it"
        ));
    }
    let text = normalise(expression);
    if text.is_empty() {
        return Err("the expression is empty".into());
    }
    let (mut plain, mut literals, mut groups) = (String::new(), Vec::new(), Vec::<Group>::new());
    // Where the latest value starts in the output.
    let (mut at, mut operand) = (0, 0);
    let mut set_aside = |plain: &mut String, number| {
        plain.push_str(&format!("(n{})", literals.len()));
        literals.push(number);
    };
    while let Some(next) = text[at..].chars().next() {
        let rest = &text[at..];
        if let Some(found) =
            pattern!(r"^([$€£¥] ?)?([0-9]+\.?[0-9]*|\.[0-9]+)(e[-+]?[0-9]+)?").find(rest)
        {
            let written = with_thousands(&text, at, groups.last())?.unwrap_or(found.as_str());
            operand = plain.len();
            set_aside(
                &mut plain,
                Number::parse(&written.replace(|c: char| !c.is_ascii() || "$, ".contains(c), ""))?,
            );
            at += written.len();
        } else if let Some(found) = pattern!(r"^([a-z_][a-z0-9_]*)?\s*\(").captures(rest) {
            let function = found.get(1).map(|name| name.as_str().to_owned());
            at += found[0].len();
            groups.push(Group {
                start: plain.len(),
                function: function.clone(),
                content: at,
            });
            plain.push_str(&format!(" {}(", function.unwrap_or_default()));
        } else if let Some(name) = pattern!(r"^[a-z_][a-z0-9_]*").find(rest) {
            operand = plain.len();
            set_aside(&mut plain, constant(name.as_str())?);
            at += name.len();
        } else {
            match next {
                '%' if is_percent(&text[..at], &rest[1..])? => {
                    plain.insert(operand, '(');
                    plain.push('*');
                    set_aside(&mut plain, Number::parse("0.01")?);
                    plain.push(')');
                }
                ')' => {
                    operand = groups.pop().ok_or(MALFORMED)?.start;
                    plain.push(')');
                }
                ',' if groups.last().is_none_or(|group| group.function.is_none()) => {
                    return Err(
                        "a comma may only group thousands or separate a function's values. Write decimals with a point"
                            .into(),
                    );
                }
                '+' | '-' | '*' | '/' | '^' | '%' | ',' => plain.push(next),
                ' ' | '$' => {}
                other => {
                    return Err(format!(
                        "\"{other}\" is not understood. Use numbers, + - * / ** % and brackets"
                    ));
                }
            }
            at += next.len_utf8();
        }
    }
    Ok((plain.trim().to_owned(), literals))
}

pub fn literal(name: &str, literals: &[Number]) -> Option<Number> {
    literals
        .get(name.strip_prefix('n')?.parse::<usize>().ok()?)
        .cloned()
}

fn normalise(expression: &str) -> String {
    let text = crate::base::text::squeeze(&expression.to_lowercase())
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

fn constant(name: &str) -> Result<Number, String> {
    match name {
        "pi" => Number::approximately(std::f64::consts::PI),
        "e" => Number::approximately(std::f64::consts::E),
        _ => Err(format!(
            "\"{}\" is not understood. Write numbers in digits, without units; the functions are {FUNCTIONS}",
            clip(name, 30)
        )),
    }
}

/// The number at `at`, if its commas group thousands. Inside a function they may separate values instead.
fn with_thousands<'a>(
    text: &'a str,
    at: usize,
    group: Option<&Group>,
) -> Result<Option<&'a str>, String> {
    let grouped = pattern!(
        r"^(([$€£¥] ?)?[1-9][0-9]{0,2}(?:,[0-9]{3})+(?:\.[0-9]*)?(?:e[-+]?[0-9]+)?)(?:[^0-9]|$)"
    )
    .captures(&text[at..]);
    let Some(found) = grouped else {
        return Ok(None);
    };
    let written = found.get(1).map_or("", |whole| whole.as_str());
    let function = group.and_then(|group| group.function.as_deref());
    let list = group.filter(|_| matches!(function, Some("min" | "max" | "sum" | "pow" | "log")));
    let Some(values) = list.map(|list| own_level(&text[list.content..])) else {
        return Ok(Some(written));
    };
    let is_alone = values.matches(',').count() == written.matches(',').count();
    if written.contains(",0") || (found.get(2).is_some() && (!is_alone || function == Some("log")))
    {
        return Ok(Some(written));
    }
    // Its commas separate values only where little else can be meant, as in max(100,200) and pow(2,100).
    let is_even = function != Some("log") && pattern!(r"^[0-9]{3}(,[0-9]{3})+$").is_match(&values);
    if is_even || (function == Some("pow") && values.matches(',').count() == 1) {
        return Ok(None);
    }
    Err(format!(
        "\"{written}\" is ambiguous: one number, or several? Write numbers without thousands separators, and put a space after each comma between values"
    ))
}

/// The text up to the closing bracket, without what is in inner brackets.
fn own_level(content: &str) -> String {
    let mut depth = 0;
    let levels = content.chars().map_while(|c| {
        depth += i32::from(c == '(') - i32::from(c == ')');
        (depth >= 0).then_some((depth, c))
    });
    levels
        .filter(|(depth, _)| *depth == 0)
        .map(|(_, c)| c)
        .collect()
}

/// Whether a `%` between `before` and `after` is percent, and not the remainder.
fn is_percent(before: &str, after: &str) -> Result<bool, String> {
    let signed =
        pattern!(r"^ ?-[0-9.(]").is_match(after) && !pattern!(r"^ ?-[0-9.,]+%").is_match(after);
    match after.trim_start().chars().next() {
        Some('-') if signed && before.ends_with(' ') => Ok(false),
        Some('-')
            if signed
                && after.starts_with('-')
                && pattern!(r"(^|[^0-9.])[0-9]+$").is_match(before)
                && pattern!(r"^-[0-9]+($|[^0-9.])").is_match(after) =>
        {
            Err("this % is ambiguous. Write 7 % -3 for a remainder, or 7% - 3 for percent".into())
        }
        Some('(') if after.starts_with('(') && pattern!(r"\.[0-9]+$").is_match(before) => Err(
            "this % is ambiguous. Write 12.5% * (80) for percent, or 12.5 % (80) for a remainder"
                .into(),
        ),
        next => Ok(next.is_none_or(|next| "+-*/^),".contains(next))),
    }
}
