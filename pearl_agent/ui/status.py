"""The bottom line: where the video is, how far indexing lags, and which model runs where."""

from time import monotonic, strftime

from rich.text import Text
from textual.widgets import Static

from pearl_agent.session.captions import is_listening
from pearl_agent.session.session import Session
from pearl_agent.session.text import one_line
from pearl_agent.times import format_time
from pearl_agent.ui import palette

_DROPPING_SECONDS = 3.0
_DROPS_WORTH_SAYING = 10


class Status(Static):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._counted = (monotonic(), 0)
        self._dropping = False

    def show(self, lag: float) -> None:
        player, width = self._session.player, self.size.width
        facts = [self._position(), self._lag(lag)]
        if is_listening(self._session):
            facts.insert(1, Text(" LISTENING ", f"bold reverse {palette.BAD}"))
        if self._is_dropping():
            facts.append(Text("dropping frames", palette.WARNING))
        help_ = Text("  F1 help", palette.MUTED)
        dot = Text.assemble((" · ", palette.FAINT))
        room = width - help_.cell_len - sum(fact.cell_len + dot.cell_len for fact in facts)
        facts.append(self._model(room))
        if (room := room - facts[-1].cell_len - dot.cell_len) >= 5:
            facts.append(one_line(player.source.name, room, palette.MUTED))
        line = dot.join(facts)
        line.truncate(max(1, width - help_.cell_len), overflow="ellipsis", pad=True)
        if (line := line + help_) != self.content:
            self.update(line, layout=False)

    def _position(self) -> Text:
        player = self._session.player
        if not player.connected:
            return Text("● disconnected, retrying", f"bold {palette.BAD}")
        if player.source.live:
            return Text.assemble(("● live ", f"bold {palette.GOOD}"), strftime("%H:%M:%S"))
        state = "■ ended" if player.ended else "‖ paused" if player.paused or player.held else "▶"
        return Text.assemble(
            (f"{state} {format_time(player.time)}", "bold"),
            (f" / {format_time(player.duration)}" if player.duration else "", palette.MUTED),
            (f" {player.speed:g}×" if player.speed != 1 else "", palette.ACCENT),
        )

    def _lag(self, lag: float) -> Text:
        if not self._session.assistant:
            return Text("starting", palette.WARNING)
        amount = f"{lag:.0f} s" if lag < 100 else f"{lag / 60:.0f} min"
        return Text(f"lag {amount}", palette.WARNING if lag > 15 else palette.MUTED)

    def _model(self, room: int) -> Text:
        model = self._session.model
        if not model:
            return Text("loading models", palette.WARNING)
        place = f" on {model.device}"
        name = one_line(model.name.rstrip("/").rpartition("/")[2], max(4, room - len(place)))
        return Text(name.plain + place, palette.MUTED)

    def _is_dropping(self) -> bool:
        since, before = self._counted
        if monotonic() - since > _DROPPING_SECONDS:
            dropped = self._session.player.dropped
            self._dropping = dropped - before >= _DROPS_WORTH_SAYING
            self._counted = monotonic(), dropped
        return self._dropping
