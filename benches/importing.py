"""Imports the Vals harness's real logs, beside Python's `json.loads` of the same files: `python benches/importing.py`."""

import json
import statistics
import subprocess
import tempfile
import time
from pathlib import Path
from resource import RUSAGE_CHILDREN, getrusage

from measure import SHARED, TICKMARK, measure

IPO = SHARED / "data/ipo"
ROUNDS = 9


def children_cpu() -> float:
    used = getrusage(RUSAGE_CHILDREN)
    return used.ru_utime + used.ru_stime


def import_cpu(run: Path) -> float:
    """Of the whole process. It exits 1, since some of these logs are cut off."""
    command: list[str | Path] = [TICKMARK, "import", IPO / "logs", "--questions", IPO / "questions.csv", "--out", run]
    before = children_cpu()
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if not done.stdout.startswith("Imported"):
        raise RuntimeError(f"the import failed:\n{done.stderr}")
    return children_cpu() - before


def loads_cpu(files: list[Path]) -> float:
    """Of reading and parsing, without Python's own start."""
    before = time.process_time()
    for file in files:
        json.loads(file.read_bytes())
    return time.process_time() - before


def main() -> None:
    files = sorted((IPO / "logs").rglob("*.json"))
    times = []
    for _ in range(ROUNDS):
        with tempfile.TemporaryDirectory() as folder:
            run = Path(folder) / "run"
            times.append((import_cpu(run), measure([TICKMARK, "audit", run]).cpu, loads_cpu(files)))
    ours, audit, peer = (statistics.median(side) for side in zip(*times, strict=True))
    megabytes = sum(file.stat().st_size for file in files) / 1e6
    print(f"{len(files)} files, {megabytes:.1f} MB, median CPU time of {ROUNDS} rounds")
    print(f"import {ours * 1e3:.0f} ms, json.loads {peer * 1e3:.0f} ms, ratio {ours / peer:.1f}")
    print(f"the audit that import leaves for later {audit * 1e3:.0f} ms, ratio of both {(ours + audit) / peer:.1f}")


if __name__ == "__main__":
    main()
