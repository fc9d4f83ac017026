//! Cuts the later items of RSS and Atom feeds and of site maps.
//!
//! It works on bytes and needs no well-formed XML, so what stays is exactly as it was sent.

use std::sync::LazyLock;

use chrono::NaiveDate;
use regex::bytes::{Captures, Regex};

use super::Cut;
use super::days::Notation;

/// How far into a document its root element is looked for.
const HEAD_BYTES: usize = 4 << 10;

static ROOT: LazyLock<Regex> = LazyLock::new(|| {
    compile(
        r"(?xs-u) ^ ( \s | <\? .*? \?> | <!-- .*? --> | <!DOCTYPE [^>]* > )*
        < ( rss | feed | rdf:RDF | urlset ) [\s>]",
    )
});

/// A download that was cut short leaves its last item open.
static ITEM: LazyLock<Regex> = LazyLock::new(|| {
    compile(
        r"(?xs-u) < ( item | entry ) [\s>] .*? ( </ ( item | entry ) \s* > | \z )
        | <url> \s* <loc> .*? ( </url> | \z )",
    )
});

static DATE: LazyLock<Regex> = LazyLock::new(|| {
    compile(
        r"(?xi-u) < ( \w+ : )?
        ( pubDate | published | updated | modified | issued | date | lastBuildDate | lastmod
        | publication_date | filing-?date
        ) ( \s [^>]* )? >
        \s* ( <!\[CDATA\[ )? (?<day> [^<\]]* ) ( \]\]> )? \s* </ [^>]* >",
    )
});

fn compile(source: &str) -> Regex {
    Regex::new(source).expect("a valid pattern")
}

/// `bytes` without the items that were published or changed after `as_of`, if they are a feed.
pub fn cut(bytes: &[u8], as_of: NaiveDate) -> Option<Cut> {
    if !ROOT.is_match(&bytes[..bytes.len().min(HEAD_BYTES)]) {
        return None;
    }
    let is_later = |day: Option<NaiveDate>| day.is_some_and(|day| day > as_of);
    let mut is_complete = ITEM.is_match(bytes);
    let items = ITEM.replace_all(bytes, |item: &Captures| {
        let days = DATE.captures_iter(&item[0]);
        let latest = days.filter_map(|date| day_of(&date)).max();
        is_complete &= latest.is_some();
        kept_unless(is_later(latest), item)
    });
    // The feed's own date is that of its latest item.
    let left = DATE.replace_all(&items, |date: &Captures| {
        kept_unless(is_later(day_of(date)), date)
    });
    Some(Cut {
        bytes: Some(left.into_owned()),
        is_complete,
    })
}

fn day_of(date: &Captures) -> Option<NaiveDate> {
    Notation::default().latest_day(str::from_utf8(&date["day"]).ok()?.trim())
}

fn kept_unless(is_later: bool, found: &Captures) -> Vec<u8> {
    if is_later {
        Vec::new()
    } else {
        found[0].to_vec()
    }
}
