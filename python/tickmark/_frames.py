"""A run's results as pandas frames."""

from __future__ import annotations

import os
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ._command import flags, json_from

if TYPE_CHECKING:
    import pandas

# Their types are fixed, so that a column of gaps is still a column of numbers.
COUNTS = "trial turns tool_calls check turn call figure start end result_characters".split()
AMOUNTS = "partial_credit cost_usd severity model_lowest model_highest".split()
FLAGS = "all_pass model_complete dealbreaker passed is_error".split()


class Run:
    """The results of a run. Every frame starts with `run`, `model`, `question`, `category` and `trial`.

    Each is read when it is first used. What is unknown or unscored is a gap, and never 0.
    """

    def __init__(self, path: str | os.PathLike[str], grading: str | None = None) -> None:
        self.path = Path(path).absolute()
        self._arguments = ["report", str(self.path), "--json", *flags({"grading": grading})]
        #: The JSON of `tickmark report`, with each model's scores and their intervals.
        self.report: dict[str, Any] = json_from(self._arguments)

    def __repr__(self) -> str:
        return f"Run({str(self.path)!r}, complete={self.complete})"

    @property
    def complete(self) -> bool:
        """Whether every episode has ended and, where there is a rubric, has its scores."""
        return bool(self.report["complete"])

    @cached_property
    def episodes(self) -> pandas.DataFrame:
        """A row for each model, question and trial, with its answer, scores, tokens and cost."""
        return self._frame("episodes")

    @cached_property
    def checks(self) -> pandas.DataFrame:
        """A row for each check of each episode, with every judge's vote and reason."""
        return self._frame("checks")

    @cached_property
    def turns(self) -> pandas.DataFrame:
        """A row for each of the agents' replies, with its tokens and latency."""
        return self._frame("turns")

    @cached_property
    def calls(self) -> pandas.DataFrame:
        """A row for each tool call."""
        return self._frame("calls")

    @cached_property
    def figures(self) -> pandas.DataFrame:
        """A row for each figure of each answer, with the status and the source that the audit gives it."""
        return self._frame("figures")

    def _frame(self, rows: str) -> pandas.DataFrame:
        import pandas

        table = json_from([*self._arguments, f"--rows={rows}"])
        frame = pandas.DataFrame(table["rows"], columns=table["columns"], dtype=object)
        return frame.astype({column: _type_of(column) for column in table["columns"]})


def _type_of(column: str) -> str:
    if column in COUNTS or column.endswith("_tokens"):
        return "Int64"
    if column in AMOUNTS or column.endswith("_ms"):
        return "float64"
    return "boolean" if column in FLAGS else "string"


def load(run: str | os.PathLike[str], *, grading: str | None = None) -> Run:
    """Opens a run's folder, under the grading of this name or else the latest."""
    return Run(run, grading)
