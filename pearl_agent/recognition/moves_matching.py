"""Finding named movements in recorded motion, whoever makes them, wherever and however fast.

Stretches of many lengths are tried. Each is split into performers, reduced to its shape and
compared with the shapes of the examples.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from pearl_agent.perception.motion import Motion
from pearl_agent.recognition.moves_performers import performers
from pearl_agent.recognition.moves_shape import Shape, Swarm, likeness
from pearl_agent.types import Box

Examples = Mapping[str, Sequence[Motion]]

MIN_SCORE = 0.69
"""Where misses and false matches balance, among pairs of performances by different people."""
FAINT_SCORE = 0.55
"""A poorer likeness than a match still says which of several moves is the nearest."""
_UNFINISHED_COST = 0.05
"""Half a movement is weaker evidence than a whole one, and many movements begin alike."""
_BEGINNINGS = (0.5, 0.75)
"""The shares of an example that count as the movement being under way."""
_MAX_SPEEDUP = 2.5
_MIN_STEPS = 4
_STEP_SECONDS = 0.1
_LENGTH_RATIO = 1.15
_END_STRIDE = 3
_JUST_ENDED_SECONDS = 1.5


@dataclass(frozen=True)
class Performance:
    name: str
    start: float
    end: float
    box: Box
    """Where the motion was: for a wave, the arm and not the whole person."""
    score: float
    """Likeness to the best example, up to 1."""


@dataclass(frozen=True)
class _Pattern:
    name: str
    shape: Shape
    seconds: float
    whole: bool


def place_of_movement(example: Motion) -> Box | None:
    """None if too little moves for this to serve as an example. Such examples never match."""
    swarm = _demonstration(example)
    return swarm.box() if swarm else None


def recognise(
    recent: Motion, examples: Examples, people: Sequence[Box] = (), floor: float = MIN_SCORE
) -> list[Performance]:
    """What each performer is doing at `recent.end`, or has only just done; best first.

    `recent` should reach back three times the length of the longest example. `people` help to
    separate performers whose movements overlap in the picture.
    """
    patterns = _patterns(examples, _BEGINNINGS)
    swarm = Swarm.of(recent)
    since = recent.end - _JUST_ENDED_SECONDS
    found: list[Performance] = []
    for stop in range(len(swarm), 0, -_END_STRIDE)[:3]:
        if swarm.time[stop - 1] >= since:
            fitting = [pattern for pattern in patterns if pattern.whole or stop == len(swarm)]
            found += _ending_with(swarm[:stop], fitting, people)
    return _best((p for p in found if p.end >= since and p.score >= floor), at_once=True)


def find(motion: Motion, examples: Examples) -> list[Performance]:
    """Every complete performance, in time order. A repetition is one performance."""
    patterns = _patterns(examples, ())
    swarm = Swarm.of(motion)
    # A movement's last step can fall between strides, so the step before a pause is tried too.
    pauses = np.flatnonzero(np.diff(swarm.time) > _END_STRIDE * _STEP_SECONDS) + 1
    stops = sorted({*range(len(swarm), 0, -_END_STRIDE), *pauses.tolist()})
    found = (p for stop in stops for p in _ending_with(swarm[:stop], patterns, ()))
    matches = _best((p for p in found if p.score >= MIN_SCORE), at_once=False)
    return sorted(matches, key=lambda performance: performance.start)


def _demonstration(example: Motion) -> Swarm | None:
    """The example without idle time and lesser motion elsewhere in the picture."""
    swarm = Swarm.of(example).active()
    if len(swarm) < _MIN_STEPS:
        return None
    bodies = performers(swarm)
    if bodies and bodies[0].energy.sum() > 0.75 * swarm.energy.sum():
        swarm = bodies[0]
    return swarm if len(swarm) >= _MIN_STEPS else None


def _patterns(examples: Examples, beginnings: Sequence[float]) -> list[_Pattern]:
    patterns = []
    for name, motions in examples.items():
        for swarm in filter(None, map(_demonstration, motions)):
            done = np.cumsum(swarm.weights().sum(axis=1))
            parts = [swarm[: int(np.searchsorted(done, share)) + 1] for share in beginnings]
            patterns += [
                _Pattern(name, Shape.of(part), _seconds(part), whole=part is swarm)
                for part in (swarm, *parts)
                if len(part) >= _MIN_STEPS
            ]
    return patterns


def _seconds(swarm: Swarm) -> float:
    return float(swarm.time[-1] - swarm.time[0]) + _STEP_SECONDS


def _ending_with(
    swarm: Swarm, patterns: Sequence[_Pattern], people: Sequence[Box]
) -> Iterator[Performance]:
    """Matches among the stretches that end with the swarm's last step."""
    if not patterns:
        return
    seconds = np.array([pattern.seconds for pattern in patterns])
    lengths = np.arange(
        np.log(seconds.min() / _MAX_SPEEDUP),
        np.log(seconds.max() * _MAX_SPEEDUP),
        np.log(_LENGTH_RATIO),
    )
    candidates = []
    for first in np.unique(np.searchsorted(swarm.time, swarm.time[-1] - np.exp(lengths))):
        stretch = swarm[first:].active()
        if len(stretch) >= _MIN_STEPS:
            bodies = performers(stretch, people)
            # Two hands far apart look like two bodies, so the whole is a candidate as well.
            whole = [] if len(bodies) == 1 else [stretch]
            candidates += [body for body in bodies + whole if len(body) >= _MIN_STEPS]
    if not candidates:
        return
    shapes = [Shape.of(candidate) for candidate in candidates]
    scores = likeness(shapes, [pattern.shape for pattern in patterns])
    scores -= [0 if pattern.whole else _UNFINISHED_COST for pattern in patterns]
    speedups = seconds / np.array([[_seconds(candidate)] for candidate in candidates])
    scores *= np.maximum(speedups, 1 / speedups) <= _MAX_SPEEDUP
    for candidate, row in zip(candidates, scores, strict=True):
        if row.max() >= FAINT_SCORE:
            end = float(candidate.time[-1])
            start = round(end - _seconds(candidate), 6)
            name = patterns[int(row.argmax())].name
            yield Performance(name, max(0.0, start), end, candidate.box(), float(row.max()))


def _best(found: Iterable[Performance], *, at_once: bool) -> list[Performance]:
    """The best reading of each piece of motion. `at_once` treats all times as the same."""
    kept: list[Performance] = []
    for new in sorted(found, key=lambda performance: -performance.score):
        if not any((at_once or _same_time(new, old)) and _same_place(new, old) for old in kept):
            kept.append(new)
    return kept


def _same_time(a: Performance, b: Performance) -> bool:
    return min(a.end, b.end) - max(a.start, b.start) > min(a.end - a.start, b.end - b.start) / 3


def _same_place(a: Performance, b: Performance) -> bool:
    return a.box.intersection(b.box) >= min(a.box.area, b.box.area) / 3
