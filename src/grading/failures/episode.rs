//! The losses of one episode, each with its cause.

use super::cause::{Cause, Diagnosis};
use super::figure::Answered;
use super::sources::Opened;
use super::stated::Stated;
use super::{Loss, conduct, points, wanted};
use crate::base::error::InputError;
use crate::grading::audit::{Audit, has_no_steps};
use crate::grading::{Judged, Results, Scored};
use crate::questions::Check;
use crate::store::{Outcome, Vote};

/// Their points add up to `lost`.
pub fn losses(
    results: &Results,
    episode: &Scored,
    lost: f64,
    opened: &mut Opened,
) -> Result<Vec<Loss>, InputError> {
    let run = &results.run;
    let trajectory = run.trajectory(episode.id)?;
    let loss = |check, points, diagnosis: Diagnosis| Loss {
        episode: episode.id,
        check,
        points,
        cause: diagnosis.cause,
        evidence: diagnosis.evidence,
    };
    if let Some(Outcome::Limit { reason, detail }) = &trajectory.outcome {
        let diagnosis = conduct::at_limit(&trajectory, *reason, detail);
        return Ok(vec![loss(None, lost, diagnosis)]);
    }
    let rubric = episode.checks.iter().map(|judged| &judged.check);
    let wanted = wanted::of(&trajectory.start.user, rubric);
    let parts: Vec<Check> = wanted.iter().map(|it| it.check.clone()).collect();
    let audit = Audit::of(&trajectory, &run.bodies(), &parts)
        .map_err(|fault| InputError::new(fault.message))?;
    let answer = episode.summary.answer().unwrap_or("");
    let stated = Stated::of(&trajectory.start.user, answer, &wanted);
    let shares = points::by_check(&episode.checks, lost).into_iter();
    let losses = shares.map(|(position, points)| {
        let judged = &episode.checks[position];
        let answered = Answered {
            trajectory: &trajectory,
            answer,
            stated: &stated,
            audit: &audit,
            wanted: &wanted,
            has_steps: !has_no_steps(&episode.summary),
            sources: opened.compare(results, episode, position),
        };
        let diagnosis = diagnose(&answered, position)
            .unwrap_or_else(|| Cause::Unexplained.shown_by(jury_reason(judged)));
        loss(Some(judged.check.criteria.clone()), points, diagnosis)
    });
    Ok(losses.collect())
}

fn diagnose(answered: &Answered, position: usize) -> Option<Diagnosis> {
    let Answered {
        trajectory, answer, ..
    } = answered;
    // With figures of its own, an answer that declines something has only added a disclaimer.
    let is_bare = answered.stated.own.is_empty();
    if is_bare && let Some(refusal) = conduct::refusal(trajectory, answer, answered.has_steps) {
        return Some(refusal);
    }
    let mut wanted = answered.wanted.iter().filter(|it| it.position == position);
    if let Some(diagnosis) = wanted.find_map(|it| answered.diagnose(it)) {
        return Some(diagnosis);
    }
    // An answer that gives up fails its checks without figures for the same reason as the others.
    if is_bare && conduct::gives_up(answer) {
        let of_others = || answered.wanted.iter().find_map(|it| answered.diagnose(it));
        return conduct::obstacle(trajectory).or_else(of_others);
    }
    None
}

/// Why the check was failed, by whoever decided it.
fn jury_reason(judged: &Judged) -> String {
    if let Some(overrule) = &judged.overrule {
        return overrule.reason.clone();
    }
    let votes = judged.votes.iter().flatten();
    let mut against = votes.filter(|it| it.vote == Vote::Fail && !it.reason.is_empty());
    against
        .next()
        .map(|it| it.reason.clone())
        .unwrap_or_default()
}
