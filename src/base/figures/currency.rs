//! The signs, codes and names of currencies.

/// Each sign, with the code of a currency that it stands for.
const SIGNS: [(char, &str); 6] = [
    ('$', "USD"),
    ('€', "EUR"),
    ('£', "GBP"),
    ('¥', "JPY"),
    ('₹', "INR"),
    ('₩', "KRW"),
];

/// What may stand before a dollar sign, as in `HK$`.
const DOLLARS: [&str; 11] = ["US", "C", "CA", "A", "AU", "HK", "NT", "NZ", "S", "R", "MX"];

const CODES: [&str; 32] = [
    "USD", "EUR", "GBP", "JPY", "CNY", "RMB", "INR", "KRW", "CHF", "CAD", "AUD", "NZD", "HKD",
    "SGD", "TWD", "SEK", "NOK", "DKK", "PLN", "BRL", "MXN", "ARS", "CLP", "ZAR", "ILS", "NIS",
    "AED", "SAR", "IDR", "MYR", "THB", "RUB",
];

/// Words that follow an amount.
const NAMES: [(&str, &str); 8] = [
    ("dollars", "USD"),
    ("usd", "USD"),
    ("euro", "EUR"),
    ("euros", "EUR"),
    ("yen", "JPY"),
    ("yuan", "CNY"),
    ("renminbi", "CNY"),
    ("rupees", "INR"),
];

/// What comes before the currency that `text` ends with.
pub fn strip_last(text: &str) -> Option<&str> {
    let text = text.strip_suffix(' ').unwrap_or(text);
    if let Some(before) = text.strip_suffix('$') {
        let (start, country) = split_last_word(before);
        return Some(if DOLLARS.contains(&country) {
            start
        } else {
            before
        });
    }
    if let Some(before) = text.strip_suffix(SIGNS.map(|(sign, _)| sign)) {
        return Some(before);
    }
    if let (before, "Rs") = split_last_word(text.strip_suffix('.').unwrap_or(text)) {
        return Some(before);
    }
    let (before, word) = split_last_word(text);
    (CODES.contains(&word) || word.eq_ignore_ascii_case("usd")).then_some(before)
}

/// What comes after the currency that `text` begins with, unless that belongs to the next amount.
pub fn strip_first(text: &str) -> Option<&str> {
    let is_sign = |c: char| c != '$' && SIGNS.iter().any(|(sign, _)| *sign == c);
    let after = text.strip_prefix(is_sign).or_else(|| {
        let after = text.trim_start_matches(char::is_alphabetic);
        code_of_word(&text[..text.len() - after.len()]).and(Some(after))
    })?;
    let next = after.strip_prefix(' ').unwrap_or(after);
    (!next.starts_with(|c: char| c.is_ascii_digit())).then_some(after)
}

/// Whether two figures, as written, name currencies that cannot be the same.
pub fn currencies_differ(ours: &str, theirs: &str) -> bool {
    // Several currencies share the signs `$` and `¥`.
    let may_be = |signed: &str, code: &str| {
        (signed.contains('$') && code.ends_with('D')) || (signed.contains('¥') && code == "CNY")
    };
    code(ours)
        .zip(code(theirs))
        .is_some_and(|(our_code, their_code)| {
            our_code != their_code && !may_be(ours, their_code) && !may_be(theirs, our_code)
        })
}

fn code(written: &str) -> Option<&str> {
    let mut words = written.split(|c: char| !c.is_ascii_alphabetic());
    let by_sign = SIGNS.iter().find(|(sign, _)| written.contains(*sign));
    words
        .find_map(code_of_word)
        .or(by_sign.map(|(_, code)| *code))
}

fn code_of_word(word: &str) -> Option<&str> {
    match word {
        "RMB" => Some("CNY"),
        "NIS" => Some("ILS"),
        "Rs" => Some("INR"),
        _ if CODES.contains(&word) => Some(word),
        _ => NAMES
            .iter()
            .find(|(name, _)| name.eq_ignore_ascii_case(word))
            .map(|(_, code)| *code),
    }
}

fn split_last_word(text: &str) -> (&str, &str) {
    text.split_at(text.trim_end_matches(char::is_alphabetic).len())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_currency_is_the_same_by_sign_code_or_name() {
        let cases = [
            ("RMB58 billion", "58 billion yuan", false),
            ("¥58", "CNY 58", false),
            ("Rs. 85", "₹85", false),
            ("$5", "CAD 5", false),
            ("$5", "5", false),
            ("$5", "€5", true),
            ("RMB58", "US$58", true),
            ("USD 5", "HKD 5", true),
        ];
        for (ours, theirs, differ) in cases {
            assert_eq!(currencies_differ(ours, theirs), differ, "{ours} {theirs}");
        }
    }
}
