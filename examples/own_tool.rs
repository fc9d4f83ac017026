//! Runs a question set with a tool and a model of your own: `cargo run --example own_tool`.

use serde_json::{Value, json};
use tickmark::{
    Context, Evaluation, Fault, Message, Model, Output, QuestionSet, Reply, Request, Tool,
    ToolCall, ToolError, ToolSpec, async_trait,
};

/// Looks a figure up in the firm's own records.
struct HouseEstimate;

#[async_trait]
impl Tool for HouseEstimate {
    fn spec(&self) -> ToolSpec {
        let parameters = json!({"type": "object", "properties": {"ticker": {"type": "string"}}, "required": ["ticker"]});
        ToolSpec {
            name: "house_estimate".into(),
            description: "Our analysts' estimate of next year's revenue.".into(),
            parameters,
        }
    }

    async fn call(&self, arguments: Value, context: &Context<'_>) -> Result<Output, ToolError> {
        match arguments["ticker"].as_str() {
            Some("ACME") => Ok(format!(
                "As of {}, we estimate revenue of $412.5 million.",
                context.as_of()
            )
            .into()),
            _ => Err(ToolError::Mistake("we cover only ACME".into())),
        }
    }
}

/// Asks the tool, then submits what it said. A real one would call your model here.
struct Relayer;

#[async_trait]
impl Model for Relayer {
    async fn complete(&self, request: &Request<'_>) -> Result<Reply, Fault> {
        let (name, arguments) = match request.messages.last() {
            Some(Message::Results(results)) => (
                "submit_final_result",
                json!({"final_result": results[0].text}),
            ),
            _ => ("house_estimate", json!({"ticker": "ACME"})),
        };
        Ok(Reply::calling(vec![ToolCall {
            id: "1".into(),
            name: name.into(),
            arguments: arguments.to_string(),
        }]))
    }
}

#[tokio::main]
async fn main() -> Result<(), Box<dyn std::error::Error + Send + Sync>> {
    let folder = tempfile::tempdir()?;
    let file = folder.path().join("questions.csv");
    std::fs::write(
        &file,
        "question,answer\nWhat revenue do we expect of ACME?,$412.5 million\n",
    )?;

    let evaluation = Evaluation::new(QuestionSet::read(&file)?)
        .tool(HouseEstimate)
        .register("relayer", Relayer);
    let report = evaluation
        .model("relayer")
        .judge("builtin/numeric")
        .run(folder.path().join("run"))
        .await?;
    for model in &report.models {
        println!(
            "{}: Partial Credit {:?}",
            model.model, model.partial_credit.mean
        );
    }
    Ok(())
}
