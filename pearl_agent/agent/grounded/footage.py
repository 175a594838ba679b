"""The frames that a search weighs: who is in each, and the embedder's vector of it."""

from dataclasses import dataclass

import numpy as np

from pearl_agent.agent.context import Context
from pearl_agent.agent.grounded.focus import Weights
from pearl_agent.agent.grounded.wording import described
from pearl_agent.agent.searching import nearest_clips
from pearl_agent.english.content import as_caption
from pearl_agent.english.questions import Question
from pearl_agent.memory import Clip
from pearl_agent.memory.moment import Still
from pearl_agent.perception.features import Matrix
from pearl_agent.recognition.moves import Moves, with_deeds
from pearl_agent.recognition.seen import Seen, appearances
from pearl_agent.types import Evidence, Vector

_RECENT = 1800.0
"""Seconds that are weighed frame by frame. From before that, the index proposes clips."""
_PROPOSED = 32
_LEAST_SPREAD = 0.01
"""Where all frames look the same, their small differences in cosine must not be blown up."""


@dataclass(frozen=True)
class Searched:
    context: Context
    frames: list[Seen]
    """In time order."""
    vectors: Matrix
    clips: list[Evidence]
    """Each frame's clip."""

    def likeness(self, text: str) -> Weights:
        """How far each frame stands out as a picture of the text, in standard deviations."""
        cosines = (self.vectors @ self.context.embed(text)).astype(np.float64)
        return np.asarray((cosines - cosines.mean()) / max(cosines.std(), _LEAST_SPREAD))


def searched(context: Context, question: Question) -> Searched:
    moment, sight, here = context.moment, context.sight, context.view.stream.name
    span = context.span(question.period.text) if question.period else None
    start, end = span or (0.0, context.time)
    start = max(start, end - _RECENT)
    known = {(seen.stream, seen.time): seen for seen in sight.past((start - 1, end))}
    recent = context.view.clips(start, end)
    older = [clip for clip in _proposed(context, question, span) if clip not in recent]
    known |= {(seen.stream, seen.time): seen for clip in older for seen in sight.during(clip)}

    rows: dict[tuple[str, float], tuple[Vector, Evidence]] = {}
    for clip in filter(moment.is_past, older + recent):
        for time, vector in zip(clip.times, _vectors(context, clip), strict=False):
            rows[clip.stream, time] = vector, clip.evidence
    if moment.current[0].time <= end:
        for still, vector in zip(moment.current, sight.looks.vectors(moment.current), strict=True):
            rows[here, still.time] = vector, moment.current_clip
    order = [stream.name for stream in context.memory.streams()]
    keys = sorted(
        (key for key in rows.keys() & known.keys() if not span or span[0] - 1 < key[1] <= span[1]),
        key=lambda key: (order.index(key[0]), key[1]),
    )
    frames = [known[key] for key in keys]
    mentioned = context.concepts_in("\n".join([question.text, *context.request.options]))
    if any(concept.kind == "action" for concept in mentioned):
        deeds = Moves(sight).within((start, end))
        frames = [
            with_deeds(s, (d for d in deeds if s.stream == here and d.start <= s.time <= d.end))
            for s in frames
        ]
    vectors = np.array([rows[key][0] for key in keys], np.float32)
    return Searched(context, frames, vectors, [rows[key][1] for key in keys])


def _proposed(context: Context, question: Question, span: tuple[float, float] | None) -> list[Clip]:
    """Clips that look like the question, and those of the first or last time that it points at."""
    clips: list[Clip] = []
    for clause in filter(None, [question.main, question.anchor]):
        caption = as_caption(described(context, clause.text))
        clips += [clip for clip, _ in nearest_clips(context, caption, _PROPOSED, span)]
        names = [name for name in clause.names if name in context.sight.galleries]
        if span or not names:
            continue
        if clause.pick == "first" or question.at_naming:
            run = next(appearances(context.sight.past(), names), None)
        else:
            run = context.sight.last_appearance(names)
        if run:
            clips += context.sight.looks.view_of(run.stream).clips(run.start, run.end)[:_PROPOSED]
    return list(dict.fromkeys(clips))


def _vectors(context: Context, clip: Clip) -> list[Vector]:
    looks = context.sight.looks
    stored = context.view.frame_vectors(clip)
    if stored is None and clip in looks.waiting:
        stored = looks.vectors([Still(*sample) for sample in context.view.frames(clip)])
    return [] if stored is None else list(stored)
