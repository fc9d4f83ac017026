//! Lines of positioned text, from a PDF or a fixed-width file, to paragraphs and tables.

use super::ReadError;
use super::block::{BULLETS, Block, Paragraph};
use super::headings::{Headings, MINOR};
use super::limits::Budget;
use super::table::{Cell, Geometry, Table, is_figure};
use crate::base::text::pattern;

/// The most lines without columns that may stand between two rows of a table.
const MOST_LABEL_LINES: usize = 4;
/// The most lines above a table's first row that may be headings over its values.
const MOST_HEADING_LINES: usize = 3;
/// A cell with this many words is prose.
const PROSE_WORDS: usize = 5;
/// The fewest lines with prose side by side that make a page of two columns.
const FEWEST_COLUMN_LINES: usize = 6;

/// The runs of text on one line, which wide gaps separate.
#[derive(Debug, Clone, Default)]
pub struct PrintedLine {
    pub cells: Vec<Cell>,
    /// There is more space above it than between the lines of a paragraph.
    pub spaced: bool,
    pub strong: bool,
}

impl PrintedLine {
    fn text(&self) -> String {
        self.cells
            .iter()
            .map(|cell| cell.text.as_str())
            .collect::<Vec<_>>()
            .join(" ")
    }

    fn start(&self) -> usize {
        self.cells.first().map_or(0, |cell| cell.span.start)
    }

    fn end(&self) -> usize {
        self.cells.last().map_or(0, |cell| cell.span.end)
    }

    fn has_values(&self) -> bool {
        self.cells.iter().skip(1).any(|cell| is_figure(&cell.text))
    }

    /// Whether it has values that are not years.
    fn has_amounts(&self) -> bool {
        let is_amount = |cell: &Cell| is_figure(&cell.text) && !is_year(&cell.text);
        self.cells.iter().skip(1).any(is_amount)
    }

    fn has_several_years(&self) -> bool {
        self.cells.iter().filter(|cell| is_year(&cell.text)).count() > 1
    }

    fn is_list_item(&self) -> bool {
        self.cells.len() == 2 && is_list_marker(&self.cells[0].text) && !self.has_values()
    }

    fn has_columns(&self) -> bool {
        self.cells.len() > 1 && !self.is_list_item()
    }
}

/// The blocks of one page, from its non-empty lines.
pub fn blocks(lines: Vec<PrintedLine>, budget: &mut Budget) -> Result<Vec<Block>, ReadError> {
    let lines = unfold_columns(lines);
    let left = lines.iter().map(PrintedLine::start).min().unwrap_or(0);
    let right = lines.iter().map(PrintedLine::end).max().unwrap_or(0);
    let page = Page {
        lines: &lines,
        left,
        width: right.saturating_sub(left),
    };
    let mut blocks = Vec::new();
    let mut written = 0;
    let mut at = 0;
    while at < lines.len() {
        if !lines[at].has_columns() {
            at += 1;
            continue;
        }
        let end = page.table_end(at);
        if lines[at..end].iter().any(PrintedLine::has_values) && end - at > 1 {
            let start = page.table_start(written, at, end);
            page.write_prose(&lines[written..start], &mut blocks);
            let rows = join_wrapped_labels(&lines[start..end]);
            blocks.push(Block::Table(Table::arrange(rows, Geometry::Ink, budget)?));
            written = end;
        }
        at = end;
    }
    page.write_prose(&lines[written..], &mut blocks);
    Ok(blocks)
}

struct Page<'a> {
    lines: &'a [PrintedLine],
    left: usize,
    width: usize,
}

impl Page<'_> {
    /// Whether a line runs most of the way across the page, as the inner lines of a paragraph do.
    fn is_full(&self, line: &PrintedLine) -> bool {
        (line.end() - self.left) * 5 >= self.width * 4
            && (line.end() - line.start()) * 5 >= self.width * 3
    }

    /// Whether a line starts more than one part in `parts` of the way across the page.
    fn is_indented(&self, line: &PrintedLine, parts: usize) -> bool {
        line.start() > self.left + self.width / parts
    }

    /// The end of the run of rows from `start`. Labels without values may stand between them.
    fn table_end(&self, start: usize) -> usize {
        let mut end = start + 1;
        let mut after_amounts = false;
        for (index, line) in self.lines.iter().enumerate().skip(start) {
            if line.has_columns() {
                if line.has_amounts() {
                    after_amounts = true;
                } else if after_amounts && self.heads_next_table(line, index > end) {
                    break;
                }
                end = index + 1;
            } else if index - end >= MOST_LABEL_LINES
                || self.is_full(line)
                || line.is_list_item()
                || is_section(line)
                || (after_amounts && line.spaced && self.is_indented(line, 3))
            {
                break;
            }
        }
        end
    }

    /// Headings start the next table if a gap or a line of text comes before them.
    fn heads_next_table(&self, line: &PrintedLine, after_text: bool) -> bool {
        (line.spaced && self.is_indented(line, 4))
            || ((line.spaced || after_text) && line.has_several_years())
    }

    /// The table's first line: headings that stand alone over its values belong to it.
    fn table_start(&self, earliest: usize, first_row: usize, end: usize) -> usize {
        let rows = &self.lines[first_row..end];
        let values = rows.iter().flat_map(|line| line.cells.iter().skip(1));
        let leftmost = values.map(|cell| cell.span.start).min().unwrap_or(0);
        let values_from = leftmost.saturating_sub(self.width / 20);
        let is_heading = |line: &&PrintedLine| {
            line.cells.len() == 1 && line.start() >= values_from && !is_section(line)
        };
        let above = self.lines[earliest..first_row].iter().rev();
        first_row
            - above
                .take(MOST_HEADING_LINES)
                .take_while(is_heading)
                .count()
    }

    fn write_prose(&self, lines: &[PrintedLine], blocks: &mut Vec<Block>) {
        // Columns of prose are narrower than the page, so a paragraph's lines are measured against
        // each other.
        let mut previous: Option<&PrintedLine> = None;
        for line in lines {
            let text = line.text();
            let wraps = previous
                .is_some_and(|above| self.is_full(above) || text.starts_with(char::is_lowercase));
            let starts_anew = line.spaced
                || line.is_list_item()
                || text.starts_with(BULLETS)
                || is_section(line)
                || previous.is_some_and(|above| above.strong != line.strong || is_section(above));
            match blocks.last_mut() {
                Some(Block::Paragraph(paragraph)) if wraps && !starts_anew => {
                    let hyphenated =
                        paragraph.text.ends_with('-') && !paragraph.text.ends_with(" -");
                    if !hyphenated {
                        paragraph.text.push(' ');
                    }
                    paragraph.text.push_str(&text);
                }
                _ => blocks.push(Block::Paragraph(Paragraph {
                    text,
                    strong: line.strong,
                })),
            }
            previous = Some(line);
        }
    }
}

fn is_list_marker(text: &str) -> bool {
    let marker = pattern!(
        r"(?x) ^
        ( \(? ([0-9]{1,2} | [a-zA-Z] | [ivx]{1,4}) [.)]   # 1. or (a) or iv)
        | \[\^ \w+ \]                                     # a footnote mark
        | [^\w$€£]{1,2}                                   # a bullet
        | (?i: item | note ) \x20 \S+
        ) $"
    );
    marker.is_match(text)
}

/// A year, perhaps with words after it, as in `2024 (restated)`.
fn is_year(text: &str) -> bool {
    pattern!(r"^(19|20)[0-9]{2}\b[^,.]*$").is_match(text)
}

fn is_section(line: &PrintedLine) -> bool {
    let paragraph = Paragraph {
        text: line.text(),
        strong: line.strong,
    };
    !line.has_columns()
        && Headings::default()
            .level(&paragraph)
            .is_some_and(|level| level < MINOR)
}

/// The table's rows, with a label that wraps onto a second line in one cell.
fn join_wrapped_labels(lines: &[PrintedLine]) -> Vec<Vec<Cell>> {
    let mut rows: Vec<Vec<Cell>> = Vec::new();
    let mut has_values = false;
    for line in lines {
        let mut cells = line.cells.clone();
        let continues = cells[0].text.starts_with(char::is_lowercase);
        match rows.last_mut().map(Vec::as_mut_slice) {
            Some([label])
                if continues && !label.text.ends_with(':') && (has_values || line.has_values()) =>
            {
                cells[0].text = format!("{} {}", label.text, cells[0].text);
                rows.pop();
            }
            Some([label, _, ..])
                if continues && has_values && cells.len() == 1 && !is_figure(&label.text) =>
            {
                label.text.extend([" ", &cells[0].text]);
                continue;
            }
            _ => {}
        }
        has_values |= line.has_values();
        rows.push(cells);
    }
    rows
}

/// Puts prose that is printed in two columns into reading order.
fn unfold_columns(lines: Vec<PrintedLine>) -> Vec<PrintedLine> {
    let Some(gutter) = find_gutter(&lines) else {
        return lines;
    };
    let crosses_gutter = |cell: &Cell| cell.span.start + cell.span.len() / 10 < gutter;
    let mut ordered = Vec::new();
    let mut right_column = Vec::new();
    for mut line in lines {
        let split = line.cells.partition_point(|cell| cell.span.end <= gutter);
        match line.cells.get(split) {
            // The columns above such a line have ended.
            Some(cell) if crosses_gutter(cell) => ordered.append(&mut right_column),
            Some(_) => right_column.push(PrintedLine {
                cells: line.cells.split_off(split),
                spaced: line.spaced,
                strong: line.strong,
            }),
            None => {}
        }
        if !line.cells.is_empty() {
            ordered.push(line);
        }
    }
    ordered.append(&mut right_column);
    ordered
}

/// Where the right column starts, if at least a quarter of the lines have prose side by side.
fn find_gutter(lines: &[PrintedLine]) -> Option<usize> {
    let is_prose = |cell: &Cell| cell.text.split(' ').count() >= PROSE_WORDS;
    let mut starts = Vec::new();
    for line in lines {
        if let [left, right] = &line.cells[..]
            && is_prose(left)
            && is_prose(right)
        {
            starts.push(right.span.start);
        }
    }
    if starts.len() < FEWEST_COLUMN_LINES || starts.len() * 4 < lines.len() {
        return None;
    }
    starts.sort_unstable();
    Some(starts[starts.len() / 4])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn list_markers_are_told_from_content() {
        for marker in ["•", "1.", "(a)", "iv)", "[^1]", "Item 1A."] {
            assert!(is_list_marker(marker), "{marker}");
        }
        for content in ["$", "12", "Sales", "Item 1A. Risk Factors"] {
            assert!(!is_list_marker(content), "{content}");
        }
    }
}
