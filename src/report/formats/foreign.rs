//! An episode that happened elsewhere, and making a run of such episodes.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use crate::base::chat::{Reply, Spend, Usage};
use crate::base::error::{Fault, InputError, bad_input};
use crate::base::meter::Timing;
use crate::base::text::{clip, simplify};
use crate::questions::{Question, QuestionSet};
use crate::store::{
    Agent, AgentKind, CallResult, EpisodeId, EventKind, Journal, Manifest, NewGrading, Operation,
    Outcome, RunFolder, Settings, Start,
};

#[derive(Default)]
pub struct Foreign {
    /// Its file, and row if it has one, for messages.
    pub origin: String,
    pub model: String,
    /// The program that drove the model, where the log names it.
    pub harness: String,
    /// Its id or its words may be empty.
    pub question: Question,
    /// Its id is its question's position in the set.
    pub is_numbered: bool,
    pub trial: Option<u32>,
    pub system: String,
    pub turns: Vec<ForeignTurn>,
    /// What the whole episode used, where that is stated apart from its turns.
    pub total: (Option<Usage>, Option<f64>),
    pub outcome: Option<Outcome>,
}

#[derive(Default)]
pub struct ForeignTurn {
    pub reply: Reply,
    pub timing: Option<Timing>,
    /// By call: its result, and the model replies that it asked for.
    pub results: BTreeMap<usize, (CallResult, Vec<Reply>)>,
    /// What the user said next.
    pub notices: Vec<String>,
}

/// Foreign episodes, each matched to its place in a run.
pub struct Import {
    pub set: QuestionSet,
    manifest: Manifest,
    episodes: BTreeMap<EpisodeId, Foreign>,
}

impl Import {
    /// Without a `set`, the episodes' own questions make one.
    pub fn new(foreign: Vec<Foreign>, set: Option<QuestionSet>) -> Result<Self, InputError> {
        let set = set.map_or_else(|| own_set(&foreign), Ok)?;
        let words: Vec<String> = set
            .questions
            .iter()
            .map(|question| simplify(&question.question))
            .collect();
        let (mut agents, mut episodes) =
            (Vec::<Agent>::new(), BTreeMap::<EpisodeId, Foreign>::new());
        let (numbered, unnumbered): (Vec<_>, Vec<_>) = foreign
            .into_iter()
            .partition(|episode| episode.trial.is_some());
        for episode in numbered.into_iter().chain(unnumbered) {
            let agent = agents
                .iter()
                .position(|agent| agent.name == episode.model)
                .unwrap_or_else(|| {
                    agents.push(Agent {
                        name: episode.model.clone(),
                        kind: AgentKind::Imported,
                        ..Agent::default()
                    });
                    agents.len() - 1
                });
            // A repeat of a question is the next trial.
            let mut id = EpisodeId {
                agent,
                question: find(&set, &words, &episode)?,
                trial: episode.trial.unwrap_or(1),
            };
            while episodes.contains_key(&id) {
                id.trial += 1;
            }
            episodes.insert(id, episode);
        }
        let trials: BTreeSet<(usize, u32)> =
            episodes.keys().map(|id| (id.agent, id.trial)).collect();
        let most = trials.iter().map(|(_, trial)| *trial).max().unwrap_or(1);
        let settings = Settings {
            today: chrono::Local::now().date_naive(),
            ..Settings::default()
        };
        let mut manifest =
            Manifest::new(agents, most, settings, Operation::default(), &set.questions);
        // A trial that an agent never had is not missing; a question that one of its trials lacks is.
        let lacking = (0..manifest.agents.len())
            .flat_map(|agent| (1..=most).map(move |trial| (agent, trial)))
            .filter(|it| !trials.contains(it));
        lacking.for_each(|(agent, trial)| manifest.leave_out(agent, trial, set.questions.len()));
        Ok(Self {
            set,
            manifest,
            episodes,
        })
    }

    pub fn save(
        self,
        out: &Path,
        operation: Operation,
        grading: Option<NewGrading>,
    ) -> anyhow::Result<RunFolder> {
        let run = RunFolder::create(
            out,
            Manifest {
                operation,
                ..self.manifest
            },
            self.set,
            grading,
        )?;
        for (id, episode) in self.episodes {
            let (item, question) = (run.item(id, 0), run.question(id));
            let user = if episode.question.question.is_empty() {
                &question.question
            } else {
                &episode.question.question
            }
            .clone();
            let as_of = episode
                .question
                .as_of
                .unwrap_or(run.manifest.settings.as_of(question));
            episode.record(
                &*run.journal(id)?,
                Start {
                    model: item.model,
                    question: item.question,
                    trial: id.trial,
                    as_of,
                    user,
                    ..Start::default()
                },
            )?;
        }
        Ok(run)
    }
}

fn own_set(foreign: &[Foreign]) -> Result<QuestionSet, InputError> {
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
fn find(set: &QuestionSet, words: &[String], episode: &Foreign) -> Result<usize, InputError> {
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

impl Foreign {
    fn record(self, journal: &Journal, start: Start) -> Result<(), Fault> {
        // Where a turn does not say what it used, the stated total stands for all of them.
        let by_total =
            self.turns.is_empty() || self.turns.iter().any(|turn| turn.reply.usage.is_none());
        let untimed = self.turns.is_empty() || self.turns.iter().any(|turn| turn.timing.is_none());
        journal.note(EventKind::Start(Start {
            system: self.system,
            outside: by_total,
            untimed,
            ..start
        }))?;
        let is_priced = self.turns.iter().all(|turn| turn.reply.cost_usd.is_some());
        let priced = |reply: Reply| Reply {
            cost_usd: if is_priced || self.total.1.is_none() {
                reply.cost_usd
            } else {
                Some(0.0)
            },
            ..reply
        };
        for (number, turn) in (1..).zip(self.turns) {
            let (Timing { ms, wait_ms }, calls) =
                (turn.timing.unwrap_or_default(), turn.reply.calls.clone());
            journal.record(
                number,
                EventKind::Reply {
                    parent: None,
                    reply: priced(turn.reply),
                    ms,
                    wait_ms,
                },
            )?;
            for (call, (result, asks)) in turn.results {
                journal.record(
                    number,
                    EventKind::ToolCall {
                        call,
                        name: calls[call].name.clone(),
                    },
                )?;
                for reply in asks {
                    journal.record(
                        number,
                        EventKind::Request {
                            parent: Some(call),
                            digest: String::new(),
                            prompt: None,
                        },
                    )?;
                    journal.record(
                        number,
                        EventKind::Reply {
                            parent: Some(call),
                            reply: priced(reply),
                            ms: 0.0,
                            wait_ms: 0.0,
                        },
                    )?;
                }
                journal.record(number, EventKind::ToolResult { call, result })?;
            }
            turn.notices
                .into_iter()
                .try_for_each(|text| journal.record(number, EventKind::Notice { text }))?;
        }
        let Spend {
            known_usage: counted,
            known_cost,
            ..
        } = journal.read(|state| state.spend);
        let rest = |total: Usage| Usage {
            input: total.input.saturating_sub(counted.input),
            output: total.output.saturating_sub(counted.output),
            cache_read: total.cache_read.saturating_sub(counted.cache_read),
            ..Usage::default()
        };
        let (usage, cost_usd) = (
            self.total.0.map(rest),
            self.total.1.map(|total| {
                Some(total - known_cost)
                    .filter(|rest| *rest > 1e-12)
                    .unwrap_or(0.0)
            }),
        );
        if by_total {
            journal.note(EventKind::Spent { usage, cost_usd })?;
        } else if usage.is_some_and(|it| it != Usage::default())
            || cost_usd.is_some_and(|it| it > 0.0)
        {
            journal.note(EventKind::Spent {
                usage: usage.or(Some(Usage::default())),
                cost_usd: cost_usd.or(Some(0.0)),
            })?;
        }
        self.outcome
            .map_or(Ok(()), |outcome| journal.note(EventKind::End(outcome)))
    }
}
