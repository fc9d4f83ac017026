//! Runs a question set with a tool and a model of your own: `cargo run --example own_tool`.

use serde_json::{Value, json};
use tickmark::{
    Check, Context, Evaluation, Fault, Message, Model, Output, Question, QuestionSet, Reply,
    Request, Tool, ToolCall, ToolError, ToolSpec, async_trait,
};

/// Looks a figure up in the firm's own records.
struct HouseEstimate;

#[async_trait]
impl Tool for HouseEstimate {
    fn spec(&self) -> ToolSpec {
        let parameters = json!({
            "type": "object",
            "properties": {"ticker": {"type": "string"}},
            "required": ["ticker"],
        });
        let description = "Our analysts' estimate of next year's revenue.";
        ToolSpec::new("house_estimate", description, parameters)
    }

    async fn call(&self, arguments: Value, context: &Context<'_>) -> Result<Output, ToolError> {
        if arguments["ticker"] != "ACME" {
            return Err(ToolError::Mistake("we cover only ACME".into()));
        }
        let today = context.as_of();
        Ok(format!("As of {today}, we estimate revenue of $412.5 million.").into())
    }
}

/// Asks the tool, then submits what it said. A real one would call your model here.
struct Relayer;

#[async_trait]
impl Model for Relayer {
    async fn complete(&self, request: &Request<'_>) -> Result<Reply, Fault> {
        let call = match request.messages.last() {
            Some(Message::Results(results)) => {
                let answer = json!({"final_result": results[0].text});
                ToolCall::new("2", "submit_final_result", answer)
            }
            _ => ToolCall::new("1", "house_estimate", json!({"ticker": "ACME"})),
        };
        Ok(Reply::calling(vec![call]))
    }
}

#[tokio::main]
async fn main() -> Result<(), Box<dyn std::error::Error + Send + Sync>> {
    let check = Check::new("Revenue is $412.5 million").with_tolerance("1%");
    let question = Question::new("What revenue do we expect of ACME?").with_check(check);
    let folder = tempfile::tempdir()?;

    let report = Evaluation::new(QuestionSet::new("estimates", [question])?)
        .tool(HouseEstimate)
        .register("relayer", Relayer)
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
