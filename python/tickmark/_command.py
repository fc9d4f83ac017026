"""Finding and running the `tickmark` command."""

import json
import os
import subprocess
import sys
import tempfile
import urllib.request
from collections.abc import Mapping, Sequence
from importlib import metadata
from typing import Any

from ._errors import TickmarkError

# How long an interrupted command has to stop in good order, in seconds.
GRACE = 10


def executable() -> str:
    """The command that was installed with this package, unless TICKMARK_BINARY names another."""
    if named := os.environ.get("TICKMARK_BINARY"):
        return named
    try:
        files = metadata.files("tickmark") or []
    except metadata.PackageNotFoundError:
        files = []
    for file in files:
        if file.name in ("tickmark", "tickmark.exe"):
            return str(file.locate())
    raise TickmarkError("the tickmark command is missing. Install the wheel, or set TICKMARK_BINARY to its path")


def flags(options: Mapping[str, object]) -> list[str]:
    """`max_cost=5` as `--max-cost=5`. A list repeats its flag, and so does a dictionary, as NAME=VALUE."""
    words: list[str] = []
    for name, value in options.items():
        flag = "--" + name.replace("_", "-")
        if value is True:
            words.append(flag)
        elif isinstance(value, Mapping):
            words += [f"{flag}={key}={item}" for key, item in value.items()]
        elif isinstance(value, list | tuple):
            words += [f"{flag}={item}" for item in value]
        elif value is not None and value is not False:
            words.append(f"{flag}={value}")
    return words


def json_from(arguments: Sequence[str], variables: Mapping[str, str] | None = None, *, quiet: bool = True) -> Any:
    """What the command prints. An incomplete result is no error, since it says so itself."""
    said: list[str] = []
    with (
        tempfile.TemporaryFile() as out,
        subprocess.Popen(
            [executable(), *arguments],
            stdin=subprocess.DEVNULL,
            stdout=out,
            stderr=subprocess.PIPE,
            env={**os.environ, **(variables or {})},
            encoding="utf-8",
            errors="replace",
        ) as process,
    ):
        try:
            # Passed on by us, since a notebook does not show a child's own output.
            for line in process.stderr or ():
                said.append(line)
                if not quiet:
                    sys.stderr.write(line)
            process.wait()
        finally:
            _stop(process)
        out.seek(0)
        printed = out.read()
    if process.returncode not in (0, 1) or not printed:
        cause = "".join(said[-20:]).rsplit("error: ", 1)[-1].strip()
        raise TickmarkError(cause or f"tickmark ended with status {process.returncode}")
    return json.loads(printed)


def _stop(process: "subprocess.Popen[str]") -> None:
    process.terminate()
    try:
        process.wait(GRACE)
    except subprocess.TimeoutExpired:
        process.kill()


def without_proxy_for_loopback() -> dict[str, str]:
    """Variables under which the command reaches this process directly, even behind a proxy."""
    proxies = urllib.request.getproxies_environment()
    if not proxies or proxies.get("no") == "*":
        return {}
    hosts = ",".join(filter(None, [proxies.get("no"), "127.0.0.1"]))
    return {"NO_PROXY": hosts, "no_proxy": hosts}
