//! What a number in a Markdown text is: its row, column, caption and unit, or its sentence.

use std::ops::Range;

use crate::base::figures::{self, Figure};
use crate::base::text::pattern;

/// How far round a number in prose, in bytes, its sentence is looked for.
const REACH: usize = 320;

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
    /// It and the rows above this one.
    above: &'a str,
}

fn cells(line: &str) -> impl Iterator<Item = &str> {
    line.trim()
        .trim_start_matches('|')
        .split('|')
        .map(str::trim)
}

impl<'a> Place<'a> {
    /// `None` where the digits at `at` are no figure, as in a date.
    pub fn of(text: &'a str, at: usize) -> Option<Self> {
        let start = memchr::memrchr(b'\n', &text.as_bytes()[..at]).map_or(0, |found| found + 1);
        let end =
            memchr::memchr(b'\n', &text.as_bytes()[at..]).map_or(text.len(), |found| at + found);
        let is_row = text[start..].starts_with('|');
        let (line, near) = if is_row {
            (
                start..end,
                text[..at].rfind('|')? + 1..text[at..end].find('|').map_or(end, |found| at + found),
            )
        } else {
            let (from, to) = (
                text.floor_char_boundary(at.saturating_sub(REACH))
                    .max(start),
                text.ceil_char_boundary(at + REACH).min(end),
            );
            let stop = pattern!(r"[a-z0-9%)]{2}[.;]\s");
            let sentence = stop
                .find_iter(&text[from..at])
                .last()
                .map_or(from, |it| from + it.end())
                ..stop.find(&text[at..to]).map_or(to, |it| at + it.end());
            (sentence.clone(), sentence)
        };
        let figure = figures::find(&text[near.clone()])
            .into_iter()
            .find(|figure| figure.span.contains(&(at - near.start)))?;
        let figure = Figure {
            span: figure.span.start + near.start..figure.span.end + near.start,
            ..figure
        };
        Some(Self {
            text,
            figure,
            table: is_row.then(|| Table::of(text, line.clone(), at)),
            line,
        })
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

    pub fn passage(&self) -> String {
        let line = &self.text[self.line.clone()];
        self.table.as_ref().map_or_else(
            || line.trim().to_owned(),
            |table| {
                let caption =
                    crate::base::text::clip(table.caption.rsplit("\n\n").next().unwrap_or(""), 200);
                format!("{caption}\n{}\n{line}", table.header)
                    .trim()
                    .to_owned()
            },
        )
    }

    /// What the digits may be multiplied by.
    pub fn scales(&self) -> Vec<f64> {
        let Some(table) = self.table.as_ref().filter(|_| self.figure.scale.is_none()) else {
            return match self.figure.scale {
                Some(scale) => vec![scale],
                None => [1.0]
                    .into_iter()
                    .chain(figures::document_scale(self.text))
                    .collect(),
            };
        };
        let labels: Vec<&str> = table
            .above
            .lines()
            .filter_map(|line| cells(line).next())
            .collect();
        let own = [
            table.row,
            table.group,
            table.column,
            table.header,
            table.caption,
            &labels.join(" "),
        ]
        .into_iter()
        .map(figures::scales_in_label)
        .find(|scales| !scales.is_empty());
        let before = || figures::last_scale(&self.text[..self.line.start]);
        let says = |words: &regex::Regex| {
            [table.row, table.group, table.column]
                .iter()
                .any(|it| words.is_match(it))
        };
        let has_cents = self.figure.decimals == 2 && self.figure.digits < 1000.0;
        if has_cents && says(pattern!(r"(?i)\bper (\w+ )?share|\bEPS\b")) {
            return vec![1.0];
        }
        let is_unscaled = own.is_none()
            || has_cents
            || says(pattern!(r"(?i)\bper\b|price|\bEPS\b|fair value"))
            || (table.caption.contains("except")
                && says(pattern!(r"(?i)\b(shares?|units|number|employees|stores)\b")));
        own.unwrap_or_else(|| before().into_iter().collect())
            .into_iter()
            .chain(is_unscaled.then_some(1.0))
            .collect()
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
        let start = line
            .start
            .saturating_sub(rows_above.map(|row| row.len() + 1).sum());
        let (start, own) = (text.floor_char_boundary(start), &text[line.clone()]);
        let above = &text[start..line.start];
        let header = above.lines().next().unwrap_or("");
        let is_group = |row: &&str| !row.contains("---") && cells(row).skip(1).all(str::is_empty);
        let lead = text[text.floor_char_boundary(start.saturating_sub(500))..start].trim_end();
        // The caption stops at an earlier table, whose units are its own.
        let caption = lead.rfind("|\n").map_or(lead, |end| &lead[end + 2..]);
        let paragraphs: Vec<usize> = caption.rmatch_indices("\n\n").map(|(at, _)| at).collect();
        Self {
            row: cells(own).next().unwrap_or(""),
            column: header
                .split('|')
                .nth(text[line.start..at].matches('|').count())
                .unwrap_or("")
                .trim(),
            group: above
                .lines()
                .rev()
                .find(is_group)
                .and_then(|row| cells(row).next())
                .unwrap_or(""),
            caption: caption[paragraphs.get(2).copied().unwrap_or(0)..].trim(),
            header,
            above,
        }
    }
}
