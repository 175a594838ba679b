"""How long the program takes to start, and how much memory it holds."""

import sys
import time
from contextlib import closing

import numpy as np
import psutil

from pearl_agent.eval.speed import turns
from pearl_agent.eval.speed.figures import Figure
from pearl_agent.eval.speed.rig import Rig
from pearl_agent.memory.moment import STORED_SIDE
from pearl_agent.video.opening import open_source

_LAPS, _LAP_SECONDS, _PUSHED_FPS = 10, 10.0, 10
_SHIFT = 23
"""Pixels by which each lap's picture is moved, so that no cache has seen it."""


def startup(rig: Rig) -> Figure:
    with rig.assistant(rig.video, "startup") as assistant:
        assistant.advance(0)
        first_frame = time.perf_counter() - rig.began
        rig.models.load()
        return Figure(time.perf_counter() - rig.began, {"first_frame_seconds": first_frame})


def growth(rig: Rig) -> Figure:
    """Resident memory after the video's opening has been pushed ten times, less that after once."""
    length, resident = _LAP_SECONDS, []
    rig.models.load(vlm=False)
    with rig.assistant(None, "growth") as assistant, closing(open_source(rig.video)) as source:
        for lap in range(_LAPS):
            due = 0.0
            with closing(source.shots()) as shots:
                for shot in shots:
                    if shot.time >= length:
                        break
                    if shot.time >= due:
                        image = np.roll(shot.image(STORED_SIDE), _SHIFT * (lap + 1), axis=1)
                        assistant.push(image, lap * length + shot.time, wait=True)
                        due += 1 / _PUSHED_FPS
            resident.append(psutil.Process().memory_info().rss / 1e6)
    parts = {f"mb_at_{laps * length:g}_s": resident[laps - 1] for laps in (1, _LAPS // 2, _LAPS)}
    return Figure(resident[-1] - resident[0], parts)


def peak(rig: Rig) -> Figure:
    rig.once(turns.converse)
    return Figure(_most_bytes() / 1e9, {"now_gb": psutil.Process().memory_info().rss / 1e9})


def _most_bytes() -> int:
    if sys.platform == "win32":
        return int(psutil.Process().memory_info().peak_wset)
    import resource

    unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit
