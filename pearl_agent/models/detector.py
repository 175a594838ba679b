"""OWL-ViT: boxes for whatever can be put into words."""

import threading
from collections.abc import Sequence
from functools import lru_cache

import numpy as np
import torch
from numpy.typing import NDArray
from transformers import AutoTokenizer, OwlViTForObjectDetection

from pearl_agent.models.acceleration import accelerate
from pearl_agent.models.device import pick_dtype
from pearl_agent.models.hub import load
from pearl_agent.models.pixels import inference, normalise, resize
from pearl_agent.types import Image

NAME = "google/owlvit-base-patch32"
_SIDE = 448
"""A third of the cost of the 768 px that the model was trained at."""
_MEAN, _DEVIATION = (0.481, 0.458, 0.408), (0.269, 0.261, 0.276)


class Detector:
    """Proposes a fixed number of boxes per picture, and scores each against any nouns."""

    def __init__(self, device: str) -> None:
        self._device = device
        self._dtype = pick_dtype(device)
        self._model = load(OwlViTForObjectDetection, NAME, dtype=self._dtype).to(device)
        self._tokenizer = load(AutoTokenizer, NAME)
        accelerate(self._model.owlvit.vision_model, device)
        vision = self._model.config.vision_config
        self._box_prior = _box_prior(
            _SIDE // vision.patch_size, vision.image_size // vision.patch_size
        )
        self._lock = threading.Lock()
        # Looking for other nouns in a recent picture then costs next to nothing.
        self._encode_picture = lru_cache(maxsize=4)(self._run_vision)
        self._encode_nouns = lru_cache(maxsize=64)(self._run_text)

    def detect(
        self, image: Image, nouns: Sequence[str]
    ) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
        """Boxes as rows of `Box` fields, and each box's score from 0 to 1 for each noun."""
        pixels = resize(image, _SIDE).tobytes()
        with self._lock, inference(self._device):
            tokens, boxes = self._encode_picture(pixels)
            logits = self._model.class_predictor(tokens, self._encode_nouns(tuple(nouns)))[0][0]
        return boxes.numpy(), logits.float().sigmoid().cpu().numpy()

    def _run_vision(self, pixels: bytes) -> tuple[torch.Tensor, torch.Tensor]:
        """A token and a box for each patch."""
        image = np.frombuffer(pixels, np.uint8).reshape(_SIDE, _SIDE, 3)
        batch = normalise([image], _MEAN, _DEVIATION).to(self._device, self._dtype)
        tokens = self._model.image_embedder(batch, interpolate_pos_encoding=True)[0].flatten(1, 2)
        offsets = self._model.box_head(tokens)[0].float().cpu()
        centres, sizes = (offsets + self._box_prior).sigmoid().split(2, dim=1)
        return tokens, torch.cat([centres - sizes / 2, centres + sizes / 2], dim=1).clamp(0, 1)

    def _run_text(self, nouns: tuple[str, ...]) -> torch.Tensor:
        tokens = self._tokenizer(
            [f"a photo of a {noun}" for noun in nouns],
            padding=True,
            truncation=True,
            max_length=self._model.config.text_config.max_position_embeddings,
            split_special_tokens=True,
            return_tensors="pt",
        ).to(self._device)
        return self._model.owlvit.get_text_features(**tokens).pooler_output[None]


def _box_prior(cells: int, trained_cells: int) -> torch.Tensor:
    """The box that each patch starts from, as logits of centre and size.

    On a smaller grid the library's own prior makes boxes too large and shifts them down and right.
    The model judges size partly from pixels and partly from positions, hence the geometric mean.
    """
    steps = (torch.arange(cells) + 0.5) / cells + 0.5 / trained_cells
    y, x = torch.meshgrid(steps, steps, indexing="ij")
    size = torch.full_like(x, (cells * trained_cells) ** -0.5)
    return torch.stack([x, y, size, size], dim=-1).flatten(0, 1).logit(1e-4)
