"""Telling that a catalogue is lost or ruined, without changing a byte of its folder.

An ordinary connection would not do: it takes an empty file for a new database, deletes the log
beside one, and folds a log into a ruined file when it closes.
"""

import sqlite3
from contextlib import closing
from pathlib import Path

APPLICATION_ID = int.from_bytes(b"PERL")

_ALONE = "immutable=1"
_LEAST_PAGE = 512
_READ_WHOLE = 32_000_000
"""Bytes. Damage inside a larger catalogue is found when it is reached, or by `verify`."""


def find_damage(file: Path) -> str | None:
    """What is wrong with it. A first start that stored nothing is no damage, however it ended."""
    folder, log = file.parent, file.with_name(f"{file.name}-wal")
    was_used = any(folder.glob("frames/??/*.jpg")) or any(folder.glob("index/chroma.sqlite3"))
    has_log = _size(log) > 0  # Asked first, since a new catalogue is written before its log.
    if (size := _size(file)) < _LEAST_PAGE:
        cause = "it is cut short" if size else "it is empty" if file.is_file() else "it is missing"
        return cause if was_used or has_log else None
    if not _examine(file, _ALONE, was_used, whole=size <= _READ_WHOLE):
        return None
    # The file alone may lag behind its log, or a writer may have been halfway through it.
    if not _size(log):
        return _examine(file, _ALONE, was_used, whole=True)
    is_shared = file.with_name(f"{file.name}-shm").exists()
    return _examine(file, f"mode=ro&readonly_shm={is_shared:d}", was_used, whole=True)


def _examine(file: Path, how: str, was_used: bool, *, whole: bool) -> str | None:
    # Through SQLite, because closing the file ourselves would drop this process's locks on it.
    with closing(sqlite3.connect(f"{file.absolute().as_uri()}?{how}", uri=True)) as database:
        try:
            database.execute("SELECT count(*) FROM sqlite_master").fetchone()
            owner, version, page = (
                database.execute(f"PRAGMA {name}").fetchone()[0]
                for name in ("application_id", "user_version", "page_size")
            )
            if _size(file) % page and how == _ALONE:  # A log may hold the rest of the page.
                return "it is cut short"
            if owner != APPLICATION_ID or not version:
                return "it is blank, or another program's" if was_used else None
            if whole and database.execute("PRAGMA quick_check(1)").fetchone()[0] != "ok":
                return "parts of it are lost or overwritten"
        except UnicodeDecodeError:  # SQLite's complaint quotes what it could not read.
            return "parts of it are overwritten"
        except sqlite3.DatabaseError as error:
            code = getattr(error, "sqlite_errorcode", sqlite3.SQLITE_ERROR) & 0xFF
            if code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR):
                return "it is cut short or overwritten"
            # Anything else is no sign of damage, and opening it in earnest will explain it.
    return None


def _size(file: Path) -> int:
    try:
        return file.stat().st_size if file.is_file() else 0
    except FileNotFoundError:
        return 0
