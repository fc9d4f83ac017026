"""PDF pages read in a second of CPU time, beside pypdfium2's text extraction: `python benches/pdf.py [ROUNDS]`."""

import statistics
import sys
import time
from pathlib import Path

import pypdfium2  # type: ignore[import-untyped]

from measure import SHARED, TICKMARK, measure


def extract(file: Path) -> int:
    """Takes the bare text of every page, and returns how many there are."""
    with pypdfium2.PdfDocument(file) as document:
        for page in document:
            page.get_textpage().get_text_range()
            page.close()
        return len(document)


def main(rounds: int) -> None:
    """Ours is the whole process, tables and output included; pypdfium2's is the opening and the text alone."""
    files = sorted((SHARED / "data/pdf").glob("*.pdf"))
    if not files:
        sys.exit(f"There are no PDFs in {SHARED / 'data/pdf'}.")
    speeds = []
    for _ in range(rounds):
        pages = 0
        ours = theirs = 0.0
        for file in files:
            ours += measure([TICKMARK, "read", file]).cpu
            started = time.process_time()
            pages += extract(file)
            theirs += time.process_time() - started
        speeds.append((pages / ours, pages / theirs, theirs / ours))
    ours, theirs, ratio = (statistics.median(side) for side in zip(*speeds, strict=True))
    print(f"{len(files)} PDFs, {pages} pages: ours {ours:.0f} pages/s, pypdfium2 {theirs:.0f}, ratio {ratio:.2f}")


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 3)
