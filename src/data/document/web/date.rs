//! When a web page says that it was published.

use chrono::NaiveDate;
use scraper::{ElementRef, Html};

use super::select;
use crate::base::text::dates::{self, Order};
use crate::base::text::pattern;

/// The date that the page gives for itself.
pub fn published(page: &Html) -> Option<NaiveDate> {
    let stated = select(page, "meta, [itemprop][content]").filter_map(stated_date);
    let linked = select(page, r#"script[type="application/ld+json"]"#).filter_map(linked_date);
    let times = select(
        page,
        "time[pubdate], time[itemprop=datePublished], article time[datetime], main time[datetime]",
    );
    let timed = times.filter_map(|time| latest_reading(time.attr("datetime")?));
    stated.chain(linked).chain(timed).next()
}

/// The date in an element such as `<meta name="date" content="2025-07-01">`.
fn stated_date(element: ElementRef) -> Option<NaiveDate> {
    let keys = ["property", "name", "itemprop"];
    let mut names = keys.iter().filter_map(|key| element.attr(key));
    if !names.any(names_publication_date) {
        return None;
    }
    latest_reading(element.attr("content")?)
}

fn names_publication_date(name: &str) -> bool {
    let names = pattern!(
        r"(?ix) ^
        ( (article | og) :published (_time)?   # Open Graph
        | datepublished                        # schema.org
        | pub (lish (ed)? )? [-_]? date
        | date
        | dc (terms)? \. (date | issued)       # Dublin Core
        | parsely-pub-date
        ) $"
    );
    names.is_match(name)
}

/// The date in a script of JSON-LD.
fn linked_date(script: ElementRef) -> Option<NaiveDate> {
    let data: String = script.text().collect();
    let found = pattern!(r#""datePublished"\s*:\s*"([^"]+)""#).captures(&data)?;
    latest_reading(&found[1])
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

    #[test]
    fn only_the_date_of_publication_counts() {
        for name in [
            "article:published_time",
            "datePublished",
            "publish-date",
            "DC.date",
            "date",
        ] {
            assert!(names_publication_date(name), "{name}");
        }
        for name in ["article:modified_time", "dateModified", "update"] {
            assert!(!names_publication_date(name), "{name}");
        }
    }
}
