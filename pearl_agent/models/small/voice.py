"""Silero's voice detector."""

from functools import cache
from importlib.metadata import distribution
from typing import Any

import numpy as np
from numpy.typing import NDArray

WINDOW = 512
"""The samples, at 16 kHz, that get one verdict."""
_CONTEXT = 64


class VoiceDetector:
    """Follows one unbroken stretch of sound."""

    def __init__(self) -> None:
        self._context = np.zeros((1, _CONTEXT), np.float32)
        self._state = [np.zeros((1, 1, 128), np.float32)] * 2

    def __call__(self, windows: NDArray[np.float32]) -> NDArray[np.float32]:
        """For each of the next rows of `WINDOW` samples, the chance that somebody speaks in it."""
        contexts = np.concatenate([self._context, windows[:, -_CONTEXT:]])
        self._context = contexts[-1:]
        hidden, cell = self._state
        given = {"input": np.hstack([contexts[:-1], windows]), "h": hidden, "c": cell}
        chances, *self._state = _session().run(["speech_probs", "hn", "cn"], given)
        return np.asarray(chances, np.float32).reshape(-1)


@cache
def _session() -> Any:
    import onnxruntime

    # Importing Silero's package would cut torch to one thread for the whole program.
    weights = distribution("silero-vad").locate_file("silero_vad/data/silero_vad_16k_sequence.onnx")
    options = onnxruntime.SessionOptions()
    options.inter_op_num_threads = options.intra_op_num_threads = 1
    return onnxruntime.InferenceSession(str(weights), options, providers=["CPUExecutionProvider"])
