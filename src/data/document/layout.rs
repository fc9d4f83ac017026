//! Lines of positioned text, from a PDF or a fixed-width file, to paragraphs and tables.

use super::ReadError;
use super::block::{BULLETS, Block, Paragraph};
use super::headings::{Headings, MINOR};
use super::table::{Cell, Geometry, Table, is_figure};
use crate::base::text::pattern;

/// A printed line: its runs of text, which wide gaps separate.
#[derive(Debug, Clone, Default)]
pub struct Line {
    pub cells: Vec<Cell>,
    /// There is more space above it than between the lines of a paragraph.
    pub spaced: bool,
    pub strong: bool,
}

impl Line {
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

    fn is_list_item(&self) -> bool {
        let markers = pattern!(
            r"^(\(?([0-9]{1,2}|[a-zA-Z]|[ivx]{1,4})[.)]|\[\^\w+\]|[^\w$€£]{1,2}|(?i:item|note) \S+)$"
        );
        self.cells.len() == 2 && markers.is_match(&self.cells[0].text) && !self.has_values()
    }

    fn has_columns(&self) -> bool {
        self.cells.len() > 1 && !self.is_list_item()
    }
}

/// The blocks of one page, from its non-empty lines.
pub fn blocks(lines: Vec<Line>) -> Result<Vec<Block>, ReadError> {
    let lines = unfold_columns(lines);
    let left = lines.iter().map(Line::start).min().unwrap_or(0);
    let width = lines
        .iter()
        .map(Line::end)
        .max()
        .unwrap_or(0)
        .saturating_sub(left);
    let page = Page {
        lines: &lines,
        left,
        width,
    };
    let mut blocks = Vec::new();
    let (mut written, mut at) = (0, 0);
    while at < lines.len() {
        if !lines[at].has_columns() {
            at += 1;
            continue;
        }
        let end = page.table_end(at);
        if lines[at..end].iter().any(Line::has_values) && end - at > 1 {
            let start = page.table_start(written, at, end);
            page.write_prose(&lines[written..start], &mut blocks);
            let rows = join_wrapped_labels(&lines[start..end]);
            blocks.push(Block::Table(Table::arrange(rows, Geometry::Ink)?));
            written = end;
        }
        at = end;
    }
    page.write_prose(&lines[written..], &mut blocks);
    Ok(blocks)
}

struct Page<'a> {
    lines: &'a [Line],
    left: usize,
    width: usize,
}

impl Page<'_> {
    /// Whether a line runs most of the way across the page, as the inner lines of a paragraph do.
    fn is_full(&self, line: &Line) -> bool {
        (line.end() - self.left) * 5 >= self.width * 4
            && (line.end() - line.start()) * 5 >= self.width * 3
    }

    /// The end of the run of rows from `start`. Labels without values may stand between them.
    fn table_end(&self, start: usize) -> usize {
        let (mut end, mut has_amounts) = (start + 1, false);
        for (index, line) in self.lines.iter().enumerate().skip(start) {
            if line.has_columns() {
                let amounts = line
                    .cells
                    .iter()
                    .skip(1)
                    .any(|cell| is_figure(&cell.text) && !is_year(&cell.text));
                // Headings after a gap start the next table.
                let has_years = || line.cells.iter().filter(|cell| is_year(&cell.text)).count() > 1;
                if has_amounts
                    && !amounts
                    && ((line.spaced && line.start() > self.left + self.width / 4)
                        || ((line.spaced || index > end) && has_years()))
                {
                    break;
                }
                has_amounts |= amounts;
                end = index + 1;
            } else if index - end >= 4
                || self.is_full(line)
                || line.is_list_item()
                || is_section(line)
                || (has_amounts && line.spaced && line.start() > self.left + self.width / 3)
            {
                break;
            }
        }
        end
    }

    /// The table's first line: headings that stand alone over its values belong to it.
    fn table_start(&self, earliest: usize, first_row: usize, end: usize) -> usize {
        let values = self.lines[first_row..end]
            .iter()
            .flat_map(|line| line.cells.iter().skip(1));
        let values_from = values
            .map(|cell| cell.span.start)
            .min()
            .unwrap_or(0)
            .saturating_sub(self.width / 20);
        let heads = |line: &&Line| {
            line.cells.len() == 1 && line.start() >= values_from && !is_section(line)
        };
        first_row
            - self.lines[earliest..first_row]
                .iter()
                .rev()
                .take(3)
                .take_while(heads)
                .count()
    }

    fn write_prose(&self, lines: &[Line], blocks: &mut Vec<Block>) {
        // Columns of prose are narrower than the page, so a paragraph's lines are measured against each other.
        let mut previous: Option<&Line> = None;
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
                    paragraph
                        .text
                        .extend([if hyphenated { "" } else { " " }, &text]);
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

fn is_year(text: &str) -> bool {
    pattern!(r"^(19|20)[0-9]{2}\b[^,.]*$").is_match(text)
}

fn is_section(line: &Line) -> bool {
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
fn join_wrapped_labels(lines: &[Line]) -> Vec<Vec<Cell>> {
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
fn unfold_columns(lines: Vec<Line>) -> Vec<Line> {
    let is_prose = |cell: &Cell| cell.text.split(' ').count() >= 5;
    let pairs = || {
        lines
            .iter()
            .filter(|line| line.cells.len() == 2 && line.cells.iter().all(is_prose))
    };
    let mut starts: Vec<usize> = pairs().map(|line| line.cells[1].span.start).collect();
    if starts.len() < 6 || starts.len() * 4 < lines.len() {
        return lines;
    }
    starts.sort_unstable();
    let gutter = starts[starts.len() / 4];
    let (mut ordered, mut right) = (Vec::new(), Vec::new());
    for mut line in lines {
        let split = line.cells.partition_point(|cell| cell.span.end <= gutter);
        if line
            .cells
            .get(split)
            .is_some_and(|cell| cell.span.start + cell.span.len() / 10 < gutter)
        {
            // The line crosses the gutter, so the columns above it have ended.
            ordered.append(&mut right);
        } else if split < line.cells.len() {
            right.push(Line {
                cells: line.cells.split_off(split),
                spaced: line.spaced,
                strong: line.strong,
            });
        }
        if !line.cells.is_empty() {
            ordered.push(line);
        }
    }
    ordered.append(&mut right);
    ordered
}
