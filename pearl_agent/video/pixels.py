"""From a decoder's frame to an upright RGB picture with square pixels."""

import threading
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import Any

import av
import cv2
import numpy as np
from av.video.reformatter import Colorspace, Interpolation, VideoReformatter
from numpy.typing import NDArray

from pearl_agent.errors import InputError
from pearl_agent.types import Image
from pearl_agent.video import light
from pearl_agent.video.colour import RGB, Colour
from pearl_agent.video.light import Signal
from pearl_agent.video.pictures import fitted

MAX_FRAME_SIDE = 8192
"""The longest side of a video frame, in pixels: 8K fits."""
FULL_HD = 1920 * 1080
"""Pixels that one core decodes in good time."""

_GLARE_SIZE = (64, 36)
_SCALER_MATRICES = {
    1: Colorspace.ITU709,
    4: Colorspace.FCC,
    5: Colorspace.ITU601,
    6: Colorspace.ITU601,
    7: Colorspace.SMPTE240M,
    9: Colorspace.BT2020,
}


def check_frame_size(width: int, height: int, label: str) -> None:
    if max(width, height) > MAX_FRAME_SIDE:
        raise InputError(
            f"{label} has frames of {width}x{height}, over the limit of {MAX_FRAME_SIDE} pixels "
            "a side. Scale it down."
        )


@dataclass(frozen=True)
class Geometry:
    """How stored pixels are to be shown: stretched, then transposed, then flipped."""

    pixel_aspect: float = 1.0
    transposed: bool = False
    x_step: int = 1
    y_step: int = 1

    @classmethod
    def of(cls, stream: av.VideoStream | None, frame: av.VideoFrame) -> "Geometry":
        aspect = float((stream and stream.sample_aspect_ratio) or 1)
        matrix = frame.side_data.get("DISPLAYMATRIX")
        if matrix is None:
            return cls(aspect)
        # The matrix shows (x, y) at (ax + cy, bx + dy). `frame.rotation` would miss mirroring.
        a, b, _, c, d = np.frombuffer(bytes(matrix), np.int32)[:5].tolist()
        transposed = abs(b) > abs(a)
        x, y = (c, b) if transposed else (a, d)
        return cls(aspect, transposed, -1 if x < 0 else 1, -1 if y < 0 else 1)


class DecodedPixels:
    def __init__(self, frame: av.VideoFrame, geometry: Geometry) -> None:
        self._frame = frame
        self._geometry = geometry
        self._glare: float | None = None
        # PyAV edits a frame's colour tags while it converts the frame.
        self._lock = threading.Lock()

    def image(self, max_side: int) -> Image:
        return self._upright(max_side, "rgb24")

    def grey(self, max_side: int) -> Image:
        return self._upright(max_side, "gray")

    def thumbnail(self, width: int, height: int) -> Image:
        return self._convert(width, height, "rgb24", Interpolation.FAST_BILINEAR)

    def _upright(self, max_side: int, layout: str) -> Image:
        frame, geometry = self._frame, self._geometry
        width, height = fitted(frame.width * geometry.pixel_aspect, frame.height, max_side)
        image = self._convert(width, height, layout, Interpolation.AREA)
        if geometry.transposed:
            image = image.swapaxes(0, 1)
        return np.ascontiguousarray(image[:: geometry.y_step, :: geometry.x_step])

    def _convert(self, width: int, height: int, layout: str, method: Interpolation) -> Image:
        with self._lock:
            colour = Colour.of(self._frame)
            if colour.is_ordinary:
                matrix = None if colour.matrix == RGB else _SCALER_MATRICES[colour.matrix]
                return np.asarray(self._scaled(width, height, layout, method, matrix), np.uint8)
            channels = self._channels(colour, width, height, method)
            if colour.transfer in light.HDR and self._glare is None:
                # At one size for all, so that every copy of a frame is equally bright.
                sample = self._channels(colour, *_GLARE_SIZE, Interpolation.POINT)
                self._glare = light.glare(colour.light_of(sample))
        image = light.in_strips(partial(colour.shown, glare=self._glare or 1.0), channels)
        if layout == "gray":
            return np.asarray(cv2.cvtColor(image, cv2.COLOR_RGB2GRAY), np.uint8)
        return image

    def _channels(self, colour: Colour, width: int, height: int, method: Interpolation) -> Signal:
        """Shrunk but not converted, since converting them costs by the pixel."""
        if colour.matrix == RGB:
            return self._scaled(width, height, "rgb48le", method, None)
        # With one matrix on both sides, the scaler leaves the channels as they are.
        planes = self._scaled(width, height, "yuv444p16le", method, Colorspace.ITU709)
        return np.ascontiguousarray(planes)

    def _scaled(
        self, width: int, height: int, layout: str, method: Interpolation, matrix: Colorspace | None
    ) -> NDArray[Any]:
        scaler = _SCALERS.get(width, height, layout, method)
        return scaler.reformat(
            self._frame, width, height, layout, matrix, matrix, interpolation=method, threads=1
        ).to_ndarray()


class _Scalers(threading.local):
    """Setting a scaler up costs more than using it, and threads cannot share one."""

    def __init__(self) -> None:
        self.get = lru_cache(maxsize=8)(lambda *settings: VideoReformatter())


_SCALERS = _Scalers()
