"""Which models to run on which hardware."""

from dataclasses import dataclass

from pearl_agent.errors import InputError
from pearl_agent.models.device import free_bytes, pick_device

_GIGABYTE = 1e9


@dataclass(frozen=True)
class Profile:
    name: str
    device: str
    vlm: str
    embedder: str
    max_frames: int

    @property
    def speech(self) -> str:
        return "openai/whisper-base" if self.name == "cpu" else "openai/whisper-small"


@dataclass(frozen=True)
class _Tier:
    gigabytes: float
    """Free accelerator memory for the weights, the grounding models, the caches and one prompt."""
    vlm: str
    embedder: str
    max_frames: int


_SIGLIP = "google/siglip2-base-patch16-224"
_TIERS = {
    "paper": _Tier(29, "Qwen/Qwen3-VL-8B-Instruct", "Qwen/Qwen3-VL-Embedding-2B", 112),
    "medium": _Tier(14.5, "Qwen/Qwen3-VL-4B-Instruct", _SIGLIP, 64),
    "small": _Tier(7, "Qwen/Qwen3-VL-2B-Instruct", _SIGLIP, 32),
    "cpu": _Tier(0, "HuggingFaceTB/SmolVLM2-500M-Video-Instruct", _SIGLIP, 16),
}
PROFILES = tuple(_TIERS)


def choose_profile(device: str | None, name: str | None) -> Profile:
    """The named profile, or else the largest that fits in the device's free memory."""
    if name is not None and name not in _TIERS:
        raise InputError(f"There is no profile {name!r}. Choose from {', '.join(PROFILES)}.")
    device = pick_device(device)
    if name is None:
        free = (free_bytes(device) or 0) / _GIGABYTE
        name = next(each for each, tier in _TIERS.items() if tier.gigabytes <= max(free, 0))
    tier = _TIERS[name]
    return Profile(name, device, tier.vlm, tier.embedder, tier.max_frames)
