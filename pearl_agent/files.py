"""The files that users hand over, read up to a limit. A pipe or a device counts as a file."""

import io
import json
import re
from pathlib import Path
from typing import Any, NamedTuple

from pearl_agent.errors import InputError


class Limit(NamedTuple):
    kind: str
    megabytes: int


SCRIPT = Limit("a script", 10)
SETTINGS = Limit("a file of settings", 1)
TOKEN = Limit("the service's token", 1)
PROMPT = Limit("a prompt template", 1)
TOOLS = Limit("a file of tools", 1)
SUBTITLES = Limit("a file of subtitles", 50)
MODEL_SETTINGS = Limit("a model's settings", 50)
BENCHMARK = Limit("a file of annotations or results", 100)
LOG = Limit("a video's log", 100)

_CONTROLS = re.compile(r"\x1b\[[\d;]*m|[\x00-\x08\x0e-\x1f\x7f\ufeff]")


def read_bytes(path: Path, limit: Limit) -> bytes:
    most, data = limit.megabytes * 10**6, io.BytesIO()
    try:
        with path.open("rb") as file:
            # A pipe or a device has no size to ask for.
            while data.tell() <= most and (piece := file.read(1 << 20)):
                data.write(piece)
    except FileNotFoundError:
        raise InputError(f"{path} does not exist. Check the path.") from None
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}. Check the path.") from None
    if data.tell() > most:
        raise InputError(
            f"{path} is over {limit.megabytes} MB, too large for {limit.kind}. "
            "Check that it is the right file."
        )
    return data.getvalue()


def read_text(path: Path, limit: Limit) -> str:
    try:
        return io.TextIOWrapper(io.BytesIO(read_bytes(path, limit)), "utf-8-sig").read()
    except UnicodeDecodeError:
        raise InputError(
            f"{path} is not UTF-8 text, as {limit.kind} must be. Save it as UTF-8."
        ) from None


def without_controls(text: str) -> str:
    """Less what does not show in an editor: a terminal's colours, padding, the marks of joins."""
    return _CONTROLS.sub("", text)


def read_json(path: Path, limit: Limit) -> Any:
    try:
        return json.loads(read_text(path, limit), strict=False)
    except json.JSONDecodeError as error:
        raise InputError(f"{path} is not JSON: {error}. Correct it there.") from None
    except (RecursionError, ValueError) as error:
        raise outsize(path, error) from None


def outsize(path: Path, error: BaseException) -> InputError:
    """For what Python's parsers raise, in place of their own errors, on values past all reason."""
    cause = "is nested too deeply" if isinstance(error, RecursionError) else "has too long a number"
    return InputError(f"{path} {cause} to be read. Check that it is the right file.")
