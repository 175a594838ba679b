"""Shots in, stored clips out, for one unbroken stretch of a stream."""

from collections.abc import Sequence

import cv2

from pearl_agent.ingest.shedding import Shedding
from pearl_agent.memory import Clip, Memory, Stream
from pearl_agent.memory.moment import STORED_SIDE, OpenClip, Still
from pearl_agent.perception.motion_recorder import MotionRecorder
from pearl_agent.types import Image
from pearl_agent.video.pictures import encode_jpeg, shrink
from pearl_agent.video.segmenter import Event, Sample, Segmenter
from pearl_agent.video.source import Shot

_COMPARED_SIDE = 96
_NOISE = 8
"""Grey levels by which a cell of a still camera's picture wavers."""


class Recorder:
    """A clip is stored the moment it closes, so a turn sees it before it is embedded."""

    def __init__(
        self,
        memory: Memory,
        stream: Stream,
        start: float,
        boundaries: Sequence[float] | None = None,
        motion: MotionRecorder | None = None,
        shedding: Shedding | None = None,
    ) -> None:
        self._motion, self._shedding = motion, shedding or Shedding()
        self._memory, self._stream = memory, stream
        self._segmenter = Segmenter(start, boundaries)
        self._stills: list[Still] = []
        self._last: tuple[Image, bytes] | None = None
        self.reached = start
        """The end of the last shot pushed."""

    @property
    def open_clip(self) -> OpenClip | None:
        motion = self._motion.pending if self._motion else None
        return OpenClip(tuple(self._stills), motion) if self._stills else None

    @property
    def scene_start(self) -> float:
        return self._segmenter.scene_start

    def push(self, shot: Shot) -> list[Clip]:
        self.reached = max(self.reached, round(shot.time + shot.duration, 6))
        if self._motion:
            self._motion.push(shot)
        return self._store(self._segmenter.push(shot))

    def advance(self, time: float) -> list[Clip]:
        """Let time pass while the last shot stays on screen."""
        return self._store(self._segmenter.advance(time))

    def close(self, end: float) -> list[Clip]:
        return self._store(self._segmenter.close(end))

    def _store(self, events: list[Event]) -> list[Clip]:
        clips = []
        for event in events:
            if isinstance(event, Sample):
                jpeg = self._jpeg(event.shot)
                if not self._shedding.drops(may=any(s.jpeg != jpeg for s in self._stills[-1:])):
                    self._stills.append(Still(event.time, jpeg))
            else:
                # Ctrl-C or a full disk may have cost some events. Their stretch is left as a gap.
                stills, self._stills = [s for s in self._stills if s.time >= event.start], []
                motion = self._motion.take(event.end).to_bytes() if self._motion else None
                if stills:
                    span = event.start, event.end
                    clips.append(self._memory.add_clip(self._stream, *span, stills, motion))
        return clips

    def _jpeg(self, shot: Shot) -> bytes:
        """An unchanged picture gets the same bytes, which the disk and every model then reuse."""
        image = shot.image(STORED_SIDE)
        small = shrink(image, _COMPARED_SIDE)
        last = self._last
        if not last or last[0].shape != small.shape or cv2.absdiff(last[0], small).max() > _NOISE:
            last = self._last = small, encode_jpeg(image)
        return last[1]
