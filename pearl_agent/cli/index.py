"""`pearl index`: remember a video without chatting."""

import argparse
import math
import time

from pearl_agent.cli import options
from pearl_agent.cli.output import out, print_json, progress, say
from pearl_agent.session.text import plain
from pearl_agent.times import format_time


def add_parser(commands: options.Commands) -> None:
    parser = commands.add_parser("index", help="remember a video without chatting; resumes")
    parser.add_argument("source", metavar="SOURCE", help="a video file, camera number or URL")
    options.add_json(parser)
    options.add_all(parser)
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> None:
    try:
        _index(args)
    except KeyboardInterrupt:
        say("Stopped. Nothing that was remembered is lost. Run the same command to go on.", "")
        raise


def _index(args: argparse.Namespace) -> None:
    from pearl_agent.assistant import Assistant
    from pearl_agent.session.script import play

    settings = options.settings_from(args)
    with Assistant(args.source, settings=settings, load="indexing") as assistant:
        began, memory, stream = time.perf_counter(), assistant.memory, assistant.stream
        assert assistant.source
        with progress(f"Indexing {stream.name}", assistant.source.duration) as report:
            if not assistant.source.live and (covered := memory.covered(stream)):
                assistant.advance(covered[-1][1])
            play(assistant, math.inf, report)
            assistant.flush()
        clips = memory.clips(stream)
    duration = round(sum(clip.end - clip.start for clip in clips), 3)
    if args.json:
        result = {"memory": str(memory.path), "stream": stream.name, "clips": len(clips)}
        print_json(
            result | {"duration": duration, "seconds": round(time.perf_counter() - began, 3)}
        )
    else:
        summary = f"{stream.name}: {len(clips)} clips, {format_time(duration)}, in {memory.path}"
        out.print(plain(summary), soft_wrap=True)
