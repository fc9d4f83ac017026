//! Lines of positioned text, from a PDF or a fixed-width file, to paragraphs and tables.

use super::ReadError;
use super::block::{BULLETS, Block, Paragraph};
use super::headings::{Headings, MINOR};
use super::limits::Budget;
use super::printed_line::PrintedLine;
use super::prose_columns;
use super::table::{Cell, Geometry, Table, is_figure};

/// The most lines without columns that may stand between two rows of a table.
const MOST_LABEL_LINES: usize = 4;
/// The most lines above a table's first row that may be headings over its values.
const MOST_HEADING_LINES: usize = 3;

/// The blocks of one page, from its non-empty lines.
pub fn blocks(lines: Vec<PrintedLine>, budget: &mut Budget) -> Result<Vec<Block>, ReadError> {
    let mut blocks = Vec::new();
    for part in prose_columns::unfold(lines) {
        blocks.extend(column_blocks(part, budget)?);
    }
    Ok(blocks)
}

fn column_blocks(lines: Vec<PrintedLine>, budget: &mut Budget) -> Result<Vec<Block>, ReadError> {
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
