"""Faster linear layers for x86 processors.

They rest on operators that torch does not promise to keep. Each kind is tried on a small layer
first, and where it fails the model keeps its own layers, which are slower and always work.
"""

import ctypes
import logging
import platform
import warnings
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file, save_file
from transformers.activations import GELUTanh

from pearl_agent.models.converted import kept
from pearl_agent.models.device import pick_dtype, threads
from pearl_agent.models.local.int8 import Int8Linear, rounded
from pearl_agent.models.rotation import BLOCK, is_worth_rounding

log = logging.getLogger(__name__)

Layers = dict[str, torch.nn.Linear]

_USUAL_TOKENS = 256
_RECIPE = 1
"""Goes up with any change to `int8.rounded`."""


def accelerate(model: torch.nn.Module, device: str, *, smallest: bool = False) -> None:
    """Swap the large linear layers inside `model`: float32 for 8-bit, bfloat16 for packed ones.

    `smallest` takes 8 bits whatever the format is. On other devices and number formats, nothing
    changes. The model can no longer be trained, moved or saved.
    """
    if device != "cpu" or platform.machine().lower() not in ("x86_64", "amd64"):
        return
    formats = {weights.dtype for weights in model.parameters()}
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", message=".*quantized tensor creation")
        if (smallest or formats == {torch.float32}) and _works(_in_8_bits, torch.float32):
            _round(model, smallest)
        elif formats == {torch.bfloat16} == {pick_dtype(device)} and _works(_Packed, *formats):
            _swap(model, lambda _, layer: _Packed(layer))
        else:
            return
    for weights in model.parameters():
        weights.data = weights.data.clone()  # Lets go of the mapped file of weights.
    _return_freed_memory()
    _keep_freed_memory()


def _works(convert: Callable[[torch.nn.Linear], torch.nn.Module], dtype: torch.dtype) -> bool:
    with torch.random.fork_rng(devices=[]), torch.no_grad():
        layer = torch.nn.Linear(BLOCK, BLOCK, dtype=dtype)
        trials = [torch.randn(tokens, BLOCK, dtype=dtype) for tokens in (1, 3)]
        try:
            faster = convert(layer)
            if all(torch.allclose(faster(each), layer(each), atol=0.1) for each in trials):
                return True
        except (AttributeError, RuntimeError, TypeError) as error:
            log.debug("%s", error)
    log.warning("torch %s lacks our fast CPU layers, so answers will be slower.", torch.__version__)
    return False


def _in_8_bits(layer: torch.nn.Linear) -> Int8Linear:
    return Int8Linear(*rounded(layer.weight), layer.bias)


def _round(model: torch.nn.Module, smallest: bool) -> None:
    stored = _stored(model)

    def convert(name: str, layer: torch.nn.Linear) -> Int8Linear:
        if name not in stored:
            return _in_8_bits(layer)
        return Int8Linear(stored[name], stored[f"{name}.steps"], layer.bias)

    _swap(model, convert)
    for name, layer in list(model.named_modules()):
        if isinstance(layer, GELUTanh):
            # In float32 the exact function is three times as fast as its approximation.
            model.set_submodule(name, torch.nn.GELU())
        elif isinstance(layer, torch.nn.Embedding) and smallest:  # The table stays as it was.
            layer.register_forward_hook(lambda _, __, rows: rows.float())
        elif not any(layer.children()):
            layer.float()


def _stored(model: torch.nn.Module) -> dict[str, torch.Tensor]:
    """The rounded weights of a model that came from a folder, if there is a place to keep them."""

    def store(folder: Path) -> None:
        tensors = {}
        for name, layer in layers.items():
            tensors[name], tensors[f"{name}.steps"] = rounded(layer.weight)
            _return_freed_memory()
        save_file(tensors, folder / "int8.safetensors")

    layers, source = _large_layers(model), getattr(model, "name_or_path", "")
    if not layers or not source or not Path(source).is_dir():
        return {}
    try:
        folder = kept(Path(source), f"{type(model).__name__}/{_RECIPE}", store)
        return dict(load_file(folder / "int8.safetensors"))
    except (OSError, SafetensorError):
        return {}


def _swap(model: torch.nn.Module, convert: Callable[[str, torch.nn.Linear], object]) -> None:
    def swap(name: str) -> None:
        model.set_submodule(name, convert(name, model.get_submodule(name)))
        _return_freed_memory()

    with ThreadPoolExecutor(threads()) as pool:
        list(pool.map(swap, list(_large_layers(model))))


def _large_layers(model: torch.nn.Module) -> Layers:
    return {
        name: layer
        for name, layer in model.named_modules()
        if type(layer) is torch.nn.Linear
        and is_worth_rounding(layer.in_features, layer.out_features)
    }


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


class _Packed(torch.nn.Module):  # type: ignore[misc]
    """oneDNN rearranges a plain layer's weights on every call. This has it done once."""

    def __init__(self, layer: torch.nn.Linear) -> None:
        super().__init__()
        self._packed = torch.ops.mkldnn._reorder_linear_weight(layer.weight.detach(), _USUAL_TOKENS)
        self._bias = None if layer.bias is None else layer.bias.detach().clone()

    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        return torch.ops.mkldnn._linear_pointwise(inputs, self._packed, self._bias, "none", [], "")
