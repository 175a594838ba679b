"""How many 720p cameras the whole assistant indexes in real time, while it answers questions."""

import itertools
import statistics
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from importlib.resources import files
from pathlib import Path
from typing import NamedTuple

import numpy as np
import PIL.Image

from pearl_agent.agent.turns import Turn
from pearl_agent.assistant import Assistant
from pearl_agent.config import Settings
from pearl_agent.errors import ModelError
from pearl_agent.methods import paper
from pearl_agent.toolkit import Models
from pearl_agent.types import Box, Frame
from pearl_agent.video.segmenter import MAX_CLIP_SECONDS
from pearl_agent.video.writing import write_mp4

_QUESTION = "What was Mira holding earlier?"
_PAUSE_SECONDS = 2.0


class Footage(NamedTuple):
    seconds: float = 48
    width: int = 1280
    height: int = 720
    fps: int = 30


class Trial(NamedTuple):
    cameras: int
    overrun_seconds: float
    """From the end of the footage until all of it is indexed."""
    answers: int
    median_answer_seconds: float

    @property
    def keeps_up(self) -> bool:
        """A clip is indexed once it has ended, so the last may take as long as a clip lasts."""
        return self.overrun_seconds <= MAX_CLIP_SECONDS


def most_cameras(keeps_up: Callable[[int], bool], limit: int) -> int:
    """By bisection."""
    enough, too_many = 0, limit + 1
    while too_many - enough > 1:
        count = (enough + too_many) // 2
        enough, too_many = (count, too_many) if keeps_up(count) else (enough, count)
    return enough


def run_cameras(count: int, models: Models, footage: Footage, scratch: Path) -> Trial:
    """Each camera is a file played by the clock, with an assistant and a memory of its own."""
    with ThreadPoolExecutor(count + 1) as threads, ExitStack() as opened:
        videos = threads.map(lambda camera: _video(camera, footage, scratch), range(count))
        assistants = []
        for camera, video in enumerate(videos):
            settings = Settings(memory=scratch / f"memory-{count}-{camera}", method="grounded")
            assistant = opened.enter_context(Assistant(video, settings=settings, models=models))
            assistant.advance(0)
            _check(assistant.ask("This is Mira.", box=Box(0.2, 0.1, 0.7, 0.9)))
            assistants.append(assistant)
        done, began = threading.Event(), time.perf_counter()
        asking = threads.submit(_keep_asking, assistants, done)
        try:
            list(threads.map(lambda each: _play(each, began, footage), assistants))
            overrun = time.perf_counter() - began - footage.seconds
        finally:
            done.set()
        answers = asking.result()
    return Trial(count, overrun, len(answers), statistics.median(answers))


def _play(assistant: Assistant, began: float, footage: Footage) -> None:
    while (now := time.perf_counter() - began) < footage.seconds:
        assistant.advance(now, wait=False)
        time.sleep(1 / footage.fps)
    assistant.advance(wait=False)
    assistant.flush()


def _keep_asking(assistants: Sequence[Assistant], done: threading.Event) -> list[float]:
    """By the paper's method, in which every question reaches the model with all its context."""
    seconds, method = [], paper()
    for assistant in itertools.cycle(assistants):
        seconds.append(_check(assistant.ask(_QUESTION, method=method, history=False)).seconds)
        if done.wait(_PAUSE_SECONDS):
            break
    return seconds


def _check(turn: Turn) -> Turn:
    if turn.kind not in {"answer", "definition"}:
        raise ModelError(f"{turn.input!r} failed, so the run does not count: {turn.answer}")
    return turn


def _video(camera: int, footage: Footage, scratch: Path) -> Path:
    """A photo of a person that never stops moving. No two cameras show the same pixels."""

    def frames() -> Iterator[Frame]:
        with PIL.Image.open(str(files("skimage") / "data" / "astronaut.png")) as photo:
            image = np.asarray(photo.resize((footage.width, footage.height)))
        for index in range(round(footage.seconds * footage.fps)):
            shift = (7 * camera + index // footage.fps, index * 2)
            yield Frame(index / footage.fps, np.roll(image, shift, axis=(0, 1)))

    path = scratch / f"camera-{camera}.mp4"
    if not path.exists():
        write_mp4(path, frames(), footage.fps)
    return path
