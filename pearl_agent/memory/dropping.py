"""Taking a whole stream out of a memory. The names that were given in it stay."""

from typing import NamedTuple

from pearl_agent.errors import InputError
from pearl_agent.memory import erasing, speech, streams
from pearl_agent.memory.catalogue import Catalogue
from pearl_agent.memory.frames import FrameFiles
from pearl_agent.memory.index import Index
from pearl_agent.memory.records import Stream

_OWN_TABLES = ("spans", "listened", "silenced", "untracked", "watched", "tracks")
_ITS_TURNS = (
    "FROM exchanges WHERE stream = :id OR EXISTS"
    " (SELECT 1 FROM json_each(evidence) WHERE json_extract(value, '$[0]') = :name)"
)


class Dropped(NamedTuple):
    """What goes with a stream."""

    stream: str
    clips: int
    exchanges: int


def foresee(catalogue: Catalogue, stream: Stream) -> Dropped:
    if streams.read(catalogue) == [stream]:
        raise InputError(
            f"{stream.name!r} is the only stream. To erase it all, delete {catalogue.folder}."
        )
    clips = catalogue.value("SELECT count(*) FROM clips WHERE stream = :id", id=stream.id)
    turns = catalogue.value(f"SELECT count(*) {_ITS_TURNS}", id=stream.id, name=stream.name)
    return Dropped(stream.name, clips, turns)


def drop(catalogue: Catalogue, files: FrameFiles, index: Index, stream: Stream) -> Dropped:
    """If this is cut short, the stream is left with less footage, and can be dropped again."""
    dropped, it = foresee(catalogue, stream), {"id": stream.id}
    clips = catalogue.tuples("SELECT id FROM clips WHERE stream = :id", **it)
    erasing.drop_clips(catalogue, files, index, [number for (number,) in clips])
    with catalogue.transaction():
        speech.drop(catalogue, speech.select(catalogue, "stream = :id", **it))
        catalogue.rows(f"DELETE {_ITS_TURNS}", name=stream.name, **it)
        for table in _OWN_TABLES:
            catalogue.rows(f"DELETE FROM {table} WHERE stream = :id", **it)
        # Without the footage around it, a view is as good as a photo.
        catalogue.rows(
            "UPDATE events SET stream = :heir, photo = 1 WHERE stream = :id",
            heir=streams.stand_in_for(catalogue, stream),
            **it,
        )
        catalogue.rows("DELETE FROM streams WHERE id = :id", **it)
        catalogue.rewrite("exchanges", "watches", "notices")
        catalogue.set("unfinished forget", "yes")
    erasing.resume(catalogue, files)
    return dropped
