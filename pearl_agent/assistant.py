"""The assistant that chat, scripts, the benchmark and your own programs all drive."""

import asyncio
import math
import threading
from collections import deque
from collections.abc import AsyncIterator, Generator, Sequence
from contextlib import ExitStack, closing
from functools import lru_cache, partial
from pathlib import Path
from typing import Any, Literal, Self, TypedDict, Unpack

from langchain_core.tools import BaseTool
from langgraph.graph.state import CompiledStateGraph

from pearl_agent.agent.context import Context, Request
from pearl_agent.agent.model_calls import warm_up
from pearl_agent.agent.plugins import extra_tools
from pearl_agent.agent.turn import run_turn
from pearl_agent.agent.turns import Event, Turn
from pearl_agent.config import Settings
from pearl_agent.errors import InputError
from pearl_agent.ingest.ears import Ears
from pearl_agent.ingest.feed import Feed
from pearl_agent.ingest.observer import Observer
from pearl_agent.ingest.opening import open_memory, refuse_if_busy, stream_of
from pearl_agent.ingest.playhead import Playhead
from pearl_agent.ingest.recorder import Recorder
from pearl_agent.ingest.shedding import Shedding
from pearl_agent.library import Library
from pearl_agent.lookup.overhearing import Overhearing
from pearl_agent.lookup.timeline import Timeline
from pearl_agent.memory import Concept
from pearl_agent.memory.forgetting import Forgotten
from pearl_agent.memory.moment import Moment
from pearl_agent.methods import Method, method_named
from pearl_agent.models.interface import Transcriber
from pearl_agent.perception.motion_recorder import MotionRecorder
from pearl_agent.perception.speech import Scribe
from pearl_agent.prompts import Prompts
from pearl_agent.toolkit import Models
from pearl_agent.types import Box, Evidence, Frame, Image
from pearl_agent.video.opening import open_source
from pearl_agent.video.source import Shot, Source

_SPEECH_COURTESY = 2.0
"""Seconds for which a voice waits for an answer to end, since both need the same processor."""


class Asking(TypedDict, total=False):
    """What may accompany a message."""

    at: float | Moment | None
    """A time in seconds, or an earlier `moment()`. The default is now."""
    box: Box | None
    """The subject that a definition points at."""
    span: tuple[float, float] | None
    """When the action being defined was shown."""
    orders: Sequence[Sequence[str]]
    """The options of a multiple-choice question, in each order to be tried."""
    history: bool
    """False keeps the turn out of the conversation, and the conversation out of the turn."""
    by_agent: bool
    placed: bool
    """False if this stream is only one of several that the sender may mean."""
    conversation: str
    """Turns with different ones know nothing of each other."""
    remote: bool
    """The sender is not at this machine, and so may name none of its files."""
    method: Method | None
    cancel: threading.Event


class Assistant:
    """Watches one stream and answers about it.

    `source` is a file, a camera number or a URL. Without one, `push` frames yourself or ask about
    what `settings.memory` already holds. One thread moves it on; any thread may ask.

    `boundaries` are cut times to use instead of scene detection. `load` names the models to load
    before the memory is touched; the rest are loaded when first needed. Assistants that are given
    one `library` share its memory, models and watches.
    """

    def __init__(
        self,
        source: str | Path | int | Source | None = None,
        *,
        settings: Settings | None = None,
        tools: Sequence[BaseTool] = (),
        models: Models | None = None,
        boundaries: Sequence[float] | None = None,
        load: Literal["all", "indexing", "later"] = "later",
        library: Library | None = None,
    ) -> None:
        self.settings = settings = settings or (library.settings if library else Settings())
        self.models = library.models if library else models or Models(settings)
        self._prompts = Prompts(settings.prompts)
        self._method = method_named(settings.method, settings)
        self._extra_tools = extra_tools(settings.tools, tools)
        self.turn_graph = self._method.graph(self._extra_tools)
        """Uncompiled, like `stream_graph`. Add nodes before the first turn or frame."""
        self._compiled: dict[Method, CompiledStateGraph[Any, Any, Any, Any]] = {}

        with ExitStack() as opened:
            self.source = open_source(source) if isinstance(source, str | Path | int) else source
            if self.source:
                opened.callback(self.source.close)
            self._ears = Ears(self.source, settings)
            if load != "later":
                if not library:
                    refuse_if_busy(self.source, settings)
                self._load(answering=load == "all")
            self._owns_library = not library
            if not library:
                memory = open_memory(self.source, settings, write=self.source is not None)
                library = opened.enter_context(Library(settings, self.models, memory))
            self.library, self.memory = library, library.memory
            self.stream_graph = library.stream_graph
            self.stream = stream_of(self.memory, self.source, settings.stream)
            self._feed = self._new_feed(boundaries)
            self._playhead = self._feed.playhead
            library.join(self._feed)
            opened.pop_all()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self, timeout: float | None = None) -> None:
        """Store the open clip and let go. Clips not yet indexed are taken up next time."""
        with ExitStack() as closed:
            if self._owns_library:
                closed.callback(self.library.close, timeout)
            closed.callback(self.library.leave, self._feed)
            self._feed.close(timeout)
            if self._playhead.shot:
                self.memory.set_position(self.stream, self.time)
                self._playhead.shot = None

    def load_models(self) -> None:
        """Load them now, and refuse a memory that was made with others."""
        self._load(answering=True)
        self.check_models()

    def check_models(self) -> None:
        """Raise if one could not be loaded, or is not the one that the memory was made with."""
        if self.models.failure:
            raise self.models.failure
        self.library.bind_models()

    @property
    def time(self) -> float:
        """Where playback is, in seconds."""
        return self._playhead.time

    @property
    def ended(self) -> bool:
        return self._playhead.ended

    @property
    def shot(self) -> Shot | None:
        """The frame on screen, for a player to draw."""
        return self._playhead.shot

    @property
    def lag(self) -> float:
        """Seconds of this stream that search cannot find yet."""
        unheard = self._feed.listener.lag if self._feed.listener else 0.0
        return max(unheard, self.library.lag(self.stream))

    @property
    def thinned(self) -> int:
        """Frames of a live stream that were not kept, because indexing was behind."""
        return self._shedding.dropped

    @property
    def listening(self) -> bool:
        """Whether a microphone or a camera's sound is being used."""
        return self._ears.listening

    def caption(self) -> str:
        """The words to show with the frame on screen, if any. It waits for no model."""
        return self._ears.caption(self.memory, self.stream, self.time)

    def advance(self, to: float = math.inf, *, wait: bool = True) -> None:
        """Play to a time, or to the end, as fast as possible. `wait` is for the indexing too."""
        may_skip = not self.library.watches.scenes
        self._feed.play(self._playhead.advance(to, may_skip=may_skip), wait=wait)

    def seek(self, to: float) -> None:
        """Jump within a file. What is skipped gets indexed in the background."""
        clips = self._playhead.seek(to)
        if self._feed.listener:
            self._feed.listener.jump(self.time)
        self._feed.play([clips], wait=False)
        self.advance(self.time, wait=False)

    def push(self, image: Image, time: float, *, wait: bool = False) -> None:
        """Show one RGB frame from your own loop. Times must rise."""
        self._feed.play([self._playhead.push_image(image, time)], wait=wait)

    def flush(self) -> None:
        """Close the open clip and wait until all that was seen and heard is indexed."""
        if self._feed.listener:
            self._feed.listener.catch_up()
        self._feed.play([self._playhead.stop()], wait=True)
        if error := self._feed.worker.drain():
            raise error

    def moment(self, at: float | None = None) -> Moment:
        """Freeze now, or a time, to ask about later."""
        if at is not None and not 0 <= at < math.inf:
            raise InputError(f"{at} is not a time. Give seconds from the start.")
        others = self.library.playheads if at is None else {}
        beside = {name: each.moment() for name, each in others.items() if name != self.stream.name}
        return self._playhead.moment(at).among(beside)

    def ask(self, text: str, **how: Unpack[Asking]) -> Turn:
        """Define, ask or command. A turn that fails comes back with `kind == "error"`."""
        (turn,) = deque(self.events(text, **how), maxlen=1)
        assert isinstance(turn, Turn)
        return turn

    def events(self, text: str, **how: Unpack[Asking]) -> Generator[Event]:
        """`ask`, as it happens. The last event is the `Turn`; closing early cancels it."""
        method = how.get("method") or self._method
        if method not in self._compiled:
            graph = self.turn_graph if method is self._method else method.graph(self._extra_tools)
            self._compiled[method] = graph.compile(checkpointer=False)
        return self._giving_way(run_turn(self._compiled[method], self.context(text, **how)))

    async def aadvance(self, to: float = math.inf) -> None:
        await asyncio.to_thread(self.advance, to)

    async def aask(self, text: str, **how: Unpack[Asking]) -> Turn:
        turns = [event async for event in self.aevents(text, **how) if isinstance(event, Turn)]
        return turns[0]

    async def aevents(self, text: str, **how: Unpack[Asking]) -> AsyncIterator[Event]:
        cancel = how.setdefault("cancel", threading.Event())
        events = self.events(text, **how)
        try:
            while event := await asyncio.to_thread(next, events, None):
                yield event
        except BaseException:
            cancel.set()
            raise

    @property
    def tools(self) -> list[BaseTool]:
        """This assistant's tools. Another LangGraph agent can run them with `context()`."""
        return self._method.all_tools(self._extra_tools)

    def context(self, text: str = "", **how: Unpack[Asking]) -> Context:
        """What the tools of a turn are handed."""
        at, method = how.pop("at", None), how.pop("method", None) or self._method
        text = text.strip().encode(errors="replace").decode()
        moment = at if isinstance(at, Moment) else self.moment(at)
        sight_with = lru_cache(1)(lambda concepts: self.library.sight(moment))
        return Context(
            moment,
            Request(text, **how),  # type: ignore[misc]
            self.models,
            self._prompts,
            self.settings.model_copy(update=method.settings),
            self.memory,
            lambda: sight_with(tuple(moment.view.concepts())),
            self.library.watches,
            method.find,
            method.recognises,
            self.library.readings,
        )

    def visible(self) -> dict[str, Box]:
        """Who is recognised in the present frame. This waits for the models; `on_screen` never."""
        return self.context().visible()

    def on_screen(self) -> dict[str, Box]:
        """Who was recognised in the latest sample that has been looked at, for a player to draw."""
        return self._feed.observer.on_screen() if self._feed.observer else {}

    def timeline(self) -> dict[str, list[Evidence]]:
        """Each name's indexed appearances in this stream; for a camera, in the last hour."""
        moment = self.moment()
        if not self._feed.observer or not moment.newest:
            return {}
        sight = self.library.stored_sight(moment)
        if not sight.galleries:
            return {}
        start = 0.0 if self.stream.epoch is None else max(0.0, moment.time - 3600)
        frames = sight.outline(sight.galleries, (start, moment.time), cuts=[start])
        here = (s for s in frames if s.stream == self.stream.name and s.time >= start)
        past = Timeline.of(sight, here)
        return {name: [visit.evidence for visit in past.visits(name)] for name in sight.galleries}

    def notices(self) -> list[Turn]:
        """What the watches have raised since the last call."""
        return self._observer.notices()

    def forget(self, name: str) -> Forgotten:
        """Erase a concept, its sightings and the turns that mention it. The footage stays."""
        return self.library.forget(name)

    def concepts(self) -> list[Concept]:
        """The names given so far."""
        return self.memory.view(self.stream, self.time).concepts()

    def picture(self, concept: Concept) -> Image:
        """What the concept's newest view shows."""
        return self.memory.picture(concept)

    def frame_at(self, time: float) -> Frame:
        """The last frame kept at or before a time."""
        return self.moment(time).now

    def _load(self, *, answering: bool) -> None:
        self.models.load(vlm=answering)
        if answering:
            warm_up(self.models, self._prompts, self._method.users_tools(self._extra_tools))

    def _giving_way(self, events: Generator[Event]) -> Generator[Event]:
        with self.models.right_of_way.taken(), closing(events):
            for event in events:
                if isinstance(event, Turn) and event.kind in {"definition", "correction"}:
                    self.library.names_changed()
                yield event

    def _transcriber(self) -> Transcriber:
        self.models.right_of_way.give(_SPEECH_COURTESY)
        return self.models.transcriber

    def _new_feed(self, boundaries: Sequence[float] | None) -> Feed:
        library, memory, stream = self.library, self.memory, self.stream
        is_live = self.source is not None and self.source.live
        behind = partial(library.worker.behind, stream.name)
        shedding = self._shedding = Shedding(behind) if is_live else Shedding()

        def new_recorder(start: float) -> Recorder:
            motion = MotionRecorder() if library.recognises else None
            return Recorder(memory, stream, start, boundaries, motion, shedding)

        playhead = Playhead(self.source, memory, stream, new_recorder, shedding)
        overhearing = Overhearing(library.watches, memory, stream, self.models)
        self._observer = Observer(
            playhead, library.sight, library.watches, overhearing, library.observing
        )
        listener = self._ears.listener(memory, stream, Scribe(self._transcriber))
        observer = self._observer if library.recognises else None
        return Feed(playhead, library.worker, observer, listener)
