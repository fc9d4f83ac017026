//! Office and Markdown files in a corpus and from the web, and how the audit cites them.

use std::io::{Cursor, Write};

use rust_xlsxwriter::{Format, Workbook};
use zip::write::{SimpleFileOptions, ZipWriter};

use crate::support::chat::*;
use crate::support::*;

fn model() -> Vec<u8> {
    let mut workbook = Workbook::new();
    let sheet = workbook.add_worksheet().set_name("Forecast").unwrap();
    let millions = Format::new().set_num_format("#,##0,,");
    sheet.write(0, 1, "In millions").unwrap();
    sheet.write_row(2, 1, ["Item", "Price", "FY2024"]).unwrap();
    sheet.write(4, 1, "Net sales").unwrap();
    sheet
        .write_with_format(4, 3, 48_213_000_000.0, &millions)
        .unwrap();
    workbook.save_to_buffer().unwrap()
}

fn deck() -> Vec<u8> {
    let links = |target| {
        format!(r#"<r><Relationship Id="a" Type="x/officeDocument" Target="{target}"/></r>"#)
    };
    let slide = "<sld><cSld><spTree><sp><txBody><p><r><t>OUTLOOK</t></r></p>\
        <p><r><t>Backlog was $7,342 million.</t></r></p></txBody></sp></spTree></cSld></sld>";
    let mut archive = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, content) in [
        ("_rels/.rels", links("deck.xml").as_str()),
        (
            "deck.xml",
            r#"<presentation><sldIdLst><sldId r:id="a"/></sldIdLst></presentation>"#,
        ),
        ("_rels/deck.xml.rels", links("slide.xml").as_str()),
        ("slide.xml", slide),
    ] {
        archive
            .start_file(name, SimpleFileOptions::default())
            .unwrap();
        archive.write_all(content.as_bytes()).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

#[test]
fn the_audit_cites_the_cell_the_slide_or_the_heading() {
    let fetch = |name| {
        (
            "parse_html_page",
            json!({"url": format!("corpus://{name}"), "key": name}),
        )
    };
    let sandbox = Sandbox::with(&serving(move |request| match request.turn() {
        1 => call(&["model.xlsx", "board.pptm", "memo.md"].map(fetch)),
        _ => submit(
            "Net sales were $48,213 million. Backlog was $7,342 million. Rent was $874 million.",
        ),
    }));
    sandbox
        .write("c/model.xlsx", model())
        .write("c/board.pptm", deck())
        .write(
            "c/memo.md",
            "Costs\n=====\nIn millions\nItem | 2024\n---|---\nRent | 874\n",
        )
        .questions(["How did it go?"])
        .run("run set.toml --model vllm/a --no-grade --corpus c --trials 1 --out run")
        .exits(0);
    let audit = sandbox.run("audit run --json").exits(0).json();
    let sources = each(&audit["episodes"][0]["figures"], "source");
    assert_eq!(
        each(&sources, "section"),
        json!(["Sheet: Forecast, cell D5", "Slide 1", "Costs"])
    );
    assert_eq!(each(&sources, "row"), json!(["Net sales", null, "Rent"]));
    assert_eq!(each(&sources, "column"), json!(["FY2024", null, "2024"]));
}

#[test]
fn a_workbook_without_dated_prices_is_added_as_a_document() {
    let sandbox = Sandbox::new();
    sandbox
        .write("model.xlsx", model())
        .run("corpus add c model.xlsx")
        .exits(0);
    sandbox
        .run("corpus list c")
        .exits(0)
        .says("corpus://model.xlsx");
    sandbox
        .write("old.doc", b"\xD0\xCF\x11\xE0\xA1\xB1\x1A\xE1")
        .run("read old.doc")
        .exits(2)
        .says("Save it as .docx");
}

#[test]
fn a_download_is_told_by_its_bytes() {
    let server = Server::start(|_| Response::ok(model()).header("content-type", "text/html"));
    Sandbox::new()
        .run(&format!(
            "read {}/download --allow-host {}",
            server.url, server.address
        ))
        .exits(0)
        .says("|Net sales [B5]||48,213|");
}

#[test]
fn a_run_that_began_without_its_folders_office_files_resumes_without_them() {
    let dead = Server::start(|_| error(401, "invalid_api_key"));
    let sandbox = Sandbox::with(&dead);
    let line = "run --questions Q --model vllm/a --corpus c --trials 1 --out run";
    sandbox.write("c/acme.htm", FILING).run(line).exits(1);

    let live = Server::start(|request| match request.turn() {
        1 => call(&[(
            "parse_html_page",
            json!({"url": "corpus://deck.pptx", "key": "deck"}),
        )]),
        _ => submit("Done"),
    });
    let sandbox = sandbox.env("VLLM_BASE_URL", &live.url);
    sandbox
        .write("c/deck.pptx", deck())
        .run("resume run")
        .exits(0);
    assert_eq!(sandbox.model("run")["tool_errors"]["parse_html_page"], 1);
}
