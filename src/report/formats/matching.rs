//! Which question of a set a foreign episode answers.

use super::foreign::Foreign;
use crate::base::error::{InputError, bad_input};
use crate::base::text::{clip, simplify};
use crate::questions::{Question, QuestionSet};

/// The set that the episodes' own questions make.
pub fn own_set(episodes: &[Foreign]) -> Result<QuestionSet, InputError> {
    let mut questions: Vec<Question> = Vec::new();
    for episode in episodes {
        let question = &episode.question;
        if question.question.is_empty() {
            bad_input!(
                "{}: it does not say what the question was. Give the set with --questions",
                episode.origin
            );
        }
        let is_known = questions.iter().any(|known| {
            known.question == question.question
                && (known.id == question.id || question.checks.is_empty())
        });
        if !is_known {
            questions.push(Question {
                id: free_id(&question.id, &questions),
                ..question.clone()
            });
        }
    }
    Ok(QuestionSet {
        name: "imported".into(),
        questions,
    })
}

/// `wanted`, or a numbered id if that is empty or taken.
fn free_id(wanted: &str, questions: &[Question]) -> String {
    let mut id = wanted.to_owned();
    let mut number = questions.len();
    while id.is_empty() || questions.iter().any(|known| known.id == id) {
        number += 1;
        id = format!("q{number:03}");
    }
    id
}

pub struct Matcher<'a> {
    set: &'a QuestionSet,
    /// Each question's words, simplified.
    words: Vec<String>,
}

impl<'a> Matcher<'a> {
    pub fn new(set: &'a QuestionSet) -> Self {
        let words = set
            .questions
            .iter()
            .map(|question| simplify(&question.question))
            .collect();
        Self { set, words }
    }

    /// The position of an episode's question. Its words count for more than its id, since ids such
    /// as `q001` are only positions in some other list.
    pub fn find(&self, episode: &Foreign) -> Result<usize, InputError> {
        let own = &episode.question;
        let asked = simplify(&own.question);
        let worded = self.by_words(&asked);
        if let Some(index) = self.by_id(&own.id)
            && (asked.is_empty() || worded.contains(&index))
        {
            return Ok(index);
        }
        // A log without the question's words has only its place in the list that was run.
        if asked.is_empty()
            && episode.is_numbered
            && let Some(index) = self.by_number(&own.id)
        {
            return Ok(index);
        }
        match worded[..] {
            [] => self.by_id(&own.question).ok_or_else(|| {
                let shown = if asked.is_empty() {
                    &own.id
                } else {
                    &own.question
                };
                self.no_such_question(episode, shown)
            }),
            [only] => Ok(only),
            _ => self.by_exact_words(episode, worded),
        }
    }

    fn by_id(&self, id: &str) -> Option<usize> {
        let ids = || self.set.questions.iter().map(|question| &question.id);
        ids()
            .position(|known| known == id)
            .or_else(|| ids().position(|known| known.eq_ignore_ascii_case(id)))
    }

    /// `q001` is the first question.
    fn by_number(&self, id: &str) -> Option<usize> {
        let number: usize = id.strip_prefix('q')?.parse().ok()?;
        number
            .checked_sub(1)
            .filter(|index| *index < self.words.len())
    }

    fn by_words(&self, asked: &str) -> Vec<usize> {
        let words = &self.words;
        let equal: Vec<usize> = (0..words.len())
            .filter(|index| words[*index] == asked)
            .collect();
        if !equal.is_empty() {
            return equal;
        }
        // A harness may wrap the question in instructions of its own.
        let longest_within = (0..words.len())
            .filter(|index| !words[*index].is_empty() && asked.contains(&words[*index]))
            .max_by_key(|index| words[*index].len());
        Vec::from_iter(longest_within)
    }

    /// Chooses among questions whose words are the same once simplified.
    fn by_exact_words(
        &self,
        episode: &Foreign,
        mut candidates: Vec<usize>,
    ) -> Result<usize, InputError> {
        candidates.retain(|index| self.set.questions[*index].question == episode.question.question);
        let [only] = candidates[..] else {
            bad_input!(
                "{}: several questions of {} have these words. Give its id too",
                episode.origin,
                self.set.name
            );
        };
        Ok(only)
    }

    fn no_such_question(&self, episode: &Foreign, shown: &str) -> InputError {
        InputError(format!(
            "{}: {} has no question \"{}\". Give the set that it came from, or remove it",
            episode.origin,
            self.set.name,
            clip(shown, 80)
        ))
    }
}
