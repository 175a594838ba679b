"""Which kind of lookup a query takes."""

from pearl_agent.lookup.present import look
from pearl_agent.lookup.search import locate_anchors, search
from pearl_agent.lookup.sources import Sources
from pearl_agent.lookup.tally import tally
from pearl_agent.lookup.timeline import Timeline
from pearl_agent.query import Query
from pearl_agent.recognition.moves import Moves
from pearl_agent.result import Result

_MOVES_SEARCHED = 600.0
"""Seconds of the past that are searched for moves, unless the query has a period."""
_EDGE = 5.0
"""Seconds read beyond a period, to tell an arrival in it from a visit that was under way."""


def answer(sources: Sources, query: Query) -> Result:
    if query.start is not None and query.start > sources.moment.time and not query.stream:
        return Result(query, doubt="unwatched")
    if query.now:
        return look(sources, query)
    if takes_a_search(query):
        return search(sources, query)
    sight, time = sources.sight, sources.moment.time
    has_moves = any(scene.move for scene in (query, *query.anchors))
    if has_moves and not query.is_windowed and time > _MOVES_SEARCHED:
        query = query.but(start=time - _MOVES_SEARCHED)
    start, end = query.start or 0.0, time if query.end is None else query.end
    reaches_out = query.again or query.anchors or query.asks == "gap" or query.stream
    span = (start - _EDGE, end + _EDGE) if query.is_windowed and not reaches_out else None
    deeds = Moves(sight).within((start, end)) if has_moves else []
    timeline = Timeline.of(sight, sight.past(span), deeds)
    return locate_anchors(sources, query, timeline) or tally(query, timeline)


def takes_a_search(query: Query) -> bool:
    """Whether the timeline alone cannot answer a query about the past."""
    is_described = query.asks == "where" and any(option.describes for option in query.options)
    return bool(query.shows or is_described or (query.asks == "what" and not query.move))
