"""Caches, adapters and failures of models in this process."""

import json
import shutil
import sys
from dataclasses import replace
from pathlib import Path

import pytest
import torch
from safetensors.torch import load_file, save_file

from pearl_agent.errors import InputError, ModelError
from pearl_agent.models.interface import Footage, Message, Picture
from pearl_agent.models.loading import load_embedder, load_vlm
from pearl_agent.models.local.caches import PrefixCache, VisualCache
from pearl_agent.models.local.checkpoint import load_checkpoint
from pearl_agent.models.local.vlm import LocalVlm
from tests.models.tiny import KINDS, frames, noise, save_adapter

pytestmark = pytest.mark.usefixtures("exact")


def question(words, count=4):
    return [Message("user", ["Mira:", Picture(noise(0)), Footage(frames(count)), words])]


def reply(vlm, messages, **options):
    return "".join(vlm.generate(messages, max_tokens=8, **options))


@pytest.fixture
def checkpoint(exact, tiny, device):
    return load_checkpoint(tiny("qwen3_vl"), device)


def watch(module):
    """The number of tokens or patches in each call of a decoder or an encoder."""
    sizes = []

    def note(_, args):
        sizes.append(args[-1].shape[-2])

    module.register_forward_pre_hook(note)
    return sizes


@pytest.mark.parametrize("kind", [*KINDS[:-1], "qwen2_5_vl"])
def test_cached_and_uncached_runs_agree(kind, tiny, device):
    cached = load_vlm(tiny(kind), device=device)
    uncached = load_vlm(tiny(kind), device=device, caching=False)
    moved = [Message("user", [Footage(frames(4, 30)), Picture(noise(0), "low"), "Who?"])]
    prompts = [question("Who?"), question("Who?"), question("Why?"), question("Who?", 5), moved]
    for messages in [*prompts, question("Who?", 3), prompts[0]]:
        replies = ["A", "Yes", "Yet", "No"]
        expected = uncached.score(messages, replies)
        assert cached.score(messages, replies) == pytest.approx(expected, abs=1e-3)
        assert reply(cached, messages) == reply(uncached, messages)


def test_option_passes_read_only_what_differs(checkpoint):
    vlm = LocalVlm(checkpoint)
    read = watch(checkpoint.model.model.language_model)
    encoded = watch(checkpoint.model.model.visual)
    for options in ("abcd", "bacd", "cbad", "dbca"):
        vlm.score(question(options), list("ABCD"))
    assert encoded
    assert len(read) == 4
    assert sum(read[1:]) < read[0] / 3
    encoded.clear()
    vlm.score([Message("user", ["Another start.", Footage(frames(4, 30))])], ["A"])
    assert not encoded


def test_pixels_changed_in_place_are_seen_again(checkpoint):
    vlm, messages = LocalVlm(checkpoint), question("Who?")
    before = vlm.score(messages, ["A"])
    messages[0].parts[1].image[:] = 0
    assert vlm.score(messages, ["A"]) != pytest.approx(before, abs=1e-3)


def test_closing_a_reply_stops_the_model(checkpoint):
    read = watch(checkpoint.model.model.language_model)
    pieces = LocalVlm(checkpoint).generate(question("Who?"), max_tokens=100)
    next(pieces)
    pieces.close()
    assert len(read) == 1


def test_caches_drop_the_oldest_beyond_their_bounds():
    block = torch.zeros(1, 2, 1, 5, 5)
    visuals, prefixes = VisualCache(3 * block.nbytes), PrefixCache(2 * block.nbytes)
    for key in range(10):
        visuals.put(key, block)
        visuals.get(0)
        prefixes.put([key] * 5, False, block)
    assert [key for key in range(10) if visuals.get(key) is not None] == [0, 8, 9]
    assert [key for key in range(10) if prefixes.get([key] * 5, False)[0]] == [8, 9]


def test_frames_are_thinned_to_fit_the_context(checkpoint):
    vlm = LocalVlm(checkpoint)
    vlm.context = 400
    read = watch(checkpoint.model.model.language_model)
    vlm.score(question("Who?", 20), ["A"])
    assert 200 < read[0] < 400
    with pytest.raises(ModelError, match="Shorten the question"):
        vlm.score(question("Who? " * 100), ["A"])


def test_running_out_of_memory_shrinks_the_frames_once(checkpoint, caplog):
    vlm = LocalVlm(checkpoint)
    room = vlm.count_tokens(question("Who?", 6))

    def allocate(_, args):
        if args[-1].shape[1] > room:
            raise torch.OutOfMemoryError("CUDA out of memory")

    checkpoint.model.model.language_model.register_forward_pre_hook(allocate)
    assert reply(vlm, question("Who?", 9))
    assert "at most 5 frames" in caplog.text
    vlm.clear_caches()
    room = 100
    with pytest.raises(ModelError, match="--max-frames"):
        reply(vlm, question("Who?", 9))
    assert len(caplog.records) == 1
    assert reply(vlm, [Message("user", ["Still there?"])])


@pytest.mark.parametrize("kind", ["qwen3_vl", "qwen3_5"])
def test_an_answer_adapter_changes_the_final_answer_alone(kind, tiny, device, tmp_path):
    adapter = save_adapter(tiny(kind), tmp_path)
    plain = LocalVlm(load_checkpoint(tiny(kind), device))
    adapted = load_vlm(tiny(kind), device=device, adapter=adapter)
    messages = question("Who?")
    final = reply(adapted, messages, final=True)
    assert final != reply(plain, messages, final=True)
    assert adapted.score(messages, ["A"]) != pytest.approx(plain.score(messages, ["A"]), abs=1e-3)
    pairs = zip(
        adapted.generate(messages, max_tokens=8, final=True),
        adapted.generate(messages, max_tokens=8),
        strict=True,
    )
    interleaved = ["".join(pieces) for pieces in zip(*pairs, strict=True)]
    assert interleaved == [final, reply(plain, messages)]


def test_a_query_adapter_changes_text_alone(tiny, device, tmp_path):
    adapter = save_adapter(tiny("embedder"), tmp_path)
    plain = load_embedder(tiny("embedder"), device=device)
    adapted = load_embedder(tiny("embedder"), device=device, adapter=adapter)
    assert adapted.embed_text("a dog") @ plain.embed_text("a dog") < 0.999
    assert adapted.embed_clip(frames(2)) == pytest.approx(plain.embed_clip(frames(2)), abs=1e-6)


def test_unusable_adapters_are_refused(tiny, tmp_path, monkeypatch):
    model = tiny("qwen3_vl")
    with pytest.raises(InputError, match="LoRA saved by peft"):
        load_vlm(model, device="cpu", adapter=str(tmp_path))
    weights = Path(save_adapter(model, tmp_path)) / "adapter_model.safetensors"
    renamed = {k.replace(".model.", ".other."): v.clone() for k, v in load_file(weights).items()}
    save_file(renamed, weights)
    with pytest.raises(InputError, match="that it was trained on"):
        load_vlm(model, device="cpu", adapter=str(tmp_path))
    monkeypatch.setitem(sys.modules, "peft", None)
    with pytest.raises(InputError, match=r"pearl-agent\[lora\]"):
        load_vlm(model, device="cpu", adapter=str(tmp_path))


@pytest.fixture
def folder(tiny, tmp_path):
    return shutil.copytree(tiny("qwen3_vl"), tmp_path / "a copy")


@pytest.mark.parametrize(
    ("file", "content", "complaint"),
    [
        ("model.safetensors", "cut short", "Cannot load"),
        ("config.json", "{", "is not JSON"),
        ("config.json", '{"model_type": "bert"}', "is a bert model"),
        ("config.json", '{"auto_map": {"AutoConfig": "own.Config"}}', "--trust-remote-code"),
        ("chat_template.jinja", "", "no chat template"),
        ("config.json", "[]", "Cannot load"),
    ],
)
def test_an_unusable_folder_is_refused_in_one_line(folder, file, content, complaint):
    (folder / file).write_text(content)
    with pytest.raises(InputError, match=complaint) as refusal:
        load_vlm(str(folder), device="cpu")
    assert "\n" not in str(refusal.value)


@pytest.mark.parametrize("missing", ["merger", "lm_head"])
def test_missing_weights_are_not_filled_with_noise(folder, missing):
    weights = load_file(folder / "model.safetensors")
    kept = {name: value.clone() for name, value in weights.items() if missing not in name}
    save_file(kept, folder / "model.safetensors")
    with pytest.raises(InputError, match="lacks weights"):
        load_vlm(str(folder), device="cpu")


def test_an_older_template_file_is_read_and_loading_is_silent(folder, capfd):
    newer = folder / "chat_template.jinja"
    (folder / "chat_template.json").write_text(json.dumps({"chat_template": newer.read_text()}))
    newer.unlink()
    capfd.readouterr()
    assert reply(load_vlm(str(folder), device="cpu"), question("Who?"))
    assert capfd.readouterr() == ("", "")


def test_a_model_that_does_not_embed_is_refused(tiny):
    with pytest.raises(InputError, match="SigLIP or Qwen3-VL-Embedding"):
        load_embedder(tiny("smolvlm"), device="cpu")


def test_cache_bounds_follow_the_weights_as_loaded(checkpoint):
    large = replace(checkpoint, parameters=8 << 30)
    engine, weights = LocalVlm(large).runner, large.parameters * large.model.dtype.itemsize
    assert (engine.visuals._max_bytes, engine.prefixes._max_bytes) == (weights // 16, weights // 8)
