"""The small models converted for ONNX Runtime, against the same in float32 under torch."""

import numpy as np
import pytest
import skimage.data
import torch
import transformers as hf

from pearl_agent.errors import InputError
from pearl_agent.models.small import appearance, networks
from pearl_agent.models.small.appearance import PatchEncoder
from pearl_agent.models.small.detector import Detector
from pearl_agent.models.small.siglip import SiglipEmbedder

PICTURES = [skimage.data.astronaut(), skimage.data.chelsea()]
SIGLIP = "google/siglip2-base-patch16-224"


def cosines(first, second):
    return (first * second).sum(-1) / np.linalg.norm([first, second], axis=-1).prod(0)


@pytest.fixture
def in_float32(monkeypatch):
    """A device name under which nothing is converted."""
    monkeypatch.setattr(networks, "pick_dtype", lambda _: torch.float32)
    return "cpu:0"


@pytest.mark.real_models
def test_the_detector_finds_the_same(in_float32):
    detectors = Detector("cpu"), Detector(in_float32)
    for picture, noun in zip(PICTURES, ["person", "cat"], strict=True):
        (boxes, scores), (exact_boxes, exact) = (each.detect(picture, [noun]) for each in detectors)
        assert scores == pytest.approx(exact, abs=0.08)
        assert boxes[exact.argmax()] == pytest.approx(exact_boxes[exact.argmax()], abs=0.03)


@pytest.mark.real_models
def test_features_and_vectors_are_the_same(in_float32):
    features = (PatchEncoder(on).encode(PICTURES).mean((1, 2)) for on in ("cpu", in_float32))
    assert cosines(*features).min() > 0.99
    embedders = [SiglipEmbedder(SIGLIP, on) for on in ("cpu", in_float32)]
    assert cosines(*(each.embed_images(PICTURES) for each in embedders)).min() > 0.99
    assert cosines(*(each.embed_text("a cat <eos> " * 40) for each in embedders)) > 0.99


@pytest.fixture
def tiny(tmp_path, monkeypatch, cache):
    config = hf.Dinov2Config(hidden_size=32, num_hidden_layers=1, num_attention_heads=2)
    hf.Dinov2Model(config).save_pretrained(tmp_path / "model")
    monkeypatch.setattr(appearance, "NAME", str(tmp_path / "model"))


def test_a_model_that_cannot_be_converted_still_runs(tiny, cache, caplog):
    cache.write_text("A file where the cache should be.")
    assert PatchEncoder("cpu").encode(PICTURES).shape == (2, 10, 10, 32)
    assert "cannot be converted" in caplog.text


def test_a_damaged_conversion_names_its_folder(tiny, cache, monkeypatch):
    monkeypatch.setattr(networks, "_export", lambda *a: (a[-1] / "pictures.onnx").write_text("?"))
    with pytest.raises(InputError, match=f"Delete {cache}"):
        PatchEncoder("cpu").encode(PICTURES)
