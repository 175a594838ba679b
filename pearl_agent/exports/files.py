"""Naming files, and putting them in a folder whole, all or none, and over no other."""

import itertools
import os
import re
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from datetime import datetime
from pathlib import Path
from tempfile import TemporaryDirectory

from pearl_agent.errors import InputError, PearlError
from pearl_agent.memory import Stream
from pearl_agent.memory.downloads import Draft
from pearl_agent.times import format_time

_WORD_BYTES = 60


def file_stem(*words: str) -> str:
    """Names and times as a file's name on any system. No word can lead out of the folder."""
    safe = (re.sub(r"""[\s\x00-\x1f\x7f/\\:*?"'<>|&;$`.()=@+%#-]+""", "-", word) for word in words)
    cut = (word.encode(errors="ignore")[:_WORD_BYTES].decode(errors="ignore") for word in safe)
    return "_".join(filter(None, (word.strip("-") for word in cut)))


def times_in_a_name(stream: Stream, *times: float) -> list[str]:
    if stream.epoch is None:
        return [*map(format_time, times)]
    moments = [datetime.fromtimestamp(stream.epoch + time) for time in times]
    return [f"{moments[0]:%Y-%m-%d}", *(f"{moment:%H-%M-%S}" for moment in moments)]


def path_of(typed: str | Path) -> Path:
    """A new file, or a folder, that the user has named. It is checked before any work is done."""
    if "\0" in str(typed):
        raise InputError("A file's name cannot have a null character. Save under another name.")
    try:
        path = Path(os.path.expanduser(typed)).absolute()  # noqa: PTH111 (`~x.mp4` is a file)
    except OSError:
        raise InputError("The working folder is gone. Give a whole path.") from None
    is_a_folder = os.path.isdir(path)  # noqa: PTH112 (never raises)
    folder = path if is_a_folder or str(typed).endswith(("/", os.sep)) else path.parent
    if not os.path.isdir(folder):  # noqa: PTH112
        raise InputError(f"There is no folder {folder}. Make it, or save somewhere else.")
    if folder != path and os.path.lexists(path):
        raise _taken(path)
    return path


def save(drafts: Sequence[Draft], folder: Path, *, may_number: bool) -> list[Path]:
    """With `may_number`, a name that is taken gets a number. Otherwise it is refused."""
    try:
        with TemporaryDirectory(prefix=".pearl-", dir=folder) as scratch, ExitStack() as undo:
            written = [Path(scratch, str(number)) for number in range(len(drafts))]
            for draft, path in zip(drafts, written, strict=True):
                draft.write(path)
            paths = []
            for draft, path in zip(drafts, written, strict=True):
                paths.append(_claimed(folder / draft.name, may_number))
                undo.callback(paths[-1].unlink)
                path.replace(paths[-1])
            undo.pop_all()
    except OSError as error:
        cause = error.strerror or error
        raise PearlError(f"Cannot save in {folder}: {cause}. Nothing was written.") from error
    return paths


def _claimed(wanted: Path, may_number: bool) -> Path:
    """An empty file that was not there before, so that it is ours to replace."""
    numbers = itertools.count(2) if may_number else ()
    for path in itertools.chain(
        [wanted], (wanted.with_stem(f"{wanted.stem}_{n}") for n in numbers)
    ):
        with suppress(FileExistsError):
            path.touch(exist_ok=False)
            return path
    raise _taken(wanted)


def _taken(path: Path) -> InputError:
    return InputError(f"{path} exists already. Save under another name.")
