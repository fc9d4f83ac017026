//! Workers whose model fails.

use super::*;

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
