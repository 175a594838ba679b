"""What the timeline alone answers: who, whether, when, how long, how often, gaps and ranks."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace

from pearl_agent.lookup.scenes import about
from pearl_agent.lookup.sojourns import absences, count, sojourns
from pearl_agent.lookup.timeline import Run, Timeline
from pearl_agent.lookup.window import Unmet, Window, picked
from pearl_agent.memory.spans import merged, without
from pearl_agent.query import Query, Scene, candidates
from pearl_agent.result import CERTAIN, Hit, Result
from pearl_agent.types import Evidence

_CITED = 8
_MOMENT = 1.0
"""Seconds within which two figures of a rank are level, since frames are a second apart."""
_OUT_OF_STEP = 1.5
"""Seconds by which two cameras may differ on when something happened."""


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
        period = Window.period_of(query, timeline)
        if unmet.scene in query.anchors and period.hidden(unmet.scene):
            return _unseen(query, period)
        return Result(query, unmet.count, unmet=unmet.scene, evidence=period.evidence)


def _unseen(query: Query, window: Window) -> Result:
    """For a coming or going that there was, or may have been, while a camera was down."""
    return Result(query, evidence=window.evidence, doubt="unwatched")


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
    if not hits and window.hidden(query):
        return _unseen(query, window)
    seconds, visits = window.timeline.lanes.seconds(hits), count(window.timeline, sure)
    values = {"whether": _qualifies(query, sure, window), "how_long": seconds, "how_often": visits}
    names = dict.fromkeys(hit.move for hit in hits if query.asks == "what")
    result = _result(query, hits, window, value=values.get(query.asks), names=tuple(names))
    return replace(result, seconds=seconds, visits=visits)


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
    timeline = window.timeline
    if query.throughout:
        return bool(runs) and _is_throughout(runs, window)
    amount = timeline.lanes.seconds(runs) if query.by == "time" else count(timeline, runs)
    at_most = math.inf if query.at_most is None else query.at_most
    return (query.at_least or 0) <= amount <= at_most and bool(runs) == bool(at_most)


def _is_throughout(runs: Sequence[Run], window: Window) -> bool:
    timeline, lanes = window.timeline, window.timeline.lanes
    missed = window.frames.difference(at for run in runs for at in run.frames)
    streams = {timeline.frames[at].stream for at in window.frames}
    if list(cameras := {stream for stream in streams if lanes[stream].is_live})[1:]:
        pieces = (
            piece for at in window.frames for piece in window.cut(timeline.run(range(at, at + 1)))
        )
        watched = [lanes.on_its_clock(piece) for piece in pieces if piece.stream in cameras]
        there = [lanes.on_its_clock(run) for run in runs if run.stream in cameras]
        if any(end - start > _OUT_OF_STEP for start, end in without(merged(watched), there)):
            return False
        missed = frozenset(at for at in missed if timeline.frames[at].stream not in cameras)
    # The first frame may begin a moment before the period does.
    first = min(window.frames)
    return missed <= ({first} if not timeline.frames[first].further else set())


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
    if not names and query.edge and any(window.hidden(about(query, name)) for name in found):
        return _unseen(query, window)
    names.sort(key=lambda name: (name is None, [*map(window.timeline.beginning, sure[name][:1])]))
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
    timeline, step = window.timeline, -1 if query.by == "latest" else 1
    at_end = query.edge == "leaves" or (query.by == "latest" and not query.edge)
    when = timeline.ending if at_end else timeline.beginning
    # For an order, each one's first or last visit. Someone never seen has no place in it.
    runs = {n: picked(sorted(r, key=when), step) if is_order else r for n, r in found.items()}

    def key(name: str | None) -> tuple[float, float]:
        if is_order:
            rank, time = when(runs[name][0])
            return step * rank, step * time
        is_timed = query.by == "time"
        return 0, -(timeline.lanes.seconds(runs[name]) if is_timed else count(timeline, runs[name]))

    ranked = sorted((name for name in runs if runs[name] or not is_order), key=key)
    if not any(runs.values()) and any(window.hidden(about(query, name)) for name in found):
        return _unseen(query, window)
    if not any(runs.values()):
        return Result(query, evidence=window.evidence)
    measures = {
        name: (runs[name][0].end if at_end else runs[name][0].start) if is_order else -key(name)[1]
        for name in ranked
    }
    # A stranger wins an order only at the top, where it matters who else they may be.
    named = [name for name in ranked if name or (query.nth == 1 and name == ranked[0])]
    if not (winners := picked(named, query.nth)):
        raise Unmet(Scene(strangers=False, nth=query.nth), len(named))
    if query.nth:
        level = _MOMENT if query.by == "time" else 0.5
        rank, figure = key(winners[0])
        rivals = (name for name in named if name != winners[0] and key(name)[0] == rank)
        winners += [name for name in rivals if abs(key(name)[1] - figure) < level]
    hits = [window.timeline.hit(run, name) for name in winners for run in runs[name]]
    verdict = winners == [query.guess] if query.guess else None
    result = _result(query, _in_order(hits, window), window, value=verdict, names=tuple(winners))
    streams = {name: runs[name][0].stream for name in ranked if is_order}
    return replace(result, measures=measures, streams=streams, odds=dict.fromkeys(winners, CERTAIN))


def _gap(query: Query, timeline: Timeline) -> Result:
    """Someone's time away or, with no name, the time from one scene to another."""
    period = Window.period_of(query, timeline)
    if not query.who:
        hit = _between(query, period)
        return _result(query, [hit], period, value=hit.seconds)
    visits = (run for run in timeline.runs(Scene(who=query.who)) if not run.is_weak)
    if not (found := sojourns(timeline, visits)):
        raise Unmet(Scene(who=query.who), 0)
    gaps = [_by_our_clock(Hit(*each), timeline) for each in absences(timeline, found)]
    last = max((each.last for each in found), key=timeline.ending)
    lane, gone = timeline.lanes[last.stream], _by_our_clock(timeline.hit(last), timeline)
    if gone.stream != timeline.stream and not lane.is_running:
        return Result(query, evidence=(gone.evidence,), doubt="unwatched")
    if not gone.ongoing and (gone.end + _MOMENT <= lane.reach or lane.is_running or lane.is_live):
        now = timeline.time if gone.stream == timeline.stream else lane.reach
        gaps.append(Hit(gone.stream, gone.end, now, ongoing=lane.is_running or lane.is_live))
    window = Window.of(query, timeline)
    spans = [_by_our_clock(Hit(s.stream, s.start, s.end), timeline) for s in window.evidence]
    gaps = [
        g
        for g in gaps
        if not (query.is_windowed or query.anchors)
        or any(s.stream == g.stream and s.start < g.end and g.start < s.end for s in spans)
    ]
    hits = _chosen(query.but(nth=query.nth or -1), gaps, window)
    return _result(query, hits, window, value=sum(hit.seconds for hit in hits))


def _by_our_clock(hit: Hit, timeline: Timeline) -> Hit:
    if (shift := timeline.shifts.get(hit.stream)) is None:
        return hit
    return replace(hit, stream=timeline.stream, start=hit.start + shift, end=hit.end + shift)


def _between(query: Query, period: Window) -> Hit:
    timeline, lanes = period.timeline, period.timeline.lanes
    stream, start = timeline.stream, 0.0
    if query.after:
        run = period.occasions(query.after)[-1]
        is_leaving = query.after.edge == "leaves"
        stream, start = run.stream, run.end if is_leaving else run.start
        since = timeline.span_of(run.frames[-1])[0] if is_leaving and not run.is_of_all else start
        period = period.within([Evidence(stream, min(start, since), math.inf)])
    shifts = lanes.shifts(stream)
    period = replace(period, spans={s: spans for s, spans in period.spans.items() if s in shifts})
    if query.before:
        run = period.occasions(query.before)[0]
        end = (run.end if query.before.edge == "leaves" else run.start) + shifts[run.stream]
    elif timeline.stream in shifts:
        end = timeline.time + shifts[timeline.stream]
    else:
        raise Unmet(query.after or query, 0)
    return _by_our_clock(Hit(stream, start, max(start, end), ongoing=not query.before), timeline)


def _in_order(hits: Iterable[Hit], window: Window) -> list[Hit]:
    return sorted(hits, key=lambda hit: window.timeline.lanes.position(hit.stream, hit.start))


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
