//! What an analyst calls a filing, such as "HubSpot Q2 2025 10-Q", though its text may never say so.

use chrono::{Datelike, Days, NaiveDate};

use super::manifest::About;
use crate::base::text::{dates, pattern, simplify};

/// How many bytes at the start of a filing hold its cover.
const COVER_BYTES: usize = 4_000;
const ORDINALS: [&str; 4] = ["first", "second", "third", "fourth"];

/// A filing's form and period, from the manifest or else from its cover.
pub struct Cover<'a> {
    about: &'a About,
    form: Option<&'a str>,
    period: Option<NaiveDate>,
}

impl<'a> Cover<'a> {
    pub fn of(about: &'a About, text: &'a str) -> Self {
        let head = &text[..text.floor_char_boundary(COVER_BYTES)];
        let printed = |pattern: &regex::Regex| Some(pattern.captures(head)?.get(1)?.as_str());
        let form = || printed(pattern!(r"(?i-u)\bform\s+(10-[KQ]|20-F)\b"));
        let period = || {
            printed(pattern!(
                r"(?i-u)(?:quarterly period|fiscal year) ended:?\s+([a-z]+ [0-9]+, ?[0-9]{4})"
            ))
        };
        let period = about.period.as_deref().or_else(period);
        Self {
            about,
            form: about.form.as_deref().or_else(form),
            period: period.and_then(|day| dates::parse(day, None).ok()),
        }
    }

    fn is(&self, form: &str) -> bool {
        self.form.is_some_and(|own| simplify(own).starts_with(form))
    }

    /// Its names. `all` are the corpus's covers, which may show when the company's year ends.
    pub fn labels(&self, all: &[Cover]) -> Vec<String> {
        let about = self.about;
        let named = [&about.title, &about.company, &about.ticker, &about.period];
        let mut labels: Vec<String> = named.into_iter().flatten().cloned().collect();
        labels.push(about.file.clone());
        if let Some(form) = self.form {
            labels.push(format!("{form} {}", simplify(form)));
        }
        let Some(period) = self.period else {
            return labels;
        };
        let mut year = period.year();
        if self.is("10q") {
            let months = (month_of(period) + 11 - self.year_end(all)) % 12 + 1;
            let quarter = (months as usize).div_ceil(3);
            year =
                in_closing_month(period).year() + i32::from(month_of(period) > self.year_end(all));
            let ordinal = ORDINALS[quarter - 1];
            labels.push(format!(
                "Q{quarter} {year} {ordinal} quarter {year} quarterly report"
            ));
        } else if self.is("10k") || self.is("20f") {
            labels.push("annual report".to_owned());
        }
        labels.push(format!("FY{year} FY{:02} fiscal {year}", year % 100));
        labels
    }

    /// The month in which the company's year ends: December, unless its annual report says otherwise.
    fn year_end(&self, all: &[Cover]) -> u32 {
        let company = &self.about.company;
        let is_annual_report = |other: &&Cover| {
            company.is_some() && other.about.company == *company && other.is("10k")
        };
        let ends = all
            .iter()
            .filter(is_annual_report)
            .filter_map(|other| other.period);
        ends.max().map_or(12, month_of)
    }
}

/// A day in the month whose end is nearest, since a year of 52 weeks may end just after one.
fn in_closing_month(day: NaiveDate) -> NaiveDate {
    day.checked_sub_days(Days::new(15)).unwrap_or(day)
}

fn month_of(period_end: NaiveDate) -> u32 {
    in_closing_month(period_end).month()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_quarter_is_counted_from_the_end_of_the_companys_year() {
        let about = About {
            company: Some("Acme".into()),
            ..About::default()
        };
        for (year_end, period, expected) in [
            ("unknown", "June 30, 2025", "Q2 2025"),
            ("September 28, 2024", "March 29, 2025", "Q2 2025"),
            ("September 28, 2024", "December 28, 2024", "Q1 2025"),
            ("September 30, 2023", "July 1, 2023", "Q3 2023"),
            ("January 26, 2025", "October 26, 2025", "Q3 2026"),
        ] {
            let annual = format!("FORM 10-K\n\nFor the fiscal year ended {year_end}");
            let quarterly = format!("FORM 10-Q\n\nFor the quarterly period ended {period}");
            let labels = Cover::of(&about, &quarterly).labels(&[Cover::of(&about, &annual)]);
            assert!(labels.join(" ").contains(expected), "{labels:?}");
        }
    }
}
