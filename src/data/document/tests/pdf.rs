//! PDFs whose text is easily read as another figure than the one that is printed.

use super::{refusal, text};

macro_rules! fixture {
    ($name:literal) => {
        text(include_bytes!(concat!(
            "../../../../tests/documents/",
            $name,
            ".pdf"
        )))
    };
}

const SCAN: &str = "q 600 0 0 800 0 0 cm BI /W 1 /H 1 /BPC 8 /CS /G ID x EI Q\n";

/// A one-page PDF. Font `F` is Helvetica, and `U` has no name for the glyph at `?`.
fn pdf_with(catalog: &str, page: &str, objects: &str, content: &str) -> String {
    let font = "/Type/Font/Subtype/Type1/BaseFont/Helvetica/Encoding";
    format!(
        "%PDF-1.4\n1 0 obj<</Type/Catalog/Pages 2 0 R{catalog}>>endobj\n\
         2 0 obj<</Type/Pages/Kids[3 0 R]/Count 1>>endobj\n\
         3 0 obj<</Type/Page/Parent 2 0 R/MediaBox[0 0 600 800]/Contents 4 0 R{page}/Resources<<\
         /Font<</F<<{font}/WinAnsiEncoding>>/U<<{font}<</Differences[63/g7]>>>>>>\
         /ExtGState<</Half<</ca 0.5>>/Clear<</ca 0>>/Marker<</BM/Multiply>>>>>>>>endobj\n\
         4 0 obj<</Length {}>>stream\n{content}\nendstream endobj\n{objects}\n\
         trailer<</Root 1 0 R>>\n%%EOF",
        content.len()
    )
}

/// The text of a page that draws `parts`.
fn page(parts: &[&str]) -> String {
    let text = text(pdf_with("", "", "", &parts.join("\n")));
    text.trim_start_matches("[Page 1]\n\n").to_owned()
}

fn at(x: f64, y: f64, words: &str) -> String {
    format!("BT /F 10 Tf {x} {y} Td ({words}) Tj ET\n")
}

/// Two rows under a header, with `cash` as the figure at 300, 672.
fn table(cash: &str) -> String {
    let rows = [
        ["", "2025", "2024"],
        ["Sales", "1,200", "900"],
        ["Cash", cash, "75"],
    ];
    let mut content = String::new();
    for (row, y) in rows.iter().zip([700.0, 686.0, 672.0]) {
        for (cell, x) in row.iter().zip([50.0, 300.0, 400.0]) {
            content += &at(x, y, cell);
        }
    }
    content
}

const TABLE: &str = "||2025|2024|\n|---|---|---|\n|Sales|1,200|900|\n|Cash|310|75|";

fn column(x: f64, top: f64, lines: &[&str]) -> String {
    let placed = lines.iter().zip(0..);
    placed
        .map(|(line, row)| at(x, top - 12.0 * f64::from(row), line))
        .collect()
}

#[track_caller]
fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "{part}\nis not in\n{text}");
}

#[test]
fn a_space_that_groups_thousands_stays_inside_its_figure() {
    let text = fixture!("space-thousands");
    assert_has(
        &text,
        "|Net sales|48 215|45 907|\n|Cost of goods sold|-31 640|-30 112|",
    );
    assert_has(
        &page(&[&table("(1 048 215,50)")]),
        "|Cash|(1 048 215,50)|75|",
    );
    assert_has(
        &page(&[&table("48"), &at(313.5, 672.0, "215")]),
        "|Cash|48 215|75|",
    );
    assert_has(&page(&[&table("48"), &at(317.0, 672.0, "215")]), "|48|215|");
}

#[test]
fn a_minus_is_never_lost() {
    assert_has(
        &fixture!("soft-hyphen-minus"),
        "|Operating result|-1,275|640|",
    );
    assert_has(&fixture!("unmapped-minus"), "|One year|\u{fffd}4.62|2.18|");
    assert_eq!(
        page(&["BT /U 10 Tf 50 700 Td (Loss ?12) Tj ET"]),
        "Loss \u{fffd}12"
    );
}

#[test]
fn a_pdf_with_no_known_character_is_refused() {
    let file = pdf_with("", "", "", "BT /U 10 Tf 50 700 Td (???) Tj ET");
    assert_has(&refusal(file), "fonts that do not name their characters");
}

#[test]
fn actual_text_replaces_its_glyphs() {
    assert_has(&fixture!("actual-text"), "|Net income|(119)|41|");
    let nested = [
        "/Span<</ActualText(310)>>BDC /P BMC",
        &at(300.0, 672.0, "x"),
        "EMC",
    ];
    assert_eq!(
        page(&[&table(""), &nested.join(" "), &at(305.0, 672.0, "y"), "EMC"]),
        TABLE
    );
}

#[test]
fn actual_text_never_hides_what_is_printed() {
    for (code, expected) in [("", "-5"), ("0000", "-5"), ("FFFD", "-5"), ("F078", "☒5")] {
        let content = format!(
            "BT /F 10 Tf 50 700 Td /Span<</ActualText<FEFF{code}>>>BDC (-) Tj EMC (5) Tj ET"
        );
        assert_eq!(page(&[&content]), expected);
    }
}

#[test]
fn text_outside_the_page_or_a_clip_is_left_out() {
    assert_has(&fixture!("off-page"), "|Revenue|640|598|\n");
    assert!(fixture!("clipped").ends_with("|Valves|265|14.9%|"));
    let cropped = pdf_with(
        "",
        "/CropBox[0 0 450 800]",
        "",
        &(table("310") + &at(500.0, 686.0, "7")),
    );
    assert!(text(cropped).ends_with(TABLE));
}

#[test]
fn a_figure_that_a_clip_cuts_is_kept_whole() {
    assert_eq!(page(&["0 0 406 800 re W n", &table("310")]), TABLE);
}

#[test]
fn text_that_is_painted_over_is_left_out() {
    assert_has(&fixture!("covered"), "|Inventory|2,765|2,940|");
    let patch = "q 1 g 305.5 669 5.5 12 re f Q";
    assert_eq!(
        page(&[&table("390"), patch, &at(305.56, 672.0, "1")]),
        TABLE
    );
}

#[test]
fn text_shows_through_a_highlight_or_a_frame() {
    for paint in [
        "/Half gs 40 660 400 60 re f",
        "/Marker gs 40 660 400 60 re f",
        "40 660 400 60 re S",
        "40 660 400 60 re 42 662 396 56 re f*",
        "0 0 9 9 re W n 40 660 400 60 re f",
    ] {
        assert_eq!(page(&[&table("310"), "1 1 0 rg", paint]), TABLE, "{paint}");
    }
}

#[test]
fn invisible_text_is_left_out() {
    for state in ["3 Tr", "/Clear gs", "1 g", "0 0 0 0 k"] {
        let hidden = at(300.0, 672.0, "999") + &at(500.0, 672.0, "888");
        assert_eq!(page(&[&table("310"), state, &hidden]), TABLE, "{state}");
    }
    assert_eq!(page(&["40 660 400 60 re f 1 g", &table("310")]), TABLE);
}

#[test]
fn the_text_layer_of_a_scan_is_read() {
    let layer = format!("q 3 Tr {} Q", table("310"));
    assert_eq!(page(&[SCAN, &layer]), TABLE);
    assert_eq!(page(&[&table("310"), "1 g 0 0 600 800 re f", SCAN]), TABLE);
    let stamped = page(&[&layer, SCAN, &at(50.0, 40.0, "Certified copy")]);
    assert_eq!(stamped, format!("{TABLE}\n\nCertified copy"));
    let corrected = [SCAN, "q 3 Tr", &table("999"), "Q", &at(300.0, 672.0, "310")];
    assert_eq!(page(&corrected), TABLE);
}

#[test]
fn text_that_is_drawn_again_is_read_once() {
    assert_has(&fixture!("double-struck"), "|Total assets|4,752|4,427|");
    let again = ["1 0 0 1 0.4 -0.4 cm", &table("310")].join("\n");
    assert_eq!(page(&[&table("310"), &again, &again]), TABLE);
    assert_eq!(
        page(&["2 Tr", &at(50.0, 700.0, "Still 1,100")]),
        "Still 1,100"
    );
}

#[test]
fn a_watermark_stands_apart() {
    assert!(fixture!("watermark").ends_with(
        "|Interest|612|655|\n|Tax|701|588|\n|Net income|2,484|2,103|\n\n(Also on the page: DRAFT)"
    ));
    let level = "BT /F 60 Tf 200 670 Td (COPY) Tj ET";
    assert_eq!(
        page(&[level, &table("310")]),
        format!("{TABLE}\n\n(Also on the page: COPY)")
    );
}

#[test]
fn turned_headings_stand_over_their_columns() {
    assert_has(
        &fixture!("rotated-headers"),
        "|$ millions|Retail|Wholesale|Online|\n|---|---|---|---|\n|Revenue|1,204|866|437|",
    );
    let body = column(50.0, 686.0, &["Net sales", "Cash"])
        + &column(300.0, 686.0, &["120", "310"])
        + &column(400.0, 686.0, &["900", "750"]);
    for (matrix, y) in [("0.7 0.7 -0.7 0.7", 700), ("0 -1 1 0", 730)] {
        let heading = |x, words| format!("BT /F 10 Tf {matrix} {x} {y} Tm ({words}) Tj ET");
        let text = page(&[&heading(308, "North"), &heading(408, "Far east"), &body]);
        assert_has(
            &text,
            "||North|Far east|\n|---|---|---|\n|Net sales|120|900|",
        );
    }
}

#[test]
fn turned_text_is_read_in_its_own_direction() {
    assert_has(&fixture!("turned-text"), "|Revenue|640|598|");
    assert_eq!(page(&["-1 0 0 -1 600 800 cm", &table("310")]), TABLE);
}

#[test]
fn form_fields_show_their_values() {
    let filled = fixture!("form-fields");
    assert_has(&filled, "|Total revenue|1,482,300|");
    assert_has(&filled, "|Total expenses|1,215,940|");
    let form = |need_appearances: bool, entries: &str| {
        let drawing = at(0.0, 3.0, "99");
        let objects = format!(
            "5 0 obj<</Subtype/Widget/Rect[300 669 340 683]/Parent<</FT/Tx/V(310)>>{entries}>>endobj\n\
             6 0 obj<</BBox[0 0 40 14]/Length {}>>stream\n{drawing}\nendstream endobj",
            drawing.len()
        );
        let catalog = format!("/AcroForm<</NeedAppearances {need_appearances}>>");
        text(pdf_with(&catalog, "/Annots[5 0 R]", &objects, &table("")))
    };
    assert_has(&form(false, ""), "|Cash|310|75|");
    assert_has(&form(false, "/AP<</N 6 0 R>>"), "|Cash|99|75|");
    assert_has(&form(true, "/AP<</N 6 0 R>>"), "|Cash|310|75|");
    assert_has(&form(false, "/FT/Ch/Opt[[(310)(Nil)]]"), "|Cash|Nil|75|");
    assert_has(&form(false, "/FT/Btn/AS/Yes"), "|Cash|☒|75|");
    assert_has(&form(true, "/F 2"), "|Cash||75|");
}

const NORTH: [&str; 4] = [
    "In the north our sales rose",
    "to $412 million in the year,",
    "helped by two new depots",
    "and by firm timber prices.",
];
const SOUTH: [&str; 4] = [
    "In the south a wet spring",
    "held back demand, and so",
    "sales fell to $268 million",
    "despite a late recovery there.",
];

#[test]
fn columns_of_prose_are_read_down() {
    let three = fixture!("columns");
    assert_has(
        &three,
        "northern region our sales for the year rose to $412 million",
    );
    assert_has(
        &three,
        "coast road.\n\nOur export desk had its best year so far",
    );
    let prose = format!("{}\n\n{}", NORTH.join(" "), SOUTH.join(" "));
    for top in [780.0, 774.0] {
        let columns = column(50.0, 780.0, &NORTH) + &column(250.0, top, &SOUTH);
        assert_eq!(
            page(&[&columns, &table("310")]),
            format!("{prose}\n\n{TABLE}")
        );
    }
}

#[test]
fn a_table_of_prose_is_read_row_by_row() {
    let row = |top| column(50.0, top, &NORTH) + &column(250.0, top, &SOUTH);
    let expected = [NORTH, SOUTH].map(|cell| cell.join(" ")).join("\n\n");
    assert_eq!(
        page(&[&row(700.0), &row(640.0), &row(580.0)]),
        [expected.as_str(); 3].join("\n\n")
    );
}
