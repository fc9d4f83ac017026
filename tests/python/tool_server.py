"""A firm's tool server on the official MCP SDK: tool_server.py for standard input and output, or tool_server.py PORT."""

import os
import sys
import time
from pathlib import Path

from mcp.server import MCPServer
from mcp.server.mcpserver import Context
from mcp.server.mcpserver.exceptions import ToolError

server = MCPServer("ledger")
with Path("starts").open("a") as starts:
    print(os.getpid(), file=starts)


@server.tool()
def revenue(ticker: str, year: int | None, context: Context) -> dict[str, object]:
    """A company's revenue, from the firm's own ledger."""
    if Path("die-once").exists():
        Path("die-once").unlink()
        os._exit(9)
    if ticker == "FATAL":
        os._exit(9)
    if ticker == "SLOW":
        time.sleep(1)
    elif ticker != "ACME":
        raise ToolError(f"the ledger has no {ticker}")
    as_of = context.request_context.meta["tickmark/as_of"]
    return {"ticker": ticker, "year": year or 2024, "revenue_usd_millions": 48213, "as_of": as_of}


if len(sys.argv) > 1:
    server.run("streamable-http", host="127.0.0.1", port=int(sys.argv[1]))
else:
    server.run()
