"""Those who have been seen but not named, each under a number."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple

from pearl_agent.memory.moment import Still
from pearl_agent.memory.tracks import Stay
from pearl_agent.names import stranger_called
from pearl_agent.perception.tracks import Track, joined
from pearl_agent.recognition.identity import Gallery, as_track, fits
from pearl_agent.recognition.sight import Reading, Sight
from pearl_agent.types import Evidence, Image, Subject

_LATEST = 32
"""The tracks that a stranger's pictures are chosen from."""
_MOST_PICTURES = 8
_PLAIN_MATCH = 0.2


class Picture(NamedTuple):
    stream: str
    still: Still
    subject: Subject


@dataclass(frozen=True)
class Stranger:
    sight: Sight
    number: int
    stays: list[tuple[Reading, Stay]]
    """In time order."""

    @property
    def name(self) -> str:
        return stranger_called(self.number)

    @property
    def last_seen(self) -> tuple[float, float]:
        """A key to sort by."""
        reading, stay = self.stays[-1]
        return self.sight.looks.moment.view.order_of(reading.stream, stay.last)

    @property
    def visits(self) -> list[Evidence]:
        visits = []
        for stream, own in groupby(self.stays, lambda each: each[0].stream.name):
            now = self.sight.looks.view_of(stream).time
            spans = joined((stay.start, min(stay.end, now)) for _, stay in own)
            visits += [Evidence(stream, *span) for span in spans]
        return visits

    def pictures(self) -> Iterator[Picture]:
        """The best first; then more, until every track would be recognised from them."""
        found = (self.sight.tracks_of(reading, [stay]) for reading, stay in self.stays[-_LATEST:])
        tracks = sorted((track for (track,) in found if track), key=_merit, reverse=True)
        gallery, shown = Gallery(), 0
        for track in tracks:
            is_new = fits([track], [gallery]).score[0, 0] < _PLAIN_MATCH
            if is_new and shown < _MOST_PICTURES and (picture := self._picture(track)):
                gallery, shown = gallery.plus(Gallery.of(as_track(picture.subject))), shown + 1
                yield picture

    def portrait(self) -> Image | None:
        """The best of `pictures`, cut out."""
        best = next(self.pictures(), None)
        return best.subject.box.grown(0.1).crop(best.still.frame().image) if best else None

    def _picture(self, track: Track) -> Picture | None:
        looks, (time, box, _) = self.sight.looks, track.best
        there = [s for look in looks.between(track.stream, time, time) for s in look.subjects]
        if not there or not (still := looks.still(track.stream, time)):
            return None
        return Picture(track.stream, still, max(there, key=lambda s: s.box.overlap(box)))


def strangers(sight: Sight) -> dict[int, Stranger]:
    """By their numbers, in the order in which they were first seen."""
    view, stays = sight.looks.moment.view, defaultdict(list)
    numbers = set(sight.looks.memory.tracks.of_strangers().values())
    for reading in sight.readings([*map(stranger_called, numbers)], None):
        for verdict in (verdict for each in reading.verdicts.values() for verdict in each):
            if verdict.stranger:
                stays[verdict.stranger].append((reading, verdict.stay))
    for own in stays.values():
        own.sort(key=lambda each: view.order_of(each[0].stream, each[1].start))
    return {number: Stranger(sight, number, stays[number]) for number in sorted(stays)}


def _merit(track: Track) -> tuple[float, float]:
    faces = [face.quality for face in track.own_faces]
    return max(faces, default=0), sum(view.weight for view in track.views)
