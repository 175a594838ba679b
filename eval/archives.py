"""The data set as it is published: each split a `.tar.gz`, whole or cut into parts."""

import gzip
import io
import logging
import re
import shutil
import tarfile
import zlib
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path, PureWindowsPath
from typing import Any

from filelock import FileLock

from pearl_agent.errors import InputError, PearlError

logger = logging.getLogger(__name__)

MOST_GROWTH = 20
"""Times its own size that an archive may unpack to. Videos hardly shrink at all."""
SPARE_BYTES = 100_000_000
MOST_MEMBERS = 1_000_000

_PUBLISHED = ("frame-level", "video-level", "annotations", "videos", "output_clips")
_NAME = re.compile(r"([^.].*?)\.(?:tar\.gz|tgz)(?:[._-]part[._-]?(\w+)|\.(\d+|[a-y][a-z]))?", re.I)


def unpacked(path: Path) -> Path:
    """Unpack what a path holds or names, each `X.tar.gz` once into `X/`. Gives where to look."""
    if path.is_dir():
        is_bare = not any(any(path.glob(f"{'*/' * depth}annotations")) for depth in range(3))
        for folder in (path, *filter(Path.is_dir, sorted(path.glob("[!.]*")))):
            for name, parts in _archives(folder).items():
                # Any other archive beside a data set may be someone's backup of it.
                if name in _PUBLISHED or (is_bare and folder == path):
                    _ensure(folder / name, parts)
        return path
    name = part[1] if (part := _NAME.fullmatch(path.name)) else path.name
    parts = _archives(path.parent).get(name, [])
    return _ensure(path.parent / name, parts) if parts else path


def _archives(folder: Path) -> dict[str, list[Path]]:
    """The parts of each, in order: 2 comes before 10. A whole archive needs none of them."""
    found: dict[str, list[tuple[str, Path]]] = defaultdict(list)
    for file in sorted(folder.glob("*.[tT]*")):
        if (match := _NAME.fullmatch(file.name)) and file.is_file():
            found[match[1]].append((match[2] or match[3] or "", file))
    archives = {}
    for name, parts in found.items():
        parts.sort(key=lambda part: (len(part[0]), part[0]))
        archives[name] = [file for _, file in (parts if parts[0][0] else parts[:1])]
    return archives


def _ensure(target: Path, parts: Sequence[Path]) -> Path:
    # `tar` itself would have put the split under data/.
    for place in (target, target.parent / "data" / target.name):
        if _is_filled(place):
            return place
    draft = target.with_name(f".{target.name}.unpacking")
    try:
        with FileLock(target.with_name(f".{target.name}.lock")):
            if not _is_filled(target):
                logger.info("Unpacking %s into %s.", _label(parts), target)
                shutil.rmtree(draft, ignore_errors=True)
                try:
                    _extract(parts, draft)
                    _move(_content(draft, target.name), target)
                finally:
                    shutil.rmtree(draft, ignore_errors=True)
    except (EOFError, gzip.BadGzipFile, zlib.error, tarfile.TarError, RecursionError, ValueError):
        raise InputError(
            f"{_label(parts)} is damaged, or a part is missing or cut short. Download it again."
        ) from None
    except OSError as error:
        raise PearlError(
            f"Cannot unpack {_label(parts)} into {target}: {error.strerror}. "
            "Put the download where there is room to write."
        ) from None
    return target


def _is_filled(folder: Path) -> bool:
    """Annotations alone may have been published beside the archive, or scored before."""
    held = {entry.name for entry in folder.glob("[!.]*") if not _NAME.fullmatch(entry.name)}
    return bool(held - {"annotations", "output_clips", "presence"})


def _label(parts: Sequence[Path]) -> str:
    return f"{parts[0]} (with {len(parts) - 1} more)" if parts[1:] else str(parts[0])


def _extract(parts: Sequence[Path], folder: Path) -> None:
    """Only folders and plain files are made, so no name can lead out through a link."""
    folder.mkdir()
    most = SPARE_BYTES + MOST_GROWTH * sum(part.stat().st_size for part in parts)
    skipped = []
    with (
        _Joined(parts) as joined,
        _Capped(joined, most, _label(parts)) as stream,
        tarfile.open(fileobj=stream, mode="r|", bufsize=1 << 16) as archive,
    ):
        for count, member in enumerate(archive, 1):
            if count > MOST_MEMBERS:
                raise InputError(
                    f"{_label(parts)} holds over {MOST_MEMBERS:,} files. Check what it is."
                )
            name = PureWindowsPath(member.name)  # It takes both kinds of slash, and drives.
            if name.anchor or ".." in name.parts:
                raise InputError(
                    f"{_label(parts)} would put {member.name[:80]!r} outside its folder, "
                    "so nothing was unpacked. Download it again."
                )
            place = folder.joinpath(*name.parts)
            if member.isreg() and not member.issparse() and (data := archive.extractfile(member)):
                place.parent.mkdir(parents=True, exist_ok=True)
                with place.open("wb") as file:
                    shutil.copyfileobj(data, file)
            elif not member.isdir():
                skipped.append(member.name)
        # The checksum comes last, and `tarfile` takes a damaged header for the end.
        while stream.read(1 << 20):
            pass
    if skipped:
        logger.warning(
            "Leaving out %d links or special files, such as %s.", len(skipped), skipped[0][:200]
        )


def _content(folder: Path, name: str) -> Path:
    """Below any folders that only wrap it, as `data/frame-level/` does."""
    held = list(folder.glob("[!.]*"))
    if len(held) != 1 or not held[0].is_dir():
        return folder
    is_wrapper = held[0].name in (name, "data") or any(held[0].glob("**/annotations"))
    return _content(held[0], name) if is_wrapper else folder


def _move(content: Path, target: Path) -> None:
    """In one step where it can be. What the target already holds is kept."""
    if not target.exists():
        content.rename(target)
        return
    for entry in sorted(content.iterdir(), key=lambda entry: entry.name == "videos"):
        if not (target / entry.name).exists():
            entry.rename(target / entry.name)


class _Joined(io.RawIOBase):
    """Files read one after another, so that the parts need not be merged on disk."""

    def __init__(self, parts: Sequence[Path]) -> None:
        self._rest, self._file = list(parts[1:]), parts[0].open("rb")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        while not (count := self._file.readinto(buffer)) and self._rest:
            self._file.close()
            self._file = self._rest.pop(0).open("rb")
        return count

    def close(self) -> None:
        self._file.close()


class _Capped(gzip.GzipFile):
    def __init__(self, packed: io.RawIOBase, most: int, label: str) -> None:
        super().__init__(fileobj=io.BufferedReader(packed), mode="rb")
        self._left, self._label = most, label

    def read(self, size: int | None = -1) -> bytes:
        data = super().read(size)
        self._left -= len(data)
        if self._left < 0:
            raise InputError(
                f"{self._label} unpacks to over {MOST_GROWTH} times its size, which videos do "
                "not. Check what it is."
            )
        return data
