"""How each family of models spells a picture in its prompt, and turns it into vectors.

Frames are never tiled, and each is encoded apart from the others, so that it can be cached.
"""

import hashlib
import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby
from typing import Any

import numpy as np
import torch

from pearl_agent.models.interface import Detail, Footage, Picture
from pearl_agent.models.local.kernels import batch_vision_attention
from pearl_agent.times import format_span, format_time
from pearl_agent.types import Frame, Image


@dataclass(frozen=True)
class Visual:
    """A grid of visual tokens: one image, or the frames that a video encoder merges."""

    digest: bytes
    rows: int
    columns: int
    images: Sequence[Image] = field(compare=False, repr=False)
    tick: int = 0
    """Its place in time within a video, for the models that place tokens in time."""

    @classmethod
    def of(cls, images: Sequence[Image], rows: int, columns: int) -> "Visual":
        content = hashlib.sha256()
        for image in images:
            content.update(repr(image.shape).encode())
            content.update(np.ascontiguousarray(image).data)
        return cls(content.digest(), rows, columns, images)

    @property
    def key(self) -> "Visual":
        """An equal value that does not keep the pixels alive."""
        return replace(self, images=())


Markup = list[str | Visual]
"""Strings here are the model's own markup, control tokens included."""

Token = int | Visual


def count_tokens(prompt: Sequence[Token]) -> int:
    return sum(item.rows * item.columns if isinstance(item, Visual) else 1 for item in prompt)


class Family(ABC):
    """Wraps a model's base: its vision encoder and its language decoder, without the head."""

    def __init__(self, base: Any, image_processor: Any) -> None:
        self._base = base
        self._mean = torch.tensor(image_processor.image_mean, device=base.device).view(3, 1, 1)
        self._deviation = torch.tensor(image_processor.image_std, device=base.device).view(3, 1, 1)

    @property
    def decoder(self) -> Any:
        return self._base.language_model

    @abstractmethod
    def picture(self, picture: Picture) -> Markup: ...

    def footage(self, footage: Footage) -> Markup:
        markup: Markup = []
        for frame in footage.frames:
            markup.append(f"\n{format_time(frame.time)}")
            markup += self.picture(Picture(frame.image, footage.detail))
        return markup

    @abstractmethod
    def encode(self, visuals: Sequence[Visual]) -> torch.Tensor:
        """Visuals of one grid, as visuals x depth x tokens x width.

        Depth 0 takes the place of word embeddings.
        """

    def positions(self, prompt: Sequence[Token]) -> torch.Tensor:
        """The decoder's position ids, for a batch of one."""
        return torch.arange(count_tokens(prompt))[None]

    def _pixels(self, images: Sequence[Image], height: int, width: int) -> torch.Tensor:
        """Images of one size go to the device together, as bytes, and are resized there."""
        resized = []
        for _, alike in groupby(images, np.shape):
            pixels = torch.from_numpy(np.stack(list(alike))).to(self._base.device)
            resized.append(
                torch.nn.functional.interpolate(
                    pixels.permute(0, 3, 1, 2).float(),
                    (height, width),
                    mode="bicubic",
                    antialias=True,
                )
            )
        shades = torch.cat(resized).contiguous().clamp_(0, 255) / 255
        return ((shades - self._mean) / self._deviation).to(self._base.dtype)


class SmolVlm(Family):
    """Takes no video. Images are squeezed square, as in its training."""

    @property
    def decoder(self) -> Any:
        return self._base.text_model

    def picture(self, picture: Picture) -> Markup:
        side = math.isqrt(self._base.image_seq_len)
        if picture.detail == "low":
            # 384 pixels. At 320 it loses colours, and at 256 the picture altogether.
            side = math.ceil(side * 3 / 4)
        visual = Visual.of([picture.image], side, side)
        return ["<fake_token_around_image><global-img>", visual, "<fake_token_around_image>"]

    def encode(self, visuals: Sequence[Visual]) -> torch.Tensor:
        vision, stem = self._base.vision_model, self._base.vision_model.embeddings
        side = visuals[0].rows * self._base.config.scale_factor * stem.patch_size
        pixels = self._pixels([visual.images[0] for visual in visuals], side, side)
        patches = stem.patch_embedding(pixels)
        # Interpolated positions suit a smaller image better than the nearest ones, its default.
        trained = stem.num_patches_per_side
        places = stem.position_embedding.weight.T.reshape(1, -1, trained, trained)
        patches += torch.nn.functional.interpolate(places, patches.shape[2:], mode="bilinear")
        hidden = vision.encoder(inputs_embeds=patches.flatten(2).transpose(1, 2).contiguous())[0]
        return self._base.connector(vision.post_layernorm(hidden))[:, None]


class LlavaOnevision(Family):
    """Low detail is its video encoding, pooled 2 x 2. Its videos carry no times of their own."""

    _ENDING = Visual(b"", 1, 1, ())  # A learnt vector that closes each image and each video.

    def picture(self, picture: Picture) -> Markup:
        return [self._visual(picture.image, picture.detail), self._ENDING, "\n"]

    def footage(self, footage: Footage) -> Markup:
        if footage.detail == "high":
            return super().footage(footage)
        frames = [self._visual(frame.image, "low") for frame in footage.frames]
        return [_span_label(footage), *frames, self._ENDING, "\n"]

    def encode(self, visuals: Sequence[Visual]) -> torch.Tensor:
        if visuals[0] == self._ENDING:
            return self._base.image_newline[None, None, None]
        config = self._base.config
        size = config.vision_config.image_size
        pixels = self._pixels([visual.images[0] for visual in visuals], size, size)
        layers = self._base.vision_tower(pixels, output_hidden_states=True).hidden_states
        vectors = self._base.multi_modal_projector(layers[config.vision_feature_layer])
        is_whole = vectors.shape[1] == count_tokens(visuals[:1])
        return (vectors if is_whole else self._base.apply_pooling(vectors))[:, None]

    def _visual(self, image: Image, detail: Detail) -> Visual:
        vision = self._base.config.vision_config
        side = vision.image_size // vision.patch_size
        side = side if detail == "high" else math.ceil(side / 2)
        return Visual.of([image], side, side)


class Qwen2Vl(Family):
    """Keeps an image's shape, merges a video's frames in pairs, and places tokens in 3-D."""

    fewest_tokens = 64
    most_tokens = 512
    """At high detail; low detail gets a quarter."""

    def __init__(self, base: Any, image_processor: Any) -> None:
        super().__init__(base, image_processor)
        batch_vision_attention(base.visual)

    def picture(self, picture: Picture) -> Markup:
        visual = Visual.of([picture.image], *self._grid(picture.image, picture.detail))
        return ["<|vision_start|>", visual, "<|vision_end|>"]

    def footage(self, footage: Footage) -> Markup:
        slices = [
            replace(visual, tick=self._tick(index, run[0].time - footage.frames[0].time))
            for index, (run, visual) in enumerate(self._slices(footage))
        ]
        return [_span_label(footage), "<|vision_start|>", *slices, "<|vision_end|>"]

    def encode(self, visuals: Sequence[Visual]) -> torch.Tensor:
        merge = self._base.config.vision_config.spatial_merge_size
        # They go as the slices of one video, which the encoder keeps apart.
        grid = [len(visuals), visuals[0].rows * merge, visuals[0].columns * merge]
        grids = torch.tensor([grid], device=self._base.device)
        output = self._base.visual(self._patches(visuals), grid_thw=grids, return_dict=True)
        depths = [output.pooler_output, *output.get("deepstack_features", ())]
        return torch.stack([depth.unflatten(0, (len(visuals), -1)) for depth in depths], dim=1)

    def positions(self, prompt: Sequence[Token]) -> torch.Tensor:
        """Time, row and column. Adjacent visuals are the slices of one video."""
        places = np.empty((3, count_tokens(prompt)), np.int64)
        at = start = following = 0
        for item in prompt:
            if isinstance(item, Visual):
                grid = np.indices((1, item.rows, item.columns)).reshape(3, -1)
                grid[0] = item.tick
                places[:, at : at + grid.shape[1]] = start + grid
                at += grid.shape[1]
                following = start + max(item.tick + 1, item.rows, item.columns)
            else:
                places[:, at] = following
                at += 1
                start = following = following + 1
        return torch.from_numpy(places)[:, None]

    def _tick(self, index: int, seconds: float) -> int:
        return index

    def _grid(self, image: Image, detail: Detail) -> tuple[int, int]:
        vision = self._base.config.vision_config
        rows, columns = (
            size / vision.patch_size / vision.spatial_merge_size for size in image.shape[:2]
        )
        most = self.most_tokens if detail == "high" else self.most_tokens // 4
        tokens = min(max(rows * columns, self.fewest_tokens), most)
        scale = math.sqrt(tokens / (rows * columns))
        rows = min(most, max(1, round(rows * scale)))
        return rows, min(most // rows, max(1, round(columns * scale)))

    def _slices(self, footage: Footage) -> list[tuple[Sequence[Frame], Visual]]:
        """Each run of merged frames."""
        size = self._base.config.vision_config.temporal_patch_size
        grid = self._grid(footage.frames[0].image, footage.detail)
        runs = [footage.frames[at : at + size] for at in range(0, len(footage.frames), size)]
        return [(run, Visual.of([frame.image for frame in run], *grid)) for run in runs]

    def _patches(self, visuals: Sequence[Visual]) -> torch.Tensor:
        vision = self._base.config.vision_config
        patch, merge = vision.patch_size, vision.spatial_merge_size
        depth, rows, columns = vision.temporal_patch_size, visuals[0].rows, visuals[0].columns
        images = [image for visual in visuals for image in visual.images]
        pixels = self._pixels(images, rows * merge * patch, columns * merge * patch)
        frames: list[torch.Tensor] = []
        for run in pixels.split([len(visual.images) for visual in visuals]):
            frames += [run, *[run[-1:]] * (depth - len(run))]
        cells = torch.cat(frames).reshape(-1, depth, 3, rows, merge, patch, columns, merge, patch)
        return cells.permute(0, 3, 6, 4, 7, 2, 1, 5, 8).reshape(-1, 3 * depth * patch * patch)


class Qwen25Vl(Qwen2Vl):
    """Places the slices of a video by their seconds."""

    def _tick(self, index: int, seconds: float) -> int:
        return int(seconds * self._base.config.vision_config.tokens_per_second)


class Qwen3Vl(Qwen2Vl):
    """Reads a time before each pair of frames."""

    def footage(self, footage: Footage) -> Markup:
        markup: Markup = []
        for run, visual in self._slices(footage):
            time = (run[0].time + run[-1].time) / 2
            markup += [f"<{time:.1f} seconds><|vision_start|>", visual, "<|vision_end|>"]
        return markup


def _span_label(footage: Footage) -> str:
    return f"\n{format_span(footage.frames[0].time, footage.frames[-1].time)}\n"


FAMILIES: dict[str, type[Family]] = {
    "smolvlm": SmolVlm,
    "llava_onevision": LlavaOnevision,
    "qwen2_vl": Qwen2Vl,
    "qwen2_5_vl": Qwen25Vl,
    "qwen3_vl": Qwen3Vl,
    "qwen3_vl_moe": Qwen3Vl,
}
"""By the `model_type` in a model's config.json."""


def has_family(config: Any) -> bool:
    """Whether the engine can run a model: its decoder must attend to the whole prompt, plainly."""
    text = config.get_text_config()
    is_plain = text.model_type.startswith(("llama", "qwen2", "qwen3_vl"))
    layers = set(getattr(text, "layer_types", None) or ())
    return config.model_type in FAMILIES and is_plain and layers <= {"full_attention"}
