"""One sitting of the chat, whichever way it is shown: the player, the assistant and the turns."""

import logging
import threading
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, field
from queue import SimpleQueue
from time import monotonic
from typing import TYPE_CHECKING, Literal

from pearl_agent.agent.turns import Turn
from pearl_agent.config import Settings
from pearl_agent.errors import PearlError
from pearl_agent.memory.moment import Moment
from pearl_agent.models.interface import ModelInfo
from pearl_agent.session import recall
from pearl_agent.session.desk import Command, Desk
from pearl_agent.session.player import Player
from pearl_agent.session.updates import Answered, Asked, Note, Recalled, Update
from pearl_agent.types import Box
from pearl_agent.video.source import Source

if TYPE_CHECKING:
    from pearl_agent.assistant import Assistant

Mark = Moment | float | None
"""What a message refers to: a moment, a time that the assistant has yet to reach, or now."""

_BOOKMARK_SECONDS = 5.0
_NOTICE_SECONDS = 0.1


@dataclass(frozen=True)
class _Message:
    text: str
    at: Mark
    box: Box | None
    cancel: threading.Event = field(default_factory=threading.Event)


class Session(Desk):
    """Runs on threads of its own. A front end calls `send`, and shows what comes in `updates`."""

    def __init__(
        self,
        source: Source,
        settings: Settings,
        commands: Mapping[str, Command],
        start: float | None = None,
        speed: float = 1.0,
    ) -> None:
        super().__init__(commands)
        self._settings = settings
        start = recall.last_position(source, settings) if start is None else start
        self.player = Player(source, start, speed)
        self.model: ModelInfo | None = None
        """The model that answers, once all are loaded."""
        self.updates: SimpleQueue[Update] = SimpleQueue()
        self.failure: BaseException | None = None
        self._messages: list[_Message] = []
        self._changed = threading.Condition()
        self._threads: list[threading.Thread] = []
        self._playing: threading.Thread | None = None

    def open(self, load: Literal["all", "later"]) -> None:
        """Open the memory, with the models loaded before it or behind it."""
        from pearl_agent.toolkit import Models

        models = Models(self._settings).expect_answers()  # It gets ready beside the next import.

        from pearl_agent.assistant import Assistant

        assistant = Assistant(self.player.source, settings=self._settings, models=models, load=load)
        self.assistant = assistant
        self.tell(Recalled(recall.conversation(assistant)))
        self.player.attach(assistant)
        self.spawn(self._load)
        self.spawn(self._keep_watch)

    def start(self) -> None:
        self._playing = self.spawn(self.player.run)
        self.spawn(self._converse)

    def spawn(self, work: Callable[[], object]) -> threading.Thread:
        """Run on a thread, which must end soon after `over` is set."""
        thread = threading.Thread(target=self.ending_on_failure()(work), daemon=True)
        with self._changed:
            thread.start()
            self._threads = [*filter(threading.Thread.is_alive, self._threads), thread]
        return thread

    @contextmanager
    def ending_on_failure(self) -> Iterator[None]:
        try:
            yield
        except BaseException as error:
            if not self.over.is_set():  # What closing does to work under way is no failure.
                self.failure = error
                self.over.set()

    @contextmanager
    def showing_log(self) -> Iterator[None]:
        """Puts the log in the conversation, where it does not write over the screen."""
        log = logging.getLogger("pearl_agent")
        handlers, log.handlers = log.handlers, [_LogNotes(self)]
        try:
            yield
        finally:
            log.handlers = handlers

    def close(self, timeout: float | None = None) -> None:
        """Store what is open. With a `timeout`, a model that is busy or loading is left to it."""
        self.over.set()
        self.player.stop()
        self.cancel()
        for thread in self._threads if timeout is None else ():
            thread.join()
        closer = ThreadPoolExecutor(1, thread_name_prefix="pearl-close")
        released = closer.submit(self._release, None if timeout is None else 0)
        closer.shutdown(wait=False)
        with suppress(TimeoutError):
            released.result(timeout)

    @property
    def waiting(self) -> list[str]:
        """Messages sent and not yet answered."""
        with self._changed:
            return [message.text for message in self._messages]

    @property
    def cancelling(self) -> bool:
        """Whether a cancelled message has yet to let go of the model."""
        with self._changed:
            return any(message.cancel.is_set() for message in self._messages)

    def mark(self) -> Mark:
        """Freeze the picture that the user sees, for a message that they have yet to finish."""
        if self.assistant and self.player.settled:
            return self.assistant.moment()
        return None if self.player.source.live else self.player.time

    def send(self, text: str, at: Mark = None, box: Box | None = None) -> None:
        command, arguments = self.command_in(text)
        if command and command.run and command.at_once:
            self.attempt(command.run, self, arguments)
        elif text.strip():
            with self._changed:
                self._messages.append(
                    _Message(text.strip(), self.mark() if at is None else at, box)
                )
                self._changed.notify_all()

    def cancel(self) -> None:
        """Give up on the answer being written, and on the messages behind it."""
        with self._changed:
            for message in self._messages:
                message.cancel.set()
            self._changed.notify_all()

    def wait_until_idle(self) -> None:
        with self._changed:
            self._changed.wait_for(lambda: not self._messages or self.over.is_set())
        self.player.wait_until_settled()

    def tell(self, update: Update) -> None:
        self.updates.put(update)

    def playing(self) -> Player:
        return self.player

    def ready(self) -> "Assistant":
        self.player.wait_until_settled()
        if not self.assistant or self.over.is_set():
            raise PearlError("The chat has ended.")
        return self.assistant

    def _load(self) -> None:
        assert self.assistant
        self.assistant.load_models()
        self.model = self.assistant.models.vlm.info

    def _keep_watch(self) -> None:
        assistant, bookmarked = self.ready(), monotonic()
        while not self.over.wait(_NOTICE_SECONDS):
            for notice in assistant.notices():
                self.tell(Answered(notice, assistant.moment(notice.time)))
            if monotonic() - bookmarked > _BOOKMARK_SECONDS:  # For a terminal that is just shut.
                assistant.memory.set_position(assistant.stream, self.player.time)
                bookmarked = monotonic()

    def _converse(self) -> None:
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._messages or self.over.is_set())
            if self.over.is_set():
                return
            if not self._messages[0].cancel.is_set():
                self.attempt(self._handle, self._messages[0])
            with self._changed:
                del self._messages[0]
                self._changed.notify_all()

    def _handle(self, message: _Message) -> None:
        if not self.obey(message.text):
            self._ask(message)

    def _ask(self, message: _Message) -> None:
        assistant = self.ready()
        moment = message.at if isinstance(message.at, Moment) else assistant.moment(message.at)
        self.tell(Asked(message.text, moment))
        events = assistant.events(message.text, at=moment, box=message.box, cancel=message.cancel)
        with closing(events):
            for event in events:
                if not self.over.is_set():
                    self.tell(Answered(event, moment) if isinstance(event, Turn) else event)

    def _release(self, patience: float | None) -> None:
        if self._playing:
            self._playing.join()
        if self.assistant:
            self.assistant.close(patience)
        self.player.source.close()


class _LogNotes(logging.Handler):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session

    def emit(self, record: logging.LogRecord) -> None:
        is_warning = record.levelno > logging.INFO
        self._session.tell(Note(record.getMessage(), "warning" if is_warning else "progress"))
