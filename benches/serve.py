"""Steps a second and memory of `tickmark serve` with 256 rollouts at once, beside OpenEnv's own server.

OPENENV_PYTHON names a Python with `openenv`, which runs the peer: an environment that only echoes its actions.
"""

import asyncio
import json
import os
import signal
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from websockets.asyncio.client import connect

from measure import ROOT, SHARED, TICKMARK

AT_ONCE = 256
ROLLOUTS_EACH = 4
QUESTIONS = 64

Action = dict[str, Any]
Script = Callable[[int], list[Action]]


@dataclass
class Served:
    steps_a_second: float
    steps_a_cpu_second: float
    median_ms: float
    slowest_ms: float
    peak_mb: float


def call(tool: str, **arguments: object) -> Action:
    return {"type": "call_tool", "tool_name": tool, "arguments": arguments}


async def play(port: int, script: Script, is_graded: bool) -> tuple[list[float], float]:
    """Each step's time, and that of all. Every client holds an open rollout before any takes a step."""
    all_open = asyncio.Barrier(AT_ONCE)
    times: list[float] = []

    async def client(number: int) -> None:
        async with connect(f"ws://127.0.0.1:{port}/ws", proxy=None, compression=None, open_timeout=600) as socket:

            async def ask(kind: str, data: Action) -> Any:
                await socket.send(json.dumps({"type": kind, "data": data}))
                reply = json.loads(await socket.recv())
                assert reply["type"] == "observation" and not reply["data"]["observation"].get("is_error"), reply
                return reply["data"]

            for rollout in range(ROLLOUTS_EACH):
                seed = number * ROLLOUTS_EACH + rollout
                await ask("reset", {"seed": seed})
                if rollout == 0:
                    await all_open.wait()
                for action in script(seed):
                    started = time.perf_counter()
                    result = await ask("step", action)
                    times.append(time.perf_counter() - started)
                assert not is_graded or result["reward"] == 1.0, result

    started = time.perf_counter()
    await asyncio.gather(*map(client, range(AT_ONCE)))
    return times, time.perf_counter() - started


def cpu_seconds(process: int) -> float:
    fields = Path(f"/proc/{process}/stat").read_text().rsplit(")", 1)[1].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def peak_mb(process: int) -> float:
    status = dict(line.split(":", 1) for line in Path(f"/proc/{process}/status").read_text().splitlines())
    return int(status["VmHWM"].split()[0]) / 1024


def serve(command: Sequence[str | Path], script: Script, is_graded: bool = True) -> Served:
    """`command` is followed by the port. Its start-up is not timed."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    with subprocess.Popen([*command, str(port)], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as server:
        try:
            assert server.stdout and server.stdout.readline(), f"{command} did not start"
            before = cpu_seconds(server.pid)
            times, wall = asyncio.run(play(port, script, is_graded))
            cpu = cpu_seconds(server.pid) - before
            milliseconds = [1e3 * seconds for seconds in times]
            median = statistics.median(milliseconds)
            return Served(len(times) / wall, len(times) / cpu, median, max(milliseconds), peak_mb(server.pid))
        finally:
            server.send_signal(signal.SIGINT)


def main(folder: Path) -> None:
    os.environ["TICKMARK_CACHE_DIR"] = str(folder / "cache")
    facts = [f"--facts={file}" for file in sorted((SHARED / "data/companyfacts").iterdir())]
    generate = [TICKMARK, "generate", *facts, f"--count={QUESTIONS}", "--as-of=2026-06-30", "--json"]
    questions = json.loads(subprocess.check_output([*generate, f"--out={folder}/set.toml"], stderr=subprocess.DEVNULL))
    corpus = SHARED / "data/filings"
    listed = json.loads(subprocess.check_output([TICKMARK, "corpus", "list", corpus, "--json"]))
    filings = [entry for entry in listed["documents"] if entry.get("form") == "10-K"]

    def submit(seed: int) -> Action:
        return call("submit_final_result", final_result=questions[seed % QUESTIONS]["answer"])

    def arithmetic(seed: int) -> list[Action]:
        return [*(call("calculator", expression=f"{seed} * 1.07 + {step}") for step in range(9)), submit(seed)]

    def research(seed: int) -> list[Action]:
        filing = filings[seed % len(filings)]
        topics = ["total net sales", "operating income", "cash provided by operating activities"]
        return [
            call("edgar_search", search_query=f"{filing['company']} annual report"),
            call("parse_html_page", url=filing["url"], key="filing"),
            *(call("retrieve_information", prompt=f"{topic} {{{{filing}}}}") for topic in topics),
            *arithmetic(seed)[-5:],
        ]

    def ours(out: str) -> list[str | Path]:
        options = [f"--corpus={corpus}", "--judge=builtin/numeric", f"--out={folder / out}"]
        return [TICKMARK, "serve", folder / "set.toml", *options, "--port"]

    echo = [os.environ.get("OPENENV_PYTHON", sys.executable), ROOT / "benches/openenv_peer.py"]
    peer = serve([str(word) for word in echo], arithmetic, is_graded=False)
    print(f"{AT_ONCE} rollouts at once, {AT_ONCE * ROLLOUTS_EACH} in all, of 10 steps each, on {len(filings)} 10-Ks")
    for name, served in [
        ("OpenEnv, echo", peer),
        ("Tickmark, calculator", serve(ours("arithmetic"), arithmetic)),
        ("Tickmark, research", serve(ours("research"), research)),
    ]:
        print(
            f"{name:22}{served.steps_a_second:7.0f} steps/s ({served.steps_a_second / peer.steps_a_second:.2f}x)"
            f"{served.steps_a_cpu_second:7.0f} a CPU second"
            f"{served.peak_mb:6.0f} MB ({served.peak_mb / peer.peak_mb:.2f}x)"
            f"   median {served.median_ms:.0f} ms, slowest {served.slowest_ms:.0f} ms"
        )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(temporary))
