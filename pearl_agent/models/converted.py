"""Weights that have been converted for this processor, kept so that it is done once."""

import hashlib
import shutil
from collections.abc import Callable
from pathlib import Path

from filelock import FileLock
from platformdirs import user_cache_path


def kept(source: Path, recipe: str, convert: Callable[[Path], object]) -> Path:
    """The folder that `convert` has filled from the model in `source`, now or in an earlier run.

    A change to the model's files or to `recipe` has it made again, in place of the old one.
    """
    files = sorted(path for path in source.iterdir() if path.is_file())
    state = [(path.name, path.stat().st_size, path.stat().st_mtime_ns) for path in files]
    home = user_cache_path("pearl-agent", appauthor=False) / "converted"
    place = home / _digest(source.resolve(), recipe.partition("/")[0])
    folder = place / _digest(state, recipe)
    if not folder.is_dir():
        home.mkdir(parents=True, exist_ok=True)
        with FileLock(place.with_suffix(".lock")):
            if not folder.is_dir():
                shutil.rmtree(place, ignore_errors=True)
                (draft := place / "draft").mkdir(parents=True)
                try:
                    convert(draft)
                    draft.rename(folder)
                finally:
                    shutil.rmtree(draft, ignore_errors=True)
    return folder


def _digest(*values: object) -> str:
    return hashlib.sha256(repr(values).encode()).hexdigest()[:16]
