"""A scripted Chat Completions server on loopback, which also serves pages and times its own replies."""

import asyncio
import json
import threading
import time
from collections.abc import Callable
from typing import Any

Calls = list[tuple[str, dict[str, Any]]]
# From a question and the turn, counted from 1, to that turn's calls.
Script = Callable[[str, int], Calls]


class Server:
    def __init__(
        self,
        script: Script,
        delay: float,
        page: Callable[[str], bytes] = str.encode,
        report: Callable[[str], str] = lambda _: "Net sales were $391,035 million.",
    ) -> None:
        """`report` answers the prompts that the retrieval tool sends."""
        self.script, self.delay, self.page, self.report = script, delay, page, report
        # For each of the agent's turns: seconds from its request's first line to the reply's last byte.
        self.latencies: list[float] = []
        loop = asyncio.new_event_loop()
        listener = loop.run_until_complete(asyncio.start_server(self.serve, "127.0.0.1", 0, backlog=4096))
        self.address = f"127.0.0.1:{listener.sockets[0].getsockname()[1]}"
        threading.Thread(target=loop.run_forever, daemon=True).start()

    async def serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        try:
            while True:
                head = (await reader.readuntil(b"\r\n\r\n")).decode().lower()
                started, request = time.perf_counter(), {}
                if head.startswith("get"):
                    kind, body = "text/html", self.page(head.split()[1])
                else:
                    request = json.loads(await reader.readexactly(int(head.split("content-length:")[1].split()[0])))
                    await asyncio.sleep(self.delay)
                    kind, body = self.reply(request)
                writer.write(
                    f"HTTP/1.1 200 OK\r\ncontent-type: {kind}\r\ncontent-length: {len(body)}\r\n\r\n".encode() + body
                )
                await writer.drain()
                if request.get("tools"):
                    self.latencies.append(time.perf_counter() - started)
        except (asyncio.IncompleteReadError, ConnectionError):
            writer.close()

    def reply(self, request: dict[str, Any]) -> tuple[str, bytes]:
        messages = request["messages"]
        message: dict[str, Any] = {"role": "assistant", "content": None}
        if request.get("tools"):
            turn = 1 + sum(earlier["role"] == "assistant" for earlier in messages)
            calls = self.script(next(earlier["content"] for earlier in messages if earlier["role"] == "user"), turn)
            message["tool_calls"] = [
                {
                    "index": index,
                    "id": f"c{turn}-{index}",
                    "type": "function",
                    "function": {"name": name, "arguments": json.dumps(arguments)},
                }
                for index, (name, arguments) in enumerate(calls)
            ]
        else:
            message["content"] = self.report(messages[-1]["content"])
        usage = {"prompt_tokens": 100, "completion_tokens": 10, "total_tokens": 110}
        choice = {"index": 0, "finish_reason": "stop", "delta" if request.get("stream") else "message": message}
        whole = json.dumps(
            {"id": "1", "object": "chat.completion", "created": 0, "model": "m", "choices": [choice], "usage": usage}
        )
        return (
            ("text/event-stream", f"data: {whole}\n\ndata: [DONE]\n\n".encode())
            if request.get("stream")
            else ("application/json", whole.encode())
        )
