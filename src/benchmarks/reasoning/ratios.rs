//! Problems on ratios and portfolios.

use super::problem::Answer::{Dollars, Number, Percent};
use super::problem::{Problem, ProblemKind, usd};
use super::random::Random;

pub const KINDS: &[ProblemKind] = &[
    ProblemKind::new("price-earnings", price_earnings),
    ProblemKind::new("dividend-yield", dividend_yield),
    ProblemKind::new("current-yield", current_yield),
    ProblemKind::new("bond-price", bond_price),
    ProblemKind::new("margin-call", margin_call),
    ProblemKind::new("portfolio-weight", portfolio_weight),
    ProblemKind::new("cost-of-capital", cost_of_capital),
    ProblemKind::new("enterprise-multiple", enterprise_multiple),
];

fn price_earnings(random: &mut Random) -> Problem {
    let income = random.draw(200.0, 950.0, 5.0);
    let preferred = random.draw(10.0, 60.0, 2.0);
    let shares = random.draw(60.0, 400.0, 5.0);
    let price = random.draw(20.0, 180.0, 0.25);
    let words = format!(
        "A company earned ${income} million, paid ${preferred} million in preferred dividends and \
         has {shares} million common shares, priced at {}. What is its price-to-earnings ratio?",
        usd(price)
    );
    Problem::new(words, Number(price * shares / (income - preferred)))
}

fn dividend_yield(random: &mut Random) -> Problem {
    let dividend = random.draw(0.12, 1.6, 0.01);
    let price = random.draw(25.0, 160.0, 0.05);
    let words = format!(
        "A share pays {} each quarter and trades at {}. What is its annual dividend yield, without \
         compounding?",
        usd(dividend),
        usd(price)
    );
    Problem::new(words, Percent(4.0 * dividend / price))
}

fn current_yield(random: &mut Random) -> Problem {
    let coupon = random.draw(2.0, 9.0, 0.125);
    let quote = random.draw(78.0, 97.0, 0.25);
    let words = format!(
        "A bond with an annual coupon of {coupon}% is quoted at {quote}% of face value. What is \
         its current yield?"
    );
    Problem::new(words, Percent(coupon / quote))
}

fn bond_price(random: &mut Random) -> Problem {
    let coupon = random.draw(2.0, 8.0, 0.25);
    let years = random.draw(2.0, 15.0, 1.0);
    let rate = random.draw(2.1, 9.1, 0.2);
    let words = format!(
        "A $1,000 bond pays {coupon}% a year in two equal coupons and matures in exactly {years} \
         years. What is its price at a yield of {rate}% a year, compounded semiannually?"
    );
    let discount = (1.0 + rate / 200.0).powf(-2.0 * years);
    Problem::new(
        words,
        Dollars(1e3 * (coupon / rate * (1.0 - discount) + discount)),
    )
}

fn margin_call(random: &mut Random) -> Problem {
    let price = random.draw(20.0, 300.0, 0.5);
    let initial = random.draw(50.0, 70.0, 5.0);
    let maintenance = random.draw(25.0, 40.0, 5.0);
    let words = format!(
        "An investor buys shares at {} with an initial margin of {initial}%. The maintenance \
         margin is {maintenance}%. Ignoring interest, at what share price does a margin call \
         come?",
        usd(price)
    );
    Problem::new(
        words,
        Dollars(price * (100.0 - initial) / (100.0 - maintenance)),
    )
}

fn portfolio_weight(random: &mut Random) -> Problem {
    let [shares_a, shares_b] = random.draw_several(40.0, 900.0, 10.0);
    let [price_a, price_b] = random.draw_several(12.0, 240.0, 0.5);
    let cash = random.draw(1e3, 3e4, 500.0);
    let words = format!(
        "A portfolio holds {shares_a} shares of A at {}, {shares_b} shares of B at {} and {} in \
         cash. What is A's weight in the whole portfolio?",
        usd(price_a),
        usd(price_b),
        usd(cash)
    );
    Problem::new(
        words,
        Percent(shares_a * price_a / (shares_a * price_a + shares_b * price_b + cash)),
    )
}

fn cost_of_capital(random: &mut Random) -> Problem {
    let [equity, debt] = random.draw_several(200.0, 1800.0, 25.0);
    let equity_cost = random.draw(8.0, 14.0, 0.1);
    let debt_cost = random.draw(3.5, 7.5, 0.1);
    let tax = random.draw(15.0, 35.0, 1.0);
    let words = format!(
        "A firm's equity is worth ${equity} million and its debt ${debt} million. Equity costs \
         {equity_cost}%, debt costs {debt_cost}% before tax, and interest is deductible at a tax \
         rate of {tax}%. What is its weighted average cost of capital?"
    );
    Problem::new(
        words,
        Percent(
            (equity * equity_cost + debt * debt_cost * (1.0 - tax / 100.0))
                / (equity + debt)
                / 100.0,
        ),
    )
}

fn enterprise_multiple(random: &mut Random) -> Problem {
    let equity = random.draw(2500.0, 9e3, 50.0);
    let debt = random.draw(300.0, 1800.0, 10.0);
    let cash = random.draw(50.0, 600.0, 10.0);
    let ebit = random.draw(250.0, 800.0, 5.0);
    let depreciation = random.draw(40.0, 220.0, 5.0);
    let words = format!(
        "A company has a market capitalisation of {} million, debt of {} million and cash of {} \
         million. Its EBIT is ${ebit} million, after ${depreciation} million of depreciation and \
         amortisation. What is its EV/EBITDA multiple?",
        usd(equity),
        usd(debt),
        usd(cash)
    );
    Problem::new(
        words,
        Number((equity + debt - cash) / (ebit + depreciation)),
    )
}
