//! Headings, lines and tables, for a terminal or as Markdown. All text is escaped here, once.

use comfy_table::{CellAlignment, Table};

use crate::base::text::{pattern, printable, squeeze};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Style {
    Terminal,
    Markdown,
}

pub struct Page {
    style: Style,
    text: String,
}

impl Page {
    pub fn new(style: Style) -> Self {
        Self {
            style,
            text: String::new(),
        }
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
        let text = self.escape(text);
        self.text += &match self.style {
            Style::Terminal => format!("{text}\n"),
            Style::Markdown => format!("### {text}\n\n"),
        };
    }

    pub fn line(&mut self, text: impl AsRef<str>) {
        self.text += &self.escape(text.as_ref());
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
        let header = self.cells(header);
        let rows: Vec<Vec<String>> = rows.into_iter().map(|row| self.cells(row)).collect();
        if rows.is_empty() {
            return;
        }
        let alignments: Vec<CellAlignment> = (0..header.len())
            .map(|column| alignment(&rows, column))
            .collect();
        if heading.is_empty() {
            self.gap();
        } else {
            self.heading(heading);
        }
        match self.style {
            Style::Terminal => self.terminal_table(header, rows, &alignments),
            Style::Markdown => self.markdown_table(&header, &rows, &alignments),
        }
    }

    /// Each text on one line, and escaped.
    fn cells(&self, texts: impl IntoIterator<Item = impl AsRef<str>>) -> Vec<String> {
        texts
            .into_iter()
            .map(|text| self.escape(&squeeze(text.as_ref())))
            .collect()
    }

    fn terminal_table(
        &mut self,
        header: Vec<String>,
        rows: Vec<Vec<String>>,
        alignments: &[CellAlignment],
    ) {
        let mut table = Table::new();
        table
            .load_style(comfy_table::presets::NOTHING)
            .set_header(header)
            .add_rows(rows);
        for (column, alignment) in table.column_iter_mut().zip(alignments) {
            column.set_padding((2, 0)).set_cell_alignment(*alignment);
        }
        self.text += &table.trim_fmt();
        self.text.push('\n');
    }

    fn markdown_table(
        &mut self,
        header: &[String],
        rows: &[Vec<String>],
        alignments: &[CellAlignment],
    ) {
        let rule: Vec<&str> = alignments
            .iter()
            .map(|alignment| match alignment {
                CellAlignment::Right => "--:",
                _ => "---",
            })
            .collect();
        self.text += &format!("| {} |\n| {} |\n", header.join(" | "), rule.join(" | "));
        for row in rows {
            self.text += &format!("| {} |\n", row.join(" | "));
        }
        self.gap();
    }

    pub fn finish(self) -> String {
        self.text.trim_end().to_owned()
    }
}

/// The first column names the rows, so it stays on the left even where the names are numbers.
fn alignment(rows: &[Vec<String>], column: usize) -> CellAlignment {
    let figure = pattern!(r"^(\\?[-+$<]|[0-9–]|unknown$|$)");
    let mut cells = rows.iter().filter_map(|row| row.get(column));
    if column > 0 && cells.all(|cell| figure.is_match(cell)) {
        CellAlignment::Right
    } else {
        CellAlignment::Left
    }
}
