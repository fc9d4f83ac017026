use super::Answer::{BasisPoints, Dollars, Percent};
use super::{ProblemKind, usd};

pub const KINDS: &[ProblemKind] = &[
    ("fee-in-basis-points", |dice| {
        let (fee, assets) = (dice.roll(3.0, 95.0, 1.0), dice.roll(1.2, 48.0, 0.1));
        (
            format!(
                "A manager charges {fee} basis points a year on ${assets} million, in four equal instalments. How much is one instalment?"
            ),
            Dollars(fee * assets * 100.0 / 4.0),
        )
    }),
    ("change-in-basis-points", |dice| {
        let (from, to) = (dice.roll(1.0, 3.5, 0.005), dice.roll(3.6, 6.5, 0.005));
        (
            format!("A yield rises from {from}% to {to}%. By how much has it risen?"),
            BasisPoints((to - from) / 100.0),
        )
    }),
    ("relative-change", |dice| {
        let (from, rise) = (dice.roll(8.0, 34.0, 0.1), dice.roll(0.6, 6.0, 0.1));
        (
            format!(
                "An operating margin of {from}% rises by {rise} percentage points while revenue stays the same. By what proportion does operating income grow?"
            ),
            Percent(rise / from),
        )
    }),
    ("monthly-to-annual", |dice| {
        let rate = dice.roll(0.45, 2.9, 0.01);
        (
            format!(
                "A card charges {rate}% a month, compounded monthly. What is the effective annual rate?"
            ),
            Percent((1.0 + rate / 100.0).powi(12) - 1.0),
        )
    }),
    ("annualised-volatility", |dice| {
        let risk = dice.roll(45.0, 320.0, 1.0);
        (
            format!(
                "Daily returns are independent, with a standard deviation of {risk} basis points. What is the annualised volatility over 252 trading days?"
            ),
            Percent(risk / 1e4 * 252_f64.sqrt()),
        )
    }),
    ("mixed-scales", |dice| {
        let (income, shares) = (dice.roll(1.1, 9.8, 0.01), dice.roll(210e3, 990e3, 500.0));
        let words = format!(
            "A company reports net income of ${income} billion and, in a table headed \"in thousands\", {} weighted average shares. What are its earnings per share?",
            crate::base::text::thousands(shares)
        );
        (words, Dollars(income * 1e6 / shares))
    }),
    ("duration-loss", |dice| {
        let (value, duration, rise) = (
            dice.roll(1.5, 60.0, 0.5),
            dice.roll(2.0, 14.0, 0.1),
            dice.roll(5.0, 85.0, 1.0),
        );
        let words = format!(
            "Bonds worth ${value} million have a modified duration of {duration}. Yields rise by {rise} basis points. By duration alone, how much value is lost, stated as a positive figure?"
        );
        (words, Dollars(value * duration * rise * 100.0))
    }),
    ("real-return", |dice| {
        let (nominal, inflation) = (dice.roll(11.0, 28.0, 0.1), dice.roll(4.0, 9.5, 0.1));
        (
            format!(
                "{} earns {nominal}% in a year in which prices rise {inflation}%. What is the exact real return?",
                usd(dice.roll(1e3, 5e4, 1e3))
            ),
            Percent((100.0 + nominal) / (100.0 + inflation) - 1.0),
        )
    }),
];
