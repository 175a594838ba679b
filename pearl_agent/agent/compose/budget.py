"""Spending a limited number of frames where they matter most."""

from collections.abc import Sequence
from typing import TypeVar

T = TypeVar("T")


def share(budget: int, claims: Sequence[tuple[int, float]]) -> list[int]:
    """Frames for each (frames available, weight), by highest averages as in D'Hondt's method."""
    bids = [
        (-weight / nth, index)
        for index, (available, weight) in enumerate(claims)
        for nth in range(1, available + 1)
    ]
    won = [index for _, index in sorted(bids)[: max(0, budget)]]
    return [won.count(index) for index in range(len(claims))]


def spread(items: Sequence[T], count: int) -> list[T]:
    """Up to `count` items, each from the middle of an equal part."""
    count = min(count, len(items))
    return [items[int((index + 0.5) * len(items) / count)] for index in range(count)]
