"""One memory, one set of models and one worker, for any number of streams."""

from collections.abc import Callable
from contextlib import ExitStack
from functools import cached_property, partial
from typing import Self

from pearl_agent.agent.context import Readings
from pearl_agent.agent.stream_graph import StreamContext, build_stream_graph
from pearl_agent.config import Settings
from pearl_agent.errors import InputError
from pearl_agent.ingest.addresses import addresses_of
from pearl_agent.ingest.courier import Courier
from pearl_agent.ingest.feed import Feed
from pearl_agent.ingest.opening import open_memory
from pearl_agent.ingest.playhead import Playhead
from pearl_agent.ingest.worker import Worker
from pearl_agent.lookup.watches import Watches
from pearl_agent.memory import Clip, Memory, Stream
from pearl_agent.memory.changes import Step
from pearl_agent.memory.dropping import Dropped
from pearl_agent.memory.forgetting import Forgotten
from pearl_agent.memory.moment import Moment
from pearl_agent.models.device import threads
from pearl_agent.models.sharing import Turnstile
from pearl_agent.perception.tracks import block_of
from pearl_agent.recognition.blocks import Place
from pearl_agent.recognition.impressions import Impressions
from pearl_agent.recognition.looks import Looks
from pearl_agent.recognition.sight import Sight
from pearl_agent.recognition.upkeep import Upkeep
from pearl_agent.result import Seen
from pearl_agent.toolkit import Models

_LAG_CLIPS = 1000


class Library:
    """What the assistants of several streams share. Any thread may use it.

    It opens `settings.memory` for writing, or takes over a `memory` that is open. Close its
    assistants first.
    """

    def __init__(
        self, settings: Settings, models: Models | None = None, memory: Memory | None = None
    ) -> None:
        self.settings, self.models = settings, models or Models(settings)
        self.recognises = settings.method == "grounded"
        self.stream_graph = build_stream_graph(grounded=self.recognises)
        self.readings = Readings()
        self.observing = Turnstile(max(1, threads() // 2))
        """Looking at the present may take half of the cores, so that indexing never starves."""
        self._feeds: dict[str, Feed] = {}
        addresses = addresses_of(settings.notify)
        with ExitStack() as opened:
            self.memory = opened.enter_context(memory or open_memory(None, settings, write=True))
            self.bind_models()
            self.watches = Watches(self.memory, settings.cooldown)
            self._indexing = StreamContext(self.memory, self.models)
            self._impressions = Impressions()
            self._upkeep = Upkeep(self.memory, self._impressions)
            backlog = partial(self.memory.pending, 1, looks=self.recognises)
            self.worker = Worker(self._index, backlog, self._tidy, self.models.right_of_way)
            if addresses and self.memory.writable:
                opened.callback(Courier(self.memory, self.watches, addresses).close)
            self._opened = opened.pop_all()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self, timeout: float | None = None) -> None:
        with self._opened:
            self.worker.close(timeout)

    @property
    def playheads(self) -> dict[str, Playhead]:
        """Those of the streams that are open, by name."""
        return {name: feed.playhead for name, feed in self._feeds.copy().items()}

    def join(self, feed: Feed) -> None:
        name = feed.playhead.stream.name
        if self._feeds.setdefault(name, feed) is not feed:
            raise InputError(f"This source is open already, as {name!r}. List it only once.")

    def leave(self, feed: Feed) -> None:
        if self._feeds.get(name := feed.playhead.stream.name) is feed:
            del self._feeds[name]

    def lag(self, stream: Stream) -> float:
        """Seconds of a stream that are stored and not yet indexed."""
        waiting = self.memory.pending(_LAG_CLIPS, looks=self.recognises)
        return sum(clip.end - clip.start for clip in waiting if clip.stream == stream.name)

    def bind_models(self) -> None:
        """Raise if a model that is loaded is not the one that the memory was made with."""
        for role, name in self.models.vector_spaces().items():
            self.memory.bind(role, name)

    def sight(self, moment: Moment) -> Sight:
        return Sight(Looks(moment, self.memory, self._indexing.eyes, self._impressions))

    def stored_sight(self, moment: Moment) -> Sight:
        """It waits for no model, and so misses the frames that are not indexed yet."""
        return Sight(Looks(moment, self.memory, None, self._impressions))

    def latest_seen(self, stream: str) -> Seen | None:
        """Who is on an open stream's screen, named or not. It waits for no model."""
        feed = self._feeds.get(stream)
        return feed.observer.everyone() if feed and feed.observer else None

    def names_changed(self) -> None:
        for feed in self._feeds.copy().values():
            if feed.observer:
                feed.observer.names_changed()
        self.worker.wake()

    def forget(self, name: str) -> Forgotten:
        forgotten = self._upkeep.forget(name)
        self.watches.refresh()
        self.readings = Readings()
        self.names_changed()
        return forgotten

    def foresee_forgetting(self, name: str) -> Forgotten:
        return self._upkeep.foresee_forgetting(name)

    def undo(self) -> list[Step]:
        """Take back the last change to names."""
        steps = self._upkeep.undo()
        self.names_changed()
        return steps

    def foresee_drop(self, stream: Stream) -> Dropped:
        if stream.name in self._feeds:
            raise InputError(
                f"{stream.name} is being watched. Close it, and use `pearl memory drop`."
            )
        return self.memory.foresee_drop(stream)

    def drop(self, stream: Stream) -> Dropped:
        self.foresee_drop(stream)
        dropped = self._upkeep.drop(stream)
        self.watches.refresh()
        self.names_changed()
        return dropped

    @cached_property
    def _stream_node(self) -> Callable[..., object]:
        return self.stream_graph.compile(checkpointer=False).invoke

    def _index(self, clip: Clip) -> None:
        self._stream_node({"clip": clip}, context=self._indexing)
        if self.settings.max_age:
            self.memory.expire(self.settings.max_age.total_seconds())
        if self.settings.max_size:
            self.memory.prune(max_bytes=self.settings.max_size)
        if self._upkeep.is_overdue:
            self._tidy()

    def _tidy(self) -> bool:
        playheads = self.playheads.values()
        return self._upkeep.step([Place(each.stream, block_of(each.time)) for each in playheads])
