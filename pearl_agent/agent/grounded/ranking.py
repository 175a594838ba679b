"""Which of several subjects a "who" question is about."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pearl_agent.agent.context import Context
from pearl_agent.agent.grounded.focus import Focus, Weights, likelihood
from pearl_agent.agent.grounded.portraits import MARGIN, image_of, vector_of
from pearl_agent.agent.grounded.wording import described
from pearl_agent.english.claims import read_claim
from pearl_agent.english.content import as_caption
from pearl_agent.english.names import names_in
from pearl_agent.english.places import fit_among, fit_in_picture
from pearl_agent.english.questions import Clause, Question
from pearl_agent.recognition.seen import CERTAIN, Seen, bounded
from pearl_agent.types import Box, Vector

_CROP_WEIGHT = 100.0
"""About the scale at which embedders' cosines are trained as log odds."""
_NEARNESS = 4.0
"""Lost for each picture width between a candidate and whom the question links them with."""
_TIE = 0.3
_FRAMES_EACH = 2
_WORTH_A_LOOK = 8.0


class Candidate(NamedTuple):
    name: str | None
    """None for a stranger."""
    box: Box
    seen: Seen
    fit: float


def rank_subjects(
    context: Context, question: Question, frames: Sequence[Seen], weights: Weights
) -> tuple[Candidate, Focus] | None:
    """The likeliest answer, if anybody could be it. `weights` say how well each frame fits."""
    clause, options = question.main, context.request.options
    offered = names_in("\n".join(options), context.names())
    names: list[str | None] = [*(offered or context.sight.galleries)]
    if not offered or any(read_claim(option, offered).stranger for option in options):
        names.append(None)
    candidates = [
        Candidate(
            name, box, seen, weight + float(likelihood(odds)) + _fit_of_place(clause, box, seen)
        )
        for seen, weight in zip(frames, weights, strict=True)
        for name, (box, odds) in [*seen.found.items(), *((None, each) for each in seen.beings)]
        if name in names and box not in [seen.visible.get(each) for each in clause.names]
        if name not in clause.names
        # Without options to weigh against it, a mere likeness is not worth naming.
        if odds > 0 or options
    ]
    if not candidates:
        return None
    shortlist = _shortlist(candidates)
    if clause.has_content:
        caption = context.embed(as_caption(described(context, clause.text)))
        shortlist = [_looked_at(context, each, caption) for each in shortlist]
    ranked = sorted(shortlist, key=lambda each: each.fit)
    best = ranked[-1]
    odds = {each.name: bounded(each.fit - best.fit + _TIE) for each in ranked}
    stranger = odds.pop(None, -CERTAIN)
    named = {name: best.seen.odds(name) for name in clause.names}
    named |= {name: value for name, value in odds.items() if name}
    # A capable model judges what someone is doing better than the embedder does.
    settled = not (clause.has_content and context.models.vlm.info.capable)
    return best, Focus(question, best.seen, named, stranger, settled=settled, answer=best.box)


def _shortlist(candidates: list[Candidate]) -> list[Candidate]:
    top, kept = max(each.fit for each in candidates), list[Candidate]()
    for each in sorted(candidates, key=lambda each: -each.fit):
        if each.fit > top - _WORTH_A_LOOK and sum(k.name == each.name for k in kept) < _FRAMES_EACH:
            kept.append(each)
    return kept


def _looked_at(context: Context, candidate: Candidate, caption: Vector) -> Candidate:
    crop = candidate.box.grown(MARGIN).crop(image_of(context, candidate.seen))
    likeness = float(vector_of(context, crop) @ caption)
    return candidate._replace(fit=candidate.fit + _CROP_WEIGHT * likeness)


def _fit_of_place(clause: Clause, box: Box, seen: Seen) -> float:
    others = [seen.found[name].box for name in clause.names if name in seen.found]
    apart = [math.dist(box.centre, other.centre) for other in others]
    stated = [fit_in_picture(clause.text, box), fit_among(clause.text, box, others)]
    return float(sum(filter(None, stated)) - _NEARNESS * np.mean(apart or [0.0]))
