"""What is said before and after a stream is dropped."""

from pearl_agent.memory.dropping import Dropped


def to_be_dropped(it: Dropped) -> str:
    return f"The names and the video's own file stay. Erase {it.stream} for good, {_with(it)}?"


def dropped(it: Dropped) -> str:
    return f"Dropped {it.stream}, {_with(it)}."


def _with(it: Dropped) -> str:
    clips, turns = "clip" + "s" * (it.clips != 1), "turn" + "s" * (it.exchanges != 1)
    return f"with {it.clips} {clips}, its speech, its notices and {it.exchanges} {turns}"
