"""Stand-ins for the models, for videos of plain coloured scenes."""

import hashlib

import cv2
import numpy as np

from pearl_agent.models.interface import Footage, ModelInfo, Picture

COLOURS = {
    "red": (200, 50, 20),
    "green": (60, 220, 90),
    "blue": (20, 30, 150),
    "yellow": (240, 230, 60),
    "purple": (110, 20, 120),
    "white": (245, 245, 245),
}


def colour_of(image):
    """The colour that the picture has most of; failing that, the nearest to its mean."""
    mean = image.reshape(-1, 3).mean(axis=0)

    def fit(name):
        return _is_near(image[::2, ::2], COLOURS[name]).sum(), -np.abs(mean - COLOURS[name]).sum()

    return max(COLOURS, key=fit)


def images_in(messages):
    for message in messages:
        for part in message.parts:
            if isinstance(part, Picture):
                yield part.image
            elif isinstance(part, Footage):
                yield from (frame.image for frame in part.frames)


def transcript(messages):
    """A prompt as text, with each image's colour and a digest of its pixels."""

    def image(pixels):
        return f"{colour_of(pixels)} #{hashlib.sha256(pixels.tobytes()).hexdigest()[:8]}"

    def part(each):
        if isinstance(each, Picture):
            return f"[{image(each.image)}]"
        if isinstance(each, Footage):
            return "".join(f"[{frame.time:.2f} {image(frame.image)}]" for frame in each.frames)
        return each

    return "\n".join("".join(map(part, message.parts)) for message in messages)


class ScriptedModel:
    """Says the colour of the last picture, unless `reply`, `scores` or `calls` say otherwise.

    It agrees with any claim about a picture that names no other colour.

    `reply(prompt)` and `scores(prompt, replies)` take the transcript; `calls` lists the tool calls
    of each planning step. Every prompt is kept in `prompts`.
    """

    def __init__(self, reply=None, scores=None, calls=(), capable=False):
        self.info = ModelInfo("scripted", None, "cpu", capable)
        self.reply, self.scores, self.calls = reply, scores, list(calls)
        self.prompts = []

    def generate(self, messages, *, max_tokens, final=False):
        self.prompts.append(prompt := transcript(messages))
        images = list(images_in(messages))
        text = self.reply(prompt) if self.reply else None
        if text is None and prompt.endswith("Answer yes or no."):
            claim = prompt.rpartition("show")[2]
            text = "No" if {c for c in COLOURS if c in claim} - {colour_of(images[-1])} else "Yes"
        if text is None:
            seen = f"{colour_of(images[-1])} thing." if images else "nothing."
            text = seen if messages[-1].role == "assistant" else f"A {seen}"
        for index, word in enumerate(text.split(" ")):
            yield f" {word}" if index else word

    def score(self, messages, replies):
        if not self.scores:
            return None
        self.prompts.append(prompt := transcript(messages))
        return self.scores(prompt, replies)

    def call_tools(self, messages, tools):
        self.prompts.append(transcript(messages))
        return self.calls.pop(0) if self.calls else []


class ColourEmbedder:
    """One dimension for each colour, whether it is seen or named."""

    def __init__(self, name="colours"):
        self.info = ModelInfo(name, None, "cpu")
        self.queries = []

    def embed_clip(self, frames):
        return self._vector([colour_of(frame.image) for frame in frames])

    def embed_text(self, text):
        self.queries.append(text)
        return self._vector([name for name in COLOURS if name in text.lower()])

    def _vector(self, names):
        vector = np.array([names.count(name) for name in COLOURS] + [0.01], np.float32)
        return vector / np.linalg.norm(vector)


class ColourDetector:
    """Each patch of one of the colours is a person."""

    def detect(self, image, nouns):
        height, width = image.shape[:2]
        boxes = [(0.0, 0.0, 0.0, 0.0)]
        for colour in COLOURS.values():
            stats = cv2.connectedComponentsWithStats(_is_near(image, colour).astype(np.uint8))[2]
            boxes += [
                (x / width, y / height, (x + w) / width, (y + h) / height)
                for x, y, w, h, area in stats[1:]
                if area > 0.01 * width * height
            ]
        scores = np.zeros((len(boxes), len(nouns)), np.float32)
        scores[1:, [noun == "person" for noun in nouns]] = 0.5
        return np.array(boxes, np.float32), scores


class ColourEncoder:
    """Every patch of a crop says which of the colours the crop has most of."""

    def encode(self, crops):
        shares = [[_is_near(crop, colour).mean() for colour in COLOURS.values()] for crop in crops]
        vectors = np.eye(len(COLOURS), dtype=np.float32)[np.argmax(shares, axis=1)]
        vectors[~np.any(shares, axis=1)] = -1  # A crop with none of them is like no other.
        return np.tile(vectors[:, None, None], (1, 4, 4, 1))


def _is_near(image, colour):
    return np.abs(image.astype(np.int16) - colour).max(axis=2) < 35
