//! Builds a web page's tree, unless it would cost too much. The streaming reader then takes the page.

use html5ever::driver::{self, ParseOpts, Parser};
use html5ever::tendril::TendrilSink;
use scraper::{Html, HtmlTreeSink};

use crate::data::document::{head_of, html};

const MOST_BYTES: usize = 8 << 20;
const MOST_NODES: usize = 500_000;
const MOST_DEPTH: usize = 1_000;
/// Lists and quotations inside one another, each of which is written before every line in it.
const MOST_INDENTS: usize = 16;
/// The tree is measured after each piece, since mending broken markup can make it far larger and
/// deeper than the tags are.
const PIECE_BYTES: usize = 4 << 10;

pub fn whole(markup: &str) -> Option<Html> {
    if markup.len() > MOST_BYTES || html::depth(markup) > MOST_DEPTH {
        return None;
    }
    let mut parser = parser();
    if !feed(&mut parser, markup) {
        return None;
    }
    Some(parser.finish()).filter(is_shallow)
}

/// The tree of as much of `markup` as keeps to the limits.
pub fn start(markup: &str) -> Html {
    let mut parser = parser();
    feed(&mut parser, markup);
    parser.finish()
}

fn parser() -> Parser<HtmlTreeSink> {
    driver::parse_document(
        HtmlTreeSink::new(Html::new_document()),
        ParseOpts::default(),
    )
}

/// Returns whether all of `markup` went in.
fn feed(parser: &mut Parser<HtmlTreeSink>, mut markup: &str) -> bool {
    while !markup.is_empty() {
        let piece = head_of(markup, PIECE_BYTES);
        markup = &markup[piece.len()..];
        parser.process(piece.into());
        let page = parser.tokenizer.sink.sink.0.borrow();
        let mut nodes = page.tree.nodes();
        let count = nodes.len();
        let depth = nodes.next_back().map_or(0, |node| node.ancestors().count());
        if count > MOST_NODES || depth > MOST_DEPTH {
            return false;
        }
    }
    true
}

fn is_shallow(page: &Html) -> bool {
    let mut pending = vec![(page.root_element(), 0, 0)];
    while let Some((element, depth, mut indents)) = pending.pop() {
        indents += usize::from(matches!(element.value().name(), "ul" | "ol" | "blockquote"));
        if depth > MOST_DEPTH || indents > MOST_INDENTS {
            return false;
        }
        pending.extend(
            element
                .child_elements()
                .map(|child| (child, depth + 1, indents)),
        );
    }
    true
}
