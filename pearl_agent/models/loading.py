"""Models by name. Each back end is imported only when it is asked for."""

import logging
from typing import TYPE_CHECKING

from pearl_agent.errors import InputError
from pearl_agent.models import hub
from pearl_agent.models.interface import (
    Embedder,
    FaceReader,
    ToolCaller,
    Transcriber,
    VisionLanguageModel,
)

if TYPE_CHECKING:
    from pearl_agent.models.local.sentences import SentenceEmbedder

log = logging.getLogger(__name__)

SENTENCE_MODEL = "sentence-transformers/paraphrase-multilingual-mpnet-base-v2"


def load_vlm(
    name: str | None,
    *,
    device: str,
    url: str | None = None,
    adapter: str | None = None,
    trust_remote_code: bool = False,
    caching: bool = True,
) -> VisionLanguageModel:
    """A hub model or a folder on `device`, or with `url` the model of that name on a server.

    A server that offers one model needs no name. The adapter applies to the final answer alone.
    """
    if url:
        from pearl_agent.models.server.vlm import ServerVlm

        return ServerVlm(url, name, adapter)
    from pearl_agent.models.local.acceleration import accelerate
    from pearl_agent.models.local.checkpoint import load_checkpoint
    from pearl_agent.models.local.vlm import LocalVlm

    checkpoint = load_checkpoint(
        _require(name), device, adapter=adapter, trust_remote_code=trust_remote_code
    )
    # Any other model may use its layers in ways that the faster ones do not allow.
    if checkpoint.is_tuned and not checkpoint.is_quantised and adapter is None:
        accelerate(checkpoint.model, device)
    return LocalVlm(checkpoint, caching=caching)


def load_reader(name: str | None, *, device: str, url: str | None = None) -> ToolCaller:
    """A text model that reads messages into tool calls, named like those of `load_vlm`."""
    if url:
        from pearl_agent.models.server.vlm import ServerVlm

        return ServerVlm(url, name, flag="--reader")
    from pearl_agent.models.local.reader import LocalReader

    return LocalReader(_require(name), device)


def load_embedder(
    name: str | None,
    *,
    device: str,
    url: str | None = None,
    adapter: str | None = None,
    trust_remote_code: bool = False,
) -> Embedder:
    """Like `load_vlm`. The adapter applies to text queries alone."""
    if url:
        from pearl_agent.models.server.embedder import ServerEmbedder

        return ServerEmbedder(url, name, adapter)
    from pearl_agent.models.device import pick_device

    name, device = _require(name), pick_device(device)
    kind = _model_type(name)
    if kind == "qwen3_vl":
        from pearl_agent.models.local.checkpoint import load_checkpoint
        from pearl_agent.models.local.qwen_embedder import QwenEmbedder

        return QwenEmbedder(
            load_checkpoint(
                name, device, adapter=adapter, trust_remote_code=trust_remote_code, writes=False
            )
        )
    if kind != "siglip":
        raise InputError(f"{name} is a {kind} model. Embed with SigLIP or Qwen3-VL-Embedding.")
    if adapter:
        raise InputError(f"{name} takes no adapter. Use --query-adapter with Qwen3-VL-Embedding.")
    from pearl_agent.models.small.siglip import SiglipEmbedder

    return SiglipEmbedder(name, device)


def load_faces(name: str | None) -> FaceReader | None:
    """With no name, dlib's if it is installed."""
    from pearl_agent.models.small import faces

    if name and name.strip().lower() == "off":
        return None
    if not name and not faces.is_installed():
        log.info("No face model is installed, so people are known by their overall look.")
        return None
    return faces.DlibFaces(name or faces.NAME)


def load_transcriber(name: str, *, device: str) -> Transcriber:
    kind = _model_type(name)
    if kind != "whisper":
        raise InputError(f"{name} is a {kind} model. Give --speech-model a Whisper, or off.")
    hub.fetch(name)  # Before the lock, which other models need.
    with hub.BUILDING:
        from pearl_agent.models.local.whisper import Whisper

        return Whisper(name, device)


def load_sentences(device: str) -> "SentenceEmbedder":
    hub.fetch(SENTENCE_MODEL)  # Before the lock, which other models need.
    with hub.BUILDING:
        from pearl_agent.models.local.sentences import SentenceEmbedder

        return SentenceEmbedder(SENTENCE_MODEL, device)


def _model_type(name: str) -> str:
    return str(hub.read_config(name, hub.fetch_settings(name)).get("model_type", "nameless"))


def _require(name: str | None) -> str:
    if not name:
        raise InputError("No model is named. Give a hub name, a folder or a server's URL.")
    return name
