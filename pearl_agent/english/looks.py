"""Questions that take a look at the picture."""

import re
from typing import Any

from pearl_agent.english import words
from pearl_agent.english.places import places_in
from pearl_agent.english.scenes import ORDINALS, Phrases
from pearl_agent.english.setting import Setting, Unread
from pearl_agent.english.sights import BE, NAMES, caption, premise_of, seeable, seen_words
from pearl_agent.english.timing import Timing, with_anchors_placed
from pearl_agent.english.tokens import Token, is_name, name_in, spoken, written
from pearl_agent.query import ANY_MOVE, Query

_AUXILIARY = f"(?:{'|'.join(sorted(words.AUXILIARIES))})"
_ASPECT = r"(?:main )?(?:colou?r|kind|type|pattern)"
_SOMEONE = r"(?:one|man|woman|guy|person|boy|girl|kid|child|lady|animal|character)s?"
_OF_THEM = r"of (?:them|these|those|the \w+)"
_IN_ORDER = {
    # Other ways to put a question, among them its question word left in the object's place.
    r"^describe(?: (?:(?:the )?scene|this|it))?$|^what (?:do|can) you see$": "what is happening",
    r"^describe what you (?:can )?see$": "what is happening",
    r"^describe what (.+) looks? like$": r"describe \1",
    rf"^(what {_ASPECT} {BE}) (?:the|this) (?:picture|image|frame|screen)$": r"\1 this",
    r"^(?:describe|description of) (.+)": r"what does \1 look like",
    rf"^(?:what {BE} )?(?:the )?({_ASPECT}) of (?!.*\b{_AUXILIARY}\b)(.+)": r"what \1 is \2",
    rf"^(.+?) ({BE}) what ({_ASPECT})$": r"what \3 \2 \1",
    rf"^({NAMES})(?: 's)? ((?:(?!{BE} )\S+ )+?)(?:what )?({_ASPECT})$": r"what \3 is \1 's \2",
    rf"^({NAMES}) ({BE}) (\w+ing(?: \w+)?) (what|where)\b": r"\4 \2 \1 \3",
    rf"^({NAMES}) (\w+ing(?: \w+)?) (what|where)\b": r"\3 is \1 \2",
    rf"^(what|where) ({NAMES}) ({_AUXILIARY})\b": r"\1 \3 \2",
    rf"^(what|where) ({NAMES}) (?=\w+ing\b)": r"\1 is \2 ",
    rf"^what is (?=(?:that )?{NAMES} got\b)(?:that )?": "what has ",
    rf"^what ({BE}) that ({NAMES}) {BE} ": r"what \1 \2 ",
    rf"^(?:which|what) (?:{_OF_THEM}|{_SOMEONE})(?= (?!{_AUXILIARY} \{{))": "who",
    r"^(?:find|search for|look for) ": "when was there ",
}
_OF_THE_PICTURE = re.compile(r"\{|\b(?:this|that|these|those|the|they|happen\w*|going on)\b")
_OF_LOOKS = re.compile(r"^what (?:main )?(?:colou?r|pattern|kind)\b|^does \S+ (?:have|wear)\b")


def picture_query(timing: Timing, setting: Setting) -> Query:
    phrases = Phrases(_without_negation(_without_occasion(timing.rest)))
    if any("or" in token.words for token in phrases.left):
        raise Unread
    ordinals = phrases.ordinals()
    is_asked_first = phrases.left and phrases.left[0].tag.startswith(("how_", "when", "why"))
    asks = phrases.left.pop(0).tag if is_asked_first else ""
    text = seen_words(phrases.left)
    for pattern, in_order in _IN_ORDER.items():
        text = re.sub(pattern, in_order, text).strip()
    if ordinals[1:] or not text or (asks == "why" and not timing.is_past):
        raise Unread
    fields = _measured(asks, text) if asks else _asked(text)
    names = dict.fromkeys(map(name_in, filter(is_name, text.split())))
    now = fields["asks"] in {"who", "whether", "what", "how_many"}
    now = now and not timing.is_past and not ordinals
    move = next((name for name in names if name in setting.moves), None)
    if now and setting.moves and re.fullmatch(rf"what {BE} .+ doing", text):
        move = ANY_MOVE  # A named move, if one is being made; else the picture is asked.
    fields = {name: written(v) if isinstance(v, str) else v for name, v in fields.items()}
    fields |= timing.fields | {"who": [name for name in names if name not in setting.moves]}
    lasting = now and not timing.is_pinned and bool(_OF_LOOKS.match(text))
    nth = ordinals[0] if ordinals else None
    return Query(**with_anchors_placed(fields), move=move, now=now, lasting=lasting, nth=nth)


def _measured(asks: str, text: str) -> dict[str, Any]:
    """When, why, how long, how often or how many."""
    if asks == "how_many":
        things = re.split(rf" (?:{_AUXILIARY}|see)\b", text)[0]
        return {"asks": asks, "shows": caption(f"is {things}"), "question": f"how many {text}"}
    if not _is_a_claim(text):
        raise Unread
    return {"asks": asks, "shows": caption(text)}


def _asked(text: str) -> dict[str, Any]:
    first, *rest = text.split()
    if first == "when":
        return _measured("when", " ".join(rest))
    if first in {"who", "whom"} and rest:
        shows = _of_someone(" ".join(rest))
        return {"asks": "who", "shows": shows, "question": text, "place": places_in(text)}
    if first in words.QUESTION_WORDS:
        is_of_looks = first != "how" or {"look", "wear", "dress"} & set(map(words.base, rest))
        if not (is_of_looks and _OF_THE_PICTURE.search(text)) or words.MODALS & set(rest):
            raise Unread
        return {"asks": "what", "shows": premise_of(text), "question": seeable(text)}
    if words.QUESTION_WORDS & set(rest) - {"who"} or not _is_a_claim(text):
        raise Unread
    return {"asks": "whether", "shows": caption(text), "question": text}


def _of_someone(text: str) -> str:
    if re.match(rf"{_AUXILIARY} \{{", text):  # "Who did Tom hug?"
        return caption(text, "someone")
    if chosen := re.match(rf"{BE} the (?:{_SOMEONE} )?to ", text):  # "Who was the first to fall?"
        return caption(f"did someone {text[chosen.end() :]}")
    if pointed := re.match(rf"{BE} (?:(?:the|that|this) (?:\w+ )??{_SOMEONE}|that|this) ", text):
        return caption(f"is someone {text[pointed.end() :]}")
    if re.match(rf"{BE} (?:the|an?) ", text):
        raise Unread  # "Who is the winner?" is not about how anyone looks.
    return caption(f"someone {text}")


def _is_a_claim(text: str) -> bool:
    """A question with its verb first, or a statement. Other fragments say too little."""
    first, *rest = text.split()
    subjects = words.DETERMINERS | words.PRONOUNS | {"there"}
    if first in words.AUXILIARIES:
        return bool(rest) and (is_name(rest[0]) or rest[0] in subjects)
    if first in {"any", "there", "anyone"} or not rest:
        return bool(rest)
    rest = re.sub(rf"^(?:{NAMES}|the \w+)", "", text).split()
    if not rest or len(rest) == len(text.split()):
        return False
    is_verb = "VERB" in words.lemmas(rest[0]) and (rest[1:] or words.base(rest[0]) != rest[0])
    is_state = rest[0] in words.PREPOSITIONS or ("ADJ" in words.lemmas(rest[-1]) and not rest[3:])
    return bool((is_verb and rest[0] != "'s") or is_state or set(rest) & words.AUXILIARIES)


def _without_occasion(tokens: list[Token]) -> list[Token]:
    """ "The first time" as "first", whose other words are no part of the picture."""
    tokens = [token for token in tokens if token.tag != "aside"]
    for at, token in enumerate(tokens):
        around = spoken(tokens[at - 1 : at]) + spoken(tokens[at + 1 : at + 2])
        if token.tag in ORDINALS and around == ["the", "time"]:
            return [*tokens[: at - 1], token, *tokens[at + 2 :]]
    return tokens


def _without_negation(tokens: list[Token]) -> list[Token]:
    """ "Didn't Tom fall?" and "Tom didn't fall, did he?" have the answer of "Did Tom fall?"."""
    said = [token.text for token in tokens[:3]]
    if said[1:2] == ["not"] and said[0] in words.AUXILIARIES:
        return [tokens[0], *tokens[2:]]
    if said[2:] == ["not"] and is_name(said[0]) and said[1] in words.AUXILIARIES:
        return [tokens[1], tokens[0], *tokens[3:]]
    return tokens
