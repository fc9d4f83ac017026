use crate::support::*;

#[test]
fn the_demo_needs_nothing_and_keeps_its_scores() {
    let sandbox = Sandbox::new();
    sandbox
        .run("demo --out run")
        .exits(0)
        .says("replayed from recordings")
        .says("model-labelled")
        .says("--model");
    let models = sandbox.run("report run --json").exits(0).json()["models"].take();
    let summary = |model: &Value| {
        json!([
            model["model"],
            format!("{:.4}", model["partial_credit"]["mean"].as_f64().unwrap()),
            model["tool_errors"]
        ])
    };
    assert_eq!(
        summary(&models[0]),
        json!(["recorded/analyst", "0.9907", {}])
    );
    assert_eq!(summary(&models[1]), json!(["recorded/hasty", "0.7996", {}]));
    let latency = |at: usize| models[at]["model_latency_ms"]["mean"].as_f64();
    assert!(latency(0) > Some(1000.0) && latency(1) > Some(1000.0));
    assert_eq!(latency(2), None);
    assert_eq!(models[1]["cost_usd"], Value::Null);
    // These are the mistakes that the small model made when it was recorded.
    let mistakes =
        json!({"edgar_search": 1, "price_history": 9, "retrieve_information": 7, "web_search": 1});
    assert_eq!(
        summary(&models[2]),
        json!(["recorded/smollm2", "0.0000", mistakes])
    );
    assert_eq!(models[0]["categories"].as_object().unwrap().len(), 9);
    sandbox.run("replay run").exits(0);
}

#[test]
fn every_command_has_an_example_in_its_help() {
    let sandbox = Sandbox::new();
    let mut commands = vec![String::new()];
    while let Some(command) = commands.pop() {
        let help = sandbox
            .run(&format!("{command} --help"))
            .exits(0)
            .says("Example")
            .out;
        let listed = help
            .split("Commands:\n")
            .nth(1)
            .unwrap_or("")
            .lines()
            .take_while(|line| !line.is_empty())
            .filter(|line| !line.starts_with("   "));
        commands.extend(
            listed
                .filter_map(|line| line.split_whitespace().next())
                .filter(|name| *name != "help")
                .map(|name| format!("{command} {name}")),
        );
    }
    sandbox.run("completions bash").exits(0).says("calibrate");
}
