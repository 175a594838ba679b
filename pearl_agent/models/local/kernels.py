"""Faster ways to compute what some of a model's layers do. Their names and weights stay."""

from functools import lru_cache, partial
from itertools import groupby
from typing import Any

import torch
from torch.nn import functional


def flatten_patch_convolutions(model: torch.nn.Module) -> None:
    """Qwen embeds a patch with a Conv3d of the patch's size, which some torches run slowly."""
    for layer in model.modules():
        if type(layer) is torch.nn.Conv3d and layer.groups == 1 and layer.padding == (0, 0, 0):
            layer.forward = partial(_convolve, layer)


def fuse_norms(decoder: torch.nn.Module) -> None:
    """One kernel in the place of seven, for the norm of Llama and Qwen."""
    for layer in decoder.modules():
        if type(layer).__name__.endswith("RMSNorm") and hasattr(layer, "variance_epsilon"):
            layer.forward = partial(_normalise, layer)


def batch_vision_attention(tower: Any) -> None:
    """Qwen's encoder attends to one picture at a time, and waits for the device at every layer."""
    for block in tower.blocks:
        block.attn.forward = partial(_attend_within_pictures, block.attn)


def _convolve(layer: torch.nn.Conv3d, inputs: torch.Tensor) -> torch.Tensor:
    if inputs.shape[1:] != layer.weight.shape[1:]:
        return torch.nn.Conv3d.forward(layer, inputs)
    outputs = functional.linear(inputs.flatten(1), layer.weight.flatten(1), layer.bias)
    return outputs[..., None, None, None]


def _normalise(layer: Any, inputs: torch.Tensor) -> torch.Tensor:
    return functional.rms_norm(inputs, layer.weight.shape, layer.weight, layer.variance_epsilon)


def _attend_within_pictures(
    layer: Any,
    hidden_states: torch.Tensor,
    cu_seqlens: torch.Tensor,
    position_embeddings: tuple[torch.Tensor, torch.Tensor],
    **_: object,
) -> torch.Tensor:
    from transformers.models.qwen2_vl.modeling_qwen2_vl import apply_rotary_pos_emb_vision

    queries, keys, values = (
        layer.qkv(hidden_states).unflatten(1, (3, layer.num_heads, -1)).unbind(1)
    )
    queries, keys = apply_rotary_pos_emb_vision(queries, keys, *position_embeddings)
    outputs, start = [], 0
    for count, length in _runs(cu_seqlens):
        batch = (
            each[start : start + count * length].unflatten(0, (count, length)).transpose(1, 2)
            for each in (queries, keys, values)
        )
        output = functional.scaled_dot_product_attention(*batch)
        outputs.append(output.transpose(1, 2).reshape(count * length, -1))
        start += count * length
    return layer.proj(torch.cat(outputs) if len(outputs) > 1 else outputs[0])


@lru_cache(maxsize=8)  # By identity: every layer is handed the same tensor.
def _runs(bounds: torch.Tensor) -> list[tuple[int, int]]:
    """The count and length of each run of equally long pictures, or windows of them."""
    return [(len(list(run)), length) for length, run in groupby(bounds.diff().tolist())]
