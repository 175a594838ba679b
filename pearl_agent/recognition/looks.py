"""What the detector finds in a stretch: read from memory, or looked at now if it is not there."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from pearl_agent.memory import Clip, Concept, Memory, MemoryView
from pearl_agent.memory.moment import Moment, Still
from pearl_agent.perception.features import Matrix
from pearl_agent.perception.perceiver import SAME_BOX, Perceiver
from pearl_agent.recognition.eyes import Eyes
from pearl_agent.recognition.identity import Look
from pearl_agent.types import Subject

ON_DEMAND = 4
"""Waiting clips that a turn looks at itself. It reports a longer backlog instead of waiting."""


@dataclass(frozen=True)
class Looks:
    moment: Moment
    memory: Memory
    eyes: Eyes | None
    """Without them no model runs, and the frames that are not in memory yet are missed."""

    @cached_property
    def concepts(self) -> list[Concept]:
        return self.moment.view.concepts()

    @cached_property
    def waiting(self) -> list[Clip]:
        """The ended clips that are looked at on demand."""
        return self._backlog[:ON_DEMAND] if self.eyes else []

    @cached_property
    def missing(self) -> Hashable:
        """Says which looks are left out, so that a result is not kept after they have come."""
        return not self.eyes, *(clip.id for clip in self._backlog if clip not in self.waiting)

    @property
    def perceiver(self) -> Perceiver:
        assert self.eyes
        return self.eyes.perceiver

    def vectors(self, stills: Sequence[Still]) -> Matrix:
        assert self.eyes
        return self.eyes.vectors(stills)

    def view_of(self, stream: str) -> MemoryView:
        if stream == self.moment.view.stream.name:
            return self.moment.view
        return self.moment.view.whole(stream)

    def between(self, stream: str, start: float, end: float) -> list[Look]:
        view = self.view_of(stream)
        looks = {
            look.time: Look(look.time, look.clip_start, look.subjects)
            for look in view.looks(start, end)
        }
        clips = [
            [Still(*sample) for sample in view.frames(clip)]
            for clip in self.waiting
            if clip.stream == stream and clip.start <= end and clip.end > start
        ]
        clips += [list(self.moment.current)] if view is self.moment.view else []
        for stills in clips:
            stills = [still for still in stills if still.time <= end]
            unseen = [s.time for s in stills if s.time >= start and s.time not in looks]
            if unseen and self.eyes:
                found = self.eyes.subjects(stream, stills, self.concepts, unseen[0])
                looks |= {time: Look(time, stills[0].time, found[time]) for time in unseen}
        return [self._with_named(stream, looks[time]) for time in sorted(looks)]

    def _with_named(self, stream: str, look: Look) -> Look:
        """Whoever was named in this second was there, even if the detector missed them."""
        missed = [
            Subject(view.box, view.label, 1.0, view.features)
            for concept in self.concepts
            for view in concept.views
            if view.stream == stream and 0 <= view.start - look.time < 1 and not view.photo
            if view.box and view.features is not None
            if all(view.box.overlap(each.box) <= SAME_BOX for each in look.subjects)
        ]
        return replace(look, subjects=[*look.subjects, *missed]) if missed else look

    @cached_property
    def _backlog(self) -> list[Clip]:
        return self.moment.view.unperceived(ON_DEMAND + 1)
