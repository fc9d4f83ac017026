//! The jury: each judge rules on one check at a time, and a majority of the seats decides it.

pub mod calibration;
mod mechanical;
mod numeric;
mod prompt;
pub mod score;
mod steps;
mod wording;

use std::sync::Arc;

use crate::agent::model::{Caller, Purpose, Request};
use crate::base::blob::{Blob, fingerprint};
use crate::base::chat::{Message, Reply, Spend};
use crate::base::error::{Fault, FaultKind};
use crate::base::meter::{FailedAttempt, Meter, blocking};
use crate::base::text::clip;
use crate::data::net::{Cache, KeyLocks};
use crate::questions::{Check, CheckKind};
use crate::store::{JudgePrompts, Verdict, Vote};
pub use numeric::{Fit, NumericJudge, Target, target, targets};
use prompt::Prompt;
pub use prompt::{json_objects, read_verdict, render, schema};
pub use steps::Steps;
pub use wording::{JudgeOptions, own_prompts, read_prompts, shipped_prompts};

/// The judge that needs no model.
pub const NUMERIC: &str = "builtin/numeric";
/// Requests for one vote, while the replies hold no verdict.
const ASKS: usize = 3;
/// How much of an unreadable reply an error quotes.
const LONGEST_QUOTE: usize = 200;

pub enum Judge {
    Numeric,
    /// `identity` covers all that makes it this judge: its name, settings and endpoint. Without
    /// one, nothing is cached.
    Model {
        caller: Arc<Caller>,
        identity: Option<String>,
    },
}

/// All that a judge sees.
#[derive(Clone, Copy)]
pub struct Case<'a> {
    pub question: &'a str,
    pub answer: &'a str,
    pub check: &'a Check,
    /// `None` where they are unknown, or [not needed](Jury::needs_steps).
    pub steps: Option<&'a Steps>,
}

type Announce<'a> = dyn Fn() -> Result<(), Fault> + Sync + 'a;

pub struct Jury {
    pub seats: Vec<Judge>,
    prompts: JudgePrompts,
    cache: Option<Cache>,
    in_flight: KeyLocks,
    numeric: NumericJudge,
}

impl Jury {
    pub fn new(seats: Vec<Judge>, prompts: JudgePrompts, cache: Option<Cache>) -> Self {
        Self {
            seats,
            prompts,
            cache,
            in_flight: KeyLocks::default(),
            numeric: NumericJudge::default(),
        }
    }

    /// Whether votes on `check` depend on what the agent did, and not on its answer alone.
    pub fn needs_steps(&self, check: &Check) -> bool {
        match check.kind {
            CheckKind::UsedTool | CheckKind::Cites => true,
            kind => kind.needs_judge() && !self.prompts.trajectory.is_empty(),
        }
    }

    /// One seat's verdict and what it cost. A judge's failure is an `error` vote; only a stopping
    /// run gives a fault.
    pub async fn vote(&self, seat: usize, case: Case<'_>) -> Result<(Verdict, Spend), Fault> {
        self.vote_announcing(seat, case, &|| Ok(())).await
    }

    /// The same, calling `announce` once before a model is asked. Its fault stops the request.
    pub async fn vote_announcing(
        &self,
        seat: usize,
        case: Case<'_>,
        announce: &Announce<'_>,
    ) -> Result<(Verdict, Spend), Fault> {
        let (mut verdict, spend) = self.vote_on_criteria(seat, case, announce).await?;
        // A penalty's criteria describe a fault, so the answer passes if it does not meet them.
        if case.check.is_penalty() {
            verdict.vote = verdict.vote.opposite();
        }
        Ok((verdict, spend))
    }

    /// Whether the answer meets the check's criteria, be they a merit or a fault.
    async fn vote_on_criteria(
        &self,
        seat: usize,
        case: Case<'_>,
        announce: &Announce<'_>,
    ) -> Result<(Verdict, Spend), Fault> {
        if let Some(verdict) = mechanical::verdict(case) {
            return Ok((verdict, Spend::default()));
        }
        let (caller, identity) = match &self.seats[seat] {
            Judge::Numeric => return Ok((self.numeric.vote(case).await, Spend::default())),
            Judge::Model { caller, identity } => (caller, identity),
        };
        let prompt = prompt::render(&self.prompts, case);
        let Some((cache, identity)) = self.cache.clone().zip(identity.as_ref()) else {
            return self.ask(caller, prompt, case, announce).await;
        };
        let key = cache_key(identity, seat, &prompt);
        // The same request, made twice at once, is paid for once.
        let _in_flight = self.in_flight.enter(&key).await;
        let look_up = {
            let cache = cache.clone();
            let key = key.clone();
            move || cache.get(&key)
        };
        if let Some((verdict, _)) = blocking(look_up).await {
            return Ok((verdict, Spend::default()));
        }
        let (verdict, spend) = self.ask(caller, prompt, case, announce).await?;
        if verdict.vote != Vote::Error {
            let kept = verdict.clone();
            blocking(move || cache.put(&key, &kept, &Blob::default())).await;
        }
        Ok((verdict, spend))
    }

    /// Where the cache keeps a seat's verdict, and whether it has it. `None` if it would not be kept.
    pub fn look_up(&self, seat: usize, case: Case<'_>) -> Option<(String, bool)> {
        let Judge::Model { identity, .. } = &self.seats[seat] else {
            return None;
        };
        let key = cache_key(identity.as_ref()?, seat, &render(&self.prompts, case));
        let is_cached = self.cache.as_ref()?.get::<Verdict>(&key).is_some();
        Some((key, is_cached))
    }

    async fn ask(
        &self,
        caller: &Caller,
        prompt: Prompt,
        case: Case<'_>,
        announce: &Announce<'_>,
    ) -> Result<(Verdict, Spend), Fault> {
        if caller.check().is_ok() {
            announce()?;
        }
        let schema = prompt::schema(case.check);
        let mut messages = vec![Message::User(prompt.request)];
        let mut spend = Spend::default();
        let mut failure = String::new();
        for asked in 0..ASKS {
            let purpose = Purpose::Vote {
                criteria: &case.check.criteria,
                answer: case.answer,
            };
            let request = Request {
                system: &prompt.system,
                schema: Some(&schema),
                ..Request::new(purpose, &messages)
            };
            let reply = match ask_once(caller, &request, &mut spend).await {
                Ok(reply) => reply,
                Err(fault) if fault.kind == FaultKind::Stopped && asked == 0 => return Err(fault),
                Err(fault) => return Ok((Verdict::new(Vote::Error, fault.message), spend)),
            };
            if let Some(verdict) = prompt::read_verdict(&reply.text, case) {
                return Ok((verdict, spend));
            }
            failure = format!(
                "{} gave no readable verdict in {ASKS} replies; the last was: {}",
                caller.name,
                clip(&reply.text, LONGEST_QUOTE)
            );
            messages.extend([
                Message::Assistant(reply),
                Message::User(self.prompts.again.clone()),
            ]);
        }
        Ok((Verdict::new(Vote::Error, failure), spend))
    }
}

fn cache_key(identity: &str, seat: usize, prompt: &Prompt) -> String {
    fingerprint(&(identity, seat, &prompt.system, &prompt.request))
}

/// Adds the reply's cost to `spend`, with that of any attempts that failed but were billed.
pub async fn ask_once(
    caller: &Caller,
    request: &Request<'_>,
    spend: &mut Spend,
) -> Result<Reply, Fault> {
    let (sender, bills) = std::sync::mpsc::channel();
    let meter = Meter::reporting(move |attempt| {
        if let FailedAttempt::Billed(bill) = attempt {
            let _ = sender.send(bill);
        }
    });
    let reply = caller.ask(request, &meter).await;
    *spend += bills
        .try_iter()
        .map(|bill| Spend::of(Some(bill.usage), bill.cost_usd))
        .sum();
    let reply = reply?;
    *spend += reply.spend();
    Ok(reply)
}
