//! `tickmark questions --check`, as text.

use super::{Page, Style};
use crate::base::text::{clip, counted, squeeze, thousands};
use crate::grading::set_check::{Checked, CheckedSet};

pub fn write(name: &str, set: &CheckedSet) -> String {
    let mut page = Page::new(Style::Terminal);
    for checked in &set.questions {
        if !checked.problems.is_empty() {
            problems(&mut page, checked);
        }
    }
    page.paragraphs(&summary(name, &set.questions));
    page.finish()
}

fn problems(page: &mut Page, checked: &Checked) {
    let question = checked.question;
    let short = |text: &str| clip(&squeeze(text), 100).into_owned();
    page.heading(&format!("{}: {}", question.id, short(&question.question)));
    for problems in checked.problems.chunk_by(|a, b| a.check == b.check) {
        let mut depth = 1;
        if let Some(number) = problems[0].check {
            let criteria = short(&question.checks[number - 1].criteria);
            page.indented(1, format!("Check {number}: {criteria}"));
            depth = 2;
        }
        for problem in problems {
            page.indented(depth, &problem.message);
        }
    }
}

/// No problems can mean that little was tested, so it says how much was not.
fn summary(name: &str, questions: &[Checked]) -> Vec<String> {
    let total = |count: fn(&Checked) -> usize| questions.iter().map(count).sum::<usize>();
    let checks = total(|it| it.question.checks.len());
    let mut lines = vec![format!(
        "{name}: {} in {} and {}",
        counted(total(|it| it.problems.len()), "problem"),
        counted(questions.len(), "question"),
        counted(checks, "check")
    )];
    let without_gold = total(|it| match it.question.answer {
        Some(_) => 0,
        None => it.untested_checks.len(),
    });
    let undecided = total(|it| it.untested_checks.len()) - without_gold;
    if without_gold > 0 {
        lines.push(format!(
            "Not tried, for want of a gold answer: {}. Give each question an `answer`.",
            counted(without_gold, "check")
        ));
    }
    if undecided > 0 {
        lines.push(format!(
            "Undecided on the gold answer: {} of the checks. A model can try them, with --judge.",
            thousands(undecided)
        ));
    }
    lines
}
