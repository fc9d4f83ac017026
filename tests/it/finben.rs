//! FinBen's datasets.

use crate::support::chat::*;
use crate::support::*;

fn lines(rows: impl IntoIterator<Item = Value>) -> String {
    rows.into_iter().map(|row| format!("{row}\n")).collect()
}

fn shared_rows(file: &str) -> Vec<Value> {
    std::fs::read_to_string(shared(&format!("data/finben/{file}")))
        .unwrap()
        .lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect()
}

fn sentiments(count: usize) -> String {
    lines((0..count).map(|id| json!({"id": id, "query": format!("Text {id}\nAnswer:"), "answer": (["positive", "neutral", "neutral"][id % 3]), "text": format!("Text {id}")})))
}

#[test]
fn all_thirty_five_are_listed_and_chosen_by_task_or_spectrum() {
    let sandbox = Sandbox::new();
    assert_eq!(
        sandbox
            .run("finben list --json")
            .exits(0)
            .json()
            .as_array()
            .unwrap()
            .len(),
        35
    );
    sandbox
        .write("rows/FPB.jsonl", sentiments(2))
        .run("finben run sentiment --data rows --model vllm/a")
        .exits(2)
        .says("no rows of FiQA-SA");
    sandbox
        .run("finben run II --data rows --model vllm/a")
        .exits(2)
        .says("no rows of ECTSum");
    sandbox
        .run("finben run fomk --model vllm/a")
        .exits(2)
        .says("Did you mean fomc?");
}

#[test]
fn a_group_names_every_missing_set_and_the_command_for_the_rest() {
    let model = serving(|_| say("neutral"));
    let sandbox = Sandbox::with(&model);
    sandbox
        .write("rows/en-fpb.jsonl", sentiments(2))
        .run("finben run sentiment --data rows --model vllm/a")
        .exits(2)
        .says("2 of the 3 datasets")
        .says("no rows of FiQA-SA")
        .says("no rows of TSA")
        .says("tickmark finben run fpb\n");

    let hub = Server::start(|request| {
        if request.path.contains("tsa") {
            Response::status(404, "")
        } else {
            Response::status(401, "").header("x-error-code", "GatedRepo")
        }
    });
    sandbox
        .env("HF_ENDPOINT", &hub.url)
        .run("finben run sentiment --model vllm/a")
        .exits(2)
        .says("3 of the 3 datasets")
        .says("datasets/TheFinAI/en-fpb, and set HF_TOKEN")
        .says("datasets/TheFinAI/flare-fiqasa, and set HF_TOKEN")
        .says("TSA (TheFinAI/flare-tsa) cannot be downloaded: no test split");
    assert_eq!(model.count(), 0);
}

#[test]
fn an_outage_of_the_hub_is_met_once_and_not_for_each_set() {
    let hub = Server::start(|_| Response::status(503, ""));
    Sandbox::new()
        .env("HF_ENDPOINT", &hub.url)
        .run("finben run all --model vllm/a --retries 0")
        .exits(2)
        .says("HTTP 503");
    assert_eq!(hub.count(), 1);
}

#[test]
fn a_run_has_seeded_examples_a_baseline_and_the_usual_resume_and_replay() {
    let server = serving(
        |request| match request.question().rsplit("Text ").next().unwrap() {
            "0\nAnswer:" => say("Positive."),
            "3\nAnswer:" => ending("Let me th", "length"),
            _ => say("It is neutral"),
        },
    );
    let sandbox = Sandbox::with(&server);
    sandbox.write("rows.jsonl", sentiments(30)).write(
        "tickmark.toml",
        "prices.'vllm/a' = { input = 1000, output = 0 }",
    );
    let run = "finben run fpb --data rows.jsonl --model vllm/a --limit 6 --shots 2 --parallelism 1";
    sandbox
        .run(&format!("{run} --trials 2 --max-cost 0.25 --out run"))
        .exits(1)
        .says("incomplete");
    let result = sandbox
        .run("resume run --max-cost 9 --json")
        .exits(0)
        .json()["results"][0]
        .take();
    assert_eq!(
        json!([
            server.count(),
            result["n"],
            result["unparsed"],
            result["cut_off"],
            result["sem"]
        ]),
        json!([12, 6, 1, 1, 0.0])
    );
    assert_eq!(
        (&result["metrics"]["acc"], &result["baseline"]["acc"]),
        (&json!(5.0 / 6.0), &json!(4.0 / 6.0))
    );
    sandbox
        .run("report run")
        .exits(0)
        .says("Spectrum I: quantification")
        .says("Majority baseline");
    sandbox.run("replay run").exits(0);
    for seed in [0, 1] {
        sandbox.run(&format!("{run} --seed {seed}")).exits(0);
    }
    let prompts = [0, 12, 18].map(|index| server.requests()[index].question().to_owned());
    assert!(
        prompts[0] == prompts[1]
            && prompts[0] != prompts[2]
            && prompts[0].matches("Answer:").count() == 3
            && prompts[0].matches("Text 0").count() == 1,
        "{prompts:?}"
    );
}

#[test]
fn a_row_that_does_not_fit_the_context_is_unscored_and_not_wrong() {
    let server = serving(|request| match request.question() {
        "Text 0\nAnswer:" => error(400, "context_length_exceeded"),
        _ => say("neutral"),
    });
    let sandbox = Sandbox::with(&server);
    sandbox.write("rows.jsonl", sentiments(3));
    let run = sandbox.run("finben run fpb --data rows.jsonl --model vllm/a --out run --json");
    let result = run.exits(1).says("context length exceeded").json()["results"][0].take();
    assert_eq!(
        json!([result["n"], result["metrics"]["acc"], result["complete"]]),
        json!([2, 1.0, false])
    );
}

#[test]
fn a_dialogue_goes_in_order_with_the_models_own_earlier_replies() {
    let server = serving(|request| say(&request.question().len().to_string()));
    let row = |dialogue, turn, query: &str, answer: &str| json!({"dialogue_id": dialogue, "turn": turn, "query": query, "answer": answer});
    let sandbox = Sandbox::with(&server);
    sandbox.write(
        "rows.jsonl",
        lines([
            row(7, 2, "{answer0}, {answer1}!", "5"),
            row(8, 0, "b", "1"),
            row(7, 0, "aaa", "3"),
            row(7, 1, "{answer0}?", "9"),
        ]),
    );
    let results = sandbox
        .run("finben run convfinqa --data rows.jsonl --model vllm/a --parallelism 1 --json")
        .exits(0)
        .json();
    assert_eq!(
        server
            .requests()
            .iter()
            .map(Request::question)
            .collect::<Vec<_>>(),
        ["aaa", "3?", "3, 2!", "b"]
    );
    assert_eq!(results["results"][0]["metrics"]["acc"], 0.75);
}

#[test]
fn replies_from_elsewhere_are_matched_by_id_and_missing_ones_shown() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "rows.csv",
        "id,query,answer,choices,gold\na,Q,bad,['good' 'bad'],1\nb,Q,good,\"['good', 'bad']\",0\n",
    );
    let score = |replies: &str| {
        sandbox
            .write("replies.csv", replies)
            .run("finben score german --data rows.csv --replies replies.csv --json")
    };
    assert_eq!(
        score("id;reply\nb;Good\na;Bad\n").exits(0).json()["metrics"]["mcc"],
        1.0
    );
    score("id,reply\nb,Good\n").exits(1).says("incomplete");
    score("id,reply\nc,Good\n")
        .exits(2)
        .says("row 2")
        .says("no row of the data has the id \"c\"");
}

fn parquet() -> Vec<u8> {
    let maker = Sandbox::new();
    maker.write(
        "rows.jsonl",
        sentiments(4).replace(
            "\"text\"",
            "\"choices\":[\"positive\",\"neutral\"],\"text\"",
        ),
    );
    let convert = "import pyarrow.json as j, pyarrow.parquet as p; p.write_table(j.read_json('rows.jsonl'), 'rows.parquet')";
    Output::of(maker.program(python()).args(["-c", convert])).exits(0);
    std::fs::read(maker.path("rows.parquet")).unwrap()
}

#[test]
#[ignore = "needs Python"]
fn rows_come_from_the_hub_as_parquet_once_and_a_gated_set_says_so() {
    let parquet = parquet();
    let files = Server::start(move |_| Response::ok(&parquet));
    let elsewhere = files.url.clone();
    let hub = Server::start(move |request| {
        match (request.header("authorization"), request.path.as_str()) {
            ("", _) => Response::status(401, "Restricted").header("x-error-code", "GatedRepo"),
            (_, "/api/datasets/TheFinAI/en-fpb/parquet") => Response::json(
                200,
                json!({"default": {"train": ["/no"], "test": ["/shard/0", "/shard/1"]}}),
            ),
            (_, path) => {
                Response::status(302, "").header("location", &format!("{elsewhere}{path}"))
            }
        }
    });
    let sandbox = Sandbox::with(&serving(|_| say("neutral"))).env("HF_ENDPOINT", &hub.url);
    sandbox
        .run("finben run fpb --model vllm/a")
        .exits(2)
        .says("gated")
        .says("HF_TOKEN");
    let sandbox = sandbox.env("HF_TOKEN", "hf_0123456789");
    for _ in 0..2 {
        assert_eq!(
            sandbox
                .run("finben run fpb --model vllm/a --json")
                .exits(0)
                .json()["results"][0]["n"],
            8
        );
    }
    assert!(
        hub.count() == 5
            && files.count() == 2
            && files
                .requests()
                .iter()
                .all(|request| request.header("authorization").is_empty())
    );
}

#[test]
#[ignore = "needs Python"]
fn a_renamed_set_is_found_under_its_former_id_and_then_in_the_cache() {
    for status_of_unknown_id in [401, 404] {
        let parquet = parquet();
        let hub = Server::start(move |request| match request.path.as_str() {
            "/api/datasets/TheFinAI/flare-fpb/parquet" => {
                Response::json(200, json!({"default": {"test": ["/shard"]}}))
            }
            "/shard" => Response::ok(&parquet),
            _ => Response::status(status_of_unknown_id, ""),
        });
        let sandbox = Sandbox::with(&serving(|_| say("neutral"))).env("HF_ENDPOINT", &hub.url);
        let run = "finben run TheFinAI/en-fpb --model vllm/a --json";
        assert_eq!(sandbox.run(run).exits(0).json()["results"][0]["n"], 4);
        assert!(hub.requests()[0].path.contains("en-fpb"));
        let requests = hub.count();
        sandbox.run(run).exits(0);
        assert_eq!(hub.count(), requests);
    }
}

#[test]
#[ignore = "needs ../shared"]
fn the_reference_scoring_gives_every_recorded_figure() {
    let sandbox = Sandbox::new();
    let folder = shared("data/finben");
    sandbox.write(
        "gold.jsonl",
        lines(
            shared_rows("rebuilt/ner.jsonl")
                .iter()
                .map(|row| json!({"id": row["id"], "reply": row["answer"]})),
        ),
    );
    let expected: Value = serde_json::from_slice(
        &std::fs::read(format!("{folder}/replies/expected_scores.json")).unwrap(),
    )
    .unwrap();
    for (name, figures) in expected.as_object().unwrap() {
        let (dataset, replies) = if name.starts_with("ner") {
            ("ner", "gold.jsonl".into())
        } else {
            (name.as_str(), format!("{folder}/replies/{name}.jsonl"))
        };
        let scored = sandbox
            .run(&format!(
                "finben score {dataset} --data {folder}/{} --replies {replies} --scoring reference --json",
                figures["rows"].as_str().unwrap()
            ))
            .exits(0)
            .json();
        for (metric, value) in figures
            .as_object()
            .unwrap()
            .iter()
            .filter_map(|(metric, value)| Some((metric, value.as_f64()?)))
        {
            let ours = if metric == "n" {
                &scored["n"]
            } else {
                &scored["metrics"][metric]
            };
            assert!(
                (ours.as_f64().unwrap() - value).abs() < 1e-6,
                "{name} {metric}: {ours}, not {value}"
            );
        }
    }
}

#[test]
#[ignore = "needs ../shared and Python"]
fn on_all_real_rows_gold_replies_score_perfectly_and_metrics_match_the_reference_libraries() {
    Sandbox::new()
        .python("finben_oracle.py", &[&shared("data/finben")])
        .says("33 datasets score perfectly")
        .says("metrics match");
}

#[test]
#[ignore = "needs ../shared"]
fn the_local_model_completes_a_classification_set_a_qa_set_and_twenty_trading_days() {
    let ((_model, url), folder) = (local_model(), shared("data/finben"));
    let sandbox = Sandbox::new().env("LLAMACPP_BASE_URL", &format!("{url}/v1"));
    let run = |what: String| {
        sandbox
            .run(&format!(
                "finben {what} --model llamacpp/smollm2 --parallelism 1 --temperature 0 --json"
            ))
            .exits(0)
            .json()
    };
    assert_eq!(
        run(format!(
            "run fpb --data {folder}/rebuilt/fpb.jsonl --limit 5 --max-tokens 8"
        ))["results"][0]["n"],
        5
    );
    assert_eq!(
        run(format!(
            "run tatqa --data {folder}/exact/tatqa.jsonl --limit 2 --max-tokens 8"
        ))["results"][0]["n"],
        2
    );
    let traded = run(format!(
        "trade --prices {folder}/trading/prices/TSLA.csv --from 2022-10-06 --to 2022-11-03 --warm-up 0 --max-tokens 4"
    ));
    assert_eq!(traded["results"][0]["dates"].as_array().unwrap().len(), 21);
}

#[test]
#[cfg(not(feature = "neural"))]
fn without_the_feature_the_neural_metrics_are_said_not_to_be_computed() {
    let sandbox = Sandbox::new();
    let scored = sandbox
        .write(
            "rows.jsonl",
            lines([json!({"query": "Q", "answer": "Sales rose"})]),
        )
        .run("finben score edtsum --data rows.jsonl --replies rows.jsonl --json");
    assert_eq!(
        scored.exits(0).says("not computed").json()["metrics"],
        json!({"bart_score": null, "bert_score_f1": null, "rouge1": 1.0, "rouge2": 1.0, "rougeL": 1.0})
    );
}

/// `tests/python/neural_oracle.py` gives the expected values. One model is downloaded, and the other is a folder.
#[test]
#[ignore = "needs a binary with the neural feature, and its two models"]
fn bertscore_and_bartscore_match_the_reference_packages() {
    let models =
        std::env::var("TICKMARK_TEST_MODELS").expect("set TICKMARK_TEST_MODELS as .ci/run does");
    let bart = format!("{models}/facebook/bart-large-cnn");
    let hub = Server::start(move |request| {
        Response::ok(
            std::fs::read(format!(
                "{models}{}",
                request.path.replace("/resolve/main", "")
            ))
            .unwrap(),
        )
    });
    let cases = project("tests/python/summaries.jsonl")
        .display()
        .to_string();
    let scored = Sandbox::new().env("HF_ENDPOINT", &hub.url).run(&format!(
        "finben score edtsum --data {cases} --replies {cases} --bart-checkpoint {bart} --json"
    ));
    let metrics = scored.exits(0).says(&format!("BARTScore {bart}")).json()["metrics"].take();
    for (name, expected) in [("bert_score_f1", 0.790143), ("bart_score", -3.176286)] {
        assert!(
            (metrics[name].as_f64().unwrap() - expected).abs() < 1e-4,
            "{metrics}"
        );
    }
}

/// The accuracy of one reply to each of as many copies of `row`, matched by position.
fn accuracy(dataset: &str, row: &Value, replies: &[&str], scoring: &str) -> Value {
    let sandbox = Sandbox::new();
    let texts = replies.iter().map(|reply| json!({"reply": reply}));
    sandbox
        .write("rows.jsonl", lines(replies.iter().map(|_| row.clone())))
        .write("replies.jsonl", lines(texts));
    let files = "--data rows.jsonl --replies replies.jsonl";
    let command = format!("finben score {dataset} {files} --scoring {scoring} --json");
    sandbox.run(&command).exits(0).json()["metrics"]["acc"].clone()
}

#[test]
fn a_reply_is_scored_on_its_own_question_and_not_on_one_that_it_makes_up() {
    let instruction = "Please answer the given financial question based on the context.";
    let asked = "Question: By how much did stock rise?";
    let query = format!("{instruction}\nContext: Stock was 100, then 126.4.\n{asked}\nAnswer:");
    let row = json!({"query": query, "answer": "26.4"});
    let replies = [
        "26.4\n\nQuestion: What were total assets?\nAnswer: 910",
        "It rose by 26.4.\n\n**Question 2:** And assets?\n**Answer:** 910",
        "26.4 Question: What were total assets? Answer: 910",
        "26.4\nQ: What were total assets?\nA: 910",
        "26.4\n\nQuestion: What is 5% of",
        "26.4\n\nContext: Assets were 910 and",
        "26.4<|im_end|>910",
        "26.4\nHuman: And assets?\nAssistant: 910",
        &format!(
            "26.4\n\n{instruction}\nContext: Assets were 910.\nQuestion: Assets?\nAnswer: 910"
        ),
        &format!("{asked}\nAnswer: 26.4\nQuestion: And assets?\nAnswer: 910"),
        // These only look like it.
        &format!("There are 2 figures.\n{asked}\nAnswer: 26.4"),
        "Question: How far did it rise from 100?\nAnswer: 26.4",
        "It began at 100.\nContext: it ended at 126.4.\nAnswer: 26.4",
        "It began at 100.\nQuestion: Where did it end?\nAnswer: 126.4\nThe final answer is 26.4",
        "It began at 100.\nQ1: 110\nQ2: 126.4\nAnswer: 26.4",
        "Answer: 20\nNo, that is wrong.\nAnswer: 26.4",
    ];
    for reply in replies {
        assert_eq!(accuracy("finqa", &row, &[reply], "sound"), 1.0, "{reply}");
    }
    assert_eq!(accuracy("finqa", &row, &replies[..1], "reference"), 0.0);
    let lucky = "910\n\nQuestion: What was the margin?\nAnswer: 26.4";
    assert_eq!(accuracy("finqa", &row, &[lucky], "sound"), 0.0);

    let row = json!({"query": "Classify.\nText: Sales grew.\nAnswer:", "answer": "positive"});
    let reply = "positive\n\nText: Sales fell.\nAnswer: negative";
    assert_eq!(accuracy("fpb", &row, &[reply], "sound"), 1.0);
}

#[test]
fn a_blank_reply_keeps_its_place_in_a_file_without_ids() {
    let row = json!({"query": "Question: How much?\nAnswer:", "answer": "5"});
    assert_eq!(accuracy("finqa", &row, &["", "5", " ", ""], "sound"), 0.25);
}
