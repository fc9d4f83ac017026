//! The checks that a run's votes cast doubt on.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use serde::Serialize;

use super::jury::{Fit, Target, target};
use super::typo::{LARGEST_CHANCE, Typo};
use super::{Judged, Results};
use crate::base::figures::{self, Figure, Sign};
use crate::base::stats::group;
use crate::questions::Question;

/// A figure whose label is less like the check than this may be about something else.
const LEAST_LIKENESS: f64 = 0.6;

#[derive(Debug, Clone, Serialize)]
pub struct Suspect {
    /// The question's id and the check's number, from 1, in the first run that has them.
    pub question: String,
    pub check: usize,
    pub criteria: String,
    pub dealbreaker: bool,
    pub reason: Reason,
    /// How many answers there are to the question.
    pub answers: usize,
    /// How many of those failed the check.
    pub failed: usize,
    /// On how many the judges disagreed.
    pub split: usize,
    pub agreed: Option<Agreed>,
}

/// The strongest first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Reason {
    /// Every model fails it, and most answers give the same figure in place of its own.
    OtherFigure,
    AllFail,
    SplitJury,
}

#[derive(Debug, Clone, Serialize)]
pub struct Agreed {
    /// As one of the answers writes it.
    pub figure: String,
    pub answers: usize,
}

/// One answer under one check.
struct Graded<'a> {
    model: &'a str,
    question: &'a Question,
    answer: &'a str,
    /// The run, the question and the check, by position.
    position: [usize; 3],
    judged: &'a Judged,
}

/// The most suspect first. Runs that ask a question in the same words, under the same check, are pooled.
pub fn find(runs: &[Results]) -> Vec<Suspect> {
    let mut all = Vec::new();
    for (run, results) in runs.iter().enumerate() {
        for episode in &results.episodes {
            for (check, judged) in episode.checks.iter().enumerate() {
                all.push(Graded {
                    model: &results.run.agent(episode.id).name,
                    question: results.run.question(episode.id),
                    answer: episode.summary.answer().unwrap_or(""),
                    position: [run, episode.id.question, check],
                    judged,
                });
            }
        }
    }
    let by_check = group(&all, |graded| {
        let check = &graded.judged.check;
        let asked = (&graded.question.question, graded.question.as_of);
        let kind = (check.kind as u8, check.is_penalty());
        (asked, &check.criteria, kind, &check.tolerance)
    });
    let mut suspects: Vec<_> = by_check
        .values()
        .filter_map(|answers| Some((Suspect::of(answers)?, answers[0].position)))
        .collect();
    suspects.sort_by_key(|(it, position)| (it.reason, Reverse(it.dealbreaker), *position));
    suspects.into_iter().map(|(suspect, _)| suspect).collect()
}

impl Suspect {
    fn of(answers: &[&Graded]) -> Option<Self> {
        let first = answers[0];
        let ruled = |passed| {
            let all = answers.iter().copied();
            all.filter(move |graded| graded.judged.passed == Some(passed))
        };
        let models = BTreeSet::from_iter(answers.iter().map(|graded| graded.model));
        let failing = BTreeSet::from_iter(ruled(false).map(|graded| graded.model));
        let all_fail = failing == models && ruled(true).next().is_none();
        let agreed = (all_fail && answers.len() > 1 && first.judged.check.states_right_figures())
            .then(|| agreed_figure(answers))
            .flatten();
        let split = answers.iter().filter(|it| it.judged.is_split()).count();
        let reason = if agreed.is_some() {
            Reason::OtherFigure
        } else if all_fail && models.len() > 1 {
            Reason::AllFail
        } else if 3 * split >= answers.len() {
            Reason::SplitJury
        } else {
            return None;
        };
        Some(Self {
            question: first.question.id.clone(),
            check: first.position[2] + 1,
            criteria: first.judged.check.criteria.clone(),
            dealbreaker: first.judged.check.dealbreaker,
            reason,
            answers: answers.len(),
            failed: ruled(false).count(),
            split,
            agreed,
        })
    }
}

/// A figure that an answer gives in place of the check's.
struct Offer<'a> {
    model: &'a str,
    written: &'a str,
    /// In the last place of the check's figure.
    value: i64,
    /// How much it seems to be about the check's subject.
    weight: f64,
}

/// The figure that more than half of the answers give in place of the check's.
fn agreed_figure(answers: &[&Graded]) -> Option<Agreed> {
    let question = &answers[0].question.question;
    let target = target(question, &answers[0].judged.check).filter(|it| !it.has_conditions)?;
    let given = figures::find(question);
    let offers = answers
        .iter()
        .filter_map(|graded| offer(&target, &given, graded));
    let agreeing = group(offers, |offer| offer.value)
        .into_values()
        .find(|offers| 2 * offers.len() > answers.len())?;
    // One model's trials agree with each other, right or wrong, so another must share the figure.
    let model = agreeing[0].model;
    let is_shared = agreeing.iter().any(|offer| offer.model != model)
        || answers.iter().all(|graded| graded.model == model);
    is_shared.then(|| Agreed {
        figure: agreeing[0].written.to_owned(),
        answers: agreeing.len(),
    })
}

/// The figure of an answer that is likeliest to be meant for the target. An answer that has the
/// target's own figure failed for some other reason, and offers none.
fn offer<'a>(target: &Target, given: &[Figure], graded: &Graded<'a>) -> Option<Offer<'a>> {
    let text = graded.answer;
    let scale = figures::stated_scale(text);
    let mut offers = Vec::new();
    let found = figures::find(text);
    let count = found.len();
    for figure in found {
        let Some(reading) = target.nearest_reading(&figure, scale) else {
            continue;
        };
        let likeness = target.subject.likeness(text, &figure);
        match target.fit(&figure, text, scale) {
            Fit::Equal | Fit::Doubtful if likeness >= LEAST_LIKENESS / 2.0 => return None,
            Fit::Close | Fit::Different if given.iter().all(|it| it.digits != figure.digits) => {}
            _ => continue,
        }
        let is_typo = is_typo(&target.figure, &figure, reading, likeness, count);
        let is_of_its_size = (0.1..10.0).contains(&(reading / target.figure.digits));
        let sign = if figure.sign == Sign::Minus { -1 } else { 1 };
        offers.push(Offer {
            model: graded.model,
            written: &text[figure.span],
            value: sign * (reading * 10_f64.powi(target.figure.decimals)).round() as i64,
            weight: f64::from(is_typo) + if is_of_its_size { likeness } else { 0.0 },
        });
    }
    let is_only = offers.iter().all(|offer| offer.value == offers[0].value);
    offers
        .into_iter()
        .filter(|offer| is_only || offer.weight >= LEAST_LIKENESS)
        .max_by(|a, b| a.weight.total_cmp(&b.weight))
}

/// Among an answer's `count` figures, one may be a slip from `ours` by chance. The more there are,
/// the more its label and its sign must bear it out.
fn is_typo(ours: &Figure, theirs: &Figure, reading: f64, likeness: f64, count: usize) -> bool {
    let is_borne_out = likeness >= LEAST_LIKENESS / 2.0
        && (ours.sign == Sign::None) == (theirs.sign == Sign::None);
    let tries = if is_borne_out { 1.0 } else { count as f64 };
    Typo::between(ours, theirs, reading)
        .is_some_and(|typo| typo.chance(ours, reading) * tries <= LARGEST_CHANCE)
}
