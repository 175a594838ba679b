"""Words about what the picture shows, as a caption: "{Mira} holding a cup".

A caption completes "I can see ...", so one form serves the search, the check and the answer.
"""

import re
from itertools import pairwise, takewhile

from pearl_agent.english import words
from pearl_agent.english.setting import Unread
from pearl_agent.english.tokens import Tokens, is_name, spoken

NAMES = r"\{\S+(?: and \{\S+)*"
BE = "(?:is|are|was|were)"

_DROPPED = words.listed("aside ever just now , then")
_OF_THE_TIMELINE = words.listed(
    """period not except without alone only than or most least count length at_least several first
    second third last throughout how_long how_often how_many order gap unread whoever visits
    stranger named nobody everyone"""
)
"""The tags of what a look at one picture would pass over."""
_UNSEEABLE = re.compile(
    r"\b(?:than|called|names?|together|times?|minutes?|seconds?|moment|i|me|us|we|you|company|scenes|appear\w*"
    r"|(?<!at the )(?<!facing the )(?<!to the )camera|screen|picture|video|footage|clip|here"
    r"|\w{3,}(?:tion|ance|ence|ity|ness)|(?<=the )\w{3,}est(?<!forest)|\w{3,}iest|\d+:\d+"
    r"|(?<=the )(?:bit|(?:half|part|beginning|start|end)$)|(?<='s )scene|go$)\b"
)
_ON_SCREEN = re.compile(
    r" (?:visible )?(?:(?:in|on) (?:the|this|that) (?:picture|frame|shot|scene|video|clip|image"
    r"|screen)\b(?! of)|on (?:screen|camera)\b|in (?:view|shot|frame)\b"
    r"|(?:over |in )?(?:here|there)$)| visible$"
)
_PLAINER = {
    r"^(?:(?:can|could|do|did|have) )?(?:you|we|i) (?:see|saw|seen|spot|notice) ": "is there ",
    rf"^is there ({NAMES}) (?=\w+ (?:an?|the|his|her)\b)(?!\w+ing |in |on |with )": r"did \1 ",
    rf"^{BE} it that ": "",
    r"^(?:is there )?any signs? of ": "is there ",
    rf"^{BE} (?:it )?(\S+) (?:who|that) ": r"\1 ",
    rf"^(?:{BE} (?:there|(?:that|this|these|those|it)(?! \w+ing\b))|there {BE}) ": "is ",
    r" the one (?=in|on|with|\w+ing)": " ",
    r" (?:seen|observed|shown|seem to be|seems to be) (?=\w+ing\b)": " ",
    r"\bany(one|body|thing|)\b": r"some\1",
}
_PARTICLES = words.listed("up down out off on at with to into in over for about")
_INHERENT = words.listed(
    """hair fur eyes eye face head hand hands arm arms paw paws leg legs foot feet mouth nose ears
    skin body neck wrist back shoulder shoulders lap tail wings feathers coat top shirt clothes
    clothing outfit attire garment sleeves trousers pants shoes footwear expression mood colour
    color shade pattern markings style hairstyle pose posture left right side way direction thing
    things one object item items stuff weather background room place scene setting ground floor
    wall walls sky kind type sort animal game activity"""
)
"""What goes without saying, so that asking about it takes nothing for granted."""
_BY_SOMEONE = words.listed("behind beside near by to above below under")
_ANY_DOING = words.listed("do wear look be have get dress happen go")
_BODILY = words.listed(
    """sit stand lie kneel crouch bend lean walk run jump hop skip climb crawl fall trip roll fly
    swim dive dance spin stretch exercise wave point clap nod smile laugh cry frown yawn talk speak
    shout sing sign eat drink chew bite lick smoke sleep nap doze rest read write draw type cook
    clean play work drive ride cycle surf ski skate hug kiss hit push pull kick punch fight chase
    hold carry grab touch throw catch lift drop feed pet stroke help watch face look follow hide
    aim shoot bark wag sneeze cough blink wink pray bow salute move wear pick rain snow burn"""
)


def seen_words(tokens: Tokens) -> str:
    """The clause without its asides and its words for "on screen"."""
    if any(token.tag in _OF_THE_TIMELINE for token in tokens):
        raise Unread
    said = spoken(token for token in tokens if token.tag not in _DROPPED)
    for before, word in pairwise(["", *said]):
        # A word that the dictionary lacks can only be a noun: "a hoodie", but not "ist er nog da".
        is_noun = before in words.DETERMINERS | {"'s", "wearing"} or _can_be(before, "ADJ", "NOUN")
        is_known = is_name(word) or word == "'s" or words.is_ordinary(word)
        if not (is_known or (is_noun and re.fullmatch("[a-z-]+", word))):
            raise Unread
    return _ON_SCREEN.sub("", re.sub("^(?:and|but) ", "", " ".join(said)))


def caption(text: str, gap: str = "") -> str:
    """Of a yes-or-no question or a statement. `gap` stands in for a missing object."""
    for pattern, plainer in _PLAINER.items():
        text = re.sub(pattern, plainer, text)
    said = text.split()
    verb = said.pop(0) if said and said[0] in words.AUXILIARIES else ""
    if not said or verb in words.MODALS:
        raise Unread
    subject, predicate = parted(said, verb)
    predicate = _progressive(predicate, verb)
    owned = (subject + predicate)[2:]
    if said[1:2] == ["'s"] and len(owned) == 2 and _can_be(owned[1], "ADJ"):  # "Tom's bike red"
        if owned[1] == "off":
            raise Unread  # A model that is asked about a hat says yes to any hat.
        subject, predicate = said[:1], ["with", _some(owned if owned[1] == "on" else owned[::-1])]
    if gap and predicate:
        is_stranded = predicate[-1] in words.PREPOSITIONS - {"up", "down", "out", "on"}
        at = len(predicate) if is_stranded else 1 + len(particles(predicate[1:]))
        predicate.insert(at, gap)
    if not (gap or _can_be_seen(subject, predicate)):
        raise Unread
    return seeable(" ".join(subject + predicate))


def seeable(text: str) -> str:
    if _UNSEEABLE.search(re.sub(r"\{\S+", "", text)):
        raise Unread
    return text


def premise_of(text: str) -> str | None:
    """What a question that begins with what, which, where or how takes for granted."""
    said = text.removesuffix(" look like").split()
    at = next((at for at, word in enumerate(said) if word in words.AUXILIARIES), None)
    if at is None:  # "What landed next to Tom?"
        is_deed = words.is_past(said[1])
        return caption(" ".join(["something", *said[1:]])) if is_deed else _belonging(said)
    rest = said[at + 1 :]
    if not rest or not is_name(rest[0]) or "'s" in rest[:2]:
        ends_in_a_verb = words.base(said[at]) == "do" and rest[2:] and _can_be(rest[-1], "VERB")
        return _belonging(rest[:-1] if ends_in_a_verb else rest)
    predicate = [word for word in parted(rest, said[at])[1] if word not in {"been", "got"}]
    verb = predicate[0] if predicate else ""
    if not _can_be(verb, "VERB") or (said[at] in words.COPULAS and not words.is_gerund(verb)):
        return _belonging(rest)
    asked = " ".join(said[1:at]).rpartition("of ")[2].split()
    thing = _some([word for word in asked if word not in _INHERENT | words.FUNCTION_WORDS])
    if words.base(verb) in _ANY_DOING:
        return f"{rest[0]} with {thing}" if thing else None
    gap = (thing or "something") * (said[0] in {"what", "which"})
    return caption(" ".join(said[at:]), gap) if gap or predicate[1:] else None


def parted(said: list[str], verb: str) -> tuple[list[str], list[str]]:
    """The subject, and what is said of it. After a form of "be" they need not be told apart."""
    names = re.match(NAMES, " ".join(said))
    end = len(names[0].split()) if names else int(said[0] in words.PRONOUNS)
    if end and said[end : end + 1] != ["'s"]:
        return said[:end], said[end:]
    start = end + 2 if end else 1 + (said[0] in words.DETERMINERS)
    for at, word in enumerate(said[start:], start):
        if word in words.PREPOSITIONS | {"that", "who"} or is_name(word):
            break
        is_verb = words.is_past(word) or (words.base(verb) == "do" and _can_be(word, "VERB"))
        if verb not in words.COPULAS and (is_verb or word in words.AUXILIARIES):
            return said[:at], said[at:]
    if verb and verb not in words.COPULAS:
        raise Unread
    return said, []


def particles(said: list[str]) -> list[str]:
    """In "put in the box" the first word is no particle; in "pick up from the grass" it is."""
    has_object = said[1:] and (said[1] in words.DETERMINERS or is_name(said[1]))
    return said[:1] if said and said[0] in _PARTICLES and not has_object else []


def _progressive(predicate: list[str], verb: str) -> list[str]:
    """ "took a bite" as "taking a bite", and "has a hat" as "with a hat"."""
    if not verb and predicate[1:] and predicate[0] in words.AUXILIARIES:
        verb, *predicate = predicate
    if not predicate or verb in words.COPULAS:
        return predicate
    first, *rest = predicate
    if first == "been":
        return rest
    if words.base(first) == "have" or (first == "got" and verb != "did"):
        return ["with", *rest]
    if words.base(verb) == "have" and not words.is_past(first):
        return ["with", *predicate]
    is_verb = verb or words.base(first) != first or first in _BODILY or rest[:1] == ["the"]
    if is_verb and _can_be(first, "VERB") and first not in words.FUNCTION_WORDS:
        return [words.inflections(words.base(first)).get("VBG", (first,))[0], *rest]
    if verb:
        raise Unread
    return predicate


def _can_be_seen(subject: list[str], predicate: list[str]) -> bool:
    """A thing, a state or a bodily action. "Tom dipped" may be another way to say that he left."""
    said = [word for word in subject + predicate if not is_name(word)]
    telling = [word for word in said if word not in words.FUNCTION_WORDS | {"'s", "long"}]
    if not telling:  # "Tom behind Mira" will do, and "Tom with one" will not.
        return bool(said and predicate and is_name(predicate[-1]))
    if telling == predicate[:1] and words.is_gerund(telling[0]):
        is_placed = predicate[2:] and is_name(predicate[-1]) and "with" not in predicate
        has_object = predicate[1:2] in (["something"], ["someone"])
        return bool(is_placed) or has_object or words.base(telling[0]) in _BODILY
    return "there" not in said


def _belonging(said: list[str]) -> str | None:
    """ "{Mira} with a hat" for "... Mira's hat" and "... the hat that Mira wore"."""

    def is_in_a_noun(word: str) -> bool:
        return not (is_name(word) or word in words.FUNCTION_WORDS)

    marks = [at for at, word in enumerate(said) if word in {"'s", "the", "his", "her"}]
    for at in sorted(marks, key=lambda at: said[at] != "'s"):
        noun = list(takewhile(is_in_a_noun, said[at + 1 :]))
        noun = noun[:1] + list(takewhile(lambda word: not words.is_gerund(word), noun[1:]))
        if noun and not set(noun) & _INHERENT:
            before, name = next((p for p in pairwise(["", *said]) if is_name(p[1])), ("", ""))
            if before in _BY_SOMEONE and said[at] == "the":
                return f"{_some(noun)} near {name}"
            return f"{name} with {_some(noun)}" if name else _some(noun)
    return None


def _some(noun: list[str]) -> str:
    if not noun or noun[-1] in {"hair", "fur"} or re.search("[^s]s$", noun[-1]):
        return " ".join(noun)
    return " ".join(["an" if noun[0][0] in "aeiou" else "a", *noun])


def _can_be(word: str, *parts: str) -> bool:
    return bool(words.lemmas(word).keys() & set(parts))
