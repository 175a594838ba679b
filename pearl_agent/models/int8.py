"""8-bit matrix products for x86 processors that cannot compute in bfloat16."""

import math
import warnings
from functools import cache

import torch

BLOCK = 64
"""A layer's inputs must be a multiple of this wide."""
# Activations get 7 bits, because AVX2 adds pairs of 8-bit products in 16 bits and would overflow.
_LEVELS = 63


class Int8Linear(torch.nn.Module):  # type: ignore[misc]
    """Transformers have a few channels far larger than the rest, which plain rounding cannot span.

    Rotating inputs and weights alike leaves their product as it was and spreads those channels
    over their neighbours. Each token is then scaled alone, so none depends on the rest of a batch.
    """

    def __init__(self, layer: torch.nn.Linear) -> None:
        super().__init__()
        weight = _rotate(layer.weight.detach().float())
        scales = _largest(weight)[:, 0] / 127
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", message=".*quantized tensor creation")
            rounded = torch._make_per_channel_quantized_tensor(
                weight.div_(scales[:, None]).round_().to(torch.int8),
                scales.double(),
                torch.zeros(len(scales), dtype=torch.long),
                0,
            )
        self._packed = torch.ops.quantized.linear_prepack(rounded, None)
        self._bias = None if layer.bias is None else layer.bias.detach().float().clone()

    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        rotated = _rotate(inputs)
        if rotated.numel() == rotated.shape[-1]:
            # One token, as in decoding, where each further call costs as much as the arithmetic.
            outputs = torch.ops.quantized.linear_dynamic(rotated, self._packed, True)
        else:
            scales = _largest(rotated)
            outputs = torch.ops.quantized.linear_with_input_q_dq_qweight_dq_output_fp32(
                rotated.div_(scales), 1 / _LEVELS, _LEVELS + 1, self._packed
            ).mul_(scales)
        return outputs if self._bias is None else outputs.add_(self._bias)


def _largest(rows: torch.Tensor) -> torch.Tensor:
    return torch.maximum(rows.amax(-1, True), rows.amin(-1, True).neg_()).clamp_(min=1e-12)


def _rotate(rows: torch.Tensor) -> torch.Tensor:
    return (rows.reshape(-1, BLOCK) @ _hadamard()).view(rows.shape)


@cache
def _hadamard() -> torch.Tensor:
    signs = [[(-1.0) ** (i & j).bit_count() for j in range(BLOCK)] for i in range(BLOCK)]
    return torch.tensor(signs) / math.sqrt(BLOCK)
