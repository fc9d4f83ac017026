//! Tables in HTML and in fixed-width text.

use proptest::collection::vec;
use proptest::prelude::*;

use super::*;

#[test]
fn neighbouring_cells_never_fuse() {
    assert_eq!(
        text("<td>120</td><td>135</td>"),
        "|||\n|---|---|\n|120|135|"
    );
    assert_eq!(
        text("<table><tr><td>120<td>135<tr><td>1<td>2</table>"),
        "|||\n|---|---|\n|120|135|\n|1|2|"
    );
}

#[test]
fn split_signs_join_their_figure() {
    let row = "<tr><td>Loss</td><td>$</td><td>(1,204</td><td>)</td><td></td>\
        <td>12.5</td><td>%</td><td>(3</td><td>)%</td></tr>";
    assert!(text(format!("<table>{row}</table>")).ends_with("|Loss|$(1,204)|12.5%|(3)%|"));
}

#[test]
fn headers_stand_over_their_values() {
    let table = "<table><tr><th colspan=2>Both</th><th>Third</th></tr><tr><td>1</td><td>2</td><td>3</td></tr></table>";
    assert_eq!(text(table), "|Both|Both|Third|\n|---|---|---|\n|1|2|3|");
    let table = "<table><tr><td rowspan=2>(in millions)<td><td colspan=5>Year ended June 30,
        <tr><td><td colspan=2>2025<td><td colspan=2>2024
        <tr><td>Revenue:
        <tr><td>Products<td><td>$<td>10<td><td>$<td>9
        <tr><td>Services<td><td colspan=2>5<td><td colspan=2>—</table>";
    let expected = "|(in millions) Year ended June 30,|2025|2024|\n|---|---|---|\n\
        |Revenue:|||\n|Products|$10|$9|\n|Services|5|—|";
    assert_eq!(text(table), expected);
}

#[test]
fn a_first_row_of_any_kind_stands_under_its_years() {
    let inner = |figure| format!("<table><tr><td>$<td>{figure}</table>");
    let cases = [
        ("<td colspan=2>BBB+<td colspan=2>BBB".to_owned(), "BBB+|BBB"),
        ("<td colspan=2>2010<td colspan=2>1985".into(), "2010|1985"),
        (
            "<td colspan=2>1 204<td colspan=2>45 1/2".into(),
            "1 204|45 1/2",
        ),
        ("<td>RMB<td>1,204<td>HK$<td>900".into(), "RMB1,204|HK$900"),
        ("<td>1,204<td>€<td>900<td>€".into(), "1,204€|900€"),
        ("<td>(300<td>)(a)<td>(250<td>)".into(), "(300)(a)|(250)"),
        (
            "<td>1,204<td style=visibility:hidden>)<td>900".into(),
            "1,204|900",
        ),
        (
            format!("<td colspan=2>{}<td colspan=2>{}", inner(12), inner(9)),
            "$12|$9",
        ),
    ];
    for (cells, expected) in cases {
        for (corner, first, second) in [("", "2024", "2023"), ("4", "31.12.2024", "31.12.2023")] {
            let table = format!(
                "<table><tr><td>{corner}<td colspan=2>{first}<td colspan=2>{second}<tr><td>EUR{cells}\
                 <tr><td>Debt<td colspan=2>300<td colspan=2>250</table>"
            );
            assert_eq!(
                text(table),
                format!(
                    "|{corner}|{first}|{second}|\n|---|---|---|\n|EUR|{expected}|\n|Debt|300|250|"
                )
            );
        }
    }
}

#[test]
fn guidance_without_a_header_keeps_its_first_row() {
    for amount in [
        "~$1.70 billion",
        "$4.75 billion to $4.78 billion",
        "GAAP: $2.65 - $2.70",
        "approximately 20%",
    ] {
        for rate in ["21%", "~21%"] {
            let table = format!(
                "<table><tr><td>Revenue<td colspan=2>{amount}<tr><td>Tax<td>{rate}<td>{rate}</table>"
            );
            assert_eq!(
                text(table),
                format!("||||\n|---|---|---|\n|Revenue|{amount}||\n|Tax|{rate}|{rate}|")
            );
        }
    }
    for (low, high) in [
        ("Under $1 million", "$1 to $5 million"),
        ("0-60%", "60-80%"),
    ] {
        let bands =
            format!("<table><tr><td>Size<td>{low}<td>{high}<tr><td>Loans<td>7<td>3</table>");
        assert_eq!(
            text(bands),
            format!("|Size|{low}|{high}|\n|---|---|---|\n|Loans|7|3|")
        );
    }
}

#[test]
fn years_after_a_sentence_start_another_table() {
    let table = |label| format!("Quarter        2022     2021\n{label}         $554     $541\n");
    let read = text(format!(
        "{}It also had hotels:\n{}",
        table("Casino"),
        table("Hotels")
    ));
    assert_eq!(
        read.matches("|Quarter|2022|2021|\n|---").count(),
        2,
        "{read}"
    );
}

#[test]
fn layout_tables_become_prose() {
    let list = "<table><tr><td>•<td>First point<tr><td>•<td>Second point</table>";
    assert_eq!(text(list), "- First point\n- Second point");
    assert_eq!(
        text("<table><tr><td><b>Item 1A.</b><td><b>Risk Factors</b></table>"),
        "## Item 1A. Risk Factors"
    );
}

#[test]
fn fixed_width_tables_become_tables() {
    let filing = "<PAGE>\n<TABLE>\n<CAPTION>
                        Three Months         Six Months
                       2000     1999       2000     1999
                      -----    -----      -----    -----
<S>                   <C>      <C>        <C>      <C>
Net sales..........  $1,945   $1,530     $4,288   $3,240
Other..............      (4)      --          7       12
</TABLE>";
    let expected = "||Three Months 2000|Three Months 1999|Six Months 2000|Six Months 1999|\n|---|---|---|---|---|\n\
        |Net sales|$1,945|$1,530|$4,288|$3,240|\n|Other|(4)|--|7|12|";
    assert_eq!(text(filing), expected);
}

proptest! {
    #![proptest_config(crate::base::testing::seeded(1_500))]

    #[test]
    fn any_markup_gives_tables_of_even_width(
        html in crate::base::testing::markup(),
        wrapper in "|<main>|<DOCUMENT>\n<TYPE>A\n<TEXT>",
    ) {
        let reading = read(format!("{wrapper}{html}").as_bytes(), Origin::default()).unwrap_or_default();
        for table in reading.text.split("\n\n").filter(|block| block.starts_with('|')) {
            let widths: Vec<_> = table.lines().map(|row| row.replace("\\|", "").matches('|').count()).collect();
            prop_assert!(widths.iter().all(|width| *width == widths[0]), "{table}");
        }
    }

    #[test]
    fn no_figure_of_a_table_is_lost_or_repeated(
        rows in vec(vec((0..5_usize, 1..4_usize, 1..3_usize), 1..6), 1..8),
    ) {
        let mut html = String::from("<table>");
        let mut figures = Vec::new();
        for row in rows {
            html.push_str("<tr>");
            for (kind, colspan, rowspan) in row {
                let figure = format!("7,{:03}", figures.len());
                let content = ["", "$", "Label", ")", &figure][kind];
                html += &format!("<td colspan={colspan} rowspan={rowspan}>{content}</td>");
                if content == figure {
                    figures.push(figure);
                }
            }
        }
        let reading = read(html.as_bytes(), Origin::default()).unwrap_or_default();
        for figure in figures {
            prop_assert_eq!(reading.text.matches(&figure).count(), 1, "{} in {}", figure, reading.text);
        }
    }
}
