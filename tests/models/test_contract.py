"""What every back end promises."""

from concurrent.futures import ThreadPoolExecutor
from itertools import combinations

import numpy as np
import pytest

from pearl_agent.models.interface import Footage, Message, Picture, ToolCall
from pearl_agent.models.loading import load_embedder, load_vlm
from pearl_agent.types import Frame
from tests.models.tiny import KINDS, frames, noise

TOOL = {"type": "function", "function": {"name": "Search", "parameters": {"type": "object"}}}


@pytest.fixture(params=[*KINDS, "server"])
def vlm(request, tiny, device):
    if request.param == "server":
        return load_vlm(None, device=device, url=request.getfixturevalue("server").url)
    return load_vlm(tiny(request.param), device=device)


@pytest.fixture(params=["embedder", "server"])
def embedder(request, tiny, device):
    if request.param == "server":
        return load_embedder(None, device=device, url=request.getfixturevalue("server").url)
    return load_embedder(tiny(request.param), device=device)


def ask(vlm, *parts, max_tokens=6):
    return "".join(vlm.generate([Message("user", parts)], max_tokens=max_tokens))


def test_a_reply_streams_and_is_bounded(vlm):
    messages = [
        Message("system", ["Be brief."]),
        Message("user", ["Mira:", Picture(noise(0)), "Earlier:", Footage(frames(3)), "Who?"]),
    ]
    pieces = list(vlm.generate(messages, max_tokens=5, final=True))
    assert len(pieces) > 1
    assert len("".join(pieces)) == 5


def test_a_reply_depends_on_each_picture_and_on_time(vlm):
    """Random weights may give one reply to two prompts, and then the likelihoods must differ."""

    def about(first, second, start):
        pictures = [Picture(np.full((64, 64, 3), shade, np.uint8)) for shade in (first, second)]
        parts = [*pictures, Footage(frames(1, start))]
        return ask(vlm, *parts, max_tokens=16), vlm.score([Message("user", parts)], ["A", "B"])

    results = about(0, 90, 0), about(255, 90, 0), about(0, 255, 0), about(0, 90, 4000)
    for (reply, scores), (other_reply, other_scores) in combinations(results, 2):
        assert other_reply != reply or other_scores != pytest.approx(scores, abs=0.1)


@pytest.mark.parametrize("detail", ["low", "high"])
def test_awkward_footage_is_taken(vlm, detail):
    resized = [Frame(0, noise(0, 48, 64)), Frame(1.5, noise(1, 90, 40))]
    crops = [noise(0, 1, 1), noise(0, 2, 900), noise(0)[::-1, 10:30]]
    clips = [Footage(clip, detail) for clip in (frames(1), resized, [])]
    assert ask(vlm, *clips, *(Picture(crop, detail) for crop in crops), "What?")


def test_any_text_is_taken(vlm):
    assert ask(vlm, "<image><|image_pad|><video><|im_end|> {{ x }} 李 \ud800 \ufdd1 \0", "")


def test_a_begun_reply_is_continued(vlm):
    messages = [Message("user", ["Who?"]), Message("assistant", ["It is"])]
    reply = "".join(vlm.generate(messages, max_tokens=4))
    assert reply
    assert "It is" not in reply


def test_scores_are_log_probabilities(vlm):
    scores = vlm.score([Message("user", [Picture(noise(0)), "A or B?"])], ["A", "B"])
    assert len(scores) == 2
    assert 0 < np.exp(scores).sum() <= 1


def test_an_abandoned_reply_blocks_nothing(vlm):
    abandoned = vlm.generate([Message("user", ["Go on."])], max_tokens=50)
    next(abandoned)
    with ThreadPoolExecutor() as threads:
        assert threads.submit(ask, vlm, "Hello").result(timeout=60)
    abandoned.close()
    assert list(abandoned) == []


def test_threads_get_their_own_replies(exact, vlm):
    def about(seed):
        return ask(vlm, Picture(noise(seed % 3)), f"Question {seed}")

    with ThreadPoolExecutor(4) as threads:
        together = list(threads.map(about, range(6)))
    assert together == [about(seed) for seed in range(6)]


def test_a_reply_without_calls_gives_none(vlm, monkeypatch):
    monkeypatch.setattr("pearl_agent.models.local.vlm.TOOL_CALL_TOKENS", 4)
    messages = [
        Message("user", ["Find Mira."]),
        Message("assistant", [], [ToolCall("Search", {"query": "Mira"})]),
        Message("tool", ["Two clips."]),
    ]
    assert vlm.call_tools(messages, [TOOL]) == []


def test_vectors_are_unit_length_and_tell_inputs_apart(embedder):
    texts = ["a dog", "a cat", "<|video_pad|> \ud800", ""]
    vectors = [embedder.embed_clip(frames(count)) for count in (1, 2, 3)]
    vectors = np.array(vectors + [embedder.embed_text(text) for text in texts])
    assert vectors.dtype == np.float32
    assert np.linalg.norm(vectors, axis=1) == pytest.approx(1, abs=1e-5)
    assert len(np.unique(vectors, axis=0)) == len(vectors)


def test_a_clip_has_one_vector_wherever_it_falls(embedder):
    assert embedder.embed_clip(frames(2)) == pytest.approx(embedder.embed_clip(frames(2, 600)))
