//! Gathers a PDF page's glyphs into words, cells and lines.

use hayro_interpret::kurbo::Point;

use super::block::{push_clean, push_space, raised};
use super::layout::Line;
use super::table::{Cell, is_figure};

/// A glyph on the page, in points from the top left.
pub struct Mark {
    pub origin: Point,
    /// Where the next glyph would start.
    pub end: Point,
    pub size: f64,
    pub text: String,
}

/// Gaps, in ems, that separate words and cells.
const WORD_GAP: f64 = 0.14;
const CELL_GAP: f64 = 0.95;

pub fn lines(mut marks: Vec<Mark>) -> Vec<Line> {
    marks.retain(|mark| {
        mark.origin.is_finite() && mark.end.is_finite() && mark.size > 0.0 && mark.size.is_finite()
    });
    turn_upright(&mut marks);
    let mut runs = runs(marks);
    runs.sort_by(|a, b| a.baseline.total_cmp(&b.baseline));
    let mut rows: Vec<Row> = Vec::new();
    for run in runs {
        match rows.last_mut() {
            Some(row)
                if run.baseline - row.baseline < 0.55 * row.size.max(run.size)
                    && row.has_room_for(&run) =>
            {
                // The largest type sets the baseline, since a footnote's mark comes first from the top.
                if run.size > row.size * 1.1 {
                    (row.baseline, row.size) = (run.baseline, run.size);
                }
                row.runs.push(run);
            }
            _ => rows.push(Row {
                baseline: run.baseline,
                size: run.size,
                runs: vec![run],
            }),
        }
    }
    let mut above = f64::NEG_INFINITY;
    let lines = rows.into_iter().map(|row| {
        let spaced = row.baseline - std::mem::replace(&mut above, row.baseline) > 1.55 * row.size;
        Line {
            cells: row.cells(),
            spaced,
            strong: false,
        }
    });
    lines.filter(|line| !line.cells.is_empty()).collect()
}

/// Turns a page that is printed sideways, as wide tables often are.
fn turn_upright(marks: &mut [Mark]) {
    let count = |sign: f64| {
        marks
            .iter()
            .filter(|m| (m.end.y - m.origin.y) * sign > (m.end.x - m.origin.x).abs())
            .count()
    };
    let Some(sign) = [1.0, -1.0]
        .into_iter()
        .find(|sign| count(*sign) * 2 > marks.len())
    else {
        return;
    };
    let turn = |point: Point| Point::new(point.y * sign + 20_000.0, -point.x * sign);
    marks
        .iter_mut()
        .for_each(|mark| (mark.origin, mark.end) = (turn(mark.origin), turn(mark.end)));
}

/// Glyphs that were drawn one after another on one baseline, with no space between them.
struct Run {
    left: f64,
    right: f64,
    baseline: f64,
    size: f64,
    text: String,
    after_space: bool,
}

fn runs(marks: Vec<Mark>) -> Vec<Run> {
    let mut runs: Vec<Run> = Vec::new();
    let mut after_space = false;
    for mark in marks {
        if mark.text.trim().is_empty() {
            after_space = true;
            continue;
        }
        let follows = |run: &Run| {
            let gap = (mark.origin.x - run.right) / run.size;
            (-0.3..WORD_GAP).contains(&gap) && (mark.origin.y - run.baseline).abs() < 0.1 * run.size
        };
        match runs.last_mut() {
            Some(run) if !after_space && follows(run) => {
                run.text.push_str(&mark.text);
                run.right = mark.end.x;
            }
            _ => {
                let Mark {
                    origin,
                    end,
                    size,
                    text,
                } = mark;
                runs.push(Run {
                    left: origin.x,
                    right: end.x,
                    baseline: origin.y,
                    size,
                    text,
                    after_space,
                });
            }
        }
        after_space = false;
    }
    runs
}

struct Row {
    baseline: f64,
    size: f64,
    runs: Vec<Run>,
}

impl Row {
    /// Text that would lie over other text is on another line, however near.
    fn has_room_for(&self, run: &Run) -> bool {
        let collides =
            |other: &Run| run.right.min(other.right) - run.left.max(other.left) > 0.5 * run.size;
        run.baseline - self.baseline < 0.25 * self.size
            || !self.runs.iter().rev().take(200).any(collides)
    }

    fn cells(mut self) -> Vec<Cell> {
        self.runs.sort_by(|a, b| a.left.total_cmp(&b.left));
        // Some writers make bold type by drawing the text twice.
        self.runs
            .dedup_by(|a, b| a.text == b.text && (a.left - b.left).abs() < 0.1 * a.size);
        let mut cells: Vec<Cell> = Vec::new();
        let mut right = f64::NEG_INFINITY;
        for run in &self.runs {
            let gap = (run.left - right) / self.size;
            right = right.max(run.right);
            let is_raised =
                run.size < 0.9 * self.size && self.baseline - run.baseline > 0.15 * self.size;
            let text = if is_raised {
                raised(&run.text)
            } else {
                run.text.clone()
            };
            // Figures in narrow columns stand closer together than cells usually do.
            let next_figure = |cell: &Cell| {
                gap > 0.2 && is_figure(&cell.text) && (is_figure(&text) || text == "$")
            };
            let end = (run.right * 4.0).min(1e6) as usize;
            match cells.last_mut() {
                Some(cell) if gap < CELL_GAP && !next_figure(cell) => {
                    if gap >= WORD_GAP || (run.after_space && gap > 0.02) {
                        push_space(&mut cell.text);
                    }
                    push_clean(&mut cell.text, &text);
                    if !is_raised {
                        cell.span.end = cell.span.end.max(end);
                    }
                }
                _ => {
                    let mut clean = String::new();
                    push_clean(&mut clean, &text);
                    // Quarter points are fine enough to tell columns apart.
                    let start = (run.left * 4.0).clamp(0.0, 1e6) as usize;
                    cells.extend((!clean.is_empty()).then(|| Cell::new(start..end, clean)));
                }
            }
        }
        cells.iter_mut().for_each(drop_leaders);
        cells.retain(|cell| !cell.text.is_empty());
        cells
    }
}

/// Removes the dots that lead the eye from a label to its value.
fn drop_leaders(cell: &mut Cell) {
    let label = cell.text.trim_end_matches(['.', ' ', '…']).len();
    if cell.text[label..].matches(['.', '…']).count() > 3 {
        cell.span.end = cell.span.start + 1 + (cell.span.len() - 1) * label / cell.text.len();
        cell.text.truncate(label);
    }
}
