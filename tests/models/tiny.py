"""Tiny random models of the real classes, saved as the hub's are, with their real processors."""

import numpy as np
import torch
import transformers as hf
from tokenizers import AddedToken, Tokenizer, decoders, models, pre_tokenizers, processors

from pearl_agent.types import Frame

KINDS = ("smolvlm", "qwen3_vl", "qwen2_vl", "llava_onevision", "internvl")
"""One of each way to make a prompt. The last stands for all that the engine does not run."""
SPECIAL = [
    *("<|endoftext|>", "<|im_start|>", "<|im_end|>"),
    *("<|vision_start|>", "<|vision_end|>", "<|image_pad|>", "<|video_pad|>"),
    *("<image>", "<video>", "<fake_token_around_image>", "<global-img>"),
    *("<img>", "</img>"),
]
# As in Qwen's tokenizers, these are added tokens without being special ones.
ADDED = ["<tool_call>", "</tool_call>", "<think>", "</think>"]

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
_XML_CALL = (
    "\n<function={{ call.function.name }}>{% for key, value in call.function.arguments.items() %}"
    "<parameter={{ key }}>{{ value }}</parameter>{% endfor %}</function>\n"
)
_SWITCH = (
    "{% if add_generation_prompt %}<think>{{ '\n' }}"
    "{% if enable_thinking is false %}{{ '\n</think>\n\n' }}{% endif %}{% endif %}"
)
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
    config, processor = _BUILDERS[kind](tokenizer, text)
    model = hf.AutoModelForImageTextToText.from_config(config)
    with torch.no_grad():
        # Only printable ASCII is ever likeliest, so that a reply is text whatever the weights.
        unwanted = [i for i in range(len(tokenizer)) if not _is_letter(tokenizer, i)]
        model.lm_head.weight[unwanted] *= 0.01
        for name, weights in model.named_parameters():
            if "norm" in name or "mm_input_projection" in name:  # They start as all ones or zeros.
                weights += torch.randn_like(weights) / 10
    model.save_pretrained(folder)
    processor.save_pretrained(folder)
    return str(folder)


def save_adapter(model_folder, folder):
    import peft

    torch.manual_seed(1)
    model = hf.AutoModelForImageTextToText.from_pretrained(model_folder)
    lora = peft.LoraConfig(
        target_modules=["v_proj", "qkv", "down_proj"], r=4, init_lora_weights=False
    )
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


def _naming(tokenizer, **names):
    """With tokens under the names by which a processor asks for them."""
    return hf.PreTrainedTokenizerFast(
        tokenizer_object=tokenizer.backend_tokenizer,
        extra_special_tokens=names,
        **tokenizer.special_tokens_map,
    )


def _qwen_ids(tokenizer):
    names = {"image": "image_pad", "video": "video_pad"}
    names |= {"vision_start": "vision_start", "vision_end": "vision_end"}
    return {f"{k}_token_id": tokenizer.convert_tokens_to_ids(f"<|{v}|>") for k, v in names.items()}


def _qwen3(tokenizer, text, config_class=hf.Qwen3VLConfig):
    rope = {"rope_type": "default", "rope_theta": 1e4, "mrope_section": [4, 2, 2]}
    config = config_class(
        text_config={"head_dim": 16, "rope_parameters": rope, **text},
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


def _qwen3_moe(tokenizer, text):
    experts = {"num_experts": 4, "num_experts_per_tok": 2, "moe_intermediate_size": 32}
    return _qwen3(tokenizer, text | experts, hf.Qwen3VLMoeConfig)


def _qwen3_5(tokenizer, text):
    """It has recurrent layers, thinks unless it is told not to, and writes calls as XML."""
    recurrent = {
        "layer_types": ["linear_attention", "linear_attention", "full_attention"],
        **{f"linear_{part}_head_dim": 8 for part in ("key", "value")},
        **{f"linear_num_{part}_heads": 2 for part in ("key", "value")},
        "head_dim": 64,
    }
    config, processor = _qwen3(tokenizer, text | recurrent, hf.Qwen3_5Config)
    template = _QWEN_TEMPLATE.replace("{{ call.function | tojson }}", _XML_CALL)
    processor.chat_template = template + _SWITCH
    return config, processor


def _qwen2_5(tokenizer, text):
    rope = {"rope_type": "default", "rope_theta": 1e4, "mrope_section": [2, 3, 3]}
    tower = {"depth": 2, "hidden_size": 32, "intermediate_size": 32, "num_heads": 2}
    config = hf.Qwen2_5_VLConfig(
        text_config={**text, "rope_parameters": rope},
        vision_config={
            **tower,
            "out_hidden_size": 64,
            "fullatt_block_indexes": [1],
            "tokens_per_second": 2,
            "initializer_range": 0.2,
        },
        **_qwen_ids(tokenizer),
    )
    images, videos = hf.Qwen2VLImageProcessor(), hf.Qwen2VLVideoProcessor()
    return config, hf.Qwen2_5_VLProcessor(images, tokenizer, videos, chat_template=_QWEN_TEMPLATE)


def _gemma3(tokenizer, text):
    """Its window is shorter than the prompts, and a picture's tokens all see each other."""
    tokenizer = _naming(tokenizer, boi_token="<img>", eoi_token="</img>", image_token="<image>")
    layers = ["sliding_attention", "full_attention", "sliding_attention"]
    config = hf.Gemma3Config(
        text_config={**text, "head_dim": 16, "sliding_window": 24, "layer_types": layers},
        vision_config={**_VISION, "num_attention_heads": 2, "image_size": 64, "patch_size": 8},
        mm_tokens_per_image=16,
        tie_word_embeddings=False,
        **{
            f"{n}_token_index": getattr(tokenizer, f"{n}_token_id") for n in ("boi", "eoi", "image")
        },
    )
    images = hf.Gemma3ImageProcessor(size={"height": 64, "width": 64})
    template = _TEMPLATE.replace("IMAGE", "<img>")
    return config, hf.Gemma3Processor(images, tokenizer, template, image_seq_length=16)


def _internvl(tokenizer, text):
    tokenizer = _naming(
        tokenizer,
        start_image_token="<img>",
        end_image_token="</img>",
        context_image_token="<image>",
        video_token="<video>",
    )
    config = hf.InternVLConfig(
        text_config={**text, "model_type": "qwen2"},
        vision_config={**_VISION, "num_attention_heads": 2, "image_size": 64, "patch_size": 8},
        image_token_id=tokenizer.context_image_token_id,
        image_seq_length=16,
        tie_word_embeddings=False,
    )
    images = hf.GotOcr2ImageProcessor(size={"height": 64, "width": 64})
    videos = hf.InternVLVideoProcessor()
    return config, hf.InternVLProcessor(images, tokenizer, videos, 16, _PLAIN_TEMPLATE)


_BUILDERS = {
    "smolvlm": _smolvlm,
    "llava_onevision": _llava,
    "qwen2_vl": _qwen2,
    "qwen2_5_vl": _qwen2_5,
    "qwen3_vl": _qwen3,
    "qwen3_vl_moe": _qwen3_moe,
    "embedder": _qwen3,
    "qwen3_5": _qwen3_5,
    "gemma3": _gemma3,
    "internvl": _internvl,
}
