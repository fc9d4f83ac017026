//! The one reader of financial figures in prose and tables: `$1.2bn`, `(3.47%)`, `negative $781`, `1,715 bps`, `6.49x`.

mod plain;
mod scale;

use std::ops::Range;

use crate::base::text::pattern;
use plain::Plain;
pub use scale::{
    document_scale, last_scale, mentions_scale, scale_of, scales_in_label, stated_scale,
};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Unit {
    Plain,
    Money,
    Percent,
    /// Percentage points.
    Points,
    BasisPoints,
    Multiple,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Sign {
    None,
    Minus,
    /// An accountant's negative, which in prose may be only an aside.
    Brackets,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Figure {
    /// Its bytes in the text, sign and unit included.
    pub span: Range<usize>,
    /// As written, without sign or scale.
    pub digits: f64,
    pub decimals: i32,
    /// Leading zeros, and the trailing zeros of a whole number, do not count.
    pub significant: usize,
    pub sign: Sign,
    /// What a word such as "million" multiplies it by.
    pub scale: Option<f64>,
    pub unit: Unit,
}

impl Figure {
    /// What one unit of its digits is worth: `1e6` for millions, `0.01` for percent.
    pub fn factor(&self) -> f64 {
        match self.unit {
            Unit::Percent | Unit::Points => 1e-2,
            Unit::BasisPoints => 1e-4,
            Unit::Plain | Unit::Money | Unit::Multiple => self.scale.unwrap_or(1.0),
        }
    }

    pub fn magnitude(&self) -> f64 {
        self.digits * self.factor()
    }

    pub fn is_rate(&self) -> bool {
        matches!(self.unit, Unit::Percent | Unit::Points | Unit::BasisPoints)
    }

    /// Whether `digits`, rounded as this figure is, gives its digits. An exact half may go either way.
    pub fn is_rounding_of(&self, digits: f64) -> bool {
        let (low, high) = self.rounding_bounds();
        (low..=high).contains(&digits)
    }

    pub fn rounding_bounds(&self) -> (f64, f64) {
        let margin = 0.5 * 10_f64.powi(-self.decimals) * (1.0 + 1e-6) + self.digits * 1e-14;
        (self.digits - margin, self.digits + margin)
    }
}

/// Numbers that name something instead of measuring it.
fn names(text: &str) -> Vec<Range<usize>> {
    let named = pattern!(concat!(
        r"(?im)[a-z]+://[^\s)\]>\x22]+|\b[0-9]{10}-[0-9]{2}-[0-9]{6}\b|\b(?:19|20)[0-9]{2}[-/][0-9]{1,2}[-/][0-9]{1,2}(?:T[0-9:.]+Z?)?",
        r"|\b[0-9]{1,2}/[0-9]{1,2}/(?:19|20)?[0-9]{2}\b|\b[0-9]{1,2}:[0-9]{2}\b|\b(?:FY ?)?(?:19|20)[0-9]{2}[-–/][0-9]{2}\b",
        r"|\b(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)(?:uary|ruary|ch|il|e|y|ust|t|tember|ober|ember)?\.? [0-3]?[0-9](?:(?:[-–]| and | to )[0-3]?[0-9])?(?:,? (?:19|20)[0-9]{2}\b|[.,]?(?:[^0-9.,%]|$))",
        r"|\b[0-3]?[0-9] (?:january|february|march|april|may|june|july|august|september|october|november|december|jan|feb|mar|apr|jun|jul|aug|sept?|oct|nov|dec)\b",
        r"|\b(?:10-?K|10-?Q|8-?K|6-K|11-K|20-F|40-F|1[34][A-G](?:-?9)?|424B[0-9]|10b5-1|401\(k\))(?:s|/A)?\b|S&P ?[0-9]+|\b(?:nasdaq|russell|fortune|ftse)[- ][0-9]+",
        r"|\b(?:items|notes|pages|pp\.) [0-9]{1,3}[a-c]?(?:(?:[-–]|, | and )[0-9]{1,3}[a-c]?\b)+",
        r"|\b(?:items?|notes?|exhibits?|sections?|forms?|rules?|parts?|pages?|pp?\.|steps?|tables?|levels?|tiers?|phase|class|series|schedule|chapter|asc|asu|ifrs|topic|cik|no\.|fy|fiscal|year|quarter) ?#?[0-9]+(?:[.-][0-9]+)*[a-z]?(?:[.,]?(?:[^0-9.,%]|$))",
        r"|^[ \t*#>-]*\(?[0-9]{1,2}[.)]\**\s|\[[0-9]{1,2}\]|[\s:;]\([1-9]\)\s+[a-z]|['’][0-9]{2}\b|\b[0-9]+[- ](?:years?|yr|months?|weeks?)\b|\b[0-9]+-(?:day|quarter|for-[0-9]+)\b",
        r"|\b[0-9]+-(?:calendar|trading|business)\b|\b[0-9]+ (?:calendar|trading|business) day\b|\bcik: ?[0-9]+|【[^】]*】|\[\^[0-9]+\]",
    ));
    named.find_iter(text).map(|found| found.range()).collect()
}

/// Every figure in `text`, in order. Years, dates, list numbers and the names of forms are not figures.
pub fn find(source: &str) -> Vec<Figure> {
    let plain = Plain::of(source);
    let text = &*plain.text;
    let (named, mut figures) = (names(text), Vec::<Figure>::new());
    for digits in numerals(text) {
        let is_named = named
            .get(named.partition_point(|name| name.end <= digits.start))
            .is_some_and(|name| name.start <= digits.start);
        let figure = read(text, digits, figures.last()).filter(|it| {
            !is_named
                || (it.unit != Unit::Plain && it.unit != Unit::Multiple && !in_address(text, it))
        });
        figures.extend(figure);
    }
    // In "$1.2 to $1.4 billion" and "5-6%", the second figure's unit is the first's too.
    for index in (1..figures.len()).rev() {
        let (first, second) = (&figures[index - 1], figures[index].clone());
        let is_range = text
            .get(first.span.end..second.span.start)
            .is_some_and(|between| matches!(between.trim(), "-" | "–" | "to" | "and" | "or"));
        if is_range
            && first.scale.is_none()
            && !first.is_rate()
            && first.digits <= second.digits
            && (first.unit == Unit::Plain || second.unit == Unit::Money)
        {
            (figures[index - 1].scale, figures[index - 1].unit) = (second.scale, second.unit);
        }
    }
    figures
        .into_iter()
        .map(|figure| Figure {
            span: plain.source_of(&figure.span),
            ..figure
        })
        .collect()
}

fn in_address(text: &str, figure: &Figure) -> bool {
    text[..figure.span.start]
        .rsplit(char::is_whitespace)
        .next()
        .is_some_and(|word| word.contains("://"))
}

/// Where digits stand, with their separators.
pub fn numerals(text: &str) -> impl Iterator<Item = Range<usize>> {
    let (bytes, mut at) = (text.as_bytes(), 0);
    let run = move |from: usize| {
        bytes.get(from..).map_or(0, |rest| {
            rest.iter().take_while(|byte| byte.is_ascii_digit()).count()
        })
    };
    std::iter::from_fn(move || {
        let first = at + bytes[at..].iter().position(u8::is_ascii_digit)?;
        at = first + run(first);
        if first > 0
            && bytes[first - 1] == b'.'
            && (first == 1 || b" ($-\n".contains(&bytes[first - 2]))
        {
            return Some(first - 1..at);
        }
        let may_group = at - first <= 3;
        while may_group && bytes.get(at) == Some(&b',') && run(at + 1) == 3 {
            at += 4;
        }
        if bytes.get(at) == Some(&b'.') && run(at + 1) > 0 {
            at += 1 + run(at + 1);
        }
        Some(first..at)
    })
}

fn read(text: &str, digits: Range<usize>, previous: Option<&Figure>) -> Option<Figure> {
    let from = text
        .floor_char_boundary(digits.start.saturating_sub(24))
        .max(previous.map_or(0, |it| it.span.end.min(digits.start)));
    let before = pattern!(r"(?i)(?P<word>\b(?:negative|minus) )?(?P<minus>[-−–])?(?P<open>\()?(?P<minus2>[-−–])?(?P<money>(?:US|C|A)?\$ ?|[€£¥] ?|\b(?:USD|EUR|GBP) ?)?(?P<open2>\()?(?P<minus3>[-−–])?$").captures(&text[from..digits.start])?;
    let after = pattern!(concat!(
        r"^(?P<power>[eE][-+]?[0-9]{1,2}\b)?(?P<close>\))?(?:(?i:[\s-]{0,2}(?P<scale>(?:thousand|million|billion|trillion)s?|bn|mn|mm|mln|bln|mil|bil|tn)\b)|(?P<letter>[kKmMbBtT]| [KMBT])\b)?",
        r"(?i: {0,2}(?:(?P<points>percentage[ -]points?\b|% ?(?:points?|pts?)\b|pp\b|p\.p\.|ppts?\b|pts\b)|(?P<percent>%|per ?cent\b|pct\b)|(?P<bps>bps?\b|basis[ -]points?\b)",
        r"|(?P<times>times\b)|(?P<cents>cents\b)|(?P<money>dollars\b|USD\b|euros?\b))|(?P<x>[xX]\b|×))?(?P<close2>\))?",
    ))
    .captures(&text[digits.end..])?;
    let has = |found: &regex::Captures, names: &[&str]| {
        names.iter().any(|name| found.name(name).is_some())
    };
    let (mut start, mut end) = (digits.start - before[0].len(), digits.end + after[0].len());
    let (opens, closes) = (
        has(&before, &["open", "open2"]),
        has(&after, &["close", "close2"]),
    );
    let money = has(&before, &["money"]) || has(&after, &["money", "cents"]);
    let mut minus = has(&before, &["word", "minus", "minus2", "minus3"]);
    let joined_to = text[..start]
        .chars()
        .next_back()
        .filter(|c| c.is_alphanumeric() || "%)_".contains(*c));
    match (joined_to, text[start..].chars().next()?) {
        // After a figure a dash makes a range or a subtraction; after letters, a name such as COVID-19.
        (Some(c), dash @ ('-' | '–' | '−'))
            if !c.is_alphabetic()
                || money
                || previous.is_some_and(|it| it.span.end == start)
                || !after[0].is_empty() =>
        {
            (minus, start) = (
                has(&before, &["minus2", "minus3"]) && has(&before, &["minus"]),
                start + dash.len_utf8(),
            );
        }
        (Some(c), first) if (c.is_alphabetic() || c == '_') && first != '(' && !money => {
            return None;
        }
        _ => {}
    }
    // "$5 million (3.1%)" explains the figure before it, and "sqrt(252)" is a call.
    let is_aside = has(&before, &["open"])
        && (joined_to.is_some()
            || previous.is_some_and(|it| {
                it.sign != Sign::Brackets
                    && text
                        .get(it.span.end..start)
                        .is_some_and(|gap| gap.trim_matches([' ', '*']).is_empty())
            }));
    let is_bracketed = opens && closes && !is_aside;
    if !is_bracketed {
        // A minus before a bracket that holds more than this figure belongs to the whole bracket.
        if let Some(open) = before.name("open").filter(|_| !closes || is_aside) {
            (start, minus) = (from + open.end(), has(&before, &["minus2", "minus3"]));
        }
        end -= usize::from(text[..end].ends_with(')'));
    }
    if text[end..].starts_with(char::is_alphabetic) && end == digits.end && !money {
        return None;
    }
    let written = text[digits].replace(',', "");
    let units = [
        ("points", Unit::Points),
        ("percent", Unit::Percent),
        ("bps", Unit::BasisPoints),
        ("times", Unit::Multiple),
        ("x", Unit::Multiple),
    ];
    let unit = units
        .into_iter()
        .find(|(name, _)| has(&after, &[name]))
        .map_or(
            if money { Unit::Money } else { Unit::Plain },
            |(_, unit)| unit,
        );
    let letter = after
        .name("letter")
        .filter(|_| money || written.contains('.') || written.len() > 1);
    if after.name("letter").is_some() && letter.is_none() {
        return None;
    }
    let power = after
        .name("power")
        .and_then(|power| format!("1{}", power.as_str()).parse().ok());
    let scale = after
        .name("scale")
        .or(letter)
        .and_then(|word| scale_of(word.as_str().trim()))
        .or(power)
        .or(after.name("cents").map(|_| 0.01));
    if unit == Unit::Plain
        && scale.is_none()
        && (pattern!(r"^[-–(]?(19|20)[0-9]{2}\)?$").is_match(&text[start..end])
            || pattern!(r"^0[0-9]").is_match(&written))
    {
        return None;
    }
    let (whole, fraction) = written
        .split_once('.')
        .unwrap_or((written.trim_end_matches('0'), ""));
    Some(Figure {
        span: start..end,
        digits: written
            .parse()
            .ok()
            .filter(|value: &f64| value.is_finite())?,
        decimals: fraction.len() as i32,
        significant: format!("{whole}{fraction}")
            .trim_start_matches('0')
            .len()
            .max(1),
        sign: if minus {
            Sign::Minus
        } else if is_bracketed {
            Sign::Brackets
        } else {
            Sign::None
        },
        scale,
        unit,
    })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn values(text: &str) -> Vec<(f64, Unit)> {
        find(text)
            .iter()
            .map(|figure| {
                (
                    format!(
                        "{:.9e}",
                        if figure.sign == Sign::None {
                            figure.magnitude()
                        } else {
                            -figure.magnitude()
                        }
                    )
                    .parse()
                    .unwrap(),
                    figure.unit,
                )
            })
            .collect()
    }

    #[test]
    fn figures_are_read_with_sign_scale_and_unit() {
        use Unit::*;
        let cases: [(&str, &[(f64, Unit)]); 16] = [
            ("$1.2bn", &[(1.2e9, Money)]),
            ("1,200 million", &[(1.2e9, Plain)]),
            ("was (3.47%)", &[(-0.0347, Percent)]),
            ("negative $781", &[(-781.0, Money)]),
            ("1,715 bps", &[(0.1715, BasisPoints)]),
            ("6.49x", &[(6.49, Multiple)]),
            ("$(1,204) million", &[(-1.204e9, Money)]),
            ("−$2.5M.", &[(-2.5e6, Money)]),
            ("up 2 percentage points", &[(0.02, Points)]),
            ("$5 million (3.1%)", &[(5e6, Money), (0.031, Percent)]),
            ("5-6%", &[(0.05, Percent), (0.06, Percent)]),
            ("$1.2 to $1.4 billion", &[(1.2e9, Money), (1.4e9, Money)]),
            (
                "(391,035 - 383,285)/2",
                &[(391_035.0, Plain), (383_285.0, Plain), (2.0, Plain)],
            ),
            ("$2024 and 2,024", &[(2024.0, Money), (2024.0, Plain)]),
            ("55 cents, or .55", &[(0.55, Money), (0.55, Plain)]),
            (
                "in May 12.5% and a year 3,500",
                &[(0.125, Percent), (3500.0, Plain)],
            ),
        ];
        for (text, expected) in cases {
            assert_eq!(values(text), expected, "{text}");
        }
    }

    #[test]
    fn typography_changes_no_figure() {
        let cases = [
            ("\u{2011}34.31\u{202f}%", "-34.31%"),
            ("-**34.31%**", "-34.31%"),
            ("**$4,061** million", "$4,061 million"),
            (r"\boxed{\$14{,}181.30}", "$14,181.30"),
            (r"8,\!954.24 \text{ million}", "8,954.24 million"),
            (r"\mathbf{12.34}\,\%", "12.34%"),
            ("1.05**10", "1.05^10"),
            (
                "10\u{2011}K of 2025\u{2011}02\u{2011}01, Items 7 and 8, pp. 45–47, CIK: 1234, the 14-Calendar Day",
                "",
            ),
        ];
        for (styled, plain) in cases {
            assert_eq!(values(styled), values(plain), "{styled}");
        }
        let text = r"é **\$5{,}100** and **7\%**";
        assert_eq!(
            find(text)
                .into_iter()
                .map(|it| &text[it.span])
                .collect::<Vec<_>>(),
            [r"\$5{,}100", r"7\%"]
        );
    }

    #[test]
    fn years_dates_list_numbers_and_names_are_not_figures() {
        let text = "1. In FY2024 (2023: Q4), per 3M's 10-K, Item 7A and Note 12 of September 28, 2024\n2) the 8-K of 2024-11-01, 3/31/24, \
            COVID-19, the S&P 500, its 2nd 5-year plan for 2022-23 at https://x.com/a/12345.67?b=5%20 [3]";
        assert_eq!(values(text), []);
    }

    proptest! {
        #![proptest_config(crate::base::testing::seeded(500))]
        #[test]
        fn any_text_gives_figures_that_lie_in_it(text in r"([0-9]{1,4}|[-−–(),.$€% xMé\n]|negative |million|e5|to|\*\*|\\[$%,!]|\\text\{|\}|\{,\}|\u{2011}){0,16}") {
            for figure in find(&text) {
                prop_assert!(text[figure.span].contains(|c: char| c.is_ascii_digit()));
            }
        }
    }
}
