//! Logs as the Vals harness leaves them.

use crate::support::*;

fn used() -> Value {
    json!({"in_tokens": 40, "out_tokens": 6, "duration_seconds": 2.0, "cost": {"total": 0.5}})
}

/// One question's folder.
struct Log<'a> {
    sandbox: &'a Sandbox,
    folder: String,
}

impl<'a> Log<'a> {
    /// A log that was cut off before its first reply.
    fn new(sandbox: &'a Sandbox, minute: u32, id: &str) -> Self {
        let folder = format!("logs/finance/argon-4/2026-01-01_00-{minute:02}-00_aaaaaa/{id}");
        Self { sandbox, folder }.registered_as("openai/gpt-4o")
    }

    fn write(self, name: &str, content: Value) -> Self {
        let file = format!("{}/{name}", self.folder);
        self.sandbox.write(&file, content.to_string());
        self
    }

    fn registered_as(self, key: &str) -> Self {
        let config = json!({"llm": {"model_name": "argon-4", "_registry_key": key}});
        self.write("turns/init/config.json", config)
    }

    /// `calls` are each a tool, its arguments and its result.
    fn answered(self, question: &str, answer: &str, calls: &[(&str, Value, &str)]) -> Self {
        let made = calls
            .iter()
            .map(|call| json!({"function_name": call.0, "arguments": call.1}));
        let results = calls.iter().map(|call| json!({"content": call.2}));
        let steps = json!([{"source": "user", "message": question},
            {"source": "agent", "tool_calls": Value::from_iter(made), "observation": {"results": Value::from_iter(results)}}]);
        let export = json!({"agent": {"name": "finance", "model_name": "argon-4"}, "steps": steps});
        let result = json!({"final_answer": answer, "turns": [{"metadata": used()}]});
        self.write("trajectory_atif.json", export)
            .write("result.json", result)
    }
}

#[test]
fn settings_of_one_model_are_agents_of_their_own() {
    let sandbox = Sandbox::new();
    for (minute, key) in [(1, "google/argon-4-low"), (2, "google/argon-4-high")] {
        Log::new(&sandbox, minute, "q001")
            .registered_as(key)
            .answered("Sales?", "$5", &[]);
    }
    sandbox.run("import logs --out run").exits(0);
    let report = sandbox.run("report run --json").json();
    let mut names: Vec<String> = serde_json::from_value(each(&report["models"], "model")).unwrap();
    names.sort();
    assert_eq!(names, ["google/argon-4-high", "google/argon-4-low"]);
}
