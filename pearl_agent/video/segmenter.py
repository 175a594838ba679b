"""Cutting a stream into clips as it arrives, and sampling each clip once a second."""

import math
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
from scenedetect import ContentDetector, FrameTimecode

from pearl_agent.video.source import Shot

MIN_CLIP_SECONDS = 1.0
MAX_CLIP_SECONDS = 8.0
SAMPLE_SECONDS = 1.0

_THRESHOLD = 27.0
_DETECTION_SIZE = (128, 72)
"""Fixed, since the detector cannot follow a change of size. Its score is a mean over pixels."""
_GLANCE_SIZE = (32, 18)
"""Enough to estimate that mean, and so to rule out most shots at a fraction of the cost."""


@dataclass(frozen=True)
class Sample:
    """The shot that is on screen at `time`, which belongs to the open clip."""

    time: float
    shot: Shot


@dataclass(frozen=True)
class Cut:
    """Closes the clip that holds every sample since the last cut."""

    start: float
    end: float


Event = Sample | Cut


class Segmenter:
    """Turns shots into samples and cuts, in time order, never looking ahead.

    A clip ends at a change of scene, unless it would be under a second long, and at the latest
    after eight seconds. `boundaries`, if given, are the only cuts. One segmenter covers one
    unbroken stretch: at a gap, close it and make another.
    """

    def __init__(self, start: float, boundaries: Sequence[float] | None = None) -> None:
        self.start = start
        """Where the open clip starts."""
        self.scene_start = start
        """Earlier than that, if the clips before it were cut only for their length."""
        self._boundaries = None if boundaries is None else sorted(boundaries)
        self._glance = _Detector(_GLANCE_SIZE, _THRESHOLD / 2)
        self._detector = _Detector(_DETECTION_SIZE, _THRESHOLD)
        self._samples = 0
        self._shown: Shot | None = None

    def push(self, shot: Shot) -> list[Event]:
        """The events up to and including the shot's time. The first shot may precede `start`."""
        self._shown = self._shown or shot
        events = self._until(shot.time, inclusive=False)
        before, self._shown = self._shown, shot
        if self._is_new_scene(before, shot):
            events.append(self._cut(shot.time))
            self.scene_start = shot.time
        return events + self.advance(max(shot.time, self.start))

    def advance(self, time: float) -> list[Event]:
        """The events up to and including `time`, given that no new shot comes by then."""
        return self._until(time, inclusive=True)

    def close(self, end: float) -> list[Event]:
        """The remaining events. No clip is made if `end` is the open clip's start."""
        events = self._until(end, inclusive=False)
        if self._samples and round(end - self.start, 6) > 0:
            events.append(self._cut(end))
        return events

    def _until(self, time: float, *, inclusive: bool) -> list[Event]:
        events: list[Event] = []
        time = round(time, 6)
        while self._shown:
            sample, cut = self._after(self._samples * SAMPLE_SECONDS), self._latest_end()
            due = round(min(sample, cut), 6)
            if due > time or (due == time and not inclusive):
                break
            if cut <= sample:
                events.append(self._cut(cut))
            else:
                events.append(Sample(sample, self._shown))
                self._samples += 1
        return events

    def _after(self, seconds: float) -> float:
        return round(self.start + seconds, 6) if seconds else self.start

    def _latest_end(self) -> float:
        if self._boundaries is None:
            return self._after(MAX_CLIP_SECONDS)
        following = bisect_right(self._boundaries, self.start)
        return self._boundaries[following] if following < len(self._boundaries) else math.inf

    def _cut(self, time: float) -> Cut:
        cut = Cut(self.start, time)
        self.start, self._samples = time, 0
        return cut

    def _is_new_scene(self, before: Shot, shot: Shot) -> bool:
        return (
            self._boundaries is None
            and shot.time >= self._after(MIN_CLIP_SECONDS)
            and self._glance.differ(before, shot)
            and self._detector.differ(before, shot)
        )


class _Detector:
    """PySceneDetect's content detector at one size, which need not be shown every shot."""

    def __init__(self, size: tuple[int, int], threshold: float) -> None:
        self._size = size
        # The detector's own length filter does not know about the cuts made at eight seconds.
        self._content = ContentDetector(threshold=threshold, min_scene_len=0)
        self._last: Shot | None = None

    def differ(self, before: Shot, shot: Shot) -> bool:
        if self._last is not before:
            self._show(before)
        return self._show(shot)

    def _show(self, shot: Shot) -> bool:
        self._last = shot
        bgr = cv2.cvtColor(shot.thumbnail(*self._size), cv2.COLOR_RGB2BGR)
        return bool(self._content.process_frame(FrameTimecode(float(shot.time), 30.0), bgr))
