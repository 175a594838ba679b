"""Qwen3-VL-Embedding in this process: a whole clip, or a query, as one vector."""

from collections.abc import Sequence

import torch

from pearl_agent.errors import ModelError
from pearl_agent.models.device import is_out_of_memory
from pearl_agent.models.interface import Footage, Message, ModelInfo, Part
from pearl_agent.models.local.caches import VisualCache
from pearl_agent.models.local.chat import Chat
from pearl_agent.models.local.checkpoint import Checkpoint
from pearl_agent.models.local.decoder import Decoder
from pearl_agent.models.local.families import Qwen3Vl
from pearl_agent.models.local.kernels import flatten_patch_convolutions, fuse_norms
from pearl_agent.models.local.runner import Gate
from pearl_agent.types import Frame, Vector

INSTRUCTION = "Represent the user's input."
"""The system message that the model was trained with."""

LONGEST_QUERY = 4000


class _AtFullSize(Qwen3Vl):
    """The bounds that the model's makers put on a pair of frames."""

    fewest_tokens = 128
    most_tokens = 768


class QwenEmbedder:
    """The vector is the decoder's output at the last token of a chat that holds the input."""

    def __init__(self, checkpoint: Checkpoint) -> None:
        model = checkpoint.model
        family = _AtFullSize(model.model, checkpoint.image_processor)
        self._chat = Chat(checkpoint.template, family)
        self._decoder, self._gate = Decoder(family, VisualCache(0)), Gate(checkpoint.adapter)
        flatten_patch_convolutions(model)
        if model.device.type == "cuda":
            fuse_norms(family.decoder)
        # Whatever the tokenizer appends to every text is the token that was pooled in training.
        self._ending: list[int] = checkpoint.template.tokenizer("").input_ids
        self.info = ModelInfo(checkpoint.name, checkpoint.revision, str(model.device))

    def embed_clip(self, frames: Sequence[Frame]) -> Vector:
        # Timed from zero, so that a scene has one vector wherever in a stream it falls.
        clip = [Frame(frame.time - frames[0].time, frame.image) for frame in frames]
        return self._embed(Footage(clip, "high"), adapted=False)

    def embed_text(self, text: str) -> Vector:
        return self._embed(text[:LONGEST_QUERY], adapted=True)

    def _embed(self, part: Part, *, adapted: bool) -> Vector:
        messages = [Message("system", [INSTRUCTION]), Message("user", [part])]
        prompt = [*self._chat.encode(messages), *self._ending]
        try:
            with self._gate.held(adapted), torch.inference_mode():
                last = self._decoder.read(prompt, 0, None, adapted)[0][-1]
        except RuntimeError as error:
            if not is_out_of_memory(error):
                raise
            raise ModelError(
                f"{self.info.name} ran out of memory on {self.info.device}. "
                "Move it with --embedder-device, or choose a smaller --profile."
            ) from None
        vector: Vector = torch.nn.functional.normalize(last.float(), dim=0).cpu().numpy()
        return vector
