"""What the keys and the mouse do, on the screen and in the window."""

from collections.abc import Callable, Sequence

from pearl_agent.memory.moment import Moment
from pearl_agent.session.player import FASTEST, SLOWEST
from pearl_agent.session.session import Mark, Session
from pearl_agent.types import Evidence
from pearl_agent.ui.overview import Surveyor
from pearl_agent.ui.viewer import Viewer

KEYS = (
    ("Space, Ctrl-P", "pause or play"),
    ("← →", "5 s back or on; 30 s with Shift"),
    ("Shift-↑ ↓", "faster, slower"),
    ("Drag", "point at a subject in the picture"),
    ("Ctrl-R, click", "replay the evidence"),
    ("↑ ↓", "earlier messages"),
    ("Tab", "finish a name or a command"),
    ("PgUp PgDn", "scroll the conversation"),
    ("Esc", "cancel an answer, a box or a replay"),
    ("Ctrl-C, Ctrl-D", "leave"),
)


class Controls:
    def __init__(self, session: Session, viewer: Viewer, surveyor: Surveyor) -> None:
        self._session, self._player = session, session.player
        self._viewer, self._surveyor = viewer, surveyor
        self._began: Mark = None

    @property
    def mark(self) -> Mark:
        """What the message being typed is about."""
        pointing = self._viewer.pointing
        return pointing.mark if pointing else self._began

    def typed(self, text: str) -> None:
        if not text:
            self._began = None
        elif self._began is None:
            if self._viewer.replay:
                self._viewer.resume()
            self._began = self._session.mark()

    def send(self, text: str) -> None:
        if not text.strip():
            return
        pointing, jumps = self._viewer.pointing, self._player.jumps
        command, _ = self._session.command_in(text)
        self._session.send(text, self.mark, pointing.box if pointing else None)
        self._began = None
        if self._player.jumps != jumps:
            self._jumped()
        elif not (command and command.at_once):
            self._viewer.resume()

    def escape(self) -> bool:
        """Give up the nearest thing under way, and say whether there was one."""
        if self._viewer.replay or self._viewer.pointing:
            self._viewer.resume()
        elif self._session.waiting:
            self._session.cancel()
        else:
            return False
        return True

    def pause(self) -> None:
        player = self._player
        if self._viewer.replay:
            self._viewer.resume()
        elif player.ended:
            self._jump(player.play)
        else:
            self._session.attempt(player.play if player.paused else player.pause)

    def seek(self, time: float) -> None:
        self._jump(self._player.seek, time)

    def skip(self, seconds: float) -> None:
        self._jump(self._player.skip, seconds)

    def change_speed(self, factor: float) -> None:
        speed = self._player.speed * factor
        if SLOWEST <= speed <= FASTEST:
            self._session.attempt(self._player.set_speed, speed)

    def replay(self, cited: Sequence[tuple[Evidence, Moment]]) -> None:
        """The first of the evidence or, during a replay, the next."""
        evidence, running = [each for each, _ in cited], self._viewer.replay
        if running and running.evidence in evidence:
            self._viewer.show(*cited[(evidence.index(running.evidence) + 1) % len(cited)])
        elif cited:
            self._viewer.show(*cited[0])

    def _jump(self, move: Callable[..., None], *arguments: float) -> None:
        jumps = self._player.jumps
        self._session.attempt(move, *arguments)
        if self._player.jumps != jumps:
            self._jumped()

    def _jumped(self) -> None:
        """A half-typed message goes along, or after a rewind it would be about the future."""
        self._viewer.resume()
        self._began = None if self._began is None else self._player.time
        self._surveyor.refresh()
