"""Taking the figures, one after another."""

from collections.abc import Callable, Collection, Iterator

from pearl_agent.eval.speed import (
    commands,
    footprint,
    indexing,
    ingest,
    plain_answer,
    search,
    turns,
)
from pearl_agent.eval.speed.figures import TARGETS, Figure, Unmeasurable
from pearl_agent.eval.speed.rig import Rig

_ROWS: dict[str, Callable[[Rig], Figure]] = {
    "startup_seconds": footprint.startup,
    "memory_growth_mb": footprint.growth,
    "realtime_factor": indexing.realtime_factor,
    "still_vs_busy_compute": indexing.still_compute,
    "still_vs_busy_disk": indexing.still_disk,
    "first_token_present_seconds": turns.first_token_present,
    "first_token_past_seconds": turns.first_token_past,
    "overhead_vs_embed": turns.overhead,
    "peak_memory_gb": footprint.peak,
    "rotation_cost": turns.rotation_cost,
    "answer_speedup": plain_answer.answer_speedup,
    "search_vs_embed": search.search_vs_embed,
    "ingest_vs_decode": ingest.ingest_vs_decode,
    "ingest_speedup": ingest.ingest_speedup,
    "run_command_seconds": commands.run,
    "index_command_seconds": commands.index,
    "ask_command_seconds": commands.ask,
}


def measure(rig: Rig, wanted: Collection[str]) -> Iterator[tuple[str, Figure]]:
    for key in (key for key in TARGETS if key in wanted):
        try:
            yield key, _ROWS[key](rig)
        except Unmeasurable as reason:
            yield key, Figure(None, {"not_measured": str(reason)})
