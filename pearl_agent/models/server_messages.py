"""Messages in the OpenAI protocol. Footage goes as timed images, which every server takes."""

import json
import math
from collections.abc import Iterator, Sequence
from typing import Any

from pearl_agent.models.interface import Footage, Message, Picture
from pearl_agent.models.server import as_base64_jpeg, as_plain_text, fit_size
from pearl_agent.times import format_time

# 64 and 512 of Qwen3-VL's tokens. A video's frames share theirs in pairs, and images do not.
_MOST_PIXELS = {"low": 64 * 32 * 32, "high": 512 * 32 * 32}
_PIXELS_PER_TOKEN = 28 * 28
_BYTES_PER_TOKEN = 3


def as_openai(messages: Sequence[Message]) -> list[dict[str, Any]]:
    conversation: list[dict[str, Any]] = []
    unanswered: list[str] = []
    for index, message in enumerate(messages):
        entry: dict[str, Any] = {"role": message.role, "content": _content(message)}
        if message.tool_calls:
            unanswered = [f"call{index:03}{at:02}" for at in range(len(message.tool_calls))]
            entry["tool_calls"] = [
                {
                    "id": call_id,
                    "type": "function",
                    "function": {
                        "name": call.name,
                        "arguments": as_plain_text(json.dumps(call.arguments, ensure_ascii=False)),
                    },
                }
                for call_id, call in zip(unanswered, message.tool_calls, strict=True)
            ]
        elif message.role == "tool" and unanswered:
            entry["tool_call_id"] = unanswered.pop(0)
        conversation.append(entry)
    return conversation


def estimate_tokens(messages: Sequence[Message]) -> int:
    """On the high side for Qwen models. A model that tiles its images takes more."""
    return sum(
        math.ceil(len(piece.encode(errors="replace")) / _BYTES_PER_TOKEN) + 3
        if isinstance(piece, str)
        else math.prod(fit_size(piece.image, _MOST_PIXELS[piece.detail])) // _PIXELS_PER_TOKEN + 2
        for message in messages
        for piece in _pieces(message)
    )


def _content(message: Message) -> str | list[dict[str, Any]]:
    pieces = list(_pieces(message))
    if all(isinstance(piece, str) for piece in pieces):
        return as_plain_text("".join(map(str, pieces)))
    return [
        {"type": "text", "text": as_plain_text(piece)} if isinstance(piece, str) else _image(piece)
        for piece in pieces
    ]


def _image(picture: Picture) -> dict[str, Any]:
    jpeg = as_base64_jpeg(picture.image, fit_size(picture.image, _MOST_PIXELS[picture.detail]))
    return {"type": "image_url", "image_url": {"url": f"data:image/jpeg;base64,{jpeg}"}}


def _pieces(message: Message) -> Iterator[str | Picture]:
    """Text and pictures by turns: llama.cpp can merge images that touch into one."""
    text, follows_picture = "", False
    for part in _without_footage(message):
        if isinstance(part, str):
            text += part
            continue
        if text or follows_picture:
            yield text or "\n"
        yield part
        text, follows_picture = "", True
    if text:
        yield text


def _without_footage(message: Message) -> Iterator[str | Picture]:
    for part in message.parts:
        if isinstance(part, Footage):
            for frame in part.frames:
                yield f"\n{format_time(frame.time)}"
                yield Picture(frame.image, part.detail)
        else:
            yield part
