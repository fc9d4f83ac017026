//! A real NATS server and three worker processes.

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

/// A model server that answers `status` while the flag is set.
fn flaky(status: u16) -> (Server, Arc<AtomicBool>) {
    let is_down = Arc::new(AtomicBool::new(true));
    let flag = is_down.clone();
    let server = Server::start(move |_| {
        if flag.load(Ordering::SeqCst) {
            return error(status, "unavailable");
        }
        submit("Done")
    });
    (server, is_down)
}

fn submit_many(nats: &Nats, questions: usize) -> (Running, Sandbox) {
    let sandbox = Sandbox::new();
    sandbox.questions((0..questions).map(|number| format!("Question {number}.")));
    let run = "run set.toml --model vllm/a --no-grade --trials 1 --retries 1 --out run";
    (sandbox.spawn(&format!("{run} {}", nats.flag())), sandbox)
}

fn count_ends(sandbox: &Sandbox, field: &str) -> usize {
    let events = sandbox.events("run");
    let ends = events.iter().filter(|event| event["type"] == "end");
    ends.filter(|event| event[field].is_string()).count()
}

#[test]
#[ignore = "needs nats-server"]
fn a_failing_worker_hands_its_episodes_back_and_rests() {
    for status in [503, 401, 400] {
        let nats = Nats::start(&[]);
        let (broken, _) = flaky(status);
        let is_released = Arc::new(AtomicBool::new(false));
        let flag = is_released.clone();
        let sound = Server::start(move |_| {
            until(|| flag.load(Ordering::SeqCst));
            submit("Done")
        });
        let _sound = nats.worker(&sound, "");
        let (submitter, sandbox) = submit_many(&nats, 200);
        until(|| sound.count() > 0);
        let _broken = nats.worker(&broken, "");
        until(|| broken.count() > 0);
        is_released.store(true, Ordering::SeqCst);
        submitter.wait().exits(0);
        assert_eq!(count_ends(&sandbox, "answer"), 200);
        assert_eq!(count_ends(&sandbox, "message"), 0);
        assert_eq!(sound.count(), 200);
        assert!(broken.count() < 100, "{}", broken.count());
        sandbox.run("replay run").exits(0);
    }
}

#[test]
#[ignore = "needs nats-server"]
fn a_worker_that_recovers_takes_work_again() {
    let nats = Nats::start(&[]);
    let (recovering, is_down) = flaky(503);
    let is_released = Arc::new(AtomicBool::new(false));
    let flag = is_released.clone();
    let busy = Server::start(move |_| {
        until(|| flag.load(Ordering::SeqCst));
        submit("Done")
    });
    let _busy = nats.worker(&busy, "--parallelism 1");
    let (submitter, sandbox) = submit_many(&nats, 30);
    until(|| busy.count() == 1);
    let _recovering = nats.worker(&recovering, "--parallelism 1");
    until(|| recovering.count() >= 6);
    is_down.store(false, Ordering::SeqCst);
    until(|| recovering.count() >= 26);
    is_released.store(true, Ordering::SeqCst);
    submitter.wait().exits(0);
    assert_eq!(count_ends(&sandbox, "answer"), 30);
}

#[test]
#[ignore = "needs nats-server"]
fn a_run_whose_workers_all_fail_ends_with_errors_that_resume_retries() {
    let nats = Nats::start(&[]);
    let (server, is_down) = flaky(503);
    let _workers = [0; 2].map(|_| nats.worker(&server, ""));
    let (submitter, sandbox) = submit_many(&nats, 40);
    submitter.wait().exits(1).says("503");
    assert_eq!(count_ends(&sandbox, "message"), 40);
    is_down.store(false, Ordering::SeqCst);
    sandbox.run("resume run").exits(0);
    assert_eq!(count_ends(&sandbox, "answer"), 40);
}

#[test]
#[ignore = "needs nats-server"]
fn an_episode_that_fails_everywhere_is_tried_once_by_each_worker() {
    let is_poison = |request: &Request| request.question().contains("Question 3.");
    let server = Server::start(move |request| {
        if is_poison(request) {
            return error(400, "bad_request");
        }
        submit("Done")
    });
    let nats = Nats::start(&[]);
    let _workers = [0; 2].map(|_| nats.worker(&server, ""));
    let (submitter, sandbox) = submit_many(&nats, 10);
    submitter.wait().exits(1);
    assert_eq!(count_ends(&sandbox, "answer"), 9);
    assert_eq!(count_ends(&sandbox, "message"), 1);
    assert!(server.requests().into_iter().filter(is_poison).count() <= 2);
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

#[test]
#[ignore = "needs nats-server"]
fn a_finished_run_is_extended_on_its_cluster() {
    let server = serving(researcher);
    let nats = Nats::start(&[]);
    let sandbox = research(&server, 4);
    let _worker = nats.worker(&server, "");
    let first = format!("{RUN} {} --limit 2 --out run", nats.flag());
    sandbox.run(&first).exits(0);
    sandbox.run("extend run --questions set.toml").exits(0);
    sandbox.run("extend run --trials 2").exits(0);
    let mut requests = server.requests();
    let in_all = requests.len();
    requests.retain(|request| request.seat().is_none());
    assert!(
        requests
            .iter()
            .all(|request| request.header("authorization").contains(KEY))
    );

    let whole = RUN.replace("--trials 1", "--trials 2");
    sandbox.run(&format!("{whole} --out local")).exits(0);
    assert_eq!(server.count(), 2 * in_all);
    assert_eq!(outcome(&sandbox, "run"), outcome(&sandbox, "local"));
    sandbox.run("replay run").exits(0);
}

#[test]
#[ignore = "needs nats-server"]
fn an_extension_takes_up_the_replies_that_a_killed_submitter_left_on_the_server() {
    let released = Arc::new(AtomicBool::new(false));
    let flag = released.clone();
    let server = serving(move |request| {
        until(|| flag.load(Ordering::SeqCst));
        submit(request.question())
    });
    let nats = Nats::start(&[]);
    let sandbox = research(&server, 2);
    let _worker = nats.worker(&server, "");
    let submitter = sandbox.spawn(&format!("{RUN} {} --limit 1 --out run", nats.flag()));
    until(|| server.count() == 1);
    drop(submitter);
    released.store(true, Ordering::SeqCst);
    sandbox.run("extend run --questions set.toml").exits(0);
    let requests = server.requests();
    assert_eq!(
        requests
            .iter()
            .filter(|request| request.has_tools())
            .count(),
        2
    );
}

#[test]
#[ignore = "needs nats-server"]
fn a_worker_with_other_sources_than_the_run_had_refuses_its_extension() {
    let server = serving(|_| submit("5"));
    let nats = Nats::start(&[]);
    let sandbox = Sandbox::with(&server);
    sandbox
        .run("run --questions Q --model vllm/a --out run")
        .exits(0);
    let other = Sandbox::with(&server).env("TAVILY_API_KEY", KEY);
    let _worker = other.spawn(&format!("worker {}", nats.flag()));
    sandbox
        .run(&format!("extend run --trials 2 {}", nats.flag()))
        .exits(1)
        .says("other data sources");
    assert_eq!(server.count(), 1);
}

#[test]
#[ignore = "needs nats-server"]
fn the_workers_settle_the_source_of_a_tool_that_an_added_variant_brings() {
    let server = serving(|_| submit("5"));
    let nats = Nats::start(&[]);
    let sandbox = Sandbox::with(&server);
    let elsewhere = Sandbox::with(&server).env("TAVILY_API_KEY", KEY);
    let _worker = elsewhere.spawn(&format!("worker {}", nats.flag()));
    sandbox.write(
        "tickmark.toml",
        "[variants.web]\nmodel = 'vllm/a'\ntools = ['web_search']",
    );
    let run = format!(
        "run --questions Q --questions R --model vllm/a --tools calculator {}",
        nats.flag()
    );
    // The server forgets the finished run, and still has the pilot.
    for (out, options) in [("finished", ""), ("pilot", "--pilot 1")] {
        sandbox
            .run(&format!("{run} {options} --out {out}"))
            .exits(0);
        sandbox.run(&format!("extend {out} --variant web")).exits(0);
        let manifest: Value = sandbox.read(&format!("{out}/run.json")).parse().unwrap();
        let source = manifest["settings"]["sources"]["web_search"].to_string();
        assert!(source.to_lowercase().contains("tavily"), "{source}");
    }
}

#[test]
#[ignore = "needs nats-server"]
fn a_worker_plays_a_fork_on_with_the_documents_that_it_kept() {
    let server = serving(researcher);
    let nats = Nats::start(&[]);
    let sandbox = research(&server, 1);
    sandbox.run(&format!("{RUN} --out run")).exits(0);
    let from = server.count();
    let _worker = nats.worker(&server, "");
    let fork = format!(
        "fork run 1 --turn 2 --model vllm/b {} --out fork",
        nats.flag()
    );
    sandbox.run(&fork).exits(0);
    let requests = server.requests().split_off(from);
    assert_eq!(requests[0].turn(), 2);
    assert!(requests[0].header("authorization").contains(KEY));
    assert!(requests[1].question().contains("48,213"));
    assert_eq!(sandbox.model("fork")["tokens"]["input"], 400);
    sandbox.run("replay fork").exits(0);
}
