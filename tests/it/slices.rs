//! Scores for each value of a tag.

use crate::support::chat::*;
use crate::support::*;

const SET: &str = "question,answer,Question Type,Difficulty (1-3)\n\
                   One,$5,Ratio,Hard\nTwo,$5,Ratio,hard \nThree,$5,Lookup,Easy\nFour,$5,Lookup,\n";

#[test]
fn each_value_is_scored_however_it_is_typed() {
    let sandbox = Sandbox::new();
    sandbox
        .graded("run", SET, &[("a", 1, "RWRW"), ("b", 1, "RRWR")])
        .exits(0);
    let report = sandbox.run("report run --by difficulty --json").json();
    assert_eq!(report["by"], "Difficulty (1-3)");
    assert_eq!(report["models"][0]["slices"]["Hard"]["questions"], 2);
    // The better model comes first.
    sandbox
        .run("report run --by difficulty --markdown")
        .says("| Easy | 1 | 0.0% | 100.0% |\n| Hard | 2 | 100.0% | 50.0% |\n| (none) | 1 | 100.0% | 0.0% |");
    sandbox
        .run("report run --by 'Question Type' --markdown")
        .says("| Ratio | 2 | 100.0% | 50.0% |");
}

#[test]
fn an_unknown_column_is_refused_with_the_known_ones() {
    let sandbox = Sandbox::new();
    sandbox.graded("run", SET, &[("a", 1, "RWRW")]);
    sandbox
        .run("report run --by Sector")
        .exits(2)
        .says("Use one of: Difficulty (1-3), category");
}

#[test]
fn no_agent_or_judge_sees_a_tag() {
    let server = serving(|_| submit("An answer"));
    Sandbox::with(&server)
        .write("set.csv", "question,check,Hint\nQ,Is right,xylophone\n")
        .run(&format!(
            "run set.csv --model vllm/a {JURY} --trials 1 --out run"
        ))
        .exits(0);
    assert_eq!(server.count(), 4);
    for request in server.requests() {
        assert!(!request.body.to_string().contains("xylophone"));
    }
}
