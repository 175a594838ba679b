"""Faster linear layers for x86 processors."""

import ctypes
import platform
from functools import cache

import torch
from transformers.activations import GELUTanh

from pearl_agent.models.int8 import BLOCK, Int8Linear

_SMALLEST_LAYER = 100_000
_USUAL_TOKENS = 256


def accelerate(model: torch.nn.Module, device: str, *, smallest: bool = False) -> None:
    """Swap the large linear layers inside `model`: float32 for 8-bit, bfloat16 for packed ones.

    `smallest` takes 8 bits whatever the format is. On other devices and number formats, nothing
    changes. The model can no longer be trained, moved or saved.
    """
    faster = _faster_layer(model, smallest) if device == "cpu" else None
    if faster is None:
        return
    for parent in list(model.modules()):
        for name, layer in list(parent.named_children()):
            if _is_large_linear(layer):
                setattr(parent, name, faster(layer))
                _return_freed_memory()
            elif isinstance(layer, GELUTanh) and faster is Int8Linear:
                # In float32 the exact function is three times as fast as its approximation.
                setattr(parent, name, torch.nn.GELU())
    for weights in model.parameters():
        weights.data = weights.data.clone()  # Lets go of the mapped file of weights.
    for layer in model.modules() if faster is Int8Linear else ():
        if isinstance(layer, torch.nn.Embedding) and smallest:  # The table stays as it was stored.
            layer.register_forward_hook(lambda _, __, rows: rows.float())
        elif not any(layer.children()):
            layer.float()
    _keep_freed_memory()


def _faster_layer(model: torch.nn.Module, smallest: bool) -> type[torch.nn.Module] | None:
    formats = {weights.dtype for weights in model.parameters()}
    can_round = "fbgemm" in torch.backends.quantized.supported_engines
    if can_round and (smallest or formats == {torch.float32}):
        return Int8Linear
    can_pack = torch.backends.mkldnn.is_available() and torch.cpu._is_avx512_bf16_supported()
    return _PackedLinear if formats == {torch.bfloat16} and can_pack else None


def _return_freed_memory() -> None:
    """Converting a layer leaves holes in glibc's heap, which add up to more than the model."""
    if _is_glibc():
        ctypes.CDLL(None).malloc_trim(0)


@cache
def _is_glibc() -> bool:
    return platform.libc_ver()[0] == "glibc"


def _keep_freed_memory() -> None:
    """Stop glibc returning each layer's scratch memory; faulting it back in adds a fifth."""
    if _is_glibc():
        trim_threshold, mmap_threshold = -1, -3
        ctypes.CDLL(None).mallopt(trim_threshold, 128 << 20)
        ctypes.CDLL(None).mallopt(mmap_threshold, 32 << 20)


def _is_large_linear(layer: torch.nn.Module) -> bool:
    if type(layer) is not torch.nn.Linear:
        return False
    return bool(layer.weight.numel() >= _SMALLEST_LAYER and layer.in_features % BLOCK == 0)


class _PackedLinear(torch.nn.Module):  # type: ignore[misc]
    """oneDNN rearranges a plain layer's weights on every call. This has it done once."""

    def __init__(self, layer: torch.nn.Linear) -> None:
        super().__init__()
        self._packed = torch.ops.mkldnn._reorder_linear_weight(layer.weight.detach(), _USUAL_TOKENS)
        self._bias = None if layer.bias is None else layer.bias.detach().clone()

    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        return torch.ops.mkldnn._linear_pointwise(inputs, self._packed, self._bias, "none", [], "")
