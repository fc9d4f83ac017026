use std::sync::Arc;

use async_trait::async_trait;
use serde::Deserialize;
use serde_json::Value;

use super::{Context, Output, Tool, arguments, shipped_spec};
use crate::base::chat::ToolSpec;
use crate::base::error::{ToolError, mistake};
use crate::base::text::{clip, pattern};
use crate::data::sources::Sources;
use crate::data::sources::prices::{AssetClass, Quote};

pub struct PriceHistory(pub Arc<Sources>);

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

    async fn call(&self, arguments: Value, context: &Context<'_>) -> Result<Output, ToolError> {
        let given: Arguments = arguments::parse(arguments)?;
        let ticker = given.ticker.trim().trim_start_matches('$');
        if ticker.starts_with('^') {
            mistake!("indices are not covered. Fetch their levels from FRED with parse_html_page");
        }
        if !pattern!(r"^[A-Za-z0-9]+([-./=][A-Za-z0-9]+){0,3}$").is_match(ticker) {
            mistake!(
                "\"{}\" is not a ticker. Give one, such as AAPL, BRK-B or btcusd",
                clip(ticker, 40)
            );
        }
        let period = arguments::period(
            Some(&given.start_date),
            Some(&given.end_date),
            context.as_of(),
        )?;
        let Some(start) = period.start else {
            mistake!("start_date is empty. Give it as YYYY-MM-DD")
        };
        let series = self
            .0
            .prices(
                &Quote {
                    ticker: ticker.to_owned(),
                    class: given.asset_class,
                    period,
                },
                context.asking(),
            )
            .await?;
        if series.bars.is_empty() {
            mistake!(
                "there are no prices for {ticker} from {start} to {}. The market may have been closed: try a wider period",
                period.end
            );
        }
        Ok(series.to_csv().into())
    }
}
