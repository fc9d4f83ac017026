//! All that a run has cost: its agents, and its judges over every grading.

use serde::Serialize;

use super::Results;
use crate::base::chat::Spend;

/// In dollars. A cost is null where that of any reply is unknown, and its `known` part leaves those
/// replies out.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
pub struct Spending {
    /// Their tools' requests included.
    pub agents_cost_usd: Option<f64>,
    pub agents_known_cost_usd: f64,
    /// Over all gradings, with the votes that no longer count.
    pub judges_cost_usd: Option<f64>,
    pub judges_known_cost_usd: f64,
    pub total_cost_usd: Option<f64>,
    pub total_known_cost_usd: f64,
    /// Requests of agents, tools and judges that Ctrl-C, a kill or a time limit left without a
    /// reply. A provider may charge for them, and none of the costs above includes them.
    pub abandoned_requests: usize,
}

impl Spending {
    pub fn of(results: &Results) -> Self {
        let summaries = || results.episodes.iter().map(|episode| &episode.summary);
        let agents: Spend = summaries().map(|summary| summary.spend).sum();
        let judges = results.all_judging;
        let total: Spend = [agents, judges].into_iter().sum();
        let abandoned: usize = summaries().map(|summary| summary.abandoned_requests).sum();
        Self {
            agents_cost_usd: agents.cost_usd(),
            agents_known_cost_usd: agents.known_cost,
            judges_cost_usd: judges.cost_usd(),
            judges_known_cost_usd: judges.known_cost,
            total_cost_usd: total.cost_usd(),
            total_known_cost_usd: total.known_cost,
            abandoned_requests: abandoned + results.abandoned_votes,
        }
    }
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use serde_json::json;

    use super::*;
    use crate::base::chat::Reply;
    use crate::store::{
        EventKind, Limit, NewGrading, Outcome, RunFolder, Stage, Verdict, Vote, VoteLog, VoteRecord,
    };

    /// A run with the stored run's settings and questions, and no work done.
    fn empty_run(path: &Path) -> RunFolder {
        let stored = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/format-1");
        let stored = RunFolder::open(&stored).unwrap();
        RunFolder::create(path, stored.manifest, stored.set, None).unwrap()
    }

    fn request(parent: Option<usize>) -> EventKind {
        EventKind::Request {
            parent,
            digest: String::new(),
            prompt: None,
        }
    }

    fn reply(cost_usd: f64) -> EventKind {
        EventKind::Reply {
            parent: None,
            reply: Reply {
                cost_usd: Some(cost_usd),
                ..Reply::saying("Yes")
            },
            ms: 1.0,
            wait_ms: 0.0,
        }
    }

    fn record(run: &RunFolder, episode: usize, events: impl IntoIterator<Item = EventKind>) {
        let journal = run.journal(run.episodes()[episode]).unwrap();
        for event in events {
            journal.record(1, event).unwrap();
        }
    }

    /// Adds a grading with one vote, and so many abandoned requests.
    fn grade(run: &RunFolder, cost_usd: Option<f64>, abandoned: usize) {
        let grading = NewGrading {
            name: None,
            judges: run.manifest.agents.clone(),
            prompts: Default::default(),
            rubrics: vec![Vec::new(); 2],
        };
        let log = VoteLog::open(run.home(), &run.add_grading(grading).unwrap()).unwrap();
        let item = run.item(run.episodes()[0], 0);
        for _ in 0..=abandoned {
            log.note(&item, 0, Stage::Sent).unwrap();
        }
        let vote = VoteRecord {
            item: item.clone(),
            seat: 0,
            answer_hash: None,
            verdict: Verdict::new(Vote::Pass, ""),
            spend: Spend::of(None, cost_usd),
        };
        log.add(&vote).unwrap();
        log.note(&item, 0, Stage::Settled).unwrap();
    }

    fn spending(run: &RunFolder) -> Spending {
        Spending::of(&Results::open(&run.path, None).unwrap())
    }

    #[tokio::test]
    async fn every_grading_counts_and_an_unknown_cost_leaves_the_known_part() {
        let folder = tempfile::tempdir().unwrap();
        let run = empty_run(folder.path());
        record(&run, 0, [request(None), reply(2.0)]);
        grade(&run, Some(0.5), 2);
        grade(&run, Some(0.25), 1);
        assert_eq!(spending(&run).judges_cost_usd, Some(0.75));
        assert_eq!(spending(&run).total_cost_usd, Some(2.75));
        grade(&run, None, 0);
        let expected = json!({
            "agents_cost_usd": 2.0, "agents_known_cost_usd": 2.0,
            "judges_cost_usd": null, "judges_known_cost_usd": 0.75,
            "total_cost_usd": null, "total_known_cost_usd": 2.75,
            "abandoned_requests": 3,
        });
        assert_eq!(json!(spending(&run)), expected);
    }

    #[tokio::test]
    async fn a_request_is_abandoned_by_a_kill_or_the_time_limit_and_not_by_a_refusal() {
        let folder = tempfile::tempdir().unwrap();
        let run = empty_run(folder.path());
        let end = |reason| EventKind::End(Outcome::limit(reason, ""));
        let failure = EventKind::End(Outcome::Error {
            message: "400".into(),
        });
        record(&run, 0, [request(None), failure, EventKind::Resume]);
        record(&run, 0, [request(None), end(Limit::Context)]);
        assert_eq!(spending(&run).abandoned_requests, 0);

        record(&run, 1, [request(None)]);
        assert_eq!(spending(&run).abandoned_requests, 1);
        record(&run, 1, [EventKind::Resume, request(None), reply(1.0)]);
        assert_eq!(spending(&run).abandoned_requests, 1);
        record(&run, 1, [request(Some(0)), request(Some(1))]);
        let timed_out = EventKind::ToolResult {
            call: 0,
            result: Default::default(),
        };
        record(&run, 1, [timed_out, end(Limit::Time)]);
        run.complete_summaries().unwrap();
        assert_eq!(run.kept_summaries().current(&run).len(), 2);
        assert_eq!(spending(&run).abandoned_requests, 3);
    }
}
