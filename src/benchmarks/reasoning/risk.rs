//! Problems on risk.

use super::problem::Answer::{Dollars, Number, Percent};
use super::problem::{Problem, ProblemKind, usd};
use super::random::Random;
use crate::base::stats::deviation;

pub const KINDS: &[ProblemKind] = &[
    ProblemKind::new("sample-volatility", sample_volatility),
    ProblemKind::new("maximum-drawdown", maximum_drawdown),
    ProblemKind::new("expected-return", expected_return),
    ProblemKind::new("sharpe-ratio", sharpe_ratio),
    ProblemKind::new("two-asset-volatility", two_asset_volatility),
    ProblemKind::new("capm", capm),
    ProblemKind::new("value-at-risk", value_at_risk),
    ProblemKind::new("recovery", recovery),
];

fn sample_volatility(random: &mut Random) -> Problem {
    let returns @ [a, b, c, d, e] = random.draw_several(-14.0, 24.0, 0.5);
    let words = format!(
        "A fund's annual returns were {a}%, {b}%, {c}%, {d}% and {e}%. What is their sample \
         standard deviation?"
    );
    Problem::new(words, Percent(deviation(&returns).unwrap_or(0.0) / 100.0))
}

fn maximum_drawdown(random: &mut Random) -> Problem {
    let values: [f64; 7] = random.draw_several(70.0, 160.0, 1.0);
    let mut drawdown = 0.0_f64;
    for (index, value) in values.iter().enumerate() {
        for peak in &values[..index] {
            drawdown = drawdown.max(1.0 - value / peak);
        }
    }
    let words = format!(
        "A fund's value on successive dates was {}. What was its maximum drawdown, stated as a \
         positive figure?",
        values.map(usd).join(", ")
    );
    Problem::new(words, Percent(drawdown))
}

fn expected_return(random: &mut Random) -> Problem {
    let [boom, slump] = random.draw_several(10.0, 35.0, 5.0);
    let high = random.draw(15.0, 40.0, 1.0);
    let middle = random.draw(4.0, 12.0, 0.5);
    let low = random.draw(-30.0, -5.0, 1.0);
    let words = format!(
        "A share returns {high}% with probability {boom}%, {low}% with probability {slump}%, and \
         {middle}% otherwise. What is its expected return?"
    );
    Problem::new(
        words,
        Percent((high * boom + low * slump + middle * (100.0 - boom - slump)) / 1e4),
    )
}

fn sharpe_ratio(random: &mut Random) -> Problem {
    let gain = random.draw(7.0, 22.0, 0.1);
    let volatility = random.draw(8.0, 26.0, 0.1);
    let risk_free = random.draw(1.0, 5.0, 0.1);
    let words = format!(
        "A portfolio returned {gain}% a year with an annual volatility of {volatility}%, while the \
         risk-free rate was {risk_free}%. What was its Sharpe ratio?"
    );
    Problem::new(words, Number((gain - risk_free) / volatility))
}

fn two_asset_volatility(random: &mut Random) -> Problem {
    let weight = random.draw(20.0, 80.0, 5.0);
    let [volatility_a, volatility_b] = random.draw_several(8.0, 38.0, 1.0);
    let correlation = random.draw(-0.6, 0.8, 0.05);
    let words = format!(
        "A portfolio has {weight}% in an asset with a volatility of {volatility_a}% and the rest \
         in one with a volatility of {volatility_b}%. Their correlation is {correlation}. What is \
         the portfolio's volatility?"
    );
    let weighted_a = weight * volatility_a / 1e4;
    let weighted_b = (100.0 - weight) * volatility_b / 1e4;
    Problem::new(
        words,
        Percent(
            (weighted_a * weighted_a
                + weighted_b * weighted_b
                + 2.0 * correlation * weighted_a * weighted_b)
                .sqrt(),
        ),
    )
}

fn capm(random: &mut Random) -> Problem {
    let risk_free = random.draw(1.5, 5.0, 0.1);
    let market = random.draw(7.0, 12.0, 0.1);
    let beta = random.draw(1.05, 2.2, 0.05);
    let words = format!(
        "The risk-free rate is {risk_free}% and the market's expected return is {market}%. Under \
         the CAPM, what is the expected return of a share with a beta of {beta}?"
    );
    Problem::new(
        words,
        Percent((risk_free + beta * (market - risk_free)) / 100.0),
    )
}

fn value_at_risk(random: &mut Random) -> Problem {
    let value = random.draw(2e5, 5e6, 5e4);
    let volatility = random.draw(0.6, 2.8, 0.1);
    let days = random.draw(2.0, 20.0, 1.0);
    let words = format!(
        "A position of {} has independent, normal daily returns with zero mean and a standard \
         deviation of {volatility}%. By the square root of time and with z = 2.33, what is its \
         value at risk over {days} days, stated as a positive figure?",
        usd(value)
    );
    Problem::new(
        words,
        Dollars(value * volatility / 100.0 * 2.33 * days.sqrt()),
    )
}

fn recovery(random: &mut Random) -> Problem {
    let [first, second] = random.draw_several(6.0, 38.0, 1.0);
    let words = format!(
        "A portfolio loses {first}% and then {second}% of what is left. What gain on the remainder \
         brings it back to where it began?"
    );
    Problem::new(
        words,
        Percent(1e4 / ((100.0 - first) * (100.0 - second)) - 1.0),
    )
}
