//! An episode's texts, each scanned once, and the figures in them as they are looked up.

use std::cell::{OnceCell, RefCell};
use std::collections::{HashMap, HashSet};
use std::ops::Range;
use std::rc::Rc;

use super::company::Companies;
use super::material::{Material, Numeral, Text};
use super::place::{Outline, Place, Table};
use crate::base::figures::{self, Figure, Sign};
use crate::grading::audit::Source;
use crate::grading::audit::language::period::{self, Calendar, Period};
use crate::grading::audit::language::sentence::{Sentence, Tie};
use crate::grading::audit::language::wording::{Direction, Words, phrase, scale_word};

/// What digits may be multiplied by when they are quoted: a change of scale, or of a rate's unit.
pub const SCALES: [f64; 11] = [1.0, 1e-3, 1e3, 1e-6, 1e6, 1e-9, 1e9, 1e-2, 1e2, 1e-12, 1e-4];

/// No unit is assumed that would make a number larger than this.
const LARGEST_AMOUNT: f64 = 1e13;

/// How many bytes of a line tell it from others.
const ENOUGH_OF_LINE: usize = 12;

/// Whether `digits` give `figure` at some scale.
pub fn could_be(figure: &Figure, digits: f64) -> bool {
    // Scaled far enough down, anything rounds to zero.
    let scales: &[f64] = if figure.digits == 0.0 {
        &[1.0]
    } else {
        &SCALES
    };
    scales
        .iter()
        .any(|scale| figure.is_rounding_of(digits.abs() * scale))
}

struct Scanned<'a> {
    by_value: Vec<&'a Numeral>,
    outline: Outline<'a>,
    calendar: Calendar,
}

/// By text and offset; `None` for digits that are no figure.
type Entries<'a> = HashMap<(usize, usize), Option<Rc<Entry<'a>>>>;

pub struct Index<'a> {
    pub material: &'a Material,
    pub companies: Companies,
    scanned: Vec<Scanned<'a>>,
    shown_lines: HashSet<&'a str>,
    /// The figures in models' reports.
    reported: Vec<Figure>,
    entries: RefCell<Entries<'a>>,
}

/// A figure in a text.
pub struct Entry<'a> {
    pub text: &'a Text,
    pub text_index: usize,
    pub company: Option<usize>,
    pub calendar: Calendar,
    pub place: Place<'a>,
    /// The agent saw it, or a model's report of it.
    pub is_shown: bool,
    /// What its digits may be multiplied by.
    pub scales: Vec<f64>,
    section: &'a str,
    meaning: OnceCell<Meaning>,
}

/// What the words round an entry say of it.
pub struct Meaning {
    /// Of its row or its sentence.
    pub own: Words,
    /// Of its row, or of its own part of its sentence.
    pub clause: Words,
    /// Of its column, group, caption and section.
    pub around: Words,
    pub period: Period,
    /// The period is surely its own, and not only one that is named nearby.
    pub is_dated: bool,
    pub direction: Option<Direction>,
}

impl<'a> Index<'a> {
    pub fn of(material: &'a Material) -> Self {
        let scan = |text: &'a Text| {
            let mut by_value: Vec<&Numeral> = text.numerals.iter().collect();
            by_value.sort_by(|a, b| a.digits.total_cmp(&b.digits));
            Scanned {
                by_value,
                outline: Outline::of(&text.text),
                calendar: Calendar::of(&text.text),
            }
        };
        Self {
            material,
            companies: Companies::of(&material.texts),
            scanned: material.texts.iter().map(scan).collect(),
            shown_lines: material.passages.lines().map(str::trim).collect(),
            reported: figures::find(&material.reports),
            entries: RefCell::default(),
        }
    }

    /// Whether all that the agent read is on record, so that it cannot have quoted anything else.
    pub fn knows_all_shown(&self) -> bool {
        !self.material.passages.is_empty() && self.material.reports.is_empty()
    }

    /// The entries whose digits, at one of `scales`, lie within `bounds`, in the texts' order.
    pub fn within(
        &self,
        bounds: (f64, f64),
        scales: &[f64],
        only_shown: bool,
    ) -> Vec<Rc<Entry<'a>>> {
        // Scaled far enough down, anything rounds to zero.
        let scales = if bounds.0 <= 0.0 { &[1.0] } else { scales };
        let mut entries = Vec::new();
        for (text, Scanned { by_value, .. }) in self.scanned.iter().enumerate() {
            let mut found: Vec<&Numeral> = Vec::new();
            for scale in scales {
                let from = by_value.partition_point(|it| it.digits * scale < bounds.0);
                let to = by_value.partition_point(|it| it.digits * scale <= bounds.1);
                found.extend(&by_value[from..to]);
            }
            found.sort_by_key(|numeral| numeral.start);
            found.retain(|numeral| !only_shown || self.is_shown(text, numeral));
            entries.extend(found.into_iter().filter_map(|it| self.entry(text, it)));
        }
        entries
    }

    /// The entries in a span of a text.
    pub fn entries_in(&self, text: usize, span: &Range<usize>) -> Vec<Rc<Entry<'a>>> {
        let numerals = &self.material.texts[text].numerals;
        let before = |at: usize| numerals.partition_point(|it| it.start < at);
        let inside = numerals[before(span.start)..before(span.end)].iter();
        inside.filter_map(|it| self.entry(text, it)).collect()
    }

    /// The other cells of an entry's row that are of its kind.
    pub fn siblings(&self, entry: &Entry) -> Vec<Rc<Entry<'a>>> {
        if entry.place.table.is_none() {
            return Vec::new();
        }
        let mut cells = self.entries_in(entry.text_index, &entry.place.line);
        cells.retain(|it| !it.is(entry) && it.place.is_rate() == entry.place.is_rate());
        cells
    }

    pub fn is_row_shown(&self, row: &str) -> bool {
        self.shown_lines.contains(row.trim())
    }

    fn is_shown(&self, text: usize, numeral: &Numeral) -> bool {
        let text = &self.material.texts[text];
        let is_reported = |it: &Figure| {
            SCALES
                .iter()
                .any(|scale| it.is_rounding_of(numeral.digits * scale))
        };
        if text.is_result || self.reported.iter().any(is_reported) {
            return true;
        }
        let line = Place::line_of(&text.text, numeral.start);
        let (before, after) = text.text[line.clone()].split_at(numeral.start - line.start);
        let line = text.text[line].trim();
        let is_cut = |edge: &String| is_in_cut_line(edge, before, after.trim_end());
        self.is_row_shown(line)
            || self.material.edges.iter().any(is_cut)
            || (!line.starts_with('|') && self.material.passages.contains(line))
    }

    fn entry(&self, text_index: usize, numeral: &Numeral) -> Option<Rc<Entry<'a>>> {
        let read = || {
            let text = &self.material.texts[text_index];
            let Scanned {
                outline, calendar, ..
            } = &self.scanned[text_index];
            let place = Place::of(&text.text, numeral.start)?;
            let mut scales = place.scales(outline);
            if text.may_omit_units && scales == [1.0] && !place.figure.is_rate() {
                let is_plausible = |scale: &f64| place.figure.digits * scale < LARGEST_AMOUNT;
                scales.extend([1e3, 1e6, 1e9].into_iter().filter(is_plausible));
            }
            Some(Rc::new(Entry {
                text,
                text_index,
                company: self.companies.of_text(text_index),
                calendar: *calendar,
                is_shown: self.is_shown(text_index, numeral),
                scales,
                section: outline.section_at(place.line.start),
                place,
                meaning: OnceCell::new(),
            }))
        };
        let mut entries = self.entries.borrow_mut();
        entries
            .entry((text_index, numeral.start))
            .or_insert_with(read)
            .clone()
    }
}

/// Whether the numeral that starts `after` is in `edge`, a line of a passage that may lack one end.
fn is_in_cut_line(edge: &str, before: &str, after: &str) -> bool {
    let numeral = after.split([' ', '|']).next().unwrap_or("");
    let has_start = before.len() >= ENOUGH_OF_LINE
        && edge
            .split_once(before)
            .is_some_and(|(_, rest)| rest.starts_with(numeral));
    has_start || (after.len() >= ENOUGH_OF_LINE && edge.contains(after))
}

impl Entry<'_> {
    pub fn is(&self, other: &Entry) -> bool {
        self.text_index == other.text_index && self.place.figure.span == other.place.figure.span
    }

    pub fn shares_line_with(&self, other: &Entry) -> bool {
        self.text_index == other.text_index && self.place.line == other.place.line
    }

    pub fn shares_table_with(&self, other: &Entry) -> bool {
        let start = |entry: &Entry| entry.place.table.as_ref().map(|table| table.start);
        self.text_index == other.text_index && start(self).is_some() && start(self) == start(other)
    }

    pub fn digits(&self) -> f64 {
        self.place.figure.digits
    }

    pub fn is_negative(&self) -> bool {
        match self.place.figure.sign {
            Sign::Minus => true,
            Sign::Brackets => self.place.table.is_some(),
            _ => false,
        }
    }

    pub fn written(&self) -> &str {
        &self.text.text[self.place.figure.span.clone()]
    }

    pub fn written_with_scale(&self) -> String {
        let implied = self
            .scales
            .first()
            .filter(|_| self.place.figure.scale.is_none());
        let word = implied.map_or("", |scale| scale_word(*scale));
        format!("{}{word}", self.written())
    }

    pub fn meaning(&self) -> &Meaning {
        self.meaning.get_or_init(|| match &self.place.table {
            Some(table) => self.meaning_in_table(table),
            None => self.meaning_in_sentence(),
        })
    }

    fn meaning_in_table(&self, table: &Table) -> Meaning {
        let Table {
            row,
            column,
            group,
            caption,
            ..
        } = table;
        // A header may give "Three Months Ended August 31," once, and each column only its year.
        let day = phrase!(r"[a-z]+ \s [0-9]{1,2} ,").find(table.corner());
        let column_date = format!("{} {column}", day.map_or("", |it| it.as_str()));
        let is_dated_row = phrase!(
            r"^ (?: [0-9]{4} | balances? \b | (?: fiscal | [a-z]+ \s [0-9]+ , ) \s [0-9]{4} $ )"
        );
        let period = Period::named_in(&column_date)
            .or(Period::named_in(if is_dated_row.is_match(row) {
                row
            } else {
                ""
            }))
            .or(Period::named_in(table.corner()))
            .or(Period::named_in(group));
        // A cash flow's "Increase in receivables" is negative, so only rates and cash itself go by their rows.
        let is_change_row = phrase!(r"(?: ^ | [^(] ) \b (?: increase | growth | change ) \b")
            .is_match(row)
            && (self.place.is_rate() || phrase!(r"^ net .* in \s cash").is_match(row));
        let is_change =
            is_change_row || phrase!(r"change | increase | growth | variance").is_match(column);
        let sign = if self.is_negative() { -1.0 } else { 1.0 };
        Meaning {
            own: Words::of(row),
            clause: Words::of(row),
            around: Words::of(&format!("{group} {column} {caption} {}", self.section)),
            is_dated: period != Period::default(),
            period,
            direction: is_change.then(|| Direction::of_change(sign)),
        }
    }

    fn meaning_in_sentence(&self) -> Meaning {
        let Place { line, figure, .. } = &self.place;
        let text = &self.text.text[line.clone()];
        let figures: Vec<_> = figures::find(text).into_iter().map(|it| it.span).collect();
        let index = figures.partition_point(|it| line.start + it.start < figure.span.start);
        let sentence = Sentence { text, figures };
        let is_found = index < sentence.figures.len();
        let attached = is_found
            .then(|| sentence.attached(index, &period::mentions(text)))
            .flatten()
            .filter(|(_, tie)| *tie == Tie::Stated || !sentence.is_comparative(index));
        Meaning {
            own: Words::of(text),
            clause: Words::of(&if is_found {
                sentence.label(index)
            } else {
                text.to_owned()
            }),
            around: Words::of(self.section),
            period: Period::named_in(attached.as_ref().map_or("", |it| &it.0)).or(Period {
                years: Vec::new(),
                ..Period::named_in(text)
            }),
            is_dated: attached.is_some_and(|(_, tie)| tie == Tie::Stated),
            direction: Direction::stated(&self.text.text, figure),
        }
    }

    pub fn source(&self) -> Source {
        let filled = |words: &str| (!words.is_empty()).then(|| words.to_owned());
        let table = self.place.table.as_ref();
        Source::Text {
            url: self.text.url.clone(),
            section: self.place.sheet_or_slide().or(filled(self.section)),
            row: table.and_then(|table| filled(table.row)),
            column: table.and_then(|table| filled(table.column)),
            written: self.written().to_owned(),
            passage: self.place.passage(),
            shown: self.is_shown,
        }
    }
}
