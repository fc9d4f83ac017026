//! `questions --check`.

use crate::support::chat::*;
use crate::support::*;

/// Each problem as "ID CHECK KIND", with any suggestion after it.
fn problems(sandbox: &Sandbox, arguments: &str) -> Vec<String> {
    let output = sandbox.run(&format!("questions {arguments} --check --json"));
    let mut problems = Vec::new();
    for question in output.json().as_array().unwrap() {
        for problem in question["problems"].as_array().unwrap() {
            let text = |value: &Value| value.as_str().unwrap_or("").to_owned();
            let (id, kind) = (text(&question["id"]), text(&problem["kind"]));
            let suggestion = text(&problem["suggestion"]);
            let line = format!("{id} {} {kind} {suggestion}", problem["check"]);
            problems.push(line.trim().to_owned());
        }
    }
    output.exits(i32::from(!problems.is_empty()));
    problems
}

#[test]
fn the_built_in_sets_are_sound() {
    let sandbox = Sandbox::new();
    for set in ["starter", "financial-reasoning --count 64"] {
        assert_eq!(problems(&sandbox, set), [""; 0]);
    }
}

#[test]
fn a_gold_answer_must_pass_and_a_near_figure_is_named() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "set.csv",
        "id,question,answer,check,tolerance\n\
         a,What were the terms?,The price was $51.75 a share. The margin was 12.34%.,The price was $57.15,\n\
         a,,,The margin was 12.3%,\n\
         a,,,The fee was $900 million,\n\
         a,,,The margin rose from 7.77% to 12.34%,\n\
         a,,,The margin was above 12.1%,\n\
         a,,,The margin was 12.35%,1%\n\
         a,,,The margin was 12.43%,1%\n\
         a,,,Names the buyer,\n",
    );
    assert_eq!(
        problems(&sandbox, "set.csv"),
        [
            "a 1 near_figure $51.75",
            "a 3 gold_fails",
            "a 4 gold_fails",
            "a 7 near_figure 12.34%"
        ]
    );
    sandbox
        .run("questions set.csv --check")
        .exits(1)
        .says("It says $57.15, but the gold answer has $51.75: two digits are swapped.")
        .says("Undecided on the gold answer: 2 of the checks");
}

#[test]
fn a_figure_is_looked_for_in_the_corpus_and_the_questions_files() {
    let sandbox = Sandbox::new();
    sandbox
        .write("corpus/acme.htm", FILING)
        .write("memo.txt", "Holders will receive $51.75 a share in cash.")
        .write(
            "set.csv",
            "id,question,files,answer,check\n\
             swapped,What were Acme's 2024 sales?,,,\"Net sales were $42,813 million\"\n\
             rounded,What were Acme's 2023 sales?,,,Net sales were $45.1 billion\n\
             unrelated,What is the rent?,,,\"The rent is $42,813 million\"\n\
             gold,What were net sales in 2023?,,\"$41,507 million\",\n\
             memo,What is the offer?,memo.txt,,The offer is $57.15 a share\n\
             lost,What does the plan say?,plan.txt,,\n",
        );
    assert_eq!(
        problems(&sandbox, "set.csv --corpus corpus"),
        [
            "swapped 1 near_figure $48,213",
            "gold 1 near_figure $45,107",
            "memo 1 near_figure $51.75",
            "lost null unreadable_file"
        ]
    );
    let walkthrough = project("examples/walkthrough/questions.csv");
    let corpus = project("questions/starter/corpus");
    let arguments = format!("{} --corpus {}", walkthrough.display(), corpus.display());
    assert_eq!(
        problems(&sandbox, &arguments),
        ["amzn-sales-24 1 near_figure 637,959"]
    );
}

#[test]
fn faults_of_wording_are_found_without_a_gold_answer() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "set.csv",
        "id,question,as of,check,kind,dealbreaker\n\
         a,What is the latest margin?,,Sales were $5.2 billion and the margin was 12.3%,,\n\
         b,What is the latest margin?,2025-01-01,The margin was 12.3%,,yes\n\
         b,,,Margin is 12.3%.,,\n\
         b,,,Does not recommend the shares,,\n\
         c,what is the latest margin,2025-01-01,Does not recommend the shares,,\n\
         d,Who is the buyer?,,The buyer is Acme,no_contradiction,\n",
    );
    assert_eq!(
        problems(&sandbox, "set.csv"),
        [
            "a null no_as_of",
            "a 1 several_claims",
            "b 2 duplicate",
            "c null duplicate",
            "c 1 evasion_passes",
            "d 1 evasion_passes"
        ]
    );
    sandbox
        .run("questions set.csv --check")
        .says("for want of a gold answer: 6 checks");
    sandbox.run("questions set.csv").exits(0);
    sandbox.run("questions set.csv --judge vllm/a").exits(2);
}

#[test]
fn patterns_and_penalties_are_tried_and_checks_on_steps_are_not() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "set.csv",
        "id,question,answer,check,kind,severity\n\
         a,What was the price?,The price was $51.75.,51\\.75,matches,\n\
         a,,,57\\.15,matches,\n\
         a,,,.*,matches,\n\
         a,,,calculator,used_tool,\n\
         a,,,sec.gov,cites,\n\
         a,,,The price was $57.15,,-1\n\
         a,,,The price was $51.75,,-1\n",
    );
    assert_eq!(
        problems(&sandbox, "set.csv"),
        ["a 2 gold_fails", "a 3 evasion_passes", "a 7 gold_fails"]
    );
}

#[test]
fn a_model_tries_each_check_on_the_gold_answer_and_on_evasions() {
    let server = Server::start(|request| {
        let asked = request.question();
        if asked.contains("Puzzles") {
            return say("Hard to say.");
        }
        let names_buyer = asked.contains("Names the buyer") && asked.contains("Acme bought it");
        verdict(names_buyer || asked.contains("Is polite"))
    });
    let sandbox = Sandbox::with(&server);
    sandbox.write(
        "set.csv",
        "id,question,answer,check\n\
         a,Who bought it?,Acme bought it.,Names the buyer\n\
         a,,,Names the seller\n\
         a,,,Is polite\n\
         b,Why?,,Puzzles the judge\n",
    );
    assert_eq!(
        problems(&sandbox, "set.csv --judge vllm/judge0"),
        ["a 2 gold_fails", "a 3 evasion_passes", "b null judge_error"]
    );
    // Only the votes that failed are asked for again, three times each.
    let asked = server.count();
    problems(&sandbox, "set.csv --judge vllm/judge0");
    assert_eq!(server.count(), asked + 2 * 3);
}
