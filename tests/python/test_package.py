"""The Python package, as installed from the wheel. `.ci/test-wheel` runs these outside the checkout."""

import asyncio
import datetime
import decimal
import functools
import os
import socket
import subprocess
import sys
import threading
from pathlib import Path
from typing import Literal

import numpy
import pandas
import pytest

import tickmark

OPTIONS = {"judge": "builtin/numeric", "trials": 1, "as_of": "2025-03-01", "out": "run"}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("TICKMARK_CACHE_DIR", str(tmp_path / "cache"))
    Path("set.csv").write_text("id,question,answer\n007,What was Acme's revenue in 2024?,$48.2 billion\n")


def revenue(ticker: str, year: int = 2024, unit: Literal["millions"] = "millions", *, as_of: datetime.date):
    """A company's revenue, from our ledger."""
    assert as_of == datetime.date(2025, 3, 1)
    return {"ticker": ticker, "year": year, "revenue": {"ACME": 48213}[ticker], "unit": f"USD {unit}"}


def test_the_demo_runs_and_loads():
    command = Path(sys.executable).with_name("tickmark")
    subprocess.run([command, "demo", "--out", "demo"], check=True, capture_output=True)
    assert subprocess.check_output([sys.executable, "-m", "tickmark", "--version"]).startswith(b"tickmark ")

    run = tickmark.load("demo")
    assert run.complete
    for model in run.report["models"]:
        episodes, calls = (frame[frame.model == model["model"]] for frame in (run.episodes, run.calls))
        assert episodes.partial_credit.mean() == pytest.approx(model["partial_credit"]["mean"])
        assert calls.tool.value_counts().to_dict() == model["tool_calls"]
    assert len(run.turns) == run.episodes.turns.sum()
    passed = run.checks.groupby(["model", "question", "trial"]).passed.all()
    assert passed.sum() == run.episodes.all_pass.sum()
    counted = sum(sum(model["audit"]["figures"].values()) for model in run.report["models"])
    assert len(run.figures) == counted > 0


def test_a_function_is_the_agent_and_another_is_its_tool(monkeypatch):
    # A proxy that refuses every connection, since its port is ours and does not listen.
    proxy = socket.socket()
    proxy.bind(("127.0.0.1", 0))
    monkeypatch.setenv("HTTP_PROXY", f"http://127.0.0.1:{proxy.getsockname()[1]}")
    for name in ("NO_PROXY", "no_proxy", "http_proxy"):
        monkeypatch.delenv(name, raising=False)
    seen = {}

    def analyst(question, episode):
        seen.update(question=question, id=episode.id, prompt=episode.system_prompt, tool=episode.tools[-1]["function"])
        with pytest.raises(tickmark.ToolError, match="KeyError: 'NONE'"):
            episode.call("revenue", ticker="NONE")
        assert "48213" in episode.call("revenue", ticker="ACME")
        assert episode.call("calculator", expression="48213 / 1000") == "48.213"
        episode.add_usage(input_tokens=70, output_tokens=5, cost_usd=0.25)
        return "=Acme's revenue in 2024 was $48,213 million."

    run = tickmark.run("set.csv", agent=analyst, tools=[revenue], **OPTIONS)
    assert (seen["question"], seen["id"]) == ("What was Acme's revenue in 2024?", "007")
    assert "2025-03-01" in seen["prompt"]
    assert seen["tool"]["description"] == "A company's revenue, from our ledger."
    assert list(seen["tool"]["parameters"]["properties"]) == ["ticker", "year", "unit"]

    episode = run.episodes.iloc[0]
    assert (episode.model, episode.question, episode.partial_credit) == ("analyst", "007", 1.0)
    assert (episode.input_tokens, episode.cost_usd) == (70, 0.25)
    assert episode.answer.startswith("=Acme")
    assert list(run.calls.tool) == ["revenue", "revenue", "calculator"]
    assert list(run.calls.is_error) == [True, False, False]
    assert run.figures[["status", "url"]].values.tolist() == [["sourced", "mcp://python/revenue?ticker=ACME"]]


def test_agents_run_side_by_side_and_may_be_async():
    together = threading.Barrier(3, timeout=120)

    def plain(question):
        together.wait()
        return {"answer": "$48.2 billion", "usage": {"input_tokens": 3, "output_tokens": 1}}

    async def history():
        return pandas.DataFrame({"revenue": [48213.5, float("nan")]}, index=pandas.Index([2024, 2025], name="year"))

    async def awaiting(question, episode):
        table = await episode.acall("history")
        assert table == '[{"year": 2024, "revenue": 48213.5}, {"year": 2025, "revenue": null}]'
        assert [tool["function"]["name"] for tool in episode.tools] == ["calculator", "submit_final_result", "history"]

    agents = {"plain": plain, "my-async": awaiting}
    run = tickmark.run("set.csv", agent=agents, tools=["calculator", history], **{**OPTIONS, "trials": 3})
    assert run.complete
    assert run.episodes.groupby("model").partial_credit.mean().to_dict() == {"plain": 1.0, "my-async": 0.0}
    assert run.episodes.input_tokens.dtype == "Int64" and run.episodes.input_tokens.isna().sum() == 3


def test_async_agents_wait_for_no_thread_and_keep_their_loop_between_runs():
    together = threading.Barrier(40, timeout=120)
    loops = set()

    async def analyst(question):
        loops.add(asyncio.get_running_loop())
        await asyncio.to_thread(together.wait)
        return {"answer": numpy.int64(48_200_000_000), "usage": {"input_tokens": numpy.int64(3), "output_tokens": 1}}

    for out in ("first", "second"):
        run = tickmark.run("set.csv", agent=analyst, parallelism=40, **{**OPTIONS, "trials": 40, "out": out})
        assert set(run.episodes.answer) == {"48200000000"} and run.episodes.input_tokens.sum() == 120
    assert len(loops) == 1


def test_a_tools_results_keep_their_labels_and_its_bound_arguments_stay_hidden():
    results = {
        '[{"index": 2023, "revenue": 41000}]': pandas.DataFrame({"revenue": [41000]}, index=[2023]),
        '[{"index": "a", "sales": 1}, {"index": "a", "sales": 2}]': pandas.Series([1, 2], ["a", "a"], name="sales"),
        '[{"year": 2023, "filed": null}]': pandas.DataFrame({"year": [2023], "filed": [pandas.NaT]}).set_index(
            "year", drop=False
        ),
        '{"days": ["2024-01-02T00:00:00"], "rate": "0.10"}': {
            "days": numpy.array(["2024-01-02"], dtype="datetime64[ns]"),
            "rate": decimal.Decimal("0.10"),
        },
    }

    def look_up(text: str, key: str):
        assert key == "a-bound-secret"
        return results[text]

    def analyst(question, episode):
        assert [episode.call("look_up", text=text) for text in results] == list(results)

    run = tickmark.run("set.csv", agent=analyst, tools=[functools.partial(look_up, key="a-bound-secret")], **OPTIONS)
    assert run.complete
    assert "a-bound-secret" not in Path("run/run.json").read_text()


def test_errors_are_left_unscored_until_a_resume_gets_past_them():
    errors = [ConnectionError("refused"), RuntimeError("no quota")]
    tool_errors = [RuntimeError("the ledger is down")] * 2

    def ledger():
        if tool_errors:
            raise tool_errors.pop()
        return "$48.2 billion"

    def analyst(question, episode):
        if errors:
            raise errors.pop(0)
        return episode.call("ledger")

    run = tickmark.run("set.csv", agent=analyst, tools=[ledger], retries=1, **OPTIONS)
    assert not run.complete and run.episodes.partial_credit.isna().all()
    assert "RuntimeError: no quota" in run.episodes.detail[0]
    assert run.figures.empty and "status" in run.figures

    run = tickmark.resume("run", agent=analyst, tools=[ledger])
    assert "the ledger is down" in run.episodes.detail[0]
    assert tickmark.resume("run", agent=analyst, tools=[ledger]).episodes.partial_credit[0] == 1.0


def test_bad_input_is_refused_with_its_cause():
    with pytest.raises(tickmark.TickmarkError, match="no such folder"):
        tickmark.load("nowhere")
    with pytest.raises(tickmark.TickmarkError, match="--max-cots"):
        tickmark.run("set.csv", agent=lambda question: "", max_cots=1)
    with pytest.raises(TypeError, match="an agent takes"):
        tickmark.run("set.csv", agent=lambda: "")
    with pytest.raises(TypeError, match="a name of its own"):
        tickmark.run("set.csv", agent=lambda question: "", tools=[lambda: 1])
    assert os.listdir() == ["set.csv"]
