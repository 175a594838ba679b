"""The footage that an order means: a period, someone's visits, a scene, or the last answer's."""

from collections.abc import Sequence
from dataclasses import astuple, dataclass, replace
from typing import NamedTuple

from pearl_agent.agent.context import Context
from pearl_agent.agent.saving import last_turn
from pearl_agent.english.orders import Order, Unclear
from pearl_agent.english.paraphrase import joined, quoted, times_in_words
from pearl_agent.english.wording import worded
from pearl_agent.errors import InputError
from pearl_agent.exports import tables
from pearl_agent.lookup.answer import answer, takes_a_search
from pearl_agent.lookup.timeline import visits_of
from pearl_agent.lookup.visits import Visit, as_visits, end_of, report_on
from pearl_agent.lookup.window import picked
from pearl_agent.memory import Exchange, Stream
from pearl_agent.query import Query
from pearl_agent.result import Hit, Result
from pearl_agent.tools.order_queries import cast_of, moves_of, placed, queries_of, scene_of
from pearl_agent.types import Evidence

_AROUND = 3.0
"""Seconds kept on each side of an instant."""
_AN_EDGE = 15.0
_STALE = 120.0
"""Seconds of play after which "that" may as well be what is on screen."""
_LISTED = 4


class Part(NamedTuple):
    evidence: Evidence
    names: tuple[str, ...] = ()
    visit: Visit | None = None
    instant: float | None = None
    """Where a picture of it is to be taken, if that is known."""


@dataclass(frozen=True)
class Found:
    parts: Sequence[Part]
    notes: Sequence[str] = ()
    """What the reply must own up to."""


class Asking(Unclear):
    """A question about some footage, which a reply can then choose from."""

    def __init__(self, message: str, evidence: Sequence[Evidence]) -> None:
        super().__init__(message)
        self.evidence = tuple(evidence)


def parts_of(context: Context, order: Order) -> Found:
    if order.stream:
        context.view.whole(order.stream.name)
    if order.odd_word:
        raise _offering(
            context, f"I do not know the word {quoted(order.odd_word)}", _nearest(context, order)
        )
    if order.words or order.names or order.anyone:
        if not context.recognises:
            return _described(context, order)
        if order.pointing in {"earlier", "now"} and order.names and not order.period:
            found = _pointed_at(context, order)
        else:
            found = _scene(context, order) if order.words else _visits(context, order)
    elif order.period or order.pointing == "whole":
        return Found([_stretch(context, order)])
    elif order.pointing != "now" and (order.pointing or order.pick not in {None, "any"}):
        found = _earlier(context, order)
    elif order.stream and not order.pointing and order.form != "picture":
        raise _which_part(order)
    else:
        return Found([_present(context, order)])
    found = _picked(context, order, found)
    return replace(found, parts=[_framed(context, part) for part in found.parts])


def _stream_of(context: Context, order: Order) -> Stream:
    if not order.stream and not context.request.placed:
        choice = joined(sorted([context.view.stream.name, *context.moment.beside]), "or")
        raise Unclear(f"On which stream: {choice}?")
    return order.stream or context.view.stream


def _present(context: Context, order: Order) -> Part:
    moments = {**context.moment.beside, context.view.stream.name: context.moment}
    if not (moment := moments.get(_stream_of(context, order).name)):
        raise _which_part(order)
    return Part(moment.current_clip, instant=moment.current[-1].time)


def _stretch(context: Context, order: Order) -> Part:
    stream, query = _stream_of(context, order), placed(context, order, Query(asks="who"))
    start = query.start or 0.0
    end = end_of(context.moment, context.memory, stream) if query.end is None else query.end
    last = last_turn(context) if order.is_of_a_set_time and not order.stream else None
    # Times that the last answer gave for another file may be meant for that one.
    cited = (
        {e.stream for e in last.evidence if e.start <= end and start <= e.end} if last else set()
    )
    if cited and stream.name not in cited and stream.epoch is None:
        raise Unclear(f"In which video: {joined([*sorted(cited), stream.name], 'or')}?")
    instant = start if order.is_of_an_instant else None
    return Part(Evidence(stream.name, start, end + (start == end)), instant=instant)


def _described(context: Context, order: Order) -> Found:
    """The paper's method has only the nearest clip to some words."""
    if order.anyone or order.pick not in {None, "any"}:
        raise InputError("With --method paper I follow nobody. Give the times, or one description.")
    return Found([Part(_nearest(context, order))])


def _nearest(context: Context, order: Order) -> Evidence:
    """The clip that is most like an order's words, whether or not it shows them."""
    words = order.words or joined(order.names)
    within = _stretch(context, order).evidence if order.period or order.stream else None
    for each in context.find(words):
        if not within or _overlap(each, within):
            return each
    raise InputError(f'I have no footage of "{words}" to save. Try "save from 0:12 to 0:20".')


def _visits(context: Context, order: Order) -> Found:
    if set(order.names) & moves_of(context):
        return _scene(context, replace(order, words=" doing ".join(order.names)))
    report = report_on(context.sight, query := cast_of(context, order))
    notes = tables.caveats_of(report)
    if not report.visits:
        raise InputError(" ".join([tables.summary_of(report), *notes, "I saved nothing."]))
    return Found(_of_visits(report.visits, query), notes)


def _of_visits(visits: Sequence[Visit], query: Query) -> list[Part]:
    if query.who and not query.asks_for_names:
        return [Part(v.evidence, query.who, v) for v in visits if v.name == query.who[0]]
    return [Part(visit.evidence, (visit.name,), visit) for visit in visits]


def _scene(context: Context, order: Order) -> Found:
    try:
        query = scene_of(context, order)
    except Unclear as error:
        cause = f"I did not understand {quoted(order.words)}"
        raise _offering(context, cause, _nearest(context, order)) from error
    if query.shows and isinstance(order.pick, int):
        query = query.but(nth=order.pick)
    result = answer(context.sources, query)
    if result.doubt == "picture" and result.hits:
        cause = f"I cannot tell whether I saw {quoted(order.words)}"
        raise _offering(context, cause, result.hits[0].evidence)
    if not (parts := _of_result(result)):
        raise InputError(f"{worded(result, context.moment)} I saved nothing.")
    is_best = takes_a_search(query) and not query.says
    return Found(parts, [f"That is the best match for {quoted(order.words)}."] * is_best)


def _offering(context: Context, cause: str, nearest: Evidence) -> Asking:
    cited = context.moment.cite(nearest)
    return Asking(f"{cause}. The nearest that I found is {cited}. Shall I save that?", [nearest])


def _of_result(result: Result) -> list[Part]:
    """What was found. A "no" cites where it was looked for, and that is no footage of it."""
    query, seen = result.query, result.frame
    if result.unmet or result.doubt or (query.asks == "whether" and not result.value):
        return []
    if query.says:
        return [] if result.closest else [Part(quote.evidence) for quote in result.quotes]
    if result.within:
        return [part for each in result.within for part in _of_result(each)]
    if takes_a_search(query):
        return [
            Part(h.evidence, query.who, instant=seen.time if seen else None) for h in result.hits
        ]
    return [_of_hit(query, hit) for hit in result.hits]


def _of_hit(query: Query, hit: Hit) -> Part:
    """Of a long visit, an arrival is only the beginning and a leaving only the end."""
    names = (hit.name,) if hit.name else () if query.asks in {"who", "gap"} else query.who
    start = max(hit.start, hit.end - _AN_EDGE) if query.edge == "leaves" else hit.start
    end = min(hit.end, hit.start + _AN_EDGE) if query.edge == "arrives" else hit.end
    visit = Visit(names[0], hit.stream, start, end) if names else None
    return Part(Evidence(hit.stream, start, end), (*names, *filter(None, [hit.move])), visit)


def _earlier(context: Context, order: Order) -> Found:
    last = last_turn(context, of_saving=order.pick in {None, "any"})
    if not last or last.kind not in {"answer", "declined", "notice", "question"}:
        if order.stream or order.pick not in {None, "any"}:
            raise _which_part(order)
        return Found([_present(context, order)])
    parts = [] if last.kind == "declined" else _cited(context, last)
    parts = [p for p in parts if not order.stream or p.evidence.stream == order.stream.name]
    if not parts:
        raise Unclear(
            "My last answer found no such footage, so I saved nothing. What shall I save? "
            'Give the times, or say "save this" for what is on screen.'
        )
    is_stale = last.stream == context.view.stream.name and context.time - last.time > _STALE
    if is_stale and not parts[1:]:
        raise Asking(
            f"Do you mean {context.moment.cite(parts[0].evidence)}, from my last answer? "
            'For what is on screen, say "save this".',
            [parts[0].evidence],
        )
    return Found(parts)


def _cited(context: Context, exchange: Exchange) -> list[Part]:
    """All that an answer found, which may be more than it cites, and nothing seen since."""
    queries, cited = queries_of(context, exchange), exchange.evidence
    if not queries or queries[-1].now:
        is_ranked = not context.recognises or queries
        return [*map(Part, cited[: 1 if is_ranked else None])]
    query = queries[-1]
    if query.asks == "who" and as_visits(query) == query:
        parts = _of_visits(report_on(context.sight, query).visits, query)
    elif takes_a_search(query) or query.is_spoken or query.asks == "rank" or not query.nth:
        parts = _of_result(answer(context.sources, query))
    else:  # "The last time" may have become another since.
        result, starts = answer(context.sources, query.but(nth=None)), {*map(_start_of, cited)}
        hits = tuple(hit for hit in result.hits if _start_of(hit.evidence) in starts)
        parts = _of_result(replace(result, hits=hits))
    if takes_a_search(query) and not query.says and parts and parts[0].evidence != cited[0]:
        return [Part(cited[0], query.who)] if parts[0].evidence in cited else []
    return [
        part
        for part in parts
        if part.evidence.stream != exchange.stream or part.evidence.start <= exchange.time
    ]


def _start_of(evidence: Evidence) -> tuple[str, float]:
    return evidence.stream, evidence.start


def _pointed_at(context: Context, order: Order) -> Found:
    """ "That clip of Mira" and "this clip of Mira": those of her visits that are meant."""
    visits = _visits(context, order)
    there = (
        _earlier(context, order).parts
        if order.pointing == "earlier"
        else [_present(context, order)]
    )
    parts = [v for v in visits.parts if any(_overlap(v.evidence, p.evidence) for p in there)]
    if not parts:
        raise Unclear(f"I did not see {joined(order.names)} there. Which clip do you mean?")
    return Found(parts)


def _picked(context: Context, order: Order, found: Found) -> Found:
    parts, pick = found.parts, order.pick or ("any" if order.form == "picture" else None)
    people = list(dict.fromkeys(part.names for part in parts))
    if pick == "all" or (not parts[1:] and (not isinstance(pick, int) or order.words)):
        return found if pick == "all" else replace(found, notes=found.notes if order.words else ())
    if order.anyone == "everyone":
        groups = [[part for part in parts if part.names == each] for each in people]
        each = replace(order, anyone=None, pick=pick or "any")
        return Found([p for own in groups for p in _picked(context, each, Found(own)).parts])
    if isinstance(pick, int):
        if not (chosen := picked(parts, pick)):
            raise InputError(f"I saw that only {times_in_words(len(parts))}, so I saved nothing.")
        return replace(found, parts=chosen)
    if pick == "longest" or (pick == "any" and not people[1:]):
        longest = max(parts, key=lambda part: part.evidence.end - part.evidence.start)
        is_one_of = pick == "any" and order.form != "picture"
        return Found([longest], [f"That is the longest of {len(parts)}."] * is_one_of)
    cited = [" ".join([*part.names[: bool(people[1:])], context.moment.cite(part.evidence)])
             for part in parts[-_LISTED:]]  # fmt: skip
    more = ", the last being" * (len(parts) > _LISTED)
    raise Asking(
        f"There are {len(parts)}{more or ':'} {joined(cited)}. Which shall I save: "
        f"the first, the last, all of them{', or a reel of them' * (order.form != 'picture')}?",
        [part.evidence for part in parts[-_LISTED:]],
    )


def _which_part(order: Order) -> Unclear:
    of = f" of {order.stream.name}" if order.stream else ""
    return Unclear(
        f'Which part{of}? Say "save from 0:12 to 0:20{of}", "save the whole video{of}", '
        "or whose clips you want."
    )


def _framed(context: Context, part: Part) -> Part:
    """Some seconds around an instant. What was found at one time is kept within that visit."""
    stream, start, end = astuple(part.evidence)
    instant = start if start == end else part.instant
    if start == end:
        start, end = max(0.0, start - _AROUND), end + _AROUND
    if instant is not None and part.names:
        for visit in visits_of(context.sight, part.names[0]):
            if visit.stream == stream and visit.start <= instant < visit.end:
                start, end = max(start, visit.start), min(end, visit.end)
    return part._replace(evidence=Evidence(stream, start, end), instant=instant)


def _overlap(one: Evidence, other: Evidence) -> bool:
    is_begun = one.start < other.end or one.start == other.start
    return one.stream == other.stream and is_begun and other.start < one.end
