"""The SQLite file that is the truth about a memory, and its format versions."""

import os
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import resources
from pathlib import Path
from typing import Any

import numpy as np

from pearl_agent.errors import InputError
from pearl_agent.memory.damage import APPLICATION_ID
from pearl_agent.memory.folder import CATALOGUE, explaining_faults
from pearl_agent.memory.records import Matrix
from pearl_agent.types import Vector

FORMAT = 2
"""The newest format that this version reads and the one it writes: see `format_N.sql`."""

_PAGE = 4096


class Catalogue:
    """One connection, shared by all threads. Values reach SQL only as named parameters."""

    def __init__(self, folder: Path, *, write: bool) -> None:
        self.folder = folder
        self.writable = write
        self.lock = threading.RLock()
        """Read no `cached_property` while holding it: in Python 3.11 each has a lock of its own."""
        with explaining_faults(folder):
            self._db = sqlite3.connect(
                self._address(), uri=True, timeout=30, isolation_level=None, check_same_thread=False
            )
            try:
                self._set_up()
            except BaseException:
                self._db.close()
                raise

    def _address(self) -> str:
        file = self.folder.absolute() / CATALOGUE
        if self.writable:
            return file.as_uri()
        effective = os.access in os.supports_effective_ids
        may_write = os.access(self.folder, os.W_OK, effective_ids=effective)
        if may_write or file.with_name(f"{CATALOGUE}-wal").exists():
            return f"{file.as_uri()}?mode=rw"
        # SQLite cannot make its shared-memory file here, and without a log nobody is writing.
        return f"{file.as_uri()}?immutable=1"

    def _set_up(self) -> None:
        self._db.row_factory = sqlite3.Row
        version = self.value("PRAGMA user_version")
        in_use = version or self.value("SELECT count(*) FROM sqlite_master")
        if in_use and self.value("PRAGMA application_id") != APPLICATION_ID:
            raise InputError(f"{self.folder} is not a memory. Give --memory a new or empty folder.")
        if version > FORMAT:
            raise InputError(
                f"The memory in {self.folder} has format {version}, and this version of PEARL "
                f"Agent reads up to {FORMAT}. Upgrade pearl-agent."
            )
        self.format: int = FORMAT if self.writable else version
        """A reader takes an older one as it is."""
        if not self.writable:
            if not version:
                raise InputError(
                    f"The memory in {self.folder} is unfinished. "
                    "Open it once with `pearl index` or `pearl chat`."
                )
            self._db.execute("PRAGMA query_only = ON")
            return
        if not version:
            self._db.executescript("PRAGMA auto_vacuum = FULL; PRAGMA journal_mode = WAL")
        self._db.executescript(
            "PRAGMA synchronous = FULL; PRAGMA secure_delete = ON; PRAGMA foreign_keys = ON"
        )
        for number in range(version + 1, FORMAT + 1):
            script = resources.files("pearl_agent.memory") / f"format_{number}.sql"
            self._db.executescript(
                f"BEGIN; {script.read_text(encoding='utf-8')}; PRAGMA user_version = {number};"
                f"PRAGMA application_id = {APPLICATION_ID}; COMMIT"
            )
        if not version:  # So that the file is known for a catalogue without its log.
            self.rows("PRAGMA wal_checkpoint(PASSIVE)")

    def rows(self, sql: str, /, **values: Any) -> list[sqlite3.Row]:
        """Run one statement."""
        with self.lock, explaining_faults(self.folder):
            return self._db.execute(sql, {k: _storable(v) for k, v in values.items()}).fetchall()

    def tuples(self, sql: str, /, **values: Any) -> list[Any]:
        """`rows`, for when there are very many."""
        with self.lock, explaining_faults(self.folder):
            cursor = self._db.execute(sql, {k: _storable(v) for k, v in values.items()})
            cursor.row_factory = None
            return cursor.fetchall()

    def value(self, sql: str, /, **values: Any) -> Any:
        """The first column of the first row, or None."""
        rows = self.rows(sql, **values)
        return rows[0][0] if rows else None

    def insert(self, table: str, /, **values: Any) -> int:
        """Add a row, replacing one that it conflicts with, and return its id."""
        with self.lock:
            columns, marks = ", ".join(values), ", ".join(f":{name}" for name in values)
            self.rows(f"INSERT OR REPLACE INTO {table} ({columns}) VALUES ({marks})", **values)
            return int(self.value("SELECT last_insert_rowid()"))

    def check_writable(self) -> None:
        if not self.writable:
            raise InputError(
                f"The memory in {self.folder} is open for reading only, so nothing can be changed. "
                "Use `pearl chat` or `pearl run` for that."
            )

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """All of the changes inside or none, on disk by the end. Other threads wait."""
        self.check_writable()
        with self.lock, explaining_faults(self.folder):
            try:
                self._db.execute("BEGIN IMMEDIATE")
                yield
                self._db.commit()
            finally:
                self._db.rollback()

    def setting(self, key: str) -> str | None:
        value: str | None = self.value("SELECT value FROM settings WHERE key = :key", key=key)
        return value

    def set(self, key: str, value: str | None) -> None:
        if value is None:
            self.rows("DELETE FROM settings WHERE key = :key", key=key)
        else:
            self.insert("settings", key=key, value=value)

    def rewrite(self, *tables: str) -> None:
        """Make small tables anew, inside a transaction, so that no stale copy of a row is left.

        A table must come before those that refer to it.
        """
        schema = "SELECT sql FROM sqlite_master WHERE tbl_name = :table AND sql NOTNULL"
        counters = self.tuples("SELECT name, seq FROM sqlite_sequence")
        kept = [
            (table, self.tuples(schema, table=table), self.tuples(f"SELECT * FROM {table}"))
            for table in tables
        ]
        for table in reversed(tables):
            self.rows(f"DROP TABLE {table}")
        for table, statements, rows in kept:
            for (statement,) in statements:
                self.rows(statement)
            if rows:
                marks = ", ".join("?" * len(rows[0]))
                self._db.executemany(f"INSERT INTO {table} VALUES ({marks})", rows)
        self.rows("DELETE FROM sqlite_sequence")
        self._db.executemany("INSERT INTO sqlite_sequence VALUES (?, ?)", counters)

    @property
    def revision(self) -> int:
        return self._db.total_changes

    def size(self) -> int:
        """Bytes in the file once its log has been folded in."""
        return int(self.value("PRAGMA page_count") * self.value("PRAGMA page_size"))

    def close(self) -> None:
        with self.lock:
            self._db.close()


def _storable(value: Any) -> Any:
    if isinstance(value, str):
        # A file name or argument in another encoding arrives with lone surrogates.
        return value.encode(errors="replace").decode()
    # SQLite would take a NumPy number for a blob, which compares above every time.
    return value.item() if isinstance(value, np.generic) else value


def padded(text: str) -> str:
    """JSON with a page of spaces, so that the next column lies wholly in overflow pages.

    SQLite zeroes those when a row goes. The pages of a table keep stale copies of rows that moved.
    """
    return text.ljust(_PAGE)


def pack(vector: Vector | None) -> bytes | None:
    return None if vector is None else np.asarray(vector, "<f4").tobytes()


def unpack(blobs: list[bytes]) -> Matrix:
    """One or more packed vectors as the rows of a matrix."""
    return np.frombuffer(b"".join(blobs), "<f4").reshape(len(blobs), -1)
