//! Workbooks: number formats, merged cells, and sizes.

use std::io::{Cursor, Write};

use rust_xlsxwriter::{Format, Workbook, Worksheet};
use zip::write::{SimpleFileOptions, ZipWriter};

use crate::support::*;

fn read(name: &str, bytes: Vec<u8>) -> Output {
    Sandbox::new()
        .write(name, bytes)
        .run(&format!("questions {name} --json"))
}

fn xlsx(fill: impl FnOnce(&mut Worksheet)) -> Vec<u8> {
    let mut workbook = Workbook::new();
    fill(workbook.add_worksheet());
    workbook.save_to_buffer().unwrap()
}

fn archive(part: &str, content: &str) -> Vec<u8> {
    let mut archive = ZipWriter::new(Cursor::new(Vec::new()));
    archive
        .start_file(part, SimpleFileOptions::default())
        .unwrap();
    archive.write_all(content.as_bytes()).unwrap();
    archive.finish().unwrap().into_inner()
}

/// An ods file with a hidden sheet, and a visible one that has `rows` under its header.
fn ods(rows: &str) -> Vec<u8> {
    let titles = ["question", "check", "dealbreaker", "tolerance"]
        .map(text_cell)
        .concat();
    let header = format!("<table:table-row>{titles}</table:table-row>");
    let content = format!(
        r#"<office:document-content>
        <style:style style:name="h"><style:table-properties table:display="false"/></style:style>
        <table:table table:name="Old" table:style-name="h">{header}</table:table>
        <table:table table:name="New">{header}{rows}</table:table>
        </office:document-content>"#
    );
    archive("content.xml", &content)
}

fn text_cell(text: &str) -> String {
    format!("<table:table-cell><text:p>{text}</text:p></table:table-cell>")
}

#[test]
fn a_number_keeps_the_unit_that_its_format_shows() {
    let scaled = r#"[>=1000000]0.0,,"M";[>=1000]0.0,"K";0"#;
    let cases = [
        (0.315, r"0.0%_);\(0.0%\)", "31.5%"),
        (-0.02, r"0.0%_);[Red]\(0.0%\)", "-2%"),
        (0.0, r#"0.0%;(0.0%);"–""#, "0%"),
        (0.07, r#"0%" a year; net""#, "7%"),
        (31.5, r#"0.0"%""#, "31.5%"),
        (31.5, r"0.0\%", "31.5%"),
        (31.5, "0.0_%", "31.5"),
        (0.5, "0.0;-0.0%", "0.5"),
        (-0.5, "0.0;-0.0%", "-50%"),
        (12.5, r#"0.0"x""#, "12.5x"),
        (39.0, r##""$"#,##0" million""##, "39 million"),
        (39_500_000.0, scaled, "39.5M"),
        (2500.0, scaled, "2.5K"),
        (25.0, scaled, "25"),
        (39_500_000.0, "#,##0,,", "39500000"),
        (1234.567, r#"#,##0.00" kr""#, "1234.567"),
        (0.1 + 0.2, "General", "0.3"),
    ];
    let bytes = xlsx(|sheet| {
        sheet.write_row(0, 0, ["question", "answer"]).unwrap();
        for (row, (value, code, _)) in (1..).zip(cases) {
            let format = Format::new().set_num_format(code);
            sheet.write(row, 0, format!("Q{row}")).unwrap();
            sheet.write_with_format(row, 1, value, &format).unwrap();
        }
    });
    let answers = each(&read("set.xlsx", bytes).exits(0).json(), "answer");
    assert_eq!(answers, json!(cases.map(|(_, _, text)| text)));
}

#[test]
fn a_merged_cell_applies_to_each_of_its_rows() {
    let format = Format::new();
    let bytes = xlsx(|sheet| {
        sheet.merge_range(0, 0, 0, 2, "Questions", &format).unwrap();
        sheet
            .write_row(1, 0, ["question", "check", "dealbreaker"])
            .unwrap();
        sheet.merge_range(2, 0, 4, 0, "Margin?", &format).unwrap();
        sheet.merge_range(2, 2, 3, 2, "yes", &format).unwrap();
        sheet.write_column(2, 1, ["A", "B", "C"]).unwrap();
        sheet.merge_range(5, 0, 6, 0, "Debt?", &format).unwrap();
        sheet.merge_range(5, 1, 6, 1, "D", &format).unwrap();
    });
    let questions = read("set.xlsx", bytes).exits(0).json();
    assert_eq!(each(&questions, "question"), json!(["Margin?", "Debt?"]));
    assert_eq!(
        each(&questions[0]["checks"], "dealbreaker"),
        json!([true, true, false])
    );
    assert_eq!(each(&questions[1]["checks"], "criteria"), json!(["D"]));
}

#[test]
fn an_ods_sheet_keeps_its_percentages_and_merges() {
    let rows = r#"
        <table:table-row>
          <table:table-cell table:number-rows-spanned="2">
            <office:annotation><text:p>A comment</text:p></office:annotation>
            <text:p>R&amp;D<text:s/><text:span>share?</text:span></text:p><text:p>In 2024</text:p>
          </table:table-cell>
          <table:table-cell office:value-type="percentage" office:value="0.315"/>
          <table:table-cell table:number-rows-spanned="2" office:boolean-value="true"/>
          <table:table-cell office:value="2"><text:p>2,0%</text:p></table:table-cell>
        </table:table-row>
        <table:table-row>
          <table:covered-table-cell/>
          <table:table-cell office:value="1234.5"><text:p>1,235</text:p></table:table-cell>
        </table:table-row>
        <table:table-row table:number-rows-repeated="1048573">
          <table:table-cell table:number-columns-repeated="16384"><text:p><text:s/></text:p></table:table-cell>
        </table:table-row>"#;
    let questions = read("set.ods", ods(rows)).exits(0).json();
    assert_eq!(each(&questions, "question"), json!(["R&D share?\nIn 2024"]));
    let checks = &questions[0]["checks"];
    assert_eq!(each(checks, "criteria"), json!(["31.5%", "1234.5"]));
    assert_eq!(each(checks, "dealbreaker"), json!([true, true]));
    assert_eq!(checks[0]["tolerance"], "2%");
}

#[test]
fn a_space_in_the_far_corner_changes_nothing() {
    for column in [25, 16_383] {
        let bytes = xlsx(|sheet| {
            sheet.write_column(0, 0, ["question", "Debt?"]).unwrap();
            sheet.write(1_048_575, column, " ").unwrap();
        });
        let questions = read("set.xlsx", bytes).exits(0).json();
        assert_eq!(each(&questions, "question"), json!(["Debt?"]));
    }
}

#[test]
fn a_workbook_that_unpacks_to_too_much_is_refused() {
    let repeated = r#"<table:table-row table:number-rows-repeated="1000000">
        <table:table-cell table:number-columns-repeated="90" office:value="1"/></table:table-row>"#;
    read("set.ods", ods(repeated))
        .exits(2)
        .says("more than 256 MB");
    for (stated_size, refusal) in [(1_u32 << 30, "more than 256 MB"), (9, "cannot be opened")] {
        let mut bytes = archive("xl/sharedStrings.xml", &"a".repeat(5000));
        let entry = bytes
            .windows(4)
            .rposition(|mark| mark == b"PK\x01\x02")
            .unwrap();
        bytes[entry + 24..][..4].copy_from_slice(&stated_size.to_le_bytes());
        read("set.xlsx", bytes).exits(2).says(refusal);
    }
}
