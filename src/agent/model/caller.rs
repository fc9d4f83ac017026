//! A model with what surrounds each call: the provider's gate, retries and the run's budget.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, OnceLock};

use super::{Model, Request};
use crate::base::chat::Reply;
use crate::base::error::{Fault, FaultKind};
use crate::base::meter::{FailedAttempt, Meter, lock};
use crate::data::net::{Gate, Retrier, RetryPolicy};

/// Says when a run must stop paying for replies. Those under way still finish and are kept.
#[derive(Default)]
pub struct Budget {
    max_cost: Option<f64>,
    spent: Mutex<f64>,
    unpriced: AtomicBool,
    reason: OnceLock<String>,
}

impl Budget {
    pub fn new(max_cost: Option<f64>) -> Arc<Self> {
        Arc::new(Self {
            max_cost,
            ..Self::default()
        })
    }

    pub fn spend(&self, cost: f64) {
        *lock(&self.spent) += cost;
    }

    /// Counts what `who` has used. An unknown cost cannot be kept within a budget.
    pub fn charge(&self, who: &str, cost_usd: Option<f64>) {
        self.spend(cost_usd.unwrap_or(0.0));
        if cost_usd.is_none() {
            self.unpriced.store(true, Ordering::Relaxed);
            if self.max_cost.is_some() {
                self.stop(format!(
                    "{who} did not report its token use, or used an unpriced service tier, so \
                     --max-cost cannot be kept. Resume with --no-max-cost"
                ));
            }
        }
    }

    pub fn has_unpriced(&self) -> bool {
        self.unpriced.load(Ordering::Relaxed)
    }

    pub fn spent(&self) -> f64 {
        *lock(&self.spent)
    }

    pub fn is_spent(&self) -> bool {
        self.max_cost.is_some_and(|most| self.spent() >= most)
    }

    pub fn stop(&self, reason: impl Into<String>) {
        self.reason.get_or_init(|| reason.into());
    }

    pub fn reason(&self) -> Option<&str> {
        self.reason.get().map(String::as_str)
    }

    pub fn check(&self) -> Result<(), Fault> {
        if let Some(most) = self.max_cost.filter(|_| self.is_spent()) {
            self.stop(format!(
                "the budget of ${most} is spent. Give resume a higher --max-cost to go on"
            ));
        }
        match self.reason() {
            Some(reason) => Err(Fault::new(FaultKind::Stopped, reason)),
            None => Ok(()),
        }
    }
}

pub struct Caller {
    pub name: String,
    model: Arc<dyn Model>,
    gate: Arc<Gate>,
    retrier: Retrier,
    budget: Arc<Budget>,
    /// Why this model is asked no more, as when its provider lacks it.
    stopped: OnceLock<Fault>,
}

impl Caller {
    pub fn new(
        name: &str,
        model: Arc<dyn Model>,
        gate: Arc<Gate>,
        retry_policy: RetryPolicy,
        budget: Arc<Budget>,
    ) -> Arc<Self> {
        Arc::new(Self {
            name: name.to_owned(),
            model,
            gate,
            retrier: Retrier::new(retry_policy),
            budget,
            stopped: OnceLock::new(),
        })
    }

    /// Why no request to this model can succeed, once that is known.
    pub fn check(&self) -> Result<(), Fault> {
        self.budget.check()?;
        self.gate.check()?;
        match self.stopped.get() {
            Some(fault) => Err(fault.clone()),
            None => Ok(()),
        }
    }

    /// Fails every later request, and returns the fault that they fail with.
    pub fn stop(&self, fault: Fault) -> Fault {
        self.stopped.get_or_init(|| fault).clone()
    }

    pub async fn ask(&self, request: &Request<'_>, meter: &Meter) -> Result<Reply, Fault> {
        let attempt = || self.attempt(request, meter);
        let result = self.retrier.run(&self.gate, meter, attempt).await;
        match &result {
            Ok(reply) => self.budget.charge(&self.name, reply.cost_usd),
            Err(fault) if fault.kind == FaultKind::NoSuchModel => {
                self.stop(fault.clone());
            }
            Err(_) => {}
        }
        result
    }

    async fn attempt(&self, request: &Request<'_>, meter: &Meter) -> Result<Reply, Fault> {
        self.check()?;
        let pulse = &meter.pulse;
        let request = Request {
            pulse: Some(pulse),
            ..*request
        };
        let result = pulse
            .awaiting(&self.name, self.model.complete(&request))
            .await;
        if let Err(fault) = &result
            && let Some(billed) = &fault.billed
        {
            self.budget.charge(&self.name, billed.cost_usd);
            meter.report(FailedAttempt::Billed(**billed));
        }
        result
    }
}
