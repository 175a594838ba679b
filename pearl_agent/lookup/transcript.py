"""Finding words among utterances: exactly, or by meaning."""

import logging
import math
import re
from bisect import bisect_right
from collections.abc import Callable, Collection, Sequence
from functools import cached_property
from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np

from pearl_agent.errors import InputError
from pearl_agent.memory import Memory, Said
from pearl_agent.memory.phrases import UNSPACED, bare, pattern_of
from pearl_agent.memory.records import Matrix
from pearl_agent.names import fold
from pearl_agent.result import Quote
from pearl_agent.toolkit import Models

log = logging.getLogger(__name__)

_PAUSE, _BREATH = 2.5, 1.2
"""Seconds of silence that a phrase can run across, and that a sentence is taken to."""
_LONGEST_SENTENCE = 4
"""Utterances, since some subtitles have no full stops at all."""
_CLOSE_ENOUGH, SURELY_MEANT = 0.22, 0.4
"""The scores from which a passage is offered as the closest, and from which it is acted on."""
_SHARED_WORDS = 0.2
"""What having all of the words adds to a cosine. The model knows little of names and figures."""
_STEM = 5
_CANDIDATES = 12
_BATCH = 256
_FINISHED = re.compile(r"(?<!\.\.)[.!?。！？؟।♪\])]\W*$")
_SENTENCE_END = re.compile(r"(?<=\w\w\w[.!?])\s+(?=\w)|(?<=[。！？])\s*(?=\w)")
_TERM = re.compile(rf"[{UNSPACED}]{{2}}|\d+|[^ {UNSPACED}]{{4,}}")
_LABEL = re.compile(r"(?:^|(?<=[-–.!?] ))[-–]? ?(?:([^\W\d][\w .'-]{0,30}):|\[([^\]]+)\]) ")


class Closest(NamedTuple):
    passage: range
    score: float


class Transcript:
    """Utterances in time order. A passage is a range of them."""

    def __init__(self, said: Sequence[Said], names: Collection[str] = ()) -> None:
        self.said = said
        self._names = {fold(name): name for name in names}

    def quote(self, passage: range) -> Quote:
        said = self.said[passage.start : passage.stop]
        text, end = " ".join(each.text for each in said), max(each.end for each in said)
        return Quote(said[0].stream, said[0].start, end, text, self._speaker(text))

    def with_words(self, phrase: str) -> list[range]:
        """A passage for each time that the words were said."""
        pattern = pattern_of(phrase)
        found = pattern.finditer(self._text) if pattern else ()
        return [range(self._at(m.start()), self._at(m.end() - 1) + 1) for m in found]

    def sentences(self) -> list[range]:
        """All of it, with utterances that share a sentence as one passage."""
        starts = [0]
        for at in range(len(self.said)):
            if not self._runs_on(at) or at + 1 - starts[-1] == _LONGEST_SENTENCE:
                starts.append(at + 1)
        return [range(*pair) for pair in pairwise(starts)]

    def sentence_of(self, passage: range) -> range:
        """With the utterances around it that its sentence runs through."""
        start, stop = passage.start, passage.stop
        while stop - start < _LONGEST_SENTENCE and start and self._runs_on(start - 1):
            start -= 1
        while stop - start < _LONGEST_SENTENCE and self._runs_on(stop - 1):
            stop += 1
        return range(start, stop)

    def closest(
        self, words: str, models: Models, memory: Memory, check: Callable[[], None] = lambda: None
    ) -> Closest | None:
        """The passage that is nearest in meaning, if any is near. `check` may raise to stop it."""
        if not self.said or not bare(words):
            return None
        try:
            asked = models.sentences.embed_sought(words)
        except InputError as error:
            log.warning("Speech was searched for the exact words only. %s", error)
            return None
        places, vectors = self._vectors(models, memory, check)
        shared = _SHARED_WORDS * self._shares(words)
        scores = vectors @ asked + shared[places]
        found = [
            Closest(self.sentence_of(range(places[row], places[row] + 1)), float(scores[row]))
            for row in np.argsort(-scores, kind="stable")[:_CANDIDATES]
        ]
        # Half a sentence means little, so one that runs through subtitles is also weighed whole.
        split = [*dict.fromkeys(passage for passage, _ in found if len(passage) > 1)]
        wholes = models.sentences.embed([self.quote(each).text for each in split]) if split else ()
        for passage, vector in zip(split, wholes, strict=True):
            found.append(Closest(passage, float(vector @ asked + shared[list(passage)].max())))
        best = max(found, key=lambda each: each.score)
        return best if best.score >= _CLOSE_ENOUGH else None

    @cached_property
    def _lines(self) -> list[str]:
        """Each ends in a space or, before a pause, in a line end that no phrase crosses."""
        ends = [" " if _adjoin(*pair, _PAUSE) else "\n" for pair in pairwise(self.said)]
        return [bare(s.text) + end for s, end in zip(self.said, [*ends, "\n"], strict=False)]

    @cached_property
    def _text(self) -> str:
        return "".join(self._lines)

    @cached_property
    def _offsets(self) -> list[int]:
        return list(accumulate(map(len, self._lines)))

    def _at(self, offset: int) -> int:
        return bisect_right(self._offsets, offset)

    def _runs_on(self, at: int) -> bool:
        pair = self.said[at : at + 2]
        if (
            len(pair) < 2
            or not _adjoin(pair[0], pair[1], _BREATH)
            or _FINISHED.search(pair[0].text)
        ):
            return False
        return pair[0].text[-1] in ",，、" or pair[1].text.lstrip(".… ")[:1].islower()

    def _speaker(self, text: str) -> str | None:
        """Subtitles name a speaker as "MIRA: ...", or "[Mira] ...". A dash brings in another."""
        labels = list(_LABEL.finditer(text))
        if len(labels) != 1 or labels[0].start() or re.search(r" [-–] ?\w", text):
            return None
        plain, bracketed = labels[0].groups("")
        return self._names.get(fold(plain or bracketed))

    def _shares(self, words: str) -> Matrix:
        """How much of the words each utterance has, the rare ones counting most."""
        shares, total = np.zeros(len(self.said), np.float32), 1e-9
        for term in {term[:_STEM] for term in _TERM.findall(bare(words))}:
            found = re.finditer(rf"{term}(?<![^ \n{UNSPACED}]{term})", self._text)
            having = list({self._at(match.start()) for match in found})
            total += (rarity := math.log(1 + len(self.said) / (1 + len(having))))
            shares[having] += rarity
        return shares / np.float32(total)

    def _vectors(
        self, models: Models, memory: Memory, check: Callable[[], None]
    ) -> tuple[list[int], Matrix]:
        """A row for each sentence, in time order, and which utterance it is of."""
        model, places = models.sentences, {said.id: at for at, said in enumerate(self.said)}
        owners, stored = memory.meanings(model.info.name, list(places))
        parts, done = [stored] if owners else [], set(owners)
        missing = [said for said in self.said if said.id not in done]
        for first in range(0, len(missing), _BATCH):
            check()
            batch = missing[first : first + _BATCH]
            sentences = [(s.id, text) for s in batch for text in _SENTENCE_END.split(s.text)]
            ids = [number for number, _ in sentences]
            parts.append(model.embed([text for _, text in sentences]))
            owners += ids
            if memory.writable:
                memory.add_meanings(model.info.name, ids, parts[-1])
        of_rows = np.array([places[number] for number in owners])
        order = np.argsort(of_rows, kind="stable")
        return of_rows[order].tolist(), np.concatenate(parts)[order]


def _adjoin(first: Said, second: Said, pause: float) -> bool:
    return first.stream == second.stream and second.start - first.end <= pause
