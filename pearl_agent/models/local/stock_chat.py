"""Messages as the inputs of any image-text model, made by its own processor."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import PIL.Image

from pearl_agent.errors import ModelError
from pearl_agent.models.hub import first_line
from pearl_agent.models.interface import Detail, Message, Part, Picture
from pearl_agent.models.local.template import PROBE, Item, Template, markup
from pearl_agent.times import format_time
from pearl_agent.types import Image

_MOST_PIXELS = {"high": 512 * 32 * 32, "low": 128 * 32 * 32}
"""As many as the tuned engine shows Qwen3-VL."""
_SHORTEST_SIDE, _MOST_ELONGATED = 32, 16
_TILING = ("do_image_splitting", "crop_to_patches", "do_pan_and_scan")
_IMAGE = {"type": "image"}


class StockPrompt(list[int]):
    inputs: Any
    """All that the processor gave."""


class StockChat:
    """Footage goes as timed pictures, which every model takes. Pictures are not tiled."""

    def __init__(self, template: Template, processor: Any) -> None:
        self._template, self._processor = template, processor
        self._picture = _picture_item(template)
        self._untiled = {key: False for key in _TILING if hasattr(processor.image_processor, key)}

    def encode(
        self, messages: Sequence[Message], tools: Sequence[Mapping[str, Any]] = ()
    ) -> StockPrompt:
        images: list[PIL.Image.Image] = []
        contents = [
            [item for part in message.parts for item in self._items(part, images)]
            for message in messages
        ]
        text = self._template.render(messages, contents, tools).rstrip(" ")
        start = self._template.tokenizer.bos_token
        try:
            inputs = self._processor(
                text=[text],
                **({"images": [images], **self._untiled} if images else {}),
                add_special_tokens=not (start and text.startswith(start)),
                return_tensors="pt",
            )
        except Exception as error:  # Each processor has errors of its own.
            raise ModelError(
                f"The model's processor refused the prompt: {first_line(error)}."
            ) from error
        prompt = StockPrompt(inputs["input_ids"][0].tolist())
        prompt.inputs = inputs
        return prompt

    def _items(self, part: Part, images: list[PIL.Image.Image]) -> list[Item]:
        if isinstance(part, str):
            return [part]
        if isinstance(part, Picture):
            images.append(_fitted(part.image, part.detail))
            return [self._picture]
        images += [_fitted(frame.image, part.detail) for frame in part.frames]
        labels = (f"\n{format_time(frame.time)}" for frame in part.frames)
        return [item for label in labels for item in (label, self._picture)]


def _picture_item(template: Template) -> Item:
    """An image, or its markup as text if the template would move it ahead of its label."""
    label = f"{PROBE}1"
    bare, shown = template.probe(label, PROBE), template.probe(label, _IMAGE, PROBE)
    if bare == shown:
        raise ModelError("The model's chat template leaves pictures out.")
    if label + PROBE not in shown:
        return _IMAGE
    before, after = (text.rpartition(label)[0] for text in (bare, shown))
    if not after.startswith(before) or after == before:
        return _IMAGE
    return markup(after.removeprefix(before))


def _fitted(image: Image, detail: Detail) -> PIL.Image.Image:
    """Within the pixels of its detail, and not so thin that a processor refuses it."""
    scale = min(1.0, math.sqrt(_MOST_PIXELS[detail] / (image.shape[0] * image.shape[1])))
    sides = [round(side * scale) for side in image.shape[:2]]
    height, width = (max(side, _SHORTEST_SIDE, max(sides) // _MOST_ELONGATED) for side in sides)
    return PIL.Image.fromarray(image).resize((width, height), PIL.Image.Resampling.BICUBIC)
