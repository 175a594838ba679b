"""The frames that a search weighs: who is in each, and the embedder's vector of it."""

import math
from dataclasses import dataclass

import numpy as np

from pearl_agent.lookup.clips import nearest_clips
from pearl_agent.lookup.scenes import Weights
from pearl_agent.lookup.sources import Sources
from pearl_agent.lookup.timeline import Timeline, visits_of
from pearl_agent.memory import Clip
from pearl_agent.memory.moment import Still
from pearl_agent.perception.features import Matrix
from pearl_agent.query import Query
from pearl_agent.recognition.moves import Moves, with_deeds
from pearl_agent.result import Seen
from pearl_agent.types import Evidence, Vector

_RECENT = 1800.0
"""Seconds that are weighed frame by frame. From before that, the index proposes clips."""
_PROPOSED = 32
_LEAST_SPREAD = 0.01
"""Where all frames look the same, their small differences in cosine must not be blown up."""


@dataclass(frozen=True)
class Searched:
    sources: Sources
    frames: list[Seen]
    """A stream at a time."""
    vectors: Matrix
    clips: list[Evidence]
    """Each frame's clip."""
    timeline: Timeline

    def likeness(self, text: str) -> Weights:
        """How far each frame stands out as a picture of the text, in standard deviations."""
        cosines = (self.vectors @ self.sources.embed(self.sources.described(text))).astype(
            np.float64
        )
        return np.asarray((cosines - cosines.mean()) / max(cosines.std(), _LEAST_SPREAD))


def searched(sources: Sources, query: Query) -> Searched:
    moment, sight, view = sources.moment, sources.sight, sources.moment.view
    here, end = (
        view.stream.name,
        moment.present if query.end is None else min(query.end, moment.present),
    )
    span = (-math.inf if query.start is None else query.start, end) if query.is_windowed else None
    start = max(0.0, (query.start or 0.0) - 1, min(end, moment.time) - _RECENT)
    known = {(seen.stream, seen.time): seen for seen in sight.past((start - 1, end))}
    recent = view.clips(start, end + 1e-3)
    older = [clip for clip in _proposed(sources, query, span) if clip not in recent]
    older = [clip for clip in older if clip.stream == (query.stream or clip.stream)]
    known |= {(seen.stream, seen.time): seen for clip in older for seen in sight.during(clip)}

    rows: dict[tuple[str, float], tuple[Vector, Evidence]] = {}
    current = moment.current_clip.start if moment.watched else math.inf
    for clip in (each for each in older + recent if each.stream != here or each.start < current):
        for time, vector in zip(clip.times, _vectors(sources, clip), strict=False):
            rows[clip.stream, time] = vector, clip.evidence
    for name in [here] if query.stream else [here, *moment.beside]:
        there = moment.of(name)
        if there.watched and (name != here or there.current[0].time <= end):
            stills = there.current
            for still, vector in zip(stills, sight.looks.vectors(stills), strict=True):
                rows[name, still.time] = vector, there.current_clip
            if name != here:
                known |= {
                    (name, s.time): s for s in sight.between(name, stills[0].time, there.time)
                }
    order = {each.name: view.order_of(each, 0.0) for each in (*view.others, view.stream)}
    keys = sorted(rows.keys() & known.keys(), key=lambda key: (order[key[0]], key))
    frames, deeds = [known[key] for key in keys], []
    if any(sources.concepts[name].kind == "action" for name in query.all_names + query.offered):
        deeds = Moves(sight).within((start, end))
        frames = [
            with_deeds(s, (d for d in deeds if s.stream == here and d.start <= s.time <= d.end))
            for s in frames
        ]
    vectors = np.array([rows[key][0] for key in keys], np.float32)
    clips = [rows[key][1] for key in keys]
    return Searched(sources, frames, vectors, clips, Timeline.of(sight, frames, deeds))


def _proposed(sources: Sources, query: Query, span: tuple[float, float] | None) -> list[Clip]:
    """Clips that look like the query, and those of the first or last visit that it points at."""
    clips: list[Clip] = []
    sight, view = sources.sight, sources.moment.view
    for stream, shift in view.shifts.items() if span and not query.stream else ():
        if span and stream != view.stream.name:
            others = sight.looks.view_of(stream).clips(span[0] - shift, span[1] - shift)
            clips += others[:: 1 + len(others) // _PROPOSED]
    within = span or ((-math.inf, math.inf) if query.stream else None)
    for scene in query, *query.anchors:
        if words := scene.shows or (query.question if scene is query else None):
            nearest = nearest_clips(sources, sources.described(words), _PROPOSED, within)
            clips += [clip for clip, _ in nearest]
        if span or not scene.who:
            continue
        visits = [
            v for v in visits_of(sight, scene.who[0]) if v.stream == (query.stream or v.stream)
        ]
        for visit in visits[: scene.nth] if (scene.nth or 0) > 0 else visits[-1:]:
            clips += sight.looks.view_of(visit.stream).clips(visit.start, visit.end)[:_PROPOSED]
    return list(dict.fromkeys(clips))


def _vectors(sources: Sources, clip: Clip) -> list[Vector]:
    looks, view = sources.sight.looks, sources.moment.view
    stored = view.frame_vectors(clip)
    if stored is None and clip in looks.waiting:
        stored = looks.vectors([Still(*sample) for sample in view.frames(clip)])
    return [] if stored is None else list(stored)
