"""All that shows someone without carrying their name, for `forget` to erase."""

import math
from collections.abc import Sequence

import numpy as np

from pearl_agent.memory import Concept
from pearl_agent.memory.forgetting import NO_TRACES, Traces
from pearl_agent.recognition.galleries import RECOGNISED, UNMISTAKABLE, Galleries
from pearl_agent.recognition.identity import Gallery, as_track, fits
from pearl_agent.recognition.looks import Looks
from pearl_agent.recognition.scores import scored, table_of

_MAYBE = -0.1
"""What would be "not sure" goes too."""


def traces_of(concept: Concept, galleries: Galleries) -> Traces:
    """A name that was given to someone who has another takes nothing of theirs with it.

    Every block must have been stored.
    """
    if concept.name not in galleries.by_name:
        return NO_TRACES
    others = {name: each for name, each in galleries.by_name.items() if name != concept.name}
    trails = {view: trail for view in concept.views if (trail := galleries.trail(view))}
    scores = fits([trail.track for trail in trails.values()], [*others.values()]).score
    is_shared = scores.max(axis=0, initial=-1) >= RECOGNISED
    sharers = {name: others[name] for name, shares in zip(others, is_shared, strict=True) if shares}
    is_mistaken = scores.max(axis=1, initial=-1) >= UNMISTAKABLE
    mistaken = [view for view, wrong in zip(trails, is_mistaken, strict=True) if wrong]
    own = galleries.less(concept, mistaken)
    rivals = [each for name, each in others.items() if name not in sharers]
    tracks = _tracks(galleries.looks, own, rivals, [*sharers.values()]) if len(own.views) else set()
    return Traces(tracks, _views(galleries.looks, own, [*sharers.values()]), (*sharers,))


def _tracks(
    looks: Looks, own: Gallery, rivals: Sequence[Gallery], sharers: Sequence[Gallery]
) -> set[int]:
    """Those that fit, that had the same stranger's number, or that are parts of these.

    One that is more surely a rival's stays, and so does any that may be a sharer's.
    """
    memory, scores = looks.memory, scored(looks, [own, *rivals, *sharers])
    spared = {
        track
        for each in scores[1 + len(rivals) :]
        for track in each.rows["track"][each.rows["score"] >= _MAYBE].tolist()
    }

    def unclaimed(ids: list[int]) -> set[int]:
        table = table_of(scores, ids).score
        is_ours = np.maximum(table[:, 0], 0) >= table.max(axis=1)
        return {number for number, ours in zip(ids, is_ours, strict=True) if ours} - spared

    rows, numbers = scores[0].rows, memory.tracks.of_strangers()
    found = unclaimed(rows["track"][(rows["score"] >= _MAYBE) | rows["by_face"]].tolist())
    sure = found.intersection(rows["track"][rows["score"] > 0].tolist())
    theirs = {numbers[track] for track in sure if track in numbers}
    found |= unclaimed([track for track, number in numbers.items() if number in theirs])
    for stream in memory.streams():
        stays = memory.tracks.stays(stream, 0, math.inf, found)
        wholes = {(stay.block, stay.place) for stay in stays if stay.id in found}
        found |= unclaimed([stay.id for stay in stays if (stay.block, stay.part_of) in wholes])
    return found


def _views(looks: Looks, own: Gallery, sharers: Sequence[Gallery]) -> set[int]:
    """The corrections of other names that hold a picture of this one."""
    rejected = (view for concept in looks.concepts for view in concept.rejected)
    shown = {view.id: as_track(subject) for view in rejected if (subject := view.subject)}
    scores = fits([*shown.values()], [own, *sharers]).score
    return {n for n, row in zip(shown, scores, strict=True) if row[0] > 0 >= row[1:].max(initial=0)}


def unnamed_by(before: Sequence[Gallery], after: Galleries) -> set[int]:
    """The tracks that had a name before a change, and have none after it."""

    def named(galleries: Sequence[Gallery]) -> set[int]:
        rows = (each.rows for each in scored(after.looks, galleries))
        return {track for each in rows for track in each["track"][each["score"] > 0].tolist()}

    kept = {gallery.digest for gallery in after.by_name.values()}
    gone = named([each for each in before if each.digest not in kept])
    return gone and gone - named([*after.by_name.values()])
