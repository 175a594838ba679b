"""The time in which a camera was down, in words."""

import math
from collections import defaultdict
from collections.abc import Sequence
from itertools import groupby

from pearl_agent.english.paraphrase import joined, length_in_words
from pearl_agent.memory.moment import Moment
from pearl_agent.types import Evidence

_LISTED = 2


def missed(unwatched: Sequence[Evidence], moment: Moment) -> str:
    """ "I wasn't watching yard between 15:00:10 and 15:02:00." """
    cameras = defaultdict(list)
    for camera, own in groupby(unwatched, lambda each: each.stream):
        cameras[_stretches([*own], moment.of(camera))].append(camera)
    told = [f"{joined(names, 'or')} {when}" for when, names in cameras.items()]
    return f"I wasn't watching {', or '.join(told)}." if told else ""


def _stretches(stretches: Sequence[Evidence], camera: Moment) -> str:
    if not stretches[_LISTED:]:
        return joined([_stretch(each, camera) for each in stretches], "or")
    ended = (min(each.end, camera.present) - each.start for each in stretches)
    length = length_in_words(sum(each for each in ended if each < math.inf))
    return f"for {length} in all, most recently {_stretch(stretches[-1], camera)}"


def _stretch(stretch: Evidence, camera: Moment) -> str:
    start, end = (camera.when(t) if math.isfinite(t) else "" for t in (stretch.start, stretch.end))
    if start and end:
        return f"at {start}" if start == end else f"between {start} and {end}"
    return f"after {start}" if start else f"before {end}" if end else "at all"
