"""`run` and `resume`: the commands of those names, with Python functions served to them."""

import os
import re
import secrets
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from typing import Any

from ._agent import Agent, serving_agent
from ._command import flags, json_from, without_proxy_for_loopback
from ._frames import Run

# The name of the MCP server that holds the functions.
SERVER = "python"

Agents = Agent | Mapping[str, Agent | str] | None
Tool = Callable[..., Any]


def run(
    questions: str | os.PathLike[str], *, agent: Agents = None, tools: Sequence[Tool | str] = (), **options: object
) -> Run:
    """Runs a question set, given by its path or its name, and returns the results.

    `agent` is a function, or a dictionary from names to functions, commands or addresses. The functions among `tools`
    are offered beside the six. If it holds names too, only the tools that it lists are offered.

    Any other keyword is a flag of `tickmark run`, as in `model="openai/gpt-5.5"`, `judge=[...]` or `max_cost=20`.
    """
    if options.get("dry_run"):
        raise TypeError("a dry run has no results to return. Use the command: tickmark run --dry-run")
    names = [tool for tool in tools if isinstance(tool, str)]
    functions = [tool for tool in tools if not isinstance(tool, str)]
    if names:
        options["tools"] = names
    return _carry_out("run", questions, agent, functions, options)


def resume(
    run: str | os.PathLike[str], *, agent: Agents = None, tools: Sequence[Tool | str] = (), **options: object
) -> Run:
    """Goes on with a run. It needs the same `agent` and `tools` again, since functions cannot be stored."""
    # A run keeps its programs' commands.
    agents = {
        name: target for name, target in _by_name(agent).items() if callable(target) or "://" in target.split()[0]
    }
    return _carry_out("resume", run, agents, [tool for tool in tools if not isinstance(tool, str)], options)


def _carry_out(
    command: str, subject: str | os.PathLike[str], agent: Agents, tools: Sequence[Tool], options: Mapping[str, object]
) -> Run:
    token = secrets.token_hex(16)
    variables = without_proxy_for_loopback()
    arguments = [command, "--json", *flags(options)]
    with ExitStack() as servers:
        for name, target in _by_name(agent).items():
            if callable(target):
                target = servers.enter_context(serving_agent(target, token))
                variables[_headers_variable("AGENT", name)] = f"X-Token: {token}"
            arguments.append(f"--agent={name}={target}")
        if tools:
            # The SDK takes a second to import.
            from ._tools import serving_tools

            arguments.append(f"--mcp={SERVER}={servers.enter_context(serving_tools(tools, token))}")
            variables[_headers_variable("MCP", SERVER)] = f"X-Token: {token}"
        report = json_from([*arguments, "--", os.fspath(subject)], variables, quiet=False)
    return Run(report["runs"][0]["path"])


def _by_name(agent: Agents) -> Mapping[str, Agent | str]:
    if agent is None or isinstance(agent, Mapping):
        return agent or {}
    if not callable(agent):
        raise TypeError(f"agent is a function, or a dictionary such as {{'mine': {agent!r}}}")
    name = getattr(agent, "__name__", "")
    return {name if name.isidentifier() else "agent": agent}


def _headers_variable(kind: str, name: str) -> str:
    return f"TICKMARK_{kind}_{re.sub('[^A-Za-z0-9]', '_', name).upper()}_HEADERS"
