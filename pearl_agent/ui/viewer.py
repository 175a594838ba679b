"""What the picture shows: the video, the frame being pointed at, or a replay of evidence."""

from collections.abc import Generator
from dataclasses import dataclass
from time import monotonic

from textual.color import Color

from pearl_agent.memory.moment import Moment
from pearl_agent.session import recall
from pearl_agent.session.reel import Reel
from pearl_agent.session.session import Mark, Session
from pearl_agent.session.updates import Note
from pearl_agent.types import Box, Evidence
from pearl_agent.ui import palette
from pearl_agent.ui.overview import Surveyor
from pearl_agent.ui.painting import Outline
from pearl_agent.video.source import Shot

Point = tuple[float, float]
"""Fractions of the picture's width and height."""

SHORTEST_REPLAY = 2.0
_LINGER_SECONDS = 0.5
_SMALLEST_BOX = 0.02


@dataclass(frozen=True)
class Scene:
    shot: Shot
    outlines: tuple[Outline, ...]


@dataclass
class Pointing:
    shot: Shot | None
    mark: Mark
    corner: Point
    box: Box | None = None


@dataclass
class Replay:
    evidence: Evidence
    caption: str
    reel: Reel
    seconds: float
    began: float | None = None


class Viewer:
    """The screen's thread uses the controls, and one other thread asks for the `scene`."""

    def __init__(self, session: Session, surveyor: Surveyor) -> None:
        self._session, self._player, self._surveyor = session, session.player, surveyor
        self.pointing: Pointing | None = None
        self.replay: Replay | None = None
        self.latest: Scene | None = None
        """The last `scene`, for any thread."""

    def press(self, at: Point) -> None:
        """Hold the frame, so that the box is drawn on what it will be read against."""
        if self.replay:
            self.resume()
        elif self.pointing:
            self.pointing.corner, self.pointing.box = at, None
        elif self._player.source.live and not self._player.settled:
            self._session.tell(Note("Still starting. Point again in a moment."))
        else:
            self._player.held = True
            self.pointing = Pointing(self._player.shot, self._session.mark(), at)

    def drag(self, to: Point) -> None:
        if self.pointing:
            (left, right), (top, bottom) = (
                sorted(min(1.0, max(0.0, value)) for value in pair)
                for pair in zip(self.pointing.corner, to, strict=True)
            )
            is_box = min(right - left, bottom - top) >= _SMALLEST_BOX
            self.pointing.box = Box(left, top, right, bottom) if is_box else None

    def release(self) -> None:
        if self.pointing and not self.pointing.box:
            self.resume()

    def show(self, evidence: Evidence, moment: Moment) -> None:
        """Replay from the file where there is one, and otherwise from the stored frames."""
        source, assistant = self._player.source, self._session.assistant
        assert assistant

        def stored(_: float) -> Generator[Shot]:
            for still in recall.stills(assistant, evidence, moment):
                yield Shot.from_image(still.time, still.frame().image)

        if evidence.stream == assistant.stream.name and not source.live:
            start = max(0.0, min(evidence.start, evidence.end - SHORTEST_REPLAY))
            reel = Reel(source.shots, start, evidence.end)
        else:
            reel = Reel(stored, evidence.start)
        seconds = max(SHORTEST_REPLAY, evidence.end - reel.start) + _LINGER_SECONDS
        caption = f"Replay {recall.cite(assistant, evidence, moment)}"
        self.pointing, self.replay = None, Replay(evidence, caption, reel, seconds)
        self._player.held = True

    def resume(self) -> None:
        """Back to the video, where it was."""
        self.pointing = self.replay = None
        self._player.held = False

    def end_finished_replay(self) -> None:
        replay = self.replay
        if replay and replay.began and not replay.reel.shot:
            self._session.tell(Note("That footage is no longer stored.", "warning"))
            self.resume()
        elif replay and replay.began and monotonic() - replay.began > replay.seconds:
            self.resume()

    def scene(self) -> Scene | None:
        replay, pointing, shot = self.replay, self.pointing, self._player.shot
        if replay:
            replay.reel.advance(replay.reel.start + (monotonic() - (replay.began or monotonic())))
            replay.began = replay.began or monotonic()
            outlines = [Outline(replay.caption, Color.parse(palette.ACCENT))]
            shot = replay.reel.shot or shot
        elif pointing and pointing.box:
            shot, outlines = pointing.shot, [Outline("", palette.POINTING, pointing.box)]
        else:
            shot, outlines = pointing.shot if pointing else shot, self._names()
        if not self._player.connected:
            outlines.append(Outline("Disconnected", Color.parse(palette.BAD)))
        self.latest = Scene(shot, tuple(outlines)) if shot else None
        return self.latest

    def _names(self) -> list[Outline]:
        assistant, overview = self._session.assistant, self._surveyor.overview
        if not assistant or not self._player.settled:
            return []
        seen = assistant.on_screen()
        return [Outline(name, overview.colour(name), box) for name, box in seen.items()]
