"""Finding the moment that a query about the past is about, by who, what and when together."""

from dataclasses import replace

import numpy as np
from scipy.special import logsumexp

from pearl_agent.lookup.footage import Searched, searched
from pearl_agent.lookup.ranking import rank_subjects
from pearl_agent.lookup.scenes import Weights, likelihood
from pearl_agent.lookup.sources import Sources
from pearl_agent.lookup.timeline import Timeline
from pearl_agent.lookup.window import Unmet, Window, key_frame
from pearl_agent.lookup.witness import checked
from pearl_agent.query import Query, Scene
from pearl_agent.result import Hit, Result, Seen
from pearl_agent.types import Evidence

# Log-likelihood for each standard deviation by which a frame resembles some words.
_QUESTION_WEIGHT = 1.0
_ANCHOR_WEIGHT = 2.0
_OPTION_WEIGHT = 1.0
_PICK = 3.0
"""What the wrong end of the stream loses, for "the first" or "the last" of something."""
_SOON = 6.0
"""Seconds over which "right after" and "right before" fade."""
_RULED_OUT = -20.0
_LOOKS = 3
"""Frames that are put to the model before something is said not to have been seen."""
_APART = 1.5
"""Seconds between two frames that are each worth a look."""


def find(sources: Sources, query: Query) -> list[Evidence]:
    """The clips that fit best, whether or not they show what is asked for."""
    footage = searched(sources, query)
    try:
        return list(_cited(footage, _weights(footage, query)))
    except Unmet:
        return []


def search(sources: Sources, query: Query) -> Result:
    footage = searched(sources, query)
    if not Window.period_of(query, footage.timeline).frames:
        return Result(query, doubt="unwatched")
    if not query.options and (failed := locate_anchors(sources, query, footage.timeline)):
        return failed
    try:
        weights = _weights(footage, query)
    except Unmet as unmet:
        looked = Window.period_of(query, footage.timeline).evidence
        return Result(query, unmet.count, unmet=unmet.scene, evidence=looked)
    by_option = _weigh_options(footage, query, weights)
    if by_option:
        weights = logsumexp(list(by_option.values()), axis=0)
    best = _best_frames(footage, weights)
    result = Result(
        query,
        evidence=_cited(footage, weights),
        frame=best[0],
        odds={name: best[0].odds(name) for name in [*best[0].found, None]},
        fits={option: float(logsumexp(each)) for option, each in by_option.items()},
    )
    if query.asks == "who" and not by_option:
        result = rank_subjects(sources, result, footage.frames, weights)
    else:
        result = checked(sources, result, best)
    if not result.frame:
        return result
    clip = footage.clips[footage.frames.index(result.frame)]
    cited = tuple(dict.fromkeys((clip, *result.evidence)))[: len(result.evidence)]
    return replace(result, evidence=cited, hits=(Hit(clip.stream, clip.start, clip.end),))


def locate_anchors(sources: Sources, query: Query, timeline: Timeline) -> Result | None:
    """Tell the timeline where the anchors lie that take a search. If one is not found, say so."""
    for anchor in (scene for scene in query.anchors if scene.shows):
        sought = Query(
            asks="when", start=query.start, end=query.end, stream=query.stream, **dict(anchor)
        )
        found = search(sources, sought)
        if (not query.options and (found.unmet or found.doubt)) or not found.hits:
            return Result(query, evidence=found.evidence, doubt="picture")
        (clip,), seen = found.hits, found.frame
        frames = [
            at
            for at, each in enumerate(timeline.frames)
            if each.stream == clip.stream and clip.start <= each.time <= clip.end
            if anchor is query.during or (seen and each.time == seen.time)
        ]
        # The search has picked the occasion, so that it is the first and the last alike.
        timeline.located[anchor] = (
            [timeline.run(range(frames[0], frames[-1] + 1))] if frames else []
        )
    return None


def _weights(footage: Searched, query: Query) -> Weights:
    """How well each frame fits. Raises `Unmet` if none can."""
    frames, timeline = footage.frames, footage.timeline
    if not frames:
        raise Unmet(Scene(who=query.who), 0)
    weights = _weigh(footage, query, query.shows or query.question, _QUESTION_WEIGHT)
    # With options to choose from, an anchor that takes a search stays a matter of degree.
    sought = {
        side: s
        for side in ("after", "before", "during")
        if (s := getattr(query, side)) and s.shows and s not in timeline.located
    }
    for side, anchor in sought.items():
        weights += _beside(frames, _weigh(footage, anchor, anchor.shows, _ANCHOR_WEIGHT), side)
    try:
        window = Window.of(query.but(**dict.fromkeys(sought)), timeline, may_skip=False)
        for side in ("after", "before") if query.nearest else ():
            if (anchor := getattr(query, side)) and side not in sought:
                pivots = [
                    key_frame(run, anchor)
                    for run in Window.period_of(query, timeline).occasions(anchor)
                ]
                weights += _beside(
                    frames, np.where(np.isin(range(len(frames)), pivots), 0.0, _RULED_OUT), side
                )
        subjects, inside = (
            Scene(who=query.who, nth=None if query.shows else query.nth),
            window.frames,
        )
        if query.who and (subjects.nth or not query.options):
            visits = window.occasions(subjects)
            inside = window.frames.intersection(at for run in visits for at in run.frames)
    except Unmet:
        if not query.options:
            raise
        return weights
    # With no option to weigh against it, a mere likeness must not be described.
    shown = [at for at in inside if query.options or set(query.who) <= {*frames[at].visible}]
    if not shown and not query.options:
        raise Unmet(subjects, 0)
    return np.where(np.isin(range(len(frames)), shown), weights, weights + 10 * _RULED_OUT)


def _weigh(footage: Searched, scene: Scene, words: str | None, trust: float) -> Weights:
    weights = np.zeros(len(footage.frames))
    for name in (name for name in scene.names if name in {*scene.who, scene.move}):
        weights += likelihood([seen.odds(name) for seen in footage.frames])
    if words:
        weights += trust * footage.likeness(words)
    if scene.nth and scene.shows:
        # The share of all good matches that come before a frame, or for "last" after it.
        shares = np.exp(weights - logsumexp(weights))
        position = footage.timeline.lanes.position
        places = [position(seen.stream, seen.time) for seen in footage.frames]
        order = sorted(range(len(places)), key=places.__getitem__)
        earlier = np.cumsum(shares[order])[np.argsort(order)] - shares / 2
        weights -= _PICK * (earlier if scene.nth > 0 else 1 - earlier)
    return weights


def _beside(frames: list[Seen], anchor: Weights, side: str) -> Weights:
    """How likely each frame is to come soon after, or before, one that fits the anchor."""
    if side == "during":
        return anchor
    times, streams = np.array([s.time for s in frames]), np.array([s.stream for s in frames])
    delay = (times[:, None] - times) * (1 if side == "after" else -1)
    follows = (delay > 0) & (streams[:, None] == streams)
    # What comes a second later is often still the same event.
    kernel = np.where(follows, np.log(np.clip(delay, 1e-3, 2) / 2) - delay / _SOON, _RULED_OUT)
    return np.asarray(logsumexp(kernel + anchor - logsumexp(anchor), axis=1))


def _weigh_options(footage: Searched, query: Query, weights: Weights) -> dict[str, Weights]:
    """The weights as they would be if each option that describes something were the answer."""
    found = {}
    for option in query.options:
        if option.describes and not option.absent:
            found[option.text] = weights + _OPTION_WEIGHT * footage.likeness(option.text)
            for name in set(option.present) - set(query.who):
                found[option.text] += likelihood([seen.odds(name) for seen in footage.frames])
    return found if len(found) > 1 else {}


def _ranked(weights: Weights) -> list[int]:
    order = np.argsort(-weights, kind="stable")
    return [int(at) for at in order if weights[at] > weights.max() + _RULED_OUT]


def _best_frames(footage: Searched, weights: Weights) -> list[Seen]:
    best: list[Seen] = []
    for seen in (footage.frames[at] for at in _ranked(weights)):
        times = (other.time for other in best if other.stream == seen.stream)
        if len(best) < _LOOKS and all(abs(seen.time - time) > _APART for time in times):
            best.append(seen)
    return best


def _cited(footage: Searched, weights: Weights) -> tuple[Evidence, ...]:
    clips = dict.fromkeys(footage.clips[at] for at in _ranked(weights))
    return tuple(clips)[: max(1, footage.sources.top_k)]
