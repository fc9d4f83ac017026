//! Gathers a PDF page's glyphs into words, cells and lines.

use std::ops::Range;

use hayro_interpret::kurbo::Point;

use super::block::{push_clean, push_space, raised};
use super::printed_line::PrintedLine;
use super::table::{Cell, is_figure};

/// A glyph on the page, in points from the top left.
pub struct PlacedGlyph {
    pub origin: Point,
    /// Where the next glyph would start.
    pub end: Point,
    pub size: f64,
    pub text: String,
}

// Distances in ems.
/// The gaps that separate words, and cells.
const WORD_GAP: f64 = 0.14;
const CELL_GAP: f64 = 0.95;
/// Figures in narrow columns stand closer together than cells usually do.
const FIGURE_GAP: f64 = 0.2;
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

/// How many of a row's fragments a new one is compared with, to bound the time on a crowded page.
const LOOK_BACK: usize = 200;
/// Added to positions on a turned page, in points, to keep them positive.
const TURNED_OFFSET: f64 = 20_000.0;

pub fn lines(mut glyphs: Vec<PlacedGlyph>) -> Vec<PrintedLine> {
    glyphs.retain(PlacedGlyph::is_valid);
    turn_upright(&mut glyphs);
    let mut lines = Vec::new();
    let mut baseline_above = f64::NEG_INFINITY;
    for row in rows(fragments(glyphs)) {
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
    fn is_valid(&self) -> bool {
        self.origin.is_finite() && self.end.is_finite() && self.size > 0.0 && self.size.is_finite()
    }

    /// Whether it runs down the page, for a `direction` of 1, or up it, for -1.
    fn is_sideways(&self, direction: f64) -> bool {
        (self.end.y - self.origin.y) * direction > (self.end.x - self.origin.x).abs()
    }
}

/// Turns a page that is printed sideways, as wide tables often are.
fn turn_upright(glyphs: &mut [PlacedGlyph]) {
    for direction in [1.0, -1.0] {
        let sideways = glyphs.iter().filter(|glyph| glyph.is_sideways(direction));
        if sideways.count() * 2 > glyphs.len() {
            let turn = |point: Point| {
                Point::new(point.y * direction + TURNED_OFFSET, -point.x * direction)
            };
            for glyph in glyphs {
                glyph.origin = turn(glyph.origin);
                glyph.end = turn(glyph.end);
            }
            return;
        }
    }
}

/// Glyphs that were drawn one after another on one baseline, with no space between them.
struct WordFragment {
    left: f64,
    right: f64,
    baseline: f64,
    size: f64,
    text: String,
    after_space: bool,
}

impl WordFragment {
    fn is_continued_by(&self, glyph: &PlacedGlyph) -> bool {
        let gap = (glyph.origin.x - self.right) / self.size;
        (-MOST_OVERLAP..WORD_GAP).contains(&gap)
            && (glyph.origin.y - self.baseline).abs() < TOLERANCE * self.size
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

fn fragments(glyphs: Vec<PlacedGlyph>) -> Vec<WordFragment> {
    let mut fragments: Vec<WordFragment> = Vec::new();
    let mut after_space = false;
    for glyph in glyphs {
        if glyph.text.trim().is_empty() {
            after_space = true;
            continue;
        }
        match fragments.last_mut() {
            Some(last) if !after_space && last.is_continued_by(&glyph) => {
                last.text.push_str(&glyph.text);
                last.right = glyph.end.x;
            }
            _ => fragments.push(WordFragment {
                left: glyph.origin.x,
                right: glyph.end.x,
                baseline: glyph.origin.y,
                size: glyph.size,
                text: glyph.text,
                after_space,
            }),
        }
        after_space = false;
    }
    fragments
}

/// The fragments of one line, in no order yet.
struct Row {
    baseline: f64,
    size: f64,
    fragments: Vec<WordFragment>,
}

/// The rows from the top of the page down.
fn rows(mut fragments: Vec<WordFragment>) -> Vec<Row> {
    fragments.sort_by(|a, b| a.baseline.total_cmp(&b.baseline));
    let mut rows: Vec<Row> = Vec::new();
    for fragment in fragments {
        match rows.last_mut() {
            Some(row) if row.is_level_with(&fragment) && row.has_room_for(&fragment) => {
                row.push(fragment)
            }
            _ => rows.push(Row {
                baseline: fragment.baseline,
                size: fragment.size,
                fragments: vec![fragment],
            }),
        }
    }
    rows
}

impl Row {
    fn is_level_with(&self, fragment: &WordFragment) -> bool {
        fragment.baseline - self.baseline < MAYBE_SAME_LINE * self.size.max(fragment.size)
    }

    /// Text that would lie over other text is on another line, however near.
    fn has_room_for(&self, fragment: &WordFragment) -> bool {
        let mut recent = self.fragments.iter().rev().take(LOOK_BACK);
        fragment.baseline - self.baseline < SURELY_SAME_LINE * self.size
            || !recent.any(|other| fragment.overlaps(other))
    }

    fn push(&mut self, fragment: WordFragment) {
        // The largest type sets the baseline, since a footnote's mark comes first from the top.
        if fragment.size > self.size * 1.1 {
            self.baseline = fragment.baseline;
            self.size = fragment.size;
        }
        self.fragments.push(fragment);
    }

    fn is_raised(&self, fragment: &WordFragment) -> bool {
        fragment.size < 0.9 * self.size
            && self.baseline - fragment.baseline > LEAST_RISE * self.size
    }

    fn cells(mut self) -> Vec<Cell> {
        self.fragments.sort_by(|a, b| a.left.total_cmp(&b.left));
        // Some writers make bold type by drawing the text twice.
        self.fragments
            .dedup_by(|a, b| a.text == b.text && (a.left - b.left).abs() < TOLERANCE * a.size);
        let mut cells: Vec<Cell> = Vec::new();
        let mut right = f64::NEG_INFINITY;
        for fragment in &self.fragments {
            let gap = (fragment.left - right) / self.size;
            right = right.max(fragment.right);
            let is_raised = self.is_raised(fragment);
            let text = if is_raised {
                raised(&fragment.text)
            } else {
                fragment.text.clone()
            };
            match cells.last_mut() {
                Some(cell) if continues_cell(cell, gap, &text) => {
                    if gap >= WORD_GAP || (fragment.after_space && gap > DRAWN_SPACE_GAP) {
                        push_space(&mut cell.text);
                    }
                    push_clean(&mut cell.text, &text);
                    if !is_raised {
                        cell.span.end = cell.span.end.max(fragment.span().end);
                    }
                }
                _ => {
                    let mut clean = String::new();
                    push_clean(&mut clean, &text);
                    if !clean.is_empty() {
                        cells.push(Cell::new(fragment.span(), clean));
                    }
                }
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
    let is_next_figure =
        || gap > FIGURE_GAP && is_figure(&cell.text) && (is_figure(text) || text == "$");
    gap < CELL_GAP && !is_next_figure()
}

/// Removes the dots that lead the eye from a label to its value.
fn drop_leaders(cell: &mut Cell) {
    let label = cell.text.trim_end_matches(['.', ' ', '…']).len();
    if cell.text[label..].matches(['.', '…']).count() > 3 {
        cell.span.end = cell.span.start + 1 + (cell.span.len() - 1) * label / cell.text.len();
        cell.text.truncate(label);
    }
}
