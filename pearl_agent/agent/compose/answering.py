"""Putting the question to the model: a streamed sentence, or one pass for each order of options."""

import re
from collections.abc import Callable, Sequence
from contextlib import closing
from string import ascii_uppercase
from typing import NamedTuple

from langgraph.config import get_stream_writer

from pearl_agent.agent.context import Context
from pearl_agent.agent.state import Reply
from pearl_agent.agent.turns import Pass, Token
from pearl_agent.english.choices import read_choice
from pearl_agent.english.mentions import unmarked
from pearl_agent.errors import ModelError
from pearl_agent.models.interface import Message, Part, Piece
from pearl_agent.types import Evidence

MAX_ANSWER_TOKENS = 128


def answer(context: Context, prompt: Sequence[Part], evidence: Sequence[Evidence]) -> Reply:
    """The reply to a prompt that ends with the question."""
    if not context.request.orders:
        return Reply(say(context, prompt).text, tuple(evidence))
    known = context.names()
    passes = [
        choose(context, prompt, [unmarked(option, known) for option in order])
        for order in context.request.orders
    ]
    return chosen(context, passes, evidence)


def chosen(context: Context, passes: Sequence[Pass], evidence: Sequence[Evidence]) -> Reply:
    choice = passes[0].choice
    text = "I cannot tell." if choice is None else context.request.orders[0][choice]
    return Reply(unmarked(text, context.names()), tuple(evidence), passes=tuple(passes))


def tell(text: str) -> str:
    """Stream words of our own as part of the answer."""
    if text:
        get_stream_writer()(Token(text))
    return text


class Said(NamedTuple):
    text: str
    log_probability: float
    """That of its least likely token; 0 if the model does not tell."""


def say(
    context: Context,
    prompt: Sequence[Part],
    opening: str = "",
    edit: Callable[[str, bool], str] = lambda text, is_whole: text,
) -> Said:
    """The model's answer, or what it adds to an `opening`, streamed as it is written.

    `edit` is given all the text so far. Until that is whole, it holds back what may yet change.
    """
    vlm = context.models.vlm
    messages = [Message("user", [*prompt, "\n" + context.prompts("answer")])]
    messages += [Message("assistant", [opening])] if opening else []
    raw, text, least = "", "", 0.0

    def more(is_whole: bool) -> str:
        return tell((" " * bool(opening) + edit(raw.lstrip(), is_whole))[len(text) :])

    with closing(vlm.generate(messages, max_tokens=MAX_ANSWER_TOKENS, final=True)) as pieces:
        for piece in pieces:
            context.check_cancelled()
            raw += piece
            least = min(least, piece.log_probability) if isinstance(piece, Piece) else least
            text += more(is_whole=False)
            # A small model that has answered goes on to invent.
            if not vlm.info.capable and re.search(r"\w{2}[.!?]$", raw):
                break
    if not raw.strip():
        raise ModelError("The model gave an empty reply. Ask again, or run `pearl doctor`.")
    return Said((text + more(is_whole=True)).rstrip(), least)


def choose(context: Context, prompt: Sequence[Part], options: Sequence[str]) -> Pass:
    """One pass: by letter probabilities where the model gives them, else by what it writes."""
    context.check_cancelled()
    vlm, lettered = context.models.vlm, dict(zip(ascii_uppercase, options, strict=False))
    messages = [Message("user", [*prompt, "\n" + context.prompts("choose", options=lettered)])]
    # A small model writes "Answer: B", so at its first token the letters have little probability.
    opening = [] if vlm.info.capable else [Message("assistant", ["Answer:"])]
    if scores := vlm.score(messages + opening, list(lettered)):
        return scored(scores)
    text = "".join(vlm.generate(messages, max_tokens=32, final=True)).strip()
    return Pass(read_choice(text, options), text=text)


def scored(scores: Sequence[float]) -> Pass:
    """The best-scoring slot. A tie is unclear, not a guess."""
    best = [slot for slot, score in enumerate(scores) if score == max(scores)]
    return Pass(best[0] if len(best) == 1 else None, tuple(scores))
