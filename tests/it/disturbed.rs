//! A run that meets every kind of mishap ends with the scores of one that meets none.

use std::path::Path;
use std::sync::{Arc, Mutex};

use fastrand::Rng;

use crate::resume::{RUN, outcome, research};
use crate::support::chat::*;
use crate::support::*;

const QUESTIONS: usize = 6;
const ROUNDS: usize = 8;
/// Long enough for an episode's real work on a busy machine.
const LIMITS: &str = "--max-time 8 --parallelism 6";

#[derive(Clone, Copy, PartialEq)]
enum Mode {
    Sound,
    /// The agent submits an answer that every judge fails.
    Wrong,
    /// Some requests, of agents and judges alike, get silence or only pings.
    Stalling,
}

fn server(mode: Arc<Mutex<Mode>>, seed: u64) -> Server {
    let rng = Mutex::new(Rng::with_seed(seed));
    Server::start(move |request| {
        let draw = rng.lock().unwrap().u8(..12);
        match (*mode.lock().unwrap(), draw) {
            (Mode::Stalling, 0) => Response::Silence,
            (Mode::Stalling, 1) => Response::Comments,
            (Mode::Wrong, _) if request.has_tools() && request.turn() == 4 => {
                submit("No idea [FFF]")
            }
            _ => judge(request).unwrap_or_else(|| researcher(request)),
        }
    })
}

/// Deletes a journal or cuts it at any byte, always before its wrong answer if it has one.
fn damage(journal: &Path, rng: &mut Rng) {
    let text = std::fs::read_to_string(journal).unwrap();
    let end = text.find("No idea").unwrap_or(text.len());
    if rng.u8(..4) == 0 {
        std::fs::remove_file(journal).unwrap();
    } else {
        std::fs::write(journal, &text.as_bytes()[..rng.usize(..=end)]).unwrap();
    }
}

fn disturbed_outcome(seed: u64) -> Value {
    let mut rng = Rng::with_seed(seed);
    let mode = Arc::new(Mutex::new(Mode::Wrong));
    let server = server(mode.clone(), seed);
    let sandbox = research(&server, QUESTIONS);

    // These answers get votes, which the answers that replace them must not inherit.
    sandbox.run(&format!("{RUN} {LIMITS} --out run")).exits(0);
    assert_eq!(sandbox.model("run")["partial_credit"]["mean"], 0.0);
    for journal in sandbox.files("run/episodes") {
        damage(&journal, &mut rng);
    }

    *mode.lock().unwrap() = Mode::Stalling;
    // In this round, an agent's time runs out before a silent request is given up.
    let mut running = sandbox.spawn("resume run --request-timeout 9 --retries 0");
    until(|| running.has_ended());
    for _ in 0..ROUNDS {
        if let Some(journal) = rng.choice(sandbox.files("run/episodes")) {
            damage(&journal, &mut rng);
        }
        let kill_at = server.count() + rng.usize(1..12);
        let mut running =
            sandbox.spawn("resume run --request-timeout 0.5 --max-wait 1 --retries 1");
        until(|| server.count() >= kill_at || running.has_ended());
    }

    *mode.lock().unwrap() = Mode::Sound;
    sandbox.run("resume run --request-timeout 60").exits(0);
    sandbox.run("replay run").exits(0);
    outcome(&sandbox, "run")
}

#[test]
fn kills_stalls_and_damaged_journals_leave_the_scores_of_an_undisturbed_run() {
    let sandbox = research(&serving(researcher), QUESTIONS);
    sandbox.run(&format!("{RUN} {LIMITS} --out run")).exits(0);
    let undisturbed = outcome(&sandbox, "run");
    std::thread::scope(|scope| {
        for seed in [1, 2] {
            let undisturbed = &undisturbed;
            scope.spawn(move || assert_eq!(&disturbed_outcome(seed), undisturbed, "seed {seed}"));
        }
    });
}
