"""The chat on the whole terminal: the video, and the conversation beside it."""

import os
import signal
import sys
from typing import TYPE_CHECKING, ClassVar

from textual.app import App, ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Center, Container, Vertical
from textual.geometry import Size

from pearl_agent.memory.moment import Moment
from pearl_agent.session import commands
from pearl_agent.session.captions import Captions
from pearl_agent.session.session import Session
from pearl_agent.session.updates import Answered, Recalled
from pearl_agent.times import format_time
from pearl_agent.ui import palette
from pearl_agent.ui.captions import CaptionBar
from pearl_agent.ui.cards import Cards
from pearl_agent.ui.controls import KEYS, Controls
from pearl_agent.ui.conversation import Conversation
from pearl_agent.ui.exchange import Citation
from pearl_agent.ui.overview import Surveyor
from pearl_agent.ui.picture import Picture
from pearl_agent.ui.prompt import Prompt, completions
from pearl_agent.ui.status import Status
from pearl_agent.ui.terminal import Terminal
from pearl_agent.ui.thumbnail import Sharpener
from pearl_agent.ui.timeline import Timeline
from pearl_agent.ui.viewer import Viewer

if TYPE_CHECKING:
    from pearl_agent.ui.window import Window

_SIDE_BY_SIDE = 72
"""Columns from which the conversation fits beside the picture."""
_PICTURE_PATIENCE = 2.0
"""Seconds for which the models wait for the first picture, since importing them stalls it."""
_ON_AN_EMPTY_LINE = {
    "space": "pause",
    "left": "skip(-5)",
    "right": "skip(5)",
    "shift+left": "skip(-30)",
    "shift+right": "skip(30)",
}


class ChatScreen(App[None], inherit_bindings=False):
    CSS_PATH = "screen.tcss"
    ENABLE_COMMAND_PALETTE = ALLOW_SELECT = False
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding(keys, action, priority=True)
        for keys, action in {
            "ctrl+c,ctrl+d": "quit",
            "escape": "escape",
            "f1": "help",
            "ctrl+p": "pause",
            "shift+up": "speed(2)",
            "shift+down": "speed(0.5)",
            "ctrl+r": "replay",
            "pageup": "page(-1)",
            "pagedown": "page(1)",
        }.items()
    ]

    def __init__(
        self, session: Session, terminal: Terminal, window: "Window | None" = None
    ) -> None:
        super().__init__()
        self.register_theme(palette.THEME)
        self.theme = palette.THEME.name
        self.session, self._terminal, self._window = session, terminal, window
        session.keys = KEYS
        self.surveyor = Surveyor(session)
        self.viewer = Viewer(session, self.surveyor)
        self.controls = Controls(session, self.viewer, self.surveyor)
        self.picture = Picture(self.viewer, terminal)
        self.timeline, self.cards = Timeline(session.player), Cards()
        self.conversation, self.status = Conversation(session), Status(session)
        self.prompt = Prompt(self._complete, _ON_AN_EMPTY_LINE)
        self._sharpener = Sharpener(terminal)
        self._captions, self.caption_bar = Captions(session), CaptionBar()
        self.caption_bar.display = False
        self._stage = Vertical(
            Center(self.picture), self.caption_bar, self.timeline, self.cards, id="stage"
        )
        self._opening = False
        self._arranged: object = None

    def compose(self) -> ComposeResult:
        yield Container(self._stage, self.conversation, id="main")
        yield from (self.prompt, self.status)

    def on_mount(self) -> None:
        self.session.start()
        self.session.spawn(lambda: self.picture.paint_until(self.session.over))
        self._arrange()
        self.set_interval(1 / 40, self._paint)
        self.set_interval(1 / 10, self._update)
        self.set_timer(_PICTURE_PATIENCE, self._open)

    def on_unmount(self) -> None:
        self.session.over.set()
        self.surveyor.refresh()

    def on_input_changed(self, changed: Prompt.Changed) -> None:
        self.controls.typed(changed.value)

    def on_input_submitted(self, submitted: Prompt.Submitted) -> None:
        self.controls.send(submitted.value)
        self.conversation.scroll_end(animate=False)

    def on_citation_chosen(self, chosen: Citation.Chosen) -> None:
        self.viewer.show(chosen.citation.evidence, chosen.citation.moment)

    def on_timeline_chosen(self, chosen: Timeline.Chosen) -> None:
        self.controls.seek(chosen.time)

    def action_escape(self) -> None:
        if not self.controls.escape():
            self.prompt.put_away()

    def action_help(self) -> None:
        self.session.send("/help")
        self.conversation.scroll_end(animate=False)

    def action_pause(self) -> None:
        self.controls.pause()

    def action_skip(self, seconds: float) -> None:
        self.controls.skip(seconds)

    def action_speed(self, factor: float) -> None:
        self.controls.change_speed(factor)

    def action_replay(self) -> None:
        self.controls.replay([(each.evidence, each.moment) for each in self.conversation.citations])

    def action_page(self, step: int) -> None:
        pane = self.conversation
        pane.scroll_relative(y=step * max(1, pane.size.height - 2), animate=False)

    def write(self, escapes: str) -> None:
        """Through Textual's own queue, as one update, leaving the cursor where it was."""
        if escapes and self._driver:
            self._driver.write(f"\x1b[?2026h\x1b7{escapes}\x1b8\x1b[?2026l")

    def _fatal_error(self) -> None:
        """Textual's own report lists local variables, and one may hold a password."""
        self.session.failure = self._exception
        self._close_messages_no_wait()

    def _open(self) -> None:
        if not self._opening:
            self._opening = True
            self.session.spawn(lambda: self.session.open(load="later"))
            self.session.spawn(self.surveyor.run)
            self.session.spawn(self._captions.run)

    def _paint(self) -> None:
        if self.session.over.is_set() or not self.is_running:
            return self.exit()
        self._arrange()
        if not self._terminal.is_busy():
            self.write(self.picture.escapes() + self._sharpener.escapes(self.screen))
        if self.picture.shown:
            self._open()
        if self._window:
            self._window.update(self.viewer, self.controls)
        return None

    def _update(self) -> None:
        if self.session.over.is_set() or not self.is_running:
            return
        while not self.session.updates.empty():
            update = self.session.updates.get()
            self.conversation.add(update)
            if isinstance(update, Recalled):
                said = (each.turn for each in update.turns if each.turn.kind != "notice")
                self.prompt.set_history(turn.input for turn in said)
            if isinstance(update, Answered) and update.turn.kind == "notice":
                self.bell()
            if isinstance(update, Answered | Recalled):
                self.surveyor.refresh()
        overview = self.surveyor.overview
        self.viewer.end_finished_replay()
        self.conversation.show_activity()
        self.caption_bar.show("" if self.viewer.replay else self._captions.shown)
        self.cards.show(overview.cards)
        self.timeline.show(overview, lanes=max(1, self.size.height // 9))
        self.status.show(overview.lag)
        self._label_prompt()

    def _label_prompt(self) -> None:
        mark, pointing = self.controls.mark, self.viewer.pointing
        title, hint = "", "Name someone, ask, or type / for commands"
        if not self.session.model:
            hint = "You can type while the models load"
        if mark is not None:
            when = mark.when(mark.time) if isinstance(mark, Moment) else format_time(mark)
            title = f"about the box at {when}" if pointing else f"about {when}"
        if pointing:
            hint = 'Name it, as in "This is Mira". Esc lets go'
        elif self.viewer.replay:
            hint = "Replaying. Esc returns"
        if command := self.session.command_in(self.prompt.value)[0]:
            title = f"{self.prompt.value.split()[0].lower()} {command.arguments}".strip()
            title += f": {command.help}"
        self.prompt.label(title, hint)

    def _arrange(self) -> None:
        shape = self.size, self.picture.aspect
        if shape == self._arranged:
            return
        self._arranged = shape
        width, height = self.size
        stacked = width < _SIDE_BY_SIDE
        self.screen.set_class(stacked, "stacked")
        self.screen.set_class(width >= 110 and height >= 32, "roomy")
        room = Size(width, (height - 4) * 2 // 5)
        if not stacked:
            room = Size(
                max(width * 11 // 20, min(width - 56, width * 2 // 3)),
                min(height - 11, (height - 4) * 7 // 10),
            )
        self._stage.styles.width = room.width
        self.picture.fit(Size(max(1, room.width - 2), max(1, room.height)))

    def _complete(self, text: str) -> list[str]:
        names = [card.name for card in self.surveyor.overview.cards]
        return completions(text, commands.offered(self.session), names)


def chat_on_screen(session: Session, terminal: Terminal, window: "Window | None") -> None:
    for name in {"SIGINT", "SIGTERM", "SIGHUP"} & signal.Signals.__members__.keys():
        signal.signal(signal.Signals[name], lambda *_: session.over.set())
    # A thread that imports or indexes would otherwise keep each step of a frame waiting 5 ms.
    sys.setswitchinterval(0.0005)
    if terminal.true_colour:
        os.environ["COLORTERM"] = "truecolor"  # For Textual, which does not know that tmux copes.
    with session.showing_log():
        ChatScreen(session, terminal, window).run()
