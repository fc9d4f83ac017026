//! What the loop does next, as pure functions of an episode's state, so that resume and replay decide alike.

use chrono::NaiveDate;

use crate::base::chat::Stop;
use crate::base::text::{counted, fill};
use crate::store::{EventKind, Limit, Outcome, Prompts, Settings, Trajectory, Turn};

const MOST_REPLIES_WITHOUT_CALLS: usize = 5;
/// An agent that loses its whole history this many turns running is going round in a circle.
const MOST_FULL_CUTS: usize = 3;

/// How an agent gives its answer.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Answering {
    /// It calls a tool that ends the episode.
    Submitted,
    /// Its first reply without a tool call is the answer.
    PlainReply,
}

pub fn shipped_prompts() -> Prompts {
    let notices =
        toml::from_str(include_str!("../../tools/notices.toml")).expect("a valid notices file");
    Prompts {
        system: include_str!("../../tools/system.md").trim().to_owned(),
        ..notices
    }
}

pub fn system_prompt(settings: &Settings, as_of: NaiveDate) -> String {
    fill(&settings.prompts.system, |name| {
        (name == "date").then(|| as_of.to_string().into())
    })
}

pub fn time_left(settings: &Settings, state: &Trajectory) -> f64 {
    if settings.time_is_recorded {
        f64::INFINITY
    } else {
        settings.max_time * 1e3 - state.worked_ms()
    }
}

pub fn out_of_time(settings: &Settings) -> Outcome {
    Outcome::limit(
        Limit::Time,
        format!("the time limit of {} s ran out", settings.max_time),
    )
}

pub fn answer(answering: Answering, state: &Trajectory) -> Option<Outcome> {
    let last = state.turns.last()?;
    let is_plain_answer = answering == Answering::PlainReply
        && last.calls.is_empty()
        && last.reply.stop != Stop::Refused
        && !last.reply.text.trim().is_empty();
    let answer = if is_plain_answer {
        &last.reply.text
    } else {
        last.answer()?
    };
    Some(Outcome::Answered {
        answer: answer.to_owned(),
    })
}

pub fn limit(settings: &Settings, state: &Trajectory) -> Option<Outcome> {
    let silent = state
        .turns
        .iter()
        .rev()
        .take_while(|turn| turn.calls.is_empty())
        .count();
    let tokens = state
        .spend
        .known_usage
        .input
        .saturating_add(state.spend.known_usage.output);
    Some(
        if silent > 0 && state.turns.last()?.reply.stop == Stop::Refused {
            Outcome::limit(Limit::Refused, "the model refused")
        } else if silent >= MOST_REPLIES_WITHOUT_CALLS {
            Outcome::limit(
                Limit::NoToolCalls,
                format!("{silent} replies in a row called no tool"),
            )
        } else if settings
            .max_turns
            .is_some_and(|most| state.turns.len() >= most as usize)
        {
            Outcome::limit(
                Limit::Turns,
                format!(
                    "the limit of {} was reached",
                    counted(state.turns.len(), "turn")
                ),
            )
        } else if let Some(most) = settings.max_episode_tokens.filter(|most| tokens >= *most) {
            Outcome::limit(
                Limit::Budget,
                format!("the episode's budget of {most} tokens ran out"),
            )
        } else if let Some(most) = settings
            .max_episode_cost
            .filter(|most| state.spend.known_cost >= *most)
        {
            Outcome::limit(
                Limit::Budget,
                format!("the episode's budget of ${most} ran out"),
            )
        } else if time_left(settings, state) <= 0.0 {
            out_of_time(settings)
        } else {
            return None;
        },
    )
}

/// What to say after a reply without a call, unless it has been said.
pub fn reminder(settings: &Settings, state: &Trajectory) -> Option<String> {
    let last = state.turns.last().filter(|last| last.calls.is_empty())?;
    let text = if last.reply.stop == Stop::CutOff {
        &settings.prompts.cut_off
    } else {
        &settings.prompts.reminder
    };
    state
        .notices
        .last()
        .is_none_or(|(after, _)| *after < state.turns.len())
        .then(|| text.clone())
}

/// Drops the oldest exchanges: a quarter of the history, so that one overflow does not follow another every turn.
pub fn cut(settings: &Settings, state: &Trajectory) -> Option<EventKind> {
    let (turns, from) = (state.turns.len(), state.dropped());
    let full_cuts = (1..=MOST_FULL_CUTS).all(|back| {
        state
            .cuts
            .iter()
            .any(|cut| cut.after + back == turns && cut.dropped == cut.after)
    });
    if from >= turns || full_cuts {
        return None;
    }
    let size = |turn: &Turn| {
        1 + turn.reply.text.len()
            + turn
                .results()
                .map(|(call, result)| call.arguments.len() + result.text.len())
                .sum::<usize>()
    };
    let sizes: Vec<usize> = state.turns[from..].iter().map(size).collect();
    let quarter = sizes.iter().sum::<usize>().div_ceil(4);
    // The latest exchange goes only when it is all that is left.
    let count = (1..sizes.len())
        .find(|count| sizes[..*count].iter().sum::<usize>() >= quarter)
        .unwrap_or(sizes.len() - 1)
        .max(1);
    let keys = state
        .documents_before(u32::MAX, 0)
        .into_keys()
        .collect::<Vec<_>>()
        .join(", ");
    let notice = fill(&settings.prompts.truncated, |name| match name {
        "dropped" => Some((from + count).to_string().into()),
        "keys" => Some(if keys.is_empty() { "none" } else { &keys }.into()),
        _ => None,
    });
    Some(EventKind::Truncate {
        dropped: from + count,
        notice,
    })
}
