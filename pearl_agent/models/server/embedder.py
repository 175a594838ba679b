"""Qwen3-VL-Embedding behind vLLM, which extends the embeddings route to take chat messages."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from pearl_agent.errors import ModelError
from pearl_agent.models.interface import ModelInfo
from pearl_agent.models.local.qwen_embedder import INSTRUCTION, LONGEST_QUERY
from pearl_agent.models.server.connection import Server
from pearl_agent.models.server.errors import RefusedError, TooLargeError
from pearl_agent.models.server.messages import as_base64_jpeg, as_plain_text, fit_size
from pearl_agent.types import Frame, Vector

_MOST_PIXELS = 768 * 32 * 32


class ServerEmbedder:
    def __init__(self, url: str, name: str | None, adapter: str | None = None) -> None:
        """`adapter` is the name under which the server offers the model with its LoRA."""
        self._server = Server(url)
        name = self._server.find_model(name, "--embedder").name
        self._querier = (
            self._server.find_model(adapter, "--query-adapter").name if adapter else name
        )
        self.info = ModelInfo(name, None, "server")

    def embed_clip(self, frames: Sequence[Frame]) -> Vector:
        """vLLM reads a list of JPEGs as a video at one frame a second, the rate of a clip."""
        size = fit_size(frames[0].image, _MOST_PIXELS)
        jpegs = [as_base64_jpeg(frame.image, size) for frame in frames]
        jpegs += jpegs[-1:] * (len(jpegs) % 2)  # The model takes frames in pairs.
        video = {"url": f"data:video/jpeg;base64,{','.join(jpegs)}"}
        return self._embed(self.info.name, {"type": "video_url", "video_url": video})

    def embed_text(self, text: str) -> Vector:
        return self._embed(self._querier, _text(as_plain_text(text[:LONGEST_QUERY])))

    def _embed(self, model: str, content: dict[str, Any]) -> Vector:
        # Text goes through the chat template too. As plain `input`, it would get another vector.
        body = {
            "model": model,
            "messages": [
                {"role": "system", "content": [_text(INSTRUCTION)]},
                {"role": "user", "content": [content]},
                {"role": "assistant", "content": [_text("")]},
            ],
            "continue_final_message": True,
            "add_special_tokens": True,
            "encoding_format": "float",
        }
        try:
            with self._server.explaining_errors():
                [reply] = self._server.post("/embeddings", body)
                vector = np.array(reply["data"][0]["embedding"], dtype=np.float32)
        except TooLargeError as error:
            raise ModelError(f"{error} Serve the embedder with --max-model-len 8192.") from None
        except RefusedError as error:
            raise ModelError(
                f"The server at {self._server.address} cannot embed this ({error.reason}). "
                "Serve Qwen3-VL-Embedding with `vllm serve --runner pooling`."
            ) from None
        length = np.linalg.norm(vector)
        if vector.ndim != 1 or not 0 < length < np.inf:
            raise ModelError(
                f"The server at {self._server.address} sent an unusable vector. Look in its log."
            )
        return vector / length


def _text(text: str) -> dict[str, Any]:
    return {"type": "text", "text": text}
