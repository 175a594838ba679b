"""What a run writes down: its plan, and one append-only JSONL log per video.

Neither holds a label, so a run can be scored again against corrected annotations.
"""

import os
from codecs import BOM_UTF8
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field, TypeAdapter, ValidationError

from pearl_agent import files
from pearl_agent.errors import InputError
from pearl_agent.eval.items import parse, read_json
from pearl_agent.eval.orders import Reply, Scoring
from pearl_agent.eval.rows import Family, family
from pearl_agent.models.interface import ModelInfo, ToolCall
from pearl_agent.types import Evidence

Thumbnail = Annotated[str, Field(pattern=r"^[0-9a-f]{16}$")]
"""The stem of a file under `frames/`."""


class Planned(BaseModel):
    annotations: Path
    fingerprint: str


class Plan(BaseModel):
    """All that a run has been asked to do. Whatever of it is not in the logs counts as wrong."""

    format: Literal[1] = 1
    settings: dict[str, Any]
    videos: dict[str, Planned]
    rows: list[str]
    scoring: Scoring
    """The scoring last asked for, which `pearl score` uses by default."""


class Started(BaseModel):
    """A replay of the video begins."""

    type: Literal["started"] = "started"
    family: Family
    rows: list[str]
    settings: dict[str, Any]
    models: dict[str, ModelInfo]
    max_frames: int
    version: str


class Defined(BaseModel):
    type: Literal["defined"] = "defined"
    family: Family
    id: int | str
    time: float
    text: str
    kind: str
    answer: str
    concepts: list[str] = []
    seconds: float = 0.0


class Answered(BaseModel):
    """One question under one row. Of kind `error`, it has the message in `answer`."""

    type: Literal["answered"] = "answered"
    row: str
    id: int | str
    time: float
    question: str
    options: tuple[str, ...]
    kind: str
    answer: str
    passes: list[Reply] = []
    concepts: list[str] = []
    calls: list[ToolCall] = []
    evidence: list[Evidence] = []
    timings: dict[str, float] = {}
    seconds: float = 0.0
    timed_passes: int = 0
    """How many passes `seconds` covers; the others come from an earlier replay."""
    shared: bool = False
    """Whether other rows were asked alongside, so that frames may have been encoded already."""
    reference_frames: dict[str, Thumbnail] = {}
    evidence_frames: list[Thumbnail | None] = []
    present_frame: Thumbnail | None = None


class Looked(BaseModel):
    """Who the agent saw in the frame at a labelled moment."""

    type: Literal["looked"] = "looked"
    time: float
    visible: list[str]


class Stopped(BaseModel):
    """The replay could not go on."""

    type: Literal["stopped"] = "stopped"
    family: Family
    error: str


Record = Started | Defined | Answered | Looked | Stopped
_RECORD: TypeAdapter[Record] = TypeAdapter(Annotated[Record, Field(discriminator="type")])


class Log:
    """One video's records. A later record of the same thing replaces the earlier."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.starts: list[Started] = []
        self.definitions: dict[tuple[Family, int | str], Defined] = {}
        self.answers: dict[tuple[str, int | str], Answered] = {}
        self.looks: dict[float, Looked] = {}
        self.stops: dict[Family, str] = {}
        data = files.read_bytes(path, files.LOG) if path.exists() else b""
        self._torn, self._unended = 0, False
        for number, line in enumerate(data.splitlines(keepends=True), 1):
            self._unended = not line.endswith((b"\n", b"\r"))
            try:
                if record := line.removeprefix(BOM_UTF8).strip():
                    self._take(_RECORD.validate_json(record))
            except ValidationError:
                if not self._unended:
                    raise InputError(
                        f"{path}, line {number} is damaged. Delete the line to have it asked again."
                    ) from None
                # A killed run can leave half a line, which the next record overwrites.
                self._torn, self._unended = len(line), False

    def append(self, record: Record) -> None:
        self.path.parent.mkdir(parents=True, exist_ok=True)
        if self._torn:
            os.truncate(self.path, self.path.stat().st_size - self._torn)
        with self.path.open("ab") as file:
            file.write(b"\n" * self._unended + record.model_dump_json().encode() + b"\n")
        self._torn, self._unended = 0, False
        self._take(record)

    def _take(self, record: Record) -> None:
        match record:
            case Started():
                self.starts.append(record)
                self.stops.pop(record.family, None)
            case Defined():
                earlier = self.definitions.get((record.family, record.id))
                if earlier and earlier.kind == "error" != record.kind:
                    self._forget_from(record)
                self.definitions[record.family, record.id] = record
            case Answered():
                self.answers[record.row, record.id] = record
            case Looked():
                self.looks[record.time] = record
            case Stopped():
                self.stops[record.family] = record.error

    def _forget_from(self, mended: Defined) -> None:
        """What followed a failed definition was answered without it, and is to be asked again."""
        self.answers = {
            key: answer
            for key, answer in self.answers.items()
            if answer.time < mended.time or family(answer.row) != mended.family
        }
        if mended.family == "grounded":
            self.looks = {time: look for time, look in self.looks.items() if time < mended.time}


@dataclass(frozen=True)
class RunFolder:
    """The layout of `--out`."""

    path: Path

    @property
    def plan_file(self) -> Path:
        return self.path / "run.json"

    def read_plan(self) -> Plan:
        return parse(Plan, read_json(self.plan_file), str(self.plan_file))

    def write_plan(self, plan: Plan) -> None:
        draft = self.plan_file.with_suffix(".part")
        draft.write_text(plan.model_dump_json(indent=2), encoding="utf-8")
        draft.replace(self.plan_file)

    def log(self, video: str) -> Log:
        return Log(self.path / "log" / f"{video}.jsonl")

    def memory(self, video: str, family: Family) -> Path:
        return self.path / "memory" / family / video

    def displaced(self, video: str) -> Path:
        return self.path / "displaced" / f"{video}.mp4"

    def thumbnail(self, name: str) -> Path:
        return self.path / "frames" / f"{name}.jpg"
