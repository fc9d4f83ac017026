use super::Answer::{Dollars, Number, Percent};
use super::{ProblemKind, usd};

pub const KINDS: &[ProblemKind] = &[
    ("price-earnings", |dice| {
        let (income, preferred, shares, price) = (
            dice.roll(200.0, 950.0, 5.0),
            dice.roll(10.0, 60.0, 2.0),
            dice.roll(60.0, 400.0, 5.0),
            dice.roll(20.0, 180.0, 0.25),
        );
        let words = format!(
            "A company earned ${income} million, paid ${preferred} million in preferred dividends and has {shares} million common shares, priced at {}. What is its price-to-earnings ratio?",
            usd(price)
        );
        (words, Number(price * shares / (income - preferred)))
    }),
    ("dividend-yield", |dice| {
        let (dividend, price) = (dice.roll(0.12, 1.6, 0.01), dice.roll(25.0, 160.0, 0.05));
        (
            format!(
                "A share pays {} each quarter and trades at {}. What is its annual dividend yield, without compounding?",
                usd(dividend),
                usd(price)
            ),
            Percent(4.0 * dividend / price),
        )
    }),
    ("current-yield", |dice| {
        let (coupon, quote) = (dice.roll(2.0, 9.0, 0.125), dice.roll(78.0, 97.0, 0.25));
        (
            format!(
                "A bond with an annual coupon of {coupon}% is quoted at {quote}% of face value. What is its current yield?"
            ),
            Percent(coupon / quote),
        )
    }),
    ("bond-price", |dice| {
        let (coupon, years, rate) = (
            dice.roll(2.0, 8.0, 0.25),
            dice.roll(2.0, 15.0, 1.0),
            dice.roll(2.1, 9.1, 0.2),
        );
        let words = format!(
            "A $1,000 bond pays {coupon}% a year in two equal coupons and matures in exactly {years} years. What is its price at a yield of {rate}% a year, compounded semiannually?"
        );
        let discount = (1.0 + rate / 200.0).powf(-2.0 * years);
        (
            words,
            Dollars(1e3 * (coupon / rate * (1.0 - discount) + discount)),
        )
    }),
    ("margin-call", |dice| {
        let (price, initial, maintenance) = (
            dice.roll(20.0, 300.0, 0.5),
            dice.roll(50.0, 70.0, 5.0),
            dice.roll(25.0, 40.0, 5.0),
        );
        let words = format!(
            "An investor buys shares at {} with an initial margin of {initial}%. The maintenance margin is {maintenance}%. Ignoring interest, at what share price does a margin call come?",
            usd(price)
        );
        (
            words,
            Dollars(price * (100.0 - initial) / (100.0 - maintenance)),
        )
    }),
    ("portfolio-weight", |dice| {
        let ([a, b], [p, q], cash) = (
            dice.rolls(40.0, 900.0, 10.0),
            dice.rolls(12.0, 240.0, 0.5),
            dice.roll(1e3, 3e4, 500.0),
        );
        let words = format!(
            "A portfolio holds {a} shares of A at {}, {b} shares of B at {} and {} in cash. What is A's weight in the whole portfolio?",
            usd(p),
            usd(q),
            usd(cash)
        );
        (words, Percent(a * p / (a * p + b * q + cash)))
    }),
    ("cost-of-capital", |dice| {
        let ([equity, debt], owners, lenders, tax) = (
            dice.rolls(200.0, 1800.0, 25.0),
            dice.roll(8.0, 14.0, 0.1),
            dice.roll(3.5, 7.5, 0.1),
            dice.roll(15.0, 35.0, 1.0),
        );
        let words = format!(
            "A firm's equity is worth ${equity} million and its debt ${debt} million. Equity costs {owners}%, debt costs {lenders}% before tax, and interest is deductible at a tax rate of {tax}%. What is its weighted average cost of capital?"
        );
        (
            words,
            Percent(
                (equity * owners + debt * lenders * (1.0 - tax / 100.0)) / (equity + debt) / 100.0,
            ),
        )
    }),
    ("enterprise-multiple", |dice| {
        let (equity, debt, cash, profit, charges) = (
            dice.roll(2500.0, 9e3, 50.0),
            dice.roll(300.0, 1800.0, 10.0),
            dice.roll(50.0, 600.0, 10.0),
            dice.roll(250.0, 800.0, 5.0),
            dice.roll(40.0, 220.0, 5.0),
        );
        let words = format!(
            "A company has a market capitalisation of {} million, debt of {} million and cash of {} million. Its EBIT is ${profit} million, after ${charges} million of depreciation and amortisation. What is its EV/EBITDA multiple?",
            usd(equity),
            usd(debt),
            usd(cash)
        );
        (words, Number((equity + debt - cash) / (profit + charges)))
    }),
];
