//! Gives daily prices as CSV.

use async_trait::async_trait;
use serde::Deserialize;
use serde_json::Value;

use super::arguments;
use super::context::Context;
use super::tool::{Output, Tool, ToolProperties, shipped_spec};
use crate::base::chat::ToolSpec;
use crate::base::error::{ToolError, mistake};
use crate::base::text::{clip, pattern};
use crate::data::sources::Source;
use crate::data::sources::prices::{AssetClass, Quote, Series};

pub struct PriceHistory;

#[derive(Deserialize)]
struct Arguments {
    ticker: String,
    start_date: String,
    end_date: String,
    asset_class: AssetClass,
}

#[async_trait]
impl Tool for PriceHistory {
    fn spec(&self) -> ToolSpec {
        shipped_spec!("price_history")
    }

    fn properties(&self) -> ToolProperties {
        ToolProperties {
            source: Some(Source::Prices),
            probe: Some(
                r#"{"ticker": "AAPL", "start_date": "2024-01-02", "end_date": "2024-01-05", "asset_class": "equity"}"#,
            ),
            ..ToolProperties::default()
        }
    }

    async fn call(&self, arguments: Value, context: &Context<'_>) -> Result<Output, ToolError> {
        let given: Arguments = arguments::parse(arguments)?;
        let ticker = checked_ticker(&given.ticker)?;
        let period = arguments::period(
            Some(&given.start_date),
            Some(&given.end_date),
            context.as_of(),
        )?;
        let Some(start) = period.start else {
            mistake!("start_date is empty. Give it as YYYY-MM-DD")
        };
        let quote = Quote {
            ticker: ticker.to_owned(),
            class: given.asset_class,
            period,
        };
        let sources = context.sources(Source::Prices)?;
        let series = sources.prices(&quote, context.asking()).await?;
        if series.bars.is_empty() {
            mistake!(
                "there are no prices for {ticker} from {start} to {}. The market may have been closed: try a wider period",
                period.end
            );
        }
        Ok(output(&given.ticker, &series))
    }
}

fn checked_ticker(given: &str) -> Result<&str, ToolError> {
    let ticker = given.trim().trim_start_matches('$');
    if ticker.starts_with('^') {
        mistake!("indices are not covered. Fetch their levels from FRED with parse_html_page");
    }
    if !pattern!(r"^[A-Za-z0-9]+([-./=][A-Za-z0-9]+){0,3}$").is_match(ticker) {
        mistake!(
            "\"{}\" is not a ticker. Give one, such as AAPL, BRK-B or btcusd",
            clip(ticker, 40)
        );
    }
    Ok(ticker)
}

fn output(ticker: &str, series: &Series) -> Output {
    let (header, rows) = series.table();
    let mut lines = vec![header.join(",")];
    lines.extend(rows.iter().map(|row| row.join(",")));
    lines.extend(series.notes.iter().map(|note| format!("# {note}")));
    let url = format!("price_history:{ticker}");
    Output::from(lines.join("\n")).with_rows(url, format!("{ticker} share prices"), header, rows)
}
