//! What a number in a Markdown text is: its row, column, caption and unit, or its sentence.

use std::ops::Range;

use crate::base::figures::{self, Figure};
use crate::base::text::{clip, pattern};
use crate::data::document::{slide_or_sheet, split_address};

/// How far round a number in prose, in bytes, its sentence is looked for.
const REACH: usize = 320;
/// How far above a table, in bytes, its caption is looked for.
const CAPTION_REACH: usize = 500;
const CAPTION_PARAGRAPHS: usize = 3;
/// How much of a caption a passage quotes.
const LONGEST_QUOTED_CAPTION: usize = 200;

pub struct Place<'a> {
    text: &'a str,
    pub figure: Figure,
    /// Its table row or its sentence.
    pub line: Range<usize>,
    pub table: Option<Table<'a>>,
}

pub struct Table<'a> {
    pub row: &'a str,
    pub column: &'a str,
    /// The nearest row above that has only a label.
    pub group: &'a str,
    pub header: &'a str,
    /// The text just above it.
    pub caption: &'a str,
    /// The rows above this one, the header included.
    above: &'a str,
}

fn cells(line: &str) -> impl Iterator<Item = &str> {
    line.trim()
        .trim_start_matches('|')
        .split('|')
        .map(str::trim)
}

/// A cell's text, without the address that a sheet gives it.
fn label(cell: Option<&str>) -> &str {
    let cell = cell.unwrap_or("").trim();
    let addressed = split_address(cell).filter(|(text, _, row)| text.is_empty() || !row.is_empty());
    addressed.map_or(cell, |(text, ..)| text)
}

fn line_at(text: &str, at: usize) -> Range<usize> {
    let bytes = text.as_bytes();
    let start = memchr::memrchr(b'\n', &bytes[..at]).map_or(0, |found| found + 1);
    let end = memchr::memchr(b'\n', &bytes[at..]).map_or(text.len(), |found| at + found);
    start..end
}

fn cell_at(text: &str, row: &Range<usize>, at: usize) -> Option<Range<usize>> {
    let start = text[..at].rfind('|')? + 1;
    let end = text[at..row.end]
        .find('|')
        .map_or(row.end, |found| at + found);
    Some(start..end)
}

fn sentence_at(text: &str, line: &Range<usize>, at: usize) -> Range<usize> {
    let from = text
        .floor_char_boundary(at.saturating_sub(REACH))
        .max(line.start);
    let to = text.ceil_char_boundary(at + REACH).min(line.end);
    let stop = pattern!(r"[a-z0-9%)]{2}[.;]\s");
    let start = stop
        .find_iter(&text[from..at])
        .last()
        .map_or(from, |found| from + found.end());
    let end = stop
        .find(&text[at..to])
        .map_or(to, |found| at + found.end());
    start..end
}

/// The figure at `at`, reading only the text `within`.
fn figure_at(text: &str, within: Range<usize>, at: usize) -> Option<Figure> {
    let offset = within.start;
    let mut figure = figures::find(&text[within])
        .into_iter()
        .find(|figure| figure.span.contains(&(at - offset)))?;
    figure.span = figure.span.start + offset..figure.span.end + offset;
    Some(figure)
}

impl<'a> Place<'a> {
    /// `None` where the digits at `at` are no figure, as in a date.
    pub fn of(text: &'a str, at: usize) -> Option<Self> {
        let line = line_at(text, at);
        if text[line.start..].starts_with('|') {
            Some(Self {
                text,
                figure: figure_at(text, cell_at(text, &line, at)?, at)?,
                table: Some(Table::of(text, line.clone(), at)),
                line,
            })
        } else {
            let sentence = sentence_at(text, &line, at);
            Some(Self {
                text,
                figure: figure_at(text, sentence.clone(), at)?,
                table: None,
                line: sentence,
            })
        }
    }

    /// The words that say what the figure is.
    pub fn label(&self) -> String {
        match &self.table {
            Some(table) => format!(
                "{} | {} | {} | {}",
                table.group, table.row, table.column, table.caption
            ),
            None => self.text[self.line.clone()].to_owned(),
        }
    }

    pub fn section(&self) -> Option<&'a str> {
        self.text[..self.line.start]
            .lines()
            .rev()
            .find(|line| line.starts_with('#'))
            .map(|line| line.trim_start_matches(['#', ' ']))
    }

    /// Where a reader would look it up: the sheet and cell, the slide, or else the section.
    pub fn citation(&self) -> Option<String> {
        let Some(part) = slide_or_sheet(&self.text[..self.line.end]) else {
            return self.section().map(str::to_owned);
        };
        Some(match self.cell().filter(|_| part.starts_with("Sheet")) {
            Some(cell) => format!("{part}, cell {cell}"),
            None => part.to_owned(),
        })
    }

    /// A sheet's titles, headings and rows' labels end with their addresses.
    fn cell(&self) -> Option<String> {
        let line = line_at(self.text, self.figure.span.start);
        let before = &self.text[line.start..self.figure.span.start];
        let index = before.matches('|').count() - before.matches("\\|").count();
        let cell = |row: &str, index| {
            let row = row.replace("\\|", "");
            let (_, letters, digits) = split_address(row.split('|').nth(index)?)?;
            Some((letters.to_owned(), digits.to_owned()))
        };
        let line = &self.text[line];
        let (letters, digits) = match &self.table {
            None => cell(&line.replace('|', ""), 0)?,
            Some(table) if table.header.is_empty() => cell(line, index)?,
            Some(table) => (cell(table.header, index)?.0, cell(line, 1)?.1),
        };
        Some(letters + &digits)
    }

    pub fn passage(&self) -> String {
        let line = &self.text[self.line.clone()];
        let Some(table) = &self.table else {
            return line.trim().to_owned();
        };
        let last_paragraph = table.caption.rsplit("\n\n").next().unwrap_or("");
        let caption = clip(last_paragraph, LONGEST_QUOTED_CAPTION);
        format!("{caption}\n{}\n{line}", table.header)
            .trim()
            .to_owned()
    }

    /// What the digits may be multiplied by.
    pub fn scales(&self) -> Vec<f64> {
        match (self.figure.scale, &self.table) {
            (Some(scale), _) => vec![scale],
            (None, Some(table)) => self.scales_in_table(table),
            (None, None) => std::iter::once(1.0)
                .chain(figures::document_scale(self.text))
                .collect(),
        }
    }

    fn scales_in_table(&self, table: &Table) -> Vec<f64> {
        let has_cents = self.figure.decimals == 2 && self.figure.digits < 1000.0;
        if has_cents && table.is_labelled(pattern!(r"(?i)\bper (\w+ )?share|\bEPS\b")) {
            return vec![1.0];
        }
        let Some(mut scales) = table.stated_scales() else {
            let earlier = figures::last_scale(&self.text[..self.line.start]);
            return earlier.into_iter().chain([1.0]).collect();
        };
        let counts = pattern!(r"(?i)\b(shares?|units|number|employees|stores)\b");
        let may_be_unscaled = has_cents
            || table.is_labelled(pattern!(r"(?i)\bper\b|price|\bEPS\b|fair value"))
            || (table.caption.contains("except") && table.is_labelled(counts));
        if may_be_unscaled {
            scales.push(1.0);
        }
        scales
    }

    /// Whether a bare number here may be a percentage: tables often mark only a column's first.
    pub fn may_be_rate(&self) -> bool {
        let says = |text: &str| pattern!(r"(?i)%|percent|margin|\brates?\b|yield").is_match(text);
        self.figure.is_rate()
            || self.table.as_ref().is_some_and(|table| {
                self.figure.unit == figures::Unit::Plain
                    && [table.row, table.caption, table.above]
                        .into_iter()
                        .any(says)
            })
    }
}

impl<'a> Table<'a> {
    fn of(text: &'a str, line: Range<usize>, at: usize) -> Self {
        let rows_above = text[..line.start]
            .lines()
            .rev()
            .take_while(|row| row.starts_with('|'));
        let length_above: usize = rows_above.map(|row| row.len() + 1).sum();
        let start = text.floor_char_boundary(line.start.saturating_sub(length_above));
        let above = &text[start..line.start];
        let header = above.lines().next().unwrap_or("");
        let column = text[line.start..at].matches('|').count();
        let is_group = |row: &&str| !row.contains("---") && cells(row).skip(1).all(str::is_empty);
        let group = above.lines().rev().find(is_group);
        Self {
            row: label(cells(&text[line]).next()),
            column: label(header.split('|').nth(column)),
            group: label(group.and_then(|row| cells(row).next())),
            caption: caption_before(text, start),
            header,
            above,
        }
    }

    /// Whether the figure's row, group or column has such words.
    fn is_labelled(&self, words: &regex::Regex) -> bool {
        [self.row, self.group, self.column]
            .iter()
            .any(|label| words.is_match(label))
    }

    /// The scales in the nearest label that names any.
    fn stated_scales(&self) -> Option<Vec<f64>> {
        let rows_above: Vec<&str> = self
            .above
            .lines()
            .filter_map(|line| cells(line).next())
            .collect();
        let rows_above = rows_above.join(" ");
        [
            self.row,
            self.group,
            self.column,
            self.header,
            self.caption,
            &rows_above,
        ]
        .into_iter()
        .map(figures::scales_in_label)
        .find(|scales| !scales.is_empty())
    }
}

fn caption_before(text: &str, table_start: usize) -> &str {
    let from = text.floor_char_boundary(table_start.saturating_sub(CAPTION_REACH));
    let lead = text[from..table_start].trim_end();
    // The caption stops at an earlier table, whose units are its own.
    let caption = lead.rfind("|\n").map_or(lead, |end| &lead[end + 2..]);
    let first_break = caption.rmatch_indices("\n\n").nth(CAPTION_PARAGRAPHS - 1);
    caption[first_break.map_or(0, |(at, _)| at)..].trim()
}
