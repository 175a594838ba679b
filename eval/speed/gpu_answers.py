"""One question with a profile's full context, against stock transformers; and decoding."""

import statistics
import time
from collections.abc import Callable, Sequence
from contextlib import closing

import numpy as np
import torch
import transformers as hf
from transformers.video_utils import VideoMetadata

from pearl_agent.models.interface import Footage, Message, Part, Picture
from pearl_agent.models.local.checkpoint import Checkpoint
from pearl_agent.models.local.engine import Engine
from pearl_agent.models.local.vlm import LocalVlm
from pearl_agent.types import Frame

_REPLY_TOKENS = 8
_DECODED_TOKENS = 64
_OPTIONS = ("a red cup", "a blue cup", "a book", "nothing")


def full_context(clips: int) -> list[Part]:
    """Two references, then clips of 8 s: twelve found and the current one, in the paper."""
    random = np.random.default_rng(0)
    parts: list[Part] = []
    for name in ("Mira", "Tom"):
        parts += [f"This is {name}.", Picture(random.integers(0, 256, (352, 640, 3), np.uint8))]
    for start in range(0, 8 * clips, 8):
        images = random.integers(0, 256, (8, 256, 480, 3), np.uint8)
        frames = [Frame(start + second, image) for second, image in enumerate(images)]
        parts += ["\nClip:", Footage(frames)]
    return parts


def time_stock(checkpoint: Checkpoint, context: Sequence[Part], repeats: int) -> dict[str, float]:
    """Before a `LocalVlm` is made of the checkpoint, since that changes its layers."""
    # As the engine has it. cuDNN's attention would plan for each length, and slow the baseline.
    torch.backends.cuda.enable_cudnn_sdp(False)
    return {
        "stock_prompt_tokens": _stock_generate(checkpoint, _asked(context, 0)),
        "stock_ms": median_ms(lambda n: _stock_generate(checkpoint, _asked(context, n)), repeats),
    }


def time_ours(vlm: LocalVlm, context: Sequence[Part], repeats: int) -> dict[str, float]:
    def answer(number: int) -> None:
        list(vlm.generate([Message("user", _asked(context, number))], max_tokens=_REPLY_TOKENS))

    def passes(count: int) -> Callable[[int], object]:
        return lambda number: [
            vlm.score([Message("user", _asked(context, number, order))], "ABCD")
            for order in range(count)
        ]

    def having_seen(*seen: Part) -> Callable[[], None]:
        def prepare() -> None:
            vlm.clear_caches()
            vlm.score([Message("user", seen)], ["A"])

        return prepare

    runs: dict[str, tuple[Callable[[int], object], Callable[[], object]]] = {
        "cold_ms": (answer, vlm.clear_caches),
        "cached_frames_ms": (answer, having_seen("Earlier: ", *context)),
        "cached_prefix_ms": (answer, having_seen(*context, "\nWho is here?")),
        "one_option_pass_ms": (passes(1), vlm.clear_caches),
        "four_option_passes_ms": (passes(4), vlm.clear_caches),
    }
    return {
        "prompt_tokens": vlm.count_tokens([Message("user", _asked(context, 0))]),
        **{name: median_ms(run, repeats, prepare) for name, (run, prepare) in runs.items()},
    }


def time_decoding(
    checkpoint: Checkpoint, vlm: LocalVlm, context: Sequence[Part], repeats: int
) -> dict[str, float]:
    """A token must read the decoder's layers, the head, and the keys and values before it."""
    engine, model = vlm.runner, checkpoint.model
    assert isinstance(engine, Engine)
    with closing(engine.read(engine.encode([Message("user", context)]))) as reading:
        length = reading.length

        def decode(_: int) -> None:
            for _ in range(_DECODED_TOKENS):
                reading.advance(reading.likeliest()[0])
            reading.likeliest()

        token_ms = median_ms(decode, repeats) / _DECODED_TOKENS
    text = model.config.text_config
    weights = (*model.model.language_model.layers.parameters(), *model.lm_head.parameters())
    cached = 2 * text.num_hidden_layers * text.num_key_value_heads * text.head_dim * length
    read = sum(each.nbytes for each in weights) + cached * model.dtype.itemsize
    bandwidth = _bytes_a_second(model.device, max(read // 8, 1 << 24), repeats)
    return {
        "token_ms": token_ms,
        "token_gb": read / 1e9,
        "bandwidth_gb_s": bandwidth / 1e9,
        "share_of_bandwidth": read / (token_ms / 1000) / bandwidth,
        "cuda_graphs": engine.stepper.replays,
    }


def median_ms(
    run: Callable[[int], object], repeats: int, prepare: Callable[[], object] = list
) -> float:
    """After one run to warm up. Each run is given its number, and ends by reading a result back."""
    seconds = []
    for number in range(repeats + 1):
        prepare()
        start = time.perf_counter()
        run(number)
        seconds.append(time.perf_counter() - start)
    return 1000 * statistics.median(seconds[1:])


def _bytes_a_second(device: torch.device, size: int, repeats: int) -> float:
    """The better of copying a block, which reads and writes it, and of summing it."""
    source = torch.ones(size // 4, device=device)
    target, rounds = torch.empty_like(source), 10

    def rate(work: Callable[[], object], passes: int) -> float:
        def run(_: int) -> float:
            for _ in range(rounds):
                work()
            return float(target[0])

        return float(rounds * passes * source.nbytes / (median_ms(run, repeats) / 1000))

    return max(rate(lambda: target.copy_(source), 2), rate(source.sum, 1))


def _asked(context: Sequence[Part], number: int, order: int = 0) -> list[Part]:
    # As in use, each question has a new length: some kernels are planned for every length.
    listed = [f"\n{letter}. {_OPTIONS[(at + order) % 4]}" for at, letter in enumerate("ABCD")]
    return [*context, f"\nWhat did Mira hold{'.' * _REPLY_TOKENS * number}?", *listed]


def _stock_generate(checkpoint: Checkpoint, parts: Sequence[Part]) -> int:
    """The stock processor and `generate`, with frames already at their size. Gives the length."""
    processor = hf.Qwen3VLProcessor(
        checkpoint.image_processor, checkpoint.template.tokenizer, hf.Qwen3VLVideoProcessor()
    )
    markup = {Picture: "<|vision_start|><|image_pad|><|vision_end|>", Footage: "<|video_pad|>"}
    text = "".join(part if isinstance(part, str) else markup[type(part)] for part in parts)
    clips = [part.frames for part in parts if isinstance(part, Footage)]
    inputs = processor(
        text=[f"<|im_start|>user\n{text}<|im_end|>\n<|im_start|>assistant\n"],
        images=[part.image for part in parts if isinstance(part, Picture)],
        videos=[np.stack([frame.image for frame in clip]) for clip in clips],
        video_metadata=[
            VideoMetadata(len(clip), fps=1, frames_indices=[int(frame.time) for frame in clip])
            for clip in clips
        ],
        do_sample_frames=False,
        do_resize=False,
        return_tensors="pt",
    ).to(checkpoint.model.device)
    checkpoint.model.generate(**inputs, max_new_tokens=_REPLY_TOKENS, do_sample=False).tolist()
    return int(inputs.input_ids.shape[1])
