//! Outside agents, and the tools over MCP.

use crate::support::chat::*;
use crate::support::*;

/// Runs a shell script as the agent.
fn scripted(script: &str, options: &str) -> (Sandbox, Value) {
    let sandbox = Sandbox::with(&serving(|_| Response::Reset));
    sandbox
        .write("agent.sh", script)
        .questions(["What is $(touch pwned); `id` \"worth\"?"]);
    sandbox
        .run(&format!(
            "run set.toml --agent 'mine=sh agent.sh' {JURY} --trials 1 --out run {options}"
        ))
        .exits(0);
    let model = sandbox.model("run");
    (sandbox, model)
}

#[test]
fn the_question_arrives_as_data_without_its_rubric_and_the_output_is_the_answer() {
    let (sandbox, model) = scripted("env > seen; cat; echo; echo \"$TICKMARK_QUESTION\"", "");
    let question = "What is $(touch pwned); `id` \"worth\"?";
    assert_eq!(
        sandbox.events("run").last().unwrap()["answer"],
        format!("{question}\n{question}")
    );
    assert!(!sandbox.path("pwned").exists() && !sandbox.read("seen").contains("Is right"));
    assert_eq!(
        json!([
            model["partial_credit"]["mean"],
            model["cost_usd"],
            model["tokens"]["input"]
        ]),
        json!([1.0, null, null])
    );
    sandbox.run("replay run").exits(0).says("only copied");
}

#[test]
fn an_agent_can_report_what_it_used() {
    let (_, model) = scripted(
        r#"echo '{"input_tokens": 70, "output_tokens": 5, "cost_usd": 0.25}' > "$TICKMARK_USAGE_FILE"; echo Done"#,
        "",
    );
    assert_eq!(
        json!([
            model["tokens"]["input"],
            model["tokens"]["output"],
            model["cost_usd"]
        ]),
        json!([70, 5, 0.25])
    );
}

#[test]
fn a_crash_scores_zero_and_keeps_its_standard_error() {
    let episode =
        scripted("echo partial; echo 'KeyError: oops' >&2; exit 3", "").1["episodes"][0].take();
    assert!(
        episode["reason"] == "crashed"
            && episode["partial_credit"] == 0.0
            && episode["detail"]
                .as_str()
                .unwrap()
                .contains("KeyError: oops")
    );
    Sandbox::new()
        .run("run --questions Q --agent mine=no-such-program")
        .exits(2)
        .says("was not found");
}

#[test]
fn exit_status_75_is_retried_and_then_left_unscored_for_resume() {
    let sandbox = Sandbox::with(&serving(|_| Response::Reset));
    let script = r#"echo "$TICKMARK_QUESTION_ID $TICKMARK_TRIAL" >> attempts
        [ -e up ] || { echo 'HTTP 503' >&2; exit 75; }
        echo '{"cost_usd": 0.25}' > "$TICKMARK_USAGE_FILE"; echo Done"#;
    sandbox
        .write("agent.sh", script)
        .questions(["Q"])
        .run(&format!(
            "run set.toml --agent 'mine=sh agent.sh' {JURY} --trials 1 --retries 2 --out run"
        ))
        .exits(1)
        .says("exit status 75: HTTP 503");
    assert_eq!(sandbox.read("attempts"), "q001 1\n".repeat(3));
    assert_eq!(sandbox.model("run")["partial_credit"]["mean"], Value::Null);

    sandbox.write("up", "").run("resume run").exits(0);
    let model = sandbox.model("run");
    assert_eq!(
        json!([
            model["partial_credit"]["mean"],
            model["retries"],
            model["cost_usd"]
        ]),
        json!([1.0, 2, 0.25])
    );
}

#[test]
fn the_time_limit_ends_the_whole_process_group() {
    let (sandbox, model) = scripted("mkfifo alive; sleep 900 3<>alive & wait", "--max-time 2");
    assert_eq!(model["episodes"][0]["reason"], "time");
    until(|| has_died(&sandbox));
}

#[test]
fn an_agent_does_not_outlive_a_killed_run() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "agent.sh",
        "mkfifo alive; exec 3<>alive; sleep 900 & sleep 1; touch started; wait",
    );
    let mut run = sandbox.spawn("run --questions Q --agent 'mine=sh agent.sh' --out run");
    until(|| sandbox.path("started").exists());
    assert!(!has_died(&sandbox));
    run.signal(rustix::process::Signal::KILL);
    until(|| has_died(&sandbox));
}

/// Children that leave the agent's group, its session, its environment and their parent. Each holds
/// the pipe `alive` open.
const ESCAPING: &str = r#"
mkfifo alive; exec 3<>alive
echo "$TMPDIR" > temporary; mkdir "$TMPDIR/locked"; touch "$TMPDIR/locked/file"; chmod 500 "$TMPDIR/locked"
timeout 90 sh -c 'touch one; exec sleep 90' &
setsid sh -c 'trap "" TERM HUP; timeout 90 setsid sh -c "touch two; exec sleep 90"' &
(env -i PATH="$PATH" setsid sh -c 'touch three; exec sleep 90' &)
until [ -e one ] && [ -e two ] && [ -e three ]; do sleep 0.01; done
touch started
"#;

fn has_left_nothing(sandbox: &Sandbox) -> bool {
    has_died(sandbox) && !std::path::Path::new(sandbox.read("temporary").trim()).exists()
}

#[test]
#[cfg(target_os = "linux")]
fn nothing_that_an_agent_started_outlives_its_episode() {
    for (last_line, options, reason) in [
        ("echo Done", "", Value::Null),
        ("kill -s KILL 0", "", json!("crashed")),
        ("wait", "--max-time 3", json!("time")),
    ] {
        let (sandbox, model) = scripted(&format!("{ESCAPING}{last_line}"), options);
        assert_eq!(model["episodes"][0]["reason"], reason);
        assert!(has_left_nothing(&sandbox), "{last_line}");
    }
}

#[test]
#[cfg(target_os = "linux")]
fn stopping_a_run_ends_its_agents_descendants_and_no_others() {
    let start = || {
        let sandbox = Sandbox::new();
        sandbox.write("agent.sh", format!("{ESCAPING}wait"));
        let run = sandbox.spawn("run --questions Q --agent 'mine=sh agent.sh' --out run");
        until(|| sandbox.path("started").exists());
        (sandbox, run)
    };
    let (other, mut other_run) = start();
    let (sandbox, mut run) = start();
    run.signal(rustix::process::Signal::KILL);
    until(|| has_left_nothing(&sandbox));
    assert!(!has_died(&other));
    until(|| {
        other_run.signal(rustix::process::Signal::INT);
        other_run.has_ended()
    });
    until(|| has_left_nothing(&other));
}

#[test]
fn long_output_keeps_its_end() {
    let sandbox = Sandbox::new();
    sandbox
        .write(
            "agent.sh",
            "yes 'still thinking' | head -c 9000000; echo; echo 'It is $42.'",
        )
        .run("run --questions Q --agent 'mine=sh agent.sh' --out run")
        .exits(0);
    let end = sandbox.events("run").pop().unwrap();
    let answer = end["answer"].as_str().unwrap();
    assert!(answer.starts_with("[Earlier output was dropped.]\n"));
    assert!(answer.ends_with("still thinking\n\nIt is $42.") && answer.len() < (8 << 20) + 100);
}

#[test]
fn a_usage_file_that_is_not_one_leaves_the_cost_unknown() {
    for make in [
        "mkfifo",
        "mkdir",
        "ln -s /dev/zero",
        "mkfifo pipe; ln -s \"$PWD/pipe\"",
        "truncate -s 2M",
        r#"echo '{"input": 1e300, "output": 1e300, "cost_usd": 1e308}' >"#,
    ] {
        let (_, model) = scripted(&format!("{make} \"$TICKMARK_USAGE_FILE\"; echo Done"), "");
        assert_eq!(model["partial_credit"]["mean"], 1.0, "{make}");
        assert_eq!(model["cost_usd"], Value::Null, "{make}");
    }
}

#[test]
fn an_agent_that_the_machine_failed_is_unscored_until_resumed() {
    for (complaint, cause) in [
        ("OSError: [Errno 28] No space left on device", "disk space"),
        ("Error: spawn EMFILE", "file descriptors"),
        ("sh: 1: Cannot fork", "processes"),
    ] {
        let sandbox = Sandbox::with(&serving(|_| Response::Reset));
        let script = format!("[ -e freed ] && exec echo Done; echo '{complaint}' >&2; exit 1");
        sandbox.write("agent.sh", script).questions(["Q?"]);
        let run = format!("run set.toml --agent 'mine=sh agent.sh' {JURY} --trials 1 --out run");
        sandbox.run(&run).exits(1);
        let end = sandbox.events("run").pop().unwrap();
        let message = end["message"].as_str().unwrap();
        assert!(message.contains(&format!("ran out of {cause}")) && message.contains(complaint));
        sandbox.write("freed", "").run("resume run").exits(0);
        assert_eq!(sandbox.model("run")["partial_credit"]["mean"], 1.0);
    }
}

#[test]
fn a_program_that_cannot_start_is_unscored() {
    let sandbox = Sandbox::new();
    sandbox.write("agent", "#!/no/such/interpreter\n");
    let executable = std::os::unix::fs::PermissionsExt::from_mode(0o755);
    std::fs::set_permissions(sandbox.path("agent"), executable).unwrap();
    sandbox
        .run("run --questions Q --agent mine=./agent --out run")
        .exits(1)
        .says("./agent cannot be run");
    let (_, model) = scripted("no-such-command", "");
    assert_eq!(model["episodes"][0]["reason"], "crashed");
}

/// Sends one message to an MCP address, and returns the whole response.
fn send(url: &str, method: &str, session: &str, message: Value) -> String {
    use std::io::{Read, Write};
    let (address, path) = url.trim_start_matches("http://").split_once('/').unwrap();
    let body = message.to_string();
    let mut stream = std::net::TcpStream::connect(address).unwrap();
    let request = format!(
        "{method} /{path} HTTP/1.1\r\nHost: {address}\r\nConnection: close\r\n{session}\
         Accept: application/json, text/event-stream\r\nContent-Type: application/json\r\n\
         Content-Length: {}\r\n\r\n{body}",
        body.len()
    );
    stream.write_all(request.as_bytes()).unwrap();
    let mut response = String::new();
    stream.read_to_string(&mut response).unwrap();
    response
}

/// Opens a session, and returns the header line that names it.
fn open_session(url: &str) -> String {
    let client = json!({"name": "test", "version": "1"});
    let params = json!({"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": client});
    let hello = json!({"jsonrpc": "2.0", "id": 0, "method": "initialize", "params": params});
    let response = send(url, "POST", "", hello);
    let mut lines = response.split_inclusive('\n');
    let session = lines
        .find(|line| line.starts_with("mcp-session-id"))
        .unwrap();
    let ready = json!({"jsonrpc": "2.0", "method": "notifications/initialized"});
    send(url, "POST", session, ready);
    session.to_owned()
}

fn call(url: &str, session: &str, name: &str, arguments: Value) -> String {
    let params = json!({"name": name, "arguments": arguments});
    let message = json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params});
    send(url, "POST", session, message)
}

#[test]
fn no_key_that_an_agent_sends_is_stored() {
    let key = "sk-Zebra/0123456789";
    let sandbox = Sandbox::new().env("ACME_API_KEY", key);
    sandbox.write(
        "agent.sh",
        r#"echo "{\"input\": \"$ACME_API_KEY\"}" > "$TICKMARK_USAGE_FILE"
        echo "$TICKMARK_MCP_URL" > part; mv part url; until [ -e done ]; do sleep 0.01; done"#,
    );
    let run = sandbox.spawn("run --questions Q --agent 'mine=sh agent.sh' --out run");
    until(|| sandbox.path("url").exists());
    let url = sandbox.read("url").trim().to_owned();
    let session = open_session(&url);
    let escaped = format!("corpus://a?key={}", key.replace('/', "%2F"));
    for (name, arguments) in [
        (key, json!({key: [{"deep": key}]})),
        ("calculator", json!({"expression": key})),
        ("parse_html_page", json!({"url": escaped, "key": key})),
        (
            "submit_final_result",
            json!({"final_result": format!("It is {key}.")}),
        ),
    ] {
        call(&url, &session, name, arguments);
    }
    sandbox.write("done", "");
    let output = run.wait().exits(0).says("cannot be read");
    assert!(!output.out.contains("Zebra") && !output.err.contains("Zebra"));
    assert_eq!(
        sandbox.events("run").pop().unwrap()["answer"],
        "It is [hidden]."
    );
    for file in sandbox.files("run") {
        assert!(!String::from_utf8_lossy(&std::fs::read(file).unwrap()).contains("Zebra"));
    }
}

#[test]
fn a_key_that_the_cut_divides_is_not_stored() {
    let sandbox = Sandbox::new().env("ACME_API_KEY", "sk-0123456789ZZZZZZZZZZZZZZZZZZZZZZ");
    sandbox.write(
        "agent.sh",
        "yes $ACME_API_KEY | head -n 999 | tr -d '\\n' >&2; seq 900 >&2; exit 1",
    );
    sandbox.run("run --questions Q --agent 'mine=sh agent.sh' --out run");
    let end = sandbox.events("run").pop().unwrap().to_string();
    assert!(end.contains("899\\n900") && !end.contains("ZZ"), "{end}");
}

#[test]
fn the_server_says_what_it_dropped_and_frees_a_closed_session() {
    let sandbox = Sandbox::new();
    sandbox.write("c/acme.htm", FILING);
    let mut server = sandbox.spawn("mcp --http 0 --corpus c");
    let url = server.first_line();
    let session = open_session(&url);
    let store = |key: &str| {
        let arguments = json!({"url": "corpus://acme.htm", "key": key});
        call(&url, &session, "parse_html_page", arguments)
    };
    for number in 0..500 {
        assert!(!store(&format!("k{number}")).contains("Dropped"));
    }
    assert!(store("last").contains("Dropped to make room for your newer documents: k0."));

    // Another session reaches these documents by giving their workspace.
    let other = open_session(&url);
    let workspace = session.split_once(':').unwrap().1.trim();
    let read = |prompt: &str| {
        let arguments = json!({"prompt": prompt, "workspace": workspace});
        call(&url, &other, "retrieve_information", arguments)
    };
    assert!(read("{{k0}}").contains("store it again"));
    assert!(read("{{k1}}").contains("48,213"));
    send(&url, "DELETE", &session, Value::Null);
    assert!(read("{{k1}}").contains("Nothing is stored yet"));
}

/// Opening a pipe to write, without blocking, fails once nobody has it open to read.
fn has_died(sandbox: &Sandbox) -> bool {
    let flags = rustix::fs::OFlags::WRONLY | rustix::fs::OFlags::NONBLOCK;
    rustix::fs::open(sandbox.path("alive"), flags, rustix::fs::Mode::empty()).err()
        == Some(rustix::io::Errno::NXIO)
}

#[test]
#[ignore = "needs Python"]
fn the_official_client_calls_every_tool_over_both_transports_and_generations() {
    let sandbox = Sandbox::new();
    let corpus = project("questions/starter/corpus").display().to_string();
    let mut server = sandbox.spawn(&format!(
        "mcp --http 0 --corpus {corpus} --as-of 2025-01-01"
    ));
    let url = server.first_line();
    sandbox
        .python("mcp_client.py", &[&url, &corpus])
        .says("4 clients passed");
    let address = url.trim_start_matches("http://").trim_end_matches("/mcp");
    assert!(get(address, "/mcp", "evil.example").starts_with("HTTP/1.1 403"));
}

#[test]
#[ignore = "needs Python"]
fn the_example_agent_completes_a_graded_run() {
    let sandbox = Sandbox::with(&serving(|request| {
        let calls = match request.turn() {
            1 => vec![
                (
                    "parse_html_page",
                    json!({"url": "corpus://acme.htm", "key": "a"}),
                ),
                (
                    "retrieve_information",
                    json!({"prompt": "Net sales? {{a}}"}),
                ),
            ],
            _ => vec![(
                "submit_final_result",
                json!({"final_result": "Net sales were $48,213 million."}),
            )],
        };
        let calls: Value = calls.iter().map(|(name, arguments)| json!({"id": name, "type": "function", "function": {"name": name, "arguments": arguments.to_string()}})).collect();
        Response::json(
            200,
            json!({"choices": [{"message": {"role": "assistant", "tool_calls": calls}}], "usage": {"prompt_tokens": 100, "completion_tokens": 10}}),
        )
    }));
    let agent = format!(
        "mine={} {} any-model",
        python(),
        project("examples/agent.py").display()
    );
    sandbox
        .write("c/acme.htm", FILING)
        .questions(["Net sales?"])
        .run(&format!(
            "run set.toml --agent '{agent}' {JURY} --corpus c --trials 2 --out run"
        ))
        .exits(0);
    let model = sandbox.model("run");
    assert_eq!(
        json!([
            model["partial_credit"]["mean"],
            model["tokens"]["input"],
            model["audit"]["grounded"]
        ]),
        json!([1.0, 400, 1.0]),
        "{model}"
    );
    assert_eq!(
        model["tool_calls"],
        json!({"parse_html_page": 2, "retrieve_information": 2, "submit_final_result": 2})
    );
}
