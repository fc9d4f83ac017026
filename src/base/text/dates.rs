//! Dates as people and spreadsheets write them.

use chrono::{DateTime, Days, Local, NaiveDate, NaiveDateTime, Utc};

use super::pattern;

/// Which of `03/04/2024`'s first two numbers is the month.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Order {
    MonthFirst,
    DayFirst,
}

/// The order that a column of dates proves, through a day above twelve.
pub fn order_of<'a>(column: impl IntoIterator<Item = &'a str>) -> Option<Order> {
    let mut proofs = column
        .into_iter()
        .filter_map(|text| Numbers::of(without_time(text))?.proved_order());
    let first = proofs.next()?;
    proofs.all(|proof| proof == first).then_some(first)
}

/// Reads a date, ignoring any time of day. One that could mean two days is an error unless `order` settles it.
pub fn parse(text: &str, order: Option<Order>) -> Result<NaiveDate, String> {
    let date = without_time(text);
    let unreadable = || format!("\"{}\" is not a date. Write it as YYYY-MM-DD", text.trim());
    if let Some(Numbers {
        first,
        second,
        year,
    }) = Numbers::of(date)
    {
        // With dots, the day comes first everywhere.
        let order = order.or(date.contains('.').then_some(Order::DayFirst));
        let month_first = NaiveDate::from_ymd_opt(year, first, second);
        let day_first = NaiveDate::from_ymd_opt(year, second, first);
        if let (None, Some(one), Some(other)) = (order, month_first, day_first)
            && one != other
        {
            return Err(format!(
                "\"{date}\" could be {one} or {other}. Write it as YYYY-MM-DD"
            ));
        }
        let day = match order {
            Some(Order::MonthFirst) => month_first,
            Some(Order::DayFirst) => day_first,
            None => month_first.or(day_first),
        };
        return day.ok_or_else(unreadable);
    }
    from_serial_number(date)
        .or_else(|| from_words(date))
        .ok_or_else(unreadable)
}

/// A spreadsheet's count of days.
fn from_serial_number(date: &str) -> Option<NaiveDate> {
    if !pattern!(r"^[2-6][0-9]{4}(\.\d+)?$").is_match(date) {
        return None;
    }
    Some(NaiveDate::from_ymd_opt(1899, 12, 30)? + Days::new(date[..5].parse().ok()?))
}

/// A date that starts with its year or names its month, so that its order is in no doubt.
fn from_words(date: &str) -> Option<NaiveDate> {
    let words = pattern!(r"(?i)^(mon|tue|wed|thu|fri|sat|sun)[a-z]*,? ").replace(date, "");
    let words = pattern!(r"(?i)(\d)(st|nd|rd|th)\b").replace(&words, "$1");
    let words = pattern!(r"(?i)\bsept\b").replace(&words, "Sep");
    let words = pattern!(r"[\s,./-]+").replace_all(&words, " ");
    let formats: &[&str] = if pattern!(r"^\d{8}$").is_match(&words) {
        &["%Y%m%d"]
    } else if words.split(' ').count() != 3 {
        &[]
    } else if pattern!(r"^\d{4} ").is_match(&words) {
        &["%Y %m %d", "%Y %B %d"]
    } else if pattern!(r" \d{4}$").is_match(&words) {
        &["%B %d %Y", "%d %B %Y"]
    } else {
        &["%d %B %y"]
    };
    formats
        .iter()
        .find_map(|format| NaiveDate::parse_from_str(&words, format).ok())
}

/// The earlier of today's dates here and in UTC. Nothing that exists is after an as-of date from
/// this day on.
pub fn today() -> NaiveDate {
    Local::now().date_naive().min(Utc::now().date_naive())
}

/// The clock's time in a named zone at a Unix time. A zone that is unknown counts as UTC.
pub fn local_time(seconds: i64, zone: &str) -> Option<NaiveDateTime> {
    let zone = jiff::tz::TimeZone::get(zone).unwrap_or(jiff::tz::TimeZone::UTC);
    let offset = zone
        .to_offset(jiff::Timestamp::from_second(seconds).ok()?)
        .seconds();
    Some(DateTime::from_timestamp(seconds + i64::from(offset), 0)?.naive_utc())
}

fn without_time(text: &str) -> &str {
    let text = text.trim().trim_start_matches('\'');
    pattern!(r"(?i)(T|,?\s+(at\s+)?)\d{1,2}:\d\d")
        .find(text)
        .map_or(text, |time| &text[..time.start()])
}

/// The parts of a date that ends with its year, such as `3/4/2024` or `03.04.24`.
struct Numbers {
    first: u32,
    second: u32,
    year: i32,
}

impl Numbers {
    fn of(text: &str) -> Option<Self> {
        let date = pattern!(r"^([0-9]{1,2})[/.-]([0-9]{1,2})[/.-]([0-9]{4}|[0-9]{2})$");
        let (_, [first, second, year]) = date.captures(text)?.extract();
        let year = match year.parse().ok()? {
            short @ 0..69 => short + 2000,
            short @ 69..100 => short + 1900,
            year => year,
        };
        Some(Self {
            first: first.parse().ok()?,
            second: second.parse().ok()?,
            year,
        })
    }

    fn proved_order(&self) -> Option<Order> {
        match (self.first, self.second) {
            (13.., ..=12) => Some(Order::DayFirst),
            (..=12, 13..) => Some(Order::MonthFirst),
            _ => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spellings_of_one_day_agree() {
        let spellings = "2024-03-15|2024/3/15|20240315|3/15/2024|15/03/2024|15.03.24|\
            March 15, 2024|15-Mar-24|45366|Friday, March 15th, 2024|\
            2024-03-15T00:00:00.000Z|2024-03-15 23:00:00-05:00|3/15/24 4:00 PM";
        for text in spellings.split('|') {
            assert_eq!(
                parse(text, None).map(|date| date.to_string()),
                Ok("2024-03-15".into()),
                "{text}"
            );
        }
    }

    #[test]
    fn an_ambiguous_date_needs_its_column() {
        assert!(
            parse("03/04/2024", None)
                .unwrap_err()
                .contains("could be 2024-03-04 or 2024-04-03")
        );
        let order = order_of(["03/04/2024", "25/04/2024"]);
        assert_eq!(
            parse("03/04/2024", order).unwrap().to_string(),
            "2024-04-03"
        );
        assert!(parse("2024-02-30", None).is_err());
        assert!(parse("March 2024", None).is_err());
    }
}
