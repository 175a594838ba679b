"""What is measured, and what each figure should reach."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple


class Target(NamedTuple):
    bound: float
    is_ceiling: bool

    def __str__(self) -> str:
        return f"at {'most' if self.is_ceiling else 'least'} {self.bound:g}"

    def is_met_by(self, value: float) -> bool:
        return value <= self.bound if self.is_ceiling else value >= self.bound


TARGETS: dict[str, Target | None] = {
    "startup_seconds": None,
    "memory_growth_mb": None,
    "realtime_factor": Target(1.5, False),
    "still_vs_busy_compute": Target(0.1, True),
    "still_vs_busy_disk": Target(0.1, True),
    "first_token_present_seconds": Target(2, True),
    "first_token_past_seconds": Target(4, True),
    "overhead_vs_embed": Target(1, True),
    "peak_memory_gb": Target(5, True),
    "rotation_cost": Target(1.5, True),
    "answer_speedup": Target(10, False),
    "search_vs_embed": Target(1, True),
    "ingest_vs_decode": Target(1.6, True),
    "ingest_speedup": Target(8, False),
    "run_command_seconds": None,
    "index_command_seconds": None,
    "ask_command_seconds": None,
}
"""In running order: start-up needs a fresh process, and baselines must not count as our memory."""


@dataclass(frozen=True)
class Figure:
    value: float | None
    parts: Mapping[str, float | str] = field(default_factory=dict)
    """The measurements that it is made of, the baseline's among them."""


class Unmeasurable(Exception):
    """This video or these models cannot give the figure. The message says why."""
