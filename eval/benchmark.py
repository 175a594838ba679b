"""Run a data set into a folder, or carry on with what the folder lacks."""

import logging
import os
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from pathlib import Path

from filelock import FileLock, Timeout

from pearl_agent import Settings
from pearl_agent.errors import InputError
from pearl_agent.eval.dataset import Video
from pearl_agent.eval.log import RunFolder
from pearl_agent.eval.orders import Scoring
from pearl_agent.eval.planning import extend_plan, outcome_settings
from pearl_agent.eval.replay import Job, Replay
from pearl_agent.eval.rows import family
from pearl_agent.eval.workers import Loader, run_locally, run_on_ray, settings_per_worker
from pearl_agent.toolkit import Models

logger = logging.getLogger(__name__)


def run_benchmark(
    videos: Sequence[Video],
    out: Path,
    settings: Settings,
    *,
    rows: Sequence[str],
    scorings: Sequence[Scoring] = ("rotation",),
    supplied_clips: bool = False,
    displace: bool = False,
    workers: int | None = None,
    ray: str | None = None,
    load: Loader = Models,
    report: Callable[[str], None] = logger.info,
) -> None:
    """Ask every question under every row. `load` and `report` are sent to the workers."""
    played = [video for video in videos if video.questions]
    _check_footage(played)
    folder = RunFolder(out.absolute())
    families = [tuple(row for row in rows if family(row) == own) for own in ("paper", "grounded")]
    jobs = [
        [
            Job(
                video=video,
                rows=own,
                scorings=tuple(scorings),
                folder=folder,
                report=report,
                boundaries=video.supplied_boundaries() if supplied_clips else None,
                displace=displace,
            )
            for own in filter(None, families)
        ]
        for video in played
    ]
    fixed = outcome_settings(settings) | {"supplied_clips": supplied_clips, "displace": displace}
    with _claim(folder.path):
        folder.write_plan(extend_plan(folder, fixed, videos, rows, scorings[0]))
        due = ([job for job in task if not Replay(job).finished] for task in jobs)
        tasks = [task for task in due if task]
        if not tasks:
            return
        if ray:
            run_on_ray(tasks, settings_per_worker(settings, workers)[: len(tasks)], load, ray)
        else:
            run_locally(tasks, settings_per_worker(settings, workers)[: len(tasks)], load)


def _check_footage(videos: Sequence[Video]) -> None:
    missing = [video for video in videos if not os.path.isfile(video.path)]  # noqa: PTH113
    if len(missing) == len(videos):
        raise InputError(
            f"{missing[0].annotations}: video_path: {missing[0].path} does not exist. "
            "Put the videos there."
        )
    for video in missing:
        logger.warning("%s does not exist, so its questions will count as wrong.", video.path)


def _claim(out: Path) -> AbstractContextManager[object]:
    try:
        out.mkdir(parents=True, exist_ok=True)
        return FileLock(out / ".lock").acquire(timeout=0)
    except Timeout:
        raise InputError(f"Another run is writing to {out}. Wait, or use another --out.") from None
    except OSError as error:
        raise InputError(f"Cannot write to {out}: {error.strerror}. Use another --out.") from None
