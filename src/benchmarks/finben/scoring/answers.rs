//! Replies that are a number or a short text.

use std::collections::BTreeSet;

use super::{Reading, Row, Scoring};
use crate::base::figures::{self, Figure, Sign, Unit};
use crate::base::text::pattern;

/// Rounding to a single digit may move a result by this share at most: 0.2 is no answer for 0.24.
const MOST_ROUNDING: f64 = 0.01;

/// A sentiment score between -1 and 1.
pub fn value(scoring: Scoring, row: &Row, reply: &str) -> Reading {
    Reading::Value {
        gold: row.answer.parse().unwrap_or(0.0),
        predicted: match scoring {
            Scoring::Reference => first_unsigned_number(reply),
            Scoring::Sound => stated_score(reply),
        },
    }
}

/// The reference's way: it reads only the first line, and drops a minus sign.
fn first_unsigned_number(reply: &str) -> Option<f64> {
    let first_line = reply.split('\n').next()?;
    let number = pattern!(r"[0-9]+(\.[0-9]+)?").find(first_line)?;
    Some(number.as_str().parse::<f64>().ok()?.min(1.0))
}

fn stated_score(reply: &str) -> Option<f64> {
    // A reply may restate the scale before it gives its score.
    let scale = pattern!(r"(?i)-1(\.0)?( \([^()]*\))? ?(to|and|,) ?\+?1(\.0)?\b");
    let is_score = |figure: &Figure| {
        figure.unit == Unit::Plain && figure.scale.is_none() && figure.digits <= 1.0
    };
    let reply = scale.replace_all(reply, " ");
    let score = figures::find(&reply).into_iter().find(is_score)?;
    Some(if score.sign == Sign::Minus {
        -score.digits
    } else {
        score.digits
    })
}

/// An answer that is right or wrong.
pub fn exact(scoring: Scoring, row: &Row, reply: &str) -> Reading {
    let gold = row.answer.as_str();
    let reply = reply.trim();
    if scoring == Scoring::Reference || reply == gold.trim() {
        return Reading::Match {
            is_right: scoring == Scoring::Sound || reply == gold,
            predicted: (!reply.is_empty()).then(|| reply.to_owned()),
        };
    }
    let stated = pattern!(r"(?i)\banswer( is\b|\**:)")
        .split(reply)
        .last()
        .filter(|tail| tail.contains(char::is_alphanumeric))
        .unwrap_or(reply);
    let Some(gold_figure) = the_figure(gold) else {
        return Reading::Match {
            is_right: is_same_text(gold, stated),
            predicted: (!reply.is_empty()).then(|| stated.trim().to_owned()),
        };
    };
    let is_announced = stated.len() < reply.len();
    // To the reader of figures "3 years" is a span of time, but here it may be what was asked for.
    let stated = pattern!(r"(?i)^(\D*[0-9.]+) (years?|months?|weeks?)\W*$").replace(stated, "$1");
    let found = candidate_figures(gold, &stated);
    let answer = match found.first() {
        Some(first) if is_announced && !starts_calculation(first, &stated) => Some(first),
        _ => found.last(),
    };
    Reading::Match {
        is_right: answer.is_some_and(|figure| is_same_figure(&gold_figure, figure, &stated)),
        predicted: answer.map(|figure| stated[figure.span.clone()].to_owned()),
    }
}

/// The figures in `stated`, in order. A number that looks like a year is one only where the gold
/// answer is a year too, or where there is no other.
fn candidate_figures(gold: &str, stated: &str) -> Vec<Figure> {
    let plain = figures::find(stated);
    let mut found = Vec::new();
    if plain.is_empty() || figures::find(gold).is_empty() {
        for year in pattern!(r"-?\b(19|20)[0-9]{2}\b").find_iter(stated) {
            if let Some(mut figure) = the_figure(year.as_str()) {
                figure.span = year.range();
                found.push(figure);
            }
        }
    }
    found.extend(plain);
    found.sort_by_key(|figure| figure.span.start);
    found
}

/// As 10.4 does in "10.4 / 2 = 5.2".
fn starts_calculation(figure: &Figure, text: &str) -> bool {
    text.contains('=') && pattern!(r"^\)* ?[-+*/×÷x−]").is_match(&text[figure.span.end..])
}

fn is_same_text(gold: &str, stated: &str) -> bool {
    let gold_words = words(gold);
    let stated_words = words(stated);
    let is_yes_or_no = matches!(gold_words.concat().as_str(), "yes" | "no");
    gold_words == stated_words
        || (is_yes_or_no && gold_words.first() == stated_words.first())
        || (gold.contains('\n') && parts(gold) == parts(stated))
}

/// The figure that `text` consists of.
fn the_figure(text: &str) -> Option<Figure> {
    let text = pattern!(r"^(-?[0-9]{4})$").replace(text.trim(), "$1.0");
    figures::find(&text)
        .pop()
        .filter(|figure| figure.span == (0..text.len()))
}

/// `reply` is a figure in `text`.
fn is_same_figure(gold: &Figure, reply: &Figure, text: &str) -> bool {
    let signs_agree = (gold.sign == Sign::None) == (reply.sign == Sign::None)
        || gold.digits == 0.0
        || (reply.sign == Sign::None && is_called_a_fall(reply, text));
    let is_equal = |factor: f64| {
        let converted = reply.digits * factor;
        let is_rounding =
            gold.is_rounding_of(converted) || reply.is_rounding_of(gold.digits / factor);
        let is_precise = reply.significant.min(gold.significant) > 1
            || (converted - gold.digits).abs() <= gold.digits * MOST_ROUNDING;
        is_rounding && is_precise
    };
    // A gold answer without a unit may be in the table's scale, and a percentage or a fraction.
    let one_lacks_unit = gold.factor() == 1.0 || reply.factor() == 1.0;
    signs_agree && (is_equal(reply.factor() / gold.factor()) || (one_lacks_unit && is_equal(1.0)))
}

/// The words round a figure make it negative, as in "decreased by 4".
fn is_called_a_fall(figure: &Figure, text: &str) -> bool {
    let before = &text[..figure.span.start];
    let after = &text[figure.span.end..];
    let rest_of_clause = after.split(['.', ',', ';']).next().unwrap_or("");
    let fall = pattern!(r"(?i)decreas|declin|\bfell\b|\bloss\b|\bdrop");
    let rise_in_clause = pattern!(r"(?i)(increas|\brose\b|\bgrew\b)[^.,;]*$");
    fall.is_match(&format!("{before} {rest_of_clause}")) && !rise_in_clause.is_match(before)
}

/// Without case, punctuation, articles or thousands separators.
fn words(text: &str) -> Vec<String> {
    let words = pattern!(r"-?[0-9][0-9,.]*[0-9]|-?[0-9]|\w+")
        .find_iter(text)
        .map(|word| word.as_str().to_lowercase().replace(',', ""));
    words
        .filter(|word| !["a", "an", "the"].contains(&word.as_str()))
        .collect()
}

/// The spans of an answer that has several, in no order.
fn parts(text: &str) -> BTreeSet<Vec<String>> {
    pattern!(r"\n|;|, | and ")
        .split(text)
        .map(words)
        .filter(|part| !part.is_empty())
        .collect()
}
