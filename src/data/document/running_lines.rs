//! Finds the page numbers, headers and footers that repeat on every printed page.

use foldhash::{HashMap, HashSet};

use super::block::{Block, Paragraph};
use crate::base::figures::mentions_scale;
use crate::base::text::{light_pattern, pattern};

/// How many blocks from the top or bottom of a page a running header may stand.
const MARGIN: usize = 3;

/// The indices of page numbers and of the repeats of running headers and footers.
pub fn running_lines(blocks: &[Block]) -> HashSet<usize> {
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
