//! A real NATS server and three worker processes.

mod extending;
mod failing_workers;
mod own_stack;

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use rustix::process::Signal;

use crate::resume::{RUN, outcome, research};
use crate::support::chat::*;
use crate::support::nats::Nats;
use crate::support::*;

const KEY: &str = "sk-worker-0123456789";
const QUESTIONS: usize = 9;

impl Nats {
    /// A worker in a folder of its own, with its own key and copy of the corpus.
    fn worker(&self, server: &Server, options: &str) -> (Running, Sandbox) {
        let sandbox = research(server, 1).env("VLLM_API_KEY", KEY);
        (
            sandbox.spawn(&format!(
                "worker {} --corpus corpus --lease 2 {options}",
                self.flag()
            )),
            sandbox,
        )
    }
}

/// Runs on three workers, with `disturb` called while each has episodes waiting for their third reply.
fn disturbed(
    disturb: impl FnOnce(&mut Nats, &mut Vec<(Running, Sandbox)>, &mut Running, &Sandbox, &dyn Fn()),
) {
    let released = Arc::new(AtomicBool::new(false));
    let flag = released.clone();
    let server = serving(move |request| {
        until(|| request.turn() != 3 || flag.load(Ordering::SeqCst));
        researcher(request)
    });
    let mut nats = Nats::start(&[]);
    let sandbox = research(&server, QUESTIONS);
    let mut workers: Vec<_> = (0..3)
        .map(|_| nats.worker(&server, "--parallelism 2"))
        .collect();
    let mut submitter = sandbox.spawn(&format!("{RUN} {} --out run", nats.flag()));
    until(|| {
        server
            .requests()
            .iter()
            .filter(|request| request.turn() == 3)
            .count()
            >= 6
    });
    disturb(&mut nats, &mut workers, &mut submitter, &sandbox, &|| {
        released.store(true, Ordering::SeqCst)
    });
    released.store(true, Ordering::SeqCst);
    submitter.wait().exits(0);
    // Every reply before the disturbance was on record, so none was asked for again.
    let agents: Vec<Request> = server
        .requests()
        .into_iter()
        .filter(|request| request.seat().is_none())
        .collect();
    assert!(
        agents
            .iter()
            .all(|request| request.header("authorization").contains(KEY))
    );
    let mut early: Vec<_> = agents
        .iter()
        .filter(|request| request.turn() < 3)
        .map(|request| request.body.to_string())
        .collect();
    early.sort();
    assert!(
        early.len() == 3 * QUESTIONS && early.windows(2).all(|pair| pair[0] != pair[1]),
        "{} early requests",
        early.len()
    );
    sandbox.run(&format!("{RUN} --out local")).exits(0);
    assert_eq!(outcome(&sandbox, "run"), outcome(&sandbox, "local"));
    assert_eq!(
        sandbox.files("run/bodies").len(),
        sandbox.files("local/bodies").len()
    );
    sandbox.run("replay run").exits(0);
}

#[test]
#[ignore = "needs nats-server"]
fn a_cluster_gives_a_local_runs_scores_and_no_key_crosses_the_wire() {
    disturbed(|nats, _, _, sandbox, _| {
        let stored = sandbox
            .files(nats.folder.path().to_str().unwrap())
            .into_iter()
            .map(|file| String::from_utf8_lossy(&std::fs::read(file).unwrap()).into_owned());
        let stored: String = stored.collect();
        assert!(
            stored.contains("Question 1") && !stored.contains(KEY) && !stored.contains("Is right")
        );
    });
}

#[test]
#[ignore = "needs nats-server"]
fn a_killed_workers_episodes_go_on_elsewhere() {
    disturbed(|_, workers, _, _, _| drop(workers.remove(0)));
}

#[test]
#[ignore = "needs nats-server"]
fn a_worker_frozen_past_its_lease_records_nothing_twice() {
    disturbed(|_, workers, _, sandbox, release| {
        workers[0].0.signal(Signal::STOP);
        release();
        // It wakes, with replies in hand, once another worker has taken one of its episodes over.
        until(|| {
            sandbox
                .events("run")
                .iter()
                .any(|event| event["type"] == "resume")
        });
        workers[0].0.signal(Signal::CONT);
    });
}

#[test]
#[ignore = "needs nats-server"]
fn a_restart_of_the_server_loses_nothing() {
    disturbed(|nats, _, _, _, release| {
        nats.process = None;
        release();
        nats.restart(&[]);
    });
}

#[test]
#[ignore = "needs nats-server"]
fn a_killed_submitter_resumes() {
    disturbed(|_, _, submitter, sandbox, release| {
        drop(Running(submitter.0.take()));
        release();
        *submitter = sandbox.spawn("resume run");
    });
}

#[test]
#[ignore = "needs nats-server"]
fn the_budget_holds_across_workers_and_a_run_moves_between_cluster_and_machine() {
    let server = serving(researcher);
    let nats = Nats::start(&[]);
    let sandbox = research(&server, QUESTIONS);
    let _workers = [0; 3].map(|_| nats.worker(&server, "--parallelism 1"));
    sandbox.write(
        "tickmark.toml",
        "prices.'vllm/a' = { input = 1000, output = 0 }",
    );
    sandbox
        .run(&format!(
            "run set.toml --model vllm/a --no-grade --corpus corpus --trials 1 --max-cost 0.95 --out run {}",
            nats.flag()
        ))
        .exits(1)
        .says("budget");
    // Ten replies spend it, and the other two workers may each have one under way.
    assert!((10..=12).contains(&server.count()), "{}", server.count());
    assert_close(
        &sandbox.model("run")["cost_usd"],
        server.count() as f64 / 10.0,
    );
    sandbox
        .run("resume run --local --parallelism 2 --max-cost 1.85")
        .exits(1);
    sandbox
        .run(&format!("resume run --no-max-cost {}", nats.flag()))
        .exits(0);
    assert_eq!(server.count(), 5 * QUESTIONS);
}

#[test]
#[ignore = "needs nats-server"]
fn the_secs_limit_holds_across_workers() {
    let times = Arc::new(Mutex::new(Vec::new()));
    let seen = times.clone();
    let sec = Server::start(move |_| {
        seen.lock().unwrap().push(Instant::now());
        Response::json(200, json!({"hits": {"hits": []}}))
    });
    let searches = |request: &Request| {
        (0..8)
            .map(|number| {
                (
                    "edgar_search",
                    json!({"search_query": format!("{} {number}", request.question())}),
                )
            })
            .collect::<Vec<_>>()
    };
    let server = serving(move |request| {
        if request.turn() == 1 {
            call(&searches(request))
        } else {
            submit("Done")
        }
    });
    let nats = Nats::start(&[]);
    let sandboxes = [0; 3].map(|_| {
        Sandbox::with(&server)
            .env("SEC_BASE_URL", &sec.url)
            .env("SEC_USER_AGENT", "Test test@example.com")
    });
    let _workers = sandboxes
        .each_ref()
        .map(|sandbox| sandbox.spawn(&format!("worker {} --parallelism 1", nats.flag())));
    Sandbox::new()
        .run(&format!(
            "run --questions A B C --model vllm/a {}",
            nats.flag()
        ))
        .exits(0);
    let times = times.lock().unwrap();
    assert!(
        times.len() == 24 && times[23] - times[0] > Duration::from_millis(2300),
        "{times:?}"
    );
}

#[test]
#[ignore = "needs nats-server"]
fn a_worker_runs_only_its_own_agents_and_its_own_corpus() {
    let server = serving(researcher);
    let nats = Nats::start(&[]);
    let sandbox = research(&server, 1);
    let worker = nats.worker(&server, "--agent 'mine=echo From the worker'");
    sandbox
        .run(&format!(
            "run --questions Q --agent 'mine=echo From the submitter' --out known {}",
            nats.flag()
        ))
        .exits(0);
    assert_eq!(
        sandbox.events("known").last().unwrap()["answer"],
        "From the worker"
    );
    let unknown = sandbox.spawn(&format!(
        "run --questions Q --agent 'other=touch ran' {} --out unknown",
        nats.flag()
    ));
    sandbox
        .write("corpus/more.txt", "More")
        .run(&format!("{RUN} {} --out other", nats.flag()))
        .exits(1)
        .says("its corpus is not this worker's");
    unknown.wait().exits(1).says("--agent other=COMMAND");
    assert!(!worker.1.path("ran").exists() && server.count() == 0);
    sandbox
        .run("report known")
        .says("no source served edgar_search, web_search");
}

#[test]
#[ignore = "needs nats-server"]
fn a_worker_outlives_a_server_that_comes_back_empty() {
    let server = serving(|_| submit("Done"));
    let mut nats = Nats::start(&[]);
    let sandbox = Sandbox::new();
    let _worker = nats.worker(&server, "");
    for _ in 0..2 {
        sandbox
            .run(&format!("run --questions Q --model vllm/a {}", nats.flag()))
            .exits(0);
        nats.process = None;
        nats.folder = tempfile::tempdir().unwrap();
        nats.restart(&[]);
    }
    assert_eq!(server.count(), 2);
}

#[tokio::test]
#[ignore = "needs nats-server"]
async fn a_worker_refuses_a_run_of_another_version() {
    use futures::StreamExt;
    let nats = Nats::start(&[]);
    let server = serving(researcher);
    let _worker = nats.worker(&server, "");
    let client = async_nats::connect(format!("127.0.0.1:{}", nats.port))
        .await
        .unwrap();
    let mut words = client.subscribe("submitter").await.unwrap();
    let order = json!({"version": "99.0.0", "reply_to": "submitter", "order": {}}).to_string();
    // Until the worker has made the queue, nothing answers.
    while client
        .request("tickmark.work.run.0-0-1", order.clone().into())
        .await
        .is_err()
    {
        tokio::time::sleep(Duration::from_millis(50)).await;
    }
    assert!(
        String::from_utf8_lossy(&words.next().await.unwrap().payload)
            .contains("the run is of Tickmark 99.0.0")
    );
}

#[test]
#[ignore = "needs nats-server and openssl"]
fn credentials_and_tls_work_and_a_large_event_gets_through() {
    let answer = "Long. ".repeat(250_000);
    let server = serving(move |_| submit(&answer));
    let keys = Sandbox::new();
    let request = "req -x509 -newkey rsa:2048 -nodes -keyout key.pem -out cert.pem -subj /CN=test -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE";
    Output::of(keys.program("openssl").args(request.split(' '))).exits(0);
    let [certificate, key] =
        ["cert.pem", "key.pem"].map(|name| keys.path(name).display().to_string());
    let nats = Nats::start(&[
        "--tls",
        "--tlscert",
        &certificate,
        "--tlskey",
        &key,
        "--user",
        "desk",
        "--pass",
        "s3cret@pass",
    ]);
    let trusting = || Sandbox::with(&server).env("NATS_CA", &certificate);
    let worker = trusting()
        .env("NATS_USER", "desk")
        .env("NATS_PASSWORD", "s3cret@pass");
    let sandbox = trusting();
    let _worker = worker.spawn(&format!("worker {}", nats.flag()));
    let run = |password: &str| {
        format!(
            "run --questions Q --model vllm/a --out run --cluster tls://desk:{password}@127.0.0.1:{}",
            nats.port
        )
    };
    sandbox.run(&run("wrong")).exits(2).says("cannot use NATS");
    Sandbox::new()
        .run(&run("s3cret%40pass"))
        .exits(2)
        .says("cannot use NATS");
    let output = sandbox.run(&run("s3cret%40pass")).exits(0);
    assert!(!output.err.contains("s3cret") && !sandbox.read("run/run.json").contains("s3cret"));
    assert_eq!(
        sandbox.events("run").last().unwrap()["answer"]
            .as_str()
            .unwrap()
            .len(),
        1_500_000
    );
}

#[test]
#[ignore = "needs nats-server"]
fn a_server_that_comes_back_empty_is_given_the_episodes_again() {
    disturbed(|nats, _, _, _, release| {
        nats.process = None;
        nats.folder = tempfile::tempdir().unwrap();
        release();
        nats.restart(&[]);
    });
}

#[test]
#[ignore = "needs nats-server"]
fn a_password_for_tls_is_never_sent_to_a_server_without_it() {
    let nats = Nats::start(&["--user", "desk", "--pass", "s3cret"]);
    let host = format!("127.0.0.1:{}", nats.port);
    let sandbox = Sandbox::new();
    let run = "run --questions Q --model vllm/a --out run --cluster";
    for address in [
        format!("tls://desk:s3cret@{host}"),
        format!("TLS://desk:s3cret@{host},{host}"),
        format!("nats://desk:s3cret@{host},tls://desk:s3cret@{host}"),
    ] {
        let output = sandbox.run(&format!("{run} {address}")).exits(2);
        assert!(!output.says("TLS").err.contains("s3cret"));
    }
    let unclear = sandbox.run(&format!("{run} tls://desk:s3,cret@{host}"));
    assert!(!unclear.exits(2).says("percent-encoded").err.contains("s3"));

    // A list works, and is stored with its schemes.
    let server = serving(|_| error(400, "bad_request"));
    let with_login = |sandbox: Sandbox| {
        let sandbox = sandbox.env("NATS_USER", "desk");
        sandbox.env("NATS_PASSWORD", "s3cret")
    };
    let worker = with_login(Sandbox::with(&server));
    let _worker = worker.spawn(&format!("worker {}", nats.flag()));
    let list = format!("nats://desk:s3cret@{host},nats://desk:s3cret@{host}");
    sandbox.run(&format!("{run} {list}")).exits(1);
    sandbox.edit_json("run/run.json", |manifest| {
        let stored = &mut manifest["operation"]["cluster"];
        assert_eq!(*stored, format!("nats://{host},nats://{host}"));
        *stored = json!(host);
    });
    sandbox.run("resume run").exits(2).says("--cluster");
    let sandbox = with_login(sandbox);
    sandbox.run("resume run").exits(2).says("TLS was required");
}
