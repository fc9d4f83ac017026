use super::*;
use crate::base::text::pattern;
use crate::data::document::limits;

#[test]
fn a_file_that_cannot_be_read_is_named_with_its_fix() {
    let compound = |stream: &str| {
        let name = stream.bytes().flat_map(|byte| [byte, 0]);
        super::super::COMPOUND_SIGNATURE
            .iter()
            .copied()
            .chain(name)
            .collect::<Vec<u8>>()
    };
    let holding = |name: &str| archive(&[(name.to_owned(), String::new())]);
    let whole = package(&word::parts(word::CHANGES));
    for (bytes, advice) in [
        (compound("WordDocument"), "Save it as .docx"),
        (compound("EncryptedPackage"), "without its password"),
        (holding("content.xml"), "OpenDocument"),
        (holding("report.pdf"), "Unpack it"),
        (whole[..whole.len() / 2].to_vec(), "damaged"),
        (package(&[("main", "<document><body>")]), "cut short"),
        (package(&word::parts("<p/>")), "only pictures"),
    ] {
        assert!(refusal(&bytes).contains(advice), "{}", refusal(&bytes));
    }
}

#[test]
fn a_part_is_never_unpacked_past_the_size_that_it_states_or_the_limit() {
    for (size, cause) in [(u32::MAX - 1, "256 MB"), (10, "damaged")] {
        let mut bytes = package(&word::parts(word::CHANGES));
        let entry = memchr::memmem::find(&bytes, b"PK\x01\x02").unwrap();
        bytes[entry + 24..entry + 28].copy_from_slice(&size.to_le_bytes());
        assert!(refusal(&bytes).contains(cause), "{}", refusal(&bytes));
    }
}

#[test]
fn nesting_is_read_up_to_its_limit_and_refused_past_it() {
    let nested = |depth: usize| {
        let (open, close) = (
            "<tbl><tr><tc/><tc>".repeat(depth),
            "</tc></tr></tbl>".repeat(depth),
        );
        package(&word::parts(&format!(
            "{open}<p><r><t>deep</t></r></p>{close}"
        )))
    };
    assert!(text(&nested(limits::OFFICE_NESTING / 3 - 2)).contains("deep"));
    assert!(refusal(&nested(limits::OFFICE_NESTING)).contains("levels of XML"));
}

#[test]
fn a_small_file_cannot_make_a_vast_table() {
    let wide = r#"<tbl><tr><tc/><tc><tcPr><gridSpan val="4000000000"/></tcPr></tc></tr></tbl>"#;
    assert!(refusal(&package(&word::parts(wide))).contains("span"));
    let row = "<c><v>1</v></c>".repeat(5_000);
    let rows = "<row><c><v>1</v></c></row>".repeat(5_000);
    let sheet = format!("<sheetData><row>{row}</row>{rows}</sheetData>");
    assert!(refusal(&package(&workbook::parts(&sheet))).contains("cells in its tables"));
}

#[test]
fn odd_values_give_text_or_a_reason() {
    let body = [word::CHANGES, &word::list(), &word::table()].concat();
    let files = [
        word::parts(&body),
        deck::parts(),
        workbook::parts(workbook::ROWS),
    ];
    let odd = [
        "",
        "0",
        "1",
        "-1",
        "4294967295",
        "18446744073709551615",
        "1e999",
        "é",
        "main",
        "ZZZ9:A1",
    ];
    let mut random = fastrand::Rng::with_seed(1);
    for mut parts in files.iter().cycle().take(300).cloned() {
        for (_, content) in &mut parts {
            let values = pattern!(r#""[^"]*""#).replace_all(content, |found: &regex::Captures| {
                odd.get(random.usize(..100))
                    .map_or(found[0].to_owned(), |odd| format!("\"{odd}\""))
            });
            *content = values.into_owned();
        }
        if let Err(error) = read(&package(&parts), Origin::default()) {
            let reasons = pattern!("damaged|limit|no text");
            assert!(reasons.is_match(&error.to_string()), "{error}");
        }
    }
}
