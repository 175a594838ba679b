"""The service at work: several cameras, a notice, and readers beside an answer."""

import itertools
import statistics
import threading
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import numpy as np

from pearl_agent.eval.speed.figures import Figure
from pearl_agent.eval.speed.service_cameras import FPS, Camera, Cameras
from pearl_agent.eval.speed.service_process import Served, footprint
from pearl_agent.memory import Memory

_VISIT, _ROUND = 5, 60
"""Each camera has its visitor for 5 s of every 60."""
_AWAY, _MISSED = 9.0, 15.0
_CLIENTS, _PAUSE = 20, 0.25
_ROUTES = (
    "/",
    "/page/main.js",
    "/health",
    "/api/streams",
    "/api/concepts",
    "/api/conversation",
    "/api/names",
    "/api/watches",
    "/api/notices?last=20",
    "/api/timeline",
    "/api/frame?stream=north&side=640",
)
_QUESTIONS = ("What is Eileen wearing?", "What is Eileen holding?", "What is behind Eileen?")


def cameras(four: Cameras, folder: Path, seconds: int) -> Figure:
    """The peak memory with four cameras, over that with one."""
    one, many = _watch(four[:1], folder / "one", seconds), _watch(four, folder / "four", seconds)
    parts = {f"one_{key}": one[key] for key in ("peak_mb", "cores")}
    return Figure(many["peak_mb"] / one["peak_mb"], parts | {f"four_{k}": many[k] for k in many})


def _watch(cameras: list[Camera], memory: Path, seconds: int) -> dict[str, float]:
    with Served(cameras, memory) as served:
        served.introduce(cameras[0])
        cameras[0].has_visitor = False
        served.settle()
        pid, began = served.process.pid, time.monotonic()
        samples = [(footprint(pid), served.get("/api/streams"))]
        for second in range(1, seconds + 1):
            for number, camera in enumerate(cameras):
                camera.has_visitor = (second - 10 - 12 * number) % _ROUND < _VISIT
            time.sleep(max(0.0, began + second - time.monotonic()))
            samples.append((footprint(pid), served.get("/api/streams")))
        elapsed = time.monotonic() - began
    for camera in cameras:
        camera.has_visitor = False
    (first, before), (last, after) = samples[0], samples[-1]
    with Memory(memory, write=False) as stored:
        recorded = [
            sum(max(0.0, min(end, b["time"]) - max(start, a["time"])) for start, end in covered)
            for a, b in zip(before, after, strict=True)
            if (covered := stored.covered(stored.stream(a["name"]))) is not None
        ]
    dropped = sum(each["dropped"] for each in after) - sum(each["dropped"] for each in before)
    return {
        "peak_mb": max(used[0] for used, _ in samples),
        "cores": (last[2] - first[2]) / elapsed,
        "least_share_recorded": min(recorded) / elapsed,
        "share_of_frames_dropped": dropped / (FPS * elapsed * len(cameras)),
        "worst_lag_seconds": max(each["lag"] for _, streams in samples for each in streams),
        "last_lag_seconds": max(each["lag"] for each in after),
    }


def notice(four: Cameras, folder: Path, arrivals: int) -> Figure:
    """The longest time from sending an arrival's first frame to receiving its notice.

    One that has not come within 15 s is missed, and counts as that.
    """
    camera, delays, missed = four[0], [], 0
    with Served(four, folder / "notice") as served:
        served.introduce(camera)
        camera.has_visitor = False
        served.settle()
        with closing(served.events()) as events:
            for _ in range(arrivals):
                back = time.monotonic() + _AWAY
                for event, notice in events:  # `state` comes each second.
                    camera.has_visitor = time.monotonic() > back
                    if event == "notice" and camera.has_visitor and notice["stream"] == "north":
                        delays.append(time.time() - camera.changed)
                        break
                    if time.monotonic() > back + _MISSED:
                        missed += 1
                        break
                camera.has_visitor = False
    parts = {"arrivals": arrivals, "missed": missed}
    if not delays:
        return Figure(None, parts)
    return Figure(_MISSED if missed else max(delays), parts | {"median": statistics.median(delays)})


def readers(four: Cameras, folder: Path, seconds: int) -> Figure:
    """Milliseconds at the 95th percentile, while the model answers one question after another."""
    over, answers = threading.Event(), []

    def keep_asking() -> None:
        for text in itertools.takewhile(lambda _: not over.is_set(), itertools.cycle(_QUESTIONS)):
            answers.append(served.get("/api/ask", {"text": text, "stream": "north"})["seconds"])

    with Served(four, folder / "readers") as served, ThreadPoolExecutor(1) as asker:
        served.introduce(four[0])
        asking = asker.submit(keep_asking)
        try:
            paced, flat_out = _read(served, seconds, _PAUSE), _read(served, seconds / 2, 0.0)
        finally:
            over.set()
        asking.result()
    four[0].has_visitor = False
    slowest = max(paced, key=lambda route: _p95(paced[route]))
    return Figure(
        _p95(*paced.values()),
        {
            "requests": sum(map(len, paced.values())),
            "slowest_route": slowest,
            "its_p95_ms": _p95(paced[slowest]),
            "without_pauses_p95_ms": _p95(*flat_out.values()),
            "answers": len(answers),
            "median_answer_seconds": statistics.median(answers),
        },
    )


def _read(served: Served, seconds: float, pause: float) -> dict[str, list[float]]:
    """Each client goes round the routes, and pauses after every reply."""
    taken, until = defaultdict(list), time.monotonic() + seconds

    def client(number: int) -> None:
        time.sleep(pause * number / _CLIENTS)
        with closing(served.connect()) as connection:
            for route in itertools.islice(itertools.cycle(_ROUTES), number, None):
                began = time.monotonic()
                served.fetch(connection, route)
                taken[route].append(1000 * (time.monotonic() - began))
                if time.monotonic() > until:
                    return
                time.sleep(pause)

    with ThreadPoolExecutor(_CLIENTS) as clients:
        list(clients.map(client, range(_CLIENTS)))
    return taken


def _p95(*samples: list[float]) -> float:
    return float(np.percentile(np.concatenate(samples), 95))
