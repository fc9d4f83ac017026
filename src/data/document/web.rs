//! General web pages: the main content, without the menus.

use chrono::NaiveDate;
use scraper::{ElementRef, Html, Node, Selector};
use url::Url;

use super::block::raised;
use super::html::style::Style;
use super::{ReadError, Reading, head_of, html};
use crate::base::text::dates::{self, Order};
use crate::base::text::{light_pattern, pattern, squeeze};

/// Past these a tree costs too much, and the streaming reader takes the page.
const MOST_BYTES: usize = 8 << 20;
const MOST_DEPTH: usize = 1_000;

/// Stands where a table will go. The page's own text is cleared of it.
const TABLE_MARK: char = '\u{f8f0}';

/// Whether markup is a page of a web site, and not a filing.
pub fn is_page(markup: &str) -> bool {
    let head = head_of(markup, 512 << 10);
    let is_filing = light_pattern!(r"(?i-u)xmlns:ix|<title>\s*EDGAR Filing Documents")
        .is_match(head_of(head, 8 << 10));
    if is_filing {
        return false;
    }
    let marks = pattern!(
        r#"(?i-u)<(nav|main|article|header|footer|aside)[\s>]|<meta (property|name)=["']?(og:|article:|viewport|date)|(published|pub(lish)?[-_]?date)[\w]*["']|ld\+json|(class|id|role)=["']?(nav|menu|sidebar)"#
    );
    marks.is_match(head)
}

pub fn read(markup: &str, base: Option<&Url>) -> Result<Reading, ReadError> {
    if markup.len() > MOST_BYTES || html::depth(markup) > MOST_DEPTH {
        let date = published(&Html::parse_document(head_of(markup, 32 << 10)));
        return Ok(Reading {
            date,
            ..html::read(markup, base)?
        });
    }
    let page = Html::parse_document(markup);
    let title = select(&page, "title")
        .next()
        .map(|title| squeeze(&title.text().collect::<String>()));
    let content = main_content(&page);
    let mut cleaner = Cleaner {
        base,
        html: String::new(),
        tables: Vec::new(),
        total: text_length(content),
    };
    cleaner.children(content)?;
    let rendered = html2text::config::plain_no_decorate()
        .allow_width_overflow()
        .string_from_read(cleaner.html.as_bytes(), 1 << 20)
        .map_err(|error| ReadError(format!("the page cannot be rendered: {error}")))?;
    let mut text = String::new();
    let mut tables = cleaner.tables.into_iter();
    for line in rendered.lines() {
        let line = line.trim_end();
        if line.contains(TABLE_MARK) {
            text.extend(
                tables
                    .by_ref()
                    .take(line.matches(TABLE_MARK).count())
                    .map(|table| format!("\n{table}\n\n")),
            );
        } else {
            text.extend([if line.starts_with('|') { "\\" } else { "" }, line, "\n"]);
        }
    }
    let text = pattern!(r"\n{3,}")
        .replace_all(text.trim(), "\n\n")
        .into_owned();
    Ok(Reading {
        text,
        title: title.filter(|title| !title.is_empty()),
        date: published(&page),
    })
}

fn select<'a>(page: &'a Html, selector: &str) -> impl Iterator<Item = ElementRef<'a>> + use<'a> {
    page.select(&Selector::parse(selector).expect("a valid selector"))
        .collect::<Vec<_>>()
        .into_iter()
}

fn text_length(element: ElementRef) -> usize {
    let is_code = |name: &str| matches!(name, "script" | "style" | "noscript" | "template");
    let texts = element
        .descendants()
        .filter_map(|node| Some((node.value().as_text()?, node.parent()?)));
    let visible = texts.filter(|(_, parent)| {
        !parent
            .value()
            .as_element()
            .is_some_and(|parent| is_code(parent.name()))
    });
    visible.map(|(text, _)| text.trim().len()).sum()
}

/// The element that the page marks as its content, if it holds a fair share of the text.
fn main_content(page: &Html) -> ElementRef<'_> {
    let body = select(page, "body").next().unwrap_or(page.root_element());
    let total = text_length(body);
    let largest = |selector| {
        select(page, selector)
            .take(50)
            .map(|found| (text_length(found), found))
            .max_by_key(|found| found.0)
    };
    let main = largest("main, [role=main]").filter(|(length, _)| length * 5 >= total);
    let within = main.map_or(total, |(length, _)| length);
    let article = largest("article").filter(|(length, _)| length * 5 >= within * 4);
    main.or(article).map_or(body, |(_, element)| element)
}

/// The date that the page gives for itself.
fn published(page: &Html) -> Option<NaiveDate> {
    let names = pattern!(
        r"(?i)^((article|og):published(_time)?|datepublished|pub(lish(ed)?)?[-_]?date|date|dc(terms)?\.(date|issued)|parsely-pub-date)$"
    );
    let named = |meta: &ElementRef| {
        ["property", "name", "itemprop"]
            .iter()
            .filter_map(|key| meta.attr(key))
            .any(|name| names.is_match(name))
    };
    let stated = select(page, "meta, [itemprop][content]")
        .filter(named)
        .filter_map(|meta| meta.attr("content").map(str::to_owned));
    let linked = select(page, r#"script[type="application/ld+json"]"#).filter_map(|script| {
        let data: String = script.text().collect();
        pattern!(r#""datePublished"\s*:\s*"([^"]+)""#)
            .captures(&data)
            .map(|found| found[1].to_owned())
    });
    let times = select(
        page,
        "time[pubdate], time[itemprop=datePublished], article time[datetime], main time[datetime]",
    );
    let timed = times.filter_map(|time| time.attr("datetime").map(str::to_owned));
    // Of two readings the later is taken, so that a page from after the as-of date cannot slip through.
    let latest = |date: String| {
        [Order::MonthFirst, Order::DayFirst]
            .into_iter()
            .filter_map(|order| dates::parse(&date, Some(order)).ok())
            .max()
    };
    stated.chain(linked).chain(timed).find_map(latest)
}

/// Writes the content again as simple HTML, with its tables set aside for our own table layout.
struct Cleaner<'a> {
    base: Option<&'a Url>,
    html: String,
    tables: Vec<String>,
    /// The length of the content's text.
    total: usize,
}

impl Cleaner<'_> {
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
