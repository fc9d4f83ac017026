//! What a jury's votes will cost, from recorded votes or else from the length of its prompts.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::{Part, Role, cost_of, unpriced_note, words};
use crate::base::chat::Usage;
use crate::base::error::InputError;
use crate::base::inference::projection::{Range, project};
use crate::base::stats::share;
use crate::grading::Results;
use crate::grading::jury::{Case, Jury, NUMERIC, render};
use crate::questions::conversation::as_one_text;
use crate::questions::{Check, Question};
use crate::store::{Agent, JudgePrompts, Vote};

/// What is assumed of a vote where none is on record. Figures take more tokens than prose, and a
/// judge that reasons writes far more than its verdict.
const TOKENS_FOR_A_BYTE: Range = Range {
    low: 0.2,
    expected: 0.27,
    high: 0.4,
};
const OUTPUT_TOKENS: Range = Range {
    low: 30.0,
    expected: 250.0,
    high: 2000.0,
};

/// The votes that are still to be asked for.
pub struct Ballots<'a> {
    judges: &'a [Agent],
    prompts: &'a JudgePrompts,
    earlier: &'a Results,
    answers: Answers<'a>,
    /// By the judge's name, since one can hold several seats.
    wanted: HashMap<&'a str, Wanted>,
    /// The cache answers a request that has been made before.
    cache_keys: HashSet<String>,
}

#[derive(Default)]
struct Wanted {
    /// By the question's words.
    votes: BTreeMap<String, f64>,
    /// Of all the votes, those that would be left if answers repeat as often as they did.
    distinct_votes: f64,
    prompt_bytes: f64,
}

/// What a run's answers say of those to come.
struct Answers<'a> {
    /// One of the median length.
    usual: &'a str,
    /// Of the episodes that ended.
    answered_share: f64,
    /// Of the answers, those that repeat no other to the same question.
    distinct_share: f64,
}

impl<'a> Answers<'a> {
    fn of(results: &'a Results) -> Self {
        let mut ended = 0;
        let mut answers = Vec::new();
        for episode in &results.episodes {
            ended += usize::from(episode.summary.is_final());
            answers.extend(episode.summary.answer().map(|it| (episode.id.question, it)));
        }
        answers.sort_by_key(|(_, answer)| answer.len());
        let distinct = answers.iter().collect::<HashSet<_>>().len();
        Self {
            usual: answers.get(answers.len() / 2).map_or("", |(_, it)| *it),
            answered_share: share(answers.len(), ended)
                .filter(|share| *share > 0.0)
                .unwrap_or(1.0),
            distinct_share: share(distinct, answers.len()).unwrap_or(1.0),
        }
    }
}

impl<'a> Ballots<'a> {
    pub fn new(judges: &'a [Agent], prompts: &'a JudgePrompts, earlier: &'a Results) -> Self {
        Self {
            judges,
            prompts,
            earlier,
            answers: Answers::of(earlier),
            wanted: HashMap::new(),
            cache_keys: HashSet::new(),
        }
    }

    /// Adds every vote on so many `episodes` of a question.
    pub fn add_unplayed(&mut self, question: &Question, rubric: &[Check], episodes: usize) {
        let count = episodes as f64 * self.answers.answered_share;
        let distinct = count * self.answers.distinct_share;
        let asked = as_one_text(&question.history, &question.question);
        for check in rubric {
            let case = Case {
                question: &asked,
                answer: self.answers.usual,
                check,
                steps: None,
            };
            for seat in 0..self.judges.len() {
                self.add(seat, question, case, count, distinct);
            }
        }
    }

    /// Adds the votes of `seats` on one check, but for those that `jury` would take from its cache.
    pub fn add_answered(
        &mut self,
        question: &Question,
        answer: &str,
        check: &Check,
        seats: impl Iterator<Item = usize>,
        jury: Option<&Jury>,
    ) {
        let case = Case {
            question: &as_one_text(&question.history, &question.question),
            answer,
            check,
            steps: None,
        };
        for seat in seats {
            let is_free = match jury.and_then(|jury| jury.look_up(seat, case)) {
                Some((key, is_cached)) => is_cached || !self.cache_keys.insert(key),
                None => false,
            };
            if !is_free {
                self.add(seat, question, case, 1.0, 1.0);
            }
        }
    }

    fn add(&mut self, seat: usize, question: &Question, case: Case, count: f64, distinct: f64) {
        let judges = self.judges;
        let name = judges[seat].name.as_str();
        if name == NUMERIC || !case.check.kind.needs_judge() {
            return;
        }
        let prompt = render(self.prompts, case);
        let wanted = self.wanted.entry(name).or_default();
        *wanted.votes.entry(words(question)).or_default() += count;
        wanted.distinct_votes += distinct;
        wanted.prompt_bytes += count * (prompt.system.len() + prompt.request.len()) as f64;
    }

    /// A part for each judge that is paid.
    pub fn project(mut self, notes: &mut Vec<String>) -> Result<Vec<Part>, InputError> {
        let recorded = recorded_votes(self.earlier)?;
        let shows_steps = |prompts: &JudgePrompts| !prompts.trajectory.is_empty();
        let earlier = self.earlier.grading.as_ref();
        if shows_steps(self.prompts) && !earlier.is_some_and(|it| shows_steps(&it.prompts)) {
            let note = "The judges will cost more than this, which leaves out the trajectories \
                        that they are to read.";
            notes.push(note.to_owned());
        }
        let mut parts: Vec<Part> = Vec::new();
        for judge in self.judges {
            if judge.name != NUMERIC && parts.iter().all(|part| part.name != judge.name) {
                let wanted = self.wanted.remove(judge.name.as_str()).unwrap_or_default();
                parts.push(wanted.project(judge, &recorded, notes));
            }
        }
        Ok(parts)
    }
}

impl Wanted {
    fn project(&self, judge: &Agent, recorded: &[Recorded], notes: &mut Vec<String>) -> Part {
        let name = &judge.name;
        let has_voted = recorded.iter().any(|vote| vote.judge == *name);
        let mut costs = BTreeMap::<_, Vec<f64>>::new();
        for vote in recorded {
            let is_own = vote.judge == *name;
            let cost = cost_of(vote.usage, judge).or(vote.cost_usd.filter(|_| is_own));
            if let Some(cost) = cost.filter(|_| is_own || !has_voted) {
                costs.entry(vote.question.clone()).or_default().push(cost);
            }
        }
        let count: f64 = self.votes.values().sum();
        let mut cost_usd = project(&costs, &self.votes).or_else(|| self.by_length(judge, count));
        match &mut cost_usd {
            None => notes.push(unpriced_note(judge)),
            Some(_) if self.votes.is_empty() => {}
            Some(cost) => {
                cost.low *= self.distinct_votes / count;
                if costs.is_empty() {
                    notes.push(format!(
                        "No vote is on record, so {name} is estimated from the length of its \
                         prompts, with {} to {} tokens in a reply.",
                        OUTPUT_TOKENS.low, OUTPUT_TOKENS.high
                    ));
                } else if !has_voted {
                    notes.push(format!(
                        "{name} is estimated from other judges' tokens. The range does not allow \
                         for it using more or fewer."
                    ));
                }
            }
        }
        Part {
            name: name.clone(),
            role: Role::Judge,
            count: count.round() as usize,
            based_on: costs.values().map(Vec::len).sum(),
            cost_usd,
        }
    }

    fn by_length(&self, judge: &Agent, count: f64) -> Option<Range> {
        let total = |end: fn(Range) -> f64| {
            let input = self.prompt_bytes / count * end(TOKENS_FOR_A_BYTE);
            let usage = Usage::new(input as u64, end(OUTPUT_TOKENS) as u64);
            Some(count * cost_of(usage, judge)?)
        };
        Some(Range {
            low: total(|range| range.low)?,
            expected: total(|range| range.expected)?,
            high: total(|range| range.high)?,
        })
    }
}

/// A vote that a model was asked for.
struct Recorded {
    judge: String,
    /// Its words.
    question: String,
    usage: Usage,
    cost_usd: Option<f64>,
}

/// Of every grading. A verdict from the cache used no tokens, and so says nothing.
fn recorded_votes(results: &Results) -> Result<Vec<Recorded>, InputError> {
    let questions = results.run.set.questions.iter();
    let by_id: HashMap<_, _> = questions.map(|it| (&it.id, words(it))).collect();
    let mut votes = Vec::new();
    for grading in results.run.gradings()? {
        for record in grading.vote_records()? {
            if record.verdict.vote != Vote::Error
                && let Some(usage) = record.spend.usage().filter(|usage| usage.input > 0)
                && let Some(judge) = grading.judges.get(record.seat)
                && let Some(question) = by_id.get(&record.item.question)
            {
                votes.push(Recorded {
                    judge: judge.name.clone(),
                    question: question.clone(),
                    usage,
                    cost_usd: record.spend.cost_usd(),
                });
            }
        }
    }
    Ok(votes)
}
