//! What a series of positions earned, by the formulas of the paper's Table 8.

use std::path::Path;

use serde::{Deserialize, Serialize};

use super::agent::Trades;
use super::market::Market;
use super::{Options, actions};
use crate::base::error::InputError;
use crate::base::stats::{deviation, group, mean, standard_error};
use crate::benchmarks::finben::scoring::Metrics;
use crate::grading::{Results, Scored};

/// Standard errors in half of a 95% interval, as in the paper's Table 4.
const MARGIN_ERRORS: f64 = 1.96;
const TRADING_DAYS: f64 = 252.0;
/// The paper's five, then their sound counterparts. All but the Sharpe ratios are in percent.
pub const METRIC_NAMES: [&str; 8] = [
    "CR",
    "SR",
    "DV",
    "AV",
    "MD",
    "compounded_return",
    "sharpe_by_returns",
    "compounded_drawdown",
];

/// One way of trading one ticker, once.
#[derive(Serialize)]
pub struct Strategy {
    pub strategy: String,
    pub ticker: String,
    pub trial: u32,
    pub metrics: Metrics,
    pub unparsed: usize,
    pub dates: Vec<String>,
    /// The sum of log returns up to each date, in percent.
    pub cumulative_return: Vec<f64>,
}

/// A strategy over all tickers, with trials averaged within each.
#[derive(Serialize)]
pub struct Average {
    pub strategy: String,
    pub tickers: usize,
    pub metrics: Metrics,
    /// Half the width of the 95% interval.
    pub margins: Metrics,
}

#[derive(Serialize)]
pub struct Performance {
    /// The first strategy's, averaged.
    pub metrics: Metrics,
    pub averages: Vec<Average>,
    pub results: Vec<Strategy>,
    pub notes: Vec<String>,
}

/// A way of trading that needs no model.
#[derive(Clone, Copy)]
pub enum FixedStrategy<'a> {
    BuyAndHold,
    AlwaysShort,
    /// The actions in a file.
    Recorded(&'a Path),
}

impl Strategy {
    fn new(name: &str, market: &Market, positions: &[i8]) -> Self {
        let days = market.test_days();
        // Adding zero turns a negative zero into a plain one.
        let log_returns: Vec<f64> = days
            .windows(2)
            .zip(positions)
            .map(|(pair, held)| f64::from(*held) * (pair[1].price / pair[0].price).ln() + 0.0)
            .collect();
        let mut cumulative_return = vec![0.0];
        let mut total = 0.0;
        for log_return in &log_returns {
            total += log_return * 100.0;
            cumulative_return.push(total);
        }
        Self {
            strategy: name.to_owned(),
            ticker: market.ticker.clone(),
            trial: 1,
            metrics: measure(&log_returns, days.len()),
            unparsed: 0,
            dates: days.iter().map(|day| day.date.to_string()).collect(),
            cumulative_return,
        }
    }

    fn holding(name: &str, market: &Market, position: i8) -> Self {
        Self::new(name, market, &vec![position; market.days.len()])
    }

    /// `None` if the episode has no answer.
    pub(super) fn of_episode(episode: &Scored, model: &str, market: &Market) -> Option<Self> {
        let trades = Trades::of(episode)?;
        Some(Self {
            trial: episode.id.trial,
            unparsed: trades.unparsed,
            ..Self::new(model, market, &trades.positions)
        })
    }
}

fn measure(log_returns: &[f64], day_count: usize) -> Metrics {
    let total: f64 = log_returns.iter().sum();
    let daily_volatility = deviation(log_returns);
    let annual_volatility = daily_volatility.map(|daily| daily * TRADING_DAYS.sqrt());
    let sharpe = |periods: usize| {
        let volatility = annual_volatility.filter(|annual| *annual > 0.0)?;
        Some(total * TRADING_DAYS / periods as f64 / volatility)
    };
    // The paper compounds log returns as if they were simple ones.
    let paper_drawdown = maximum_drawdown(log_returns.iter().map(|daily| 1.0 + daily));
    let compounded_drawdown = maximum_drawdown(log_returns.iter().map(|daily| daily.exp()));
    let percent = |share: f64| share * 100.0;
    // In the order of `METRIC_NAMES`.
    let values = [
        Some(percent(total)),
        sharpe(day_count),
        daily_volatility.map(percent),
        annual_volatility.map(percent),
        Some(percent(paper_drawdown)),
        Some(percent(total.exp_m1())),
        sharpe(log_returns.len()),
        Some(percent(compounded_drawdown)),
    ];
    METRIC_NAMES
        .map(str::to_owned)
        .into_iter()
        .zip(values)
        .collect()
}

/// The deepest fall from a peak, as a share of it, of a value that grows by each factor in turn.
fn maximum_drawdown(growth_factors: impl Iterator<Item = f64>) -> f64 {
    let mut value = 1.0_f64;
    let mut peak = 1.0_f64;
    let mut deepest = 0.0_f64;
    for factor in growth_factors {
        value *= factor;
        deepest = deepest.max(1.0 - value / peak);
        peak = peak.max(value);
    }
    deepest
}

impl Average {
    /// `results` are those of one strategy.
    fn of(results: &[&Strategy]) -> Self {
        let by_ticker = group(results, |result| &result.ticker);
        let mut metrics = Metrics::new();
        let mut margins = Metrics::new();
        for name in METRIC_NAMES {
            let mut means = Vec::new();
            for trials in by_ticker.values() {
                let values: Vec<f64> = trials
                    .iter()
                    .filter_map(|trial| trial.metrics[name])
                    .collect();
                means.extend(mean(&values));
            }
            let margin = standard_error(&means).map(|error| MARGIN_ERRORS * error);
            metrics.insert(name.to_owned(), mean(&means));
            margins.insert(name.to_owned(), margin);
        }
        Self {
            strategy: results[0].strategy.clone(),
            tickers: by_ticker.len(),
            metrics,
            margins,
        }
    }
}

impl Performance {
    /// `results`, with Buy and Hold for each market after them.
    pub(super) fn new(
        mut results: Vec<Strategy>,
        markets: &[Market],
        mut notes: Vec<String>,
    ) -> Self {
        for market in markets {
            results.push(Strategy::holding("Buy and Hold", market, 1));
            if !market.is_adjusted {
                notes.push(format!(
                    "The prices of {} are not marked as adjusted, so dividends and splits may \
                     distort its returns.",
                    market.ticker
                ));
            }
        }
        let first_place = |name: &str| results.iter().position(|result| result.strategy == name);
        let averages: Vec<Average> = group(&results, |result| first_place(&result.strategy))
            .values()
            .map(|results| Average::of(results))
            .collect();
        Self {
            metrics: averages
                .first()
                .map(|first| first.metrics.clone())
                .unwrap_or_default(),
            averages,
            results,
            notes,
        }
    }

    pub fn of_fixed(strategy: FixedStrategy, markets: &[Market]) -> Result<Self, InputError> {
        let mut results = Vec::new();
        for market in markets {
            match strategy {
                // Every result has it already, for comparison.
                FixedStrategy::BuyAndHold => {}
                FixedStrategy::AlwaysShort => {
                    results.push(Strategy::holding("Always short", market, -1));
                }
                FixedStrategy::Recorded(file) => {
                    let positions = actions::read(file, market, markets.len() == 1)?;
                    results.push(Strategy::new("Recorded actions", market, &positions));
                }
            }
        }
        Ok(Self::new(results, markets, Vec::new()))
    }

    pub fn of_run(results: &Results, options: &Options) -> Result<Self, InputError> {
        let run = &results.run;
        let damaged = |error| InputError::in_file(&run.path.join("questions.json"), error);
        let mut markets = Vec::new();
        for question in &run.set.questions {
            markets.push(Market::deserialize(&question.data).map_err(damaged)?);
        }
        let mut strategies = Vec::new();
        for episode in &results.episodes {
            let model = &run.agent(episode.id).name;
            let market = &markets[episode.id.question];
            strategies.extend(Strategy::of_episode(episode, model, market));
        }
        let mut notes = vec![match &options.embeddings {
            Some(model) => format!("Memories were ranked with the embeddings of {model}."),
            None => "Memories were ranked lexically, by shared words.".to_owned(),
        }];
        if strategies.len() < results.episodes.len() {
            let note = "The result is incomplete: tickers that are not finished are left out.";
            notes.push(note.to_owned());
        }
        let is_none_finished = strategies.is_empty();
        let mut performance = Self::new(strategies, &markets, notes);
        if is_none_finished {
            // The leading figures would be Buy and Hold's, passing for the model's.
            performance.metrics = METRIC_NAMES.map(|name| (name.to_owned(), None)).into();
        }
        Ok(performance)
    }
}
