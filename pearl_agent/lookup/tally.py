"""What the timeline alone answers: who, whether, when, how long, how often, gaps and ranks."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import pairwise

from pearl_agent.lookup.scenes import about, candidates
from pearl_agent.lookup.timeline import Run, Timeline
from pearl_agent.lookup.window import Unmet, Window, picked
from pearl_agent.query import Query, Scene
from pearl_agent.result import CERTAIN, Hit, Result
from pearl_agent.types import Evidence

_CITED = 8
_MOMENT = 1.0
"""Seconds within which two figures of a rank are level, since frames are a second apart."""


def tally(query: Query, timeline: Timeline) -> Result:
    result = _tally(query, timeline)
    turns_on_strangers = any(scene.strangers for scene in (query, *query.anchors))
    is_found = result.hits and query.asks in {"whether", "who"}
    if turns_on_strangers and not is_found and not result.doubt:
        is_unclear = timeline.may_hold_strangers(Window.period_of(query, timeline).frames)
        return replace(result, doubt="likeness" if is_unclear else None)
    return result


def _tally(query: Query, timeline: Timeline) -> Result:
    try:
        if not Window.period_of(query, timeline).frames:
            return Result(query, doubt="unwatched")
        if query.asks == "gap":
            return _gap(query, timeline)
        if query.asks_for_names and query.nth and not query.move:
            return replace(tally(_with_nth_placed(query), timeline), query=query)
        window = Window.of(query, timeline)
        if query.asks == "rank":
            return _rank(query, window)
        return _names(query, window) if query.asks_for_names else _measure(query, window)
    except Unmet as unmet:
        looked = Window.period_of(query, timeline).evidence
        return Result(query, unmet.count, unmet=unmet.scene, evidence=looked)


def _with_nth_placed(query: Query) -> Query:
    """ "Who ... the second time" is about a visit of the one named; without one, it is a rank."""
    if query.who:
        return query.but(during=Scene(who=query.who, nth=query.nth), nth=None, edge=None)
    by = "earliest" if (query.nth or 1) > 0 else "latest"
    return query.but(asks="rank", by=by, nth=abs(query.nth or 1))


def _measure(query: Query, window: Window) -> Result:
    runs = window.runs(query)
    sure = [run for run in runs if not run.is_weak]
    hits = _chosen(query, [window.timeline.hit(run) for run in sure], window)
    if not hits and (runs or window.timeline.may_have_missed(query, window.frames)):
        return Result(query, evidence=window.evidence, doubt="likeness")
    values = {
        "whether": _qualifies(query, sure, window),
        "how_long": sum(hit.seconds for hit in hits),
        "how_often": len(hits),
    }
    names = dict.fromkeys(hit.move for hit in hits if query.asks == "what")
    return _result(query, hits, window, value=values.get(query.asks), names=tuple(names))


def _chosen(query: Query, hits: list[Hit], window: Window) -> list[Hit]:
    """The nth in time or, `by` time, in length."""
    if query.asks == "how_often":
        return hits
    ordered = (
        sorted(hits, key=lambda hit: -hit.seconds) if query.by == "time" and query.nth else hits
    )
    if hits and not picked(ordered, query.nth):
        raise Unmet(query.scene, len(hits))
    return picked(ordered, query.nth)


def _qualifies(query: Query, runs: Sequence[Run], window: Window) -> bool:
    seconds = sum(run.end - run.start for run in runs)
    if query.throughout:
        missed = window.frames.difference(at for run in runs for at in run.frames)
        # The first frame may begin a moment before the period does.
        first = min(window.frames)
        return bool(runs) and missed <= (
            {first} if not window.timeline.frames[first].further else set()
        )
    amount = seconds if query.by == "time" else len(runs)
    at_most = math.inf if query.at_most is None else query.at_most
    return (query.at_least or 0) <= amount <= at_most and bool(runs) == bool(at_most)


def _everyone(query: Query, window: Window) -> dict[str | None, list[Run]]:
    """Each candidate's runs. Whoever an anchor names goes without saying."""
    anchored = {name for scene in query.anchors for name in scene.who if not query.move}
    names = [name for name in window.timeline.names if name not in anchored - {*query.among}]
    return {name: window.runs(about(query, name)) for name in candidates(query, names)}


def _names(query: Query, window: Window) -> Result:
    if query.who and not window.runs(company := Scene(who=query.who)):
        raise Unmet(company, 0)
    found = _everyone(query, window)
    if query.at_most is not None or query.at_least or query.again or query.throughout:
        found.pop(None, None) if not query.strangers else None  # They cannot be told apart.
    sure = {name: [run for run in runs if not run.is_weak] for name, runs in found.items()}
    names = [name for name, runs in sure.items() if _qualifies(query, runs, window)]
    if not names and query.at_most != 0 and any(found[name] != sure[name] for name in found):
        return Result(query, evidence=window.evidence, doubt="likeness")
    names.sort(key=lambda name: (name is None, [run.frames[0] for run in sure[name][:1]]))
    hits = [window.timeline.hit(run, name) for name in names for run in sure[name]]
    value: float | bool | None = bool(names) if query.asks == "whether" else None
    unnamed = [seen for hit in hits if hit.name is None for seen in hit.frames]
    numbered = [being for seen in unnamed for being in seen.unnamed if being.stranger]
    faces = {being.stranger for being in numbered if being.has_face}
    distinct = max([len(faces), *(len(seen.strangers) for seen in unnamed)])
    if query.asks == "how_many":
        value = len([name for name in names if name]) + distinct
    result = _result(query, _in_order(hits, window), window, value=value, names=tuple(names))
    numbers = tuple(sorted({being.stranger or 0 for being in numbered}))
    result = replace(result, strangers=numbers, distinct=distinct)
    odds = {name: result.odds.get(name, CERTAIN) for name in (*names, *query.who)}
    return replace(result, odds=odds)


def _rank(query: Query, window: Window) -> Result:
    found = {
        name: [run for run in runs if not run.is_weak]
        for name, runs in _everyone(query, window).items()
    }
    is_order = query.by in {"earliest", "latest"}
    if not is_order:
        found.pop(None, None)  # Strangers cannot be told apart, so they have no totals.
    # For an order, each one's first or last visit. Someone never seen has no place in it.
    runs = {
        n: picked(r, 1 if query.by == "earliest" else -1) if is_order else r
        for n, r in found.items()
    }
    at_end = query.edge == "leaves" or (query.by == "latest" and not query.edge)

    def key(name: str | None) -> float:
        if not is_order:
            return (
                -sum(run.end - run.start for run in runs[name])
                if query.by == "time"
                else -len(runs[name])
            )
        return runs[name][0].frames[-at_end] * (1 if query.by == "earliest" else -1)

    ranked = sorted((name for name in runs if runs[name] or not is_order), key=key)
    if not any(runs.values()):
        return Result(query, evidence=window.evidence)
    measures = {
        name: (runs[name][0].end if at_end else runs[name][0].start) if is_order else -key(name)
        for name in ranked
    }
    # A stranger wins an order only at the top, where it matters who else they may be.
    named = [name for name in ranked if name or (query.nth == 1 and name == ranked[0])]
    if not (winners := picked(named, query.nth)):
        raise Unmet(Scene(strangers=False, nth=query.nth), len(named))
    if query.nth:
        level = _MOMENT if query.by == "time" else 0.5
        winners += [n for n in named if n != winners[0] and abs(key(n) - key(winners[0])) < level]
    hits = [window.timeline.hit(run, name) for name in winners for run in runs[name]]
    verdict = winners == [query.guess] if query.guess else None
    result = _result(query, _in_order(hits, window), window, value=verdict, names=tuple(winners))
    return replace(result, measures=measures, odds=dict.fromkeys(winners, CERTAIN))


def _gap(query: Query, timeline: Timeline) -> Result:
    """Someone's time away or, with no name, the time from one scene to another."""
    period = Window.period_of(query, timeline)
    if not query.who:
        hit = _between(query, period)
        return _result(query, [hit], period, value=hit.seconds)
    visits = [timeline.hit(run) for run in timeline.runs(Scene(who=query.who)) if not run.is_weak]
    if not visits:
        raise Unmet(Scene(who=query.who), 0)
    if visits[-1].stream not in timeline.shifts:
        return Result(query, evidence=(visits[-1].evidence,), doubt="unwatched")
    visits = [_by_our_clock(visit, timeline) for visit in visits]
    gaps = [Hit(a.stream, a.end, b.start) for a, b in pairwise(visits) if a.stream == b.stream]
    if not visits[-1].ongoing:
        gaps.append(Hit(timeline.stream, visits[-1].end, timeline.time, ongoing=True))
    window = Window.of(query, timeline)
    spans = [_by_our_clock(Hit(s.stream, s.start, s.end), timeline) for s in window.evidence]
    gaps = [
        g
        for g in gaps
        if any(s.stream == g.stream and s.start < g.end and g.start < s.end for s in spans)
    ]
    hits = _chosen(query.but(nth=query.nth or -1), gaps, window)
    return _result(query, hits, window, value=sum(hit.seconds for hit in hits))


def _by_our_clock(hit: Hit, timeline: Timeline) -> Hit:
    if not (shift := timeline.shifts.get(hit.stream)):
        return hit
    return replace(hit, stream=timeline.stream, start=hit.start + shift, end=hit.end + shift)


def _between(query: Query, period: Window) -> Hit:
    timeline = period.timeline
    stream, start, end = timeline.stream, 0.0, timeline.time
    if query.after:
        run = period.occasions(query.after)[-1]
        stream, start = (
            timeline.hit(run).stream,
            run.end if query.after.edge == "leaves" else run.start,
        )
        period = period.within(
            range(run.frames[-(query.after.edge == "leaves")], len(timeline.frames))
        )
    period = period.within([at for at, seen in enumerate(timeline.frames) if seen.stream == stream])
    if query.before:
        run = period.occasions(query.before)[0]
        end = run.end if query.before.edge == "leaves" else run.start
    elif stream != timeline.stream:
        raise Unmet(query.after or query, 0)
    return Hit(stream, start, max(start, end), ongoing=not query.before)


def _in_order(hits: Iterable[Hit], window: Window) -> list[Hit]:
    places = {id(seen): at for at, seen in enumerate(window.timeline.frames)}
    return sorted(hits, key=lambda hit: (places[id(hit.frames[0])], hit.start))


def _result(query: Query, hits: list[Hit], window: Window, **found: object) -> Result:
    frames = [seen for hit in hits for seen in hit.frames]
    odds: dict[str | None, float] = {None: max(s.odds(None) for s in frames)} if frames else {}
    for name, sighting in (each for seen in frames for each in seen.found.items()):
        odds[name] = max(sighting.odds, odds.get(name, -CERTAIN))
    odds |= {hit.move: CERTAIN for hit in hits if hit.move}
    latest_first = hits if (query.nth or 0) > 0 or query.after else hits[::-1]
    cited: Iterable[Evidence] = dict.fromkeys(h.evidence for h in latest_first[: 4 * _CITED])
    best = latest_first[0].frames if hits else ()
    return Result(
        query,
        hits=tuple(hits),
        evidence=tuple(cited)[:_CITED] or window.evidence,
        frame=max(best, key=lambda seen: sum(map(seen.odds, query.who)), default=None),
        odds=odds,
        **found,  # type: ignore[arg-type]
    )
