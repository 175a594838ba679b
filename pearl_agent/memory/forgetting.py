"""Taking a concept out of every table. `erasing` then takes it off the disk."""

import json
import re
import unicodedata
from collections.abc import Collection, Iterable
from contextlib import suppress
from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple

from pearl_agent.errors import InputError
from pearl_agent.memory import changes, concepts, conversation, looks, speech, streams, watches
from pearl_agent.memory.catalogue import Catalogue
from pearl_agent.memory.concepts import Lineage
from pearl_agent.memory.phrases import bare
from pearl_agent.memory.tracks import Tracks
from pearl_agent.names import fold
from pearl_agent.perception.tracks import joined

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
    spared: tuple[str, ...] = ()
    """Other names of the one that it was given to. Their sightings are kept."""
    visits: int = 0
    """The stays that the sightings add up to."""
    watches: int = 0
    notices: int = 0


class Traces(NamedTuple):
    """What shows a concept but does not carry its name. Recognition finds these."""

    tracks: Collection[int] = ()
    views: Collection[int] = ()
    """A correction of another name holds a picture of whoever it really was."""
    spared: tuple[str, ...] = ()


NO_TRACES = Traces()


class _Rehearsed(Exception):
    """Rolls the transaction back."""


def find(catalogue: Catalogue, name: str) -> Lineage:
    """The concept that has this name, or else the one that was renamed from it."""
    roll, key = concepts.Roll(concepts.events(catalogue)), fold(name)
    renamed = (each for each in roll.lineages.values() if key in each.was)
    if (found := roll.lineages.get(key) or next(renamed, None)) is None:
        raise concepts.unknown_name(name, roll.known)
    if key in found.absorbed:
        raise InputError(
            f"{found.was[key]} was merged into {found.name}. Forget {found.name} to erase both, "
            "or undo the merge first."
        )
    return found


def rehearse(catalogue: Catalogue, name: str, traces: Traces) -> Forgotten:
    """Counting by erasing, and keeping none of it, cannot differ from the real thing."""
    with suppress(_Rehearsed), catalogue.transaction():
        forgotten = forget(catalogue, name, traces)
        raise _Rehearsed
    return forgotten


def forget(catalogue: Catalogue, name: str, traces: Traces) -> Forgotten:
    target, every = find(catalogue, name), concepts.Roll(concepts.events(catalogue)).lineages
    others = [each for each in every.values() if each.name != target.name]
    changes.make_final(catalogue)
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
    visits = _visits(catalogue, traces.tracks)
    before = _watches_and_notices(catalogue)
    watches.forget(catalogue, own, lambda *texts: any(map(names.are_spoken_in, texts)))
    return Forgotten(
        name=target.name,
        views=len(target.views),
        sightings=sum(_erase_track(catalogue, number) for number in traces.tracks),
        exchanges=_erase_exchanges(catalogue, names) + speech.drop(catalogue, spoken),
        namesakes=tuple(namesakes),
        utterances=len(spoken),
        visits=visits,
        spared=traces.spared,
        **{key: before[key] - left for key, left in _watches_and_notices(catalogue).items()},
    )


def _watches_and_notices(catalogue: Catalogue) -> dict[str, int]:
    return {
        "watches": catalogue.value("SELECT count(*) FROM watches WHERE NOT cancelled"),
        "notices": catalogue.value("SELECT count(*) FROM notices"),
    }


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
    every = concepts.events(catalogue)
    # The views that such a correction took off show the same subject.
    withdrawn = (json.loads(event["withdraws"]) for event in every if event["id"] in pictured)
    pictured = {*pictured}.union(*withdrawn)
    for event in every:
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


def _visits(catalogue: Catalogue, ids: Collection[int]) -> int:
    rows = catalogue.tuples(
        "SELECT stream, start, end FROM tracks WHERE id IN (SELECT value FROM json_each(:ids))"
        " ORDER BY stream, start",
        ids=json.dumps(list(ids)),
    )
    return sum(len(joined(row[1:] for row in own)) for _, own in groupby(rows, lambda row: row[0]))


def _erase_track(catalogue: Catalogue, number: int) -> int:
    tracks = Tracks(catalogue).read([number]).values()
    catalogue.rows("DELETE FROM tracks WHERE id = :id", id=number)
    return sum(looks.edit(catalogue, track, lambda _: None) for track in tracks)
