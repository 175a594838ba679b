"""What a memory holds, and whether its parts agree."""

import functools
import json
from dataclasses import dataclass

from pearl_agent.memory import clips, concepts, erasing, notices, speech, tracks
from pearl_agent.memory.catalogue import Catalogue
from pearl_agent.memory.folder import folder_size
from pearl_agent.memory.frames import FrameFiles
from pearl_agent.memory.index import Index, Outcome
from pearl_agent.memory.records import Clip
from pearl_agent.times import format_span


@dataclass(frozen=True)
class Info:
    format: int
    embedder: str | None
    perceiver: str | None
    clips: int
    pending: int
    """Clips that search cannot find yet."""
    concepts: int
    exchanges: int
    utterances: int
    bytes: int


@dataclass(frozen=True)
class Verdict:
    problems: tuple[str, ...]
    """Empty if nothing has been lost."""
    index: Outcome
    dropped: int
    """Clips that a repair removed."""


# Each query counts what is wrong.
_RULES = {
    "Rows that refer to a missing row": "SELECT count(*) FROM pragma_foreign_key_check",
    "Clips whose vector is missing or unexpected": (
        "SELECT count(*) FROM clips WHERE indexed != (id IN (SELECT clip FROM vectors))"
    ),
    "Vector sizes besides the first": "SELECT count(DISTINCT length(vector)) - 1 FROM vectors",
    "Clips with more or fewer frames than times": (
        "SELECT count(*) FROM clips WHERE json_array_length(times) != json_array_length(frames)"
    ),
}
_LATER_RULES = {
    **notices.RULES,
    "Utterances that end before they start": "SELECT count(*) FROM utterances WHERE end < start",
    "Sizes of utterances' vectors besides the first": (
        "SELECT count(DISTINCT length(vector)) - 1 FROM meanings"
    ),
    "Tracks without their details": (
        "SELECT count(*) FROM tracks WHERE id NOT IN (SELECT track FROM track_details)"
    ),
    "Stretches that were looked at, but are neither tracked nor waiting to be": (
        f"SELECT count(*) FROM (SELECT {tracks.BLOCKS_OF_LOOKS} EXCEPT SELECT stream, block"
        " FROM untracked EXCEPT SELECT stream, block FROM watched)"
    ),
}


def info(catalogue: Catalogue) -> Info:
    return Info(
        format=catalogue.value("PRAGMA user_version"),
        embedder=catalogue.setting("embedder"),
        perceiver=catalogue.setting("perceiver"),
        clips=catalogue.value("SELECT count(*) FROM clips"),
        pending=catalogue.value("SELECT count(*) FROM clips WHERE NOT indexed"),
        concepts=len(concepts.read(catalogue)),
        exchanges=catalogue.value("SELECT count(*) FROM exchanges"),
        utterances=speech.count(catalogue),
        bytes=folder_size(catalogue.folder),
    )


def verify(catalogue: Catalogue, files: FrameFiles, index: Index, *, repair: bool) -> Verdict:
    if (fault := catalogue.value("PRAGMA integrity_check(1)")) != "ok":
        damage = f"The catalogue is damaged ({' '.join(fault.split())}). Restore it from a copy."
        return Verdict((damage,), "failed", 0)
    problems = [
        f"{what}: {count}."
        for what, query in (_RULES | (_LATER_RULES if catalogue.format > 1 else {})).items()
        if (count := catalogue.value(query)) > 0
    ]
    broken = _without_frames(catalogue, files)
    if repair:
        with catalogue.transaction():
            for clip in broken:
                clips.uncover(catalogue, clip)
        erasing.drop_clips(catalogue, files, index, [clip.id for clip in broken], keep_speech=True)
    else:
        problems += [
            f"Clip {format_span(clip.start, clip.end)} of {clip.stream!r} has a missing or "
            "damaged frame. Drop it with `pearl memory verify --repair`."
            for clip in broken
        ]
    if (outcome := index.verify()) == "failed":
        problems.append("The search index cannot be built. Check that the disk has space.")
    return Verdict(tuple(problems), outcome, len(broken) if repair else 0)


def _without_frames(catalogue: Catalogue, files: FrameFiles) -> list[Clip]:
    intact = functools.lru_cache(files.intact)
    return [
        clip
        for number, keys in catalogue.rows("SELECT id, frames FROM clips")
        if not all(map(intact, json.loads(keys)))
        # Looked up afresh, because a writer may have pruned it meanwhile.
        for clip in clips.select(catalogue, "id = :id", id=number)
    ]
