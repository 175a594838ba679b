"""Which of several subjects a "who" question is about."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from pearl_agent.lookup.places import fit_of
from pearl_agent.lookup.portraits import MARGIN
from pearl_agent.lookup.scenes import Weights, likelihood
from pearl_agent.lookup.sources import Sources
from pearl_agent.lookup.witness import SEEN, odds_of_claim
from pearl_agent.query import Query, candidates
from pearl_agent.result import UNSURE, Result, Seen, bounded
from pearl_agent.types import Box

_CROP_WEIGHT = 100.0
"""About the scale at which embedders' cosines are trained as log odds."""
_NEARNESS = 4.0
"""Lost for each picture width between a candidate and whom the question links them with."""
_TIE = 0.3
_FRAMES_EACH = 2
_WORTH_A_LOOK = 8.0


class _Candidate(NamedTuple):
    name: str | None
    box: Box
    seen: Seen
    fit: float


def rank_subjects(
    sources: Sources, result: Result, frames: Sequence[Seen], weights: Weights
) -> Result:
    """With the likeliest answer, if anybody could be it. `weights` say how well each frame fits."""
    query = result.query
    names = candidates(query, query.offered or sources.sight.galleries)
    if query.offered and not any(option.stranger for option in query.options):
        names = [name for name in names if name]
    found = [
        _Candidate(name, box, seen, weight + float(likelihood(odds)) + _placed(query, box, seen))
        for seen, weight in zip(frames, weights, strict=True)
        for name, (box, odds, *_) in [*seen.found.items(), *((None, each) for each in seen.beings)]
        if name in names and box not in [seen.visible.get(each) for each in query.who]
        # Without options to weigh against it, a mere likeness is not worth naming.
        if query.options or (odds > (0 if name else UNSURE) and {*query.who} <= {*seen.visible})
    ]
    if not found:
        return replace(result, unmet=None if query.options else query, value=0)
    caption = sources.embed(sources.described(query.shows or ""))

    def looked_at(each: _Candidate) -> _Candidate:
        crop = each.box.grown(MARGIN).crop(sources.image_of(each.seen))
        return each._replace(
            fit=each.fit + _CROP_WEIGHT * float(sources.embed_image(crop) @ caption)
        )

    ranked = sorted(map(looked_at, _shortlist(found)), key=lambda each: each.fit)
    best = ranked[-1]
    odds: dict[str | None, float] = {name: best.seen.odds(name) for name in query.who}
    odds |= {each.name: bounded(each.fit - best.fit + _TIE) for each in ranked}
    result = replace(result, names=(best.name,), frame=best.seen, box=best.box, odds=odds)
    if query.options:
        return result
    has_rival = any(each.name != best.name and best.fit - each.fit < 1 for each in ranked)
    if has_rival or odds_of_claim(sources, query, best.seen, best.box) < SEEN:
        return replace(result, doubt="picture")
    return result


def _shortlist(found: list[_Candidate]) -> list[_Candidate]:
    top, kept = max(each.fit for each in found), list[_Candidate]()
    for each in sorted(found, key=lambda each: -each.fit):
        if each.fit > top - _WORTH_A_LOOK and sum(k.name == each.name for k in kept) < _FRAMES_EACH:
            kept.append(each)
    return kept


def _placed(query: Query, box: Box, seen: Seen) -> float:
    others = [seen.found[name].box for name in query.who if name in seen.found]
    apart = [math.dist(box.centre, other.centre) for other in others]
    return float((fit_of(query.place, box, others) or 0) - _NEARNESS * np.mean(apart or [0.0]))
