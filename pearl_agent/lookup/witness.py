"""Putting a claim to the pictures: is what a query `shows` really there?"""

from collections.abc import Sequence
from dataclasses import replace

from pearl_agent.lookup.portraits import SURROUNDINGS, Portrait, is_of_surroundings
from pearl_agent.lookup.sources import Sources
from pearl_agent.models.interface import Message, Picture
from pearl_agent.names import marked
from pearl_agent.query import Query
from pearl_agent.result import CERTAIN, Result, Seen
from pearl_agent.types import Box

SEEN, _UNSEEN = 1.1, -1.0
"""The odds from which a claim is taken to hold, and below which not to. Between them is doubt."""
_GRANTED, _REFUTED = 0.0, -1.5
"""The same for what a question takes for granted, which is far more often true than not."""
_EMBEDDER_WEIGHT = 30.0
_MARGIN = 0.3


def odds_of_claim(sources: Sources, query: Query, seen: Seen, other: Box | None = None) -> float:
    """The model's log odds of a yes. A small model leans to yes, so the embedder has a say too."""
    sources.check_cancelled()
    margin = SURROUNDINGS if is_of_surroundings(query) and not other else _MARGIN
    portrait, vlm = Portrait(sources, seen, query.who, margin, other), sources.models.vlm
    image, caption = portrait.image, portrait.worded(query.shows or "")
    messages = [Message("user", [Picture(image), sources.prompts("check", caption=caption)])]
    if scores := vlm.score(messages, ["Yes", "No"]):
        odds = scores[0] - scores[1]
    else:
        reply = "".join(vlm.generate(messages, max_tokens=4)).strip().lower()
        odds = CERTAIN if reply.startswith("yes") else -CERTAIN if reply.startswith("no") else 0.75
    if vlm.info.capable:
        return odds
    subjects = portrait.worded(" ".join(map(marked, query.who))) or sources.prompts(
        "subject", label="picture", count=1
    )
    gain = sources.embed_image(image) @ (sources.embed(caption) - sources.embed(subjects))
    return odds + _EMBEDDER_WEIGHT * float(gain)


def checked(sources: Sources, result: Result, frames: Sequence[Seen]) -> Result:
    """The result once the claim has been put to the frames, the likeliest first."""
    query = result.query
    if query.options or not query.shows:
        return result
    if query.asks == "how_many":
        return replace(result, doubt="uncounted")
    enough, too_little = (_GRANTED, _REFUTED) if query.asks == "what" else (SEEN, _UNSEEN)
    best = -float("inf")
    for seen in frames:
        if best < enough and (odds := odds_of_claim(sources, query, seen)) > best:
            best, result = odds, replace(result, frame=seen)
    if best < too_little:
        return replace(result, unmet=query, value=False, holds=best)
    if query.asks not in {"whether", "when", "what", "where"}:
        return replace(result, doubt="unmeasured")
    return replace(result, value=True, holds=best, doubt=None if best >= enough else "picture")
