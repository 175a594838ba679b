"""Where a model runs, and in which number format."""

import ctypes
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import psutil

from pearl_agent.errors import InputError, ModelError

# Importing torch takes seconds, and on a CPU most commands can do without it.


def pick_device(requested: str | None) -> str:
    """The device asked for, once checked, or else the fastest that this machine has."""
    name = "auto" if requested is None else requested.strip().lower()
    if name == "cpu":
        return name
    present = list_devices()
    if name == "auto":
        cards = [each for each in present if each.startswith("cuda")]
        return max(cards, key=_free_cuda_bytes, default=present[0])
    if name in present:
        return name
    if name == "cuda" and "cuda:0" in present:
        return "cuda:0"
    raise InputError(f"This machine has no device {requested!r}. Use {' or '.join(present)}.")


def list_devices() -> list[str]:
    """Every device that a model can be put on, accelerators first."""
    if not may_have_accelerator():
        return ["cpu"]
    import torch

    cards = [f"cuda:{index}" for index in range(torch.cuda.device_count())]
    cards = cards if torch.cuda.is_available() else []
    return [*cards, *(["mps"] if torch.backends.mps.is_available() else []), "cpu"]


def may_have_accelerator() -> bool:
    """Whether this is a Mac, or has the driver of an AMD or NVIDIA card."""
    if sys.platform == "darwin" or Path("/dev/kfd").exists() or Path("/dev/dxg").exists():
        return True
    try:
        ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
    except OSError:
        return False
    return True


def threads() -> int:
    """How many a model may use on the CPU: one for each core, or as OMP_NUM_THREADS says."""
    if (chosen := os.environ.get("OMP_NUM_THREADS", "")).isdecimal() and int(chosen):
        return int(chosen)
    cores: int = psutil.cpu_count(logical=False) or os.cpu_count() or 1
    return min(cores, len(os.sched_getaffinity(0))) if hasattr(os, "sched_getaffinity") else cores


def pick_dtype(device: str) -> Any:
    """bfloat16 where the hardware computes in it: emulated, it is slower than float32."""
    import torch

    if device.startswith("cuda"):
        return torch.bfloat16 if torch.cuda.get_device_capability(device)[0] >= 8 else torch.float16
    if device == "mps":
        return torch.bfloat16 if torch.backends.mps.is_macos_or_newer(14, 0) else torch.float16
    return torch.bfloat16 if _computes_in_bfloat16(torch.cpu) else torch.float32


def _computes_in_bfloat16(cpu: Any) -> bool:
    if hasattr(cpu, "get_capabilities"):
        return bool(cpu.get_capabilities().get("avx512_bf16"))
    return bool(cpu._is_avx512_bf16_supported())  # Older releases have only this.


def free_bytes(device: str) -> int | None:
    """The memory that models may still take on an accelerator; None for the CPU."""
    if device.startswith("cuda"):
        return _free_cuda_bytes(device)
    if device == "mps":
        import torch

        return int(torch.mps.recommended_max_memory() - torch.mps.driver_allocated_memory())
    return None


def is_out_of_memory(error: RuntimeError) -> bool:
    import torch

    # Only CUDA has a class for it; MPS and the CPU say so in words.
    words = ("out of memory", "can't allocate memory")
    return isinstance(error, torch.OutOfMemoryError) or any(word in str(error) for word in words)


@contextmanager
def inference(device: str) -> Iterator[None]:
    """For running a small model, with a full device as a one-line error."""
    import torch

    try:
        with torch.inference_mode():
            yield
    except torch.OutOfMemoryError as error:
        raise ModelError(f"{device} ran out of memory. Free some, or use --device cpu.") from error


def describe_device(device: str) -> str:
    import torch

    if device.startswith("cuda"):
        hardware = torch.cuda.get_device_name(device)
    elif device == "mps":
        hardware = "Apple silicon"
    else:
        hardware = f"{torch.backends.cpu.get_cpu_capability()}, threads: {torch.get_num_threads()}"
    return f"{device}: {hardware}, {str(pick_dtype(device)).removeprefix('torch.')}"


def _free_cuda_bytes(card: str) -> int:
    import torch

    return int(torch.cuda.mem_get_info(card)[0])
