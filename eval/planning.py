"""Record what a run is to do, and refuse to resume it as something else."""

from collections.abc import Sequence
from typing import Any

from pearl_agent.config import Settings
from pearl_agent.errors import InputError
from pearl_agent.eval.dataset import Video
from pearl_agent.eval.log import Plan, Planned, RunFolder
from pearl_agent.eval.orders import Scoring

_INCIDENTAL = {"memory", "stream", "method", "device", "embedder_device", "trust_remote_code"}
_SECRET = ("_url", "_key", "streams", "notify", "token")


def outcome_settings(settings: Settings) -> dict[str, Any]:
    """The settings that bear on answers. Addresses and keys can be secret, and are left out."""
    return {
        name: value
        for name, value in settings.model_dump(mode="json").items()
        if name not in _INCIDENTAL and not name.endswith(_SECRET)
    }


def extend_plan(
    folder: RunFolder,
    settings: dict[str, Any],
    videos: Sequence[Video],
    rows: Sequence[str],
    scoring: Scoring,
) -> Plan:
    """The folder's plan with these videos and rows added."""
    planned = {
        video.name: Planned(annotations=video.annotations, fingerprint=video.fingerprint)
        for video in videos
    }
    plan = Plan(settings=settings, videos=planned, rows=list(rows), scoring=scoring)
    if not any(folder.path.glob("log/*.jsonl")):
        # Nothing was asked yet, as after a mistyped model name, so nothing binds this run.
        return plan
    earlier = folder.read_plan()
    for name in sorted(settings.keys() & earlier.settings.keys()):
        if settings[name] != earlier.settings[name]:
            raise InputError(
                f"{folder.path} was begun with {name} = {earlier.settings[name]!r}, not "
                f"{settings[name]!r}. Use the same settings, or another --out."
            )
    for name in sorted(planned.keys() & earlier.videos.keys()):
        if planned[name].fingerprint != earlier.videos[name].fingerprint:
            raise InputError(
                f"{folder.path} was begun with other questions or definitions for {name}. "
                "Use the same annotations, or another --out."
            )
    plan.videos = earlier.videos | planned
    plan.rows = list(dict.fromkeys([*earlier.rows, *rows]))
    return plan
