"""A stand-in for CUDA graphs on a CPU: it replays operators on the same memory, without Python."""

from contextlib import nullcontext

import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

# These wait for the device or copy from the host, which a capture does not allow.
_FORBIDDEN = {"item", "is_nonzero", "_local_scalar_dense", "nonzero", "lift_fresh", "equal"}


class _Tape(TorchDispatchMode):
    def __init__(self):
        super().__init__()
        self.calls = []

    def __torch_dispatch__(self, operator, types, args=(), kwargs=None):
        if operator.overloadpacket.__name__ in _FORBIDDEN:
            raise RuntimeError(f"{operator} is not permitted when stream is capturing")
        result = operator(*args, **(kwargs or {}))
        self.calls.append((operator, args, kwargs or {}, result))
        return result


class TapeCard:
    def __init__(self):
        self.tapes, self.replays = [], 0

    def running(self):
        return nullcontext()

    def record(self, step):
        with _Tape() as tape:
            output = step()
        self.tapes.append(tape.calls)

        def replay():
            self.replays += 1
            for operator, args, kwargs, recorded in tape.calls:
                fresh = operator(*args, **kwargs)
                for old, new in zip(tree_leaves(recorded), tree_leaves(fresh), strict=True):
                    if isinstance(old, torch.Tensor) and old.data_ptr() != new.data_ptr():
                        old.copy_(new)
            return output

        return replay
