//! What a number in a Markdown text is: its row, column, caption and unit, or its sentence.

use std::ops::Range;

use crate::base::figures::{self, Figure, Unit};
use crate::base::text::{clip, pattern};
use crate::data::document::{slide_or_sheet, split_address};
use crate::grading::audit::language::wording::{Words, phrase};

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
    /// In bytes of its text.
    pub start: usize,
    /// The column's number.
    pub index: usize,
    pub row: &'a str,
    pub column: &'a str,
    /// The nearest row above that has only a label, unless a total has closed it.
    pub group: &'a str,
    pub header: &'a str,
    /// The text just above it.
    pub caption: &'a str,
    /// The rows above this one, the header included.
    above: &'a str,
}

/// What holds for long stretches of a text: its headings, and the scales that it declares.
pub struct Outline<'a> {
    headings: Vec<(usize, &'a str)>,
    scales: Vec<(usize, f64)>,
    document_scale: Option<f64>,
}

impl<'a> Outline<'a> {
    pub fn of(text: &'a str) -> Self {
        let mut outline = Self {
            headings: Vec::new(),
            scales: Vec::new(),
            document_scale: None,
        };
        for heading in pattern!(r"(?m)^#.*").find_iter(text) {
            let title = heading.as_str().trim_start_matches(['#', ' ']);
            outline.headings.push((heading.start(), title));
        }
        for word in phrase!(r"thousands | millions | billions").find_iter(text) {
            let words =
                &text[text.floor_char_boundary(word.start().saturating_sub(24))..word.end()];
            outline
                .scales
                .extend(figures::last_scale(words).map(|it| (word.start(), it)));
            outline.document_scale = outline
                .document_scale
                .or_else(|| figures::document_scale(words));
        }
        outline
    }

    pub fn section_at(&self, at: usize) -> &'a str {
        last_before(&self.headings, at).unwrap_or("")
    }
}

fn last_before<T: Copy>(items: &[(usize, T)], at: usize) -> Option<T> {
    let earlier = &items[..items.partition_point(|(start, _)| *start < at)];
    earlier.last().map(|(_, item)| *item)
}

fn cells(line: &str) -> impl Iterator<Item = &str> {
    let line = line.trim();
    line.strip_prefix('|')
        .unwrap_or(line)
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

    /// The table row or the sentence that holds `at`.
    pub fn line_of(text: &str, at: usize) -> Range<usize> {
        let line = line_at(text, at);
        if text[line.start..].starts_with('|') {
            line
        } else {
            sentence_at(text, &line, at)
        }
    }

    /// In an Office file, where a reader would look it up: the sheet and cell, or the slide.
    pub fn sheet_or_slide(&self) -> Option<String> {
        let part = slide_or_sheet(&self.text[..self.line.end])?;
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
    pub fn scales(&self, outline: &Outline) -> Vec<f64> {
        match (self.figure.scale, &self.table) {
            _ if self.figure.is_rate() => vec![self.figure.factor()],
            (Some(scale), _) => vec![scale],
            (None, Some(table)) => self.scales_in_table(table, outline),
            (None, None) => [1.0].into_iter().chain(outline.document_scale).collect(),
        }
    }

    fn scales_in_table(&self, table: &Table, outline: &Outline) -> Vec<f64> {
        let has_cents = self.figure.decimals == 2 && self.figure.digits < 1000.0;
        if has_cents && table.is_labelled(phrase!(r"\b per \s ([a-z]+ \s)? share | \b EPS \b")) {
            return vec![1.0];
        }
        let Some(mut scales) = table.stated_scales() else {
            let earlier = last_before(&outline.scales, self.line.start);
            return earlier.into_iter().chain([1.0]).collect();
        };

        let may_be_unscaled = has_cents
            || table.is_labelled(phrase!(r"\b per \b | price | \b EPS \b | fair \s value"))
            || ((table.caption.contains("except") || table.header.contains("except"))
                && table.is_of_counts());
        if may_be_unscaled {
            scales.push(1.0);
        }
        scales
    }

    /// Whether it is a rate, though perhaps a bare one: tables often mark only a column's first.
    pub fn is_rate(&self) -> bool {
        self.figure.is_rate()
            || self.is_bare_cell(|table| {
                let mut above = table
                    .above
                    .lines()
                    .rev()
                    .filter_map(|row| row.split('|').nth(table.index));
                let marked = above.find(|cell| cell.contains(['%', '$']));
                let is_small = self.figure.digits <= 100.0;
                marked.is_some_and(|cell| cell.contains('%') && !cell.contains('$')) && is_small
            })
    }

    /// Whether its labels allow it to be a rate.
    pub fn may_be_rate(&self) -> bool {
        let says = phrase!(r"% | percent | margin | \b rates? \b | yield");
        self.is_rate()
            || self.is_bare_cell(|table| {
                let is_whole = self.figure.decimals == 0;
                table.is_labelled(says) && !(is_whole && self.figure.digits > 100.0)
                    || (!is_whole && says.is_match(table.caption))
            })
    }

    fn is_bare_cell(&self, holds: impl Fn(&Table) -> bool) -> bool {
        self.figure.unit == Unit::Plain
            && self.figure.scale.is_none()
            && self.table.as_ref().is_some_and(holds)
    }

    /// Whether it numbers an exhibit or a page, or is a bare number in a row's label.
    pub fn is_reference(&self) -> bool {
        self.is_bare_cell(|table| {
            let has_no_heading = table.index == 1 && table.column.is_empty();
            has_no_heading || phrase!(r"\b (?: exhibit | page ) \b").is_match(table.header)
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
        let is_open = |row: &&str| !row.starts_with("|Total") || is_group(row);
        let group = above.lines().rev().take_while(is_open).find(is_group);
        Self {
            start,
            index: column,
            row: label(cells(&text[line]).next()),
            column: column_heading(above, column),
            group: label(group.and_then(|row| cells(row).next())),
            caption: caption_before(text, start),
            header,
            above,
        }
    }

    /// The header's first cell.
    pub fn corner(&self) -> &'a str {
        label(cells(self.header).next())
    }

    /// Whether a row above this one has money in it.
    pub fn has_amounts(&self) -> bool {
        self.above.contains('$')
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
        .map(|label| self.scales_in(label))
        .find(|scales| !scales.is_empty())
    }

    fn is_of_counts(&self) -> bool {
        self.is_labelled(phrase!(
            r"\b (shares? | units | number | employees | stores) \b"
        ))
    }

    /// "In millions, except shares, which are in thousands" gives money only the first.
    fn scales_in(&self, label: &str) -> Vec<f64> {
        let exception = label.split_once("except").map_or("", |it| it.1);
        let own = figures::scales_in_label(exception);
        if !own.is_empty()
            && Words::of(self.row).is_within(&Words::of(exception))
            && !self.is_of_counts()
        {
            return own;
        }
        let rule = label.split_once("except").filter(|_| !self.is_of_counts());
        let scales = rule.map(|(rule, _)| figures::scales_in_label(rule));
        scales
            .filter(|it| !it.is_empty())
            .unwrap_or_else(|| figures::scales_in_label(label))
    }
}

/// Where the header leaves a column blank, one of the next rows may give its year.
fn column_heading(above: &str, column: usize) -> &str {
    let cell = |row| label(str::split(row, '|').nth(column));
    let mut rows = above.lines();
    let header = rows.next().map_or("", cell);
    if !header.is_empty() {
        return header;
    }
    let is_year = |it: &&str| it.len() == 4 && matches!(it.parse(), Ok(1900..2100));
    let unlabelled = rows.take(3).filter(|row| row.starts_with("||"));
    unlabelled.map(cell).find(is_year).unwrap_or("")
}

fn caption_before(text: &str, table_start: usize) -> &str {
    let from = text.floor_char_boundary(table_start.saturating_sub(CAPTION_REACH));
    let lead = text[from..table_start].trim_end();
    // The caption stops at an earlier table, whose units are its own.
    let caption = lead.rfind("|\n").map_or(lead, |end| &lead[end + 2..]);
    let first_break = caption.rmatch_indices("\n\n").nth(CAPTION_PARAGRAPHS - 1);
    caption[first_break.map_or(0, |(at, _)| at)..].trim()
}
