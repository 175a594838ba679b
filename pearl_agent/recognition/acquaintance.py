"""What the tracks of a block learn from earlier ones, still without a name.

One that goes on takes over its earlier piece. One that shows no face borrows that of someone seen
in the same clothes that day. One that is nobody known gets a stranger's number.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from pearl_agent.perception.faces import GOOD_FACE, face_likeness
from pearl_agent.perception.perceiver import PERSON
from pearl_agent.perception.tracker import Sighted, Tracker
from pearl_agent.perception.tracks import Track
from pearl_agent.recognition.identity import Flags, Gallery, fits, look_fits
from pearl_agent.types import Face

OUTFIT_LASTS = 12 * 3600.0
STRANGERS_LAST = 30 * 86400.0

_IN_PLACE = 0.6
_SAME_OUTFIT = (0.05, 0.3)
_BORROWED_QUALITY = (0.5, 0.9)
"""What a borrowed face is worth, as the clothes fit barely or well."""
_LEAD = 0.1


def carried_on(tracker: Tracker, start: float, previous: Sequence[Track]) -> list[Track]:
    """The tracks from `start` on, each with what `previous`, the block before, knew of it."""
    tracks: list[Track] = []
    for track, first, lead in tracker.tracks(start):
        if lead:
            earlier = next((each for each in previous if _ends_with(each, lead)), None)
        else:
            earlier = None if first.subject.stirred else _resting(track, [*previous, *tracks])
        if earlier:
            track.take_over(earlier)
        elif not lead and first.subject.stirred is False:
            track.begin_still()
        tracks.append(track)
    return tracks


def lend_faces(tracks: Sequence[Track], earlier: Sequence[Track]) -> None:
    """A borrowed face is never lent on, or errors would feed on themselves."""
    faceless = [track for track in tracks if track.label == PERSON and not track.faces]
    lenders = [
        track
        for track in (*earlier, *tracks)
        if track.own_faces and track.faces[0].quality > GOOD_FACE and not track.is_picture
    ]
    if not faceless or not lenders:
        return
    scores, is_blind = look_fits(faceless, [Gallery.of(track) for track in lenders])
    scores[is_blind | ~_within(OUTFIT_LASTS, faceless, lenders)] = -1
    best_faces = [track.faces[0] for track in lenders]
    are_others = face_likeness(best_faces, best_faces) < 0
    for track, row in zip(faceless, scores, strict=True):
        lender = lenders[best := int(row.argmax())]
        rival = row[are_others[best]].max(initial=-1)
        if row[best] > max(_SAME_OUTFIT[0], rival + _LEAD) and not lender.overlaps(track):
            worth = float(np.interp(row[best], _SAME_OUTFIT, _BORROWED_QUALITY))
            track.faces = [Face(vector, quality * worth) for vector, quality in lender.faces]
            track.has_borrowed = True


def number_strangers(
    tracks: Sequence[Track],
    earlier: Sequence[Track],
    known: Sequence[Gallery],
    fresh: Iterator[int],
) -> None:
    """Give each of the unnamed the number of an earlier stranger who is like them, or a new one."""
    beings = [t for t in tracks if t.is_being and t.part_of is None and (t.path[1:] or t.faces)]
    is_named = fits(beings, known).score.max(axis=1, initial=-1) > 0
    unnamed = [track for track, has_name in zip(beings, is_named, strict=True) if not has_name]
    if not unnamed:
        return
    pool = [*(track for track in earlier if track.stranger), *unnamed]
    scores = fits(unnamed, [*map(Gallery.of, pool)], _within(OUTFIT_LASTS, unnamed, pool)).score
    scores[~_within(STRANGERS_LAST, unnamed, pool)] = -1
    for track, row in zip(unnamed, scores, strict=True):
        taken = {other.stranger for other in unnamed if other.overlaps(track)} | {None}
        alike = (pool[at].stranger for at in np.argsort(-row, kind="stable") if row[at] > 0)
        track.stranger = (
            track.stranger or next((n for n in alike if n not in taken), None) or next(fresh)
        )


def _ends_with(track: Track, sighted: Sighted) -> bool:
    last = track.path[-1]
    return last.time == sighted.time and last.box.overlap(sighted.subject.box) > _IN_PLACE


def _resting(track: Track, others: Sequence[Track]) -> Track | None:
    """The latest track that the detector lost where this one begins, unmoved."""
    first = track.path[0]
    there = [
        other
        for other in others
        if other.end <= first.time and other.path[-1].box.overlap(first.box) > _IN_PLACE
    ]
    is_alike = look_fits([track], [*map(Gallery.of, there[-1:])])[0] > 0
    return there[-1] if is_alike.any() else None


def _within(seconds: float, tracks: Sequence[Track], others: Sequence[Track]) -> Flags:
    """In one stream its own time counts, since a file may be indexed at any pace."""

    def apart(field: str) -> Flags:
        mine, theirs = ([getattr(each, field) for each in side] for side in (tracks, others))
        return np.asarray(np.abs(np.subtract.outer(mine, theirs)) < seconds)

    streams = np.array([t.stream for t in tracks])[:, None] == [t.stream for t in others]
    return np.where(streams, apart("start"), apart("recorded"))
