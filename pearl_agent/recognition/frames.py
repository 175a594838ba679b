"""Named tracks as frames: one for each sample, or one for each change in who is there."""

from bisect import bisect_right
from collections.abc import Collection, Iterable, Iterator, Sequence

from pearl_agent.perception.tracks import Span, Track, ends_of
from pearl_agent.recognition.verdicts import Verdict
from pearl_agent.result import BRIDGED, Seen, Sighting
from pearl_agent.types import Box


def sampled(
    stream: str, times: Sequence[float], tracks: Sequence[tuple[Verdict, Track]]
) -> Iterator[Seen]:
    """Someone who is hidden for a moment is still there, where they last were."""
    for time, end in ends_of(times).items():
        there = []
        for verdict, track in tracks:
            if track.start <= time < track.end:
                at = bisect_right(track.path, time, key=lambda step: step.time)
                step = track.path[max(0, at - 1)]
                odds = verdict.odds if step.time == time else min(verdict.odds, BRIDGED)
                there.append((verdict._replace(odds=odds), step.box))
        stands_for_dropped = end - time > 1.5
        yield _seen(stream, time, end - 1 if stands_for_dropped else time, there)


def outlined(
    stream: str, watched: Iterable[Span], verdicts: Sequence[Verdict], cuts: Collection[float]
) -> Iterator[Seen]:
    """A frame lasts until a track begins or ends, or until one of `cuts`."""
    coming = sorted(verdicts, key=lambda verdict: -verdict.stay.start)
    changes = sorted({*cuts, *(time for v in verdicts for time in (v.stay.start, v.stay.end))})
    there: list[tuple[Verdict, Box]] = []
    for time, end in watched:
        at = bisect_right(changes, time)
        while time < end:
            until, at = min([end, *changes[at : at + 1]]), at + 1
            while coming and coming[-1].stay.start <= time:
                there.append((verdict := coming.pop(), verdict.stay.box))
            there = [each for each in there if each[0].stay.end > time]
            last = max([time, until - 1, *(v.stay.last for v, _ in there if v.stay.end == until)])
            yield _seen(stream, time, last, there)
            time = until


def _seen(stream: str, time: float, last: float, there: Iterable[tuple[Verdict, Box]]) -> Seen:
    found: dict[str, Sighting] = {}
    beings = []
    for (stay, name, odds, unnamed), box in there:
        if name and (name not in found or odds > found[name].odds):
            found[name] = Sighting(box, odds)
        if unnamed is not None:
            beings.append(Sighting(box, unnamed, stay.stranger, bool(stay.faced)))
    return Seen(stream, time, found, tuple(beings), last - time)
