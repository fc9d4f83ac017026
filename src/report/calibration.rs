//! `tickmark calibrate`, as text.

use super::words::{dollars, or_dash, percent, range};
use super::{Page, Style};
use crate::base::text::{clip, counted};
use crate::grading::jury::calibration::{Agreement, Calibration};

const DISAGREEMENTS_SHOWN: usize = 25;

pub fn write(calibration: &Calibration) -> String {
    let mut page = Page::new(Style::Terminal);
    let all = || calibration.judges.iter().chain(&calibration.jury);
    let row = |judge: &str, it: &Agreement| {
        let kappa = or_dash(it.kappa.zip(it.kappa_ci95), |(kappa, [low, high])| {
            format!("{kappa:.2} ({low:.2} to {high:.2})")
        });
        let with_range = |figure: String, ends| format!("{figure} ({})", range(ends));
        let mistakes = [
            with_range(it.false_passes.to_string(), it.false_pass_rate_ci95),
            with_range(it.false_fails.to_string(), it.false_fail_rate_ci95),
        ];
        [
            &[
                judge.to_owned(),
                format!("{}/{}", it.decided, it.items),
                with_range(percent(it.accuracy), it.accuracy_ci95),
                kappa,
            ][..],
            &mistakes,
        ]
        .concat()
    };
    let header = [
        "Judge",
        "Decided",
        "Accuracy",
        "Kappa",
        "False passes (interval of rate)",
        "False fails (interval of rate)",
    ];
    page.table(
        "Agreement with the labels (95% intervals)",
        header,
        all().map(|it| row(&it.judge, &it.all)),
    );
    page.table(
        "Without the refusals",
        header,
        all()
            .filter(|it| it.without_refusals.items < it.all.items)
            .map(|it| row(&it.judge, &it.without_refusals)),
    );
    for judge in &calibration.judges {
        let rows = judge
            .disagreements
            .iter()
            .take(DISAGREEMENTS_SHOWN)
            .map(|it| {
                vec![
                    it.row.to_string(),
                    if it.label { "false fail" } else { "false pass" }.into(),
                    clip(&it.criteria, 40).into_owned(),
                    clip(&it.reason, 100).into_owned(),
                ]
            });
        let rest = if judge.disagreements.len() > DISAGREEMENTS_SHOWN {
            " (--json lists all)"
        } else {
            ""
        };
        page.table(
            &format!(
                "{}: {}{rest}",
                judge.judge,
                counted(judge.disagreements.len(), "disagreement")
            ),
            ["Row", "", "Check", "The judge's reason"],
            rows,
        );
        page.paragraphs(&Vec::from_iter(judge.first_error.as_ref().map(|error| {
            format!(
                "{} failed to give {}: {error}",
                judge.judge,
                counted(judge.errors, "vote")
            )
        })));
    }
    page.paragraphs(&[format!("Cost: {}", dollars(calibration.cost_usd))]);
    page.finish()
}
