"""A query as a plain question: to show how a message was read, and to offer one in its place."""

import re
from collections.abc import Callable, Sequence

from pearl_agent.english.places import IN_WORDS
from pearl_agent.names import filled, stranger_called
from pearl_agent.query import ANY_MOVE, ANY_WORDS, Query, Scene

Clock = Callable[[float], str]
"""A time of the stream as the user reads it."""

STRANGER = "someone I don't know"
_ORDINALS = {1: "first", 2: "second", 3: "third", 4: "fourth", 5: "fifth"}
_RELATIVE = {"left_of", "right_of", "above", "below", "between", "beside"}
_OPENINGS = {
    "when": "When",
    "where": "Where",
    "how_long": "How long",
    "how_often": "How many times",
    "why": "Why",
}


def joined(items: Sequence[str], conjunction: str = "and") -> str:
    return f" {conjunction} ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def spaced(*parts: str | None) -> str:
    return " ".join(filter(None, parts))


def capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]


def quoted(text: str) -> str:
    return f"“{text}”"


def length_in_words(seconds: float) -> str:
    minutes, second = divmod(max(1, round(seconds)), 60)
    hours, minute = divmod(minutes, 60)
    days, hour = divmod(hours, 24)
    parts = [(days, "day"), (hour, "hour"), (0 if days else minute, "minute")]
    parts += [(0 if hours else second, "second")]
    return " ".join(f"{n} {unit}{'s' if n != 1 else ''}" for n, unit in parts if n)


def times_in_words(count: float) -> str:
    return {1: "once", 2: "twice"}.get(round(count), f"{count:g} times")


def ordinal(nth: int) -> str:
    word = _ORDINALS.get(abs(nth), f"no. {abs(nth)}")
    return word if nth > 0 else "last" if nth == -1 else f"{word} to last"


def paraphrase(query: Query, clock: Clock, where: str = "") -> str:
    """`where` is the query's stream in words."""
    when = spaced(where, bounds_of(query), window_of(query, clock), "now" if query.now else "")
    if query.says:
        text = spaced(_of_speech(query), (query.nth and ordinal(query.nth)) or "", when)
    elif query.question and query.question == query.shows:  # It was taken as it stood.
        text = filled(query.question, query.all_names)
    elif query.asks == "what" and query.question:
        text = spaced(capitalised(filled(query.question, query.all_names)), _occasion(query), when)
    elif query.asks == "gap" and not query.who:
        ends = [
            f"{word} when {event_of(s)}"
            for word, s in (("from", query.after), ("until", query.before))
            if s
        ]
        text = spaced("How long was it", *ends, where)
    elif query.asks == "gap":
        pick = extreme_of(query) and f"at the {extreme_of(query)}"
        text = spaced(
            "How long",
            _be(query.who, True),
            joined(query.who),
            "away",
            pick or _occasion(query),
            when,
        )
    elif query.asks == "rank":
        text = _rank(query, when)
    elif query.asks in {"who", "how_many"} and not query.shows:
        opening = "Who" if query.asks == "who" else "How many"
        text = spaced(
            opening, _field(query), done_by(query, plural=query.asks != "who", of_others=True), when
        )
    elif query.shows:
        shown, seeing = (
            filled(query.shows, query.all_names),
            "do you see" if query.now else "did you see",
        )
        if query.asks == "who" and shown.startswith("someone "):
            text = spaced("Who", seeing, shown.removeprefix("someone "), _occasion(query), when)
        elif query.asks == "how_many":
            text = spaced("How many", shown, seeing, when)
        else:
            text = spaced(_OPENINGS.get(query.asks), seeing, shown, _occasion(query), when) + (
                ", and who is it" if query.asks == "who" else ""
            )
    elif query.asks == "what":
        text = spaced(
            "Which move",
            "is" if query.now else "was",
            joined(query.who) or "someone",
            "doing",
            _occasion(query),
            when,
        )
    else:
        verb, rest = _inverted(query)
        pick = extreme_of(query) and f"at the {extreme_of(query)}"
        text = spaced(
            _OPENINGS.get(query.asks),
            verb,
            subject_of(query, "anyone").replace(" I ", " you "),
            rest,
            pick or _occasion(query),
            when,
        )
    if where:
        text = re.sub(rf"\b(?:here|in view) (?={re.escape(where)})", "", text)
    return capitalised(text) + "?"


def speaking(scene: Scene, say: str, mention: str, speak: str) -> str:
    """The verb in the form that is given for it, and the words."""
    if scene.says == ANY_WORDS:
        return speak
    return f"{mention if scene.topic else say} {quoted(scene.says or '')}"


def _of_speech(query: Query) -> str:
    speaker = joined(query.speakers, "or")
    if query.asks == "who":
        return spaced("Who", speaking(query, "said", "mentioned", "spoke"))
    if query.asks == "said":
        about = "" if query.says == ANY_WORDS else f"about {quoted(query.says or '')}"
        return spaced(f"What did {speaker} say" if speaker else "What was said", about)
    deed = speaking(query, "say", "mention", "speak")
    return spaced(_OPENINGS.get(query.asks), "did", speaker or "anyone", deed)


def subject_of(scene: Scene, anyone: str = "someone") -> str:
    """`anyone` is the word for a subject without a name: "someone", "anyone" or "nobody"."""
    if not scene.needs_anyone:
        return joined(scene.who or scene.without) or "nobody"
    kind = {True: "I don't know", False: "I know", None: ""}[scene.strangers]
    others = [name for name in scene.besides if name not in scene.who and not scene.strangers]
    return joined(scene.among, "or") or spaced(
        anyone, kind, f"besides {joined(others)}" if others else ""
    )


def state_of(scene: Scene, *, of_others: bool = False) -> str:
    """ "in view", "alone on the left", "with Tom", "away". Empty for plain presence."""
    company = scene.who if of_others or scene.needs_anyone else ()
    places = [IN_WORDS.get(place, place) for place in scene.place]
    is_relative = bool(_RELATIVE & set(scene.place))
    is_away = scene.without and not (scene.who or of_others or scene.needs_anyone)
    return spaced(
        "away" if is_away else "alone" if scene.alone else "",
        *places,
        joined(company) if is_relative else (company and f"with {joined(company)}") or "",
        "together" if scene.who[1:] and not company else "",
        f"without {joined(scene.without)}" if scene.without and not is_away else "",
    )


def done_by(query: Query, *, plural: bool = False, of_others: bool = False) -> str:
    """What is said of the subject: "was with Tom", "came back", "did not leave"."""
    verb, rest = _inverted(query, plural, of_others)
    if query.at_most == 0:
        return spaced(verb, "not", rest)
    past = {"come": "came", "leave": "left", "do": "did"}
    first, _, more = rest.partition(" ")
    return spaced(past[first], more) if verb == "did" else spaced(verb, rest)


def labels_of(strangers: Sequence[int]) -> str:
    """ "(Stranger 3)" or "(Strangers 3 and 4)"; nothing for a crowd."""
    if strangers[1:]:
        return f"(Strangers {joined([*map(str, sorted(strangers))])})" * (len(strangers) <= 4)
    return "".join(f"({stranger_called(number)})" for number in strangers)


def window_of(query: Query, clock: Clock) -> str:
    start, end = query.start, query.end
    if start is not None and end is not None:
        period = (
            f"at {clock(start)}"
            if clock(start) == clock(end)
            else f"between {clock(start)} and {clock(end)}"
        )
    else:
        period = (
            f"from {clock(start)} on"
            if start is not None
            else f"before {clock(end)}"
            if end is not None
            else ""
        )
    right = "right " if query.nearest else ""
    anchors = [
        ("when", query.during),
        (f"{right}after", query.after),
        (f"{right}before", query.before),
    ]
    latest = Scene(who=query.who, edge="arrives", nth=-1)
    told = [
        f"{word} {'the latest visit' if word == 'before' and scene == latest else event_of(scene)}"
        for word, scene in anchors
        if scene
    ]
    return spaced(*told, "" if query.nearest else period)


def event_of(scene: Scene) -> str:
    """An anchor as a clause: "Tom last left", "Mira was alone"."""
    if scene.says:
        deed = speaking(scene, "said", "mentioned", "spoke")
        return spaced(joined(scene.speakers, "or") or "someone", deed, _occasion(scene))
    if scene.shows:
        return spaced("I saw", filled(scene.shows, scene.names), _occasion(scene))
    asked = Query(asks="when", **dict(scene))
    deed = done_by(asked, plural=bool((scene.who or scene.without)[1:]))
    return spaced(subject_of(scene), deed, _occasion(scene))


def bounds_of(query: Query) -> str:
    least, most = query.at_least, query.at_most
    amount = length_in_words if query.by == "time" else times_in_words
    if least is not None and least == most:
        return f"exactly {amount(least)}"
    lead = "for " if query.by == "time" else ""
    bounds = [f"{lead}at {word} {amount(n)}" for word, n in (("least", least), ("most", most)) if n]
    return spaced(joined(bounds), "the whole time" if query.throughout else "")


def extreme_of(query: Query) -> str:
    """For the longest or shortest of someone's visits or gaps."""
    if query.by != "time" or not query.nth:
        return ""
    place = ordinal(abs(query.nth)) if abs(query.nth) > 1 else ""
    return spaced(place, "longest" if query.nth > 0 else "shortest")


def rank_of(query: Query, *, plural: bool = False) -> str:
    """What the winner did: "was in view the longest", "left first"."""
    nth = query.nth or 1
    place = "" if abs(nth) == 1 else ordinal(abs(nth))
    if query.by in {"time", "visits"}:
        top, bottom = ("longest", "least") if query.by == "time" else ("most often", "least often")
        return spaced(
            done_by(query, plural=plural, of_others=True), "the", place, top if nth > 0 else bottom
        )
    if query.by == "earliest":
        scene = (
            query if query.edge or state_of(query, of_others=True) else query.but(edge="arrives")
        )
        return spaced(done_by(scene, plural=plural, of_others=True), ordinal(nth))
    recency = "most recently" if nth > 0 else "longest ago"
    return spaced(done_by(query, plural=plural, of_others=True), place, recency)


def _rank(query: Query, when: str) -> str:
    guess = f", and is it {query.guess}" if query.guess else ""
    if query.nth is None:
        by = {
            "time": "time in view",
            "visits": "visits",
            "earliest": "first appearance",
            "latest": "latest appearance",
        }
        measure = "leaving" if query.edge == "leaves" else by[query.by or "time"]
        return spaced("What is the order", _field(query), "by", measure, when)
    return spaced("Who", _field(query), rank_of(query), when) + guess


def _field(query: Query) -> str:
    """Who the answer is picked from, unless that is everyone."""
    others = [name for name in query.besides if name not in query.who]
    kind = {True: "unnamed", False: "of those named", None: ""}[query.strangers]
    return spaced(
        (query.among and f"of {joined(query.among)}") or kind,
        (others and f"besides {joined(others)}") or "",
    )


def _inverted(query: Query, plural: bool = False, of_others: bool = False) -> tuple[str, str]:
    """The auxiliary and the rest, as a question has them."""
    state = state_of(query, of_others=of_others)
    if not of_others and not query.needs_anyone:
        plural = bool((query.who or query.without)[1:])
    be = _be(("", "")[: 1 + plural], not query.now)
    move = query.move and ("a move" if query.move == ANY_MOVE else query.move)
    if move:
        return (
            (be, spaced("doing", move, state)) if query.now else ("did", spaced("do", move, state))
        )
    if query.edge:
        deed = (
            "leave" if query.edge == "leaves" else "come back" if query.again else "come into view"
        )
        return "did", spaced(deed, state)
    return be, state or ("" if query.asks == "where" else "here" if query.now else "in view")


def _be(names: Sequence[str], past: bool) -> str:
    return (("is", "are"), ("was", "were"))[past][len(names) > 1]


def _occasion(scene: Scene) -> str:
    return f"the {ordinal(scene.nth)} time" if scene.nth else ""
