"""Finding the subjects of a picture, before any of them has a name."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pearl_agent.models.device import pick_device
from pearl_agent.models.interface import FaceReader
from pearl_agent.models.loading import load_faces
from pearl_agent.models.small.appearance import PatchEncoder
from pearl_agent.models.small.detector import Detector
from pearl_agent.perception.faces import GOOD_FACE, close_ups, face_in
from pearl_agent.perception.features import Matrix, describe
from pearl_agent.perception.following import follow
from pearl_agent.types import Box, Face, Image, Subject

PERSON = "person"
_ANIMAL = "animal"
BEINGS = (PERSON, _ANIMAL, "toy")
"""Between them, these also find cartoon characters, puppets and robots."""
_PETS = ("cat", "dog", "bird", "horse", "fish")
"""The detector often knows these by their own names only, above all from close up."""
_THINGS = (
    *("car", "truck", "bus", "train", "boat", "airplane", "bicycle", "motorcycle"),
    *("ball", "bag", "suitcase", "umbrella", "box", "book", "guitar", "houseplant"),
    *("cup", "bottle", "bowl", "vase", "fruit", "mobile phone", "laptop", "remote control"),
)
_NOUNS = (*BEINGS, *_THINGS)

_MOST_BEINGS = 6
_MOST_OF_A_KIND = 3
_USUAL_COUNT = 4
"""Each crop costs time, so things that nobody asked for only fill a picture up to this many."""
_FAINT = 0.03
CLEAR = 0.15
"""Detector scores run low: 0.15 is a clear find, and 0.5 is rare."""
_SMALLEST_AREA = 0.002
SAME_BOX = 0.45


class _Find(NamedTuple):
    box: Box
    label: str
    confidence: float
    face: Face | None = None


class Perceiver:
    """May be called from several threads."""

    name = "dinov2-small+colour/1"
    """The feature space. Features made under another name cannot be compared with these."""

    def __init__(
        self, detector: Detector, encoder: PatchEncoder, faces: FaceReader | None = None
    ) -> None:
        self._detector, self._encoder, self._faces = detector, encoder, faces

    def subjects(self, image: Image, kinds: Sequence[str] = ()) -> list[Subject]:
        """People, animals and characters; then things of the given kinds; then everyday things."""
        boxes, scores = self._detector.detect(image, _NOUNS)
        finds = _select(boxes, scores[:, : len(BEINGS)], BEINGS, _FAINT, _MOST_BEINGS)
        pets = _select(
            *self._detector.detect(image, _PETS), [_ANIMAL] * len(_PETS), CLEAR, _MOST_BEINGS
        )
        finds += [pet for pet in pets if not any(_repeats(pet, other) for other in finds)]
        finds = self._with_close_ups(image, self._with_faces(image, finds))
        for kind in sorted(set(kinds) - {"", *BEINGS}):
            finds += _new(self._look_for(image, kind, _MOST_OF_A_KIND), finds)
        things = _select(boxes, scores[:, len(BEINGS) :], _THINGS, CLEAR, _USUAL_COUNT)
        finds += _new(things, finds)[: max(0, _USUAL_COUNT - len(finds))]
        return self._describe(image, finds)

    def followed(
        self, subjects: Sequence[Subject], before: Image, now: Image
    ) -> list[Subject] | None:
        """The same subjects as they look now, without the detector; None if it is needed."""
        boxes = follow([subject.box for subject in subjects], before, now)
        if boxes is None:
            return None
        finds = [_Find(box, s.label, s.confidence) for box, s in zip(boxes, subjects, strict=True)]
        return self._describe(now, self._with_close_ups(now, self._with_faces(now, finds)))

    def find(self, image: Image, kind: str) -> list[Subject]:
        """Whatever answers to a noun, such as "red mug", labelled with that noun."""
        finds = self._look_for(image, kind, _MOST_BEINGS)
        return self._describe(image, self._with_faces(image, finds))

    def subject_at(self, image: Image, box: Box) -> Subject:
        """The subject inside a box that the user drew, labelled as the detector sees it."""
        boxes, scores = self._detector.detect(image, _NOUNS)
        fits = np.array([box.overlap(Box(*row)) > SAME_BOX for row in boxes.tolist()])
        best = scores[fits].max(axis=0, initial=0)
        label = _NOUNS[best.argmax()] if best.max() >= _FAINT else ""
        return self._describe(image, self._with_faces(image, [_Find(box, label, 1.0)]))[0]

    @property
    def reads_faces(self) -> bool:
        return self._faces is not None

    def face(self, image: Image, person: Box) -> Face | None:
        return face_in(self._faces, image, person) if self._faces else None

    def _with_faces(self, image: Image, finds: Sequence[_Find]) -> list[_Find]:
        """A good face makes a faint find a clear one."""
        faces = [self.face(image, find.box) if find.label == PERSON else None for find in finds]
        return [
            _Find(box, label, max(sure, CLEAR * bool(face and face.quality > GOOD_FACE)), face)
            for (box, label, sure, _), face in zip(finds, faces, strict=True)
        ]

    def _with_close_ups(self, image: Image, finds: list[_Find]) -> list[_Find]:
        """A head takes the place of whatever was made of its parts."""
        if not self._faces or any(find.face and find.face.quality > GOOD_FACE for find in finds):
            return finds
        heads = [_Find(box, PERSON, CLEAR, face) for box, face in close_ups(self._faces, image)]
        return heads + [
            find
            for find in finds
            if all(find.box.intersection(head.box) < find.box.area / 2 for head in heads)
        ]

    def _look_for(self, image: Image, kind: str, most: int) -> list[_Find]:
        boxes, scores = self._detector.detect(image, [kind])
        return _select(boxes, scores, [kind], _FAINT, most)

    def _describe(self, image: Image, finds: Sequence[_Find]) -> list[Subject]:
        if not finds:
            return []
        crops = [find.box.crop(image) for find in finds]
        return [
            Subject(
                *find[:3],
                describe(patches, crop, image, is_person=find.label == PERSON),
                find.face,
            )
            for find, crop, patches in zip(finds, crops, self._encoder.encode(crops), strict=True)
        ]


def load_perceiver(device: str, face_model: str | None) -> Perceiver:
    device, faces = pick_device(device), load_faces(face_model)
    return Perceiver(Detector(device), PatchEncoder(device), faces)


def _select(
    boxes: Matrix, scores: Matrix, labels: Sequence[str], floor: float, most: int
) -> list[_Find]:
    """The best boxes, one for each subject."""
    floor = max(floor, float(scores.max()) / 5)
    finds = [
        _Find(Box(*boxes[row].tolist()), labels[scores[row].argmax()], float(scores[row].max()))
        for row in np.flatnonzero(scores.max(axis=1) >= floor)
    ]
    # At this resolution a head often scores as well as its body, so size settles close calls.
    finds.sort(key=lambda find: find.confidence * min(find.box.area, 0.1) ** 0.25, reverse=True)
    kept: list[_Find] = []
    for find in finds:
        if find.box.area >= _SMALLEST_AREA and not any(_repeats(find, other) for other in kept):
            kept.append(find)
    return kept[:most]


def _repeats(find: _Find, better: _Find) -> bool:
    """Whether `find` is the same box again, or a far weaker part of it or group around it."""
    nested = find.box.intersection(better.box) > 0.7 * min(find.box.area, better.box.area)
    alike = (find.label == PERSON) == (better.label == PERSON)
    weaker = find.confidence < better.confidence / 2
    return find.box.overlap(better.box) > SAME_BOX or (nested and alike and weaker)


def _new(finds: Sequence[_Find], kept: Sequence[_Find]) -> list[_Find]:
    return [
        find for find in finds if all(find.box.overlap(other.box) <= SAME_BOX for other in kept)
    ]
