"""From any transfer curve and gamut to what an ordinary screen shows. Tags are H.273's numbers.

FFmpeg's scaler can do part of this, but takes seconds to set up for each size, and either clips
highlights or darkens the whole picture.
"""

from collections.abc import Callable
from functools import cache
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from pearl_agent.types import Image

Values = NDArray[np.floating]
Signal = NDArray[np.uint16]
"""Rows, columns and three channels, with 1.0 as `FULL`."""

FULL = 65535
BT709, UNTAGGED, BT2020 = 1, 2, 9
GAMMA_22, SRGB, PQ, HLG = 4, 13, 16, 18
HDR = (PQ, HLG)

_STRIP_PIXELS = 30_000
_WHITE_NITS = 203
"""Where paper white lies in HDR, by BT.2408."""
_KNEE = 0.7
"""The share of white up to which HDR is shown as it is. Highlights share the rest."""

_D65, _ILLUMINANT_C = (0.3127, 0.329), (0.31, 0.316)
_GAMUTS = {
    BT709: ((0.64, 0.33), (0.3, 0.6), (0.15, 0.06), _D65),
    4: ((0.67, 0.33), (0.21, 0.71), (0.14, 0.08), _ILLUMINANT_C),  # NTSC of 1953
    8: ((0.681, 0.319), (0.243, 0.692), (0.145, 0.049), _ILLUMINANT_C),  # Film
    BT2020: ((0.708, 0.292), (0.17, 0.797), (0.131, 0.046), _D65),
    10: ((1.0, 0.0), (0.0, 1.0), (0.0, 0.0), (1 / 3, 1 / 3)),  # XYZ
    11: ((0.68, 0.32), (0.265, 0.69), (0.15, 0.06), (0.314, 0.351)),  # DCI-P3
    12: ((0.68, 0.32), (0.265, 0.69), (0.15, 0.06), _D65),  # Display P3
}
"""Red, green, blue and white. The gamuts of PAL and NTSC video pass for BT.709's, as in players."""
_BRADFORD = np.array(
    [[0.8951, 0.2664, -0.1614], [-0.7502, 1.7135, 0.0367], [0.0389, -0.0685, 1.0296]]
)


def _pq(signal: Values) -> Values:
    root = signal ** (1 / 78.84375)
    share = (np.maximum(root - 0.8359375, 0) / (18.8515625 - 18.6875 * root)) ** (16384 / 2610)
    return share * 10_000 / _WHITE_NITS


def _hlg(signal: Values) -> Values:
    """On a screen of 1,000 nits, with its gamma applied to each channel as in FFmpeg's zscale."""
    upper = (np.exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12
    return np.where(signal <= 0.5, signal**2 / 3, upper) ** 1.2 * 1000 / _WHITE_NITS


_USUAL_CURVES: dict[int, Callable[[Values], Values]] = {
    BT709: lambda signal: signal**2.4,
    GAMMA_22: lambda signal: signal**2.2,
    SRGB: lambda s: np.where(s <= 0.04045, s / 12.92, ((s + 0.055) / 1.055) ** 2.4),
}
"""From signal to light, where white is 1. Players pass these on to the screen as they are."""
_OTHER_CURVES: dict[int, Callable[[Values], Values]] = {
    5: lambda signal: signal**2.8,
    8: lambda signal: signal,
    9: lambda signal: 10 ** (2 * (signal - 1)) * (signal > 0),
    10: lambda signal: 10 ** (2.5 * (signal - 1)) * (signal > 0),
    PQ: _pq,
    17: lambda signal: signal**2.6 * 52.37 / 48,  # Cinema
    HLG: _hlg,
}


def is_usual(transfer: int, primaries: int) -> bool:
    """Whether the signal can go to a screen as it is."""
    return transfer not in _OTHER_CURVES and (primaries == BT709 or primaries not in _GAMUTS)


def glare(light: Values) -> float:
    """How many times brighter than white a picture's brightest tenth is; at least 1."""
    peaks = np.sort(light.max(axis=2), axis=None)
    return max(1.0, float(peaks[len(peaks) * 9 // 10 :].mean()))


def shown(light: Values, transfer: int, primaries: int, glare: float) -> Image:
    """8-bit RGB, from the light of red, green and blue that `curve` gives.

    A glaring picture is dimmed, and its highlights get more room, as in players.
    """
    light = np.asarray(cv2.transform(light, _to_bt709(primaries) / glare**0.5), np.float32)
    np.maximum(light, 0, out=light)
    if transfer in HDR:
        # One gain for a pixel's three channels keeps its hue.
        knee = _KNEE / glare
        peak = np.maximum(np.maximum(light[..., 0], light[..., 1]), light[..., 2])
        over = np.maximum(peak, knee, out=peak) - knee
        gain = (knee + (1 - knee) * over / (over + (1 - knee))) / peak
        light *= cv2.merge([gain] * 3)
    roots = to_signal(np.sqrt(light, out=light))
    return _screen(transfer if transfer in _USUAL_CURVES else BT709).take(roots)


def in_strips(convert: Callable[[NDArray[Any]], Image], picture: NDArray[Any]) -> Image:
    """A strip stays in the processor's cache, which halves the time, and takes little memory."""
    rows = max(1, _STRIP_PIXELS // picture.shape[1])
    return np.vstack([convert(picture[top : top + rows]) for top in range(0, len(picture), rows)])


def to_signal(values: Values) -> Signal:
    """Values outside 0 to 1 are clipped."""
    scaled = cv2.addWeighted(values, FULL, values, 0, 0, dtype=cv2.CV_16U)
    return np.asarray(scaled, np.uint16)


@cache
def curve(transfer: int) -> NDArray[np.float32]:
    """The light for each value of a signal."""
    function = (_USUAL_CURVES | _OTHER_CURVES).get(transfer, _USUAL_CURVES[BT709])
    return function(np.linspace(0, 1, FULL + 1)).astype(np.float32)


@cache
def to_xyz(primaries: int) -> Values:
    """The matrix from the light of red, green and blue. Its middle row is their luminance."""
    points = np.array([(x, y, 1 - x - y) for x, y in _GAMUTS.get(primaries, _GAMUTS[BT709])])
    corners, white = points[:3].T, points[3] / points[3, 1]
    return np.asarray(corners * np.linalg.solve(corners, white))


@cache
def _to_bt709(primaries: int) -> Values:
    """White stays white, whichever white the gamut has."""
    source, target = _BRADFORD @ to_xyz(primaries), _BRADFORD @ to_xyz(BT709)
    return np.linalg.solve(target, source * (target.sum(axis=1) / source.sum(axis=1))[:, None])


@cache
def _screen(transfer: int) -> NDArray[np.uint8]:
    """The level for each square root of light: light itself would be too coarse near black."""
    levels = np.interp(np.linspace(0, 1, FULL + 1) ** 2, curve(transfer), np.arange(FULL + 1))
    return np.rint(levels / 257).astype(np.uint8)
