"""Words that point at what was said before: pronouns, and follow-ups such as "and Tom?"."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import dropwhile, pairwise
from typing import Any

from pearl_agent.english import words
from pearl_agent.english.clauses import Clause
from pearl_agent.english.measures import absence
from pearl_agent.english.scenes import ORDINALS
from pearl_agent.english.setting import Earlier, Setting, Unread
from pearl_agent.english.timing import is_under_way, timing_of
from pearl_agent.english.tokens import Token, Tokens, mark_of, names_of, spoken, tags_of
from pearl_agent.names import filled, marked, stranger_in
from pearl_agent.query import Query, Scene

_AND = Token("filler", ("and",))
_ASKED_AGAIN = words.listed("when how_long how_often where who")
_POINTING = words.listed("the my our")
_AGAINST = words.listed("with without than after before right_after right_before")
_ONE_PERSON = words.listed(
    "man woman person guy lady boy girl kid child visitor guest stranger newcomer intruder"
)
_CARRYING = words.listed("take bring carry")
_LEADS = words.listed(
    "and what how about that it this is was did does has been be happen so for the time then with"
) | {"one", ","}


def resolved(clause: Clause, setting: Setting) -> list[Token]:
    """The clause with names for its pronouns, and with the period that a remark gave it."""
    remarked = [token for remark in clause.remarks for token in remark]
    recent = [*filter(None, [names_of(remarked)]), *setting.recent]
    if _is_bare(clause.tokens) and setting.last and not remarked:  # "What about her?" is another.
        asked = setting.last.query.who
        recent = [
            *filter(None, (tuple(n for n in each if n not in asked) for each in recent)),
            asked,
        ]
    tokens = _without_reflexive(clause.tokens)
    if tags_of(remarked) & {"person", "stranger"} and not names_of(remarked + tokens):
        # "There was a man. When did he leave?" is not about whoever was named before.
        unnamed = [token for token in remarked if token.tag == "stranger"]
        recent, tokens = [], [unnamed[0] if unnamed and t.tag == "pronoun" else t for t in tokens]
        setting = replace(setting, names=())
    tokens = list(_with_names(_with_pointed(tokens, setting), recent, setting))
    periods = [token for token in remarked if token.tag == "period" and not is_under_way(token)]
    if periods and not {"period", "when"} & tags_of(tokens):
        tokens += periods
    return tokens


def _without_reflexive(tokens: Tokens) -> list[Token]:
    """In "Did he take it with him?" the last two words are nobody else."""
    said = spoken(tokens)
    is_carried = _CARRYING & {*map(words.base, said)} and said[-2:-1] == ["with"]
    return list(tokens[:-2] if is_carried and said[-1] in {"him", "her"} else tokens)


def _with_pointed(tokens: Tokens, setting: Setting) -> list[Token]:
    """In a question about the past, "that man" is the one stranger, or the one person, in view."""
    said = [each for each in tokens if each.tag != "aside"]
    for first, second in pairwise(said):
        is_one = second.text in _ONE_PERSON and first.text in {"that", "this"}
        if is_one and "word" not in tags_of(tokens) and timing_of(tokens, setting).is_past:
            here = setting.here()
            unnamed = [each for each in here if not each or stranger_in(each)]
            if len(meant := unnamed or here) != 1 or not meant[0]:
                raise Unread
            return [_name(meant[0]) if t is second else t for t in tokens if t is not first]
    return list(tokens)


def _with_names(
    tokens: Tokens, recent: Sequence[tuple[str, ...]], setting: Setting
) -> Iterator[Token]:
    named = names_of(tokens)
    everyone = tuple(name for name in setting.names if name not in setting.moves)
    pets = {
        noun: name
        for name, noun in setting.kinds.items()
        if [*setting.kinds.values()].count(noun) == 1
    }
    # In "Was she with Tom?" she is not Tom, as she may be in "When he left, what had Tom got?".
    is_set_against = any(a.tag in _AGAINST and b.tag == "name" for a, b in pairwise(tokens))
    others = tuple(name for each in recent for name in each if name not in named)
    for at, token in enumerate(tokens):
        earlier, following = names_of(tokens[:at]), tokens[at + 1 : at + 2]
        one = (
            earlier[-1:]
            or (others[:1] if is_set_against else named[:1])
            or (() if named else next(iter(recent), ())[:1] or (() if everyone[1:] else everyone))
        )
        owns = token.text == "his" or (
            token.text == "her"
            and bool(following)
            and following[0].tag in {"word", "visit", "visits", "time", *ORDINALS}
        )
        if (
            token.tag == "pronoun"
            and tags_of(tokens[at - 1 : at]) == {"name"}
            and token.text != "him"
        ):
            continue  # "Mira she is ..."
        if token.text in _POINTING and following and following[0].text in pets:
            continue
        if token.text in pets and _POINTING & {*spoken(tokens[at - 1 : at])}:
            yield _name(pets[token.text])
        elif token.tag == "pronoun" or (token.text == "her" and not owns):
            # In "Was Tom with her?" she is someone else.
            if (
                token.text in {"him", "her"}
                and earlier
                and tokens[at - 1].tag in _AGAINST
                and not tags_of(tokens[:at]) & {"who", "anyone"}
            ):
                one = tuple(n for each in recent for n in each if n not in earlier)[:1]
            if not one:
                raise Unread
            yield _name(one[0])
        elif owns and not earlier and one and "pronoun" not in tags_of(tokens[:at]):
            yield from (_name(one[0]), Token("filler", ("'s",)))
        elif token.tag == "gap" and {"his", "her"} & set(token.words) and one and not named:
            yield from (token, _name(one[0]))
        elif token.tag == "group" and named[1:]:
            continue
        elif token.tag == "group" and (
            group := _group(token, tokens[:at], following, recent, everyone)
        ):
            for index, name in enumerate(group):
                yield from ([_AND] if index else []) + [_name(name)]
        else:
            yield token


def _group(
    token: Token,
    before: Tokens,
    following: Tokens,
    recent: Sequence[tuple[str, ...]],
    everyone: tuple[str, ...],
) -> tuple[str, ...]:
    """Who "they" are. In "which of them" they are everyone, and need no names."""
    size = next(
        (n for word in token.words if (n := words.number(word))),
        2 * bool({"both", "pair"} & set(token.words)),
    )
    is_pointing = token.text in {"these", "those"} or ("who" in tags_of(before[-2:]) and size != 2)
    if is_pointing or (
        following and following[0].tag in {"person", "anyone", "named"} and size != 2
    ):
        return ()
    groups = [*recent, everyone] if size or len(everyone) == 2 else recent
    return next((each for each in groups if (len(each) == size if size else each[1:])), ())


def _name(name: str) -> Token:
    return Token("name", (mark_of(name),))


def _is_bare(tokens: Tokens) -> bool:
    return sum(t.tag != "aside" and t.text not in _LEADS for t in tokens) == 1


def edited(tokens: Tokens, last: Earlier, setting: Setting) -> Query | None:
    """The last question with the one thing changed that the clause gives. None if it gives more."""
    said = [t for t in tokens if t.tag not in {"aside", "ever"} and t.text not in _LEADS]
    tags, query = tags_of(said), last.query.but(options=(), guess=None)
    is_led = spoken(t for t in tokens if t.tag != "aside")[:2]
    if tags == {"name"} and (is_led[0] == "and" or "about" in is_led or len(tokens) == 1):
        return _about(query, names_of(said))
    if tags <= {"period", "now"} and len(said) == 1 and (is_led[0] == "and" or "about" in is_led):
        window = {"start": None, "end": None, "after": None, "before": None, "nearest": False}
        return query.but(**window | timing_of(said, setting).fields, now=tags == {"now"})
    if len(said) == 1 and said[0].tag in ORDINALS and not query.now:
        return query.but(nth=ORDINALS[said[0].tag])
    if len(said) == 1 and said[0].tag.removeprefix("right_") in {"before", "after"}:
        return _stepped(query, last, said[0].tag.removeprefix("right_"), setting)
    if query.question and (edit := _of_the_same_thing(tokens, query)):
        return edit
    asked = tags - {"with", "name", "time", *ORDINALS}
    if len(asked) != 1 or not asked <= _ASKED_AGAIN:
        return None
    asks, ordinals = asked.pop(), [ORDINALS[t.tag] for t in said if t.tag in ORDINALS]
    is_company = "with" in spoken(tokens)
    joining = names_of(list(dropwhile(lambda token: token.tag != "with", tokens)))
    if ordinals[1:] or names_of(said) != joining or (asks == "who" and (joining or not is_company)):
        return None
    if joining and (query.shows or not query.who):
        raise Unread
    query = _asking(query, last, asks)
    query = query.but(who=tuple(dict.fromkeys(query.who + joining)))  # "How long with Tom?"
    return query.but(nth=ordinals[0]) if ordinals else query  # "When was the last one?"


def _of_the_same_thing(tokens: Tokens, query: Query) -> Query | None:
    """After a question about the picture: "and what colour is Tom's?", "what colour was it?"."""
    said = " ".join(spoken(t for t in tokens if t.tag not in {"aside", ","})).removeprefix("and ")
    if re.fullmatch(r"(?:what colou?r \w+ |(?:what|how) about )?\{\S+ 's", said):
        return _about(query, names_of(tokens)) if "}'s " in (query.question or "") else None
    asked = re.fullmatch(r"what (colou?r) (is|was) (?:it|that)", said)
    held = re.fullmatch(r"what (is|was|did) (\{.+\} )?(.+)", query.question or "")
    if (
        asked
        and held
        and ("something" in (query.shows or "") or words.is_gerund(held[3].split()[0]))
    ):
        thing = f"the thing that {held[2] or ''}{held[1]} {held[3]}"
        return query.but(question=f"what {asked[1]} {asked[2]} {thing}")
    return None


def _about(query: Query, names: tuple[str, ...]) -> Query:
    role = "who" if query.who or not query.without else "without"
    old = getattr(query, role)
    if not old:
        if query.asks != "who":
            raise Unread
        return query.but(asks="whether", who=names, among=(), besides=(), at_most=None)
    if old[1:] and (query.shows or query.question or len(names) != len(old)):
        raise Unread
    texts = {
        field: filled(text, old, lambda _: " and ".join(map(marked, names)))
        for field in ("shows", "question")
        if (text := getattr(query, field))
    }
    anchors = (
        {"during": query.during.but(who=names)} if query.during and query.during.who == old else {}
    )
    besides = tuple(name for name in query.besides if name not in old) + names * bool(
        set(old) & set(query.besides)
    )
    return query.but(**{role: names}, besides=besides, **texts, **anchors)


def _stepped(query: Query, last: Earlier, side: str, setting: Setting) -> Query:
    """ "And before that?": one occasion further."""
    step = -1 if side == "before" else 1
    if query.asks == "rank" and query.nth and query.by in {"earliest", "latest"}:
        return query.but(
            nth=query.nth
            + step * (1 if query.by == "earliest" else -1) * (1 if query.nth > 0 else -1)
        )
    if not last.cited:
        raise Unread
    fields: dict[str, Any] = {
        "now": False,
        "after": None,
        "before": None,
        "during": None,
        "start": None,
        "end": None,
    }
    shift = setting.shift(last.cited.stream, query.stream or setting.stream or last.cited.stream)
    fields |= {"stream": last.cited.stream} if shift is None else {}
    start, end = (time + (shift or 0.0) for time in (last.cited.start, last.cited.end))
    if query.asks == "who" and not query.who and not query.shows:
        beside = Scene(who=last.names[:1], strangers=None if last.names else True, nth=step)
        edge = {"end": end} if step < 0 else {"start": start}
        return query.but(**fields | edge | {side: beside, "nearest": True})
    before = start - 0.01 if shift else max(0.0, start - 0.01)
    edge = {"end": before} if step < 0 else {"start": end + 0.01}
    if query.asks == "who" and not query.shows:
        return query.but(**fields | edge | {"during": Scene(who=query.who, nth=step)})
    return query.but(**fields | edge, nth=step, nearest=False)


def _asking(query: Query, last: Earlier, asks: str) -> Query:
    """ "For how long?", "When was that?": another measure of the same scene."""
    fields: dict[str, Any] = dict(query) | {
        "asks": asks,
        "question": None,
        "at_least": None,
        "at_most": None,
        "throughout": False,
    }
    if query.asks == "rank" or query.asks_for_names:
        if not last.names or last.names[1:]:
            raise Unread
        nth = {"earliest": 1, "latest": -1}.get(query.by or "")
        fields |= {
            "who": query.who + last.names,
            "among": (),
            "besides": (),
            "strangers": None,
            "by": None,
            "nth": nth,
        }
    if query.now and query.without and not query.who:
        left = {"who": query.without, "without": (), "edge": "leaves"}
        fields |= left if asks == "when" else absence(asks, query.without)
    if query.asks == "gap" and asks != "how_long":
        raise Unread
    if query.now and fields["asks"] not in {"who", "where"}:
        fields |= {"now": False, "nth": None if asks == "how_often" else -1, "lasting": False}
    if asks in {"how_long", "how_often"} and fields["asks"] != "gap":
        fields |= {"edge": None} if asks == "how_long" else {"nth": None}
    return Query(**fields)
