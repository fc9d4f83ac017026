"""The event loops on which async agents and tools run."""

import asyncio
import threading
from collections.abc import Awaitable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

T = TypeVar("T")

# Enough that no work waits for a thread, which would pass for its latency.
MOST_THREADS = 1024

_loops: dict[str, asyncio.AbstractEventLoop] = {}
_lock = threading.Lock()


def run_on(name: str, work: Awaitable[T]) -> Future[T]:
    """Runs `work` on the loop of this name. It lasts between runs, since an async client belongs to its first loop."""
    with _lock:
        if name not in _loops:
            _loops[name] = asyncio.new_event_loop()
            _loops[name].set_default_executor(ThreadPoolExecutor(MOST_THREADS))
            threading.Thread(target=_loops[name].run_forever, daemon=True).start()

    async def awaited() -> T:
        return await work

    return asyncio.run_coroutine_threadsafe(awaited(), _loops[name])
