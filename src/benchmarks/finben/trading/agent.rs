//! The trading agent. In the test period, nothing that it is shown or ranks by comes from a later day.

use std::collections::BTreeMap;
use std::sync::{Arc, LazyLock};

use async_trait::async_trait;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::Options;
use super::market::{Day, Market, position};
use super::memory::{LAYERS, Memories, REFLECTION};
use crate::agent::model::Caller;
use crate::agent::model::embeddings::Similarity;
use crate::agent::{Episode, Player};
use crate::base::error::{Fault, InputError};
use crate::base::text::{clip, fill, squeeze};
use crate::benchmarks::finben::script::Script;
use crate::data::document::topic_words;
use crate::run::Services;
use crate::store::{Agent, Outcome};

static PROMPTS: LazyLock<BTreeMap<String, String>> = LazyLock::new(|| {
    toml::from_str(include_str!("../../../../tools/trader.toml")).expect("a valid prompt file")
});
/// The days of profit that feedback looks back over.
const FEEDBACK_DAYS: usize = 7;
/// Characters of one memory.
const LONGEST: usize = 3_000;

pub struct Trader {
    model: Arc<Caller>,
    embedder: Option<Arc<Caller>>,
    options: Options,
}

/// An episode's answer.
#[derive(Default, Serialize, Deserialize)]
pub struct Trades {
    /// For each test day but the last.
    pub positions: Vec<i8>,
    /// Days that became hold because neither reply could be read.
    pub unparsed: usize,
}

struct Thought {
    position: Option<i8>,
    reason: String,
    cited: Vec<usize>,
}

impl Trader {
    pub fn new(services: &Services, agent: &Agent, options: Options) -> Result<Self, InputError> {
        let model = services.caller(agent)?;
        let embedder = |name: &String| match services.additions.models.contains_key(&agent.name) {
            // In a replay, one recording holds both models' replies.
            true => Ok(model.clone()),
            false => Ok(Caller::new(
                name,
                Arc::new(Similarity::new(name, &services.net, &services.config)?),
                services.net.gate(name, 64, None),
                services.net.retry_policy,
                services.budget.clone(),
            )),
        };
        Ok(Self {
            embedder: options.embeddings.as_ref().map(embedder).transpose()?,
            model,
            options,
        })
    }

    /// Gives each new memory its similarity to the persona.
    async fn rank(
        &self,
        script: &mut Script<'_>,
        persona: &str,
        memories: &mut Memories,
    ) -> Result<(), Fault> {
        let mut fresh: Vec<_> = memories
            .all
            .iter_mut()
            .filter(|memory| memory.similarity.is_none())
            .collect();
        let similarities: Vec<f64> = match &self.embedder {
            Some(embedder) if !fresh.is_empty() => {
                let texts: Vec<&str> = std::iter::once(persona)
                    .chain(fresh.iter().map(|memory| memory.text.as_str()))
                    .collect();
                serde_json::from_str(
                    &script
                        .ask(embedder, json!(texts).to_string(), None)
                        .await?
                        .text,
                )
                .unwrap_or_default()
            }
            _ => {
                let query = topic_words(persona);
                let cosine = |words: Vec<String>| {
                    words.iter().filter(|word| query.contains(word)).count() as f64
                        / ((words.len() * query.len()).max(1) as f64).sqrt()
                };
                fresh
                    .iter()
                    .map(|memory| cosine(topic_words(&memory.text)))
                    .collect()
            }
        };
        fresh
            .iter_mut()
            .zip(similarities)
            .for_each(|(memory, similarity)| memory.similarity = Some(similarity));
        Ok(())
    }

    /// Asks once more after a reply that cannot be read.
    async fn think(
        &self,
        script: &mut Script<'_>,
        prompt: String,
        decides: bool,
    ) -> Result<Option<Thought>, Fault> {
        let mut properties = json!({"reason": {"type": "string"}, "memory_ids": {"type": "array", "items": {"type": "integer"}}});
        if decides {
            properties["decision"] = json!({"type": "string", "enum": ["buy", "sell", "hold"]});
        }
        let required = Vec::from_iter(
            properties
                .as_object()
                .into_iter()
                .flat_map(|fields| fields.keys()),
        );
        let schema = json!({"type": "object", "properties": properties, "required": required, "additionalProperties": false});
        for prompt in [prompt.clone(), format!("{prompt}\n\n{}", PROMPTS["again"])] {
            let reply = script.ask(&self.model, prompt, Some(&schema)).await?;
            if let Some(thought) =
                Thought::read(&reply.text).filter(|thought| !decides || thought.position.is_some())
            {
                return Ok(Some(thought));
            }
        }
        Ok(None)
    }
}

impl Thought {
    fn read(reply: &str) -> Option<Self> {
        let object: Value = serde_json::Deserializer::from_str(&reply[reply.find('{')?..])
            .into_iter()
            .next()?
            .ok()?;
        let id = |id: &Value| {
            id.as_u64()
                .or_else(|| id.as_str()?.parse().ok())
                .map(|id| id as usize)
        };
        Some(Self {
            position: object["decision"].as_str().and_then(position),
            reason: object["reason"].as_str().unwrap_or("").to_owned(),
            cited: object["memory_ids"]
                .as_array()
                .into_iter()
                .flatten()
                .filter_map(id)
                .collect(),
        })
    }
}

fn sign(change: f64) -> i8 {
    i8::from(change > 0.0) - i8::from(change < 0.0)
}

#[async_trait]
impl Player for Trader {
    fn check(&self) -> Result<(), Fault> {
        self.embedder
            .iter()
            .chain([&self.model])
            .try_for_each(|caller| caller.check())
    }

    async fn play(&self, episode: &Episode) -> Result<Outcome, Fault> {
        let mut script = Script::begin(episode)?;
        let market = Market::deserialize(&episode.question.data)
            .map_err(|error| Fault::rejected(error.to_string()))?;
        let persona = fill(&PROMPTS["persona"], |_| Some(market.ticker.as_str().into()));
        let mut memories = Memories::new(format!(
            "{}/{}/{}",
            self.options.seed, market.ticker, episode.id.trial
        ));
        // For each day so far: the shares accumulated, and the memories cited.
        let (mut trades, mut history, mut log_return) =
            (Trades::default(), Vec::<(f64, Vec<usize>)>::new(), 0.0);
        for index in 0..market.days.len() - 1 {
            let (seen, is_test): (&[Day], _) = (&market.days[..=index], index >= market.warm_up);
            let today = &seen[index];
            for (layer, texts) in today.texts.iter().enumerate() {
                texts
                    .iter()
                    .filter(|text| !text.trim().is_empty())
                    .for_each(|text| {
                        memories.store(
                            layer,
                            format!("({}) {}", today.date, clip(&squeeze(text), LONGEST)),
                        )
                    });
            }
            self.rank(&mut script, &persona, &mut memories).await?;
            log_return += trades.positions.last().map_or(0.0, |held| {
                f64::from(*held) * (today.price / seen[index - 1].price).ln()
            });
            // Only in the warm-up is the next day's price looked at.
            let moved = sign(if is_test {
                today.price - seen[index.saturating_sub(3)].price
            } else {
                market.days[index + 1].price - today.price
            });
            let recalled =
                [0, 1, 2, REFLECTION].map(|layer| memories.recall(layer, self.options.memories));
            let listed = LAYERS.iter().zip(&recalled).map(|((title, ..), found)| {
                found.iter().fold(
                    format!("{title}:{}", if found.is_empty() { " none" } else { "" }),
                    |list, memory| format!("{list}\n[{}] {}", memory.id, memory.text),
                )
            });
            let values = [
                ("persona", persona.clone()),
                ("date", today.date.to_string()),
                (
                    "move",
                    ["fell", "did not change", "rose"][(moved + 1) as usize].to_owned(),
                ),
                ("return", format!("{:.2}%", log_return * 100.0 + 0.0)),
                (
                    "risk",
                    PROMPTS[if log_return >= 0.0 {
                        "risk_seeking"
                    } else {
                        "risk_averse"
                    }]
                    .clone(),
                ),
                ("memories", listed.collect::<Vec<_>>().join("\n\n")),
            ];
            let prompt = fill(&PROMPTS[if is_test { "test" } else { "warm_up" }], |name| {
                values
                    .iter()
                    .find(|(known, _)| *known == name)
                    .map(|(_, value)| value.into())
            });
            let shown: Vec<usize> = recalled.iter().flatten().map(|memory| memory.id).collect();
            let thought = self.think(&mut script, prompt, is_test).await?;
            let action = if is_test {
                thought.as_ref().and_then(|it| it.position).unwrap_or(0)
            } else {
                moved
            };
            if is_test {
                trades.positions.push(action);
                trades.unparsed += usize::from(thought.is_none());
            }
            let cited = thought
                .iter()
                .flat_map(|it| &it.cited)
                .copied()
                .filter(|id| shown.contains(id))
                .collect();
            thought
                .iter()
                .filter(|it| !it.reason.trim().is_empty())
                .for_each(|it| {
                    memories.store(
                        REFLECTION,
                        format!("({}) {}", today.date, clip(&squeeze(&it.reason), LONGEST)),
                    )
                });
            history.push((
                history.last().map_or(0.0, |(shares, _)| *shares) + f64::from(action),
                cited,
            ));
            if index >= FEEDBACK_DAYS {
                let profit: f64 = (index - FEEDBACK_DAYS..index)
                    .map(|day| (seen[day + 1].price - seen[day].price) * history[day].0)
                    .sum();
                memories.feed_back(
                    &history[index + 1 - FEEDBACK_DAYS].1,
                    f64::from(sign(profit)),
                );
            }
            memories.end_day();
        }
        Ok(Outcome::Answered {
            answer: json!(trades).to_string(),
        })
    }
}
