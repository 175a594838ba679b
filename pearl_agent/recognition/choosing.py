"""Which subject the user means when giving a name."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from pearl_agent.models.interface import Embedder
from pearl_agent.perception.perceiver import BEINGS, CLEAR, PERSON, SAME_BOX, Perceiver
from pearl_agent.perception.tracker import are_nested
from pearl_agent.recognition.identity import Gallery, as_track, fits
from pearl_agent.recognition.pointing import Cue, Pointer, read_pointer
from pearl_agent.types import Box, Frame, Image, Subject

# Evidence is added up as log odds.
_CUE_WEIGHT = 3.0
_TEXT_WEIGHT = 100.0
"""About the scale at which embedders' cosines are trained as log odds."""
_NAMED_PENALTY = 2.0
_TIE = 0.15
_BYSTANDER = 0.25
"""With less than this share of the top salience, a subject is never "the one on the left"."""
_MIDDLE = Box(0.2, 0.1, 0.8, 0.9)

_ANY_BEING = {"", "character", "figure", "subject", "person", "animal", "creature", "pet"}
_PEOPLE = {
    *("person", "man", "woman", "boy", "girl", "child", "kid", "baby", "toddler", "guy", "lady"),
    *("gentleman", "friend", "colleague", "neighbour", "neighbor", "host", "guest", "speaker"),
    *("mother", "father", "mum", "mom", "dad", "son", "daughter", "brother", "sister", "wife"),
    *("husband", "partner", "aunt", "uncle", "cousin", "grandma", "grandpa", "boss", "teacher"),
}
_ANY_THING = {"thing", "object", "item"}

_MEASURES: dict[Cue, Callable[[Box], float]] = {
    "left": lambda box: -box.centre[0],
    "right": lambda box: box.centre[0],
    "middle": lambda box: -abs(box.centre[0] - 0.5),
    "top": lambda box: -box.centre[1],
    "bottom": lambda box: box.centre[1],
    "front": lambda box: box.bottom + box.area,
    "back": lambda box: -box.bottom - box.area,
    # Feet are often hidden, so the height of the head counts as well as the height of the box.
    "tall": lambda box: box.bottom / 2 - box.top,
    "short": lambda box: box.top - box.bottom / 2,
    "big": lambda box: box.area**0.5,
    "small": lambda box: -(box.area**0.5),
}
_PLAIN_DIFFERENCE = 0.1
"""A lead of this share of the picture makes a cue certain."""


@dataclass(frozen=True, eq=False)
class Choice:
    subject: Subject
    rivals: Sequence[Subject]
    """Subjects that fit the words just as well. If there are any, ask."""


def choose_subject(
    image: Image,
    phrase: str,
    perceiver: Perceiver,
    embedder: Embedder,
    known: Mapping[str, Gallery],
) -> Choice:
    """The subject that `phrase` describes, preferring one that has none of the `known` names."""
    pointer = read_pointer(phrase)
    subjects = perceiver.subjects(image)
    salience = _candidates(image, pointer, subjects, perceiver)
    candidates = list(salience)
    scores = np.log(list(salience.values()))
    if len(candidates) > 1:
        scores += _CUE_WEIGHT * _fit_to_cues(pointer, [each.box for each in candidates])
        if pointer.looks not in _ANY_BEING:
            scores += _TEXT_WEIGHT * _fit_to_words(pointer.looks, image, candidates, embedder)
        likeness = fits([*map(as_track, candidates)], [*known.values()]).score
        scores[np.unique(likeness.argmax(axis=0)[likeness.max(axis=0) > 0])] -= _NAMED_PENALTY
    best = candidates[scores.argmax()]
    tied = [candidates[index] for index in np.flatnonzero(scores > scores.max() - _TIE)]
    return Choice(best, [each for each in tied if not are_nested(each.box, best.box)])


def may_be_a_person(noun: str) -> bool:
    return noun.rpartition(" ")[2] in _ANY_BEING | _PEOPLE


def _candidates(
    image: Image, pointer: Pointer, subjects: Sequence[Subject], perceiver: Perceiver
) -> dict[Subject, float]:
    """Whatever the noun could mean, each with a salience up to 1. Never empty."""
    beings = [subject for subject in subjects if subject.label in BEINGS]
    things = [subject for subject in subjects if subject.label not in BEINGS]
    last_word = pointer.noun.rpartition(" ")[2]
    if may_be_a_person(pointer.noun):
        # A faint being beside a clear thing is usually a patch of background.
        is_clear = pointer.noun or any(being.confidence >= CLEAR / 2 for being in beings)
        found = _salient(beings if beings and is_clear else subjects, pointer)
    else:
        of_kind = perceiver.find(image, pointer.noun)
        found = {_as_being(each, beings): s for each, s in _salient(of_kind, pointer).items()}
        if all(each.confidence < CLEAR for each in of_kind):
            # The detector may not know the word; then the embedder picks among everything.
            rest = things if last_word in _ANY_THING else subjects
            found |= _salient([s for s in rest if not _overlapping(s, list(found))], pointer)
    return found or {perceiver.subject_at(image, _MIDDLE): 1.0}


def _salient(subjects: Sequence[Subject], pointer: Pointer) -> dict[Subject, float]:
    """Sure, large and central subjects draw the eye, unless the words say where to look."""

    def salience(subject: Subject) -> float:
        if pointer.cues:
            return float(subject.confidence * subject.box.area**0.25)
        off_centre = abs(subject.box.centre[0] - 0.5)
        return float(subject.confidence * subject.box.area**0.5 * (1 - off_centre))

    top = max(map(salience, subjects), default=1)
    return {each: salience(each) / top for each in subjects if salience(each) > _BYSTANDER * top}


def _as_being(subject: Subject, beings: Sequence[Subject]) -> Subject:
    """The box that later frames will be compared with, if this is a person or an animal too."""
    being = _overlapping(subject, beings)
    if being is None:
        return subject
    return being if being.label == PERSON else replace(being, label=subject.label)


def _overlapping(subject: Subject, others: Sequence[Subject]) -> Subject | None:
    return next((other for other in others if other.box.overlap(subject.box) > SAME_BOX), None)


def _fit_to_cues(pointer: Pointer, boxes: Sequence[Box]) -> NDArray[np.float64]:
    """0 for the box that fits a cue best, down to -1 for each cue that it plainly does not fit."""
    fit = np.zeros(len(boxes))
    for cue in pointer.cues:
        values = np.array([_MEASURES[cue](box) for box in boxes])
        skip = min(pointer.skip, len(boxes) - 1) if cue in ("left", "right") else 0
        fit -= np.minimum(np.abs(np.sort(values)[-1 - skip] - values) / _PLAIN_DIFFERENCE, 1)
    return fit


def _fit_to_words(
    words: str, image: Image, subjects: Sequence[Subject], embedder: Embedder
) -> NDArray[np.float32]:
    # The margin takes in what the subject is holding or standing on.
    crops = [Frame(0, subject.box.grown(0.1).crop(image)) for subject in subjects]
    return np.array([embedder.embed_clip([crop]) for crop in crops]) @ embedder.embed_text(words)
