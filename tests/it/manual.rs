//! The manual's worked walks, run as a reader would type them.

use std::os::unix::fs::symlink;

use regex::Regex;

use crate::support::*;

const SEPARATOR: &str = "--- next command ---";

/// A command of a page, and the output that the page shows for it.
struct Step {
    command: String,
    shown: String,
}

fn steps(page: &str) -> Vec<Step> {
    let blocks = Regex::new(r"(?s)```console(\n.*?)```").unwrap();
    let mut steps = Vec::new();
    for block in blocks.captures_iter(page) {
        for step in block[1].replace("\\\n", "").split("\n$ ").skip(1) {
            let (command, shown) = step.split_once('\n').unwrap_or((step, ""));
            steps.push(Step {
                command: command.to_owned(),
                shown: shown.to_owned(),
            });
        }
    }
    steps
}

/// Without lines of progress, of which a slow machine prints more.
fn words(text: &str) -> String {
    let lines = text.lines().filter(|line| !line.contains("episodes done"));
    Vec::from_iter(lines.flat_map(str::split_whitespace)).join(" ")
}

/// Runs the page's commands in one shell. Each must succeed, and print what is shown between the `…`s.
fn walk(page: &str) {
    let page = std::fs::read_to_string(project(page)).unwrap();
    let steps = steps(&page.replace("8123", &free_port().to_string()));
    assert!(steps.len() > 5);
    let mut script = String::from(
        "set -e; exec 2>&1; trap 'kill $(jobs -p) 2>/dev/null || true' EXIT\n\
         tickmark() { \"$TICKMARK\" \"$@\"; }\n",
    );
    for step in &steps {
        script += &format!("{}\necho '{SEPARATOR}'\n", step.command);
    }
    let sandbox = Sandbox::new().env("PYTHONDONTWRITEBYTECODE", "1");
    for folder in ["examples", "questions"] {
        symlink(project(folder), sandbox.path(folder)).unwrap();
    }
    let output = Output::of(sandbox.program("bash").args(["-c", &script])).exits(0);
    for (step, printed) in steps.iter().zip(output.out.split(SEPARATOR)) {
        let all = words(printed);
        let mut rest = all.as_str();
        for part in step.shown.split('…').map(words) {
            match rest.split_once(&part) {
                Some((_, after)) => rest = after,
                None => panic!("`{}` lacks\n{part}\nin\n{printed}", step.command),
            }
        }
    }
}

#[test]
#[ignore = "needs Python"]
fn from_a_spreadsheet_to_a_decision() {
    walk("docs/walkthrough.md");
}

#[test]
#[ignore = "needs Python"]
fn from_a_change_to_a_decision() {
    walk("docs/improving.md");
}
