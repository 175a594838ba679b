"""Where playback is. Moving it forward records whatever is not in memory yet."""

import math
import threading
from collections.abc import Callable, Generator
from contextlib import closing
from dataclasses import replace
from datetime import datetime

from pearl_agent.errors import InputError
from pearl_agent.ingest.recorder import Recorder
from pearl_agent.ingest.shedding import Shedding
from pearl_agent.memory import Clip, Memory, Stream
from pearl_agent.memory.moment import STORED_SIDE, Moment, Still
from pearl_agent.times import gaps_between
from pearl_agent.types import Image
from pearl_agent.video.live import LiveSource
from pearl_agent.video.pictures import encode_jpeg
from pearl_agent.video.segmenter import MAX_CLIP_SECONDS
from pearl_agent.video.source import Shot, Source

_EPSILON = 1e-6
_WORTH_SEEKING = 10.0
"""Seconds of stored footage from which a seek is quicker than decoding through."""
_PLAYED_THROUGH = 6.0
"""Seconds of new footage that a jump records on its way, so as not to cut a clip short."""

Span = tuple[float, float]


class Playhead:
    """One thread moves it; any thread may take a `moment` or read `shot`.

    It records only beyond the frontier, the end of all that is stored. What a jump leaves out
    before the frontier is listed in `gaps` for `backfill`, so no stretch is recorded twice.
    """

    def __init__(
        self,
        source: Source | None,
        memory: Memory,
        stream: Stream,
        new_recorder: Callable[[float], Recorder],
        shedding: Shedding | None = None,
    ) -> None:
        self._source, self._memory, self.stream = source, memory, stream
        self._new_recorder, self._shedding = new_recorder, shedding or Shedding()
        covered = memory.covered(stream)
        self._frontier = covered[-1][1] if covered else 0.0
        self.gaps: list[Span] = gaps_between(covered) if source and not source.live else []
        self.time = 0.0 if source and not source.live else self._frontier
        self.shot: Shot | None = None
        """The frame on screen."""
        self.ended = False
        self._shots: Generator[Shot] | None = None
        self._ahead: Shot | None = None
        self._recorder: Recorder | None = None
        self._lock = threading.RLock()

    @property
    def sampled(self) -> float:
        """Changes whenever another sample may have come into view."""
        stills = self._open_stills()
        return stills[-1].time if stills else math.floor(self.time)

    @property
    def scene_start(self) -> float:
        """Where the scene that is being recorded began, if there is one."""
        recorder = self._recorder
        return recorder.scene_start if recorder else 0.0

    @property
    def end(self) -> float:
        """Where the picture ended, if it has."""
        if not self.ended:
            return math.inf
        return round(self.shot.time + self.shot.duration, 6) if self.shot else self._frontier

    @property
    def is_recording(self) -> bool:
        return self._recorder is not None

    def _open_stills(self) -> tuple[Still, ...]:
        recorder = self._recorder
        return clip.stills if recorder and (clip := recorder.open_clip) else ()

    def moment(self, at: float | None = None) -> Moment:
        """Now, or else as memory has it for a time."""
        with self._lock:
            view = self._memory.view(self.stream, self.time if at is None else at)
            shot = self.shot if view.time == self.time else None
            open_clip = self._recorder.open_clip if self._recorder else None
        open_clip = open_clip and open_clip.until(view.time)
        idle = self._idle(view.time) if at is None else 0.0
        if not shot:
            return Moment(view, None, open_clip, idle)
        if open_clip and open_clip.stills[-1].time >= shot.time:
            return Moment(view, open_clip.stills[-1], open_clip, idle)
        newest = Still(shot.time, encode_jpeg(shot.image(STORED_SIDE)))
        return Moment(view, newest, open_clip, idle)

    def _idle(self, time: float) -> float:
        """For how long a camera has sent nothing."""
        is_up = isinstance(self._source, LiveSource) and self._source.connected and self.shot
        if is_up or self.stream.epoch is None:
            return 0.0
        return max(0.0, datetime.now().timestamp() - self.stream.epoch - time)

    def advance(self, time: float, *, may_skip: bool = True) -> Generator[list[Clip]]:
        """Play up to `time`. Yields after every shot, with the clips that it closed."""
        if self._source is None:
            raise InputError("There is no video to play. Open one, or push frames.")
        stored_until = min(time, self._frontier)
        if (
            may_skip
            and not self._source.live
            and not self._recorder
            and stored_until - self.time > _WORTH_SEEKING
        ):
            # A moment earlier, so that there is a frame to show at the very end.
            yield self.seek(stored_until - 0.5)
        while not self.ended:
            self._shots = self._shots or self._source.shots(min(self.time, self._frontier))
            shot = self._ahead or next(self._shots, None)
            self._ahead = None
            if shot is None:
                self.ended = True
                yield self.stop()
            elif self.shot and shot.time > time + _EPSILON and not self._source.live:
                self._ahead = shot
                break
            else:
                yield self.push(shot)
                if self._source.live and shot.time >= time:
                    return
        with self._lock:
            end = self.shot.time + self.shot.duration if self.shot else self._frontier
            self.time = max(self.time, time if math.isfinite(time) else end)
            clips = self._recorder.advance(self.time) if self._recorder else []
        yield clips

    def push(self, shot: Shot) -> list[Clip]:
        with self._lock:
            is_swamped = self._shedding.is_swamped()
            clips = self.stop(shot.time) if shot.after_gap or is_swamped else []
            is_new = shot.time + shot.duration > self._frontier + 1e-3
            if is_new and not (self._recorder or is_swamped):
                is_file = self._source is not None and not self._source.live
                self._recorder = self._new_recorder(
                    self._frontier if is_file else max(self._frontier, shot.time)
                )
            if self._recorder:
                clips += self._recorder.push(shot)
            self.shot, self.time = shot, max(self.time, shot.time)
        return clips

    def push_image(self, image: Image, time: float) -> list[Clip]:
        if self._source:
            raise InputError("This assistant has a source. Make one without to push frames.")
        if image.ndim != 3 or image.shape[2] != 3 or image.dtype != "uint8" or not image.size:
            raise InputError("A frame must be a height x width x 3 array of uint8, in RGB order.")
        if not (self.shot.time < time if self.shot else self._frontier <= time + 0.1) or math.isinf(
            time
        ):
            raise InputError(
                f"Times must rise: this stream has reached {self.time:g} s, not {time}."
            )
        is_gap = self.shot is not None and time - self.shot.time > MAX_CLIP_SECONDS
        return self.push(replace(Shot.from_image(time, image.copy()), after_gap=is_gap))

    def seek(self, time: float) -> list[Clip]:
        if self._source is None or self._source.live:
            raise InputError("Only a video file can be wound forward or back.")
        if duration := self._source.duration:
            time = min(time, duration - 0.1)
        with self._lock:
            if self._recorder and 0 <= time - self.time <= _PLAYED_THROUGH:
                self.time = time
                return []
            clips = self.stop()
            self._close_shots()
            self.time, self.shot, self.ended = max(0.0, time), None, False
            if self.time > self._frontier + _PLAYED_THROUGH:
                self.gaps.append((self._frontier, self.time))
                self._frontier = self.time
        return clips

    def stop(self, latest: float = math.inf) -> list[Clip]:
        """Close the open clip. Recording resumes where it ends."""
        with self._lock:
            recorder, self._recorder = self._recorder, None
            if not recorder:
                return []
            self._frontier = min(recorder.reached, latest)
            return recorder.close(self._frontier)

    def backfill(self, span: Span) -> Generator[list[Clip]]:
        """Record one of the `gaps` from a reader of its own. Yields as `advance` does."""
        assert self._source is not None
        start, end = span
        recorder = self._new_recorder(start)
        with closing(self._source.shots(start)) as shots:
            for shot in shots:
                if shot.time >= end - _EPSILON:
                    break
                yield recorder.push(shot)
        yield recorder.close(min(end, recorder.reached))

    def close(self) -> None:
        try:
            self.stop()
        finally:
            if self._source:
                self._source.close()
            self._close_shots()

    def _close_shots(self) -> None:
        shots, self._shots, self._ahead = self._shots, None, None
        if shots:
            shots.close()
