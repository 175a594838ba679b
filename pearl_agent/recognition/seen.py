"""Who is in one frame, and the appearances that frames add up to."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from pearl_agent.memory.moment import Moment
from pearl_agent.perception.perceiver import BEINGS, CLEAR
from pearl_agent.recognition.identity import Look, Match, apart_from
from pearl_agent.types import Box, Evidence, Subject

CERTAIN = 6.0
"""Log odds are kept within this, either way."""
_ODDS_PER_SCORE = 15.0
_UNSURE = -1.5
_UNNAMED = 3.0
"""The detector also finds beings where there are none, so a stranger is never certain."""
_BLINK = 2.5
"""Seconds between two sightings that still belong to one appearance."""
_CONVINCING = 1.5
"""The summed log odds below which an appearance is put down to a chance likeness."""


class Sighting(NamedTuple):
    box: Box
    odds: float
    """Log odds that this is the one named."""


@dataclass(frozen=True)
class Seen:
    stream: str
    time: float
    found: Mapping[str, Sighting]
    """The best candidate for each name that has one, however poor."""
    beings: tuple[Sighting, ...] = ()
    """Everyone who is clearly there, with the log odds that they have no name."""

    @classmethod
    def of(cls, stream: str, look: Look, matches: Mapping[str, Match]) -> "Seen":
        found = {
            name: Sighting(match.subject.box, bounded(_ODDS_PER_SCORE * match.score))
            for name, match in matches.items()
        }

        def unnamed(subject: Subject) -> float:
            same = [name for name, m in matches.items() if not apart_from(m.subject, [subject])]
            return min([_UNNAMED, *(-found[name].odds for name in same)])

        beings = [s for s in look.subjects if s.label in BEINGS and s.confidence >= CLEAR]
        return cls(stream, look.time, found, tuple(Sighting(s.box, unnamed(s)) for s in beings))

    def odds(self, name: str) -> float:
        return self.found[name].odds if name in self.found else -CERTAIN

    @property
    def visible(self) -> dict[str, Box]:
        """From left to right."""
        here = [(name, each.box) for name, each in self.found.items() if each.odds > 0]
        return dict(sorted(here, key=lambda pair: pair[1].centre))

    @property
    def unsure(self) -> list[str]:
        return [name for name, each in self.found.items() if _UNSURE < each.odds <= 0]

    @property
    def strangers(self) -> list[Box]:
        return [being.box for being in self.beings if being.odds >= -_UNSURE]

    @property
    def stranger_odds(self) -> float:
        return max((being.odds for being in self.beings), default=-_UNNAMED)


class Appearance(NamedTuple):
    frames: tuple[Seen, ...]

    @property
    def stream(self) -> str:
        return self.frames[0].stream

    @property
    def start(self) -> float:
        return self.frames[0].time

    @property
    def end(self) -> float:
        """A sample stands for the second that follows it."""
        return self.frames[-1].time + 1

    def evidence(self, moment: Moment) -> Evidence:
        is_here = self.stream == moment.view.stream.name
        return Evidence(
            self.stream, self.start, min(self.end, moment.time) if is_here else self.end
        )


def bounded(odds: float) -> float:
    return max(-CERTAIN, min(CERTAIN, odds))


def appearances(frames: Iterable[Seen], names: Collection[str]) -> Iterator[Appearance]:
    """The stretches in which all of `names` are seen together; with no names, anyone at all."""

    def odds(seen: Seen) -> float:
        if names:
            return min(map(seen.odds, names))
        return max([seen.stranger_odds, *map(seen.odds, seen.found)])

    run: list[Seen] = []
    for seen in filter(lambda each: odds(each) > 0, frames):
        if run and (seen.stream != run[-1].stream or seen.time - run[-1].time > _BLINK):
            if sum(map(odds, run)) >= _CONVINCING:
                yield Appearance(tuple(run))
            run = []
        run.append(seen)
    if sum(map(odds, run)) >= _CONVINCING:
        yield Appearance(tuple(run))
