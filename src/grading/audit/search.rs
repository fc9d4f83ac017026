//! Finding a figure in an episode's material, allowing for rounding and scale but not for luck.

use super::Source;
use super::material::{Material, Text};
use super::place::Place;
use crate::base::figures::{self, Figure, Unit};
use crate::base::text::pattern;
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

/// How good a place is for a figure. Places are compared field by field, in this order.
#[derive(PartialEq, PartialOrd)]
struct Rank {
    shares_words: bool,
    /// The agent saw it, or a model's report of it.
    is_shown: bool,
    shared_words: usize,
    is_in_period: bool,
    /// It has the very digits, with no rounding.
    is_exact: bool,
}

struct Candidate<'a> {
    rank: Rank,
    text: &'a Text,
    place: Place<'a>,
}

/// The topic words of the wanted figure's label.
struct LabelWords {
    own: Vec<String>,
    with_synonyms: Vec<String>,
}

struct Search<'a> {
    material: &'a Material,
    wanted: &'a Wanted<'a>,
    words: Option<LabelWords>,
    /// The figures in models' reports that could be the wanted one.
    reported: Vec<Figure>,
}

/// The best place where `wanted` stands: one that the agent saw, if there is any.
pub fn search(material: &Material, wanted: &Wanted) -> Option<Source> {
    let search = Search::new(material, wanted);
    let could_be_wanted = at_any_scale(wanted.figure);
    let mut best: Option<Candidate> = None;
    for text in &material.texts {
        for numeral in &text.numerals {
            if could_be_wanted(numeral.digits)
                && let Some(place) = Place::of(&text.text, numeral.start)
                && is_same_amount(wanted, &place)
                && let Some(rank) = search.rank(text, numeral.digits, &place)
                && best.as_ref().is_none_or(|best| rank > best.rank)
            {
                best = Some(Candidate { rank, text, place });
            }
        }
    }
    best.map(Candidate::into_source)
}

impl<'a> Search<'a> {
    fn new(material: &'a Material, wanted: &'a Wanted<'a>) -> Self {
        let mut reported = figures::find(&material.reports);
        reported.retain(|figure| could_be(wanted.figure, figure.digits));
        let words = wanted.label.map(|label| LabelWords {
            own: topic_words(label),
            with_synonyms: topic_words_and_synonyms(label),
        });
        Self {
            material,
            wanted,
            words,
            reported,
        }
    }

    /// `None` where `digits` may well stand at `place` by chance.
    fn rank(&self, text: &Text, digits: f64, place: &Place) -> Option<Rank> {
        let figure = self.wanted.figure;
        let line = &text.text[place.line.clone()];
        let is_shown = text.is_result
            || self.material.passages.contains(line.trim())
            || self
                .reported
                .iter()
                .any(|reported| could_be(reported, digits));
        let is_exact = SCALES
            .iter()
            .any(|scale| (digits * scale - figure.digits).abs() <= figure.digits * 1e-12);
        let was_seen = is_shown && is_exact;
        let shared_words = self.shared_words(place, was_seen);
        // Rounding widens the target, so that four digits are no longer enough.
        let is_distinctive =
            figure.significant >= DISTINCTIVE + usize::from(!is_exact && !is_shown);
        let is_corroborated = match self.words {
            Some(_) => shared_words > 0,
            None => was_seen,
        };
        (is_distinctive || is_corroborated).then(|| Rank {
            shares_words: shared_words > 0,
            is_shown,
            shared_words,
            is_in_period: self.is_in_period(place),
            is_exact,
        })
    }

    fn shared_words(&self, place: &Place, was_seen: bool) -> usize {
        let (Some(label), Some(words)) = (self.wanted.label, &self.words) else {
            return 0;
        };
        // A label such as "United States" is made of words that say little one by one.
        let quotes_row = place
            .table
            .as_ref()
            .is_some_and(|table| table.row.contains(' ') && label.contains(table.row));
        words.shared_with(place, was_seen).max(quotes_row.into())
    }

    /// Whether the place's row or column has a year that the label names.
    fn is_in_period(&self, place: &Place) -> bool {
        let (Some(label), Some(table)) = (self.wanted.label, &place.table) else {
            return false;
        };
        pattern!(r"20[0-9]{2}")
            .find_iter(label)
            .any(|year| table.column.contains(year.as_str()) || table.row.contains(year.as_str()))
    }
}

impl Candidate<'_> {
    fn into_source(self) -> Source {
        let Self { rank, text, place } = self;
        let filled = |words: &str| (!words.is_empty()).then(|| words.to_owned());
        let scales = if place.figure.is_rate() {
            Vec::new()
        } else {
            place.scales()
        };
        Source::Text {
            url: text.url.clone(),
            section: place.citation().as_deref().and_then(filled),
            row: place.table.as_ref().and_then(|table| filled(table.row)),
            column: place.table.as_ref().and_then(|table| filled(table.column)),
            written: text.text[place.figure.span.clone()].to_owned(),
            passage: place.passage(),
            shown: rank.is_shown,
            amounts: scales
                .iter()
                .map(|scale| place.figure.digits * scale)
                .collect(),
        }
    }
}

/// Whether `digits` give `figure` at some scale.
pub fn could_be(figure: &Figure, digits: f64) -> bool {
    at_any_scale(figure)(digits)
}

/// The test of [`could_be`], prepared once for the many numbers of a filing.
fn at_any_scale(figure: &Figure) -> impl Fn(f64) -> bool {
    let (low, high) = figure.rounding_bounds();
    // Scaled far enough down, anything rounds to zero.
    let scales = if figure.digits == 0.0 {
        [1.0; SCALES.len()]
    } else {
        SCALES
    };
    move |digits| {
        // Without branches, the compiler tests several scales at once.
        let mut fits = false;
        for scale in scales {
            let scaled = digits.abs() * scale;
            fits |= (low <= scaled) & (scaled <= high);
        }
        fits
    }
}

/// Whether `figure` is `magnitude`, rounded.
fn amounts_to(figure: &Figure, magnitude: f64) -> bool {
    figure.is_rounding_of(magnitude / figure.factor())
}

/// Whether a calculator's input may be the figure at `place`, as written or at another scale.
fn is_same_input(input: &Figure, place: &Place) -> bool {
    let digits = place.figure.digits;
    let is_at = |scale: &f64| amounts_to(input, digits * scale);
    input.is_rounding_of(digits)
        || (place.may_be_rate() && amounts_to(input, digits / 100.0))
        || (!place.figure.is_rate() && [1e-6, 1e-3, 1e3, 1e6, 1e9].iter().any(is_at))
}

fn is_same_amount(wanted: &Wanted, place: &Place) -> bool {
    let ours = wanted.figure;
    let theirs = &place.figure;
    if wanted.label.is_none() {
        return is_same_input(ours, place);
    }
    if ours.is_rate() && theirs.is_rate() {
        return amounts_to(ours, theirs.magnitude());
    }
    if ours.is_rate() {
        return place.may_be_rate() && ours.is_rounding_of(theirs.digits);
    }
    if theirs.is_rate() {
        let is_bare = ours.unit == Unit::Plain && ours.scale.is_none();
        let omits_unit = ours.significant >= DISTINCTIVE && amounts_to(ours, theirs.digits);
        return is_bare && (amounts_to(ours, theirs.magnitude()) || omits_unit);
    }
    if let (Unit::Money, Unit::Multiple) | (Unit::Multiple, Unit::Money) = (ours.unit, theirs.unit)
    {
        return false;
    }
    // Without a scale of its own, it may be quoted in its source's.
    if ours.scale.is_none() && !wanted.is_bound && ours.is_rounding_of(theirs.digits) {
        return true;
    }
    let stated_scale = wanted.stated_scale.filter(|_| ours.scale.is_none());
    place.scales().iter().any(|scale| {
        let amount = theirs.digits * scale;
        amounts_to(ours, amount)
            || stated_scale.is_some_and(|stated| amounts_to(ours, amount / stated))
    })
}

impl LabelWords {
    fn count_in(&self, words: &[String]) -> usize {
        words
            .iter()
            .filter(|word| self.with_synonyms.contains(word))
            .count()
    }

    /// How many the place's label has too; 0 if too few for the two to be about one thing.
    ///
    /// Where the agent saw these very digits, among far fewer than a whole filing's, one word in
    /// common will do.
    fn shared_with(&self, place: &Place, was_seen: bool) -> usize {
        let in_label = self.count_in(&topic_words(&place.label()));
        let is_in_section = |section: &str| self.count_in(&topic_words(section)) > 0;
        let shares_any = || in_label > 0 || place.section().is_some_and(is_in_section);
        let is_match = match &place.table {
            None if was_seen => shares_any(),
            None => {
                // A long label and a short figure meet by chance more often.
                let needs_more = self.own.len() > 6 && place.figure.significant < 3;
                in_label >= self.own.len().clamp(1, 2) + usize::from(needs_more)
            }
            Some(table) => {
                let row = topic_words(&table.row.replace("Total", ""));
                if row.is_empty() {
                    shares_any()
                } else {
                    self.matches_row(&row, in_label, was_seen)
                }
            }
        };
        if is_match { in_label.max(1) } else { 0 }
    }

    /// `in_label` counts the words shared with the row, its group, its column and its caption.
    fn matches_row(&self, row: &[String], in_label: usize, was_seen: bool) -> bool {
        let in_row = self.count_in(row);
        (was_seen && in_row > 0)
            || in_row * 2 > row.len()
            || in_row >= self.own.len().clamp(1, 3)
            || (in_row * 2 == row.len() && in_label > in_row)
    }
}
