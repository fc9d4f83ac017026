//! Writes blocks as Markdown, and reads the lines for headings and pages back.

use super::block::{BULLETS, Block, Paragraph};
use super::headings::mark_headings;

/// Leaves out the headers and footers that repeat on every printed page.
pub fn write(blocks: Vec<Block>) -> String {
    let mut writer = Writer::default();
    writer.out.reserve(blocks.iter().map(most_bytes).sum());
    for block in mark_headings(blocks) {
        writer.block(block);
    }
    writer.out
}

/// About the most that a block takes when it is written. Growing the text in steps would touch
/// several times its size in fresh memory.
fn most_bytes(block: &Block) -> usize {
    const MARKUP: usize = "\n\n[Page 10000]".len();
    match block {
        Block::Paragraph(Paragraph { text, .. }) | Block::Heading(_, text) => MARKUP + text.len(),
        Block::Table(table) => {
            let cells = table.rows.iter().flatten().chain(&table.header);
            let texts: usize = cells.map(|cell| cell.len() + "|".len()).sum();
            MARKUP + texts + table.rows.len() * "|\n".len() + table.header.len() * "|---".len()
        }
        Block::PageBreak | Block::Page(_) => MARKUP,
    }
}

/// The level and text of a line that is a heading.
pub fn parse_heading(line: &str) -> Option<(usize, &str)> {
    let title = line.trim_start_matches('#');
    let level = line.len() - title.len();
    if !(1..=6).contains(&level) {
        return None;
    }
    Some((level, title.strip_prefix(' ')?))
}

/// The number on a line that starts a page.
pub fn parse_page(line: &str) -> Option<usize> {
    line.strip_prefix("[Page ")?.strip_suffix(']')?.parse().ok()
}

/// Whether the text has page numbers, as that of a PDF does.
pub fn is_paged(text: &str) -> bool {
    text.starts_with("[Page 1]\n")
}

#[derive(Default)]
struct Writer {
    out: String,
    ending: Ending,
}

/// How the text written so far ends.
#[derive(Clone, Copy, Default)]
struct Ending {
    in_sentence: bool,
    in_list: bool,
    at_page_break: bool,
}

impl Writer {
    fn block(&mut self, block: Block) {
        let before = std::mem::take(&mut self.ending);
        match block {
            Block::Paragraph(paragraph) => self.paragraph(&paragraph, before),
            Block::Heading(level, text) => self.heading(level, &text),
            Block::Table(table) => {
                self.separate("\n\n");
                table.write(&mut self.out);
            }
            Block::Page(number) => {
                self.separate("\n\n");
                self.out.push_str(&format!("[Page {number}]"));
            }
            Block::PageBreak => {
                self.ending = Ending {
                    at_page_break: true,
                    ..before
                }
            }
        }
    }

    fn paragraph(&mut self, paragraph: &Paragraph, before: Ending) {
        let text = paragraph.text.as_str();
        if let Some(item) = text.strip_prefix(BULLETS) {
            self.separate(if before.in_list { "\n" } else { "\n\n" });
            self.out.extend(["- ", item.trim_start()]);
            self.ending.in_list = true;
        } else if before.in_sentence && before.at_page_break && text.starts_with(char::is_lowercase)
        {
            self.out.extend([" ", text]);
            self.ending.in_list = before.in_list;
        } else {
            self.separate("\n\n");
            // Prose must not pass for a heading, a table or a page.
            if text.starts_with(['#', '|']) || text.starts_with("[Page ") {
                self.out.push('\\');
            }
            self.out.push_str(text);
        }
        self.ending.in_sentence = text.ends_with(|c: char| c.is_alphanumeric() || c == ',');
    }

    fn heading(&mut self, level: usize, text: &str) {
        self.separate("\n\n");
        self.out.extend([&"######"[..level], " ", text]);
    }

    fn separate(&mut self, gap: &str) {
        if !self.out.is_empty() {
            self.out.push_str(gap);
        }
    }
}
