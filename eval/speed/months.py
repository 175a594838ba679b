"""Times questions and `forget` on a generated memory of a camera that has run for months.

Run it as `python -m pearl_agent.eval.speed.months FOLDER`. No model is loaded.
"""

import argparse
import json
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np

from pearl_agent import Assistant, Settings
from pearl_agent.memory import Memory
from pearl_agent.perception.features import describe
from pearl_agent.recognition.impressions import Impressions
from pearl_agent.recognition.upkeep import Upkeep
from pearl_agent.types import Box, Face, Subject
from pearl_agent.video.pictures import encode_jpeg

QUESTIONS = (
    "When did you last see Guest1?",
    "How many times did Guest2 come in?",
    "How long was Guest3 here in all?",
    "Who was with Guest4?",
    "Who came in the last 24 hours?",
    "Who was here the longest?",
)
_CLIP = 60
_VISIT_EVERY = 300
_STRANGERS = 0.05
_NEW_LOOK_EVERY = 10
_ROOM = np.full((8, 8, 3), (150, 120, 90), np.uint8)


class _People:
    def __init__(self) -> None:
        self.random = np.random.default_rng(0)

    def subject(self, person: int, left: float = 0.4) -> Subject:
        """Two people are a little alike, and two looks at one person are not quite."""

        def own(seed: int, size: int) -> np.ndarray:
            return np.random.default_rng(seed).standard_normal(size)

        form = own(0, 384) + own(person, 384) + 0.3 * self.random.standard_normal(384)
        features = describe(np.tile(form, (2, 2, 1)).astype("f4"), _ROOM, _ROOM, is_person=True)
        face = (own(person, 128) + 0.4 * self.random.standard_normal(128)) / 11
        box = Box(left, 0.1, left + 0.2, 0.9)
        return Subject(box, "person", 0.5, features, Face(face.astype("f4"), 0.9), stirred=True)

    def seconds(self, names: int, count: int) -> Iterator[list[Subject]]:
        """Who is in view at each second. A visit lasts 20 to 100 s, and one in five is by two."""
        for start in range(0, count, _VISIT_EVERY):
            people = self.random.choice(names, 1 + (self.random.random() < 0.2), replace=False) + 1
            people += (names + start) * (self.random.random() < _STRANGERS)
            arrival = int(self.random.integers(0, 19)) * _NEW_LOOK_EVERY
            leaving = arrival + int(self.random.integers(20, 101))
            for second in range(_VISIT_EVERY):
                if arrival <= second < leaving and second % _NEW_LOOK_EVERY == 0:
                    there = [self.subject(each, 0.1 + 0.5 * at) for at, each in enumerate(people)]
                yield there if arrival <= second < leaving else []


def generate(folder: Path, hours: int, names: int) -> None:
    people, picture, count = _People(), encode_jpeg(_ROOM), 3600 * hours
    with Memory(folder) as memory:
        stream = memory.open_stream("camera", "generated", "generated", time.time() - count)
        for person in range(1, names + 1):
            subject = people.subject(person)
            memory.define(
                *(stream, 0, f"Guest{person}", "entity"),
                sentence="",
                description="",
                frames=[(0, picture)],
                vector=None,
                box=subject.box,
                features=subject.features,
                face=subject.face,
                photo=True,
            )
        upkeep, seconds = Upkeep(memory, Impressions()), people.seconds(names, count)
        for start in range(0, count, _CLIP):
            looks = {float(second): next(seconds) for second in range(start, start + _CLIP)}
            clip = memory.add_clip(stream, start, start + _CLIP, [(start + _CLIP - 1, picture)])
            memory.add_looks(clip, looks)
            if upkeep.is_overdue:
                upkeep.step()
        upkeep.finish()


def measure(folder: Path) -> dict[str, float]:
    """Seconds. Each question is the first that a new assistant is asked."""
    seconds, settings = {}, Settings(memory=folder, method="grounded")
    with Assistant(settings=settings) as assistant:
        assistant.ask("Blorp?", history=False)  # Loads the dictionaries, as a chat does at start.
    for question in QUESTIONS:
        with Assistant(settings=settings) as assistant:
            seconds[question] = _timed(lambda: _ask(assistant, question))  # noqa: B023
    with Memory(folder) as memory:
        last = memory.concepts()[-1].name
        seconds["forget"] = _timed(lambda: Upkeep(memory, Impressions()).forget(last))
    return seconds


def _ask(assistant: Assistant, question: str) -> None:
    if (turn := assistant.ask(question, history=False)).kind != "answer":
        raise RuntimeError(f"{question} {turn.answer}")


def _timed(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return round(time.perf_counter() - start, 2)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="made if it is not there; loses a name each run")
    parser.add_argument("--hours", type=int, default=1000)
    parser.add_argument("--names", type=int, default=50)
    args = parser.parse_args()
    if not args.folder.exists():
        generate(args.folder, args.hours, args.names)
    print(json.dumps(measure(args.folder), indent=1))
