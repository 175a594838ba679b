"""Nearest clips to a text, counting those that the stream graph has not reached yet."""

from pearl_agent.agent.context import Context
from pearl_agent.english.names import replace_names
from pearl_agent.english.periods import find_period
from pearl_agent.memory import Clip
from pearl_agent.memory.moment import Still
from pearl_agent.recognition.looks import ON_DEMAND
from pearl_agent.types import Evidence
from pearl_agent.video.times import gaps_between


def nearest_clips(
    context: Context, query: str, count: int, span: tuple[float, float] | None = None
) -> list[tuple[Clip, float]]:
    """Past clips with their cosine to the query, best first."""
    if not count:
        return []
    view, vector = context.view, context.embed(query)
    start, end = span or (None, None)
    # Listed first: one embedded meanwhile is then found twice rather than never.
    waiting = view.pending(ON_DEMAND)
    found = {
        clip.id: (clip, score)
        for clip, score in view.search(vector, count + 1, start=start, end=end)
    }
    for clip in waiting:
        is_within = not span or (
            clip.stream == view.stream.name and clip.start < span[1] and clip.end > span[0]
        )
        if clip.id not in found and is_within:
            frames = [Still(*pair).frame() for pair in view.frames(clip)]
            found[clip.id] = clip, float(context.models.embedder.embed_clip(frames) @ vector)
    ranked = sorted(found.values(), key=lambda pair: (-pair[1], pair[0].start))
    return [pair for pair in ranked if context.moment.is_past(pair[0])][:count]


def find_by_description(context: Context, text: str) -> list[Evidence]:
    """The paper's search, with each name plainly replaced by its description."""
    period, text = find_period(text)
    described = {concept.name: concept.description for concept in context.concepts_in(text)}
    query = replace_names(text, described, described.__getitem__)
    span = context.span(period.text) if period else None
    return [
        clip.evidence for clip, _ in nearest_clips(context, query, context.settings.top_k, span)
    ]


def not_yet_covered(context: Context) -> str:
    """A sentence on what lies before now but could not be searched, if anything does."""
    view, moment = context.view, context.moment
    waiting = (view.unperceived if context.settings.method == "grounded" else view.pending)(1000)
    spans = [
        (clip.start, clip.end) for clip in waiting[ON_DEMAND:] if clip.stream == view.stream.name
    ]
    if view.stream.epoch is None:
        covered = [span for span in context.memory.covered(view.stream) if span[0] < view.time]
        spans += gaps_between([*covered, (moment.current[0].time, view.time)])
    if not spans:
        return ""
    missing = moment.when(min(start for start, _ in spans), max(end for _, end in spans))
    return f"(Not all of {missing} is indexed yet.)"
