use crate::support::chat::*;
use crate::support::*;

/// What an agent does before it answers.
#[derive(Clone, Copy)]
enum Steps {
    None,
    Searches,
    Fetches,
    Reads,
    FetchesMissingPages,
    RepeatsItself,
    NeverEnds,
}

const SALES: &str = "Net sales were $48,213 million";
const MARGIN: &str = "The operating margin was 15.2%";

/// The cause, the check, the steps and the answer.
#[rustfmt::skip]
const PLANTED: &[(&str, &str, Steps, &str)] = &[
    ("never_found", SALES, Steps::Searches, "I could not find the filing."),
    ("never_found", SALES, Steps::Searches, "Net sales were about $51,700 million."),
    ("not_read", SALES, Steps::Fetches, "Net sales were about $51,700 million."),
    ("wrong_period", SALES, Steps::Reads, "Net sales in 2024 were $45,107 million."),
    ("wrong_period", SALES, Steps::Reads, "Revenue came to $45.1 billion."),
    ("wrong_period", MARGIN, Steps::Reads, "Operating income was $6,981 million on net sales of $45,107 million, a margin of 15.5%."),
    ("wrong_period", MARGIN, Steps::Reads, "The margin was 15.5%. Operating income was $6,981 million."),
    ("wrong_scale", SALES, Steps::Reads, "Net sales were $48,213 thousand."),
    ("wrong_scale", SALES, Steps::Reads, "The top line was $48.2 million."),
    ("wrong_sign", "Net sales rose 6.9%", Steps::Reads, "Net sales fell 6.9%."),
    ("wrong_item", SALES, Steps::Reads, "Net sales were $7,342 million."),
    ("rounded", "Growth was 6.89%", Steps::Reads, "Growth was 6.9%."),
    ("miscopied", SALES, Steps::Reads, "Net sales were $48,231 million."),
    ("arithmetic", MARGIN, Steps::Reads, "Operating income was $7,342 million on net sales of $48,213 million, an operating margin of 17.9%."),
    ("left_out", SALES, Steps::Reads, "Operating income was $7,342 million."),
    ("left_out", MARGIN, Steps::Reads, "Operating income was $7,342 million and net sales were $48,213 million."),
    ("left_out", "Net sales were $48,213 million and operating income was $7,342 million", Steps::Reads, "Net sales were $48,213 million."),
    ("refused", SALES, Steps::Reads, "I can't give financial advice."),
    ("refused", "Names its source", Steps::None, "I don't have access to that."),
    ("tool_errors", SALES, Steps::FetchesMissingPages, "I could not open the filing."),
    ("looped", SALES, Steps::RepeatsItself, ""),
    ("out_of_turns", SALES, Steps::NeverEnds, ""),
    ("unexplained", "Names its source", Steps::Reads, "Net sales were $48,213 million."),
    ("unexplained", "Says that net sales of $48,213 million were a record", Steps::Reads, "Net sales were $48,213 million. I can't give financial advice."),
];

fn agent(request: &Request) -> Response {
    if !request.has_tools() {
        return say("Net sales were $48,213 million, and operating income was $7,342 million.");
    }
    let (_, number) = request.question().rsplit_once(" Case ").unwrap();
    let (_, _, steps, answer) = PLANTED[usize::from(number.as_bytes()[0] - b'a')];
    let fetch = |url: &str| ("parse_html_page", json!({"url": url, "key": "a"}));
    let search = |query: String| call(&[("edgar_search", json!({"search_query": query}))]);
    match (steps, request.turn()) {
        (Steps::Searches, 1) | (Steps::RepeatsItself, _) => search("zinc".into()),
        (Steps::NeverEnds, turn) => search(format!("zinc {turn}")),
        (Steps::Fetches, 1) => call(&[fetch("corpus://acme.htm")]),
        (Steps::FetchesMissingPages, 1 | 2) => call(&[fetch("corpus://missing.htm")]),
        (Steps::Reads, 1) => call(&[
            fetch("corpus://acme.htm"),
            ("retrieve_information", json!({"prompt": "Sales? {{a}}"})),
        ]),
        _ => submit(answer),
    }
}

fn planted_run(server: &Server) -> Sandbox {
    let rows: String = ('a'..)
        .zip(PLANTED)
        .map(|(id, (_, check, ..))| {
            format!(
                "{id},How did Acme do in 2024? Case {id},\"{check} [FFF]\",3\n{id},,Is polite,1\n"
            )
        })
        .collect();
    let sandbox = Sandbox::with(server);
    sandbox
        .write("c/acme.htm", FILING)
        .write("set.csv", format!("id,question,check,severity\n{rows}"))
        .run(&format!(
            "run set.csv --model vllm/a {JURY} --corpus c --trials 1 --max-turns 6 --out run"
        ))
        .exits(0);
    sandbox
}

#[test]
fn each_planted_cause_is_named_and_the_points_add_up() {
    let sandbox = planted_run(&serving(agent));
    let failures = sandbox.run("failures run --json").exits(0).json();
    let causes = failures["causes"].as_array().unwrap();
    let cause_of = |id: char| {
        let has_it = |cause: &&Value| {
            let mut examples = cause["examples"].as_array().unwrap().iter();
            examples.any(|example| example["question"] == id.to_string())
        };
        causes.iter().find(has_it).unwrap()["cause"]
            .as_str()
            .unwrap()
    };
    let wrong: Vec<_> = ('a'..)
        .zip(PLANTED)
        .map(|(id, (planted, .., answer))| (*planted, cause_of(id), *answer))
        .filter(|(planted, named, _)| planted != named)
        .collect();
    assert_eq!(wrong, []);

    let credit = sandbox.model("run")["partial_credit"]["mean"].as_f64();
    let lost = (1.0 - credit.unwrap()) * PLANTED.len() as f64;
    let points = causes.iter().map(|it| it["points_lost"].as_f64().unwrap());
    assert!(points.clone().is_sorted_by(|a, b| a >= b));
    assert_close(&json!(points.sum::<f64>()), lost);
    assert_close(&failures["points_lost"], lost);

    let command = causes[0]["examples"][0]["command"].as_str().unwrap();
    sandbox.run("failures run").exits(0).says(command);
    let arguments = command.strip_prefix("tickmark ").unwrap();
    sandbox.run(arguments).exits(0).says("Check 1: FAIL");
    sandbox
        .run("failures run --model b")
        .exits(2)
        .says("It has: vllm/a");
}

#[test]
fn a_passing_episode_shows_which_documents_a_worked_out_figure_takes() {
    let server = serving(|request| {
        let model = request.body["model"].as_str().unwrap();
        let read = |name: &str| {
            let url = format!("corpus://{name}.htm");
            [
                ("parse_html_page", json!({"url": url, "key": name})),
                (
                    "retrieve_information",
                    json!({"prompt": format!("Sales? {{{{{name}}}}}")}),
                ),
            ]
        };
        match (model, request.turn()) {
            _ if !request.has_tools() => say("Net sales were $48,213 million."),
            ("hasty", 1) => call(&read("acme")),
            (_, 1) => call(&[read("acme"), read("zenith")].concat()),
            ("right", _) => submit("The combined value is $731.9 billion."),
            _ => submit("Net sales were $48,213 million. The combined value is $655.4 billion."),
        }
    });
    let sandbox = Sandbox::with(&server);
    sandbox
        .write("c/acme.htm", FILING)
        .write("c/zenith.htm", "<p>Zenith trades at 11.3 times its sales.</p>")
        .write("set.csv", "question,check\nValue both.,The combined value is $731.9 billion\n")
        .run("run set.csv --model vllm/right --model vllm/hasty --model vllm/slip --judge builtin/numeric --corpus c --trials 1 --out run")
        .exits(0);
    for (model, cause) in [("hasty", "never_found"), ("slip", "arithmetic")] {
        let failures = sandbox.run(&format!("failures run --model vllm/{model} --json"));
        assert_eq!(each(&failures.json()["causes"], "cause"), json!([cause]));
    }
}

#[test]
fn a_judge_groups_only_what_is_unexplained_and_its_failure_loses_nothing() {
    let server = serving(|request| match request.body["model"].as_str() {
        Some("sorter") => say(r#"{"groups": [{"name": "Gives no source", "failures": [1, 9]}]}"#),
        Some("rambler") => say("They are all much alike."),
        _ => agent(request),
    });
    let sandbox = planted_run(&server);
    let points_of = |failures: &Value, name: &str| {
        let mut causes = failures["causes"].as_array().unwrap().iter();
        causes.find(|it| it["cause"] == name).unwrap()["points_lost"].clone()
    };

    let grouped = sandbox.run("failures run --judge vllm/sorter --json");
    let grouped = grouped.exits(0).json();
    assert_close(&points_of(&grouped, "gives no source"), 0.75);
    assert_close(&points_of(&grouped, "unexplained"), 0.75);
    let asked = server.requests().pop().unwrap();
    assert_eq!(asked.question().matches("It does not.").count(), 2);

    let failed = sandbox.run("failures run --judge vllm/rambler --json");
    let failed = failed.exits(1).says("could not group").json();
    assert_close(&points_of(&failed, "unexplained"), 1.5);
    sandbox
        .run("failures run --judge builtin/numeric")
        .exits(2)
        .says("needs a model");
}
