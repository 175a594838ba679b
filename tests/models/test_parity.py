"""Our prompts and decoding against each model's own processor and `generate`."""

from contextlib import closing

import numpy as np
import pytest
import torch
from transformers import AutoModelForImageTextToText, AutoProcessor
from transformers.video_utils import VideoMetadata

from pearl_agent.models.interface import Footage, Message, Picture
from pearl_agent.models.loading import load_embedder, load_vlm
from pearl_agent.models.local.checkpoint import load_checkpoint
from pearl_agent.models.local.qwen_embedder import INSTRUCTION
from pearl_agent.models.local.vlm import LocalVlm
from tests.models.tiny import frames, noise

pytestmark = pytest.mark.usefixtures("exact")

# Sizes that neither side has to resample.
SIZES = {
    "smolvlm": {"height": 64, "width": 64},
    "llava_onevision": {"height": 56, "width": 56},
    "qwen2_vl": {"height": 7 * 28, "width": 10 * 28},
    "qwen2_5_vl": {"height": 7 * 28, "width": 10 * 28},
    "qwen3_vl": {"height": 7 * 32, "width": 10 * 32},
    "qwen3_vl_moe": {"height": 7 * 32, "width": 10 * 32},
}
IMAGE = {"type": "image"}


def text(words):
    return {"type": "text", "text": words}


def stock(folder, device, conversation, images=(), clip=(), **media):
    processor = AutoProcessor.from_pretrained(folder)
    prompt = processor.apply_chat_template(
        conversation, add_generation_prompt=True, enable_thinking=False
    )
    if "Qwen3" in type(processor).__name__:
        # Some releases leave a second pair of brackets around a video; its makers' code does not.
        prompt = prompt.replace("<|vision_start|><|video_pad|><|vision_end|>", "<|video_pad|>")
    media |= {"images": [list(images)]} if images else {}
    if clip:
        seconds = [int(frame.time) for frame in clip]
        media["videos"] = [np.stack([frame.image for frame in clip])]
        media["video_metadata"] = [VideoMetadata(len(clip), fps=1, frames_indices=seconds)]
        media |= {"do_sample_frames": False, "do_resize": False}
    inputs = processor(text=[prompt], **media, return_tensors="pt").to(device)
    model = AutoModelForImageTextToText.from_pretrained(folder).to(device)
    return processor, model, inputs


def tuned_case(kind, folder, device):
    """The messages, and what stock transformers makes of them."""
    images = [noise(seed, **SIZES[kind]) for seed in range(2)]
    clip = frames(5, 61, **SIZES[kind]) if kind != "smolvlm" else []
    gap = "\n" if kind == "llava_onevision" else ""
    label = "" if kind.startswith("qwen3") else "\n1:01-1:05\n"
    content = [text("Mira:"), IMAGE, text(f"{gap}Tom:"), IMAGE, text(gap)]
    content += [text(label), {"type": "video"}, text(gap)] if clip else []
    conversation = [{"role": "user", "content": [*content, text("Who?")]}]
    parts = ["Mira:", Picture(images[0]), "Tom:", Picture(images[1]), Footage(clip), "Who?"]
    return [Message("user", parts)], *stock(folder, device, conversation, images, clip)


def generated(model, inputs, count=6, **options):
    return model.generate(
        **inputs,
        max_new_tokens=count,
        do_sample=False,
        output_logits=True,
        return_dict_in_generate=True,
        **options,
    )


def assert_alike(vlm, messages, processor, model, inputs, count=6):
    expected = generated(model, inputs, count)
    tokens = expected.sequences[0, -count:]
    tables = torch.cat(expected.logits).log_softmax(-1).cpu()
    assert vlm.count_tokens(messages) == inputs.input_ids.shape[1]
    with closing(vlm.runner.read(vlm.runner.encode(messages))) as reading:
        for token, table in zip(tokens.tolist(), tables, strict=True):
            torch.testing.assert_close(reading.logits(), table, atol=1e-3, rtol=0)
            reading.advance(token)
    starts = [processor.decode(tokens[:length]).strip() for length in (count, 3, 1)]
    assert "".join(vlm.generate(messages, max_tokens=count)) == starts[0]
    steps = tables[range(count), tokens.cpu()]
    scores = vlm.score(messages, ["Otherwise not", *starts])
    wanted = [float(steps[:length].sum()) for length in (count, 3, 1)]
    assert scores[1:] == pytest.approx(wanted, abs=1e-3)


@pytest.mark.parametrize("kind", SIZES)
def test_the_engine_gives_stock_logits(kind, tiny, device):
    checkpoint = load_checkpoint(tiny(kind), device)  # `load_vlm` would also round its layers.
    vlm = LocalVlm(checkpoint)
    assert checkpoint.is_tuned
    assert_alike(vlm, *tuned_case(kind, tiny(kind), device))


@pytest.mark.parametrize("kind", SIZES)
def test_batches_and_replayed_steps_give_stock_hidden_states(kind, tiny, card):
    messages, _, model, inputs = tuned_case(kind, tiny(kind), "cpu")
    expected = generated(model, inputs, output_hidden_states=True)
    engine = LocalVlm(load_checkpoint(tiny(kind), "cpu")).runner
    reading = engine.read(engine.encode(messages))
    for token, layers in zip(expected.sequences[0, -6:], expected.hidden_states, strict=True):
        torch.testing.assert_close(reading.hidden, layers[-1][0, -1], atol=1e-4, rtol=0)
        reading.advance(int(token))
    # Whether experts can be recorded depends on the device's kernels.
    assert (len(card.tapes), card.replays) == (1, 6) or kind == "qwen3_vl_moe"


@pytest.mark.parametrize("kind", ["qwen3_5", "gemma3", "internvl"])
def test_the_general_path_gives_stock_logits(kind, tiny, device):
    picture, clip = noise(0, 96, 160), frames(2, 61)
    content = [text("Mira:"), IMAGE, text("\n1:01"), IMAGE, text("\n1:02"), IMAGE, text("Who?")]
    images = [picture, *(frame.image for frame in clip)]
    untiled = {"crop_to_patches": False} if kind == "internvl" else {}
    theirs = stock(tiny(kind), device, [{"role": "user", "content": content}], images, **untiled)
    messages = [Message("user", ["Mira:", Picture(picture), Footage(clip), "Who?"])]
    assert_alike(load_vlm(tiny(kind), device=device), messages, *theirs)


@pytest.mark.real_models
def test_real_weights_see_through_the_general_path(device):
    name = "HuggingFaceTB/SmolVLM2-256M-Video-Instruct"
    vlm = LocalVlm(load_checkpoint(name, device, stock=True))
    red = np.full((96, 96, 3), (220, 20, 20), np.uint8)
    messages = [Message("user", [Picture(red), "What colour is this? Answer in one word."])]
    assert "".join(vlm.generate(messages, max_tokens=8)).lower().rstrip(".") == "red"


def test_a_clip_is_embedded_as_the_last_token_of_its_chat(tiny, device):
    clip = frames(4, height=10 * 32, width=14 * 32)
    conversation = [
        {"role": "system", "content": [text(INSTRUCTION)]},
        {"role": "user", "content": [{"type": "video"}]},
    ]
    processor, model, inputs = stock(tiny("embedder"), device, conversation, clip=clip)
    assert processor.decode(inputs.input_ids[0]).endswith("assistant\n<|endoftext|>")
    with torch.no_grad():
        last = model.model(**inputs).last_hidden_state[0, -1].cpu()
    vector = load_embedder(tiny("embedder"), device=device).embed_clip(clip)
    assert vector == pytest.approx((last / last.norm()).numpy(), abs=1e-4)
