use rust_xlsxwriter::{Format, Formula, Workbook, Worksheet};

use super::*;

pub const ROWS: &str = r#"<sheetData><row><c t="inlineStr"><is><t>Due_x000D_on</t></is></c><c s="1"><v>0</v></c></row>
    <row r="2"><c t="s"><v>0</v></c><c t="e"><f>1/0</f><v>#DIV/0!</v></c><c t="b"><v>1</v></c><c s="2"><f>A9</f><v>0</v></c>
    <c r="F2"><f>A9*2</f><v/></c></row></sheetData><mergeCells><mergeCell ref="F2:G3"/></mergeCells>"#;

pub fn parts(sheet: &str) -> Vec<(&'static str, String)> {
    let main = r#"<workbook><workbookPr date1904="1"/><sheets><sheet name="A" r:id="sheet"/></sheets></workbook>"#;
    let strings = r#"<sst><si><r><t>Debt</t></r><r><rPr><vertAlign val="superscript"/></rPr><t>2</t></r><rPh><t>x</t></rPh></si></sst>"#;
    let styles = r##"<styleSheet><numFmts><numFmt numFmtId="164" formatCode="#,##0.0,;(0.0);&quot;-&quot;"/></numFmts>
        <cellXfs><xf/><xf numFmtId="14"/><xf numFmtId="164"/></cellXfs></styleSheet>"##;
    vec![
        ("main", main.into()),
        ("sheet", format!("<worksheet>{sheet}</worksheet>")),
        ("sharedStrings", strings.into()),
        ("styles", styles.into()),
    ]
}

fn sheet(fill: impl FnOnce(&mut Worksheet)) -> String {
    let mut workbook = Workbook::new();
    fill(workbook.add_worksheet());
    text(&workbook.save_to_buffer().unwrap()).replace("# Sheet: Sheet1\n\n", "")
}

/// Fills a sheet from lines of cells with commas between them.
fn fill(sheet: &mut Worksheet, lines: &str) {
    for (line, row) in lines.lines().zip(0..) {
        for (cell, column) in line.split(',').zip(0..) {
            match cell.parse::<f64>() {
                Ok(number) => sheet.write(row, column, number).unwrap(),
                Err(_) => sheet.write(row, column, cell).unwrap(),
            };
        }
    }
}

#[test]
fn each_kind_of_cell_is_shown() {
    assert_eq!(
        text(&package(&parts(ROWS))),
        "# Sheet: A\n\n|Due on [A1]|1904-01-01 [B1]|[C]|[D]|[F]|\n|---|---|---|---|---|\n\
         |Debt[^2] [A2]|#DIV/0!|TRUE|-|[not calculated: =A9*2]|"
    );
}

#[test]
fn a_gap_ends_a_table_only_before_a_new_header() {
    let lines = "In millions\n,2023,2024\nSales,5,6\n\nCosts\nRent,2010,1985\n\nRating,n/a,n/a\nTax,1,2\n\nQuarters\n,Q1,Q2\nSales,1,2\n\nSource: us";
    let expected = [
        "In millions [A1]",
        "|[A]|2023 [B2]|2024 [C2]|\n|---|---|---|\n|Sales [A3]|5|6|\n|Costs [A5]|||\n\
         |Rent [A6]|2010|1985|\n|Rating [A8]|n/a|n/a|\n|Tax [A9]|1|2|",
        "Quarters [A11]",
        "|[A]|Q1 [B12]|Q2 [C12]|\n|---|---|---|\n|Sales [A13]|1|2|",
        "Source: us [A15]",
    ];
    assert_eq!(sheet(|sheet| fill(sheet, lines)), expected.join("\n\n"));
}

#[test]
fn merged_headings_cover_their_columns_and_merged_labels_their_rows() {
    let text = sheet(|sheet| {
        sheet
            .merge_range(0, 2, 0, 3, "FY24", &Format::new())
            .unwrap();
        sheet.merge_range(2, 0, 3, 0, "US", &Format::new()).unwrap();
        fill(sheet, "\n,,H1,H2\n,Sales,1,2\n,Costs,3,4");
    });
    assert_eq!(
        text,
        "|[A]|[B]|FY24 H1 [C2]|FY24 H2 [D2]|\n|---|---|---|---|\n|US [A3]|Sales|1|2|\n|US [A4]|Costs|3|4|"
    );
}

#[test]
fn what_is_hidden_is_left_out_and_said_to_be() {
    let mut workbook = Workbook::new();
    let shown = workbook.add_worksheet();
    fill(shown, "Sales,99,5\nOld,98,97\nCosts,96,3");
    shown
        .set_row_hidden(1)
        .unwrap()
        .set_column_hidden(1)
        .unwrap();
    fill(workbook.add_worksheet().set_hidden(true), "Secret,95");
    assert_eq!(
        text(&workbook.save_to_buffer().unwrap()),
        "# Sheet: Sheet1\n\n|[A]|[C]|\n|---|---|\n|Sales [A1]|5|\n|Costs [A3]|3|\n\n[Left out: 1 hidden row.]\n\n\
         [Left out: 1 hidden column.]\n\n# Sheet: Sheet2\n\n[This sheet is hidden, and is left out.]"
    );
}

#[test]
fn the_zero_that_a_library_saves_for_a_formula_is_no_result() {
    let text = sheet(|sheet| {
        sheet.write(0, 0, Formula::new("=1+1")).unwrap();
        sheet
            .write(0, 1, Formula::new("=1+2").set_result("3"))
            .unwrap();
    });
    assert!(text.ends_with("|[not calculated: =1+1] [A1]|3|"), "{text}");
}

#[test]
fn the_space_between_cells_costs_nothing() {
    let rows = r#"<sheetData><row r="1"><c><v>1</v></c></row><row r="1048576"><c r="XFD1048576"><v>2</v></c></row></sheetData>
        <mergeCells><mergeCell ref="B1:XFC1048576"/></mergeCells>"#;
    let text = text(&package(&parts(rows)));
    assert!(
        text.ends_with("|[A]|[XFD]|\n|---|---|\n|1 [A1]||\n|[A1048576]|2|"),
        "{text}"
    );
}
