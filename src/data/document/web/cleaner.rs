//! Reduces a web page's content to simple HTML, without what is hidden or only helps to navigate.

use scraper::{ElementRef, Node};
use url::Url;

use super::text_length;
use crate::base::text::{pattern, squeeze};
use crate::data::document::block::raised;
use crate::data::document::html::style::Style;
use crate::data::document::{ReadError, html};

/// Stands where a table will go. The page's own text is cleared of it.
pub const TABLE_MARK: char = '\u{f8f0}';

/// Writes the content again as simple HTML, with its tables set aside for our own table layout.
pub struct Cleaner<'a> {
    pub base: Option<&'a Url>,
    pub html: String,
    pub tables: Vec<String>,
    /// The length of the content's text.
    pub total: usize,
}

impl Cleaner<'_> {
    pub fn children(&mut self, parent: ElementRef) -> Result<(), ReadError> {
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
        let is_page_frame = |table: ElementRef| {
            table
                .descendent_elements()
                .skip(1)
                .any(|inner| matches!(inner.value().name(), "table" | "h1" | "nav"))
        };
        let name = match element.value().name() {
            "table" if !is_page_frame(element) => {
                self.tables
                    .push(html::read(&element.html(), self.base)?.text);
                self.html.push_str(&format!("<p>{TABLE_MARK}</p>"));
                return Ok(());
            }
            "span"
                if element
                    .attr("style")
                    .is_some_and(|css| Style::parse(css).spaced) =>
            {
                self.text(" ");
                self.children(element)?;
                self.text(" ");
                return Ok(());
            }
            name if name == "sup"
                || (name == "span"
                    && element
                        .attr("style")
                        .is_some_and(|css| Style::parse(css).raised)) =>
            {
                self.text(&raised(&element.text().collect::<String>()));
                return Ok(());
            }
            "br" => {
                self.html.push_str("<br>");
                return Ok(());
            }
            "a" => return self.link(element),
            name @ ("p" | "h1" | "h2" | "h3" | "h4" | "h5" | "h6" | "ul" | "ol" | "li" | "pre"
            | "blockquote") => name,
            "span" | "b" | "strong" | "i" | "em" | "u" | "font" | "small" | "abbr" | "time"
            | "sub" | "code" | "mark" | "data" | "ins" | "del" | "s" | "q" | "cite" | "label"
            | "var" | "bdi" | "big" | "nobr" | "tt" | "wbr" => {
                return self.children(element);
            }
            name if name.contains(':') => return self.children(element),
            _ => "div",
        };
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
        let name = element.value().name();
        let never_text = [
            "script", "style", "noscript", "template", "svg", "iframe", "button", "select", "nav",
            "dialog",
        ];
        let unseen = element.attr("hidden").is_some()
            || element
                .attr("style")
                .is_some_and(|style| pattern!(r"(?i)display\s*:\s*none").is_match(style));
        if unseen || never_text.contains(&name) {
            return true;
        }
        let furniture = pattern!(
            r"(?i)(^|[\s_-])(nav|navbar|navigation|menu|sidebar|footer|breadcrumbs?|cookies?|consent|advert\w*|newsletter|social|contentinfo)($|[\s_-])"
        );
        let labelled = ["class", "id", "role"]
            .iter()
            .filter_map(|key| element.attr(key))
            .any(|label| furniture.is_match(label));
        let is_banner = name == "header"
            && !element
                .descendent_elements()
                .any(|inner| inner.value().name() == "h1");
        // A wrapper called "with-sidebar" holds the content itself.
        (labelled || is_banner || matches!(name, "footer" | "aside"))
            && text_length(element) * 2 < self.total
    }
}
