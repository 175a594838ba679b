"""Who is taken to speak, and which words or topic is meant, as the fields of a scene."""

import re

from pearl_agent.english import words
from pearl_agent.english.mentions import mentions
from pearl_agent.english.saying import ANYONE, QUOTED, Saying
from pearl_agent.english.scenes import Fields
from pearl_agent.english.setting import Setting, Unread
from pearl_agent.english.spelling import spelt_out, with_names_mended
from pearl_agent.query import ANY_WORDS

_VERBATIM = re.compile(r"(?:the |that )?(?:exact )?(?:words?|phrase|line|term|name|expression):? ")
_ABOUT = re.compile(
    r"(?:(?:any|some)thing |much |a word )?(?:about|abt|regarding|concerning|on the subject of) "
    r"|(?:any|some)thing (?:like|along the lines of) |that (?=\S+ \S)",
    re.I,
)
_NOTHING = re.compile(r"(?:(?:any|some)thing(?: else| at all)?|a (?:single )?word|much)?", re.I)
_ADDRESSED = re.compile(r"(?:^| )to (?P<whom>\S+(?: [A-Z]\S+)?)$")
OWN_NAME = re.compile(r"my (?:own |first )?name\b(?! is\b|'s)", re.I)


def speaker_of(saying: Saying, setting: Setting) -> Fields:
    subject = with_names_mended(saying.subject.strip("\"'“”"), setting.names)
    if subject.lower() in {"he", "she"}:
        recent = next(iter(setting.recent), ())
        return {"who": recent} if len(recent) == 1 and recent[0] not in setting.moves else {}
    if ANYONE.fullmatch(subject) or ANYONE.fullmatch(spelt_out(subject.lower(), words.PRONOUNS)):
        return {}
    named, rest = mentions(subject, setting.names), subject
    for mention in reversed(named):
        rest = rest[: mention.start] + rest[mention.end :]
    if set(words.words_of(rest)) <= {"and", "or"}:
        return {"who": tuple(dict.fromkeys(mention.name for mention in named))}
    return {"speaker": subject.strip("{}<>")}


def scenes_of(
    saying: Saying, said: str, setting: Setting, *, is_topic: bool = False
) -> list[Fields]:
    """One for each of the quoted phrases, as in: say "yes" or "no"."""
    speaker = speaker_of(saying, setting)
    if (aimed := _ADDRESSED.search(said)) and _is_somebody(aimed["whom"], setting):
        is_verbatim = aimed.start() and setting.was_said(said)
        said = said if is_verbatim else said[: aimed.start()]
        speaker = speaker if is_verbatim else speaker or {"speaker": "someone"}
    is_topic = is_topic or saying.kind == "topic" or saying.verb.startswith(("explain", "suggest"))
    if (about := _ABOUT.match(said)) and not (about[0] == "that " and setting.was_said(said)):
        said, is_topic = said[about.end() :], True
    elif (verbatim := _VERBATIM.match(said)) and not re.match("is |of ", said[verbatim.end() :]):
        said, is_topic = said[verbatim.end() :], False
    is_topic = is_topic and not OWN_NAME.match(said)
    if _NOTHING.fullmatch(said) and not (about or _VERBATIM.match(saying.tail)):
        return [speaker | {"says": ANY_WORDS}]
    if re.fullmatch(r"[ ,]*(?:(?:or|and)[ ,]*)*", QUOTED.sub("", said)):
        phrases = [quote[0][1:-1].strip() for quote in QUOTED.finditer(said)]
        is_topic = is_topic and bool(about or saying.kind == "topic")
    else:
        phrases = [_unquoted(said, setting, is_topic)]
    if not phrases or not all(re.search(r"\w", phrase) for phrase in phrases):
        raise Unread
    return [speaker | {"says": phrase, "topic": is_topic} for phrase in phrases]


def _is_somebody(text: str, setting: Setting) -> bool:
    return text in {"him", "her", "them"} or any(
        (m.start, m.end) == (0, len(text)) for m in mentions(text, setting.names)
    )


def _unquoted(said: str, setting: Setting, is_topic: bool) -> str:
    if OWN_NAME.match(said) and not re.match(r" \w+ \w+ \w", OWN_NAME.sub("", said)):
        if not (name := setting.own_name()):
            raise Unread
        return name
    if (owner := re.fullmatch(r"(.+)'s name", said)) and not setting.was_said(said):
        return owner[1]
    said = re.sub(r"^(?:the|an?|any) ", "", said, flags=re.I) if is_topic else said
    return said.strip('"“”{}<> ')
