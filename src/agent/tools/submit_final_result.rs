use async_trait::async_trait;
use serde::Deserialize;
use serde_json::Value;

use super::{Context, Output, Tool, arguments, shipped_spec};
use crate::base::chat::ToolSpec;
use crate::base::error::{ToolError, mistake};

pub struct SubmitFinalResult;

#[derive(Deserialize)]
struct Arguments {
    final_result: String,
}

pub fn answer(arguments: Value) -> Result<String, ToolError> {
    let Arguments { final_result } = arguments::parse(arguments)?;
    if final_result.trim().is_empty() {
        mistake!("final_result is empty. Put the whole answer in it");
    }
    Ok(final_result)
}

#[async_trait]
impl Tool for SubmitFinalResult {
    fn spec(&self) -> ToolSpec {
        shipped_spec!("submit_final_result")
    }

    async fn call(&self, arguments: Value, _: &Context<'_>) -> Result<Output, ToolError> {
        Ok(Output {
            text: "Submitted.".into(),
            stored: None,
            answer: Some(answer(arguments)?),
        })
    }
}
