//! Prices that had not been checked for a long time when they were used.

use chrono::{DateTime, NaiveDate, Utc};
use serde::Serialize;

use super::agent::Agent;

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct StalePrice {
    pub model: String,
    pub checked: NaiveDate,
    /// On the day that the run, or a judge's grading, began.
    pub days_old: i64,
}

impl StalePrice {
    /// A price that is older than this is stale.
    pub const MOST_DAYS: i64 = 90;

    /// Each model's stale price, once. A model comes with the time at which it was put to work, so
    /// that what is said of a stored run never changes.
    pub fn among<'a>(models: impl IntoIterator<Item = (&'a Agent, DateTime<Utc>)>) -> Vec<Self> {
        let mut stale: Vec<Self> = Vec::new();
        for (model, began) in models {
            let Some(checked) = model.price.and_then(|price| price.checked) else {
                continue;
            };
            let days_old = (began.date_naive() - checked).num_days();
            if days_old > Self::MOST_DAYS && stale.iter().all(|other| other.model != model.model())
            {
                stale.push(Self {
                    model: model.model().to_owned(),
                    checked,
                    days_old,
                });
            }
        }
        stale
    }
}
