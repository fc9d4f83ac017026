//! When a web page says that it was published.

use chrono::NaiveDate;
use scraper::{ElementRef, Html};

use super::select;
use crate::base::text::dates::{self, Order};
use crate::base::text::pattern;

/// The date that the page gives for itself.
pub fn published(page: &Html) -> Option<NaiveDate> {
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
