"""`pearl memory concepts`, `rename`, `merge`, `undo` and `forget`. None of them loads a model."""

import argparse
import math
import sys
from dataclasses import asdict
from typing import TYPE_CHECKING

from rich.prompt import Confirm
from rich.table import Table

from pearl_agent.cli import options
from pearl_agent.cli.output import confirmed, err, out, print_json, say, tell
from pearl_agent.cli.strangers import last_seen, save_picture
from pearl_agent.errors import InputError
from pearl_agent.names import checked_name
from pearl_agent.session.text import plain

if TYPE_CHECKING:
    from pearl_agent.lookup.roster import Entry
    from pearl_agent.memory import Concept, Memory
    from pearl_agent.recognition.upkeep import Upkeep


def concepts(args: argparse.Namespace) -> None:
    """list the names with their last sightings, and save their pictures with --out"""
    from pearl_agent.lookup.roster import roster
    from pearl_agent.memory.moment import Moment
    from pearl_agent.recognition.impressions import Impressions
    from pearl_agent.recognition.looks import Looks
    from pearl_agent.recognition.sight import Sight

    name = options.settings_from(args).stream
    with options.memory_from(args) as memory:
        entries = []
        if name or memory.streams():
            view = memory.view(memory.stream(name), math.inf) if name else memory.everything()
            entries = roster(Sight(Looks(Moment(view), memory, None, Impressions())))
        saved = [
            args.out and save_picture(memory.picture(each.concept), args.out, f"name-{number}")
            for number, each in enumerate(entries, 1)
        ]
        if args.json:
            files = [{"picture": path} if path else {} for path in saved]
            print_json([each.to_json() | file for each, file in zip(entries, files, strict=True)])
        elif entries:
            out.print(_table(memory, entries, saved))
        else:
            say("Nothing has been named yet.")


def rename(args: argparse.Namespace) -> int:
    """change a name; if the new one is in use, it asks before it merges the two"""
    with options.memory_from(args, write=True) as memory:
        old, new = memory.concept(args.old), checked_name(args.new)
        taken = memory.other_called(new, old)
        if taken and taken.kind == old.kind and not _may_merge(args, old.name, taken.name):
            say("Nothing was changed.")
            return 1
        _rename(args, memory, old, new)
    return 0


def merge(args: argparse.Namespace) -> None:
    """make two names one, which is called NEW"""
    with options.memory_from(args, write=True) as memory:
        old, new = memory.concept(args.old), memory.concept(args.new)
        if old.name == new.name:
            raise InputError(f"Both are {old.name}. Give two names.")
        _rename(args, memory, old, new.name)


def undo(args: argparse.Namespace) -> None:
    """take back the last naming, correction, rename or merge"""
    from pearl_agent.english.changes import undone

    with options.memory_from(args, write=True) as memory:
        steps = upkeep(memory).undo()
    if args.json:
        print_json({"undone": [step._asdict() for step in steps], "message": undone(steps)})
    else:
        tell(undone(steps))


def forget(args: argparse.Namespace) -> int:
    """erase a name, its views and sightings, and the turns and speech that mention it"""
    from pearl_agent.english.changes import forgotten, to_be_forgotten

    name = " ".join(args.name)
    with options.memory_from(args, write=True) as memory:
        chores = upkeep(memory)
        going = chores.foresee_forgetting(name)
        say(to_be_forgotten(going, name), style="yellow")
        if args.dry_run:
            gone = going
        elif confirmed(args, f"Forget {going.name} in {memory.path}?"):
            gone = chores.forget(name)
        else:
            return 1
    if args.json:
        print_json(asdict(gone))
    if not args.dry_run:
        (say if args.json else tell)(forgotten(gone))
    return 0


def upkeep(memory: "Memory") -> "Upkeep":
    from pearl_agent.recognition.impressions import Impressions
    from pearl_agent.recognition.upkeep import Upkeep

    return Upkeep(memory, Impressions())


def _may_merge(args: argparse.Namespace, old: str, new: str) -> bool:
    if args.yes:
        return True
    if not sys.stdin.isatty():
        raise InputError(f"{new} is a name already. To make the two one, use `pearl memory merge`.")
    try:
        question = plain(f"{new} is a name already. Merge {old} into it?")
        return Confirm.ask(question, console=err, default=False)
    except EOFError:
        return False


def _rename(args: argparse.Namespace, memory: "Memory", old: "Concept", new: str) -> None:
    from pearl_agent.english.changes import renamed

    is_merge = bool(memory.other_called(new, old))
    memory.rename(memory.stream(), math.inf, old.name, new)
    message = renamed(old.name, new := memory.concept(new).name, is_merge=is_merge)
    if args.json:
        print_json({"old": old.name, "new": new, "merged": is_merge, "message": message})
    else:
        tell(message)


def _table(memory: "Memory", entries: "list[Entry]", saved: list[str | None]) -> Table:
    """With small pictures, where the terminal has the colours for them."""
    from pearl_agent.ui.lines import thumbnail

    has_colours = out.color_system in {"256", "truecolor"} and not out.no_color
    header = ["Name", "Kind", "Views", "Last seen", "Description", *["Picture"] * any(saved)]
    table = Table(box=None, pad_edge=False, padding=(0, 1, int(has_colours), 1))
    for title in [""] * has_colours + header:
        table.add_column(title, overflow="fold", no_wrap=not title)
    for (concept, last), file in zip(entries, saved, strict=True):
        was = f" (was {', '.join(concept.was)})" if concept.was else ""
        cells = [concept.name + was, concept.kind, len(concept.views), last_seen(memory, last)]
        cells += [concept.description, *[file] * any(saved)]
        pictures = [thumbnail(memory.picture(concept))] if has_colours else []
        table.add_row(*pictures, *(plain(str(cell)) for cell in cells))
    return table
