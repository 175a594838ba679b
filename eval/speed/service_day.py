"""A day of one camera, sped up, through the whole service."""

import itertools
import os
import threading
import time
from collections.abc import Callable, Generator
from contextlib import closing
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from pearl_agent.config import Settings
from pearl_agent.eval.speed.figures import Figure
from pearl_agent.eval.speed.service_cameras import launch_pad, with_noise
from pearl_agent.eval.speed.service_process import Caller, footprint, wait_until
from pearl_agent.service.listing import Entry
from pearl_agent.service.server import Server
from pearl_agent.types import Image
from pearl_agent.video.live import Feed, LiveSource
from pearl_agent.video.pictures import shrink
from pearl_agent.video.source import Shot, Source

_HOUR, _VISIT = 3600, 4
_SIDE = 320
"""Small, since most of a still day goes on storing and comparing its frames."""
_NOISES = 61
_MOST_BEHIND = 8.0


class _Hurried(LiveSource):
    """One frame for each second, as fast as they are indexed, up to the time that is allowed."""

    def __init__(self, hours: float) -> None:
        super().__init__(self._nothing(), self._nothing, name="north", location="", fingerprint="-")
        self.epoch -= hours * _HOUR
        self.allowed, self.reached = 1, 0
        self.behind: Callable[[], float] = lambda: 0.0
        self._empty = [with_noise(self._picture(None)) for _ in range(_NOISES)]

    @property
    def connected(self) -> bool:
        return not self._closed.is_set()

    def shots(self, start: float = 0.0) -> Generator[Shot]:
        for second in itertools.count():
            self.reached = second
            while second >= self.allowed or self.behind() > _MOST_BEHIND:
                if self._closed.wait(0.002):
                    return
            image = self._empty[second % _NOISES]
            if second % _HOUR < _VISIT:
                image = with_noise(self._picture(second / 7))
                time.sleep(0.5)  # So that the watches, which skip to the newest frame, see it.
            yield Shot.from_image(second, image, 1.0)

    def _picture(self, visit: float | None) -> Image:
        return shrink(launch_pad(0, visit), _SIDE)

    def _nothing(self) -> Feed:
        self._closed.wait()
        yield from ()


@dataclass(frozen=True)
class _Given(Entry):
    opened: Source = field(kw_only=True)

    def open(self) -> Source:
        return self.opened


def day(folder: Path, hours: float) -> Figure:
    """Megabytes gained in the second half. The service runs in this process."""
    source, settings = _Hurried(hours), Settings(memory=folder / "day")
    with Server([_Given("north", "", "-", opened=source)], settings) as server:
        source.behind = partial(server.service.library.worker.behind, "north")
        serving = threading.Thread(target=server.run)
        serving.start()
        try:
            caller = Caller(server.port, server.token.secret)
            caller.wait_until_all("live")
            server.service.library.models.load()
            caller.say("This is Eileen.", "definition")
            caller.say("Tell me when Eileen comes in.", "watch")
            began = time.monotonic()
            steps = max(4, round(hours))
            samples = [_pass(source, caller, hours * (n + 1) / steps) for n in range(steps)]
            elapsed, raised = time.monotonic() - began, len(caller.get("/api/notices"))
        finally:
            server.stop()
            serving.join()
    megabytes, handles, threads = zip(*samples, strict=True)
    quarters = [steps * n // 4 - 1 for n in (1, 2, 3, 4)]
    return Figure(
        megabytes[-1] - megabytes[quarters[1]],
        {
            "hours": hours,
            "times_real_time": hours * _HOUR / elapsed,
            "mb_by_quarter": " ".join(f"{megabytes[n]:.0f}" for n in quarters),
            "files_by_quarter": " ".join(str(handles[n]) for n in quarters),
            "threads_by_quarter": " ".join(str(threads[n]) for n in quarters),
            "notices": raised,
        },
    )


def _pass(source: _Hurried, caller: Caller, hour: float) -> tuple[float, int, int]:
    """Play up to an hour, use the service as a person would, and take its footprint."""
    source.allowed = round(hour * _HOUR)
    wait_until(lambda: source.reached >= source.allowed, f"hour {hour:g}")
    caller.say("How many times was Eileen here?", "answer")
    with closing(caller.events()) as events, closing(caller.connect()) as connection:
        next(events)
        for path in ("/api/timeline", "/api/names", "/api/frame?stream=north"):
            caller.fetch(connection, path)
    return *footprint(os.getpid())[:2], threading.active_count()
