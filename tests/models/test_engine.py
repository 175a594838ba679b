"""The working cache and the replayed steps, against an engine that reads everything afresh."""

import pytest
import torch

from pearl_agent.models.interface import Footage, Message, Picture
from pearl_agent.models.local.caches import BLOCK
from pearl_agent.models.local.checkpoint import load_checkpoint
from pearl_agent.models.local.engine import Engine
from pearl_agent.models.local.kernels import flatten_patch_convolutions
from tests.models.tiny import frames, noise, save_adapter

pytestmark = pytest.mark.usefixtures("exact")


@pytest.fixture
def load(tiny, card):
    def load_(caching=True, kind="qwen3_vl", **options):
        return Engine(load_checkpoint(tiny(kind), "cpu", **options), caching=caching)

    return load_


def prompt_of(engine, words, seed=0):
    return engine.encode([Message("user", [Picture(noise(seed)), Footage(frames(3)), words])])


def assert_read(reading, fresh, tokens):
    expected = fresh.read(tokens, adapted=reading.adapted).hidden
    torch.testing.assert_close(reading.hidden, expected, atol=1e-4, rtol=0)


def test_replies_that_take_turns_do_not_disturb_each_other(load, card, tiny, tmp_path):
    adapter = save_adapter(tiny("qwen3_vl"), tmp_path)
    engine, fresh = load(adapter=adapter), load(caching=False, adapter=adapter)
    prompts = [prompt_of(engine, "Who?"), prompt_of(engine, "Why?"), prompt_of(engine, "Hm", 1)]
    readings = [engine.read(prompt, adapted=at == 1) for at, prompt in enumerate(prompts)]
    for tokens in ([40], [41], [42, 43, 44], [45]):
        for reading, prompt in zip(readings, prompts, strict=True):
            reading.advance(*tokens)
            prompt += tokens
            assert_read(reading, fresh, prompt)
        engine.clear_caches(everything=True)
    assert len(card.tapes) == 2  # One with the adapter, and one without.


def test_a_reply_may_outgrow_the_cache(load, card, monkeypatch):
    for module in ("caches", "attention"):
        monkeypatch.setattr(f"pearl_agent.models.local.{module}.BLOCK", 8)
    engine = load()
    prompt = prompt_of(engine, "Who?")
    reading = engine.read(prompt)
    for token in range(40, 60):
        reading.advance(token)
    assert_read(reading, load(caching=False), [*prompt, *range(40, 60)])
    assert 1 < len(card.tapes) < 5


def test_a_recording_serves_later_prompts_and_sees_nothing_of_earlier_ones(load, card):
    engine, fresh = load(), load(caching=False)
    for words, seed in [("A long question. " * 5, 0), ("Who?", 0), ("Who?", 1), ("Why not?", 0)]:
        prompt = prompt_of(engine, words, seed)
        reading = engine.read(prompt)
        reading.advance(40)
        assert_read(reading, fresh, [*prompt, 40])
        reading.close()
    assert len(card.tapes) == 1


def test_an_earlier_turns_beginning_is_not_read_again(load):
    engine, read = load(), []
    engine._decoder._model.register_forward_pre_hook(lambda _, args: read.append(args[4].shape[1]))
    for words, seed in [("Who?", 0), ("Who?", 1), ("Why?", 0)]:
        engine.read(prompt_of(engine, words, seed)).close()
    assert read[2] == len("y?") + len("|\n|assistant\n")


def failing(step):
    raise RuntimeError("operation failed due to a previous error during capture")


def stale(step):
    return lambda: torch.full_like(step(), torch.nan)


@pytest.mark.parametrize("record", [failing, stale])
def test_a_bad_recording_gives_way_to_plain_passes(load, card, caplog, record):
    card.record = record
    engine = load()
    prompt = prompt_of(engine, "Who?")
    reading = engine.read(prompt)
    for token in (40, 41, 42):
        reading.advance(token)
    assert_read(reading, load(caching=False), [*prompt, 40, 41, 42])
    assert (len(caplog.records), engine.stepper.replays) == (1, False)


@pytest.mark.parametrize("tokens", [[41], [41, 42]])
def test_decoding_copies_no_keys_or_values(load, tokens):
    engine = load()
    reading = engine.read([40] * (BLOCK + 100))
    reading.advance(40)
    with torch.profiler.profile(profile_memory=True, acc_events=True) as profile:
        reading.advance(*tokens)
    largest = max(event.self_cpu_memory_usage for event in profile.events())
    assert 0 < largest < engine._cache.first(reading.length)[0, 0].nbytes / 2


def test_frames_of_one_size_are_encoded_in_one_pass(load):
    engine, passes = load(), []
    engine._model.model.visual.register_forward_pre_hook(lambda *_: passes.append(1))
    clips = [Footage(frames(5)), Picture(noise(0, 400, 300)), Footage(frames(8)[5:])]
    engine.read(engine.encode([Message("user", clips)]))
    assert len(passes) == 2


@pytest.mark.parametrize("kind", ["smolvlm", "qwen2_5_vl", "qwen3_vl_moe"])
def test_linear_layers_may_be_anything_that_can_be_called(load, kind):
    engine = load(kind=kind)
    for parent in list(engine._model.modules()):
        for name, layer in list(parent.named_children()):
            if type(layer) is torch.nn.Linear:
                setattr(parent, name, torch.nn.Sequential(layer))
    prompt = prompt_of(engine, "Who?")
    reading = engine.read(prompt)
    reading.advance(40)
    assert_read(reading, load(caching=False, kind=kind), [*prompt, 40])


@pytest.mark.parametrize("frames_at_once", [2, 4])
def test_a_patch_is_embedded_without_a_convolution(monkeypatch, frames_at_once):
    layer = torch.nn.Conv3d(3, 5, (2, 4, 4), stride=(2, 4, 4))
    inputs = torch.rand(7, 3, frames_at_once, 4, 4)
    expected = layer(inputs)
    flatten_patch_convolutions(layer)
    if frames_at_once == 2:
        monkeypatch.delattr(torch.nn.functional, "conv3d")
    torch.testing.assert_close(layer(inputs), expected)
