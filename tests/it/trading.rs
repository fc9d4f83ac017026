//! FinBen's trading task.

use crate::support::chat::*;
use crate::support::*;

/// Thirty days of prices and news. From `changed` on, both are different.
fn days(changed: usize) -> String {
    let day = |day: usize| {
        let (price, word) = if day < changed {
            (100 + day * 7 % 11, "steady")
        } else {
            (300 - day * 5, "shocking")
        };
        json!({"date": format!("2024-01-{:02}", day + 1), "prices": price, "news": [format!("Revenue was {word} on day {day}")], "10k": if day == 1 { vec!["Annual report"] } else { vec![] }, "10q": []})
    };
    (0..30).map(|number| format!("{}\n", day(number))).collect()
}

fn trader(request: &Request) -> Response {
    if request.path.ends_with("embeddings") {
        let vectors = request.body["input"]
            .as_array()
            .unwrap()
            .iter()
            .enumerate()
            .map(|(index, text)| json!({"index": index, "embedding": [1, text.as_str().unwrap().len() % 5]}));
        return Response::json(
            200,
            json!({"data": vectors.collect::<Vec<_>>(), "usage": {"prompt_tokens": 9}}),
        );
    }
    let prompt = request.question();
    let decision = if prompt.contains("price rose") {
        "buy"
    } else {
        "sell"
    };
    if prompt.contains("Today is 2024-01-08") {
        say("No idea.")
    } else {
        say(
            &json!({"reason": "Momentum", "memory_ids": [2, 3, 99], "decision": decision})
                .to_string(),
        )
    }
}

#[test]
fn changing_the_future_changes_no_earlier_prompt_of_the_test_period() {
    let prompts = |changed| {
        let server = serving(trader);
        let sandbox = Sandbox::with(&server);
        let output = sandbox
            .write("acme.jsonl", days(changed))
            .run("finben trade --data acme.jsonl --model vllm/a --warm-up 5 --out run")
            .exits(0);
        output
            .says("ranked lexically")
            .says("ACME: cumulative return")
            .says("Buy and Hold");
        assert_eq!(
            sandbox.run("finben report run --json").json()["results"][0]["unparsed"],
            1
        );
        server
            .requests()
            .iter()
            .map(|request| request.question().to_owned())
            .collect::<Vec<_>>()
    };
    let plain = prompts(30);
    let changed = prompts(20);
    // One day was asked twice, so the first changed day is the 22nd request.
    assert_eq!(
        (
            plain.len(),
            plain
                .iter()
                .zip(&changed)
                .position(|(one, other)| one != other)
        ),
        (30, Some(21))
    );
    assert!(
        plain[4].contains("in training")
            && !plain[5].contains("in training")
            && plain[9].contains("Annual report")
    );
    assert!(
        plain.iter().any(|prompt| prompt.contains("be careful")) && plain[5].contains("be bold")
    );
}

#[test]
fn news_from_after_the_close_or_of_another_company_is_not_seen_that_day() {
    let server = serving(trader);
    let news = "date,ticker,news\n2024-01-02T20:59:00Z,ACME,Before\n2024-01-02T16:30:00-05:00,ACME,Overnight\n2024-01-02,OTHER,Foreign\n2023-01-02,ACME,Stale\n";
    Sandbox::with(&server)
        .write(
            "acme.csv",
            "date,adj close\n2024-01-02,5\n2024-01-03,6\n2024-01-04,7\n",
        )
        .write("news.csv", news)
        .run("finben trade --prices acme.csv --news news.csv --model vllm/a --warm-up 0")
        .exits(0);
    let seen = |day: usize| {
        ["Before", "Overnight", "Foreign", "Stale"]
            .map(|word| server.requests()[day].question().contains(word))
    };
    assert_eq!(
        [seen(0), seen(1)],
        [[true, false, false, false], [true, true, false, false]]
    );
}

#[test]
fn embeddings_rank_memories_and_are_recorded_for_replay() {
    let server = serving(trader);
    let sandbox = Sandbox::with(&server);
    sandbox
        .write("acme.jsonl", days(30))
        .run("finben trade --data acme.jsonl --model vllm/a --embeddings vllm/e --to 2024-01-06 --warm-up 2 --out run")
        .exits(0)
        .says("embeddings of vllm/e");
    assert_eq!(
        server
            .requests()
            .iter()
            .filter(|request| request.body["model"] == "e")
            .count(),
        5
    );
    Sandbox::new()
        .run(&format!("replay {}", sandbox.path("run").display()))
        .exits(0);
}

#[test]
fn recorded_actions_give_hand_computed_figures_and_a_gap_is_refused() {
    let sandbox = Sandbox::new();
    sandbox
        .write("x.csv", "Date,Close,Adj Close\n2024-01-02,9,100\n2024-01-03,9,110\n2024-01-04,9,55\n2024-01-05,9,60\n");
    let trade = |actions: &str| {
        sandbox
            .write("actions.csv", actions)
            .run("finben trade --prices x.csv --actions actions.csv --json")
    };
    let metrics = trade("date,action\n2024-01-02,Buy\n2024-01-03,sell\n2024-01-04,hold\n")
        .exits(0)
        .json()["metrics"]
        .take();
    assert_close(&metrics["CR"], 2.2_f64.ln() * 100.0);
    assert_close(&metrics["compounded_return"], 120.0);
    trade("date,action\n2024-01-02,buy\n2024-01-04,hold\n")
        .exits(2)
        .says("no action for X on 2024-01-03");
    sandbox
        .run("finben trade --prices x.csv --policy buy-and-hold --from 2023-01-01")
        .exits(2)
        .says("does not cover");
}

#[test]
#[ignore = "needs ../shared"]
fn all_ten_rows_of_table_8_are_reproduced() {
    let sandbox = Sandbox::new();
    let folder = shared("data/finben/trading");
    let expected = std::fs::read_to_string(format!("{folder}/table8_expected.csv")).unwrap();
    let rows: Vec<Vec<&str>> = expected
        .lines()
        .map(|line| line.split(',').collect())
        .collect();
    for row in &rows[1..] {
        let how = if row[1].starts_with("gpt4") {
            format!("--actions {folder}/tsla_gpt4_actions.csv")
        } else {
            format!("--policy {}", row[1].replace('_', "-"))
        };
        let metrics = sandbox
            .run(&format!(
                "finben trade --prices {folder}/prices/{}.csv --from 2022-10-06 --to 2023-04-06 {how} --json",
                row[0]
            ))
            .exits(0)
            .json()["metrics"]
            .take();
        for (name, value) in rows[0].iter().zip(row).skip(2) {
            assert!(
                (metrics[name].as_f64().unwrap() - value.parse::<f64>().unwrap()).abs() <= 1e-4,
                "{row:?} {name}: {metrics}"
            );
        }
    }
    assert_eq!(rows.len(), 11);
    let sandbox = Sandbox::with(&serving(trader));
    sandbox.run(&format!("finben trade --data {folder}/news_2020/MSFT.jsonl {folder}/news_2020/NFLX.jsonl --model vllm/a --to 2020-05-15")).exits(0).says("Mean over tickers");
}
