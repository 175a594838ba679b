"""Where remote callers put their questions, whether the streams are playing or only stored."""

import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager, closing
from dataclasses import replace
from functools import lru_cache
from typing import Any, Literal, Unpack

from pearl_agent.agent.plugins import extra_tools
from pearl_agent.agent.turn import check_message
from pearl_agent.agent.turns import Token, Turn
from pearl_agent.assistant import Asking, Assistant
from pearl_agent.config import Settings
from pearl_agent.errors import InputError
from pearl_agent.ingest.ears import Ears
from pearl_agent.library import Library
from pearl_agent.methods import method_named
from pearl_agent.models.interface import ToolCall
from pearl_agent.prompts import Prompts
from pearl_agent.service.calling import call_alone
from pearl_agent.service.events import Events
from pearl_agent.service.placing import POINTING, unplaced, which_of
from pearl_agent.service.questions import Question, Questions
from pearl_agent.service.schemas import StreamStatus
from pearl_agent.service.screens import Screens
from pearl_agent.session.clerk import Clerk
from pearl_agent.session.commands import COMMANDS

Change = Literal["names", "watches"]

_CHANGES: Mapping[str, Change] = {"definition": "names", "correction": "names", "watch": "watches"}
_COMMANDS = {
    name: replace(command, arguments=command.arguments.removesuffix(" [PHOTO]"))
    for name, command in COMMANDS.items()
    if not command.run or name in ("/help", "/concepts", "/captions", "/streams")
}
"""Those of the chat that erase nothing, write no file and move no playback."""
_AHEAD = 1.0
"""Seconds by which a client's idea of a stream's time may run ahead of it."""


class Reception(ABC):
    """Every turn that it takes is remote."""

    def __init__(self, settings: Settings) -> None:
        self.settings, self.events, self.questions = settings, Events(), Questions()
        self.screens = Screens()
        # What each assistant would refuse is refused here, once and at the start.
        Ears(None, settings)
        self._prompts, self._extra = Prompts(settings.prompts), extra_tools(settings.tools, ())
        self._method = method_named(settings.method, settings)
        self._unplaced = lru_cache(lambda *streams: unplaced(self._method, streams))

    @abstractmethod
    def stream_names(self) -> Sequence[str]: ...

    @abstractmethod
    def statuses(self) -> list[StreamStatus]: ...

    @abstractmethod
    def reading(self) -> AbstractContextManager[Library]:
        """The library, for what needs no model."""

    @abstractmethod
    def lending(
        self, stream: str | None, unwanted: threading.Event | None = None, *, write: bool = False
    ) -> AbstractContextManager[Assistant]:
        """A stream's assistant. With `unwanted`, it may be waited for until that is set."""

    def called(self, name: str) -> str:
        """A stream's name as the memory has it, where that can be told without waiting."""
        return name

    def changed(self, what: Change) -> None:
        """Tell the clients to fetch something again. Any thread may call this."""
        self.events.publish("changed", {"what": what})

    def ask(
        self,
        text: str,
        stream: str | None = None,
        on_token: Callable[[str], object] = lambda text: None,
        **how: Unpack[Asking],
    ) -> Question[dict[str, Any]]:
        """Queue a turn. `await reception.ask(...).answered(request)` gives its JSON."""
        check_message(text)
        at, stream = how.get("at"), stream and self.called(stream)
        if not stream and len(streams := self.stream_names()) > 1:
            if how.get("box") or at is not None:
                raise InputError("A box or a time belongs to one stream. Say which, as stream.")
            how.update({"method": self._unplaced(*streams), "placed": False})

        def answer(unwanted: threading.Event) -> dict[str, Any]:
            with self.lending(stream, unwanted, write=True) as assistant:
                if turn := Clerk(assistant, _COMMANDS).turn_for(text):
                    return self._concluded(turn, assistant)
                if isinstance(at, float | int):
                    how["at"] = self.screens.moment(assistant, reached(assistant, at))
                how.update({"cancel": unwanted, "remote": True})
                whose = {"stream": assistant.stream.name, "conversation": how.get("conversation")}
                with closing(assistant.events(text, **how)) as events:
                    for event in events:
                        if isinstance(event, Token):
                            on_token(event.text)
                            self.events.publish("token", {"text": event.text, **whose})
                assert isinstance(event, Turn)
                return self._concluded(event, assistant)

        return self.questions.submit(answer)

    def call(
        self, call: ToolCall, text: str, stream: str | None, at: float | None = None
    ) -> Question[dict[str, Any]]:
        """Queue a turn that runs one tool, whatever `text` says. It is in no conversation."""
        check_message(text)
        points = call.name in POINTING
        writes = points or call.name == "Watch"
        if points and not stream and len(streams := self.stream_names()) > 1:
            raise InputError(which_of(streams))

        def answer(unwanted: threading.Event) -> dict[str, Any]:
            with self.lending(stream, unwanted, write=writes) as assistant:
                if writes and not assistant.memory.writable:
                    raise InputError(
                        "The memory is being written by another process. "
                        "If that is `pearl serve`, use its /mcp for this."
                    )
                when = None if at is None else reached(assistant, at)
                context = assistant.context(
                    text, at=when, history=False, remote=True, cancel=unwanted
                )
                return self._concluded(call_alone(assistant, call, context), assistant)

        return self.questions.submit(answer)

    def _concluded(self, turn: Turn, assistant: Assistant) -> dict[str, Any]:
        if turn.kind in _CHANGES:
            self.changed(_CHANGES[turn.kind])
        return turn.to_json() | {"stream": assistant.stream.name}


def reached(assistant: Assistant, time: float) -> float:
    """A name that was given in a stream's future would stay unknown until then."""
    if time > assistant.time + _AHEAD:
        name, now = assistant.stream.name, assistant.time
        raise InputError(f"{name} has reached {now:.1f} s, not {time:g} s. Give an earlier time.")
    return min(time, assistant.time)
