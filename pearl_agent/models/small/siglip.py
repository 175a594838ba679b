"""SigLIP: pictures and text in one vector space."""

import threading
from collections.abc import Sequence

import numpy as np
from cachetools import LRUCache
from numpy.typing import NDArray

from pearl_agent import files
from pearl_agent.errors import InputError
from pearl_agent.models.change import changed_share
from pearl_agent.models.hub import fetch, revision
from pearl_agent.models.interface import ModelInfo
from pearl_agent.models.small.networks import load_networks
from pearl_agent.models.small.pixels import fingerprint, resize
from pearl_agent.types import Frame, Image, Vector

_CACHED_IMAGES = 256
_NEW_PICTURE = 0.1
"""A clip's vector hardly moves until this share of the picture has changed."""


class SiglipEmbedder:
    """An `Embedder` for the fixed-resolution SigLIP and SigLIP 2 checkpoints."""

    def __init__(self, name: str, device: str) -> None:
        folder = fetch(name)
        path = folder / "preprocessor_config.json"
        try:
            settings = files.read_json(path, files.MODEL_SETTINGS) if path.exists() else {}
            self._side, self._resample = settings["size"]["height"], settings["resample"]
        except (KeyError, TypeError):
            raise InputError(
                f"{name} has no preprocessor_config.json with a fixed size. Choose another."
            ) from None
        self._networks = load_networks("siglip", name, device)
        self.info = ModelInfo(name, revision(folder), device)
        self._cache: LRUCache[bytes, Vector] = LRUCache(_CACHED_IMAGES)
        self._lock = threading.Lock()

    def embed_clip(self, frames: Sequence[Frame]) -> Vector:
        """The normalised mean of the frames' vectors; a barely changed frame repeats the last."""
        images = [frames[0].image]
        for frame in frames[1:]:
            is_new = changed_share(images[-1], frame.image) >= _NEW_PICTURE
            images.append(frame.image if is_new else images[-1])
        mean: Vector = self.embed_images(images).mean(axis=0)
        return mean / np.linalg.norm(mean)

    def embed_images(self, images: Sequence[Image]) -> NDArray[np.float32]:
        """One unit row per image. Recently seen pixels are not encoded again."""
        pictures = dict(zip(keys := [fingerprint(image) for image in images], images, strict=True))
        with self._lock:
            rows = {key: self._cache[key] for key in pictures if key in self._cache}
        if unseen := [key for key in pictures if key not in rows]:
            rows |= zip(unseen, self._encode([pictures[key] for key in unseen]), strict=True)
            with self._lock:
                self._cache.update(rows)
        return np.stack([rows[key] for key in keys])

    def embed_text(self, text: str) -> Vector:
        return _unit(self._networks.read([text.lower()])[0])  # It was trained on lower case.

    def _encode(self, images: list[Image]) -> list[Vector]:
        resized = [resize(image, self._side, self._resample) for image in images]
        return [_unit(vector) for (vector,) in self._networks.pictures(resized)]


def _unit(vector: Vector) -> Vector:
    return np.asarray(vector / np.linalg.norm(vector), np.float32)
