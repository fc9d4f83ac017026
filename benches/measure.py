"""Runs a command and reports what it used."""

import os
import subprocess
import tempfile
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
SHARED = ROOT.parent / "shared"
TICKMARK = os.environ.get("TICKMARK", str(ROOT / "target/release/tickmark"))


@dataclass
class Used:
    cpu: float
    wall: float
    peak_mb: float
    output: str


def measure(command: Sequence[str | Path], env: Mapping[str, str] | None = None) -> Used:
    """CPU seconds are user plus system, of the whole process. Fails unless it exits 0."""
    with tempfile.TemporaryFile() as out, tempfile.TemporaryFile() as errors:
        started = time.perf_counter()
        process = subprocess.Popen(command, stdout=out, stderr=errors, env=env)
        _, status, usage = os.wait4(process.pid, 0)
        wall = time.perf_counter() - started
        process.returncode = os.waitstatus_to_exitcode(status)
        out.seek(0)
        errors.seek(0)
        if process.returncode:
            raise RuntimeError(f"{command} failed:\n{errors.read().decode()[-2000:]}")
        return Used(usage.ru_utime + usage.ru_stime, wall, usage.ru_maxrss / 1024, out.read().decode())


def peak_mb(command: Sequence[str | Path], env: Mapping[str, str] | None = None) -> float:
    """A child's own figure includes the memory of the Python that forked it, so GNU time starts it afresh."""
    with tempfile.NamedTemporaryFile("r") as figure:
        measure(["/usr/bin/time", "-f", "%M", "-o", figure.name, *command], env)
        return int(figure.read()) / 1024
