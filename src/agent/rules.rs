//! What the loop does next, as pure functions of an episode's state, so that resume and replay
//! decide alike.

use chrono::NaiveDate;

use crate::base::chat::Stop;
use crate::base::text::{counted, fill, without_thinking};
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
    /// The same, without the `<think>` block that some models open a reply with.
    ReplyAfterThinking,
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

/// In milliseconds.
pub fn time_left(settings: &Settings, state: &Trajectory) -> f64 {
    if settings.time_is_recorded {
        f64::INFINITY
    } else {
        settings.max_time * 1e3 - state.worked_ms()
    }
}

/// How long each call of the latest turn may work. They run side by side, so those that ended
/// before a resume take nothing from the rest.
pub fn time_for_calls(settings: &Settings, state: &Trajectory) -> f64 {
    let ended_ms = state.turns.last().map_or(0.0, |turn| turn.tools().ms);
    time_left(settings, state) + ended_ms
}

pub fn out_of_time(settings: &Settings) -> Outcome {
    Outcome::limit(
        Limit::Time,
        format!("the time limit of {} s ran out", settings.max_time),
    )
}

pub fn answer(answering: Answering, state: &Trajectory) -> Option<Outcome> {
    let last = state.turns.last()?;
    let said = match answering {
        Answering::Submitted => "",
        Answering::PlainReply => &last.reply.text,
        Answering::ReplyAfterThinking => without_thinking(&last.reply.text).trim(),
    };
    let is_plain_answer =
        last.calls.is_empty() && last.reply.stop != Stop::Refused && !said.trim().is_empty();
    let answer = if is_plain_answer {
        said
    } else {
        last.answer()?
    };
    Some(Outcome::Answered {
        answer: answer.to_owned(),
    })
}

/// The first limit that the episode has reached, if any.
pub fn limit(settings: &Settings, state: &Trajectory) -> Option<Outcome> {
    stopped_calling(state)
        .or_else(|| out_of_turns(settings, state))
        .or_else(|| over_budget(settings, state))
        .or_else(|| (time_left(settings, state) <= 0.0).then(|| out_of_time(settings)))
}

fn stopped_calling(state: &Trajectory) -> Option<Outcome> {
    let latest_first = state.turns.iter().rev();
    let without_calls = latest_first
        .take_while(|turn| turn.calls.is_empty())
        .count();
    if without_calls > 0 && state.turns.last()?.reply.stop == Stop::Refused {
        return Some(Outcome::limit(Limit::Refused, "the model refused"));
    }
    if without_calls >= MOST_REPLIES_WITHOUT_CALLS {
        let detail = format!("{without_calls} replies in a row called no tool");
        return Some(Outcome::limit(Limit::NoToolCalls, detail));
    }
    None
}

pub fn out_of_turns(settings: &Settings, state: &Trajectory) -> Option<Outcome> {
    let turns = state.turns.len();
    (turns >= settings.max_turns? as usize).then(|| {
        let detail = format!("the limit of {} was reached", counted(turns, "turn"));
        Outcome::limit(Limit::Turns, detail)
    })
}

/// Whether the episode has used all of its tokens or dollars.
fn over_budget(settings: &Settings, state: &Trajectory) -> Option<Outcome> {
    let mut spend = state.spend;
    spend += state.kept_spend;
    let usage = spend.known_usage;
    if let Some(most) = settings.max_episode_tokens
        && usage.input.saturating_add(usage.output) >= most
    {
        let detail = format!("the episode's budget of {most} tokens ran out");
        return Some(Outcome::limit(Limit::Budget, detail));
    }
    if let Some(most) = settings.max_episode_cost
        && spend.known_cost >= most
    {
        let detail = format!("the episode's budget of ${most} ran out");
        return Some(Outcome::limit(Limit::Budget, detail));
    }
    None
}

/// What to say after a reply without a call, unless it has been said.
pub fn reminder(settings: &Settings, state: &Trajectory) -> Option<String> {
    let last = state.turns.last().filter(|last| last.calls.is_empty())?;
    let text = if last.reply.stop == Stop::CutOff {
        &settings.prompts.cut_off
    } else {
        &settings.prompts.reminder
    };
    let is_said = state
        .notices
        .last()
        .is_some_and(|(after, _)| *after >= state.turns.len());
    (!is_said).then(|| text.clone())
}

/// Drops the oldest exchanges. `None` if that cannot help.
pub fn cut(settings: &Settings, state: &Trajectory) -> Option<EventKind> {
    let from = state.dropped();
    if from >= state.turns.len() || keeps_losing_everything(state) {
        return None;
    }
    let dropped = from + turns_to_drop(&state.turns[from..]);
    let keys = state
        .documents_before(u32::MAX, 0)
        .into_keys()
        .collect::<Vec<_>>()
        .join(", ");
    let notice = fill(&settings.prompts.truncated, |name| match name {
        "dropped" => Some(dropped.to_string().into()),
        "keys" => Some(if keys.is_empty() { "none" } else { &keys }.into()),
        _ => None,
    });
    Some(EventKind::Truncate { dropped, notice })
}

/// Whether the whole history was dropped before each of the latest turns.
fn keeps_losing_everything(state: &Trajectory) -> bool {
    (1..=MOST_FULL_CUTS).all(|back| {
        let mut cuts = state.cuts.iter();
        cuts.any(|cut| cut.after + back == state.turns.len() && cut.dropped == cut.after)
    })
}

/// A quarter of the history by size, so that one overflow does not follow another every turn.
fn turns_to_drop(turns: &[Turn]) -> usize {
    let sizes: Vec<usize> = turns.iter().map(turn_size).collect();
    let quarter = sizes.iter().sum::<usize>().div_ceil(4);
    // The latest exchange goes only when it is all that is left.
    (1..sizes.len())
        .find(|count| sizes[..*count].iter().sum::<usize>() >= quarter)
        .unwrap_or(sizes.len() - 1)
        .max(1)
}

fn turn_size(turn: &Turn) -> usize {
    let calls: usize = turn
        .results()
        .map(|(call, result)| call.arguments.len() + result.text.len())
        .sum();
    1 + turn.reply.text.len() + calls
}
