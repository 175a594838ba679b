"""Working out the tracks of a block from its looks, and from the tracks that came before it."""

import math
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, count
from typing import NamedTuple

from pearl_agent.memory import ConceptView, Stream
from pearl_agent.memory.tracks import Stay
from pearl_agent.perception.perceiver import SAME_BOX
from pearl_agent.perception.tracker import OCCLUSION, Tracker
from pearl_agent.perception.tracks import BLOCK, Span, Track, block_of, stretches_of
from pearl_agent.recognition.acquaintance import carried_on, lend_faces, number_strangers
from pearl_agent.recognition.galleries import Galleries
from pearl_agent.recognition.looks import Looks

_LENDERS = 32
"""The latest tracks with a face, whose clothes someone seen from behind is compared with."""
_STRANGERS = 400
"""The latest tracks, two at most of each stranger, that a newcomer is compared with."""


class Place(NamedTuple):
    stream: Stream
    number: int

    @property
    def span(self) -> Span:
        """Both ends lie in it."""
        return self.number * BLOCK, math.nextafter((self.number + 1) * BLOCK, 0)


class Block(NamedTuple):
    tracks: list[Track]
    watched: list[Span]


@dataclass(frozen=True)
class Blocks:
    looks: Looks
    galleries: Galleries

    def unsettled(self) -> list[Place]:
        """In time order, those whose stored tracks are missing, stale, or know of a later time."""
        view = self.looks.moment.view
        reach = {**view.others, view.stream: view.time}
        by_id, by_name = {s.id: s for s in reach}, {s.name: s for s in reach}
        places = {
            *(Place(by_id[s], n) for s, n in self.looks.memory.tracks.untracked() if s in by_id),
            *(Place(s, block_of(until)) for s, until in reach.items() if until < math.inf),
            *(
                Place(by_name[name], block_of(still.time))
                for name, stills in self.looks.unstored
                for still in stills
            ),
        }
        begun = (place for place in places if place.span[0] <= reach[place.stream])
        return sorted(begun, key=lambda place: view.order_of(place.stream, place.span[0]))

    def worked_out(self, places: Sequence[Place]) -> dict[Place, Block]:
        """Each learns from the stored ones before it, and from those before it here."""
        blocks: dict[Place, Block] = {}
        key: Hashable = self.looks.memory.tracks.newest()
        for place in places:
            stream, (start, end) = place.stream.name, place.span
            known = [gallery.digest for gallery in self.galleries.before(stream, start)]
            key = hash((key, place, self.looks.key(stream, start - OCCLUSION, end), *known))
            blocks[place] = self.looks.impressions.blocks.keep(
                key,
                lambda place=place: self.track(place, blocks),  # type: ignore[misc]
            )
        return blocks

    def track(self, place: Place, unstored: dict[Place, Block]) -> Block:
        stream, (start, end) = place.stream.name, place.span
        looks = self.looks.between(stream, start - OCCLUSION, end)
        watched = stretches_of([look.time for look in looks if look.time >= start])
        if not any(look.subjects for look in looks):
            return Block([], watched)
        previous, earlier = self._stored_before(place)
        if before := unstored.get(Place(place.stream, place.number - 1)):
            previous = before.tracks
        fresh = [track for block in unstored.values() for track in block.tracks]
        earlier = [*earlier, *[t for t in fresh if t.stranger or t.own_faces][-_STRANGERS:]]

        tracks = carried_on(Tracker(looks), start, previous)
        view, namings = self.looks.view_of(stream), self.looks.namings(stream, start, end)
        for track in tracks:
            track.recorded = view.recorded(track.path[-1].time)
            track.is_alive |= any(_points_at(naming, track) for naming in namings)
        lend_faces(tracks, earlier)
        # Naming someone must not change the numbers of those who came after them.
        known = self.galleries.before(stream, start)
        self._keep_numbers(place, tracks)
        fresh_numbers = self._numbers(place, [*earlier, *previous, *tracks])
        number_strangers(tracks, earlier, known, fresh_numbers)
        return Block(tracks, watched)

    def _stored_before(self, place: Place) -> tuple[list[Track], list[Track]]:
        """The tracks of the block before, and those of any earlier one that are worth comparing."""
        memory, stored = self.looks.memory, self.looks.memory.tracks

        def read() -> tuple[list[Track], list[Track]]:
            scope = memory.view(place.stream, math.nextafter(place.span[0], -1)).scope()
            stays = stored.stays(place.stream, place.number - 1, place.number - 1)
            ids = {*stored.latest_faces(scope, _LENDERS), *stored.last_met(scope, _STRANGERS)}
            return [*stored.read(stay.id for stay in stays).values()], [*stored.read(ids).values()]

        return self.looks.impressions.acquaintances.keep((place, stored.newest()), read)

    def _keep_numbers(self, place: Place, tracks: Sequence[Track]) -> None:
        """A track that is worked out again keeps its number, whatever has been named since."""
        stays = self.looks.memory.tracks.stays(place.stream, place.number, place.number)
        had = {(stay.start, stay.last, stay.corners): stay.stranger for stay in stays}
        for track in tracks:
            stay = Stay.of(track, 0)
            track.stranger = track.stranger or had.get((stay.start, stay.last, stay.corners))

    def _numbers(self, place: Place, earlier: Sequence[Track]) -> Iterator[int]:
        """For new strangers: first those that they had when the block was last stored."""
        stored, taken = self.looks.memory.tracks, {track.stranger or 0 for track in earlier}
        had = {
            stay.stranger or 0 for stay in stored.stays(place.stream, place.number, place.number)
        }
        return chain(sorted(had - taken - {0}), count(max([stored.strangers_so_far(), *taken]) + 1))


def _points_at(naming: ConceptView, track: Track) -> bool:
    return any(
        0 <= naming.start - step.time < 1 and naming.box and naming.box.overlap(step.box) > SAME_BOX
        for step in track.path
    )
