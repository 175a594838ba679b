"""How soon an answer begins, and how much of a turn is spent outside the models."""

import itertools
import statistics
import time
from collections.abc import Sequence
from typing import NamedTuple

from pearl_agent.agent.turns import Turn
from pearl_agent.assistant import Assistant
from pearl_agent.eval.speed import indexing
from pearl_agent.eval.speed.figures import Figure, Unmeasurable
from pearl_agent.eval.speed.rig import Rig
from pearl_agent.eval.speed.stopwatch import Stopwatch
from pearl_agent.methods import paper
from pearl_agent.toolkit import Models

_PRESENT = ("What is Mira doing?", "What is Mira holding?", "What is behind Mira?")
_PAST = ("What was Mira doing earlier?", "What was Mira holding?", "What was behind Mira?")
_OPTIONS = ("A ball.", "An apple.", "A rope.", "Nothing.")
_NAMINGS = ("This is Mira.", "Call the one on the left Mira.")
_NAMING_TRIES = (0.07, 0.17, 0.3, 0.4, 0.5, 0.6, 0.78)
"""How far into the video to look for something to name."""


class Trial(NamedTuple):
    question: str
    first_token: float
    seconds: float
    outside_models: float
    tokens: int


class Conversation(NamedTuple):
    present: list[Trial]
    past: list[Trial]


def first_token_present(rig: Rig) -> Figure:
    return _first_token(rig.once(converse).present)


def first_token_past(rig: Rig) -> Figure:
    return _first_token(rig.once(converse).past)


def overhead(rig: Rig) -> Figure:
    present, past = rig.once(converse)
    outside = statistics.median(trial.outside_models for trial in answered(present + past))
    parts = {"outside_models_seconds": outside, "embed_seconds": rig.embed_seconds}
    return Figure(outside / rig.embed_seconds, parts)


def rotation_cost(rig: Rig) -> Figure:
    rig.once(_name_something)
    orders = [_OPTIONS[turn:] + _OPTIONS[:turn] for turn in range(4)]
    taken = []
    with rig.assistant(rig.video, indexing.MEMORY) as assistant:
        assistant.advance()
        for passes in 4, 1:
            _empty_caches(rig)
            turn = assistant.ask(_PAST[1], orders=orders[:passes], method=paper(), history=False)
            taken.append(checked(turn).seconds)
    four, one = taken
    return Figure(four / one, {"four_passes_seconds": four, "one_pass_seconds": one})


def converse(rig: Rig) -> Conversation:
    """Three questions after the naming, each on a new frame, and three at the end."""
    moments, stopwatch, models = _in_view(rig, rig.once(_name_something)), Stopwatch(), rig.models
    watched = Models(
        rig.settings,
        vlm=stopwatch.watch(models.vlm),
        embedder=stopwatch.watch(models.embedder),
        perceiver=stopwatch.watch(models.perceiver) if rig.settings.method == "grounded" else None,
    )
    with rig.assistant(rig.video, indexing.MEMORY, watched) as assistant:
        present = []
        for question, moment in zip(_PRESENT, moments, strict=False):
            assistant.advance(moment)
            present.append(_try(rig, assistant, question, stopwatch))
        assistant.advance()
        return Conversation(present, [_try(rig, assistant, text, stopwatch) for text in _PAST])


def answered(trials: Sequence[Trial]) -> list[Trial]:
    """A reply such as "Mira is not here" needs no model, and would flatter the figures."""
    if kept := [trial for trial in trials if trial.tokens]:
        return kept
    raise Unmeasurable("No question reached the model. Use a video whose subject stays in view.")


def checked(turn: Turn) -> Turn:
    if turn.kind == "error":
        raise Unmeasurable(turn.answer)
    return turn


def _name_something(rig: Rig) -> float:
    """Index the video and define Mira in it. Says when."""
    rig.once(indexing.index_video)
    rig.models.load()
    with rig.assistant(rig.video, indexing.MEMORY) as assistant:
        for naming, share in itertools.product(_NAMINGS, _NAMING_TRIES):
            turn = assistant.ask(naming, at=share * rig.duration, history=False)
            if turn.kind == "definition":
                return turn.time
    raise Unmeasurable("Nothing could be named. Use a video that shows a person or an animal.")


def _in_view(rig: Rig, named: float) -> list[float]:
    """Times after the naming and between samples, a second apart, when Mira is seen if known."""
    times = [named + 0.4 + second for second in range(int(rig.duration - named))]
    with rig.assistant(rig.video, indexing.MEMORY) as assistant:
        seen = assistant.context(at=rig.duration).sightings("Mira")
    return [time for time in times if any(s.start <= time < s.end - 1 for s in seen)] or times


def _try(rig: Rig, assistant: Assistant, question: str, stopwatch: Stopwatch) -> Trial:
    _empty_caches(rig)
    stopwatch.take()
    stopwatch.answer_pieces.clear()
    began = time.perf_counter()
    checked(assistant.ask(question))
    ended, pieces = time.perf_counter(), stopwatch.answer_pieces
    # Not the turn's first `Token`: that may be an opening such as "Mira is", which costs nothing.
    first, taken = min(pieces, default=ended) - began, ended - began
    return Trial(question, first, taken, taken - stopwatch.take(), len(pieces))


def _first_token(trials: Sequence[Trial]) -> Figure:
    trials = answered(trials)
    whole = statistics.median(trial.seconds for trial in trials)
    first = statistics.median(trial.first_token for trial in trials)
    return Figure(first, {"whole_answer_seconds": whole, "questions": len(trials)})


def _empty_caches(rig: Rig) -> None:
    """Every question is timed as if it were the first about its frames. A server keeps its own."""
    if clear := getattr(rig.models.vlm, "clear_caches", None):
        clear()
