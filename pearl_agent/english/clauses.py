"""Which parts of a message ask something, which narrow a question down, and which only remark."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import dropwhile

from pearl_agent.english import words
from pearl_agent.english.setting import Unread
from pearl_agent.english.tokens import Token, Tokens, spoken, tags_of

ASKING = words.listed("who when where how_long how_often how_many order what why")
ANCHORING = words.listed("after before right_after right_before during between")
_NARROWING = ANCHORING | words.listed("except but without or than period naming opening whoever")
_WEIGHTY = words.listed("except without only count length over under at_least whoever")
"""A remark with one of these may change the question, so it is never passed over."""
_WISHES = words.listed("want need mean meant care interested")
_CONFIRMING = re.compile(
    r"(?:(?:is|am) (?:(?:that|he|she|i) )?)?"
    r"(?:right|correct|true|so|accurate|yeah|yes|no|eh|huh|innit)"
    rf"|(?:{'|'.join(words.AUXILIARIES)}) (?:not )?(?:he|she|they|it|there|that|we)(?: not)?"
)
_REQUEST = re.compile(
    r"tell|remind|give me|show me|know$|wonder|suppose|right in|true|^if$|whether|confirm|verify"
)
_LINKS = words.listed("and but now right then") | {"and then"}
COMMA = Token(",", (",",))


@dataclass
class Clause:
    tokens: list[Token]
    remarks: list[list[Token]] = field(default_factory=list)
    """Statements beside it, which its pronouns and its "then" may point at."""


def clauses_of(tokens: Tokens) -> list[Clause]:
    sentences = [list(_pieces(_as_mended(each))) for each in _split(tokens, {".", "?"})]
    sentences = _with_tags_applied(sentences)
    if not sentences:
        raise Unread
    if not any(_heads(sentence) for sentence in sentences):
        sentences[-1][-1].append(Token("?", ("?",)))
    clauses: list[Clause] = []
    waiting = Clause([])
    for sentence in sentences:
        heads = _heads(sentence)
        for at, piece in enumerate(sentence):
            piece = _with_when_read([t for t in piece if t.tag not in ".?"], at in heads)
            follows = bool(heads) and at > heads[0] and not (at < heads[-1] and _leads(piece))
            if at in heads:
                clauses.append(Clause([*piece, *waiting.tokens], waiting.remarks))
                waiting = Clause([])
            elif _narrows(piece, follows):
                if follows:
                    clauses[-1].tokens += [COMMA, *piece]
                else:
                    waiting.tokens += [COMMA, *piece]
            elif not _is_a_remark(piece):
                raise Unread
            else:
                (clauses[-1] if follows else waiting).remarks.append(piece)
    clauses[-1].tokens += waiting.tokens
    clauses[-1].remarks += waiting.remarks
    return clauses


def punctuated(tokens: Tokens) -> Iterator[list[Token]]:
    """The message as it is, then with a comma wherever a question may begin in mid-sentence."""
    yield list(tokens)
    for at in range(2, len(tokens) - 1):
        if _may_begin(tokens[at:]) and _may_end(tokens[:at]):
            yield [*tokens[:at], COMMA, *tokens[at:]]


def _may_begin(tokens: Tokens) -> bool:
    return tokens[0].words[0] in words.QUESTION_WORDS | words.AUXILIARIES and _inverts(tokens)


def _may_end(tokens: Tokens) -> bool:
    """ "Which of these", "anyone" and "after" call for more."""
    last, said = tokens[-1], spoken(tokens)
    is_begun = tags_of(_core(tokens)[:1]) & ASKING and not set(said) & words.AUXILIARIES
    calls_for_more = last.tag in ASKING | _NARROWING | {"anyone", "person", "stranger"}
    return not (is_begun or calls_for_more or said[-1] in words.AUXILIARIES)


def _split(tokens: Tokens, stops: set[str]) -> Iterator[list[Token]]:
    part: list[Token] = []
    for token in tokens:
        part.append(token)
        if token.tag in stops:
            yield part
            part = []
    yield part


def _as_mended(sentence: list[Token]) -> list[Token]:
    """A question after "I mean" takes the place of what came before it."""
    for at, token in enumerate(sentence):
        if token.tag == "mend" and _inverts(sentence[at + 1 :]):
            return sentence[at + 1 :]
    return [
        t for at, t in enumerate(sentence) if t.tag != "mend" or "name" in tags_of(sentence[at:])
    ]


def _pieces(sentence: Tokens) -> Iterator[list[Token]]:
    """Parted at commas, where "and" begins another question, and before a closing "right?"."""
    for part in _split(sentence, {","}):
        part, start = [token for token in part if token.tag != ","], 0
        for at, token in enumerate(part[1:], 1):
            rest = _core(part[at:])
            goes_on = token.text in {"and", "but", "so"} and (
                _inverts(rest) or (rest and rest[0].tag in ASKING and rest[0].text != "when")
            )
            said = " ".join(spoken(t for t in part[at:] if t.tag not in ".?"))
            closes = at > start + 1 and _CONFIRMING.fullmatch(said) and not _asks(part[start:at])
            if goes_on or (closes and part[at - 1].text not in words.DETERMINERS):
                yield part[start:at]
                start = at
        yield part[start:]


def _with_tags_applied(sentences: list[list[list[Token]]]) -> list[list[list[Token]]]:
    """ "Tom is here, isn't he?" and "I think Tom left. Did he?" ask what they state."""
    kept: list[list[list[Token]]] = []
    for sentence in sentences:
        kept.append([])
        for index, piece in enumerate(sentence):
            said = " ".join(spoken(t for t in piece if t.tag not in {".", "?", "aside"}))
            earlier = [each for pieces in kept for each in pieces]
            is_last = not any(map(_core, sentence[index + 1 :]))
            if earlier and is_last and _CONFIRMING.fullmatch(said):
                earlier[-1].append(Token("?", ("?",)))
            elif not _core(piece) and "ever" not in tags_of(piece):
                if kept[-1]:
                    kept[-1][-1].extend(token for token in piece if token.tag == "?")
            else:
                kept[-1].append(piece)
    return [sentence for sentence in kept if sentence]


def _core(piece: Tokens) -> list[Token]:
    """Without the words that only lead in."""
    return list(
        dropwhile(lambda t: t.tag in {"aside", ".", "?", "ever"} or t.text in _LINKS, piece)
    )


def _heads(sentence: list[list[Token]]) -> list[int]:
    """The pieces that ask. In "When Tom came, who was here?" the first does not."""
    asking = [at for at, piece in enumerate(sentence) if _asks(piece)]
    sure = [
        at
        for at in asking
        if _core(sentence[at])[0].text != "when"
        or _inverts(_core(sentence[at]))
        or len(_core(sentence[at])) < 3
    ]
    if asking or "?" not in tags_of(sentence[-1]):
        return sure or asking
    stating = [at for at, piece in enumerate(sentence) if not _narrows(piece, follows=False)]
    return stating[-1:] or [len(sentence) - 1]


def _asks(piece: Tokens) -> bool:
    core = _core(piece)
    if not core or core[0].tag == "or":
        return False
    lead = [t for t in piece[: len(piece) - len(core)] if _REQUEST.search(t.text)]
    first = core[1] if core[0].text in words.PREPOSITIONS and core[1:] else core[0]
    is_exclaimed = [t.text for t in core[:2]] in (["what", "a"], ["what", "an"])
    is_asked_late = any(t.tag in ASKING - {"when", "who"} for t in core[1:]) and "?" in tags_of(
        core
    )
    opens = first.tag in ASKING or core[0].words[0] in words.AUXILIARIES
    return bool(lead or is_asked_late or (opens and not is_exclaimed))


def _inverts(tokens: Tokens) -> bool:
    """Whether it begins as only a question does: "is Tom", "what did", "how many"."""
    said = spoken(tokens[:3])
    if len(said) < 2:
        return False
    if tokens[0].tag in ASKING:
        return tokens[0].tag.startswith("how") or (
            bool(set(said[1:3]) & words.AUXILIARIES)
            and not said[1].startswith("{")
            and said[1] not in words.SUBJECT_PRONOUNS
        )
    subjects = words.SUBJECT_PRONOUNS | {"there", "anyone", "anybody", "that", "this"}
    return said[0] in words.AUXILIARIES and (said[1] in subjects or said[1].startswith("{"))


def _is_a_remark(piece: Tokens) -> bool:
    """Whether it can be passed over: it is English, and neither an instruction nor a condition."""
    said = spoken(piece)
    strange = [t for t in piece if t.tag == "word" and not words.is_ordinary(t.text)]
    is_personal = {"i", "my", "me"} & set(said)
    tags, has_verb = tags_of(piece), bool(set(said) & words.AUXILIARIES)
    is_timed = (tags & {"first", "second", "last"} or ("time" in tags and not has_verb)) and (
        "name" not in tags
    )
    if is_personal and not {"name", "visit", "visits"} & tags and not _WISHES & set(said):
        tags -= {"only"}  # "I only caught a glimpse".
    is_weighty = tags & _WEIGHTY or {"who", "how"} & set(said) or (is_timed and not is_personal)
    return not is_weighty and 3 * len(strange) < len(piece)


def _leads(piece: Tokens) -> bool:
    return piece[0].text in {"and", "but"}


def _narrows(piece: Tokens, follows: bool) -> bool:
    """ "Apart from Tom" and "in the kitchen" do. "I looked away" and "a busy street" do not."""
    if not (core := _core(piece)):
        return True
    first, said = core[0], set(spoken(core))
    if first.tag in _NARROWING - {"but"} or first.words[0] in words.PREPOSITIONS:
        return first.text != "like"
    if said & {"i", "me", "my"} and not tags_of(core) & {"named", "stranger"}:
        return False
    has_verb = any(word in words.AUXILIARIES or words.is_past(word) for word in said - {"named"})
    has_verb = has_verb or (first.tag == "name" and bool({"never", "always"} & said))
    return not has_verb and (follows or "word" not in tags_of(core))


def _with_when_read(piece: list[Token], is_head: bool) -> list[Token]:
    """A "when" that does not ask begins an anchor, as in "Who was here when Tom left?"."""
    first = len(piece) - len(_core(piece)) if is_head else -1
    return [
        Token("during", t.words)
        if t.text == "when" and first < at < len(piece) - 1 and not _inverts(piece[at:])
        else t
        for at, t in enumerate(piece)
    ]
