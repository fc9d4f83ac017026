//! The data behind the overview and the list of episodes.

use serde::Serialize;
use serde_json::{Map, Value, json};

use crate::agent::tools::research_tool_names;
use crate::base::text::clip;
use crate::benchmarks::{self, Outcome};
use crate::grading::compare::compare;
use crate::grading::scoreboard::Report;
use crate::grading::standings::standings;
use crate::grading::{Results, Scored};
use crate::report::comparison::conclusion;
use crate::report::notes::notes;
use crate::report::own_scores;

/// Characters of each question in the overview.
const QUESTION_IN_OVERVIEW: usize = 600;

/// What the list shows of an episode, beyond its entry in the report.
#[derive(Serialize)]
struct Listed {
    tool_errors: usize,
    /// Checks on which the judges disagreed.
    split_votes: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    outcome: Option<Outcome>,
}

pub fn to_json(runs: &[Results]) -> Value {
    let report = Report::of(runs);
    let own_scores = own_scores::by_benchmark(runs, |scores| json!(scores.tables));
    let mut listed = Vec::new();
    for (results, agent) in models(runs) {
        let episodes = results.of_agent(agent).into_iter();
        listed.push(Vec::from_iter(episodes.map(|it| Listed::of(results, it))));
    }
    let mut overview = json!({
        "notes": notes(&report),
        "standings": standings(runs, &report),
        "pairs": pairs(runs),
        "report": report,
        "listed": listed,
        "tools": research_tool_names(),
        "questions": runs.iter().map(question_texts).collect::<Vec<_>>(),
        "own_scores": own_scores.keys().collect::<Vec<_>>(),
    });
    for (benchmark, tables) in own_scores {
        overview[benchmark] = tables;
    }
    overview
}

/// Each model's run and agent, in the report's order.
pub fn models(runs: &[Results]) -> impl Iterator<Item = (&Results, usize)> {
    runs.iter().flat_map(|results| {
        (0..results.run.manifest.agents.len()).map(move |agent| (results, agent))
    })
}

/// The pairs of `tickmark compare`, each with its conclusion in words. None where it would refuse.
fn pairs(runs: &[Results]) -> Vec<Value> {
    let mut pairs = Vec::new();
    for pair in compare(runs, None).into_iter().flat_map(|all| all.pairs) {
        let mut fields = json!(pair);
        fields["conclusion"] = json!(conclusion(&pair));
        pairs.push(fields);
    }
    pairs
}

impl Listed {
    fn of(results: &Results, episode: &Scored) -> Self {
        let calls = &episode.summary.calls;
        // Damaged rows are named when the episode is opened.
        let own_result = benchmarks::own_result(results, episode).ok().flatten();
        Self {
            tool_errors: calls.iter().filter(|call| call.is_error).count(),
            split_votes: episode.checks.iter().filter(|it| it.is_split()).count(),
            outcome: own_result.map(|result| result.outcome),
        }
    }
}

/// By the question's id.
fn question_texts(results: &Results) -> Map<String, Value> {
    let mut texts = Map::new();
    for question in &results.run.set.questions {
        let text = clip(&question.question, QUESTION_IN_OVERVIEW);
        texts.insert(question.id.clone(), json!(text));
    }
    texts
}
