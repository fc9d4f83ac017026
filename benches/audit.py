"""Plants wrong figures among true ones from real filings, and counts what the audit flags: `python benches/audit.py [SEED]`.

The true figures are the filings' own XBRL-tagged table cells, read with lxml and not with Tickmark's reader.
"""

import json
import random
import re
import sys
import tempfile
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import lxml.html

from measure import SHARED, TICKMARK, measure
from scripted import Calls, Server

FILINGS = sorted((SHARED / "data/filings").glob("*-10[kq]-*.htm"))
WORDS = {3: "thousand", 6: "million", 9: "billion"}
FACTS_PER_FILING = 60
FLAGS = ("unsupported", "misquoted")


@dataclass
class Claim:
    kind: str
    label: str
    figure: str
    # The calculation behind it, if any.
    expression: str = ""

    def digits(self) -> int:
        digits = re.sub(r"[^0-9.]", "", self.figure)
        return min(6, len((digits.replace(".", "") if "." in digits else digits.rstrip("0")).lstrip("0")))


def words(parts: Iterable[object]) -> str:
    return " ".join("".join(map(str, parts)).split())


def facts(filing: Path) -> list[tuple[str, int, int]]:
    """Each dollar amount in a table: its row's label, its digits and its power of ten."""
    found = set()
    for row in lxml.html.fromstring(filing.read_bytes()).iter("tr"):
        label = next(filter(None, (words(cell.itertext()) for cell in row)), "")
        for tag in row.iter("ix:nonfraction"):
            value, power = words(tag.itertext()).replace(",", ""), tag.get("scale", "")
            is_dollars = re.search("usd", tag.get("unitref", ""), re.I) and power in ("3", "6")
            if is_dollars and value.isdigit() and int(value) > 0 and re.fullmatch(r"[A-Za-z ,’&-]{6,80}", label):
                found.add((label, int(value), int(power)))
    return sorted(found)


def claims(filing: Path, dice: random.Random) -> list[Claim]:
    known, made = facts(filing), []
    for label, value, power in dice.sample(known, min(FACTS_PER_FILING, len(known))):
        own = [other for name, other, _ in known if name == label]

        def changed(value: int = value, own: list[int] = own) -> int:
            """One digit differs, and the result is no figure of that row."""
            while True:
                digits = list(str(value))
                digits[dice.randrange(len(digits))] = str(dice.randrange(10))
                if digits[0] != "0" and (wrong := int("".join(digits))) not in own:
                    return wrong

        made += [
            Claim("true", label, f"${value:,} {WORDS[power]}"),
            Claim("changed digit", label, f"${changed():,} {WORDS[power]}"),
        ]
        made.append(
            Claim(
                "wrong scale", label, f"${value:,} {WORDS[dice.choice([other for other in WORDS if other != power])]}"
            )
        )
        if value >= 1000:
            made.append(Claim("true", label, f"${value / 1000:.1f} {WORDS[power + 3]}"))
            base = dice.choice([other for _, other, _ in known if other >= 1000 and other != value])
            for kind, numerator in (("true", value), ("invented input", changed())):
                made.append(
                    Claim(kind, f"the ratio for {label}", f"{numerator / base * 100:.2f}%", f"{numerator}/{base}*100")
                )
    return made


def main(seed: int) -> None:
    dice = random.Random(seed)
    # Each filing has two episodes: one with its true claims, and one with its false ones.
    made = {filing: claims(filing, dice) for filing in FILINGS}
    episodes = [
        (filing, [claim for claim in own if (claim.kind == "true") == is_true])
        for filing, own in made.items()
        for is_true in (True, False)
        if own
    ]

    def script(question: str, turn: int) -> Calls:
        filing, own = episodes[int(question.removeprefix("q"))]
        calls: Calls = [("parse_html_page", {"url": f"corpus://{filing.name}", "key": "filing"})]
        calls += [("calculator", {"expression": claim.expression}) for claim in own if claim.expression]
        answer = "\n".join(f"{claim.label} was {claim.figure}." for claim in own)
        return calls if turn == 1 else [("submit_final_result", {"final_result": answer})]

    with tempfile.TemporaryDirectory() as folder:
        env = {"HOME": folder, "VLLM_BASE_URL": f"http://{Server(script, 0).address}"}
        questions = [f"q{number}" for number in range(len(episodes))]
        measure(
            [
                TICKMARK,
                "run",
                "--questions",
                *questions,
                "--model",
                "vllm/m",
                "--corpus",
                FILINGS[0].parent,
                "--out",
                f"{folder}/run",
            ],
            env,
        )
        audits = json.loads(measure([TICKMARK, "audit", f"{folder}/run", "--json"]).output)["episodes"]

    flagged, counted = Counter[tuple[str, object]](), Counter[tuple[str, object]]()
    for (_, own), audit in zip(episodes, audits, strict=True):
        for claim, figure in zip(own, audit["figures"], strict=True):
            assert claim.figure == figure["text"], (claim, figure)
            side = "true" if claim.kind == "true" else "planted"
            for key in {(side, "all"), (side, claim.digits()), (claim.kind, "all")}:
                counted[key] += 1
                flagged[key] += figure["status"] in FLAGS
            if "--misses" in sys.argv and (figure["status"] in FLAGS) == (claim.kind == "true"):
                print(claim, figure["source"], file=sys.stderr)
    for key in sorted(counted, key=str):
        print(f"{key[0]}, {key[1]} digits: flagged {flagged[key]}/{counted[key]} = {flagged[key] / counted[key]:.1%}")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 1)
