"""Running the perceiver and the embedder on a clip's stills, no picture more than once."""

import threading
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

import numpy as np

from pearl_agent.memory import Concept, Memory
from pearl_agent.memory.moment import Still
from pearl_agent.models.change import changed_share
from pearl_agent.perception.features import Matrix
from pearl_agent.perception.perceiver import Perceiver
from pearl_agent.recognition.choosing import choose_subject
from pearl_agent.toolkit import Models
from pearl_agent.types import Image, Subject
from pearl_agent.video.pictures import decode_jpeg

_PICTURES = 128
"""How many pictures' results are kept."""
_NEW_SUBJECTS = 0.005
"""Half of the area that a cat takes up across a room."""
_NEW_SCENE = 0.1
"""A picture's vector hardly moves until this share of it has changed."""


class Eyes:
    """Shared by the turns, the observer and the stream graph, so that each reuses the others' work.

    A result depends on its still and on earlier stills of the same clip alone.
    """

    def __init__(self, models: Models, memory: Memory) -> None:
        self._models, self._memory = models, memory
        self._lock = threading.Lock()
        self._perceived = lru_cache(_PICTURES)(self._perceive)
        self._change = lru_cache(_PICTURES)(_change)

    @property
    def perceiver(self) -> Perceiver:
        perceiver = self._models.perceiver
        self._memory.bind("perceiver", perceiver.name)
        return perceiver

    def subjects(
        self, stream: str, stills: Sequence[Still], concepts: Sequence[Concept], since: float = 0.0
    ) -> dict[float, tuple[Subject, ...]]:
        """The subjects of each still from `since` on. `stills` begin with their clip."""
        found = {}
        for still, picture in zip(stills, self._stand_ins(stills, _NEW_SUBJECTS), strict=True):
            if still.time >= since:
                with self._lock:
                    found[still.time] = self._perceived(
                        picture, _kinds(concepts, stream, still.time)
                    )
        return found

    def vectors(self, stills: Sequence[Still]) -> Matrix:
        """One row for each still, at the precision at which a memory stores it."""
        embedder = self._models.embedder
        self._memory.bind("embedder", embedder.info.name)
        pictures = self._stand_ins(stills, _NEW_SCENE)
        rows = {jpeg: embedder.embed_clip([Still(0.0, jpeg).frame()]) for jpeg in set(pictures)}
        return np.array([rows[jpeg] for jpeg in pictures], np.float16).astype(np.float32)

    def main_subject(self, image: Image, words: str) -> Subject:
        return choose_subject(image, words, self.perceiver, self._models.embedder, {}).subject

    def _stand_ins(self, stills: Sequence[Still], enough: float) -> list[bytes]:
        """Each still's picture, or the one before if too little has changed."""
        pictures = [still.jpeg for still in stills[:1]]
        for still in stills[1:]:
            is_new = still.jpeg != pictures[-1] and self._change(pictures[-1], still.jpeg) >= enough
            pictures.append(still.jpeg if is_new else pictures[-1])
        return pictures

    def _perceive(self, jpeg: bytes, kinds: tuple[str, ...]) -> tuple[Subject, ...]:
        # Rounded as a memory rounds them, so that a stored clip and an open one match alike.
        return tuple(
            replace(subject, features=subject.features.astype(np.float16).astype(np.float32))
            for subject in self.perceiver.subjects(decode_jpeg(jpeg), kinds)
        )


def _change(before: bytes, after: bytes) -> float:
    return changed_share(decode_jpeg(before), decode_jpeg(after))


def _kinds(concepts: Sequence[Concept], stream: str, time: float) -> tuple[str, ...]:
    """The nouns to look for besides the usual ones: those of what had been named by then."""
    views = (view for concept in concepts for view in concept.views)
    return tuple(sorted({v.label for v in views if v.stream != stream or v.start <= time}))
