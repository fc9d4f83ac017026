//! The table rows that an agent read, to be looked up by their labels.

use std::collections::HashSet;
use std::ops::Range;
use std::rc::Rc;

use crate::grading::audit::answer::claim::Claim;
use crate::grading::audit::evidence::index::{Entry, Index};
use crate::grading::audit::language::wording::{Words, phrase};

/// The most rows that one label is taken to name.
const MOST_NAMED: usize = 12;

struct Row {
    text: usize,
    /// Where its table starts.
    table: usize,
    line: Range<usize>,
    words: Words,
    with_synonyms: Words,
    /// It is a revenue or a total, of which other rows are given as a share.
    is_base: bool,
}

pub struct Rows {
    rows: Vec<Row>,
}

impl Rows {
    /// The rows that were shown, and all rows of the tables that hold `cited` entries.
    pub fn read<'a>(index: &Index<'a>, cited: &[Rc<Entry<'a>>]) -> Self {
        let table_of =
            |entry: &Rc<Entry>| Some((entry.text_index, entry.place.table.as_ref()?.start));
        let cited: HashSet<(usize, usize)> = cited.iter().filter_map(table_of).collect();
        let base = phrase!(
            r"^ (?: total \b | (?: net \s )? (?: operating \s )? (?: sales | revenues? ) \b
              | consolidated $ | .* \b before \b .* tax )"
        );
        let mut rows = Vec::new();
        for (text, material) in index.material.texts.iter().enumerate() {
            let mut start = 0;
            let mut table = 0;
            for line in material.text.split_inclusive('\n') {
                let span = start..start + line.trim_end().len();
                start += line.len();
                let Some(cells) = line.strip_prefix('|') else {
                    table = start;
                    continue;
                };
                let label = cells.split('|').next().unwrap_or("");
                let is_read = cited.contains(&(text, table)) || index.is_row_shown(line);
                if is_read && span.start > table && label.contains(char::is_alphabetic) {
                    rows.push(Row {
                        text,
                        table,
                        line: span,
                        words: Words::of(label),
                        with_synonyms: Words::with_synonyms(label),
                        is_base: base.is_match(label),
                    });
                }
            }
        }
        Self { rows }
    }

    fn cells<'a>(&self, index: &Index<'a>, is_wanted: impl Fn(&Row) -> bool) -> Vec<Rc<Entry<'a>>> {
        let rows = self
            .rows
            .iter()
            .filter(|row| is_wanted(row))
            .take(MOST_NAMED);
        rows.flat_map(|row| index.entries_in(row.text, &row.line))
            .collect()
    }

    /// The cells of the rows that a claim's words name, each with how well: 0 is best, and 1 is barely.
    pub fn named<'a>(&self, index: &Index<'a>, claim: &Claim) -> Vec<(Rc<Entry<'a>>, f64)> {
        let label = &claim.label;
        let mut named = Vec::new();
        for row in self
            .rows
            .iter()
            .filter(|row| is_of_company(index, row, claim))
        {
            let (own, wider) = (
                row.words.shared(&label.with_synonyms),
                row.words.shared(&label.wider),
            );
            if wider > 0 {
                let of_row = (own + wider) as f64 / (2 * row.words.len()) as f64;
                let of_label = (own as f64 / label.own.len().clamp(1, 2) as f64).min(1.0);
                named.push((row, 1.0 - 0.7 * of_row - 0.3 * of_label));
            }
        }
        named.sort_by(|a, b| a.1.total_cmp(&b.1));
        let mut cells = Vec::new();
        for (row, misfit) in named.into_iter().take(MOST_NAMED) {
            cells.extend(
                index
                    .entries_in(row.text, &row.line)
                    .into_iter()
                    .map(|cell| (cell, misfit)),
            );
        }
        cells
    }

    /// The cells of the rows whose labels say just what a claim's does.
    pub fn exactly_named<'a>(&self, index: &Index<'a>, claim: &Claim) -> Vec<Rc<Entry<'a>>> {
        let optional = Words::of("expense");
        self.cells(index, |row| {
            row.words
                .without(&optional)
                .is_within(&claim.label.with_synonyms)
                && claim.label.own.is_within(&row.with_synonyms)
                && is_of_company(index, row, claim)
        })
    }

    /// The revenues and totals in an entry's column.
    pub fn bases<'a>(&self, index: &Index<'a>, entry: &Entry) -> Vec<Rc<Entry<'a>>> {
        self.in_column(index, entry, |row| row.is_base)
    }

    /// The cells of an entry's column, from the top.
    pub fn column<'a>(&self, index: &Index<'a>, entry: &Entry) -> Vec<Rc<Entry<'a>>> {
        self.in_column(index, entry, |_| true)
    }

    fn in_column<'a>(
        &self,
        index: &Index<'a>,
        entry: &Entry,
        is_wanted: impl Fn(&Row) -> bool,
    ) -> Vec<Rc<Entry<'a>>> {
        let Some(table) = &entry.place.table else {
            return Vec::new();
        };
        self.rows
            .iter()
            .filter(|row| {
                row.text == entry.text_index && row.table == table.start && is_wanted(row)
            })
            .flat_map(|row| index.entries_in(row.text, &row.line))
            .filter(|cell| {
                cell.place
                    .table
                    .as_ref()
                    .is_some_and(|it| it.index == table.index)
            })
            .collect()
    }
}

fn is_of_company(index: &Index, row: &Row, claim: &Claim) -> bool {
    let companies = &index.companies;
    companies.is_among(companies.of_text(row.text), &claim.companies) != Some(false)
}
