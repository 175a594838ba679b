"""What the assistant offers when two names meet, and which offer a message replies to.

An offer is found again in the stored turn that made it, so it outlasts a restart.
"""

from itertools import permutations
from typing import Literal, NamedTuple, get_args

from pearl_agent.agent.context import Context
from pearl_agent.english.corrections import read_rename
from pearl_agent.english.replies import Choice, asks_to_undo, read_reply
from pearl_agent.memory import Exchange
from pearl_agent.types import Evidence

Kind = Literal["rename", "correct", "merge", "named"]

_TEXTS: dict[Kind, str] = {
    "rename": "I know this one as {old}. Shall I rename {old} to {new}? "
    'If it is someone else, say "correct it".',
    "correct": "I know this one as {old}. Shall I correct that to {new}? "
    'If {old} and {new} are the same, say "merge them".',
    "merge": "{new} is a name already. Shall I merge {old} into {new}, so that they are one?",
    "named": 'I had taken this one for {old}. If they are the same, say "rename"; '
    'if not, say "correct it".',
}
_YES_MEANS: dict[Kind, Choice] = {"rename": "same", "correct": "other", "merge": "same"}
_LAPSES = 600.0
"""Seconds of the stream, after which a stray "ok" no longer changes a name."""
_NOTICES = 50
"""How many may come between a question and its reply."""


class Offer(NamedTuple):
    kind: Kind
    """Only with "named" has the new name been given already."""
    old: str
    new: str
    evidence: Evidence | None = None

    @property
    def text(self) -> str:
        return _TEXTS[self.kind].format(old=self.old, new=self.new)


def last_turn(context: Context) -> Exchange | None:
    """The turn before this one, if it was about this stream."""
    turns = context.exchanges(_NOTICES) if context.request.history else []
    last = next((each for each in reversed(turns) if each.kind != "notice"), None)
    return last if last and last.stream == context.view.stream.name else None


def pending(context: Context) -> Offer | None:
    if not (last := last_turn(context)) or last.kind not in {"question", "definition"}:
        return None
    if context.time - last.time > _LAPSES:
        return None
    evidence = next(reversed(last.evidence), None)
    offers = (
        Offer(kind, old, new, evidence)
        for old, new in permutations(last.concepts[-2:], 2)
        for kind in get_args(Kind)
    )
    return next((offer for offer in offers if last.answer.endswith(offer.text)), None)


def reply_to(offer: Offer, text: str) -> Choice | None:
    """What a message decides: "same", "other" or "no". None if it is about something else."""
    is_open = offer.kind != "named"
    if asks_to_undo(text) or text.lower() == "/undo":
        return "no" if is_open else None
    if read_rename(text.removeprefix("/"), [offer.old, offer.new]) == (offer.old, offer.new):
        return None if offer.kind == "merge" and "rename" in text.lower() else "same"
    choice = read_reply(text, offer.old, offer.new)
    if choice == "yes":
        return _YES_MEANS.get(offer.kind)
    if choice == "other" and offer.kind == "merge":
        return "no"
    return choice if is_open or choice != "no" else None
