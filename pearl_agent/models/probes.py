"""Small requests with known answers, which show what a model or its server really does."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from pearl_agent.errors import ModelError
from pearl_agent.models.interface import (
    Embedder,
    Message,
    Part,
    Picture,
    ToolCaller,
    VisionLanguageModel,
)
from pearl_agent.types import Box, Frame, Image, Subject

_COLOURS = {"red": (220, 20, 20), "blue": (20, 40, 220)}
_LONGEST_PROMPT = 8192  # What the paper's full context needs.
_SECRET = "walrus"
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


def probe_pictures(vlm: VisionLanguageModel) -> Finding:
    """Whether two pictures of one size both reach the model. Some servers merge or drop one."""
    pictures = [Picture(_patch(colour)) for colour in _COLOURS]
    reply = _ask(vlm, [*pictures, "What are the colors of the two images?"], 48)
    if all(colour in reply for colour in _COLOURS):
        return Finding("ok", "tells two images of one size apart")
    return Finding(
        "failed",
        "did not name both colours of a red and a blue image",
        "Use a vision model that takes several images. For llama.cpp, pass --mmproj and update it.",
    )


def probe_context(vlm: VisionLanguageModel) -> Finding:
    """Whether a server keeps the start of a long prompt. Some cut it without a word."""
    context: int = getattr(vlm, "context", _LONGEST_PROMPT)
    fix = "Raise the server's context to 16384, and set PEARL_SERVER_CONTEXT to match."
    if vlm.info.device != "server":
        return Finding("ok", f"takes {context} tokens")

    def remembers(filler: int) -> bool:
        text = f"The secret word is {_SECRET}.\n{' la' * filler}\nWhat is the secret word?"
        return _SECRET in _ask(vlm, [text], 16)

    length = max(0, min(context - 256, _LONGEST_PROMPT))
    if not remembers(0):
        return Finding("limited", "cannot repeat a word, so it is untested", "Use a larger model.")
    if not remembers(length):
        return Finding("failed", f"lost the start of a prompt of {length} tokens", fix)
    if context < _LONGEST_PROMPT:
        return Finding("limited", f"is held to {context} tokens, so it sees fewer frames", fix)
    return Finding("ok", f"recalled the start of a prompt of {length} tokens")


def probe_tools(vlm: ToolCaller) -> Finding:
    request = Message("user", ["Search the stream for a red bicycle."])
    try:
        calls, detail = vlm.call_tools([request], [_TOOL]), "made no tool call"
    except ModelError as error:
        calls, detail = [], f"refused tools ({error})"
    if any(call.name == "Search_Stream" and call.arguments.get("query") for call in calls):
        return Finding("ok", "calls tools")
    return Finding(
        "limited",
        f"{detail}, so what the grammar cannot read is declined",
        "Name a text model with --reader, or use Qwen3-VL. Serve it on vLLM with "
        "--enable-auto-tool-choice --tool-call-parser hermes.",
    )


def probe_scores(vlm: VisionLanguageModel) -> Finding:
    question = Message("user", ["Is snow cold? Answer Yes or No."])
    if vlm.score([question], ["Yes", "No"]) is not None:
        return Finding("ok", "gives log-probabilities")
    return Finding(
        "limited",
        "gives no log-probabilities, so choices are read from its text",
        "For --average-orders, use vLLM, llama.cpp or a model in this process.",
    )


def probe_embedder(embedder: Embedder) -> Finding:
    clips = np.stack([embedder.embed_clip([Frame(0, _patch(name))]) for name in _COLOURS])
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
    features = subject_at(_patch("red"), Box(0.25, 0.25, 0.75, 0.75)).features
    if np.isfinite(features).all():
        return Finding("ok", f"describes a subject in {len(features)} numbers")
    return Finding("failed", "gives undefined features", "Pass --embedder-device cpu.")


def _patch(colour: str) -> Image:
    return np.full((256, 256, 3), _COLOURS[colour], dtype=np.uint8)


def _ask(vlm: VisionLanguageModel, parts: Sequence[Part], max_tokens: int) -> str:
    return "".join(vlm.generate([Message("user", parts)], max_tokens=max_tokens)).lower()
