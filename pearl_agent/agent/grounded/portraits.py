"""The pictures that a question is put to: a subject's crop, or a frame with its names on."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import PIL.Image
from PIL import ImageDraw, ImageFont

from pearl_agent.agent.context import Context
from pearl_agent.agent.grounded.wording import described, noun_for
from pearl_agent.english.content import timeless
from pearl_agent.english.names import replace_names
from pearl_agent.recognition.seen import Seen
from pearl_agent.types import Box, Evidence, Frame, Image, Vector

MARGIN = 0.2
"""Takes in what a subject holds or sits on."""
_WHOLE = Box(0, 0, 1, 1)


def image_of(context: Context, seen: Seen) -> Image:
    return context.moment.stills(Evidence(seen.stream, seen.time, seen.time))[-1].frame().image


def vector_of(context: Context, image: Image) -> Vector:
    return context.models.embedder.embed_clip([Frame(0.0, image)])


@dataclass(frozen=True)
class Portrait:
    """Some subjects of a frame, cut out so that a small model cannot take one for another."""

    context: Context
    seen: Seen
    names: Sequence[str]
    """Each must have a candidate in the frame. With none, it shows the whole frame."""
    margin: float = MARGIN

    @property
    def image(self) -> Image:
        corners = np.array([self.seen.found[name].box.grown(self.margin) for name in self.names])
        box = (
            Box(*corners[:, :2].min(axis=0), *corners[:, 2:].max(axis=0)) if self.names else _WHOLE
        )
        return box.crop(image_of(self.context, self.seen))

    def called(self, name: str) -> str:
        """ "the person", or among several "the person on the left"."""
        if name not in self.names:
            return described(self.context, f"{{{name}}}")
        noun = noun_for(self.context.concept(name))
        across = sorted(self.names, key=lambda each: self.seen.found[each].box.centre)
        places = {across[0]: " on the left", across[-1]: " on the right"}
        return f"the {noun}{places.get(name, ' in the middle') if across[1:] else ''}"

    def worded(self, text: str) -> str:
        return timeless(replace_names(text, self.context.names(), self.called))


def marked(image: Image, seen: Seen) -> Image:
    """The frame with a box and a name on each subject that is recognised."""
    picture = PIL.Image.fromarray(image)
    draw, size = ImageDraw.Draw(picture), max(12, picture.height // 22)
    for name, box in seen.visible.items():
        corners = (np.array(box) * (picture.size * 2)).tolist()
        draw.rectangle(corners, outline="yellow", width=max(1, size // 8))
        font = ImageFont.load_default(size)
        draw.text(corners[:2], name, "yellow", font, stroke_width=2, stroke_fill="black")
    return np.asarray(picture)
