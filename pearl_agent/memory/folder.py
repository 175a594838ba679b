"""A memory's folder: who may read it, and the one process that may write to it."""

import errno
import os
import socket
import sqlite3
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from pearl_agent.errors import InputError, PearlError
from pearl_agent.memory.damage import find_damage

CATALOGUE = "catalogue.sqlite3"
_LOCK = "writer.lock"
_HOLDER = "writer.txt"
_LEFT_BY_SYSTEMS = {".DS_Store", "Thumbs.db", "desktop.ini", "lost+found"}


class MemoryBusy(InputError):
    """Another process is writing to the memory."""


@contextmanager
def explaining_faults(folder: Path) -> Iterator[None]:
    """Turn a failure of the disk into one line with its remedy. Bugs of ours pass through."""
    try:
        yield
    except OSError as error:
        if error.errno in (errno.EACCES, errno.EPERM, errno.EROFS):
            raise _read_only(folder) from error
        raise _disk_fault(folder, error.strerror or str(error)) from error
    except sqlite3.DatabaseError as error:
        match getattr(error, "sqlite_errorcode", 0) & 0xFF:
            case sqlite3.SQLITE_READONLY | sqlite3.SQLITE_CANTOPEN | sqlite3.SQLITE_PERM:
                raise _read_only(folder) from error
            case sqlite3.SQLITE_FULL | sqlite3.SQLITE_IOERR:
                raise _disk_fault(folder, str(error)) from error
            case sqlite3.SQLITE_BUSY:
                raise PearlError(
                    f"Another program has {folder / CATALOGUE} locked. Close it and try again."
                ) from error
            case sqlite3.SQLITE_CORRUPT | sqlite3.SQLITE_NOTADB:
                raise damaged(folder, str(error)) from error
        raise


def damaged(folder: Path, cause: str) -> InputError:
    return InputError(
        f"The memory in {folder} is damaged: {CATALOGUE} cannot be used ({cause}). "
        "Restore the folder from a copy, or choose another with --memory."
    )


def _read_only(folder: Path) -> InputError:
    return InputError(
        f"The memory folder {folder} is read-only or belongs to someone else. "
        "Change its permissions, or choose another with --memory."
    )


def _disk_fault(folder: Path, cause: str) -> PearlError:
    return PearlError(
        f"The disk failed under the memory in {folder} ({cause}). What was stored is safe; "
        "if the disk is full, free some space and try again."
    )


def prepare(folder: Path, *, create: bool) -> None:
    """Make sure that `folder` is a memory, or may become one. A damaged one is not touched."""
    if cause := find_damage(folder / CATALOGUE):
        raise damaged(folder, cause)
    if (folder / CATALOGUE).is_file():
        return
    if not create:
        raise InputError(
            f"There is no memory in {folder}. Make one with `pearl index` or `pearl chat`, "
            "or name another folder with --memory."
        )
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    except (FileExistsError, NotADirectoryError):
        raise InputError(f"{folder} is not a folder. Give --memory a folder.") from None
    found = {entry.name for entry in folder.iterdir()} - _LEFT_BY_SYSTEMS - {_LOCK, _HOLDER}
    if found and CATALOGUE not in found:
        raise InputError(
            f"{folder} holds other files and is not a memory. Give --memory a new or empty folder."
        )


@contextmanager
def writing(folder: Path) -> Iterator[None]:
    """Be the folder's only writer. The system releases the lock if the process dies."""
    lock = FileLock(folder / _LOCK, timeout=0, mode=0o600, thread_local=False)
    try:
        lock.acquire()
    except Timeout:
        holder = ""
        with suppress(OSError):
            holder = (folder / _HOLDER).read_text(encoding="utf-8", errors="replace")
        raise MemoryBusy(
            f"The memory in {folder} is being written by {holder or 'another process'}. "
            "Stop that first, or choose another folder with --memory."
        ) from None
    try:
        # Neither is worth refusing the folder for; some file systems have no permissions.
        with suppress(OSError):
            folder.chmod(folder.stat().st_mode & 0o700)
        with suppress(OSError):
            (folder / _HOLDER).write_text(_this_process(), encoding="utf-8", errors="replace")
        yield
    finally:
        with suppress(OSError):
            (folder / _HOLDER).unlink()
        lock.release()


def _this_process() -> str:
    # Later arguments may hold a password, or a name that is being forgotten.
    command = " ".join([Path(sys.argv[0]).name, *filter(str.isalpha, sys.argv[1:2])])
    since = time.strftime("%Y-%m-%d %H:%M")
    return f"`{command}` (process {os.getpid()} on {socket.gethostname()}, since {since})"


def folder_size(folder: Path) -> int:
    """Bytes in the files under `folder`, which may be changing meanwhile."""
    total = 0
    for parent, _, names in os.walk(folder):
        for name in names:
            with suppress(FileNotFoundError):
                total += Path(parent, name).stat().st_size
    return total
