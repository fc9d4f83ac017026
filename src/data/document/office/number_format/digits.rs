//! Writes a number into a format's digits.

use super::Token;

/// What Excel keeps of a number.
const SIGNIFICANT_DIGITS: usize = 15;
/// The most digits in a denominator that is searched for.
const DENOMINATOR_DIGITS: usize = 3;

pub struct Shown {
    pub text: String,
    /// It has digits, and was rounded to nothing.
    pub is_zero: bool,
}

/// With all the digits that Excel keeps. It would show fewer only in a narrow column.
pub fn general(value: f64) -> String {
    let rounded: f64 = format!("{value:.14e}").parse().unwrap_or(value);
    if rounded == 0.0 {
        "0".to_owned()
    } else if (1e-9..1e21).contains(&rounded.abs()) {
        rounded.to_string()
    } else {
        format!("{rounded:E}")
    }
}

/// `value` is not negative.
pub fn write(tokens: &[Token], value: f64) -> Shown {
    if !tokens.iter().any(is_digit) {
        let parts = tokens.iter().map(|token| match token {
            Token::General => general(value),
            other => other.as_text().to_owned(),
        });
        return Shown {
            text: parts.collect(),
            is_zero: false,
        };
    }
    let is_exponent = |token: &Token| matches!(token, Token::Exponent(_));
    let slash = tokens
        .windows(2)
        .position(|pair| is_digit(&pair[0]) && pair[1] == Token::Slash);
    if let Some(at) = tokens.iter().position(is_exponent) {
        scientific(tokens, at, value)
    } else if let Some(shown) = slash.and_then(|at| fraction(tokens, at + 1, value)) {
        shown
    } else {
        fixed(tokens, value, 0)
    }
}

fn is_digit(token: &Token) -> bool {
    matches!(token, Token::Digit(_))
}

fn count_digits(tokens: &[Token]) -> usize {
    tokens.iter().filter(|token| is_digit(token)).count()
}

/// The tokens before the decimal point, and those from it on.
fn split_at_point(tokens: &[Token]) -> (&[Token], &[Token]) {
    let point = tokens.iter().position(|token| *token == Token::Point);
    tokens.split_at(point.unwrap_or(tokens.len()))
}

/// `value` times ten to the power of `shift`.
fn fixed(tokens: &[Token], value: f64, mut shift: i32) -> Shown {
    // A comma between digits groups thousands. Each one after the digits divides by a thousand.
    let mut is_grouped = false;
    let mut kept: Vec<Token> = Vec::new();
    for (index, token) in tokens.iter().enumerate() {
        let follows_digit = matches!(kept.last(), Some(Token::Digit(_) | Token::Point));
        if *token != Token::Comma || !follows_digit {
            shift += if *token == Token::Percent { 2 } else { 0 };
            kept.push(token.clone());
        } else if tokens.get(index + 1).is_some_and(is_digit) {
            is_grouped = true;
        } else {
            shift -= 3;
        }
    }
    let (before, after) = split_at_point(&kept);
    let (whole, decimals) = round(value, shift, count_digits(after));
    Shown {
        text: whole_part(before, &whole, is_grouped) + &decimal_part(after, &decimals),
        is_zero: whole.is_empty() && decimals.bytes().all(|digit| digit == b'0'),
    }
}

/// The digits before the point, without leading zeros, and the `places` digits after it.
///
/// It works in decimal and rounds halves up, as Excel does: 1.005 is a little less in binary.
fn round(value: f64, shift: i32, places: usize) -> (String, String) {
    let (mantissa, exponent) = decimal(value);
    let power = exponent + shift + places as i32 - (SIGNIFICANT_DIGITS as i32 - 1);
    let digits = if power >= 0 {
        format!("{mantissa}{}", "0".repeat(power as usize))
    } else {
        let unit = 10_u64.checked_pow(power.unsigned_abs());
        unit.map_or(0, |unit| (mantissa + unit / 2) / unit)
            .to_string()
    };
    let mut whole = format!("{:0>places$}", digits.trim_start_matches('0'));
    let decimals = whole.split_off(whole.len() - places);
    (whole, decimals)
}

/// The significant digits, and the power of ten of the first.
fn decimal(value: f64) -> (u64, i32) {
    let text = format!("{value:.14e}").replace('.', "");
    let (mantissa, exponent) = text.split_once('e').unwrap_or_default();
    (mantissa.parse().unwrap_or(0), exponent.parse().unwrap_or(0))
}

/// Fills the placeholders from the right. The first takes all the digits that are left.
fn whole_part(tokens: &[Token], digits: &str, is_grouped: bool) -> String {
    let first = tokens.iter().position(is_digit);
    let mut digits = digits.chars().rev();
    let mut reversed: Vec<char> = Vec::new();
    if first.is_none() {
        reversed.extend(&mut digits);
    }
    let mut count = 0;
    for (index, token) in tokens.iter().enumerate().rev() {
        let Token::Digit(placeholder) = token else {
            reversed.extend(token.as_text().chars().rev());
            continue;
        };
        let own = digits.next().or((*placeholder == '0').then_some('0'));
        let more = if Some(index) == first { usize::MAX } else { 0 };
        for digit in own.into_iter().chain(digits.by_ref().take(more)) {
            if is_grouped && count > 0 && count % 3 == 0 {
                reversed.push(',');
            }
            reversed.push(digit);
            count += 1;
        }
    }
    reversed.into_iter().rev().collect()
}

fn decimal_part(tokens: &[Token], digits: &str) -> String {
    let mut digits = digits.trim_end_matches('0').chars();
    let mut text = String::new();
    for token in tokens {
        match token {
            Token::Digit('0') => text.push(digits.next().unwrap_or('0')),
            Token::Digit(_) => text.extend(digits.next()),
            other => text.push_str(other.as_text()),
        }
    }
    text
}

/// With several digits before the point, as in `##0.0E+0`, the exponent is a multiple of them.
fn scientific(tokens: &[Token], at: usize, value: f64) -> Shown {
    let (before, after) = split_at_point(&tokens[..at]);
    let step = count_digits(before).max(1) as i32;
    let mut exponent = decimal(value).1.div_euclid(step) * step;
    if round(value, -exponent, count_digits(after)).0.len() > step as usize {
        exponent += step;
    }
    let sign = match tokens[at] {
        _ if exponent < 0 => "-",
        Token::Exponent(true) => "+",
        _ => "",
    };
    let mut shown = fixed(&tokens[..at], value, -exponent);
    let power = whole_part(&tokens[at + 1..], &exponent.abs().to_string(), false);
    shown.text.extend(["E", sign, &power]);
    shown
}

/// Such as `# ?/?` or `# ??/32`. `None` if no denominator follows the slash, as in `$0.00/share`.
fn fraction(tokens: &[Token], slash: usize, value: f64) -> Option<Shown> {
    let mut pattern = String::new();
    for token in &tokens[slash + 1..] {
        match token {
            Token::Digit(placeholder) => pattern.push(*placeholder),
            Token::Text(digit) if digit.len() == 1 && digit.parse::<u8>().is_ok() => {
                pattern += digit
            }
            _ => break,
        }
    }
    let denominators = match pattern.parse::<u32>() {
        Ok(fixed) if fixed > 0 => fixed..=fixed,
        _ => 1..=10_u32.pow(pattern.len().min(DENOMINATOR_DIGITS) as u32) - 1,
    };
    let error = |parts: &f64| (value - (value * parts).round() / parts).abs();
    let denominator = denominators
        .map(f64::from)
        .min_by(|one, other| error(one).total_cmp(&error(other)))?;
    let parts = (value * denominator).round();
    let numerator_digits = tokens[..slash].iter().rev().take_while(|own| is_digit(own));
    let lead = &tokens[..slash - numerator_digits.count()];
    let (whole, numerator) = if lead.iter().any(is_digit) {
        ((parts / denominator).floor(), parts % denominator)
    } else {
        (0.0, parts)
    };
    let mut text = fixed(lead, whole, 0).text;
    if numerator > 0.0 {
        text += &format!("{numerator}/{denominator}");
    } else if !text.contains(|character: char| character.is_ascii_digit()) {
        text.push('0');
    }
    text.extend(
        tokens[slash + 1 + pattern.len()..]
            .iter()
            .map(Token::as_text),
    );
    Some(Shown {
        text,
        is_zero: parts == 0.0,
    })
}
