//! Which question of a set a foreign episode answers.

use std::cell::OnceCell;
use std::collections::{HashMap, HashSet};

use aho_corasick::AhoCorasick;

use super::foreign::Foreign;
use crate::base::error::{InputError, bad_input};
use crate::base::text::{clip, simplify};
use crate::questions::{Question, QuestionSet};

/// A log that failed before its first reply has its question's number, but not its words. They are
/// taken from the other logs with that number, if those agree: the same model's, or else any.
pub fn share_questions(episodes: &mut [Foreign]) {
    let mut by_id: HashMap<String, Vec<(String, String)>> = HashMap::new();
    for episode in episodes.iter() {
        let Question { id, question, .. } = &episode.question;
        if episode.is_numbered && !question.is_empty() {
            let known = by_id.entry(id.clone()).or_default();
            known.push((episode.model.clone(), question.clone()));
        }
    }
    for episode in episodes {
        if episode.is_numbered
            && episode.question.question.is_empty()
            && let Some(known) = by_id.get(&episode.question.id)
        {
            let has_own = known.iter().any(|(model, _)| *model == episode.model);
            let mut wordings = known
                .iter()
                .filter(|(model, _)| !has_own || *model == episode.model)
                .map(|(_, words)| words);
            if let Some(first) = wordings.next()
                && wordings.all(|words| words == first)
            {
                episode.question.question.clone_from(first);
            }
        }
    }
}

/// The set that the episodes' own questions make.
pub fn own_set(episodes: &[Foreign]) -> QuestionSet {
    let mut questions: Vec<Question> = Vec::new();
    let mut ids = HashSet::new();
    let mut ids_by_text: HashMap<&str, HashSet<String>> = HashMap::new();
    for episode in episodes {
        let question = &episode.question;
        if question.question.is_empty() {
            continue;
        }
        let known = ids_by_text.entry(&question.question).or_default();
        let is_known =
            known.contains(&question.id) || (!known.is_empty() && question.checks.is_empty());
        if !is_known {
            let id = free_id(&question.id, &ids);
            ids.insert(id.clone());
            known.insert(id.clone());
            questions.push(Question {
                id,
                ..question.clone()
            });
        }
    }
    QuestionSet {
        name: "imported".into(),
        questions,
    }
}

/// `wanted`, or a numbered id if that is empty or taken.
fn free_id(wanted: &str, taken: &HashSet<String>) -> String {
    let mut id = wanted.to_owned();
    let mut number = taken.len();
    while id.is_empty() || taken.contains(&id) {
        number += 1;
        id = format!("q{number:03}");
    }
    id
}

pub struct Matcher<'a> {
    set: &'a QuestionSet,
    /// Each question's words, simplified.
    words: Vec<String>,
    ids: HashMap<&'a str, usize>,
    lower_case_ids: HashMap<String, usize>,
    /// The positions, in order, of the questions that have some words.
    worded: HashMap<String, Vec<usize>>,
    /// Finds `words` inside a longer text. Few files need it.
    finder: OnceCell<Option<AhoCorasick>>,
}

impl<'a> Matcher<'a> {
    pub fn new(set: &'a QuestionSet) -> Self {
        let mut matcher = Self {
            set,
            words: Vec::new(),
            ids: HashMap::new(),
            lower_case_ids: HashMap::new(),
            worded: HashMap::new(),
            finder: OnceCell::new(),
        };
        for (index, question) in set.questions.iter().enumerate() {
            let words = simplify(&question.question);
            matcher.worded.entry(words.clone()).or_default().push(index);
            matcher.words.push(words);
            matcher.ids.entry(&question.id).or_insert(index);
            let lower_case = question.id.to_ascii_lowercase();
            matcher.lower_case_ids.entry(lower_case).or_insert(index);
        }
        matcher
    }

    /// The position of an episode's question. Its words count for more than its id, since ids such
    /// as `q001` are only positions in some other list.
    pub fn find(&self, episode: &Foreign) -> Result<usize, InputError> {
        let own = &episode.question;
        let asked = simplify(&own.question);
        let worded = if own.question.is_empty() {
            &[]
        } else {
            self.by_words(&asked)
        };
        if let Some(index) = self.by_id(&own.id)
            && (asked.is_empty() || worded.binary_search(&index).is_ok())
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
            _ => self.by_exact_words(episode, worded.to_vec()),
        }
    }

    pub fn by_id(&self, id: &str) -> Option<usize> {
        let in_any_case = || self.lower_case_ids.get(&id.to_ascii_lowercase());
        self.ids.get(id).or_else(in_any_case).copied()
    }

    /// Whether the words of the question at `index` are a part of `text`, but not the whole of it.
    pub fn is_only_within(&self, index: usize, text: &str) -> bool {
        let asked = simplify(text);
        asked != self.words[index] && asked.contains(&self.words[index])
    }

    /// `q001` is the first question, unless the set gives that one another number.
    fn by_number(&self, id: &str) -> Option<usize> {
        let number_in = |id: &str| id.strip_prefix('q')?.parse::<usize>().ok();
        let number = number_in(id)?;
        let index = number.checked_sub(1)?;
        let own_number = number_in(&self.set.questions.get(index)?.id);
        own_number.is_none_or(|own| own == number).then_some(index)
    }

    fn by_words(&self, asked: &str) -> &[usize] {
        // A harness may wrap the question in instructions of its own.
        let within = || self.worded.get(self.longest_within(asked)?);
        self.worded
            .get(asked)
            .or_else(within)
            .map_or(&[], Vec::as_slice)
    }

    fn longest_within(&self, asked: &str) -> Option<&str> {
        let finder = self
            .finder
            .get_or_init(|| AhoCorasick::new(&self.words).ok());
        let longest = finder
            .as_ref()?
            .find_overlapping_iter(asked)
            .filter(|found| !found.is_empty())
            .max_by_key(|found| (found.len(), found.pattern()))?;
        Some(&self.words[longest.pattern().as_usize()])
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
