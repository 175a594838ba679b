"""What the engine does only on CUDA: a stream of its own, and steps replayed as graphs."""

import threading
from collections.abc import Callable
from contextlib import AbstractContextManager

import torch

Step = Callable[[], torch.Tensor]

_CAPTURING = threading.Lock()  # A process may capture one graph at a time.


class Card:
    def __init__(self, device: torch.device) -> None:
        # Its kernels go before those of indexing, and reading a token back does not wait for them.
        self._stream = torch.cuda.Stream(device, priority=-1)
        self._stream.wait_stream(torch.cuda.current_stream(device))

    def running(self) -> AbstractContextManager[object]:
        context: AbstractContextManager[object] = torch.cuda.stream(self._stream)
        return context

    def record(self, step: Step) -> Step:
        """The step's kernels, run again on the same memory. Call it while `running`."""
        graph = torch.cuda.CUDAGraph()
        # `torch.cuda.graph` would wait for every other thread's work, and empty their caches.
        with _CAPTURING:
            # In the default mode, another thread's allocations would fail meanwhile.
            graph.capture_begin(capture_error_mode="thread_local")
            try:
                output = step()
            finally:
                graph.capture_end()

        def replay() -> torch.Tensor:
            graph.replay()
            return output

        return replay


def open_card(device: torch.device) -> Card | None:
    return Card(device) if device.type == "cuda" else None
