"""Timelines written as text: a word for each second, of the initials of who is there."""

from pearl_agent.lookup.lanes import Lane, Lanes
from pearl_agent.lookup.timeline import Timeline
from pearl_agent.memory.spans import merged
from pearl_agent.result import Seen, Sighting
from pearl_agent.types import Box

NAMES = ["Ann", "Bo", "Cy"]
BOXES = {
    "Ann": Box(0.1, 0.2, 0.3, 0.9),
    "Bo": Box(0.7, 0.2, 0.9, 0.9),
    "Cy": Box(0.4, 0.2, 0.6, 0.9),
}


def frame(time, word, stream="film"):
    """A capital is a clear match and a small letter a faint one. "?" is a stranger."""
    found = {
        n: Sighting(BOXES[n], 6.0 if n[0] in word else 0.5) for n in NAMES if n[0] in word.upper()
    }
    return Seen(stream, float(time), found, (Sighting(Box(0, 0, 0.1, 0.1), 3.0),) * word.count("?"))


def timeline(words):
    """It is half a second after the last frame."""
    words = words.split() if isinstance(words, str) else words
    frames = [frame(time, word) for time, word in enumerate(words)]
    return Timeline(frames, NAMES, ("film", len(words) - 0.5))


def cameras(**words_by_name):
    """They record at once, each by a clock that began 100 s before the last one's. "x" is down."""
    frames, lanes = [], {}
    for place, (name, words) in enumerate(words_by_name.items()):
        words, lead = words.split() if isinstance(words, str) else words, 100 * place
        frames += [frame(lead + t, word, name) for t, word in enumerate(words) if word != "x"]
        outages = merged((lead + t, lead + t + 1) for t, word in enumerate(words) if word == "x")
        lanes[name] = Lane((0, -lead), True, lead + len(words), words[-1] != "x", outages)
    return Timeline(frames, NAMES, (next(iter(lanes)), len(words)), lanes=Lanes(lanes))
