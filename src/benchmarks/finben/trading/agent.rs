//! The trading agent. In the test period, nothing that it is shown or ranks by comes from a later
//! day.

use std::collections::BTreeMap;
use std::sync::{Arc, LazyLock};

use async_trait::async_trait;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::Options;
use super::actions::position;
use super::market::{Day, Market};
use super::memory::{LAYERS, Memories, Memory, REFLECTION};
use crate::agent::model::Caller;
use crate::agent::model::embeddings::Similarity;
use crate::agent::{Episode, Player};
use crate::base::error::{Fault, InputError};
use crate::base::text::{clip, fill, squeeze};
use crate::benchmarks::finben::script::Script;
use crate::data::document::topic_words;
use crate::grading::Scored;
use crate::run::Services;
use crate::store::{Agent, Outcome};

static PROMPTS: LazyLock<BTreeMap<String, String>> = LazyLock::new(|| {
    toml::from_str(include_str!("../../../../tools/trader.toml")).expect("a valid prompt file")
});
/// The days of profit that feedback looks back over.
const FEEDBACK_DAYS: usize = 7;
/// Characters of one memory.
const LONGEST_MEMORY: usize = 3_000;
/// The days over which the price's momentum is taken.
const MOMENTUM_DAYS: usize = 3;
const MOST_EMBEDDING_REQUESTS: usize = 64;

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

impl Trades {
    /// `None` if the episode has no answer.
    pub fn of(episode: &Scored) -> Option<Self> {
        serde_json::from_str(episode.summary.answer()?).ok()
    }
}

impl Trader {
    pub fn new(services: &Services, agent: &Agent, options: Options) -> Result<Self, InputError> {
        let model = services.caller(agent)?;
        let embedder = match &options.embeddings {
            None => None,
            // In a replay, one recording holds both models' replies.
            Some(_) if services.additions.models.contains_key(&agent.name) => Some(model.clone()),
            Some(name) => Some(Caller::new(
                name,
                Arc::new(Similarity::new(name, &services.net, &services.config)?),
                services.net.gate(name, MOST_EMBEDDING_REQUESTS, None),
                services.net.retry_policy,
                services.budget.clone(),
            )),
        };
        Ok(Self {
            model,
            embedder,
            options,
        })
    }
}

#[async_trait]
impl Player for Trader {
    fn check(&self) -> Result<(), Fault> {
        if let Some(embedder) = &self.embedder {
            embedder.check()?;
        }
        self.model.check()
    }

    async fn play(&self, episode: &Episode) -> Result<Outcome, Fault> {
        let script = Script::begin(episode)?;
        let market = Market::deserialize(&episode.question.data)
            .map_err(|error| Fault::rejected(error.to_string()))?;
        let seed = format!(
            "{}/{}/{}",
            self.options.seed, market.ticker, episode.id.trial
        );
        let mut simulation = Simulation {
            trader: self,
            market: &market,
            script,
            persona: fill(&PROMPTS["persona"], |_| Some(market.ticker.as_str().into())),
            memories: Memories::new(seed),
            trades: Trades::default(),
            history: Vec::new(),
            log_return: 0.0,
        };
        for index in 0..market.days.len() - 1 {
            simulation.trade_day(index).await?;
        }
        Ok(Outcome::Answered {
            answer: json!(simulation.trades).to_string(),
        })
    }
}

/// One trader on its way through one market.
struct Simulation<'a> {
    trader: &'a Trader,
    market: &'a Market,
    script: Script<'a>,
    /// The agent's description of itself.
    persona: String,
    memories: Memories,
    trades: Trades,
    history: Vec<PastDay>,
    /// Over the test period so far.
    log_return: f64,
}

struct PastDay {
    /// The sum of the positions taken up to and including this day.
    shares: f64,
    /// The ids of the memories that the day's reasoning rested on.
    cited: Vec<usize>,
}

impl Simulation<'_> {
    async fn trade_day(&mut self, index: usize) -> Result<(), Fault> {
        let days = &self.market.days;
        let today = &days[index];
        let is_test = index >= self.market.warm_up;
        for (layer, texts) in today.texts.iter().enumerate() {
            for text in texts {
                self.remember(layer, today, text);
            }
        }
        self.rank_new_memories().await?;
        if let Some(held) = self.trades.positions.last() {
            self.log_return += f64::from(*held) * (today.price / days[index - 1].price).ln();
        }
        // Only in the warm-up is the next day's price looked at.
        let direction = sign(if is_test {
            today.price - days[index.saturating_sub(MOMENTUM_DAYS)].price
        } else {
            days[index + 1].price - today.price
        });

        let recalled = self.recall();
        let prompt = self.prompt(today, is_test, direction, &recalled.text);
        let thought = self.think(prompt, is_test).await?;
        let is_unparsed = thought.is_none();
        let mut thought = thought.unwrap_or_default();
        let action = if is_test {
            thought.position.unwrap_or(0)
        } else {
            direction
        };
        if is_test {
            self.trades.positions.push(action);
            self.trades.unparsed += usize::from(is_unparsed);
        }

        self.remember(REFLECTION, today, &thought.reason);
        thought.cited.retain(|id| recalled.ids.contains(id));
        let shares = self.history.last().map_or(0.0, |day| day.shares) + f64::from(action);
        self.history.push(PastDay {
            shares,
            cited: thought.cited,
        });
        self.feed_back(index);
        self.memories.end_day();
        Ok(())
    }

    fn remember(&mut self, layer: usize, day: &Day, text: &str) {
        if !text.trim().is_empty() {
            let dated = format!("({}) {}", day.date, clip(&squeeze(text), LONGEST_MEMORY));
            self.memories.store(layer, dated);
        }
    }

    /// Gives each new memory its similarity to the persona.
    async fn rank_new_memories(&mut self) -> Result<(), Fault> {
        let all = self.memories.all.iter_mut();
        let unranked: Vec<&mut Memory> = all.filter(|memory| memory.similarity.is_none()).collect();
        if unranked.is_empty() {
            return Ok(());
        }
        let texts: Vec<&str> = unranked.iter().map(|memory| memory.text.as_str()).collect();
        let similarities = match &self.trader.embedder {
            Some(embedder) => {
                let request = json!([&[self.persona.as_str()], &texts[..]].concat()).to_string();
                let reply = self.script.ask(embedder, request, None).await?;
                serde_json::from_str(&reply.text).unwrap_or_default()
            }
            None => lexical_similarities(&self.persona, &texts),
        };
        for (memory, similarity) in unranked.into_iter().zip(similarities) {
            memory.similarity = Some(similarity);
        }
        Ok(())
    }

    fn recall(&self) -> Recalled {
        let mut ids = Vec::new();
        let mut sections = Vec::new();
        for (index, layer) in LAYERS.iter().enumerate() {
            let found = self.memories.recall(index, self.trader.options.memories);
            let mut section = format!("{}:", layer.title);
            if found.is_empty() {
                section += " none";
            }
            for memory in found {
                section += &format!("\n[{}] {}", memory.id, memory.text);
                ids.push(memory.id);
            }
            sections.push(section);
        }
        Recalled {
            ids,
            text: sections.join("\n\n"),
        }
    }

    fn prompt(&self, today: &Day, is_test: bool, direction: i8, memories: &str) -> String {
        let template = if is_test { "test" } else { "warm_up" };
        let attitude = if self.log_return >= 0.0 {
            "risk_seeking"
        } else {
            "risk_averse"
        };
        let price_move = match direction {
            ..0 => "fell",
            0 => "did not change",
            1.. => "rose",
        };
        fill(&PROMPTS[template], |name| {
            Some(match name {
                "persona" => self.persona.as_str().into(),
                "date" => today.date.to_string().into(),
                "move" => price_move.into(),
                // Adding zero turns a negative zero into a plain one.
                "return" => format!("{:.2}%", self.log_return * 100.0 + 0.0).into(),
                "risk" => PROMPTS[attitude].as_str().into(),
                "memories" => memories.into(),
                _ => return None,
            })
        })
    }

    /// Asks once more after a reply that cannot be read.
    async fn think(&mut self, prompt: String, must_decide: bool) -> Result<Option<Thought>, Fault> {
        let schema = Thought::schema(must_decide);
        let second_prompt = format!("{prompt}\n\n{}", PROMPTS["again"]);
        for prompt in [prompt, second_prompt] {
            let reply = self
                .script
                .ask(&self.trader.model, prompt, Some(&schema))
                .await?;
            if let Some(thought) = Thought::read(&reply.text)
                && (!must_decide || thought.position.is_some())
            {
                return Ok(Some(thought));
            }
        }
        Ok(None)
    }

    /// Credits or blames the memories that were cited `FEEDBACK_DAYS` ago, counting today, by the
    /// profit of the last days.
    fn feed_back(&mut self, today: usize) {
        let Some(start) = today.checked_sub(FEEDBACK_DAYS) else {
            return;
        };
        let days = &self.market.days;
        let profit: f64 = (start..today)
            .map(|day| (days[day + 1].price - days[day].price) * self.history[day].shares)
            .sum();
        let cited = &self.history[start + 1].cited;
        self.memories.feed_back(cited, f64::from(sign(profit)));
    }
}

/// The memories that a day's prompt shows.
struct Recalled {
    ids: Vec<usize>,
    text: String,
}

/// A model's reply on one day.
#[derive(Default)]
struct Thought {
    position: Option<i8>,
    reason: String,
    cited: Vec<usize>,
}

impl Thought {
    fn schema(must_decide: bool) -> Value {
        let mut properties = json!({
            "reason": {"type": "string"},
            "memory_ids": {"type": "array", "items": {"type": "integer"}},
        });
        let mut required = vec!["reason", "memory_ids"];
        if must_decide {
            properties["decision"] = json!({"type": "string", "enum": ["buy", "sell", "hold"]});
            required.push("decision");
        }
        json!({
            "type": "object",
            "properties": properties,
            "required": required,
            "additionalProperties": false,
        })
    }

    /// From the first JSON object in `reply`.
    fn read(reply: &str) -> Option<Self> {
        let json = &reply[reply.find('{')?..];
        let object: Value = serde_json::Deserializer::from_str(json)
            .into_iter()
            .next()?
            .ok()?;
        let memory_id = |id: &Value| {
            let number = id.as_u64().or_else(|| id.as_str()?.parse().ok())?;
            Some(number as usize)
        };
        Some(Self {
            position: object["decision"].as_str().and_then(position),
            reason: object["reason"].as_str().unwrap_or("").to_owned(),
            cited: match object["memory_ids"].as_array() {
                Some(ids) => ids.iter().filter_map(memory_id).collect(),
                None => Vec::new(),
            },
        })
    }
}

/// The cosine of each text with `query`, by the words that they share.
fn lexical_similarities(query: &str, texts: &[&str]) -> Vec<f64> {
    let query = topic_words(query);
    let cosine = |text: &&str| {
        let words = topic_words(text);
        let shared = words.iter().filter(|word| query.contains(word)).count();
        shared as f64 / ((words.len() * query.len()).max(1) as f64).sqrt()
    };
    texts.iter().map(cosine).collect()
}

fn sign(change: f64) -> i8 {
    i8::from(change > 0.0) - i8::from(change < 0.0)
}
