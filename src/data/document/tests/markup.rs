//! Prose and headings in HTML.

use super::*;

#[test]
fn inline_markup_stays_in_its_sentence() {
    assert_eq!(
        text("<p>Sales were <span>$<ix:nonFraction>41.7</ix:nonFraction> billion</span>.</p>"),
        "Sales were $41.7 billion."
    );
    assert_eq!(
        text(r#"We run <span style="font-weight:700">2,300</span> stores."#),
        "We run 2,300 stores."
    );
}

#[test]
fn footnote_marks_stay_apart_from_figures() {
    assert_eq!(
        text("<p>(1,204)<sup>(a)</sup> and 310<sup>2</sup> on the 4<sup>th</sup></p>"),
        "(1,204)[^a] and 310[^2] on the 4th"
    );
    assert_eq!(
        text(r#"<p>310<span style="position:relative;top:-3pt">(1)(2)</span>5</p>"#),
        "310[^1][^2]5"
    );
}

#[test]
fn styles_decide_what_runs_on_stands_apart_or_is_raised() {
    let cases = [
        (
            r#"<div>Up $<div style="display: inline">41.7</div> million</div>"#,
            "Up $41.7 million",
        ),
        (
            r#"<p>$310<font style="vertical-align:top;font-size:70%">2</font>"#,
            "$310[^2]",
        ),
        (
            r#"<p>$310<span style="vertical-align:4pt">2</span>"#,
            "$310[^2]",
        ),
        (
            r#"<p>$310<span style="vertical-align:top;font-size:6pt">2</span>"#,
            "$310 2",
        ),
        (
            r#"<p><span style="float:left">120</span><span style="position:absolute">135</span>"#,
            "120 135",
        ),
        (
            "<style>.h,.i{display:none} span.s{vertical-align:super} @media print{.p{display:none}}</style>\
             <p class=p>310<span class='x s'>2</span><span class=i>999</span>",
            "310[^2]",
        ),
        ("<p>6<sup>1</sup>/<sub>2</sub>% notes", "6 1/2% notes"),
    ];
    for (html, expected) in cases {
        assert_eq!(text(html), expected, "{html}");
    }
}

#[test]
fn a_heading_may_run_in_or_end_in_a_number() {
    let risks = "Our business is subject to many risks, which are described below.";
    assert_eq!(
        text(format!(
            "<p><b>Item 1A. Risk Factors.</b> {risks}<p><b>Note 3 - Revenue under Topic 606</b>"
        )),
        format!("## Item 1A. Risk Factors.\n\n{risks}\n\n### Note 3 - Revenue under Topic 606")
    );
}

#[test]
fn old_encodings_and_invisible_characters_give_clean_text() {
    for head in ["", "<meta charset=windows-1252>", "<meta charset=utf-8>"] {
        let page = [
            head.as_bytes(),
            b"<p>Lowe\x92s&#146; caf\xe9 1&#8203;0&nbsp;\x80</p>",
        ]
        .concat();
        assert_eq!(text(page), "Lowe’s’ café 10 €");
    }
}

#[test]
fn hidden_xbrl_is_dropped() {
    let page = concat!(
        r#"<div style="DISPLAY: none"><div>us-gaap:Cash</div></div>"#,
        "<ix:header>iso4217:USD</ix:header><p>Seen</p>"
    );
    assert_eq!(text(page), "Seen");
}

#[test]
fn sections_are_found_and_running_headers_go() {
    let page = |number: usize, body: &str| {
        format!("<p>Table of Contents</p>{body}<p>{number}</p><hr style='page-break-after:always'>")
    };
    let bodies = [
        "<p><b>PART II</b></p><p><b>Item 8. Financial Statements</b></p><p>As Item 7 says, sales</p>",
        "<p>grew.</p><p>CONSOLIDATED BALANCE SHEETS</p><p>None.</p>",
        "<p><b>Notes to Consolidated Financial Statements</b></p><p><b>1. Policies</b></p><p>Few.</p>",
        "<p><b>Leases</b></p><p># of leases: 3</p>",
    ];
    let filing: String = bodies
        .iter()
        .enumerate()
        .map(|(index, body)| page(index + 1, body))
        .collect();
    let expected = "Table of Contents\n\n# PART II\n\n## Item 8. Financial Statements\n\n\
        As Item 7 says, sales grew.\n\n\
        ### CONSOLIDATED BALANCE SHEETS\n\nNone.\n\n\
        ### Notes to Consolidated Financial Statements\n\n### 1. Policies\n\nFew.\n\n\
        #### Leases\n\n\\# of leases: 3";
    assert_eq!(text(filing), expected);
}
