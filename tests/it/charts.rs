//! The files of `--svg`.

use quick_xml::events::Event;

use crate::support::*;

const SET: &str = "question,answer,Sector\nOne,$5,<b>Banks\nTwo,$5,Oil & gas\n";

fn names(sandbox: &Sandbox, folder: &str) -> Vec<String> {
    let files = sandbox.files(folder).into_iter();
    files
        .map(|file| file.file_name().unwrap().display().to_string())
        .collect()
}

#[test]
fn the_charts_of_what_is_known_are_saved_and_text_stays_text() {
    let sandbox = Sandbox::new();
    sandbox.graded("run", SET, &[("<script>a", 1, "RW")]);
    sandbox.run("report run --by Sector --svg charts").exits(0);
    let saved = names(&sandbox, "charts");
    assert_eq!(saved, ["all-pass.svg", "partial-credit.svg", "slices.svg"]);
    for name in saved {
        let svg = sandbox.read(&format!("charts/{name}"));
        assert!(svg.contains(">&lt;script&gt;a</text>"), "{svg}");
        let mut reader = quick_xml::Reader::from_str(&svg);
        while reader.read_event().unwrap() != Event::Eof {}
    }
    assert!(
        sandbox
            .read("charts/partial-credit.svg")
            .contains(">50.0%<")
    );
    sandbox
        .run("report run --svg set.csv")
        .exits(2)
        .says("cannot be written");
}

#[test]
fn a_trends_line_breaks_where_the_questions_changed() {
    let sandbox = Sandbox::new();
    sandbox.graded("mon", SET, &[("a", 1, "RW")]);
    sandbox.graded("tue", SET, &[("a", 1, "RR")]);
    sandbox.graded("wed", "question,answer\nOne,$5\n", &[("a", 1, "R")]);
    sandbox.run("trend mon tue wed --svg charts").exits(0);
    assert_eq!(names(&sandbox, "charts"), ["trend-partial-credit.svg"]);
    let svg = sandbox.read("charts/trend-partial-credit.svg");
    assert_eq!(svg.matches("stroke-width='3'").count(), 1);
    assert!(svg.contains(">questions<"), "{svg}");
}
