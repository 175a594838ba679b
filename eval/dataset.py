"""Find and read a PEARL-Bench data set: both splits, one split, or one annotation file."""

import hashlib
import os
import re
from collections import Counter
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from pathlib import Path, PureWindowsPath
from typing import Any

from pydantic import Field

from pearl_agent.errors import InputError
from pearl_agent.eval.archives import unpacked
from pearl_agent.eval.items import (
    Definition,
    Entry,
    Item,
    Moment,
    Question,
    Seconds,
    parse,
    read_json,
)

_LAYOUTS = (
    ["annotations/"],
    ["[!.]*/annotations/", "data/[!.]*/annotations/"],
    ["[!.]*/[!.]*/annotations/"],
    [""],
)
"""Where annotation files may lie. The first that has any is taken."""
_MARKED_NAME = re.compile(r"\{([^{}]+)\}|<([^<>]+)>")


class _Annotations(Entry):
    video_path: str = Field(max_length=4000)
    timestamps: list[Any]


class _Clip(Entry):
    start_time: Seconds
    end_time: Seconds


class _ClipsInfo(Entry):
    clips: list[_Clip] = Field(min_length=1)


@dataclass(frozen=True)
class LeftOut:
    """An irregular item. It is neither played nor scored."""

    id: int | str | None
    error: str
    """With its file, its item and its field."""


@dataclass(frozen=True)
class Video:
    """One annotated video. Its definitions, questions and moments are each in time order."""

    name: str
    """The annotation file's stem; unique in its data set."""
    annotations: Path
    path: Path
    """Where the video is, or should be: scoring needs no footage."""
    definitions: tuple[Definition, ...]
    questions: tuple[Question, ...]
    moments: tuple[Moment, ...]
    items: tuple[dict[str, Any], ...]
    """The regular items as the file has them, for the authors' result format."""
    left_out: tuple[LeftOut, ...] = ()

    @property
    def split(self) -> Path:
        return _split(self.annotations)

    @cached_property
    def is_video_level(self) -> bool:
        """Whether it belongs to the split about actions. Version 0.1 has no categories to ask."""
        if categories := {question.category for question in self.questions} - {None}:
            return categories == {"Action"}
        split = self.split.name
        if split in ("frame-level", "video-level"):
            return split == "video-level"
        return bool(self.definitions) and all(item.span for item in self.definitions)

    @property
    def has_actions(self) -> bool:
        return self.is_video_level or any(item.span for item in self.definitions)

    @property
    def pauses(self) -> list[float]:
        """Times between performances: just after an item, unless the next one follows at once."""
        times = sorted(item.time for item in (*self.definitions, *self.questions))
        spans = [item.span for item in self.definitions if item.span]
        after = [time + 0.1 for time, following in pairwise(times) if following - time > 1]
        return [time for time in after if not any(start < time < end for start, end in spans)]

    @property
    def fingerprint(self) -> str:
        """Changes with anything that the agent is told, and not with the labels."""
        told = (
            [(item.id, item.time, item.question, item.span) for item in self.definitions],
            [(item.id, item.time, item.question, item.options) for item in self.questions],
        )
        return hashlib.sha256(ascii(told).encode()).hexdigest()[:16]

    def names_at(self, time: float) -> set[str]:
        """The people and things defined by then, case-folded."""
        labelled = {name.casefold() for moment in self.moments for name in moment.visible}
        names = set()
        for item in self.definitions:
            if item.time <= time and not item.span:
                text = item.question.casefold()
                marked = {(curly or angled).strip() for curly, angled in _MARKED_NAME.findall(text)}
                names |= marked or {
                    name for name in labelled if re.search(rf"(?<!\w){re.escape(name)}(?!\w)", text)
                }
        return names

    def supplied_boundaries(self) -> tuple[float, ...]:
        """The times at which the data set's own clips end."""
        name = self.path.stem
        path = self.split / "output_clips" / name / f"{name}_clips_info.json"
        info = parse(_ClipsInfo, read_json(path), str(path))
        return tuple(sorted({clip.end_time for clip in info.clips}))


def read_dataset(*paths: Path) -> list[Video]:
    """Every video annotated under the paths, fully checked. Archives there are unpacked."""
    found = (_annotation_files(unpacked(path)) for path in paths)
    files = sorted({file.absolute() for each in found for file in each})
    videos = [video for file in files for video in _read_file(file)]
    if not any(video.questions for video in videos):
        faults = (f"can be used. {each.error}" for video in videos for each in video.left_out)
        cause = next(faults, "can be found. See docs/benchmark.md for the format.")
        raise InputError(f"{paths[0]} holds no questions that {cause}")
    uses = Counter(video.name.casefold() for video in videos)
    videos = [
        replace(video, name=f"{video.split.name}-{video.name}")
        if uses[video.name.casefold()] > 1
        else video
        for video in videos
    ]
    name, count = Counter(video.name.casefold() for video in videos).most_common(1)[0]
    if count > 1:
        raise InputError(f"Two annotation files are both called {name}. Rename one.")
    return videos


def _annotation_files(path: Path) -> list[Path]:
    if not path.exists():
        raise InputError(f"{path} does not exist. Give a data set folder or an annotation file.")
    if not path.is_dir():
        return [path]
    for folders in _LAYOUTS:
        files = [
            file
            for folder in folders
            for file in path.glob(f"{folder}[!.]*")
            if file.suffix.lower() == ".json" and file.is_file()
        ]
        if files:
            return files
    raise InputError(f"{path} holds no annotation files. Give the folder that has annotations/.")


def _split(annotations: Path) -> Path:
    folder = annotations.parent
    return folder.parent if folder.name == "annotations" else folder


def _read_file(file: Path) -> list[Video]:
    raw = read_json(file)
    entries = raw if isinstance(raw, list) else [raw]
    return [
        _read_video(file, file.stem if len(entries) == 1 else f"{file.stem}-{number}", entry)
        for number, entry in enumerate(entries, 1)
    ]


def _read_video(file: Path, name: str, raw: object) -> Video:
    entry = parse(_Annotations, raw, str(file))
    items: dict[tuple[bool, int | str], Item] = {}
    regular, left_out = [], []
    for position, fields in enumerate(entry.timestamps, 1):
        label = fields.get("id") if isinstance(fields, dict) else None
        label = label if isinstance(label, int | str) and len(str(label)) < 100 else None
        where = f"{file}, item {f'at position {position}' if label is None else label}"
        try:
            item = _read_item(fields, where, position, items)
        except InputError as error:
            left_out.append(LeftOut(label, str(error)))
        else:
            items[isinstance(item, Definition), item.id] = item
            regular.append(fields)
    moments = _read_moments(_split(file) / "presence" / f"{name}.json", left_out)
    # Ties go by id, so that the order of a file never matters.
    ordered = sorted(items.values(), key=lambda item: (item.time, len(str(item.id)), str(item.id)))
    return Video(
        name=name,
        annotations=file,
        path=_find_video(file, entry.video_path),
        definitions=tuple(item for item in ordered if isinstance(item, Definition)),
        questions=tuple(item for item in ordered if isinstance(item, Question)),
        moments=moments,
        items=tuple(regular),
        left_out=tuple(left_out),
    )


def _read_item(
    fields: object, where: str, position: int, earlier: dict[tuple[bool, int | str], Item]
) -> Item:
    """As for the authors, only a question needs an id of its own, and the first keeps it."""
    is_definition = parse(Item, fields, where).qa_type == "definition"
    item: Item = parse(Definition if is_definition else Question, fields, where)
    if (twin := earlier.get((is_definition, item.id))) is None:
        return item
    if is_definition and item != twin:
        return item.model_copy(update={"id": f"{item.id} at position {position}"})
    raise InputError(f"{where}: id is used twice. Give each item its own.")


def _find_video(annotations: Path, written: str) -> Path:
    """Published paths are those of the authors' machine, so the file name is tried first."""
    split, path = _split(annotations), PureWindowsPath(written)
    places = split / "videos" / path.name, split / path.as_posix(), annotations.parent / path.name
    # Unlike Path's own test, this one takes a name that no file can have.
    return next(filter(os.path.isfile, places), places[0])


def _read_moments(path: Path, left_out: list[LeftOut]) -> tuple[Moment, ...]:
    if not path.is_file():
        return ()
    raw = read_json(path)
    moments = []
    for position, fields in enumerate(raw if isinstance(raw, list) else [raw], 1):
        try:
            moments.append(parse(Moment, fields, f"{path}, item at position {position}"))
        except InputError as error:
            left_out.append(LeftOut(None, str(error)))
    return tuple(sorted(moments, key=lambda moment: moment.time))
