"""`pearl memory strangers`: those who have been seen but not named."""

import argparse
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

from pearl_agent.cli import options
from pearl_agent.cli.output import print_json, print_table, say
from pearl_agent.errors import InputError

if TYPE_CHECKING:
    from pearl_agent.recognition.strangers import Stranger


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
                visits, saved = each.visits, args.out and _save(each, args.out.expanduser())
                listed.append(
                    {"name": each.name, "visits": [*map(asdict, visits)], "picture": saved}
                )
                last = Moment(memory.view(memory.stream(visits[-1].stream), visits[-1].end))
                when = f"{last.cite(visits[-1])} in {visits[-1].stream}"
                rows.append((each.name, len(visits), when, saved or ""))
    if args.json:
        print_json(listed)
    elif rows:
        print_table(("Name", "Visits", "Last seen", "Picture" * bool(args.out)), rows)
    else:
        say("No stranger has been seen.")


def _save(stranger: "Stranger", folder: Path) -> str | None:
    from pearl_agent.video.pictures import encode_jpeg

    if not (picture := next(stranger.pictures(), None)):
        return None
    path = folder / f"stranger-{stranger.number}.jpg"
    crop = picture.subject.box.grown(0.1).crop(picture.still.frame().image)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        path.write_bytes(encode_jpeg(crop))
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}. Give --out a folder.") from None
    return str(path)
