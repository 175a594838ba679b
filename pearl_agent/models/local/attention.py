"""A decoder's attention, in which heads that share keys and values read the one copy of them.

All of it is for a batch of one: queries are 1 x heads x tokens x width.
"""

from typing import Any

import torch
from torch.nn.attention.bias import causal_lower_right
from torch.nn.functional import scaled_dot_product_attention
from transformers import AttentionInterface

from pearl_agent.models.local.caches import BLOCK

_NAME = "pearl"


def use_grouped_attention(decoder: Any) -> None:
    """Transformers makes no mask for an attention that it does not know, and passes ours on."""
    AttentionInterface.register(_NAME, _attend)
    decoder.config._attn_implementation = _NAME
    if decoder.device.type == "cuda":
        # It plans afresh for each length of prompt, which costs more than its kernel saves.
        torch.backends.cuda.enable_cudnn_sdp(False)


def _attend(
    module: object,
    queries: torch.Tensor,
    keys: torch.Tensor,
    values: torch.Tensor,
    attention_mask: torch.Tensor | None,
    scaling: float,
    **_: object,
) -> tuple[torch.Tensor, None]:
    """Causal unless it is given a mask to add. The queries belong to the last keys."""
    (groups, known), (heads, new, width) = keys.shape[1:3], queries.shape[1:]
    mask = attention_mask
    if new == 1 and mask is not None and known % BLOCK == 0:
        # The heads of a group pass for as many tokens of one head.
        packed = queries.reshape(groups, -1, width)
        output = _attend_by_blocks(packed, keys[0], values[0], mask[0], scaling)
        return output.reshape(1, 1, heads, width), None
    is_whole = mask is None and new == known
    if mask is None and 1 < new < known:
        mask = causal_lower_right(new, known)
    # The groups pass for a batch. Unlike `enable_gqa`, this suits every fused kernel.
    shape = (groups, heads // groups, -1, width)
    output = scaled_dot_product_attention(
        queries.reshape(shape),
        keys.transpose(0, 1).expand(shape),
        values.transpose(0, 1).expand(shape),
        mask,
        is_causal=is_whole,
        scale=scaling,
    )
    return output.permute(2, 0, 1, 3).reshape(1, new, heads, width), None


def _attend_by_blocks(
    queries: torch.Tensor, keys: torch.Tensor, values: torch.Tensor, mask: torch.Tensor, by: float
) -> torch.Tensor:
    """One token over a masked cache, which a fused kernel would give to few of a GPU's cores."""
    if queries.is_cuda and queries.dtype != torch.float32:
        scores = torch.bmm(queries, keys.mT, out_dtype=torch.float32)  # Qwen2's outgrow 16 bits.
    else:
        scores = torch.bmm(queries, keys.mT)
    weights = torch.add(mask, scores, alpha=by).softmax(-1).to(values.dtype)
    blocks = weights.unflatten(2, (-1, BLOCK)).transpose(1, 2)
    return (blocks @ values.unflatten(1, (-1, BLOCK))).sum(1)
