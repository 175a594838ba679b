"""Runs the small models: on a CPU with ONNX Runtime, which needs no torch, and else with torch."""

import logging
import subprocess
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from pearl_agent.errors import InputError, ModelError
from pearl_agent.models import hub
from pearl_agent.models.converted import kept
from pearl_agent.models.device import inference, pick_dtype, threads
from pearl_agent.models.sharing import Batcher, remembering
from pearl_agent.models.small.spelling import Spell, Speller, open_speller

log = logging.getLogger(__name__)

Kind = Literal["detector", "appearance", "siglip"]
Outputs = Sequence[NDArray[np.float32]]
Network = Callable[[Sequence[NDArray[Any]]], list[Outputs]]
"""The outputs for each of some inputs of one shape. May be called from several threads."""

BAD_MODEL = 3
"""The exporter's exit status when the model's own files are at fault."""
_RECIPE = 1
"""Goes up with any change to `towers.py` or `exporting.py`."""
_BATCH = 32


@dataclass(frozen=True)
class Networks:
    pictures: Network
    words: Network
    speller: Callable[[], Spell]

    def read(self, sentences: Sequence[str]) -> NDArray[np.float32]:
        """A row for each. Only for a model that has a text tower."""
        ids = [np.array(each, np.int64) for each in self.speller()(sentences)]
        return np.stack([row for (row,) in self.words(ids)])


def load_networks(kind: Kind, name: str, device: str) -> Networks:
    source = hub.fetch(name)
    if device == "cpu":
        try:
            folder = kept(source, f"{kind}/{_RECIPE}", partial(_export, kind, name))
        except (OSError, ModelError) as error:
            log.warning("%s will be slow, since it cannot be converted: %s", name, error)
        else:
            speller = remembering(partial(_open, open_speller, folder / "tokenizer.json"), 1)
            return Networks(
                _Exported(folder / "pictures.onnx"), _Exported(folder / "words.onnx"), speller
            )
    with hub.BUILDING:
        from pearl_agent.models.small.towers import TOWERS

        towers = TOWERS[kind](name)
    pictures = on_device(towers.pictures, device)
    words = on_device(towers.words, device) if towers.words else pictures
    return Networks(pictures, words, lambda: Speller(towers.tokenizer).spell)


def on_device(module: Any, device: str) -> Network:
    """Runs a torch module on the inputs of all threads together."""
    import torch

    module.to(device, pick_dtype(device))
    # On a stream of their own, these batches are not queued ahead of an answer's next token.
    stream = torch.cuda.Stream(device) if device.startswith("cuda") else None
    if stream:
        # Not `synchronize`, which fails while another thread records a CUDA graph.
        stream.wait_stream(torch.cuda.current_stream(device))

    def run(inputs: list[NDArray[Any]]) -> list[Outputs]:
        with inference(device), torch.cuda.stream(stream):
            outputs = module(torch.from_numpy(np.stack(inputs)).to(device))
            return list(zip(*(each.cpu().float().numpy() for each in outputs), strict=True))

    return Batcher(run, _BATCH)


def _export(kind: Kind, name: str, folder: Path) -> None:
    log.info("Converting %s for this processor. This happens once.", name)
    command = [sys.executable, "-P", "-m", f"{__package__}.exporting", kind, name, str(folder)]
    done = subprocess.run(command, capture_output=True, text=True, errors="replace", check=False)
    if done.returncode:
        reason = (done.stderr.strip().splitlines() or [f"exit status {done.returncode}"])[-1]
        raise (InputError if done.returncode == BAD_MODEL else ModelError)(reason)


class _Exported:
    """Opened when it is first run. Inputs go one at a time, since a CPU gains nothing by more."""

    def __init__(self, path: Path) -> None:
        self._session = remembering(partial(_open, _session, path), 1)

    def __call__(self, inputs: Sequence[NDArray[Any]]) -> list[Outputs]:
        session = self._session()
        name = session.get_inputs()[0].name
        return [[out[0] for out in session.run(None, {name: each[None]})] for each in inputs]


def _open(read: Callable[[Path], Any], path: Path) -> Any:
    try:
        return read(path)
    except Exception as error:  # The libraries' errors share no class.
        raise InputError(
            f"A converted model is damaged: {hub.first_line(error)}. Delete {path.parent}."
        ) from error


def _session(path: Path) -> Any:
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads()
    # Threads that spin while they wait would take the cores from the other models.
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    return onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
