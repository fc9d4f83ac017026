"""Scores the audit on labelled natural answers: `python benches/natural.py SET.jsonl [--run FOLDER] [--misses]`.

Each line of a set holds a question, the tool calls that a model made for it, what it reported from each retrieval, and
its answer with every figure marked as ⟦text¦label¦details⟧. The calls are played again against ../shared/data/filings,
into FOLDER if that is given and does not exist yet.
"""

import argparse
import csv
import json
import re
import tempfile
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from measure import SHARED, TICKMARK, measure
from scripted import Calls, Server

FILINGS = SHARED / "data/filings"
MARK = re.compile(r"⟦([^¦]*)¦([^⟧]*)⟧")
FLAGS = ("unsupported", "misquoted")
Json = dict[str, Any]


@dataclass
class Label:
    text: str
    start: int
    # read, worked, given or wrong.
    kind: str
    # For a figure that was read: its file, the figure as printed there, and its place.
    details: list[str]

    def covers(self, figure: Json) -> bool:
        return bool(figure["start"] < self.start + len(self.text) and self.start < figure["end"])


def plain(marked: str) -> str:
    return MARK.sub(r"\1", marked)


def labels(marked: str) -> list[Label]:
    found = []
    for mark in MARK.finditer(marked):
        kind, *details = mark[2].split("¦")
        found.append(Label(mark[1], len(plain(marked[: mark.start()])), kind, details))
    return found


def play(episodes: list[Json], run: Path) -> None:
    def script(question: str, turn: int) -> Calls:
        episode = next(episode for episode in episodes if episode["question"] in question)
        submit = [("submit_final_result", {"final_result": plain(episode["answer"])})]
        calls: Calls = [*episode["turns"], submit][turn - 1]
        return calls

    def report(prompt: str) -> str:
        reports = (pair for episode in episodes for pair in episode["reports"])
        asked = (text for asking, text in reports if all(part in prompt for part in re.split(r"\{\{.*?\}\}", asking)))
        return str(next(asked))

    server = Server(script, 0, report=report)
    questions = [episode["question"] for episode in episodes]
    options: list[str | Path] = ["--model", "vllm/m", "--trials", "1", "--corpus", FILINGS, "--out", run]
    with tempfile.TemporaryDirectory() as home:
        env = {"HOME": home, "VLLM_BASE_URL": f"http://{server.address}"}
        measure([TICKMARK, "run", "--questions", *questions, *options], env)


def digits(figure: str) -> str:
    return re.sub(r"[^0-9]", "", figure).strip("0")


def cites_rightly(label: Label, source: Json, files: dict[str, str]) -> bool:
    """A figure that was read must cite its file, and the number printed there. One that was worked out must cite no text."""
    if source["kind"] != "text":
        return label.kind == "worked"
    if label.kind != "read":
        return False
    file, printed = label.details[:2]
    is_its_file = files.get(source["url"], source["url"].removeprefix("corpus://")) == file
    return is_its_file and digits(source["written"]) in (digits(printed), digits(label.text))


def outcomes(episode: Json, figures: list[Json], files: dict[str, str]) -> list[tuple[str, bool, object]]:
    """Each thing to count, whether it holds, and what to show if it is a miss."""
    found: list[tuple[str, bool, object]] = []
    marked = labels(episode["answer"])
    for label in marked:
        figure = next(filter(label.covers, figures), None)
        is_flagged = figure is not None and figure["status"] in FLAGS
        if label.kind == "wrong":
            found.append(("wrong figures flagged", is_flagged, (label, figure)))
            continue
        found.append(("right figures not flagged", not is_flagged, (label, figure)))
        if figure and figure["source"] and not is_flagged and label.kind != "given":
            found.append(("sources right", cites_rightly(label, figure["source"], files), (label, figure)))
    for figure in figures:
        if figure["status"] in FLAGS and not any(label.covers(figure) for label in marked):
            found.append(("right figures not flagged", False, figure))
    return found


def main(set_file: Path, run: Path, shows_misses: bool) -> None:
    episodes = [json.loads(line) for line in set_file.read_text().splitlines()]
    if not run.exists():
        play(episodes, run)
    audits = json.loads(measure([TICKMARK, "audit", run, "--json"]).output)["episodes"]
    with (FILINGS / "manifest.csv").open() as manifest:
        files = {row["url"]: row["file"] for row in csv.DictReader(manifest)}
    held, counted = Counter[str](), Counter[str]()
    for number, (episode, audit) in enumerate(zip(episodes, audits, strict=True), 1):
        for name, holds, shown in outcomes(episode, audit["figures"], files):
            counted[name] += 1
            held[name] += holds
            if shows_misses and not holds:
                print(f"episode {number}, {name}: {shown}"[:700])
    for name in sorted(counted):
        print(f"{name}: {held[name]} of {counted[name]}, or {held[name] / counted[name]:.1%}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("set", type=Path)
    parser.add_argument("--run", type=Path)
    parser.add_argument("--misses", action="store_true")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        main(given.set, given.run or Path(folder) / "run", given.misses)
