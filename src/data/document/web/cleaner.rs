//! Reduces a web page's content to simple HTML, without what is hidden or only helps to navigate.

use scraper::{ElementRef, Node};
use url::Url;

use super::text_length;
use crate::base::text::{pattern, squeeze};
use crate::data::document::block::raised;
use crate::data::document::html::style::Style;
use crate::data::document::limits::Budget;
use crate::data::document::{ReadError, html};

/// Stands where a table will go. The page's own text is cleared of it.
pub const TABLE_MARK: char = '\u{f8f0}';

const NEVER_CONTENT: [&str; 10] = [
    "script", "style", "noscript", "template", "svg", "iframe", "button", "select", "nav", "dialog",
];

/// Writes the content again as simple HTML, with its tables set aside for our own table layout.
pub struct Cleaner<'a> {
    base: Option<&'a Url>,
    pub html: String,
    pub tables: Vec<String>,
    /// The length of the content's text.
    total: usize,
    budget: Budget,
}

impl<'a> Cleaner<'a> {
    pub fn clean(content: ElementRef, base: Option<&'a Url>) -> Result<Self, ReadError> {
        let mut cleaner = Self {
            base,
            html: String::new(),
            tables: Vec::new(),
            total: text_length(content),
            budget: Budget::default(),
        };
        cleaner.children(content)?;
        Ok(cleaner)
    }

    fn children(&mut self, parent: ElementRef) -> Result<(), ReadError> {
        for child in parent.children() {
            match (child.value(), ElementRef::wrap(child)) {
                (Node::Text(text), _) => self.text(text),
                (_, Some(element)) if !self.is_noise(element) => self.element(element)?,
                _ => {}
            }
        }
        Ok(())
    }

    fn text(&mut self, text: &str) {
        let visible = text
            .replace(['\u{200b}', '\u{feff}', '\u{ad}', TABLE_MARK], "")
            .replace('\u{a0}', " ");
        self.html.push_str(&htmlize::escape_text(visible));
    }

    fn element(&mut self, element: ElementRef) -> Result<(), ReadError> {
        let style = || element.attr("style").map(Style::parse).unwrap_or_default();
        match element.value().name() {
            "table" if !is_page_frame(element) => {
                let table = html::read(&element.html(), self.base, &mut self.budget)?;
                self.tables.push(table.text);
                self.html.push_str(&format!("<p>{TABLE_MARK}</p>"));
            }
            "span" if style().spaced => {
                self.text(" ");
                self.children(element)?;
                self.text(" ");
            }
            "span" if style().raised => self.raised_text(element),
            "sup" => self.raised_text(element),
            "br" => self.html.push_str("<br>"),
            "a" => self.link(element)?,
            name @ ("p" | "h1" | "h2" | "h3" | "h4" | "h5" | "h6" | "ul" | "ol" | "li" | "pre"
            | "blockquote") => self.block(name, element)?,
            "span" | "b" | "strong" | "i" | "em" | "u" | "font" | "small" | "abbr" | "time"
            | "sub" | "code" | "mark" | "data" | "ins" | "del" | "s" | "q" | "cite" | "label"
            | "var" | "bdi" | "big" | "nobr" | "tt" | "wbr" => self.children(element)?,
            name if name.contains(':') => self.children(element)?,
            _ => self.block("div", element)?,
        }
        Ok(())
    }

    fn raised_text(&mut self, element: ElementRef) {
        self.text(&raised(&element.text().collect::<String>()));
    }

    /// Writes the children of `element` inside a tag called `name`.
    fn block(&mut self, name: &str, element: ElementRef) -> Result<(), ReadError> {
        self.html.extend(["<", name, ">"]);
        self.children(element)?;
        self.html.extend(["</", name, ">"]);
        Ok(())
    }

    /// Keeps the address only of a link to a document, such as an earnings release.
    fn link(&mut self, link: ElementRef) -> Result<(), ReadError> {
        let documents = pattern!(r"(?i)\.(pdf|csv|txt)($|\?)|/Archives/edgar/|/static-files/");
        let href = link.attr("href").filter(|href| documents.is_match(href));
        let target = href.and_then(|href| Url::options().base_url(self.base).parse(href).ok());
        match target.filter(|url| url.scheme().starts_with("http")) {
            Some(url) => self.text(&format!(
                "[{}]({url})",
                squeeze(&link.text().collect::<String>())
            )),
            None => self.children(link)?,
        }
        Ok(())
    }

    fn is_noise(&self, element: ElementRef) -> bool {
        if is_hidden(element) || NEVER_CONTENT.contains(&element.value().name()) {
            return true;
        }
        // A wrapper called "with-sidebar" holds the content itself.
        is_boilerplate(element) && text_length(element) * 2 < self.total
    }
}

/// Whether a table lays out the whole page.
fn is_page_frame(table: ElementRef) -> bool {
    let mut inside = table.descendent_elements().skip(1);
    inside.any(|inner| matches!(inner.value().name(), "table" | "h1" | "nav"))
}

fn is_hidden(element: ElementRef) -> bool {
    let hides = |style| pattern!(r"(?i)display\s*:\s*none").is_match(style);
    element.attr("hidden").is_some() || element.attr("style").is_some_and(hides)
}

/// Whether an element's name or labels say that it is part of the site, and not of this page.
fn is_boilerplate(element: ElementRef) -> bool {
    let is_boilerplate_by_name = match element.value().name() {
        "footer" | "aside" => true,
        "header" => !element
            .descendent_elements()
            .any(|inner| inner.value().name() == "h1"),
        _ => false,
    };
    let keys = ["class", "id", "role"];
    let mut labels = keys.iter().filter_map(|key| element.attr(key));
    is_boilerplate_by_name || labels.any(is_boilerplate_label)
}

fn is_boilerplate_label(label: &str) -> bool {
    let whole_word = pattern!(
        r"(?ix) (^ | [\s_-])
        ( nav | navbar | navigation | menu | sidebar | footer | breadcrumbs?
        | cookies? | consent | advert\w* | newsletter | social | contentinfo | complementary
        | (related | recommended | trending | popular) [_-]* (posts | articles | stories | news)
        ) ($ | [\s_-])"
    );
    whole_word.is_match(label)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn boilerplate_is_known_by_whole_words() {
        for label in ["nav", "site-Footer wide", "cookie_banner", "advertisement"] {
            assert!(is_boilerplate_label(label), "{label}");
        }
        for label in ["navy", "submenus", "content"] {
            assert!(!is_boilerplate_label(label), "{label}");
        }
    }
}
