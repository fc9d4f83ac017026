"""Python functions as tools: an MCP server on loopback, on the official SDK."""

import asyncio
import hmac
import inspect
import socket
import threading
import traceback
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from datetime import date
from functools import partial
from typing import Any

import uvicorn
from mcp import MCPError
from mcp.server import MCPServer
from mcp.server.mcpserver import Context, exceptions
from mcp.types import INTERNAL_ERROR
from starlette.responses import Response
from starlette.types import Receive, Scope, Send

from ._errors import OUTAGES, ToolError, describe
from ._json import as_text
from ._loops import MOST_THREADS, run_on

# A tool raises these over its arguments, so the model is told. Any other error leaves the episode unscored.
MISTAKES = (ToolError, ValueError, LookupError)


def _as_tool(function: Callable[..., Any], threads: ThreadPoolExecutor) -> Callable[..., Any]:
    """The SDK makes the schema from the signature, in which `as_of` gives way to the call's context."""
    signature = inspect.signature(function, eval_str=True)

    async def call(tickmark_context: Context[Any, Any], **arguments: Any) -> str:
        if "as_of" in signature.parameters:
            meta: Any = tickmark_context.request_context.meta
            arguments["as_of"] = date.fromisoformat(meta["tickmark/as_of"])
        try:
            result = await asyncio.get_running_loop().run_in_executor(threads, partial(function, **arguments))
            if inspect.isawaitable(result):
                result = await asyncio.wrap_future(run_on("tools", result))
        except MISTAKES as error:
            raise exceptions.ToolError(str(error) if isinstance(error, ToolError) else describe(error)) from error
        except Exception as error:
            if not isinstance(error, OUTAGES):
                traceback.print_exc()
            raise MCPError(INTERNAL_ERROR, describe(error)) from error
        try:
            return as_text(result)
        except Exception as error:
            raise MCPError(INTERNAL_ERROR, f"its result cannot be written as JSON: {describe(error)}") from error

    # What `partial` has bound, such as a key, is neither shown to the model nor its to change.
    hidden = {"as_of", *(function.keywords if isinstance(function, partial) else ())}
    by_keyword = inspect.Parameter.KEYWORD_ONLY
    parameters = [inspect.Parameter("tickmark_context", by_keyword, annotation=Context)]
    for parameter in signature.parameters.values():
        if parameter.kind not in (parameter.POSITIONAL_OR_KEYWORD, parameter.KEYWORD_ONLY):
            raise TypeError(f"a tool's parameters are given by name, and {function} has {parameter}")
        if parameter.name not in hidden:
            annotation = Any if parameter.annotation is parameter.empty else parameter.annotation
            parameters.append(parameter.replace(kind=by_keyword, annotation=annotation))
    call.__dict__["__signature__"] = inspect.Signature(parameters)
    return call


@contextmanager
def serving_tools(functions: Sequence[Callable[..., Any]], token: str) -> Iterator[str]:
    """Yields the address."""
    threads = ThreadPoolExecutor(MOST_THREADS)
    tools = MCPServer("python", log_level=None)
    names: set[str] = set()
    for function in functions:
        named = function.func if isinstance(function, partial) else function
        name = getattr(named, "__name__", "")
        if not name.isidentifier() or name in names:
            raise TypeError(f"each tool needs a name of its own, and {function} has none. Write it with def")
        names.add(name)
        tools.add_tool(_as_tool(function, threads), name, description=inspect.getdoc(named), structured_output=False)
    app = tools.streamable_http_app(stateless_http=True, json_response=True)

    async def guarded(scope: Scope, receive: Receive, send: Send) -> None:
        sent = dict(scope.get("headers", [])).get(b"x-token", b"")
        is_allowed = scope["type"] == "lifespan" or hmac.compare_digest(sent, token.encode())
        await (app if is_allowed else Response(status_code=401))(scope, receive, send)

    config = uvicorn.Config(guarded, log_config=None, access_log=False, timeout_graceful_shutdown=1)
    server = uvicorn.Server(config)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        # Accepted connections inherit it. Without it, each reply waits 40 ms between its head and its body.
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        thread = threading.Thread(target=server.run, args=[[listener]], daemon=True)
        thread.start()
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}/mcp"
        finally:
            server.should_exit = True
            thread.join(5)
            threads.shutdown(wait=False, cancel_futures=True)
