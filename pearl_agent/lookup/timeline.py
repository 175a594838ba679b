"""The frames of each stream in time order, and the runs of them in which a scene holds."""

import math
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

from pearl_agent.lookup.lanes import Lane, Lanes, Position
from pearl_agent.lookup.scenes import deeds_of, odds_of
from pearl_agent.memory.moment import OUTAGE
from pearl_agent.memory.spans import Span
from pearl_agent.query import Scene
from pearl_agent.recognition.moves import Deed
from pearl_agent.recognition.sight import Sight
from pearl_agent.result import BRIDGED, UNNAMED, UNSURE, Hit, Seen, Sighting

_BLINK = 2.5
"""Seconds between two sightings that still belong to one visit."""
_NOT_SEEING = 1.0
"""The most that one frame counts for someone's absence, since the detector misses people."""


class Run(NamedTuple):
    stream: str
    frames: range
    start: float
    end: float
    is_weak: bool = False
    """Whether it may be a chance likeness, or a slip of the detector."""
    deed: Deed | None = None
    is_of_all: bool = False
    """An absence from all cameras. `frames` then has only one, from where it begins."""


class Timeline:
    """A frame lasts until the next one, and a second beyond its last sample at most."""

    def __init__(
        self,
        frames: Iterable[Seen],
        names: Sequence[str],
        now: tuple[str, float],
        deeds: Sequence[Deed] = (),
        lanes: Lanes | None = None,
        has_shot: Callable[[str, float, float], bool] = lambda *_: False,
    ) -> None:
        """`frames` come a stream at a time. `now` is the present stream and its time, and `deeds`
        are the moves made in it. Without `lanes`, the streams are files in the order given.
        `has_shot` tells whether a whole shot lies between two times of a stream.
        """
        self.frames, self.names, self._deeds = list(frames), names, deeds
        self.stream, self.time = now
        self._has_shot = has_shot
        self.lanes = lanes or _of_files(self.frames, *now)
        self.shifts = self.lanes.shifts(self.stream)
        """For each stream that shares the present one's clock, what turns its times into ours."""
        self.located: dict[Scene, list[Run]] = {}
        """The runs of scenes that only a search can find."""
        self._raw = list(self.frames)
        self._sighted: dict[str | None, set[int]] = defaultdict(set)
        """The frames in which each may be there. No other is ever looked at for them."""
        for at, seen in enumerate(self.frames):
            for name, each in seen.found.items():
                if each.odds > 0:
                    self._sighted[name].add(at)
            if seen.beings and seen.strangers:
                self._sighted[None].add(at)
        unnamed = (being for at in self._sighted.get(None, ()) for being in self._raw[at].unnamed)
        self._plain = {b.stranger for b in unnamed if b.has_face and b.odds >= UNNAMED} - {None}
        """The strangers whose faces have been seen to be nobody's with a name."""
        for anyone in self._sighted:
            self._steady(anyone)

    @classmethod
    def of(cls, sight: Sight, frames: Iterable[Seen], deeds: Sequence[Deed] = ()) -> "Timeline":
        moment = sight.looks.moment
        now = moment.view.stream.name, moment.present

        def has_shot(stream: str, start: float, end: float) -> bool:
            clips = moment.view.whole(stream).clips(start, end)
            return any(start < clip.start and clip.end <= end for clip in clips)

        return cls(frames, list(sight.galleries), now, deeds, Lanes.of(moment), has_shot)

    def runs(self, scene: Scene) -> list[Run]:
        """Every visit or move of the scene as it began, whatever its `edge`, `again` and `nth`."""
        if scene in self.located:
            return self.located[scene]
        if scene.move:
            return [
                run for deed in deeds_of(scene, self._deeds, self.names) if (run := self._of(deed))
            ]
        odds = {at: odds_of(scene, self.frames[at]) for at in self._worth_a_look(scene)}
        is_plain = len(scene.who) + scene.needs_anyone == 1
        if scene.without or scene.alone or scene.nobody:
            for at in odds:
                # Whoever seems to be missing may be the stranger who is there.
                doubt = 1 + 2 * bool(scene.without and self.frames[at].strangers)
                odds[at] = min(odds[at], _NOT_SEEING / doubt)
            is_plain = False
        runs = [
            self.run(
                frames,
                not is_plain and sum(odds[at] * self.frames[at].samples for at in frames) < UNSURE,
            )
            for frames in self._joined([at for at, each in odds.items() if each > 0])
        ]
        return sorted(runs, key=self.beginning)

    def runs_against(self, scene: Scene) -> list[Run]:
        """Where the scene does not hold."""
        failing = [at for at, seen in enumerate(self.frames) if odds_of(scene, seen) <= 0]
        return sorted(map(self.run, self._joined(failing)), key=self.beginning)

    def run(self, frames: range, is_weak: bool = False) -> Run:
        first = self.frames[frames[0]]
        return Run(first.stream, frames, first.time, self.end_of(frames[-1]), is_weak)

    def hit(self, run: Run, name: str | None = None) -> Hit:
        frames = tuple(self.frames[at] for at in run.frames)
        if run.is_of_all:
            further = max(0.0, run.end - run.start - 1)
            frames = (replace(frames[0], time=run.start, further=further),)
        name, move = (run.deed.by, run.deed.move) if run.deed else (name, None)
        return Hit(run.stream, run.start, run.end, name, move, self.is_ongoing(run), frames)

    def visits(self, name: str) -> list[Hit]:
        """As they ended, so that the last is the latest sighting."""
        runs = sorted(self.runs(Scene(who=(name,))), key=self.ending)
        return [self.hit(run, name) for run in runs]

    def beginning(self, run: Run) -> Position:
        return self.lanes.position(run.stream, run.start)

    def ending(self, run: Run) -> Position:
        """What is still going on ends after all else."""
        return (math.inf, 0.0) if self.is_ongoing(run) else self.lanes.position(run.stream, run.end)

    def is_ongoing(self, run: Run) -> bool:
        lane, last = self.lanes[run.stream], run.frames[-1]
        if run.is_of_all:
            shifts = self.lanes.shifts(run.stream).items()
            ends = (self.lanes[s].reach + by for s, by in shifts if self.lanes[s].is_running)
            return run.end + 1 > max(ends, default=math.inf)
        if run.deed or not lane.is_running or self._beside(last, 1):
            return False
        # A camera's stored clips end a whole second, or under load more, after their last frame.
        return self.frames[last].last + (OUTAGE if lane.is_live else 1) > lane.reach

    def outage_before(self, run: Run) -> Span | None:
        """The one that hides when a run began."""
        before = None if run.is_of_all else self._beside(run.frames[0], -1)
        earliest = max(run.start - OUTAGE, before.time if before else -math.inf)
        outages = self.lanes[run.stream].outages
        at = bisect_right(outages, earliest, key=lambda each: each[1])
        return next((each for each in outages[at : at + 1] if each[1] < run.start + 1), None)

    def outage_after(self, run: Run) -> Span | None:
        """The one that hides when a run ended."""
        after = None if run.is_of_all else self._beside(run.frames[-1], 1)
        latest = min(run.end + OUTAGE, after.time if after else math.inf)
        outages = self.lanes[run.stream].outages
        at = bisect_right(outages, run.end - 1.5, key=lambda each: each[0])
        return next((each for each in outages[at : at + 1] if each[0] < latest), None)

    def may_have_missed(self, scene: Scene, frames: Collection[int]) -> bool:
        """Whether a likeness that was put down to chance would have made the scene hold."""
        return (
            bool(scene.who)
            and not scene.move
            and any(
                odds_of(scene, self._raw[at]) > 0 >= odds_of(scene, self.frames[at])
                for at in self._worth_a_look(scene)
                if at in frames
            )
        )

    def may_hold_strangers(self, frames: Collection[int]) -> bool:
        """Whether someone stayed who is neither recognised nor clearly a stranger."""
        unclear = {at for at in frames if 0 < self._raw[at].odds(None) < UNSURE}
        around = (range(max(0, at - 1), min(at + 2, len(self.frames))) for at in unclear)
        return any(
            sum(self._raw[at].samples for at in near if self._raw[at].odds(None) > 0) > 1
            and not any(self.frames[at].strangers for at in near)
            for near in around
        )

    def end_of(self, at: int) -> float:
        seen, following = self.frames[at], self._beside(at, 1)
        reach = max(self.lanes[seen.stream].reach, seen.time)
        return min(seen.last + 1, reach, following.time if following else math.inf)

    def span_of(self, at: int) -> Span:
        return self.frames[at].time, self.end_of(at)

    def _beside(self, at: int, step: int) -> Seen | None:
        """The next frame of the same stream, or the one before."""
        other = self.frames[at + step] if 0 <= at + step < len(self.frames) else None
        return other if other and other.stream == self.frames[at].stream else None

    def _worth_a_look(self, scene: Scene) -> Iterable[int]:
        needed: list[str | None] = [*scene.who, *[None] * bool(scene.strangers)]
        if not needed:
            return range(len(self.frames))
        return sorted(set.intersection(*(self._sighted[name] for name in needed)))

    def _of(self, deed: Deed) -> Run | None:
        during = [
            at
            for at, seen in enumerate(self.frames)
            if seen.stream == self.stream and deed.start - 1 < seen.time <= deed.end
        ]
        middle = during[len(during) // 2 :][:1]
        return (
            Run(self.stream, range(middle[0], middle[0] + 1), deed.start, deed.end, deed=deed)
            if middle
            else None
        )

    def _joined(self, places: Sequence[int], bridging: bool = False) -> list[range]:
        runs: list[range] = []
        for at in places:
            before = runs[-1][-1] if runs else None
            if before is not None and self._follows(before, at, bridging):
                runs[-1] = range(runs[-1].start, at + 1)
            else:
                runs.append(range(at, at + 1))
        return runs

    def _follows(self, before: int, at: int, bridging: bool) -> bool:
        first, last = self._raw[before], self._raw[at]
        if first.stream != last.stream or last.time - first.last > _BLINK:
            return False
        # A cut to somebody else ends a visit, however short it is.
        around = {*first.visible, *last.visible} if at > before + 1 else set()
        between = self._raw[before + 1 : at]
        is_cut = any(seen.visible and not around & set(seen.visible) for seen in between)
        return not between or (bridging and not is_cut)

    def _is_a_blink(self, name: str | None, before: int, at: int) -> bool:
        """Whether the frames between two sightings show neither a stranger nor another scene."""
        first, *between, last = self._raw[before : at + 1]
        if all(seen.visible or (name and seen.odds(name) > -UNSURE) for seen in between):
            return True
        company = {being.stranger for seen in (first, last) for being in seen.unnamed}
        others = (being for seen in between for being in seen.unnamed if being.odds >= UNNAMED)
        is_replaced = any(being.stranger not in company for being in others)
        return not is_replaced and not self._has_shot(first.stream, first.last, last.time)

    def _steady(self, name: str | None) -> None:
        """Fill the blinks in someone's visits, and drop the visits that do not convince."""
        least, sighted = 0.0 if name else UNSURE - 1e-9, self._sighted[name]
        for visit in self._joined(sorted(sighted), bridging=True):
            there = [self._raw[at] for at in visit if at in sighted]
            total = sum((seen.odds(name) - least) * seen.samples for seen in there)
            # One frame's stranger is as often a patch of background.
            is_faint = total < UNSURE or (not name and sum(seen.samples for seen in there) == 1)
            if is_faint and (
                name or not any(b.stranger in self._plain for s in there for b in s.unnamed)
            ):
                for at in visit:
                    self.frames[at] = _with(self.frames[at], name, self._raw[at], -BRIDGED)
                continue
            for before, after in pairwise([at for at in visit if at in sighted]):
                if after > before + 1 and self._is_a_blink(name, before, after):
                    for at in range(before + 1, after):
                        self.frames[at] = _with(self.frames[at], name, self._raw[before], BRIDGED)
                        sighted.add(at)


def visits_of(sight: Sight, name: str) -> list[Hit]:
    return Timeline.of(sight, labelled(sight, sight.outline([name]), [name])).visits(name)


def labelled(sight: Sight, frames: list[Seen], names: Iterable[str]) -> list[Seen]:
    """The frames with those of `names` that are strangers' labels among their names."""
    numbers = sight.numbers_among(names)
    return [seen.with_labels(numbers) for seen in frames] if numbers else frames


def _of_files(frames: Sequence[Seen], stream: str, time: float) -> Lanes:
    names = dict.fromkeys([*(seen.stream for seen in frames), stream])
    lanes = {name: Lane((rank, 0.0)) for rank, name in enumerate(names)}
    return Lanes(lanes | {stream: lanes[stream]._replace(reach=time, is_running=True)})


def _with(seen: Seen, name: str | None, like: Seen, odds: float) -> Seen:
    """The frame with these odds for someone, who stands where they do in `like`."""
    if name is None:
        unnamed = like.unnamed[: 1 if odds > 0 else None]
        return replace(seen, beings=tuple(each._replace(odds=UNSURE + odds) for each in unnamed))
    if name not in like.found:
        return seen
    found: Mapping[str, Sighting] = {**seen.found, name: Sighting(like.found[name].box, odds)}
    return replace(seen, found=found)
