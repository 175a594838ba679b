"""Who is who: giving known names to the subjects of a frame, or of every frame so far."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from pearl_agent.perception.features import Matrix, is_grey, resemblance
from pearl_agent.types import Subject, Vector

_FAINT = -0.4
"""A resemblance above 0 is a match. Below this it is not even worth weighing."""
_LINK = 0.1
"""Stricter than a match, because a wrong link passes a name on to someone else."""
_MEMORY = 0.6
"""How much of a tracked subject's score comes from the frames before."""
_LOST_AFTER = 2
"""Frames without a link, after which a track has ended."""
_LEAD = 0.1
"""Without colours to compare, a name must fit this much better than anyone else does."""
_DOUBT = 0.25
"""And a poor fit says only this share as much against the name, so that it is "not sure"."""
_SAME_VIEW = 0.8
_MOST_VIEWS = 16


@dataclass(frozen=True, eq=False)
class Gallery:
    """Features of what a name means, and of what it is known not to mean."""

    views: Sequence[Vector] = ()
    negatives: Sequence[Vector] = ()

    def plus(self, other: "Gallery") -> "Gallery":
        """With more views, which overrule any negatives that they repeat."""
        negatives = [*_unlike(self.negatives, other.views), *other.negatives]
        return Gallery([*self.views, *other.views], negatives)

    def without(self, other: "Gallery") -> "Gallery":
        """With the views of someone who turned out not to have this name."""
        return Gallery(_unlike(self.views, other.views), [*self.negatives, *other.views])


@dataclass(frozen=True, eq=False)
class Look:
    """The subjects of one frame."""

    time: float
    clip_start: float
    subjects: Sequence[Subject]


@dataclass(frozen=True, eq=False)
class Match:
    subject: Subject
    score: float
    """1 for the very picture that was named, 0 at the edge of a match."""


def timeline(looks: Sequence[Look], galleries: Mapping[str, Gallery]) -> list[dict[str, Match]]:
    """Where each name is in each look of one stream, judged from that look and earlier ones.

    A name that nobody resembles even faintly is left out.
    """
    subjects = [subject for look in looks for subject in look.subjects]
    if not subjects or not galleries:
        return [{} for _ in looks]
    features = _stack(subjects)
    likely = np.stack([_closest(features, each.views) for each in galleries.values()], axis=1)
    ruled_out = np.stack([_closest(features, each.negatives) for each in galleries.values()], 1)
    rows = np.cumsum([0, *(len(look.subjects) for look in looks)]).tolist()
    lead = likely - ruled_out
    grey = is_grey(features)
    is_blind = np.stack([~np.isin(grey, _greyness(each)) for each in galleries.values()], axis=1)
    names, matches = list(galleries), []
    for index, look in enumerate(looks):
        start, end = rows[index], rows[index + 1]
        if index:
            earlier = rows[index - 1]
            for now, before in _links(look, looks[index - 1]):
                likely[start + now] += _MEMORY * (likely[earlier + before] - likely[start + now])
        scores = np.where(lead[start:end] < 0, -1, likely[start:end])
        found = {}
        # Names compete for subjects: the surest pair goes first, and neither is used again.
        for row, column in _pair_off(scores, _FAINT):
            score, at = float(scores[row, column]), start + row
            if is_blind[at, column]:
                score = _with_caution(
                    score, [ruled_out[at, column], *np.delete(likely[at], column)]
                )
            found[names[column]] = Match(look.subjects[row], score)
        matches.append(found)
    return matches


def gather_views(looks: Sequence[Look], time: float, subject: Subject) -> Gallery:
    """The gallery that comes free with naming `subject` at `time`.

    Its track through the looks before and after gives more views, and whoever is seen beside it
    there is someone else. Pass only looks that the question may see.
    """
    earlier = [look for look in reversed(looks) if look.time <= time]
    later = [look for look in looks if look.time > time]
    track = [*_follow(subject, earlier), *_follow(subject, later)]
    track.sort(key=lambda step: abs(step[0].time - time))
    beside = [other for look, found in track for other in apart_from(found, look.subjects)]
    return Gallery(_varied([subject, *(found for _, found in track)]), _varied(beside))


def apart_from(subject: Subject, subjects: Sequence[Subject]) -> list[Subject]:
    """Those that cannot be `subject` again, a part of it, or a group that includes it."""
    return [
        other
        for other in subjects
        if other.box.intersection(subject.box) < min(other.box.area, subject.box.area) / 2
    ]


def _greyness(gallery: Gallery) -> list[bool]:
    return list(is_grey(np.array(gallery.views, np.float32))) if len(gallery.views) else []


def _with_caution(score: float, rivals: Sequence[float]) -> float:
    score = min(score, score - float(max(rivals)) - _LEAD)
    return score if score > 0 else score * _DOUBT


def _pair_off(scores: Matrix, floor: float) -> list[tuple[int, int]]:
    pairs: dict[int, int] = {}
    for row, column in sorted(np.argwhere(scores > floor).tolist(), key=lambda at: -scores[*at]):
        if row not in pairs and column not in pairs.values():
            pairs[row] = column
    return list(pairs.items())


def _links(look: Look, before: Look) -> list[tuple[int, int]]:
    """Which subjects of `look` carry on from which of the look before it."""
    if not look.subjects or not before.subjects:
        return []
    pairs = _pair_off(resemblance(_stack(look.subjects), _stack(before.subjects)), _LINK)
    if look.clip_start == before.clip_start:
        return pairs
    # A new clip may be a cut or only a long shot split in two, in which subjects stay in place.
    return [(a, b) for a, b in pairs if look.subjects[a].box.overlap(before.subjects[b].box) > 0.5]


def _follow(subject: Subject, looks: Sequence[Look]) -> Iterator[tuple[Look, Subject]]:
    """The same subject in each of `looks`, which lead away from its own frame, until it is lost."""
    last = Look(0.0, looks[0].clip_start if looks else 0.0, [subject])
    company: Sequence[Subject] = []
    misses = 0
    for look in looks:
        # Its companions compete for links too, so the track does not jump to one when it leaves.
        links = _links(look, Look(last.time, last.clip_start, [subject, *company]))
        found = next((look.subjects[now] for now, before in links if before == 0), None)
        if found is None:
            misses += 1
            if misses == _LOST_AFTER:
                return
            continue
        subject, company, last, misses = found, apart_from(found, look.subjects), look, 0
        yield look, found


def _varied(subjects: Sequence[Subject]) -> list[Vector]:
    views: list[Vector] = []
    for subject in subjects:
        if len(views) < _MOST_VIEWS and _closest(_stack([subject]), views)[0] < _SAME_VIEW:
            views.append(subject.features)
    return views


def _unlike(vectors: Sequence[Vector], others: Sequence[Vector]) -> list[Vector]:
    return [each for each in vectors if _closest(each[None], others)[0] < _SAME_VIEW]


def _closest(features: Matrix, views: Sequence[Vector]) -> Vector:
    if not len(views):
        return np.full(len(features), -1, np.float32)
    return np.asarray(resemblance(features, np.array(views, np.float32)).max(axis=1))


def _stack(subjects: Sequence[Subject]) -> Matrix:
    return np.array([subject.features for subject in subjects], np.float32)
