"""The seek bar, made of the clips in memory, and under it when each name was seen."""

import math

from rich.text import Text
from textual import events
from textual.message import Message
from textual.widgets import Static

from pearl_agent.session.player import Player
from pearl_agent.session.text import one_line
from pearl_agent.ui import palette
from pearl_agent.ui.overview import LIVE_SECONDS, Overview

_LABEL = 9
_CLIP_SHADES = (palette.ACCENT, "#4d8fc4")


class Timeline(Static):
    class Chosen(Message):
        def __init__(self, time: float) -> None:
            super().__init__()
            self.time = time

    def __init__(self, player: Player) -> None:
        super().__init__()
        self._player = player
        self._drawn: tuple[Overview, int, int, int] | None = None

    def show(self, overview: Overview, lanes: int) -> None:
        """With a line each for the `lanes` names seen last."""
        now = self._cell(self._player.time)
        if (
            self._drawn
            and self._drawn[0] is overview
            and self._drawn[1:] == (now, self._cells, lanes)
        ):
            return
        self._drawn = overview, now, self._cells, lanes
        bar = [("─", palette.FAINT)] * self._cells
        for index, clip in enumerate(overview.clips):
            shade = _CLIP_SHADES[index % 2] if clip.indexed else palette.MUTED
            self._fill(bar, clip.start, clip.end, ("━", shade))
        bar[now] = ("●", "bold")
        lines = [self._line("clips", palette.MUTED, bar)]
        seen = {name: spans for name, spans in overview.sightings.items() if spans}
        latest = sorted(seen, key=lambda name: -max(span.end for span in seen[name]))[:lanes]
        for card in (card for card in overview.cards if card.name in latest):
            lane = [(" ", "")] * self._cells
            for span in seen[card.name]:
                self._fill(lane, span.start, span.end, ("━", card.colour.hex))
            lines.append(self._line(card.name, card.colour.hex, lane[: now + 1]))
        self.update(Text("\n").join(lines), layout=len(lines) != self.size.height)

    def on_click(self, event: events.Click) -> None:
        if (cell := event.x - _LABEL) >= 0:
            start, end = self._span
            self.post_message(self.Chosen(start + (end - start) * min(1, cell / self._cells)))

    @property
    def _cells(self) -> int:
        return max(1, self.size.width - _LABEL)

    @property
    def _span(self) -> tuple[float, float]:
        player = self._player
        if player.source.live:
            return player.time - LIVE_SECONDS, player.time
        return 0.0, player.duration or max(60.0, player.time)

    def _cell(self, time: float) -> int:
        start, end = self._span
        return min(self._cells - 1, math.floor((time - start) / (end - start) * self._cells))

    def _fill(
        self, cells: list[tuple[str, str]], start: float, end: float, mark: tuple[str, str]
    ) -> None:
        for cell in range(max(0, self._cell(start)), self._cell(max(start, end - 1e-3)) + 1):
            cells[cell] = mark

    def _line(self, label: str, style: str, cells: list[tuple[str, str]]) -> Text:
        name = one_line(label, _LABEL - 1, style)
        return Text.assemble(name, " " * (_LABEL - name.cell_len), *cells)
