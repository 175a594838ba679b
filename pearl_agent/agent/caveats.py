"""What an answer could not take into account, as a sentence to go after it."""

from collections.abc import Sequence

from pearl_agent.agent.context import Context
from pearl_agent.english.outages import missed
from pearl_agent.english.paraphrase import joined, spaced
from pearl_agent.recognition.looks import ON_DEMAND
from pearl_agent.result import Result
from pearl_agent.times import gaps_between
from pearl_agent.types import Evidence

_DATED = 3.0
"""Seconds from which the age of the picture that stands for now is worth a word."""


def not_yet_indexed(context: Context) -> str:
    """What lies before now but could not be searched."""
    view, moment = context.view, context.moment
    waiting = (view.unperceived if context.recognises else view.pending)(1000)
    spans: dict[str, list[tuple[float, float]]] = {view.stream.name: []}
    for clip in waiting[ON_DEMAND:]:
        spans.setdefault(clip.stream, []).append((clip.start, clip.end))
    if view.stream.epoch is None and moment.watched:
        covered = [span for span in context.memory.covered(view.stream) if span[0] < view.time]
        spans[view.stream.name] += gaps_between([*covered, (moment.current[0].time, view.time)])
    missing = [
        moment.cite(Evidence(stream, min(own)[0], max(end for _, end in own)))
        for stream, own in spans.items()
        if own
    ]
    return f"(Not all of {joined(missing)} is indexed yet.)" if missing else ""


def not_watched(context: Context, results: Sequence[Result]) -> str:
    """A camera that was off, or whose footage is pruned, cannot say that nobody came."""
    moment = context.moment
    told = [missed(r.unwatched, moment) for r in results if r.doubt != "unwatched"]
    shown = (s for r in results if r.query.now for s in r.pictures or filter(None, [r.frame]))
    # Beside a running service there is only what it has stored.
    if old := [
        s for s in shown if moment.of(s.stream).idle > _DATED and not moment.of(s.stream).is_down
    ]:
        times = dict.fromkeys(moment.cite(Evidence(s.stream, s.time, s.time)) for s in old)
        told.append(f"My latest footage is from {joined([*times])}.")
    text = spaced(*dict.fromkeys(told))
    return text and f"({text})"
