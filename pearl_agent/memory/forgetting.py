"""Taking a concept out of every table. `erasing` then takes it off the disk."""

import re
import unicodedata
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import NamedTuple

from pearl_agent.memory import concepts, conversation, looks, speech, streams, watches
from pearl_agent.memory.catalogue import Catalogue
from pearl_agent.memory.concepts import Lineage
from pearl_agent.memory.phrases import bare
from pearl_agent.memory.tracks import Tracks
from pearl_agent.names import fold

_REDACTED = "[…]"
_SPACED_LETTER = "[0-9A-Za-zÀ-ÖØ-öø-\u052f]"
"""Latin, Greek and Cyrillic. In other scripts a name may run into the words around it."""


@dataclass(frozen=True)
class Forgotten:
    """What went with a concept."""

    name: str
    views: int
    sightings: int
    exchanges: int
    namesakes: tuple[str, ...]
    """Other concepts and videos whose own names contain the name. They are kept."""
    utterances: int = 0


class Traces(NamedTuple):
    """What shows a concept but does not carry its name. Recognition finds these."""

    tracks: Collection[int]
    views: Collection[int]
    """A correction of another name holds a picture of whoever it really was."""


def find(catalogue: Catalogue, name: str) -> Lineage:
    """The concept that has this name, or else one that had it."""
    known, key = concepts.read(catalogue), fold(name)
    found = known.get(key) or next((each for each in known.values() if key in each.keys), None)
    if found is None:
        raise concepts.unknown_name(name, known)
    return found


def forget(catalogue: Catalogue, name: str, traces: Traces) -> Forgotten:
    target = find(catalogue, name)
    others = [each for each in concepts.read(catalogue).values() if each.name != target.name]
    names = _Names(target.keys - {fold(each.name) for each in others})
    _erase_events(catalogue, target, others, traces.views)
    namesakes = []
    for other in others:
        if names.occur_in(*other.keys):
            namesakes.append(other.name)
        else:
            _redact(catalogue, other, names)
    namesakes += [s.name for s in streams.read(catalogue) if names.occur_in(s.name, s.location)]
    spoken = [said for said in speech.select(catalogue) if names.are_spoken_in(said.text)]
    own = [event["id"] for event in target.events]
    watches.forget(catalogue, own, lambda *texts: any(map(names.are_spoken_in, texts)))
    return Forgotten(
        name=target.name,
        views=len(target.views),
        sightings=sum(_erase_track(catalogue, number) for number in traces.tracks),
        exchanges=_erase_exchanges(catalogue, names) + speech.drop(catalogue, spoken),
        namesakes=tuple(namesakes),
        utterances=len(spoken),
    )


class _Names:
    """Finds names in text as whole words, in any letter case."""

    def __init__(self, keys: Iterable[str]) -> None:
        longest_first = sorted(keys, key=len, reverse=True)
        self._pattern = re.compile("|".join(map(_whole_word, longest_first)), re.IGNORECASE)
        self._spoken = re.compile("|".join(_whole_word(bare(key) or key) for key in longest_first))

    def are_spoken_in(self, text: str) -> bool:
        """A transcript may spell a name without its accents or its hyphen."""
        return self.occur_in(text) or bool(self._spoken.search(bare(text)))

    def occur_in(self, *texts: str) -> bool:
        return any(self._pattern.search(fold(text)) for text in texts)

    def removed_from(self, text: str) -> str:
        if not self.occur_in(text):
            return text
        text = self._pattern.sub(_REDACTED, unicodedata.normalize("NFKC", text))
        # Some spellings, such as ß for ss, match only once the whole text is folded.
        return self._pattern.sub(_REDACTED, fold(text)) if self.occur_in(text) else text


def _whole_word(key: str) -> str:
    before = f"(?<!{_SPACED_LETTER})" if re.match(_SPACED_LETTER, key[0]) else ""
    # Possessives are often typed, and in some languages written, with no apostrophe.
    after = f"s?(?!{_SPACED_LETTER})" if re.match(_SPACED_LETTER, key[-1]) else ""
    return before + re.escape(key) + after


def _erase_events(
    catalogue: Catalogue, target: Lineage, others: list[Lineage], pictured: Collection[int]
) -> None:
    theirs = {event["id"] for each in others for event in each.events}
    for event in concepts.events(catalogue):
        # By name, to include any event that a rewind has left without a concept.
        named = {fold(event["name"]), fold(event["new_name"] or "")} & target.keys
        if event["id"] in pictured or (named and event["id"] not in theirs):
            catalogue.rows("DELETE FROM events WHERE id = :id", id=event["id"])


def _redact(catalogue: Catalogue, lineage: Lineage, names: _Names) -> None:
    for event in lineage.events:
        if names.occur_in(event["sentence"], event["description"]):
            catalogue.rows(
                "UPDATE events SET sentence = :sentence, description = :description,"
                " vector = CASE description WHEN :description THEN vector END WHERE id = :id",
                sentence=names.removed_from(event["sentence"]),
                description=names.removed_from(event["description"]),
                id=event["id"],
            )


def _erase_exchanges(catalogue: Catalogue, names: _Names) -> int:
    turns = conversation.select(catalogue).items()
    doomed = [id_ for id_, turn in turns if names.occur_in(turn.input, turn.answer, *turn.concepts)]
    for number in doomed:
        catalogue.rows("DELETE FROM exchanges WHERE id = :id", id=number)
    return len(doomed)


def _erase_track(catalogue: Catalogue, number: int) -> int:
    tracks = Tracks(catalogue).read([number]).values()
    catalogue.rows("DELETE FROM tracks WHERE id = :id", id=number)
    return sum(looks.edit(catalogue, track, lambda _: None) for track in tracks)
