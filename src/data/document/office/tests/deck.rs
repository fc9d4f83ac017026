use super::*;

const CHART: &str = r#"<chartSpace><chart><title><tx><rich><p><r><t>Margin</t></r></p></rich></tx></title>
    <ser><tx><strRef><f>A1</f><pt idx="0"><v>Gross</v></pt></strRef></tx>
    <cat><multiLvlStrRef><lvl><pt idx="0"><v>Q1</v></pt><pt idx="1"><v>Q2</v></pt></lvl>
    <lvl><pt idx="0"><v>FY24</v></pt></lvl></multiLvlStrRef></cat>
    <val><numRef><formatCode>0.0%</formatCode><pt idx="1"><v>0.315</v></pt></numRef></val></ser></chart></chartSpace>"#;
const WATERFALL: &str = r#"<chartSpace><chartData><data id="0"><strDim><lvl><pt idx="0">Price</pt></lvl></strDim>
    <numDim><lvl formatCode="0;(0)"><pt idx="0">-12</pt></lvl></numDim></data></chartData>
    <chart><series><tx><txData><v>Bridge</v></txData></tx><dataId val="0"/></series></chart></chartSpace>"#;

fn shape(kind: &str, text: &str) -> String {
    format!(
        r#"<sp><nvSpPr><nvPr><ph type="{kind}"/></nvPr></nvSpPr><txBody><p><r><t>{text}</t></r></p></txBody></sp>"#
    )
}

fn slide(attributes: &str, shapes: &str) -> String {
    format!("<sld {attributes}><cSld><spTree>{shapes}</spTree></cSld></sld>")
}

fn frame(content: &str) -> String {
    format!("<graphicFrame><graphic><graphicData>{content}</graphicData></graphic></graphicFrame>")
}

pub fn parts() -> Vec<(&'static str, String)> {
    let cell = |own: &str, text: &str| {
        format!("<tc {own}><txBody><p><r><t>{text}</t></r></p></txBody></tc>")
    };
    let rows = [
        [
            cell("", ""),
            cell(r#"gridSpan="2""#, "FY2024"),
            cell(r#"hMerge="1""#, "old"),
        ]
        .concat(),
        [cell("", "Sales"), cell("", "5"), cell("", "6")].concat(),
    ];
    let shapes = [
        format!("<grpSp>{}</grpSp>", shape("body", "Sales rose.")),
        shape("title", "Results"),
        shape("sldNum", "2"),
        r#"<sp><txBody><p><pPr><buAutoNum type="alphaLcParenR" startAt="2"/></pPr><r><t>12</t></r>
            <r><rPr baseline="30000"/><t>1</t></r></p></txBody></sp>"#
            .into(),
        frame(&format!("<tbl><tr>{}</tr></tbl>", rows.join("</tr><tr>"))),
        frame(r#"<chart r:id="chart"/>"#),
        frame(r#"<chart r:id="waterfall"/>"#),
    ];
    let order = r#"<sldId id="1" r:id="second"/><sldId id="2" r:id="first"/>"#;
    vec![
        (
            "main",
            format!("<presentation><sldIdLst>{order}</sldIdLst></presentation>"),
        ),
        ("first", slide("", &shapes.concat())),
        ("second", slide(r#"show="0""#, &shape("title", "Backup"))),
        (
            "notesSlide",
            slide("", &(shape("sldNum", "2") + &shape("body", "Say why."))),
        ),
        ("chart", CHART.into()),
        ("waterfall", WATERFALL.into()),
    ]
}

#[test]
fn slides_come_in_the_order_of_the_show_with_their_tables_charts_and_notes() {
    let expected = [
        "# Slide 1",
        "[This slide is hidden, and is left out.]",
        "# Slide 2: Results",
        "Sales rose.",
        "b) 12[^1]",
        "||FY2024|FY2024|\n|---|---|---|\n|Sales|5|6|",
        "Chart: Margin",
        "||Gross|\n|---|---|\n|FY24 Q2|31.5%|",
        "Chart:",
        "||Bridge|\n|---|---|\n|Price|(12)|",
        "Speaker notes: Say why.",
    ];
    assert_eq!(text(&package(&parts())), expected.join("\n\n"));
}
