"""What the detector finds in a stretch: read from memory, or looked at now if it is not there."""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from pearl_agent.memory import Clip, Concept, ConceptView, Memory, MemoryView
from pearl_agent.memory.moment import Moment, Still
from pearl_agent.perception.features import Matrix
from pearl_agent.perception.perceiver import SAME_BOX, Perceiver
from pearl_agent.recognition.eyes import Eyes
from pearl_agent.recognition.impressions import Impressions
from pearl_agent.types import Look

ON_DEMAND = 4
"""Waiting clips that a turn looks at itself. It reports a longer backlog instead of waiting."""


@dataclass(frozen=True)
class Looks:
    moment: Moment
    memory: Memory
    eyes: Eyes | None
    """Without them no model runs, and the frames that are not in memory yet are missed."""
    impressions: Impressions
    asked_from: "Looks | None" = None
    """Where a question about this stream was asked, whose names it goes by."""

    @cached_property
    def concepts(self) -> list[Concept]:
        return self.asked_from.concepts if self.asked_from else self.moment.view.concepts()

    @cached_property
    def waiting(self) -> list[Clip]:
        """The ended clips that are looked at on demand."""
        return self.moment.view.unperceived(ON_DEMAND) if self.eyes else []

    @cached_property
    def unstored(self) -> list[tuple[str, Sequence[Still]]]:
        """The stream and the stills of each clip whose looks may not be in memory."""
        if not self.eyes:
            return []
        view = self.moment.view
        clips = [(c.stream, [Still(*sample) for sample in view.frames(c)]) for c in self.waiting]
        moment = self.moment
        # Beside a running service, a camera's last stored clip is its present.
        cameras = (s.name for s in view.others if s.epoch is not None and not moment.newest)
        others = map(moment.of, dict.fromkeys([*moment.beside, *cameras]))
        shown = [each for each in others if each.newest or (each.watched and not each.is_down)]
        shown += [moment] if moment.newest or moment.watched else []
        return [*clips, *((each.view.stream.name, each.current) for each in shown)]

    @property
    def perceiver(self) -> Perceiver:
        assert self.eyes
        return self.eyes.perceiver

    def vectors(self, stills: Sequence[Still]) -> Matrix:
        assert self.eyes
        return self.eyes.vectors(stills)

    def view_of(self, stream: str) -> MemoryView:
        return self.moment.view.whole(stream)

    def between(self, stream: str, start: float, end: float) -> list[Look]:
        looks = {look.time: look for look in self.view_of(stream).looks(start, end)}
        for clip in (stills for name, stills in self.unstored if name == stream):
            stills = [still for still in clip if still.time <= end]
            unseen = [s.time for s in stills if s.time >= start and s.time not in looks]
            if unseen and self.eyes:
                found = self.eyes.subjects(stream, stills, self.concepts, unseen[0])
                looks |= {time: Look(stream, time, clip[0].time, found[time]) for time in unseen}
        namings = self.namings(stream, start, end)
        return [_with_named(looks[time], namings) for time in sorted(looks)]

    def still(self, stream: str, time: float) -> Still | None:
        """The one that a look was taken from."""
        view = self.view_of(stream)
        stills = [Still(*sample) for clip in view.clips(time, time) for sample in view.frames(clip)]
        stills += [still for name, clip in self.unstored if name == stream for still in clip]
        return next((still for still in stills if still.time == time), None)

    def times(self, stream: str, start: float, end: float) -> list[float]:
        """Those of `between`, without the cost."""
        unstored = (s.time for name, stills in self.unstored if name == stream for s in stills)
        stored = self.view_of(stream).look_times(start, end)
        return sorted({*stored, *(time for time in unstored if start <= time <= end)})

    def key(self, stream: str, start: float, end: float) -> Hashable:
        """It changes whenever `between` does."""
        return stream, *self.times(stream, start, end), *self.namings(stream, start, end)

    def namings(self, stream: str, start: float, end: float) -> list[ConceptView]:
        """The views that point at a subject in one of the seconds of a stretch."""
        return [view for view in self._namings[stream] if start <= view.start < end + 1]

    @cached_property
    def _namings(self) -> dict[str, list[ConceptView]]:
        namings = defaultdict(list)
        for view in (view for concept in self.concepts for view in concept.views):
            if view.features is not None and not view.photo:
                namings[view.stream].append(view)
        return namings


def _with_named(look: Look, namings: Sequence[ConceptView]) -> Look:
    """Whoever was named in this second was there, even if the detector missed them."""
    missed = [
        named
        for view in namings
        if 0 <= view.start - look.time < 1 and (named := view.subject)
        if all(named.box.overlap(each.box) <= SAME_BOX for each in look.subjects)
    ]
    return replace(look, subjects=(*look.subjects, *missed)) if missed else look
