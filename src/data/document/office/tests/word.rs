use super::*;

const STYLES: &str = r#"<styles>
    <style styleId="Titre2"><name val="heading 2"/></style>
    <style styleId="Own"><basedOn val="Titre2"/></style>
    <style styleId="Loop"><basedOn val="Loop"/><rPr><vanish/></rPr></style></styles>"#;
const NUMBERING: &str = r#"<numbering><abstractNum abstractNumId="4">
    <lvl ilvl="0"><start val="1"/><numFmt val="upperRoman"/><lvlText val="%1."/></lvl>
    <lvl ilvl="1"><start val="1"/><numFmt val="lowerLetter"/><lvlText val="%1(%2)"/></lvl>
    <lvl ilvl="2"><numFmt val="bullet"/></lvl></abstractNum>
    <num numId="1"><abstractNumId val="4"/></num>
    <num numId="2"><abstractNumId val="4"/><lvlOverride ilvl="0"><startOverride val="9"/></lvlOverride></num>
    </numbering>"#;
const FOOTNOTES: &str = r#"<footnotes><footnote id="7"><p><r><footnoteRef/><t> Before tax.</t></r></p></footnote></footnotes>"#;

pub const CHANGES: &str = r#"<w:p><r><t>Sales were $</t></r><del><r><delText>4</delText></r></del>
    <w:ins><r><t>5</t></r></w:ins><moveFrom><r><t>6</t></r></moveFrom><r><t>2</t></r>
    <r><rPr><rStyle val="Loop"/></rPr><t>0</t></r><r><footnoteReference id="7"/></r></w:p>
    <p><pPr><rPr><del/></rPr></pPr><r><t>Costs fell </t></r></p>
    <sdt><sdtContent><p><r><fldChar fldCharType="begin"/><instrText>REF 8</instrText><t>9</t>
    <fldChar fldCharType="separate"/><sym font="Symbol" char="F02D"/><t>3</t><fldChar fldCharType="end"/></r>
    <r><rPr><vertAlign val="superscript"/></rPr><t>(</t></r><r><rPr><vertAlign val="superscript"/></rPr><t>a)</t></r>
    <r><rPr><strike/></rPr><t>4</t></r></p></sdtContent></sdt>"#;

pub fn parts(body: &str) -> Vec<(&'static str, String)> {
    vec![
        (
            "main",
            format!("<w:document><w:body>{body}</w:body></w:document>"),
        ),
        ("styles", STYLES.into()),
        ("numbering", NUMBERING.into()),
        ("footnotes", FOOTNOTES.into()),
    ]
}

fn document(body: &str) -> String {
    text(&package(&parts(body)))
}

fn paragraph(properties: &str, text: &str) -> String {
    format!("<p><pPr>{properties}</pPr><r><t>{text}</t></r></p>")
}

fn cell(properties: &str, text: &str) -> String {
    format!("<tc><tcPr>{properties}</tcPr>{}</tc>", paragraph("", text))
}

pub fn list() -> String {
    let items = [
        (1, 0),
        (1, 1),
        (1, 1),
        (1, 0),
        (1, 1),
        (2, 0),
        (2, 0),
        (2, 2),
    ];
    let item = |(list, level)| {
        let numbering = format!(r#"<numPr><ilvl val="{level}"/><numId val="{list}"/></numPr>"#);
        paragraph(&numbering, "x")
    };
    items.map(item).concat()
}

pub fn table() -> String {
    let plain = |text| cell("", text);
    let rows = [
        [plain(""), plain(""), cell(r#"<gridSpan val="2"/>"#, "Year")].concat(),
        [
            r#"<trPr><gridBefore val="2"/></trPr>"#.into(),
            plain("2024"),
            plain("2023"),
        ]
        .concat(),
        [
            cell(r#"<vMerge val="restart"/>"#, "US"),
            plain("Sales"),
            plain("12"),
            cell(r#"<vMerge val="restart"/>"#, "(3)"),
        ]
        .concat(),
        ["<trPr><del/></trPr>".into(), plain("Gone"), plain("99")].concat(),
        [
            cell("<vMerge/>", ""),
            plain("Costs"),
            plain("7"),
            cell("<vMerge/>", ""),
        ]
        .concat(),
    ];
    format!("<tbl><tr>{}</tr></tbl>", rows.join("</tr><tr>"))
}

#[test]
fn tracked_changes_are_accepted_and_marks_stand_apart_from_figures() {
    assert_eq!(
        document(CHANGES),
        "Sales were $52[^1]\n\n[^1]: Before tax.\n\nCosts fell −3[^a] ~~4~~"
    );
}

#[test]
fn headings_are_known_by_their_styles_in_any_language() {
    let body = paragraph(r#"<pStyle val="Own"/>"#, "R&amp;D") + &paragraph("", "# of stores");
    assert_eq!(document(&body), "## R&D\n\n\\# of stores");
}

#[test]
fn list_items_are_counted_level_by_level() {
    assert_eq!(
        document(&list()).replace("\n\n", " "),
        "I. x I(a) x I(b) x II. x II(a) x IX. x X. x - x"
    );
}

#[test]
fn merged_cells_repeat_labels_and_never_figures_even_within_a_frame() {
    let expected = "|Year||2024|2023|\n|---|---|---|---|\n|US|Sales|12|(3)|\n|US|Costs|7||";
    assert_eq!(document(&table()), expected);
    let framed = format!("<tbl><tr><tc>{}</tc></tr></tbl>", table());
    assert_eq!(document(&framed), expected);
}

#[test]
fn a_text_box_is_read_once_after_its_paragraph() {
    let content = format!("<txbxContent>{}</txbxContent>", paragraph("", "up 5%"));
    let body = format!(
        "<p><r><t>1</t><AlternateContent><Choice><drawing>{content}</drawing></Choice>
        <Fallback><pict>{content}</pict></Fallback></AlternateContent><t>2</t></r></p>"
    );
    assert_eq!(document(&body), "12\n\nup 5%");
}
