"""How well a track fits a name: a vote of its views, which a good face overrules."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pearl_agent.perception.faces import face_likeness
from pearl_agent.perception.features import Matrix, is_grey, resemblance
from pearl_agent.perception.tracks import MOST_FACES, MOST_VIEWS, Step, Track, View
from pearl_agent.types import Face, Subject, Vector

FAINT = -0.4
"""A score above 0 is a match. Below this it is not even worth weighing."""
SAME_VIEW = 0.8

_JURY = 3.0
"""A track is judged by the views that fit best, up to this many good frames' worth."""
_LEAD = 0.1
"""Without colours to compare, a name must fit this much better than anyone else does."""
_DOUBT = 0.25
"""And a poor fit says only this share as much against the name, so that it is "not sure"."""
_FACE_SCALE = 4.0
_CLOSE_CALL = 0.1
"""Two people's faces can be this alike. It takes matching clothes, or more, to make a match."""
_CLOTHES = (-0.2, 0.2)
"""The scores by look between which clothes go from saying nothing to settling a close call."""
_RULES = b"1"
"""Changed with any rule here, so that scores stored under the old ones are made again."""

Flags = NDArray[np.bool_]


@dataclass(frozen=True, eq=False)
class Gallery:
    """What a name means, and what it is known not to mean."""

    views: Sequence[Vector] = ()
    negatives: Sequence[Vector] = ()
    faces: Sequence[Face] = ()
    other_faces: Sequence[Face] = ()

    @classmethod
    def of(cls, track: Track) -> "Gallery":
        return cls([view.features for view in track.views], faces=track.own_faces)

    def plus(self, other: "Gallery") -> "Gallery":
        """With more views, which overrule any negatives that they repeat."""
        return Gallery(
            [*self.views, *other.views],
            [*_unlike(self.negatives, other.views), *other.negatives],
            [*self.faces, *other.faces],
            [*_other_than(self.other_faces, other.faces), *other.other_faces],
        )

    def without(self, other: "Gallery") -> "Gallery":
        """With the views of someone who turned out not to have this name."""
        return Gallery(
            _unlike(self.views, other.views),
            [*self.negatives, *other.views],
            _other_than(self.faces, other.faces),
            [*self.other_faces, *other.faces],
        )

    @cached_property
    def digest(self) -> str:
        faces = ([np.append(*face) for face in each] for each in (self.faces, self.other_faces))
        parts = (np.array(part, np.float32) for part in (self.views, self.negatives, *faces))
        return hashlib.sha256(b"|".join([_RULES, *(p.tobytes() for p in parts)])).hexdigest()


class Fits(NamedTuple):
    """A row for each track and a column for each gallery."""

    score: Matrix
    """1 for the very picture that was named, 0 at the edge of a match, and at least -1."""
    is_blind: Flags
    """It rests on a grey picture against one in colour."""
    by_face: Flags
    """The faces match, however little they count."""


def fits(tracks: Sequence[Track], galleries: Sequence[Gallery], looks: Flags | bool = True) -> Fits:
    """`looks` says for which pairs anything but the face may count."""
    by_look, is_blind = look_fits(tracks, galleries)
    by_look = np.where(looks, by_look, -1)
    by_face, trust = _face_fits(tracks, galleries)
    bar = np.interp(by_look, _CLOTHES, (_CLOSE_CALL, 0))
    outranking = np.clip(_FACE_SCALE * (by_face - bar), -1, 1)
    blended = trust * outranking + (1 - trust) * np.maximum(by_look, FAINT)
    score = np.where(trust > 0, blended, by_look).astype(np.float32)
    # A face in grey fits worse too, so it can give a name but hardly deny one.
    return Fits(score, is_blind & ((trust < 0.5) | (score <= 0)), (trust > 0) & (by_face > 0))


def look_fits(tracks: Sequence[Track], galleries: Sequence[Gallery]) -> tuple[Matrix, Flags]:
    """The scores by form and colour alone, and which of them are blind to colour."""
    shape = len(tracks), len(galleries)
    if not tracks or not any(len(each.views) for each in galleries):
        return np.full(shape, -1, np.float32), np.zeros(shape, bool)
    features = np.array([view.features for track in tracks for view in track.views], np.float32)
    likely = _closest(features, [each.views for each in galleries])
    against = _closest(features, [each.negatives for each in galleries])
    grey = is_grey(features)[:, None]
    kinds = [is_grey(np.array(g.views)) if len(g.views) else np.zeros(0, bool) for g in galleries]
    blind = np.where(grey, [not k.any() for k in kinds], [k.all() for k in kinds])
    likely = np.where(blind, np.minimum(likely, likely - against - _LEAD), likely)
    lead = np.where(blind, 0, likely - against)

    counts = [len(track.views) for track in tracks]
    weights = _by_track(np.array([[v.weight] for t in tracks for v in t.views]), counts, MOST_VIEWS)
    sighted = _by_track(~blind, counts, MOST_VIEWS) > 0
    is_blind = np.asarray(~sighted.any(axis=1))
    # Whoever was followed into the dark is judged by how they looked in the light.
    weights = np.where(sighted | is_blind[:, None], weights, 0)
    likely, lead = (_by_track(each, counts, MOST_VIEWS) for each in (likely, lead))
    shares = _shares(likely, weights)
    # Whoever is more like someone who is known not to have the name does not get it.
    is_ruled_out = (shares * lead).sum(axis=1) < 0
    return np.where(is_ruled_out, -1, (shares * likely).sum(axis=1)), is_blind


def cautiously(score: float, rival: float) -> float:
    """A score that is blind to colour, given that of the best other name."""
    score = min(score, score - rival - _LEAD)
    return score if score > 0 else score * _DOUBT


def as_track(subject: Subject) -> Track:
    """Somebody who is seen once."""
    step, faces = Step(0, subject.box, subject.confidence), [subject.face] if subject.face else []
    return Track("", subject.label, [step], 0, 1, step, [View(subject.features, 1)], faces)


def _face_fits(tracks: Sequence[Track], galleries: Sequence[Gallery]) -> tuple[Matrix, Matrix]:
    """How alike the faces are, and from 0 to 1 how far that can be trusted."""
    faces = [face for track in tracks for face in track.faces]
    alike, trust = np.zeros((2, len(faces), len(galleries)), np.float32)
    own = np.array([face.quality for face in faces], np.float32)
    for column, gallery in enumerate(galleries):
        if faces and gallery.faces:
            likeness = face_likeness(faces, gallery.faces)
            theirs = np.array([face.quality for face in gallery.faces])[likeness.argmax(axis=1)]
            best = likeness.max(axis=1)
            against = face_likeness(faces, gallery.other_faces).max(axis=1, initial=-1)
            alike[:, column] = np.minimum(best, best - np.maximum(against, 0))
            trust[:, column] = np.minimum(own, theirs)
    counts = [len(track.faces) for track in tracks]
    alike, trust = _by_track(alike, counts, MOST_FACES), _by_track(trust, counts, MOST_FACES)
    return (alike * trust).sum(axis=1) / np.maximum(trust.sum(axis=1), 1e-9), trust.max(axis=1)


def _shares(scores: Matrix, weights: Matrix) -> Matrix:
    """Each view's share of its track's vote."""
    order, seats = np.argsort(-scores, axis=1), np.zeros_like(scores)
    taken = np.minimum(np.take_along_axis(weights, order, axis=1).cumsum(axis=1), _JURY)
    np.put_along_axis(seats, order, np.diff(taken, axis=1, prepend=0), axis=1)
    return np.asarray(seats / np.maximum(seats.sum(axis=1, keepdims=True), 1e-9), np.float32)


def _by_track(rows: NDArray[np.generic], counts: Sequence[int], most: int) -> Matrix:
    """Tracks x `most` x columns, filled up with zeros."""
    table = np.zeros((len(counts), most, rows.shape[1]), np.float32)
    table[np.arange(most) < np.array(counts, int)[:, None]] = rows
    return table


def _closest(features: Matrix, groups: Sequence[Sequence[Vector]]) -> Matrix:
    """For each row, its resemblance to the nearest of each group; -1 for an empty one."""
    sizes = np.array([len(group) for group in groups])
    closest = np.full((len(features), len(groups)), -1, np.float32)
    if sizes.any():
        likeness = resemblance(features, np.array([v for g in groups for v in g], np.float32))
        starts = (sizes.cumsum() - sizes)[sizes > 0]
        closest[:, sizes > 0] = np.maximum.reduceat(likeness, starts, axis=1)
    return closest


def _unlike(vectors: Sequence[Vector], others: Sequence[Vector]) -> list[Vector]:
    return [each for each in vectors if _closest(each[None], [others])[0, 0] < SAME_VIEW]


def _other_than(faces: Sequence[Face], others: Sequence[Face]) -> list[Face]:
    """Without those that are all but the same picture as one of `others`."""
    likeness = face_likeness(faces, others).max(axis=1, initial=-1)
    return [face for face, alike in zip(faces, likeness, strict=True) if alike < 0.4]
