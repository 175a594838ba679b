"""The rows of the paper's tables, and ours, by name."""

import re
from collections.abc import Container, Iterable
from typing import Literal

from pearl_agent.errors import InputError

Family = Literal["paper", "grounded"]
"""Rows of one family share a memory and a replay."""

ABLATION = {
    "text": "text only",
    "current": "+ current clip",
    "concepts": "+ concepts",
    "stream": "+ stream",
    "paper": "+ rewrite (paper)",
}
OFFLINE_FRAMES = 64
_SWEEP = ["k0n0", *(f"k{k}n{n}" for n in range(3) for k in range(1, 6))]
_SHORTHANDS = {
    "ablation": [*ABLATION],
    "sweep": _SWEEP,
    "tables": [*ABLATION, "offline", *_SWEEP],
    "rewrite": ["paper"],
}


def parse_rows(text: str) -> list[str]:
    """Row names from a comma-separated list of rows and groups of rows."""
    names = [name.strip().lower().removeprefix("+") for name in text.split(",")]
    rows = [row for name in filter(None, names) for row in _SHORTHANDS.get(name, [name])]
    for row in rows or [text]:
        if not (row in ABLATION or row == "grounded" or offline_frames(row) or sweep_point(row)):
            raise InputError(
                f"There is no row {row!r}. Use {', '.join(ABLATION)}, offline, grounded, one such "
                "as k4n1 or offline16, or the groups ablation, sweep and tables."
            )
    return list(dict.fromkeys(rows))


def family(row: str) -> Family:
    return "grounded" if row == "grounded" else "paper"


def sweep_point(row: str) -> tuple[int, int] | None:
    """K and N of a row such as `k4n1`."""
    match = re.fullmatch(r"k([0-9]{1,2})n([0-9])", row)
    return (int(match[1]), int(match[2])) if match else None


def offline_frames(row: str) -> int | None:
    """The frame count of a row such as `offline` or `offline16`."""
    match = re.fullmatch(r"offline([1-9][0-9]{0,2})?", row)
    return int(match[1] or OFFLINE_FRAMES) if match else None


def fixed_by(row: str) -> set[str]:
    """The settings that a row has its own values for, or does without."""
    if row in ("stream", "paper", "grounded"):
        return set()
    return {"top_k", "neighbours"} | ({"max_frames"} if offline_frames(row) else set())


def label(row: str, beside: Container[str] = ()) -> str:
    """How a row is shown, among the rows `beside` it."""
    if row == "paper" and "stream" not in beside:
        return row
    if point := sweep_point(row):
        return "K={}, N={}".format(*point)
    if frames := offline_frames(row):
        return f"offline, {frames} frames"
    return ABLATION.get(row, row)


def main_row(rows: Iterable[str]) -> str:
    """The row that a report leads with unless told otherwise."""
    rows = list(rows)
    return next((row for row in ("grounded", "paper") if row in rows), rows[0])
