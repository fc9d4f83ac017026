//! Lays out tables and text for a terminal, within a width where one is given.

use comfy_table::presets::NOTHING;
use comfy_table::{CellAlignment, ContentArrangement, Table};
use unicode_width::UnicodeWidthStr;

/// The spaces before each column, and before each line that continues another.
const INDENT: &str = "  ";
/// The room that the rows' names keep, however many columns there are.
const LEAST_FOR_NAMES: usize = 28;
/// A longer word in a column's title is broken.
const LONGEST_TITLE_WORD: usize = 60;

#[derive(Clone)]
pub struct Column {
    pub title: String,
    pub cells: Vec<String>,
    pub alignment: CellAlignment,
}

impl Column {
    /// With its indent.
    fn width(&self) -> usize {
        let cells = self.cells.iter().map(String::as_str);
        INDENT.len() + widest(self.title.lines().chain(cells))
    }

    fn wrap_title(&mut self) {
        let longest_word = widest(self.title.split(' ')).min(LONGEST_TITLE_WORD);
        let width = widest(self.cells.iter().map(String::as_str)).max(longest_word);
        self.title = wrap(&self.title, width).join("\n");
    }
}

fn widest<'a>(texts: impl Iterator<Item = &'a str>) -> usize {
    texts.map(|text| text.width()).max().unwrap_or(0)
}

fn total_width(columns: &[Column]) -> usize {
    columns.iter().map(Column::width).sum()
}

/// The lines of a table, however wide.
pub fn table(columns: &[Column]) -> Vec<String> {
    let mut table = Table::new();
    table
        .load_style(NOTHING)
        .set_header(columns.iter().map(|column| &column.title));
    for row in 0..columns[0].cells.len() {
        table.add_row(columns.iter().map(|column| &column.cells[row]));
    }
    for (drawn, column) in table.column_iter_mut().zip(columns) {
        drawn
            .set_padding((INDENT.len() as u16, 0))
            .set_cell_alignment(column.alignment);
    }
    table
        .lines()
        .map(|line| line.trim_end().to_owned())
        .collect()
}

/// The lines of a table whose leading columns of text name the rows, and whose other cells are
/// short. To fit, titles wrap, a long name takes a line of its own, and the columns left over
/// continue below.
pub fn fitted_table(mut columns: Vec<Column>, width: usize) -> Vec<String> {
    if total_width(&columns) <= width {
        return table(&columns);
    }
    let names = take_names(&mut columns);
    let with_whole_titles = blocks(&names, &columns, width);
    for column in &mut columns {
        column.wrap_title();
    }
    let with_wrapped_titles = blocks(&names, &columns, width);
    let fits = widest(with_whole_titles.iter().map(String::as_str)) <= width;
    // Wrapped titles are harder to read, so they must keep the table in one piece and shorten it.
    let is_one_block = !with_wrapped_titles.iter().any(String::is_empty);
    if !fits || (is_one_block && with_wrapped_titles.len() < with_whole_titles.len()) {
        with_wrapped_titles
    } else {
        with_whole_titles
    }
}

/// Removes the leading columns of text, and joins them into one.
fn take_names(columns: &mut Vec<Column>) -> Column {
    let mut names = columns.remove(0);
    while columns.len() > 1 && columns[0].alignment == CellAlignment::Left {
        let next = columns.remove(0);
        names.title += &format!(" · {}", next.title);
        for (name, cell) in names.cells.iter_mut().zip(next.cells) {
            *name += &format!(" · {cell}");
        }
    }
    names
}

/// As many of `columns` as fit beside the names, then the same for the rest.
fn blocks(names: &Column, columns: &[Column], width: usize) -> Vec<String> {
    let for_names = names.width().min(LEAST_FOR_NAMES);
    let room = width - for_names.max(INDENT.len() + names.title.width());
    let mut blocks: Vec<Vec<Column>> = Vec::new();
    for column in columns.iter().cloned() {
        match blocks.last_mut() {
            Some(block) if total_width(block) + column.width() <= room => block.push(column),
            _ => blocks.push(vec![column]),
        }
    }
    let mut lines = Vec::new();
    for block in blocks {
        if !lines.is_empty() {
            lines.push(String::new());
        }
        lines.extend(named_block(names, block, width));
    }
    lines
}

fn named_block(names: &Column, mut columns: Vec<Column>, width: usize) -> Vec<String> {
    let room = width.saturating_sub(total_width(&columns) + INDENT.len());
    let is_long = |name: &str| name.width() > room;
    let mut short_names = names.clone();
    for name in short_names.cells.iter_mut().filter(|name| is_long(name)) {
        name.clear();
    }
    columns.insert(0, short_names);
    let mut lines = table(&columns);
    let rows = lines.split_off(lines.len() - names.cells.len());
    for (name, row) in names.cells.iter().zip(rows) {
        if is_long(name) {
            lines.extend(paragraph(&format!("{INDENT}{name}"), width));
        }
        lines.push(row);
    }
    lines
}

/// `text` in lines of at most `width`. Each after the first is indented further, so that none can
/// pass for the start of another.
pub fn paragraph(text: &str, width: usize) -> Vec<String> {
    if text.width() <= width {
        return vec![text.to_owned()];
    }
    let words = text.trim_start_matches(' ');
    let margin = &text[..text.len() - words.len()];
    let mut lines = Vec::new();
    for line in wrap(words, width.saturating_sub(margin.len() + INDENT.len())) {
        let indent = if lines.is_empty() { "" } else { INDENT };
        lines.push(format!("{margin}{indent}{line}"));
    }
    lines
}

/// A table of one cell breaks text at spaces, and knows how wide each character is.
fn wrap(text: &str, width: usize) -> Vec<String> {
    let mut table = Table::new();
    table
        .load_style(NOTHING)
        .set_content_arrangement(ContentArrangement::Dynamic)
        .set_width(width as u16)
        .add_row([text]);
    for column in table.column_iter_mut() {
        column.set_padding((0, 0));
    }
    table.lines().map(|line| line.trim().to_owned()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_table_of_any_shape_fits_and_keeps_every_figure() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..100 {
            let mut text = |most: usize| -> String {
                let length = random.usize(1..most);
                (0..length)
                    .map(|_| ['a', 'b', '/', ' ', '株'][random.usize(..5)])
                    .collect()
            };
            let names = vec![text(20), text(60), text(200)];
            let mut columns = vec![Column {
                title: "Model".into(),
                cells: names,
                alignment: CellAlignment::Left,
            }];
            for column in 0..text(14).chars().count() {
                columns.push(Column {
                    title: text(50),
                    cells: (0..3).map(|row| format!("${row}.{column}%")).collect(),
                    alignment: CellAlignment::Right,
                });
            }
            let lines = fitted_table(columns.clone(), 100);
            let shown = lines.join("\n");
            assert!(lines.iter().all(|line| line.width() <= 100), "{shown}");
            for cell in columns[1..].iter().flat_map(|column| &column.cells) {
                assert_eq!(shown.matches(cell).count(), 1, "{cell} in\n{shown}");
            }
        }
    }

    #[test]
    fn each_block_repeats_all_that_names_a_row() {
        let column = |title: &str, cell: &str, alignment| Column {
            title: title.into(),
            cells: vec![cell.into()],
            alignment,
        };
        let columns = vec![
            column("Set", "FPB", CellAlignment::Left),
            column("Model", "small", CellAlignment::Left),
            column("Score", "0.533", CellAlignment::Right),
            column("Rows", "3", CellAlignment::Right),
        ];
        assert_eq!(
            fitted_table(columns, 22).join("\n"),
            "  Set · Model  Score\n  FPB · small  0.533\n\n  Set · Model  Rows\n  FPB · small     3"
        );
    }

    #[test]
    fn a_paragraph_breaks_at_spaces_and_indents_what_follows() {
        assert_eq!(
            paragraph("  one two three four", 14),
            ["  one two", "    three four"]
        );
    }
}
