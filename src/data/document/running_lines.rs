//! Finds the page numbers, headers and footers that repeat on every printed page.

use std::borrow::Cow;
use std::ops::RangeInclusive;

use foldhash::HashMap;

use super::block::{Block, Paragraph};
use super::table::Table;
use crate::base::figures::mentions_scale;

/// How many blocks from the top or bottom of a page a running header may stand.
pub const MARGIN: usize = 3;

/// The most bytes in a running line.
const LONGEST: usize = 100;
/// A shape with no more bytes than this is a page number with no words.
const BARE_NUMBER: usize = 4;
const PAGE_DIGITS: RangeInclusive<usize> = 1..=3;

/// What the repeats of one running line have in common.
#[derive(PartialEq, Eq, Hash)]
struct MarginLine {
    at_bottom: bool,
    shape: String,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Running {
    No,
    /// Words are kept where they first stand, since there they may be a real heading.
    First,
    /// A page number, or a later copy of a header or footer.
    Repeat,
}

pub fn is_break(block: &Block) -> bool {
    matches!(block, Block::PageBreak | Block::Page(_))
}

/// For each block, whether it is a running line.
pub fn running_lines(blocks: &[Block]) -> Vec<Running> {
    let mut seen: HashMap<MarginLine, Vec<usize>> = HashMap::default();
    let mut page_start = 0;
    let mut pages = 0;
    for page in blocks.split(is_break) {
        for (offset, block) in page.iter().enumerate() {
            let at_bottom = offset + MARGIN >= page.len() && offset * 2 >= page.len();
            if (offset < MARGIN || at_bottom)
                && let Some(shape) = shape(block)
            {
                let line = MarginLine { at_bottom, shape };
                seen.entry(line).or_default().push(page_start + offset);
            }
        }
        page_start += page.len() + 1;
        pages += usize::from(!page.is_empty());
    }
    let often = (pages / 5).max(4);
    let mut running = vec![Running::No; blocks.len()];
    for (line, places) in seen {
        if places.len() >= often {
            for place in &places {
                running[*place] = Running::Repeat;
            }
            if line.shape.len() > BARE_NUMBER {
                running[places[0]] = Running::First;
            }
        }
    }
    running
}

/// A short line without its page number, if it could be a running header.
fn shape(block: &Block) -> Option<String> {
    let text: Cow<str> = match block {
        Block::Paragraph(Paragraph { text, .. }) | Block::Heading(_, text) => text.into(),
        Block::Table(Table { header, rows })
            if rows.len() == 1 && header.len() <= 3 && header.iter().all(String::is_empty) =>
        {
            rows[0].join(" ").into()
        }
        _ => return None,
    };
    // Units and amounts belong to the page's content, however often they repeat.
    if text.len() > LONGEST || mentions_scale(&text) || has_amount(&text) {
        return None;
    }
    let (start, rest) = match after_page_number(&text) {
        Some(rest) => ("#", rest),
        None => ("", &*text),
    };
    Some(match before_page_number(rest) {
        Some(rest) => [start, rest, "#"].concat(),
        None => [start, rest].concat(),
    })
}

fn has_amount(text: &str) -> bool {
    let is_separated = |bytes: &[u8]| matches!(bytes, [b'0'..=b'9', b',' | b'.', b'0'..=b'9']);
    text.contains(['$', '%']) || text.as_bytes().windows(3).any(is_separated)
}

/// What follows a page number at the start of a line, such as `12`, `- 12 -`, `F-7` or `Page 3`.
fn after_page_number(line: &str) -> Option<&str> {
    let leads = ["page ", "F-", "- ", "-", ""];
    let number = leads.iter().find_map(|lead| {
        let (start, rest) = line.split_at_checked(lead.len())?;
        start.eq_ignore_ascii_case(lead).then_some(rest)
    })?;
    let rest = number.trim_start_matches(|c: char| c.is_ascii_digit());
    if !PAGE_DIGITS.contains(&(number.len() - rest.len())) {
        return None;
    }
    [" -", "-", ""]
        .iter()
        .find_map(|dash| match rest.strip_prefix(dash)? {
            "" => Some(""),
            rest => rest.strip_prefix(' '),
        })
}

/// What precedes a page number at the end of a line, such as `| 12`, `10-K 12` or `page 3 of 40`.
fn before_page_number(line: &str) -> Option<&str> {
    let line = match line.rsplit_once(" of ") {
        Some((start, total)) if total.parse::<u32>().is_ok() => start,
        _ => line,
    };
    let rest = line.trim_end_matches(|c: char| c.is_ascii_digit());
    if !PAGE_DIGITS.contains(&(line.len() - rest.len())) {
        return None;
    }
    ["|", "| ", "page ", "10-K ", "10-Q ", "report "]
        .iter()
        .find_map(|lead| {
            let (start, end) = rest.split_at_checked(rest.len().checked_sub(lead.len())?)?;
            end.eq_ignore_ascii_case(lead).then_some(start)
        })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_shape_has_no_page_number() {
        for (line, expected) in [
            ("- 12 -", "#"),
            ("F-7", "#"),
            ("12 Acme Inc.", "#Acme Inc."),
            ("Acme Inc. | 12", "Acme Inc. #"),
            ("Acme page 3 of 40", "Acme #"),
            ("Fiscal 2024", "Fiscal 2024"),
        ] {
            assert_eq!(shape(&Block::prose(line)).as_deref(), Some(expected));
        }
    }
}
