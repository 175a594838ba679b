"""Small requests with known answers, which show what a model or its server really does."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from pearl_agent.errors import ModelError
from pearl_agent.models.interface import (
    Embedder,
    FaceReader,
    Message,
    Part,
    Picture,
    ToolCaller,
    VisionLanguageModel,
)
from pearl_agent.models.server.room import NoRoomError
from pearl_agent.types import Box, Frame, Image, Subject

_COLOURS = {"red": (220, 20, 20), "blue": (20, 40, 220)}
_TOOL = {
    "type": "function",
    "function": {
        "name": "Search_Stream",
        "description": "Find past clips of the video that show something.",
        "parameters": {
            "type": "object",
            "properties": {"query": {"type": "string"}},
            "required": ["query"],
        },
    },
}


@dataclass(frozen=True)
class Finding:
    status: Literal["ok", "limited", "failed"]
    detail: str
    fix: str | None = None


def probe_pictures(vlm: VisionLanguageModel, fix: str | None = None) -> Finding:
    """Whether two frames of one size both reach the model. Some servers merge or drop one."""
    fix = fix or "Use a vision model that takes several images."
    pictures = [Picture(painted(colour)) for colour in _COLOURS]
    try:
        reply = ask(vlm, [*pictures, "What are the colors of the two images?"], 48)
    except ModelError as error:
        return Finding("failed", str(error), None if fix in str(error) else fix)
    if all(colour in reply for colour in _COLOURS):
        return Finding("ok", "tells two images of one size apart")
    return Finding("failed", f"was shown a red and a blue image, and said {reply[:60]!r}", fix)


def probe_context(vlm: VisionLanguageModel) -> Finding:
    """Of a model in this process, which cuts nothing."""
    context = getattr(vlm, "context", None)
    return Finding("ok", f"takes {context} tokens" if context else "is not cut")


def probe_tools(
    model: ToolCaller, tools: Sequence[Mapping[str, Any]], fix: str | None = None
) -> Finding:
    """A capable model is offered the assistant's `tools`, and then handed its call's result."""
    messages = [Message("user", ["Search the stream for a red bicycle."])]
    offered = tools if model.info.capable else [_TOOL]
    detail = "made no call to search"
    try:
        calls = model.call_tools(messages, offered)
        if any(call.name == "Search_Stream" and "bicycle" in call.to_json() for call in calls):
            if not model.info.capable:
                return Finding("ok", "calls a tool")
            results = [Message("tool", ["It is seen at 0:12."]) for _ in calls]
            model.call_tools([*messages, Message("assistant", [], calls), *results], offered)
            return Finding("ok", f"chooses among {len(offered)} tools, and takes the result")
    except ModelError as error:
        detail = f"failed with tools. {error}"
        fix = error.remedy if isinstance(error, NoRoomError) else fix
    return Finding(
        "limited",
        f"what the grammar cannot read is declined: it {detail}",
        f"{fix or 'Use Qwen3-VL.'} Or name a text model with --reader.",
    )


def probe_scores(vlm: VisionLanguageModel) -> Finding:
    question = Message("user", ["Is snow cold? Answer Yes or No."])
    if vlm.score([question], ["Yes", "No"]) is not None:
        return Finding("ok", "gives log-probabilities")
    return Finding(
        "limited",
        "gives no log-probabilities, so choices are read from its text",
        "For --average-orders, use an Instruct model on vLLM, llama.cpp or Ollama, or in process.",
    )


def probe_embedder(embedder: Embedder) -> Finding:
    clips = np.stack([embedder.embed_clip([Frame(0, painted(name))]) for name in _COLOURS])
    queries = np.stack([embedder.embed_text(f"a plain {name} picture") for name in _COLOURS])
    if (queries @ clips.T).argmax(axis=1).tolist() == list(range(len(_COLOURS))):
        return Finding("ok", f"finds a clip by its colour, in {clips.shape[1]} dimensions")
    return Finding(
        "failed",
        "did not find a red and a blue clip by their colours",
        "Use an embedder of both pictures and text: SigLIP or Qwen3-VL-Embedding.",
    )


def probe_perceiver(subject_at: Callable[[Image, Box], Subject]) -> Finding:
    """Whether the detector and the encoder of subjects run, which half precision can upset."""
    features = subject_at(painted("red"), Box(0.25, 0.25, 0.75, 0.75)).features
    if np.isfinite(features).all():
        return Finding("ok", f"describes a subject in {len(features)} numbers")
    return Finding("failed", "gives undefined features", "Pass --embedder-device cpu.")


def probe_faces(faces: FaceReader | None, is_off: bool) -> Finding:
    consequence = "so people are known by their overall look"
    if is_off:
        return Finding("ok", f"switched off, {consequence}")
    if faces is None:
        return Finding("limited", f"no face model is installed, {consequence}", "Run `make faces`.")
    faces.find(painted("red"))
    return Finding("ok", f"installed, and finds faces from {faces.smallest} pixels wide")


def painted(colour: str) -> Image:
    """A 720p frame of one colour."""
    return np.full((720, 1280, 3), _COLOURS[colour], dtype=np.uint8)


def ask(vlm: VisionLanguageModel, parts: Sequence[Part], max_tokens: int) -> str:
    return "".join(vlm.generate([Message("user", parts)], max_tokens=max_tokens)).lower()
