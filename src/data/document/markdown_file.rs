//! Markdown files. Their words pass through, and their headings and tables are set as the outline,
//! the search and the audit expect: each a block of its own, with `#` or `|` at the margin.

use super::markdown::parse_heading;
use super::{HEAD_BYTES, Origin, ReadError, Reading, content_type_of, head_of, limits};
use crate::base::text::decode::unix_lines;

/// A line that is indented further is code.
const MOST_INDENT: usize = 3;

/// Whether its type or its name says so. A site may show a file named `.md` in a page of its own.
pub fn is_declared(text: &str, origin: Origin) -> bool {
    let named = origin.url.and_then(|url| content_type_of(url.path()));
    let types = [origin.content_type, named];
    let start = head_of(text.trim_start(), "<!doctype".len()).to_ascii_lowercase();
    types.iter().flatten().any(|kind| kind.contains("markdown"))
        && !start.starts_with("<!doctype")
        && !start.starts_with("<html")
}

/// Whether it starts with a heading that stands alone, or soon has a table with bars.
pub fn is_unmistakable(text: &str) -> bool {
    let head = head_of(text, HEAD_BYTES).trim_start();
    let mut lines = head.lines();
    let has_title = lines.next().and_then(parse_heading).is_some()
        && lines.next().is_some_and(|line| line.trim().is_empty());
    let has_table = || {
        head.lines()
            .any(|line| line.starts_with('|') && is_table_rule(line))
    };
    has_title || (!head.starts_with('<') && has_table())
}

pub fn read(text: &str) -> Result<Reading, ReadError> {
    let is_invisible = |code: char| code.is_control() && !matches!(code, '\n' | '\t');
    let text = unix_lines(text).replace(is_invisible, "");
    limits::check_delimited(&text, b'|')?;
    let mut writer = Writer::default();
    let mut lines = text.lines().map(str::trim_end).peekable();
    while let Some(line) = lines.next() {
        let next = lines.peek().copied().unwrap_or("");
        if writer.is_verbatim(line, next) {
            writer.prose(line);
        } else if let Some((level, title)) = unindented(line).and_then(parse_heading) {
            writer.heading(level, title);
        } else if line.contains('|') && is_table_rule(next) {
            writer.end_block();
            writer.row(line);
            while let Some(row) = lines.next_if(|row| row.contains('|')) {
                writer.row(row);
            }
            writer.end_block();
        } else if let Some(level) = underline_level(next).filter(|_| writer.may_be_title(line)) {
            writer.heading(level, line.trim());
            lines.next();
        } else {
            writer.prose(line);
        }
    }
    Ok(Reading {
        text: writer.out.trim_end().to_owned(),
        ..Reading::default()
    })
}

#[derive(Default)]
struct Writer<'a> {
    out: String,
    /// What will end the code or front matter that is open.
    fence: Option<&'a str>,
}

impl<'a> Writer<'a> {
    /// Notes the fences of code and of front matter, and says whether `line` belongs to either.
    fn is_verbatim(&mut self, line: &'a str, next: &str) -> bool {
        let line = line.trim_start();
        if let Some(fence) = self.fence {
            self.fence = self.fence.filter(|_| !line.starts_with(fence));
            return true;
        }
        let is_front_matter = self.out.is_empty() && line == "---" && next.contains(':');
        let is_code = line.starts_with("~~~")
            || (line.starts_with("```") && !line.trim_start_matches('`').contains('`'));
        if is_front_matter || is_code {
            let rest = line.trim_start_matches(char::from(line.as_bytes()[0]));
            self.fence = Some(&line[..line.len() - rest.len()]);
        }
        self.fence.is_some()
    }

    fn is_between_blocks(&self) -> bool {
        self.out.is_empty() || self.out.ends_with("\n\n")
    }

    fn may_be_title(&self, line: &str) -> bool {
        self.is_between_blocks()
            && unindented(line).is_some_and(|line| line.starts_with(char::is_alphanumeric))
    }

    fn end_block(&mut self) {
        if !self.is_between_blocks() {
            self.out.push('\n');
        }
    }

    fn heading(&mut self, level: usize, title: &str) {
        let open = title.trim_end_matches('#');
        let title = if open.ends_with(' ') { open } else { title };
        self.end_block();
        self.out
            .extend([&"######"[..level], " ", title.trim(), "\n\n"]);
    }

    fn row(&mut self, row: &str) {
        let row = row.trim();
        let before = if row.starts_with('|') { "" } else { "|" };
        let after = if row.ends_with('|') { "" } else { "|" };
        self.out.extend([before, row, after, "\n"]);
    }

    fn prose(&mut self, line: &str) {
        if line.is_empty() {
            return self.end_block();
        }
        // It must not pass for a heading, a table or a page.
        if line.starts_with(['#', '|']) || line.starts_with("[Page ") {
            self.out.push(' ');
        }
        self.out.extend([line, "\n"]);
    }
}

fn unindented(line: &str) -> Option<&str> {
    let text = line.trim_start_matches(' ');
    (line.len() - text.len() <= MOST_INDENT).then_some(text)
}

/// Such as `|---|--:|`.
fn is_table_rule(line: &str) -> bool {
    line.contains('|') && line.contains('-') && line.chars().all(|mark| "|-: \t".contains(mark))
}

/// The level of the heading that `line` underlines.
fn underline_level(line: &str) -> Option<usize> {
    let line = unindented(line).filter(|line| line.len() > 1)?;
    let position = ['=', '-']
        .iter()
        .position(|mark| line.chars().all(|own| own == *mark));
    position.map(|index| index + 1)
}

#[cfg(test)]
mod tests {
    use super::super::{Document, read};
    use super::*;

    fn text(source: &str, content_type: Option<&str>) -> String {
        let origin = Origin {
            url: None,
            content_type,
        };
        read(source.as_bytes(), origin).unwrap().text
    }

    #[test]
    fn tidy_markdown_is_unchanged_even_without_a_name() {
        let source = "# Memo\n\nSales **rose** <b>5%</b>.\n\n- one\n  - two\n\n| | 2024 |\n|---|--:|\n| Sales | 1,204 |";
        assert_eq!(text(source, None), source);
    }

    #[test]
    fn headings_and_tables_become_blocks_and_code_does_not() {
        let source = "---\r\ntitle: A\r\n---\r\n\r\nMemo\r\n====\r\n## C# ##\r\nIn millions\r\nItem | 2024\r\n--- | ---\r\nSales | 5\r\nEnd\r\n```\r\n# comment\r\n```";
        let text = text(source, content_type_of("MEMO.MD"));
        assert_eq!(
            text,
            "---\ntitle: A\n---\n\n# Memo\n\n## C#\n\nIn millions\n\n|Item | 2024|\n|--- | ---|\n|Sales | 5|\n\nEnd\n```\n # comment\n```"
        );
        assert_eq!(Document::new(text).outline(), "18: Memo\n26: C#");
    }

    #[test]
    fn a_page_about_a_markdown_file_is_still_a_page() {
        let page = "<!DOCTYPE html><html><body><p>Sales rose.</p></body></html>";
        assert_eq!(text(page, Some("text/markdown")), "Sales rose.");
    }
}
