//! The library, with a model and tools of the caller's own.

use std::sync::Mutex;

use tickmark::{
    Context, Evaluation, Fault, FaultKind, Message, Model, Output, QuestionSet, Reply, Report,
    Request, Tool, ToolCall, ToolError, ToolProperties, ToolSpec, Usage, async_trait,
};

use crate::support::{Sandbox, Value, json};

/// Makes these calls, then submits the last result. Each reply uses a million input tokens.
struct Calling(&'static [&'static str]);

#[async_trait]
impl Model for Calling {
    async fn complete(&self, request: &Request<'_>) -> Result<Reply, Fault> {
        let calls = match request.messages.last() {
            Some(Message::Results(results)) => {
                let answer = json!({"final_result": results.last().unwrap().text});
                vec![ToolCall::new("end", "submit_final_result", answer)]
            }
            _ => self
                .0
                .iter()
                .map(|name| ToolCall::new(*name, *name, json!({"expression": "6*7"})))
                .collect(),
        };
        Ok(Reply::calling(calls).with_usage(Usage::new(1_000_000, 0)))
    }
}

/// Three questions, one at a time, at a dollar a reply.
fn evaluation(sandbox: &Sandbox, model: impl Model + 'static) -> Evaluation {
    Evaluation::new(QuestionSet::from_texts(["A", "B", "C"]).unwrap())
        .env(
            "TICKMARK_CACHE_DIR",
            sandbox.path("cache").to_str().unwrap(),
        )
        .register("own", model)
        .price("own", 1.0, 0.0)
        .model("own")
        .trials(1)
        .parallelism(1)
}

fn cost(report: &Report) -> Option<f64> {
    report.models[0].cost_usd
}

#[tokio::test]
async fn a_budget_holds_for_a_registered_model_until_it_is_raised_or_lifted() {
    let sandbox = Sandbox::new();
    let run = sandbox.path("run");
    let evaluation = || evaluation(&sandbox, Calling(&["calculator"]));

    let first = evaluation().max_cost(2.0).run(&run).await.unwrap();
    assert_eq!(cost(&first), Some(2.0));
    assert!(first.stopped.unwrap().contains("the budget of $2 is spent"));
    assert_eq!(cost(&evaluation().resume(&run).await.unwrap()), Some(2.0));
    assert_eq!(
        cost(&evaluation().max_cost(3.0).resume(&run).await.unwrap()),
        Some(3.0)
    );

    let last = evaluation().no_max_cost().resume(&run).await.unwrap();
    assert_eq!(
        (cost(&last), last.complete, last.stopped),
        (Some(6.0), true, None)
    );
    sandbox.run("replay run").exits(0);
}

#[tokio::test]
async fn a_run_that_a_fatal_fault_stops_says_so() {
    struct Refusing;

    #[async_trait]
    impl Model for Refusing {
        async fn complete(&self, _: &Request<'_>) -> Result<Reply, Fault> {
            Err(Fault::new(FaultKind::Fatal, "bad key"))
        }
    }

    let sandbox = Sandbox::new();
    let report = evaluation(&sandbox, Refusing)
        .run(sandbox.path("run"))
        .await
        .unwrap();
    assert_eq!(report.stopped.as_deref(), Some("bad key"));
}

#[tokio::test]
async fn a_report_leads_to_answers_and_trajectories() {
    let sandbox = Sandbox::new();
    evaluation(&sandbox, Calling(&["calculator"]))
        .run(sandbox.path("run"))
        .await
        .unwrap();
    let report = Report::read(sandbox.path("run")).unwrap();
    let episode = &report.models[0].episodes[1];
    let trajectory = episode.trajectory().unwrap();
    assert_eq!(episode.answer.as_deref(), Some("42"));
    assert_eq!(
        (trajectory.question.as_str(), trajectory.turns.len()),
        ("B", 2)
    );
    assert_eq!(trajectory.turns[0].results[0].text, "42");
}

static SALES: Mutex<&str> = Mutex::new("unset");

struct SetSales;
struct GetSales;

#[async_trait]
impl Tool for SetSales {
    fn spec(&self) -> ToolSpec {
        ToolSpec::new("set", "Sets the sales.", json!({"type": "object"}))
    }

    fn properties(&self) -> ToolProperties {
        let mut properties = ToolProperties::default();
        properties.changes_state = true;
        properties
    }

    async fn call(&self, _: Value, _: &Context<'_>) -> Result<Output, ToolError> {
        tokio::task::yield_now().await;
        *SALES.lock().unwrap() = "48,213";
        Ok("Done".to_owned().into())
    }
}

#[async_trait]
impl Tool for GetSales {
    fn spec(&self) -> ToolSpec {
        ToolSpec::new("get", "Gets the sales.", json!({"type": "object"}))
    }

    fn properties(&self) -> ToolProperties {
        let mut properties = ToolProperties::default();
        properties.waits_for_earlier_calls = true;
        properties
    }

    async fn call(&self, _: Value, _: &Context<'_>) -> Result<Output, ToolError> {
        let sales = SALES.lock().unwrap().to_string();
        let header = vec!["Item".into(), "2024".into()];
        let rows = vec![vec!["Net sales".into(), sales.clone()]];
        Ok(Output::from(format!("Net sales were {sales}")).with_rows(
            "ledger:acme",
            "Acme",
            header,
            rows,
        ))
    }
}

#[tokio::test]
async fn a_tool_can_wait_for_earlier_calls_and_give_the_audit_its_rows() {
    let sandbox = Sandbox::new();
    let evaluation = evaluation(&sandbox, Calling(&["set", "get"]))
        .tool(SetSales)
        .tool(GetSales);
    evaluation.run(sandbox.path("run")).await.unwrap();
    let audit = sandbox.run("audit run --json").exits(0).json();
    let source = &audit["episodes"][0]["figures"][0]["source"];
    assert_eq!(
        json!([
            source["url"],
            source["row"],
            source["column"],
            source["written"]
        ]),
        json!(["ledger:acme", "Net sales", "2024", "48,213"])
    );
}

/// Passes an answer if it was told to be strict, and was shown the calculator's call.
struct StrictJudge;

#[async_trait]
impl Model for StrictJudge {
    async fn complete(&self, request: &Request<'_>) -> Result<Reply, Fault> {
        let sees_call = matches!(&request.messages[0], Message::User(text) if text.contains("6*7"));
        let passes = sees_call && request.system.starts_with("Be strict.");
        Ok(Reply::saying(json!({"pass": passes}).to_string()))
    }
}

#[tokio::test]
async fn a_program_chooses_what_its_judges_read() {
    let sandbox = Sandbox::new();
    let question = tickmark::Question::new("Six sevens?").with_answer("42");
    let report = Evaluation::new(QuestionSet::new("set", [question]).unwrap())
        .env(
            "TICKMARK_CACHE_DIR",
            sandbox.path("cache").to_str().unwrap(),
        )
        .register("own", Calling(&["calculator"]))
        .register("strict", StrictJudge)
        .model("own")
        .judge("strict")
        .judge_prompt("Be strict.")
        .unwrap()
        .judge_trajectory(true)
        .run(sandbox.path("run"))
        .await
        .unwrap();
    assert_eq!(report.models[0].partial_credit.mean, Some(1.0));
}
