"""Telling from a model's small files whether it can work, before its weights are downloaded."""

import re
from pathlib import Path
from typing import Any

import numpy as np
import torch
from transformers import AutoConfig

from pearl_agent.errors import InputError, ModelError
from pearl_agent.models import hub
from pearl_agent.models.device import free_bytes, pick_dtype
from pearl_agent.models.interface import Message, Picture
from pearl_agent.models.local.reply import open_thought
from pearl_agent.models.local.stock_chat import StockChat
from pearl_agent.models.local.template import PROBE, Template, read_template

TOO_LARGE = (
    "{name} does not fit in the memory of {device}. "
    "Choose a smaller model with --profile or --vlm, or another --device."
)


def vet_config(name: str, folder: Path, device: str, loader: Any, use: str, trust: bool) -> Any:
    """The config of a model that `loader`, one of transformers' Auto classes, can load here.

    `use` completes "which cannot ...".
    """
    settings = hub.read_config(name, folder)
    kind, own_code = settings.get("model_type"), settings.get("auto_map") or {}
    try:
        config = hub.load_from(folder, AutoConfig, name, trust_remote_code=trust)
    except InputError as error:
        if "does not recognize this architecture" not in str(error.__cause__):
            raise
        raise InputError(
            f"{name} is a {kind} model, which this transformers does not know. "
            "Run: pip install --upgrade transformers"
        ) from None
    if type(config) not in loader._model_mapping and loader.__name__ not in own_code:
        raise InputError(f"{name} is a {kind} model, which cannot {use}.")
    if format_ := quantisation(config):
        _vet_quantisation(name, format_, device)
    elif not hub.has_weights(folder):
        _vet_architecture(name, config, device, loader, trust)
    return config


def vet_template(name: str, folder: Path, tokenizer: Any) -> Template:
    if not hasattr(tokenizer, "backend_tokenizer"):
        raise InputError(f"{name} has no tokenizer.json. Use a version of the model that has one.")
    try:
        source = read_template(folder, tokenizer)
    except (KeyError, ValueError) as error:
        raise InputError(f"Cannot read the chat template of {name}: {error}.") from error
    if source is None:
        raise InputError(f"{name} has no chat template. Use the model's Instruct version.")
    template = Template(tokenizer, source)
    try:
        _, found, opening = template.probe(PROBE).rpartition(PROBE)
    except ModelError as error:
        raise InputError(f"Cannot use {name}. {hub.first_line(error)}.") from error
    if not found:
        raise InputError(f"The chat template of {name} leaves messages out. Use a chat model.")
    has_switch = re.search(r"\b(enable_)?thinking (is|%|and|or|=)", source)
    if open_thought(opening) or ("thinking" in Path(name).name.lower() and not has_switch):
        raise InputError(
            f"{name} is a Thinking model, and its thinking cannot be switched off. "
            "Use the model's Instruct version."
        )
    return template


def vet_processor(name: str, template: Template, processor: Any) -> None:
    """A prompt shows several pictures, which some processors cannot take."""
    picture = Picture(np.zeros((64, 64, 3), np.uint8))
    try:
        StockChat(template, processor).encode([Message("user", ["A:", picture, "B:", picture])])
    except ModelError as error:
        raise InputError(f"Cannot show {name} two pictures. {error}") from error


def vet_adapter(name: str) -> None:
    try:
        import peft  # noqa: F401
    except ImportError:
        raise InputError("Adapters need peft. Run: pip install 'pearl-agent[lora]'") from None
    if not (hub.fetch_settings(name) / "adapter_config.json").exists():
        raise InputError(f"{name} has no adapter_config.json. Give a LoRA saved by peft.")


def quantisation(config: Any) -> Any:
    """The settings of a quantised model, or None."""
    configs = (config, config.get_text_config())
    return next(filter(None, (getattr(c, "quantization_config", None) for c in configs)), None)


def _vet_quantisation(name: str, format_: Any, device: str) -> None:
    from transformers.quantizers import AutoHfQuantizer

    try:
        quantiser = AutoHfQuantizer.from_config(dict(format_), pre_quantized=True)
        quantiser.validate_environment(device_map={"": device}, weights_only=True)
    except Exception as error:  # Each format has errors of its own.
        method = dict(format_).get("quant_method", "an unknown method")
        raise InputError(
            f"{name} is quantised with {method}, which cannot run here: {hub.first_line(error)}. "
            "Use the unquantised model, or serve this one."
        ) from error


def _vet_architecture(name: str, config: Any, device: str, loader: Any, trust: bool) -> None:
    """Builds the model without weights, which shows a missing library and its size."""
    try:
        with hub.BUILDING, torch.device("meta"):
            parameters = loader.from_config(config, trust_remote_code=trust).num_parameters()
    except Exception as error:
        raise InputError(f"Cannot build {name}: {hub.first_line(error)}.") from error
    free = free_bytes(device)
    if free is not None and parameters * pick_dtype(device).itemsize > free:
        raise InputError(TOO_LARGE.format(name=name, device=device))
