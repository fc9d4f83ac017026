"""The harness benchmark's work in Inspect AI, with tools built as the Vals harness builds them: inspect_peer.py N LOGS."""

import statistics
import sys

import httpx
from bs4 import BeautifulSoup
from inspect_ai import Task, eval
from inspect_ai.agent import AgentSubmit, react
from inspect_ai.dataset import Sample
from inspect_ai.event import ModelEvent
from inspect_ai.model import get_model
from inspect_ai.tool import Tool, tool
from inspect_ai.util import store

client = httpx.AsyncClient(timeout=300)


@tool
def parse_html_page() -> Tool:
    async def execute(url: str, key: str) -> str:
        """Stores a page's text.

        Args:
            url: Its address.
            key: The name to store it under.
        """
        store().set(key, BeautifulSoup((await client.get(url)).text, "html.parser").get_text())
        return f"Stored {key}"

    return execute


@tool
def retrieve_information() -> Tool:
    async def execute(prompt: str) -> str:
        """Asks the model about stored pages.

        Args:
            prompt: With a {{key}} for each page.
        """
        for key, text in store().items():
            prompt = prompt.replace("{{" + key + "}}", text)
        return (await get_model().generate(prompt)).completion

    return execute


@tool
def calculator() -> Tool:
    async def execute(expression: str) -> str:
        """Divides.

        Args:
            expression: Two numbers with a slash between them.
        """
        numerator, denominator = map(float, expression.split("/"))
        return str(numerator / denominator)

    return execute


if __name__ == "__main__":
    count = int(sys.argv[1])
    agent = react(tools=[parse_html_page(), retrieve_information(), calculator()], submit=AgentSubmit(name="submit"))
    task = Task(dataset=[Sample(input=f"inspect-{number}") for number in range(count)], solver=agent)
    [log] = eval(
        task, model="openai-api/vllm/m", max_connections=count, max_samples=count, log_dir=sys.argv[2], display="none"
    )
    events = [
        event
        for sample in log.samples or []
        for event in sample.events
        if isinstance(event, ModelEvent) and event.tools
    ]
    assert log.status == "success" and len(events) == 12 * count, (log.error, len(events))
    print(statistics.mean(event.working_time or 0 for event in events))
