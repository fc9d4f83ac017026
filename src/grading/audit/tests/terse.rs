//! Answers that leave out their labels or their working, as people's do.

use super::*;

const CORK: &str = "Cork Ltd.
(Exact name of registrant as specified in its charter)

For the fiscal year ended February 2, 2025

Fiscal 2024 was a good year.

# Results

(In millions)

||Fiscal 2024|Fiscal 2023|
|---|---|---|
|Net sales|61,377|58,142|
|Cost of sales|40,219|38,765|
|Amortization of intangibles|95|101|
|Income before income taxes|9,436|8,817|
|Provision for income taxes|2,149|1,906|
|Payments for acquisitions|7,644|1,514|

# Balances

(In millions)

||Fiscal 2024|Fiscal 2023|
|---|---|---|
|Cash|1,659|1,574|
|Short-term debt|316|208|
|Current part of long-term debt|4,582|1,368|
|Current lease liabilities|1,274|1,050|
|Long-term debt|28,485|22,743|

# Notes

A ruling on state aid led to a one-time charge of $1.27 billion.

Shorter lives for servers will take about $0.7 billion from operating income.

Wine stopper bookings were $8.43 billion and flooring bookings were $3.92 billion.

Management expects revenue of between $64.2 billion and $64.9 billion.

The shares closed at $170.36 in May and at $58.61 in June, and the dividend was $2.71.
";

fn of_cork(answer: &str, expressions: &[&str]) -> Vec<Traced> {
    let documents = [("corpus://cork.htm", CORK), ("corpus://acme.htm", ACME)];
    let material = Material::of_reading(&documents, expressions);
    let index = Index::of(&material);
    Tracer::new(
        &index,
        "What will its servers do to operating income?",
        answer,
    )
    .figures()
}

/// Checks the mark and the origin of the answer's last figure that is written as `text`.
#[track_caller]
fn expect(answer: &str, text: &str, status: Mark, from: &str) -> Traced {
    let mut figures = of_cork(answer, &[]).into_iter();
    let figure = figures.rfind(|it| it.text.contains(text)).unwrap();
    assert_eq!((figure.status, origin(&figure)), (status, from), "{text}");
    figure
}

#[test]
fn a_term_too_small_to_matter_explains_nothing() {
    let answer = "Cork's dividend was $2.71, its cash $1,659 million, and its goodwill $1.66B.";
    assert!(
        of_cork(answer, &[])
            .iter()
            .all(|it| it.status != Mark::Derived)
    );
}

#[test]
fn a_short_amount_that_was_shown_is_sourced_under_other_words() {
    let answer = "Cork's sales were $61,377M.\n\nThe rest is amortization ($95M).";
    expect(answer, "95", Mark::Sourced, "corpus://cork.htm");
    let answer = "| $ millions | Cork |\n|---|---|\n| New estimate | −700 |";
    expect(answer, "700", Mark::Sourced, "corpus://cork.htm");
}

#[test]
fn a_result_is_not_put_down_to_a_cell_with_the_same_digits() {
    let figures = of_cork(
        "Acme's gap is $1,574 million. Its goodwill is $0.",
        &["7895 - 6321", "4.63 - 4.57"],
    );
    assert_eq!(
        figures.iter().map(origin).collect::<Vec<_>>(),
        ["7895 - 6321"]
    );
}

#[test]
fn the_month_of_an_event_is_not_the_end_of_a_year() {
    let answer = "Cork agreed a deal in March 2024. Acquisitions took $7,644M.";
    expect(answer, "7,644", Mark::Sourced, "corpus://cork.htm");
    let answer = "Take Cork's fiscal 2023. Acquisitions took $7,644M.";
    expect(answer, "7,644", Mark::Misquoted, "corpus://cork.htm");
}

#[test]
fn pre_tax_names_income_before_taxes() {
    let answer = "| Cork | FY2024 |\n|---|---|\n| Tax rate (on $9,436M pre-tax) | 22.77% |";
    expect(answer, "9,436", Mark::Sourced, "corpus://cork.htm");
}

#[test]
fn discount_periods_weeks_and_rounding_steps_are_no_figures() {
    let answers = [
        "| Year | Discount period |\n|---|---|\n| 2025 | 0.5 |\n| 2026 | 1.5 |",
        "It is discounted by (1 + r)^2.5.",
        "The year ran 53 weeks, so I scaled it to 52 for this.",
        "It is given to the nearest $0.1 billion.",
    ];
    for answer in answers {
        assert_eq!(of_cork(answer, &[]).len(), 0, "{answer}");
    }
}

#[test]
fn what_rests_on_a_misquoted_figure_is_flagged() {
    let answer = "In fiscal 2024 Cork paid $1,514M for acquisitions and $1,906M in income taxes: $3,420M in total.";
    expect(answer, "3,420", Mark::Unsupported, "$1,906M + $1,514M");
}

#[test]
fn a_wrong_scale_is_carried_into_a_formula() {
    let answer = "Adding back Cork's $1.27 million state aid charge:\n- Income: 9,436 + 1.27 = $9,437.27 million";
    let charge = expect(answer, "$1.27", Mark::Misquoted, "corpus://cork.htm");
    assert_eq!(charge.mistake.unwrap().kind, MistakeKind::Scale);
    expect(answer, "9,437.27", Mark::Unsupported, "9,436 + 1.27");
}

#[test]
fn a_sum_of_unsupported_figures_shows_its_formula() {
    let answer = "- Cash flows: $39,228M\n- Terminal value: $142,095M\n- Total value: $181,323M";
    expect(answer, "181,323", Mark::Unsupported, "$142,095M + $39,228M");
    expect(answer, "142,095", Mark::Unsupported, "");
}

#[test]
fn a_figure_worked_out_from_another_years_column_is_misquoted() {
    let answer = "Cork's fiscal 2024 gross profit on sales was $19,377M.";
    let figure = expect(answer, "19,377", Mark::Misquoted, "58,142 - 38,765");
    assert_eq!(
        figure.mistake.unwrap().says,
        "its inputs are for Fiscal 2023"
    );
}

#[test]
fn an_item_without_a_label_follows_the_item_above() {
    let answer =
        "- Fiscal 2023: Cork's gross profit on sales was $19,377M\n- Fiscal 2024: $21,158M";
    expect(answer, "21,158", Mark::Derived, "61,377 - 40,219");
}

#[test]
fn a_total_may_be_of_all_the_rows_that_its_label_names() {
    let answer = "| $M | Cork FY2024 |\n|---|---|\n| Debt | 33,383 |\n| Leases | 1,274 |\n| Cash | 1,659 |\n| Net debt | 32,998 |";
    expect(answer, "33,383", Mark::Derived, "316 + 4,582 + 28,485");
    expect(answer, "32,998", Mark::Derived, "33,383 + 1,274 - 1,659");
}

#[test]
fn a_split_or_a_count_of_days_gives_a_factor() {
    let answer =
        "The adjusted start is $56.79.\n\nCork's shares closed at $170.36 before a 3-for-1 split.";
    expect(answer, "56.79", Mark::Derived, "$170.36 / 3");
    let answer = "Cork's annualised sales are $97,828M (net sales of $61,377M over 229 days).";
    expect(answer, "97,828", Mark::Derived, "$61,377M * 365 / 229");
}

#[test]
fn a_hyphen_in_a_word_is_no_operator() {
    let answer = "Cork's dividend was $2.71. After a 3-for-1 split, the shares closed at 58.61 x 3 / 170.36 - 1 = 3.21%.";
    expect(answer, "3.21", Mark::Derived, "58.61 * 3 / 170.36 - 1");
}

#[test]
fn a_wrong_return_between_undated_columns_is_named() {
    let answer = "| Cork shares | Start | End | Return |\n|---|---|---|---|\n| Closed at | $58.61 | $170.36 | 180.7% |";
    let figure = expect(answer, "180.7", Mark::Unsupported, "$170.36 / $58.61 - 1");
    assert_eq!(figure.mistake.unwrap().says, "the result is 190.67%");
    // This is the fall from the end to the start.
    expect(
        &answer.replace("180.7", "65.6"),
        "65.6",
        Mark::Unsupported,
        "$170.36 / $58.61 - 1",
    );
}

#[test]
fn a_midpoint_is_derived_from_its_range() {
    let answer = "Cork's guidance has a midpoint of $64.55 billion.";
    expect(
        answer,
        "64.55",
        Mark::Derived,
        "($64.9 billion + $64.2 billion) / 2",
    );
}

#[test]
fn a_headline_is_derived_from_the_working_below() {
    let answer = "Cork stands at 3.02x.\n\nIt has long-term debt of $28,485M over income before taxes of $9,436M.";
    expect(answer, "3.02", Mark::Derived, "$28,485M / $9,436M");
}

#[test]
fn a_subtotal_may_be_of_a_calculations_inputs() {
    let answer = "Cork's gap (33,067 - 1,659) is $31,408M.";
    let figures = of_cork(answer, &["4582 + 28485 - 1659"]);
    assert_eq!(origin(&figures[0]), "28485 + 4582");
}

#[test]
fn a_bare_term_takes_the_account_of_the_amount_that_it_restates() {
    let answer = "Cork's state aid charge of $1.27 billion and $0.7 billion for servers make $1.97 billion in total. 1,970 / 9,436 = 20.88%.";
    expect(
        answer,
        "1,970",
        Mark::Derived,
        "$1.27 billion + $0.7 billion",
    );
}

#[test]
fn the_shares_in_a_column_add_up_to_the_whole() {
    let answer = "| Cork FY2024 | $M | Share |\n|---|---|---|\n| Short-term debt | 316 | 6.45% |\n| Current part of long-term debt | 4,582 | 93.55% |\n| Due soon | 4,898 | 100.00% |";
    expect(answer, "100.00", Mark::Derived, "93.55% + 6.45%");
}

#[test]
fn a_signed_effect_may_be_a_share_of_a_level() {
    let answer = "| | State aid charge | Income before taxes | Share |\n|---|---|---|---|\n| Cork | +$1.27B | $9,436M | +13.46% |";
    expect(answer, "13.46", Mark::Derived, "$1.27B / $9,436M");
}

#[test]
fn a_cell_that_does_not_apply_leaves_the_tables_scale() {
    let answer = "| $ millions | Acme | Cork |\n|---|---|---|\n| New estimate | n/a | −700 |";
    expect(answer, "700", Mark::Sourced, "corpus://cork.htm");
}

#[test]
fn a_change_may_share_the_verb_of_the_one_before() {
    let answer = "Cork's net sales rose $3,235 million and cost of sales $1,454 million.";
    expect(answer, "1,454", Mark::Derived, "40,219 - 38,765");
    let answer = "Cork's net sales rose $3.2B (5.6%).";
    expect(answer, "5.6", Mark::Derived, "61,377 / 58,142 - 1");
}

#[test]
fn prose_may_work_from_a_table_whose_words_it_does_not_use() {
    let table = "| $M | Cork FY2024 | Acme 2024 |\n|---|---|---|\n| Net sales | 61,377 | 48,213 |\n| Cost of sales | 40,219 | 30,502 |\n\n";
    let cases = [
        ("Together they took in $109.6B.", "109.6", Mark::Derived),
        ("Together they took in $106.9B.", "106.9", Mark::Unsupported),
        ("The gap is $13.2B.", "13.2", Mark::Derived),
        ("Cork is 1.27x as big.", "1.27", Mark::Derived),
        ("Acme's top line gained $3.11B.", "3.11", Mark::Derived),
        ("Cork's top line gained $3.11B.", "3.11", Mark::Unsupported),
    ];
    for (prose, text, status) in cases {
        let figure = last_of_cork(&format!("{table}{prose}"));
        assert!(figure.text.contains(text));
        assert_eq!(figure.status, status, "{prose}");
    }
}

fn last_of_cork(answer: &str) -> Traced {
    of_cork(answer, &[]).pop().unwrap()
}

#[test]
fn a_margin_may_be_given_before_a_charge() {
    let answer = "Acme's 2024 operating income was $7,342M on net sales of $48,213M.\n\nMarketing was $7,895M. Excluding it, the margin was";
    expect(
        &format!("{answer} 31.6%."),
        "31.6",
        Mark::Derived,
        "($7,342M + $7,895M) / $48,213M",
    );
    expect(&format!("{answer} 33.6%."), "33.6", Mark::Unsupported, "");
}

#[test]
fn a_change_may_run_from_a_loss_to_a_profit() {
    let answer = "Acme's net income was $5,711M in 2024.\n\nThe result improved by $7.08B.";
    assert_eq!(last_of_cork(answer).status, Mark::Derived);
}

#[test]
fn a_multiple_that_compares_is_no_factor() {
    let answer = "Cork's net sales of $61,377M are 1.273x Acme's $48,213M. Cork's sales abroad of $12.01B gave $9,436M of income before taxes.";
    expect(answer, "12.01", Mark::Unsupported, "");
}

#[test]
fn a_figure_from_the_next_clause_is_misquoted() {
    let claim = "Cork's wine stopper bookings were";
    expect(
        &format!("{claim} $8.43B."),
        "8.43",
        Mark::Sourced,
        "corpus://cork.htm",
    );
    expect(
        &format!("{claim} $3.92B."),
        "3.92",
        Mark::Misquoted,
        "corpus://cork.htm",
    );
}

#[test]
fn a_rising_cost_cannot_raise_the_margin() {
    let row = "| Acme | 2023 % of sales | 2024 % of sales | Margin effect |\n|---|---|---|---|\n| Marketing expense | 14.01% | 16.38% |";
    assert_eq!(
        last_of_cork(&format!("{row} -236 bps |")).status,
        Mark::Derived
    );
    assert_eq!(
        last_of_cork(&format!("{row} +236 bps |")).status,
        Mark::Misquoted
    );
}

#[test]
fn a_row_that_keeps_its_sources_signs_keeps_them_all() {
    let answer = "| Acme, $M | 2023 | 2024 |\n|---|---|---|\n| Bottom line | (1,368) | (5,711) |";
    expect(answer, "5,711", Mark::Misquoted, "corpus://acme.htm");
}

#[test]
fn a_prior_year_row_counts_back_from_its_columns_year() {
    let table = "| $M | Cork FY2024 |\n|---|---|\n| Net sales | 61,377 |\n| Prior-year net sales |";
    expect(
        &format!("{table} 58,142 |"),
        "58,142",
        Mark::Sourced,
        "corpus://cork.htm",
    );
    expect(
        &format!("{table} 61,377 |"),
        "61,377",
        Mark::Misquoted,
        "corpus://cork.htm",
    );
}
