//! Puts prose that is printed in columns into reading order.

use super::printed_line::PrintedLine;
use super::table::{Cell, is_figure};

/// A cell with this many words is prose.
const PROSE_WORDS: usize = 4;
/// The fewest lines with prose side by side that make columns.
const FEWEST_LINES: usize = 4;
/// How many times a part of a page is divided again.
const MOST_DEPTH: usize = 6;

/// The blank strip between two columns.
#[derive(Clone, Copy)]
struct Gutter {
    left: usize,
    right: usize,
}

/// The parts of a page in reading order, each with one column of prose at most.
pub fn unfold(lines: Vec<PrintedLine>) -> Vec<Vec<PrintedLine>> {
    let mut parts = Vec::new();
    divide(lines, MOST_DEPTH, &mut parts);
    parts
}

fn divide(lines: Vec<PrintedLine>, depth: usize, parts: &mut Vec<Vec<PrintedLine>>) {
    let Some(gutter) = find_gutter(&lines).filter(|_| depth > 0) else {
        parts.push(lines);
        return;
    };
    let mut across = Vec::new();
    let mut has_columns = false;
    for band in lines.chunk_by(|a, b| !gutter.is_crossed_by(a) && !gutter.is_crossed_by(b)) {
        // What follows the last prose may be the headings of a table across the page.
        let last_prose = band
            .iter()
            .rposition(|line| line.cells.iter().any(is_running_text));
        let (columns, rest) = band.split_at(last_prose.map_or(0, |last| last + 1));
        if gutter.divides_prose(columns) {
            has_columns = true;
            divide(std::mem::take(&mut across), depth - 1, parts);
            for row in gutter.rows(columns) {
                for column in gutter.split(row) {
                    divide(column, depth - 1, parts);
                }
            }
        } else {
            across.extend_from_slice(columns);
        }
        across.extend_from_slice(rest);
    }
    divide(across, if has_columns { depth - 1 } else { 0 }, parts);
}

impl Gutter {
    /// The cells on each side.
    fn sides(self, line: &PrintedLine) -> (&[Cell], &[Cell]) {
        let is_left = |cell: &Cell| cell.span.start < self.left;
        line.cells.split_at(line.cells.partition_point(is_left))
    }

    /// Whether text runs across it, or a table's row has its label and its amounts on either side.
    fn is_crossed_by(self, line: &PrintedLine) -> bool {
        let (left, right) = self.sides(line);
        left.last().is_some_and(|cell| cell.span.end > self.right)
            || (line.has_amounts()
                && !left.is_empty()
                && right
                    .first()
                    .is_some_and(|cell| is_figure(&cell.text) || cell.text == "$"))
    }

    /// Whether sentences run on from line to line on both sides.
    fn divides_prose(self, lines: &[PrintedLine]) -> bool {
        let pairs: Vec<_> = side_by_side(lines)
            .filter(|(left, right)| left.span.start < self.left && right.span.start >= self.left)
            .collect();
        let on_left = pairs.iter().filter(|(left, _)| runs_on(left)).count();
        let on_right = pairs.iter().filter(|(_, right)| runs_on(right)).count();
        pairs.len() >= FEWEST_LINES
            && pairs.len() * 5 >= lines.len()
            && on_left.min(on_right) * 4 >= pairs.len()
    }

    /// A table of words starts anew on both sides after its gaps, and is read row by row.
    fn rows(self, lines: &[PrintedLine]) -> Vec<&[PrintedLine]> {
        let starts_row = |line: &PrintedLine| {
            let (left, right) = self.sides(line);
            let starts_anew = |side: &[Cell]| side.first().is_some_and(|cell| !runs_on(cell));
            line.spaced && starts_anew(left) && starts_anew(right)
        };
        let starts = lines.iter().skip(1).filter(|line| starts_row(line)).count();
        let gaps = lines.iter().skip(1).filter(|line| line.spaced).count();
        let is_table = starts > 1 && starts * 2 > gaps;
        lines
            .chunk_by(|_, line| !(is_table && starts_row(line)))
            .collect()
    }

    fn split(self, lines: &[PrintedLine]) -> [Vec<PrintedLine>; 2] {
        let mut columns = [Vec::new(), Vec::new()];
        for line in lines {
            let (left, right) = self.sides(line);
            for (column, cells) in columns.iter_mut().zip([left, right]) {
                if !cells.is_empty() {
                    column.push(PrintedLine {
                        cells: cells.to_vec(),
                        ..*line
                    });
                }
            }
        }
        columns
    }
}

/// The leftmost place at which several lines of prose start, with other prose before them.
fn find_gutter(lines: &[PrintedLine]) -> Option<Gutter> {
    let mut gaps: Vec<Gutter> = side_by_side(lines)
        .map(|(left, right)| Gutter {
            left: left.span.end,
            right: right.span.start,
        })
        .collect();
    gaps.sort_unstable_by_key(|gap| gap.right);
    let start = lines.iter().map(PrintedLine::start).min()?;
    let end = lines.iter().map(PrintedLine::end).max()?;
    let indent = end.saturating_sub(start) / 25;
    let aligned = gaps
        .windows(FEWEST_LINES)
        .find(|gaps| gaps[FEWEST_LINES - 1].right - gaps[0].right <= indent)?;
    let right = aligned[0].right;
    let here = gaps
        .iter()
        .filter(|gap| gap.left <= right && gap.right >= right);
    let left = here.map(|gap| gap.left).max()?;
    Some(Gutter { left, right })
}

/// Cells of prose with other prose to their right. That may be on the next line, since columns need
/// not share their baselines.
fn side_by_side(lines: &[PrintedLine]) -> impl Iterator<Item = (&Cell, &Cell)> {
    let cells = lines.iter().flat_map(|line| &line.cells);
    cells.clone().zip(cells.skip(1)).filter(|(left, right)| {
        left.span.end <= right.span.start && is_prose(left) && is_prose(right)
    })
}

fn is_prose(cell: &Cell) -> bool {
    cell.text.split(' ').nth(PROSE_WORDS - 1).is_some()
}

fn runs_on(cell: &Cell) -> bool {
    cell.text.starts_with(char::is_lowercase)
}

fn is_running_text(cell: &Cell) -> bool {
    is_prose(cell) || runs_on(cell) || cell.text.ends_with('.')
}
