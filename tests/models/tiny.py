"""Tiny random models of the real classes, saved as the hub's are, with their real processors."""

import numpy as np
import torch
import transformers as hf
from tokenizers import AddedToken, Tokenizer, decoders, models, pre_tokenizers, processors

from pearl_agent.types import Frame

KINDS = ("smolvlm", "qwen3_vl", "qwen2_vl", "llava_onevision")
SPECIAL = [
    *("<|endoftext|>", "<|im_start|>", "<|im_end|>"),
    *("<|vision_start|>", "<|vision_end|>", "<|image_pad|>", "<|video_pad|>"),
    *("<image>", "<video>", "<fake_token_around_image>", "<global-img>"),
]
# As in Qwen's tokenizers, these are added tokens without being special ones.
ADDED = ["<tool_call>", "</tool_call>"]

_TEMPLATE = (
    "{% if tools %}<|im_start|>system\n{{ tools | tojson }} <tool_call></tool_call><|im_end|>\n"
    "{% endif %}{% for message in messages %}<|im_start|>{{ message.role }}\n"
    "{% for part in message.content %}{% if part.type == 'text' %}{{ part.text }}"
    "{% elif part.type == 'image' %}IMAGE{% else %}VIDEO{% endif %}{% endfor %}"
    "{% for call in message.tool_calls %}<tool_call>{{ call.function | tojson }}</tool_call>"
    "{% endfor %}<|im_end|>\n{% endfor %}"
    "{% if add_generation_prompt %}<|im_start|>assistant\n{% endif %}"
)
_QWEN_TEMPLATE = _TEMPLATE.replace("IMAGE", "<|vision_start|><|image_pad|><|vision_end|>").replace(
    "VIDEO", "<|vision_start|><|video_pad|><|vision_end|>"
)
_PLAIN_TEMPLATE = _TEMPLATE.replace("IMAGE", "<image>").replace("VIDEO", "<video>")
PAINTING = {
    "type": "function",
    "function": {
        "name": "Paint",
        "parameters": {
            "type": "object",
            "properties": {"colour": {"enum": ["red", "blue"]}, "twice": {"type": "boolean"}},
            "required": ["colour"],
        },
    },
}
_VISION = {"hidden_size": 32, "intermediate_size": 32, "num_hidden_layers": 2}


def noise(seed, height=64, width=96):
    return np.random.default_rng(seed).integers(0, 256, (height, width, 3), dtype=np.uint8)


def frames(count, start=0.0, **size):
    return [Frame(start + second, noise(100 + second, **size)) for second in range(count)]


def save_model(kind, folder):
    torch.manual_seed(0)
    tokenizer = byte_tokenizer(closes_texts=kind == "embedder")
    text = {
        "vocab_size": len(tokenizer),
        "hidden_size": 64,
        "intermediate_size": 64,
        "num_hidden_layers": 3,
        "num_attention_heads": 4,
        "num_key_value_heads": 2,
        "max_position_embeddings": 4096,
        "initializer_range": 0.2,
        "bos_token_id": None,
        "eos_token_id": tokenizer.eos_token_id,
        "pad_token_id": tokenizer.pad_token_id,
    }
    build = {"smolvlm": _smolvlm, "qwen2_vl": _qwen2, "llava_onevision": _llava}.get(kind, _qwen3)
    config, processor = build(tokenizer, text)
    model = hf.AutoModelForImageTextToText.from_config(config)
    with torch.no_grad():
        # Only printable ASCII is ever likeliest, so that a reply is text whatever the weights.
        unwanted = [i for i in range(len(tokenizer)) if not _is_letter(tokenizer, i)]
        model.lm_head.weight[unwanted] *= 0.01
    model.save_pretrained(folder)
    processor.save_pretrained(folder)
    return str(folder)


def save_adapter(model_folder, folder):
    import peft

    torch.manual_seed(1)
    model = hf.AutoModelForImageTextToText.from_pretrained(model_folder)
    lora = peft.LoraConfig(target_modules=["v_proj", "qkv"], r=4, init_lora_weights=False)
    peft.get_peft_model(model, lora).save_pretrained(folder)
    return str(folder)


def _is_letter(tokenizer, token):
    text = tokenizer.decode([token])
    return text.isascii() and text.isalpha()


def byte_tokenizer(closes_texts=False):
    vocabulary = {byte: i for i, byte in enumerate(sorted(pre_tokenizers.ByteLevel.alphabet()))}
    backend = Tokenizer(models.BPE(vocabulary, []))
    backend.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    backend.decoder = decoders.ByteLevel()
    backend.add_special_tokens(SPECIAL)
    backend.add_tokens([AddedToken(token, special=False, normalized=False) for token in ADDED])
    if closes_texts:
        end = ("<|endoftext|>", backend.token_to_id("<|endoftext|>"))
        backend.post_processor = processors.TemplateProcessing(
            single="$A <|endoftext|>", special_tokens=[end]
        )
    return hf.PreTrainedTokenizerFast(
        tokenizer_object=backend, eos_token="<|im_end|>", pad_token="<|endoftext|>"
    )


def _qwen_ids(tokenizer):
    names = {"image": "image_pad", "video": "video_pad"}
    names |= {"vision_start": "vision_start", "vision_end": "vision_end"}
    return {f"{k}_token_id": tokenizer.convert_tokens_to_ids(f"<|{v}|>") for k, v in names.items()}


def _qwen3(tokenizer, text):
    rope = {"rope_type": "default", "rope_theta": 1e4, "mrope_section": [4, 2, 2]}
    config = hf.Qwen3VLConfig(
        text_config={**text, "head_dim": 16, "rope_parameters": rope},
        vision_config={
            "depth": 2,
            "hidden_size": 32,
            "intermediate_size": 32,
            "num_heads": 2,
            "out_hidden_size": 64,
            "num_position_embeddings": 64,
            "deepstack_visual_indexes": [0, 1],
            "initializer_range": 0.2,
        },
        **_qwen_ids(tokenizer),
    )
    images = hf.Qwen2VLImageProcessor(patch_size=16, image_mean=[0.5] * 3, image_std=[0.5] * 3)
    videos = hf.Qwen3VLVideoProcessor()
    return config, hf.Qwen3VLProcessor(images, tokenizer, videos, chat_template=_QWEN_TEMPLATE)


def _qwen2(tokenizer, text):
    rope = {"rope_type": "default", "rope_theta": 1e4, "mrope_section": [2, 3, 3]}
    config = hf.Qwen2VLConfig(
        text_config={**text, "rope_parameters": rope},
        vision_config={"depth": 2, "embed_dim": 32, "hidden_size": 64, "num_heads": 2},
        **_qwen_ids(tokenizer),
    )
    images, videos = hf.Qwen2VLImageProcessor(), hf.Qwen2VLVideoProcessor()
    return config, hf.Qwen2VLProcessor(images, tokenizer, videos, chat_template=_QWEN_TEMPLATE)


def _smolvlm(tokenizer, text):
    config = hf.SmolVLMConfig(
        text_config={**text, "model_type": "llama"},
        vision_config={**_VISION, "num_attention_heads": 2, "image_size": 64, "patch_size": 8},
        scale_factor=2,
        image_token_id=tokenizer.convert_tokens_to_ids("<image>"),
        pad_token_id=tokenizer.pad_token_id,
    )
    size = {"longest_edge": 64}
    images = hf.SmolVLMImageProcessor(size=size, max_image_size=size, do_image_splitting=False)
    return config, hf.SmolVLMProcessor(
        images, tokenizer, hf.SmolVLMVideoProcessor(), 16, chat_template=_PLAIN_TEMPLATE
    )


def _llava(tokenizer, text):
    vision = {"model_type": "siglip_vision_model", "image_size": 56, "patch_size": 8}
    config = hf.LlavaOnevisionConfig(
        text_config={**text, "model_type": "qwen2"},
        vision_config={**_VISION, **vision, "num_attention_heads": 2, "vision_use_head": False},
        image_token_index=tokenizer.convert_tokens_to_ids("<image>"),
        video_token_index=tokenizer.convert_tokens_to_ids("<video>"),
        image_grid_pinpoints=[[56, 56]],
    )
    size = {"height": 56, "width": 56}
    return config, hf.LlavaOnevisionProcessor(
        image_processor=hf.LlavaOnevisionImageProcessor(size=size, image_grid_pinpoints=[[56, 56]]),
        tokenizer=tokenizer,
        video_processor=hf.LlavaOnevisionVideoProcessor(size=size),
        num_image_tokens=49,
        vision_feature_select_strategy="full",
        chat_template=_PLAIN_TEMPLATE,
    )
