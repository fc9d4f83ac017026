//! Problems on interest and the time value of money.

use super::problem::Answer::{Dollars, Number, Percent};
use super::problem::{Problem, ProblemKind, usd};
use super::random::Random;

pub const KINDS: &[ProblemKind] = &[
    ProblemKind::new("simple-interest", simple_interest),
    ProblemKind::new("future-value", future_value),
    ProblemKind::new("present-value", present_value),
    ProblemKind::new("loan-payment", loan_payment),
    ProblemKind::new("annuity-due", annuity_due),
    ProblemKind::new("net-present-value", net_present_value),
    ProblemKind::new("growth-rate", growth_rate),
    ProblemKind::new("years-to-target", years_to_target),
];

fn simple_interest(random: &mut Random) -> Problem {
    let loan = random.draw(2e3, 9e4, 250.0);
    let rate = random.draw(2.0, 12.0, 0.25);
    let months = random.draw(5.0, 47.0, 1.0);
    let words = format!(
        "A loan of {} bears simple interest at {rate}% a year. How much interest accrues in \
         {months} months, each a twelfth of a year?",
        usd(loan)
    );
    Problem::new(words, Dollars(loan * rate / 100.0 * months / 12.0))
}

fn future_value(random: &mut Random) -> Problem {
    let sum = random.draw(1e3, 8e4, 500.0);
    let rate = random.draw(2.0, 11.0, 0.2);
    let years = random.draw(3.0, 25.0, 1.0);
    let words = format!(
        "{} is deposited at a nominal {rate}% a year, compounded quarterly. What is the balance \
         after {years} years?",
        usd(sum)
    );
    Problem::new(words, Dollars(sum * (1.0 + rate / 400.0).powf(4.0 * years)))
}

fn present_value(random: &mut Random) -> Problem {
    let sum = random.draw(5e3, 5e5, 1e3);
    let years = random.draw(2.0, 20.0, 1.0);
    let rate = random.draw(3.0, 13.0, 0.25);
    let words = format!(
        "What is the present value of {} due in {years} years, discounted at {rate}% a year, \
         compounded annually?",
        usd(sum)
    );
    Problem::new(words, Dollars(sum / (1.0 + rate / 100.0).powf(years)))
}

fn loan_payment(random: &mut Random) -> Problem {
    let loan = random.draw(2e4, 9e5, 5e3);
    let years = random.draw(5.0, 30.0, 5.0);
    let rate = random.draw(2.5, 9.0, 0.125);
    let words = format!(
        "A loan of {} is repaid over {years} years in equal payments at the end of each month, at \
         a nominal {rate}% a year compounded monthly. What is the payment?",
        usd(loan)
    );
    Problem::new(
        words,
        Dollars(loan * rate / 1200.0 / (1.0 - (1.0 + rate / 1200.0).powf(-12.0 * years))),
    )
}

fn annuity_due(random: &mut Random) -> Problem {
    let sum = random.draw(500.0, 2e4, 250.0);
    let years = random.draw(4.0, 30.0, 1.0);
    let rate = random.draw(2.0, 10.0, 0.5);
    let words = format!(
        "A saver deposits {} at the start of each year for {years} years and earns {rate}% a year, \
         compounded annually. What is the balance at the end of the last year?",
        usd(sum)
    );
    Problem::new(
        words,
        Dollars(sum * ((1.0 + rate / 100.0).powf(years) - 1.0) * (100.0 / rate + 1.0)),
    )
}

fn net_present_value(random: &mut Random) -> Problem {
    let cost = random.draw(4e4, 12e4, 1e3);
    let flows = random.draw_several::<3>(15e3, 6e4, 500.0);
    let rate = random.draw(5.0, 15.0, 0.5);
    let [a, b, c] = flows.map(usd);
    let words = format!(
        "A project costs {} today and pays {a}, {b} and {c} at the ends of the next three years. \
         What is its net present value at {rate}% a year?",
        usd(cost)
    );
    let mut present_value = 0.0;
    for flow in flows.iter().rev() {
        present_value = (present_value + flow) / (1.0 + rate / 100.0);
    }
    Problem::new(words, Dollars(present_value - cost))
}

fn growth_rate(random: &mut Random) -> Problem {
    let from = random.draw(1e4, 4e4, 250.0);
    let to = random.draw(45e3, 15e4, 250.0);
    let years = random.draw(4.0, 18.0, 1.0);
    let words = format!(
        "An investment grew from {} to {} in {years} years. What was its compound annual growth \
         rate?",
        usd(from),
        usd(to)
    );
    Problem::new(words, Percent((to / from).powf(1.0 / years) - 1.0))
}

fn years_to_target(random: &mut Random) -> Problem {
    let from = random.draw(2e3, 2e4, 500.0);
    let to = random.draw(25e3, 9e4, 1e3);
    let rate = random.draw(3.0, 12.0, 0.25);
    let words = format!(
        "How many years does {} take to grow to {} at {rate}% a year, compounded continuously?",
        usd(from),
        usd(to)
    );
    Problem::new(words, Number((to / from).ln() / (rate / 100.0)))
}
