import numpy as np
import pytest

from pearl_agent.models.change import changed_share
from pearl_agent.models.small.siglip import SiglipEmbedder
from pearl_agent.types import Frame


def flat(colour, height=90, width=160):
    return np.full((height, width, 3), colour, np.uint8)


def test_noise_is_no_change_but_a_small_newcomer_is():
    room = flat((120, 110, 100))
    noisy = (room + np.random.default_rng(0).integers(-10, 11, room.shape)).astype(np.uint8)
    visited = room.copy()
    visited[40:54, 40:62] = 20
    assert changed_share(room, noisy) == 0
    assert 0.015 < changed_share(room, visited) < 0.05
    assert changed_share(room, room[:50]) == 1


@pytest.fixture(scope="module")
def embedder():
    return SiglipEmbedder("google/siglip2-base-patch16-224", "cpu")


@pytest.mark.real_models
def test_text_finds_its_picture_whatever_the_case(embedder):
    pictures = embedder.embed_images([flat((220, 20, 20)), flat((20, 20, 220), height=3)])
    red, blue = embedder.embed_text("A RED wall"), embedder.embed_text("a blue wall")
    assert (pictures @ red).argmax() == 0
    assert (pictures @ blue).argmax() == 1
    assert np.array_equal(red, embedder.embed_text("a red wall"))


@pytest.mark.real_models
def test_a_picture_is_encoded_once_and_a_clip_is_its_frames_mean(embedder, monkeypatch):
    encoded, encode = [], embedder._encode
    monkeypatch.setattr(embedder, "_encode", lambda batch: encoded.extend(batch) or encode(batch))
    green, almost_green, white = flat((20, 200, 20)), flat((22, 202, 22)), flat(250)
    frames = [Frame(time, image) for time, image in enumerate([green, almost_green, white])]
    clip, again = map(embedder.embed_clip, [frames, frames])
    mean = embedder.embed_images([green, green.copy(), white]).mean(axis=0)
    assert len(encoded) == 2
    assert np.array_equal(clip, again)
    assert clip == pytest.approx(mean / np.linalg.norm(mean))
