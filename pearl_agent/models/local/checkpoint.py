"""A model's files, loaded onto a device."""

import warnings
from dataclasses import dataclass
from typing import Any

from transformers import (
    AutoImageProcessor,
    AutoModelForImageTextToText,
    AutoProcessor,
    AutoTokenizer,
)

from pearl_agent.errors import InputError
from pearl_agent.models import hub
from pearl_agent.models.device import is_out_of_memory, pick_dtype
from pearl_agent.models.local import vetting
from pearl_agent.models.local.families import has_family
from pearl_agent.models.local.template import Template


@dataclass(frozen=True, eq=False)
class Checkpoint:
    name: str
    revision: str | None
    parameters: int
    """As loaded. The model itself no longer counts the layers that `accelerate` has swapped."""
    model: Any
    template: Template
    image_processor: Any
    processor: Any = None
    """The whole stock processor, for a model that the engine does not run."""
    adapter: Any = None
    """The peft model that wraps `model`, if it has a LoRA."""

    @property
    def is_tuned(self) -> bool:
        return self.processor is None

    @property
    def is_quantised(self) -> bool:
        return bool(vetting.quantisation(self.model.config))


def load_checkpoint(
    name: str,
    device: str,
    *,
    adapter: str | None = None,
    trust_remote_code: bool = False,
    writes: bool = True,
    stock: bool = False,
) -> Checkpoint:
    """An image-text model. An embedder `writes` nothing; `stock` is for passing the engine by."""
    folder, loader = hub.fetch_settings(name), AutoModelForImageTextToText

    def load(part: Any) -> Any:
        return hub.load_from(folder, part, name, trust_remote_code=trust_remote_code)

    use = "answer about pictures. Name an image-text model, or serve it and pass --vlm-url"
    config = vetting.vet_config(name, folder, device, loader, use, trust_remote_code)
    if writes and (folder / "modules.json").exists():
        raise InputError(f"{name} is an embedder, and writes no text. Give it to --embedder.")
    if has_family(config) and not stock:
        processor, tokenizer, images = None, load(AutoTokenizer), load(AutoImageProcessor)
    else:
        processor = load(AutoProcessor)
        tokenizer, images = (getattr(processor, p, None) for p in ("tokenizer", "image_processor"))
        if tokenizer is None or images is None:
            raise InputError(f"{name} has no processor for pictures. Check the files in {folder}.")
    template = vetting.vet_template(name, folder, tokenizer)
    if processor is not None:
        vetting.vet_processor(name, template, processor)
    if adapter:
        vetting.vet_adapter(adapter)
    options = {"dtype": pick_dtype(device), "trust_remote_code": trust_remote_code}
    model = load_weights(loader, name, config, device, writes=writes, **options)
    wrapped = _attach_adapter(model, adapter) if adapter else None
    size = model.num_parameters()
    return Checkpoint(name, hub.revision(folder), size, model, template, images, processor, wrapped)


def load_weights(
    loader: Any, name: str, config: Any, device: str, *, writes: bool = True, **options: Any
) -> Any:
    is_quantised = bool(vetting.quantisation(config))
    if is_quantised:  # Such a model cannot be moved.
        options["device_map"] = {"": device}
    model, report = hub.load(loader, name, output_loading_info=True, **options)
    # Transformers fills what is missing with noise.
    if missing := sorted(set(report["missing_keys"]) - (set() if writes else {"lm_head.weight"})):
        raise InputError(f"{name} lacks weights, such as {missing[0]}. Download it again.")
    try:
        return model if is_quantised else model.to(device)
    except RuntimeError as error:
        if not is_out_of_memory(error):
            raise
        raise InputError(vetting.TOO_LARGE.format(name=name, device=device)) from None


def _attach_adapter(model: Any, name: str) -> Any:
    from peft import PeftModel

    folder = hub.fetch(name)
    try:
        with warnings.catch_warnings():
            # Otherwise an adapter whose layer names do not match is loaded and does nothing.
            warnings.filterwarnings("error", message=".*missing adapter keys")
            return PeftModel.from_pretrained(model, str(folder), torch_device=str(model.device))
    except (OSError, RuntimeError, ValueError, UserWarning) as error:
        raise InputError(
            f"Cannot apply the adapter {name}: {hub.first_line(error)}. "
            "Use it with the model that it was trained on."
        ) from error
