"""Lists and calls every tool with the official client: mcp_client.py URL CORPUS."""

import asyncio
import os
import sys

import pytest
from mcp import Client, MCPError, StdioServerParameters

url, corpus = sys.argv[1:]
CALLS = [
    ("edgar_search", {"search_query": "Hostess"}, "corpus://sjm-10k-2024.htm"),
    ("web_search", {"search_query": "State Aid"}, "corpus://aapl-10k-2024.htm"),
    ("parse_html_page", {"url": "corpus://aapl-10k-2024.htm", "key": "doc"}, "Stored keys: doc"),
    ("retrieve_information", {"prompt": "Net sales? {{doc}}"}, "391,035"),
    ("calculator", {"expression": "2^10"}, "1024"),
    (
        "price_history",
        {"ticker": "HD", "start_date": "2024-02-16", "end_date": "2024-02-16", "asset_class": "equity"},
        "362.35",
    ),
]


async def check(server, mode, version):
    async with Client(server, mode=mode) as client, Client(server, mode=mode) as other:
        assert client.protocol_version == version
        assert [tool.name for tool in (await client.list_tools()).tools] == [name for name, *_ in CALLS]
        for name, arguments, expected in CALLS:
            result = await client.call_tool(name, arguments)
            assert not result.is_error and expected in result.content[0].text, result
        assert (await other.call_tool("retrieve_information", {"prompt": "{{doc}}"})).is_error
        # Calls at the same time take new connections, which must reach the same documents.
        again = [client.call_tool("retrieve_information", {"prompt": "Net sales? {{doc}}"}) for _ in range(4)]
        assert not any(result.is_error for result in await asyncio.gather(*again))
        later = await client.call_tool("parse_html_page", {"url": "corpus://hd-10k-2024.htm", "key": "later"})
        assert later.is_error and "2025-01-01" in later.content[0].text
        with pytest.raises(MCPError) as refusal:
            await client.call_tool("no_such_tool", {})
        assert refusal.value.code == -32602


stdio = StdioServerParameters(
    command=os.environ["TICKMARK"], args=["mcp", "--corpus", corpus, "--as-of", "2025-01-01"], env=dict(os.environ)
)
for server in (stdio, url):
    for mode, version in (("legacy", "2025-11-25"), ("auto", "2026-07-28")):
        asyncio.run(check(server, mode, version))
print("4 clients passed")
