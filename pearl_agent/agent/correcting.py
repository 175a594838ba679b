"""Recording that a subject does not have a name, which takes its pictures off that name."""

from typing import NamedTuple

from pearl_agent.agent.context import Context
from pearl_agent.memory import Concept, ConceptView
from pearl_agent.memory.moment import Still
from pearl_agent.names import fold
from pearl_agent.recognition.galleries import Galleries
from pearl_agent.types import Evidence, Subject
from pearl_agent.video.pictures import encode_jpeg


class Pictured(NamedTuple):
    still: Still
    subject: Subject
    time: float | None
    """In this stream. None for a photo."""

    @classmethod
    def now(cls, context: Context, subject: Subject) -> "Pictured":
        still = context.moment.current[-1]
        return cls(still, subject, min(still.time, context.time))

    def evidence(self, context: Context) -> tuple[Evidence, ...]:
        if self.time is None:
            return ()
        is_now = self.still is context.moment.current[-1]
        return (context.evidence(self.time, context.time if is_now else self.time),)


def pictured_in(context: Context, view: ConceptView) -> Pictured | None:
    frames = context.memory.view_frames(view)
    if not frames or not view.subject:
        return None
    is_here = not view.photo and view.stream == context.view.stream.name
    still = Still(frames[-1].time, encode_jpeg(frames[-1].image))
    return Pictured(still, view.subject, view.start if is_here else None)


def deny(context: Context, concept: Concept, shown: Pictured) -> str:
    """Returns what has to be said about the name's pictures, if anything."""
    galleries = Galleries(context.sight.looks)
    wrong = galleries.views_of(concept, galleries.trail_of(shown.subject, shown.time))
    context.memory.reject(
        context.view.stream,
        context.time,
        concept.name,
        frames=[shown.still],
        box=shown.subject.box,
        features=shown.subject.features,
        face=shown.subject.face,
        start=shown.time,
        photo=shown.time is None,
        withdraws=[view.id for view in wrong],
        change=context.request.id,
    )
    if fold(concept.name) not in map(fold, context.names()):
        return f" That was all I had of {concept.name}, so name {concept.name} again when you can."
    return f" I took that picture off {concept.name}." if wrong else ""
