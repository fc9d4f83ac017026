"""Two stand-in agents for docs/walkthrough.md: python3 stand_in.py careful, or python3 stand_in.py hasty.

They call Tickmark's tools for real, but follow fixed rules and use no model, so they can answer only questions like
those in questions.csv. The careful one reads the column of the year that was asked for. The hasty one always reads
the latest year's.
"""

import json
import os
import re
import sys
import urllib.request

# This version of MCP has no sessions, so one request is a whole call.
PROTOCOL = "2026-07-28"
TICKERS = {"Amazon": "AMZN", "Apple": "AAPL", "Meta": "META", "Netflix": "NFLX"}
SALES = ("Total net sales", "Revenue")
OPERATING_INCOME = ("Operating income", "Income from operations")
NET_INCOME = ("Net income",)


def call(tool: str, **arguments: object) -> str:
    """Calls one tool at the episode's MCP address, which is on loopback and so needs no proxy."""
    meta = {"io.modelcontextprotocol/protocolVersion": PROTOCOL, "io.modelcontextprotocol/clientCapabilities": {}}
    params = {"name": tool, "arguments": arguments, "_meta": meta}
    message = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}
    headers = {
        "Content-Type": "application/json",
        "Accept": "application/json, text/event-stream",
        "MCP-Protocol-Version": PROTOCOL,
        "Mcp-Method": "tools/call",
        "Mcp-Name": tool,
    }
    request = urllib.request.Request(os.environ["TICKMARK_MCP_URL"], json.dumps(message).encode(), headers)
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request) as response:
        body = response.read().decode()
    # The reply is JSON, either bare or as the data of a server-sent event.
    result = json.JSONDecoder().raw_decode(body, body.index("{"))[0]["result"]
    text: str = result["content"][0]["text"]
    if result.get("isError"):
        sys.exit(text)
    return text


def millions(passage: str, labels: tuple[str, ...], year: str | None) -> float:
    """The figure in the row with one of these labels, under this year or else in the first column."""
    rows = [line.split("|")[1:-1] for line in passage.splitlines() if line.startswith("|")]
    column = rows[0].index(year) if year else 1
    row = next(row for row in rows if row[0].startswith(labels))
    figure = float(row[column].replace(",", ""))
    return figure / 1000 if "In thousands" in passage else figure


def main(manner: str) -> None:
    question = sys.stdin.read()
    ticker = next(ticker for name, ticker in TICKERS.items() if name in question)
    year = re.findall(r"20\d\d", question)[0] if manner == "careful" else None

    filings = json.loads(call("edgar_search", search_query="", ciks=[ticker]))
    call("parse_html_page", url=filings[0]["filingUrl"], key="report")
    passage = call("retrieve_information", prompt="{{report}}", query="results revenue operating income")

    if "margin" in question:
        income = millions(passage, OPERATING_INCOME, year)
        sales = millions(passage, SALES, year)
        margin = float(call("calculator", expression=f"{income} / {sales} * 100"))
        answer = f"The margin was {margin:.1f}%. Operating income was ${income:,.0f} million."
    elif "net income" in question:
        answer = f"Net income was ${millions(passage, NET_INCOME, year):,.0f} million."
    else:
        answer = f"Net sales were ${millions(passage, SALES, year):,.0f} million."
    call("submit_final_result", final_result=answer)


if __name__ == "__main__":
    main(sys.argv[1])
