use super::super::number_format::{DateSystem, NumberFormat};

const ACCOUNTING: &str = r#"_("$"* #,##0.00_);_("$"* \(#,##0.00\);_("$"* "-"??_);_(@_)"#;
const BY_SIZE: &str = r#"[>=1000000]0.0,,"M";[>=1000]0.0,"K";0"#;

#[rustfmt::skip]
pub const EXAMPLES: &[(f64, &str, &str)] = &[
    (0.1 + 0.2, "General", "0.3"),
    (123_456_789_012.0, "General", "123456789012"),
    (-5.0, "General;(General)", "(5)"),
    (1234.5, ACCOUNTING, "$1,234.50"),
    (-1234.5, ACCOUNTING, "$(1,234.50)"),
    (0.0, ACCOUNTING, "$-"),
    (1.005, "0.00", "1.01"),
    (0.285, "0%", "29%"),
    (-0.0315, r"0.0%_);\(0.0%\)", "(3.2%)"),
    (12.5, r#"0.0"%""#, "12.5%"),
    (999.996, "#,##0.00", "1,000.00"),
    (1e20, "#,##0", "100,000,000,000,000,000,000"),
    (1_234_567.0, "#,##0,", "1,235"),
    (-1_234_567.0, "#,##0,_);(#,##0,)", "(1,235)"),
    (1_234_567_890.0, r#"$#,##0.0,,"M""#, "$1,234.6M"),
    (1_234_567.0, "#,##0,,.0", "1.2"),
    (1_500_000.0, BY_SIZE, "1.5M"),
    (-1500.0, BY_SIZE, "-1500"),
    (-2e6, r#"[<=-1000000](0,,"M");0"#, "(2M)"),
    (-5.0, "$#,##0", "-$5"),
    (-5.0, "0;[Red]0", "-5"),
    (-5.0, "+0;-0", "-5"),
    (-5.0, "0;@", "-5"),
    (-5.0, "@", "-5"),
    (-0.001, "0.0", "0.0"),
    (-5.5, r"#,##0.00\ [$€-407]", "-5.50 €"),
    (8.25, "0.0x", "8.3x"),
    (8.25, "0.0m", "8.3m"),
    (2024.0, r#""FY"0"E""#, "FY2024E"),
    (5.0, ";;;", ""),
    (1.0, r#""Yes";;"No""#, "Yes"),
    (0.5, "#.##", ".5"),
    (37_833_100.0, "000-000-000", "037-833-100"),
    (99_960.0, "0.00E+00", "1.00E+05"),
    (0.012_34, "##0.0E+0", "12.3E-3"),
    (1.5, "# ?/?", "1 1/2"),
    (99.5, "# ??/32", "99 16/32"),
    (1.25, r#"$0.00/"share""#, "$1.25/share"),
    (45657.0, "mmm-yy", "Dec-24"),
    (45657.0, r"[$-F800]dddd\,\ mmmm\ dd\,\ yyyy", "Tuesday, December 31, 2024"),
    (45657.5625, "m/d/yy h:mm AM/PM;@", "12/31/24 1:30 PM"),
    (59.0, "yyyy-mm-dd", "1900-02-28"),
    (61.0, "yyyy-mm-dd", "1900-03-01"),
    (1.5, "[h]:mm", "36:00"),
    (0.000_71, "mm:ss.0", "01:01.3"),
    (-3.0, "mm/dd/yy", "-3"),
];

#[test]
fn numbers_are_shown_in_their_formats() {
    for (value, code, expected) in EXAMPLES {
        let shown = NumberFormat::parse(code).show(*value, DateSystem::From1900);
        assert_eq!(shown, *expected, "{value} in {code}");
    }
}

#[test]
fn any_mixture_of_codes_gives_a_short_text() {
    let mut random = fastrand::Rng::with_seed(1);
    let codes: Vec<char> = EXAMPLES
        .iter()
        .flat_map(|(_, code, _)| code.chars())
        .collect();
    for _ in 0..2_000 {
        let code: String = (0..random.usize(..12))
            .filter_map(|_| random.choice(&codes))
            .collect();
        let format = NumberFormat::parse(&code);
        for value in [0.0, -1.5, 45657.9, f64::MAX, f64::MIN_POSITIVE, f64::NAN] {
            assert!(
                format.show(value, DateSystem::From1904).len() < 1_000,
                "{code}"
            );
        }
    }
}
