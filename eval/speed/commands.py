"""Whole commands, from the start of their process to its end, beside those of another release."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from pearl_agent.eval.speed.figures import Figure, Unmeasurable
from pearl_agent.eval.speed.rig import Rig

OURS = (sys.executable, "-m", "pearl_agent")
_NAMING_AT = 5
_QUESTION = "When did you last see Mira?"


@dataclass(frozen=True)
class _Program:
    rig: Rig
    command: Sequence[str]
    label: str

    def name_someone(self, memory: str) -> float:
        script = self.rig.scratch / "naming.txt"
        script.write_text(f"{_NAMING_AT} This is Mira.", encoding="utf-8")
        seconds, turn = self._run(memory, "run", str(self.rig.video), str(script))
        if turn["kind"] != "definition":
            raise Unmeasurable(f"There is nobody to name {_NAMING_AT} s into the video.")
        return seconds

    def index(self, memory: str) -> float:
        return self._run(memory, "index", str(self.rig.video))[0]

    def ask(self, memory: str) -> float:
        return self._run(memory, "ask", _QUESTION)[0]

    def _run(self, memory: str, *arguments: str) -> tuple[float, Any]:
        chosen = self.rig.settings.model_dump(exclude_defaults=True)
        chosen["memory"] = self.rig.scratch / f"{self.label}-{memory}"
        settings = {f"PEARL_{name.upper()}": str(value) for name, value in chosen.items()}
        began = time.perf_counter()
        done = subprocess.run(
            [*self.command, *arguments, "--json"],
            env=os.environ | settings,
            capture_output=True,
            text=True,
            errors="replace",
        )
        if done.returncode:
            reason = "".join(done.stderr.splitlines()[-1:])
            raise Unmeasurable(f"`{arguments[0]}` failed ({self.label}): {reason}")
        return time.perf_counter() - began, json.loads(done.stdout)


def run(rig: Rig) -> Figure:
    return _beside(rig, lambda program: program.name_someone("run"))


def index(rig: Rig) -> Figure:
    return rig.once(_index)


def ask(rig: Rig) -> Figure:
    rig.once(_index)
    for program in rig.once(_programs):
        program.name_someone("index")
    return _beside(rig, lambda program: program.ask("index"))


def _index(rig: Rig) -> Figure:
    return _beside(rig, lambda program: program.index("index"))


def _beside(rig: Rig, timed: Callable[[_Program], float]) -> Figure:
    ours, *others = map(timed, rig.once(_programs))
    parts = {"against_seconds": others[0], "share": ours / others[0]} if others else {}
    return Figure(ours, parts)


def _programs(rig: Rig) -> list[_Program]:
    """Each has run once, so that no download, conversion or cold disk is timed."""
    programs = [_Program(rig, OURS, "ours")]
    programs += [_Program(rig, [rig.against], "against")] if rig.against else []
    for program in programs:
        program.name_someone("first")
    return programs
