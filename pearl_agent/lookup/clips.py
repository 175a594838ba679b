"""Nearest clips to a text, counting those that the stream graph has not reached yet."""

from pearl_agent.lookup.sources import Sources
from pearl_agent.memory import Clip
from pearl_agent.memory.moment import Still
from pearl_agent.recognition.looks import ON_DEMAND


def nearest_clips(
    sources: Sources, query: str, count: int, span: tuple[float, float] | None = None
) -> list[tuple[Clip, float]]:
    """Past clips with their cosine to the query, best first."""
    if not count:
        return []
    view, vector = sources.moment.view, sources.embed(query)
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
            found[clip.id] = clip, float(sources.models.embedder.embed_clip(frames) @ vector)
    ranked = sorted(found.values(), key=lambda pair: (-pair[1], pair[0].start))
    return [pair for pair in ranked if sources.moment.is_past(pair[0])][:count]
