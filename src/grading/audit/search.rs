//! Finding a figure in an episode's material, allowing for rounding and scale but not for luck.

use super::Source;
use super::material::{Material, Text};
use super::place::Place;
use crate::base::figures::{self, Figure, Unit};
use crate::data::document::{topic_words, topic_words_and_synonyms};

/// With fewer significant digits than this, a figure is somewhere in any long filing by chance.
pub const DISTINCTIVE: usize = 4;
const SCALES: [f64; 11] = [1.0, 1e-3, 1e3, 1e-6, 1e6, 1e-9, 1e9, 1e-2, 1e2, 1e-12, 1e-4];

pub struct Wanted<'a> {
    pub figure: &'a Figure,
    /// The words round it. A calculator's input has none, and no unit or scale either.
    pub label: Option<&'a str>,
    /// The scale that its surroundings state.
    pub stated_scale: Option<f64>,
    /// It stands in a table that sets that scale, so no other will do.
    pub is_bound: bool,
}

/// The best place where `wanted` stands: one that the agent saw, if there is any.
pub fn search(material: &Material, wanted: &Wanted) -> Option<Source> {
    let figure = wanted.figure;
    let words = wanted
        .label
        .map(|label| (topic_words(label), topic_words_and_synonyms(label)));
    let reported: Vec<Figure> = figures::find(&material.reports)
        .into_iter()
        .filter(|it| could_be(figure, it.digits))
        .collect();
    let mut best: Option<(_, &Text, Place)> = None;
    for text in &material.texts {
        for (digits, span) in text
            .numerals
            .iter()
            .filter(|(digits, _)| could_be(figure, *digits))
        {
            let Some(place) =
                Place::of(&text.text, span.start).filter(|place| is_same_amount(wanted, place))
            else {
                continue;
            };
            let line = &text.text[place.line.clone()];
            let shown = text.is_result
                || material.passages.contains(line.trim())
                || reported.iter().any(|it| could_be(it, *digits));
            let is_exact = SCALES
                .iter()
                .any(|scale| (digits * scale - figure.digits).abs() <= figure.digits * 1e-12);
            // A label such as "United States" is made of words that say little one by one.
            let is_quoted = place
                .table
                .as_ref()
                .zip(wanted.label)
                .is_some_and(|(table, label)| table.row.contains(' ') && label.contains(table.row));
            let shared = words
                .as_ref()
                .map_or(0, |(own, wider)| {
                    label_match(own, wider, &place, shown && is_exact)
                })
                .max(is_quoted.into());
            // Rounding widens the target, so that four digits are no longer enough.
            let is_distinctive =
                figure.significant >= DISTINCTIVE + usize::from(!is_exact && !shown);
            if !is_distinctive
                && !(if words.is_some() {
                    shared > 0
                } else {
                    shown && is_exact
                })
            {
                continue;
            }
            let in_period = wanted.label.is_some_and(|label| {
                crate::base::text::pattern!(r"20[0-9]{2}")
                    .find_iter(label)
                    .any(|year| {
                        place.table.as_ref().is_some_and(|it| {
                            it.column.contains(year.as_str()) || it.row.contains(year.as_str())
                        })
                    })
            });
            let rank = (shared > 0, shown, shared, in_period, is_exact);
            if best.as_ref().is_none_or(|(leader, ..)| rank > *leader) {
                best = Some((rank, text, place));
            }
        }
    }
    let ((_, shown, ..), text, place) = best?;
    let filled = |words: &str| Some(words.to_owned()).filter(|words| !words.is_empty());
    Some(Source::Text {
        url: text.url.clone(),
        section: place.section().and_then(filled),
        row: place.table.as_ref().and_then(|table| filled(table.row)),
        column: place.table.as_ref().and_then(|table| filled(table.column)),
        written: text.text[place.figure.span.clone()].to_owned(),
        passage: place.passage(),
        shown,
        amounts: place
            .scales()
            .iter()
            .map(|scale| place.figure.digits * scale)
            .filter(|_| !place.figure.is_rate())
            .collect(),
    })
}

/// Whether `digits` give `figure` at some scale.
pub fn could_be(figure: &Figure, digits: f64) -> bool {
    let (low, high) = figure.rounding_bounds();
    SCALES.iter().any(|scale| {
        (low..=high).contains(&(digits.abs() * scale)) && (*scale == 1.0 || figure.digits != 0.0)
    })
}

fn is_same_amount(wanted: &Wanted, place: &Place) -> bool {
    let (ours, theirs) = (wanted.figure, &place.figure);
    let is = |magnitude: f64| ours.is_rounding_of(magnitude / ours.factor());
    match (ours.unit, theirs.unit) {
        _ if wanted.label.is_none() => {
            ours.is_rounding_of(theirs.digits)
                || if place.may_be_rate() && is(theirs.digits / 100.0) {
                    true
                } else {
                    !theirs.is_rate()
                        && [1e-6, 1e-3, 1e3, 1e6, 1e9]
                            .iter()
                            .any(|scale| is(theirs.digits * scale))
                }
        }
        _ if ours.is_rate() && theirs.is_rate() => is(theirs.magnitude()),
        _ if ours.is_rate() => place.may_be_rate() && ours.is_rounding_of(theirs.digits),
        (Unit::Plain, _) if theirs.is_rate() => {
            ours.scale.is_none()
                && (is(theirs.magnitude())
                    || (ours.significant >= DISTINCTIVE && is(theirs.digits)))
        }
        (Unit::Money, Unit::Multiple) | (Unit::Multiple, Unit::Money) => false,
        _ if theirs.is_rate() => false,
        // Without a scale of its own, it may be quoted in its source's.
        _ if ours.scale.is_none() && !wanted.is_bound && ours.is_rounding_of(theirs.digits) => true,
        _ => place.scales().iter().any(|scale| {
            is(theirs.digits * scale)
                || wanted.stated_scale.is_some_and(|stated| {
                    ours.scale.is_none() && is(theirs.digits * scale / stated)
                })
        }),
    }
}

/// How many words a figure's label shares with a place's; 0 if too few for them to be about one thing.
fn label_match(own: &[String], wider: &[String], place: &Place, was_seen: bool) -> usize {
    let count = |words: &[String]| words.iter().filter(|word| wider.contains(word)).count();
    let all = count(&topic_words(&place.label()));
    let is_match = match &place.table {
        // The agent saw these very digits, among far fewer than a whole filing's, so one word in common will do.
        None if was_seen => {
            all > 0
                || place
                    .section()
                    .is_some_and(|section| count(&topic_words(section)) > 0)
        }
        Some(table) if was_seen && count(&topic_words(&table.row.replace("Total", ""))) > 0 => true,
        None => {
            all >= own.len().clamp(1, 2)
                + usize::from(own.len() > 6 && place.figure.significant < 3)
        }
        Some(table) => match topic_words(&table.row.replace("Total", "")) {
            row if row.is_empty() => {
                all > 0
                    || place
                        .section()
                        .is_some_and(|section| count(&topic_words(section)) > 0)
            }
            row => {
                count(&row) * 2 > row.len()
                    || count(&row) >= own.len().clamp(1, 3)
                    || (count(&row) * 2 == row.len() && all > count(&row))
            }
        },
    };
    if is_match { all.max(1) } else { 0 }
}
