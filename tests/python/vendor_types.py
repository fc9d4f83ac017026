"""Validates request bodies against a vendor's own SDK types: vendor_types.py PROVIDER BODIES.json."""

import json
import sys
from collections.abc import Iterable
from pathlib import Path

from pydantic import TypeAdapter


def walk(sent, kept, path):
    """Iterable fields validate only when consumed, and unknown keys are dropped in silence."""
    if isinstance(sent, dict):
        assert set(sent) == set(kept), f"{path}: unknown keys {set(sent) - set(kept)}"
        for key in sent:
            walk(sent[key], kept[key], f"{path}.{key}")
    elif isinstance(sent, list):
        assert isinstance(kept, Iterable), path
        for index, (one, other) in enumerate(zip(sent, list(kept), strict=True)):
            walk(one, other, f"{path}[{index}]")


def gemini(body):
    from google.genai import types

    kinds = {
        "contents": types.Content,
        "systemInstruction": types.Content,
        "tools": types.Tool,
        "generationConfig": types.GenerationConfig,
    }
    for key, value in body.items():
        for item in value if isinstance(value, list) else [value]:
            kinds[key].model_validate_json(json.dumps(item))


def typed(provider):
    if provider == "anthropic":
        from anthropic.types.message_create_params import MessageCreateParamsStreaming as Body
    elif provider == "openai":
        from openai.types.responses.response_create_params import ResponseCreateParamsStreaming as Body
    else:
        from openai.types.chat.completion_create_params import CompletionCreateParamsStreaming as Body
    adapter = TypeAdapter(Body)

    def validate(body):
        # DeepSeek's one addition to OpenAI's types, which it demands back.
        for message in body.get("messages", []) if provider == "deepseek" else []:
            message.pop("reasoning_content", None)
        walk(body, adapter.validate_python(body), "body")

    return validate


provider, bodies = sys.argv[1], json.loads(Path(sys.argv[2]).read_text())
validate = gemini if provider == "google" else typed(provider)
for body in bodies:
    validate(body)
for broken in ({"surprise": 1}, {"tools": [{"surprise": 1}]}):
    try:
        validate(bodies[0] | broken)
    except (AssertionError, KeyError, ValueError):
        continue
    sys.exit(f"the check itself is blind to {broken}")
print(f"{len(bodies)} bodies valid")
