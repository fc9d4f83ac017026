"""The reader's accuracy, size, speed, retrieval and scaling: `python benches/reader.py [PART...]`."""

import json
import statistics
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

from selectolax.lexbor import LexborHTMLParser

from measure import SHARED, TICKMARK, measure, peak_mb

FILINGS = SHARED / "data/filings"
ROUNDS = 15


def bare_text(page: bytes) -> str:
    return LexborHTMLParser(page).text()


def tables() -> None:
    totals: Counter[tuple[str, int]] = Counter()
    ours = bare = 0
    for filing in sorted(FILINGS.glob("*.htm")):
        text = measure([TICKMARK, "read", filing]).output
        ours, bare = ours + len(text), bare + len(" ".join(bare_text(filing.read_bytes()).split()))
        with tempfile.NamedTemporaryFile("w") as rendered:
            rendered.write(text)
            rendered.flush()
            counts = json.loads(
                measure([sys.executable, SHARED / "tools/check_tables.py", filing, rendered.name]).output
            )
        for name, count in counts.items():
            totals.update(
                {(name, side): value for side, value in enumerate(count if isinstance(count, list) else [count])}
            )
    for name in dict.fromkeys(name for name, _ in totals):
        good, whole = totals[name, 0], totals[name, 1]
        print(f"{name}: {good}/{whole} = {good / whole:.2%}" if whole else f"{name}: {good}")
    print(f"size against bare text: {ours / bare:.3f}")


def speed() -> None:
    """Ours is the whole process, start-up and output included; selectolax's is the parse and the text alone."""
    pages = {filing: filing.read_bytes() for filing in sorted(FILINGS.glob("*-10k-*.htm"))}
    rounds = []
    for _ in range(ROUNDS):
        ours = theirs = 0.0
        for filing, page in pages.items():
            ours += measure([TICKMARK, "read", filing]).cpu
            started = time.process_time()
            bare_text(page)
            theirs += time.process_time() - started
        rounds.append((ours, theirs))
    megabytes = sum(map(len, pages.values())) / 1e6
    ours, theirs = (statistics.median(side) for side in zip(*rounds, strict=True))
    ratio = statistics.median(theirs / ours for ours, theirs in rounds)
    print(
        f"{megabytes:.1f} MB: ours {megabytes / ours:.0f} MB/s, selectolax {megabytes / theirs:.0f} MB/s, ratio {ratio:.2f}"
    )
    with tempfile.NamedTemporaryFile("w", suffix=".htm") as empty:
        empty.write("<p>Text</p>")
        empty.flush()
        start_up = statistics.median(measure([TICKMARK, "read", empty.name]).cpu for _ in range(ROUNDS))
    print(
        f"without {start_up * 1e3:.1f} ms of start-up for each filing: ratio {theirs / (ours - start_up * len(pages)):.2f}"
    )


def retrieval() -> None:
    lines = (SHARED / "data/questions/financebench_open_source.jsonl").read_text().splitlines()
    hits = []
    for question in map(json.loads, lines):
        pdf = SHARED / f"data/pdf/{question['doc_name']}.pdf"
        if pdf.exists():
            found = json.loads(
                measure([TICKMARK, "read", pdf, "--find", question["question"], "--top", "5", "--json"]).output
            )
            wanted = {evidence["evidence_page_num"] + 1 for evidence in question["evidence"]}
            hits.append(any(passage["page"] in wanted for passage in found))
            if not hits[-1]:
                print(
                    f"  missed {question['financebench_id']}: {sorted(wanted)}, got {[passage['page'] for passage in found]}"
                )
    print(f"evidence page in the top 5: {sum(hits)}/{len(hits)} = {statistics.mean(hits):.1%}")


def scaling() -> None:
    page = (FILINGS / "ko-10k-2025-02-20.htm").read_bytes()
    start, end = page.index(b"<body"), page.rindex(b"</body>")
    figures = []
    for copies in (1, 10):
        with tempfile.TemporaryDirectory() as folder:
            file = Path(folder, "filing.htm")
            file.write_bytes(page[:start] + page[start:end] * copies + page[end:])
            command = [TICKMARK, "read", str(file), "--find", "net operating revenues"]
            figures.append((statistics.median(measure(command).cpu for _ in range(5)), peak_mb(command)))
            print(
                f"{file.stat().st_size / 1e6:.0f} MB, read and searched: {figures[-1][0]:.3f} s, {figures[-1][1]:.0f} MB"
            )
    print(
        f"ten times the filing: time {figures[1][0] / figures[0][0]:.1f}x, memory {figures[1][1] / figures[0][1]:.1f}x"
    )


if __name__ == "__main__":
    for part in (tables, speed, retrieval, scaling):
        if part.__name__ in sys.argv[1:] or len(sys.argv) == 1:
            part()
