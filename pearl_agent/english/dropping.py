"""What is said before and after a stream is dropped."""

from pearl_agent.english.changes import counted
from pearl_agent.memory.dropping import Dropped


def to_be_dropped(it: Dropped) -> str:
    return f"The names and the video's own file stay. Erase {it.stream} for good, {_with(it)}?"


def dropped(it: Dropped) -> str:
    return f"Dropped {it.stream}, {_with(it)}."


def _with(it: Dropped) -> str:
    clips, turns = counted(it.clips, "clip"), counted(it.exchanges, "turn")
    return f"with {clips}, its speech, its notices and {turns}"
