"""`pearl memory strangers`: those who have been seen but not named."""

import argparse
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

from pearl_agent.cli import options
from pearl_agent.cli.output import print_json, print_table, say
from pearl_agent.errors import InputError

if TYPE_CHECKING:
    from pearl_agent.memory import Memory
    from pearl_agent.types import Evidence, Image


def strangers(args: argparse.Namespace) -> None:
    """list the strangers, and save their pictures with --out"""
    from pearl_agent.memory.moment import Moment
    from pearl_agent.recognition import strangers as unnamed
    from pearl_agent.recognition.impressions import Impressions
    from pearl_agent.recognition.looks import Looks
    from pearl_agent.recognition.sight import Sight

    listed, rows = [], []
    with options.memory_from(args) as memory:
        if memory.streams():
            sight = Sight(Looks(Moment(memory.everything()), memory, None, Impressions()))
            for each in unnamed.strangers(sight).values():
                visits, saved = each.visits, None
                if args.out and (portrait := each.portrait()) is not None:
                    saved = save_picture(portrait, args.out, f"stranger-{each.number}")
                listed.append(
                    {"name": each.name, "visits": [*map(asdict, visits)], "picture": saved}
                )
                rows.append((each.name, len(visits), last_seen(memory, visits[-1]), saved or ""))
    if args.json:
        print_json(listed)
    elif rows:
        print_table(("Name", "Visits", "Last seen", "Picture" * bool(args.out)), rows)
    else:
        say("No stranger has been seen.")


def last_seen(memory: "Memory", visit: "Evidence | None") -> str:
    from pearl_agent.memory.moment import Moment

    if not visit:
        return ""
    end = Moment(memory.view(memory.stream(visit.stream), visit.end))
    return f"{end.cite(visit)} in {visit.stream}"


def save_picture(image: "Image", folder: Path, stem: str) -> str:
    from pearl_agent.video.pictures import encode_jpeg

    path = folder.expanduser() / f"{stem}.jpg"
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(encode_jpeg(image))
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}. Give --out a folder.") from None
    return str(path)
