//! Writes blocks as Markdown, without the headers and footers that repeat on every printed page.

use foldhash::{HashMap, HashSet};

use super::block::{BULLETS, Block, Paragraph};
use super::headings::{Headings, split_run_in};
use crate::base::figures::mentions_scale;
use crate::base::text::{light_pattern, pattern};

/// How many blocks from the top or bottom of a page a running header may stand.
const MARGIN: usize = 3;

pub fn write(blocks: Vec<Block>) -> String {
    let mut writer = Writer::default();
    let running = running_lines(&blocks);
    for (index, block) in blocks.into_iter().enumerate() {
        if !running.contains(&index) {
            writer.block(block);
        }
    }
    writer.out
}

#[derive(Default)]
struct Writer {
    out: String,
    headings: Headings,
    /// The text ends in the middle of a sentence.
    unfinished: bool,
    after_break: bool,
    in_list: bool,
}

impl Writer {
    fn block(&mut self, block: Block) {
        let (continues, in_list) = (self.unfinished && self.after_break, self.in_list);
        if block == Block::PageBreak {
            self.after_break = true;
            return;
        }
        (self.unfinished, self.after_break, self.in_list) = (false, false, false);
        match block {
            Block::Paragraph(paragraph) => self.paragraph(&paragraph, continues, in_list),
            Block::Heading(level, text) => {
                let paragraph = Paragraph { text, strong: true };
                let found = self.headings.level(&paragraph).unwrap_or(level);
                self.heading(found.min(level), &paragraph.text);
            }
            Block::Table(table) => {
                self.separate("\n\n");
                table.write(&mut self.out);
            }
            Block::Page(number) => {
                self.separate("\n\n");
                self.out.push_str(&format!("[Page {number}]"));
            }
            Block::PageBreak => {}
        }
    }

    fn paragraph(&mut self, paragraph: &Paragraph, continues: bool, in_list: bool) {
        let mut text = paragraph.text.as_str();
        if let Some(level) = self.headings.level(paragraph) {
            return self.heading(level, text);
        }
        if let Some((heading, rest)) = split_run_in(text) {
            self.paragraph(
                &Paragraph {
                    text: heading.into(),
                    strong: true,
                },
                false,
                false,
            );
            text = rest;
        }
        if let Some(item) = text.strip_prefix(BULLETS) {
            self.separate(if in_list { "\n" } else { "\n\n" });
            self.out.extend(["- ", item.trim_start()]);
            self.in_list = true;
        } else if continues && text.starts_with(char::is_lowercase) {
            self.out.extend([" ", text]);
            self.in_list = in_list;
        } else {
            self.separate("\n\n");
            // Prose must not pass for a heading, a table or a page.
            if text.starts_with(['#', '|']) || text.starts_with("[Page ") {
                self.out.push('\\');
            }
            self.out.push_str(text);
        }
        self.unfinished = text.ends_with(|c: char| c.is_alphanumeric() || c == ',');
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

/// The indices of page numbers and of the repeats of running headers and footers.
fn running_lines(blocks: &[Block]) -> HashSet<usize> {
    let is_break = |block: &Block| matches!(block, Block::PageBreak | Block::Page(_));
    let mut seen: HashMap<(bool, String), Vec<usize>> = HashMap::default();
    let (mut start, mut pages) = (0, 0);
    for page in blocks.split(is_break) {
        for (offset, block) in page.iter().enumerate() {
            let at_bottom = offset + MARGIN >= page.len() && offset * 2 >= page.len();
            if let Some(shape) = (offset < MARGIN || at_bottom)
                .then(|| shape(block))
                .flatten()
            {
                seen.entry((at_bottom, shape))
                    .or_default()
                    .push(start + offset);
            }
        }
        start += page.len() + 1;
        pages += usize::from(!page.is_empty());
    }
    let often = (pages / 5).max(4);
    let repeats = seen.into_iter().filter(|(_, places)| places.len() >= often);
    // Words are kept where they first stand, since there they may be a real heading.
    repeats
        .flat_map(|((_, shape), places)| places.into_iter().skip(usize::from(shape.len() > 4)))
        .collect()
}

/// A short line without its page number, if it could be a running header.
fn shape(block: &Block) -> Option<String> {
    let text = match block {
        Block::Paragraph(Paragraph { text, .. }) | Block::Heading(_, text) => text.clone(),
        Block::Table(table) if table.rows.len() == 1 && table.header.concat().is_empty() => {
            Some(table.rows[0].join(" ")).filter(|_| table.header.len() <= 3)?
        }
        _ => return None,
    };
    // Units and amounts belong to the page's content, however often they repeat.
    if text.len() > 100
        || mentions_scale(&text)
        || light_pattern!(r"(?-u)[$%]|[0-9][,.][0-9]").is_match(&text)
    {
        return None;
    }
    let numbered = pattern!(
        r"(?i-u)^(page |F-|- ?)?[0-9]{1,3}( ?-)?( |$)|(\| ?|page |10-[KQ] |report )[0-9]{1,3}( of [0-9]+)?$"
    );
    Some(numbered.replace_all(&text, "#").into_owned())
}
