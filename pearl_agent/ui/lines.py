"""A turn as lines of text."""

from collections.abc import Iterable

from rich.color import Color
from rich.style import Style
from rich.table import Table
from rich.text import Text

from pearl_agent.agent.turns import Turn
from pearl_agent.memory.moment import Moment
from pearl_agent.session.text import plain
from pearl_agent.session.updates import Note
from pearl_agent.types import Image
from pearl_agent.video.pictures import shrink

_STYLES = {
    "error": "red",
    "definition": "green",
    "question": "yellow",
    "declined": "yellow",
    "notice": "bold magenta",
}
_NOTE_STYLES = {"question": "bold yellow", "warning": "yellow", "error": "red"}
_CITED = 5


def said(turn: Turn, moment: Moment) -> Text:
    return Text.assemble(_stamp(turn.time, moment), plain(turn.input, "bold"))


def asked(text: str, moment: Moment) -> Text:
    return Text.assemble(_stamp(moment.time, moment), plain(text, "bold"))


def noticed(turn: Turn, moment: Moment) -> Text:
    return Text.assemble(_stamp(turn.time, moment), answered(turn))


def answered(turn: Turn) -> Text:
    return plain(turn.answer, _STYLES.get(turn.kind, ""))


def sources(turn: Turn, moment: Moment) -> Text:
    """How the message was read, the evidence, best first, and the tools that ran."""
    cited = [moment.cite(evidence) for evidence in turn.evidence]
    shown = ", ".join(cited[:_CITED]) + (
        f" and {len(cited) - _CITED} more" if cited[_CITED:] else ""
    )
    read = turn.reading and f"read as: {turn.reading}"
    facts = [read, shown and f"evidence {shown}", " > ".join(turn.tools), f"{turn.seconds:.1f} s"]
    return plain(" · ".join(filter(None, facts)), "dim")


def note(note: Note) -> Text:
    return plain(note.text, _NOTE_STYLES.get(note.kind, "dim"))


def listing(rows: Iterable[tuple[str, str]], colour: str = "cyan") -> Table:
    table = Table.grid(padding=(0, 2))
    table.add_column(style=colour, overflow="fold")
    table.add_column(overflow="fold")
    for row in rows:
        table.add_row(*map(plain, row))
    return table


def thumbnail(image: Image, columns: int = 12, rows: int = 6) -> Text:
    """The top of a picture in half blocks, where a face would be."""
    top = shrink(
        image[: image.shape[1] * 2 * rows // columns or 1], max(columns, 2 * rows)
    ).tolist()
    lines = (
        Text.assemble(*(("▀", _colours(*pair)) for pair in zip(upper, lower, strict=True)))
        for upper, lower in zip(top[::2], top[1::2], strict=False)
    )
    return Text("\n").join(lines)


def _colours(upper: list[int], lower: list[int]) -> Style:
    return Style.from_color(Color.from_rgb(*upper), Color.from_rgb(*lower))


def _stamp(time: float, moment: Moment) -> Text:
    return Text(f"{moment.when(time)}  ", "cyan")
