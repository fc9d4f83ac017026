//! The jury: each judge rules on one check at a time, and a majority of the seats decides it.

pub mod calibration;
mod numeric;
mod prompt;
pub mod score;

use std::sync::Arc;

use crate::agent::model::{Caller, Purpose, Request};
use crate::base::blob::{Blob, fingerprint};
use crate::base::chat::{Message, Spend};
use crate::base::error::{Fault, FaultKind};
use crate::base::meter::{FailedAttempt, Meter, blocking};
use crate::base::text::clip;
use crate::data::net::{Cache, KeyLocks};
use crate::questions::Check;
use crate::store::{JudgePrompts, Verdict, Vote};
pub use numeric::{Fit, target};
pub use prompt::shipped_prompts;

/// The judge that needs no model.
pub const NUMERIC: &str = "builtin/numeric";
/// Requests for one vote, while the replies hold no verdict.
const ASKS: usize = 3;

pub enum Judge {
    Numeric,
    /// `identity` covers all that makes it this judge: its name, settings and endpoint. Without one, nothing is cached.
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
}

pub struct Jury {
    pub seats: Vec<Judge>,
    prompts: JudgePrompts,
    cache: Option<Cache>,
    in_flight: KeyLocks,
}

impl Jury {
    pub fn new(seats: Vec<Judge>, prompts: JudgePrompts, cache: Option<Cache>) -> Self {
        Self {
            seats,
            prompts,
            cache,
            in_flight: KeyLocks::default(),
        }
    }

    /// One seat's verdict and what it cost. A judge's failure is an `error` vote; only a stopping run gives a fault.
    pub async fn vote(&self, seat: usize, case: Case<'_>) -> Result<(Verdict, Spend), Fault> {
        let (caller, identity) = match &self.seats[seat] {
            Judge::Numeric => {
                let (question, answer, check) = (
                    case.question.to_owned(),
                    case.answer.to_owned(),
                    case.check.clone(),
                );
                return Ok((
                    blocking(move || {
                        numeric::judge(Case {
                            question: &question,
                            answer: &answer,
                            check: &check,
                        })
                    })
                    .await,
                    Spend::default(),
                ));
            }
            Judge::Model { caller, identity } => (caller, identity),
        };
        let (system, user) = prompt::render(&self.prompts, case);
        let Some((cache, identity)) = self.cache.clone().zip(identity.as_ref()) else {
            return self.ask(caller, &system, user, case).await;
        };
        let key = fingerprint(&(identity, seat, &system, &user));
        let _turn = self.in_flight.enter(&key).await;
        let entry = (cache.clone(), key.clone());
        if let Some((verdict, _)) = blocking(move || entry.0.get(&entry.1)).await {
            return Ok((verdict, Spend::default()));
        }
        let (verdict, spend) = self.ask(caller, &system, user, case).await?;
        if verdict.vote != Vote::Error {
            let kept = verdict.clone();
            blocking(move || cache.put(&key, &kept, &Blob::default())).await;
        }
        Ok((verdict, spend))
    }

    async fn ask(
        &self,
        caller: &Caller,
        system: &str,
        user: String,
        case: Case<'_>,
    ) -> Result<(Verdict, Spend), Fault> {
        let (schema, mut spend) = (prompt::schema(case.check), Spend::default());
        let (mut messages, mut failure) = (vec![Message::User(user)], String::new());
        for asked in 0..ASKS {
            let purpose = Purpose::Vote {
                criteria: &case.check.criteria,
                answer: case.answer,
            };
            let (billed, bills) = std::sync::mpsc::channel();
            let meter = Meter::reporting(move |attempt| {
                if let FailedAttempt::Billed(it) = attempt {
                    let _ = billed.send(it);
                }
            });
            let reply = caller
                .ask(
                    &Request {
                        system,
                        schema: Some(&schema),
                        ..Request::new(purpose, &messages)
                    },
                    &meter,
                )
                .await;
            spend += bills
                .try_iter()
                .map(|it| Spend::of(Some(it.usage), it.cost_usd))
                .sum();
            let reply = match reply {
                Ok(reply) => reply,
                Err(fault) if fault.kind == FaultKind::Stopped && asked == 0 => return Err(fault),
                Err(fault) => return Ok((Verdict::new(Vote::Error, fault.message), spend)),
            };
            spend += reply.spend();
            if let Some(verdict) = prompt::read_verdict(&reply.text, case) {
                return Ok((verdict, spend));
            }
            failure = format!(
                "{} gave no readable verdict in {ASKS} replies; the last was: {}",
                caller.name,
                clip(&reply.text, 200)
            );
            messages.extend([
                Message::Assistant(reply),
                Message::User(self.prompts.again.clone()),
            ]);
        }
        Ok((Verdict::new(Vote::Error, failure), spend))
    }
}
