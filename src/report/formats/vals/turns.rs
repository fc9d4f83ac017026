//! A turn, and what it used, as the Vals harness writes them.

use serde_json::Value;

use crate::base::chat::{Reply, ToolCall, Usage};
use crate::base::meter::Timing;
use crate::report::formats::foreign::{ForeignResult, ForeignTurn};
use crate::report::formats::{items, text};
use crate::store::CallResult;

/// A turn from its own `result.json`.
pub fn read_turn(log: &Value) -> ForeignTurn {
    let query = &log["query_result"];
    let mut turn = ForeignTurn {
        reply: Reply {
            text: text(&query["output_text"]),
            reasoning: text(&query["reasoning"]),
            ..spent(&query["metadata"])
        },
        timing: duration_ms(&query["metadata"]).map(|ms| Timing { ms, wait_ms: 0.0 }),
        ..ForeignTurn::default()
    };
    let mut after_ms = 0.0;
    for (index, record) in items(&log["tool_call_records"]).enumerate() {
        turn.reply.calls.push(read_call(&record["tool_call"]));
        let output = &record["tool_output"];
        let result = CallResult {
            text: text(output.get("output").unwrap_or(output)),
            is_error: !record["error"].is_null() || record["success"] == false,
            ms: duration_ms(record).unwrap_or(0.0),
            after_ms,
            ..CallResult::default()
        };
        after_ms += result.ms;
        let asks = Vec::from_iter(asked(output));
        turn.results.insert(index, ForeignResult { result, asks });
    }
    turn
}

fn read_call(call: &Value) -> ToolCall {
    let arguments = match &call["args"] {
        Value::String(written) => written.clone(),
        parsed => parsed.to_string(),
    };
    ToolCall {
        id: text(&call["id"]),
        name: text(&call["name"]),
        arguments,
    }
}

/// Adds what only `result.json` has: timings, error flags, and the model calls of tools.
pub fn add_summary(turn: &mut ForeignTurn, summary: &Value) {
    let own = spent(&summary["metadata"]);
    turn.reply.usage = own.usage.or(turn.reply.usage);
    turn.reply.cost_usd = own.cost_usd.or(turn.reply.cost_usd);
    turn.timing = duration_ms(&summary["metadata"]).map(|ms| Timing { ms, wait_ms: 0.0 });
    // The harness runs its calls one after another.
    let mut after_ms = 0.0;
    let calls = turn.results.values_mut().zip(items(&summary["tool_calls"]));
    for (ForeignResult { result, asks }, call) in calls {
        result.is_error |= call["success"] == false;
        result.ms = duration_ms(call).unwrap_or(0.0);
        result.after_ms = after_ms;
        after_ms += result.ms;
        if let Some(reply) = asked(call) {
            *asks = vec![reply];
        }
    }
}

/// The reply that a tool had from the model, if it asked for one.
fn asked(call: &Value) -> Option<Reply> {
    Some(spent(&call["metadata"])).filter(|reply| reply.usage.is_some())
}

fn duration_ms(timed: &Value) -> Option<f64> {
    Some(timed["duration_seconds"].as_f64()? * 1e3)
}

/// An empty reply that used what `metadata` says. Its token buckets do not overlap, and ours do.
pub fn spent(metadata: &Value) -> Reply {
    let count = |name: &str| metadata[name].as_u64().unwrap_or(0);
    let cache_read = count("cache_read_tokens");
    let cache_write = count("cache_write_tokens");
    let reasoning = count("reasoning_tokens");
    let usage = metadata["in_tokens"].as_u64().map(|fresh| Usage {
        input: fresh.saturating_add(cache_read).saturating_add(cache_write),
        output: count("out_tokens").saturating_add(reasoning),
        cache_read,
        cache_write,
        reasoning,
    });
    let cost = &metadata["cost"];
    Reply {
        usage,
        cost_usd: cost["total"].as_f64().or(cost.as_f64()),
        ..Reply::default()
    }
}
