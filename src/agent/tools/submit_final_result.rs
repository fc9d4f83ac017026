//! Ends the episode with its answer.

use async_trait::async_trait;
use serde::Deserialize;
use serde_json::Value;

use super::arguments;
use super::context::Context;
use super::tool::{Output, Tool, ToolProperties, shipped_spec};
use crate::base::chat::ToolSpec;
use crate::base::error::{ToolError, mistake};

pub struct SubmitFinalResult;

#[derive(Deserialize)]
struct Arguments {
    final_result: String,
}

#[async_trait]
impl Tool for SubmitFinalResult {
    fn spec(&self) -> ToolSpec {
        shipped_spec!("submit_final_result")
    }

    fn properties(&self) -> ToolProperties {
        ToolProperties {
            ends_episode_with: Some("final_result"),
            needs_outside_world: false,
            ..ToolProperties::default()
        }
    }

    async fn call(&self, arguments: Value, _: &Context<'_>) -> Result<Output, ToolError> {
        let Arguments { final_result } = arguments::parse(arguments)?;
        if final_result.trim().is_empty() {
            mistake!("final_result is empty. Put the whole answer in it");
        }
        Ok(Output::from("Submitted.".to_owned()).with_evidence([]))
    }
}
