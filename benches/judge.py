"""CPU time of `builtin/numeric` on real answers, beside a regex scan in Python: `python benches/judge.py [ROUNDS]`."""

import json
import re
import statistics
import sys
import tempfile
import time
from pathlib import Path

from measure import SHARED, TICKMARK, measure

FIGURE = re.compile(r"\$?(\d[\d,]*(?:\.\d+)?)\s?(%|x\b|[MB]\b|million|billion)?")


def write_labels(file: Path) -> None:
    """One row for each check of each answer, as `calibrate` takes them."""
    folder = SHARED / "data/ipo"
    with (folder / "answers.jsonl").open(encoding="utf-8") as lines:
        answers = {(answer["id"], answer["model"]): answer for answer in map(json.loads, lines)}
    with (folder / "judge-verdicts.jsonl").open(encoding="utf-8") as lines, file.open("w", encoding="utf-8") as out:
        for verdict in map(json.loads, lines):
            answer = answers[verdict["question"], verdict["model"]]
            row = {
                "question": answer["question"],
                "answer": answer["answer"],
                "criteria": verdict["check"],
                "label": verdict["met"],
            }
            print(json.dumps(row, ensure_ascii=False), file=out)


def figures(text: str) -> set[float]:
    return {float(digits.replace(",", "")) for digits, _ in FIGURE.findall(text)}


def scan(file: Path, *, once_for_each_answer: bool) -> float:
    """The CPU seconds that it takes to read the file and look for each check's figures in its answer."""
    started = time.process_time()
    scanned: dict[str, set[float]] = {}
    with file.open(encoding="utf-8") as lines:
        for row in map(json.loads, lines):
            answer = row["answer"]
            if not (once_for_each_answer and answer in scanned):
                scanned[answer] = figures(answer)
            figures(row["criteria"]).issubset(scanned[answer])
    return time.process_time() - started


def main(rounds: int) -> None:
    """Ours is the whole process. Python's start-up is left out."""
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder) / "labels.jsonl"
        write_labels(file)
        times = []
        for _ in range(rounds):
            used = measure([TICKMARK, "calibrate", file, "--judge", "builtin/numeric", "--json"])
            times.append((used.cpu, scan(file, once_for_each_answer=False), scan(file, once_for_each_answer=True)))
    ours, each_check, each_answer = (statistics.median(side) for side in zip(*times, strict=True))
    print(f"{json.loads(used.output)['judges'][0]['items']} checks: ours {ours:.2f} s")
    print(f"Python, a scan for each check:  {each_check:.2f} s, ratio {each_check / ours:.2f}")
    print(f"Python, a scan for each answer: {each_answer:.2f} s, ratio {each_answer / ours:.2f}")


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 5)
