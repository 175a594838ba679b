"""What the rows of one run share: the video, the models and each other's measurements."""

import itertools
import statistics
from collections.abc import Callable
from contextlib import closing
from functools import cached_property, partial
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from pearl_agent.assistant import Assistant
from pearl_agent.config import Settings
from pearl_agent.errors import InputError
from pearl_agent.eval.speed.stopwatch import seconds
from pearl_agent.memory.moment import STORED_SIDE
from pearl_agent.toolkit import Models
from pearl_agent.types import Frame, Image
from pearl_agent.video.opening import open_source

T = TypeVar("T")
_SHORTEST = 10.0


class Rig:
    """`began` is the `perf_counter` at which the command started. Memories go in `scratch`."""

    def __init__(
        self,
        video: Path,
        settings: Settings,
        scratch: Path,
        began: float,
        against: str | None = None,
    ) -> None:
        if not video.is_file():
            raise InputError(f"There is no video file at {video}. Check the path.")
        with closing(open_source(video)) as source:
            self.duration = source.duration or 0.0
        if self.duration < _SHORTEST:
            raise InputError(f"{video} is too short to time. Use about a minute of video.")
        self.video, self.scratch, self.began = video, scratch, began
        self.against = against
        """The `pearl` program of another release."""
        self.settings = settings.model_copy(update=dict.fromkeys(["stream", "max_size", "max_age"]))
        self.models = Models(settings)
        self._shifts = itertools.count(1)
        self._results: dict[object, Any] = {}

    def once(self, measurement: Callable[["Rig"], T]) -> T:
        if measurement not in self._results:
            self._results[measurement] = measurement(self)
        result: T = self._results[measurement]
        return result

    def assistant(self, video: Path | None, memory: str, models: Models | None = None) -> Assistant:
        settings = self.settings.model_copy(update={"memory": self.scratch / memory})
        return Assistant(video, settings=settings, models=models or self.models)

    def picture(self, time: float, side: int = STORED_SIDE) -> Image:
        with closing(open_source(self.video)) as source, closing(source.shots(time)) as shots:
            return next(shots).image(side)

    def unseen_frames(self, count: int) -> list[Frame]:
        """Frames from all over the video, shifted a little so that no cache holds them."""
        shift = next(self._shifts)
        times = np.linspace(0, self.duration, count, endpoint=False).tolist()
        return [Frame(time, np.roll(self.picture(time), shift, axis=0)) for time in times]

    @cached_property
    def embed_seconds(self) -> float:
        """The yardstick for work that should be lost beside a model's."""
        embed = self.models.embedder.embed_clip
        return statistics.median(seconds(partial(embed, [f])) for f in self.unseen_frames(9))
