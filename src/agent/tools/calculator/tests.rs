//! The calculator's results and refusals, by example and by property.

use proptest::prelude::*;

use super::{answer, calculate};
use crate::base::testing::seeded;
use crate::store::Evidence;

#[test]
fn results_are_those_an_analyst_expects() {
    let cases = [
        ("100*(1+5)^2", "3600"),
        ("2**3**2", "512"),
        ("-2**2", "-4"),
        ("2^-2", "0.25"),
        ("(-2)**3", "-8"),
        ("-7%3", "2"),
        ("7 % -3", "-2"),
        ("5.5 % 2", "1.5"),
        ("$1,250.50*2", "2501"),
        ("-$1,000 + 1", "-999"),
        ("8.5%*200", "17"),
        ("200*8.5%", "17"),
        ("8.5%-3%", "0.055"),
        ("1/(25+25)%", "2"),
        ("(1+5%)^2", "1.1025"),
        ("0.1+0.2", "0.3"),
        ("1.1*1.1", "1.21"),
        ("100.10-100", "0.1"),
        ("1/3", "0.333333333333333"),
        ("2/3*3", "2"),
        ("sqrt(2)^2", "2"),
        ("sqrt(2)^2-2", "0"),
        ("sqrt(1.0001^2)-1", "0.0001"),
        ("exp(ln(1.05))-1", "0.05"),
        ("27^(1/3)", "3"),
        ("(1.331^(1/3)-1)*100", "10"),
        ("log(e)", "1"),
        ("log10(1,000)", "3"),
        ("log(8, 2)", "3"),
        ("round(2.675, 2)", "2.68"),
        ("round(-2.5)", "-3"),
        ("round(1,234.567, 2)", "1234.57"),
        ("round(1250, -2)", "1300"),
        ("sum(1, 2, 3.5)", "6.5"),
        ("sum([1,2,3])", "6"),
        ("max(100,200)", "200"),
        ("min($1,500, $900)", "900"),
        ("min((1,500), 900)", "900"),
        ("abs(-3) × 2 ÷ 4", "1.5"),
        ("9007199254740993+2", "9007199254740995"),
        ("1e-7*3", "0.0000003"),
        ("1.5e300/1e100", "1.5e200"),
        ("123456789012345.67+0.01", "123456789012345.68"),
        ("0.9999999999999999999", "1"),
        ("floor(sqrt(2)^2)", "2"),
        ("0^0.5", "0"),
    ];
    for (expression, expected) in cases {
        assert_eq!(
            calculate(expression).as_deref(),
            Ok(expected),
            "{expression}"
        );
    }
    assert!(
        calculate("(1+0.05/365)^(365*30)")
            .unwrap()
            .starts_with("4.48122868")
    );
}

#[test]
fn what_has_no_one_value_is_refused_with_its_cause() {
    let cases = [
        ("min(1,500, 900)", "ambiguous"),
        ("sum(1,500,2,300)", "ambiguous"),
        ("max($100,200)", "ambiguous"),
        ("sum(1,250.50)", "ambiguous"),
        ("max(2,500-100)", "ambiguous"),
        ("log(100,100)", "ambiguous"),
        ("12.5%(80)", "ambiguous"),
        ("7%-3", "ambiguous"),
        ("1/0", "division by zero"),
        ("5%0", "division by zero"),
        ("0^-1", "division by zero"),
        ("1/(sqrt(2)^2-2)", "division by zero"),
        ("10^400", "overflow"),
        ("9**9**9", "overflow"),
        ("exp(1000)", "overflow"),
        ("1e999999999999", "overflow"),
        ("sqrt(-1)", "square root"),
        ("ln(0)", "logarithm"),
        ("(-8)^(1/3)", "fractional"),
        ("1,5*2", "comma"),
        ("", "empty"),
        ("2(3)", "well formed"),
        ("1 2", "well formed"),
        ("(1", "well formed"),
        ("1.2.3", "well formed"),
        ("2 billion", "units"),
        ("npv(1)", "no function"),
        ("abs(1, 2)", "2 values"),
    ];
    for (expression, cause) in cases {
        let message = calculate(expression).expect_err(expression);
        assert!(message.contains(cause), "{expression}: {message}");
    }
}

#[test]
fn named_lines_use_earlier_names_at_full_precision() {
    for (lines, expected) in [
        (
            "third = 1/3\r\nThird * 3",
            "third = 0.333333333333333\nThird * 3 = 1",
        ),
        ("a = -2; b = a^2 # not -4; a=1", "a = -2\nb = 4"),
        ("e = $1,200\n\ne = e * 5%;", "e = 1200\ne = 60"),
        ("max = 3; n0 = max(max,2)", "max = 3\nn0 = 3"),
        ("5\n-3 =", "2"),
    ] {
        assert_eq!(answer(lines.into()).unwrap().text, expected);
    }
}

#[test]
fn a_bad_line_is_named_with_its_cause() {
    for (lines, cause) in [
        ("a = 1\nb = a/0", "line 2 (b = a/0): division by zero"),
        ("a = 1\nb = c\nc = 2", "named \"c\""),
        ("net sales = 5", "cannot be a name"),
        ("p = 1; P = 2", "differ only in case"),
        (&"a = 1;".repeat(101), "to 100 lines"),
    ] {
        let message = answer(lines.into()).unwrap_err();
        assert!(message.contains(cause), "{lines}: {message}");
    }
}

#[test]
fn each_calculation_is_evidence_with_values_in_place_of_names() {
    let lines = "fy24 = 450; fy23 = 500; change = fy24 - fy23; change / max(fy23,fy24)";
    let calculation = |expression: &str, value: f64| Evidence::Calculation {
        expression: expression.into(),
        result: value.to_string(),
        value,
    };
    assert_eq!(
        answer(lines.into()).unwrap().evidence.unwrap(),
        [
            calculation("450 - 500", -50.0),
            calculation("(-50) / max((500),(450))", -0.1)
        ]
    );
}

proptest! {
    #![proptest_config(seeded(400))]

    #[test]
    fn sums_and_products_of_cents_are_exact(
        a in -999_999_i64..999_999,
        b in -999_999_i64..999_999,
        c in 1_i64..9_999,
    ) {
        let cents = |value: i64| format!("({:.2})", value as f64 / 100.0);
        let result = calculate(&format!("({} - {}) * {}", cents(a), cents(b), cents(c))).unwrap();
        prop_assert_eq!(result, (((a - b) * c) as f64 / 1e4).to_string());
    }

    #[test]
    fn the_remainder_has_the_divisors_sign(a in -500_i64..500, b in prop_oneof![-40_i64..0, 1_i64..40]) {
        prop_assert_eq!(calculate(&format!("{a} % {b}")).unwrap(), ((a % b + b) % b).to_string());
    }

    #[test]
    fn a_root_undoes_a_power_without_noise(rate in 1_u32..4000, years in 2_u32..30) {
        let rate = (f64::from(rate) / 1e4).to_string();
        prop_assert_eq!(calculate(&format!("((1+{rate})^{years})^(1/{years})-1")).unwrap(), rate);
    }

    #[test]
    fn any_text_gives_a_finite_number_or_a_message(
        text in r"([0-9]{1,4}|[-+*/^%(),.$ e€]|\*\*|min\(|round\(|sqrt\(|ln\(|exp\(){0,14}",
    ) {
        match calculate(&text) {
            Ok(result) => prop_assert!(result.parse::<f64>().unwrap().is_finite()),
            Err(message) => prop_assert!(!message.is_empty()),
        }
    }
}
