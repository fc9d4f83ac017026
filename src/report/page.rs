//! Headings, lines and tables, for a terminal or as Markdown. All text is escaped here, once.

use comfy_table::CellAlignment;

use super::layout::{self, Column};
use crate::base::text::{pattern, printable, squeeze};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Style {
    Terminal,
    Markdown,
}

/// The most columns of a terminal that a fitted page takes.
const WIDTH: usize = 100;

pub struct Page {
    style: Style,
    is_fitted: bool,
    hides_unknown: bool,
    text: String,
}

impl Page {
    pub fn new(style: Style) -> Self {
        Self {
            style,
            is_fitted: false,
            hides_unknown: false,
            text: String::new(),
        }
    }

    /// A page that fits a terminal. Only the leading columns of its tables may hold long text.
    pub fn fitted(style: Style) -> Self {
        Self {
            is_fitted: style == Style::Terminal,
            ..Self::new(style)
        }
    }

    /// From here on, leaves out the columns and the tables in which nothing is known.
    pub fn hide_unknown(&mut self) {
        self.hides_unknown = true;
    }

    fn escape(&self, text: &str) -> String {
        match self.style {
            Style::Terminal => printable(text).into_owned(),
            Style::Markdown => pattern!(r"[\\`*\[\]<>|#@&~!]|\b_|_\b")
                .replace_all(&printable(&squeeze(text)), r"\$0")
                .into_owned(),
        }
    }

    fn gap(&mut self) {
        if !self.text.is_empty() && !self.text.ends_with("\n\n") {
            self.text.push('\n');
        }
    }

    pub fn heading(&mut self, text: &str) {
        self.gap();
        match self.style {
            Style::Terminal => self.line(text),
            Style::Markdown => self.text += &format!("### {}\n\n", self.escape(text)),
        }
    }

    pub fn line(&mut self, text: impl AsRef<str>) {
        let text = self.escape(text.as_ref());
        self.text += &if self.is_fitted {
            layout::paragraph(&text.replace(['\n', '\t'], " "), WIDTH).join("\n")
        } else {
            text
        };
        self.text += match self.style {
            Style::Terminal => "\n",
            Style::Markdown => "\n\n",
        };
    }

    /// Every line of `text` is indented, so that none can pass for a line of ours.
    pub fn indented(&mut self, depth: usize, text: impl AsRef<str>) {
        let indent = "  ".repeat(depth);
        for line in text.as_ref().lines() {
            self.line(format!("{indent}{line}").trim_end());
        }
    }

    /// Lines set apart from what went before.
    pub fn paragraphs(&mut self, lines: &[String]) {
        if !lines.is_empty() {
            self.gap();
        }
        for line in lines {
            self.line(line);
        }
    }

    /// Columns of figures are set to the right. A table without rows is left out, with its heading.
    pub fn table<H: AsRef<str>>(
        &mut self,
        heading: &str,
        header: impl IntoIterator<Item = H>,
        rows: impl IntoIterator<Item = Vec<String>>,
    ) {
        let rows: Vec<Vec<String>> = rows.into_iter().map(|row| self.cells(row)).collect();
        let mut columns = Vec::new();
        for (index, title) in self.cells(header).into_iter().enumerate() {
            let cell = |row: &Vec<String>| row.get(index).cloned().unwrap_or_default();
            let cells: Vec<String> = rows.iter().map(cell).collect();
            if index == 0 || !self.hides_unknown || cells.iter().any(|cell| is_known(cell)) {
                let alignment = alignment(index, &cells);
                columns.push(Column {
                    title,
                    cells,
                    alignment,
                });
            }
        }
        if rows.is_empty() || (self.hides_unknown && columns.len() == 1) {
            return;
        }
        if heading.is_empty() {
            self.gap();
        } else {
            self.heading(heading);
        }
        let lines = match self.style {
            Style::Terminal if self.is_fitted => layout::fitted_table(columns, WIDTH),
            Style::Terminal => layout::table(&columns),
            Style::Markdown => markdown_table(&columns),
        };
        self.text += &(lines.join("\n") + "\n");
    }

    /// Each text on one line, and escaped.
    fn cells(&self, texts: impl IntoIterator<Item = impl AsRef<str>>) -> Vec<String> {
        texts
            .into_iter()
            .map(|text| self.escape(&squeeze(text.as_ref())))
            .collect()
    }

    pub fn finish(self) -> String {
        self.text.trim_end().to_owned()
    }
}

/// Its last line is empty, since text straight after a table would be read as a row.
fn markdown_table(columns: &[Column]) -> Vec<String> {
    let line = |cells: Vec<&str>| format!("| {} |", cells.join(" | "));
    let titles = columns.iter().map(|column| column.title.as_str());
    let rules = columns.iter().map(|column| match column.alignment {
        CellAlignment::Right => "--:",
        _ => "---",
    });
    let mut lines = vec![line(titles.collect()), line(rules.collect())];
    for row in 0..columns[0].cells.len() {
        let cells = columns.iter().map(|column| column.cells[row].as_str());
        lines.push(line(cells.collect()));
    }
    lines.push(String::new());
    lines
}

fn is_known(cell: &str) -> bool {
    !matches!(cell, "" | "–" | "unknown")
}

/// The first column names the rows, so it stays on the left even where the names are numbers.
fn alignment(column: usize, cells: &[String]) -> CellAlignment {
    let figure = pattern!(r"^(\\?[-+$<]|[0-9–]|unknown$|$)");
    if column > 0 && cells.iter().all(|cell| figure.is_match(cell)) {
        CellAlignment::Right
    } else {
        CellAlignment::Left
    }
}
