"""The stretches that a question about speech is about, and how much of them was listened to."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

from pearl_agent.lookup.sources import Sources
from pearl_agent.memory import Said, Stream
from pearl_agent.memory.spans import Span, merged, without
from pearl_agent.query import Query
from pearl_agent.types import Evidence

_TRIFLE = 0.5
"""Seconds too few for a word. A sound track often ends a little before the picture."""
_EVERYTHING = [(-math.inf, math.inf)]


@dataclass(frozen=True)
class Earshot:
    sources: Sources
    spans: Mapping[Stream, list[Span]]
    is_by_the_clock: bool = False
    """Whether it is a period of the cameras, in which time without footage counts too."""

    @classmethod
    def of(cls, sources: Sources, query: Query) -> "Earshot":
        view = sources.moment.view
        streams = [view.stream] if query.stream else [*view.others, view.stream]
        whole = cls(sources, dict.fromkeys(streams, _EVERYTHING))
        if not query.is_windowed:
            return whole
        start = -math.inf if query.start is None else query.start
        end = math.inf if query.end is None else query.end
        period = whole.within([Evidence(view.stream.name, start, end + (start == end))])
        is_live = view.stream.epoch is not None
        return replace(period, is_by_the_clock=is_live and start > -math.inf)

    def within(self, stretches: Iterable[Evidence]) -> "Earshot":
        """A stretch of one camera is the same time of the others."""
        wanted: dict[Stream, list[Span]] = {stream: [] for stream in self.spans}
        for each in stretches:
            rank, origin = self.place(each.stream, 0.0)
            for stream, spans in wanted.items():
                if (own := self.place(stream.name, 0.0))[0] == rank:
                    spans.append((each.start + (origin - own[1]), each.end + (origin - own[1])))
        return replace(self, spans={s: _common(self.spans[s], wanted[s]) for s in wanted})

    def beyond(self, stream: str, time: float, step: int) -> "Earshot":
        """What comes after a moment or, with a `step` of -1, before it."""
        side = Evidence(stream, *sorted((time, step * math.inf)))
        rank = self.place(stream, time)[0]
        others = (s.name for s in self.spans if (self.place(s.name, 0.0)[0] - rank) * step > 0)
        return self.within([side, *(Evidence(name, *_EVERYTHING[0]) for name in others)])

    def place(self, stream: str, time: float) -> tuple[float, float]:
        """Sorts moments of any streams."""
        record = next(each for each in self.spans if each.name == stream)
        return self.sources.moment.view.order_of(record, time)

    def speech(self) -> list[Said]:
        """A stream at a time. Those that only touch an end of a stretch are left out."""
        view, said = self.sources.moment.view, list[Said]()
        for stream in sorted(self.spans, key=lambda each: view.order_of(each, 0.0)):
            for start, end in self.spans[stream]:
                known = view.whole(stream.name).speech(start, end)
                said += [each for each in known if each.end > start and each.start < end]
        return list(dict.fromkeys(said))

    def listening(self) -> tuple[list[Evidence], list[Evidence]]:
        """What was listened to, and what was not, in time order. Read it before `speech`."""
        view, heard, unheard = self.sources.moment.view, list[Evidence](), list[Evidence]()
        listened = {s: view.whole(s.name).listened() for s, spans in self.spans.items() if spans}
        for stream, spans in listened.items():
            heard += [Evidence(stream.name, *span) for span in _common(self.spans[stream], spans)]
            if not self.is_by_the_clock:
                missed = without(_common(self.spans[stream], self._footage(stream)), spans)
                unheard += [Evidence(stream.name, *span) for span in missed]
        if self.is_by_the_clock:
            shifts, so_far = view.shifts, [(-math.inf, self.sources.moment.present)]
            ours = [(e.start + shifts[e.stream], e.end + shifts[e.stream]) for e in heard]
            missed = without(_common(self.spans[view.stream], so_far), ours)
            unheard = [Evidence(view.stream.name, *span) for span in missed]
        unheard = [each for each in unheard if each.end - each.start > _TRIFLE]
        for found in heard, unheard:
            found.sort(key=lambda each: self.place(each.stream, each.start))
        return heard, unheard

    def _footage(self, stream: Stream) -> list[Span]:
        moment = self.sources.moment
        spans = self.sources.memory.covered(stream)
        if stream.id == moment.view.stream.id:
            stills = [*(moment.open_clip.stills if moment.open_clip else ())]
            stills += [moment.newest] if moment.newest else []
            spans = merged([*spans, (stills[0].time, stills[-1].time)] if stills else spans)
            if stream.epoch is None:  # What was skipped in a file has been said all the same.
                spans = [(0.0, spans[-1][1] if spans else moment.time)]
        return _common(spans, [(0.0, moment.view.whole(stream.name).time)])


def _common(spans: list[Span], others: list[Span]) -> list[Span]:
    others = merged(others)
    both = ((max(a, c), min(b, d)) for a, b in spans for c, d in others)
    return [(start, end) for start, end in both if start < end]
