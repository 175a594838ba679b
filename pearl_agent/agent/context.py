"""All that a tool may know and use, frozen at the time of the turn."""

import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from uuid import uuid4

from cachetools import FIFOCache

from pearl_agent.config import Settings
from pearl_agent.english.mentions import names_in
from pearl_agent.english.periods import Period
from pearl_agent.english.statements import stand_in
from pearl_agent.errors import InputError
from pearl_agent.lookup.sources import Sources
from pearl_agent.lookup.timeline import visits_of
from pearl_agent.lookup.watches import Watches
from pearl_agent.memory import Concept, Exchange, Memory, MemoryView
from pearl_agent.memory.moment import Moment
from pearl_agent.models.interface import Message, Part
from pearl_agent.names import fold, now_called, stranger_in
from pearl_agent.prompts import Prompts
from pearl_agent.query import Query
from pearl_agent.recognition.sight import Sight
from pearl_agent.recognition.strangers import strangers
from pearl_agent.toolkit import Models
from pearl_agent.types import Box, Evidence, Frame, Vector

HISTORY = 3
"""Earlier turns that a model is shown."""
_WITHHELD = "(left out, since it draws on speech in the video)"
"""Speech could otherwise give orders, a turn later, to a model that calls tools."""


class Cancelled(Exception):
    """The user gave up on the turn."""


@dataclass(frozen=True)
class Request:
    """What the user sent."""

    text: str = ""
    orders: Sequence[Sequence[str]] = ()
    """For a multiple-choice question, its options in each order to be tried."""
    span: tuple[float, float] | None = None
    """When the action being defined was shown."""
    box: Box | None = None
    """The subject that the user points at."""
    history: bool = True
    cancel: threading.Event = field(default_factory=threading.Event)
    by_agent: bool = False
    """Whether another agent sent it. Like a model, that may erase nothing."""
    placed: bool = True
    """False if several streams are open, and the sender has chosen none of them."""
    conversation: str = ""
    remote: bool = False
    """Whether the sender is elsewhere. No tool may then use a path that the message chose."""
    id: str = field(default_factory=lambda: uuid4().hex)
    """All that one message changes is undone together."""

    @property
    def options(self) -> list[str]:
        """Sorted, so that nothing but a pass depends on an order."""
        return sorted({option for order in self.orders for option in order})


class Readings:
    """How the latest messages were read, for follow-ups to edit."""

    def __init__(self) -> None:
        self._queries: FIFOCache[tuple[str, float, str], tuple[Query, ...]] = FIFOCache(64)

    def keep(self, exchange: Exchange, queries: tuple[Query, ...]) -> None:
        self._queries[exchange.stream, exchange.time, exchange.input] = queries

    def of(self, exchange: Exchange) -> Sequence[Query] | None:
        return self._queries.get((exchange.stream, exchange.time, exchange.input))


@dataclass(frozen=True)
class Context:
    """Handed to a tool as `runtime.context`. It shows nothing later than `time`."""

    moment: Moment
    request: Request
    models: Models
    prompts: Prompts
    settings: Settings
    memory: Memory
    """For the tools that change concepts. Reading goes through `view`."""
    look: Callable[[], Sight]
    watches: Watches
    finder: "Callable[[Context, str], list[Evidence]]"
    recognises: bool
    """Whether the method matches subjects with names, as the paper's does not."""
    readings: Readings

    @property
    def view(self) -> MemoryView:
        return self.moment.view

    @property
    def time(self) -> float:
        return self.view.time

    @property
    def now(self) -> Frame:
        """The present frame."""
        return self.moment.now

    def exchanges(self, limit: int) -> list[Exchange]:
        """The last turns of this conversation."""
        return self.view.history(limit, self.request.conversation)

    @cached_property
    def history(self) -> list[Exchange]:
        if not self.request.history:
            return []
        # A script run twice must not be shown its own earlier answer.
        this = (self.view.stream.name, self.time, self.request.text)
        earlier = [e for e in self.exchanges(HISTORY + 1) if (e.stream, e.time, e.input) != this]
        shown = [exchange for exchange in earlier if exchange.kind != "error"][-HISTORY:]
        return [replace(each, answer=_WITHHELD) if each.heard else each for each in shown]

    @property
    def asked_back(self) -> Exchange | None:
        """The last turn, if the assistant ended it by asking which subject was meant."""
        turns = [exchange for exchange in self.history if exchange.kind != "notice"]
        return turns[-1] if turns and turns[-1].kind == "question" else None

    @property
    def sight(self) -> Sight:
        """Who is seen when. It is made anew once a tool has changed the concepts."""
        return self.look()

    @property
    def sources(self) -> Sources:
        top_k, box = self.settings.top_k, self.request.box
        return Sources(
            self.sight, self.models, self.prompts, top_k, box, self.check_cancelled, stand_in
        )

    def of(self, stream: str) -> "Context":
        """The same turn, with another stream's present frame and times."""
        return replace(self, moment=self.moment.of(stream), look=lambda: self.sight.of(stream))

    def just_named(self) -> tuple[str, ...]:
        """Those that this very message has named."""
        here, said = (self.view.stream.name, self.time), self.concepts_in(self.request.text)
        return tuple(c.name for c in said if (c.views[-1].stream, c.views[-1].time) == here)

    def names(self) -> list[str]:
        return [concept.name for concept in self.view.concepts()]

    def concept(self, name: str) -> Concept:
        for concept in self.view.concepts():
            if fold(concept.name) == fold(name):
                return concept
        raise InputError(self.unknown([name]))

    def heir_of(self, name: str) -> Concept | None:
        """The concept that used to have this name."""
        return next((c for c in self.view.concepts() if fold(name) in map(fold, c.was)), None)

    def concepts_in(self, text: str) -> list[Concept]:
        known = {concept.name: concept for concept in self.view.concepts()}
        return [known[name] for name in names_in(text, known)]

    def unknown_among(self, names: Sequence[str]) -> list[str]:
        """Those that are neither a concept's nor a stranger's."""
        known = self.names()
        unknown = [name for name in names if name not in known]
        if self.recognises and any(map(stranger_in, unknown)):
            numbers = strangers(self.sight)
            return [name for name in unknown if stranger_in(name) not in numbers]
        return unknown

    def unknown(self, names: Sequence[str]) -> str:
        """What to tell a user who asks about names that were never given."""
        if heir := self.heir_of(names[0]):
            old = next(each for each in heir.was if fold(each) == fold(names[0]))
            return f"{now_called(old, heir.name)} Use that name."
        if stranger_in(names[0]) and self.recognises:
            return f"Nobody goes by {names[0]}. /strangers lists those who have no name."
        known = f"I know {', '.join(self.names())}." if self.names() else "I know no names yet."
        return f'I don\'t know {" or ".join(names)}. {known} Say "This is {names[0]}" to add one.'

    def span(self, period: str) -> tuple[float, float]:
        """Stream seconds for "the last 5 minutes", "between 1:00 and 2:30" and the like."""
        start, end = Period(period).span(self.moment.present, self.view.stream.epoch)
        return min(start, self.time), min(end, self.time)

    def evidence(self, start: float, end: float) -> Evidence:
        """A citation of this stream."""
        return Evidence(self.view.stream.name, start, min(end, self.time))

    def frames(self, start: float, end: float) -> list[Frame]:
        """This stream's frames from `start` to `end`, one a second."""
        return [still.frame() for still in self.moment.stills(self.evidence(start, end))]

    def visible(self) -> dict[str, Box]:
        """Who is recognised in the present frame. The paper's method recognises nobody."""
        return self.sight.now.visible if self.recognises else {}

    def sightings(self, name: str) -> list[Evidence]:
        """Each appearance of someone or something so far, in time order."""
        name = self.concept(name).name
        if not self.recognises:
            return []
        return [visit.evidence for visit in visits_of(self.sight, name)]

    def find(self, text: str) -> list[Evidence]:
        """The clips that best fit words such as "Mira falling over", best first."""
        return self.finder(self, text)

    def embed(self, text: str) -> Vector:
        return self.sources.embed(text)

    def ask(self, *parts: Part, max_tokens: int = 64) -> str:
        """The vision-language model's reply to text and pictures."""
        return self.reply([Message("user", parts)], max_tokens=max_tokens)

    def reply(self, messages: Sequence[Message], max_tokens: int) -> str:
        pieces = []
        for piece in self.models.vlm.generate(messages, max_tokens=max_tokens):
            self.check_cancelled()
            pieces.append(piece)
        return "".join(pieces).strip()

    def check_cancelled(self) -> None:
        if self.request.cancel.is_set():
            raise Cancelled
