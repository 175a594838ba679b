"""What a frame's three channels mean, and decoding the kinds that FFmpeg's scaler does not."""

from dataclasses import dataclass
from functools import cache

import av
import cv2
import numpy as np

from pearl_agent.types import Image
from pearl_agent.video import light
from pearl_agent.video.light import BT709, BT2020, FULL, HLG, PQ, UNTAGGED, Signal, Values

RGB, BT601 = 0, 6
_YCGCO, _BT2020_CONSTANT, _YDZDX, _DERIVED, _DERIVED_CONSTANT, _ICTCP = 8, 10, 11, 12, 13, 14
_LUMA = {
    BT709: (0.2126, 0.0722),
    4: (0.3, 0.11),
    5: (0.299, 0.114),
    BT601: (0.299, 0.114),
    7: (0.212, 0.087),
    BT2020: (0.2627, 0.0593),
}
"""The shares of red and blue, for the matrices that the scaler knows."""
_FULL_RANGE = 2

# From BT.2100, in 4096ths.
_RGB_TO_LMS = np.array([[1688, 2146, 262], [683, 2951, 462], [99, 309, 3688]]) / 4096
_LMS_TO_ICTCP = {
    PQ: np.array([[2048, 2048, 0], [6610, -13613, 7003], [17933, -17390, -543]]) / 4096,
    HLG: np.array([[2048, 2048, 0], [3625, -7465, 3840], [9500, -9212, -288]]) / 4096,
}


@dataclass(frozen=True)
class Colour:
    """A frame's tags, by H.273's numbers, with a player's guess at any that is missing."""

    matrix: int
    transfer: int
    primaries: int
    full_range: bool

    @classmethod
    def of(cls, frame: av.VideoFrame) -> "Colour":
        matrix, transfer, primaries = frame.colorspace, frame.color_trc, frame.color_primaries
        layout = frame.format
        if layout.name.startswith("xyz"):
            return cls(RGB, BT709, BT709, True)  # The scaler converts this one in full.
        is_hdr = transfer in light.HDR
        if layout.is_rgb or layout.has_palette:
            matrix = RGB
        elif not (matrix in _LUMA or _YCGCO <= matrix <= _ICTCP):
            is_hd = frame.width >= 1280 or frame.height > 576
            matrix = BT2020 if is_hdr else BT709 if is_hd else BT601
        if is_hdr and primaries == UNTAGGED:
            primaries = BT2020
        is_full = frame.color_range == _FULL_RANGE or layout.name.startswith(("yuvj", "gray", "ya"))
        return cls(matrix, transfer, primaries, is_full or matrix == RGB)

    @property
    def is_ordinary(self) -> bool:
        """Whether the scaler alone gives the right picture."""
        is_known = self.matrix == RGB or self.matrix in _LUMA
        return is_known and light.is_usual(self.transfer, self.primaries)

    def shown(self, channels: Signal, glare: float) -> Image:
        """8-bit RGB, from the stored channels as they are but for being widened to 16 bits."""
        needs_light = self.matrix in (_BT2020_CONSTANT, _DERIVED_CONSTANT, _ICTCP)
        if needs_light or not light.is_usual(self.transfer, self.primaries):
            return light.shown(self.light_of(channels), self.transfer, self.primaries, glare)
        signal = cv2.transform(channels, _decoding(self))
        return np.asarray(cv2.convertScaleAbs(signal, alpha=255 / FULL), np.uint8)

    def light_of(self, channels: Signal) -> Values:
        if self.matrix in (_BT2020_CONSTANT, _DERIVED_CONSTANT):
            return self._constant_luminance(channels)
        if self.matrix != RGB:
            channels = np.asarray(cv2.transform(channels, _decoding(self)), np.uint16)
        linear = light.curve(self.transfer).take(channels)
        if self.matrix == _ICTCP:
            return np.asarray(cv2.transform(linear, np.linalg.inv(_RGB_TO_LMS)), np.float32)
        return linear

    def _constant_luminance(self, channels: Signal) -> Values:
        """The light before the camera, which is what FFmpeg's zscale shows for these matrices."""
        red, blue = _shares(self)
        curve = light.curve(self.transfer) if self.transfer in light.HDR else _camera_curve()
        steps = np.linspace(0, 1, FULL + 1)
        levels = np.asarray(cv2.transform(channels.astype(np.float32), _levels(self)), np.float32)
        luma, *differences = np.moveaxis(levels, 2, 0)
        known = []
        for difference, share in zip(differences, (blue, red), strict=True):
            below, own = np.interp([(1 - share) * curve[-1], share * curve[-1]], curve, steps)
            known.append(luma + 2 * difference * np.where(difference <= 0, below, 1 - own))
        b, r, y = (curve.take(light.to_signal(each)) for each in (*known, luma))
        return np.dstack([r, (y - red * r - blue * b) / (1 - red - blue), b]).astype(np.float32)


def _levels(colour: Colour) -> Values:
    """The affine map to luma from 0 to 1, and to differences from -0.5 to 0.5."""
    chroma = 219 if colour.matrix == _YCGCO else 224
    black, spans = (0, [FULL / 256] * 3) if colour.full_range else (16, [219, chroma, chroma])
    affine = np.column_stack([np.eye(3) / 256, [-black, -128, -128]])
    return np.asarray(affine / np.array(spans)[:, None])


def _shares(colour: Colour) -> tuple[float, float]:
    if colour.matrix in (_DERIVED, _DERIVED_CONSTANT):
        red, _, blue = light.to_xyz(colour.primaries)[1]
        return red, blue
    return _LUMA.get(colour.matrix, _LUMA[BT2020])


@cache
def _decoding(colour: Colour) -> Values:
    if colour.matrix == _YCGCO:
        coding = np.array([[1, 2, 1], [-1, 2, -1], [2, 0, -2]]) / 4
    elif colour.matrix == _YDZDX:
        coding = np.array([[0, 2, 0], [0, -1, 0.986566], [1, -0.991902, 0]]) / 2
    elif colour.matrix == _ICTCP:
        coding = _LMS_TO_ICTCP.get(colour.transfer, _LMS_TO_ICTCP[PQ])
    else:
        red, blue = _shares(colour)
        luma = np.array([red, 1 - red - blue, blue])
        differences = (np.eye(3)[[2, 0]] - luma) / [[2 - 2 * blue], [2 - 2 * red]]
        coding = np.vstack([luma, differences])
    return np.linalg.solve(coding, _levels(colour)) * FULL


@cache
def _camera_curve() -> Values:
    """The light before a BT.709 or BT.2020 camera, for each value of its signal."""
    signal = np.linspace(0, 1, FULL + 1)
    return np.where(signal < 0.08124, signal / 4.5, ((signal + 0.0993) / 1.0993) ** (1 / 0.45))
