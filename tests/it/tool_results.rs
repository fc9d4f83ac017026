//! The audit of what users' own tools return.

use crate::support::chat::*;
use crate::support::mcp::*;
use crate::support::*;

const FACTS: &str = r#"{"NetIncomeLoss": {"units": {"USD": [
    {"start": "2022-09-25", "end": "2023-09-30", "val": 96995000000, "accn": "0000320193-24-000123", "fy": 2024, "fp": "FY", "form": "10-K", "frame": "CY2023"},
    {"start": "2023-10-01", "end": "2024-09-28", "val": 93736000000, "accn": "0000320193-24-000123", "fy": 2024, "fp": "FY", "form": "10-K", "frame": "CY2024"}
]}}}"#;

/// A result, an answer, and the status of the answer's figure.
const AUDITED: &[(&str, &str, &str)] = &[
    (
        FACTS,
        "Net income was $93.7 billion in fiscal 2024.",
        "sourced",
    ),
    (
        FACTS,
        "Net income was $97.0 billion in fiscal 2024.",
        "misquoted",
    ),
    (
        FACTS,
        "Net income was $93.7 trillion in fiscal 2024.",
        "unsupported",
    ),
    (
        r#"{"revenue": 391035, "netIncome": 93736}"#,
        "Net income was $391.0 billion.",
        "misquoted",
    ),
    (
        r#"[{"index": 2023, "revenue": 45107}, {"index": 2024, "revenue": 48213}]"#,
        "Revenue in 2024 was $45,107 million.",
        "misquoted",
    ),
    (
        r#"{"revenue": 48213000000.0}"#,
        "Revenue was $48.2 billion.",
        "sourced",
    ),
    (
        r#"{"revenue": 48213}"#,
        "Revenue was $48,213 million.",
        "sourced",
    ),
    (
        r#"{"revenue": 48213}"#,
        "Revenue was $48,312 million.",
        "unsupported",
    ),
    (
        r#"{"revenueUsdM": "48,213"}"#,
        "Revenue was $48.2 billion.",
        "sourced",
    ),
    (
        r#"{"revenue": 48213, "unit": "USD thousands"}"#,
        "Revenue was $48.2 billion.",
        "misquoted",
    ),
    (
        r#"{"net_income": {"2024": 5711, "2023": -1368}}"#,
        "Net income in 2024 was $5,711 million.",
        "sourced",
    ),
    (
        r#"[{"fy": 2023, "metric": "NetIncome", "value": 4980}, {"fy": 2024, "metric": "NetIncome", "value": 5711}]"#,
        "Net income in 2024 was $4,980 million.",
        "misquoted",
    ),
    (
        r#"{"operating_margin": 0.1523}"#,
        "The operating margin was 15.2%.",
        "sourced",
    ),
    (
        r#"{"operating_margin_pct": 15.23}"#,
        "The operating margin was 15.2%.",
        "sourced",
    ),
    (
        r#"{"closes": [101.25,102.75]}"#,
        "It closed at $102.75.",
        "sourced",
    ),
    (
        r#"{"note": "The backlog was $29.6 billion."}"#,
        "The backlog was $29.6 billion.",
        "sourced",
    ),
    (
        "Found one:\n{\n  \"backlog\": 29600\n}",
        "The backlog was $29.6 billion.",
        "sourced",
    ),
    (
        "year,revenue\n2022,41020\n2023,45107\n2024,48213\n",
        "Revenue in 2024 was $48.2 billion.",
        "sourced",
    ),
    ("48213", "Revenue was $48,213 million.", "sourced"),
    (
        "ACME's revenue: $48,213 million",
        "Revenue was $48.2 billion.",
        "sourced",
    ),
    (
        r#"{"found": false}"#,
        "Revenue was $77,123 million.",
        "unsupported",
    ),
];

#[test]
fn results_of_many_shapes_are_sources_for_the_audit() {
    let case = |text: &str| AUDITED[text.trim_start_matches("Case ").parse::<usize>().unwrap()];
    let model = serving(move |request| match request.turn() {
        1 => call(&[(
            "look_up",
            json!({"case": request.question(), "guess": "77,123"}),
        )]),
        _ => submit(case(request.question()).1),
    });
    let server = tool_server(&["look_up"], move |request, call| {
        text_result(request, case(call["arguments"]["case"].as_str().unwrap()).0)
    });
    let sandbox = Sandbox::with(&model);
    sandbox
        .questions((0..AUDITED.len()).map(|number| format!("Case {number}")))
        .run(&format!(
            "run set.toml --model vllm/m --mcp ledger={} --no-grade --trials 1 --out run",
            server.url
        ))
        .exits(0);
    let audit = sandbox.run("audit run --json").json();
    let mut wrong = Vec::new();
    for (case, episode) in AUDITED.iter().zip(audit["episodes"].as_array().unwrap()) {
        if each(&episode["figures"], "status") != json!([case.2]) {
            wrong.push(format!("{case:?}: {}", episode["figures"]));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}
