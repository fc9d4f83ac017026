//! What a web address says of when its page was published.

use chrono::{Datelike, Days, NaiveDate};
use url::Url;

use crate::base::text::{dates, pattern};

/// The day in a news address such as `/2025/03/14/story` or `/story-2025-03-14/`.
pub(super) fn published(url: &Url) -> Option<NaiveDate> {
    let path = dated_path(url)?;
    day_in_folders(&path).or_else(|| {
        let (before, day) = day_in_name(&path)?;
        let tells_of_the_past = pattern!(r"(\bend(ed|ing)|\bas.of|minutes)[-_/]?$");
        (!tells_of_the_past.is_match(before)).then_some(day)
    })
}

/// Whether an address shows that its page did not exist on `as_of`.
pub(super) fn is_after(url: &Url, as_of: NaiveDate) -> bool {
    let Some(path) = dated_path(url) else {
        return false;
    };
    // A day in the folders is the page's own, whatever its name goes on to mention.
    let earliest = day_in_folders(&path).or_else(|| {
        let named = day_in_name(&path).map(|(_, day)| day);
        let started = start_of_month(&path).or_else(|| start_of_year(&path));
        named.max(day_in_file_name(&path)).max(started)
    });
    earliest.is_some_and(|day| day > as_of)
}

/// The numbers in a filing's path are of its company and its period, so it has none.
fn dated_path(url: &Url) -> Option<String> {
    let path = url.path().to_lowercase();
    (!path.contains("/edgar/data/")).then_some(path)
}

fn day_in_folders(path: &str) -> Option<NaiveDate> {
    let folders = pattern!(
        r"(?x) / (?:
            (?<parted> 20[0-9]{2} / (?: [01]?[0-9] | [a-z]{3} ) / [0-3]?[0-9] ) (?: / | $ )
          | (?<joined> 20[0-9]{6} ) (?: [0-9]{6} [a-z_]* )? /  # /20250314093000/
        )"
    );
    let found = folders.captures(path)?;
    let day = found.name("parted").or(found.name("joined"))?;
    dates::parse(day.as_str(), None).ok()
}

/// A day that stands among words and is not fixed in advance, with all that comes before it.
fn day_in_name(path: &str) -> Option<(&str, NaiveDate)> {
    let named = pattern!(
        r"(?x)
          [-/_,] (?<parted> 20[0-9]{2} - [01][0-9] - [0-3][0-9] ) \b
        | [a-z] (?<joined> 20[0-9]{6} ) (?: [a-z] [0-9]? )? \. [a-z]+ $  # monetary20250314a.htm"
    );
    named.captures_iter(path).find_map(|found| {
        let written = found.name("parted").or(found.name("joined"))?;
        let before = &path[..written.start()];
        Some((before, day_that_has_come(before, written.as_str())?))
    })
}

/// The day in `/acme-20250314.pdf`. It may be the end of a period, so the page can be later.
fn day_in_file_name(path: &str) -> Option<NaiveDate> {
    let file = pattern!(r"[-/_](20[0-9]{6})(?:[-_][^/]*)?\.[a-z]+$");
    let written = file.captures(path)?.get(1)?;
    day_that_has_come(&path[..written.start()], written.as_str())
}

/// The day that is `written`, unless it is one that a page can name in advance.
fn day_that_has_come(before: &str, written: &str) -> Option<NaiveDate> {
    let is_scheduled = pattern!(
        r"(?x) [-/_]
        ( due | matur[a-z]+ | expir[a-z]+ | exp | payable | callable | redeemable | deadline
        | effective | scheduled | until | through | by | calendar | options?
        ) ( [-_] (on | for | date) )? [-_/]? $"
    );
    let day = dates::parse(written, None).ok()?;
    // It is already tomorrow somewhere.
    (day <= dates::today() + Days::new(1) && !is_scheduled.is_match(before)).then_some(day)
}

/// For `/2025/03/story` and `/2025-03/story`.
fn start_of_month(path: &str) -> Option<NaiveDate> {
    let found = pattern!(r"/(20[0-9]{2})[-/]([01][0-9])/").captures(path)?;
    let first = format!("{}-{}-01", &found[1], &found[2]).parse().ok()?;
    (!is_in_folder_of_plans(path)).then_some(first)
}

/// For `/2025/story`.
fn start_of_year(path: &str) -> Option<NaiveDate> {
    let year: i32 = pattern!(r"/(20[0-9]{2})/").captures(path)?[1]
        .parse()
        .ok()?;
    // A number well past this year is an id or a target.
    if year > dates::today().year() + 1 || is_in_folder_of_plans(path) {
        return None;
    }
    // Companies file their results by fiscal year, which can start in the year before.
    let fiscal_folder = pattern!(
        r"(?x) [-/_]
        ( financials? | earnings | results | quarterly | fiscal | fy | q[1-4] | [1-4]q )
        ( [-_] [^/]* )? /"
    );
    NaiveDate::from_ymd_opt(year - i32::from(fiscal_folder.is_match(path)), 1, 1)
}

fn is_in_folder_of_plans(path: &str) -> bool {
    let plans = pattern!(r"[-/_](calendar|holiday|schedule|outlook|forecast|budget)s?/20[0-9]{2}");
    plans.is_match(path)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn url(path: &str) -> Url {
        format!("https://news.example/{path}").parse().unwrap()
    }

    #[test]
    fn a_date_is_read_from_the_path_alone() {
        let day = NaiveDate::from_ymd_opt(2025, 3, 14);
        for (path, expected) in [
            ("2025/3/14/story", day),
            ("business/2025/mar/14/story", day),
            ("story-2025-03-14", day),
            ("news/wire,2025-03-14:story", day),
            ("20250314/story", day),
            ("web/20250314093000id_/story", day),
            ("pressreleases/monetary20250314a.htm", day),
            ("files/monetary20250314a1.pdf", day),
            ("notes-due-2025-09-15-priced-2025-03-14", day),
            ("2025/03/story", None),
            ("story?from=/2025/03/14/", None),
            ("notes-due-2025-03-14", None),
            ("quarter-ended-2025-03-14", None),
            ("fomcminutes20250314.htm", None),
            ("acme-20250314.htm", None),
        ] {
            assert_eq!(published(&url(path)), expected, "{path}");
        }
    }

    #[test]
    fn only_what_cannot_have_existed_is_later() {
        let as_of = "2025-06-30".parse().unwrap();
        for path in [
            "2026/story",
            "2026/acme-q1-earnings",
            "2025/07/story",
            "files/2025-07/release.pdf",
            "pressreleases/monetary20250730a.htm",
            "fomcminutes20250730.htm",
            "acme-20250927.htm",
            "quarter-ended-2025-09-30",
        ] {
            assert!(is_after(&url(path), as_of), "{path}");
        }
        for path in [
            "2025/story",
            "2025/06/story",
            "2025/06/30/vote-set-for-2025-09-01",
            "notes-due-2030-05-15",
            "bonds/maturing-on-2026-05-15/",
            "bonds/acme-5-25-2099-05-15",
            "files/doc_financials/2026/q1/release.pdf",
            "market-holidays/2026/",
            "item/2087/story",
            "outlook-for-2026",
            "business-20251103",
            "Archives/edgar/data/2026/000000202625000001/a20251231.htm",
        ] {
            assert!(!is_after(&url(path), as_of), "{path}");
        }
    }
}
