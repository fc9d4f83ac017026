"""A Python function as an agent: a service on loopback, which the command posts each question to."""

import asyncio
import hmac
import inspect
import json
import math
import numbers
import threading
import traceback
import urllib.error
import urllib.request
from collections.abc import Awaitable, Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import date
from functools import cached_property
from http import HTTPStatus
from http.client import HTTPException
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, SupportsFloat

from ._errors import OUTAGES, ToolError, Unavailable, describe
from ._loops import run_on

# This version of MCP has no sessions, so one request is a whole call.
PROTOCOL = "2026-07-28"
DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))


@dataclass
class Episode:
    """What an agent has for one question. Its calls are recorded, timed and audited."""

    id: str
    trial: int
    as_of: date
    #: The tools' private address, for a framework that speaks MCP.
    mcp_url: str
    usage: dict[str, float] = field(default_factory=dict)

    @cached_property
    def system_prompt(self) -> str:
        """What a model would be told."""
        return str(self._request("server/discover", {})["instructions"])

    @cached_property
    def tools(self) -> list[dict[str, Any]]:
        """The tools, in the form that OpenAI's Chat Completions takes."""
        functions = [
            {"name": tool["name"], "description": tool["description"], "parameters": tool["inputSchema"]}
            for tool in self._request("tools/list", {})["tools"]
        ]
        return [{"type": "function", "function": function} for function in functions]

    def call(self, tool: str, /, **arguments: object) -> str:
        """Returns what a model would be given. Raises `ToolError` if the tool refuses the call."""
        result = self._request("tools/call", {"name": tool, "arguments": arguments})
        text: str = result["content"][0]["text"]
        if result.get("isError"):
            raise ToolError(text)
        return text

    async def acall(self, tool: str, /, **arguments: object) -> str:
        """`call`, for an async agent."""
        return await asyncio.to_thread(self.call, tool, **arguments)

    def add_usage(self, **used: float) -> None:
        """Adds to the episode's `input_tokens`, `output_tokens`, `cached_tokens` or `cost_usd`."""
        for name, amount in used.items():
            if name not in ("input_tokens", "output_tokens", "cached_tokens", "cost_usd"):
                raise TypeError(f"add_usage takes input_tokens, output_tokens, cached_tokens and cost_usd, not {name}")
            self.usage[name] = self.usage.get(name, 0) + float(amount)

    def _request(self, method: str, params: dict[str, Any]) -> Any:
        meta = {"io.modelcontextprotocol/protocolVersion": PROTOCOL, "io.modelcontextprotocol/clientCapabilities": {}}
        message = {"jsonrpc": "2.0", "id": 1, "method": method, "params": {**params, "_meta": meta}}
        headers = {
            "Content-Type": "application/json",
            "Accept": "application/json, text/event-stream",
            "MCP-Protocol-Version": PROTOCOL,
            "Mcp-Method": method,
        }
        if "name" in params:
            headers["Mcp-Name"] = params["name"]
        request = urllib.request.Request(self.mcp_url, json.dumps(message, default=str).encode(), headers)
        body = _post(request)
        if "{" not in body:
            raise Unavailable("the episode is over")
        # The reply is JSON, either bare or as the data of a server-sent event.
        reply = json.JSONDecoder().raw_decode(body, body.index("{"))[0]
        if "error" in reply:
            raise ToolError(reply["error"]["message"])
        return reply["result"]


def _post(request: urllib.request.Request) -> str:
    """The body, whatever the status. It is empty if the address has closed."""
    try:
        with DIRECT.open(request) as response:
            return str(response.read().decode())
    except urllib.error.HTTPError as refusal:
        return refusal.read().decode()
    except (OSError, HTTPException):
        return ""


Answer = str | float | Mapping[str, Any] | None
#: It takes the question and, if it has a second parameter, the `Episode`. It returns the answer.
Agent = Callable[[str], Answer | Awaitable[Answer]] | Callable[[str, Episode], Answer | Awaitable[Answer]]


class _Service(ThreadingHTTPServer):
    request_queue_size = 1024
    block_on_close = False

    def __init__(self, agent: Agent, token: str) -> None:
        self.agent: Callable[..., Any] = agent
        self.takes_episode = _takes_episode(agent)
        self.token = token
        super().__init__(("127.0.0.1", 0), _Handler)

    def answer(self, question: str, episode: Episode) -> tuple[HTTPStatus, dict[str, Any]]:
        try:
            answer = self.agent(question, episode) if self.takes_episode else self.agent(question)
            if inspect.isawaitable(answer):
                answer = run_on("agents", answer).result()
            if isinstance(answer, Mapping) and "answer" in answer:
                # It may be an SDK's own object, which `dict` reads too.
                episode.usage = dict(answer.get("usage") or episode.usage)
                answer = answer["answer"]
            return HTTPStatus.OK, {"answer": _text_of(answer)}
        except OUTAGES as error:
            return HTTPStatus.SERVICE_UNAVAILABLE, {"error": describe(error)}
        except BaseException as error:
            # It may be a bug or a vendor's error, so it is neither tried again nor scored.
            traceback.print_exc()
            return HTTPStatus.FAILED_DEPENDENCY, {"error": describe(error)}


class _Handler(BaseHTTPRequestHandler):
    server: _Service

    def do_POST(self) -> None:
        if not hmac.compare_digest(self.headers.get("X-Token", "").encode(), self.server.token.encode()):
            self.send_error(HTTPStatus.UNAUTHORIZED)
            return
        asked = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        episode = Episode(asked["id"], asked["trial"], date.fromisoformat(asked["as_of"]), asked["mcp_url"])
        status, reply = self.server.answer(asked["question"], episode)
        body = json.dumps({**reply, "usage": _known(episode.usage)}, ensure_ascii=False).encode(errors="replace")
        try:
            self.send_response(status)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)
        except ConnectionError:
            pass  # The episode has ended without it.

    def log_message(self, format: str, *args: Any) -> None:
        pass


def _takes_episode(agent: Agent) -> bool:
    """A second parameter with a default is the function's own, unless it is called `episode`."""
    signature = inspect.signature(agent)
    for arguments in (["question"], ["question", "episode"]):
        try:
            signature.bind(*arguments)
        except TypeError:
            continue
        return len(arguments) == 2 or list(signature.parameters)[1:2] == ["episode"]
    raise TypeError(f"an agent takes (question) or (question, episode), not {signature}")


def _text_of(answer: object) -> str | None:
    if answer is None or isinstance(answer, str):
        return answer
    if isinstance(answer, numbers.Number):
        return str(answer)
    raise TypeError(f"an agent returns its answer as text, not as a {type(answer).__name__}")


def _known(usage: Mapping[str, Any]) -> dict[str, float] | None:
    """JSON has no place for a gap or for NumPy's numbers."""
    amounts = {name: float(amount) for name, amount in usage.items() if isinstance(amount, SupportsFloat)}
    return {name: amount for name, amount in amounts.items() if math.isfinite(amount)} or None


@contextmanager
def serving_agent(agent: Agent, token: str) -> Iterator[str]:
    """Yields the address. Each episode has a thread of its own."""
    with _Service(agent, token) as service:
        threading.Thread(target=service.serve_forever, args=[0.05], daemon=True).start()
        try:
            yield f"http://127.0.0.1:{service.server_port}"
        finally:
            service.shutdown()
