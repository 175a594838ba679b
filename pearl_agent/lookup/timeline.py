"""Frames in time order, and the runs of them in which a scene holds."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

from pearl_agent.lookup.scenes import deeds_of, odds_of
from pearl_agent.query import Scene
from pearl_agent.recognition.moves import Deed
from pearl_agent.recognition.sight import Sight
from pearl_agent.result import BRIDGED, UNSURE, Hit, Seen, Sighting

_BLINK = 2.5
"""Seconds between two sightings that still belong to one visit."""
_NOT_SEEING = 1.0
"""The most that one frame counts for someone's absence, since the detector misses people."""


class Run(NamedTuple):
    frames: range
    start: float
    end: float
    is_weak: bool = False
    """Whether it may be a chance likeness, or a slip of the detector."""
    deed: Deed | None = None


class Timeline:
    """A frame lasts until the next one, and a second beyond its last sample at most."""

    def __init__(
        self,
        frames: Iterable[Seen],
        names: Sequence[str],
        now: tuple[str, float],
        deeds: Sequence[Deed] = (),
        shifts: Mapping[str, float] | None = None,
    ) -> None:
        """`now` is the present stream and its time. `deeds` are the moves made in it."""
        self.frames, self.names, self._deeds = list(frames), names, deeds
        self.stream, self.time = now
        self.shifts = shifts or {self.stream: 0.0}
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
        for anyone in self._sighted:
            self._steady(anyone)

    @classmethod
    def of(cls, sight: Sight, frames: Iterable[Seen], deeds: Sequence[Deed] = ()) -> "Timeline":
        view = sight.looks.moment.view
        return cls(frames, list(sight.galleries), (view.stream.name, view.time), deeds, view.shifts)

    def runs(self, scene: Scene) -> list[Run]:
        """Every visit or move of the scene, whatever its `edge`, `again` and `nth`."""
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
        return [
            self.run(
                frames,
                not is_plain and sum(odds[at] * self.frames[at].samples for at in frames) < UNSURE,
            )
            for frames in self._joined([at for at, each in odds.items() if each > 0])
        ]

    def run(self, frames: range, is_weak: bool = False) -> Run:
        return Run(frames, self.frames[frames[0]].time, self.end_of(frames[-1]), is_weak)

    def hit(self, run: Run, name: str | None = None) -> Hit:
        frames = tuple(self.frames[at] for at in run.frames)
        name, move = (run.deed.by, run.deed.move) if run.deed else (name, None)
        return Hit(frames[0].stream, run.start, run.end, name, move, self.is_ongoing(run), frames)

    def visits(self, name: str) -> list[Hit]:
        return [self.hit(run, name) for run in self.runs(Scene(who=(name,)))]

    def is_ongoing(self, run: Run) -> bool:
        last = self.frames[run.frames[-1]]
        is_newest = run.frames[-1] == len(self.frames) - 1 and last.stream == self.stream
        return is_newest and last.last + 1 > self.time and not run.deed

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
        seen, following = self.frames[at], self.frames[at + 1 : at + 2]
        limits = [each.time for each in following if each.stream == seen.stream]
        if seen.stream == self.stream:
            limits.append(max(self.time, seen.time))
        return min([seen.last + 1, *limits])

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
            Run(range(middle[0], middle[0] + 1), deed.start, deed.end, deed=deed)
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

    def _steady(self, name: str | None) -> None:
        """Fill the blinks in someone's visits, and drop the visits that do not convince."""
        least, sighted = 0.0 if name else UNSURE - 1e-9, self._sighted[name]
        for visit in self._joined(sorted(sighted), bridging=True):
            there = [self._raw[at] for at in visit if at in sighted]
            total = sum((seen.odds(name) - least) * seen.samples for seen in there)
            # One frame's stranger is as often a patch of background.
            if total < UNSURE or (name is None and sum(seen.samples for seen in there) == 1):
                for at in visit:
                    self.frames[at] = _with(self.frames[at], name, self._raw[at], -BRIDGED)
                continue
            for before, at in pairwise(visit):
                if at not in sighted:
                    self.frames[at] = _with(self.frames[at], name, self.frames[before], BRIDGED)
                    sighted.add(at)


def visits_of(sight: Sight, name: str) -> list[Hit]:
    return Timeline.of(sight, labelled(sight, sight.outline([name]), [name])).visits(name)


def labelled(sight: Sight, frames: list[Seen], names: Iterable[str]) -> list[Seen]:
    """The frames with those of `names` that are strangers' labels among their names."""
    numbers = sight.numbers_among(names)
    return [seen.with_labels(numbers) for seen in frames] if numbers else frames


def _with(seen: Seen, name: str | None, like: Seen, odds: float) -> Seen:
    """The frame with these odds for someone, who stands where they do in `like`."""
    if name is None:
        unnamed = like.unnamed[: 1 if odds > 0 else None]
        return replace(seen, beings=tuple(each._replace(odds=UNSURE + odds) for each in unnamed))
    if name not in like.found:
        return seen
    found: Mapping[str, Sighting] = {**seen.found, name: Sighting(like.found[name].box, odds)}
    return replace(seen, found=found)
