"""Files that wait for a remote caller to fetch them. They lie in the memory, and go with it."""

import secrets
import shutil
import threading
from collections.abc import Callable, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from pearl_agent.errors import InputError, PearlError
from pearl_agent.memory.folder import explaining_faults

LIFETIME = 3600.0
MOST_FILES = 200
MOST_BYTES = 10**9


class Draft(NamedTuple):
    """A file that has yet to be written."""

    name: str
    write: Callable[[Path], object]


class Download(NamedTuple):
    id: str
    name: str
    """What the caller is to save it as. It is no part of any path here."""
    size: int

    @property
    def url(self) -> str:
        return f"/api/downloads/{self.id}"

    def to_json(self) -> dict[str, str]:
        return {"name": self.name, "url": self.url}


class Downloads:
    """Each lasts an hour, or until newer ones need its room. Any thread may call it."""

    def __init__(self, memory: Path, *, can_be_fetched: bool) -> None:
        self.can_be_fetched = can_be_fetched
        self._memory, self._folder = memory, memory / "downloads"
        self._kept: dict[str, tuple[Download, threading.Timer]] = {}
        self._lock = threading.RLock()
        self.clearings = 0

    def add(self, drafts: Sequence[Draft], clearings: int) -> list[Download]:
        """All or none. `clearings` is from before anything was looked up for them."""
        with explaining_faults(self._memory), TemporaryDirectory(dir=self._ready()) as scratch:
            made = []
            for draft in drafts:
                draft.write(path := Path(scratch, secrets.token_urlsafe(16)))
                made.append(Download(path.name, draft.name, path.stat().st_size))
                if _is_too_much(made):
                    raise InputError(f"A download can have {MOST_BYTES / 1e9:g} GB. Ask for less.")
            with self._lock:
                if clearings != self.clearings:
                    raise PearlError("Something was erased meanwhile. Ask again.")
                while _is_too_much([*made, *(each for each, _ in self._kept.values())]):
                    self._drop(next(iter(self._kept)))
                for each in made:
                    Path(scratch, each.id).rename(self._folder / each.id)
                    timer = threading.Timer(LIFETIME, self._drop, [each.id])
                    timer.daemon, self._kept[each.id] = True, (each, timer)
                    timer.start()
        return made

    def find(self, id_: str) -> tuple[Download, Path] | None:
        kept = self._kept.get(id_)
        return kept and (kept[0], self._folder / kept[0].id)

    def clear(self) -> None:
        """Erase them all, with any that is being written or that a crash has left."""
        with self._lock:
            self.clearings += 1
            for id_ in list(self._kept):
                self._drop(id_)
            shutil.rmtree(self._folder, ignore_errors=True)

    def _ready(self) -> Path:
        self._folder.mkdir(mode=0o700, exist_ok=True)
        return self._folder

    def _drop(self, id_: str) -> None:
        with self._lock:
            if kept := self._kept.pop(id_, None):
                kept[1].cancel()
                (self._folder / id_).unlink(missing_ok=True)


def _is_too_much(downloads: Sequence[Download]) -> bool:
    return len(downloads) > MOST_FILES or sum(each.size for each in downloads) > MOST_BYTES
