"""DINOv2: what each part of a crop looks like."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from pearl_agent.models.small.networks import load_networks
from pearl_agent.models.small.pixels import resize
from pearl_agent.types import Image

NAME = "facebook/dinov2-small"
SIDE = 140


class PatchEncoder:
    def __init__(self, device: str) -> None:
        self._network = load_networks("appearance", NAME, device).pictures

    def encode(self, crops: Sequence[Image]) -> NDArray[np.float32]:
        """Crops x rows x columns x features, each crop being stretched to a square."""
        outputs = self._network([resize(crop, SIDE) for crop in crops])
        patches = np.stack([tokens[1:] for (tokens,) in outputs])
        cells = math.isqrt(patches.shape[1])
        return patches.reshape(len(crops), cells, cells, -1)
