"""One watch, one sample further. Only time that was watched counts, as a stay or as an absence."""

import math
from collections.abc import Collection
from dataclasses import replace
from typing import NamedTuple

from pearl_agent.lookup.scenes import Heads
from pearl_agent.memory.watches import Progress, Watch
from pearl_agent.query import Scene
from pearl_agent.result import UNSURE

HANDOVER = 20.0
"""Seconds that it may take to walk from one camera's picture to another's."""
_GONE = 1.5
"""Seconds unseen after which someone has left: one missed frame is not enough."""
_ONE_SAMPLE = 1.25
"""What a single sample stands for at most, however many were skipped beside it."""
_LONGEST_SKIP = 30.0
_LONGEST_BREAK = 60.0
"""Seconds by which a long stay may be interrupted. A shorter one is allowed a twentieth."""
_EPSILON = 1e-3


class Glance(NamedTuple):
    """What one sample shows of a watch's scene. Times are as in `Progress`."""

    stream: int
    time: float
    odds: float
    heads: Heads
    since: float
    """The stream's previous sample or, if it is later, the start of its unbroken stretch."""
    had_odds: bool = False
    """Whether that previous sample showed the scene."""
    had_heads: int = 0
    """How many it showed at the least."""


def stepped(
    watch: Watch, progress: Progress, glance: Glance, cooldown: float, streams: Collection[int]
) -> tuple[Progress, bool]:
    """The progress, and whether a notice is due. Someone is gone once all `streams` miss them."""
    here, now, is_leaving = glance.stream, glance.time, watch.scene.edge == "leaves"
    watched = min(max(0.0, now - max(glance.since, progress.held)), _LONGEST_SKIP)
    if glance.had_odds or glance.odds > 0 or progress.held > glance.since:
        absence = min(watched, _ONE_SAMPLE)
    else:
        absence = watched
    patience = cooldown if is_leaving else max(cooldown, min(watch.seconds / 20, _LONGEST_BREAK))
    is_new = _is_a_new_visit(progress, here, absence if glance.since < now else 1.0, patience)
    # A doubtful sample carries a visit on, but it takes two to begin one.
    is_on = glance.odds >= UNSURE or (glance.odds > 0 and (glance.had_odds or not is_new))
    if is_on:
        progress = _visited(progress, glance, is_new=is_new, watched=watched)
        progress = replace(progress, told=-math.inf) if is_new and not is_leaving else progress
        if _counts_heads(watch) and not is_new:
            progress = _recounted(progress, glance, absence, cooldown)
    elif progress.held > -math.inf:
        away = {**progress.away, here: progress.away.get(here, 0.0) + absence}
        progress = replace(progress, away=away)
    progress = replace(progress, time=max(progress.time, now))

    if is_leaving:
        is_due = glance.odds <= 0 and _has_left(watch, progress, glance, cooldown, streams)
    else:
        is_due = is_on and progress.told == -math.inf and progress.stay >= watch.seconds - _EPSILON
    is_open = not watch.hours or watch.hours.hold_at(now)
    if is_due and (is_open or is_momentary(watch)):
        progress = replace(progress, told=now)
    return progress, is_due and is_open


def is_momentary(watch: Watch) -> bool:
    """Whether it must happen within its hours. A state that lasts into them is told of then."""
    return bool(watch.scene.edge or watch.scene.move) and not watch.seconds


def _counts_heads(watch: Watch) -> bool:
    """Whether it is for anyone's mere presence, so that one more of them is news."""
    rest = watch.scene.but(among=(), besides=(), strangers=None)
    return not watch.seconds and rest in (Scene(), Scene(edge="arrives"))


def _is_a_new_visit(progress: Progress, here: int, absence: float, patience: float) -> bool:
    if progress.last is None:
        return True
    away = max(progress.away.get(here, 0.0), progress.away.get(progress.last, 0.0))
    needed = patience if here == progress.last else max(patience, HANDOVER)
    # The sample on which it last held stands for a second of presence.
    return away + absence - 1 >= max(needed - _EPSILON, _GONE - 1)


def _visited(progress: Progress, glance: Glance, *, is_new: bool, watched: float) -> Progress:
    held = max(progress.held, glance.time)
    if is_new:
        began = min(glance.since, progress.time)
        heads = max(1, glance.heads.least)
        return Progress(progress.time, held, glance.stream, began, told=progress.told, heads=heads)
    stay = progress.stay + progress.away.get(glance.stream, 0.0) + watched
    return replace(progress, held=held, last=glance.stream, stay=stay, away={})


def _recounted(progress: Progress, glance: Glance, absence: float, cooldown: float) -> Progress:
    """A newcomer begins a visit of their own, unless they came with those just told of."""
    if not progress.heads:
        return replace(progress, heads=max(1, glance.heads.most))
    # One body is now and then found as two, so it takes two samples.
    if (heads := min(glance.heads.least, glance.had_heads)) > progress.heads:
        progress = replace(progress, heads=heads, fewer=0.0)
        is_company = progress.began < progress.told and glance.time - progress.told <= cooldown
        return progress if is_company else replace(progress, began=glance.since, told=-math.inf)
    fewer = progress.fewer + absence if max(1, glance.heads.most) < progress.heads else 0.0
    if fewer >= max(cooldown - _EPSILON, _GONE):
        return replace(progress, heads=progress.heads - 1, fewer=0.0)
    return replace(progress, fewer=fewer)


def _has_left(
    watch: Watch, progress: Progress, glance: Glance, cooldown: float, streams: Collection[int]
) -> bool:
    is_news = progress.told < progress.held and glance.time - progress.told > cooldown
    if not is_news or progress.last not in {None, glance.stream}:
        return False
    needed = max(_GONE, watch.seconds - _EPSILON, HANDOVER if len(streams) > 1 else 0.0)
    return all(progress.away.get(stream, 0.0) >= needed for stream in streams)
