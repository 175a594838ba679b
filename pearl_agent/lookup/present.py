"""Queries about the present frame of each stream that is in use."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from pearl_agent.lookup.ranking import rank_subjects
from pearl_agent.lookup.scenes import about, deeds_of, odds_of
from pearl_agent.lookup.search import search
from pearl_agent.lookup.sources import Sources
from pearl_agent.lookup.timeline import labelled, visits_of
from pearl_agent.lookup.witness import checked
from pearl_agent.memory.moment import OUTAGE
from pearl_agent.query import Query, Scene, candidates
from pearl_agent.recognition.moves import Moves, with_deeds
from pearl_agent.result import CERTAIN, Hit, Result, Seen
from pearl_agent.types import Box


def look(sources: Sources, query: Query) -> Result:
    moment = sources.moment
    streams = moment.in_use[:1] if query.stream or sources.box else moment.in_use
    up = [name for name in streams if not moment.of(name).is_down]
    up = [name for name in up if moment.of(name).watched] or up[:1]
    if not up:
        result = Result(query, doubt="unwatched")
        missed = (query.who or query.without)[:1]
        return _with_last_visit(sources, result, *missed) if missed else result
    pictures = {name: _picture(sources.of(name), query) for name in up}
    if not streams[1:]:
        return _look_at(sources, query, *pictures.values())
    return replace(_across(sources, query, pictures), pictures=tuple(pictures.values()))


def _picture(sources: Sources, query: Query) -> Seen:
    (seen,) = labelled(sources.sight, [sources.sight.now], query.all_names)
    return _pointed_at(seen, sources.box)


def _across(sources: Sources, query: Query, pictures: Mapping[str, Seen]) -> Result:
    """What holds in any one picture is so, but whoever is away is so from all."""

    def at(seen: Seen) -> Result:
        return _look_at(sources.of(seen.stream), query, seen)

    showing = [seen for seen in pictures.values() if set(query.who) <= set(seen.visible)]
    looked = tuple(sources.moment.of(name).current_clip for name in pictures)
    if not showing:
        missing = [n for n in query.who if all(n not in s.visible for s in pictures.values())]
        seen = max(pictures.values(), key=lambda each: sum(map(each.odds, missing)))
        result = Result(query, frame=seen, evidence=looked, unmet=Scene(who=query.who))
        return _absent(sources, result, seen, missing) if missing else result
    if query.options or (query.asks == "what" and query.question):
        return at(showing[0])
    if not (query.who or query.needs_anyone or query.move or query.shows):
        return at(min(showing, key=lambda seen: odds_of(query, seen)))
    if query.asks_for_names and not (query.move or query.shows):
        return _together(query, [*map(at, showing)])
    results = []
    for seen in showing:
        results.append(result := at(seen))
        if (result.value or result.names) and not (result.unmet or result.doubt):
            return result
    return next((each for each in results if each.doubt), replace(results[0], evidence=looked))


def _together(query: Query, parts: list[Result]) -> Result:
    names = tuple(dict.fromkeys(name for part in parts for name in part.names))
    if query.at_most == 0:
        names = tuple(name for name in names if all(name in part.names for part in parts))
    unnamed = [b for part in parts if part.frame and None in part.names for b in part.frame.unnamed]
    numbers = [being.stranger for being in unnamed]
    strangers = len(set(numbers) - {None}) + numbers.count(None)
    value = {"whether": bool(names), "how_many": len([*filter(None, names)]) + strangers}
    first, *_ = parts = sorted(parts, key=lambda part: (not part.names, not part.doubt))
    return replace(
        first,
        names=names,
        value=value.get(query.asks),
        evidence=tuple(each for part in parts for each in part.evidence),
        doubt=None if names else first.doubt,
        parts=tuple(parts),
    )


def _look_at(sources: Sources, query: Query, seen: Seen) -> Result:
    odds = {name: seen.odds(name) for name in [*seen.found, None]}
    result = Result(query, frame=seen, odds=odds, evidence=(sources.moment.current_clip,))
    if missing := [name for name in query.who if name not in seen.visible]:
        return _absent(sources, result, seen, missing)
    if query.move and (moving := _moving(sources, result, seen)):
        return moving
    if query.asks == "who" and query.shows:
        return rank_subjects(sources, result, [seen], np.zeros(1))
    if query.shows or query.asks == "what":
        return checked(sources, result, [seen])
    if query.asks_for_names:
        return _named(sources, result, seen)
    if set(query.without) & set(seen.unsure):
        result = replace(result, doubt="likeness")
    holds = odds_of(query, seen)
    result = replace(result, value=holds > 0, holds=holds)
    return (
        _with_last_visit(sources, result, query.without[0])
        if holds > 0 and query.without
        else result
    )


def _absent(sources: Sources, result: Result, seen: Seen, missing: list[str]) -> Result:
    query = result.query
    is_unsure = set(missing) <= set(seen.unsure)
    if query.lasting and not query.options and not is_unsure:
        earlier = search(sources, query.but(now=False))
        if earlier.frame:
            return replace(earlier, query=query)
    result = replace(
        result,
        unmet=Scene(who=tuple(missing)),
        holds=min(map(seen.odds, missing)),
        doubt="likeness" if is_unsure else None,
    )
    return _with_last_visit(sources, result, missing[0])


def _with_last_visit(sources: Sources, result: Result, name: str) -> Result:
    if not (visit := next(reversed(visits_of(sources.sight, name)), None)):
        return result
    result = replace(result, hits=(visit,), evidence=(*result.evidence, visit.evidence))
    there = sources.moment.of(visit.stream)
    is_asked = not result.query.stream and visit.stream in sources.moment.in_use
    # They were in view when that camera went down, and may be there still.
    may_be_there = is_asked and there.is_down and visit.end + OUTAGE > there.present - there.blind
    return replace(result, doubt="unwatched") if may_be_there else result


def _named(sources: Sources, result: Result, seen: Seen) -> Result:
    query = result.query
    order = [*seen.visible, *(name for name in sources.sight.galleries if name not in seen.visible)]
    odds = {name: odds_of(about(query, name), seen) for name in candidates(query, order)}
    if query.at_most == 0:
        odds = {name: -each for name, each in odds.items() if name and name not in seen.unsure}
    names = tuple(name for name, each in odds.items() if each > 0)
    unnamed = len(seen.strangers) if None in names else 0
    value = {"whether": bool(names), "how_many": len([*filter(None, names)]) + unnamed}
    is_unsure = not names and set(odds) & set(seen.unsure)
    return replace(
        result,
        names=names,
        value=value.get(query.asks),
        holds=max(odds.values(), default=-CERTAIN),
        odds={**result.odds, **odds} if query.place or query.at_most == 0 else result.odds,
        doubt="likeness" if is_unsure else None,
    )


def _moving(sources: Sources, result: Result, seen: Seen) -> Result | None:
    """None if no named move is being made, and the picture can be asked instead."""
    query, moment = result.query, sources.moment
    deeds = [d for d in Moves(sources.sight).now() if not query.who or d.by in query.who]
    wanted = deeds_of(query, deeds, [*sources.sight.galleries])
    if (query.question and not wanted and not query.offered) or (wanted and query.shows):
        return None
    shown = wanted or [deed for deed in deeds if deed.odds > 0]
    hits = tuple(Hit(seen.stream, deed.start, moment.time, deed.by, deed.move) for deed in shown)
    best = max((deed.odds for deed in wanted), default=-1.0)
    seen = with_deeds(seen, deeds)
    # An option that speaks of the unknown then means an unknown move.
    odds: dict[str | None, float] = {name: seen.odds(name) for name in seen.found}
    odds |= {None: -max((deed.odds for deed in deeds), default=-CERTAIN)}
    if query.asks == "who":
        performed = (deed for deed in reversed(deeds) if deed.move == query.move)
        odds = {None: -1.0, query.move: 1.0, **{deed.by: deed.odds for deed in performed}}
    return replace(
        result,
        value=bool(wanted) if query.asks == "whether" else None,
        names=tuple(deed.move if query.asks == "what" else deed.by for deed in wanted),
        hits=hits,
        evidence=tuple(hit.evidence for hit in hits) or result.evidence,
        frame=seen,
        odds=odds,
        holds=best,
        query=query.but(question=None) if query.asks == "what" else query,
    )


def _pointed_at(seen: Seen, box: Box | None) -> Seen:
    if box is None:
        return seen
    found = {name: each for name, each in seen.found.items() if _is_in(each.box, box)}
    return replace(seen, found=found, beings=tuple(b for b in seen.beings if _is_in(b.box, box)))


def _is_in(box: Box, drawn: Box) -> bool:
    return box.intersection(drawn) > min(box.area, drawn.area) / 2
