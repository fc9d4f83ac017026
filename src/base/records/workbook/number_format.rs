//! What a cell's number format adds to its meaning. A margin typed as 31.5% is stored as 0.315, and
//! one that shows as "39 million" may be stored as 39.
//!
//! A full formatter would also round, group and pad, which loses digits and depends on the locale.

use crate::base::text::pattern;

/// One of the parts of a format that semicolons divide.
#[derive(Default)]
struct Section {
    /// Whether the number meets the section's condition, such as `[>=1000]`, if it has one.
    meets_condition: Option<bool>,
    has_digits: bool,
    is_percent: bool,
    /// Each comma after the last digit divides by a thousand.
    thousands: i32,
    /// The text after the last digit.
    suffix: String,
}

/// `value` with all its digits, in the unit that the format `code` shows.
pub fn write(value: f64, code: &str) -> String {
    if code.is_empty() || code == "General" {
        return plain(value);
    }
    let sections = sections(code, value);
    let Some(section) = choose(&sections, value) else {
        return plain(value);
    };
    if section.is_percent {
        return percent(value);
    }
    match unit(&section.suffix) {
        Some(unit) if section.has_digits => plain(value / 1000_f64.powi(section.thousands)) + unit,
        _ => plain(value),
    }
}

pub fn percent(share: f64) -> String {
    plain(share * 100.0) + "%"
}

/// A spreadsheet shows 15 digits, which hides the error in a sum such as 0.1 + 0.2.
pub fn plain(value: f64) -> String {
    if value.fract() == 0.0 {
        return value.to_string();
    }
    let rounded: f64 = format!("{value:.14e}").parse().unwrap_or(value);
    rounded.to_string()
}

/// The unit that starts `suffix`, with any space before it, if it changes what a number means.
pub fn unit(suffix: &str) -> Option<&str> {
    let unit = pattern!(
        r"(?ix) ^ \)? (?<unit> \s?
            (?: % | ×
              | (?: x | bps? | pp | percent
                  | (?: thousand | million | billion | trillion ) s?
                  | k | m | mm | mn | b | bn | tn ) \b ) )"
    );
    Some(unit.captures(suffix)?.name("unit")?.as_str())
}

fn sections(code: &str, value: f64) -> Vec<Section> {
    let token = pattern!(
        r#"(?xs)
          " [^"]* "?       # quoted text
        | \[ [^\]]* \]     # a condition, a colour or a currency
        | [\\_*] .         # a character that is escaped, or that only pads
        | (?i: general )
        | ."#
    );
    let mut sections = Vec::new();
    let mut section = Section::default();
    for token in token.find_iter(code) {
        match token.as_str() {
            ";" => sections.push(std::mem::take(&mut section)),
            token => section.add(token, value),
        }
    }
    sections.push(section);
    sections
}

impl Section {
    fn add(&mut self, token: &str, value: f64) {
        if matches!(token, "0" | "#" | "?") || token.eq_ignore_ascii_case("general") {
            self.has_digits = true;
            self.thousands = 0;
            self.suffix.clear();
        } else if token == "%" {
            self.is_percent = true;
        } else if token == "," && self.suffix.is_empty() {
            self.thousands += 1;
        } else if token.starts_with('[') {
            self.meets_condition = self.meets_condition.or(meets(value, token));
        } else if token != "." && !token.starts_with(['_', '*']) {
            self.suffix += token.strip_prefix('\\').unwrap_or(token.trim_matches('"'));
        }
    }
}

/// `None` if `token` is no condition.
fn meets(value: f64, token: &str) -> Option<bool> {
    let (_, [operator, limit]) = pattern!(r"^\[([<>=]+)(.+)\]$").captures(token)?.extract();
    let sign = match value.partial_cmp(&limit.trim().parse().ok()?)? {
        std::cmp::Ordering::Less => '<',
        std::cmp::Ordering::Equal => '=',
        std::cmp::Ordering::Greater => '>',
    };
    Some(operator.contains(sign))
}

/// Without conditions, the sections are for positive numbers, negative numbers, zero and text.
fn choose(sections: &[Section], value: f64) -> Option<&Section> {
    if sections.first()?.meets_condition.is_some() {
        return sections
            .iter()
            .find(|section| section.meets_condition != Some(false));
    }
    let own = if value < 0.0 {
        sections.get(1)
    } else if value == 0.0 {
        sections.get(2)
    } else {
        None
    };
    // A zero that shows as a dash still has the unit of its neighbours.
    own.filter(|section| section.has_digits)
        .or(sections.first())
}
