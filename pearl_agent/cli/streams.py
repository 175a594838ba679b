"""`pearl memory streams` and `drop`."""

import argparse

from pearl_agent.cli import options
from pearl_agent.cli.output import confirmed, print_json, print_table, say, tell
from pearl_agent.times import format_time


def streams(args: argparse.Namespace) -> None:
    """list its videos and cameras, in the order in which they were first opened"""
    with options.memory_from(args) as memory:
        seen = {s: memory.seconds_seen(s) for s in memory.streams()}
    rows = [(s.name, s.epoch is not None, seen[s], s.location) for s in seen]
    if args.json:
        print_json(
            [dict(zip(("name", "live", "seconds", "location"), r, strict=True)) for r in rows]
        )
    elif rows:
        print_table(
            ("Stream", "Kind", "Seen", "From"),
            [(n, "camera" if live else "file", format_time(s), at) for n, live, s, at in rows],
        )
    else:
        say("It holds no stream yet.")


def drop(args: argparse.Namespace) -> int:
    """erase one stream, with its footage, speech and turns; the names stay"""
    from pearl_agent.english.dropping import dropped, to_be_dropped
    from pearl_agent.english.streams import stream_called

    with options.memory_from(args, write=True) as memory:
        stream = stream_called(" ".join(args.name), memory.streams())
        if not confirmed(args, to_be_dropped(memory.foresee_drop(stream))):
            return 1
        gone = memory.drop(stream)
    if args.json:
        print_json(gone._asdict())
    else:
        tell(dropped(gone))
    return 0
