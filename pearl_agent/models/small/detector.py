"""OWL-ViT: boxes for whatever can be put into words."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pearl_agent.models.sharing import remembering
from pearl_agent.models.small.networks import load_networks
from pearl_agent.models.small.pixels import fingerprint, resize
from pearl_agent.types import Image

NAME = "google/owlvit-base-patch32"
SIDE = 448
"""A third of the cost of the size that the model was trained at."""
_TRAINED_SIDE = 768
_KEPT = 64

Matrix = NDArray[np.float32]


class _Proposals(NamedTuple):
    boxes: Matrix
    directions: Matrix
    shifts: Matrix
    scales: Matrix


class Detector:
    """Proposes a fixed number of boxes per picture, and scores each against any nouns."""

    def __init__(self, device: str) -> None:
        self._networks = load_networks("detector", NAME, device)
        # Looking for other nouns in a recent picture then costs next to nothing.
        self._propose = remembering(self._run_pictures, _KEPT, fingerprint)
        self._read = remembering(self._run_words, _KEPT)

    def detect(self, image: Image, nouns: Sequence[str]) -> tuple[Matrix, Matrix]:
        """Boxes as rows of `Box` fields, and each box's score from 0 to 1 for each noun."""
        boxes, directions, shifts, scales = self._propose(image)
        return boxes, _sigmoid((directions @ self._read(tuple(nouns)).T + shifts) * scales)

    def _run_pictures(self, image: Image) -> _Proposals:
        ((offsets, directions, shifts, scales),) = self._networks.pictures([resize(image, SIDE)])
        centres, sizes = np.hsplit(_sigmoid(offsets + _box_prior(math.isqrt(len(offsets)))), 2)
        boxes = np.hstack([centres - sizes / 2, centres + sizes / 2]).clip(0, 1)
        return _Proposals(boxes, _unit(directions), shifts, scales)

    def _run_words(self, nouns: tuple[str, ...]) -> Matrix:
        return _unit(self._networks.read([f"a photo of a {noun}" for noun in nouns]))


def _box_prior(cells: int) -> Matrix:
    """The box that each patch starts from, as logits of centre and size.

    On a smaller grid the library's own prior makes boxes too large and shifts them down and right.
    The model judges size partly from pixels and partly from positions, hence the geometric mean.
    """
    trained_cells = cells * _TRAINED_SIDE / SIDE
    steps = (np.arange(cells) + 0.5) / cells + 0.5 / trained_cells
    x, y = np.meshgrid(steps, steps)
    size = np.full_like(x, (cells * trained_cells) ** -0.5)
    prior = np.stack([x, y, size, size], axis=-1).reshape(-1, 4).clip(1e-4, 1 - 1e-4)
    return np.asarray(np.log(prior / (1 - prior)), np.float32)


def _sigmoid(logits: Matrix) -> Matrix:
    return np.asarray(np.exp(-np.logaddexp(0, -logits)), np.float32)


def _unit(rows: Matrix) -> Matrix:
    return np.asarray(rows / (np.linalg.norm(rows, axis=-1, keepdims=True) + 1e-6), np.float32)
