"""`pearl doctor`: what this machine has, and what the configured models really do."""

import argparse
import re
import shutil
from collections.abc import Callable, Iterator
from dataclasses import asdict, replace
from functools import partial
from typing import TYPE_CHECKING

from rich.filesize import decimal

from pearl_agent.cli import options
from pearl_agent.cli.output import out, print_json
from pearl_agent.errors import InputError, PearlError
from pearl_agent.session.text import plain

if TYPE_CHECKING:
    from pearl_agent.config import Settings
    from pearl_agent.models.interface import Embedder, ToolCaller
    from pearl_agent.models.probes import Finding
    from pearl_agent.toolkit import Models

_STYLES = {"ok": "green", "limited": "yellow", "failed": "red"}
_LITTLE_DISK = 1e9


def add_parser(commands: options.Commands) -> None:
    parser = commands.add_parser("doctor", help="check the devices, the memory and the models")
    options.add_json(parser)
    options.add_memory(parser)
    options.add_models(parser)
    parser.add_argument("--max-frames", metavar="N", help="frames in the prompt sent to a server")
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> int:
    findings = []
    for check, found in _examine(options.settings_from(args)):
        finding = replace(found, detail=re.sub(r" Run `pearl doctor`[^.]*\.", "", found.detail))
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

    loaded = _attempt(lambda: _describe_model(models.embedder))
    yield "embedder", loaded
    if loaded.status != "failed":
        yield "search", _attempt(partial(probes.probe_embedder, models.embedder))
    if settings.method == "grounded":
        yield "perceiver", _attempt(lambda: probes.probe_perceiver(models.perceiver.subject_at))
        yield "faces", _attempt(partial(_examine_faces, settings.face_model))
    yield "memory", _attempt(partial(_examine_memory, settings, models))

    loaded = _attempt(lambda: _describe_model(models.vlm))
    yield "vlm", loaded
    if loaded.status != "failed":
        yield from _examine_vlm(settings, models)
    if settings.reader or settings.reader_url:
        yield "reader", _attempt(lambda: _examine_tools(settings, models.reader or models.vlm))


def _examine_vlm(settings: "Settings", models: "Models") -> Iterator[tuple[str, "Finding"]]:
    from pearl_agent.models import probes
    from pearl_agent.models.server import probes as server_probes
    from pearl_agent.models.server.vlm import ServerVlm

    vlm = models.vlm
    if isinstance(vlm, ServerVlm):
        first = _attempt(partial(server_probes.probe_thinking, vlm))
        yield "thinking", first
        if first.status == "failed":
            return
        pictures = probes.probe_pictures(vlm, vlm.kind.for_images)
        yield "images", pictures
        if pictures.status != "failed":
            yield "frames", _attempt(partial(server_probes.probe_frames, vlm, models.max_frames))
        yield "context", _attempt(partial(server_probes.probe_context, vlm))
    else:
        yield "images", probes.probe_pictures(vlm)
        yield "context", probes.probe_context(vlm)
    yield "tools", _examine_tools(settings, vlm)
    yield "scores", _attempt(partial(probes.probe_scores, vlm))


def _examine_tools(settings: "Settings", model: "ToolCaller") -> "Finding":
    from pearl_agent.agent.narrowing import shortened
    from pearl_agent.methods import method_named
    from pearl_agent.models.probes import probe_tools
    from pearl_agent.models.server.vlm import ServerVlm

    tools = shortened(method_named(settings.method, settings).all_tools(()))
    return probe_tools(model, tools, model.kind.for_tools if isinstance(model, ServerVlm) else None)


def _examine_faces(name: str | None) -> "Finding":
    from pearl_agent.models.loading import load_faces
    from pearl_agent.models.probes import probe_faces

    faces = load_faces(name)
    return probe_faces(faces, is_off=bool(name) and faces is None)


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


def _describe_model(model: "Embedder | ToolCaller") -> "Finding":
    from pearl_agent.models.probes import Finding
    from pearl_agent.models.server.vlm import ServerVlm

    info = model.info
    revision = f" at {info.revision[:8]}" if info.revision else ""
    place = model.kind.name if isinstance(model, ServerVlm) else info.device
    return Finding("ok", f"{info.name}{revision} on {place}")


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
