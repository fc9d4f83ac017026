//! Writing a grading's votes, and a record of the requests for them.

use std::path::Path;

use serde::{Deserialize, Serialize};

use super::gradings::{Grading, Item, REQUESTS, VOTES, VoteRecord};
use super::home::Home;
use super::lines::{self, Appender};
use crate::base::error::Fault;

/// Where a request for a vote stands.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Stage {
    Sent,
    /// Whatever it cost is in `votes.jsonl`.
    Settled,
}

#[derive(Serialize, Deserialize)]
struct RequestRecord {
    #[serde(flatten)]
    item: Item,
    seat: usize,
    request: Stage,
}

pub struct VoteLog {
    home: Home,
    votes: Appender,
    requests: Appender,
}

impl VoteLog {
    pub fn open(home: &Home, grading: &Grading) -> Result<Self, Fault> {
        Ok(Self {
            home: home.clone(),
            votes: home.append_to(&grading.file(VOTES))?,
            requests: home.append_to(&grading.file(REQUESTS))?,
        })
    }

    pub fn add(&self, vote: &VoteRecord) -> Result<(), Fault> {
        self.votes.append(vote)?;
        self.votes.sync_soon();
        Ok(())
    }

    pub fn note(&self, item: &Item, seat: usize, request: Stage) -> Result<(), Fault> {
        if request == Stage::Sent {
            self.home.check()?;
        }
        self.requests.append(&RequestRecord {
            item: item.clone(),
            seat,
            request,
        })
    }
}

impl Grading {
    /// How many requests to its judges were sent and never settled.
    pub fn abandoned_requests(&self) -> usize {
        unsettled(&self.file(REQUESTS))
    }
}

fn unsettled(file: &Path) -> usize {
    let mut open = 0_usize;
    for record in lines::read_undamaged::<RequestRecord>(file) {
        open = match record.request {
            Stage::Sent => open + 1,
            Stage::Settled => open.saturating_sub(1),
        };
    }
    open
}
