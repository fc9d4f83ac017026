//! What a series of positions earned, by the formulas of the paper's Table 8.

use serde::{Deserialize, Serialize};

use super::Options;
use super::agent::Trades;
use super::market::Market;
use crate::base::error::InputError;
use crate::base::stats::{deviation, group, mean, standard_error};
use crate::benchmarks::finben::scoring::Metrics;
use crate::grading::Results;

const BUY_AND_HOLD: &str = "Buy and Hold";
const TRADING_DAYS: f64 = 252.0;
/// The paper's five, then their sound counterparts. All but the Sharpe ratios are in percent.
pub const NAMES: [&str; 8] = [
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
    /// Half the width of the 95% interval: 1.96 standard errors, as in the paper's Table 4.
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

impl Strategy {
    pub fn new(name: &str, market: &Market, positions: &[i8]) -> Self {
        let days = market.test_days();
        let returns: Vec<f64> = days
            .windows(2)
            .zip(positions)
            .map(|(pair, held)| f64::from(*held) * (pair[1].price / pair[0].price).ln() + 0.0)
            .collect();
        let running = |step: fn(f64, f64) -> f64, start: f64| {
            std::iter::once(start).chain(returns.iter().scan(start, move |level, it| {
                *level = step(*level, *it);
                Some(*level)
            }))
        };
        let drawdown = |step| {
            running(step, 1.0)
                .fold((1.0_f64, 0.0_f64), |(peak, deepest), level| {
                    (peak.max(level), deepest.max(1.0 - level / peak))
                })
                .1
        };
        let (total, daily) = (returns.iter().sum::<f64>(), deviation(&returns));
        let annual = daily.map(|daily| daily * TRADING_DAYS.sqrt());
        let sharpe = |periods: usize| {
            annual
                .filter(|annual| *annual > 0.0)
                .map(|annual| total * TRADING_DAYS / periods as f64 / annual)
        };
        let percent = |share: Option<f64>| share.map(|share| share * 100.0);
        let paper = [
            percent(Some(total)),
            sharpe(days.len()),
            percent(daily),
            percent(annual),
            percent(Some(drawdown(|level, it| level * (1.0 + it)))),
        ];
        let sound = [
            percent(Some(total.exp_m1())),
            sharpe(returns.len()),
            percent(Some(drawdown(|level, it| level * it.exp()))),
        ];
        Self {
            strategy: name.to_owned(),
            ticker: market.ticker.clone(),
            trial: 1,
            metrics: NAMES
                .map(str::to_owned)
                .into_iter()
                .zip(paper.into_iter().chain(sound))
                .collect(),
            unparsed: 0,
            dates: days.iter().map(|day| day.date.to_string()).collect(),
            cumulative_return: running(|level, it| level + it * 100.0, 0.0).collect(),
        }
    }
}

impl Performance {
    /// `results`, with Buy and Hold for each market after them.
    pub fn new(mut results: Vec<Strategy>, markets: &[Market], mut notes: Vec<String>) -> Self {
        results.extend(
            markets
                .iter()
                .map(|market| Strategy::new(BUY_AND_HOLD, market, &vec![1; market.days.len()])),
        );
        let unadjusted = markets.iter().filter(|market| !market.is_adjusted);
        notes.extend(unadjusted.map(|market| {
            format!(
                "The prices of {} are not marked as adjusted, so dividends and splits may distort its returns.",
                market.ticker
            )
        }));
        let place = |name: &str| results.iter().position(|it| it.strategy == name);
        let average = |own: Vec<&Strategy>| {
            let by_ticker = group(&own, |it| &it.ticker);
            let values = |name: &str| {
                by_ticker
                    .values()
                    .filter_map(|trials| {
                        mean(
                            &trials
                                .iter()
                                .filter_map(|it| it.metrics[name])
                                .collect::<Vec<_>>(),
                        )
                    })
                    .collect::<Vec<_>>()
            };
            let each = |statistic: fn(&[f64]) -> Option<f64>| {
                NAMES
                    .iter()
                    .map(|name| ((*name).to_owned(), statistic(&values(name))))
                    .collect()
            };
            Average {
                strategy: own[0].strategy.clone(),
                tickers: by_ticker.len(),
                metrics: each(mean),
                margins: each(|values| Some(1.96 * standard_error(values)?)),
            }
        };
        let averages: Vec<Average> = group(&results, |it| place(&it.strategy))
            .into_values()
            .map(average)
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

    pub fn of_run(results: &Results, options: &Options) -> Result<Self, InputError> {
        let markets = results
            .run
            .set
            .questions
            .iter()
            .map(|question| Market::deserialize(&question.data))
            .collect::<Result<Vec<_>, _>>();
        let markets = markets.map_err(|error| {
            InputError::in_file(&results.run.path.join("questions.json"), error)
        })?;
        let strategies = results.episodes.iter().filter_map(|episode| {
            let Trades {
                positions,
                unparsed,
            } = serde_json::from_str(episode.summary.answer()?).ok()?;
            Some(Strategy {
                trial: episode.id.trial,
                unparsed,
                ..Strategy::new(
                    &results.run.agent(episode.id).name,
                    &markets[episode.id.question],
                    &positions,
                )
            })
        });
        let strategies: Vec<Strategy> = strategies.collect();
        let mut notes = vec![options.embeddings.as_ref().map_or_else(
            || "Memories were ranked lexically, by shared words.".to_owned(),
            |model| format!("Memories were ranked with the embeddings of {model}."),
        )];
        notes.extend((strategies.len() < results.episodes.len()).then(|| {
            "The result is incomplete: tickers that are not finished are left out.".to_owned()
        }));
        // With no finished ticker, the leading figures would be Buy and Hold's, passing for the model's.
        let has_none = strategies.is_empty();
        let performance = Self::new(strategies, &markets, notes);
        Ok(if has_none {
            Self {
                metrics: NAMES
                    .iter()
                    .map(|name| ((*name).to_owned(), None))
                    .collect(),
                ..performance
            }
        } else {
            performance
        })
    }
}
