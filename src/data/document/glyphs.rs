//! Gathers a PDF page's glyphs into words, cells and lines.

use std::ops::Range;

use hayro_interpret::kurbo::{Point, Rect, Vec2};

use super::block::{push_char, push_space, raised};
use super::printed_line::PrintedLine;
use super::table::{Cell, is_figure};

/// Stands for a glyph whose character cannot be known.
pub const UNKNOWN: char = char::REPLACEMENT_CHARACTER;

/// A glyph on the page, in points from the top left.
#[derive(Clone, Copy)]
pub struct PlacedGlyph {
    pub origin: Point,
    /// Along the baseline, and of length 1.
    pub direction: Vec2,
    pub width: f64,
    pub size: f64,
    pub character: char,
    pub ink: Ink,
}

/// Whether a glyph shows, or why it may not.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Ink {
    Visible,
    White,
    Invisible,
    /// Outside the page or a clip.
    Clipped,
    Covered,
}

// Distances in ems.
/// The gaps that separate words, and cells.
const WORD_GAP: f64 = 0.14;
pub const CELL_GAP: f64 = 0.95;
/// Figures in narrow columns stand closer together than cells usually do.
const FIGURE_GAP: f64 = 0.2;
/// The widest gap between groups of thousands, unless a wider space was drawn in it.
const THOUSANDS_GAP: f64 = 0.35;
/// How far from a glyph its copy may stand, to make it bold or give it a shadow.
const COPY_OFFSET: f64 = 0.15;
/// The least gap that separates words if a space was drawn in it.
const DRAWN_SPACE_GAP: f64 = 0.02;
/// How far a glyph may reach back over the one before it, as kerning makes it.
const MOST_OVERLAP: f64 = 0.3;
/// Positions closer than this are the same.
const TOLERANCE: f64 = 0.1;
/// Baselines closer than the first are on one line. Up to the second they are, unless text
/// overlaps.
const SURELY_SAME_LINE: f64 = 0.25;
const MAYBE_SAME_LINE: f64 = 0.55;
/// Baselines further apart than this have a gap between them.
const LINE_SPACING: f64 = 1.55;
/// How far above the baseline smaller type must stand to be raised.
const LEAST_RISE: f64 = 0.15;

/// How many of a row's words a new one is compared with, to bound the time on a crowded page.
const LOOK_BACK: usize = 200;
/// How many of its neighbours a glyph is compared with, to find its copies.
const MOST_COPIES: usize = 4;

/// The lines of words that run from left to right.
pub fn lines(words: Vec<Word>) -> Vec<PrintedLine> {
    let mut lines = Vec::new();
    let mut baseline_above = f64::NEG_INFINITY;
    for row in rows(words) {
        let spaced = row.baseline - baseline_above > LINE_SPACING * row.size;
        baseline_above = row.baseline;
        let cells = row.cells();
        if !cells.is_empty() {
            lines.push(PrintedLine {
                cells,
                spaced,
                strong: false,
            });
        }
    }
    lines
}

impl PlacedGlyph {
    pub fn is_valid(&self) -> bool {
        self.end().is_finite() && self.size > 0.0 && self.size.is_finite()
    }

    pub fn is_space(&self) -> bool {
        self.character.is_whitespace()
    }

    /// Where the next glyph would start.
    pub fn end(&self) -> Point {
        self.origin + self.direction * self.width
    }

    /// The middle of the glyph, without which it cannot be read.
    pub fn core(&self) -> Rect {
        let along = self.direction * self.width;
        let up = Vec2::new(self.direction.y, -self.direction.x) * self.size;
        Rect::from_points(
            self.origin + along * 0.3 + up * 0.15,
            self.origin + along * 0.7 + up * 0.5,
        )
    }

    pub fn is_in_word_with(&self, next: &Self) -> bool {
        !self.is_space()
            && !next.is_space()
            && self.end().distance_squared(next.origin) < (WORD_GAP * self.size).powi(2)
    }

    /// The characters of `text`, sharing this glyph's width.
    pub fn spell(self, text: &str) -> impl Iterator<Item = Self> {
        let width = self.width / text.chars().count() as f64;
        text.chars().zip(0..).map(move |(character, index)| Self {
            origin: self.origin + self.direction * width * f64::from(index),
            width,
            character,
            ..self
        })
    }

    fn is_copy_of(&self, other: &Self) -> bool {
        let offset = self.origin - other.origin;
        self.character == other.character
            && offset.x.abs() < (COPY_OFFSET * self.size).min(0.6 * self.width)
            && offset.y.abs() < COPY_OFFSET * self.size
    }
}

/// Glyphs that were drawn one after another on one baseline, with no space between them. It may be
/// only part of a word of the text.
pub struct Word {
    pub left: f64,
    pub right: f64,
    pub baseline: f64,
    pub size: f64,
    pub text: String,
    /// The width of the space that was drawn just before it.
    pub space_before: Option<f64>,
}

impl Word {
    fn is_continued_by(&self, glyph: &PlacedGlyph) -> bool {
        let gap = glyph.origin.x - self.right;
        (-MOST_OVERLAP * self.size..WORD_GAP * self.size).contains(&gap)
            && (glyph.origin.y - self.baseline).abs() < TOLERANCE * self.size
    }

    /// Whether a gap of so many points before it is no more than a space.
    fn follows_one_space(&self, gap: f64) -> bool {
        gap < (THOUSANDS_GAP * self.size).max(1.1 * self.space_before.unwrap_or(0.0))
    }

    /// Whether it lies over `other` by more than half an em.
    fn overlaps(&self, other: &Self) -> bool {
        self.right.min(other.right) - self.left.max(other.left) > 0.5 * self.size
    }

    /// Where it stands across the page, in quarter points: fine enough to tell columns apart.
    fn span(&self) -> Range<usize> {
        let quarter_points = |points: f64| (points * 4.0).clamp(0.0, 1e6) as usize;
        quarter_points(self.left)..quarter_points(self.right)
    }
}

/// The words of glyphs that run from left to right.
pub fn words(mut glyphs: Vec<PlacedGlyph>) -> Vec<Word> {
    drop_copies(&mut glyphs);
    let mut words: Vec<Word> = Vec::new();
    let mut space_before = None;
    for glyph in glyphs {
        if glyph.is_space() {
            space_before = Some(glyph.width);
            continue;
        }
        let right = glyph.origin.x + glyph.width;
        match words.last_mut() {
            Some(last) if space_before.is_none() && last.is_continued_by(&glyph) => {
                push_character(&mut last.text, glyph.character);
                last.right = right;
            }
            _ => {
                let mut text = String::with_capacity(16);
                push_character(&mut text, glyph.character);
                words.push(Word {
                    left: glyph.origin.x,
                    right,
                    baseline: glyph.origin.y,
                    size: glyph.size,
                    text,
                    space_before,
                });
            }
        }
        space_before = None;
    }
    words
}

fn push_character(text: &mut String, character: char) {
    match character {
        '!'..='~' | UNKNOWN => text.push(character),
        _ => push_char(text, character),
    }
}

/// Some writers make bold type by drawing each letter, word or line again, a little to one side.
fn drop_copies(glyphs: &mut Vec<PlacedGlyph>) {
    glyphs.dedup_by(|glyph, before| glyph.is_copy_of(before));
    // Within a stretch that only moves right there are no more copies, so only stretches that lie
    // over one another are compared.
    let mut stretches: Vec<Range<usize>> = Vec::new();
    let moves_right = |a: &PlacedGlyph, b: &PlacedGlyph| {
        b.origin.x >= a.origin.x && (b.origin.y - a.origin.y).abs() < 0.01 * a.size
    };
    for stretch in glyphs.chunk_by(moves_right) {
        let start = stretches.last().map_or(0, |last| last.end);
        stretches.push(start..start + stretch.len());
    }
    let baseline = |stretch: &Range<usize>| glyphs[stretch.start].origin.y;
    stretches.sort_by(|a, b| baseline(a).total_cmp(&baseline(b)));
    let is_level = |a: &Range<usize>, b: &Range<usize>| {
        baseline(b) - baseline(a) < COPY_OFFSET * glyphs[a.start].size
    };
    let mut is_copy = vec![false; glyphs.len()];
    for level in stretches.chunk_by(is_level).filter(|level| level.len() > 1) {
        let mut order: Vec<usize> = level.iter().cloned().flatten().collect();
        order.sort_by(|a, b| glyphs[*a].origin.x.total_cmp(&glyphs[*b].origin.x));
        for (at, &index) in order.iter().enumerate() {
            for &other in order[..at].iter().rev().take(MOST_COPIES) {
                if glyphs[index].is_copy_of(&glyphs[other]) {
                    // The first to be drawn stays, so that its word stays whole.
                    is_copy[index.max(other)] = true;
                }
            }
        }
    }
    let mut is_copy = is_copy.into_iter();
    glyphs.retain(|_| is_copy.next() == Some(false));
}

/// The words of one line, in no order yet.
struct Row {
    baseline: f64,
    size: f64,
    words: Vec<Word>,
}

/// The rows from the top of the page down.
fn rows(mut words: Vec<Word>) -> Vec<Row> {
    words.sort_by(|a, b| a.baseline.total_cmp(&b.baseline));
    let mut rows: Vec<Row> = Vec::new();
    for word in words {
        match rows.last_mut() {
            Some(row) if row.is_level_with(&word) && row.has_room_for(&word) => row.push(word),
            _ => rows.push(Row {
                baseline: word.baseline,
                size: word.size,
                words: vec![word],
            }),
        }
    }
    rows
}

impl Row {
    fn is_level_with(&self, word: &Word) -> bool {
        word.baseline - self.baseline < MAYBE_SAME_LINE * self.size.max(word.size)
    }

    /// Text that would lie over other text is on another line, however near.
    fn has_room_for(&self, word: &Word) -> bool {
        let mut recent = self.words.iter().rev().take(LOOK_BACK);
        word.baseline - self.baseline < SURELY_SAME_LINE * self.size
            || !recent.any(|other| word.overlaps(other))
    }

    fn push(&mut self, word: Word) {
        // The largest type sets the baseline, since a footnote's mark comes first from the top.
        if word.size > self.size * 1.1 {
            self.baseline = word.baseline;
            self.size = word.size;
        }
        self.words.push(word);
    }

    fn is_raised(&self, word: &Word) -> bool {
        word.size < 0.9 * self.size && self.baseline - word.baseline > LEAST_RISE * self.size
    }

    fn cells(mut self) -> Vec<Cell> {
        self.words.sort_by(|a, b| a.left.total_cmp(&b.left));
        let mut cells: Vec<Cell> = Vec::new();
        let mut right = f64::NEG_INFINITY;
        for mut word in std::mem::take(&mut self.words) {
            let gap_points = word.left - right;
            let gap = gap_points / self.size;
            right = right.max(word.right);
            let is_raised = self.is_raised(&word);
            if is_raised {
                word.text = raised(&word.text);
            }
            match cells.last_mut() {
                Some(cell)
                    if continues_cell(cell, gap, &word.text)
                        || (gap > 0.0
                            && word.follows_one_space(gap_points)
                            && continues_figure(cell, &word)) =>
                {
                    if gap >= WORD_GAP || (word.space_before.is_some() && gap > DRAWN_SPACE_GAP) {
                        push_space(&mut cell.text);
                    }
                    cell.text.push_str(&word.text);
                    if !is_raised {
                        cell.span.end = cell.span.end.max(word.span().end);
                    }
                }
                _ if word.text.is_empty() => {}
                _ => cells.push(Cell::new(word.span(), word.text.trim_start().to_owned())),
            }
        }
        for cell in &mut cells {
            drop_leaders(cell);
        }
        cells.retain(|cell| !cell.text.is_empty());
        cells
    }
}

/// Whether `text`, which stands `gap` ems after `cell`, belongs to it.
fn continues_cell(cell: &Cell, gap: f64, text: &str) -> bool {
    // Figures that are printed over one another must not run together either.
    let is_apart = !(-1.0..=FIGURE_GAP).contains(&gap);
    let is_next_figure = || is_apart && is_figure(&cell.text) && (is_figure(text) || text == "$");
    gap < CELL_GAP && !is_next_figure()
}

/// Whether `word` is the next group of thousands of the figure in `cell`, as in `48 215`.
fn continues_figure(cell: &Cell, word: &Word) -> bool {
    let is_digit = |c: char| c.is_ascii_digit();
    cell.text.ends_with(is_digit)
        && word.text.starts_with(is_digit)
        && word.text.len() >= 3
        && is_figure(&format!("{} {}", cell.text, word.text))
}

/// Removes the dots that lead the eye from a label to its value.
fn drop_leaders(cell: &mut Cell) {
    let label = cell.text.trim_end_matches(['.', ' ', '…']).len();
    if cell.text[label..].matches(['.', '…']).count() > 3 {
        cell.span.end = cell.span.start + 1 + (cell.span.len() - 1) * label / cell.text.len();
        cell.text.truncate(label);
    }
}
