"""Saying so when a command is given a setting that its method never reads."""

import argparse
from collections.abc import Collection
from typing import TYPE_CHECKING

from pearl_agent.cli.output import say

if TYPE_CHECKING:
    from pearl_agent.config import Settings

_READER = ("reader", "reader_url")
_UNUSED = {
    "grounded": ("neighbours",),
    "paper": ("cooldown", "face_model", "speech_model", "subtitles", "notify"),
}


def unused_by(method: str, settings: "Settings") -> set[str]:
    # The paper's route takes any message, so it leaves none to a reader unless told to.
    has_reader = settings.planner == "model" or (settings.planner, method) == ("auto", "grounded")
    return {*_UNUSED[method], *(() if has_reader else _READER)}


def warn_of_unused(args: argparse.Namespace, settings: "Settings") -> None:
    """For a command with one method. `pearl eval --rows` has as many as it has rows."""
    if "method" in args and not getattr(args, "rows", None):
        why = f"--method {settings.method}" + " --planner fixed" * (settings.planner == "fixed")
        warn(args, settings, unused_by(settings.method, settings), why)


def warn(args: argparse.Namespace, settings: "Settings", names: Collection[str], why: str) -> None:
    """Of those that are set, by whatever means, and that this command has a flag for."""
    for name in sorted(settings.model_fields_set & {*names} & {*vars(args)}):
        say(f"warning: --{name.replace('_', '-')} has no effect with {why}.", style="yellow")
