"""SigLIP, OWL-ViT and DINOv2, tiny and random, on the fastest device against the CPU in float32."""

import numpy as np
import pytest
import torch
import transformers as hf

from pearl_agent.models.small import appearance, detector, networks, siglip
from tests.models.tiny import byte_tokenizer, frames, noise

LAYERS = {"hidden_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2}
TOWER = {**LAYERS, "intermediate_size": 32}
TEXT = {**TOWER, "vocab_size": 300, "max_position_embeddings": 32}
NO_IDS = {"bos_token_id": None, "eos_token_id": None}
UNCONVERTED = "cpu:0"
"""The CPU, under a name that has it run by torch as a GPU is."""


@pytest.fixture
def on_both(tmp_path, device, monkeypatch):
    """Saves a model, and gives what `use(device)` returns if the CPU agrees with it."""
    torch.manual_seed(0)

    def run(module, model, use):
        model.save_pretrained(tmp_path)
        byte_tokenizer().save_pretrained(tmp_path)
        monkeypatch.setattr(module, "NAME", str(tmp_path), raising=False)
        result = use(UNCONVERTED if device == "cpu" else device)
        monkeypatch.setattr(networks, "pick_dtype", lambda _: torch.float32)
        assert result.dtype == np.float32
        assert result == pytest.approx(use(UNCONVERTED), abs=0.1)
        return result

    return run


def test_siglip(on_both, tmp_path):
    def use(device):
        embedder = siglip.SiglipEmbedder(str(tmp_path), device)
        return np.stack([embedder.embed_clip(frames(3)), embedder.embed_text("a dog")])

    hf.SiglipImageProcessor().save_pretrained(tmp_path)
    model = hf.SiglipModel(hf.SiglipConfig(text_config=TEXT | NO_IDS, vision_config=TOWER))
    assert np.linalg.norm(on_both(siglip, model, use), axis=1) == pytest.approx([1, 1], abs=1e-5)


def test_owlvit(on_both):
    def use(device):
        return np.hstack(detector.Detector(device).detect(noise(0), ["dog", "teddy bear"]))

    config = hf.OwlViTConfig(text_config=TEXT | NO_IDS, vision_config=TOWER, projection_dim=32)
    model = hf.OwlViTForObjectDetection(config)
    for weights in (*model.box_head.parameters(), *model.class_head.parameters()):
        torch.nn.init.normal_(weights, std=0.05)  # The default saturates every box and score.
    found = on_both(detector, model, use)
    assert found.shape[1] == 4 + 2
    assert 0 <= found.min() < found.max() <= 1


def test_dinov2(on_both):
    def use(device):
        return appearance.PatchEncoder(device).encode([noise(0), noise(1, 3, 200)])

    patches = on_both(appearance, hf.Dinov2Model(hf.Dinov2Config(**LAYERS)), use)
    assert (len(patches), patches.shape[-1]) == (2, 32)
