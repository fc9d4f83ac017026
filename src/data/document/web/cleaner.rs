//! Reduces a web page's content to simple HTML, without what is hidden or only helps to navigate.

use scraper::{ElementRef, Node};
use url::Url;

use super::sheet::Sheet;
use super::{noise, text_length};
use crate::base::text::{pattern, squeeze};
use crate::data::document::html::fonts::Font;
use crate::data::document::html::lists::{List, Numbering};
use crate::data::document::html::struck;
use crate::data::document::html::style::Style;
use crate::data::document::limits::Budget;
use crate::data::document::table::is_figure;
use crate::data::document::{ReadError, html, superscript};

/// Stands where a table will go. The page's own text is cleared of it.
pub const TABLE_MARK: char = '\u{f8f0}';
/// Stands before an item's number, which takes the place of the bullet that it is rendered with.
pub const NUMBER_MARK: char = '\u{f8f1}';

const NEVER_CONTENT: [&str; 10] = [
    "script", "style", "noscript", "template", "svg", "iframe", "button", "select", "nav", "dialog",
];

/// Writes the content again as simple HTML, with its tables set aside for our own table layout.
pub struct Cleaner<'a> {
    base: Option<&'a Url>,
    sheet: &'a Sheet,
    pub html: String,
    pub tables: Vec<String>,
    /// The length of the content's text.
    total: usize,
    budget: Budget,
    is_struck: bool,
    font: Font,
    lists: Vec<List>,
    /// The number of a list item that has no text yet.
    number: Option<String>,
}

impl<'a> Cleaner<'a> {
    pub fn clean(
        content: ElementRef,
        sheet: &'a Sheet,
        base: Option<&'a Url>,
    ) -> Result<Self, ReadError> {
        let mut cleaner = Self {
            base,
            sheet,
            html: String::new(),
            tables: Vec::new(),
            total: text_length(content),
            budget: Budget::default(),
            is_struck: false,
            font: Font::Text,
            lists: Vec::new(),
            number: None,
        };
        cleaner.children(content)?;
        Ok(cleaner)
    }

    fn children(&mut self, parent: ElementRef) -> Result<(), ReadError> {
        for child in parent.children() {
            match (child.value(), ElementRef::wrap(child)) {
                (Node::Text(text), _) => self.text(text),
                (_, Some(element)) => self.styled(element)?,
                _ => {}
            }
        }
        Ok(())
    }

    fn text(&mut self, text: &str) {
        let mut visible = self
            .font
            .shown(text)
            .replace(
                ['\u{200b}', '\u{feff}', '\u{ad}', TABLE_MARK, NUMBER_MARK],
                "",
            )
            .replace('\u{a0}', " ");
        if !visible.trim().is_empty() {
            self.write_number();
        }
        if self.is_struck {
            visible = struck::marked(&mut self.html, &visible);
        }
        self.html.push_str(&htmlize::escape_text(visible));
    }

    fn write_number(&mut self) {
        if let Some(number) = self.number.take() {
            self.html.push_str(&format!("{NUMBER_MARK}{number} "));
        }
    }

    /// Writes an element, unless it is noise, with the style that it hands down to its text.
    fn styled(&mut self, element: ElementRef) -> Result<(), ReadError> {
        let css = self.sheet.css(element);
        let style = Style::parse(&css);
        if self.is_noise(element, &css, &style) {
            return Ok(());
        }
        let was_struck = self.is_struck;
        let outer_font = self.font;
        self.is_struck |= style.struck || matches!(element.value().name(), "s" | "strike" | "del");
        let face = element.attr("face").map(Font::named);
        self.font = style.font.or(face).unwrap_or(outer_font);
        self.element(element, &style)?;
        self.is_struck = was_struck;
        self.font = outer_font;
        Ok(())
    }

    fn element(&mut self, element: ElementRef, style: &Style) -> Result<(), ReadError> {
        match element.value().name() {
            "table" if !is_page_frame(element) => self.table(element)?,
            "sup" => self.raised_text(element),
            "span" if style.spaced => {
                self.text(" ");
                self.children(element)?;
                self.text(" ");
            }
            "span" | "font" if style.raised => self.raised_text(element),
            "ol" | "ul" => self.list(element, style)?,
            "li" => self.item(element, style)?,
            "br" => self.html.push_str("<br>"),
            "a" => self.link(element)?,
            name @ ("p" | "h1" | "h2" | "h3" | "h4" | "h5" | "h6" | "pre" | "blockquote") => {
                self.block(name, element)?
            }
            "span" | "b" | "strong" | "i" | "em" | "u" | "font" | "small" | "abbr" | "time"
            | "sub" | "code" | "mark" | "data" | "ins" | "del" | "s" | "strike" | "q" | "cite"
            | "label" | "var" | "bdi" | "big" | "nobr" | "tt" | "wbr" => self.children(element)?,
            name if name.contains(':') => self.children(element)?,
            _ => self.block("div", element)?,
        }
        Ok(())
    }

    fn raised_text(&mut self, element: ElementRef) {
        let text = self.visible_text(element);
        let next = element
            .next_sibling()
            .and_then(|node| node.value().as_text());
        let is_numerator = text.trim().parse::<u8>().is_ok()
            && next.is_some_and(|next| next.starts_with(['/', '⁄']));
        if is_numerator {
            self.text(&format!(" {text}"));
        } else {
            self.text(&superscript::written(&self.html, &text));
        }
    }

    fn visible_text(&self, element: ElementRef) -> String {
        let mut text = String::new();
        for child in element.children() {
            match (child.value(), ElementRef::wrap(child)) {
                (Node::Text(own), _) => text.push_str(own),
                (_, Some(inner)) if !self.is_hidden(inner) => text += &self.visible_text(inner),
                _ => {}
            }
        }
        text
    }

    fn list(&mut self, list: ElementRef, style: &Style) -> Result<(), ReadError> {
        let mut numbering = numbering(list, style);
        if numbering.is_reversed && numbering.number.is_none() {
            numbering.number = i32::try_from(list.child_elements().count()).ok();
        }
        self.write_number();
        self.lists.push(List::new(list.value().name(), &numbering));
        self.block("ul", list)?;
        self.lists.pop();
        Ok(())
    }

    fn item(&mut self, item: ElementRef, style: &Style) -> Result<(), ReadError> {
        let list = self.lists.last_mut();
        self.number = list.and_then(|list| list.number(&numbering(item, style)));
        self.block("li", item)?;
        self.number = None;
        Ok(())
    }

    fn table(&mut self, table: ElementRef) -> Result<(), ReadError> {
        let mut markup = String::from(if self.is_struck { "<del>" } else { "" });
        self.write_markup(table, &self.sheet.css(table), &mut markup);
        let table = html::read(&markup, self.base, &mut self.budget)?;
        self.tables.push(table.text);
        self.write_number();
        self.html.push_str(&format!("<p>{TABLE_MARK}</p>"));
        Ok(())
    }

    /// Writes an element for the reader of tables, with what the page's style sheets say of it.
    fn write_markup(&self, element: ElementRef, css: &str, out: &mut String) {
        let name = element.value().name();
        out.extend(["<", name]);
        let own = element.value().attrs().filter(|(key, _)| *key != "style");
        for (key, value) in own.chain([("style", css)]) {
            out.extend([" ", key, "=\"", &htmlize::escape_attribute(value), "\""]);
        }
        out.push('>');
        for child in element.children() {
            match (child.value(), ElementRef::wrap(child)) {
                (Node::Text(text), _) => out.push_str(&htmlize::escape_text(&**text)),
                (_, Some(inner)) => self.write_inner_markup(inner, out),
                _ => {}
            }
        }
        if name != "br" {
            out.extend(["</", name, ">"]);
        }
    }

    fn write_inner_markup(&self, element: ElementRef, out: &mut String) {
        let mut css = self.sheet.css(element);
        let style = Style::parse(&css);
        if noise::is_hidden_by(&css, &style, element) {
            css.push_str(";visibility:hidden");
        } else if style.hidden && !noise::is_hidden_inline(element) {
            css.push_str(";display:initial");
        }
        self.write_markup(element, &css, out);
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
            Some(url) => self.text(&format!("[{}]({url})", squeeze(&self.visible_text(link)))),
            None => self.children(link)?,
        }
        Ok(())
    }

    fn is_hidden(&self, element: ElementRef) -> bool {
        let css = self.sheet.css(element);
        noise::is_hidden_inline(element) || noise::is_hidden_by(&css, &Style::parse(&css), element)
    }

    fn is_noise(&self, element: ElementRef, css: &str, style: &Style) -> bool {
        if noise::is_hidden_inline(element) || NEVER_CONTENT.contains(&element.value().name()) {
            return true;
        }
        // A wrapper that a script reveals, or one called "with-sidebar", holds the content itself.
        if noise::is_hidden_by(css, style, element) {
            return !is_wrapper(element) || text_length(element) * 10 < self.total * 9;
        }
        noise::is_boilerplate(element) && text_length(element) * 2 < self.total
    }
}

fn is_wrapper(element: ElementRef) -> bool {
    element.child_elements().next().is_some()
}

fn numbering(element: ElementRef, style: &Style) -> Numbering {
    let mut numbering = Numbering::styled(style.numerals);
    for (attribute, value) in element.value().attrs() {
        numbering.set(attribute, value);
    }
    numbering
}

/// Whether a table lays out the whole page. One with figures of its own may hold other tables.
fn is_page_frame(table: ElementRef) -> bool {
    let holds = |names: &[&str]| {
        let mut inside = table.descendent_elements().skip(1);
        inside.any(|inner| names.contains(&inner.value().name()))
    };
    let rows = table
        .child_elements()
        .flat_map(|group| group.child_elements());
    let mut cells = rows.flat_map(|row| row.child_elements());
    let holds_figure =
        |cell: ElementRef| is_figure(&squeeze(&cell.text().take(20).collect::<String>()));
    holds(&["h1", "nav"]) || (holds(&["table"]) && !cells.any(holds_figure))
}
