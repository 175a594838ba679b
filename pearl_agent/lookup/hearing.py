"""What speech answers: what was said, whether, when, how often, and on evidence by whom."""

import math
from collections.abc import Callable
from dataclasses import replace

from pearl_agent.lookup.earshot import Earshot
from pearl_agent.lookup.sources import Sources
from pearl_agent.lookup.timeline import visits_of
from pearl_agent.lookup.transcript import SURELY_MEANT, Transcript
from pearl_agent.lookup.window import picked
from pearl_agent.names import fold
from pearl_agent.query import ANY_WORDS, Query, Scene
from pearl_agent.result import Doubt, Hit, Quote, Result
from pearl_agent.types import Evidence

Answerer = Callable[[Sources, Query], Result]

_CATCHING_UP = 5.0
"""Seconds by which the transcript may trail the picture: words are known only once they end."""
AROUND = 2.0
"""Seconds on each side of a coming or a going that count as the same moment."""
_NEAR = 3.0
"""Seconds from an instant within which something said is offered, if nothing was said at it."""
_LISTED = 20
_BESIDE = 3
"""Sentences that are quoted from after an anchor, or from before it."""


def hear(sources: Sources, query: Query, answer: Answerer) -> Result:
    """`answer` finds the anchors."""
    earshot, cues = Earshot.of(sources, query), list[Result]()
    for side in "during", "after", "before":
        if anchor := getattr(query, side):
            cues.append(cue := answer(sources, when_of(anchor, query, cues)))
            if not (stretches := _stretches(cue)):
                return unanchored(query, cue)
            earshot = _narrowed(earshot, side, anchor, stretches)
    heard, unheard = earshot.listening()
    quotes, score = _quotes(sources, query, earshot)
    closest = score is not None
    quotes.sort(key=lambda quote: earshot.place(quote.stream, quote.start))
    visits: list[Hit] = []
    if query.says == ANY_WORDS and query.speakers and not (query.anchors or query.is_windowed):
        quotes, visits = _likeliest(sources, query, quotes)
    result = Result(
        query, len(quotes), hits=tuple(visits), closest=closest, holds=score, cues=tuple(cues)
    )
    chosen = quotes if closest else _chosen(query, quotes)
    if quotes and not chosen:
        result = replace(result, unmet=query.scene)
    if not quotes and query.says == ANY_WORDS and query.asks in {"said", "who"}:
        chosen = _nearest_in_time(sources, query)
        result = replace(result, closest=bool(chosen))
    if chosen and not result.closest:
        missed = [each for each in unheard if not _is_the_lag(sources, each)]
        unheard = _bearing_on(query, chosen, missed, earshot)
    if query.asks == "whether" and not result.unmet:
        result = replace(result, value=bool(chosen) and not closest)
    is_in_order = query.asks == "said" or (query.nth or 0) > 0 or query.after
    cited = [quote.evidence for quote in dict.fromkeys(chosen if is_in_order else chosen[::-1])]
    result = replace(
        result,
        quotes=tuple(dict.fromkeys(chosen)),
        evidence=tuple(cited or heard[::-1][:_BESIDE]),
        unheard=tuple(unheard),
    )
    return replace(result, doubt=_doubt(sources, result, has_listened=bool(heard)))


def when_of(anchor: Scene, query: Query, earlier: list[Result]) -> Query:
    """The question that finds an anchor. "Between two scenes" seeks the second after the first."""
    start = query.start
    for cue in earlier if anchor is query.before and query.after else ():
        start = max(start or 0.0, _stretches(cue)[-1].start)
    end = query.end if query.end is None or start is None else max(start, query.end)
    return Query(asks="when", start=start, end=end, stream=query.stream, **dict(anchor))


def unanchored(query: Query, cue: Result) -> Result:
    """The question takes something for granted that was not found."""
    doubt = cue.doubt if cue.doubt != "speaker" else None
    return Result(query, evidence=cue.evidence, unmet=cue.query.scene, doubt=doubt, cues=(cue,))


def is_found(cue: Result) -> bool:
    """Other words than those asked for will do for a topic, or if they surely mean the same."""
    return bool(cue.quotes) and (cue.query.topic or (cue.holds or math.inf) >= SURELY_MEANT)


def _stretches(cue: Result) -> list[Evidence]:
    if cue.query.says:
        return [quote.evidence for quote in cue.quotes if is_found(cue)]
    return [] if cue.unmet or cue.doubt else [hit.evidence for hit in cue.hits]


def _narrowed(earshot: Earshot, side: str, anchor: Scene, stretches: list[Evidence]) -> Earshot:
    at_end = anchor.edge == "leaves" or bool(anchor.says and side == "after")
    pivots = [(each.stream, each.end if at_end else each.start) for each in stretches]
    if side == "after":
        return earshot.beyond(*pivots[0], step=1)
    if side == "before":
        return earshot.beyond(*pivots[-1], step=-1)
    around = [Evidence(stream, time - AROUND, time + AROUND) for stream, time in pivots]
    return earshot.within(around if anchor.edge else stretches)


def _quotes(sources: Sources, query: Query, earshot: Earshot) -> tuple[list[Quote], float | None]:
    """All that fit, or else the closest in meaning with its score."""
    transcript = Transcript(earshot.speech(), [*sources.concepts, *query.speakers])
    if query.says == ANY_WORDS or not query.says:
        return [*map(transcript.quote, transcript.sentences())], None
    exact = transcript.with_words(query.says)
    if exact:
        whole = dict.fromkeys(map(transcript.sentence_of, exact))
        return [*map(transcript.quote, whole if query.asks == "said" else exact)], None
    near = transcript.closest(query.says, sources.models, sources.memory, sources.check_cancelled)
    return ([transcript.quote(near.passage)], near.score) if near else ([], None)


def _likeliest(
    sources: Sources, query: Query, quotes: list[Quote]
) -> tuple[list[Quote], list[Hit]]:
    """What a subtitle gives to the speaker, or else what was said during their visits."""
    if labelled := [quote for quote in quotes if _is_theirs(quote, query)]:
        return labelled, []
    visits = [visit for name in query.who for visit in visits_of(sources.sight, name)]
    beside = [
        quote
        for quote in quotes
        if not quote.speaker
        if any(
            v.stream == quote.stream and v.start < quote.end and quote.start < v.end for v in visits
        )
    ]
    return (beside, visits) if beside else (quotes, [])


def _is_theirs(quote: Quote, scene: Scene) -> bool:
    return fold(quote.speaker or "") in map(fold, scene.speakers)


def _chosen(query: Query, quotes: list[Quote]) -> list[Quote]:
    if query.speakers and all(quote.speaker for quote in quotes):
        quotes = [quote for quote in quotes if _is_theirs(quote, query)] or quotes
    if query.nth and query.asks != "how_often":
        return picked(quotes, query.nth)
    is_one_sided = bool(query.after) != bool(query.before) and not query.during
    most = 1 if query.nearest else _BESIDE if is_one_sided and query.says == ANY_WORDS else _LISTED
    return quotes[:most] if query.after else quotes[-most:]


def _nearest_in_time(sources: Sources, query: Query) -> list[Quote]:
    """For "at 0:30" what was said around then, and for "just now" the last that was said."""
    if query.start is None or query.anchors:
        return []
    is_latest = query.end is None and query.nth == -1
    if not is_latest and query.start != query.end:
        return []
    time, reach = query.start, math.inf if is_latest else _NEAR
    transcript = Transcript(
        sources.moment.view.speech(time - reach, time + _NEAR), sources.concepts
    )
    near = map(transcript.quote, transcript.sentences())
    return sorted(near, key=lambda quote: max(time - quote.end, quote.start - time))[:1]


def _bearing_on(
    query: Query, chosen: list[Quote], unheard: list[Evidence], earshot: Earshot
) -> list[Evidence]:
    """Words that were found stay found. What was missed matters to a count, an order or a list."""
    if query.asks != "how_often" and not query.nth and query.says != ANY_WORDS:
        return []
    pivot = earshot.place(chosen[0].stream, chosen[0].start)
    step = query.nth or (1 if query.after else -1 if query.before else 0)
    if not step or query.asks == "how_often":
        return unheard
    if not query.nth and step > 0:
        pivot = earshot.place(chosen[-1].stream, chosen[-1].start)
    return [
        each for each in unheard if (earshot.place(each.stream, each.start) < pivot) == (step > 0)
    ]


def _doubt(sources: Sources, result: Result, *, has_listened: bool) -> Doubt | None:
    query, quotes = result.query, result.quotes
    has_words = quotes and not (result.closest and query.says == ANY_WORDS)
    if not has_words:
        is_trailing = all(_is_the_lag(sources, each) for each in result.unheard)
        return None if has_listened and is_trailing else "unheard"
    turns_on_speaker = query.asks == "who" or (
        query.speakers and query.asks in {"whether", "how_often"}
    )
    return "speaker" if turns_on_speaker and not all(quote.speaker for quote in quotes) else None


def _is_the_lag(sources: Sources, unheard: Evidence) -> bool:
    view = sources.moment.view
    is_latest = unheard.stream == view.stream.name and unheard.end >= view.time - 1e-3
    return is_latest and unheard.end - unheard.start <= _CATCHING_UP
