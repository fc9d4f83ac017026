//! The formats other than HTML filings, and what is refused.

use std::io::Write;

use super::*;

#[test]
fn a_submission_gives_its_documents_without_the_binary_ones() {
    let document = |kind: &str, body: &str| {
        format!("<DOCUMENT>\n<TYPE>{kind}\n<TEXT>\n{body}\n</TEXT>\n</DOCUMENT>\n")
    };
    let release = document("EX-99.1", "<html><p>Sales rose.</p></html>");
    assert_eq!(text(&release), "Sales rose.");
    let header = "<SEC-DOCUMENT>\nCONFORMED SUBMISSION TYPE:\t8-K\n\
        FILED AS OF DATE:\t20240105\n\tCOMPANY CONFORMED NAME:\tACME\n";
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
    let page = r#"<html><head><title>Q2</title>
        <meta property="article:published_time" content="2025-07-01T10:00:00Z"></head>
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
    let text = "# Results\n\nSales of 310[^2] rose. [Release](https://example.com/q2.pdf)\n\n\
        |Item|2025|\n|---|---|\n|Sales|310|";
    assert_eq!(
        reading,
        Reading {
            text: text.into(),
            title: Some("Q2".into()),
            date: NaiveDate::from_ymd_opt(2025, 7, 1),
            changed: None,
        }
    );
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
fn lines_with_one_grouped_figure_each_are_not_a_table() {
    assert!(text("Costs were 7,342 million.\n".repeat(4)).contains("7,342"));
    assert!(text("Year,Costs\n24,342\n25,361\n").contains("|24|342|"));
}
