//! Finds the page numbers, headers and footers that repeat on every printed page.

use foldhash::{HashMap, HashSet};

use super::block::{Block, Paragraph};
use super::table::Table;
use crate::base::figures::mentions_scale;
use crate::base::text::{light_pattern, pattern};

/// How many blocks from the top or bottom of a page a running header may stand.
const MARGIN: usize = 3;

/// The most bytes in a running line.
const LONGEST: usize = 100;
/// A shape with no more bytes than this is a page number with no words.
const BARE_NUMBER: usize = 4;

/// What the repeats of one running line have in common.
#[derive(PartialEq, Eq, Hash)]
struct MarginLine {
    at_bottom: bool,
    shape: String,
}

/// The indices of page numbers and of the repeats of running headers and footers.
pub fn running_lines(blocks: &[Block]) -> HashSet<usize> {
    let is_break = |block: &Block| matches!(block, Block::PageBreak | Block::Page(_));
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
    let mut running = HashSet::default();
    for (line, places) in seen {
        if places.len() >= often {
            // Words are kept where they first stand, since there they may be a real heading.
            let kept = usize::from(line.shape.len() > BARE_NUMBER);
            running.extend(&places[kept..]);
        }
    }
    running
}

/// A short line without its page number, if it could be a running header.
fn shape(block: &Block) -> Option<String> {
    let text = match block {
        Block::Paragraph(Paragraph { text, .. }) | Block::Heading(_, text) => text.clone(),
        Block::Table(Table { header, rows })
            if rows.len() == 1 && header.len() <= 3 && header.iter().all(String::is_empty) =>
        {
            rows[0].join(" ")
        }
        _ => return None,
    };
    // Units and amounts belong to the page's content, however often they repeat.
    if text.len() > LONGEST
        || mentions_scale(&text)
        || light_pattern!(r"(?-u)[$%]|[0-9][,.][0-9]").is_match(&text)
    {
        return None;
    }
    let page_number = pattern!(
        r"(?ix-u)
          ^ (page\x20 | F- | -\x20?)? [0-9]{1,3} (\x20?-)? (\x20 | $)   # at the start of the line
        | (\|\x20? | page\x20 | 10-[KQ]\x20 | report\x20)               # or at its end
          [0-9]{1,3} (\x20 of \x20 [0-9]+)? $"
    );
    Some(page_number.replace_all(&text, "#").into_owned())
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
