//! Figures that are in the filing, but in another row, column or unit than the answer says.

use super::*;

const DUNE: &str = "Dune Inc.
(Exact name of registrant as specified in its charter)

For the fiscal year ended December 31, 2024

# Results

(In millions)

||2024|2023|2022|
|---|---|---|---|
|Revenues:||||
|Licenses|8,412|7,935|7,108|
|Hardware|3,267|3,054|2,871|
|Support|2,719|2,583|2,346|
|Operating expenses:||||
|Support|1,836|1,742|1,655|
|Selling, general and administrative|4,128|3,976|3,611|
|Total operating costs and expenses|5,964|5,718|5,266|
|Income from operations|8,434|7,854|7,059|
|Other income/(expense), net|(317)|142|96|
|Net income|6,523|6,187|5,492|

# Balances

(In millions, except backlog, which is in billions)

||2024|2023|
|---|---|---|
|Backlog|41.7|38.2|
|Total shareholders' deficit|(9,346)|(8,871)|

# Cash

(In millions)

|Trailing 4-Quarters Ended December 31,|2024|2023|
|---|---|---|
|Operating cash flow|9,783|9,214|
|Capital expenditures|1,451|1,377|
|Buybacks|4,637|3,118|
|Dividends|1,229|1,164|
";

/// Checks the mark of the answer's last figure that is written as `text`.
#[track_caller]
fn check(answer: &str, text: &str, status: Mark) {
    let material = Material::of_reading(&[("corpus://dune.htm", DUNE)], &[]);
    let index = Index::of(&material);
    let figures = Tracer::new(&index, "How did Dune do in 2023 and 2024?", answer).figures();
    let figure = figures.iter().rfind(|it| it.text.contains(text)).unwrap();
    assert_eq!(figure.status, status, "{answer}");
}

#[test]
fn opex_is_the_total_of_operating_expenses() {
    check(
        "| $M | 2024 |\n|---|---|\n| Opex before the gain | 5,964 |",
        "5,964",
        Mark::Sourced,
    );
}

#[test]
fn net_income_is_not_operating_income() {
    check(
        "In 2024 it had operating income of $6,523M.",
        "6,523",
        Mark::Misquoted,
    );
    check(
        "In 2024 it had net income of $6,523M.",
        "6,523",
        Mark::Sourced,
    );
}

#[test]
fn other_income_is_not_income() {
    check(
        "Among other things, in 2023 the company earned $7,935M from licenses, and net income was $142M.",
        "142",
        Mark::Misquoted,
    );
}

#[test]
fn an_undated_figure_is_for_the_latest_period() {
    check("Hardware revenue was $3,267M.", "3,267", Mark::Sourced);
    check("Hardware revenue was $3,054M.", "3,054", Mark::Misquoted);
    check(
        "Hardware revenue was $3,054M in 2023.",
        "3,054",
        Mark::Sourced,
    );
}

#[test]
fn an_undated_comparison_is_with_the_period_before() {
    check(
        "Hardware rose to $3,267M from $3,054M.",
        "3,054",
        Mark::Sourced,
    );
    check(
        "Hardware rose to $3,267M from $2,871M.",
        "2,871",
        Mark::Misquoted,
    );
}

#[test]
fn the_periods_of_one_thing_come_from_one_row() {
    check(
        "| $M | 2024 | 2023 |\n|---|---|---|\n| Licenses | 8,412 | 7,935 |\n| Support | 1,836 | 2,583 |",
        "1,836",
        Mark::Misquoted,
    );
    check(
        "| $M | 2024 | 2023 |\n|---|---|---|\n| Licenses | 8,412 | 7,935 |\n| Support | 1,836 | 2,583 |",
        "2,583",
        Mark::Sourced,
    );
}

#[test]
fn a_label_says_which_of_two_rows_is_meant() {
    check(
        "| $M | 2024 | 2023 |\n|---|---|---|\n| Capex | 1,229 | 1,377 |",
        "1,229",
        Mark::Misquoted,
    );
    check(
        "| $M | 2024 | 2023 |\n|---|---|---|\n| Capex | 1,229 | 1,377 |",
        "1,377",
        Mark::Sourced,
    );
}

#[test]
fn a_negative_result_is_not_positive() {
    check(
        "Shareholders' equity was $9,346M in 2024.",
        "9,346",
        Mark::Misquoted,
    );
    check(
        "The shareholders' deficit was $9,346M in 2024.",
        "9,346",
        Mark::Sourced,
    );
    check("Other income was +$317M in 2024.", "317", Mark::Misquoted);
}

#[test]
fn a_cost_that_takes_less_of_sales_cannot_lower_the_margin() {
    let row = "Acme had net sales of $48,213M in 2024 and $45,107M in 2023.\n\n| Acme, $M | 2024 | 2023 | Margin effect |\n|---|---|---|---|\n| Cost of sales | 30,502 | 28,914 |";
    assert_eq!(last(&format!("{row} +84 bps |"), &[]).status, Mark::Derived);
    assert_eq!(
        last(&format!("{row} -84 bps |"), &[]).status,
        Mark::Misquoted
    );
}

#[test]
fn a_calculated_effect_of_a_cost_has_one_right_sign() {
    let row = "| Acme | Margin effect |\n|---|---|\n| Cost of sales |";
    for expression in [
        "(28914/45107-30502/48213)*10000",
        "(30502/48213-28914/45107)*10000",
    ] {
        let status = |cell: &str| last(&format!("{row} {cell} |"), &[expression]).status;
        assert_eq!(status("+84 bps"), Mark::Calculated);
        assert_eq!(status("-84 bps"), Mark::Misquoted);
    }
}

#[test]
fn a_row_that_is_excepted_has_its_own_scale() {
    check("Backlog was $41.7 billion.", "41.7", Mark::Sourced);
    check("Backlog was $41.7 million.", "41.7", Mark::Misquoted);
}

#[test]
fn four_quarters_are_not_one() {
    check(
        "Operating cash flow for the quarter was $9,783M.",
        "9,783",
        Mark::Misquoted,
    );
    check(
        "Operating cash flow for four quarters was $9,783M.",
        "9,783",
        Mark::Sourced,
    );
}

#[test]
fn a_total_below_a_subtotal_need_not_cover_its_whole_column() {
    check(
        "| $M | 2024 |\n|---|---|\n| Operating cash flow | 9,783 |\n| Capex | 1,451 |\n| Free cash flow | 8,332 |\n| Buybacks | 4,637 |\n| Dividends | 1,229 |\n| Total returned | 5,866 |",
        "5,866",
        Mark::Derived,
    );
}

#[test]
fn the_days_of_a_year_are_no_claim() {
    assert!(audit("Days are balances over cost of sales, times 365.", &[]).is_empty());
}

#[test]
fn an_incremental_margin_is_one_change_over_another() {
    let start = "Acme's net sales were $48,213M and its operating income $7,342M in 2024.\n\nThe incremental margin was";
    assert_eq!(last(&format!("{start} 11.6%."), &[]).status, Mark::Derived);
    assert_eq!(
        last(&format!("{start} 13.6%."), &[]).status,
        Mark::Unsupported
    );
}
