//! An answer's Markdown as a tree of harmless elements, which `assets/markdown.js` puts on the page.
//! HTML stays text, an image becomes a link, and only web and mail addresses are linked.

use std::ops::Range;

use pulldown_cmark::{Alignment, Event, Options, Parser, Tag};
use serde::Serialize;
use url::Url;

use super::formula::{self, Piece};

/// Deeper elements give up their content to their parent, since the tree is walked by recursion.
const DEEPEST: usize = 24;

#[derive(Debug, PartialEq, Serialize)]
#[serde(untagged)]
pub enum Node {
    Text(String),
    /// A figure, by its position in the list given, or the part of it on one side of some markup.
    Figure {
        figure: usize,
        text: String,
    },
    Element(Element),
}

#[derive(Debug, Default, PartialEq, Serialize)]
pub struct Element {
    tag: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    href: Option<String>,
    /// The first number of a list.
    #[serde(skip_serializing_if = "Option::is_none")]
    start: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    class: Option<&'static str>,
    children: Vec<Node>,
}

/// `figures` are ranges of characters in `source`, in order.
pub fn render(source: &str, figures: &[Range<usize>]) -> Vec<Node> {
    let offsets: Vec<usize> = source.char_indices().map(|(offset, _)| offset).collect();
    let offset = |character: usize| offsets.get(character).copied().unwrap_or(source.len());
    let formulas = formula::find(source);
    // Markdown has its own use for a formula's backslashes, so the parser sees only letters there.
    let mut masked = source.to_owned();
    for formula in &formulas {
        masked.replace_range(formula.clone(), &"x".repeat(formula.len()));
    }
    let mut tree = Tree {
        source,
        masked: &masked,
        formulas: &formulas,
        figures: Vec::from_iter(figures.iter().map(|it| offset(it.start)..offset(it.end))),
        open: vec![Element::default()],
        endings: Vec::new(),
        columns: Vec::new(),
    };
    // With strikethrough or formulas, the ~ and $ before figures would be taken for markup.
    for (event, range) in Parser::new_ext(&masked, Options::ENABLE_TABLES).into_offset_iter() {
        tree.add(event, range);
    }
    tree.open.swap_remove(0).children
}

struct Tree<'a> {
    source: &'a str,
    masked: &'a str,
    /// These and the figures are in bytes.
    formulas: &'a [Range<usize>],
    figures: Vec<Range<usize>>,
    /// The root, and then each element that has not ended.
    open: Vec<Element>,
    /// One for each tag that has not ended.
    endings: Vec<Ending>,
    /// Of the latest table.
    columns: Vec<Alignment>,
}

enum Ending {
    CloseElement,
    Write(&'static str),
}

impl Tree<'_> {
    fn add(&mut self, event: Event, range: Range<usize>) {
        match event {
            Event::Start(tag) => {
                let ending = self.start(tag, range.start);
                self.endings.push(ending);
            }
            Event::End(_) => self.end(),
            Event::Code(text) => {
                self.open_plain("code");
                self.add_text(&text, range);
                self.close();
            }
            // Models write it in cells, which have no other way to break a line.
            Event::InlineHtml(html) if matches!(&*html, "<br>" | "<br/>" | "<br />") => {
                self.add_empty("br");
            }
            Event::Text(text) | Event::Html(text) | Event::InlineHtml(text) => {
                self.add_text(&text, range);
            }
            Event::SoftBreak | Event::HardBreak => self.add_empty("br"),
            Event::Rule => self.add_empty("hr"),
            _ => {}
        }
    }

    fn start(&mut self, tag: Tag, at: usize) -> Ending {
        if let Some(operator) = self.operator(&tag, at) {
            self.write(operator);
            return Ending::Write(operator);
        }
        if let Tag::Table(columns) = &tag {
            self.columns.clone_from(columns);
        }
        self.open_within_depth(self.element(&tag))
    }

    fn open_within_depth(&mut self, element: Option<Element>) -> Ending {
        match element {
            Some(element) if self.open.len() <= DEEPEST => {
                self.open.push(element);
                Ending::CloseElement
            }
            _ => Ending::Write(""),
        }
    }

    fn end(&mut self) {
        match self.endings.pop() {
            Some(Ending::Write(text)) => self.write(text),
            Some(Ending::CloseElement) => self.close(),
            None => {}
        }
    }

    fn close(&mut self) {
        let element = self.open.pop().expect("an element was opened");
        self.children().push(Node::Element(element));
    }

    /// The asterisks of 2*3*4 are no emphasis: without them it would read 234.
    fn operator(&self, tag: &Tag, at: usize) -> Option<&'static str> {
        let asterisks = match tag {
            Tag::Emphasis => "*",
            Tag::Strong => "**",
            _ => return None,
        };
        let (before, after) = self.source.split_at(at);
        let ends_operand = |last: char| last.is_ascii_alphanumeric() || ")%".contains(last);
        (before.ends_with(ends_operand) && after.starts_with('*')).then_some(asterisks)
    }

    /// `None` where only the content is shown.
    fn element(&self, tag: &Tag) -> Option<Element> {
        let mut element = Element::default();
        element.tag = match tag {
            Tag::Paragraph | Tag::HtmlBlock => "p",
            // The page's own headings take the first two levels.
            Tag::Heading { level, .. } => ["h3", "h3", "h4", "h5", "h6", "h6"][*level as usize - 1],
            Tag::BlockQuote(_) => "blockquote",
            Tag::CodeBlock(_) => "pre",
            Tag::List(None) => "ul",
            Tag::List(start) => {
                element.start = *start;
                "ol"
            }
            Tag::Item => "li",
            Tag::Table(_) => "table",
            Tag::TableHead | Tag::TableRow => "tr",
            Tag::TableCell => return self.cell(),
            Tag::Emphasis => "em",
            Tag::Strong => "strong",
            Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. } => {
                element.href = Some(safe_address(dest_url)?);
                "a"
            }
            _ => return None,
        };
        Some(element)
    }

    fn cell(&self) -> Option<Element> {
        let [.., table, row] = self.open.as_slice() else {
            return None;
        };
        let is_header = table.children.is_empty();
        Some(Element {
            tag: if is_header { "th" } else { "td" },
            class: match self.columns.get(row.children.len()) {
                Some(Alignment::Right) => Some("right"),
                Some(Alignment::Center) => Some("center"),
                _ => None,
            },
            ..Element::default()
        })
    }

    /// Adds `text`, which was read from `range` of the source.
    fn add_text(&mut self, text: &str, range: Range<usize>) {
        // An entity such as &amp; is not written as it reads.
        let Some(inset) = self.masked[range.clone()].find(text) else {
            return self.write(text);
        };
        let mut at = range.start + inset;
        let end = at + text.len();
        let first = self.formulas.partition_point(|formula| formula.start < at);
        for formula in self.formulas[first..].iter().take_while(|it| it.end <= end) {
            self.add_source(at..formula.start);
            self.add_formula(formula);
            at = formula.end;
        }
        self.add_source(at..end);
    }

    fn add_formula(&mut self, formula: &Range<usize>) {
        for piece in formula::pieces(self.source, formula) {
            match piece {
                Piece::Source(range) => self.add_source(range),
                Piece::Symbol(symbol) => self.write(symbol),
                Piece::Open(tag, class) => {
                    let element = Element {
                        tag,
                        class,
                        ..Element::default()
                    };
                    let ending = self.open_within_depth(Some(element));
                    self.endings.push(ending);
                }
                Piece::Close => self.end(),
            }
        }
    }

    /// Adds a part of the source, with its figures set apart.
    fn add_source(&mut self, Range { start: mut at, end }: Range<usize>) {
        let source = self.source;
        let first = self.figures.partition_point(|figure| figure.end <= at);
        for figure in first..self.figures.len() {
            let span = self.figures[figure].clone();
            if span.start >= end {
                break;
            }
            let part = span.start.max(at)..span.end.min(end);
            if !part.is_empty() {
                self.write(&source[at..part.start]);
                at = part.end;
                self.write_figure(figure, &source[part]);
            }
        }
        self.write(&source[at..end]);
    }

    fn write_figure(&mut self, figure: usize, part: &str) {
        let children = self.children();
        match children.last_mut() {
            Some(Node::Figure { figure: last, text }) if *last == figure => text.push_str(part),
            _ => children.push(Node::Figure {
                figure,
                text: part.to_owned(),
            }),
        }
    }

    fn add_empty(&mut self, tag: &'static str) {
        self.open_plain(tag);
        self.close();
    }

    fn open_plain(&mut self, tag: &'static str) {
        self.open.push(Element {
            tag,
            ..Element::default()
        });
    }

    fn write(&mut self, text: &str) {
        let children = self.children();
        match children.last_mut() {
            Some(Node::Text(earlier)) => earlier.push_str(text),
            _ if text.is_empty() => {}
            _ => children.push(Node::Text(text.to_owned())),
        }
    }

    fn children(&mut self) -> &mut Vec<Node> {
        &mut self.open.last_mut().expect("the root stays open").children
    }
}

fn safe_address(address: &str) -> Option<String> {
    let url = Url::parse(address).ok()?;
    matches!(url.scheme(), "http" | "https" | "mailto").then(|| url.into())
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Elements as `tag(children)`, and figures as `{position:text}`.
    fn outline(nodes: &[Node]) -> String {
        let part = |node: &Node| match node {
            Node::Text(text) => text.clone(),
            Node::Figure { figure, text } => format!("{{{figure}:{text}}}"),
            Node::Element(element) => {
                let detail = element.href.as_deref().or(element.class);
                let detail = detail.map_or(String::new(), |detail| format!("[{detail}]"));
                format!("{}{detail}({})", element.tag, outline(&element.children))
            }
        };
        nodes.iter().map(part).collect()
    }

    fn rendered(source: &str, figures: &[&str]) -> String {
        let span = |figure: &&str| {
            let start = source[..source.find(figure).unwrap()].chars().count();
            start..start + figure.chars().count()
        };
        outline(&render(source, &Vec::from_iter(figures.iter().map(span))))
    }

    #[test]
    fn figures_keep_their_place_in_markup() {
        assert_eq!(
            rendered(
                "### 😀 é\n| a | b |\n|---|--:|\n| **$5** | 7% |",
                &["$5", "7%"]
            ),
            "h4(😀 é)table(tr(th(a)th[right](b))tr(td(strong({0:$5}))td[right]({1:7%})))"
        );
        assert_eq!(
            rendered(
                "R&amp;D \\$12 `3.5` **$4** billion",
                &["$12", "3.5", "$4** billion"]
            ),
            "p(R&D {0:$12} code({1:3.5}) strong({2:$4}){2: billion})"
        );
    }

    #[test]
    fn arithmetic_is_not_taken_for_markup() {
        for text in [
            "2*3*4",
            "1.1**2 + 1.2**3",
            "(1+r)*5*(2)",
            "~$5 to ~$6~",
            "a_1_b",
        ] {
            assert_eq!(rendered(text, &[]), format!("p({text})"));
        }
    }

    #[test]
    fn a_formula_is_set_with_its_figures_in_place() {
        assert_eq!(
            rendered(
                r"So $$\frac{\$3{,}257\text{M}}{2^{n}} \times 5\%$$.",
                &["$3{,}257", r"5\%"]
            ),
            "p(So span[formula](span[fraction](span({0:$3,257}M)/span(2sup(n))) × {1:5%}).)"
        );
        assert_eq!(
            rendered(r"\[\binom{4}{2}}}\mathbf{7\] $$5 or $$6", &[]),
            r"p(span[formula](\binom{4}{2}strong(7)) $$5 or $$6)"
        );
    }

    #[test]
    fn html_stays_text_and_only_safe_addresses_are_linked() {
        for (source, expected) in [
            ("<script>x</script>", "p(<script>x</script>)"),
            ("a <img src=x> b<br>c", "p(a <img src=x> bbr()c)"),
            ("[a](javascript:x) [b](JaVa&#x53;cript:x)", "p(a b)"),
            ("[a](data:text/html,x) [b](//host) [c](/api)", "p(a b c)"),
            ("![a](https://a.example/i)", "p(a[https://a.example/i](a))"),
        ] {
            assert_eq!(rendered(source, &[]), expected);
        }
    }

    #[test]
    fn deep_nesting_is_flattened_with_its_text_kept() {
        let outline = rendered(&format!("{} 42", ">".repeat(50_000)), &["42"]);
        assert_eq!(outline.matches("blockquote").count(), DEEPEST);
        assert!(outline.contains("{0:42}"));
    }
}
