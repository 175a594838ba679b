"""Times a question, decoding and many cameras on a GPU, with Qwen3-VL in random weights.

Time and memory depend on shapes and not on weights, so nothing is downloaded.
"""

import argparse
import gc
import json
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np
import torch
import transformers as hf

from pearl_agent.config import Settings
from pearl_agent.eval.speed import gpu_answers, gpu_cameras
from pearl_agent.eval.speed.random_models import SHAPES, TINY, random_checkpoint, random_perceiver
from pearl_agent.models import hub
from pearl_agent.models.device import describe_device, pick_device
from pearl_agent.models.local.qwen_embedder import QwenEmbedder
from pearl_agent.models.local.vlm import LocalVlm
from pearl_agent.models.profiles import Profile, choose_profile
from pearl_agent.models.small import appearance, detector
from pearl_agent.perception.perceiver import load_perceiver
from pearl_agent.toolkit import Models
from pearl_agent.types import Frame

Row = Mapping[str, object]


def measure(profile: Profile, most_cameras: int, *, is_tiny: bool) -> Iterator[Row]:
    device, repeats = profile.device, 1 if is_tiny else 5
    torch.manual_seed(0)
    checkpoint = random_checkpoint(device, TINY if is_tiny else SHAPES[profile.vlm])
    context = gpu_answers.full_context(1 if is_tiny else (profile.max_frames - 2) // 8)
    stock = gpu_answers.time_stock(checkpoint, context, repeats)
    if device != "cpu":
        gc.collect()
        torch.cuda.empty_cache()
        torch.cuda.reset_peak_memory_stats(device)

    embedder = None
    if profile.embedder in SHAPES:
        shape = TINY if is_tiny else SHAPES[profile.embedder]
        embedder = QwenEmbedder(random_checkpoint(device, shape))
        yield _time_embedder(embedder, repeats)
    vlm = LocalVlm(checkpoint)
    ours = gpu_answers.time_ours(vlm, context, repeats)
    yield {"row": "question", **stock, **ours, "speedup": stock["stock_ms"] / ours["cold_ms"]}
    yield {"row": "decoding", **gpu_answers.time_decoding(checkpoint, vlm, context, repeats)}
    if device != "cpu":
        yield {"row": "memory", "peak_gb": torch.cuda.max_memory_reserved(device) / 1e9}
    if embedder and most_cameras:
        yield _count_cameras(profile, vlm, embedder, most_cameras, is_tiny=is_tiny)


def _time_embedder(embedder: QwenEmbedder, repeats: int) -> Row:
    images = np.random.default_rng(0).integers(0, 256, (8, 360, 640, 3), np.uint8)
    clip = [Frame(second, image) for second, image in enumerate(images)]
    return {
        "row": "embedder",
        "clip_ms": gpu_answers.median_ms(lambda _: embedder.embed_clip(clip), repeats),
        "text_ms": gpu_answers.median_ms(lambda n: embedder.embed_text("cup" + "." * n), repeats),
    }


def _count_cameras(
    profile: Profile, vlm: LocalVlm, embedder: QwenEmbedder, limit: int, *, is_tiny: bool
) -> Row:
    is_real = not is_tiny and all(map(hub.is_fetched, (detector.NAME, appearance.NAME)))
    footage = gpu_cameras.Footage(2, 320, 180, 10) if is_tiny else gpu_cameras.Footage()
    settings = Settings(profile=profile.name, device=profile.device)
    trials: list[gpu_cameras.Trial] = []

    def keeps_up(count: int) -> bool:
        # Loaded anew, so that it remembers no picture of the last trial.
        if is_real:
            perceiver = load_perceiver(profile.device, "off")
        else:
            perceiver = random_perceiver(profile.device, Path(scratch, "models"), is_tiny=is_tiny)
        vlm.clear_caches()
        models = Models(settings, vlm=vlm, embedder=embedder, perceiver=perceiver)
        trials.append(gpu_cameras.run_cameras(count, models, footage, Path(scratch)))
        return trials[-1].keeps_up

    with tempfile.TemporaryDirectory() as scratch:
        cameras = gpu_cameras.most_cameras(keeps_up, limit)
    return {
        "row": "cameras",
        "cameras": cameras,
        "detector": "real" if is_real else "random",
        "trials": [trial._asdict() for trial in trials],
    }


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--profile", choices=["paper", "medium", "small"], default="paper")
    parser.add_argument(
        "--cameras", type=int, default=31, metavar="N", help="the most to try; 0 leaves them out"
    )
    parser.add_argument("--tiny", action="store_true", help="a dry run, which a CPU can do")
    options = parser.parse_args(arguments)
    hf.logging.set_verbosity_error()
    device = pick_device(None)
    if not device.startswith("cuda"):
        if not options.tiny:
            raise SystemExit("There is no CUDA device here. `pearl bench` times the other models.")
        device = "cpu"
    versions = {"torch": torch.__version__, "transformers": hf.__version__}
    weights = "tiny and random" if options.tiny else "random"
    print(json.dumps({"device": describe_device(device), "weights": weights, **versions}))
    profile = choose_profile(device, options.profile)
    for row in measure(profile, options.cameras, is_tiny=options.tiny):
        short = {key: float(f"{v:.4g}") if isinstance(v, float) else v for key, v in row.items()}
        print(json.dumps(short), flush=True)


if __name__ == "__main__":
    main()
