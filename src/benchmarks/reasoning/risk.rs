use super::Answer::{Dollars, Number, Percent};
use super::{ProblemKind, usd};

pub const KINDS: &[ProblemKind] = &[
    ("sample-volatility", |dice| {
        let returns @ [a, b, c, d, e] = dice.rolls(-14.0, 24.0, 0.5);
        let words = format!(
            "A fund's annual returns were {a}%, {b}%, {c}%, {d}% and {e}%. What is their sample standard deviation?"
        );
        (
            words,
            Percent(crate::base::stats::deviation(&returns).unwrap_or(0.0) / 100.0),
        )
    }),
    ("maximum-drawdown", |dice| {
        let values: [f64; 7] = dice.rolls(70.0, 160.0, 1.0);
        let fall = (1..values.len())
            .flat_map(|later| {
                values[..later]
                    .iter()
                    .map(move |peak| 1.0 - values[later] / peak)
            })
            .fold(0.0, f64::max);
        (
            format!(
                "A fund's value on successive dates was {}. What was its maximum drawdown, stated as a positive figure?",
                values.map(usd).join(", ")
            ),
            Percent(fall),
        )
    }),
    ("expected-return", |dice| {
        let ([boom, slump], high, middle, low) = (
            dice.rolls(10.0, 35.0, 5.0),
            dice.roll(15.0, 40.0, 1.0),
            dice.roll(4.0, 12.0, 0.5),
            dice.roll(-30.0, -5.0, 1.0),
        );
        let words = format!(
            "A share returns {high}% with probability {boom}%, {low}% with probability {slump}%, and {middle}% otherwise. What is its expected return?"
        );
        (
            words,
            Percent((high * boom + low * slump + middle * (100.0 - boom - slump)) / 1e4),
        )
    }),
    ("sharpe-ratio", |dice| {
        let (gain, risk, safe) = (
            dice.roll(7.0, 22.0, 0.1),
            dice.roll(8.0, 26.0, 0.1),
            dice.roll(1.0, 5.0, 0.1),
        );
        (
            format!(
                "A portfolio returned {gain}% a year with an annual volatility of {risk}%, while the risk-free rate was {safe}%. What was its Sharpe ratio?"
            ),
            Number((gain - safe) / risk),
        )
    }),
    ("two-asset-volatility", |dice| {
        let (weight, [a, b], link) = (
            dice.roll(20.0, 80.0, 5.0),
            dice.rolls(8.0, 38.0, 1.0),
            dice.roll(-0.6, 0.8, 0.05),
        );
        let words = format!(
            "A portfolio has {weight}% in an asset with a volatility of {a}% and the rest in one with a volatility of {b}%. Their correlation is {link}. What is the portfolio's volatility?"
        );
        let (x, y) = (weight * a / 1e4, (100.0 - weight) * b / 1e4);
        (words, Percent((x * x + y * y + 2.0 * link * x * y).sqrt()))
    }),
    ("capm", |dice| {
        let (safe, market, beta) = (
            dice.roll(1.5, 5.0, 0.1),
            dice.roll(7.0, 12.0, 0.1),
            dice.roll(1.05, 2.2, 0.05),
        );
        (
            format!(
                "The risk-free rate is {safe}% and the market's expected return is {market}%. Under the CAPM, what is the expected return of a share with a beta of {beta}?"
            ),
            Percent((safe + beta * (market - safe)) / 100.0),
        )
    }),
    ("value-at-risk", |dice| {
        let (value, risk, days) = (
            dice.roll(2e5, 5e6, 5e4),
            dice.roll(0.6, 2.8, 0.1),
            dice.roll(2.0, 20.0, 1.0),
        );
        let words = format!(
            "A position of {} has independent, normal daily returns with zero mean and a standard deviation of {risk}%. By the square root of time and with z = 2.33, what is its value at risk over {days} days, stated as a positive figure?",
            usd(value)
        );
        (words, Dollars(value * risk / 100.0 * 2.33 * days.sqrt()))
    }),
    ("recovery", |dice| {
        let [first, second] = dice.rolls(6.0, 38.0, 1.0);
        let words = format!(
            "A portfolio loses {first}% and then {second}% of what is left. What gain on the remainder brings it back to where it began?"
        );
        (
            words,
            Percent(1e4 / ((100.0 - first) * (100.0 - second)) - 1.0),
        )
    }),
];
