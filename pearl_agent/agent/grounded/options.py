"""Matching the options of a multiple-choice question with what the tools found.

An option's score is a sum of log-likelihoods: of what it claims about who is there, of where it
puts them and, if it describes something, of how well that fits the picture.
"""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
from scipy.special import log_softmax

from pearl_agent.agent.context import Context
from pearl_agent.agent.grounded.focus import Focus, likelihood
from pearl_agent.english import words
from pearl_agent.english.claims import Claim, read_claim
from pearl_agent.english.names import names_in
from pearl_agent.english.places import fit_among, fit_in_picture
from pearl_agent.recognition.seen import CERTAIN

_PLACE_WEIGHT = 2.0
_PLACED_BY_A_THING = re.compile(
    r"\b(?:of|to|beside|near|above|below|between) (?:an?|the) (?!other|camera)", re.I
)
_STATED = 4.0
"""For an option whose numbers are those of the tool's answer."""


class Options:
    def __init__(self, context: Context, focus: Focus, finding: str) -> None:
        self._focus, self._finding = focus, finding
        self._subjects = focus.question.main.names
        known = context.names()
        self._claims = {o: read_claim(o, known, self._subjects) for o in context.request.options}
        self._offered = {n for claim in self._claims.values() for n in claim.present + claim.absent}
        alike = Counter(map(_gist, self._claims.values()))
        self.descriptive = [
            option
            for option, claim in self._claims.items()
            if self._takes_a_look(claim) or (alike[_gist(claim)] > 1 and not claim.absent)
        ]
        """Those that only a look at the picture can tell apart."""

    def scores(self, looks: Sequence[Mapping[str, float]] = ()) -> dict[str, float]:
        """Each of `looks` scores the descriptive options, and decides only among those."""
        scores = {option: self._fit_of_claim(option) for option in self._claims}
        if self.descriptive:
            parts = [*looks, self._focus.fits, self._places(), self._numbers(), self._verdicts()]
            total = sum(self._filled(part) for part in parts)
            # Options start out equally likely, however many assume that the subject is here.
            shares = log_softmax(total) + np.log(len(self.descriptive))
            for option, share in zip(self.descriptive, shares, strict=True):
                scores[option] += float(share)
        return scores

    def _filled(self, scores: Mapping[str, float]) -> np.ndarray:
        """An option that a source has nothing to say about gets the mean of the others."""
        neutral = float(np.mean([*scores.values()] or [0.0]))
        return np.array([scores.get(option, neutral) for option in self.descriptive])

    def _takes_a_look(self, claim: Claim) -> bool:
        question = self._focus.question
        if set(claim.absent) & set(self._subjects):
            return False
        if question.main.has_content and not self._focus.settled and question.asks == "who":
            return True
        if claim.verdict is not None:
            return question.main.has_content or (claim.has_content and claim.verdict)
        says_who = (
            claim.present or claim.absent or claim.nobody or claim.everybody or claim.stranger
        )
        return claim.has_content or not says_who

    def _fit_of_claim(self, option: str) -> float:
        claim, focus, subjects = self._claims[option], self._focus, set(self._subjects)
        present, absent = set(claim.present), set(claim.absent)
        candidates = self._offered - subjects or set(focus.odds) - subjects
        is_denial = claim.verdict is not None and claim.verdict == focus.question.of_absence
        odds: list[float] = []
        if is_denial and focus.question.main.has_content:
            pass  # "No" is right whether the subject is absent or is doing something else.
        elif is_denial:
            odds += [-min(map(self._odds, subjects), default=self._anyone())]
        elif claim.verdict is not None and not subjects:
            odds += [] if focus.question.main.has_content else [self._anyone()]
        elif not claim.nobody:
            present |= subjects - absent
        if claim.everybody:
            present |= candidates
        # An option that lists who it is leaves out the rest.
        is_a_list = claim.verdict is None and not absent and option not in self.descriptive
        if is_a_list or claim.only or claim.nobody:
            absent |= (candidates or subjects) - present
        odds += [*map(self._odds, present - absent), *(-self._odds(name) for name in absent)]
        if claim.stranger:
            odds.append(focus.stranger)
        elif claim.nobody and any(other.stranger for other in self._claims.values()):
            odds.append(-focus.stranger)
        return float(likelihood(odds).sum())

    def _odds(self, name: str) -> float:
        return self._focus.odds.get(name, -CERTAIN)

    def _anyone(self) -> float:
        return max([self._focus.stranger, *self._focus.odds.values()])

    def _places(self) -> dict[str, float]:
        seen = self._focus.seen
        if not seen or not self._subjects or self._subjects[0] not in seen.found:
            return {}
        subject, box = self._subjects[0], seen.found[self._subjects[0]].box
        everyone = [b.box for b in seen.beings if b.box.overlap(box) < 0.5]
        everyone += [other for name, other in seen.visible.items() if name != subject]
        fits = {}
        for option in self.descriptive:
            named = set(names_in(option, seen.found)) | set(self._subjects[1:]) & set(seen.found)
            others = [seen.found[name].box for name in named - {subject}]
            # "Beside the door" says nothing about the other subjects.
            others = others or ([] if _PLACED_BY_A_THING.search(option) else everyone)
            stated = [fit_in_picture(option, box), fit_among(option, box, others)]
            if known := [fit for fit in stated if fit is not None]:
                fits[option] = _PLACE_WEIGHT * sum(known)
        return fits

    def _verdicts(self) -> dict[str, float]:
        verdicts = {option: self._claims[option].verdict for option in self.descriptive}
        holds = self._focus.holds or 0.0
        return {
            o: holds if verdict else -holds
            for o, verdict in verdicts.items()
            if verdict is not None
        }

    def _numbers(self) -> dict[str, float]:
        if self._focus.question.asks not in {"when", "how long", "how often"}:
            return {}
        found = _numbers_in(self._finding)
        said = {option: _numbers_in(option) for option in self.descriptive}
        return {option: _STATED * (set() < numbers <= found) for option, numbers in said.items()}


def _gist(claim: Claim) -> object:
    return replace(claim, present=tuple(sorted(set(claim.present))))


def _numbers_in(text: str) -> set[str]:
    spelt = {"once": 1, "twice": 2} | {
        w: n for w, n in words.NUMBERS.items() if w not in words.ARTICLES
    }
    said = {str(spelt[word]) for word in words.words_of(text) if word in spelt}
    return said | set(re.findall(r"\d+(?::\d+)*", text))
