"""The peer of benches/serve.py: OpenEnv's own server, with an environment that echoes and records nothing."""

import socket
import sys
from typing import Any

import uvicorn
from openenv.core.env_server import Action, Environment, Observation, State, create_fastapi_app


class Call(Action):
    type: str
    tool_name: str
    arguments: dict[str, Any]


class Result(Observation):
    result: str = ""


class Echo(Environment):
    SUPPORTS_CONCURRENT_SESSIONS = True

    def reset(self, seed: int | None = None, episode_id: str | None = None, **options: Any) -> Result:
        return Result()

    def step(self, action: Call, timeout_s: float | None = None, **options: Any) -> Result:
        return Result(result=str(action.arguments))

    @property
    def state(self) -> State:
        return State()


if __name__ == "__main__":
    app = create_fastapi_app(Echo, Call, Result, max_concurrent_envs=1024)
    with socket.create_server(("127.0.0.1", int(sys.argv[1])), backlog=4096) as listener:
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        print("Listening", flush=True)
        uvicorn.Server(uvicorn.Config(app, log_level="error")).run([listener])
