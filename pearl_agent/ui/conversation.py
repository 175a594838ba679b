"""The conversation beside the picture."""

from time import monotonic

from rich.text import Text
from textual.app import ComposeResult
from textual.containers import HorizontalGroup, VerticalGroup, VerticalScroll
from textual.widget import Widget
from textual.widgets import Static

from pearl_agent.session.session import Session
from pearl_agent.session.text import one_line, plain
from pearl_agent.session.updates import Answered, Asked, Caption, Listing, Note, Recalled, Update
from pearl_agent.types import Image
from pearl_agent.ui import lines, palette
from pearl_agent.ui.exchange import Citation, Exchange
from pearl_agent.ui.thumbnail import Thumbnail

_RECALLED = 20
_KEPT = 100
"""Entries on the screen, where each one slows the layout. /save writes all of them."""
_TABLE_WIDTH = 64
_SPINNER = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏"
_NOTE_COLOURS = {
    "info": palette.MUTED,
    "question": f"bold {palette.WARNING}",
    "warning": palette.WARNING,
    "error": palette.BAD,
}
_WELCOME = Text.assemble(
    ("PEARL", f"bold {palette.ACCENT}"),
    (" watches with you.\nName someone, then ask about now or the past.", palette.MUTED),
)


class Conversation(VerticalScroll, can_focus=False):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._welcome, self._activity = Static(_WELCOME), Static(id="activity")
        self._open: Exchange | None = None
        self._recalled = False
        self._progress = ""

    def compose(self) -> ComposeResult:
        yield from (self._welcome, self._activity)

    @property
    def citations(self) -> list[Citation]:
        """The evidence of the latest answer that has any."""
        cited = (each.citations for each in reversed(self.children) if isinstance(each, Exchange))
        return next(filter(None, cited), [])

    def add(self, update: Update) -> None:
        match update:
            case Asked(text, moment):
                self._open = Exchange(self._session, text, moment)
                self._append(self._open)
            case Answered(turn) if self._open and turn.kind != "notice":
                self._open.finish(turn)
                self._open = None
            case Answered():
                self._append(self._finished(update))
            case Note(text, "progress"):
                self._progress = text
            case Note(text, kind):
                self._append(Static(plain(text, _NOTE_COLOURS[kind])))
            case Listing(rows, pictures) if pictures:
                cards = (_card(*row, image) for row, image in zip(rows, pictures, strict=True))
                self._append(VerticalGroup(*cards, classes="roster"))
            case Listing(rows) if self.size.width < _TABLE_WIDTH:
                pairs = ((plain(term, palette.ACCENT), "  ", plain(what)) for term, what in rows)
                self._append(Static(Text("\n").join(Text.assemble(*each) for each in pairs)))
            case Listing(rows):
                self._append(Static(lines.listing(rows, palette.ACCENT)))
            case Recalled(turns):
                if self._recalled:
                    self.remove_children(self.children[1:-1])
                self._recalled = True
                self.mount_all(map(self._finished, turns[-_RECALLED:]), after=self._welcome)
            case Caption():
                pass  # It is shown under the picture.
            case _ if self._open:
                self._open.add(update)

    def show_activity(self) -> None:
        """What the assistant is busy with, and the messages that wait behind it."""
        session, text = self._session, Text()
        waiting = session.waiting
        if waiting or not session.model:
            doing = "Thinking. Esc cancels." if session.model else f"Loading. {self._progress}"
            doing = "Cancelling." if session.cancelling else doing
            spinner = _SPINNER[int(monotonic() * 5) % len(_SPINNER)]
            queued = [one_line(f"› {each}", 200) for each in waiting[bool(self._open) :]]
            text = Text("\n").join([*queued, plain(f"{spinner} {doing}", palette.MUTED)])
        if text != (before := self._activity.content):
            self._activity.update(text, layout=len(text) != len(str(before)))
            self._activity.display = bool(text)
        if self.max_scroll_y and not self._anchored:
            self.anchor()  # Any sooner, and Textual would push a short conversation to the bottom.

    def _finished(self, answered: Answered) -> Exchange:
        turn = answered.turn
        text = None if turn.kind == "notice" else turn.input
        exchange = Exchange(self._session, text, answered.moment)
        exchange.finish(turn)
        return exchange

    def _append(self, entry: Widget) -> None:
        self.mount(entry, before=self._activity)
        self.remove_children([each for each in self.children[1:-_KEPT] if each is not self._open])


def _card(term: str, what: str, image: Image) -> Widget:
    text = Text.assemble(plain(term, f"bold {palette.ACCENT}"), "\n", plain(what))
    return HorizontalGroup(Thumbnail(image), Static(text))
