"""Scoring the options of a multiple-choice question against a result.

An option's score is a sum of log-likelihoods: of what it claims about who is there, of where it
puts them and, if it describes something, of how well that fits the picture.
"""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import combinations

import numpy as np
from scipy.special import log_softmax

from pearl_agent.lookup.places import fit_of
from pearl_agent.lookup.scenes import likelihood
from pearl_agent.query import Option
from pearl_agent.result import CERTAIN, Result

_PLACE_WEIGHT = 2.0
_STATED = 4.0
"""For an option whose numbers are those of the result."""
_PER_INVERSION = 3.0
_CLOSE = 1.0
"""Seconds by which a time or a length may be off."""


class Options:
    def __init__(self, result: Result, *, trusts_ranking: bool) -> None:
        """`trusts_ranking` leaves it to the embedder who does a thing, rather than to the model."""
        self._result, self._query = result, result.query
        self._looks_at_names = (
            result.query.asks == "who" and result.query.shows and not trusts_ranking
        )
        alike = Counter(map(_gist, self._query.options))
        self.descriptive = [
            option
            for option in self._query.options
            if self._takes_a_look(option) or (alike[_gist(option)] > 1 and not option.absent)
        ]
        """Those that their claims about who is there cannot tell apart."""

    def scores(self, looks: Sequence[Mapping[str, float]] = ()) -> dict[str, float]:
        """By their text. Each of `looks` decides only among the descriptive options."""
        scores = {option.text: self._fit_of_claim(option) for option in self._query.options}
        if self.descriptive:
            parts = [*looks, self._result.fits, self._places(), self._numbers(), self._orders()]
            total = sum(self._filled(part) for part in parts)
            # Options start out equally likely, however many assume that the subject is here.
            shares = log_softmax(total) + np.log(len(self.descriptive))
            for option, share in zip(self.descriptive, shares, strict=True):
                scores[option.text] += float(share)
        return scores

    def _filled(self, scores: Mapping[str, float]) -> np.ndarray:
        """An option that a source has nothing to say about gets the mean of the others."""
        neutral = float(np.mean([*scores.values()] or [0.0]))
        return np.array([scores.get(option.text, neutral) for option in self.descriptive])

    def _takes_a_look(self, option: Option) -> bool:
        if set(option.absent) & set(self._query.who):
            return False
        if self._looks_at_names:
            return True
        if option.verdict is not None:
            return bool(self._query.shows) or (option.describes and option.verdict)
        says_who = option.present or option.absent or option.nobody or option.everybody
        return option.describes or not (says_who or option.stranger)

    def _fit_of_claim(self, option: Option) -> float:
        query, result, subjects = self._query, self._result, set(self._query.who)
        present, absent = set(option.present), set(option.absent)
        candidates = set(query.offered) - subjects or set(filter(None, result.odds)) - subjects
        odds: list[float] = []
        if option.verdict is not None and not query.shows:
            holds = (
                result.holds
                if result.holds is not None
                else CERTAIN * (1 if result.value and not result.unmet else -1)
            )
            odds.append(holds if option.verdict else -holds)
            present -= subjects
        elif option.verdict is not False and not option.nobody:
            # "No" is right whether the subject is absent or is doing something else.
            present |= subjects - absent
        if option.everybody:
            present |= candidates
        # An option that lists who it is leaves out the rest.
        is_a_list = option.verdict is None and not absent and option not in self.descriptive
        if is_a_list or option.only or option.nobody:
            absent |= (candidates or subjects) - present
        odds += [*map(self._odds, present - absent), *(-self._odds(name) for name in absent)]
        if option.stranger:
            odds.append(self._odds(None))
        elif option.nobody and any(other.stranger for other in query.options):
            odds.append(-self._odds(None))
        return float(likelihood(odds).sum())

    def _odds(self, name: str | None) -> float:
        return self._result.odds.get(name, -CERTAIN)

    def _places(self) -> dict[str, float]:
        seen, subjects = self._result.frame, self._query.who
        if not seen or not subjects or subjects[0] not in seen.found:
            return {}
        subject, box = subjects[0], seen.found[subjects[0]].box
        everyone = [b.box for b in seen.beings if b.box.overlap(box) < 0.5]
        everyone += [other for name, other in seen.visible.items() if name != subject]
        fits = {}
        for option in self.descriptive:
            named = {*option.present, *subjects} & set(seen.found) - {subject}
            others = [seen.found[name].box for name in named] or everyone
            if (fit := fit_of(option.place, box, others)) is not None:
                fits[option.text] = _PLACE_WEIGHT * fit
        return fits

    def _numbers(self) -> dict[str, float]:
        result, asks = self._result, self._query.asks
        if asks == "when":
            times = [result.frame.time] if self._query.shows and result.frame else []
            found, slack = times or [t for hit in result.hits for t in (hit.start, hit.end)], _CLOSE
        elif asks in {"how_long", "gap", "how_often", "how_many"} and not self._query.shows:
            found, slack = [result.value or 0], _CLOSE * (asks in {"how_long", "gap"})
        else:
            return {}
        return {
            option.text: _STATED
            * bool(option.numbers)
            * all(any(abs(n - f) <= slack for f in found) for n in option.numbers)
            for option in self.descriptive
        }

    def _orders(self) -> dict[str, float]:
        if self._query.asks != "rank" or self._query.nth:
            return {}
        rank = {name: place for place, name in enumerate(self._result.measures)}
        return {
            option.text: -_PER_INVERSION
            * sum(
                a > b for a, b in combinations([rank.get(n, math.inf) for n in option.present], 2)
            )
            for option in self.descriptive
        }


def _gist(option: Option) -> Option:
    return option.but(text="", present=sorted(set(option.present)), place=(), numbers=())
