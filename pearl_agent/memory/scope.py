"""Which part of a memory a question may see. Every query of a view takes its limits from here."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pearl_agent.memory.records import Stream


def horizons(stream: Stream, time: float, streams: Iterable[Stream]) -> dict[Stream, float]:
    """How far each other stream is seen from a time in one.

    Between two live streams the clock decides. Otherwise one that was opened earlier is seen whole.
    """
    reach = {
        other: stream.epoch + time - other.epoch
        if stream.epoch is not None and other.epoch is not None
        else (math.inf if other.id < stream.id else -1.0)
        for other in streams
        if other.id != stream.id
    }
    return {other: until for other, until in reach.items() if until >= 0}


@dataclass(frozen=True)
class Scope:
    """`stream` up to `time`, and other streams up to their own horizons.

    A `start` or an `end` is a time in `stream`, so either one leaves the other streams out.
    """

    stream: Stream
    time: float
    start: float | None = None
    end: float | None = None
    others: Mapping[Stream, float] = field(default_factory=dict)

    @property
    def ranged(self) -> bool:
        return self.start is not None or self.end is not None

    @property
    def values(self) -> dict[str, Any]:
        """The parameters of the conditions below."""
        return {
            "stream": self.stream.id,
            "time": self.time,
            "start": -math.inf if self.start is None else self.start,
            "end": math.inf if self.end is None else self.end,
            **{f"horizon_{n}": until for n, until in self._reach.items() if until < math.inf},
        }

    def happened(self, table: str, time: str = "time") -> str:
        """A condition on a table of events, with `stream` and a column of times."""
        return self._or_others(table, time, f"{table}.{time} <= :time")

    @property
    def ended(self) -> str:
        """A condition on `clips`: over by now, and overlapping the range."""
        return self._or_others("clips", "end", f"clips.end <= min(:time, {_REACH}) AND {_OVERLAPS}")

    def has_ended(
        self, streams: NDArray[np.int64], starts: NDArray[np.float64], ends: NDArray[np.float64]
    ) -> NDArray[np.bool_]:
        """`ended`, for clips that are held in arrays."""
        start, end = self.values["start"], self.values["end"]
        overlaps = (ends > start) & ((starts < end) | (starts == start))
        here = (streams == self.stream.id) & (ends <= self.time) & overlaps
        numbers, places = np.unique(streams, return_inverse=True)
        reach = np.array([self._reach.get(int(number), -math.inf) for number in numbers])
        return np.asarray(here | (ends <= reach[places]))

    @property
    def begun(self) -> str:
        """Like `ended`, but with the clip that is still running."""
        condition = f"+clips.start <= :time AND clips.end <= {_REACH} AND {_OVERLAPS}"
        return self._or_others("clips", "start", condition)

    @property
    def sampled(self) -> str:
        """A condition on `looks` joined to `clips`."""
        return self._or_others(
            "clips",
            "end",
            f"clips.end BETWEEN :start AND {_REACH}"
            " AND looks.time BETWEEN :start AND min(:end, :time)",
        )

    def _or_others(self, table: str, time: str, condition: str) -> str:
        whole = ", ".join(str(n) for n, until in self._reach.items() if until == math.inf)
        conditions = [
            f"{table}.stream = :stream AND {condition}",
            *([f"{table}.stream IN ({whole})"] if whole else []),
            *(
                f"{table}.stream = {n} AND {table}.{time} <= :horizon_{n}"
                for n, until in self._reach.items()
                if until < math.inf
            ),
        ]
        return f"({' OR '.join(conditions)})"

    @property
    def _reach(self) -> dict[int, float]:
        return {} if self.ranged else {other.id: until for other, until in self.others.items()}


# A clip that only touches the range is outside it, unless the range is that one instant.
_OVERLAPS = "clips.end > :start AND (+clips.start < :end OR +clips.start = :start)"
# No clip that overlaps the range ends later than this, which lets the index stop there.
_REACH = ":end + (SELECT max(end - start) FROM clips)"
