"""What the package raises, and what agents and tools may raise."""


class TickmarkError(Exception):
    """The command refused its input or failed. The message names the cause and the fix."""


class ToolError(Exception):
    """A call that the agent can put right. A tool raises it, and so does `Episode.call`."""


class Unavailable(Exception):
    """Something that an agent or a tool needs is down. It is tried again, and then left unscored."""


OUTAGES = (Unavailable, ConnectionError, TimeoutError)


def describe(error: BaseException) -> str:
    return f"{type(error).__name__}: {error}"
