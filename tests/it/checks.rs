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
