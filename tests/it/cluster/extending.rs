//! Extensions and forks on a cluster.

use super::*;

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
