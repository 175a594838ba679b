"""What each name means: the subjects that it was given to, followed for a few seconds."""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from pearl_agent.memory import Concept, ConceptView
from pearl_agent.memory.moment import Moment
from pearl_agent.perception.faces import face_likeness
from pearl_agent.perception.perceiver import SAME_BOX
from pearl_agent.perception.tracker import Tracker, are_nested
from pearl_agent.perception.tracks import MOST_FACES, MOST_VIEWS, Track, View, best_faces
from pearl_agent.recognition.identity import SAME_VIEW, Gallery, as_track, fits
from pearl_agent.recognition.lazy import cached_property
from pearl_agent.recognition.looks import Looks
from pearl_agent.types import Look, Subject

RECOGNISED = 0.1
"""A poorer match is too weak to build on."""
UNMISTAKABLE = 0.5
"""A look-alike seldom fits this well."""

_FOLLOWED = 8.0
"""Seconds, each way from a naming, over which the subject is followed to collect more views."""
_MOST_VIEWS = 16
_SAME_PICTURE = 0.8


class Trail(NamedTuple):
    """A subject, as it looked for a few seconds around one frame."""

    subject: Subject
    gallery: Gallery

    @property
    def track(self) -> Track:
        views = [View(features, 1) for features in self.gallery.views[:MOST_VIEWS]]
        return replace(
            as_track(self.subject), views=views, faces=[*self.gallery.faces[:MOST_FACES]]
        )


@dataclass(frozen=True)
class Galleries:
    looks: Looks

    @cached_property
    def by_name(self) -> dict[str, Gallery]:
        return {c.name: self._gallery(c) for c in self.looks.concepts if c.kind == "entity"}

    def before(self, stream: str, time: float) -> list[Gallery]:
        """Without what was said in a stream from a time on."""
        entities = (concept for concept in self.looks.concepts if concept.kind == "entity")
        return [self._gallery(concept, stream, time) for concept in entities]

    def less(self, concept: Concept, views: Collection[ConceptView]) -> Gallery:
        return self._gallery(
            replace(concept, views=(*(v for v in concept.views if v not in views),))
        )

    def trail(self, view: ConceptView) -> Trail | None:
        return Trail(subject, self._shown[view]) if (subject := view.subject) else None

    def trail_of(self, subject: Subject, time: float | None) -> Trail:
        """For a subject of this stream at a time, or of a photo at none."""
        if time is None:
            return Trail(subject, gathered([], 0, subject))
        stream = self.looks.moment.view.stream.name
        looks = self.looks.between(stream, time - _FOLLOWED, time + _FOLLOWED)
        return Trail(subject, gathered(looks, time, subject))

    def views_of(self, concept: Concept, trail: Trail) -> list[ConceptView]:
        """Those of a concept's views that show the subject of a trail, and not one like it.

        It takes more to leave a name with no view at all.
        """
        scores = fits([trail.track], [self._shown[view] for view in concept.views]).score[0]
        bar = _SAME_PICTURE if scores.min() >= UNMISTAKABLE else UNMISTAKABLE
        return [view for view, score in zip(concept.views, scores, strict=True) if score >= bar]

    def _gallery(self, concept: Concept, stream: str = "", time: float = math.inf) -> Gallery:
        """Namings and corrections in the order given, so that a later one overrules an earlier."""
        said = [v for v in concept.views + concept.rejected if v.stream != stream or v.time < time]
        parts = tuple(
            (self._shown[view], view in concept.rejected) for view in sorted(said, key=_order)
        )

        def add_up() -> Gallery:
            gallery = Gallery()
            for part, is_rejected in parts:
                gallery = gallery.without(part) if is_rejected else gallery.plus(part)
            return gallery

        return self.looks.impressions.galleries.keep(parts, add_up)

    @cached_property
    def _shown(self) -> dict[ConceptView, Gallery]:
        entities = (concept for concept in self.looks.concepts if concept.kind == "entity")
        return {view: self._followed(view) for c in entities for view in c.views + c.rejected}

    def _followed(self, view: ConceptView) -> Gallery:
        span = view.stream, view.start - _FOLLOWED, view.start + _FOLLOWED
        looks = self.looks if view.photo else self._reaching(view.stream, span[2])

        def follow() -> Gallery:
            if not (subject := view.subject or self._main_subject(view)):
                return Gallery()
            return gathered([] if view.photo else looks.between(*span), view.start, subject)

        key = view, not self.looks.eyes, view.photo or looks.key(*span)
        return self.looks.impressions.galleries.keep(key, follow)

    def _reaching(self, stream: str, time: float) -> Looks:
        """A name given in another stream is known whole, even where that footage is not."""
        view = self.looks.moment.view
        reach = {other.name: until for other, until in view.others.items()}
        is_seen = stream == view.stream.name or reach.get(stream, -1) >= time
        return self.looks if is_seen else self._whole

    @cached_property
    def _whole(self) -> Looks:
        return replace(self.looks, moment=Moment(self.looks.memory.everything()), eyes=None)

    def _main_subject(self, view: ConceptView) -> Subject | None:
        """A name given under the paper's method has a frame, but no subject yet."""
        if not (eyes := self.looks.eyes):
            return None
        return eyes.main_subject(self.looks.memory.view_frames(view)[-1].image, view.description)


def gathered(looks: Sequence[Look], time: float, subject: Subject) -> Gallery:
    """The gallery that comes free with naming `subject` at `time`.

    Its trail through the looks before and after gives more views, and whoever is seen beside it
    there is someone else. Pass only looks that the question may see.
    """
    looks = _with_naming(looks, time, subject)
    tracker, frames = Tracker(looks), {look.time: look.subjects for look in looks}
    trail = next(t for t in tracker.trails if any(s.subject is subject for s in t.sightings))
    doubles = (each for double in tracker.doubles_of(trail) for each in double.sightings)
    sightings = sorted(doubles, key=lambda each: abs(each.time - time))
    own = list(dict.fromkeys([subject, *(each.subject for each in sightings)]))
    beside = [
        other
        for when, found in sightings
        for other in frames[when]
        if other not in own and not are_nested(other.box, found.box)
    ]
    faces = best_faces([each.face for each in own if each.face])
    others = best_faces([each.face for each in dict.fromkeys(beside) if each.face])
    # To a model of human faces, all drawn ones look alike.
    if (face_likeness(faces, others) > 0).any():
        faces = others = []
    views, negatives = (
        [view.features for view in tracker.views(each, SAME_VIEW)[:_MOST_VIEWS]]
        for each in (own, beside)
    )
    return Gallery(views, negatives, faces, others)


def _with_naming(looks: Sequence[Look], time: float, subject: Subject) -> list[Look]:
    """With a look for the very frame that was named, which is seldom one of the samples."""
    earlier = [look for look in looks if look.time <= time]
    last = earlier[-1] if earlier else Look("", time, time, ())
    company = [each for each in last.subjects if each.box.overlap(subject.box) <= SAME_BOX]
    named = replace(last, time=time, subjects=(subject, *company * (last.time == time)))
    return [*(look for look in earlier if look.time < time), named, *looks[len(earlier) :]]


def _order(view: ConceptView) -> int:
    return view.id
