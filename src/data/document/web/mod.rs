//! General web pages: the main content, without the menus.

mod cleaner;
mod date;
mod noise;
mod sheet;
mod tree;

use scraper::{ElementRef, Html, Selector};
use url::Url;

use super::limits::Budget;
use super::{ReadError, Reading, head_of, html};
use crate::base::text::{any_case, pattern, squeeze};
use cleaner::{Cleaner, NUMBER_MARK, TABLE_MARK};
use date::Dates;
use sheet::Sheet;

/// How many elements of one kind are measured in the search for the main content.
const MOST_CANDIDATES: usize = 50;
/// So wide that no paragraph is wrapped.
const LINE_WIDTH: usize = 1 << 20;

/// Whether markup is a page of a web site, and not a filing.
pub fn is_page(markup: &str) -> bool {
    let head = head_of(markup, 512 << 10);
    let top = head_of(head, 8 << 10);
    let is_filing = any_case::contains(top, "xmlns:ix")
        || any_case::after_each(top, "<title>")
            .any(|title| any_case::starts_with(title.trim_ascii_start(), "EDGAR Filing Documents"));
    if is_filing {
        return false;
    }
    let signs_of_a_site = pattern!(
        r#"(?ix-u)
          < (nav | main | article | header | footer | aside) [\s>]
        | <meta \x20 (property | name) = ["']? (og: | article: | viewport | date)
        | (published | pub(lish)? [-_]? date) \w* ["']     # an attribute for the page's date
        | (modified_time | dateModified) ["']
        | ld\+json                                         # data for search engines
        | (class | id | role) = ["']? (nav | menu | sidebar)"#
    );
    signs_of_a_site.is_match(head)
}

pub fn read(markup: &str, base: Option<&Url>) -> Result<Reading, ReadError> {
    let Some(page) = tree::whole(markup) else {
        let reading = html::read(markup, base, &mut Budget::default())?;
        let dates = Dates::of(&tree::start(head_of(markup, 32 << 10)), &reading.text);
        return Ok(Reading {
            date: dates.published,
            changed: dates.changed,
            ..reading
        });
    };
    let title = select(&page, "title")
        .next()
        .map(|title| squeeze(&title.text().collect::<String>()));
    let text = render(main_content(&page), &Sheet::of(&page), base)?;
    let dates = Dates::of(&page, &text);
    Ok(Reading {
        text,
        title: title.filter(|title| !title.is_empty()),
        date: dates.published,
        changed: dates.changed,
    })
}

fn render(content: ElementRef, sheet: &Sheet, base: Option<&Url>) -> Result<String, ReadError> {
    let cleaned = Cleaner::clean(content, sheet, base)?;
    let rendered = html2text::config::plain_no_decorate()
        .allow_width_overflow()
        .string_from_read(cleaned.html.as_bytes(), LINE_WIDTH)
        .map_err(|error| ReadError(format!("the page cannot be rendered: {error}")))?;
    let rendered = rendered
        .replace(&format!("* {NUMBER_MARK}"), "")
        .replace(NUMBER_MARK, "");
    let mut text = String::new();
    let mut tables = cleaned.tables.into_iter();
    for line in rendered.lines().map(str::trim_end) {
        if line.contains(TABLE_MARK) {
            for table in tables.by_ref().take(line.matches(TABLE_MARK).count()) {
                text.extend(["\n", &table, "\n\n"]);
            }
            continue;
        }
        // Prose must not pass for a table.
        if line.starts_with('|') {
            text.push('\\');
        }
        text.extend([line, "\n"]);
    }
    let blank_lines = pattern!(r"\n{3,}");
    Ok(blank_lines.replace_all(text.trim(), "\n\n").into_owned())
}

fn select<'a>(page: &'a Html, selector: &str) -> impl Iterator<Item = ElementRef<'a>> + use<'a> {
    page.select(&Selector::parse(selector).expect("a valid selector"))
        .collect::<Vec<_>>()
        .into_iter()
}

/// The bytes of text in `element`, scripts and styles aside.
fn text_length(element: ElementRef) -> usize {
    let is_code = |element: ElementRef| {
        matches!(
            element.value().name(),
            "script" | "style" | "noscript" | "template"
        )
    };
    let mut length = 0;
    for node in element.descendants() {
        if let Some(text) = node.value().as_text()
            && !node
                .parent()
                .and_then(ElementRef::wrap)
                .is_some_and(is_code)
        {
            length += text.trim().len();
        }
    }
    length
}

/// The element that the page marks as its content, if it holds a fair share of the text.
fn main_content(page: &Html) -> ElementRef<'_> {
    let body = select(page, "body").next().unwrap_or(page.root_element());
    let total = text_length(body);
    // The element that matches with the most text, if that is enough fifths of the total.
    let largest = |selector, least_fifths: usize| {
        let candidates = select(page, selector).take(MOST_CANDIDATES);
        let measured = candidates.map(|element| (text_length(element), element));
        let (length, element) = measured.max_by_key(|(length, _)| *length)?;
        (length * 5 >= total * least_fifths).then_some(element)
    };
    largest("main, [role=main]", 1)
        .or_else(|| largest("article", 4))
        .unwrap_or(body)
}
