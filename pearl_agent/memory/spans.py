"""Stretches of a stream, and the tables in which those that touch are one row."""

from bisect import bisect_right
from collections.abc import Iterable
from typing import Literal

from pearl_agent.memory.catalogue import Catalogue

SEAM = 0.002
"""Stretches this close, in seconds, adjoin. Containers round times to the millisecond."""

Span = tuple[float, float]
Table = Literal["spans", "listened", "silenced"]


def add(catalogue: Catalogue, table: Table, stream: int, start: float, end: float) -> None:
    span = {"stream": stream, "start": start, "end": end}
    touching = (
        f"{table} WHERE stream = :stream AND end >= :start - {SEAM} AND start <= :end + {SEAM}"
    )
    for first, last in catalogue.rows(f"SELECT start, end FROM {touching}", **span):
        start, end = min(start, first), max(end, last)
    catalogue.rows(f"DELETE FROM {touching}", **span)
    catalogue.insert(table, stream=stream, start=start, end=end)


def read(catalogue: Catalogue, table: Table, stream: int) -> list[Span]:
    """In time order."""
    sql = f"SELECT start, end FROM {table} WHERE stream = :stream ORDER BY end"
    return catalogue.tuples(sql, stream=stream)


def merged(spans: Iterable[Span]) -> list[Span]:
    kept: list[Span] = []
    for start, end in sorted(spans):
        if kept and start <= kept[-1][1] + SEAM:
            kept[-1] = kept[-1][0], max(end, kept[-1][1])
        else:
            kept.append((start, end))
    return kept


def without(spans: Iterable[Span], holes: Iterable[Span]) -> list[Span]:
    holes, left = merged(holes), []
    for start, end in spans:
        for first, last in holes[bisect_right(holes, start, key=lambda hole: hole[1]) :]:
            if first >= end:
                break
            left.append((start, first))
            start = last
        left.append((start, end))
    return [(start, end) for start, end in left if end - start > SEAM]
