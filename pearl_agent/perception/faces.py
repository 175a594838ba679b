"""The face of a person who has been found, and how alike two faces are."""

from collections.abc import Sequence

import cv2
import numpy as np
from scipy.spatial.distance import cdist

from pearl_agent.models.interface import FaceReader
from pearl_agent.perception.features import Matrix
from pearl_agent.types import Box, Face, Image

GOOD_FACE = 0.5
"""The quality from which a face is trusted over anything else."""

_CLOSE = 0.4
"""The share of a picture's shorter side that a face takes up in a close-up."""
_BORDER = 30
"""Pixels added around a close-up, since a face that touches the edge is found poorly."""
_USELESS, _SMALLEST, _AMPLE = 20, 28, 48
"""Widths of a face in pixels. Below `_AMPLE` it says less and less about whose it is."""
_WIDEST = 400
"""The width at which a crop is searched, at most. A whole figure's face is a fifth as wide."""
_MARGIN = 0.1
_TALLEST = 1.5
"""Only the top of a tall box is searched: this many widths of it."""
_HEAD = 0.65
"""Nobody's own face lies further down their box than this."""


def face_in(reader: FaceReader, image: Image, person: Box) -> Face | None:
    """None also if there are two, since it could be either."""
    whole = person.grown(_MARGIN).crop(image)
    crop = whole[: round(_TALLEST * whole.shape[1])]
    height, width = crop.shape[:2]
    if min(height, width) < _SMALLEST:
        return None
    found = _faces(reader, crop, min(reader.smallest / _SMALLEST, _WIDEST / width))
    heads = [face for box, face in found if box.centre[1] * height < _HEAD * len(whole)]
    return heads[0] if len(heads) == 1 else None


def close_ups(reader: FaceReader, image: Image) -> list[tuple[Box, Face]]:
    """Heads that fill much of a picture. With no body to them, a detector finds no person."""
    scale = reader.smallest / _CLOSE / min(image.shape[:2])
    if scale * max(image.shape[:2]) > 2 * _WIDEST:
        return []
    # Nothing but the face says who a head is, so it counts in full once it is found at all.
    return [
        (box.grown(0.5), face._replace(quality=1.0))
        for box, face in _faces(reader, image, scale, _BORDER)
        if face.quality > GOOD_FACE / 2
    ]


def _faces(
    reader: FaceReader, image: Image, scale: float, border: int = 0
) -> list[tuple[Box, Face]]:
    height, width = image.shape[:2]
    size = np.array([round(width * scale), round(height * scale)])
    method = cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC
    resized = cv2.resize(image, size.tolist(), interpolation=method)
    framed = cv2.copyMakeBorder(resized, border, border, border, border, cv2.BORDER_REPLICATE)
    faces = []
    for place, sure, vector in reader.find(np.asarray(framed, np.uint8)):
        corners = (np.reshape(place, (2, 2)) * (size + 2 * border) - border) / size
        box = Box(*corners.ravel().tolist())
        ample = np.interp((box.right - box.left) * width, (_USELESS, _AMPLE), (0, 1))
        faces.append((box, Face(vector, float(sure * ample))))
    return faces


def face_likeness(first: Sequence[Face], second: Sequence[Face]) -> Matrix:
    """For each pair: 1 if identical, above 0 if they seem to be one person's."""
    if not first or not second:
        return np.zeros((len(first), len(second)), np.float32)
    vectors = (np.array([face.vector for face in faces]) for faces in (first, second))
    return np.asarray(1 - cdist(*vectors), np.float32)
