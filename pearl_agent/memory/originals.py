"""The file that a stream came from. A memory outlives its sources, so it may be gone."""

from contextlib import suppress
from pathlib import Path

from pearl_agent.errors import InputError
from pearl_agent.memory.records import Stream
from pearl_agent.video.file import FileSource
from pearl_agent.video.opening import open_source


def original_of(stream: Stream) -> FileSource | None:
    """If it still lies there, and is still the same video. No camera or URL is ever opened."""
    path = Path(stream.location)
    with suppress(InputError, OSError):
        if stream.epoch is None and path.is_absolute() and path.is_file():
            source = open_source(path)
            if isinstance(source, FileSource) and source.fingerprint == stream.fingerprint:
                return source
    return None
