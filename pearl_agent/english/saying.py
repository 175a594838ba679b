"""Finding the clause in which somebody says something, before any word of it is interpreted.

What follows "said" is free words in any language. They are never spelt out or read as names.
"""

import re
from collections.abc import Callable, Iterator
from itertools import takewhile
from typing import NamedTuple

from pearl_agent.english import words
from pearl_agent.english.tokens import BEARS_WRITING
from pearl_agent.names import tidy

END = "\4"
"""Marks where free words are known to end, in a sentence that was turned round."""
QUOTED = re.compile(
    r'"[^"]+"|[“„][^“”„]+[”“"]|«[^«»]+»|「[^「」]+」|『[^『』]+』|`[^`]+`'
    r"|(?<!\w)['‘].{1,500}?'(?!\w)"
)

_SAY = (
    r"sa(?:ys?|id|ying)|siad|sed|utter(?:s|ed|ing)?"
    r"|us(?:es?|ed|ing)(?= the (?:words?|phrase|term|expression)\b)"
)
_TOPIC = (
    r"men?t?ion+(?:s|ed|ing)?|meniton(?:ed)?|discuss?(?:es|ed|ing)?|(?:bring(?:s|ing)?|brought) up"
    r"|refer(?:s|red|ring)? to|(?:(?:talk|speak|chat+|ask|argu|complain|jok)(?:e?[sd]?|ing)"
    r"|spoken?)(?: (?:to|with) \w+| \w+)??(?: about| abt)|(?:talk(?:s|ed|ing)?|speaks?|spoken?) of"
    r"|ask(?:s|ed|ing)? for"
)
_VOICED = (
    r"(?:shout|yell|whisper|scream|mutter|mumbl|announc|exclaim|explain|suggest|ask)(?:e?[sd]?|ing)"
    r"|repl(?:y|ies|ied)|call(?:s|ed)?(?: out|(?= (?:my|\w+'s) name))"
    r"|(?:tell(?:s|ing)?|told) (?!(?:me|an?)\b)(?:the \w+|\w+)(?: to\b)?"
)
"""These can also be seen, so they are speech only with the words, or with a question for them."""
_TALK = r"talk(?:s|ed|ing)?|speak(?:s|ing)?|spoken?"
_VERB = re.compile(
    rf"\b(?:(?P<topic>{_TOPIC})|(?P<say>{_SAY})|(?P<voiced>{_VOICED})|(?P<talk>{_TALK}))\b", re.I
)
_ADVERB = r"ever|just|first|last|second|third|actually|really|already|also|exactly|recently"
_AUXILIARY = r"(?:did|do|does|has|have|had|is|are|was|were)(?:n'?t)?"
_ANCHOR = (
    r"wh?en(?:ever)?|wehn|after|before|while|since|until|as|between|(?<=[dt] )time|(?<=the )moment"
)
_HEAD = re.compile(
    rf"(?:(?P<lead>.*)\b(?P<link>{_AUXILIARY}|{_ANCHOR}|who|wh?at|where|why|if|whether|times|often)"
    r"(?:'?(?P<ending>s|d|re)\b)? ?\b)?(?P<subject>.*)",
    re.I,
)
_ADVERBS = re.compile(
    rf"(?:(?:^| )(?:{_ADVERB}|{_AUXILIARY}|been|have to|happen(?:ed)? to"
    r"|(?:start|keep|stop+)(?:s|ed)?(?: to)?))*$",
    re.I,
)
ANYONE = re.compile(
    r"(?:(?:some|any) ?(?:one|body|1)|they|people|(?:one|any|either) of them|he|she|a voice"
    r"|the (?:speakers?|narrator|lecturer|presenter))(?: else)?|",
    re.I,
)
_NOUN_PHRASE = re.compile(
    r"(?:the|that|this|an?|my|his|her|their|\w+'s)(?: [\w-]+){1,3}?"
    r"(?: (?:on|in|with)(?: [\w-]+){1,4})?",
    re.I,
)
_PEOPLE = words.listed(
    """man woman men women guy lady boy girl kid child person teacher doctor professor host voice
    stranger character actor one"""
)

_PASSIVE = r"(?P<verb>said|spoken|uttered|used|mentioned|discussed|talked about|brought up)\b"
_ADVERBS_OF = rf"(?P<adverbs>(?:(?:{_ADVERB}) )*)"
_PLACE = r"(?:the )?(?P<adverbs>first |last )(?:thing|line|sentence|words?)"
_TRANSCRIPT = "(?:transcript|captions|subtitles|speech|dialogue|audio)"
_COMES_UP = re.compile(
    rf"\b(?P<link>did|does|has|when|if|after|before) (?!did|does|has)(?P<words>(?:(?!when ).)+?) "
    rf"{_ADVERBS_OF}(?P<verb>comes?|came) up\b(?P<where> in (?:the )?(?:conversation|discussion))?",
    re.I,
)
_OTHER_WORDINGS = {
    r"^.*?\b(?:repeat|read(?: me| back| out)?|quote|summari[sz]e|catch|hear|missed) (?=what\b)": "",
    r"\b(?:find|show me|(?:take me|jump|go|skip) to)(?: me)?"
    r"(?: the (?:part|bit|line|moment|scene|place))? (?:where|when|in which)\b": "when",
    rf"\b(?:search|look (?:in|through)|check) the {_TRANSCRIPT} for\b": "when did anyone say",
    r"\bis it true that\b": "did",
    r"\bat the (?:time|moment|point)(?: that| when)? (?!of\b|[?.,!])": "when ",
    r"\bwhat (?:comes|came) (?=after \x03|before \x03)": "what was said ",
    r"\b(?:who(?:'s| was| is) (?:it|the one) (?:that|who)|whose voice|which (?:one|of them))"
    r"(?= sa(?:id|ys)| mention)": "who",
    rf"\b(?:find|(?:search|look) for) (.+?) in the {_TRANSCRIPT}\b": (
        rf"when did anyone say \1{END}"
    ),
    rf"^(?:is|was|does) (.+?) (?:appear |anywhere )?in the {_TRANSCRIPT}\b": (
        rf"did anyone say \1{END}"
    ),
    r"^(?:find|(?:search|look) for) (?=the (?:words?|phrase|line) \x03)|^search for (?=\x03)": (
        "when did anyone say "
    ),
    r"^(?:(?:give|show|read) me (?:a|the) )?transcri(?:be|pt)(?: of| for)?\b": "what has been said",
    r"^(?:is|was|has) there (?:been )?any (?:speech|dialogue|talking)\b": "has anyone spoken",
    r"^(?:(?:can|could) you |please )*(?:repeat that|come again)(?: please)?\W*$": (
        "what was just said"
    ),
    r"\b(after|before) (?=the (?:words?|phrase|line) \x03\d+\x03[^\w\x03]*$)": r"\1 someone said ",
    r"\b(?:was|is) it (\w+(?: \w+){0,2}) (?:who|that)\b": r"did \1",
    r"\b(?:(?:was|is|were|has) there (?:been )?(?:any|a|some)|^any) "
    r"(?:mention|talk|discussion|reference)s? (?:of|about|to)\b": "did anyone mention",
    r"\b(say|said) at the (?:very )?end\W*$": r"\1 last",
    r"\bhow many mentions of\b": "how many times did anyone mention",
    r"\b(?:was|is) the (first|last) mention of\b": r"did anyone \1 mention",
    r"\bwhat(?:'s| is| was) (?:the|this|their) (?:conversation|discussion) about\b": (
        "what are they talking about"
    ),
    rf"\b(?:what(?:'s| is| was| were| are)|repeat) {_PLACE} (?:that )?"
    r"(?:(?:was |were )?(?:said|spoken|heard)|you heard)\b": r"what did anyone \g<adverbs>say",
    rf"\b(?:what(?:'s| is| was| were| are)|repeat) {_PLACE} (?:that )?"
    r"(?P<subject>\w+(?: \w+)?) said\b": r"what did \g<subject> \g<adverbs>say",
    r"\b(?:what(?:'s| is| was| were)|repeat) (?:the|that) (?:(first )|last )?"
    r"(?:line|sentence|words)(?: of dialogue)?\W*$": (r"what did anyone \1say"),
    r"\bwhat were (\w+)'s (first|last) words\b": r"what did \1 \2 say",
    rf"\b(did|have|do) (?:you|we|i) {_ADVERBS_OF}heard? (?P<subject>\w+(?: \w+)?) "
    r"(?=say|mention|talk|speak|discuss)": r"\1 \g<subject> \g<adverbs>",
    r"\b(when(?:ever)?|if|time) you hear (\w+(?: \w+)?) (?=say|mention|talk|speak)": r"\1 \2 ",
    r"\b(when(?:ever)?|if|time) you hear(?: of| (?=about))?": r"\1 someone says",
    r"\b(after|before) (?=\x03\d+\x03(?:[^\w\x03]*$|,))": r"\1 someone said ",
    r"\b(when|after|before) (?:you|we|i) heard\b": r"\1 someone said",
    rf"\b(did|have) (?:you|we|i) {_ADVERBS_OF}heard?\b(?! me\b)": r"\1 anyone \g<adverbs>say",
}
_PASSIVES = [
    rf"\b(?P<link>what)(?:'?s| (?P<be>is|was|has|got|were))(?P<words>) (?:been )?{_ADVERBS_OF}"
    rf"(?:being |been )?{_PASSIVE}",
    rf"\b(?P<link>when(?:ever)?|if|after|before|while) (?!{_AUXILIARY} )(?P<words>(?:(?!when ).)+?)"
    rf" (?P<be>was|were|is|are|gets?|got) {_ADVERBS_OF}(?:being )?{_PASSIVE}",
    rf"\b(?P<be>was|were|is|are) (?:there )?(?P<words>.+?) {_ADVERBS_OF}(?:being )?{_PASSIVE}",
    rf"\b(?P<be>has|have|did) (?P<words>.+?) {_ADVERBS_OF}(?:been|get) {_PASSIVE}",
]
_AGENT = re.compile(r" by ((?:the )?(?!now|then)[^\W\d]\w*(?: [A-Z]\w*)?)")
_ACTIVE = {"spoken": "said", "uttered": "said"}


class Saying(NamedTuple):
    """ "At 0:30, what" + "did" + "Mira" + "first" + "say" + "about the budget"."""

    lead: str
    link: str
    subject: str
    adverbs: str
    verb: str
    tail: str
    kind: str
    """topic, say, voiced or talk."""

    @property
    def is_past(self) -> bool:
        said = words.words_of(f"{self.link} {self.adverbs} {self.verb}")
        return any(word in {"has", "have", "siad", "sed"} or words.is_past(word) for word in said)

    @property
    def is_inverted(self) -> bool:
        return bool(re.fullmatch(_AUXILIARY, self.link))

    @property
    def may_be_seen(self) -> bool:
        """Whether the picture is worth a try if it cannot be read as speech."""
        is_heard = QUOTED.search(self.tail) or (self.kind == "talk" and not self.tail.strip("?"))
        return self.kind in {"voiced", "talk"} and not is_heard


def saying_in(text: str, was_said: Callable[[str], bool] = lambda _: False) -> Saying | None:
    """The first such clause. `was_said` tells "the budget came up" from "a car came up"."""
    text, restored = _masked(tidy(text))
    text, more = text[: words.LONGEST_SENTENCE], text[words.LONGEST_SENTENCE :]
    for sentence in _turned_round(text, lambda words: was_said(restored(words))):
        for verb in _VERB.finditer(sentence + more, 0, len(sentence)):
            if saying := _around(verb):
                return Saying(*map(restored, saying))
    return None


def sentences_of(text: str) -> list[str]:
    """Quoted words are never parted, and other free words end only at a question mark."""
    text, restored = _masked(tidy(text))
    pieces = re.split(r"(?<=[?？]) |(?:,| ?;) and (?=(?:who|what|when|how|was|did|is)\b)", text)
    sentences: list[str] = []
    for piece in pieces:
        while (stop := re.search(r"(?<=[.!])(?<!\b[DM]r\.)(?<!\bMrs\.) ", piece)) and (
            not saying_in(first := piece[: stop.start()]) or re.search(r"\x03[.!]$", first)
        ):
            sentences.append(first)
            piece = piece[stop.end() :]
        sentences.append(piece)
    return [*map(restored, sentences)]


def _masked(text: str) -> tuple[str, Callable[[str], str]]:
    held: list[str] = []

    def hold(match: re.Match[str]) -> str:
        held.append(match[0])
        return f"\3{len(held) - 1}\3"

    masked = QUOTED.sub(hold, text.replace("\3", ""))
    return masked, lambda part: re.sub(r"\x03(\d+)\x03", lambda m: held[int(m[1])], part)


def _turned_round(text: str, was_said: Callable[[str], bool]) -> Iterator[str]:
    """As "did anyone say ...". Only what comes before the free words may be reworded."""
    for pattern, wording in _OTHER_WORDINGS.items():
        if (match := re.search(pattern, text, re.I)) and not _has_saying(text[: match.start()]):
            text = text[: match.start()] + match.expand(wording) + text[match.end() :]
    for pattern in _PASSIVES:
        match = re.search(pattern, text, re.I)
        if match and not _has_saying(text[: match.start("verb")]) and not _is_active(match):
            yield _active(match)
    if (match := _COMES_UP.search(text)) and not _has_saying(text[: match.start("verb")]):
        topic, is_talk = re.subn(
            r"^the (?:word|(?:topic|subject|question) of) ", "", match["words"]
        )
        if is_talk or match["where"] or "\3" in topic or was_said(topic.removeprefix("the ")):
            verb = "mentions" if match["verb"] == "comes" else "mentioned"
            clause = f"{match['link']} someone {match['adverbs']}{verb} {topic}{END}"
            yield text[: match.start()] + clause + text[match.end() :]
    yield text


def _has_saying(text: str) -> bool:
    return any(map(_around, _VERB.finditer(text)))


def _is_active(match: re.Match[str]) -> bool:
    """ "Was Tom here when someone said ..." only looks like "Was hello said?"."""
    verb = _VERB.match(match.string, match.start("verb"))
    saying = verb and _around(verb)
    return bool(saying and not saying.is_inverted and not {*saying.adverbs.split()} & words.COPULAS)


def _active(match: re.Match[str]) -> str:
    link, said = match.groupdict().get("link") or "", match["words"]
    verb = _ACTIVE.get(match["verb"].lower(), match["verb"])
    is_present = (match["be"] or "is").lower() in {"is", "are", "get", "gets"}
    if is_present and "been" not in match[0]:
        base, _, particle = verb.lower().partition(" ")
        verb = f"{words.base(base)} {particle}".strip()
    if link.lower() in {"", "what"}:
        link += " has" if "been" in match[0] else " does" if is_present else " did"
    is_open = said.lower() in {"", "anything", "something", "much"}
    agent = _AGENT.match(rest := match.string[match.end() :])
    subject, rest = (agent[1], rest[agent.end() :]) if agent else ("someone", rest)
    clause = f"{link} {subject} {match['adverbs']}{verb} {said}{END * (not is_open)}"
    return tidy(f"{match.string[: match.start()]} {clause}{rest}")


def _around(verb: re.Match[str]) -> Saying | None:
    before, tail = verb.string[: verb.start()].rstrip(), verb.string[verb.end() :].strip()
    adverbs = _ADVERBS.search(before)
    assert adverbs
    head = _HEAD.fullmatch(before[: adverbs.start()])
    assert head
    lead, link, subject = head["lead"] or "", (head["link"] or "").lower(), head["subject"].strip()
    if head["ending"] and link != "who":  # "What's she saying?"
        lead, link = f"{lead}{link} ", {"d": "did"}.get(head["ending"].lower(), "is")
    subject = re.sub(r"^there ", "", subject, flags=re.I)
    if link:
        is_clause = bool(subject or link == "who") and _can_speak(subject, link)
    else:  # "Anyone say goodbye?", but not "Someone said he'd come, is he here?".
        is_clause = bool(re.fullmatch(r"any ?(?:one|body|1)", subject, re.I))
    kind = verb.lastgroup or ""
    is_aimed = kind == "voiced" and re.match(r"(?:at|to|into|with)\b", tail, re.I)
    if not is_clause or is_aimed:
        return None
    return Saying(lead, link, subject, adverbs[0].strip().lower(), verb[0].lower(), tail, kind)


def _can_speak(subject: str, link: str) -> bool:
    """A sign says things too, and "would you say" is said to the assistant."""
    said = words.words_of(subject)
    if ANYONE.fullmatch(subject) or re.fullmatch(r"[{<\x03].+[}>\x03]", subject):
        return True
    noun = [*takewhile(lambda word: word not in words.PREPOSITIONS, said)][-1:]
    if not noun or {noun[0], noun[0].removesuffix("s")} & {*BEARS_WRITING, "screen"}:
        return False
    if "," in subject or said[-1] in words.FUNCTION_WORDS - words.MODALS - {"one"}:
        return False
    if _NOUN_PHRASE.fullmatch(subject):
        return link not in {"does", "do"} or bool(_PEOPLE & set(said))
    return len(said) < 6 and not {*said} & words.FUNCTION_WORDS - words.MODALS - {"and", "or"}
