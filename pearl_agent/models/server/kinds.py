"""The servers that people run: how each is recognised, what it tells, and how it is set up."""

import re
from dataclasses import dataclass, replace

from pearl_agent.models.server.connection import Listing, Server
from pearl_agent.models.server.dialect import Dialect


@dataclass(frozen=True)
class Kind:
    name: str
    dialect: Dialect
    for_context: str
    """What to do for a longer context."""
    for_tools: str = "Use a model that is trained to call tools."
    for_images: str = "Use a vision model that takes several images."
    context: int = 16384
    """Assumed if it does not tell."""
    cuts_silently: bool = False
    """Whether it may answer a prompt that is too long from a part of it, or with nothing."""
    least_picture_tokens: int = 0
    most_logprobs: int = 20
    continues: bool = False
    """Whether it can go on with a reply that we have begun."""


VLLM = Kind(
    "vLLM",
    Dialect(effort=None),
    "Start vLLM with --max-model-len 32768.",
    "Start vLLM with --enable-auto-tool-choice and the model's --tool-call-parser: "
    "hermes for Qwen3-VL, qwen3_coder for Qwen3.5.",
    "Serve a vision model, with --limit-mm-per-prompt.image 128.",
    continues=True,
)
LLAMA_CPP = Kind(
    "llama.cpp",
    Dialect(effort=None),
    "Start llama-server with -c 32768.",
    "Start llama-server with --jinja, and a model whose chat template has tools.",
    "Start llama-server with a vision model and its --mmproj, and update it.",
)
OLLAMA = Kind(
    "Ollama",
    Dialect(template_switch=False),
    "Start Ollama with OLLAMA_CONTEXT_LENGTH=32768, or more.",
    "Use a model for which `ollama show` lists tools, such as qwen3-vl:8b-instruct.",
    "Use a model for which `ollama show` lists vision, such as qwen3-vl:8b-instruct.",
    context=4096,
    cuts_silently=True,
    least_picture_tokens=776,  # It chooses what to drop at 768 an image, whatever one costs.
)
LM_STUDIO = Kind(
    "LM Studio",
    Dialect(),
    "Load the model in LM Studio with a context length of 32768.",
    context=4096,
    cuts_silently=True,
)
_HOSTED = "Lower --max-frames, or use a model with a longer context."
OPENAI = Kind(
    "OpenAI",
    Dialect(template_switch=False, length="max_completion_tokens"),
    _HOSTED,
    context=128000,
    most_logprobs=5,
)
GEMINI = Kind("Gemini", Dialect(template_switch=False, signs=True), _HOSTED, context=128000)
OTHER = Kind(
    "server",
    Dialect(),
    "Raise the server's context to 32768, and set PEARL_SERVER_CONTEXT to match.",
    cuts_silently=True,
)

_BY_OWNER = {"vllm": VLLM, "llamacpp": LLAMA_CPP, "organization_owner": LM_STUDIO}


def identify(server: Server, listing: Listing) -> tuple[Kind, Listing]:
    """The kind of server, and the listing with what its own routes add."""
    if kind := _BY_OWNER.get(listing.owner or ""):
        return kind, listing
    if listing.owner == "system":
        return OPENAI, listing
    if listing.owner == "google" and listing.name.startswith("models/"):
        return GEMINI, listing
    # Ollama's owner is the model's namespace, which can be anything.
    for model in server.list_natively("/api/tags") or ():
        if model.get("name") == listing.name:
            size = parameters_in(str((model.get("details") or {}).get("parameter_size")))
            return OLLAMA, replace(listing, parameters=size)
    return OLLAMA if listing.owner == "library" else OTHER, listing


def read_context(server: Server, kind: Kind, name: str) -> int | None:
    """The context that the model runs with. Ollama and LM Studio know once they have loaded it."""
    if kind is OLLAMA:
        running = server.list_natively("/api/ps") or ()
        return {model.get("name"): model.get("context_length") for model in running}.get(name)
    if kind is LM_STUDIO:
        with server.explaining_errors():
            return {
                instance["id"]: instance["config"].get("context_length")
                for model in server.list_natively("/api/v1/models") or ()
                for instance in model.get("loaded_instances") or ()
            }.get(name)
    listing = None if kind in (OPENAI, GEMINI) else server.list_models().get(name)
    return listing.context if listing else None


def parameters_in(name: str) -> int | None:
    """The size in a name such as qwen3-vl:8b."""
    size = re.search(r"(?<![a-z\d.])(\d+(?:\.\d+)?)([bm])(?![a-z\d])", name.lower())
    return int(float(size[1]) * (1e9 if size[2] == "b" else 1e6)) if size else None
