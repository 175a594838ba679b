"""How each family of models spells a picture in its prompt, and turns it into vectors.

Frames are never tiled, and each is encoded apart from the others, so that it can be cached.
"""

import hashlib
import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import torch

from pearl_agent.models.interface import Detail, Footage, Picture
from pearl_agent.times import format_span, format_time
from pearl_agent.types import Image


@dataclass(frozen=True)
class Visual:
    """A grid of visual tokens: one image, or the frames that a video encoder merges."""

    digest: bytes
    rows: int
    columns: int
    images: Sequence[Image] = field(compare=False, repr=False)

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
        return Visual(self.digest, self.rows, self.columns, ())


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
    def encode(self, visuals: Sequence[Visual]) -> list[torch.Tensor]:
        """For each visual, depth x tokens x width. Depth 0 takes the place of word embeddings."""

    def positions(self, prompt: Sequence[Token]) -> torch.Tensor:
        """The decoder's position ids, for a batch of one."""
        return torch.arange(count_tokens(prompt))[None]

    def _pixels(self, image: Image, height: int, width: int) -> torch.Tensor:
        pixels = torch.from_numpy(np.array(image)).to(self._base.device).permute(2, 0, 1)
        resized = torch.nn.functional.interpolate(
            pixels[None].float(), (height, width), mode="bicubic", antialias=True
        )[0]
        return ((resized.clamp(0, 255) / 255 - self._mean) / self._deviation).to(self._base.dtype)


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

    def encode(self, visuals: Sequence[Visual]) -> list[torch.Tensor]:
        return [self._encode_one(visual) for visual in visuals]

    def _encode_one(self, visual: Visual) -> torch.Tensor:
        vision, stem = self._base.vision_model, self._base.vision_model.embeddings
        side = visual.rows * self._base.config.scale_factor * stem.patch_size
        patches = stem.patch_embedding(self._pixels(visual.images[0], side, side)[None])
        # Interpolated positions suit a smaller image better than the nearest ones, its default.
        trained = stem.num_patches_per_side
        places = stem.position_embedding.weight.T.reshape(1, -1, trained, trained)
        patches += torch.nn.functional.interpolate(places, patches.shape[2:], mode="bilinear")
        hidden = vision.encoder(inputs_embeds=patches.flatten(2).transpose(1, 2).contiguous())[0]
        return self._base.connector(vision.post_layernorm(hidden))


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

    def encode(self, visuals: Sequence[Visual]) -> list[torch.Tensor]:
        return [self._encode_one(visual) for visual in visuals]

    def _visual(self, image: Image, detail: Detail) -> Visual:
        vision = self._base.config.vision_config
        side = vision.image_size // vision.patch_size
        side = side if detail == "high" else math.ceil(side / 2)
        return Visual.of([image], side, side)

    def _encode_one(self, visual: Visual) -> torch.Tensor:
        if visual == self._ENDING:
            return self._base.image_newline[None, None]
        config = self._base.config
        size = config.vision_config.image_size
        pixels = self._pixels(visual.images[0], size, size)[None]
        layers = self._base.vision_tower(pixels, output_hidden_states=True).hidden_states
        vectors = self._base.multi_modal_projector(layers[config.vision_feature_layer])
        is_whole = vectors.shape[1] == visual.rows * visual.columns
        return vectors if is_whole else self._base.apply_pooling(vectors)


class Qwen2Vl(Family):
    """Keeps an image's shape, merges a video's frames in pairs, and places tokens in 3-D."""

    fewest_tokens = 64
    most_tokens = 512
    """At high detail; low detail gets a quarter."""

    def picture(self, picture: Picture) -> Markup:
        visual = Visual.of([picture.image], *self._grid(picture.image, picture.detail))
        return ["<|vision_start|>", visual, "<|vision_end|>"]

    def footage(self, footage: Footage) -> Markup:
        slices = [visual for _, visual in self._slices(footage)]
        return [_span_label(footage), "<|vision_start|>", *slices, "<|vision_end|>"]

    def encode(self, visuals: Sequence[Visual]) -> list[torch.Tensor]:
        merge = self._base.config.vision_config.spatial_merge_size
        grids = torch.tensor([(1, each.rows * merge, each.columns * merge) for each in visuals])
        patches = torch.cat([self._patches(visual) for visual in visuals])
        output = self._base.visual(patches, grid_thw=grids.to(patches.device), return_dict=True)
        depths = torch.stack([output.pooler_output, *output.get("deepstack_features", ())])
        sizes = [visual.rows * visual.columns for visual in visuals]
        return [encoding.clone() for encoding in depths.split(sizes, dim=1)]

    def positions(self, prompt: Sequence[Token]) -> torch.Tensor:
        """Time, row and column. Adjacent visuals are the slices of one video."""
        places: list[tuple[int, int, int]] = []
        start = step = following = 0
        for item in prompt:
            if isinstance(item, Visual):
                rows, columns = range(start, start + item.rows), range(start, start + item.columns)
                places += [(start + step, row, column) for row in rows for column in columns]
                step += 1
                following = start + max(step, item.rows, item.columns)
            else:
                places.append((following,) * 3)
                start = following = following + 1
                step = 0
        return torch.from_numpy(np.array(places, dtype=np.int64)).T[:, None]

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

    def _slices(self, footage: Footage) -> list[tuple[float, Visual]]:
        """Each run of merged frames, with the time of its middle."""
        size = self._base.config.vision_config.temporal_patch_size
        grid = self._grid(footage.frames[0].image, footage.detail)
        runs = [footage.frames[at : at + size] for at in range(0, len(footage.frames), size)]
        return [
            ((run[0].time + run[-1].time) / 2, Visual.of([frame.image for frame in run], *grid))
            for run in runs
        ]

    def _patches(self, visual: Visual) -> torch.Tensor:
        vision = self._base.config.vision_config
        patch, merge, depth = (
            vision.patch_size,
            vision.spatial_merge_size,
            vision.temporal_patch_size,
        )
        size = visual.rows * merge * patch, visual.columns * merge * patch
        frames = [self._pixels(image, *size) for image in visual.images]
        frames += frames[-1:] * (depth - len(frames))
        cells = torch.stack(frames).reshape(
            depth, 3, visual.rows, merge, patch, visual.columns, merge, patch
        )
        return cells.permute(2, 5, 3, 6, 1, 0, 4, 7).reshape(-1, 3 * depth * patch * patch)


class Qwen3Vl(Qwen2Vl):
    """Reads a time before each pair of frames."""

    def footage(self, footage: Footage) -> Markup:
        markup: Markup = []
        for time, visual in self._slices(footage):
            markup += [f"<{time:.1f} seconds><|vision_start|>", visual, "<|vision_end|>"]
        return markup


def _span_label(footage: Footage) -> str:
    return f"\n{format_span(footage.frames[0].time, footage.frames[-1].time)}\n"


FAMILIES: dict[str, type[Family]] = {
    "smolvlm": SmolVlm,
    "llava_onevision": LlavaOnevision,
    "qwen2_vl": Qwen2Vl,
    "qwen3_vl": Qwen3Vl,
}
"""By the `model_type` in a model's config.json."""
