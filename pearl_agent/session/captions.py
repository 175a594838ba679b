"""The speech that goes with the picture, and a search of what has been said."""

from typing import TYPE_CHECKING

from pearl_agent.errors import InputError
from pearl_agent.lookup.transcript import Transcript
from pearl_agent.memory import Said
from pearl_agent.memory.moment import Moment
from pearl_agent.session.desk import Desk
from pearl_agent.session.session import Session
from pearl_agent.session.updates import Caption, Listing, Note
from pearl_agent.types import Evidence

if TYPE_CHECKING:
    from pearl_agent.assistant import Assistant

_TICK = 0.1
_READING = 4.0
"""Seconds for which words that were transcribed long after they were said stay up."""
_LATE, _LATEST = 1.0, 30.0
"""Seconds after their end from which words count as late, and from which they are left out."""
_LISTED = 20


class Captions:
    """Keeps the words to show with the picture, and tells the session of each utterance once."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._came: dict[Said, float] = {}
        self.shown = ""

    def run(self) -> None:
        session, jumps, since = self._session, -1, 0.0
        while not session.over.wait(_TICK):
            assistant, player = session.assistant, session.player
            if not assistant or not _hears(assistant) or not player.settled:
                continue
            if player.jumps != jumps:
                jumps, since, self._came = player.jumps, player.time, {}
            self._follow(assistant, since, player.time)

    def _follow(self, assistant: "Assistant", since: float, time: float) -> None:
        moment = Moment(assistant.memory.view(assistant.stream, time))
        known = moment.view.speech(max(since, time - _LATEST))
        for said in known:
            if said not in self._came:
                self._session.tell(Caption(said, moment.when(said.start)))
        self._came = {said: self._came.get(said, time) for said in known}
        late = [s.text for s in known[-1:] if max(s.end + _LATE, time - _READING) < self._came[s]]
        self.shown = assistant.caption() or "".join(late)


def search(desk: Desk, typed: str) -> None:
    """List the latest lines that have some words, or else the closest one."""
    assistant = desk.ready()
    if not _hears(assistant):
        raise InputError("--method paper does not listen. Leave it out to have captions.")
    moment, words = assistant.moment(), typed.strip("\"'“” ")
    transcript = Transcript(moment.view.speech())
    passages = [*dict.fromkeys(transcript.with_words(words) if words else transcript.sentences())]
    if not transcript.said:
        cause = "I have heard no speech" if moment.view.listened() else "I wasn't listening"
        desk.tell(Note(f"There are no captions so far: {cause}."))
    elif not passages:
        closest = transcript.closest(words, assistant.models, assistant.memory)
        passages = [closest.passage] if closest else []
        desk.tell(Note(f"No caption so far has those words.{' The closest:' * bool(closest)}"))
    elif passages[_LISTED:]:
        desk.tell(Note(f"The last {_LISTED} of {len(passages)}:"))
    if quotes := [transcript.quote(passage) for passage in passages[-_LISTED:]]:
        times = (moment.cite(Evidence(each.stream, each.start, each.start)) for each in quotes)
        desk.tell(Listing(tuple(zip(times, (each.text for each in quotes), strict=True))))


def is_listening(session: Session) -> bool:
    """Whether the sound of a live source is being taken down."""
    return bool(session.player.source.live and session.assistant and session.assistant.listening)


def _hears(assistant: "Assistant") -> bool:
    return assistant.settings.method != "paper"
