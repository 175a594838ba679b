"""8-bit matrix products for x86 processors that cannot compute in bfloat16. See `rotation.py`."""

import torch

from pearl_agent.models.rotation import BLOCK, LEVELS, hadamard

_HADAMARD = torch.from_numpy(hadamard())


def rounded(weight: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
    """A layer's rotated weights in 8 bits, and the size of a step in each row."""
    rotated = _rotate(weight.detach().float())
    steps = _largest(rotated) / 127
    return rotated.div_(steps).round_().to(torch.int8), steps[:, 0]


class Int8Linear(torch.nn.Module):  # type: ignore[misc]
    def __init__(
        self, weight: torch.Tensor, steps: torch.Tensor, bias: torch.Tensor | None
    ) -> None:
        super().__init__()
        zeros = torch.zeros(len(steps), dtype=torch.long)
        quantized = torch._make_per_channel_quantized_tensor(weight, steps.double(), zeros, 0)
        self._packed = torch.ops.quantized.linear_prepack(quantized, None)
        self._bias = None if bias is None else bias.detach().float().clone()

    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        rotated = _rotate(inputs)
        if rotated.numel() == rotated.shape[-1]:
            # One token, as in decoding, where each further call costs as much as the arithmetic.
            outputs = torch.ops.quantized.linear_dynamic(rotated, self._packed, True)
        else:
            scales = _largest(rotated)
            outputs = torch.ops.quantized.linear_with_input_q_dq_qweight_dq_output_fp32(
                rotated.div_(scales), 1 / LEVELS, LEVELS + 1, self._packed
            ).mul_(scales)
        return outputs if self._bias is None else outputs.add_(self._bias)


def _largest(rows: torch.Tensor) -> torch.Tensor:
    return torch.maximum(rows.amax(-1, True), rows.amin(-1, True).neg_()).clamp_(min=1e-12)


def _rotate(rows: torch.Tensor) -> torch.Tensor:
    return (rows.reshape(-1, BLOCK) @ _HADAMARD).view(rows.shape)
