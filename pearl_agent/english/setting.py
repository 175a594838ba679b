"""What a message is read against: the names, the time, and the conversation so far."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from pearl_agent.memory import Stream
from pearl_agent.query import Query, Scene
from pearl_agent.types import Evidence


class Unread(Exception):
    """Some word of the message is not accounted for."""


@dataclass(frozen=True)
class Earlier:
    """The question that a follow-up edits."""

    query: Query
    names: tuple[str, ...] = ()
    """Who was in its answer."""
    cited: Evidence | None = None


@dataclass(frozen=True)
class Setting:
    names: Sequence[str]
    time: float
    epoch: float | None = None
    moves: Sequence[str] = ()
    """Those of `names` that are movements."""
    kinds: Mapping[str, str] = field(default_factory=dict)
    """The noun, such as "dog", of each name that is known not to be a person's."""
    namings: Mapping[str, Evidence] = field(default_factory=dict)
    """Where each name was first given."""
    here: Callable[[], Sequence[str | None]] = tuple
    """Who is in the present frame: names, strangers' labels, and None for anyone without either."""
    recent: Sequence[tuple[str, ...]] = ()
    """Who was talked about, a turn at a time, the latest first."""
    last: Earlier | None = None
    answers: Sequence[tuple[str, ...]] = ()
    """Who was found for each of this message's questions so far."""
    was_said: Callable[[str], bool] = lambda _: False
    """Whether these very words have been heard. It settles where unquoted words end."""
    own_name: Callable[[], str | None] = lambda: None
    """The user's, if they have given it."""
    spoken: Sequence[Scene] = ()
    """The anchors about speech that have been taken out of the message."""
    stream: str = ""
    """The one whose `time` and `epoch` these are."""
    streams: Sequence[Stream] = ()
    present_of: Callable[[str], float] = lambda _: 0.0
    """The time in another stream. It raises `UnclearStream` for one that is out of reach."""

    def within(self, stream: str) -> "Setting":
        """For words whose times are another stream's."""
        if stream == self.stream:
            return self
        return replace(self, stream=stream, time=self.present_of(stream), epoch=self._epoch(stream))

    def shift(self, stream: str, to: str) -> float | None:
        """What turns one stream's times into another's, if they share a clock."""
        own, other = self._epoch(stream), self._epoch(to)
        return 0.0 if stream == to else None if own is None or other is None else own - other

    def _epoch(self, stream: str) -> float | None:
        return next((each.epoch for each in self.streams if each.name == stream), None)
