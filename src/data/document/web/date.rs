//! When a web page says that it was published, and last changed.

use chrono::NaiveDate;
use scraper::{ElementRef, Html};
use serde_json::Value;

use super::{select, text_length};
use crate::base::text::dates::{self, Order};
use crate::base::text::pattern;
use crate::data::document::dateline::dateline;

/// A paragraph with more text than this is prose, whose dates are of what it tells.
const LONGEST_BYLINE: usize = 160;
/// Each level of stories and asides is measured, so deeper ones are not searched.
const MOST_NESTING: usize = 12;

/// The dates that a page gives for itself.
pub struct Dates {
    pub published: Option<NaiveDate>,
    pub changed: Option<NaiveDate>,
}

/// What a date on a page is the date of.
#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Published,
    Changed,
    /// A `<time>` in the content that does not say what it is.
    Unlabelled,
    /// Another story, which the page lists.
    Listed,
}

/// Where an element stands.
#[derive(Clone, Copy, Default)]
struct Place {
    is_in_content: bool,
    is_in_prose: bool,
    is_in_teaser: bool,
    nesting: usize,
}

impl Dates {
    /// `text` is the page's content as it was read.
    pub fn of(page: &Html, text: &str) -> Self {
        let mut found = marked_dates(page);
        for script in select(page, r#"script[type="application/ld+json"]"#) {
            found.extend(linked_dates(&script.text().collect::<String>()));
        }
        let all = |wanted: Kind| {
            let of_kind = found.iter().filter(move |(kind, _)| *kind == wanted);
            of_kind.map(|(_, date)| *date)
        };
        let published = all(Kind::Published)
            .next()
            .or_else(|| all(Kind::Unlabelled).next())
            .or_else(|| dateline(text));
        // A list of stories changes with each new one.
        let listed = all(Kind::Listed).max().filter(|_| published.is_none());
        Self {
            published,
            changed: all(Kind::Changed).max().max(listed),
        }
    }
}

/// The dates in the page's markup, in order, without those beside its content.
fn marked_dates(page: &Html) -> Vec<(Kind, NaiveDate)> {
    let total = text_length(page.root_element());
    let mut found = Vec::new();
    let mut pending = vec![(page.root_element(), Place::default())];
    while let Some((element, mut place)) = pending.pop() {
        let name = element.value().name();
        let is_aside = matches!(name, "aside" | "nav");
        let may_be_aside = is_labelled_as_aside(element);
        place.nesting += usize::from(is_aside || may_be_aside || matches!(name, "article" | "p"));
        // A wrapper called "with-sidebar" holds the story itself.
        let is_minor = || !has_headline(element) && text_length(element) * 2 < total;
        if place.nesting > MOST_NESTING
            || (is_aside && !has_headline(element))
            || (may_be_aside && is_minor())
        {
            continue;
        }
        place.is_in_content |= matches!(name, "main" | "article");
        place.is_in_prose |= name == "p" && text_length(element) > LONGEST_BYLINE;
        place.is_in_teaser |= name == "article" && is_minor();
        found.extend(marked_date(element, place));
        let children = element.children().rev().filter_map(ElementRef::wrap);
        pending.extend(children.map(|child| (child, place)));
    }
    found
}

fn has_headline(element: ElementRef) -> bool {
    let mut inside = element.descendent_elements();
    inside.any(|inner| inner.value().name() == "h1")
}

fn is_labelled_as_aside(element: ElementRef) -> bool {
    let aside = pattern!(
        r"(?ix) (^ | [\s_-])
        ( sidebar | complementary | navigation | related | recommended | trending | popular
        | comments?
        ) ($ | [\s_-])"
    );
    let mut labels = ["class", "id", "role"]
        .iter()
        .filter_map(|key| element.attr(key));
    !matches!(element.value().name(), "html" | "body") && labels.any(|label| aside.is_match(label))
}

/// The date in an element such as `<meta name="date" content="2025-07-01">` or `<time>`.
fn marked_date(element: ElementRef, place: Place) -> Option<(Kind, NaiveDate)> {
    let written = element.attr("content").or(element.attr("datetime"))?;
    let keys = ["property", "name", "itemprop"];
    let mut names = keys.iter().filter_map(|key| element.attr(key));
    let kind = names
        .find_map(kind_named)
        .or_else(|| kind_of_time(element, place))?;
    let kind = if place.is_in_teaser {
        Kind::Listed
    } else {
        kind
    };
    Some((kind, latest_reading(written)?))
}

fn kind_of_time(element: ElementRef, place: Place) -> Option<Kind> {
    if element.value().name() != "time" {
        return None;
    }
    if element.attr("pubdate").is_some() {
        return Some(Kind::Published);
    }
    let class = element.attr("class").unwrap_or("");
    let is_change = pattern!(r"(?i)updated|modified").is_match(class) && !class.contains("publish");
    let kind = if is_change {
        Kind::Changed
    } else {
        Kind::Unlabelled
    };
    (place.is_in_content && !place.is_in_prose).then_some(kind)
}

fn kind_named(name: &str) -> Option<Kind> {
    let published = pattern!(
        r"(?ix) ^
        ( (article | og) :published (_time)?   # Open Graph
        | datepublished                        # schema.org
        | pub (lish (ed)? )? [-_]? date
        | date
        | dc (terms)? \. (date | issued)       # Dublin Core
        | parsely-pub-date
        ) $"
    );
    let changed = pattern!(
        r"(?ix) ^
        ( (article | og) : (modified | updated) (_time)?
        | datemodified
        | last [-_]? (modified | updated) ([-_]? date)?
        | dc (terms)? \. (date \.)? modified
        ) $"
    );
    if published.is_match(name) {
        Some(Kind::Published)
    } else {
        changed.is_match(name).then_some(Kind::Changed)
    }
}

/// The dates in a script of JSON-LD.
fn linked_dates(script: &str) -> Vec<(Kind, NaiveDate)> {
    let mut found = Vec::new();
    if let Ok(data) = serde_json::from_str(script) {
        add_linked_dates(&data, true, &mut found);
        return found;
    }
    // Many sites write JSON that is not valid. The page's own dates mostly come first.
    for (kind, field) in [
        (
            Kind::Published,
            pattern!(r#""datePublished"\s*:\s*"([^"]+)""#),
        ),
        (Kind::Changed, pattern!(r#""dateModified"\s*:\s*"([^"]+)""#)),
    ] {
        let date = field
            .captures(script)
            .and_then(|date| latest_reading(&date[1]));
        found.extend(date.map(|date| (kind, date)));
    }
    found
}

/// `is_own` says that `data` describes the page, and not something that the page refers to.
fn add_linked_dates(data: &Value, is_own: bool, found: &mut Vec<(Kind, NaiveDate)>) {
    for item in data.as_array().into_iter().flatten() {
        add_linked_dates(item, is_own, found);
    }
    let is_part = |kind: &str| matches!(kind, "WebSite" | "ImageObject" | "Comment");
    if data["@type"].as_str().is_some_and(is_part) {
        return;
    }
    for (name, value) in data.as_object().into_iter().flatten() {
        let date = || value.as_str().and_then(latest_reading);
        match (name.as_str(), is_own) {
            ("datePublished", true) => found.extend(date().map(|date| (Kind::Published, date))),
            ("dateModified", true) => found.extend(date().map(|date| (Kind::Changed, date))),
            ("datePublished", false) => found.extend(date().map(|date| (Kind::Listed, date))),
            ("@graph" | "mainEntity" | "mainEntityOfPage", _) => {
                add_linked_dates(value, is_own, found);
            }
            _ => add_linked_dates(value, false, found),
        }
    }
}

/// Of two readings the later is taken, so that a page from after the as-of date cannot slip
/// through.
fn latest_reading(date: &str) -> Option<NaiveDate> {
    [Order::MonthFirst, Order::DayFirst]
        .into_iter()
        .filter_map(|order| dates::parse(date, Some(order)).ok())
        .max()
}

#[cfg(test)]
mod tests {
    use super::*;

    const STORY: &str = "<p>Acme sold more anvils in the quarter than in any before it, and said \
        that it would open a second foundry to keep up with orders from the south-west, where \
        demand has doubled.</p>";

    /// The days of July 2025 on which `markup` was published and changed.
    fn days(markup: &str) -> (Option<u32>, Option<u32>) {
        let reading = super::super::read(&markup.replace("STORY", STORY), None).unwrap();
        let day = |date: NaiveDate| chrono::Datelike::day(&date);
        (reading.date.map(day), reading.changed.map(day))
    }

    #[test]
    fn a_change_is_told_from_publication() {
        for markup in [
            "<meta property=article:modified_time content=2025-07-09>\
             <meta name=DC.date content=2025-07-01>STORY",
            "<main><time class=updated datetime=2025-07-09></time>\
             <time datetime=2025-07-01></time>STORY</main>",
            r#"<script type="application/ld+json">{"@graph": [
                {"@type": "WebSite", "dateModified": "2025-07-20"},
                {"itemListElement": [{"datePublished": "2025-07-21", "dateModified": "2025-07-22"}]},
                {"datePublished": "2025-07-01", "dateModified": "2025-07-09"}]}</script>STORY"#,
            r#"<script type="application/ld+json">
                {"datePublished": "2025-07-01", "dateModified": "2025-07-09",}</script>STORY"#,
        ] {
            assert_eq!(days(markup), (Some(1), Some(9)), "{markup}");
        }
    }

    #[test]
    fn the_dates_of_other_stories_do_not_date_a_page() {
        let time = "<time datetime=2025-07-20>Sunday</time>";
        for other in [
            format!("<aside>{time}</aside>"),
            format!("<nav>{time}</nav>"),
            format!("<div class=related-posts>{time}</div>"),
            format!("<article><h3>Other</h3>{time}</article>"),
            "<aside><meta itemprop=datePublished content=2025-07-20></aside>".to_owned(),
            STORY.replace("doubled", time),
        ] {
            let own = "<header><time datetime=2025-07-01>Tuesday</time></header>";
            let markup = format!("<main class=with-sidebar>{other}{own}STORY</main>");
            assert_eq!(days(&markup), (Some(1), None), "{other}");
        }
        assert_eq!(
            days(&format!("<main><aside>{time}</aside>STORY</main>")),
            (None, None)
        );
    }

    #[test]
    fn a_list_of_stories_changed_with_its_latest() {
        let teaser = |day| format!("<article><time datetime=2025-07-{day}></time>STORY</article>");
        let markup = format!("<main>{}{}{}</main>", teaser(11), teaser(20), teaser(12));
        assert_eq!(days(&markup), (None, Some(20)));
    }
}
