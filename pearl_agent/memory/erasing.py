"""Deleting so that nothing is left on disk, even if the process dies half way.

The index goes first, since it can be rebuilt. Rows go in a transaction that also notes the work
left to do, which the next writer finishes if this one does not.
"""

import json
import logging
import time
from collections.abc import Collection, Sequence
from contextlib import nullcontext
from dataclasses import replace

from pearl_agent.errors import PearlError
from pearl_agent.memory import changes, forgetting, looks, notices, speech, tracks
from pearl_agent.memory.catalogue import Catalogue
from pearl_agent.memory.folder import folder_size
from pearl_agent.memory.frames import FrameFiles
from pearl_agent.memory.index import Index
from pearl_agent.memory.search import mark_deleted_vectors

log = logging.getLogger(__name__)

_SHARE_OF_CAP = 0.9
"""Pruning goes this far under a size or an age, so that a camera does not prune at every clip."""
_BATCH = 500
"""Clips in one transaction. Deleting needs disk space for the log, and other threads wait."""


def forget(
    catalogue: Catalogue,
    files: FrameFiles,
    index: Index,
    name: str,
    traces: forgetting.Traces,
) -> forgetting.Forgotten:
    forgetting.find(catalogue, name)  # A mistyped name should not cost the index.
    with index.discarded(), catalogue.transaction():
        forgotten = forgetting.forget(catalogue, name, traces)
        catalogue.rewrite("events", "event_frames", "exchanges")
        catalogue.set("unfinished forget", "yes")
    _finish(catalogue, files)
    return forgotten


def undo(catalogue: Catalogue, files: FrameFiles, index: Index) -> list[changes.Step]:
    """A name that is undone can no longer be forgotten, so its pictures leave the disk now."""
    catalogue.check_writable()
    is_indexed = any(event["vector"] for event in changes.last(catalogue))
    with index.discarded() if is_indexed else nullcontext(), catalogue.transaction():
        steps = changes.undo(catalogue)
        catalogue.rewrite("events", "event_frames")
        catalogue.set("unfinished undo", "yes")
    resume(catalogue, files)
    return steps


def vet(
    catalogue: Catalogue, files: FrameFiles, kept: Collection[int], faceless: Collection[int]
) -> None:
    with catalogue.transaction():
        for number, track in tracks.Tracks(catalogue).read(faceless).items():
            if track.faces:
                looks.edit(catalogue, track, lambda s: replace(s, face=None) if s.face else s)
                tracks.write_details(catalogue, number, replace(track, faces=[]))
                catalogue.set("unfinished vetting", "yes")
            catalogue.rows("UPDATE tracks SET stranger = NULL, faced = 0 WHERE id = :id", id=number)
        for number in (*kept, *faceless):
            catalogue.rows("UPDATE tracks SET vetted = 1 WHERE id = :id", id=number)
    resume(catalogue, files)


def prune(
    catalogue: Catalogue,
    files: FrameFiles,
    index: Index,
    older_than: float | None,
    max_bytes: int | None,
) -> int:
    catalogue.check_writable()
    # The index is deleted along with any clip, and will grow back in proportion.
    count = "SELECT count(*) FROM clips"
    index_per_clip = folder_size(index.folder) / max(1, catalogue.value(count))
    doomed: list[int] = []
    if older_than is not None:
        old, limit = "recorded < :limit", time.time() - older_than
        doomed = [n for (n,) in catalogue.rows(f"SELECT id FROM clips WHERE {old}", limit=limit)]
        with catalogue.transaction():  # Speech may have been heard ahead of its footage.
            speech.drop(catalogue, speech.select(catalogue, old, limit=limit))
            notices.drop_before(catalogue, limit)
        drop_clips(catalogue, files, index, doomed)
        _finish(catalogue, files)
    erased = len(doomed)
    while max_bytes is not None and (left := catalogue.value(count)):
        other_bytes = catalogue.size() + index_per_clip * left
        if files.size() + other_bytes <= max_bytes:
            break
        doomed = _beyond(catalogue, files, other_bytes / left, max_bytes * _SHARE_OF_CAP)
        if doomed:
            drop_clips(catalogue, files, index, doomed)
        elif not _sweep(catalogue, files):
            break  # The excess is in files that are not ours.
        erased += len(doomed)
    return erased


def expire(catalogue: Catalogue, files: FrameFiles, index: Index, age: float) -> int:
    overdue = (f"SELECT 1 FROM {t} WHERE recorded < :limit" for t in ("clips", "utterances"))
    if not catalogue.value(f"{' UNION ALL '.join(overdue)} LIMIT 1", limit=time.time() - age):
        return 0
    return prune(catalogue, files, index, age * _SHARE_OF_CAP, None)


def _beyond(catalogue: Catalogue, files: FrameFiles, overhead: float, budget: float) -> list[int]:
    """The clips that do not fit when the newest are kept first."""
    sizes = files.sizes()
    rows = catalogue.rows("SELECT id, frames FROM clips ORDER BY recorded DESC, id DESC")
    for place, row in enumerate(rows):
        budget -= overhead + sum(sizes.pop(key, 0) for key in json.loads(row["frames"]))
        if budget < 0:
            return [row["id"] for row in reversed(rows[place:])]
    return []


def drop_clips(
    catalogue: Catalogue,
    files: FrameFiles,
    index: Index,
    ids: Sequence[int],
    *,
    keep_speech: bool = False,
) -> None:
    if not ids:
        return
    with index.discarded():
        for first in range(0, len(ids), _BATCH):
            with catalogue.transaction():
                tracks.drop_with(catalogue, ids[first : first + _BATCH])
                if not keep_speech:
                    speech.drop_with(catalogue, ids[first : first + _BATCH])
                    notices.drop_with(catalogue, ids[first : first + _BATCH])
                catalogue.rows(
                    "DELETE FROM clips WHERE id IN (SELECT value FROM json_each(:ids))",
                    ids=json.dumps(ids[first : first + _BATCH]),
                )
                mark_deleted_vectors(catalogue)
                catalogue.set("unfinished prune", "yes")
    _finish(catalogue, files)


def resume(catalogue: Catalogue, files: FrameFiles) -> None:
    """Finish an erasure that was cut short. The memory is usable even if that fails again."""
    try:
        _finish(catalogue, files)
    except PearlError as error:
        log.warning("Erased data is still on disk. %s", error)


def _finish(catalogue: Catalogue, files: FrameFiles) -> None:
    if catalogue.setting("unfinished prune"):
        _sweep(catalogue, files)
        catalogue.rows("DELETE FROM detections WHERE id NOT IN (SELECT detection FROM looks)")
        _empty_log(catalogue)
        catalogue.set("unfinished prune", None)
    with catalogue.lock:
        if catalogue.setting("unfinished silencing"):
            with catalogue.transaction():
                catalogue.rewrite(*speech.TABLES)
            _empty_log(catalogue)
            catalogue.set("unfinished silencing", None)
        if catalogue.setting("unfinished forget"):
            if catalogue.setting("unpadded"):
                _vacuum(catalogue)
            _empty_log(catalogue)
            catalogue.set("unfinished forget", None)
        for work in "unfinished vetting", "unfinished undo":
            if catalogue.setting(work):
                _empty_log(catalogue)
                catalogue.set(work, None)


def _vacuum(catalogue: Catalogue) -> None:
    """Features stored in format 1 may have left stale copies, which only a rewrite removes."""
    catalogue.rows("VACUUM")
    unpadded = "SELECT 1 FROM detections WHERE subjects NOT LIKE '% ' AND subjects != '[]' LIMIT 1"
    if not catalogue.value(unpadded):
        catalogue.set("unpadded", None)


def _sweep(catalogue: Catalogue, files: FrameFiles) -> int:
    """Delete the frames that no clip uses, those left by a crash included; say how many."""
    unused = set(files.sizes())
    with catalogue.lock:
        for row in catalogue.rows("SELECT frames FROM clips"):
            unused.difference_update(json.loads(row["frames"]))
        files.delete(unused)
    return len(unused)


def _empty_log(catalogue: Catalogue) -> None:
    if catalogue.value("PRAGMA wal_checkpoint(TRUNCATE)"):
        raise PearlError(
            f"Another program is reading the catalogue in {catalogue.folder}, so erased data is "
            "still in its log. Close that program and run `pearl memory verify`."
        )
