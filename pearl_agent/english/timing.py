"""The "when" of a clause: its period, and the scenes that it comes after, before or during."""

import math
from itertools import pairwise
from typing import NamedTuple

from pearl_agent.english import words
from pearl_agent.english.clauses import ANCHORING, ASKING
from pearl_agent.english.periods import Period
from pearl_agent.english.scenes import ORDINALS, Fields, Phrases, anchor_of
from pearl_agent.english.setting import Setting, Unread
from pearl_agent.english.sights import caption, seen_words
from pearl_agent.english.tense import is_about_the_past
from pearl_agent.english.tokens import (
    Token,
    Tokens,
    is_name,
    name_in,
    names_of,
    spoken,
    tags_of,
    written,
)
from pearl_agent.query import Scene

LATELY = 15.0
"""Seconds that "just now" and "a moment ago" reach back."""


class Timing(NamedTuple):
    rest: list[Token]
    fields: Fields
    """Those of a query: `start`, `end`, `stream`, `after`, `before`, `during` and `nearest`."""
    is_past: bool
    is_pinned: bool
    """Whether it says "now" in so many words."""


def timing_of(tokens: Tokens, setting: Setting) -> Timing:
    main, anchored = _parted(tokens)
    is_only_when = tags_of(main) - {"filler", "seen", "aside", ","} == {"when"}
    if is_only_when and [relation for relation, _ in anchored] == ["during"]:
        main, anchored = main + anchored[0][1], []  # "What time was it when Tom left?"
    subject = [token for token in main if token.tag == "name"][:1]
    fields: Fields = {}
    for relation, part in anchored:
        side = relation.removeprefix("right_")
        if side in fields:
            raise Unread
        if tags_of(part) <= {"filler", "aside", "ever"}:  # "Has Tom been here before?"
            if relation == "right_after" and not part:  # "Who came next after Tom?"
                fields["nearest"] = True
            elif relation != "before" or spoken(part) or "until" in spoken(tokens):
                raise Unread
            elif (who := names_of(main)) and not who[1:] and who[0] in setting.here():
                fields["before"] = Scene(who=who, edge="arrives", nth=-1)  # Before this visit.
            continue
        fields[side] = _anchor(part, subject, setting)
        fields["nearest"] = fields.get("nearest", False) or side != relation
    if fields.get("nearest") and not fields.keys() & {"after", "before"}:
        raise Unread
    phrases = Phrases(main)
    is_a_delay = any(a.tag == "how_long" and b.tag == "after" for a, b in pairwise(tokens))
    has_end = phrases.has("arrives", "appears", "leaves", "again")
    if is_a_delay and (subject or "that" in spoken(tokens)) and not has_end:
        raise Unread  # "How long after Tom did Mira join in?" is not how long she stayed.
    is_past = bool(anchored) or _is_past(phrases)
    periods = phrases.take("period", "naming", "opening")
    if not is_past and {"is", "are", "do", "does", "can"} & set(phrases.words):
        periods = [each for each in periods if not is_under_way(each)]  # "Is Tom in today?"
    points_back = phrases.take("then") and is_past and not periods and not anchored
    cited = setting.last.cited if setting.last and setting.last.query.is_spoken else None
    if periods[1:] or (points_back and not cited):
        raise Unread
    if points_back and cited:
        fields |= {"start": cited.start, "end": cited.end, "stream": cited.stream}
    elif periods:
        fields |= _window(periods[0], main, setting)
    elif is_past and phrases.has("just") and not anchored:
        fields |= {"start": max(0.0, setting.time - LATELY)}
    phrases.take("now")
    if not is_past and spoken(phrases.left[-1:]) == ["again"] and phrases.has("who", "what"):
        phrases.left.pop()  # "Who is this again?"
    return Timing(phrases.left, fields, is_past or bool(periods), phrases.has("now"))


def is_under_way(period: Token) -> bool:
    return period.text.startswith(("(today)", "(tonight)", "(this "))


def with_anchors_placed(fields: Fields, *, ever: bool = False) -> Fields:
    """Which of its visits an anchor means, if the words leave that open."""
    side, during = "after" if fields.get("after") else "before", fields.get("during")
    if (
        (one := fields.get(side))
        and during
        and during.nth
        and during.who == one.who
        and not (one.says or during.says)
    ):
        # "After Tom, the last time he was here" has one anchor.
        fields |= {side: one.but(nth=during.nth), "during": None}
    own_edge, is_named = fields.get("edge"), bool(fields.get("who"))
    for side in "after", "before":
        anchor: Scene | None = fields.get(side)
        if not anchor or anchor.shows:
            continue
        if anchor.without and not (anchor.who or anchor.needs_anyone):  # "After Mira had gone".
            anchor = anchor.but(who=anchor.without, without=(), edge="leaves")
        # In "Did Mira leave before Tom?" the anchor borrows the verb.
        edge = anchor.edge or (own_edge if is_named or own_edge == "leaves" else None)
        edge = None if anchor.says else edge
        if fields["asks"] == "gap":
            nth: int | None = 1 if side == "before" else -1
        elif fields.get("nearest"):
            nth = None if ever and not anchor.says else -1
        elif edge == "leaves":
            nth = 1 if ever else -1
        else:
            nth = 1 if side == "before" or ever or (is_named and edge) else -1
        fields[side] = anchor.but(edge=edge, nth=anchor.nth or nth)
    if (during := fields.get("during")) and during.nth and during.edge == "arrives":
        fields["during"] = during.but(edge=None)  # "The second time he came in" is that visit.
    return fields


def _is_past(phrases: Phrases) -> bool:
    said = spoken(
        t
        for t in phrases.said
        if t.tag not in {"aside", "period", "named", "stranger", "where", "place"}
    )
    if said[-2:] == ["just", "now"] and {"is", "are"} & set(said[:2]):
        return False
    is_owning = phrases.has("word", "what") or not phrases.has("most", "arrives", "again", "time")
    if "got" in said and is_owning:
        return bool({"did", "had"} & set(said))
    is_past = "been" in said or is_about_the_past(
        " ".join("someone" if w[0] == "{" else w for w in said)
    )
    has_verb = bool(set(said) & words.AUXILIARIES) or "can" in spoken(phrases.said)
    if phrases.has("now") and not (is_past and has_verb):
        return False
    return is_past or (phrases.has("ever") and (not has_verb or "ever" in said))


def _parted(tokens: Tokens) -> tuple[list[Token], list[tuple[str, list[Token]]]]:
    """The main clause, and each anchor's relation and words."""
    main: list[Token] = []
    anchored: list[tuple[str, list[Token]]] = []
    part = main
    for at, token in enumerate(tokens):
        following = tokens[at + 1 : at + 4]
        resumes = token.text in words.AUXILIARIES and [t.tag for t in following[:1]] == ["name"]
        if (
            token.tag == "between"
            and "and" in spoken(tokens[at:])
            and tags_of(main) & {"gap", "how_long", "who"}
            and tags_of(tokens[at:]) & {"leaves", "arrives", "appears", "again", "speech"}
        ):
            anchored.append(("after", part := []))
        elif token.text == "and" and part is not main and "between" in tags_of(tokens[:at]):
            anchored.append(("before", part := []))
        elif token.tag in ANCHORING - {"between"} and not _is_chasing(token, main):
            anchored.append((token.tag, part := []))
        elif _is_an_occasion(token, following, main, tokens[at:]):
            del main[len(main) - (spoken(main[-1:]) == ["the"]) :]
            anchored.append(("during", part := [token]))
        elif token.tag in {",", "period"} or token.tag in ASKING or (resumes and part):
            (part := main).append(token)
        else:
            part.append(token)
    return main, anchored


def _is_chasing(token: Token, main: Tokens) -> bool:
    """ "What did the dog go after?" has no anchor."""
    verbs = [words.base(word) for word in spoken(main[-1:])]
    return (
        token.text == "after"
        and bool({"go", "run", "look", "chase"} & set(verbs))
        and "what" in tags_of(main)
    )


def _is_an_occasion(token: Token, following: Tokens, main: Tokens, rest: Tokens) -> bool:
    """ "The second time he came in" says when, unless that is what is being asked."""
    if token.tag not in ORDINALS or [t.text for t in following[:1]] != ["time"]:
        return False
    has_own_subject = any(t.tag in {"name", "speech"} for t in rest[2:4]) or any(
        t.tag == "seen" and t.words[1:] for t in rest[2:4]
    )
    asked = tags_of([*main, *rest]) & (ASKING | {"word"})
    return (
        has_own_subject
        and bool(asked - {"when"} or "name" in tags_of(main))
        and "when" not in asked
    )


def _anchor(part: list[Token], subject: list[Token], setting: Setting) -> Scene:
    """ "After sitting down" and "before leaving" are about the main clause's subject."""
    if "speech" in tags_of(part):
        return _spoken_anchor(Phrases(part), setting)
    if words.is_gerund(part[0].words[0]) and "name" not in tags_of(part[:1]):
        part = subject + part
    if "word" not in tags_of(part):
        return anchor_of(part, setting)
    phrases = Phrases(part)
    ordinals = phrases.ordinals()
    phrases.take("time")
    return Scene(
        who=names_of(part),
        shows=written(caption(seen_words(phrases.left))),
        nth=next(iter(ordinals), None),
    )


def _spoken_anchor(phrases: Phrases, setting: Setting) -> Scene:
    (mark, *others), ordinals = phrases.take("speech"), phrases.ordinals()
    phrases.take("time")
    phrases.finish()
    if others or ordinals[1:] or int(mark.text[1:]) >= len(setting.spoken):
        raise Unread
    scene = setting.spoken[int(mark.text[1:])]
    return scene.but(nth=ordinals[0]) if ordinals else scene


def period_fields(start: float, end: float | None) -> Fields:
    return {"start": None if start == -math.inf else start, "end": end}


def _window(token: Token, main: Tokens, setting: Setting) -> Fields:
    if token.tag == "opening":
        return {"start": 0.0, "end": 3.0}
    if token.tag == "period":
        start, end = Period(token.text[1:-1]).bounds(setting.time, setting.epoch)
        return period_fields(start, None if end == setting.time > start else end)
    names = [*map(name_in, filter(is_name, [*token.words, *spoken(main)]))]
    if not (naming := setting.namings.get(next(iter(names), ""))):
        raise Unread
    return {"start": naming.start, "end": naming.end, "stream": naming.stream}
