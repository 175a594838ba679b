"""`python -m pearl_agent.eval.speed.service`: the service's figures, on the real models.

It needs mediamtx on PATH and an idle machine. docs/service.md gives the methods.
"""

import argparse
import json
from collections.abc import Callable
from contextlib import ExitStack
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from time import monotonic

from pearl_agent.errors import PearlError
from pearl_agent.eval.speed import service_day, service_kills, service_load
from pearl_agent.eval.speed.figures import Figure, Target
from pearl_agent.eval.speed.service_cameras import Cameras

TARGETS = {
    "cameras": ("memory_of_four_vs_one", Target(1.3, True)),
    "notice": ("arrival_to_notice_seconds", Target(3, True)),
    "readers": ("read_p95_ms", Target(200, True)),
    "kills": ("lost_or_doubled", Target(0, True)),
    "day": ("second_half_growth_mb", None),
}


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="python -m pearl_agent.eval.speed.service")
    add = parser.add_argument
    add("rows", metavar="ROW", nargs="*", help=f"any of {', '.join(TARGETS)} (default: all)")
    add("--seconds", type=int, default=60, help="for which cameras are watched; readers get half")
    add("--arrivals", type=int, default=10)
    add("--rounds", type=int, default=20, help="each has a camera drop and a kill")
    add("--hours", type=float, default=24)
    return parser


def main() -> None:
    args = (parser := _parser()).parse_args()
    if unknown := set(args.rows) - set(TARGETS):
        parser.error(f"there is no row {min(unknown)!r}")
    with TemporaryDirectory(prefix="pearl-bench-") as scratch, ExitStack() as running:
        folder = Path(scratch)
        made = cache(lambda count: running.enter_context(Cameras(count, folder)))
        rows: dict[str, Callable[[], Figure]] = {
            "cameras": lambda: service_load.cameras(made(4), folder, args.seconds),
            "notice": lambda: service_load.notice(made(4), folder, args.arrivals),
            "readers": lambda: service_load.readers(made(4), folder, args.seconds // 2),
            "kills": lambda: service_kills.kills(made(1), folder, args.rounds),
            "day": lambda: service_day.day(folder, args.hours),
        }
        for row in (row for row in rows if row in (args.rows or rows)):
            if row in ("kills", "day"):
                running.close()
            began, (key, target) = monotonic(), TARGETS[row]
            try:
                figure = rows[row]()
            except (PearlError, OSError) as error:
                figure = Figure(None, {"not_measured": str(error)})
            line = {key: figure.value, **figure.parts, "took_seconds": monotonic() - began}
            if target and figure.value is not None:
                line["target"] = (
                    f"{target}: {'met' if target.is_met_by(figure.value) else 'missed'}"
                )
            rounded = {k: round(v, 3) if isinstance(v, float) else v for k, v in line.items()}
            print(json.dumps(rounded), flush=True)


if __name__ == "__main__":
    main()
