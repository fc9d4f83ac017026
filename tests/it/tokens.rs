//! A provider's own headers, and tokens that expire during a run.

use std::collections::HashMap;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};

use crate::support::chat::*;
use crate::support::*;

/// Prints `token-0001`, `token-0002` and so on.
const NEXT_TOKEN: &str = "echo >> issued; printf token-%04d $(wc -l < issued)";
const RUN: &str = "run set.toml --trials 2 --parallelism 4 --out run";

/// Lets each token in 10 times. Its refusals quote the token, as some servers' do.
fn expiring(status: u16, token_of: fn(&Request) -> &str) -> impl Fn(&Request) -> Response {
    let uses = Mutex::new(HashMap::<String, usize>::new());
    move |request| {
        let token = token_of(request);
        let mut uses = uses.lock().unwrap();
        let used = uses.entry(token.to_owned()).or_default();
        *used += 1;
        if !token.contains("token-") || *used > 10 {
            return Response::json(status, json!({"message": format!("{token} has expired")}));
        }
        match request.turn() {
            _ if !request.has_tools() => verdict(true),
            1 => calculate("6*7"),
            _ => submit(&format!("42, says {token}")),
        }
    }
}

fn bearer(request: &Request) -> &str {
    request.header("authorization")
}

fn twenty_episodes(sandbox: &Sandbox, model: &str) -> Output {
    sandbox
        .questions((0..10).map(|nth| format!("Q{nth}")))
        .run(&format!("{RUN} --model {model} --judge {model}"))
}

#[track_caller]
fn assert_loses_no_episode(sandbox: &Sandbox, model: &str) {
    twenty_episodes(sandbox, model).exits(0);
    let episodes = sandbox.model("run")["episodes"].take();
    assert_eq!(each(&episodes, "partial_credit"), json!(vec![1.0; 20]));
    assert_eq!(each(&episodes, "turns"), json!(vec![2; 20]));
    sandbox.assert_stores_none("run", &["token-0"]);
}

fn with_command(provider: &str, server: &Server, command: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    let entry = format!("base_url = {:?}\nkey_command = {command:?}", server.url);
    sandbox.write("tickmark.toml", format!("[providers.{provider}]\n{entry}"));
    sandbox
}

#[test]
fn a_run_outlives_the_tokens_of_a_key_command() {
    let server = Server::start(expiring(401, bearer));
    let sandbox = with_command("inhouse", &server, NEXT_TOKEN);
    assert_loses_no_episode(&sandbox, "inhouse/big");
    // Requests that are refused together share one renewal.
    assert!(sandbox.read("issued").len() <= server.count() / 10 + 1);
}

#[test]
fn a_run_outlives_its_aws_session() {
    let server = Server::start(expiring(403, |sent| sent.header("x-amz-security-token")));
    let keys = r#"{"Version": 1, "AccessKeyId": "AKID1", "SecretAccessKey": "s3cret-key", "SessionToken": "%s"}"#;
    let command = format!("printf '{keys}' $({NEXT_TOKEN})");
    let sandbox = with_command("bedrock", &server, &command).env("AWS_REGION", "us-east-1");
    assert_loses_no_episode(&sandbox, "bedrock/qwen.qwen3");
}

#[test]
fn a_run_outlives_googles_tokens_and_an_outage_of_its_token_service() {
    let asked = AtomicUsize::new(0);
    let google = Server::start(move |_| match asked.fetch_add(1, Ordering::Relaxed) {
        2 => Response::status(503, "try later"),
        nth => Response::json(
            200,
            json!({"access_token": format!("token-{nth:04}"), "expires_in": 3599}),
        ),
    });
    let server = Server::start(expiring(401, bearer));
    let sandbox = Sandbox::new()
        .env("GOOGLE_VERTEX_BASE_URL", &server.url)
        .env("GOOGLE_CLOUD_PROJECT", "acme");
    let login = json!({"type": "authorized_user", "client_id": "id", "client_secret": "secret", "refresh_token": "refresh", "token_uri": google.url});
    sandbox.write(
        ".config/gcloud/application_default_credentials.json",
        login.to_string(),
    );
    assert_loses_no_episode(&sandbox, "vertex/meta/llama-5");
}

#[test]
fn a_key_command_that_cannot_work_stops_the_run_and_scores_nothing() {
    for (command, cause) in [
        (
            "echo Please run az login >&2; exit 1",
            "Please run az login",
        ),
        ("echo two words", "did not print a token"),
        ("echo refused-always", "key_command"),
    ] {
        let server = Server::start(expiring(401, bearer));
        let sandbox = with_command("inhouse", &server, command);
        let output = twenty_episodes(&sandbox, "inhouse/big").says(cause);
        assert_ne!(output.code, 0);
        assert_eq!(sandbox.model("run")["partial_credit"]["mean"], Value::Null);
        assert!(server.count() <= 4, "{command}");
    }
}

#[test]
fn headers_are_sent_and_kept_secret() {
    let server = Server::start(|request| {
        let headers = ["x-gateway", "x-desk", "api-key"].map(|name| request.header(name));
        submit(&format!("I saw {headers:?}"))
    });
    let sandbox = Sandbox::new()
        .env("INHOUSE_BASE_URL", &server.url)
        .env("INHOUSE_API_KEY", "key-12345678")
        .env("GATE", "gate-12345678");
    let entry = "[providers.inhouse]\nkey_header = 'api-key'\n\
                 headers = { X-Gateway = 'Bearer ${GATE}', X-Desk = 'desk-12345678' }";
    let line = "run --questions Q --model inhouse/big --trials 1 --out run";
    sandbox.write("tickmark.toml", entry).run(line).exits(0);
    let sent = &server.requests()[0];
    assert_eq!(
        ["x-gateway", "x-desk", "api-key", "authorization"].map(|name| sent.header(name)),
        ["Bearer gate-12345678", "desk-12345678", "key-12345678", ""]
    );
    sandbox.assert_stores_none("run", &["12345678"]);

    for (broken, cause) in [
        (entry.replace("GATE", "UNSET"), "needs UNSET"),
        (entry.replace("' }", " }"), "tickmark.toml"),
    ] {
        sandbox.write("tickmark.toml", broken);
        let output = sandbox.run(&format!("{line}2")).exits(2).says(cause);
        assert!(!output.err.contains("12345678"), "{}", output.err);
    }
}
