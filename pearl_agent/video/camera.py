"""A camera by its number. OpenCV knows each system's way of numbering them; FFmpeg does not."""

import logging
import sys
import time
from contextlib import suppress

import cv2
import numpy as np

from pearl_agent.errors import InputError
from pearl_agent.video import microphone
from pearl_agent.video.live import Feed, LiveSource
from pearl_agent.video.live_sound import LiveSound
from pearl_agent.video.source import ArrayPixels

logger = logging.getLogger(__name__)

_MAX_NUMBER = 99
"""OpenCV reads the hundreds as the choice of a driver."""
_PERMISSION_TRIES, _PERMISSION_PAUSE = 10, 2.0


def open_camera(number: int) -> LiveSource:
    if not 0 <= number <= _MAX_NUMBER:
        raise InputError(f"There is no camera {number}. Cameras are numbered from 0.")
    name = f"camera {number}"
    return LiveSource(
        _once_allowed(number),
        lambda: _connect(number),
        name=name,
        location=name,
        fingerprint=name,
        sound=LiveSound(microphone.switch_on),
    )


def _once_allowed(number: int) -> Feed:
    """On macOS the first try only makes the system ask the user, and fails meanwhile."""
    for tried in range(_PERMISSION_TRIES if sys.platform == "darwin" else 0):
        with suppress(InputError):
            return _connect(number)
        if not tried:
            logger.info(
                "Waiting for camera %d. If macOS asks, allow this terminal to use it.", number
            )
        time.sleep(_PERMISSION_PAUSE)
    return _connect(number)


def _connect(number: int) -> Feed:
    # OpenCV would print a warning for each driver that it tries, over the chat screen.
    cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)
    capture = cv2.VideoCapture(number)
    if not capture.isOpened():
        raise InputError(
            f"Cannot open camera {number}. Check that it is plugged in, not in use, "
            "and that this terminal may use it."
        )
    return _feed(capture)


def _feed(capture: cv2.VideoCapture) -> Feed:
    rate = capture.get(cv2.CAP_PROP_FPS)
    try:
        while True:
            arrived, bgr = capture.read()
            if not arrived:
                return
            rgb = np.asarray(cv2.cvtColor(bgr, cv2.COLOR_BGR2RGB), np.uint8)
            yield ArrayPixels(rgb), 1 / (rate if rate > 0 else 30)
    finally:
        capture.release()
