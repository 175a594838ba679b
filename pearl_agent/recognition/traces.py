"""All that shows someone without carrying their name, for `forget` to erase."""

import math

import numpy as np

from pearl_agent.recognition.galleries import Galleries
from pearl_agent.recognition.identity import as_track, fits
from pearl_agent.recognition.scores import scored, table_of

_MAYBE = -0.1
"""What would be "not sure" goes too."""


def tracks_of(name: str, galleries: Galleries) -> set[int]:
    """Those that fit the name, that had the same stranger's number, or that are parts of these.

    One that is more surely someone else's stays. Every block must have been stored.
    """
    if name not in galleries.by_name:
        return set()
    memory, column = galleries.looks.memory, [*galleries.by_name].index(name)
    scores = scored(galleries.looks, [*galleries.by_name.values()])

    def unclaimed(ids: list[int]) -> set[int]:
        table = table_of(scores, ids).score
        is_ours = np.maximum(table[:, column], 0) >= table.max(axis=1)
        return {number for number, ours in zip(ids, is_ours, strict=True) if ours}

    rows, numbers = scores[column].rows, memory.tracks.of_strangers()
    found = unclaimed(rows["track"][(rows["score"] >= _MAYBE) | rows["by_face"]].tolist())
    sure = found.intersection(rows["track"][rows["score"] > 0].tolist())
    theirs = {numbers[track] for track in sure if track in numbers}
    found |= unclaimed([track for track, number in numbers.items() if number in theirs])
    for stream in memory.streams():
        stays = memory.tracks.stays(stream, 0, math.inf, found)
        wholes = {(stay.block, stay.place) for stay in stays if stay.id in found}
        found |= unclaimed([stay.id for stay in stays if (stay.block, stay.part_of) in wholes])
    return found


def views_of(name: str, galleries: Galleries) -> set[int]:
    """The corrections of other names that hold a picture of this one."""
    if name not in galleries.by_name:
        return set()
    rejected = (view for concept in galleries.looks.concepts for view in concept.rejected)
    shown = {view.id: as_track(subject) for view in rejected if (subject := view.subject)}
    scores = fits([*shown.values()], [galleries.by_name[name]]).score[:, 0]
    return {number for number, score in zip(shown, scores, strict=True) if score > 0}
