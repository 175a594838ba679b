"""Questions that the timeline answers with a figure: times, lengths, counts, gaps and ranks."""

from itertools import pairwise

from pearl_agent.english import words
from pearl_agent.english.scenes import ORDINALS, Fields, Phrases
from pearl_agent.english.setting import Unread
from pearl_agent.query import Scene

_SPELT = {"half": 0.5, "once": 1, "twice": 2, "thrice": 3}
_BEINGS = {"person", "anyone"}


def bounds_in(phrases: Phrases) -> Fields:
    """ "More than once", "exactly three times", "for under 10 seconds"."""
    if phrases.take("several"):
        return {"by": "visits", "at_least": 2}
    if not (amounts := phrases.take("count", "length")):
        return {}
    if amounts[1:]:
        raise Unread
    first, unit = amounts[0].words[0], amounts[0].words[-1]
    amount = (_SPELT.get(first) or words.number(first) or 1) * (60 if "minute" in unit else 1)
    by, step = ("time", 0) if amounts[0].tag == "length" else ("visits", 1)
    if phrases.take("over"):
        return {"by": by, "at_least": amount + step}
    if phrases.take("under"):
        return {"by": by, "at_most": amount - step}
    if phrases.take("at_least") or by == "time":
        return {"by": by, "at_least": amount}
    phrases.take("only")
    return {"by": by, "at_least": amount, "at_most": amount}


def is_a_rank(phrases: Phrases, fields: Fields) -> bool:
    asks = fields["asks"]
    if asks == "rank" or phrases.has("most", "least") or fields["rivals"]:
        return True
    if asks == "who" and phrases.has("just") and (fields["edge"] or phrases.has("appears")):
        return True
    return phrases.has(*ORDINALS) and not (asks == "whether" and phrases.has("visit", "time"))


def as_rank(phrases: Phrases, fields: Fields) -> None:
    names, is_list = fields["who"], fields["asks"] == "rank"
    if any(a.tag in {"most", "least"} and b.tag in _BEINGS for a, b in pairwise(phrases.said)):
        raise Unread  # "The most people at once" ranks moments, not people.
    if fields["strangers"] and names and not phrases.has("with"):
        raise Unread  # One stranger cannot be set against a name.
    if fields["asks"] == "whether" and names and (not names[1:] or phrases.has("with")):
        rivals = fields["rivals"] and (names[0], *fields["rivals"])
        fields |= {"guess": names[0], "who": names[1:], "among": rivals or fields["among"]}
        fields["rivals"] = ()
    elif not phrases.has("with") and (len(names) != 1 or fields["among"]):
        fields |= {"who": (), "among": names + fields["among"]}
    elif not (names and phrases.has("with")):
        raise Unread
    by, nth = _order_in(phrases, is_counted=bool(fields["edge"]))
    if by == "latest" and phrases.has("appears"):
        fields["edge"] = "arrives"
    if phrases.has("just"):
        fields.pop("start", None)
    is_list = is_list and "who" not in phrases.words
    fields |= {"asks": "rank", "by": by, "nth": None if is_list else nth}


def _order_in(phrases: Phrases, is_counted: bool) -> tuple[str, int]:
    """What a rank goes by, and which place in it is wanted."""
    ordinals, extremes = phrases.ordinals(), {token.tag for token in phrases.take("most", "least")}
    are_firsts = any(a.tag in ORDINALS and b.tag == "visits" for a, b in pairwise(phrases.said))
    by_visits = (phrases.take("visits") and not are_firsts) or phrases.has("how_often")
    by_time = phrases.take("time") or phrases.has("how_long")
    nth = ordinals[0] if ordinals else 1
    if phrases.take("away"):  # "Who has been gone the longest?"
        if extremes != {"most"} or ordinals or by_visits:
            raise Unread
        return "latest", -1
    if extremes or by_visits or by_time:
        if ordinals[1:] or (len(extremes) > 1 and not phrases.has("order")):
            raise Unread
        return "visits" if by_visits or is_counted else "time", -nth if extremes == {
            "least"
        } else nth
    phrases.take("visit")
    if set(ordinals) == {1, -1}:  # "The last to make a first appearance".
        return "earliest", -1
    if len(set(ordinals)) > 1:
        raise Unread
    return ("latest", abs(nth)) if nth < 0 or phrases.has("just") else ("earliest", nth)


def as_measure(phrases: Phrases, fields: Fields, is_past: bool, is_pinned: bool) -> None:
    """When, where, how long, how often, gaps, and which move."""
    asks, is_length = fields["asks"], fields["asks"] in {"how_long", "gap"}
    if is_length and phrases.words[-1] == "last" and phrases.has("visit"):  # The verb.
        phrases.left = [token for token in phrases.left if token is not phrases.said[-1]]
    ordinals = phrases.ordinals()
    if is_length and phrases.has("visit", "visits") and phrases.take("between"):
        asks = fields["asks"] = "gap"  # "Between Tom's first and second visit".
        if ordinals and [nth - ordinals[0] for nth in ordinals] != [0, 1]:
            raise Unread
        ordinals = ordinals[:1]
    if ordinals[1:]:
        raise Unread
    is_recent = phrases.has("just") or {"ago", "since"} & {*phrases.words}
    is_latest = asks != "how_often" and (is_recent or (is_pinned and is_length))
    fields["nth"] = ordinals[0] if ordinals else -1 if is_latest else None
    phrases.take("time", "visit", "visits", "throughout" if asks == "how_often" else "")
    if fields["who"] and asks == "when" and phrases.take("only"):
        fields["alone"] = True  # "When was it just Mira?"
    if "neither" in phrases.words:
        fields |= {"among": (), "without": fields["without"] + fields["among"]}
    if fields["rivals"] and asks in {"how_long", "how_often"}:  # "How much more ... than Tom?"
        among, by = fields["who"] + fields["rivals"], "time" if is_length else "visits"
        fields |= {"asks": "rank", "among": among, "who": (), "rivals": (), "by": by, "nth": 1}
        phrases.take("most", "least")
        return
    if is_length and (extremes := phrases.take("most", "least")):
        place = ordinals[0] if ordinals else 1
        fields |= {"by": "time", "nth": place if extremes[0].tag == "most" else -place}
    is_unpeopled = is_length and not fields["who"] and "neither" not in phrases.words
    if phrases.take("not", "away") or is_unpeopled:
        is_total = phrases.has("ever") or "start" in fields or phrases.words[1:2] == ["up"]
        fields |= absence(asks, fields["who"] + fields["without"], is_total=is_total)
    if asks == "when" and phrases.has("appears"):
        fields["edge"] = fields["edge"] or "arrives"
    if is_length:
        _as_interval(phrases, fields)
    fields["now"] = asks in {"where", "what"} and not is_past and not fields["nth"]
    has_subject = any(fields[name] for name in ("who", "without", "among", "nobody", "move"))
    has_subject = has_subject or phrases.has("anyone", "person", "stranger", "named")
    if not (has_subject or fields["asks"] == "gap") or (asks == "where" and fields["edge"]):
        raise Unread  # "When was that?" has lost its subject; "Where did Tom go?" is out of sight.


def absence(asks: str, names: tuple[str, ...], *, is_total: bool = False) -> Fields:
    """Being away, as each kind of question means it."""
    if not names:
        return {}
    if asks in {"how_long", "gap"} and not is_total:
        return {"asks": "gap", "who": names, "without": ()}
    if asks == "how_often":
        return {"who": names, "without": (), "edge": "leaves"}
    return {"asks": "how_long" if asks == "gap" else asks, "who": (), "without": names}


def _as_interval(phrases: Phrases, fields: Fields) -> None:
    after, before, who = fields.get("after"), fields.get("before"), fields["who"]
    anchor: Scene | None = after or before
    has_subject = who or fields["without"] or fields["strangers"] or fields["nobody"]
    if anchor and who and (fields["edge"] or phrases.has("appears")) and not (after and before):
        # "How long after Mira did Tom arrive?"
        own = Scene(who=who, edge=fields["edge"] or "arrives", nth=fields["nth"])
        other = anchor if anchor.says else anchor.but(edge=anchor.edge or own.edge)
        after, before = (other, own) if after else (own, other)
        fields |= {"asks": "gap", "after": after, "before": before, "who": ()}
        fields |= {"edge": None, "nth": None}
    elif fields["asks"] == "gap" and who and before and before.who == who and not before.shows:
        fields |= {"before": None, "edge": None}  # "How long was he away before he came back?"
    elif anchor and not has_subject:  # "How long since Tom left?"
        fields["asks"] = "gap"
        if (
            not before
            and anchor.edge != "arrives"
            and anchor.who
            and not (anchor.shows or anchor.says)
        ):
            fields |= {"who": anchor.who, "after": None}
    elif fields["edge"] == "leaves" or (fields["asks"] == "gap" and fields["again"]):
        fields |= {"asks": "gap", "edge": None, "again": False}  # "How long did Tom leave for?"
    elif fields["edge"] and not fields["again"]:  # "How long did Tom come in for?"
        fields["edge"] = None
