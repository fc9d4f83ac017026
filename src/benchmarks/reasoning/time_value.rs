use super::Answer::{Dollars, Number, Percent};
use super::{ProblemKind, usd};

pub const KINDS: &[ProblemKind] = &[
    ("simple-interest", |dice| {
        let (loan, rate, months) = (
            dice.roll(2e3, 9e4, 250.0),
            dice.roll(2.0, 12.0, 0.25),
            dice.roll(5.0, 47.0, 1.0),
        );
        let words = format!(
            "A loan of {} bears simple interest at {rate}% a year. How much interest accrues in {months} months, each a twelfth of a year?",
            usd(loan)
        );
        (words, Dollars(loan * rate / 100.0 * months / 12.0))
    }),
    ("future-value", |dice| {
        let (sum, rate, years) = (
            dice.roll(1e3, 8e4, 500.0),
            dice.roll(2.0, 11.0, 0.2),
            dice.roll(3.0, 25.0, 1.0),
        );
        (
            format!(
                "{} is deposited at a nominal {rate}% a year, compounded quarterly. What is the balance after {years} years?",
                usd(sum)
            ),
            Dollars(sum * (1.0 + rate / 400.0).powf(4.0 * years)),
        )
    }),
    ("present-value", |dice| {
        let (sum, years, rate) = (
            dice.roll(5e3, 5e5, 1e3),
            dice.roll(2.0, 20.0, 1.0),
            dice.roll(3.0, 13.0, 0.25),
        );
        (
            format!(
                "What is the present value of {} due in {years} years, discounted at {rate}% a year, compounded annually?",
                usd(sum)
            ),
            Dollars(sum / (1.0 + rate / 100.0).powf(years)),
        )
    }),
    ("loan-payment", |dice| {
        let (loan, years, rate) = (
            dice.roll(2e4, 9e5, 5e3),
            dice.roll(5.0, 30.0, 5.0),
            dice.roll(2.5, 9.0, 0.125),
        );
        let words = format!(
            "A loan of {} is repaid over {years} years in equal payments at the end of each month, at a nominal {rate}% a year compounded monthly. What is the payment?",
            usd(loan)
        );
        (
            words,
            Dollars(loan * rate / 1200.0 / (1.0 - (1.0 + rate / 1200.0).powf(-12.0 * years))),
        )
    }),
    ("annuity-due", |dice| {
        let (sum, years, rate) = (
            dice.roll(500.0, 2e4, 250.0),
            dice.roll(4.0, 30.0, 1.0),
            dice.roll(2.0, 10.0, 0.5),
        );
        let words = format!(
            "A saver deposits {} at the start of each year for {years} years and earns {rate}% a year, compounded annually. What is the balance at the end of the last year?",
            usd(sum)
        );
        (
            words,
            Dollars(sum * ((1.0 + rate / 100.0).powf(years) - 1.0) * (100.0 / rate + 1.0)),
        )
    }),
    ("net-present-value", |dice| {
        let (cost, flows, rate) = (
            dice.roll(4e4, 12e4, 1e3),
            dice.rolls::<3>(15e3, 6e4, 500.0),
            dice.roll(5.0, 15.0, 0.5),
        );
        let [a, b, c] = flows.map(usd);
        let words = format!(
            "A project costs {} today and pays {a}, {b} and {c} at the ends of the next three years. What is its net present value at {rate}% a year?",
            usd(cost)
        );
        (
            words,
            Dollars(
                flows
                    .iter()
                    .rev()
                    .fold(0.0, |later, flow| (later + flow) / (1.0 + rate / 100.0))
                    - cost,
            ),
        )
    }),
    ("growth-rate", |dice| {
        let (from, to, years) = (
            dice.roll(1e4, 4e4, 250.0),
            dice.roll(45e3, 15e4, 250.0),
            dice.roll(4.0, 18.0, 1.0),
        );
        (
            format!(
                "An investment grew from {} to {} in {years} years. What was its compound annual growth rate?",
                usd(from),
                usd(to)
            ),
            Percent((to / from).powf(1.0 / years) - 1.0),
        )
    }),
    ("years-to-target", |dice| {
        let (from, to, rate) = (
            dice.roll(2e3, 2e4, 500.0),
            dice.roll(25e3, 9e4, 1e3),
            dice.roll(3.0, 12.0, 0.25),
        );
        (
            format!(
                "How many years does {} take to grow to {} at {rate}% a year, compounded continuously?",
                usd(from),
                usd(to)
            ),
            Number((to / from).ln() / (rate / 100.0)),
        )
    }),
];
