//! Cuts a table of text, delimited or aligned with spaces. Rows that stay are kept as written.

use chrono::NaiveDate;

use super::Cut;
use super::columns::{self, Column, Meaning};
use super::days::{Notation, may_be_later_year_first};
use super::periods::{self, Delay};
use crate::base::records::delimited;
use crate::base::text::{dates, pattern};
use crate::data::document::limits;

/// How much of a text is searched for its column of dates.
const SAMPLE_BYTES: usize = 1 << 20;
const SAMPLE_ROWS: usize = 300;
const SAMPLE_COLUMNS: usize = 100;

#[derive(Clone, Copy)]
enum Layout {
    Delimited(u8),
    /// Cells stand between wide gaps.
    Gaps,
    Words,
}

/// Of two that fit equally well, the earlier is taken.
const LAYOUTS: [Layout; 6] = [
    Layout::Delimited(b','),
    Layout::Delimited(b';'),
    Layout::Delimited(b'\t'),
    Layout::Delimited(b'|'),
    Layout::Gaps,
    Layout::Words,
];

struct Row {
    /// Its byte offset in the text.
    start: usize,
    cells: Vec<String>,
}

impl Layout {
    fn rows(self, text: &str) -> Box<dyn Iterator<Item = Row> + '_> {
        let cell = match self {
            Self::Delimited(delimiter) => {
                return Box::new(delimited::rows(text, delimiter).map(|record| Row {
                    start: record.position().map_or(0, |at| at.byte() as usize),
                    cells: owned(record.iter()),
                }));
            }
            Self::Gaps => pattern!(r"\S+( \S+)*"),
            Self::Words => pattern!(r"\S+"),
        };
        Box::new(pattern!(r".*\S.*").find_iter(text).map(move |line| Row {
            start: line.start(),
            cells: owned(cell.find_iter(line.as_str()).map(|cell| cell.as_str())),
        }))
    }
}

fn owned<'a>(cells: impl Iterator<Item = &'a str>) -> Vec<String> {
    let cells = cells.take(SAMPLE_COLUMNS);
    cells.map(|cell| cell.trim().to_owned()).collect()
}

/// `text`, which has `\n` for line endings, without its later rows, if it is a dated table.
pub fn cut(text: &str, as_of: NaiveDate) -> Option<Cut> {
    let table = DatedTable::find(text)?;
    let delay = if periods::is_vintage(text, as_of) {
        Delay::default()
    } else {
        table.delay().on(as_of)
    };
    let mut kept = String::new();
    let mut is_complete = !table.may_be_misread(as_of);
    let mut dated = 0;
    let mut undated = 0;
    let mut rows = table.layout.rows(text).enumerate().peekable();
    while let Some((number, row)) = rows.next() {
        let end = rows.peek().map_or(text.len(), |(_, next)| next.start);
        let source = &text[row.start..end];
        let day = table.day_of(&row.cells);
        let is_in_body = number >= table.columns[0].body_start;
        dated += usize::from(day.is_some());
        undated += usize::from(day.is_none() && (is_in_body || !table.has_clear_start()));
        if day.is_some_and(|day| delay.known_on(day) > as_of) || tells_of_later_rows(source) {
            continue;
        }
        let lacks_date = day.is_none() && is_in_body && holds_figures(&row.cells);
        is_complete &= !lacks_date && !may_have_swallowed_rows(source);
        kept.push_str(source);
    }
    (dated >= undated || table.is_unmistakable()).then(|| Cut {
        bytes: Some(kept.into_bytes()),
        is_complete,
    })
}

pub fn is_published_late(text: &str) -> bool {
    DatedTable::find(text).is_some_and(|table| table.delay() != Delay::default())
}

struct DatedTable<'a> {
    text: &'a str,
    layout: Layout,
    /// One or more.
    columns: Vec<Column>,
    /// One for each of the columns.
    notations: Vec<Notation>,
}

impl<'a> DatedTable<'a> {
    fn find(text: &'a str) -> Option<Self> {
        let head = &text[..text.floor_char_boundary(SAMPLE_BYTES)];
        let fits = LAYOUTS.into_iter().rev().map(|layout| {
            let rows = layout.rows(head).take(SAMPLE_ROWS);
            let sample: Vec<_> = rows.map(|row| row.cells).collect();
            (layout, Column::all_in(&sample))
        });
        let (layout, columns) =
            fits.max_by_key(|(_, columns)| columns.iter().map(|column| column.dated).max())?;
        let mut table = Self {
            text,
            layout,
            columns: columns::most_telling(columns),
            notations: Vec::new(),
        };
        if let Layout::Delimited(delimiter) = layout {
            // The reader refuses what passes this.
            limits::check_delimited(text, delimiter).ok()?;
        }
        for column in &table.columns {
            let cells = table.cells_in(column);
            table.notations.push(Notation {
                order: dates::order_of(cells.iter().map(String::as_str)),
                is_titled: column.is_titled(),
            });
        }
        (!table.columns.is_empty()).then_some(table)
    }

    fn cells_in(&self, column: &Column) -> Vec<String> {
        let rows = self.layout.rows(self.text).take(limits::PARTS);
        rows.filter_map(|row| row.cells.into_iter().nth(column.index))
            .collect()
    }

    fn delay(&self) -> Delay {
        let column = &self.columns[0];
        if column.meaning == Meaning::Published || column.is_of_events {
            return Delay::default();
        }
        let cells = self.cells_in(column);
        let days = cells
            .iter()
            .filter_map(|cell| self.notations[0].latest_day(cell));
        if periods::is_from_fred(self.text) {
            Delay::of_statistics(&days.collect())
        } else {
            Delay::of_series(days.collect())
        }
    }

    fn may_be_misread(&self, as_of: NaiveDate) -> bool {
        let cells = self.cells_in(&self.columns[0]);
        may_be_later_year_first(cells.iter().map(String::as_str), as_of)
    }

    fn is_delimited(&self) -> bool {
        matches!(self.layout, Layout::Delimited(_))
    }

    /// Whether what stands above the dates is surely titles and notes, and not a text's prose.
    fn has_clear_start(&self) -> bool {
        self.columns[0].is_titled() || (self.is_delimited() && self.columns[0].dated > 1)
    }

    /// Whether it is a dated table even if few of its dates can be read.
    fn is_unmistakable(&self) -> bool {
        self.is_delimited() && self.columns[0].meaning >= Meaning::Observed
    }

    fn day_of(&self, cells: &[String]) -> Option<NaiveDate> {
        let columns = self.columns.iter().zip(&self.notations);
        let day = columns
            .filter_map(|(column, notation)| notation.latest_day(cells.get(column.index)?))
            .max();
        let first = &self.columns[0];
        let is_shifted = cells.len() != first.width && (self.is_delimited() || first.index > 0);
        if day.is_some() || !is_shifted {
            return day;
        }
        // An unquoted separator, or a name of several words, has moved the date along.
        let notation = Notation {
            is_titled: false,
            ..self.notations[0]
        };
        cells.iter().find_map(|cell| notation.latest_day(cell))
    }
}

/// A series' notes give its last date.
fn tells_of_later_rows(source: &str) -> bool {
    pattern!(r"^\s*(Date Range|Last Updated):").is_match(source)
}

/// Whether a row is data, and not a note or a repeated header.
fn holds_figures(cells: &[String]) -> bool {
    let is_figure = |cell: &String| pattern!(r"^\W*[0-9]").is_match(cell);
    let filled = cells.iter().filter(|cell| !cell.is_empty()).count();
    cells.iter().any(is_figure)
        || (filled > 1 && cells.concat().contains(|c: char| c.is_ascii_digit()))
}

/// A quote that is not closed takes in the rows after it.
fn may_have_swallowed_rows(source: &str) -> bool {
    source.trim().contains('\n') && source.matches('"').count() % 2 == 1
}
