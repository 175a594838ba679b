"""`pearl doctor`: what this machine has, and what the configured models really do."""

import argparse
import shutil
from collections.abc import Callable, Iterator
from dataclasses import asdict
from functools import partial
from typing import TYPE_CHECKING

from rich.filesize import decimal

from pearl_agent.cli import options
from pearl_agent.cli.output import out, print_json
from pearl_agent.errors import InputError, PearlError
from pearl_agent.session.text import plain

if TYPE_CHECKING:
    from pearl_agent.config import Settings
    from pearl_agent.models.interface import ModelInfo
    from pearl_agent.models.probes import Finding
    from pearl_agent.toolkit import Models

_STYLES = {"ok": "green", "limited": "yellow", "failed": "red"}
_LITTLE_DISK = 1e9


def add_parser(commands: options.Commands) -> None:
    parser = commands.add_parser("doctor", help="check the devices, the memory and the models")
    options.add_json(parser)
    options.add_memory(parser)
    options.add_models(parser)
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> int:
    findings = []
    for check, finding in _examine(options.settings_from(args)):
        findings.append({"check": check, **asdict(finding)})
        if not args.json:
            status = plain(f"{finding.status:<8}", _STYLES[finding.status])
            out.print(status + plain(f"{check:<10}{finding.detail}"), soft_wrap=True)
            if finding.fix:
                out.print(plain(f"{'':<18}{finding.fix}"), soft_wrap=True)
    is_well = all(finding["status"] != "failed" for finding in findings)
    if args.json:
        print_json({"ok": is_well, "checks": findings})
    return int(not is_well)


def _examine(settings: "Settings") -> Iterator[tuple[str, "Finding"]]:
    from pearl_agent.models import probes
    from pearl_agent.toolkit import Models

    models = Models(settings)
    profile = models.profile
    yield from (("device", probes.Finding("ok", device)) for device in _describe_devices())
    summary = f"{profile.name} on {profile.device}, up to {models.max_frames} frames in a prompt"
    yield "profile", probes.Finding("ok", summary)

    loaded = _attempt(lambda: _describe_model(models.embedder.info))
    yield "embedder", loaded
    if loaded.status != "failed":
        yield "search", _attempt(partial(probes.probe_embedder, models.embedder))
    if settings.method == "grounded":
        yield "perceiver", _attempt(lambda: probes.probe_perceiver(models.perceiver.subject_at))
    yield "memory", _attempt(partial(_examine_memory, settings, models))

    loaded = _attempt(lambda: _describe_model(models.vlm.info))
    yield "vlm", loaded
    if loaded.status != "failed":
        yield "images", _attempt(partial(probes.probe_pictures, models.vlm))
        yield "context", _attempt(partial(probes.probe_context, models.vlm))
        yield "tools", _attempt(partial(probes.probe_tools, models.vlm))
        yield "scores", _attempt(partial(probes.probe_scores, models.vlm))
    if settings.reader or settings.reader_url:
        yield "reader", _attempt(lambda: probes.probe_tools(models.reader or models.vlm))


def _attempt(check: Callable[[], "Finding"]) -> "Finding":
    from pearl_agent.models.probes import Finding

    try:
        return check()
    except PearlError as error:
        return Finding("failed", str(error))  # Its message ends in the remedy.


def _describe_devices() -> Iterator[str]:
    from pearl_agent.models.device import describe_device, free_bytes, list_devices

    for device in list_devices():
        free = free_bytes(device)
        yield describe_device(device) + ("" if free is None else f", {decimal(free)} free")


def _describe_model(info: "ModelInfo") -> "Finding":
    from pearl_agent.models.probes import Finding

    revision = f" at {info.revision[:8]}" if info.revision else ""
    return Finding("ok", f"{info.name}{revision} on {info.device}")


def _examine_memory(settings: "Settings", models: "Models") -> "Finding":
    from pearl_agent.config import latest_memory
    from pearl_agent.memory import Memory
    from pearl_agent.models.probes import Finding

    try:
        folder = settings.memory or latest_memory()
    except InputError:
        return Finding("ok", "none yet")
    with Memory(folder, write=False) as memory:
        for role, name in models.vector_spaces().items():
            memory.bind(role, name)
        held = memory.info()
    free = shutil.disk_usage(folder).free
    detail = f"{folder}: {held.clips} clips in {decimal(held.bytes)}, {decimal(free)} of disk free"
    if free < _LITTLE_DISK:
        return Finding("limited", detail, "Free some disk, or run `pearl memory prune`.")
    return Finding("ok", detail)
