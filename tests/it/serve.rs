//! `tickmark serve`: a question set as an environment for training.

use std::net::TcpStream;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use rustix::process::Signal;
use tokio_tungstenite::tungstenite::client::IntoClientRequest;
use tokio_tungstenite::tungstenite::{self, Message, WebSocket};

use crate::support::chat::*;
use crate::support::*;

const SET: &str = "id,question,check,dealbreaker,answer
sales,What were Acme's net sales in 2024?,\"Net sales were $48,213 million\",yes,A hidden gold answer
sales,,\"Operating income was $7,342 million\",,
sum,What is two and three dollars?,The sum is $5,,
open,A question without a rubric,,,
";
const TOKEN: &str = "trainer-token-0123456789";

struct Served {
    process: Running,
    address: String,
}

struct Client {
    socket: WebSocket<TcpStream>,
    /// All that the server has sent.
    heard: String,
}

impl Served {
    fn start(sandbox: &Sandbox, options: &str) -> Self {
        sandbox
            .write("set.csv", SET)
            .write("corpus/acme.htm", FILING);
        Self::of(sandbox, &format!("set.csv --corpus corpus {options}"))
    }

    fn of(sandbox: &Sandbox, arguments: &str) -> Self {
        let mut process = sandbox.spawn(&format!("serve {arguments} --port 0 --out run"));
        let Some(address) = process
            .first_line()
            .strip_prefix("http://")
            .map(str::to_owned)
        else {
            panic!("{}", process.wait().err);
        };
        Self { process, address }
    }

    /// The status, if the server refuses.
    fn connect_with(&self, headers: &[(&'static str, &str)]) -> Result<Client, u16> {
        let mut request = format!("ws://{}/ws", self.address)
            .into_client_request()
            .unwrap();
        for (name, value) in headers {
            request.headers_mut().insert(*name, value.parse().unwrap());
        }
        match tungstenite::client(request, TcpStream::connect(&self.address).unwrap()) {
            Ok((socket, _)) => Ok(Client {
                socket,
                heard: String::new(),
            }),
            Err(tungstenite::HandshakeError::Failure(tungstenite::Error::Http(response))) => {
                Err(response.status().as_u16())
            }
            Err(error) => panic!("{error}"),
        }
    }

    fn connect(&self) -> Client {
        self.connect_with(&[]).unwrap()
    }

    fn stop(mut self) -> Output {
        self.process.signal(Signal::INT);
        self.process.wait().exits(0)
    }
}

impl Client {
    fn send(&mut self, kind: &str, data: Value) {
        let message = json!({"type": kind, "data": data}).to_string();
        self.socket.send(Message::text(message)).unwrap();
    }

    /// The next message's data.
    fn read(&mut self) -> Value {
        let text = self.socket.read().unwrap().into_text().unwrap();
        self.heard += &text;
        serde_json::from_str::<Value>(&text).unwrap()["data"].take()
    }

    fn ask(&mut self, kind: &str, data: Value) -> Value {
        self.send(kind, data);
        self.read()
    }

    fn call(&mut self, tool: &str, arguments: Value) -> Value {
        self.ask(
            "step",
            json!({"type": "call_tool", "tool_name": tool, "arguments": arguments}),
        )
    }

    fn play(&mut self, id: &str, answer: &str) -> Value {
        self.ask("reset", json!({"id": id}));
        self.call("submit_final_result", json!({"final_result": answer}))
    }
}

#[test]
fn rewards_are_the_reports_scores_and_the_rubric_stays_behind() {
    let sandbox = Sandbox::new();
    let served = Served::start(&sandbox, "--judge builtin/numeric --as-of 2025-03-01");
    let mut client = served.connect();
    let start = client.ask("reset", json!({"seed": 2}))["observation"].take();
    assert_eq!(start["question"], "What were Acme's net sales in 2024?");
    assert!(start["system_prompt"].to_string().contains("2025-03-01"));
    assert_eq!(start["tools"][4]["name"], "calculator");
    let stored = client.call(
        "parse_html_page",
        json!({"url": "corpus://acme.htm", "key": "acme"}),
    );
    assert_eq!(
        json!([stored["reward"], stored["done"]]),
        json!([null, false])
    );
    assert_eq!(
        client.call("calculator", json!("{not JSON"))["observation"]["is_error"],
        true
    );
    let answer = "Net sales were $48,213 million, and operating income was $1,000 million.";
    let end = client.call("submit_final_result", json!({"final_result": answer}));
    assert_eq!(json!([end["reward"], end["done"]]), json!([0.5, true]));
    assert_eq!(
        client.call("calculator", json!({}))["code"],
        "SESSION_ERROR"
    );
    for secret in ["7,342", "48,213", "hidden gold"] {
        assert!(!client.heard.contains(secret), "{}", client.heard);
    }
    let rewards = ["$5", "$9", "$5"]
        .map(|answer| client.play("sum", &format!("The sum is {answer}"))["reward"].take());
    assert_eq!(rewards, [1.0, 0.0, 1.0]);
    // A question that is only looked at leaves no episode.
    assert_eq!(client.ask("reset", json!({}))["observation"]["id"], "sales");
    served
        .stop()
        .says("1 question will not be served")
        .says("4 rollouts had a reward");

    sandbox
        .run("report run")
        .exits(0)
        .says("4 rollouts, on 2 of the 2 questions");
    let model = sandbox.model("run");
    assert_eq!(
        each(&model["episodes"], "partial_credit"),
        json!([0.5, 1.0, 0.0, 1.0])
    );
    assert_close(&model["partial_credit"]["mean"], (0.5 + 2.0 / 3.0) / 2.0);
    assert_eq!(model["audit"]["episodes"], 4);
    sandbox
        .run("show run sum --trial 3")
        .exits(0)
        .says("The sum is $5");
    sandbox.run("replay run --out again").exits(0);
    assert_eq!(sandbox.model("again")["episodes"], model["episodes"]);
    sandbox
        .run("export run --format chat --min-score 1 --out data")
        .exits(0)
        .says("2 examples");
    sandbox
        .run("extend run --trials 9")
        .exits(2)
        .says("played elsewhere");
}

#[test]
fn a_jurys_outage_is_an_error_and_resume_grades_the_answer() {
    let is_up = Arc::new(AtomicBool::new(false));
    let seen_up = is_up.clone();
    let judge = Server::start(move |request| {
        if seen_up.load(Ordering::Relaxed) {
            return verdict(true);
        }
        Response::status(503, request.text.rsplit("The sum is").next().unwrap())
    });
    let sandbox = Sandbox::with(&judge);
    let served = Served::start(&sandbox, "--judge vllm/judge0 --retries 0");
    let mut client = served.connect();
    let end = client.play("sum", "Five dollars");
    assert_eq!(
        json!([end["code"], end["reward"]]),
        json!(["EXECUTION_ERROR", null])
    );
    assert!(!client.heard.contains("$5"));
    served.stop().says("the judge vllm/judge0 gave no vote");
    assert_eq!(sandbox.model("run")["partial_credit"]["mean"], Value::Null);

    is_up.store(true, Ordering::Relaxed);
    sandbox.run("resume run").exits(0);
    assert_eq!(sandbox.model("run")["partial_credit"]["mean"], 1.0);
}

#[test]
fn pings_are_answered_while_the_jury_sits() {
    let may_vote = Arc::new(AtomicBool::new(false));
    let seen = may_vote.clone();
    let judge = Server::start(move |_| {
        until(|| seen.load(Ordering::Relaxed));
        verdict(true)
    });
    let sandbox = Sandbox::with(&judge);
    let served = Served::start(&sandbox, "--judge vllm/judge0");
    let mut client = served.connect();
    client.ask("reset", json!({"id": "sum"}));
    client.send("step", json!({"type": "answer", "text": "Five dollars"}));
    until(|| judge.count() == 1);
    client.socket.send(Message::Ping("there?".into())).unwrap();
    assert!(client.socket.read().unwrap().is_pong());
    may_vote.store(true, Ordering::Relaxed);
    assert_eq!(client.read()["reward"], 1.0);
}

#[test]
fn a_limit_scores_zero_and_a_rollout_that_is_left_is_unscored() {
    let sandbox = Sandbox::new();
    let served = Served::start(&sandbox, "--judge builtin/numeric --max-turns 2");
    let mut client = served.connect();
    let sum = json!({"expression": "2+3"});
    client.ask("reset", json!({"id": "sum"}));
    client.call("calculator", sum.clone());
    let end = client.call("no_such_tool", json!({}));
    assert_eq!(
        json!([end["reward"], end["observation"]["limit"]]),
        json!([0.0, "turns"])
    );
    client.ask("reset", json!({"id": "sum"}));
    assert_eq!(
        client.ask("step", json!({"type": "answer", "text": ""}))["reward"],
        0.0
    );
    // One is left by a reset, and one by the server's end.
    for _ in 0..2 {
        client.ask("reset", json!({"id": "sum"}));
        client.call("calculator", sum.clone());
    }
    served.stop();
    let episodes = sandbox.model("run")["episodes"].take();
    assert_eq!(
        each(&episodes, "status"),
        json!(["limit", "limit", "error", "error"])
    );
    assert_eq!(
        each(&episodes, "partial_credit"),
        json!([0.0, 0.0, null, null])
    );
}

#[test]
fn bad_messages_are_refused_and_the_connection_goes_on() {
    let sandbox = Sandbox::new();
    let served = Served::start(&sandbox, "--judge builtin/numeric --parallelism 1");
    let mut client = served.connect();
    client.socket.send(Message::text("{")).unwrap();
    assert_eq!(client.read()["code"], "INVALID_JSON");
    assert_eq!(client.ask("dance", json!({}))["code"], "UNKNOWN_TYPE");
    assert_eq!(
        client.ask("reset", json!({"id": "open"}))["code"],
        "VALIDATION_ERROR"
    );
    assert_eq!(
        client.ask("step", json!({"type": "call_tool"}))["code"],
        "VALIDATION_ERROR"
    );
    assert_eq!(
        client.call("calculator", json!({}))["code"],
        "SESSION_ERROR"
    );
    assert_eq!(
        served.connect().ask("reset", json!({}))["code"],
        "CAPACITY_REACHED"
    );
    let tools = client.ask("step", json!({"type": "list_tools"}));
    assert_eq!(tools["observation"]["tools"].as_array().unwrap().len(), 7);
    served.stop();
    for command in ["report run", "report run --html run.html", "audit run"] {
        sandbox.run(command).exits(0);
    }
}

#[test]
fn web_pages_are_kept_out_and_other_machines_need_a_token() {
    let sandbox = Sandbox::new();
    let served = Served::start(&sandbox, "--judge builtin/numeric");
    assert_eq!(
        served
            .connect_with(&[("origin", "https://page.example")])
            .err(),
        Some(403)
    );
    assert_eq!(
        served.connect_with(&[("host", "page.example")]).err(),
        Some(403)
    );
    assert!(get(&served.address, "/metadata", "localhost").contains(r#"["sales","sum"]"#));
    sandbox
        .run("serve set.csv --host 0.0.0.0 --port 0")
        .exits(2)
        .says("TICKMARK_SERVE_TOKEN");

    let sandbox = Sandbox::new().env("TICKMARK_SERVE_TOKEN", TOKEN);
    let served = Served::start(&sandbox, "--judge builtin/numeric");
    assert_eq!(served.connect_with(&[]).err(), Some(401));
    assert_eq!(
        served
            .connect_with(&[("authorization", "Bearer guess")])
            .err(),
        Some(401)
    );
    assert!(get(&served.address, "/metadata", "localhost").starts_with("HTTP/1.1 401"));
    assert!(get(&served.address, "/health", "localhost").contains("healthy"));
    let bearer = format!("Bearer {TOKEN}");
    let mut client = served
        .connect_with(&[("authorization", &bearer), ("host", "trainer.example")])
        .unwrap();
    assert_eq!(
        client.play("sum", &format!("The sum is $5. {TOKEN}"))["reward"],
        1.0
    );
    sandbox.assert_stores_none("run", &[TOKEN]);
}

#[test]
#[ignore = "needs Python and ../shared"]
fn the_openenv_client_plays_generated_questions_and_its_rewards_equal_the_reports() {
    let sandbox = Sandbox::new().env("TICKMARK_SERVE_TOKEN", TOKEN);
    let facts = shared("data/companyfacts/CIK0000320193.json.gz");
    let generated = sandbox
        .run(&format!(
            "generate --facts {facts} --count 12 --seed 1 --as-of 2025-12-31 --out set.toml --json"
        ))
        .exits(0);
    sandbox
        .write("questions.json", generated.out)
        .write("corpus/acme.htm", FILING);
    let served = Served::of(&sandbox, "set.toml --corpus corpus --judge builtin/numeric");
    let url = format!("http://{}", served.address);
    // Its dependencies need an older MCP SDK than the other tests do.
    let python = std::env::var("TICKMARK_TEST_OPENENV_PYTHON")
        .expect("set TICKMARK_TEST_OPENENV_PYTHON to a Python with openenv");
    let mut client = sandbox.program(python);
    client
        .arg(project("tests/python/openenv_client.py"))
        .args([&url, TOKEN, "questions.json"]);
    let rollouts = Output::of(&mut client).exits(0).json();
    served.stop();

    let episodes = sandbox.model("run")["episodes"].take();
    assert_eq!(episodes.as_array().unwrap().len(), 36);
    for (index, rollout) in rollouts.as_array().unwrap().iter().enumerate() {
        let is_its = |episode: &&Value| {
            episode["question"] == rollout["question"] && episode["trial"] == rollout["trial"]
        };
        let episode = episodes.as_array().unwrap().iter().find(is_its).unwrap();
        assert_eq!(rollout["reward"], episode["partial_credit"]);
        assert_eq!(rollout["reward"], f64::from(index % 3 == 0), "{rollout}");
    }
}
