"""Running the perceiver and the embedder on a clip's stills, no picture more than once."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np

from pearl_agent.memory import Concept, Memory
from pearl_agent.memory.moment import Still
from pearl_agent.models.change import NEWCOMER, changed_share
from pearl_agent.models.device import threads
from pearl_agent.models.sharing import remembering
from pearl_agent.perception.features import Matrix
from pearl_agent.perception.perceiver import Perceiver
from pearl_agent.perception.stirring import stirred
from pearl_agent.recognition.choosing import choose_subject
from pearl_agent.toolkit import Models
from pearl_agent.types import Image, Subject, Vector
from pearl_agent.video.pictures import decode_jpeg

_PICTURES = 384
"""How many pictures' results are kept."""
_SAMPLE_GAP = 0.99
_NEW_SCENE = 0.1
"""A picture's vector hardly moves until this share of it has changed."""


class Eyes:
    """Shared by the turns, the observer and the stream graph, so that each reuses the others' work.

    A result depends on its still, on earlier stills of the same clip, and on the one before.
    """

    def __init__(self, models: Models, memory: Memory) -> None:
        self._models, self._memory = models, memory
        self._perceived = remembering(self._perceive, _PICTURES)
        self._change = remembering(_change, _PICTURES)
        self._stirring = remembering(_stirring, _PICTURES)
        self._marked = remembering(_marked, _PICTURES)

    @property
    def perceiver(self) -> Perceiver:
        perceiver = self._models.perceiver
        self._memory.bind("perceiver", perceiver.name)
        return perceiver

    def subjects(
        self, stream: str, stills: Sequence[Still], concepts: Sequence[Concept], since: float = 0.0
    ) -> dict[float, tuple[Subject, ...]]:
        """The subjects of each still from `since` on. `stills` begin with their clip."""
        pictures = self._stand_ins(stills, NEWCOMER)
        leads = _leads(stills, pictures)

        def look_at(at: int) -> tuple[Subject, ...]:
            time, jpeg = stills[at]
            subjects = self._perceived(pictures[at], _kinds(concepts, stream, time), leads[at])
            before = stills[at - 1].jpeg if at else subjects and self._leading_to(stream, time)
            flags = self._stirring(subjects, before, jpeg) if before else None
            return self._marked(subjects, flags) if flags else subjects

        wanted = {still.time: at for at, still in enumerate(stills) if still.time >= since}
        # Side by side they keep a CPU's cores busy, and reach a GPU as one batch.
        with ThreadPoolExecutor(threads(), "pearl-eyes") as pool:
            return dict(zip(wanted, pool.map(look_at, wanted.values()), strict=True))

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

    def _perceive(
        self, jpeg: bytes, kinds: tuple[str, ...], lead: bytes | None
    ) -> tuple[Subject, ...]:
        image, followed = decode_jpeg(jpeg), None
        if lead:
            earlier = self._perceived(lead, kinds, None)
            followed = self.perceiver.followed(earlier, decode_jpeg(lead), image)
        return tuple(
            replace(
                subject,
                features=_rounded(subject.features),
                face=subject.face and subject.face._replace(vector=_rounded(subject.face.vector)),
            )
            for subject in followed or self.perceiver.subjects(image, kinds)
        )

    def _leading_to(self, stream: str, time: float) -> bytes | None:
        """The last picture of the clip that ends at a time."""
        view = self._memory.view(self._memory.stream(stream), time)
        samples = [sample for clip in view.clips(time - 1e-3, time) for sample in view.frames(clip)]
        return samples[-1][1] if samples else None


def _leads(stills: Sequence[Still], pictures: Sequence[bytes]) -> list[bytes | None]:
    """The picture from which each one's subjects may be followed.

    Every second new picture has one, so the detector is never more than one picture ago. A frame
    between two samples has none: it is the one that the user is asking about.
    """
    leads: list[bytes | None] = [None]
    for at in range(1, len(stills)):
        if pictures[at] == pictures[at - 1]:
            leads.append(leads[-1])
        else:
            is_sample = stills[at].time - stills[at - 1].time > _SAMPLE_GAP
            leads.append(pictures[at - 1] if is_sample and not leads[-1] else None)
    return leads


def _rounded(vector: Vector) -> Vector:
    """As a memory rounds it, so that a stored clip and an open one match alike."""
    return vector.astype(np.float16).astype(np.float32)


def _stirring(subjects: tuple[Subject, ...], before: bytes, now: bytes) -> tuple[bool | None, ...]:
    if not subjects or before == now:
        return (False,) * len(subjects)
    return stirred([each.box for each in subjects], decode_jpeg(before), decode_jpeg(now))


def _marked(subjects: tuple[Subject, ...], flags: tuple[bool | None, ...]) -> tuple[Subject, ...]:
    return tuple(replace(each, stirred=flag) for each, flag in zip(subjects, flags, strict=True))


def _change(before: bytes, after: bytes) -> float:
    return changed_share(decode_jpeg(before), decode_jpeg(after))


def _kinds(concepts: Sequence[Concept], stream: str, time: float) -> tuple[str, ...]:
    """The nouns to look for besides the usual ones: those of what had been named by then."""
    views = (view for concept in concepts for view in concept.views)
    return tuple(sorted({v.label for v in views if v.stream != stream or v.start <= time}))
