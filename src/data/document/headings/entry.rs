//! A block on its way to becoming a heading or text.

use std::mem::take;

use super::MINOR;
use super::label::{Label, split_label};
use super::line::Kind;
use super::statements::{leading_statement, letters};
use crate::data::document::block::{Block, Paragraph};
use crate::data::document::table::Table;

/// A paragraph with this many bytes is a section's text, and no caption or table row.
const PROSE_BYTES: usize = 100;
/// A table with fewer rows is not a whole statement.
const FEWEST_STATEMENT_ROWS: usize = 8;

/// A block, with what is known of it so far.
pub struct Entry {
    pub block: Block,
    /// The heading that it is or, for a table, that its header holds.
    pub kind: Option<Kind>,
    /// It is among the first blocks of a page.
    pub is_at_top: bool,
    /// Its copies on later pages were left out.
    pub is_running: bool,
    pub is_left_out: bool,
}

impl Entry {
    pub fn text(&self) -> &str {
        match &self.block {
            Block::Paragraph(Paragraph { text, .. }) | Block::Heading(_, text) => text,
            _ => "",
        }
    }

    pub fn is_strong(&self) -> bool {
        matches!(
            self.block,
            Block::Heading(..) | Block::Paragraph(Paragraph { strong: true, .. })
        )
    }

    pub fn is_prose(&self) -> bool {
        self.kind.is_none()
            && self.text().len() >= PROSE_BYTES
            && self.text().ends_with(|c: char| !c.is_ascii_digit())
    }

    pub fn is_table(&self) -> bool {
        matches!(self.block, Block::Table(_))
    }

    pub fn is_major(&self) -> bool {
        self.kind.is_some_and(|kind| kind.level() < MINOR)
    }

    pub fn is_bare_label(&self) -> bool {
        split_label(self.text()).is_some_and(|(_, title)| title.is_empty())
    }

    fn title(&self) -> &str {
        match &self.block {
            Block::Table(table) => title_in(table).unwrap_or(""),
            _ => self.text(),
        }
    }

    /// Whether it is long and ends with no stop.
    pub fn breaks_off(&self) -> bool {
        self.text().len() >= PROSE_BYTES
            && self
                .text()
                .ends_with(|c: char| c.is_alphabetic() || c == ',')
    }

    /// A running header may shorten a title. Other titles are of other sections, as with an 8-K's
    /// Items 5.02 and 5.03.
    pub fn repeats(&self, earlier: &Self) -> bool {
        if self.kind != earlier.kind {
            return false;
        }
        let [own, other] = [self, earlier].map(|entry| {
            let title = entry.title();
            letters(split_label(title).map_or(title, |(_, title)| title))
        });
        match self.kind {
            Some(Kind::Labelled(Label::Part(_)) | Kind::Notes) => true,
            Some(Kind::Statement) => own == other,
            _ => {
                own == other
                    || (self.is_at_top || earlier.is_at_top)
                        && (own.starts_with(&other) || other.starts_with(&own))
            }
        }
    }

    /// Makes a repeated heading text, or leaves it out if it only says where in the form a page is.
    pub fn unmark(&mut self) {
        let names_place = matches!(
            self.kind,
            Some(Kind::Labelled(Label::Part(_) | Label::Item(..)))
        );
        self.is_left_out = self.is_at_top && names_place;
        self.is_running = true;
        self.kind = None;
    }

    pub fn into_blocks(mut self) -> [Option<Block>; 2] {
        let level = self.kind.map(Kind::level);
        let heading = match (&mut self.block, level) {
            (Block::Paragraph(Paragraph { text, .. }), Some(level)) => {
                Block::Heading(level, take(text))
            }
            (Block::Heading(own, text), Some(level)) => Block::Heading(level.min(*own), take(text)),
            (Block::Table(table), Some(level)) => {
                let heading = title_in(table).map(|title| Block::Heading(level, title.to_owned()));
                return [heading, Some(self.block)];
            }
            _ => self.block,
        };
        [Some(heading), None]
    }
}

/// The title of the statement that `table` is, where that is printed as its first row.
pub fn title_in(table: &Table) -> Option<&str> {
    if table.rows.len() < FEWEST_STATEMENT_ROWS {
        return None;
    }
    let lone_cell = table.rows[0]
        .split_first()
        .filter(|(_, rest)| rest.iter().all(String::is_empty));
    let mut cells = table
        .header
        .iter()
        .take(2)
        .chain(lone_cell.map(|(first, _)| first));
    cells.find_map(|cell| leading_statement(cell))
}
