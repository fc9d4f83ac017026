"""Tickmark from Python: run agents and tools that are Python functions, and read runs as pandas frames.

All the work is done by the `tickmark` command, which comes with this package.
"""

from ._agent import Agent, Episode
from ._errors import TickmarkError, ToolError, Unavailable
from ._frames import Run, load
from ._running import resume, run

__all__ = ["Agent", "Episode", "Run", "TickmarkError", "ToolError", "Unavailable", "load", "resume", "run"]
