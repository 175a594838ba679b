"""One message on the screen: its tool calls, its answer as it is written, and its evidence."""

import asyncio

from rich.text import Text
from textual.app import ComposeResult
from textual.containers import HorizontalGroup, VerticalGroup
from textual.message import Message
from textual.widgets import Static

from pearl_agent.agent.turns import Token, ToolResult, Turn
from pearl_agent.memory.moment import Moment
from pearl_agent.models.interface import ToolCall
from pearl_agent.session import recall
from pearl_agent.session.session import Session
from pearl_agent.session.text import one_line, plain
from pearl_agent.types import Evidence, Image
from pearl_agent.ui import palette
from pearl_agent.ui.thumbnail import Thumbnail

_CITED = 4
_ARGUMENTS_WIDTH = 120
_COLOURS = {
    "error": palette.BAD,
    "definition": palette.GOOD,
    "correction": palette.GOOD,
    "question": palette.WARNING,
    "declined": palette.WARNING,
    "notice": f"bold {palette.WARNING}",
}


class Citation(VerticalGroup):
    """A piece of evidence. Clicking replays it."""

    class Chosen(Message):
        def __init__(self, citation: "Citation") -> None:
            super().__init__()
            self.citation = citation

    def __init__(self, session: Session, evidence: Evidence, moment: Moment) -> None:
        super().__init__()
        self._session, self.evidence, self.moment = session, evidence, moment
        self._thumbnail = Thumbnail()

    def compose(self) -> ComposeResult:
        assert self._session.assistant
        yield self._thumbnail
        yield Static(plain(recall.cite(self._session.assistant, self.evidence, self.moment)))

    def on_mount(self) -> None:
        self.run_worker(self._load)  # type: ignore[arg-type]

    def on_click(self) -> None:
        self.post_message(self.Chosen(self))

    async def _load(self) -> None:
        if (image := await asyncio.to_thread(self._image)) is not None:
            self._thumbnail.show(image)

    def _image(self) -> Image | None:
        assert self._session.assistant
        still = recall.key_still(self._session.assistant, self.evidence, self.moment)
        return still.frame().image if still else None


class _Row(HorizontalGroup):
    def on_resize(self) -> None:
        """Only whole thumbnails, the best first."""
        for index, citation in enumerate(self.children):
            step = self.children[0].outer_size.width + 1
            citation.display = not index or (index + 1) * step - 1 <= self.size.width


class Exchange(VerticalGroup):
    """`text` is None for a notice, which nobody asked for just now."""

    def __init__(self, session: Session, text: str | None, moment: Moment) -> None:
        super().__init__(classes="" if text else "notice")
        self._session, self._moment = session, moment
        when = moment.when(moment.time)
        if session.assistant and moment.view.stream.name != session.assistant.stream.name:
            when += f" in {moment.view.stream.name}"
        self._heading = Text.assemble(plain(when, palette.ACCENT), "  ", plain(text or "", "bold"))
        self._text = text
        self._calls: list[tuple[ToolCall, bool]] = []
        self._written = ""
        self._said, self._tools = Static(self._heading), Static(classes="tools")
        self._reading, self._answer = Static(classes="reading"), Static(classes="answer")
        self._tools.display = self._reading.display = self._answer.display = False
        self.citations: list[Citation] = []
        self._evidence = _Row(classes="evidence")

    def compose(self) -> ComposeResult:
        yield from (self._said, self._tools, self._reading, self._answer)
        with self._evidence:
            yield from self.citations

    def add(self, event: ToolCall | ToolResult | Token) -> None:
        if isinstance(event, Token):
            self._written += event.text
            self._show(self._answer, plain(self._written.strip()))
            return
        if isinstance(event, ToolCall):
            self._calls.append((event, False))
        else:
            self._calls = [(call, done or call.name == event.name) for call, done in self._calls]
        calls = (_call(call, done, self._text) for call, done in self._calls)
        self._show(self._tools, Text("\n").join(calls))

    def finish(self, turn: Turn) -> None:
        if turn.reading:
            self._show(self._reading, plain(f"Read as: {turn.reading}", palette.MUTED))
        answer = plain(turn.answer, _COLOURS.get(turn.kind, ""))
        if self._text is None:
            self._said.update(self._heading + answer)
        else:
            took = f"  {turn.seconds:.1f}s" if turn.seconds >= 0.05 else ""
            self._show(self._answer, Text.assemble(answer, (took, palette.MUTED)))
        self.citations = [
            Citation(self._session, evidence, self._moment) for evidence in turn.evidence[:_CITED]
        ]
        if self._evidence.is_attached:
            self._evidence.mount_all(self.citations)

    def _show(self, part: Static, text: Text) -> None:
        part.display = True
        part.update(text)


def _call(call: ToolCall, done: bool, said: str | None) -> Text:
    """With its arguments, but for the message itself and a query, which is shown in words."""
    arguments = {} if "asks" in call.arguments else call.arguments
    values = (v for value in arguments.values() for v in _listed(value) if v and v != said)
    return Text.assemble(
        ("✓ ", palette.GOOD) if done else ("… ", palette.WARNING),
        one_line(f"{call.name}  {', '.join(map(str, values))}", _ARGUMENTS_WIDTH, palette.MUTED),
    )


def _listed(value: object) -> list[object]:
    return list(value) if isinstance(value, list | tuple) else [value]
