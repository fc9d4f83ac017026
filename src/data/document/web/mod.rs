//! General web pages: the main content, without the menus.

mod cleaner;
mod date;

use scraper::{ElementRef, Html, Selector};
use url::Url;

use super::{ReadError, Reading, head_of, html};
use crate::base::text::{light_pattern, pattern, squeeze};
use cleaner::{Cleaner, TABLE_MARK};
use date::published;

/// Past these a tree costs too much, and the streaming reader takes the page.
const MOST_BYTES: usize = 8 << 20;
const MOST_DEPTH: usize = 1_000;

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
