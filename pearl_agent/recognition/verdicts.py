"""Which track gets which name, when names compete for tracks and nobody is in two places."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pearl_agent.memory.tracks import Stay
from pearl_agent.recognition.identity import FAINT, Fits, cautiously
from pearl_agent.result import CERTAIN, UNNAMED, UNSURE, bounded

_ODDS_PER_SCORE = 15.0
_CANDIDATES = 3

Candidates = list[tuple[float, str, bool]]
"""The names that fit a track best, each with its score and whether that is blind to colour."""


class Verdict(NamedTuple):
    stay: Stay
    name: str | None
    """The likeliest that is not someone else's, however poor."""
    odds: float
    unnamed: float | None
    """The log odds that it is a stranger. None if it is nobody in its own right."""

    @property
    def stranger(self) -> int | None:
        return self.stay.stranger if (self.unnamed or 0) >= UNSURE else None


def candidates_of(found: Fits, names: Sequence[str]) -> list[Candidates]:
    """For each track, best first."""
    best = np.argsort(-found.score, axis=1, kind="stable")[:, :_CANDIDATES]
    scores = np.take_along_axis(found.score, best, axis=1)
    blind = np.take_along_axis(found.is_blind, best, axis=1)
    rows, ranks = np.nonzero(scores > FAINT)
    listed: list[Candidates] = [[] for _ in range(len(best))]
    columns = (each[rows, ranks].tolist() for each in (scores, best, blind))
    for row, score, column, is_blind in zip(rows.tolist(), *columns, strict=True):
        listed[row].append((score, names[column], is_blind))
    return listed


def verdicts_on(stays: Sequence[Stay], candidates: Sequence[Candidates]) -> list[Verdict]:
    """For the tracks of one block. A picture of someone gets none."""
    named = _paired_off(stays, candidates)
    beings = {stay.place for stay in stays if stay.kind in {"being", "glimpse"}}
    # A head that is recognised speaks for its body, and the other way round.
    surest: dict[int | None, float] = {}
    for stay in stays:
        for place in (stay.place, stay.part_of) if stay.place in named else ():
            surest[place] = max(surest.get(place, -CERTAIN), named[stay.place][1])
    surest.pop(None, None)
    verdicts = []
    for stay in stays:
        name, odds = named.get(stay.place, (None, -CERTAIN))
        if stay.part_of in named and named[stay.part_of][0] == name:  # It was found twice.
            odds = max(odds, named[stay.part_of][1])
        unnamed = None
        if stay.place in beings and stay.part_of not in beings:
            known = max(surest.get(stay.place, -CERTAIN), surest.get(stay.part_of, -CERTAIN))
            unnamed = min(UNNAMED if stay.kind == "being" else UNSURE / 2, -known)
        if name or unnamed is not None:
            verdicts.append(Verdict(stay, name, odds, unnamed))
    return verdicts


def _paired_off(
    stays: Sequence[Stay], candidates: Sequence[Candidates]
) -> dict[int, tuple[str, float]]:
    """Names and their odds by place. The surest pair goes first."""
    pairs = [(*each, at) for at, listed in enumerate(candidates) for each in listed]
    named: dict[int, tuple[str, float]] = {}
    bearers: dict[str, list[Stay]] = {}
    for score, name, is_blind, at in sorted(pairs, key=lambda pair: -pair[0]):
        stay, others = stays[at], bearers.setdefault(name, [])
        if stay.place in named or stay.kind == "picture" or _is_elsewhere(stay, others):
            continue
        if is_blind:
            rival = max((other[0] for other in candidates[at] if other[1] != name), default=-1)
            score = cautiously(score, rival)
        named[stay.place] = name, bounded(_ODDS_PER_SCORE * score)
        others.append(stay)
    return named


def _is_elsewhere(stay: Stay, bearers: Sequence[Stay]) -> bool:
    return any(str(other.place) in stay.apart_from.split() for other in bearers)
