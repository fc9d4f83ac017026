//! The years and quarters that a text names.

use super::place::Place;

const BASES: [&str; 4] = ["from", "than", "over", "since"];
const ORDINALS: [&str; 4] = ["first", "second", "third", "fourth"];

#[derive(Default, Clone)]
pub struct Period {
    /// By their last two digits.
    years: Vec<u8>,
    quarters: Vec<u8>,
    /// It says "FY", "fiscal year" or "full year".
    is_whole_year: bool,
}

impl Period {
    pub fn of(text: &str) -> Self {
        let mut period = Self::default();
        let mention = phrase!(
            r"(?x)
              \b (?: from | than | over | since ) \x20 (?: (?: fiscal | Q[1-4] | FY ) \x20? )* 20[0-9]{2}
            | \b FY \x20? ['’]? (?: 20 )? [0-9]{2} [AE]? \b
            | \b 20 [0-9]{2} [AE]? \b | ['’] [0-9]{2} \b
            | \b Q[1-4] \b
            | \b (?i: (?: fiscal | full ) [\x20-] year )
            | \b (?i: (?: first | second | third | fourth ) [\x20-] quarter )"
        );
        for found in mention.find_iter(text) {
            // The base of a comparison is not the figure's own period.
            if BASES.iter().any(|word| found.as_str().starts_with(word)) {
                continue;
            }
            let written = found
                .as_str()
                .trim_end_matches(['A', 'E'])
                .to_ascii_lowercase();
            match written.as_bytes() {
                [b'q', number] => period.quarters.push(number - b'0'),
                [first, .., tens @ b'0'..=b'9', ones] => {
                    period.years.push((tens - b'0') * 10 + (ones - b'0'));
                    period.is_whole_year |= *first == b'f';
                }
                _ => match ORDINALS.iter().position(|it| written.starts_with(it)) {
                    Some(index) => period.quarters.push(index as u8 + 1),
                    None => period.is_whole_year = true,
                },
            }
        }
        // A year that ends in January or February is often named after the one before.
        if let [year] = period.years[..]
            && (text.contains("January") || text.contains("February"))
        {
            period.years.push(year.saturating_sub(1));
        }
        period
    }

    /// The period of a figure, by the nearest text that names a year.
    pub fn at(place: &Place) -> Self {
        // In "from $2M in 2023 to $3M in 2024", each year belongs to the figure before it.
        let attached = phrase!(
            r"(?x) ^ [\x20*]* (?: [a-z]+ \x20 ){0,2}? (?: (?: in | for | during ) \x20 | \( )
            (?: (?: the | fiscal | year | Q[1-4] | FY ) \x20? )* (?: 20 )? [0-9]{2} \b"
        );
        let attached = attached
            .find(place.after)
            .map_or("", |found| found.as_str());
        // A year beside an earlier figure is that figure's.
        let lead = Some(place.lead).filter(|lead| !lead.contains(['$', '€', '£', '%', '=']));
        let is_title = |line: &&str| line.starts_with('#') || line.trim_end().ends_with([':', '*']);
        let title = (place.headings.iter().copied().filter(is_title))
            .find(|title| Self::of(title).names_a_year());
        let scopes = [
            &[attached][..],
            &[place.before, place.after],
            &[place.row, place.column],
            &[lead.unwrap_or(""), place.corner],
            &[title.unwrap_or("")],
        ];
        scopes
            .iter()
            .map(|parts| Self::of(&parts.join("|")))
            .find(Self::names_a_year)
            .unwrap_or_default()
    }

    pub fn names_a_year(&self) -> bool {
        !self.years.is_empty()
    }

    /// Whether the two cannot be the same.
    pub fn differs(&self, other: &Self) -> bool {
        let are_apart = |ours: &[u8], theirs: &[u8]| {
            !ours.is_empty() && !theirs.is_empty() && !ours.iter().any(|it| theirs.contains(it))
        };
        let is_year_of_quarter = |year: &Self, quarter: &Self| {
            year.is_whole_year
                && year.quarters.is_empty()
                && !quarter.is_whole_year
                && !quarter.quarters.is_empty()
        };
        are_apart(&self.years, &other.years)
            || are_apart(&self.quarters, &other.quarters)
            || is_year_of_quarter(self, other)
            || is_year_of_quarter(other, self)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn periods_differ_only_where_they_cannot_be_the_same() {
        let cases = [
            ("FY24", "fiscal 2024", false),
            ("March 31, 2026", "Q1 2026", false),
            ("Q1 FY2025", "the first quarter of 2025", false),
            ("2024", "lately", false),
            ("2024", "up from fiscal 2023", false),
            ("the year to February 2, 2025", "fiscal 2024", false),
            ("2024", "FY2023A", true),
            ("Q1 2025", "second-quarter 2025", true),
            ("fiscal year 2025", "Q1 2025", true),
        ];
        for (ours, theirs, differ) in cases {
            assert_eq!(
                Period::of(ours).differs(&Period::of(theirs)),
                differ,
                "{ours}"
            );
        }
    }
}
