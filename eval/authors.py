"""The result files of the paper's authors: `X_result.json` and `X_evaluation.json`."""

import json
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from itertools import groupby
from pathlib import Path
from typing import Any, Literal, NamedTuple, TypeVar

from pearl_agent.english.choices import read_choice
from pearl_agent.errors import InputError
from pearl_agent.eval.dataset import Video
from pearl_agent.eval.items import (
    LETTERS,
    Entry,
    Identifier,
    Item,
    Question,
    is_definition,
    parse,
    read_json,
)
from pearl_agent.eval.orders import Scoring, Verdict
from pearl_agent.eval.scoring import Outcome

SUFFIXES = ("_evaluation.json", "_result.json")

Protocol = Literal["rotation", "average", "single", "unrotatable", "unchecked"]
"""How a verdict came about. The authors rotate only four options; `unchecked` files do not say."""


class _Numbered(Entry):
    id: Identifier
    qa_type: Any = None


class _Detail(_Numbered):
    predicted: Any = None
    is_correct: bool


class _Evaluation(Entry):
    details: list[Any]
    average_orders: bool | None = None
    """Only our own files have it."""


class _Pass(Entry):
    is_correct: bool


class _Answer(_Numbered):
    answer: str = ""
    rotation_enabled: bool = False
    rotation_correct_flags: list[bool] | None = None
    rotation_details: tuple[_Pass, ...] = ()


class _Result(Entry):
    timestamps: list[Any]


class Read(NamedTuple):
    outcomes: list[Outcome]
    protocols: Counter[Protocol]
    notes: list[str]


def write_authors_files(folder: Path, outcomes: Sequence[Outcome], scoring: Scoring) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for name, group in groupby(outcomes, lambda outcome: outcome.video.name):
        answered = {outcome.question.id: outcome for outcome in group}
        video = next(iter(answered.values())).video
        items, details = [], []
        for fields in video.items:
            if (item := parse(Item, fields, name)).qa_type == "definition":
                items.append(fields)
                continue
            outcome = answered[item.id]
            question, verdict = outcome.question, outcome.verdict
            letter = (
                LETTERS[verdict.predicted] if verdict and verdict.predicted is not None else None
            )
            answer = {"answer": f"<ans>{letter}</ans>" if letter else ""}
            items.append(fields | answer | _rotation(outcome, scoring))
            details.append(
                {
                    "id": question.id,
                    "qa_type": "past-time qa"
                    if question.qa_type == "past_time"
                    else "current-time qa",
                    "gt": LETTERS[question.right],
                    "predicted": letter,
                    "is_correct": outcome.correct,
                }
            )
        evaluation = {
            "average_orders": scoring == "average",
            "left_out": len(video.left_out),
            "details": details,
        }
        result = [{"video_path": f"videos/{video.path.name}", "timestamps": items}]
        for suffix, content in zip(SUFFIXES, (evaluation, result), strict=True):
            (folder / f"{name}{suffix}").write_text(json.dumps(content, indent=2), encoding="utf-8")


def _rotation(outcome: Outcome, scoring: Scoring) -> dict[str, Any]:
    """The authors' scorer checks a verdict against these."""
    is_rotated, question = scoring == "rotation", outcome.question
    picks = outcome.verdict.picks if outcome.verdict else [None] * len(question.options)
    return {
        "rotation_enabled": is_rotated,
        "rotation_all_correct": outcome.correct if is_rotated else None,
        "rotation_correct_flags": [pick == question.right for pick in picks if is_rotated],
    }


def read_authors_files(path: Path, videos: Sequence[Video]) -> Read:
    files: dict[str, list[Path]] = defaultdict(list)
    for file in [path] if path.is_file() else sorted(path.rglob("*.json")):
        files[file.name].append(file)
    if path.is_file() and path.name.endswith(SUFFIXES[0]):
        result = path.with_name(path.name.removesuffix(SUFFIXES[0]) + SUFFIXES[1])
        files[result.name] = [result] if result.is_file() else []
    found = [[_file_for(video, suffix, files) for suffix in SUFFIXES] for video in videos]
    if not any(map(any, found)):
        raise InputError(
            f"{path} holds no run.json, and no X_evaluation.json or X_result.json for an "
            "annotation file X.json. Give a folder of results for these annotations."
        )
    read = Read([], Counter(), [])
    for video, (evaluation, answers) in zip(videos, found, strict=True):
        _read_video(video, evaluation, answers, read)
    return read


def _file_for(video: Video, suffix: str, files: Mapping[str, Sequence[Path]]) -> Path | None:
    """The authors keep each split's results in a folder named for it."""
    found = files.get(video.name + suffix) or [
        file
        for file in files.get(video.annotations.stem + suffix, ())
        if video.name == f"{video.split.name}-{video.annotations.stem}"
        and video.split.name in file.absolute().parts
    ]
    if len(found) > 1:
        raise InputError(f"{found[0]} and {found[1]} are of two runs. Give one run's folder.")
    return found[0] if found else None


def _read_video(video: Video, evaluated: Path | None, answered: Path | None, read: Read) -> None:
    evaluation = _Evaluation(details=[])
    if evaluated:
        evaluation = parse(_Evaluation, read_json(evaluated), str(evaluated))
    details = _by_id(_Detail, evaluation.details, evaluated, read.notes)
    answers = _by_id(_Answer, _items(answered) if answered else [], answered, read.notes)
    file = evaluated or answered
    for question in video.questions:
        detail, answer = details.get(question.id), answers.get(question.id)
        if detail:
            option = read_choice(str(detail.predicted), question.options)
            correct = detail.is_correct
        elif answer and not evaluated:
            option = read_choice(answer.answer, question.options)
            correct = _passed(answer, question, option)
        else:
            error = f"Not in {file.name}." if file else "No result file."
            read.outcomes.append(Outcome(video, question, None, error))
            continue
        read.protocols[_protocol(evaluation, answer, question)] += 1
        read.outcomes.append(Outcome(video, question, Verdict(correct, option, (option,))))


def _passed(answer: _Answer, question: Question, option: int | None) -> bool:
    flags = answer.rotation_correct_flags or [each.is_correct for each in answer.rotation_details]
    if answer.rotation_enabled and flags:
        return all(flags) and len(flags) == len(question.options)
    return option == question.right


def _protocol(evaluation: _Evaluation, answer: _Answer | None, question: Question) -> Protocol:
    if evaluation.average_orders:
        return "average"
    if (answer and answer.rotation_enabled) or evaluation.average_orders is not None:
        return "rotation"
    if not answer:
        return "unchecked"
    return "single" if len(question.options) == len(LETTERS) else "unrotatable"


Numbered = TypeVar("Numbered", bound=_Numbered)


def _by_id(
    model: type[Numbered], items: Sequence[object], file: Path | None, notes: list[str]
) -> dict[int | str, Numbered]:
    """The first of each id. An item that cannot be read leaves its question without a result."""
    found: dict[int | str, Numbered] = {}
    for position, fields in enumerate(items, 1):
        where = f"{file}, item at position {position}"
        try:
            item = parse(model, fields, where)
        except InputError as error:
            notes.append(f"Passed over: {error}")
            continue
        if not is_definition(item.qa_type) and found.setdefault(item.id, item) is not item:
            notes.append(f"Passed over: {where}: id {item.id} is used twice. The first counts.")
    return found


def _items(file: Path) -> list[object]:
    """They lie in the annotation file's layout, or in a bare list."""
    raw = read_json(file)
    entries = raw if isinstance(raw, list) else [raw]
    if not all(isinstance(entry, dict) and "timestamps" in entry for entry in entries):
        entries = [{"timestamps": entries}]
    return [item for entry in entries for item in parse(_Result, entry, str(file)).timestamps]
