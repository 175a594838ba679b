"""Which kind of lookup a query takes."""

from dataclasses import replace

from pearl_agent.lookup.cued import cued
from pearl_agent.lookup.hearing import hear
from pearl_agent.lookup.outages import unwatched
from pearl_agent.lookup.present import look
from pearl_agent.lookup.search import locate_anchors, search
from pearl_agent.lookup.sources import Sources
from pearl_agent.lookup.tally import tally
from pearl_agent.lookup.timeline import Timeline, labelled
from pearl_agent.query import Names, Query
from pearl_agent.recognition.moves import Moves
from pearl_agent.recognition.sight import Grain, Sight
from pearl_agent.result import Result

_MOVES_SEARCHED = 600.0
"""Seconds of the past that are searched for moves, unless the query has a period."""
_EDGE = 5.0
"""Seconds read beyond a period, to tell an arrival in it from a visit that was under way."""


def answer(sources: Sources, query: Query) -> Result:
    sources = sources.of(query.stream) if query.stream else sources
    if query.now and sources.moment.is_over:  # "Who is in the first video?"
        query = query.but(now=False, lasting=False)
    result = _answer(sources, query)
    return replace(result, unwatched=unwatched(sources.moment, result))


def _answer(sources: Sources, query: Query) -> Result:
    if query.start is not None and query.start > sources.moment.present:
        return Result(query, doubt="unwatched")
    if query.is_spoken:
        return (hear if query.says else cued)(sources, query, answer)
    is_labelled = any(name not in sources.concepts for name in query.all_names)
    needs_a_look = any(scene.shows or scene.move for scene in (query, *query.anchors))
    if is_labelled and (needs_a_look or takes_a_search(query)):
        return Result(query, doubt="unnamed")
    if query.now:
        return look(sources, query)
    if takes_a_search(query):
        return search(sources, query)
    sight, time = sources.sight, sources.moment.time
    if (
        any(scene.move for scene in (query, *query.anchors))
        and not query.is_windowed
        and time > _MOVES_SEARCHED
    ):
        query = query.but(start=time - _MOVES_SEARCHED)
    timeline = timeline_for(query, sight)
    result = locate_anchors(sources, query, timeline) or tally(query, timeline)
    if (seen := result.frame) and query.asks == "where" and query.nth == -1 and not query.options:
        hit = result.hits[-1]
        ending = sight.between(hit.stream, max(hit.start, hit.end - _EDGE), hit.end)
        there = (
            s for s in labelled(sight, ending, query.who)[::-1] if {*query.who} <= {*s.visible}
        )
        result = replace(result, frame=next(there, seen))
    elif seen and (query.asks == "where" or query.options):
        # An outline has each track where it is seen best, which may be at any time.
        samples = labelled(sight, sight.between(seen.stream, seen.time, seen.last), query.who)
        shown = (each for each in samples if set(query.who) <= set(each.found))
        best = max(shown, key=lambda each: sum(map(each.odds, query.who)), default=seen)
        result = replace(result, frame=best)
    return result


def timeline_for(query: Query, sight: Sight) -> Timeline:
    """As little of the past, and as coarsely, as the query allows."""
    sight = sight.of(query.stream) if query.stream else sight
    time, scenes = sight.looks.moment.present, (query, *query.anchors)
    has_moves = any(scene.move for scene in scenes)
    start, end = query.start or 0.0, time if query.end is None else query.end
    reaches_out = query.again or query.anchors or query.asks == "gap"
    is_bounded = query.start is not None and not reaches_out
    span = (start - _EDGE, end + _EDGE) if is_bounded else None
    grain: Grain = "edges" if query.anchors or query.throughout else "visits"
    if has_moves or any(scene.place or scene.shows for scene in scenes):
        grain = "samples"
    cuts = [each for each in (query.start, query.end) if each is not None]
    cuts += [start + 1] * (query.throughout or start == end)
    cast = None if has_moves else _cast(query)
    frames = sight.outline(cast, span, grain, cuts, alone=bool(query.stream))
    deeds = Moves(sight).within((start, end)) if has_moves else []
    return Timeline.of(sight, labelled(sight, frames, query.all_names), deeds)


def _cast(query: Query) -> Names | None:
    """The names away from which nothing matters, if there are such."""
    is_of_anchors = query.asks == "gap" and not query.who
    scenes = query.anchors if is_of_anchors else (query, *query.anchors)
    is_narrow = all(scene.who or scene.among for scene in scenes) and not query.nearest
    return query.all_names if is_narrow else None


def takes_a_search(query: Query) -> bool:
    """Whether the timeline alone cannot answer a query about the past."""
    is_described = query.asks == "where" and any(option.describes for option in query.options)
    return bool(query.shows or is_described or (query.asks == "what" and not query.move))
