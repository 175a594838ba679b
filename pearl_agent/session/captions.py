"""The speech that goes with the picture, and a search of what has been said."""

import math
from typing import TYPE_CHECKING

from pearl_agent.errors import InputError
from pearl_agent.lookup.transcript import Transcript
from pearl_agent.memory import Said
from pearl_agent.memory.moment import Moment
from pearl_agent.session.session import Session
from pearl_agent.session.updates import Caption, Listing, Note
from pearl_agent.types import Evidence

if TYPE_CHECKING:
    from pearl_agent.assistant import Assistant

_TICK = 0.1
_LINGER = 1.0
"""Seconds for which a caption outlasts its words."""
_READING = 4.0
"""Seconds for which one that came late is shown."""
_LATEST = 30.0
"""Seconds after its end beyond which an utterance is no caption for the picture."""
_LISTED = 20


class Captions:
    """Subtitles are shown as they are spoken. Speech that is transcribed comes when it is known."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._until: dict[Said, float] = {}
        self.shown: list[Said] = []

    def run(self) -> None:
        """Until the session is over, telling it of each caption as it comes."""
        session, jumps, since = self._session, -1, 0.0
        while not session.over.wait(_TICK):
            assistant, player = session.assistant, session.player
            if not assistant or not _hears(assistant) or not player.settled:
                continue
            if player.jumps != jumps:
                jumps, since, self._until = player.jumps, player.time, {}
            self._follow(assistant, since, player.time)

    def _follow(self, assistant: "Assistant", since: float, time: float) -> None:
        # An utterance that has begun is no part of any turn's view yet, but is heard in the room.
        view = assistant.memory.view(assistant.stream, math.inf)
        begun = view.speech(max(since, time - _LATEST), time)
        now = assistant.memory.view(assistant.stream, time)
        for said in begun:
            if said not in self._until:
                is_late = said.end < time
                self._until[said] = time + _READING if is_late else said.end + _LINGER
                self._session.tell(Caption(said, Moment(now).when(said.start)))
        self._until = {said: self._until[said] for said in begun}
        speaking = [said for said in begun if said.end > time]
        self.shown = speaking or [said for said in begun[-1:] if self._until[said] > time]


def search(session: Session, typed: str) -> None:
    """List the latest lines that have some words, or else the closest one."""
    assistant = session.ready()
    if not _hears(assistant):
        raise InputError("--method paper does not listen. Leave it out to have captions.")
    moment, words = assistant.moment(), typed.strip("\"'“” ")
    transcript = Transcript(moment.view.speech())
    passages = [*dict.fromkeys(transcript.with_words(words) if words else transcript.sentences())]
    if not transcript.said:
        cause = "I have heard no speech" if moment.view.listened() else "I wasn't listening"
        session.tell(Note(f"There are no captions so far: {cause}."))
    elif not passages:
        closest = transcript.closest(words, assistant.models, assistant.memory)
        passages = [closest.passage] if closest else []
        session.tell(Note(f"No caption so far has those words.{' The closest:' * bool(closest)}"))
    elif passages[_LISTED:]:
        session.tell(Note(f"The last {_LISTED} of {len(passages)}:"))
    if quotes := [transcript.quote(passage) for passage in passages[-_LISTED:]]:
        times = (moment.cite(Evidence(each.stream, each.start, each.start)) for each in quotes)
        session.tell(Listing(tuple(zip(times, (each.text for each in quotes), strict=True))))


def is_listening(session: Session) -> bool:
    """Whether the sound of a live source is being taken down."""
    return bool(session.player.source.live and session.assistant and session.assistant.listening)


def _hears(assistant: "Assistant") -> bool:
    return assistant.settings.method != "paper"
