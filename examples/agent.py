"""An outside agent on the official MCP SDK: tickmark run SET --agent mine="python examples/agent.py MODEL".

It needs `pip install mcp openai`, and a Chat Completions server at VLLM_BASE_URL.
"""

import asyncio
import json
import os
import sys
from pathlib import Path
from typing import Any

from mcp import Client
from mcp.types import TextContent
from openai import AsyncOpenAI

MOST_TURNS = 40


async def main(model: str) -> None:
    llm = AsyncOpenAI(base_url=os.environ["VLLM_BASE_URL"], api_key=os.environ.get("VLLM_API_KEY", "none"))
    messages: list[Any] = [
        {"role": "system", "content": os.environ["TICKMARK_SYSTEM_PROMPT"]},
        {"role": "user", "content": sys.stdin.read()},
    ]
    used = {"input_tokens": 0, "output_tokens": 0}
    async with Client(os.environ["TICKMARK_MCP_URL"]) as client:
        tools: list[Any] = [
            {
                "type": "function",
                "function": {"name": tool.name, "description": tool.description, "parameters": tool.input_schema},
            }
            for tool in (await client.list_tools()).tools
        ]
        for _ in range(MOST_TURNS):
            response = await llm.chat.completions.create(model=model, messages=messages, tools=tools)
            if response.usage:
                used["input_tokens"] += response.usage.prompt_tokens
                used["output_tokens"] += response.usage.completion_tokens
                Path(os.environ["TICKMARK_USAGE_FILE"]).write_text(json.dumps(used))
            reply = response.choices[0].message
            messages.append(reply.model_dump(exclude_none=True))
            if not reply.tool_calls:
                # Without a submission, standard output is the answer.
                print(reply.content or "")
                return
            for call in reply.tool_calls:
                assert call.type == "function"
                result = await client.call_tool(call.function.name, json.loads(call.function.arguments))
                if call.function.name == "submit_final_result" and not result.is_error:
                    return
                text = "".join(part.text for part in result.content if isinstance(part, TextContent))
                messages.append({"role": "tool", "tool_call_id": call.id, "content": text})


if __name__ == "__main__":
    asyncio.run(main(sys.argv[1]))
