"""Messages in the OpenAI protocol. Footage goes as timed images, which every server takes."""

import base64
import io
import json
import math
import re
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
import PIL.Image

from pearl_agent.models.interface import Footage, Message, Picture, ToolCall
from pearl_agent.times import format_time
from pearl_agent.types import Image

# 64 and 512 of Qwen3-VL's tokens. A video's frames share theirs in pairs, and images do not.
_MOST_PIXELS = {"low": 64 * 32 * 32, "high": 512 * 32 * 32}
_SHORTEST_SIDE = 64  # Smaller images crash some servers.
# A server tokenizes the whole prompt at once, so whatever reads like markup has to be respelled.
_CONTROL_TOKEN = re.compile(
    r"<(?=[|｜]|/?(?:\w*[_-][\w-]*|image|video|audio|think|s|bos|eos|pad|unk)>)"
    r"|\[(?=img-\d|/?INST\]|IMG\])"
)


def as_openai(
    messages: Sequence[Message], signature_of: Callable[[ToolCall], str | None]
) -> list[dict[str, Any]]:
    conversation: list[dict[str, Any]] = []
    unanswered: list[str] = []
    for index, message in enumerate(messages):
        entry: dict[str, Any] = {"role": message.role, "content": _content(message)}
        if message.tool_calls:
            unanswered = [f"call{index:03}{at:02}" for at in range(len(message.tool_calls))]
            entry["content"] = entry["content"] or None
            entry["tool_calls"] = [
                _call(call_id, call, signature_of(call))
                for call_id, call in zip(unanswered, message.tool_calls, strict=True)
            ]
        elif message.role == "tool" and unanswered:
            entry["tool_call_id"] = unanswered.pop(0)
        conversation.append(entry)
    return conversation


def pieces_of(messages: Sequence[Message]) -> Iterator[str | Picture]:
    """All the text and pictures that are sent."""
    for message in messages:
        yield from _pieces(message)
        yield from (call.to_json() for call in message.tool_calls)


def size_of(picture: Picture) -> tuple[int, int]:
    return fit_size(picture.image, _MOST_PIXELS[picture.detail])


def as_plain_text(text: str) -> str:
    """The text with a zero-width space inside whatever could be taken for a control token."""
    return _CONTROL_TOKEN.sub("\\g<0>\u200b", text.encode(errors="replace").decode())


def fit_size(image: Image, most_pixels: int) -> tuple[int, int]:
    """The width and height at which to send an image."""
    height, width = image.shape[:2]
    scale = min(1.0, math.sqrt(most_pixels / (height * width)))
    return max(_SHORTEST_SIDE, int(width * scale)), max(_SHORTEST_SIDE, int(height * scale))


def as_base64_jpeg(image: Image, size: tuple[int, int]) -> str:
    file = io.BytesIO()
    PIL.Image.fromarray(np.ascontiguousarray(image)).resize(size).save(file, "JPEG", quality=90)
    return base64.b64encode(file.getvalue()).decode()


def _call(call_id: str, call: ToolCall, signature: str | None) -> dict[str, Any]:
    arguments = as_plain_text(json.dumps(call.arguments, ensure_ascii=False))
    function = {"name": call.name, "arguments": arguments}
    signed = {"extra_content": {"google": {"thought_signature": signature}}} if signature else {}
    return {"id": call_id, "type": "function", "function": function, **signed}


def _content(message: Message) -> str | list[dict[str, Any]]:
    pieces = list(_pieces(message))
    if all(isinstance(piece, str) for piece in pieces):
        return as_plain_text("".join(map(str, pieces)))
    return [
        {"type": "text", "text": as_plain_text(piece)} if isinstance(piece, str) else _image(piece)
        for piece in pieces
    ]


def _image(picture: Picture) -> dict[str, Any]:
    jpeg = as_base64_jpeg(picture.image, size_of(picture))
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
