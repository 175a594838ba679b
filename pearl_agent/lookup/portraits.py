"""The pictures that a question is put to: a subject's crop, or a frame with its names on."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import PIL.Image
from PIL import ImageDraw, ImageFont

from pearl_agent.lookup.sources import Sources
from pearl_agent.names import filled, marked
from pearl_agent.perception.perceiver import PERSON
from pearl_agent.query import Query
from pearl_agent.result import Seen
from pearl_agent.types import Box, Image

MARGIN = 0.2
"""Takes in what a subject holds or sits on."""
SURROUNDINGS = 0.6
"""Takes in where a subject is, and who or what is by it."""
_WHOLE = Box(0, 0, 1, 1)


def is_of_surroundings(query: Query) -> bool:
    """Whether it is about something by a subject, as in "a lamp near {Tom}"."""
    subjects = tuple(map(marked, query.who))
    return bool(subjects and query.shows and not query.shows.startswith(subjects))


@dataclass(frozen=True)
class Portrait:
    """Some subjects of a frame, cut out so that a small model cannot take one for another."""

    sources: Sources
    seen: Seen
    names: Sequence[str]
    """Each must have a candidate in the frame. With none, it shows the whole frame."""
    margin: float = MARGIN
    other: Box | None = None
    """Someone else to take in."""

    @property
    def image(self) -> Image:
        boxes = [*(self.seen.found[name].box for name in self.names), *filter(None, [self.other])]
        corners = np.array([box.grown(self.margin) for box in boxes])
        box = Box(*corners[:, :2].min(axis=0), *corners[:, 2:].max(axis=0)) if boxes else _WHOLE
        return box.crop(self.sources.image_of(self.seen))

    def called(self, name: str) -> str:
        """Its kind and, among several, its side: nothing that could answer a question on looks."""
        if name not in self.names:
            return self.sources.described(marked(name))
        across = sorted(self.names, key=lambda each: self.seen.found[each].box.centre)
        concept = self.sources.concepts[name]
        label = PERSON if concept.kind == "action" else concept.views[-1].label
        return self.sources.prompts(
            "subject", label=label, place=across.index(name), count=len(across)
        )

    def worded(self, text: str) -> str:
        return filled(text, self.sources.concepts, self.called)


def with_names_on(image: Image, seen: Seen) -> Image:
    """The frame with a box and a name on each subject that is recognised."""
    picture = PIL.Image.fromarray(image)
    draw, size = ImageDraw.Draw(picture), max(12, picture.height // 22)
    for name, box in seen.visible.items():
        corners = (np.array(box) * (picture.size * 2)).tolist()
        draw.rectangle(corners, outline="yellow", width=max(1, size // 8))
        font = ImageFont.load_default(size)
        draw.text(corners[:2], name, "yellow", font, stroke_width=2, stroke_fill="black")
    return np.asarray(picture)
