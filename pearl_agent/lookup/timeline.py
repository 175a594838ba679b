"""Frames in time order, and the runs of them in which a scene holds."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

from pearl_agent.lookup.scenes import deeds_of, odds_of
from pearl_agent.query import Scene
from pearl_agent.recognition.moves import Deed
from pearl_agent.recognition.sight import Sight
from pearl_agent.result import UNSURE, Hit, Seen, Sighting

_BLINK = 2.5
"""Seconds between two sightings that still belong to one visit."""
_BRIDGED = 0.5
"""The log odds of a frame that lies in a visit although it missed the visitor."""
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
    """A frame lasts until the next one, and a second at most."""

    def __init__(
        self,
        frames: Iterable[Seen],
        names: Sequence[str],
        now: tuple[str, float],
        deeds: Sequence[Deed] = (),
    ) -> None:
        """`now` is the present stream and its time. `deeds` are the moves made in it."""
        self.frames, self.names, self._deeds = list(frames), names, deeds
        self.stream, self.time = now
        self.located: dict[Scene, list[Run]] = {}
        """The runs of scenes that only a search can find."""
        self._raw = list(self.frames)
        for name in {None, *(name for seen in self.frames for name in seen.visible)}:
            self._steady(name)

    @classmethod
    def of(cls, sight: Sight, frames: Iterable[Seen], deeds: Sequence[Deed] = ()) -> "Timeline":
        moment = sight.looks.moment
        return cls(frames, list(sight.galleries), (moment.view.stream.name, moment.time), deeds)

    def runs(self, scene: Scene) -> list[Run]:
        """Every visit or move of the scene, whatever its `edge`, `again` and `nth`."""
        if scene in self.located:
            return self.located[scene]
        if scene.move:
            return [
                run for deed in deeds_of(scene, self._deeds, self.names) if (run := self._of(deed))
            ]
        odds = [odds_of(scene, seen) for seen in self.frames]
        is_plain = len(scene.who) + scene.needs_anyone == 1
        if scene.without or scene.alone or scene.nobody:
            # Whoever seems to be missing may be the stranger who is there.
            caps = (
                _NOT_SEEING / (1 + 2 * bool(scene.without and s.strangers)) for s in self.frames
            )
            odds, is_plain = list(map(min, odds, caps)), False
        return [
            self.run(frames, not is_plain and sum(odds[at] for at in frames) < UNSURE)
            for frames in self._joined([at for at, each in enumerate(odds) if each > 0])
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
        return is_newest and last.time + 1 > self.time and not run.deed

    def may_have_missed(self, scene: Scene, frames: Iterable[int]) -> bool:
        """Whether a likeness that was put down to chance would have made the scene hold."""
        return (
            bool(scene.who)
            and not scene.move
            and any(
                odds_of(scene, self._raw[at]) > 0 >= odds_of(scene, self.frames[at])
                for at in frames
            )
        )

    def may_hold_strangers(self, frames: Collection[int]) -> bool:
        """Whether someone stayed who is neither recognised nor clearly a stranger."""
        unclear = {at for at in frames if 0 < self._raw[at].odds(None) < UNSURE}
        around = (range(max(0, at - 1), min(at + 2, len(self.frames))) for at in unclear)
        return any(
            sum(self._raw[at].odds(None) > 0 for at in near) > 1
            and not any(self.frames[at].strangers for at in near)
            for near in around
        )

    def end_of(self, at: int) -> float:
        seen, following = self.frames[at], self.frames[at + 1 : at + 2]
        limits = [each.time for each in following if each.stream == seen.stream]
        if seen.stream == self.stream:
            limits.append(max(self.time, seen.time))
        return min(seen.time + 1, *limits) if limits else seen.time + 1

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
        if first.stream != last.stream or last.time - first.time > _BLINK:
            return False
        # A cut to somebody else ends a visit, however short it is.
        around = {*first.visible, *last.visible} if at > before + 1 else set()
        between = self._raw[before + 1 : at]
        is_cut = any(seen.visible and not around & set(seen.visible) for seen in between)
        return not between or (bridging and not is_cut)

    def _steady(self, name: str | None) -> None:
        """Fill the blinks in someone's visits, and drop the visits that do not convince."""
        least = 0.0 if name else UNSURE - 1e-9
        lead = [seen.odds(name) - least for seen in self._raw]
        sighted = [at for at, each in enumerate(lead) if each > 0]
        for visit in self._joined(sighted, bridging=True):
            total = sum(max(0.0, lead[at]) for at in visit)
            # One frame's stranger is as often a patch of background.
            if total < UNSURE or (name is None and len(visit) == 1):
                for at in visit:
                    self.frames[at] = _with(self.frames[at], name, self._raw[at], -_BRIDGED)
                continue
            for before, at in pairwise(visit):
                if lead[at] <= 0:
                    self.frames[at] = _with(self.frames[at], name, self.frames[before], _BRIDGED)


def last_visit(sight: Sight, name: str) -> Hit | None:
    """Without reading more of the past than it takes."""
    visits = (Timeline.of(sight, block).visits(name) for block in sight.backwards())
    return next((each[-1] for each in visits if each), None)


def _with(seen: Seen, name: str | None, like: Seen, odds: float) -> Seen:
    """The frame with these odds for someone, who stands where they do in `like`."""
    if name is None:
        boxes = like.strangers[: 1 if odds > 0 else None]
        return replace(seen, beings=tuple(Sighting(box, UNSURE + odds) for box in boxes))
    if name not in like.found:
        return seen
    found: Mapping[str, Sighting] = {**seen.found, name: Sighting(like.found[name].box, odds)}
    return replace(seen, found=found)
