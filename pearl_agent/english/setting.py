"""What a message is read against: the names, the time, and the conversation so far."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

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
