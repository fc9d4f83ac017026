//! The one reader of financial figures in prose and tables: `$1.2bn`, `(3.47%)`, `negative $781`,
//! `1,715 bps`, `6.49x`.

mod affixes;
mod currency;
mod names;
mod notation;
mod numeral;
mod plain;
mod scale;

use std::ops::Range;

pub use currency::currencies_differ;
use notation::Number;
use numeral::Numeral;
pub use numeral::numerals;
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

/// Every figure in `source`, in order. Years, dates, list numbers and forms' names are not figures.
pub fn find(source: &str) -> Vec<Figure> {
    let plain = Plain::of(source);
    let text = &*plain.text;
    let names = names::find(text);
    let mut figures: Vec<Figure> = Vec::new();
    let mut read_to = 0;
    for digits in numerals(text) {
        if digits.start < read_to {
            continue;
        }
        let next_name = names.get(names.partition_point(|name| name.end <= digits.start));
        let is_in_name = next_name.is_some_and(|name| name.start <= digits.start);
        let number = Number::at(text, digits);
        read_to = number.span.end;
        let Some(figure) = Numeral::at(text, number, figures.last()).figure() else {
            continue;
        };
        // The unit of "in May 12%" shows that it is no date after all.
        let has_unit = !matches!(figure.unit, Unit::Plain | Unit::Multiple);
        if !is_in_name || (has_unit && !is_in_address(text, &figure)) {
            figures.push(figure);
        }
    }
    share_units_in_ranges(text, &mut figures);
    for figure in &mut figures {
        figure.span = plain.source_of(&figure.span);
    }
    figures
}

/// In "$1.2 to $1.4 billion" and "5-6%", the second figure's unit is the first's too.
fn share_units_in_ranges(text: &str, figures: &mut [Figure]) {
    for index in (1..figures.len()).rev() {
        let second = figures[index].clone();
        let first = &mut figures[index - 1];
        let is_range = match text.get(first.span.end..second.span.start).map(str::trim) {
            Some("-" | "–" | "to") => true,
            // "EPS of $2.10 and $4.5 billion of sales" are two amounts.
            Some("and" | "or") => {
                let lead = text[..first.span.start].trim_end();
                (first.unit == Unit::Plain && second.unit != Unit::Money)
                    || lead.ends_with("between")
                    || lead.ends_with("Between")
            }
            _ => false,
        };
        if is_range
            && first.scale.is_none()
            && !first.is_rate()
            && first.digits <= second.digits
            && (first.unit == Unit::Plain || second.unit == Unit::Money)
        {
            first.scale = second.scale;
            first.unit = second.unit;
        }
    }
}

fn is_in_address(text: &str, figure: &Figure) -> bool {
    text[..figure.span.start]
        .rsplit(char::is_whitespace)
        .next()
        .is_some_and(|word| word.contains("://"))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn values(text: &str) -> Vec<(f64, Unit)> {
        let value = |figure: &Figure| {
            let sign = if figure.sign == Sign::None { "" } else { "-" };
            format!("{sign}{:.9e}", figure.magnitude()).parse().unwrap()
        };
        find(text)
            .iter()
            .map(|figure| (value(figure), figure.unit))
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
    fn other_notations_give_the_same_figures() {
        let cases = [
            (r"\boxed{\$7\,250}", "$7,250"),
            ("7\u{202f}250\u{202f}000,5 €", "€7,250,000.5"),
            ("CHF 7'250.50", "$7,250.50"),
            ("€1.234.567 or 1.234,56", "€1,234,567 or 1,234.56"),
            ("12,5% and 0,125", "12.5% and 0.125"),
            ("1,2,3", "1, 2, 3"),
            (
                "4 3/8%, 4-3/8%, 4⅜% and 3/8%",
                "4.375%, 4.375%, 4.375% and 0.375%",
            ),
            ("5/8 and 12 3/400", "5, 8, 12, 3, 400"),
            ("RMB58.3 billion, HK$2bn", "$58.3 billion, $2bn"),
            ("58.3 billion yuan", "$58.3 billion"),
            ("Rs.1,23,456.50", "$123,456.50"),
            ("₹85 lakh; ₹620 crore", "$8.5 million; $6.2 billion"),
            ("INR 1.2 lakh crore", "$1.2 trillion"),
            ("in 2024 EUR 5 million", "€5 million"),
        ];
        for (other, english) in cases {
            assert_eq!(values(other), values(english), "{other}");
        }
    }

    #[test]
    fn only_a_range_shares_its_unit() {
        let first = |text| values(text)[0].0;
        assert_eq!(first("EPS of $2.10 and $4.5 billion of sales"), 2.1);
        assert_eq!(first("between $2.1 and $4.5 billion"), 2.1e9);
        assert_eq!(first("5 or 6%"), 0.05);
    }

    #[test]
    fn a_plus_belongs_to_a_figure_unless_it_adds() {
        let text = "Price +180, mix +30 +$5M (+2%); 7+8 and 9 +10";
        let written: Vec<_> = find(text).into_iter().map(|it| &text[it.span]).collect();
        assert_eq!(written, ["+180", "+30", "+$5M", "+2%", "7", "8", "9", "10"]);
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
                "10\u{2011}K of 2025\u{2011}02\u{2011}01, Items 7 and 8, \
                 pp. 45–47, CIK: 1234, the 14-Calendar Day",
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
        let text = "1. In FY2024 (2023: Q4), per 3M's 10-K, Item 7A and Note 12 of \
            September 28, 2024\n2) the 8-K of 2024-11-01, 3/31/24, \
            COVID-19, the S&P 500, its 2nd 5-year plan for 2022-23 \
            at https://x.com/a/12345.67?b=5%20 [3]";
        assert_eq!(values(text), []);
    }

    const PIECES: &str = concat!(
        r"([0-9]{1,4}|[-−–(),.$€% xMé\n+/⅜']|negative |million|e5|to",
        r"|\*\*|\\[$%,!]|\\text\{|\}|\{,\}|\u{2011}){0,16}",
    );

    proptest! {
        #![proptest_config(crate::base::testing::seeded(500))]
        #[test]
        fn any_text_gives_figures_that_lie_in_it(text in PIECES) {
            for figure in find(&text) {
                prop_assert!(text[figure.span].contains(|c: char| c.is_ascii_digit()));
            }
        }
    }
}
