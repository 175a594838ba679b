"""What a message's known words allow it to mean, even though the grammar cannot read it.

A small model is offered no field that the words give no ground for, and its reading is refused if
it leaves out what they plainly say.
"""

from dataclasses import dataclass
from itertools import pairwise

from pearl_agent.english import words
from pearl_agent.english.saying import saying_in
from pearl_agent.english.scenes import ORDINALS
from pearl_agent.english.setting import Setting
from pearl_agent.english.spelling import is_foreign, with_names_mended
from pearl_agent.english.streams import UnclearStream, find_stream
from pearl_agent.english.tense import is_about_the_past
from pearl_agent.english.tokens import Tokens, names_of, spoken, tags_of, tokenize
from pearl_agent.names import tidy
from pearl_agent.query import Query

_PHRASES = {
    "without": "without",
    "besides": "except",
    "strangers": "stranger",
    "alone": "alone",
    "nth": "first second third last",
    "period": "period",
}
"""A field is filled in if, and only if, the message has one of its phrases."""
_BEYOND = words.listed(
    """unread count length several at_least throughout between during why naming nobody not over
    under everyone group mend order after before right_after right_before than or most least"""
)
"""What a small model gets wrong more often than right."""
_ASKED = {
    "who": "who",
    "when": "when",
    "where": "what",
    "how_long": "how_long gap",
    "how_often": "how_often",
    "how_many": "how_many how_often",
    "what": "what",
}
_LONGEST = 200


@dataclass(frozen=True)
class Allowed:
    asks: tuple[str, ...]
    """Empty if only a tool of the user's own can be meant."""
    names: tuple[str, ...] = ()
    fields: tuple[str, ...] = ()
    """Those that must be filled in."""
    period: str = ""
    now: bool = False
    nths: tuple[int, ...] = ()
    needs_a_look: bool = False
    """Whether it speaks of a thing, which the timeline knows nothing about."""

    def admits(self, query: Query) -> bool:
        is_visual = bool(query.shows or query.question)
        return set(query.all_names) == set(self.names) and (is_visual or not self.needs_a_look)


def allowed_by(text: str, setting: Setting) -> Allowed | None:
    """None if a small model should not even try."""
    if len(text) > _LONGEST or is_foreign(text, setting.names):
        return None
    # It would look for the words in the picture, or in every stream.
    if saying_in(text) or (setting.streams[1:] and _picks_a_stream(text, setting)):
        return Allowed(())
    text = with_names_mended(tidy(text), setting.names)
    tokens = tokenize(text, setting.names, has_clock=setting.epoch is not None)
    tags, said = tags_of(tokens), spoken(tokens)
    periods = [token.text[1:-1] for token in tokens if token.tag == "period"]
    asked = [token.tag for token in tokens if token.tag in _ASKED]
    has_number = any(words.number(word) for t in tokens if t.tag == "word" for word in t.words)
    if tags & _BEYOND or periods[1:] or asked[1:] or has_number:
        return Allowed(())
    names = names_of(tokens) or (next(iter(setting.recent), ())[:1] if "pronoun" in tags else ())
    fields = tuple(field for field, phrases in _PHRASES.items() if tags & words.listed(phrases))
    asks = _ASKED[asked[0]].split() if asked else ["whether", "what"]
    if "nth" in fields and asks[0] in {"who", "whether", "how_often", "how_many"}:
        return Allowed(())
    is_past = bool(periods) or "ever" in tags or is_about_the_past(" ".join(said))
    now = ("now" in tags or not is_past) and not {"nth", "period"} & set(fields)
    nths = [nth for tag, nth in ORDINALS.items() if tag in tags]
    return Allowed(
        tuple(asks), names, fields, "".join(periods), now, tuple(nths), _has_thing(tokens)
    )


def _picks_a_stream(text: str, setting: Setting) -> bool:
    try:
        return bool(find_stream(text, setting.streams, setting.stream, names=setting.names)[0])
    except UnclearStream:
        return True


def _has_thing(tokens: Tokens) -> bool:
    return any(
        before.text in words.DETERMINERS | {"'s"} and token.tag == "word"
        for before, token in pairwise(tokens)
    )
