"""What an answer could not take into account, as a sentence to go after it."""

from collections.abc import Sequence

from pearl_agent.agent.context import Context
from pearl_agent.english.paraphrase import length_in_words
from pearl_agent.query import Query
from pearl_agent.recognition.looks import ON_DEMAND
from pearl_agent.times import gaps_between

_BRIEF = 20.0
"""Seconds without footage that are not worth a word: a clip that is not stored yet is one cause."""


def not_yet_indexed(context: Context) -> str:
    """What lies before now but could not be searched."""
    view, moment = context.view, context.moment
    waiting = (view.unperceived if context.recognises else view.pending)(1000)
    spans = [
        (clip.start, clip.end) for clip in waiting[ON_DEMAND:] if clip.stream == view.stream.name
    ]
    if view.stream.epoch is None:
        covered = [span for span in context.memory.covered(view.stream) if span[0] < view.time]
        spans += gaps_between([*covered, (moment.current[0].time, view.time)])
    if not spans:
        return ""
    missing = moment.when(min(start for start, _ in spans), max(end for _, end in spans))
    return f"(Not all of {missing} is indexed yet.)"


def not_watched(context: Context, queries: Sequence[Query]) -> str:
    """A camera that was off, or whose footage is pruned, cannot say that nobody came."""
    moment = context.moment
    if context.view.stream.epoch is None:
        return ""
    if any(query.now for query in queries) and moment.present - moment.time > _BRIEF:
        return f"(My latest footage is from {moment.when(moment.time)}.)"
    for query in (
        query for query in queries if query.is_windowed and not (query.stream or query.says)
    ):
        start = query.start or 0.0
        end = moment.present if query.end is None else min(query.end, moment.present)
        view = context.view
        seen = (view.whole(s).seconds(start - by, end - by) for s, by in view.shifts.items())
        missed = end - start - sum(seen)
        if missed > _BRIEF:
            return f"(I have no footage of {length_in_words(missed)} of that time.)"
    return ""
