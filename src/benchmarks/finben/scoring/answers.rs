//! Replies that are a number or a short text.

use super::{Reading, Row, Scoring};
use crate::base::figures::{self, Figure, Sign};
use crate::base::text::pattern;

/// Rounding to a single digit may move a result by this share at most: 0.2 is no answer for 0.24.
const MOST_ROUNDING: f64 = 0.01;

pub fn value(scoring: Scoring, row: &Row, reply: &str) -> Reading {
    let predicted = match scoring {
        Scoring::Reference => pattern!(r"[0-9]+(\.[0-9]+)?")
            .find(reply.split('\n').next().unwrap_or(""))
            .and_then(|found| found.as_str().parse().ok())
            .map(|value: f64| value.min(1.0)),
        Scoring::Sound => {
            // A reply may restate the scale before it gives its score.
            let reply = pattern!(r"(?i)-1(\.0)?( \([^()]*\))? ?(to|and|,) ?\+?1(\.0)?\b")
                .replace_all(reply, " ");
            let scores = figures::find(&reply).into_iter().filter(|figure| {
                figure.unit == figures::Unit::Plain
                    && figure.scale.is_none()
                    && figure.digits <= 1.0
            });
            scores
                .map(|figure| {
                    if figure.sign == Sign::Minus {
                        -figure.digits
                    } else {
                        figure.digits
                    }
                })
                .next()
        }
    };
    Reading::Value {
        gold: row.answer.parse().unwrap_or(0.0),
        predicted,
    }
}

pub fn exact(scoring: Scoring, row: &Row, reply: &str) -> Reading {
    let (gold, reply) = (row.answer.as_str(), reply.trim());
    if scoring == Scoring::Reference || reply == gold.trim() {
        return Reading::Match {
            is_right: scoring == Scoring::Sound || reply == gold,
            is_read: !reply.is_empty(),
        };
    }
    let stated = pattern!(r"(?i)\banswer( is\b|\**:)")
        .split(reply)
        .last()
        .filter(|tail| tail.contains(char::is_alphanumeric))
        .unwrap_or(reply);
    // To the reader of figures "3 years" is a span of time, but here it may be what was asked for.
    let timeless = pattern!(r"(?i)^(\D*[0-9.]+) (years?|months?|weeks?)\W*$").replace(stated, "$1");
    let is_announced = stated.len() < reply.len();
    match the_figure(gold) {
        Some(target) => {
            let stated = &*timeless;
            // A number that looks like a year is no figure, unless that is what was asked for.
            let years = pattern!(r"-?\b(19|20)[0-9]{2}\b")
                .find_iter(stated)
                .filter(|_| figures::find(gold).is_empty() || figures::find(stated).is_empty());
            let mut found: Vec<Figure> = years
                .filter_map(|year| {
                    Some(Figure {
                        span: year.range(),
                        ..the_figure(year.as_str())?
                    })
                })
                .chain(figures::find(stated))
                .collect();
            found.sort_by_key(|figure| figure.span.start);
            let starts_sum = |first: &Figure| {
                stated.contains('=')
                    && pattern!(r"^\)* ?[-+*/×÷x−]").is_match(&stated[first.span.end..])
            };
            let last = found
                .first()
                .filter(|first| is_announced && !starts_sum(first))
                .or(found.last());
            Reading::Match {
                is_right: last.is_some_and(|figure| is_same(&target, figure, stated)),
                is_read: last.is_some(),
            }
        }
        None => {
            let opening = |text| words(text).into_iter().next();
            let is_yes_or_no = matches!(words(gold).concat().as_str(), "yes" | "no")
                && opening(gold) == opening(stated);
            Reading::Match {
                is_right: is_yes_or_no
                    || words(gold) == words(stated)
                    || (gold.contains('\n') && parts(gold) == parts(stated)),
                is_read: !reply.is_empty(),
            }
        }
    }
}

/// The figure that `text` consists of.
fn the_figure(text: &str) -> Option<Figure> {
    let text = pattern!(r"^(-?[0-9]{4})$").replace(text.trim(), "$1.0");
    figures::find(&text)
        .pop()
        .filter(|figure| figure.span == (0..text.len()))
}

fn is_same(gold: &Figure, reply: &Figure, text: &str) -> bool {
    let (before, after) = (
        &text[..reply.span.start],
        text[reply.span.end..]
            .split(['.', ',', ';'])
            .next()
            .unwrap_or(""),
    );
    let says_down = pattern!(r"(?i)decreas|declin|\bfell\b|\bloss\b|\bdrop")
        .is_match(&format!("{before} {after}"))
        && !pattern!(r"(?i)(increas|\brose\b|\bgrew\b)[^.,;]*$").is_match(before);
    let signs_agree = (gold.sign == Sign::None) == (reply.sign == Sign::None)
        || gold.digits == 0.0
        || (reply.sign == Sign::None && says_down);
    // A gold answer without a unit may be in the table's scale, and a percentage or a fraction.
    let both_have_units = [gold, reply].iter().all(|figure| figure.factor() != 1.0);
    let factors = [
        Some(reply.factor() / gold.factor()),
        (!both_have_units).then_some(1.0),
    ];
    let is_equal = |factor: f64| {
        let converted = reply.digits * factor;
        (gold.is_rounding_of(converted) || reply.is_rounding_of(gold.digits / factor))
            && (reply.significant.min(gold.significant) > 1
                || (converted - gold.digits).abs() <= gold.digits * MOST_ROUNDING)
    };
    signs_agree && factors.into_iter().flatten().any(is_equal)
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
fn parts(text: &str) -> std::collections::BTreeSet<Vec<String>> {
    pattern!(r"\n|;|, | and ")
        .split(text)
        .map(words)
        .filter(|part| !part.is_empty())
        .collect()
}
