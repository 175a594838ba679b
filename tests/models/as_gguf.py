"""SmolVLM2 in llama.cpp's format, to test its server on weights that we already have."""

import json

import gguf
from safetensors.torch import load_file

from pearl_agent.models.hub import fetch


def convert(name, folder, side=512):
    """The files of the language model and of its projector, which sees `side` pixels square."""
    source = fetch(name)
    config = json.loads((source / "config.json").read_text())
    weights = load_file(source / "model.safetensors")
    seeing = {key: weights.pop(key) for key in list(weights) if "vision" in key or "conn" in key}
    model, projector = folder / f"{name.partition('/')[2]}.gguf", folder / "mmproj.gguf"
    text = gguf.GGUFWriter(model, "llama")
    _add_tokenizer(text, source)
    _add_language_model(text, config["text_config"], weights)
    _add_projector(gguf.GGUFWriter(projector, "clip"), config, seeing, side)
    return model, projector


def _add_tokenizer(writer, source):
    tokenizer = json.loads((source / "tokenizer.json").read_text("utf-8"))
    added = {token["content"]: token["id"] for token in tokenizer["added_tokens"]}
    ids = tokenizer["model"]["vocab"] | added
    tokens, kinds = sorted(ids, key=ids.get), gguf.TokenType
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types([kinds.CONTROL if each in added else kinds.NORMAL for each in tokens])
    merges = tokenizer["model"]["merges"]
    writer.add_token_merges([pair if isinstance(pair, str) else " ".join(pair) for pair in merges])
    writer.add_bos_token_id(ids["<|im_start|>"])
    writer.add_eos_token_id(ids["<end_of_utterance>"])
    writer.add_add_bos_token(False)
    writer.add_chat_template(
        json.loads((source / "chat_template.json").read_text())["chat_template"]
    )


def _add_language_model(writer, config, weights):
    heads = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(heads["q_proj"])
    writer.add_head_count_kv(heads["k_proj"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    for key, weight in weights.items():
        # llama.cpp rotates neighbouring dimensions of a head, and transformers its two halves.
        if count := heads.get(key.split(".")[-2]):
            halves = weight.reshape(count, 2, -1, weight.shape[1])
            weights[key] = halves.transpose(1, 2).reshape(weight.shape)
    weights = {key.replace("text_model.", ""): weight for key, weight in weights.items()}
    _write(writer, gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"], weights)


def _add_projector(writer, config, weights, side):
    vision = config["vision_config"]
    layers = sum(key.endswith("mlp.fc1.weight") for key in weights)
    [positions] = [key for key in weights if "position" in key]
    patches, step = vision["image_size"] // vision["patch_size"], vision["image_size"] // side
    weights[positions] = (
        weights[positions].unflatten(0, (patches, -1))[::step, ::step].flatten(0, 1)
    )
    writer.add_clip_has_vision_encoder(True)
    writer.add_clip_projector_type(gguf.VisionProjectorType.IDEFICS3)
    writer.add_vision_projection_dim(config["text_config"]["hidden_size"])
    writer.add_vision_image_size(side)
    writer.add_vision_preproc_image_size(side)
    writer.add_vision_patch_size(vision["patch_size"])
    writer.add_vision_embedding_length(vision["hidden_size"])
    writer.add_vision_feed_forward_length(4 * vision["hidden_size"])
    writer.add_vision_block_count(layers)
    writer.add_vision_head_count(vision["num_attention_heads"])
    writer.add_vision_attention_layernorm_eps(1e-6)
    writer.add_vision_projector_scale_factor(config["scale_factor"])
    writer.add_vision_image_mean([0.5] * 3)
    writer.add_vision_image_std([0.5] * 3)
    writer.add_vision_use_gelu(True)
    _write(writer, gguf.MODEL_ARCH.MMPROJ, layers, weights)


def _write(writer, architecture, layers, weights):
    names = gguf.get_tensor_name_map(architecture, layers)
    for key, weight in weights.items():
        writer.add_tensor(names.get_name(key, (".weight", ".bias")), weight.float().numpy())
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
