"""Following subjects from frame to frame, never looking ahead.

Frames are a second apart, too far for a model of motion, so boxes are paired by how they look.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.optimize import linear_sum_assignment

from pearl_agent.perception.faces import GOOD_FACE, face_likeness
from pearl_agent.perception.features import Matrix, is_grey, resemblance
from pearl_agent.perception.perceiver import CLEAR
from pearl_agent.perception.tracks import Step, Track, View, best_faces, ends_of, key_views
from pearl_agent.types import Box, Look, Subject
from pearl_agent.video.segmenter import MAX_CLIP_SECONDS

OCCLUSION = 3.5
"""Seconds between two sightings that one track may span."""

_LINK = 0.1
"""Stricter than a match, because a wrong link passes a name on to someone else."""
_IN_PLACE = 0.5
_PLACE_WEIGHT = 0.2
_RECALLED = 3
"""A subject is compared with this many of a track's latest sightings."""
_OTHER_FACE = -0.25
_SAME_SIZE = 1.5
_SAME_VIEW = 0.6
_AMPLE_AREA = 0.02
_EDGE = 0.01
_OFTEN = 1 / 3


class Sighted(NamedTuple):
    time: float
    subject: Subject


@dataclass(frozen=True, eq=False)
class Trail:
    """Every sighting of one subject, of which a `Track` keeps the gist."""

    sightings: list[Sighted]


class Tracker:
    """The trails through some looks of one stream, which are in time order."""

    def __init__(self, looks: Sequence[Look]) -> None:
        self._looks = looks
        # An unchanged picture has the very same subjects, which are compared once.
        subjects = list(dict.fromkeys(s for look in looks for s in look.subjects))
        self._row = {subject: row for row, subject in enumerate(subjects)}
        self.trails: list[Trail] = []
        if subjects:
            features = np.array([subject.features for subject in subjects], np.float32)
            self._likeness, self._grey = resemblance(features, features), is_grey(features)
            self._fit = _with_faces(self._likeness, subjects)
            self._follow()

    def tracks(self, start: float) -> list[tuple[Track, Sighted, Sighted | None]]:
        """What lies from `start` on: each track, its first sighting, and the one before, if any."""
        ends = ends_of([look.time for look in self._looks])
        found = []
        for trail in self.trails:
            if kept := [each for each in trail.sightings if each.time >= start]:
                lead = next(reversed(trail.sightings[: -len(kept)]), None)
                found.append((self._track(kept, lead, ends), kept[0], lead))
        _relate([track for track, _, _ in found])
        return found

    def doubles_of(self, trail: Trail) -> list[Trail]:
        """Itself, and those that are the same subject found twice, as a head and a figure are."""
        own = dict(trail.sightings)

        def is_double(time: float, subject: Subject) -> bool:
            if time not in own or not are_nested(own[time].box, subject.box):
                return False
            return bool(self._fit[self._row[own[time]], self._row[subject]] > _LINK)

        return [each for each in self.trails if any(is_double(*seen) for seen in each.sightings)]

    def views(self, subjects: Sequence[Subject], same: float = _SAME_VIEW) -> list[View]:
        """One for each way that they look, in the order of first appearance."""
        rows: list[int] = []
        views: list[View] = []
        for subject in subjects:
            likeness = self._likeness[self._row[subject], rows]
            if rows and likeness.max() >= same:
                features, weight = views[nearest := int(likeness.argmax())]
                views[nearest] = View(features, weight + quality(subject))
            else:
                rows.append(self._row[subject])
                views.append(View(subject.features, quality(subject)))
        return views

    def _follow(self) -> None:
        active: list[Trail] = []
        before: Look | None = None
        for look in self._looks:
            active = [each for each in active if look.time - each.sightings[-1].time <= OCCLUSION]
            is_cut = bool(before and _is_cut(before, look))
            links = self._links(active, look, before.time if before else 0.0, is_cut)
            active = list(links.values()) if is_cut else active
            for at, subject in enumerate(look.subjects):
                if at not in links:
                    links[at] = Trail([])
                    active.append(links[at])
                    self.trails.append(links[at])
                links[at].sightings.append(Sighted(look.time, subject))
            before = look

    def _links(
        self, active: list[Trail], look: Look, previous: float, is_cut: bool
    ) -> dict[int, Trail]:
        gains = np.zeros((len(look.subjects), len(active)))
        gone = [trail for trail in active if trail.sightings[-1].time < previous]
        for column, trail in enumerate(active):
            time, last = trail.sightings[-1]
            if trail in gone and (is_cut or _was_replaced(trail, active)):
                continue
            recalled = [self._row[each.subject] for each in trail.sightings[-_RECALLED:]]
            for at, subject in enumerate(look.subjects):
                row, overlap = self._row[subject], subject.box.overlap(last.box)
                fit = float(self._fit[row, recalled].max())
                is_in_place = overlap > _IN_PLACE and time == previous
                # A camera that turns to night vision changes every look, but moves nobody.
                if is_in_place and self._grey[row] != self._grey[recalled[-1]]:
                    fit += _PLACE_WEIGHT
                # A light that is switched on looks like a cut too.
                if fit > _LINK and (is_in_place or not is_cut):
                    gains[at, column] = fit + _PLACE_WEIGHT * overlap
        for at, subject in enumerate(look.subjects if active else ()):
            # Pairing off could hand it to its second choice, if its first takes a double of it.
            first = active[gains[at].argmax()].sightings[-1].subject.box
            for column, trail in enumerate(active):
                last_box = trail.sightings[-1].subject.box
                if not are_nested(first, last_box) and not are_nested(subject.box, last_box):
                    gains[at, column] = 0
        pairs = zip(*linear_sum_assignment(gains, maximize=True), strict=True)
        return {int(at): active[column] for at, column in pairs if gains[at, column] > 0}

    def _track(self, kept: list[Sighted], lead: Sighted | None, ends: dict[float, float]) -> Track:
        subjects = [each.subject for each in kept]
        path = [Step(time, subject.box, subject.confidence) for time, subject in kept]
        merits = [quality(each) + (each.face.quality if each.face else 0) for each in subjects]
        return Track(
            self._looks[0].stream,
            Counter(each.label for each in subjects).most_common(1)[0][0],
            path,
            start=ends[lead.time] if lead else path[0].time,
            end=ends[path[-1].time],
            best=path[int(np.argmax(merits))],
            views=key_views(self.views(subjects)),
            faces=best_faces([each.face for each in dict.fromkeys(subjects) if each.face]),
            is_alive=any(not path[0].box.overlap(step.box) for step in path),
            stirs=sum(each.stirred is True for each in subjects),
            stills=sum(each.stirred is False for each in subjects),
        )


def quality(subject: Subject) -> float:
    """From 0 to 1. A view is worth less if it is faint, small, or half out of the picture."""
    clear = min(1.0, subject.confidence / CLEAR)
    ample = min(1.0, subject.box.area / _AMPLE_AREA) ** 0.5
    return float(clear * ample * (0.5 if is_cut_off(subject.box) else 1.0))


def is_cut_off(box: Box) -> bool:
    """Whether it is a narrow strip at one side, like someone half through a door."""
    is_at_a_side = box.left < _EDGE or box.right > 1 - _EDGE
    return is_at_a_side and box.right - box.left < (box.bottom - box.top) / 4


def are_nested(first: Box, second: Box) -> bool:
    """Whether one could be the other again, a part of it, or a group that includes it."""
    return first.intersection(second) >= min(first.area, second.area) / 2


def _with_faces(likeness: Matrix, subjects: Sequence[Subject]) -> Matrix:
    """Two good faces link a close-up with a full figure, and part two people who dress alike."""
    faces = {row: s.face for row, s in enumerate(subjects) if s.face and s.face.quality > GOOD_FACE}
    fit, both = likeness.copy(), np.ix_(list(faces), list(faces))
    alike = face_likeness(list(faces.values()), list(faces.values()))
    # Between boxes of one size the framing excuses nothing, so a look that differs counts against.
    areas = np.log([subjects[row].box.area + 1e-9 for row in faces])
    against = np.minimum(fit[both], 0) * (np.abs(areas[:, None] - areas) < np.log(_SAME_SIZE))
    fit[both] = np.where(alike < _OTHER_FACE, -1, np.maximum(fit[both], alike + against))
    return fit


def _is_cut(before: Look, look: Look) -> bool:
    """A clip that ran to its full length was only a long shot, split in two."""
    return 0 < abs(look.clip_start - before.clip_start) < MAX_CLIP_SECONDS - 1e-3


def _was_replaced(trail: Trail, active: Sequence[Trail]) -> bool:
    """Whether somebody new has stood where it stood. Whoever passes by is elsewhere first."""
    time, last = trail.sightings[-1]
    newcomers = (other.sightings for other in active if other.sightings[0].time > time)
    return any(
        sightings[0].subject.box.overlap(last.box) > _IN_PLACE / 2
        and any(each.subject.confidence >= CLEAR for each in sightings)
        for sightings in newcomers
    )


def _relate(tracks: Sequence[Track]) -> None:
    """The detector often finds one subject twice, so two tracks at once need not be two."""
    strength = [sum(step.confidence for step in track.path) for track in tracks]
    boxes = [{step.time: step.box for step in track.path} for track in tracks]
    for at, track in enumerate(tracks):
        for place, other in enumerate(tracks):
            if place != at and other.overlaps(track):
                shared = boxes[at].keys() & boxes[place].keys()
                nested = sum(are_nested(boxes[at][time], boxes[place][time]) for time in shared)
                if 2 * nested >= len(track.path) and strength[place] > strength[at]:
                    track.part_of = place
                if len(shared) - nested >= max(nested + 1, _OFTEN * len(track.path)):
                    track.apart_from += (place,)
