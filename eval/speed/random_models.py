"""Models of the real classes and sizes with random weights, which take the real time and memory."""

from pathlib import Path
from typing import Any, NamedTuple
from unittest.mock import patch

import torch
import transformers as hf
from tokenizers import Tokenizer, decoders, models, pre_tokenizers

from pearl_agent.models.device import pick_dtype
from pearl_agent.models.local.checkpoint import Checkpoint
from pearl_agent.models.local.template import Template
from pearl_agent.models.small import appearance, detector
from pearl_agent.perception.perceiver import Perceiver

_CONTROLS = ("im_start", "im_end", "vision_start", "vision_end", "image_pad", "video_pad")
_TEMPLATE = (
    "{% for message in messages %}<|im_start|>{{ message.role }}\n{{ message.content[0].text }}"
    "<|im_end|>\n{% endfor %}{{ '<|im_start|>assistant\n' }}"
)


class Shape(NamedTuple):
    """The sizes in a Qwen3-VL's config.json."""

    width: int
    inner_width: int
    layers: int
    heads: int
    vision: dict[str, Any]
    tied: bool = True
    vocabulary: int = 151936


_LARGE_TOWER = {"depth": 27, "hidden_size": 1152, "intermediate_size": 4304}
_SMALL_TOWER = {
    "depth": 24,
    "hidden_size": 1024,
    "intermediate_size": 4096,
    "deepstack_visual_indexes": [5, 11, 17],
}
SHAPES = {
    "Qwen/Qwen3-VL-8B-Instruct": Shape(4096, 12288, 36, 32, _LARGE_TOWER, tied=False),
    "Qwen/Qwen3-VL-4B-Instruct": Shape(2560, 9728, 36, 32, _SMALL_TOWER),
    "Qwen/Qwen3-VL-2B-Instruct": Shape(2048, 6144, 28, 16, _SMALL_TOWER),
    "Qwen/Qwen3-VL-Embedding-2B": Shape(2048, 6144, 28, 16, _SMALL_TOWER),
}
_TINY_TOWER = {"hidden_size": 32, "intermediate_size": 32}
TINY = Shape(
    32,
    32,
    1,
    1,
    {**_TINY_TOWER, "depth": 1, "num_heads": 1, "deepstack_visual_indexes": [0]},
    tied=False,
    vocabulary=3000,
)


def random_checkpoint(device: str, shape: Shape) -> Checkpoint:
    """A Qwen3-VL."""
    tokenizer = _tokenizer(shape.vocabulary)
    ids = {
        f"{name.removesuffix('_pad')}_token_id": tokenizer.convert_tokens_to_ids(f"<|{name}|>")
        for name in _CONTROLS[2:]
    }
    text = {
        "hidden_size": shape.width,
        "intermediate_size": shape.inner_width,
        "num_hidden_layers": shape.layers,
        "num_attention_heads": shape.heads,
        "num_key_value_heads": min(8, shape.heads),
        "head_dim": 128,
        "vocab_size": shape.vocabulary,
    }
    vision = {**shape.vision, "out_hidden_size": shape.width}
    config = hf.Qwen3VLConfig(
        text_config=text, vision_config=vision, tie_word_embeddings=shape.tied, **ids
    )
    with torch.device(device):
        model = hf.AutoModelForImageTextToText.from_config(config, dtype=pick_dtype(device)).eval()
    images = hf.Qwen2VLImageProcessor(patch_size=16, image_mean=[0.5] * 3, image_std=[0.5] * 3)
    template = Template(tokenizer, _TEMPLATE)
    return Checkpoint("random", None, model.num_parameters(), model, template, images)


def random_perceiver(device: str, folder: Path, *, is_tiny: bool) -> Perceiver:
    """OWL-ViT and DINOv2, saved in a folder and loaded as the real ones are. It reads no faces."""
    if not folder.exists():
        torch.manual_seed(0)
        tiny = {"hidden_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2}
        towers = {"text_config": tiny, "vision_config": tiny, "projection_dim": 32}
        finder = hf.OwlViTForObjectDetection(hf.OwlViTConfig(**(towers if is_tiny else {})))
        for weights in (*finder.box_head.parameters(), *finder.class_head.parameters()):
            torch.nn.init.normal_(weights, std=0.02)  # The default saturates every box and score.
        small = {"hidden_size": 384, "num_attention_heads": 6, "image_size": 518}
        encoder = hf.Dinov2Model(hf.Dinov2Config(**(tiny if is_tiny else small)))
        finder.save_pretrained(folder / "detector")
        encoder.save_pretrained(folder / "encoder")
        _tokenizer(0).save_pretrained(folder / "detector")
    with (
        patch.object(detector, "NAME", str(folder / "detector")),
        patch.object(appearance, "NAME", str(folder / "encoder")),
    ):
        # Under this name a CPU runs them with torch, as a GPU does, and converts nothing.
        place = "cpu:0" if device == "cpu" else device
        return Perceiver(detector.Detector(place), appearance.PatchEncoder(place))


def _tokenizer(size: int) -> Any:
    """It reads a token for each byte. Its other tokens are words, for the model to write."""
    pieces = sorted(pre_tokenizers.ByteLevel.alphabet())
    pieces += [f"Ġw{index}" for index in range(size - len(pieces) - len(_CONTROLS))]
    backend = Tokenizer(models.BPE({piece: index for index, piece in enumerate(pieces)}, []))
    backend.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    backend.decoder = decoders.ByteLevel()
    backend.add_special_tokens([f"<|{name}|>" for name in _CONTROLS])
    return hf.PreTrainedTokenizerFast(tokenizer_object=backend, pad_token="<|im_end|>")
