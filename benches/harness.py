"""The harness's own cost and its effect on latency: `python benches/harness.py [alone] [peer] [scale] [cluster]`."""

import json
import os
import socket
import statistics
import subprocess
import sys
import tempfile
import time
import urllib.request
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from measure import ROOT, SHARED, TICKMARK, Used, measure
from scripted import Calls, Server

FILINGS = [(SHARED / f"data/filings/{name}.htm").read_bytes() for name in ("wmt-10k-2025-03-14", "crm-10k-2025-03-05")]
ASKED = [
    "What were total revenues? {{0}}",
    "What was capital expenditure? {{1}}",
    "Compare operating margins: {{0}} {{1}}",
]
ANSWER = "Revenues were $680,985 million and $37,895 million, with operating margins of 4.31% and 19.01%."


def page(path: str) -> bytes:
    """Its address is in its text, so that no two episodes share a page, its text or its index."""
    return FILINGS[int(path[-1])].replace(b"</body>", f"<p>Served as {path}.</p></body>".encode())


def script(question: str, turn: int) -> Calls:
    if turn <= 2:
        return [("parse_html_page", {"url": f"http://{server.address}/{question}/{turn - 1}", "key": str(turn - 1)})]
    if turn <= 5:
        return [("retrieve_information", {"prompt": ASKED[turn - 3]})]
    if turn <= 11:
        return [
            ("calculator", {"expression": f"{29348 + turn}/{680985 + nth}"}) for nth in range(4 if turn <= 7 else 3)
        ]
    return (
        [("submit", {"answer": ANSWER})]
        if question.startswith("inspect")
        else [("submit_final_result", {"final_result": ANSWER})]
    )


server = Server(script, 0.2, page)


def environment(model: Server, folder: Path) -> dict[str, str]:
    return {
        "PATH": os.environ["PATH"],
        "HOME": str(folder),
        "VLLM_BASE_URL": f"http://{model.address}/v1",
        "VLLM_API_KEY": "none",
    }


def run(folder: Path, count: int, *options: str, model: Server = server) -> Used:
    (folder / "set.txt").write_text("".join(f"ours-{number}\n" for number in range(count)))
    command: list[str | Path] = [
        TICKMARK,
        "run",
        "--question-file",
        folder / "set.txt",
        "--model",
        "vllm/m",
        "--out",
        folder / "run",
        "--json",
    ]
    model.latencies.clear()
    used = measure([*command, *options], environment(model, folder))
    assert json.loads(used.output)["models"][0]["tool_errors"] == {}
    return used


def described(used: Used, recorded: float) -> str:
    served = statistics.mean(server.latencies)
    return f"CPU {used.cpu:.2f} s, wall {used.wall:.1f} s, {used.peak_mb:.0f} MB; latency {recorded * 1e3:.1f} ms, {recorded / served:.3f}x the server's"


def ours(folder: Path, count: int, at_once: int, *options: str) -> Used:
    used = run(folder, count, "--parallelism", str(at_once), "--allow-host", server.address, *options)
    print(
        f"{' '.join(['Tickmark', *options])}, {count} episodes: {described(used, json.loads(used.output)['models'][0]['model_latency_ms']['mean'] / 1e3)}"
    )
    return used


def alone(folder: Path) -> None:
    """Tickmark's side of `peer`, which takes seconds."""
    ours(folder, 27, 27)


def peer(folder: Path) -> None:
    used = ours(folder, 27, 27)
    whole = ours(Path(tempfile.mkdtemp(dir=folder)), 27, 27, "--retrieval", "full")
    server.latencies.clear()
    theirs = measure(
        [sys.executable, ROOT / "benches/inspect_peer.py", "27", folder / "logs"], environment(server, folder)
    )
    print(
        f"Inspect, 27 episodes: {described(theirs, float(theirs.output))}\nCPU: 1/{theirs.cpu / used.cpu:.1f} of Inspect's; sending whole texts as it does, 1/{theirs.cpu / whole.cpu:.1f}"
    )


@contextmanager
def background(command: list[str], env: dict[str, str] | None = None) -> Iterator[subprocess.Popen[str]]:
    with subprocess.Popen(command, env=env, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as process:
        try:
            yield process
        finally:
            process.kill()


def scale(folder: Path) -> None:
    small, large = (ours(Path(tempfile.mkdtemp(dir=folder, prefix=f"{count}-")), count, 256) for count in (135, 1350))
    print(f"CPU per episode: {large.cpu / 10 / small.cpu:.2f}x that of the small run")
    [big] = folder.glob("1350-*/run")
    report = measure([TICKMARK, "report", big])
    print(f"report: {report.wall:.3f} s, 1/{large.wall / report.wall:.0f} of the run")
    with background([TICKMARK, "view", str(big), "--port", "0"]) as viewer:
        assert viewer.stdout
        url = viewer.stdout.readline().strip()
        for path in ("api/overview", "api/episode/0/1349"):
            started = time.perf_counter()
            size = len(urllib.request.urlopen(url + path).read())
            print(f"viewer, {path}: {time.perf_counter() - started:.3f} s, {size / 1e3:.0f} kB")


def cluster(folder: Path) -> None:
    slow = Server(lambda question, turn: script(question, turn + 8), 1.0)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = str(free.getsockname()[1])
    flag, rates = ["--cluster", f"nats://127.0.0.1:{port}"], []
    with background(["nats-server", "-js", "-a", "127.0.0.1", "-p", port, "-sd", str(folder / "nats")]):
        time.sleep(1)
        for workers in (1, 2, 4):
            with ExitStack() as stack:
                for _ in range(workers):
                    stack.enter_context(
                        background([TICKMARK, "worker", *flag, "--parallelism", "8"], environment(slow, folder))
                    )
                rates.append(96 / run(Path(tempfile.mkdtemp(dir=folder)), 96, *flag, model=slow).wall)
            print(f"{workers} workers: {rates[-1]:.2f} episodes a second, {rates[-1] / rates[0]:.2f}x")


if __name__ == "__main__":
    for part in (alone, peer, scale, cluster):
        if part.__name__ in sys.argv[1:] or len(sys.argv) == 1:
            with tempfile.TemporaryDirectory() as scratch:
                part(Path(scratch))
