//! `tickmark finben trade`.

use std::path::PathBuf;

use chrono::NaiveDate;

use super::{Checkpoints, Common, Done};
use crate::benchmarks::finben::Options;
use crate::benchmarks::finben::trading::market::{self, Market, Period};
use crate::benchmarks::finben::trading::{self, FixedStrategy, Performance};
use crate::cli::options::{count, date};
use crate::cli::output::{print, print_json};
use crate::report::{Style, own_scores};

/// Trade day by day with a model, or measure a fixed policy or recorded actions
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  \
        tickmark finben trade --prices TSLA.csv --from 2022-10-06 --to 2023-04-06 \
        --policy buy-and-hold\n  \
        tickmark finben trade --data MSFT.jsonl --model openai/gpt-5.5",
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
        let has_model = !self.common.model.is_empty();
        let period = Period {
            from: self.from,
            to: self.to,
            warm_up: if has_model { self.warm_up.into() } else { 0 },
        };
        let markets = market::read_all(&self.prices, &self.news, period)?;
        if has_model {
            self.run_models(&markets).await
        } else {
            self.measure_fixed_strategy(&markets)
        }
    }

    async fn run_models(self, markets: &[Market]) -> Done {
        let questions = markets.iter().map(Market::question).collect();
        let options = Options::Trading(trading::Options {
            embeddings: self.embeddings,
            seed: self.common.seed,
            memories: self.memories,
        });
        self.common
            .run("fintrade", questions, options, Checkpoints::default())
            .await
    }

    fn measure_fixed_strategy(&self, markets: &[Market]) -> Done {
        let strategy = match (&self.actions, self.policy.as_deref()) {
            (Some(file), _) => FixedStrategy::Recorded(file),
            (None, Some("always-short")) => FixedStrategy::AlwaysShort,
            (None, _) => FixedStrategy::BuyAndHold,
        };
        let performance = Performance::of_fixed(strategy, markets)?;
        if self.common.json {
            print_json(&performance)?;
        } else {
            print(own_scores::write(&performance.tables(), Style::Terminal))?;
        }
        Ok(true)
    }
}
