"""`pearl memory`: look into a memory, check it, and erase from it."""

import argparse
import math
import sys
from collections.abc import Callable
from dataclasses import asdict
from datetime import timedelta
from pathlib import Path
from typing import TYPE_CHECKING

from rich.filesize import decimal

from pearl_agent.cli import options
from pearl_agent.cli.names import concepts, forget, merge, rename, undo, upkeep
from pearl_agent.cli.output import confirmed, print_json, print_table, progress, say, tell
from pearl_agent.cli.strangers import strangers
from pearl_agent.cli.streams import drop, streams
from pearl_agent.errors import InputError
from pearl_agent.times import format_span, format_time, parse_age, parse_time

if TYPE_CHECKING:
    from pearl_agent.memory import ConceptView, Memory
    from pearl_agent.toolkit import Models
    from pearl_agent.types import Face, Vector

_INDEX = {
    "sound": "The search index is sound.",
    "rebuilt": "The search index was missing, damaged or not closed, and has been rebuilt.",
    "unsealed": "The search index is in use, or will be rebuilt; it was not checked.",
}


def add_parser(commands: options.Commands) -> None:
    parent = commands.add_parser("memory", help="inspect, check, change or erase a memory")
    actions = parent.add_subparsers(title="actions", metavar="ACTION", required=True)

    def action(run: Callable[[argparse.Namespace], int | None]) -> argparse.ArgumentParser:
        parser = actions.add_parser(run.__name__, help=run.__doc__, description=run.__doc__)
        options.add_json(parser)
        options.add_memory(parser)
        parser.set_defaults(run=run)
        return parser

    for run in (info, streams, clips, speech):
        action(run)
    for run in (concepts, strangers):
        action(run).add_argument("--out", metavar="DIR", type=Path)
    renaming = action(rename)
    for parser in (renaming, action(merge)):
        parser.add_argument("old", metavar="OLD")
        parser.add_argument("new", metavar="NEW")
    action(undo)
    saving = action(frame)
    saving.add_argument("time", metavar="T", type=parse_time)
    saving.add_argument("--out", metavar="FILE.jpg", type=Path, required=True)
    action(verify).add_argument(
        "--repair", action="store_true", help="drop clips that have lost a frame"
    )
    forgetting, pruning = action(forget), action(prune)
    forgetting.add_argument("name", metavar="NAME", nargs="+")
    forgetting.add_argument("--dry-run", action="store_true", help="only say what would be erased")
    pruning.add_argument("--older-than", metavar="AGE", help="such as 90m, 12h, 30d or 2w")
    dropping = action(drop)
    dropping.add_argument("name", metavar="STREAM", nargs="+")
    for parser in (renaming, forgetting, pruning, dropping):
        parser.add_argument("-y", "--yes", action="store_true", help="do not ask first")
    options.add_models(action(reindex))


def info(args: argparse.Namespace) -> None:
    """show what it holds"""
    with options.memory_from(args) as memory:
        held = memory.info()
        covered = {stream: memory.covered(stream) for stream in memory.streams()}
        heard = {stream: memory.view(stream, math.inf).listened() for stream in covered}
    if args.json:
        listed = [asdict(s) | {"covered": spans, "heard": heard[s]} for s, spans in covered.items()]
        print_json({"memory": str(memory.path), **asdict(held), "streams": listed})
        return
    rows = [
        ("Memory", f"{memory.path} (format {held.format}, {decimal(held.bytes)})"),
        ("Models", ", ".join(filter(None, [held.embedder, held.perceiver])) or "none yet"),
        ("Clips", f"{held.clips}" + f", {held.pending} not searchable yet" * bool(held.pending)),
        ("Concepts", str(held.concepts)),
        ("Utterances", str(held.utterances)),
        ("Turns", str(held.exchanges)),
    ]
    for stream, spans in covered.items():
        listened = f", {_length(heard[stream])} heard" if heard[stream] else ""
        rows.append(("Stream", f"{stream.name} ({_length(spans)} seen{listened})"))
    print_table((), rows)


def clips(args: argparse.Namespace) -> None:
    """list the clips of all its streams, or of --stream"""
    name = options.settings_from(args).stream
    with options.memory_from(args) as memory:
        stored = memory.clips(memory.stream(name) if name else None)
    if args.json:
        print_json([asdict(clip.evidence) for clip in stored])
        return
    for clip in stored:
        span = format_span(clip.start, clip.end)
        tell(f"{clip.stream}  {span:<11} {clip.end - clip.start:4.1f} s")


def speech(args: argparse.Namespace) -> None:
    """list what was said in all its streams, or in --stream"""
    name = options.settings_from(args).stream
    with options.memory_from(args) as memory:
        stored = memory.speech(memory.stream(name) if name else None)
    if args.json:
        print_json([asdict(said.evidence) | {"text": said.text} for said in stored])
        return
    tell(*(f"{s.stream}  {format_span(s.start, s.end):<11} {s.text}" for s in stored))
    if not stored:
        say("No speech has been heard.")


def frame(args: argparse.Namespace) -> None:
    """save the stored frame nearest a time"""
    import PIL.Image

    with options.memory_from(args) as memory:
        stream = memory.stream(options.settings_from(args).stream)
        nearest = memory.frame_near(stream, args.time)
    try:
        PIL.Image.fromarray(nearest.image).save(args.out.expanduser(), quality=95)
    except (OSError, ValueError, KeyError) as error:
        cause = getattr(error, "strerror", None) or "not a known kind of picture"
        raise InputError(
            f"Cannot write {args.out}: {cause}. Give --out a .jpg or .png in an existing folder."
        ) from None
    if args.json:
        print_json({"stream": stream.name, "time": nearest.time, "out": str(args.out)})
    else:
        tell(f"Saved {format_time(nearest.time)} of {stream.name} as {args.out}")


def verify(args: argparse.Namespace) -> int:
    """check catalogue, frames and index against each other"""
    try:
        memory = options.memory_from(args, write=True)
    except InputError:
        if args.repair:
            raise
        # Busy or read-only. Any other fault is raised again here.
        memory = options.memory_from(args)
    with memory:
        verdict = memory.verify(repair=args.repair)
    if args.json:
        print_json({"ok": not verdict.problems, **asdict(verdict)})
    else:
        if verdict.dropped:
            tell(f"Dropped {_count(verdict.dropped, 'clip')} that had lost a frame.")
        tell(*verdict.problems or ["The catalogue and the frames agree.", _INDEX[verdict.index]])
    return int(bool(verdict.problems))


def prune(args: argparse.Namespace) -> int:
    """erase old clips and their speech, by --older-than or --max-size; concepts stay"""
    settings = options.settings_from(args)
    age = settings.max_age.total_seconds() if settings.max_age else None
    age = age if args.older_than is None else parse_age(args.older_than)
    cap = settings.max_size
    which = [] if age is None else [f"over {timedelta(seconds=round(age))} old"]
    which += [] if cap is None else [f"beyond the newest {decimal(cap)}"]
    if not which:
        raise InputError("Say what to prune, such as --older-than 30d or --max-size 20GB.")
    with options.memory_from(args, write=True) as memory:
        if not confirmed(args, f"Erase the clips {' or '.join(which)} in {memory.path}?"):
            return 1
        erased = memory.prune(age, cap)
        upkeep(memory).finish()
        left = memory.info()
    if args.json:
        print_json({"erased": erased, "clips": left.clips, "bytes": left.bytes})
    else:
        tell(f"Erased {_count(erased, 'clip')}, leaving {left.clips} and {decimal(left.bytes)}.")
    return 0


def reindex(args: argparse.Namespace) -> None:
    """look at the stored frames again, with another embedder or face model"""
    from pearl_agent.agent.stream_graph import StreamContext, build_stream_graph
    from pearl_agent.toolkit import Models

    models = Models(options.settings_from(args))
    with options.memory_from(args, write=True) as memory:
        embedder, grounded = models.embedder, _rebind_perceiver(memory, models)
        memory.rebind(
            "embedder", embedder.info.name, lambda view: embedder.embed_text(view.description)
        )
        graph = build_stream_graph(grounded=grounded).compile(checkpointer=False)
        context = StreamContext(memory, models)
        waiting = memory.pending(sys.maxsize, looks=grounded)
        with progress("Reindexing", len(waiting)) as report:
            for done, clip in enumerate(waiting, 1):
                graph.invoke({"clip": clip}, context=context)
                report(done)
        upkeep(memory).finish()
    if args.json:
        print_json({"embedder": embedder.info.name, "clips": len(waiting)})
    else:
        tell(f"Embedded {_count(len(waiting), 'clip')} with {embedder.info.name}.")


def _rebind_perceiver(memory: "Memory", models: "Models") -> bool:
    """Say whether the grounded method has used this memory, and if so bring it up to date."""
    from pearl_agent.perception.perceiver import PERSON
    from pearl_agent.types import Box

    def describe(view: "ConceptView") -> "Vector":
        image = memory.view_frames(view)[-1].image
        return models.perceiver.subject_at(image, view.box or Box(0, 0, 1, 1)).features

    def find_face(view: "ConceptView") -> "Face | None":
        if not view.box or view.label != PERSON:
            return None
        return models.perceiver.face(memory.view_frames(view)[-1].image, view.box)

    bound = memory.info().perceiver
    if bound and bound != models.perceiver.name:
        memory.rebind("perceiver", models.perceiver.name, describe)
    if bound:
        memory.find_faces(find_face)
    return bound is not None


def _length(spans: list[tuple[float, float]]) -> str:
    return format_time(sum(end - start for start, end in spans))


def _count(number: int, noun: str) -> str:
    return f"{number} {noun}{'s' * (number != 1)}"
