"""Which named movements are made, and by whom."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from pearl_agent.perception.motion import Motion
from pearl_agent.perception.tracks import Span
from pearl_agent.recognition.lazy import cached_property
from pearl_agent.recognition.moves_matching import (
    FAINT_SCORE,
    MIN_SCORE,
    Performance,
    find,
    place_of_movement,
    recognise,
)
from pearl_agent.recognition.sight import Sight
from pearl_agent.result import Seen, Sighting, bounded
from pearl_agent.types import Box

_ODDS_PER_SCORE = 30.0
_REACH = 0.25
"""How far from a subject's box its moving limbs may be, in sizes of the box."""
_SAME_LIMB = 0.25
"""By how much of a body's height two performances of one move may differ in place."""
_ODDS_PER_HEIGHT = 30.0
_LOOK_BACK = 3.0
"""The present is searched this many lengths of the longest example back."""


@dataclass(frozen=True)
class Deed:
    move: str
    start: float
    end: float
    odds: float
    box: Box
    """The performer's, if one was found; else that of the motion."""
    by: str | None
    """The performer's name, if known."""


@dataclass(frozen=True)
class Moves:
    sight: Sight

    @cached_property
    def examples(self) -> dict[str, list[Motion]]:
        return {
            concept.name: [Motion.from_bytes(view.motion or b"") for view in concept.views]
            for concept in self.sight.looks.concepts
            if concept.kind == "action"
        }

    def now(self) -> list[Deed]:
        """What each performer seems to be doing, likeliest first. Positive odds are a match."""
        if not self.examples:
            return []
        moment, seen = self.sight.looks.moment, self.sight.now
        views = (view for concept in self.sight.looks.concepts for view in concept.views)
        longest = max(_seconds(view.motion) for view in views)
        recent = moment.motion(moment.time - _LOOK_BACK * longest, moment.time)
        people = [being.box for being in seen.beings]
        found = recognise(recent, self.examples, people if len(people) > 1 else (), FAINT_SCORE)
        # One body makes one move, though its two arms may seem to make two.
        by_performer = {
            deed.box: deed for deed in (self._deed(each, seen) for each in reversed(found))
        }
        return sorted(by_performer.values(), key=lambda deed: -deed.odds)

    def within(self, span: Span) -> list[Deed]:
        """Every complete performance, in time order."""
        frames = self.sight.past(span) or [self.sight.now]
        found = find(self.sight.looks.moment.motion(*span), self.examples)
        deeds = (self._deed(each, nearest(frames, (each.start + each.end) / 2)) for each in found)
        return [deed for deed in deeds if deed.odds > 0]

    def _deed(self, performance: Performance, seen: Seen) -> Deed:
        body = performer(performance.box, seen)
        name = next((name for name, box in seen.visible.items() if box == body), None)
        odds = _ODDS_PER_SCORE * (performance.score - MIN_SCORE)
        if body and (heights := self._heights[performance.name]):
            # By its shape alone, a leg that swings is much like an arm that does.
            apart = min(abs(_height(performance.box, body) - height) for height in heights)
            odds -= _ODDS_PER_HEIGHT * max(0.0, apart - _SAME_LIMB)
        box = body or performance.box
        return Deed(performance.name, performance.start, performance.end, bounded(odds), box, name)

    @cached_property
    def _heights(self) -> dict[str, list[float]]:
        """How far down the body each move's examples were made, where a body was found."""
        return {
            concept.name: [
                _height(place, view.box)
                for view, example in zip(concept.views, self.examples[concept.name], strict=True)
                if view.box and (place := place_of_movement(example))
            ]
            for concept in self.sight.looks.concepts
            if concept.kind == "action"
        }


def with_deeds(seen: Seen, deeds: Iterable[Deed]) -> Seen:
    """The frame with each move among its names, standing where its performer does."""
    ranked = sorted(deeds, key=lambda deed: deed.odds)
    return replace(seen, found={**seen.found, **{d.move: Sighting(d.box, d.odds) for d in ranked}})


def nearest(frames: Sequence[Seen], time: float) -> Seen:
    return min(frames, key=lambda seen: abs(seen.time - time))


def _seconds(stored: bytes | None) -> float:
    times = Motion.from_bytes(stored or b"").steps["time"]
    return float(times[-1] - times[0]) if len(times) else 0.0


def performer(motion: Box, seen: Seen) -> Box | None:
    """The body that some motion belongs to."""
    bodies = [*seen.visible.values(), *(being.box for being in seen.beings)]
    near = [body for body in bodies if body.grown(_REACH).intersection(motion)]
    return min(near, key=lambda body: math.dist(body.centre, motion.centre), default=None)


def _height(motion: Box, body: Box) -> float:
    return (motion.centre[1] - body.top) / max(body.bottom - body.top, 1e-3)
