"""How the streams of a timeline lie to each other in time, and when each was watching."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

from pearl_agent.memory.moment import Moment
from pearl_agent.memory.spans import Span

Position = tuple[float, float]
"""Sorts the moments of any streams."""


class Stretch(Protocol):
    @property
    def stream(self) -> str: ...
    @property
    def start(self) -> float: ...
    @property
    def end(self) -> float: ...


class Lane(NamedTuple):
    origin: Position
    """That of its second 0."""
    is_live: bool = False
    reach: float = math.inf
    """How far it is known."""
    is_running: bool = False
    """Whether `reach` is its present, as it is not in a closed file or a camera that is down."""
    outages: Sequence[Span] = ()


@dataclass(frozen=True)
class Lanes:
    by_name: Mapping[str, Lane]

    @classmethod
    def of(cls, moment: Moment) -> "Lanes":
        view, lanes = moment.view, {}
        for stream in *view.others, view.stream:
            origin, is_live = view.order_of(stream, 0.0), stream.epoch is not None
            if is_live or stream == view.stream or stream.name in moment.beside:
                there = moment.of(stream.name)
                is_running = not (there.is_down or there.is_over)
                lanes[stream.name] = Lane(origin, is_live, there.time, is_running, there.outages)
            else:
                lanes[stream.name] = Lane(origin, reach=moment.of(stream.name).time)
        return cls(lanes)

    def __getitem__(self, stream: str) -> Lane:
        return self.by_name[stream]

    def position(self, stream: str, time: float) -> Position:
        rank, origin = self[stream].origin
        return rank, origin + time

    def shift(self, stream: str, to: str) -> float:
        """What turns a stream's times into those of one that runs beside it."""
        return self[stream].origin[1] - self[to].origin[1]

    def clock_of(self, stream: str) -> str:
        """The same for all streams that share a clock: the name of one of them."""
        cameras = (name for name, lane in self.by_name.items() if lane.is_live)
        return next(cameras) if self[stream].is_live else stream

    def shifts(self, to: str) -> dict[str, float]:
        """For each stream that shares one's clock, what turns its times into that one's."""
        clock = self.clock_of(to)
        return {name: self.shift(name, to) for name in self.by_name if self.clock_of(name) == clock}

    def on_its_clock(self, stretch: Stretch) -> Span:
        shift = self.shift(stretch.stream, self.clock_of(stretch.stream))
        return stretch.start + shift, stretch.end + shift

    def spread(self, stream: str, start: float, end: float) -> dict[str, Span]:
        """A stretch as each stream has it. One without an end takes in all that comes later."""
        rank, spans = self[stream].origin[0], {}
        for name, lane in self.by_name.items():
            if lane.origin[0] == rank:
                spans[name] = start + self.shift(stream, name), end + self.shift(stream, name)
            elif math.isinf(end if lane.origin[0] > rank else start):
                spans[name] = -math.inf, math.inf
        return spans

    def seconds(self, stretches: Iterable[Stretch]) -> float:
        """What two cameras saw at once counts once."""
        total, reached = 0.0, dict[str, float]()
        for each in sorted(stretches, key=self.on_its_clock):
            clock, (start, end) = self.clock_of(each.stream), self.on_its_clock(each)
            total += max(0.0, end - max(start, reached.get(clock, start)))
            reached[clock] = max(end, reached.get(clock, end))
        return total
