"""One served stream, and the thread that keeps it playing."""

import logging
import threading
from collections.abc import Sequence
from contextlib import closing, suppress
from time import monotonic

from pearl_agent.assistant import Assistant
from pearl_agent.errors import PearlError
from pearl_agent.library import Library
from pearl_agent.memory import Stream
from pearl_agent.service.listing import Entry
from pearl_agent.service.schemas import State, StreamStatus
from pearl_agent.session.player import Player
from pearl_agent.video.live import LiveSource
from pearl_agent.video.source import Source

log = logging.getLogger(__name__)

RETRY_SECONDS = 2.0
STALL_SECONDS = 30.0
_MENDED_SECONDS = 5.0
_QUIET_SECONDS = 60.0
"""A failure that comes again within this time is not logged again."""
_CLOSING_SECONDS = 1.0
_TURN_SECONDS = 2.0


class Played:
    """A source that cannot be opened, or that fails, is tried again until `stop`."""

    def __init__(self, entry: Entry, library: Library, ready: threading.Event) -> None:
        self._entry, self._library, self._ready = entry, library, ready
        self.name = stored.name if (stored := self._stored()) else entry.name
        self.assistant: Assistant | None = None
        """While the source is not open, one that knows its past, if it has any."""
        self._player: Player | None = None
        self._error: str | None = None
        self._cause, self._failed = "", 0.0
        """The last failure and its time, which outlast a recovery."""
        self._has_broken = False
        self._progress = 0.0, monotonic()
        self._stopping, self._has_tried = threading.Event(), threading.Event()
        self._earlier: Sequence[Played] = ()
        self._thread = threading.Thread(target=self._run, name="pearl-play", daemon=True)
        if entry.is_named and self.name != entry.name:
            log.warning("The memory knows %r as %r, which it stays.", entry.name, self.name)

    def start(self, after: Sequence["Played"]) -> None:
        """`after` are those that are listed before it."""
        self._earlier = after
        self._thread.start()

    def stop(self) -> None:
        self._stopping.set()
        if player := self._player:
            player.stop()

    def join(self, timeout: float) -> None:
        if self._thread.ident:
            self._thread.join(timeout)

    def is_called(self, name: str) -> bool:
        return name.strip().casefold() in (self.name.casefold(), self._entry.name.casefold())

    @property
    def state(self) -> State:
        player = self._player
        if not player:
            return "down" if self._error else "starting"
        if not player.connected:
            return "down"
        if not (player.settled and self._ready.is_set()):
            return "starting"
        return "live" if player.source.live else "ended" if player.ended else "playing"

    def status(self) -> StreamStatus:
        assistant, player, state = self.assistant, self._player, self.state
        epoch = assistant.stream.epoch if assistant else None
        lost = f"{self.name} is disconnected. Trying to reconnect."
        return StreamStatus(
            name=self.name,
            time=assistant.time if assistant else 0.0,
            state=state,
            lag=assistant.lag if assistant else 0.0,
            visible=[*assistant.on_screen()] if assistant and state != "down" else [],
            live=epoch is not None if assistant else not self._entry.is_file,
            epoch=epoch,
            duration=player.duration if player else None,
            dropped=player.dropped + assistant.thinned if player and assistant else 0,
            error=(lost if player else self._error) if state == "down" else None,
        )

    @property
    def has_stalled(self) -> bool:
        """Whether its thread keeps failing, or takes no picture though there are some."""
        return self._has_broken or monotonic() - self._progress[1] > STALL_SECONDS

    def note_progress(self) -> None:
        """Call every second or so."""
        player, state = self._player, self.state
        time = player.time if player else 0.0
        if state not in ("live", "playing") or time != self._progress[0]:
            self._progress = time, monotonic()
        if state in ("live", "playing", "ended") and monotonic() - self._failed > _MENDED_SECONDS:
            self._has_broken = False

    def _run(self) -> None:
        while not self._stopping.is_set():
            try:
                self._recall()
                with closing(self._entry.open()) as source:
                    if not self._stopping.is_set():
                        self._play(source)
            except PearlError as error:
                self._fail(str(error))
            except Exception as error:
                self._has_broken = True
                self._fail(f"It failed with {type(error).__name__}. The log has the cause.", error)
            self._has_tried.set()
            if not self._stopping.is_set():
                with suppress(Exception):  # The next round meets the same, and reports it.
                    self._recall()
            self._stopping.wait(RETRY_SECONDS)
        self._put_away()

    def _fail(self, cause: str, bug: Exception | None = None) -> None:
        is_news = cause != self._cause or monotonic() - self._failed > _QUIET_SECONDS
        if is_news and not self._stopping.is_set():
            log.warning("%s is down, and will be tried again. %s", self.name, cause, exc_info=bug)
        self._error, self._cause, self._failed = cause, cause, monotonic()

    def _play(self, source: Source) -> None:
        if isinstance(source, LiveSource):
            source.name, source.fingerprint = self.name, self._entry.fingerprint
        self._put_away()
        self._wait_for_its_turn()
        assistant = self.assistant = self._open(source)
        self._has_tried.set()
        try:
            self.name = assistant.stream.name
            # A camera is recorded while the models load. A file can wait for them.
            while not (source.live or self._ready.wait(0.1) or self._stopping.is_set()):
                pass
            player = Player(source, 0.0 if source.live else self._resumed_at(assistant))
            player.attach(assistant)
            self._player, self._error = player, None
            if not self._stopping.is_set():
                player.run()
        finally:
            self._player = None
            self._put_away()

    def _wait_for_its_turn(self) -> None:
        """New streams enter the memory as they are listed, which "the second camera" goes by."""
        if not self._stored():
            for earlier in self._earlier:
                earlier._has_tried.wait(_TURN_SECONDS)

    def _resumed_at(self, assistant: Assistant) -> float:
        """Where a file had got to, whether the service was stopped or killed."""
        memory, stream = assistant.memory, assistant.stream
        stored = [end for _, end in memory.covered(stream)]
        # A name is known only from its own time on, which may lie in the clip that a kill lost.
        named = [v.time for each in memory.concepts() for v in each.views if v.stream == self.name]
        duration = assistant.source and assistant.source.duration
        reached = max([stream.position, *stored, *named])
        return min(reached, duration) if duration else reached

    def _recall(self) -> None:
        if not self.assistant and self._stored():
            self.assistant = self._open(None)

    def _open(self, source: Source | None) -> Assistant:
        stored = self._stored()
        name = stored.name if stored and not source else self._entry.name
        settings = self._library.settings.model_copy(update={"stream": name})
        return Assistant(source, settings=settings, library=self._library)

    def _put_away(self) -> None:
        assistant, self.assistant = self.assistant, None
        if assistant:
            with suppress(PearlError):  # Such as the full disk that has already been reported.
                assistant.close(_CLOSING_SECONDS)

    def _stored(self) -> Stream | None:
        streams = self._library.memory.streams()
        return next((each for each in streams if each.fingerprint == self._entry.fingerprint), None)
