//! Penalties, and checks that need no judge.

use crate::support::chat::*;
use crate::support::*;

fn credits(sandbox: &Sandbox) -> Value {
    each(&sandbox.model("run")["episodes"], "partial_credit")
}

#[test]
fn a_penalty_costs_an_answer_that_has_the_fault() {
    let server = serving(|_| submit("It is $5 million."));
    let sandbox = Sandbox::with(&server);
    // The marks say whether each judge finds the criteria met.
    let set = "id,question,check,severity,dealbreaker\n\
        clean,A?,Right,4,\nclean,,Invents a source [FFP],-1,\n\
        faulty,B?,Right,4,\nfaulty,,Invents a source [PPF],(1),\n\
        worse,C?,Right,4,\nworse,,Invents a source [PPP],−9,\n\
        fatal,D?,Right,4,\nfatal,,Invents a source [PPP],-1,yes\n";
    let run = format!("run set.csv --model vllm/a {JURY} --trials 1 --out run");
    sandbox.write("set.csv", set).run(&run).exits(0);
    assert_eq!(credits(&sandbox), json!([1.0, 0.75, 0.0, 0.0]));
    assert_eq!(
        each(&sandbox.model("run")["episodes"], "all_pass"),
        json!([true, false, false, false])
    );
    for request in server.requests() {
        let asked = request.question();
        assert_eq!(asked.contains("has the fault"), asked.contains("Invents"));
    }
    sandbox
        .run("show run faulty")
        .says("Check 2: FAIL (a fault to avoid, penalty 1)");
    sandbox
        .run("overrule run faulty --model vllm/a --check 2 --pass --by ana --reason Real")
        .exits(0);
    assert_eq!(credits(&sandbox)[1], 1.0);
}

#[test]
fn a_reference_answer_is_what_there_is_to_earn_beside_penalties() {
    let server = serving(|_| submit("Revenue was $5 million. Debt was $9 million."));
    let sandbox = Sandbox::with(&server);
    let set = "question,answer,check,severity\n\
        What was revenue?,Revenue was $5 million,Debt was $9 million,-0.25\n";
    sandbox
        .write("set.csv", set)
        .run("run set.csv --model vllm/a --judge vllm/judge0 --trials 1 --out run")
        .exits(0);
    assert_eq!(credits(&sandbox), json!([0.75]));
}

#[test]
fn a_check_that_could_not_work_is_refused() {
    let sandbox = Sandbox::new();
    for (row, cause) in [
        ("Is wrong,meets,-1", "only penalties"),
        (
            "Is 5%,no_contradiction,-1",
            "a penalty cannot be of this kind",
        ),
        ("(5%,matches,1", "unclosed group"),
        ("was $5,matches,1", r"Write \$ for a dollar sign"),
        ("Uses the calculator,used_tool,1", "not a tool's name"),
        ("Cites the 10-K,cites,1", "not part of an address"),
        ("*.gov,cites,1", "not part of an address"),
    ] {
        sandbox
            .write(
                "set.csv",
                format!("question,check,kind,severity\nQ,{row}\n"),
            )
            .run("questions set.csv")
            .exits(2)
            .says(cause);
    }
}

const WITHOUT_JUDGES: &str = r"question,check,kind,severity
Sales?,(?i)[$]48\.2 BILLION,matches,1
Sales?,calculator,used_tool,2
Sales?,acme.htm,cites,4
Sales?,(?i)guarantee,matches,-1
";

/// `diligent` opens the filing and calculates. `sloppy` fails at both, and cites it all the same.
fn two_agents() -> Server {
    serving(|request| {
        let (url, expression, remark) = if request.body["model"] == "diligent" {
            ("corpus://acme.htm", "1+1", "")
        } else {
            ("corpus://absent.htm", "1+", "Guaranteed.")
        };
        if request.turn() > 1 {
            return submit(&format!("$48.2 billion (corpus://acme.htm). {remark}"));
        }
        call(&[
            ("parse_html_page", json!({"url": url, "key": "acme"})),
            ("calculator", json!({"expression": expression})),
        ])
    })
}

#[test]
fn patterns_tools_and_citations_are_decided_with_no_judge() {
    let server = two_agents();
    let sandbox = Sandbox::with(&server);
    sandbox
        .write("corpus/acme.htm", FILING)
        .write("set.csv", WITHOUT_JUDGES)
        .run("run set.csv --model vllm/diligent --model vllm/sloppy --corpus corpus --trials 1 --out run")
        .exits(0);
    sandbox.run(&format!("grade run {JURY}")).exits(0);
    assert_eq!(server.count(), 4);
    let report = sandbox.run("report run --json").json();
    let scores = each(&each(&report["models"], "partial_credit"), "mean");
    assert_eq!(scores, json!([1.0, 0.0]));
    assert_eq!(report["runs"][0]["jury"]["unanimous"], Value::Null);
    sandbox
        .run("show run 1 --model vllm/sloppy")
        .says("used_tool: fail. No call to calculator succeeded.")
        .says("cites: fail. The agent fetched no such source.")
        .says("matches: fail. The pattern matches \"Guarantee\".");
}

#[test]
fn the_same_answer_by_other_steps_is_decided_again() {
    let has_calculated = std::sync::atomic::AtomicBool::new(false);
    let server = serving(move |_| {
        if has_calculated.swap(true, std::sync::atomic::Ordering::SeqCst) {
            submit("2")
        } else {
            calculate("1+1")
        }
    });
    let sandbox = Sandbox::with(&server);
    sandbox
        .write("set.csv", "question,check,kind\nQ,calculator,used_tool\n")
        .run("run set.csv --model vllm/a --trials 1 --out run")
        .exits(0);
    assert_eq!(credits(&sandbox), json!([1.0]));
    std::fs::remove_file(&sandbox.files("run/episodes")[0]).unwrap();
    sandbox.run("resume run").exits(0);
    assert_eq!(credits(&sandbox), json!([0.0]));
}

#[test]
fn checks_on_steps_stay_ungraded_for_an_answer_without_steps() {
    let sandbox = Sandbox::new();
    sandbox
        .write("set.csv", WITHOUT_JUDGES)
        .write("answers.csv", "question,answer\nSales?,$48.2 billion\n")
        .run("grade --questions set.csv --answers answers.csv --out run")
        .exits(1);
    assert_eq!(sandbox.model("run")["episodes"][0]["ungraded_checks"], 2);
}

#[test]
fn a_tool_that_no_agent_can_use_is_named_before_the_run() {
    let server = two_agents();
    let sandbox = Sandbox::with(&server);
    sandbox
        .write("set.csv", WITHOUT_JUDGES)
        .run("run set.csv --model vllm/a --tools web_search --dry-run")
        .says("calculator, which the run does not offer");
    sandbox
        .write(
            "set.csv",
            WITHOUT_JUDGES.replace("calculator", "calculater"),
        )
        .run("run set.csv --model vllm/a")
        .exits(2)
        .says("\"calculater\", and there is no such tool");
    assert_eq!(server.count(), 0);
}
