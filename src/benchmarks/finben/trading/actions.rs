//! Buy, sell and hold: as a word, and in a file of actions that were taken elsewhere.

use std::collections::BTreeMap;
use std::path::Path;

use super::market::{DATE, Market, TICKER, dated_rows, has_several_values};
use crate::base::error::InputError;
use crate::base::records::Records;

/// 1 for long, -1 for short and 0 for flat.
pub fn position(action: &str) -> Option<i8> {
    match action.trim().to_lowercase().trim_end_matches(".0") {
        "buy" | "long" | "1" | "+1" => Some(1),
        "sell" | "short" | "-1" | "−1" => Some(-1),
        "hold" | "flat" | "0" => Some(0),
        _ => None,
    }
}

/// The position on each test day but the last, from rows of a date and an action.
pub fn read(path: &Path, market: &Market, is_only_market: bool) -> Result<Vec<i8>, InputError> {
    let records = Records::read(path, DATE)?;
    let action = records.required(&["action", "direction", "decision", "position"])?;
    let ticker = records.column(TICKER)?;
    // A price file's name need not be its ticker, so actions for a single ticker are taken as meant
    // for it.
    let takes_all = is_only_market && !has_several_values(&records, ticker);
    if takes_all
        && let Some(other) = records.cells(ticker).next()
        && !market.is_called(other)
    {
        let warning = records.error(format!(
            "its actions for {other} are applied to the prices of {}",
            market.ticker
        ));
        tracing::warn!("{warning}");
    }
    let mut by_date = BTreeMap::new();
    for (date, row) in dated_rows(&records)? {
        let is_own = takes_all || row.get(ticker).is_none_or(|name| market.is_called(name));
        if is_own
            && by_date
                .insert(date, row.read(action, parse_cell)?)
                .is_some()
        {
            return Err(row.error(format!("{date} has an earlier action. Keep one")));
        }
    }
    let days = market.test_days();
    let mut positions = Vec::new();
    for day in &days[..days.len().saturating_sub(1)] {
        let Some(Some(position)) = by_date.get(&day.date) else {
            return Err(records.error(format!(
                "it has no action for {} on {}. Add one, or change --from and --to",
                market.ticker, day.date
            )));
        };
        positions.push(*position);
    }
    Ok(positions)
}

fn parse_cell(cell: &str) -> Result<i8, String> {
    position(cell).ok_or_else(|| {
        format!("\"{cell}\" is not an action. Write buy, sell or hold, or 1, -1 or 0")
    })
}
