//! Azure, Bedrock and Vertex, beside what their own SDKs send.

use std::collections::BTreeMap;

use base64::Engine;

use crate::support::vendors::*;
use crate::support::*;

/// A model, the client in `cloud_sdks.py` that reaches it, and the variables that both read. `@` is the server.
type Case = (&'static str, &'static str, &'static str);

const AWS_KEYS: [&str; 3] = [
    "AKIDEXAMPLE0001",
    "secret/EXAMPLE+0002",
    "session-example-0003",
];

#[rustfmt::skip]
const CASES: [Case; 15] = [
    ("azure/gpt-6.1-sol", "azure responses", "AZURE_OPENAI_ENDPOINT=@ AZURE_OPENAI_API_KEY"),
    ("azure/DeepSeek-V4", "azure chat", "AZURE_OPENAI_ENDPOINT=@ AZURE_OPENAI_API_KEY"),
    ("azure/research", "azure dated", "AZURE_OPENAI_ENDPOINT=@ AZURE_OPENAI_API_KEY OPENAI_API_VERSION=2024-10-21"),
    ("azure/research", "azure dated", "AZURE_OPENAI_ENDPOINT=@/ AZURE_OPENAI_AD_TOKEN OPENAI_API_VERSION=2025-04-01-preview"),
    ("azure/claude-sonnet-5-5", "foundry", "ANTHROPIC_FOUNDRY_BASE_URL=@/anthropic ANTHROPIC_FOUNDRY_API_KEY"),
    ("bedrock/anthropic.claude-opus-5-5", "bedrock messages", "ANTHROPIC_BEDROCK_MANTLE_BASE_URL=@/anthropic AWS_BEARER_TOKEN_BEDROCK"),
    ("bedrock/anthropic.claude-opus-5-5", "bedrock messages", "ANTHROPIC_BEDROCK_MANTLE_BASE_URL=@/anthropic AWS"),
    ("bedrock/openai.gpt-6.1-sol", "bedrock responses", "AWS_BEDROCK_BASE_URL=@/openai/v1 AWS_BEARER_TOKEN_BEDROCK"),
    ("bedrock/openai.gpt-6.1-sol", "bedrock responses", "AWS_BEDROCK_BASE_URL=@/openai/v1 AWS"),
    ("bedrock/deepseek.v4", "bedrock chat", "AWS_BEDROCK_BASE_URL=@/v1 AWS"),
    ("vertex/gemini-3.1-pro-preview", "vertex gemini", "GOOGLE_VERTEX_BASE_URL=@ GOOGLE_API_KEY"),
    ("vertex/gemini-3.1-pro-preview", "vertex gemini", "GOOGLE_VERTEX_BASE_URL=@ GOOGLE_CLOUD_PROJECT=acme GOOGLE_CLOUD_LOCATION=europe-west4 LOGIN"),
    ("vertex/claude-sonnet-5-5", "vertex messages", "ANTHROPIC_VERTEX_BASE_URL=@/v1 ANTHROPIC_VERTEX_PROJECT_ID=acme CLOUD_ML_REGION=us-east5 LOGIN"),
    ("vertex/claude-opus-5-5@20261101", "vertex messages", "ANTHROPIC_VERTEX_BASE_URL=@/v1 ANTHROPIC_VERTEX_PROJECT_ID=acme CLOUD_ML_REGION=global LOGIN"),
    ("vertex/gpt-6.1-sol", "vertex responses", "GOOGLE_VERTEX_BASE_URL=@ GOOGLE_CLOUD_PROJECT=acme GOOGLE_CLOUD_LOCATION=global LOGIN"),
];

/// A bare name holds the key. `AWS` stands for signing keys, and `LOGIN` for Google's credentials file.
fn variables(listed: &str, server: &Server) -> BTreeMap<String, String> {
    let pairs = listed.split(' ').flat_map(|word| match word {
        "AWS" => vec![
            ("AWS_ACCESS_KEY_ID", AWS_KEYS[0]),
            ("AWS_SECRET_ACCESS_KEY", AWS_KEYS[1]),
            ("AWS_SESSION_TOKEN", AWS_KEYS[2]),
            ("AWS_REGION", "eu-west-1"),
        ],
        "LOGIN" => vec![("GOOGLE_APPLICATION_CREDENTIALS", "login.json")],
        _ => vec![word.split_once('=').unwrap_or((word, KEY))],
    });
    pairs
        .map(|(name, value)| (name.to_owned(), value.replace('@', &server.url)))
        .collect()
}

/// Issues Google's tokens, and serves each protocol at any path.
fn cloud() -> Server {
    Server::start(|request| match request.path.as_str() {
        "/token" => Response::json(200, json!({"access_token": KEY, "expires_in": 3600})),
        _ => any_vendor(request),
    })
}

/// Runs and grades one episode, and gives its requests.
fn play(sandbox: &Sandbox, server: &Server, (model, _, listed): Case, run: &str) -> Vec<Request> {
    let before = server.count();
    let line = format!(
        "run set.toml --model {model} --judge {model} --tools calculator --reasoning-effort high \
         --trials 1 --retries 0 --out {run}"
    );
    let mut command = sandbox.questions(["Q"]).command(&line);
    Output::of(command.envs(variables(listed, server))).exits(0);
    server.requests().split_off(before)
}

fn first_to_model(requests: &[Request]) -> &Request {
    requests.iter().find(|sent| sent.path != "/token").unwrap()
}

#[test]
fn each_cloud_serves_an_agent_and_a_judge_and_no_secret_is_stored() {
    let server = cloud();
    let sandbox = Sandbox::new();
    let login = json!({"type": "authorized_user", "client_id": "id", "client_secret": "client-secret-1", "refresh_token": "refresh-token-2", "quota_project_id": "billed", "token_uri": format!("{}/token", server.url)});
    sandbox.write("login.json", login.to_string());
    for (index, case) in CASES.into_iter().enumerate() {
        let run = format!("runs/{index}");
        let requests = play(&sandbox, &server, case, &run);
        let model = sandbox.model(&run);
        assert_eq!(model["partial_credit"]["mean"], 1.0, "{case:?}");
        assert_eq!(model["tool_calls"]["calculator"], 4, "{case:?}");
        let billed_to = first_to_model(&requests).header("x-goog-user-project");
        assert_eq!(billed_to == "billed", case.2.ends_with("LOGIN"), "{case:?}");
    }
    sandbox.run("replay runs/12").exits(0);
    sandbox.assert_stores_none("runs", &[KEY, AWS_KEYS[1], AWS_KEYS[2], "refresh-token-2"]);
}

/// A request without what only names the client or the moment.
fn substance(request: &Request) -> Value {
    let incidental = regex::Regex::new(
        "^(accept.*|connection|content-length|user-agent|x-stainless-.*|x-goog-api-client|x-amz-content-sha256)$",
    )
    .unwrap();
    let moment = regex::Regex::new("[0-9]{8}(T[0-9]{6}Z)?|, SignedHeaders=.*").unwrap();
    let mut headers: BTreeMap<_, _> = request.headers.clone().into_iter().collect();
    headers.retain(|name, _| !incidental.is_match(name));
    if headers.contains_key("x-amz-date") {
        for name in ["x-amz-date", "authorization"] {
            headers.insert(
                name.into(),
                moment.replace_all(request.header(name), "").into(),
            );
        }
    }
    json!({"path": request.path, "headers": headers, "body": in_camel_case(&request.body)})
}

/// Google takes a field's name in either case, and its SDK sends some of each.
fn in_camel_case(body: &Value) -> Value {
    let mut text = body.to_string();
    for (snake, camel) in [
        ("parameters_json_schema", "parametersJsonSchema"),
        ("thinking_level", "thinkingLevel"),
        ("include_thoughts", "includeThoughts"),
    ] {
        text = text.replace(snake, camel);
    }
    serde_json::from_str(&text).unwrap()
}

/// The header and claims of a service account's assertion, with its lifetime in place of its times.
fn assertion(request: &Request) -> Value {
    let form: BTreeMap<_, _> = url::form_urlencoded::parse(request.text.as_bytes()).collect();
    let mut parts = form["assertion"].split('.').take(2).map(|part| {
        let part = base64::prelude::BASE64_URL_SAFE_NO_PAD
            .decode(part)
            .unwrap();
        serde_json::from_slice::<Value>(&part).unwrap()
    });
    let (header, mut claims) = (parts.next(), parts.next().unwrap());
    let lifetime = claims["exp"].take().as_i64().unwrap() - claims["iat"].take().as_i64().unwrap();
    json!([form["grant_type"], header, claims, lifetime])
}

#[test]
#[ignore = "needs Python"]
fn each_request_equals_what_the_vendors_own_sdk_sends() {
    let server = cloud();
    let sandbox = Sandbox::new();
    let token_url = format!("{}/token", server.url);
    let account = sandbox.python("cloud_sdks.py", &["account", &token_url]);
    sandbox.write("login.json", account.out);

    let mut ours = Vec::new();
    let mut orders = Vec::new();
    for (index, case @ (model, client, listed)) in CASES.into_iter().enumerate() {
        let requests = play(&sandbox, &server, case, &format!("runs/{index}"));
        let request = first_to_model(&requests).clone();
        // The SDK has to add for itself what is particular to the cloud.
        let mut body = request.body.clone();
        body.as_object_mut().unwrap().remove("anthropic_version");
        let model = model.split_once('/').unwrap().1;
        orders.push(json!({"client": client, "model": model, "body": body, "variables": variables(listed, &server)}));
        ours.push(request);
    }
    let before = server.count();
    sandbox.write("cases.json", json!(orders).to_string());
    sandbox.python("cloud_sdks.py", &["send", "cases.json"]);

    let (logins, theirs): (Vec<_>, Vec<_>) =
        (server.requests().split_off(before).into_iter()).partition(|sent| sent.path == "/token");
    assert_eq!(theirs.len(), CASES.len());
    for ((ours, theirs), case) in ours.iter().zip(&theirs).zip(CASES) {
        assert_eq!(substance(ours), substance(theirs), "{case:?}");
    }
    let requests = server.requests();
    let our_login = requests.iter().find(|sent| sent.path == "/token").unwrap();
    assert_eq!(assertion(our_login), assertion(&logins[0]));
    sandbox.write("assertion.txt", &our_login.text);
    sandbox.python("cloud_sdks.py", &["verify", "assertion.txt"]);
}

#[test]
#[ignore = "needs Python"]
fn a_signature_equals_botocores() {
    let server = cloud();
    let sandbox = Sandbox::new();
    sandbox.write(
        "tickmark.toml",
        "providers.bedrock.headers = { X-Team = 'rates   and credit' }",
    );
    let mut signed = Vec::new();
    for (model, service) in [
        ("bedrock/anthropic.claude-opus-5-5", "bedrock-mantle"),
        ("bedrock/us.anthropic.claude-opus-5-5-v1:0", "bedrock"),
    ] {
        let case = (model, "", "BEDROCK_BASE_URL=@/private%20link:1 AWS");
        for request in play(&sandbox, &server, case, service) {
            let url = format!("{}{}", server.url, request.path);
            signed.push(json!({"url": url, "headers": request.headers, "body": request.text, "keys": AWS_KEYS, "service": service, "region": "eu-west-1"}));
        }
    }
    let signed = json!(signed);
    sandbox.write("requests.json", signed.to_string());
    let botocores = sandbox.python("cloud_sdks.py", &["sign", "requests.json"]);
    assert_eq!(
        each(&each(&signed, "headers"), "authorization"),
        botocores.json()
    );
}

#[test]
fn a_provider_of_the_users_own_may_have_a_clouds_name() {
    let server = cloud();
    let case = (
        "azure/gpt-6.1-sol",
        "",
        "AZURE_BASE_URL=@/openai/v1 AZURE_API_KEY",
    );
    let requests = play(&Sandbox::new(), &server, case, "run");
    assert_eq!(requests[0].path, "/openai/v1/chat/completions");
}

#[test]
fn what_a_cloud_lacks_is_named_before_any_request() {
    let server = cloud();
    #[rustfmt::skip]
    let cases = [
        ("azure/gpt-6.1-sol", "AZURE_OPENAI_API_KEY", "Set AZURE_OPENAI_ENDPOINT"),
        ("azure/gpt-6.1-sol", "AZURE_OPENAI_ENDPOINT=@", "Set AZURE_OPENAI_API_KEY"),
        ("azure/claude-opus-5-5", "ANTHROPIC_FOUNDRY_API_KEY", "Set ANTHROPIC_FOUNDRY_RESOURCE"),
        ("bedrock/openai.gpt-6.1-sol", "AWS_BEARER_TOKEN_BEDROCK", "Set AWS_REGION"),
        ("bedrock/openai.gpt-6.1-sol", "AWS_ACCESS_KEY_ID BEDROCK_BASE_URL=@", "Set AWS_SECRET_ACCESS_KEY"),
        ("bedrock/openai.gpt-6.1-sol", "AWS_BEARER_TOKEN_BEDROCK AWS_REGION=a/b BEDROCK_BASE_URL=@", "Write the bare name"),
        ("vertex/claude-opus-5-5", "GOOGLE_API_KEY GOOGLE_VERTEX_BASE_URL=@", "An API key serves only Gemini"),
        ("vertex/gemini-4-argon", "GOOGLE_OAUTH_ACCESS_TOKEN GOOGLE_VERTEX_BASE_URL=@", "Set GOOGLE_CLOUD_PROJECT"),
        ("vertex/gemini-4-argon", "LOGIN GOOGLE_VERTEX_BASE_URL=@", "login.json"),
    ];
    for (model, listed, fix) in cases {
        let sandbox = Sandbox::new();
        let mut command = sandbox.command(&format!("run --questions Q --model {model}"));
        Output::of(command.envs(variables(listed, &server)))
            .exits(2)
            .says(fix);
    }
    assert_eq!(server.count(), 0);
}
