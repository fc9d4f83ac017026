//! Headings, lines and tables, written for a terminal or as Markdown. All text is escaped here, once.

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
        self.text += &if self.style == Style::Markdown {
            format!("### {text}\n\n")
        } else {
            format!("{text}\n")
        };
    }

    pub fn line(&mut self, text: impl AsRef<str>) {
        self.text += &self.escape(text.as_ref());
        self.text += if self.style == Style::Markdown {
            "\n\n"
        } else {
            "\n"
        };
    }

    /// Every line of `text` is indented, so that none can pass for a line of ours.
    pub fn indented(&mut self, depth: usize, text: impl AsRef<str>) {
        text.as_ref()
            .lines()
            .for_each(|line| self.line(format!("{}{line}", "  ".repeat(depth)).trim_end()));
    }

    pub fn paragraphs(&mut self, lines: &[String]) {
        if !lines.is_empty() {
            self.gap();
            lines.iter().for_each(|line| self.line(line));
        }
    }

    /// Columns of figures are set to the right. A table without rows is left out, with its heading.
    pub fn table<H: AsRef<str>>(
        &mut self,
        heading: &str,
        header: impl IntoIterator<Item = H>,
        rows: impl IntoIterator<Item = Vec<String>>,
    ) {
        let clean = |cell: &str| self.escape(&squeeze(cell));
        let header: Vec<String> = header
            .into_iter()
            .map(|title| clean(title.as_ref()))
            .collect();
        let rows: Vec<Vec<String>> = rows
            .into_iter()
            .map(|row| row.iter().map(|cell| clean(cell)).collect())
            .collect();
        if rows.is_empty() {
            return;
        }
        let is_figure = |cell: &String| pattern!(r"^(\\?[-+$<]|[0-9–]|unknown$|$)").is_match(cell);
        let to_right: Vec<bool> = (0..header.len())
            .map(|column| {
                column > 0 && rows.iter().filter_map(|row| row.get(column)).all(is_figure)
            })
            .collect();
        if heading.is_empty() {
            self.gap()
        } else {
            self.heading(heading)
        }
        if self.style == Style::Markdown {
            let rule: Vec<String> = to_right
                .iter()
                .map(|right| if *right { "--:" } else { "---" }.to_owned())
                .collect();
            [&header, &rule]
                .into_iter()
                .chain(&rows)
                .for_each(|row| self.text += &format!("| {} |\n", row.join(" | ")));
            return self.gap();
        }
        let mut table = Table::new();
        table
            .load_style(comfy_table::presets::NOTHING)
            .set_header(header)
            .add_rows(rows);
        for (column, right) in table.column_iter_mut().zip(to_right) {
            column.set_padding((2, 0)).set_cell_alignment(if right {
                CellAlignment::Right
            } else {
                CellAlignment::Left
            });
        }
        self.text += &(table.trim_fmt() + "\n");
    }

    pub fn finish(self) -> String {
        self.text.trim_end().to_owned()
    }
}
