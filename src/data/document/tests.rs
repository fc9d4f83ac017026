use std::io::Write;

use proptest::prelude::*;

use super::*;

fn text(source: impl AsRef<[u8]>) -> String {
    read(source.as_ref(), Origin::default()).unwrap().text
}

fn refusal(source: impl AsRef<[u8]>) -> String {
    read(source.as_ref(), Origin::default())
        .unwrap_err()
        .to_string()
}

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
    let row = "<tr><td>Loss</td><td>$</td><td>(1,204</td><td>)</td><td></td><td>12.5</td><td>%</td><td>(3</td><td>)%</td></tr>";
    assert!(text(format!("<table>{row}</table>")).ends_with("|Loss|$(1,204)|12.5%|(3)%|"));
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
fn headers_stand_over_their_values() {
    let table = "<table><tr><th colspan=2>Both</th><th>Third</th></tr><tr><td>1</td><td>2</td><td>3</td></tr></table>";
    assert_eq!(text(table), "|Both|Both|Third|\n|---|---|---|\n|1|2|3|");
    let table = "<table><tr><td rowspan=2>(in millions)<td><td colspan=5>Year ended June 30,
        <tr><td><td colspan=2>2025<td><td colspan=2>2024
        <tr><td>Revenue:
        <tr><td>Products<td><td>$<td>10<td><td>$<td>9
        <tr><td>Services<td><td colspan=2>5<td><td colspan=2>—</table>";
    let expected = "|(in millions) Year ended June 30,|2025|2024|\n|---|---|---|\n|Revenue:|||\n|Products|$10|$9|\n|Services|5|—|";
    assert_eq!(text(table), expected);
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
    let page = r#"<div style="DISPLAY: none"><div>us-gaap:Cash</div></div><ix:header>iso4217:USD</ix:header><p>Seen</p>"#;
    assert_eq!(text(page), "Seen");
}

#[test]
fn a_submission_gives_its_documents_without_the_binary_ones() {
    let document = |kind: &str, body: &str| {
        format!("<DOCUMENT>\n<TYPE>{kind}\n<TEXT>\n{body}\n</TEXT>\n</DOCUMENT>\n")
    };
    let release = document("EX-99.1", "<html><p>Sales rose.</p></html>");
    assert_eq!(text(&release), "Sales rose.");
    let header = "<SEC-DOCUMENT>\nCONFORMED SUBMISSION TYPE:\t8-K\nFILED AS OF DATE:\t20240105\n\tCOMPANY CONFORMED NAME:\tACME\n";
    let submission = [
        header,
        &release,
        &document("EX-99.2", "begin 644 a.jpg\nM_]C_X\nend"),
    ]
    .concat();
    let reading = read(submission.as_bytes(), Origin::default()).unwrap();
    assert_eq!(
        reading.text,
        "ACME 8-K, filed 2024-01-05\n\n# EX-99.1\n\nSales rose."
    );
    assert_eq!(reading.date, NaiveDate::from_ymd_opt(2024, 1, 5));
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

#[test]
fn data_files_are_read() {
    assert_eq!(
        text("date,rate\r\n2024-01-02,3.95\r\n2024-01-03,\r\n"),
        "|date|rate|\n|---|---|\n|2024-01-02|3.95|\n|2024-01-03||"
    );
    assert_eq!(
        text(r#"[ {"a": 1.10, "b": "x, \" y"}, {"a": 2} ]"#),
        "[{\"a\":1.10,\"b\":\"x, \\\" y\"},\n{\"a\":2}]"
    );
    let form =
        "<?xml version=\"1.0\"?><form><shares><value>120</value></shares><price>135</price></form>";
    assert_eq!(text(form), "shares: 120\n\nprice: 135");
}

#[test]
fn a_web_page_loses_its_menus_and_keeps_its_tables_and_date() {
    let page = r#"<html><head><title>Q2</title><meta property="article:published_time" content="2025-07-01T10:00:00Z"></head>
        <body><nav>Home About</nav><div class="cookie-banner">Accept</div>
        <main><h1>Results</h1><p>Sales of 310<sup>2</sup> <b>rose</b>. <a href="/q2.pdf">Release</a></p>
        <table><tr><th>Item<th>2025<tr><td>Sales<td>310</table></main><footer>Legal</footer></body></html>"#;
    let url = Url::parse("https://example.com/news/").unwrap();
    let reading = read(
        page.as_bytes(),
        Origin {
            url: Some(&url),
            content_type: None,
        },
    )
    .unwrap();
    let text = "# Results\n\nSales of 310[^2] rose. [Release](https://example.com/q2.pdf)\n\n|Item|2025|\n|---|---|\n|Sales|310|";
    assert_eq!(
        reading,
        Reading {
            text: text.into(),
            title: Some("Q2".into()),
            date: NaiveDate::from_ymd_opt(2025, 7, 1)
        }
    );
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
    let expected = "Table of Contents\n\n# PART II\n\n## Item 8. Financial Statements\n\nAs Item 7 says, sales grew.\n\n\
        ### CONSOLIDATED BALANCE SHEETS\n\nNone.\n\n### Notes to Consolidated Financial Statements\n\n### 1. Policies\n\nFew.\n\n\
        #### Leases\n\n\\# of leases: 3";
    assert_eq!(text(filing), expected);
}

/// A one-page PDF with `content` as its drawing instructions.
fn pdf(content: &str) -> String {
    let font =
        "/Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica/Encoding/WinAnsiEncoding>>>>";
    format!(
        "%PDF-1.4\n1 0 obj<</Type/Catalog/Pages 2 0 R>>endobj\n2 0 obj<</Type/Pages/Kids[3 0 R]/Count 1>>endobj\n\
         3 0 obj<</Type/Page/Parent 2 0 R/MediaBox[0 0 600 800]/Resources<<{font}>>/Contents 4 0 R>>endobj\n\
         4 0 obj<</Length {}>>stream\n{content}\nendstream endobj\ntrailer<</Root 1 0 R>>\n%%EOF",
        content.len()
    )
}

#[test]
fn a_pdf_keeps_its_pages_and_tables() {
    let cells = [
        (300, 700, "2025"),
        (400, 700, "2024"),
        (50, 686, "Net sales"),
        (300, 686, "1,200"),
        (400, 686, "900"),
    ];
    let content: String = cells
        .iter()
        .map(|(x, y, text)| format!("BT /F 10 Tf {x} {y} Td ({text}) Tj ET\n"))
        .collect();
    let document = Document::new(text(pdf(&content)));
    assert_eq!(
        document.text(),
        "[Page 1]\n\n||2025|2024|\n|---|---|---|\n|Net sales|1,200|900|"
    );
    assert_eq!(document.find("revenue", 5, &[]).unwrap()[0].page, Some(1));
}

#[test]
fn what_cannot_be_read_is_refused_with_the_cause() {
    assert!(
        refusal(pdf(
            "q 600 0 0 800 0 0 cm BI /W 1 /H 1 /BPC 8 /CS /G ID x EI Q"
        ))
        .contains("scanned")
    );
    assert!(refusal("%PDF-1.7 and nothing more").contains("damaged"));
    assert!(refusal(b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\0\x01\0\0\0\x01").contains("binary"));
    assert!(refusal("<html><script>draw()</script></html>").contains("no text"));
    assert!(refusal("<div>".repeat(limits::NESTING + 1)).contains("nested elements"));
    assert!(refusal("<table><tr><td>".repeat(100)).contains("tables inside"));
    assert!(
        refusal("<table><tr><td colspan=99999999999999999999>1</table>")
            .contains("columns spanned")
    );
}

#[test]
fn a_compressed_file_is_read_up_to_the_limit() {
    let gzip = |bytes: &[u8]| {
        let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
        encoder.write_all(bytes).unwrap();
        encoder.finish().unwrap()
    };
    assert_eq!(text(gzip(b"<p>Small</p>")), "Small");
    assert!(refusal(gzip(&[b' '; 1 << 20]).repeat(257)).contains("limit of 256 MB"));
}

#[test]
fn a_split_table_repeats_its_header_and_units() {
    let rows: String = (0..400)
        .map(|row| format!("\n|Product é{row}|1,{row:03}|"))
        .collect();
    let document = Document::new(format!(
        "### Note 2. Sales\n\n(In millions)\n\n|Line|2025|\n|---|---|{rows}"
    ));
    let passage = &document.find("é399", 1, &[]).unwrap()[0];
    let own = document.slice(passage.start..passage.end);
    assert_eq!(
        passage.text,
        format!("(In millions)\n\n|Line|2025|\n|---|---|\n{own}")
    );
    assert!(own.starts_with("|Product") && own.ends_with("|Product é399|1,399|"));
    assert_eq!(passage.section.as_deref(), Some("Note 2. Sales"));
}

#[test]
fn search_knows_an_analysts_words() {
    let document = Document::new(
        "## Item 1. Business\n\nWhat is the company? It is quick to please, and the ratio of praise is high.\n\n\
         ### Balance Sheets\n\n||2025|\n|---|---|\n|Total current liabilities|5|\n\n\
         ### Statements of Cash Flows\n\n||2025|\n|---|---|\n|Purchases of property and equipment|(7)|"
            .into(),
    );
    let best = |query| {
        document
            .find(query, 1, &[])
            .unwrap()
            .remove(0)
            .section
            .unwrap()
    };
    assert!(best("What is the company's FY25 capex? Please round.").ends_with("Cash Flows"));
    assert!(best("What is the quick ratio?").ends_with("Balance Sheets"));
}

fn markdown() -> impl Strategy<Value = String> {
    let pieces = [
        "\n\n",
        "\n",
        "# T\n\n",
        "#### m\n\n",
        "|a|b|\n",
        "|---|\n",
        "[Page 2]\n\n",
        "in millions",
        "é",
        ". ",
        "|",
    ];
    let piece = (
        proptest::sample::select(pieces.to_vec()),
        proptest::sample::select(vec![1, 1, 1, 30, 700, 2500]),
    );
    proptest::collection::vec(piece, 0..20).prop_map(|pieces| {
        pieces
            .iter()
            .map(|(piece, times)| piece.repeat(*times))
            .collect()
    })
}

proptest! {
    #![proptest_config(crate::base::testing::seeded(1_500))]

    #[test]
    fn any_markup_gives_tables_of_even_width(html in crate::base::testing::markup(), wrapper in "|<main>|<DOCUMENT>\n<TYPE>A\n<TEXT>") {
        let reading = read(format!("{wrapper}{html}").as_bytes(), Origin::default()).unwrap_or_default();
        for table in reading.text.split("\n\n").filter(|block| block.starts_with('|')) {
            let widths: Vec<_> = table.lines().map(|row| row.replace("\\|", "").matches('|').count()).collect();
            prop_assert!(widths.iter().all(|width| *width == widths[0]), "{table}");
        }
    }

    #[test]
    fn no_figure_of_a_table_is_lost_or_repeated(rows in proptest::collection::vec(proptest::collection::vec((0..5_usize, 1..4_usize, 1..3_usize), 1..6), 1..8)) {
        let (mut html, mut figures) = (String::from("<table>"), Vec::new());
        for row in rows {
            html.push_str("<tr>");
            for (kind, colspan, rowspan) in row {
                let figure = format!("7,{:03}", figures.len());
                html += &format!("<td colspan={colspan} rowspan={rowspan}>{}</td>", ["", "$", "Label", ")", &figure][kind]);
                figures.extend((kind == 4).then_some(figure));
            }
        }
        let reading = read(html.as_bytes(), Origin::default()).unwrap_or_default();
        for figure in figures {
            prop_assert_eq!(reading.text.matches(&figure).count(), 1, "{} in {}", figure, reading.text);
        }
    }
}

proptest! {
    #![proptest_config(crate::base::testing::seeded(200))]

    #[test]
    fn passages_are_short_and_leave_nothing_out(text in markdown()) {
        let document = Document::new(text);
        let passages: Vec<_> = passages::split(&document).iter().map(|piece| piece.passage(&document)).collect();
        let mut covered = String::new();
        for passage in &passages {
            prop_assert!(passage.text.chars().count() <= 4_000);
            prop_assert!(passage.text.ends_with(document.slice(passage.start..passage.end)));
            covered.push_str(document.slice(passage.start..passage.end));
        }
        let ink = |text: &str| text.replace(char::is_whitespace, "");
        prop_assert_eq!(ink(&covered), ink(document.text()));
    }
}
