//! Which question of a set a foreign episode answers.

use super::foreign::Foreign;
use crate::base::error::{InputError, bad_input};
use crate::base::text::{clip, simplify};
use crate::questions::{Question, QuestionSet};

pub fn own_set(foreign: &[Foreign]) -> Result<QuestionSet, InputError> {
    let mut questions: Vec<Question> = Vec::new();
    for Foreign {
        question, origin, ..
    } in foreign
    {
        if question.question.is_empty() {
            bad_input!(
                "{origin}: it does not say what the question was. Give the set with --questions"
            );
        }
        if !questions.iter().any(|known| {
            known.question == question.question
                && (known.id == question.id || question.checks.is_empty())
        }) {
            let taken =
                |id: &String| id.is_empty() || questions.iter().any(|known| known.id == *id);
            let id = std::iter::once(question.id.clone())
                .chain((questions.len() + 1..).map(|number| format!("q{number:03}")))
                .find(|id| !taken(id));
            questions.push(Question {
                id: id.unwrap_or_default(),
                ..question.clone()
            });
        }
    }
    Ok(QuestionSet {
        name: "imported".into(),
        questions,
    })
}

/// By its words where it has them, since ids such as `q001` are only positions in some other list.
pub fn find(set: &QuestionSet, words: &[String], episode: &Foreign) -> Result<usize, InputError> {
    let (own, asked) = (&episode.question, simplify(&episode.question.question));
    let by_id = |id: &str| {
        set.questions.iter().position(|it| it.id == id).or_else(|| {
            set.questions
                .iter()
                .position(|it| it.id.eq_ignore_ascii_case(id))
        })
    };
    // A log without the question's words has only its place in the list that was run.
    let by_position = || {
        own.id
            .strip_prefix('q')?
            .parse::<usize>()
            .ok()?
            .checked_sub(1)
            .filter(|index| *index < words.len())
    };
    let numbered = by_id(&own.id)
        .or_else(|| by_position().filter(|_| asked.is_empty() && episode.is_numbered));
    let mut worded: Vec<usize> = (0..words.len())
        .filter(|index| words[*index] == asked)
        .collect();
    if worded.is_empty() {
        // A harness may wrap the question in instructions of its own.
        worded.extend(
            (0..words.len())
                .filter(|index| !words[*index].is_empty() && asked.contains(&words[*index]))
                .max_by_key(|index| words[*index].len()),
        );
    }
    let exactly = || {
        worded
            .iter()
            .copied()
            .filter(|index| set.questions[*index].question == own.question)
            .collect::<Vec<_>>()
    };
    match (&worded[..], numbered) {
        (_, Some(index)) if asked.is_empty() || worded.contains(&index) => Ok(index),
        ([only], _) => Ok(*only),
        ([], _) => by_id(&own.question).ok_or_else(|| {
            let shown = clip(
                if asked.is_empty() {
                    &own.id
                } else {
                    &own.question
                },
                80,
            );
            InputError(format!(
                "{}: {} has no question \"{shown}\". Give the set that it came from, or remove it",
                episode.origin, set.name
            ))
        }),
        _ if exactly().len() == 1 => Ok(exactly()[0]),
        _ => bad_input!(
            "{}: several questions of {} have these words. Give its id too",
            episode.origin,
            set.name
        ),
    }
}
