use std::path::PathBuf;

use chrono::NaiveDate;
use serde_json::json;

use super::{Checkpoints, Common, Done};
use crate::base::error::bad_input;
use crate::benchmarks::finben::Options;
use crate::benchmarks::finben::trading::market::Market;
use crate::benchmarks::finben::trading::{self, Performance, Strategy};
use crate::cli::options::{count, date};
use crate::cli::output::{print, print_json};
use crate::questions::Question;
use crate::report::{Style, own_scores};

/// Trade day by day with a model, or measure a fixed policy or recorded actions
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  tickmark finben trade --prices TSLA.csv --from 2022-10-06 --to 2023-04-06 --policy buy-and-hold\n  tickmark finben trade --data MSFT.jsonl --model openai/gpt-5.5",
    group = clap::ArgGroup::new("trader").args(["model", "policy", "actions"]).required(true),
)]
pub struct Args {
    /// One file for each ticker: daily prices, or rows of date, prices, news, 10q and 10k
    #[arg(long, value_name = "FILE", required = true, num_args = 1.., visible_alias = "data")]
    prices: Vec<PathBuf>,
    /// Rows of date and news (or 10q, 10k): one file for each file of prices
    #[arg(long, value_name = "FILE", num_args = 1..)]
    news: Vec<PathBuf>,
    /// The test period's first day [default: the day after the warm-up]
    #[arg(long, value_name = "DATE", value_parser = date)]
    from: Option<NaiveDate>,
    /// Its last day [default: the data's]
    #[arg(long, value_name = "DATE", value_parser = date)]
    to: Option<NaiveDate>,
    /// Trading days before the test period on which a model learns
    #[arg(long, value_name = "DAYS", default_value_t = 20)]
    warm_up: u16,
    /// Hold one position throughout
    #[arg(long, value_parser = ["buy-and-hold", "always-short"])]
    policy: Option<String>,
    /// Rows of date and action: buy, sell or hold, or 1, -1 or 0
    #[arg(long, value_name = "FILE")]
    actions: Option<PathBuf>,
    /// Rank memories with this model's embeddings, and not by shared words
    #[arg(long, value_name = "MODEL")]
    embeddings: Option<String>,
    /// Memories recalled from each layer each day
    #[arg(long, value_name = "K", default_value_t = 3, value_parser = count::<usize>)]
    memories: usize,
    #[command(flatten)]
    common: Common,
}

impl Args {
    pub async fn run(self) -> Done {
        if !self.news.is_empty() && self.news.len() != self.prices.len() {
            bad_input!("give one --news file for each file of prices, in the same order");
        }
        let (has_model, mut markets) = (!self.common.model.is_empty(), Vec::<Market>::new());
        for (index, file) in self.prices.iter().enumerate() {
            let market = Market::read(file, self.news.get(index).map(PathBuf::as_path))?.narrow(
                self.from,
                self.to,
                if has_model { self.warm_up.into() } else { 0 },
            )?;
            if markets
                .iter()
                .any(|earlier| earlier.ticker == market.ticker)
            {
                bad_input!(
                    "two files hold prices of {}. Give one for each ticker, named after it",
                    market.ticker
                );
            }
            markets.push(market);
        }
        if has_model {
            let question = |market: &Market| {
                let words = format!(
                    "Trade {} from {} to {}.",
                    market.ticker,
                    market.test_days()[0].date,
                    market.days[market.days.len() - 1].date
                );
                Question {
                    id: market.ticker.clone(),
                    question: words,
                    category: Some("FinTrade".into()),
                    data: json!(market),
                    ..Question::default()
                }
            };
            let options = Options::Trading(trading::Options {
                embeddings: self.embeddings,
                seed: self.common.seed,
                memories: self.memories,
            });
            return self
                .common
                .run(
                    "fintrade",
                    markets.iter().map(question).collect(),
                    options,
                    Checkpoints::default(),
                )
                .await;
        }
        let mut strategies = Vec::new();
        for market in &markets {
            match (&self.actions, self.policy.as_deref()) {
                (Some(file), _) => strategies.push(Strategy::new(
                    "Recorded actions",
                    market,
                    &market.positions(file, markets.len() == 1)?,
                )),
                (None, Some("always-short")) => strategies.push(Strategy::new(
                    "Always short",
                    market,
                    &vec![-1; market.days.len()],
                )),
                _ => {}
            }
        }
        let performance = Performance::new(strategies, &markets, Vec::new());
        if self.common.json {
            print_json(&performance)
        } else {
            print(own_scores::write(&performance.tables(), Style::Terminal))
        }
        .map(|()| true)
    }
}
