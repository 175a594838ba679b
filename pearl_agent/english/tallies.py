"""Questions that the timeline answers: what each asks, and those that ask who or whether."""

import re

from pearl_agent.english import words
from pearl_agent.english.clauses import ASKING
from pearl_agent.english.measures import as_measure, as_rank, bounds_in, is_a_rank
from pearl_agent.english.scenes import ORDINALS, PRESENCE, Fields, Phrases, cast_of, doings_of
from pearl_agent.english.setting import Setting, Unread
from pearl_agent.english.timing import Timing, with_anchors_placed
from pearl_agent.query import Query

_OF_A_FIGURE = re.compile(r"\bwhat (?:is|was|were|are) (?:the|\{\S+ 's) ")
""" "What was the longest gap?", as against "What was Tom up to?"."""


def timeline_query(timing: Timing, setting: Setting) -> Query:
    phrases = Phrases(timing.rest)
    fields = cast_of(phrases, setting) | doings_of(phrases) | timing.fields | bounds_in(phrases)
    fields["asks"] = asks = _asks(phrases, fields)
    picks = asks in {"who", "rank", "how_many"}
    if phrases.take("everyone") and not picks and not fields["who"]:
        if timing.is_past and (not phrases.has("with") or phrases.words[0] == "with"):
            raise Unread  # Each of them at some time, or all at once?
        fields["who"] = tuple(name for name in setting.names if name not in setting.moves)
    if phrases.take("group") and not fields["who"]:
        if not picks or ("they" in phrases.words and phrases.has("with")):
            raise Unread
        fields["strangers"] = False if timing.is_past else fields["strangers"]
    is_open = fields["among"] or fields["strangers"] or not fields["who"]
    is_open = is_open or (phrases.has("anyone") and not phrases.has("only"))
    if asks in {"who", "whether", "rank"} and is_a_rank(phrases, fields):
        as_rank(phrases, fields)
    elif picks or (asks == "whether" and is_open):
        _as_choice(phrases, fields, timing.is_past)
    elif asks == "whether":
        _as_verdict(phrases, fields, timing.is_past, timing.is_pinned)
    else:
        as_measure(phrases, fields, timing.is_past, timing.is_pinned)
    if fields.pop("rivals"):
        raise Unread
    phrases.finish()
    return Query(**with_anchors_placed(fields, ever="ever" in phrases.words))


def _asks(phrases: Phrases, fields: Fields) -> str:
    asked = {token.tag for token in phrases.take(*ASKING - {"why"}, "gap")}
    if "order" in asked:
        return "rank"
    if fields["move"] and ("what" in asked or (phrases.has("moves") and not asked)):
        return "what"
    if asked == {"how_many"} and phrases.has("visits"):  # "Count Tom's visits".
        return "how_often"
    is_of_one = len(fields["who"]) == 1 and not phrases.has("with")
    if phrases.words[:1] == ["which"] and is_of_one and phrases.has("visit", "visits"):
        return "how_long" if phrases.has("most", "least") else "when"
    if asked == {"when"} and phrases.has("most", "least") and phrases.has("visit"):
        return "how_long"  # Its answer has the times too.
    is_a_wait = {"take", "soon"} & {*map(words.base, phrases.words)} and not fields["move"]
    if asked == {"how_long"} and is_a_wait:
        if not (fields["edge"] or phrases.has("appears")):
            raise Unread
        return "gap" if fields["again"] or fields.keys() & {"after", "before"} else "when"
    if "what" in asked and not _OF_A_FIGURE.search(" ".join(phrases.words)):
        raise Unread
    if asked == {"how_long"} and phrases.has("visits") and phrases.words[1] == "up":
        return "how_often"  # "Add up the times ..."
    asked -= {"what", "how_long"} if "gap" in asked else {"what"}
    if len(asked) > 1:
        raise Unread
    if asked:
        return asked.pop()
    is_inverted = phrases.words[:1] and phrases.words[0] in words.AUXILIARIES
    return "whether" if is_inverted and not phrases.has("what") else _implied(phrases, fields)


def _implied(phrases: Phrases, fields: Fields) -> str:
    """What a statement or a fragment asks: "Tom's screen time?", "Mira first seen?"."""
    names, is_ordered = fields["who"], phrases.has(*ORDINALS)
    is_stated = set(phrases.words) & words.AUXILIARIES and not phrases.has("what")
    if fields["rivals"] or (is_stated and phrases.said[0].tag not in {"first", "last", "most"}):
        return "whether"
    if fields["nobody"] and phrases.has("most", "least"):
        return "how_long"
    if is_ordered and phrases.has("time") and not phrases.has("most", "least"):
        return "when"
    if len(names) != 1 and not phrases.has("with") and (is_ordered or phrases.has("most", "least")):
        return "who"
    is_timed = is_ordered or (fields["edge"] and phrases.has("time"))
    if names and is_timed and not phrases.has("most", "least"):
        return "when"
    if names and phrases.has("time", "most", "least"):
        return "how_long"
    if names and phrases.has("visits"):
        return "how_often"
    if phrases.has("what"):
        raise Unread
    return "whether"


def _as_choice(phrases: Phrases, fields: Fields, is_past: bool) -> None:
    """Who, how many, or whether anyone."""
    names, has_company = fields["who"], phrases.has("with", "place", "else") or fields["move"]
    if fields["asks"] == "whether" and fields["among"] and phrases.points:
        fields["asks"] = "who"  # "Is that Mira or Tom?"
    if names and has_company:
        fields["besides"] += names * (fields["asks"] == "whether")
    elif names[1:] or (names and fields["among"]):
        fields |= {"who": (), "among": names + fields["among"]}
    elif names:
        if fields["asks"] != "who" or is_past or phrases.has(*PRESENCE):
            raise Unread
        fields["asks"] = "where"  # "Which one is Mira?"
    negations = phrases.take("not", "away")
    if negations[1:] or (negations and "by" in fields):
        raise Unread
    if fields["nobody"] and fields["besides"]:
        raise Unread
    if negations and not fields["nobody"]:
        fields["at_most"] = 0
    fields["throughout"] = _is_throughout(phrases, fields)
    if phrases.has("appears") and (fields.get("after") or fields.get("nearest")):
        # "Who came after Tom?" wants the next one.
        wants_all = phrases.has("everyone") or fields["asks"] != "who" or fields.get("at_most") == 0
        fields |= {
            "edge": fields["edge"] or "arrives",
            "nearest": fields["nearest"] or not wants_all,
        }
    is_counted = fields["edge"] or "by" in fields or phrases.has("appears")
    is_told = phrases.has(*PRESENCE, "who", "how_many", "stranger", "named") or fields["move"]
    if not (is_told or is_counted or is_past or phrases.points):
        raise Unread
    fields["now"] = not is_past and not is_counted


def _is_throughout(phrases: Phrases, fields: Fields) -> bool:
    """Of coming, going and being seen, "since the start" only means at any time."""
    is_seen_since = {"since", "seen"} <= set(phrases.words)
    is_an_event = fields["edge"] or phrases.has("appears") or is_seen_since
    return bool(phrases.take("throughout")) and not is_an_event


def _as_verdict(phrases: Phrases, fields: Fields, is_past: bool, is_pinned: bool) -> None:
    """Whether someone is or was there. "Isn't Tom here?" has the answer of "Is Tom here?"."""
    said = set(phrases.words)
    is_only = bool(phrases.take("only"))
    is_bare = all(token.tag in {"name", "aside"} or token.text == "and" for token in phrases.said)
    is_told = phrases.has(*PRESENCE, "visit") or fields["move"] or "by" in fields or is_pinned
    is_two_clauses = sum(word in words.COPULAS - {"been", "be"} for word in phrases.words) > 1
    if is_two_clauses or not (is_told or is_only or is_bare or phrases.points):
        raise Unread
    fields |= {"alone": fields["alone"] or is_only, "throughout": _is_throughout(phrases, fields)}
    if phrases.has("with") and len(fields["who"]) == 1:  # "Is Tom accompanied?"
        fields["besides"] += fields["who"]
    if ordinals := phrases.ordinals():  # "Has Tom been here a second time?"
        if ordinals[1:] or ordinals[0] < 2 or not is_past:
            raise Unread
        fields["at_least"] = ordinals[0]
        phrases.take("visit", "time")
    is_ever = phrases.has("ever") and ("been" in said or not {"yet", "already"} & said)
    is_timed = bool(fields.keys() & {"start", "after", "before", "during"}) or is_ever
    has_gone = fields["edge"] == "leaves" and not is_timed and not {"did", "never"} & said
    is_denied = phrases.take("not")
    if is_denied and fields.get("at_most") == 1:  # "Not once".
        fields["at_most"] = None
    is_ever_not = is_denied and "ever" in said
    if phrases.take("away") or has_gone or is_ever_not:
        if fields["without"] or fields.get("before"):
            raise Unread
        is_past = is_past and bool(is_timed or {"was", "were"} & said)
        fields |= {"who": (), "without": fields["who"], "edge": None}
        fields["throughout"] |= "start" in fields and not phrases.has("ever")
    if not is_past and fields["again"] and not is_ever:  # "Is Tom back?"
        fields |= {"again": False, "edge": None}
    if phrases.has("appears") and (fields.get("after") or fields.get("before")):
        fields["edge"] = fields["edge"] or "arrives"
    if fields["edge"] and fields["who"][1:] and phrases.has("with"):
        raise Unread  # That they came together is more than that they came to be together.
    has_come = phrases.has("appears") and "does" not in said
    fields["now"] = not (is_past or fields["edge"] or has_come or "by" in fields)
