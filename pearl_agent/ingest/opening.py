"""Which memory and which of its streams a source belongs to."""

from pathlib import Path

from pearl_agent.config import Settings, default_memory, latest_memory
from pearl_agent.memory import Memory, MemoryBusy, Stream
from pearl_agent.video.live import LiveSource
from pearl_agent.video.source import Source


def refuse_if_busy(source: Source | None, settings: Settings) -> None:
    """Raise now what `open_memory` would raise, so that nobody waits for models in vain."""
    path = memory_path(source, settings)
    if source and path.exists() and (path.is_file() or any(path.iterdir())):
        Memory(path).close()  # A first start that was killed may have left only its lock.


def open_memory(source: Source | None, settings: Settings, *, write: bool) -> Memory:
    """Unless it must `write`, a memory that is in use is opened for reading."""
    try:
        return Memory(memory_path(source, settings))
    except MemoryBusy:
        if write:
            raise
        return Memory(memory_path(source, settings), write=False)


def memory_path(source: Source | None, settings: Settings) -> Path:
    if settings.memory:
        return settings.memory
    return default_memory(source.name, source.fingerprint) if source else latest_memory()


def stream_of(memory: Memory, source: Source | None, name: str | None) -> Stream:
    if source:
        epoch = source.epoch if isinstance(source, LiveSource) else None
        stream = memory.open_stream(name or source.name, source.location, source.fingerprint, epoch)
        if isinstance(source, LiveSource) and stream.epoch is not None:
            source.epoch = stream.epoch
        return stream
    known = [stream.name for stream in memory.streams()]
    if (name in known if name else known) or not memory.writable:
        return memory.stream(name)
    name = name or "frames"
    return memory.open_stream(name, "", f"pushed:{name}")
