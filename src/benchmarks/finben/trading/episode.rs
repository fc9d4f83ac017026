//! How one trading episode did: its metrics and curve beside Buy and Hold, and each day's decision.

use serde::Deserialize;

use super::agent::Trades;
use super::market::Market;
use super::performance::{Performance, Strategy};
use crate::base::error::InputError;
use crate::benchmarks::tables::{Outcome, OwnResult, ScoreTable};
use crate::grading::{Results, Scored};

/// `None` for an episode that has no trades.
pub fn own_result(results: &Results, episode: &Scored) -> Result<Option<OwnResult>, InputError> {
    let run = &results.run;
    let market = Market::deserialize(&run.question(episode.id).data)
        .map_err(|error| InputError::in_file(&run.path.join("questions.json"), error))?;
    let model = &run.agent(episode.id).name;
    let strategy = Strategy::of_episode(episode, model, &market);
    let Some((strategy, trades)) = strategy.zip(Trades::of(episode)) else {
        return Ok(None);
    };
    let decisions = decisions(&market, &trades, &strategy);
    let total = strategy.cumulative_return.last().copied().unwrap_or(0.0);
    let mut scores = Performance::new(vec![strategy], &[market], Vec::new()).tables();
    scores.tables.push(decisions);
    Ok(Some(OwnResult {
        outcome: Outcome {
            text: format!("return {total:+.2}%"),
            is_right: None,
        },
        replies: Vec::new(),
        scores,
    }))
}

fn decisions(market: &Market, trades: &Trades, strategy: &Strategy) -> ScoreTable {
    let totals = strategy.cumulative_return.windows(2);
    let days = market.test_days().iter().zip(&trades.positions);
    let mut rows = Vec::new();
    for ((day, position), total) in days.zip(totals) {
        let decision = match position {
            1 => "buy",
            -1 => "sell",
            _ => "hold",
        };
        rows.push(vec![
            day.date.to_string(),
            decision.to_owned(),
            format!("{:.2}", day.price),
            format!("{:+.2}%", total[1] - total[0]),
            format!("{:+.2}%", total[1]),
        ]);
    }
    let header = ["Date", "Decision", "Price", "Log return", "Cumulative"];
    ScoreTable {
        title: "Decisions".to_owned(),
        header: header.map(str::to_owned).into(),
        rows,
    }
}
