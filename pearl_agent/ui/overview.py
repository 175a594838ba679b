"""What memory holds as of the picture, read on a thread so that the screen never waits for it."""

import threading
from contextlib import suppress
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from textual.color import Color

from pearl_agent.errors import InputError
from pearl_agent.memory import Clip, Concept
from pearl_agent.session.session import Session
from pearl_agent.types import Evidence, Image
from pearl_agent.ui import palette

if TYPE_CHECKING:
    from pearl_agent.assistant import Assistant

LIVE_SECONDS = 300.0
"""How much of a live stream the timeline shows."""
_REFRESH_SECONDS = 2.0


@dataclass(frozen=True)
class Card:
    name: str
    description: str
    colour: Color
    view: int
    """Which of the concept's views `picture` shows."""
    picture: Image = field(compare=False, repr=False)


@dataclass(frozen=True)
class Overview:
    cards: tuple[Card, ...] = ()
    clips: tuple[Clip, ...] = ()
    sightings: dict[str, list[Evidence]] = field(default_factory=dict)
    lag: float = 0.0

    def colour(self, name: str) -> Color:
        return next((card.colour for card in self.cards if card.name == name), palette.POINTING)


class Surveyor:
    def __init__(self, session: Session) -> None:
        self.overview = Overview()
        self._session = session
        self._stale = threading.Event()

    def refresh(self) -> None:
        """Read again soon, since a turn or a jump has changed what there is to show."""
        self._stale.set()

    def run(self) -> None:
        while not self._session.over.is_set():
            self._stale.clear()
            with suppress(InputError):  # A name was undone or forgotten while it was being read.
                self.overview = self._read(self._session.ready())
            self._stale.wait(_REFRESH_SECONDS)

    def _read(self, assistant: "Assistant") -> Overview:
        memory, stream, now = assistant.memory, assistant.stream, assistant.time
        if self._session.player.source.live:
            clips = memory.view(stream, now).clips(now - LIVE_SECONDS, now)
        else:
            clips = memory.clips(stream)
        cards = [self._card(assistant, *each) for each in enumerate(assistant.concepts())]
        return Overview(tuple(cards), tuple(clips), assistant.timeline(), assistant.lag)

    def _card(self, assistant: "Assistant", place: int, concept: Concept) -> Card:
        view = concept.views[-1].id
        same = (c for c in self.overview.cards if (c.name, c.view) == (concept.name, view))
        known = next(same, None)
        return Card(
            concept.name,
            ("A move: " if concept.kind == "action" else "") + concept.description,
            palette.NAMES[place % len(palette.NAMES)],
            view,
            known.picture if known else assistant.picture(concept),
        )
