"""Questions about the picture that go by speech: "who was here when someone said goodbye?"."""

from dataclasses import replace
from typing import Any

from pearl_agent.lookup.hearing import AROUND, Answerer, is_found, unanchored, when_of
from pearl_agent.lookup.sources import Sources
from pearl_agent.query import Query, Scene
from pearl_agent.result import Hit, Quote, Result

_OCCASIONS = 3
"""How many times that the words were said get an answer of their own."""
_SOON = 10.0
"""Seconds that "right after" and "right before" reach."""


def cued(sources: Sources, query: Query, answer: Answerer) -> Result:
    """The words give a period, and the rest of the question is asked of that."""
    side = next(s for s in ("after", "before", "during") if (a := getattr(query, s)) and a.says)
    cue = answer(sources, when_of(getattr(query, side), query, []))
    if not is_found(cue):
        return unanchored(query, cue)
    is_plain = not (query.shows or query.question or query.options or query.asks == "gap")
    most = _OCCASIONS if is_plain and side == "during" else 1
    cue = replace(cue, quotes=cue.quotes[-most:])
    within = tuple(_at(sources, query, side, quote, answer) for quote in cue.quotes)
    cited = [*cue.heard[::-1], *(each for result in within[::-1] for each in result.evidence)]
    return replace(
        within[-1],
        query=query,
        evidence=tuple(dict.fromkeys(cited)),
        cues=(cue,),
        within=within,
    )


def _at(sources: Sources, query: Query, side: str, quote: Quote, answer: Answerer) -> Result:
    stream = quote.stream if quote.stream != sources.moment.view.stream.name else query.stream
    fields: dict[str, Any] = {side: None, "stream": stream}
    if side == "during":
        slack = AROUND if query.edge else 0.0
        fields |= {"start": max(0.0, quote.start - slack), "end": quote.end + slack}
    elif side == "after":
        fields |= {"start": quote.end, "end": query.end and max(query.end, quote.end)}
    else:
        fields |= {"start": query.start and min(query.start, quote.start), "end": quote.start}
    if query.nearest and side != "during":
        if query.edge and not query.nth and query.asks in {"who", "when"}:
            fields["nth"] = 1 if side == "after" else -1
        elif side == "after":
            fields["end"] = quote.end + _SOON
        else:
            fields["start"] = max(0.0, quote.start - _SOON)
        fields["nearest"] = False
    if query.asks == "gap" and not query.who:
        return _gap(sources, query, side, quote, answer)
    return answer(sources, query.but(**fields))


def _gap(sources: Sources, query: Query, side: str, quote: Quote, answer: Answerer) -> Result:
    """The time from the words to another scene, or from that to the words."""
    start, end, plain = quote.end, sources.moment.time, Query(asks="gap", after=Scene())
    if quote.stream != sources.moment.view.stream.name or side == "during":
        return Result(plain, doubt="unwatched")
    if other := query.before if side == "after" else query.after:
        period = {"start": quote.end} if side == "after" else {"start": 0.0, "end": quote.start}
        cue = answer(sources, Query(asks="when", **dict(other)).but(**period))
        if cue.unmet or not (found := cue.quotes or cue.hits):
            return cue
        time = found[0].end if other.edge == "leaves" else found[0].start
        start, end = (start, time) if side == "after" else (time, quote.start)
    elif side == "before":
        start, end = 0.0, quote.start
    hit = Hit(quote.stream, start, max(start, end))
    return Result(plain, hit.seconds, hits=(hit,), evidence=(hit.evidence,))
