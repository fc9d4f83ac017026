//! Services and tool servers on a cluster.

use crate::support::chat::*;
use crate::support::mcp::*;
use crate::support::nats::Nats;
use crate::support::*;

#[test]
#[ignore = "needs nats-server"]
fn a_worker_calls_its_own_service_and_tool_server_and_never_the_submitters() {
    let ledger = |said: &'static str| {
        tool_server(&["revenue"], move |request, _| text_result(request, said))
    };
    let (submitters_ledger, workers_ledger) = (ledger("$9"), ledger("$5"));
    let submitters_desk = Server::start(|_| Response::Reset);
    let workers_desk = Server::start(|request| {
        Response::json(
            200,
            json!({"answer": call_tool(request, "revenue", json!({}))}),
        )
    });
    let nats = Nats::start(&[]);
    let own = |desk: &Server, ledger: &Server| {
        format!("--agent desk={} --mcp ledger={}", desk.url, ledger.url)
    };
    let (_worker, _folder) =
        nats.worker(&serving(researcher), &own(&workers_desk, &workers_ledger));

    let sandbox = Sandbox::new();
    sandbox
        .write("set.csv", "question,answer\nWhat was revenue?,$5\n")
        .run(&format!(
            "run set.csv {} {} --judge builtin/numeric --trials 1 --out run",
            own(&submitters_desk, &submitters_ledger),
            nats.flag()
        ))
        .exits(0);
    assert_eq!(sandbox.model("run")["partial_credit"]["mean"], 1.0);
    assert_eq!(submitters_desk.count(), 0);
}
