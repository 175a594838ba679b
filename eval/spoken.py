"""How often a question about speech finds the right utterance: `python -m pearl_agent.eval.spoken`.

Each question is a whole turn, so the grammar is measured with the search.
"""

import argparse
import json
import random
import re
import tempfile
import time
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from pearl_agent.assistant import Assistant
from pearl_agent.config import Settings
from pearl_agent.memory.phrases import UNSPACED, bare
from pearl_agent.toolkit import Models
from pearl_agent.types import Utterance

_SLOT, _SPOKEN = 4.0, 3.0
"""Seconds from one utterance to the next, and the length of each."""
_FRAMES = ("When did someone say {}?", 'Did anyone say "{}"?', "when did they say {}")


class Question(NamedTuple):
    kind: str
    text: str
    line: int | None
    """Which utterance is the answer, if any is."""


def measure(part: str, models: Models) -> dict[str, Any]:
    lines, questions = _read(part)
    right: dict[str, list[bool]] = {}
    missed = []
    with tempfile.TemporaryDirectory() as folder, _having_heard(lines, folder, models) as assistant:
        for kind, text, line in [*_exact(lines), *questions]:
            turn = assistant.ask(text, at=len(lines) * _SLOT, history=False)
            # An answer that quotes nothing cites all that was listened to.
            quoted = [each for each in turn.evidence[:1] if each.end - each.start < 4 * _SLOT]
            if line is None:
                is_right = bool(turn.query) and not quoted
            else:
                is_right = any(each.start <= line * _SLOT < each.end for each in quoted)
            right.setdefault(kind, []).append(is_right)
            missed += [] if is_right else [{"question": text, "answer": turn.answer}]
    counts = {kind: {"right": sum(each), "of": len(each)} for kind, each in right.items()}
    return {"utterances": len(lines), **counts, "missed": missed}


def pace(hours: float, models: Models) -> dict[str, float]:
    """Seconds for a turn when the memory holds so many hours of speech."""
    lines, _ = _read("choosing")
    lines = [f"{lines[n % len(lines)]} {n}" for n in range(int(hours * 3600 / _SLOT))]
    asked = {
        "exact": "When did someone say blue whale?",
        "first_by_meaning": "When did they talk about tsunamis?",
        "later_by_meaning": "When did they talk about overfishing?",
    }
    models.sentences.embed(["Loading is not counted."])
    with tempfile.TemporaryDirectory() as folder, _having_heard(lines, folder, models) as assistant:
        assistant.ask("What was said at 0:01?", at=_SLOT)
        seconds: dict[str, float] = {}
        for name, text in asked.items():
            began = time.process_time()
            turn = assistant.ask(text, at=hours * 3600)
            seconds |= {name: turn.seconds, f"{name}_processor": time.process_time() - began}
    return {name: round(value, 3) for name, value in seconds.items()}


def _read(part: str) -> tuple[list[str], list[Question]]:
    texts = tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))[part]
    never = [Question("never_said", text, None) for text in texts.pop("never").splitlines()]
    rows = [row.partition(" | ") for text in texts.values() for row in text.splitlines()]
    reworded = [Question("reworded", row[2], at) for at, row in enumerate(rows) if row[2]]
    return [row[0] for row in rows], reworded + never


def _exact(lines: list[str]) -> Iterator[Question]:
    """From each line, and each break in a sentence, words that occur once, typed without marks."""
    choose, everything = random.Random(0), bare(" ".join(lines))
    for at, line in enumerate(lines):
        joint = "" if re.match(f"[{UNSPACED}]", line) else " "
        parts = line.lower().split() if joint else [*line]
        size = choose.randint(3, 5)
        first = choose.randrange(max(1, len(parts) - size + 1))
        phrases = [joint.join(parts[first : first + size])]
        if at and lines[at - 1][-1] not in ".?!。？":
            phrases.append(" ".join([*lines[at - 1].split()[-2:], *parts[:2]]))
        for phrase in phrases:
            typed = "'".join(map(bare, phrase.split("'")))
            if everything.count(bare(phrase)) == 1:
                yield Question("exact", choose.choice(_FRAMES).format(typed), at)


def _having_heard(lines: list[str], folder: str, models: Models) -> Assistant:
    settings = Settings(memory=folder, method="grounded", planner="fixed")
    assistant = Assistant(settings=settings, models=models)
    said = [Utterance(at * _SLOT, at * _SLOT + _SPOKEN, line) for at, line in enumerate(lines)]
    assistant.memory.add_speech(assistant.stream, 0, len(lines) * _SLOT, said)
    return assistant


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--part", choices=["tuning", "choosing", "held_out"], default="held_out")
    parser.add_argument("--hours", type=float, help="time turns on so much speech instead")
    args, models = parser.parse_args(), Models()
    figures = pace(args.hours, models) if args.hours else measure(args.part, models)
    print(json.dumps(figures, indent=1, ensure_ascii=False))


if __name__ == "__main__":
    main()
