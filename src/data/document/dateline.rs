//! The date with which a press release or a news story opens.

use chrono::NaiveDate;

use super::head_of;
use crate::base::text::{dates, pattern};

/// Headlines and highlights may stand above the dateline.
const HEAD_BYTES: usize = 4 << 10;
const LONGEST_LEAD: usize = 80;
/// Less text than this after a date is a caption or the end of a range.
const SHORTEST_STORY: usize = 30;

/// The date in a line near the top, such as `NEW YORK, July 29, 2026` or `Published 29 July 2026`.
pub fn dateline(text: &str) -> Option<NaiveDate> {
    head_of(text, HEAD_BYTES).lines().find_map(date_in_line)
}

fn date_in_line(line: &str) -> Option<NaiveDate> {
    let date = pattern!(
        r"(?xi-u) \b (?: (?: mon | tues | wednes | thurs | fri | satur | sun ) day ,? \x20 )?
        (?: [a-z]{3,9} \.? \x20 [0-9]{1,2} (?: st | nd | rd | th )?    # July 29
          | [0-9]{1,2} (?: st | nd | rd | th )? \x20 [a-z]{3,9} \.?    # 29 July
        ) ,? \x20 (?: 19 | 20 ) [0-9]{2} \b"
    );
    let found = date.find(line)?;
    let lead = line[..found.start()].trim_start_matches(['#', '*', ' ']);
    let rest = line[found.end()..].trim();
    if lead.len() > LONGEST_LEAD || !(is_label(lead) || opens_story(lead, rest)) {
        return None;
    }
    dates::parse(found.as_str(), None).ok()
}

fn is_label(lead: &str) -> bool {
    let label = pattern!(
        r"(?xi) ^ (by \x20 .* \x20)?
        ( (first \x20)? published | posted | for \x20 immediate \x20 release )
        (\x20 on)? [:,\x20-]* $"
    );
    label.is_match(lead)
}

fn opens_story(lead: &str, rest: &str) -> bool {
    let story = pattern!(r"^(?:[-–—―:(/]|\. )\s*(.*)").captures(rest);
    let story = story.as_ref().map_or("", |found| &found[1]);
    if lead.is_empty() {
        return pattern!(r"(?i-u)\btoday\b|newswire|business wire").is_match(story);
    }
    let starts_with_capitals = pattern!(r"^(ST\. |[A-Z]{2,}[ ,–—-])").is_match(lead);
    let has_story = story.len() >= SHORTEST_STORY;
    is_place(lead) && (has_story || (starts_with_capitals && !rest.starts_with(',')))
}

/// Whether `lead` is names with capitals and then a comma or a dash, as `SAN JOSE, Calif. – ` is.
fn is_place(lead: &str) -> bool {
    let is_name = |word: &str| {
        word.starts_with(char::is_uppercase) || ["", "and", "de", "am", "upon"].contains(&word)
    };
    let names_an_event = pattern!(
        r"(?xi-u) \b
        ( meeting | conference | call | webcast | summit | event | date | deadline | due | notes?
        | maturity | end(s | ed | ing)? | quarter | year | report | results | earnings | dividend
        | balance | next | [a-z]* day
        ) \b"
    );
    let mut words = lead.split(|character: char| !character.is_alphanumeric());
    lead.starts_with(char::is_uppercase)
        && lead.trim_end().ends_with([',', '-', '–', '—', '―', ')'])
        && words.all(is_name)
        && !names_an_event.is_match(lead)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_dateline_is_read() {
        for line in [
            "NEW YORK, July 29, 2026",
            "NEW YORK, July 29, 2026 /PRNewswire/ -- Acme",
            "ST. LOUIS, Mo., Jul. 29, 2026 (GLOBE NEWSWIRE) -- Acme",
            "SAN JOSE, Calif. – July 29, 2026 – Acme",
            "DALLAS--(BUSINESS WIRE)--July 29, 2026--Acme",
            "LONDON, Wednesday, 29th July 2026: Acme",
            "Zürich, 29 July 2026 – Acme has bought a maker of anvils.",
            "July 29, 2026 — Acme today named a chair.",
            "Published: July 29, 2026 4:05 PM",
            "By Ann Lee | Posted on 29 July 2026",
        ] {
            let text = format!("# Acme grows\n\n{line}\n\nMore.");
            assert_eq!(dateline(&text), "2026-07-29".parse().ok(), "{line}");
        }
    }

    #[test]
    fn other_dates_are_not() {
        for line in [
            "July 29, 2026",
            "FOR THE FISCAL YEAR ENDED JULY 29, 2026",
            "ANNUAL MEETING, July 29, 2026",
            "Wednesday, July 29, 2026 – the day on which holders will vote",
            "Record Date – July 29, 2026 – for holders of the common stock",
            "Boston, July 29, 2026 – July 31, 2026",
            "The notes mature in New York, July 29, 2026.",
            "|NEW YORK, July 29, 2026|5|",
        ] {
            assert_eq!(dateline(line), None, "{line}");
        }
    }
}
