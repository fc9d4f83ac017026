"""A stand-in model server for docs/improving.md: python3 model.py PORT.

It speaks Chat Completions, but follows fixed rules, so it can answer only questions like those in questions.csv. It
reads the latest year's column unless its system prompt speaks of columns. As `small`, it also overlooks that a table is
in thousands. It counts four characters as a token.
"""

import json
import re
import sys
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

from stand_in import NET_INCOME, OPERATING_INCOME, SALES, TICKERS, millions

Json = dict[str, Any]


def next_call(request: Json) -> tuple[str, Json]:
    """The name and arguments of the tool to call on this turn."""
    system, question = (message["content"] for message in request["messages"][:2])
    results = [message["content"] for message in request["messages"] if message["role"] == "tool"]
    if not results:
        ticker = next(ticker for name, ticker in TICKERS.items() if name in question)
        return "edgar_search", {"search_query": "", "ciks": [ticker]}
    if len(results) == 1:
        return "parse_html_page", {"url": json.loads(results[0])[0]["filingUrl"], "key": "report"}
    if len(results) == 2:
        query = "results revenue operating income"
        return "retrieve_information", {"prompt": "{{report}}", "query": query, "verbatim": True}

    passage = results[2].replace("In thousands", "") if request["model"] == "small" else results[2]
    year = re.findall(r"20\d\d", question)[-1] if "column" in system else None
    sales = millions(passage, SALES, year)
    if "margin" in question:
        income = millions(passage, OPERATING_INCOME, year)
        answer = f"The margin was {income / sales:.1%}. Operating income was ${income:,.0f} million."
    elif "net income" in question:
        answer = f"Net income was ${millions(passage, NET_INCOME, year):,.0f} million."
    else:
        answer = f"Net sales were ${sales:,.0f} million."
    return "submit_final_result", {"final_result": answer}


class Handler(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers["Content-Length"]))
        request = json.loads(body)
        name, arguments = next_call(request)
        function = {"name": name, "arguments": json.dumps(arguments)}
        call = {"index": 0, "id": f"call-{len(request['messages'])}", "type": "function", "function": function}
        chunk = {
            "choices": [{"index": 0, "delta": {"tool_calls": [call]}, "finish_reason": "tool_calls"}],
            "usage": {
                "prompt_tokens": len(json.dumps(request["messages"])) // 4,
                "completion_tokens": len(json.dumps(call)) // 4,
            },
        }
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        self.wfile.write(f"data: {json.dumps(chunk)}\n\ndata: [DONE]\n\n".encode())

    def log_message(self, format: str, *args: object) -> None:
        """Keeps the terminal for Tickmark's own output."""


if __name__ == "__main__":
    ThreadingHTTPServer(("127.0.0.1", int(sys.argv[1])), Handler).serve_forever()
