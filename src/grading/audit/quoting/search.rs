//! Finds a claim in an episode's texts, allowing for rounding and scale but not for luck.

use std::rc::Rc;

use crate::base::figures::Unit;
use crate::grading::audit::answer::claim::{Claim, Label};
use crate::grading::audit::evidence::index::{Entry, Index, SCALES};
use crate::grading::audit::language::sentence::Tie;
use crate::grading::audit::language::wording::{Words, phrase};

/// With fewer significant digits than this, a figure is somewhere in any long filing by chance.
pub const DISTINCTIVE: usize = 4;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum LabelFit {
    None,
    /// They share a word.
    Loose,
    Close,
}

/// An entry with a claim's digits, and how well the rest of it fits.
#[derive(Clone)]
pub struct Match<'a> {
    pub entry: Rc<Entry<'a>>,
    pub label: LabelFit,
    /// How much of the two labels is the same.
    overlap: f64,
    /// It has the very digits, with no rounding.
    pub is_exact: bool,
    pub is_at_scale: bool,
    /// Each is `None` unless both the claim and the entry say.
    pub company: Option<bool>,
    pub year: Option<bool>,
    pub length: Option<bool>,
    /// Its row or sentence has another figure of the claim's row or sentence.
    pub shares_line: bool,
    /// Its table has another figure of the claim's table or paragraph.
    pub shares_table: bool,
    /// Its table has another figure of the answer.
    pub is_in_cited_table: bool,
}

/// Every entry that has the digits and the unit of `claim`, at any scale.
pub fn matches<'a>(index: &Index<'a>, claim: &Claim, only_shown: bool) -> Vec<Match<'a>> {
    let figure = &claim.figure;
    let scales: &[f64] = match figure.unit {
        _ if figure.is_rate() => &[1.0, 1e2, 1e-2],
        Unit::Multiple => &[1.0],
        _ => &SCALES,
    };
    let entries = index.within(claim.bounds, scales, only_shown).into_iter();
    entries
        .filter_map(|entry| Match::of(index, claim, entry))
        .collect()
}

/// `None` for another unit or other digits, and otherwise whether the scale is the same too.
fn is_at_scale(claim: &Claim, entry: &Entry) -> Option<bool> {
    let (ours, place) = (&claim.figure, &entry.place);
    let theirs = &place.figure;
    if place.is_reference() {
        return None;
    }
    if ours.is_rate() {
        let is_same = if theirs.is_rate() {
            let is_change = || theirs.unit != Unit::Percent || entry.meaning().direction.is_some();
            let is_alike = if ours.unit == Unit::Percent {
                theirs.unit != Unit::BasisPoints
            } else {
                is_change()
            };
            claim.may_quote(theirs.digits, &entry.scales) && is_alike
        } else {
            ours.unit == Unit::Percent && claim.rounds(theirs.digits) && place.may_be_rate()
        };
        return is_same.then_some(true);
    }
    let is_bare = ours.unit == Unit::Plain && claim.unit().is_none();
    if theirs.is_rate() || (ours.unit == Unit::Money && place.is_rate()) {
        let omits_unit = ours.decimals > 0 && claim.rounds(theirs.digits);
        return (is_bare && (omits_unit || claim.rounds(theirs.magnitude()))).then_some(true);
    }
    match (ours.unit, theirs.unit) {
        (Unit::Money, Unit::Multiple) | (Unit::Multiple, Unit::Money) => None,
        (Unit::Money, Unit::Plain) if place.table.is_none() && ours.significant < DISTINCTIVE => {
            None
        }
        _ if claim.may_quote(theirs.digits, &entry.scales) => Some(true),
        _ => [1.0, 1e-3, 1e3, 1e-6]
            .iter()
            .any(|scale| claim.unit().is_some() && claim.rounds(theirs.digits * scale))
            .then_some(false),
    }
}

/// Whether a table's `row` is what `label` names.
fn names_row(label: &Label, row: &Words) -> bool {
    let shared = row.shared(&label.with_synonyms);
    shared * 2 > row.len() || shared >= label.own.len().clamp(1, 2)
}

fn label_fit(label: &Label, entry: &Entry) -> (LabelFit, f64) {
    let meaning = entry.meaning();
    let own = meaning.own.shared(&label.with_synonyms);
    let around = meaning.around.shared(&label.with_synonyms);
    let wider = meaning.own.shared(&label.wider);
    let (is_close, is_loose) = match &entry.place.table {
        // A label such as "United States" is made of words that say little one by one.
        Some(table) if table.row.contains(' ') && label.text.contains(table.row) => (true, true),
        Some(_) if meaning.own.is_empty() => (around > 0, meaning.around.shared(&label.wider) > 0),
        Some(_) => (
            names_row(label, &meaning.own)
                || (around > 0 && wider > 0 && wider * 2 >= meaning.own.len()),
            wider > 0 || around >= label.own.len().clamp(1, 2),
        ),
        None => (
            own >= label.own.len().clamp(1, 2),
            own + around > 0 || wider > 1,
        ),
    };
    let fit = match (is_close, is_loose) {
        (true, _) => LabelFit::Close,
        (false, true) => LabelFit::Loose,
        (false, false) => LabelFit::None,
    };
    let of_ours = (own.min(label.own.len()) as f64 + around.min(2) as f64 / 2.0)
        / label.own.len().max(1) as f64;
    let of_theirs = wider as f64 / meaning.own.len().max(1) as f64;
    let of_headings = meaning.around.shared(&label.wider).min(3) as f64 / 6.0;
    (fit, of_ours + of_theirs + of_headings)
}

impl<'a> Match<'a> {
    fn of(index: &Index, claim: &Claim, entry: Rc<Entry<'a>>) -> Option<Self> {
        let is_at_scale = is_at_scale(claim, &entry)?;
        let (label, overlap) = label_fit(&claim.label, &entry);
        let digits = claim.figure.digits;
        let is_same = |scale: &f64| (entry.digits() * scale - digits).abs() <= digits * 1e-12;
        let period = &entry.meaning().period;
        Some(Self {
            label,
            overlap,
            is_exact: SCALES.iter().any(is_same),
            is_at_scale,
            company: index.companies.is_among(entry.company, &claim.companies),
            year: claim.period.has_year_of(period, &entry.calendar),
            length: claim.period.has_length_of(period),
            shares_line: false,
            shares_table: false,
            is_in_cited_table: false,
            entry,
        })
    }

    /// How many digits agree. The zeros of a figure that was copied whole count for one more.
    fn digits(&self, claim: &Claim) -> usize {
        let figure = &claim.figure;
        let has_zeros = figure.decimals == 0 && figure.digits % 10.0 == 0.0;
        figure.significant + usize::from(has_zeros && self.entry.digits() == figure.digits)
    }

    /// Whether the digits are unlikely to stand there by chance.
    pub fn is_plausible(&self, claim: &Claim) -> bool {
        let is_shown = self.entry.is_shown;
        let needed = match self.digits(claim) {
            5.. => LabelFit::None,
            DISTINCTIVE if is_shown || self.is_exact => LabelFit::None,
            DISTINCTIVE => LabelFit::Loose,
            _ if self.shares_line || self.is_copied_amount(claim) => LabelFit::None,
            3 if is_shown && self.is_exact && self.shares_table && !claim.figure.is_rate() => {
                LabelFit::None
            }
            _ if is_shown && self.is_same_phrase(claim) => LabelFit::None,
            3 if is_shown => LabelFit::Loose,
            _ if is_shown
                && self.is_exact
                && (self.has_marked_unit(claim) || self.moves_alike(claim)) =>
            {
                LabelFit::Loose
            }
            _ => LabelFit::Close,
        };
        self.label >= needed
    }

    /// The same for a place that the agent is known not to have seen.
    pub fn is_beyond_chance(&self, claim: &Claim) -> bool {
        let significant = claim.figure.significant;
        significant > DISTINCTIVE
            || (self.label == LabelFit::Close && self.entry.place.figure.significant >= significant)
    }

    /// Whether the agent was shown this very amount, in a table that it used or in a sentence on
    /// the answer's subject.
    pub fn is_copied_amount(&self, claim: &Claim) -> bool {
        let (place, label) = (&self.entry.place, &claim.label);
        let is_on_subject = if place.table.is_some() {
            self.is_in_cited_table && self.label > LabelFit::None && claim.figure.significant > 1
        } else {
            let meaning = self.entry.meaning();
            let on_subject = |words: &Words| {
                words.shared(&label.wider) + words.without(&label.wider).shared(&label.topic)
            };
            let shared =
                on_subject(&meaning.own) + on_subject(&meaning.around.without(&meaning.own));
            place.figure.scale.is_some() && self.company == Some(true) && shared > 1
        };
        is_on_subject
            && self.entry.is_shown
            && self.is_exact
            && self.is_at_scale
            && claim.unit().is_some()
            && !claim.figure.is_rate()
            && !(self.is_other_period() && self.entry.meaning().is_dated)
            && self.company != Some(false)
    }

    fn moves_alike(&self, claim: &Claim) -> bool {
        claim.direction.is_some() && claim.direction == self.entry.meaning().direction
    }

    /// Whether reading it there is a better account of the figure than arithmetic in the head.
    pub fn is_likely(&self, claim: &Claim) -> bool {
        let is_named = self.label == LabelFit::Close
            || (self.label == LabelFit::Loose
                && (claim.figure.significant >= 3 || (self.is_exact && self.moves_alike(claim))));
        let is_change = self.entry.meaning().direction.is_some();
        let is_alike = self.moves_alike(claim)
            || (claim.direction.is_none() && (is_change || !claim.is_change));
        let is_copy = self.is_exact || !claim.figure.is_rate();
        self.entry.is_shown
            && is_named
            && is_alike
            && is_copy
            && !self.is_other_period()
            && self.company != Some(false)
    }

    /// Both sentences give "$5 billion" for one year, though in other words.
    fn is_same_phrase(&self, claim: &Claim) -> bool {
        let is_prose = claim.position.column.is_none() && self.entry.place.table.is_none();
        is_prose && self.is_exact && self.has_marked_unit(claim) && self.year == Some(true)
    }

    /// Both say "$5 billion", which is rarer than a 5 or a 5%.
    fn has_marked_unit(&self, claim: &Claim) -> bool {
        let theirs = &self.entry.place.figure;
        !theirs.is_rate()
            && (theirs.scale.is_some() || self.entry.place.table.is_none())
            && theirs.unit == claim.figure.unit
    }

    /// Whether the figure was surely read there, and not worked out.
    pub fn is_certain(&self, claim: &Claim) -> bool {
        let is_shown = self.entry.is_shown;
        let is_named = self.label == LabelFit::Close || self.shares_line;
        match self.digits(claim) {
            DISTINCTIVE.. => self.label > LabelFit::None || (is_shown && self.is_exact),
            3 => is_shown && is_named && (self.is_exact || !claim.figure.is_rate()),
            _ => {
                is_shown
                    && is_named
                    && self.is_exact
                    && self.company != Some(false)
                    && !self.is_other_period()
            }
        }
    }

    pub fn is_other_period(&self) -> bool {
        self.year == Some(false) || self.length == Some(false)
    }

    /// How surely the claim names the period that this entry is not for.
    pub fn period_tie(&self, claim: &Claim) -> Option<Tie> {
        let year = (self.year == Some(false)).then_some(claim.year_tie);
        year.max((self.length == Some(false)).then_some(claim.length_tie))
    }

    /// Higher is better.
    pub fn score(&self) -> f64 {
        let agreement =
            |fit: Option<bool>| fit.map_or(0.0, |is_same| if is_same { 1.0 } else { -2.0 });
        let points = |holds: bool, points: f64| if holds { points } else { 0.0 };
        3.0 * agreement(self.company)
            + agreement(self.year)
            + agreement(self.length) / 2.0
            + 2.0 * f64::from(self.label as u8)
            + 1.5 * self.overlap
            + points(self.entry.is_shown, 3.0)
            + points(self.is_exact, 2.0)
            + points(self.shares_line, 2.0)
            + points(self.shares_table, 1.0)
    }

    /// Whether a level in the text is taken for a change in the answer, by chance of its digits.
    pub fn is_level_for_change(&self, claim: &Claim) -> bool {
        let Some(table) = &self.entry.place.table else {
            return false;
        };
        let change = phrase!(
            r"change | increase | decrease | growth | variance | comparable | impact | effect | yoy"
        );

        // A table that has amounts too is not all changes, whatever its caption says.
        let caption = table
            .caption
            .rsplit("\n")
            .next()
            .filter(|_| !table.has_amounts());
        let labels = [table.row, table.column, table.group, caption.unwrap_or("")];
        claim.is_rise_or_fall()
            && claim.figure.is_rate()
            && !labels.iter().any(|label| change.is_match(label))
    }
}

/// The best of `matches`, and of equals the first.
pub fn best<'m, 'a>(
    matches: impl DoubleEndedIterator<Item = &'m Match<'a>>,
) -> Option<&'m Match<'a>> {
    matches.rev().max_by(|a, b| a.score().total_cmp(&b.score()))
}
