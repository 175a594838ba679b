"""A card for each name: its picture and its description."""

from rich.text import Text
from textual.app import ComposeResult
from textual.containers import Horizontal, ItemGrid, VerticalScroll
from textual.widgets import Static

from pearl_agent.session.text import plain
from pearl_agent.ui import palette
from pearl_agent.ui.overview import Card
from pearl_agent.ui.thumbnail import Thumbnail

_NO_NAMES = 'No names yet. Type "This is Mira", or drag a box around someone first.'


class Cards(VerticalScroll, can_focus=False):
    cards: tuple[Card, ...] = ()

    def show(self, cards: tuple[Card, ...]) -> None:
        if cards != self.cards:
            self.cards = cards
            self.refresh(recompose=True)

    def compose(self) -> ComposeResult:
        if not self.cards:
            yield Static(Text(_NO_NAMES, palette.MUTED))
            return
        with ItemGrid(min_column_width=30):
            for card in reversed(self.cards):
                name = plain(card.name, f"bold {card.colour.hex}")
                text = Text.assemble(name, "\n", plain(card.description, palette.MUTED))
                yield Horizontal(Thumbnail(card.picture), Static(text), classes="card")
