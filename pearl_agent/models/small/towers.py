"""The small models as torch modules, from bytes or token ids to plain tensors."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import torch
from transformers import (
    AutoImageProcessor,
    AutoModel,
    AutoTokenizer,
    OwlViTForObjectDetection,
    PreTrainedTokenizerFast,
)

from pearl_agent.models.hub import load
from pearl_agent.models.small import appearance, detector

Outputs = tuple[torch.Tensor, ...]


class Towers(NamedTuple):
    pictures: torch.nn.Module
    side: int
    words: torch.nn.Module | None = None
    tokenizer: Any = None


class _Pixels(torch.nn.Module):  # type: ignore[misc]
    """Takes RGB bytes, so that a quarter as much travels to the device."""

    def __init__(self, mean: Sequence[float], deviation: Sequence[float]) -> None:
        super().__init__()
        self.register_buffer("mean", 255 * torch.tensor(mean).view(3, 1, 1))
        self.register_buffer("deviation", 255 * torch.tensor(deviation).view(3, 1, 1))

    def forward(self, pictures: torch.Tensor) -> torch.Tensor:
        return (pictures.permute(0, 3, 1, 2).to(self.mean.dtype) - self.mean) / self.deviation


class _Proposals(torch.nn.Module):  # type: ignore[misc]
    """For each patch: a box's offsets, a direction among the nouns, a score's shift and scale."""

    def __init__(self, model: Any) -> None:
        super().__init__()
        self.pixels = _Pixels((0.481, 0.458, 0.408), (0.269, 0.261, 0.276))
        self.model = model

    def forward(self, pictures: torch.Tensor) -> Outputs:
        grid = self.model.image_embedder(self.pixels(pictures), interpolate_pos_encoding=True)[0]
        tokens, head = grid.flatten(1, 2), self.model.class_head
        scale = head.elu(head.logit_scale(tokens)) + 1
        return self.model.box_head(tokens), head.dense0(tokens), head.logit_shift(tokens), scale


class _Output(torch.nn.Module):  # type: ignore[misc]
    """One field of what a model returns, between other modules."""

    def __init__(self, model: Any, field: str, before: Any = None, after: Any = None) -> None:
        super().__init__()
        self.model, self.field = model, field
        self.before, self.after = before or torch.nn.Identity(), after or torch.nn.Identity()

    def forward(self, inputs: torch.Tensor) -> Outputs:
        return (self.after(self.model(self.before(inputs))[self.field]),)


def _detector(name: str) -> Towers:
    model = load(OwlViTForObjectDetection, name, dtype=torch.float32)
    words = _Output(model.owlvit.text_model, "pooler_output", after=model.owlvit.text_projection)
    tokenizer = _padding(load(AutoTokenizer, name), model.config)
    return Towers(_Proposals(model), detector.SIDE, words, tokenizer)


def _appearance(name: str) -> Towers:
    pixels = _Pixels((0.485, 0.456, 0.406), (0.229, 0.224, 0.225))
    model = load(AutoModel, name, dtype=torch.float32)
    return Towers(_Output(model, "last_hidden_state", pixels), appearance.SIDE)


def _siglip(name: str) -> Towers:
    model, processor = load(AutoModel, name, dtype=torch.float32), load(AutoImageProcessor, name)
    pixels = _Pixels(processor.image_mean, processor.image_std)
    return Towers(
        _Output(model.vision_model, "pooler_output", pixels),
        model.config.vision_config.image_size,
        _Output(model.text_model, "pooler_output"),
        _padding(load(PreTrainedTokenizerFast, name), model.config),
    )


def _padding(tokenizer: Any, config: Any) -> Any:
    """Both text towers were trained on sentences padded to their full length."""
    length, backend = config.text_config.max_position_embeddings, tokenizer.backend_tokenizer
    backend.enable_truncation(length)
    backend.enable_padding(length=length, pad_id=tokenizer.pad_token_id or 0)
    return backend


TOWERS: dict[str, Callable[[str], Towers]] = {
    "detector": _detector,
    "appearance": _appearance,
    "siglip": _siglip,
}
