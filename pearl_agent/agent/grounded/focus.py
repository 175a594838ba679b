"""What a grounded tool has made of a question, for the composer to answer from."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pearl_agent.agent.context import Context
from pearl_agent.english.claims import read_claim
from pearl_agent.english.questions import Question, read_question
from pearl_agent.recognition.seen import CERTAIN, Seen
from pearl_agent.types import Box

Weights = NDArray[np.float64]
"""Log-likelihoods, so that independent evidence adds up."""


@dataclass(frozen=True)
class Focus:
    question: Question
    seen: Seen | None
    """The frame that the question is about."""
    odds: Mapping[str, float]
    """Log odds that each name is there or, for "who", is the answer."""
    stranger: float = -CERTAIN
    """The same for somebody without a name."""
    fits: Mapping[str, float] = field(default_factory=dict)
    """What else the tool learnt for or against each option."""
    settled: bool = True
    """Whether the tool's text answers the question. If not, it takes a look at the frame."""

    answer: Box | None = None
    """For "who", the likeliest subject."""
    holds: float | None = None
    """Log odds of a yes, where the boxes alone tell whether someone is at a place."""

    @classmethod
    def on(cls, question: Question, seen: Seen, *, settled: bool = True) -> "Focus":
        odds = {name: seen.odds(name) for name in seen.found}
        return cls(question, seen, odds, seen.stranger_odds, settled=settled)


def question_in(context: Context, query: str) -> Question:
    """ "Which rabbit...?" asks who, if all that it offers are names."""
    known = [each.name for each in context.view.concepts()]
    question, options = read_question(query, known), context.request.options
    offered = context.concepts_in("\n".join(options))
    if question.asks == "what" and {each.kind for each in offered} == {"entity"}:
        claims = [read_claim(option, known) for option in options]
        if not any(claim.has_content for claim in claims) and question.text.lower().startswith(
            "which"
        ):
            return replace(question, asks="who")
    return question


def likelihood(odds: ArrayLike) -> Weights:
    """Log odds as a log-probability."""
    return -np.logaddexp(0, -np.asarray(odds, np.float64))
