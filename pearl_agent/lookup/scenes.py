"""Whether a scene holds in one frame. Questions and watches both come down to this."""

from collections.abc import Collection, Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pearl_agent.lookup.places import fit_of
from pearl_agent.query import ANY_MOVE, Scene, candidates
from pearl_agent.recognition.moves import Deed
from pearl_agent.result import CERTAIN, UNSURE, Seen, bounded

Weights = NDArray[np.float64]
"""Log-likelihoods, so that independent evidence adds up."""

_NEAR_ENOUGH = 0.75
"""A place with a log-likelihood above minus this is where the subject is."""


class Heads(NamedTuple):
    """How many are in a frame, without and with the doubtful."""

    least: int
    most: int


def likelihood(odds: ArrayLike) -> Weights:
    """Log odds as a log-probability."""
    return -np.logaddexp(0, -np.asarray(odds, np.float64))


def odds_of(scene: Scene, seen: Seen) -> float:
    """Log odds of all but the scene's `move` and `shows`."""
    terms = [*map(seen.odds, scene.who), *(-seen.odds(name) for name in scene.without)]
    if min(terms, default=CERTAIN) <= -CERTAIN:
        return -CERTAIN
    others = {name: seen.odds(name) for name in seen.found if name not in scene.who}
    strangers = sorted(being.odds - UNSURE + 1e-9 for being in seen.beings)
    if scene.needs_anyone:
        counted = [others[name] for name in candidates(scene, others) if name]
        counted += strangers[-1:] if None in candidates(scene, ()) else []
        terms.append(max(counted, default=-CERTAIN))
    if scene.alone or scene.nobody:
        company = sorted([*others.values(), *strangers])
        terms += [-odds for odds in company[: -1 if scene.needs_anyone else None]]
    if scene.place and min(terms, default=CERTAIN) > 0:
        terms.append(_placed(scene, seen))
    return min(terms, default=CERTAIN)


def heads_of(scene: Scene, seen: Seen) -> Heads:
    """The count of those who can be the scene's "anyone"."""
    allowed = candidates(scene, seen.found)
    named = [seen.odds(name) for name in allowed if name]
    unnamed = [being.odds for being in seen.beings if None in allowed]
    least = sum(odds > 0 for odds in named) + sum(odds >= UNSURE for odds in unnamed)
    return Heads(least, sum(odds > -UNSURE for odds in named + unnamed))


def about(scene: Scene, name: str | None) -> Scene:
    """The scene with one candidate in the place of "anyone"."""
    fields = {field: getattr(scene, field) for field in Scene.model_fields}
    narrowed = {"who": (name, *scene.who), "strangers": None} if name else {"strangers": True}
    return Scene(**fields | narrowed | {"among": (), "besides": ()})


def deeds_of(scene: Scene, deeds: Iterable[Deed], names: Collection[str]) -> list[Deed]:
    """Those that are the scene's move, made by whom it says."""
    performers = scene.who or candidates(scene, names)
    return [
        d for d in deeds if d.odds > 0 and scene.move in {d.move, ANY_MOVE} and d.by in performers
    ]


def _placed(scene: Scene, seen: Seen) -> float:
    boxes = [seen.found[name].box for name in scene.who]
    everyone = [*seen.visible.values(), *seen.strangers]
    subjects = (
        [box for box in everyone if box not in boxes] if scene.needs_anyone else [boxes.pop(0)]
    )
    fits = (
        fit_of(scene.place, box, boxes or [other for other in everyone if other != box])
        for box in (seen.strangers if scene.strangers else subjects)
    )
    return max(
        (bounded(4 * (fit + _NEAR_ENOUGH)) for fit in fits if fit is not None), default=-CERTAIN
    )
