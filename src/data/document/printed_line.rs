//! A line of positioned text, from a PDF or a fixed-width file.

use super::table::{Cell, is_figure};
use crate::base::text::pattern;

/// The runs of text on one line, which wide gaps separate.
#[derive(Debug, Clone, Default)]
pub struct PrintedLine {
    pub cells: Vec<Cell>,
    /// There is more space above it than between the lines of a paragraph.
    pub spaced: bool,
    pub strong: bool,
}

impl PrintedLine {
    pub fn text(&self) -> String {
        self.cells
            .iter()
            .map(|cell| cell.text.as_str())
            .collect::<Vec<_>>()
            .join(" ")
    }

    pub fn start(&self) -> usize {
        self.cells.first().map_or(0, |cell| cell.span.start)
    }

    pub fn end(&self) -> usize {
        self.cells.last().map_or(0, |cell| cell.span.end)
    }

    pub fn has_values(&self) -> bool {
        self.cells.iter().skip(1).any(|cell| is_figure(&cell.text))
    }

    /// Whether it has values that are not years.
    pub fn has_amounts(&self) -> bool {
        let is_amount = |cell: &Cell| is_figure(&cell.text) && !is_year(&cell.text);
        self.cells.iter().skip(1).any(is_amount)
    }

    pub fn has_several_years(&self) -> bool {
        self.cells.iter().filter(|cell| is_year(&cell.text)).count() > 1
    }

    pub fn is_list_item(&self) -> bool {
        self.cells.len() == 2 && is_list_marker(&self.cells[0].text) && !self.has_values()
    }

    pub fn has_columns(&self) -> bool {
        self.cells.len() > 1 && !self.is_list_item()
    }
}

fn is_list_marker(text: &str) -> bool {
    let marker = pattern!(
        r"(?x) ^
        ( \(? ([0-9]{1,2} | [a-zA-Z] | [ivx]{1,4}) [.)]   # 1. or (a) or iv)
        | \[\^ \w+ \]                                     # a footnote mark
        | [^\w$€£]{1,2}                                   # a bullet
        | (?i: item | note ) \x20 \S+
        ) $"
    );
    marker.is_match(text)
}

/// A year, perhaps with words after it, as in `2024 (restated)`.
fn is_year(text: &str) -> bool {
    pattern!(r"^(19|20)[0-9]{2}\b[^,.]*$").is_match(text)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn list_markers_are_told_from_content() {
        for marker in ["•", "1.", "(a)", "iv)", "[^1]", "Item 1A."] {
            assert!(is_list_marker(marker), "{marker}");
        }
        for content in ["$", "12", "Sales", "Item 1A. Risk Factors"] {
            assert!(!is_list_marker(content), "{content}");
        }
    }
}
