"""Plays rollouts with OpenEnv's own client: openenv_client.py URL TOKEN QUESTIONS. It prints their rewards as JSON.

QUESTIONS is the output of `tickmark generate --json`.
"""

import asyncio
import json
import sys
from pathlib import Path

from openenv.core import GenericEnvClient

url, token, questions = sys.argv[1:]
questions = json.loads(Path(questions).read_text())


def call(tool, **arguments):
    return {"type": "call_tool", "tool_name": tool, "arguments": arguments}


async def rollout(seed, answer):
    async with GenericEnvClient(base_url=url, headers={"Authorization": f"Bearer {token}"}) as env:
        start = await env.reset(seed=seed, episode_id=f"episode-{seed}")
        assert start.observation["question"] == questions[seed]["question"] and not start.done
        listed = await env.step({"type": "list_tools"})
        assert listed.observation["tools"] == start.observation["tools"]
        added = await env.step(call("calculator", expression="2+3"))
        assert (added.observation["result"], added.reward, added.done) == ("5", None, False)
        assert await env.state() == {"episode_id": f"episode-{seed}", "step_count": 1}
        end = await env.step(call("submit_final_result", final_result=answer))
        assert end.done
        return {"question": end.observation["id"], "trial": end.observation["trial"], "reward": end.reward}


async def main():
    rollouts = []
    for seed, question in enumerate(questions):
        for answer in (question["answer"], questions[seed - 1]["answer"], "I could not find it."):
            rollouts.append(rollout(seed, answer))
    print(json.dumps(await asyncio.gather(*rollouts)))


asyncio.run(main())
