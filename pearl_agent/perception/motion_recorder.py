"""Measuring motion by optical flow, about ten times a second, as frames arrive."""

import math

import cv2
import numpy as np
from cv2.typing import MatLike

from pearl_agent.perception.motion import POINTS, STEP, Motion
from pearl_agent.video.source import Shot

_RATE = 10
_SIDE = 256
_MAX_STEP_SECONDS = 0.6
"""Frames further apart, as across a gap, are not compared."""
_NOISE_LEVELS = 12
"""Grey levels by which a pixel may change without anything having moved."""
_NOISE_DISTANCE = 0.5
"""Pixels of flow that compression and flicker cause."""
_MIN_PIXELS = 12
_CUT_SHARE = 0.5
"""If more of the picture changes than this, camera movement aside, it is another scene."""


class MotionRecorder:
    """Push every shot, in order. What is recorded up to a time depends on no later shot."""

    def __init__(self) -> None:
        # Sparser patches or fewer iterations save time, but make unlike moves pass for each other.
        self._flow = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_FAST)
        self._flow.setFinestScale(1)
        self._flow.setVariationalRefinementIterations(0)
        self._previous: MatLike | None = None
        self._time = -1.0
        self._motion = Motion()

    @property
    def pending(self) -> Motion:
        """What has not been taken yet. Any thread may read this."""
        return self._motion

    def push(self, shot: Shot) -> None:
        time = shot.time
        if math.floor(time * _RATE + 1e-3) <= math.floor(self._time * _RATE + 1e-3):
            return
        grey = shot.grey(_SIDE)
        steps, before = self._motion.steps, self._previous
        follows = time - self._time <= _MAX_STEP_SECONDS
        if before is not None and follows and before.shape == grey.shape:
            steps = np.concatenate([steps, self._measure(time, before, grey)])
        self._previous, self._time, self._motion = grey, time, Motion(steps, time)

    def take(self, end: float) -> Motion:
        """Hand over and forget the motion up to `end`, as when a clip closes there."""
        motion = self._motion
        self._motion = Motion(motion.between(end, math.inf).steps, motion.end)
        return motion.between(-math.inf, end)

    def _measure(self, time: float, before: MatLike, after: MatLike) -> np.ndarray:
        """One step, or none if nothing moved."""
        nothing = np.empty(0, STEP)
        height, width = after.shape
        changed = _changed(before, after)
        if np.count_nonzero(changed) < _MIN_PIXELS or min(height, width) < 32:
            return nothing
        flow = self._flow.calc(before, after, None)  # type: ignore[call-overload]
        camera = np.median(flow[::8, ::8].reshape(-1, 2), axis=0)
        if np.hypot(*camera) > _NOISE_DISTANCE / 2:
            shift = np.column_stack([np.eye(2), -camera])
            steadied = cv2.warpAffine(
                after, shift, (width, height), before.copy(), borderMode=cv2.BORDER_TRANSPARENT
            )
            changed &= _changed(before, steadied)
        pixels = np.flatnonzero(changed)
        if len(pixels) > _CUT_SHARE * changed.size:
            return nothing

        moves = flow.view(np.complex64).take(pixels) - complex(*camera)
        distance = np.abs(moves)
        moving = distance > _NOISE_DISTANCE
        if np.count_nonzero(moving) < _MIN_PIXELS:
            return nothing
        shares = np.cumsum(distance * moving)
        drawn = np.searchsorted(shares, (np.arange(POINTS) + 0.5) / POINTS * shares[-1])
        step = np.zeros(1, STEP)
        step["time"], step["energy"], step["aspect"] = time, shares[-1] / height**3, width / height
        y, x = np.divmod(pixels[drawn], width)
        step["x"], step["y"] = x * 256 // width, y * 256 // height
        step["heading"] = np.rint(np.angle(moves[drawn]) * 128 / np.pi) % 256
        step["distance"] = np.clip(np.rint(distance[drawn] * 1024 / height), 1, 255)
        return step


def _changed(before: MatLike, after: MatLike) -> np.ndarray:
    return np.asarray(cv2.absdiff(before, after)) > _NOISE_LEVELS
