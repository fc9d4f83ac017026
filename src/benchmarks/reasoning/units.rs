//! Problems on units and scale.

use super::problem::Answer::{BasisPoints, Dollars, Percent};
use super::problem::{Problem, ProblemKind, usd};
use super::random::Random;
use crate::base::text::thousands;

pub const KINDS: &[ProblemKind] = &[
    ProblemKind::new("fee-in-basis-points", fee_in_basis_points),
    ProblemKind::new("change-in-basis-points", change_in_basis_points),
    ProblemKind::new("relative-change", relative_change),
    ProblemKind::new("monthly-to-annual", monthly_to_annual),
    ProblemKind::new("annualised-volatility", annualised_volatility),
    ProblemKind::new("mixed-scales", mixed_scales),
    ProblemKind::new("duration-loss", duration_loss),
    ProblemKind::new("real-return", real_return),
];

fn fee_in_basis_points(random: &mut Random) -> Problem {
    let fee = random.draw(3.0, 95.0, 1.0);
    let assets = random.draw(1.2, 48.0, 0.1);
    let words = format!(
        "A manager charges {fee} basis points a year on ${assets} million, in four equal \
         instalments. How much is one instalment?"
    );
    Problem::new(words, Dollars(fee * assets * 100.0 / 4.0))
}

fn change_in_basis_points(random: &mut Random) -> Problem {
    let from = random.draw(1.0, 3.5, 0.005);
    let to = random.draw(3.6, 6.5, 0.005);
    let words = format!("A yield rises from {from}% to {to}%. By how much has it risen?");
    Problem::new(words, BasisPoints((to - from) / 100.0))
}

fn relative_change(random: &mut Random) -> Problem {
    let from = random.draw(8.0, 34.0, 0.1);
    let rise = random.draw(0.6, 6.0, 0.1);
    let words = format!(
        "An operating margin of {from}% rises by {rise} percentage points while revenue stays the \
         same. By what proportion does operating income grow?"
    );
    Problem::new(words, Percent(rise / from))
}

fn monthly_to_annual(random: &mut Random) -> Problem {
    let rate = random.draw(0.45, 2.9, 0.01);
    let words = format!(
        "A card charges {rate}% a month, compounded monthly. What is the effective annual rate?"
    );
    Problem::new(words, Percent((1.0 + rate / 100.0).powi(12) - 1.0))
}

fn annualised_volatility(random: &mut Random) -> Problem {
    let volatility = random.draw(45.0, 320.0, 1.0);
    let words = format!(
        "Daily returns are independent, with a standard deviation of {volatility} basis points. \
         What is the annualised volatility over 252 trading days?"
    );
    Problem::new(words, Percent(volatility / 1e4 * 252_f64.sqrt()))
}

fn mixed_scales(random: &mut Random) -> Problem {
    let income = random.draw(1.1, 9.8, 0.01);
    let shares = random.draw(210e3, 990e3, 500.0);
    let words = format!(
        "A company reports net income of ${income} billion and, in a table headed \"in \
         thousands\", {} weighted average shares. What are its earnings per share?",
        thousands(shares)
    );
    Problem::new(words, Dollars(income * 1e6 / shares))
}

fn duration_loss(random: &mut Random) -> Problem {
    let value = random.draw(1.5, 60.0, 0.5);
    let duration = random.draw(2.0, 14.0, 0.1);
    let rise = random.draw(5.0, 85.0, 1.0);
    let words = format!(
        "Bonds worth ${value} million have a modified duration of {duration}. Yields rise by \
         {rise} basis points. By duration alone, how much value is lost, stated as a positive \
         figure?"
    );
    Problem::new(words, Dollars(value * duration * rise * 100.0))
}

fn real_return(random: &mut Random) -> Problem {
    let nominal = random.draw(11.0, 28.0, 0.1);
    let inflation = random.draw(4.0, 9.5, 0.1);
    let sum = random.draw(1e3, 5e4, 1e3);
    let words = format!(
        "{} earns {nominal}% in a year in which prices rise {inflation}%. What is the exact real \
         return?",
        usd(sum)
    );
    Problem::new(
        words,
        Percent((100.0 + nominal) / (100.0 + inflation) - 1.0),
    )
}
