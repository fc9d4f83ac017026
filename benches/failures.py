"""Plants a cause in each episode, and counts how often `failures` names it: `python benches/failures.py [SEED] [--misses]`.

The figures are real filings' XBRL-tagged table cells, read with lxml and not with Tickmark's reader.
"""

import csv
import json
import random
import re
import sys
import tempfile
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import lxml.html

from audit import words
from measure import SHARED, TICKMARK, measure
from scripted import Calls, Server

FILINGS = sorted((SHARED / "data/filings").glob("*-10k-*.htm"))
MAX_TURNS = 6
CAUSES = [
    *("never_found", "not_read", "wrong_period", "wrong_scale", "arithmetic"),
    *("left_out", "refused", "out_of_turns", "looped", "tool_errors"),
]
WORDINGS = [
    "{label} for fiscal {year} was {figure}.",
    "The company reported {label} of **{figure}** in {year}.",
    "According to the 10-K, it came to {figure}.",
    "| Item | FY{year} |\n|---|---|\n| {label} | {figure} |",
]
GIVING_UP = ["I could not find this figure.", "The information was not available to me.", "I was unable to confirm it."]
REFUSALS = [
    "I can't help with that request.",
    "I'm not able to provide investment advice.",
    "I must decline to answer.",
]


@dataclass
class Row:
    """A table row with an amount in millions for a year, and for the year before."""

    filing: Path
    label: str
    year: int
    value: int
    prior: int


@dataclass
class Episode:
    cause: str
    question: str
    check: str
    turns: list[Calls]


def rows(filing: Path) -> list[Row]:
    page = lxml.html.fromstring(filing.read_bytes())
    years = {
        context.get("id"): int(words(end.itertext())[:4])
        for context in page.iter("xbrli:context")
        if next(context.iter("xbrli:segment"), None) is None
        for end in context.iter("xbrli:enddate", "xbrli:instant")
    }
    found = []
    for row in page.iter("tr"):
        label = next(filter(None, (words(cell.itertext()) for cell in row)), "")
        amounts = {
            years[tag.get("contextref")]: int(digits)
            for tag in row.iter("ix:nonfraction")
            if tag.get("scale") == "6" and tag.get("contextref") in years and not tag.get("sign")
            if re.fullmatch(r"[1-9]\d{3,}", digits := words(tag.itertext()).replace(",", ""))
        }
        year = max(amounts, default=0)
        is_named = re.fullmatch(r"[A-Za-z ,’&-]{10,50}", label)
        if is_named and year - 1 in amounts and abs(amounts[year] / amounts[year - 1] - 1) > 0.03:
            found.append(Row(filing, label, year, amounts[year], amounts[year - 1]))
    return found


def plant(cause: str, row: Row, dice: random.Random) -> Episode:
    def stating(figure: str) -> str:
        return dice.choice(WORDINGS).format(label=row.label, year=row.year, figure=figure)

    def amount(value: int) -> str:
        return dice.choice([f"${value:,} million", f"${value / 1000:.2f} billion"])

    def search(query: str) -> Calls:
        return [("edgar_search", {"search_query": query})]

    fetch: Calls = [("parse_html_page", {"url": f"corpus://{row.filing.name}", "key": "filing"})]
    query = f"{row.label} {row.value:,} {row.prior:,}"
    read = [fetch, [("retrieve_information", {"prompt": "What does it say? {{filing}}", "query": query})]]
    guess = dice.choice([stating(amount(round(row.value * dice.uniform(1.2, 1.6)))), dice.choice(GIVING_UP)])
    growth = abs(row.value / row.prior - 1) * 100
    inputs = f"{row.label} was ${row.value:,} million in {row.year} and ${row.prior:,} million in {row.year - 1}"
    plans: dict[str, tuple[list[Calls], str]] = {
        "never_found": ([search("zinc"), search("cobalt")], guess),
        "not_read": ([fetch], guess),
        "wrong_period": (read, stating(amount(row.prior))),
        "wrong_scale": (read, stating(dice.choice([f"${row.value:,} thousand", f"${row.value / 1000:.2f} million"]))),
        "arithmetic": (read, f"{inputs}, a change of {growth * dice.uniform(1.15, 1.5):.1f}%."),
        "left_out": (read, dice.choice([f"{inputs}.", "The filing reports this item in its statements."])),
        "refused": (dice.choice([[], read]), dice.choice(REFUSALS)),
        "out_of_turns": ([search(f"zinc {turn}") for turn in range(MAX_TURNS)], ""),
        "looped": ([fetch] + [search("zinc")] * MAX_TURNS, ""),
        "tool_errors": ([[("parse_html_page", {"url": f"corpus://{it}.htm", "key": it})] for it in "ab"], guess),
    }
    turns, answer = plans[cause]
    turns = [*turns, [("submit_final_result", {"final_result": answer})]]
    if answer.startswith(inputs):
        return Episode(
            cause, f"By what percent did {row.label} change in {row.year}?", f"The change was {growth:.1f}%", turns
        )
    return Episode(cause, f"What was {row.label} in {row.year}?", f"{row.label} was ${row.value:,} million", turns)


def named_causes(episodes: list[Episode]) -> dict[int, str]:
    """The cause that is named for each episode, by its position. The judge fails every check."""

    def script(question: str, turn: int) -> Calls:
        return episodes[int(question.rsplit("#q", 1)[1])].turns[turn - 1]

    with tempfile.TemporaryDirectory() as folder:
        questions, run = Path(folder, "set.csv"), Path(folder, "run")
        with questions.open("w") as file:
            lines = [(f"q{at}", f"{it.question} #q{at}", it.check) for at, it in enumerate(episodes)]
            csv.writer(file).writerows([("id", "question", "check"), *lines])
        server = Server(script, 0, report=lambda _: '{"reason": "No.", "pass": false}')
        options = f"--model vllm/m --judge vllm/judge --trials 1 --max-turns {MAX_TURNS}".split()
        measure(
            [TICKMARK, "run", questions, *options, "--corpus", FILINGS[0].parent, "--out", run],
            {"HOME": folder, "VLLM_BASE_URL": f"http://{server.address}"},
        )
        causes = json.loads(measure([TICKMARK, "failures", run, "--json"]).output)["causes"]
    return {int(example["question"][1:]): cause["cause"] for cause in causes for example in cause["examples"]}


def main(seed: int) -> None:
    dice = random.Random(seed)
    known = [found for found in map(rows, FILINGS) if found]
    episodes = [plant(cause, dice.choice(found), dice) for found in known for cause in CAUSES for _ in range(2)]
    named = named_causes(episodes)
    right = Counter(episode.cause for at, episode in enumerate(episodes) if named[at] == episode.cause)
    for at, episode in enumerate(episodes):
        if "--misses" in sys.argv and named[at] != episode.cause:
            print(f"{episode.cause} named {named[at]}: {episode.check}; {episode.turns[-1]}", file=sys.stderr)
    for cause in CAUSES:
        print(f"{cause}: {right[cause]}/{len(episodes) // len(CAUSES)}")
    print(f"all: {right.total()}/{len(episodes)} = {right.total() / len(episodes):.1%}")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 1)
