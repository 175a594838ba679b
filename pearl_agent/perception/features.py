"""A subject's feature vector: its form and colours, and what to allow for when comparing them."""

import cv2
import numpy as np
from numpy.typing import NDArray

from pearl_agent.types import Image, Vector

Matrix = NDArray[np.float32]

_LIGHTNESS = (20, 90, 160, 230)
_CHROMA = (88, 113, 128, 143, 168)
"""Histogram bin centres in OpenCV's 8-bit Lab, close together near grey (128)."""
_BINS = len(_LIGHTNESS) * len(_CHROMA) ** 2
_BANDS = 3
"""Colours are counted apart for top, middle and bottom: hair, shirt and trousers."""
_SIDE = 60

_PARTS = 4
"""Form, colours, setting and kind, each of unit length before they are joined."""
_KIND = slice(-2, None)
_SETTING = slice(_KIND.start - _BINS, _KIND.start)
_COLOURS = slice(_SETTING.start - _BANDS * _BINS, _SETTING.start)
_FORM = slice(0, _COLOURS.start)

_COLOUR_SHARE = 0.25
_UNRELATED_SETTINGS = 0.7
_BAR = (0.57, 0.65)
_PERSON_BAR = (0.64, 0.83)
"""How alike two crops must be to match: in unrelated settings, and in the same one."""
_GREY_BAR, _GREY_PERSON_BAR = 0.65, 0.8
"""The same by form alone, between a grey picture and one in colour."""
_ALL_GREY = 0.98
"""The share of a picture that has no hue. Dull scenes in colour stay well below it."""


def describe(patches: Matrix, crop: Image, picture: Image, *, is_person: bool) -> Vector:
    """The features of `crop`, a part of `picture`, given its grid of patch features."""
    mask = _foreground(patches)
    form = np.tensordot(mask, patches, axes=2)
    weights = cv2.resize(mask, (_SIDE, _SIDE), interpolation=cv2.INTER_NEAREST).astype(np.float32)
    colours = _histogram(crop, weights, _BANDS)
    setting = _histogram(picture, np.ones_like(weights), 1)
    kind = np.array([is_person, not is_person], np.float32)
    return _unit(np.concatenate([_unit(form), _unit(colours), _unit(setting), kind]))


def resemblance(first: Matrix, second: Matrix) -> Matrix:
    """For each pair of rows: 1 if identical, above 0 if they seem to be one subject, at least -1.

    No single bar will do. Two strangers under one lamp are more alike than one subject by day and
    by night, and any two people are more alike than a cat and a dog.
    """

    def cosine(part: slice) -> Matrix:
        return _PARTS * (first[:, part] @ second[:, part].T)

    form = cosine(_FORM)
    likeness = (1 - _COLOUR_SHARE) * form + _COLOUR_SHARE * cosine(_COLOURS)
    setting, ends = cosine(_SETTING), (_UNRELATED_SETTINGS, 1)
    people = np.outer(first[:, _KIND.start], second[:, _KIND.start]) > 0
    bar = np.where(people, np.interp(setting, ends, _PERSON_BAR), np.interp(setting, ends, _BAR))
    is_mixed = is_grey(first)[:, None] != is_grey(second)
    likeness = np.where(is_mixed, form, likeness)
    bar = np.where(is_mixed, np.where(people, _GREY_PERSON_BAR, _GREY_BAR), bar)
    return np.asarray(np.maximum((likeness - bar) / (1 - bar), -1), np.float32)


def is_grey(features: Matrix) -> NDArray[np.bool_]:
    """For each row, whether it and its picture have no colour, as under a camera's night vision."""

    def hueless(part: slice) -> NDArray[np.bool_]:
        hues = len(_CHROMA) ** 2
        return np.asarray(
            _PARTS * (features[:, part][:, hues // 2 :: hues] ** 2).sum(1) > _ALL_GREY
        )

    return hueless(_SETTING) & hueless(_COLOURS)


def _foreground(patches: Matrix) -> Matrix:
    """Weights from 0 to 1: patches like those in the middle of a box belong to its subject."""
    cells = len(patches)
    flat = _unit(patches.reshape(cells * cells, -1))
    flat = _unit(flat - flat.mean(axis=0))
    affinity = np.exp(5 * flat @ flat.T)
    affinity /= affinity.sum(axis=1, keepdims=True)
    offsets = (np.arange(cells) + 0.5) / cells - 0.5
    middle = np.exp(-((offsets[None] / 0.2) ** 2 + (offsets[:, None] / 0.3) ** 2) / 2)
    spread = affinity @ (affinity @ middle.ravel())
    spread = (spread - spread.min()) / max(np.ptp(spread), 1e-9)
    return np.asarray(np.interp(spread, (0.25, 0.65), (0.01, 1)), np.float32).reshape(cells, cells)


def _histogram(image: Image, weights: NDArray[np.floating], bands: int) -> Matrix:
    """Square roots of soft colour counts, so that a dot product is their overlap."""
    small = cv2.resize(image, (_SIDE, _SIDE), interpolation=cv2.INTER_AREA)
    lightness, green_red, blue_yellow = cv2.split(cv2.cvtColor(small, cv2.COLOR_RGB2LAB))
    shades = _shares(lightness, _LIGHTNESS) * weights[..., None]
    hues = _shares(green_red, _CHROMA)[..., None] * _shares(blue_yellow, _CHROMA)[..., None, :]
    pixels = _SIDE * _SIDE // bands
    counts = shades.reshape(bands, pixels, -1).mT @ hues.reshape(bands, pixels, -1)
    return np.asarray(np.sqrt(counts).ravel(), np.float32)


def _shares(values: NDArray[np.generic], centres: tuple[int, ...]) -> Matrix:
    """Each value divided between the two nearest centres."""
    table = [np.interp(np.arange(256), centres, row) for row in np.eye(len(centres))]
    return np.array(table, np.float32).T[values.astype(np.uint8)]


def _unit(vectors: Matrix) -> Matrix:
    lengths = np.linalg.norm(vectors, axis=-1, keepdims=True)
    return np.asarray(vectors / np.maximum(lengths, 1e-9), np.float32)
