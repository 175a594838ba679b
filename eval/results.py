"""Read a run, ours or the authors', as the outcome of every annotated question."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from pearl_agent.errors import InputError
from pearl_agent.eval.authors import SUFFIXES, read_authors_files
from pearl_agent.eval.dataset import LeftOut, Video, read_dataset
from pearl_agent.eval.items import Question
from pearl_agent.eval.log import Defined, Log, RunFolder, Started
from pearl_agent.eval.orders import Scoring, judge
from pearl_agent.eval.rows import family
from pearl_agent.eval.scoring import Outcome, Presence, score_presence


@dataclass(frozen=True)
class Results:
    path: Path
    scoring: Scoring | Literal["single"]
    rows: dict[str, list[Outcome]]
    presence: Presence | None = None
    """Of the grounded row."""
    settings: dict[str, Any] = field(default_factory=dict)
    started: Started | None = None
    refused: list[tuple[str, Defined]] = field(default_factory=list)
    """Definitions that the agent did not take, with their videos' names."""
    left_out: list[tuple[str, LeftOut]] = field(default_factory=list)
    """Irregular items, likewise."""
    notes: list[str] = field(default_factory=list)


def annotations_of(path: Path, annotations: Path | None) -> list[Video]:
    """The videos to score against: those given, or else those that the run was made with."""
    if not path.exists():
        raise InputError(f"{path} does not exist. Give the --out folder of `pearl eval`.")
    if annotations:
        videos = read_dataset(annotations)
        # One result file speaks of one video; a folder answers for them all.
        own = [video for video in videos if path.name in (video.name + end for end in SUFFIXES)]
        return own or videos
    folder = _folder(path)
    if not folder.plan_file.exists():
        raise InputError(f"{path} is not a run of `pearl eval`. Add --annotations DIR.")
    files = {video.annotations for video in folder.read_plan().videos.values()}
    if missing := sorted(file for file in files if not file.exists()):
        raise InputError(f"{missing[0]} is no longer there. Add --annotations DIR.")
    return read_dataset(*files)


def read_results(path: Path, videos: Sequence[Video], scoring: Scoring | None = None) -> Results:
    """By default, with the scoring that the run was made for."""
    folder = _folder(path)
    if not folder.plan_file.exists():
        return _read_authors(path, videos, scoring)
    plan = folder.read_plan()
    scoring = scoring or plan.scoring
    if not plan.videos.keys() & {video.name for video in videos}:
        raise InputError(f"{path} is a run of other videos. Give the annotations that it used.")
    logs = [(video, folder.log(video.name)) for video in videos]
    begun = {row for _, log in logs for start in log.starts for row in start.rows}
    rows = {
        row: [
            _outcome(video, question, log, row, scoring)
            for video, log in logs
            for question in video.questions
        ]
        for row in plan.rows
        if row in begun or not begun
    }
    outcomes = [outcome for row in rows.values() for outcome in row]
    if not any(each.verdict for each in outcomes) and any(
        each.error == _ORDERS for each in outcomes
    ):
        raise InputError(
            f"{path} was run {'without' if scoring == 'average' else 'with'} --average-orders. "
            "Run `pearl eval` on it again with --both-scorings."
        )
    looks = [(video, log.looks) for video, log in logs]
    return Results(
        path=folder.path,
        scoring=scoring,
        rows=rows,
        presence=score_presence(looks) if "grounded" in rows else None,
        settings=plan.settings,
        started=next((log.starts[-1] for _, log in logs if log.starts), None),
        refused=[
            (video.name, record)
            for video, log in logs
            for record in log.definitions.values()
            if record.kind != "definition"
        ],
        left_out=_left_out(videos),
    )


def _left_out(videos: Sequence[Video]) -> list[tuple[str, LeftOut]]:
    return [(video.name, item) for video in videos for item in video.left_out]


_ORDERS = "Not asked in the option orders that this scoring needs."


def _folder(path: Path) -> RunFolder:
    return RunFolder(path.parent if path.name == "run.json" else path)


def _outcome(video: Video, question: Question, log: Log, row: str, scoring: Scoring) -> Outcome:
    record = log.answers.get((row, question.id))
    if record is None:
        return Outcome(video, question, None, log.stops.get(family(row), "Not asked yet."))
    asked = record.time, record.question, record.options
    if asked != (question.time, question.question, question.options):
        return Outcome(video, question, None, "Asked at another time or in other words.")
    verdict = judge(question, record.passes, scoring)
    error = None if verdict else record.answer if record.kind == "error" else _ORDERS
    return Outcome(video, question, verdict, error, record)


def _read_authors(path: Path, videos: Sequence[Video], scoring: Scoring | None) -> Results:
    outcomes, kinds, notes = read_authors_files(path, videos)
    if "average" in kinds and len(kinds) > 1:
        raise InputError(f"Only some files in {path} used --average-orders. Keep the runs apart.")
    found: Scoring = "average" if "average" in kinds else "rotation"
    if scoring not in (None, found):
        raise InputError(
            f"{path} holds verdicts made {'with' if found == 'average' else 'without'} "
            "--average-orders, which cannot be scored the other way. Use the same on both sides."
        )
    is_single = "single" in kinds or set(kinds) == {"unrotatable"}
    if "rotation" in kinds and (count := kinds["single"] + kinds["unrotatable"]):
        notes.append(f"Questions that had one pass, where the others were rotated: {count}.")
    if count := kinds["unchecked"]:
        notes.append(f"Verdicts taken to be of rotation, with no X_result.json to say so: {count}.")
    rows = {"results": outcomes}
    return Results(
        path, "single" if is_single else found, rows, left_out=_left_out(videos), notes=notes
    )
