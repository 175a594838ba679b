"""Pictures as the small models take them."""

import hashlib

import numpy as np
import PIL.Image

from pearl_agent.types import Image


def resize(image: Image, side: int, resample: int = PIL.Image.Resampling.BILINEAR) -> Image:
    """The whole picture, stretched to a square."""
    return np.array(PIL.Image.fromarray(image).resize((side, side), resample))


def fingerprint(image: Image) -> bytes:
    return hashlib.sha256(repr(image.shape).encode() + image.tobytes()).digest()
