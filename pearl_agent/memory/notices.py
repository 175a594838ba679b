"""What the watches have raised, each with its picture."""

import json
import time
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

from pearl_agent.memory import conversation, streams
from pearl_agent.memory.catalogue import Catalogue
from pearl_agent.memory.records import Exchange
from pearl_agent.types import Evidence

RULES = {
    "Pictures without their notice": (
        "SELECT count(*) FROM notice_pictures WHERE notice NOT IN (SELECT id FROM notices)"
    ),
    "Deliveries without their notice": (
        "SELECT count(*) FROM deliveries WHERE notice NOT IN (SELECT id FROM notices)"
    ),
    "Notices that have lost their picture": (
        "SELECT count(*) FROM notices"
        " WHERE pictured AND id NOT IN (SELECT notice FROM notice_pictures)"
    ),
}
"""For `verify`: each query counts what is wrong."""

_LARGEST = 2**63 - 1


@dataclass(frozen=True)
class Notice:
    watch: int
    time: float
    input: str
    """The watch, in words."""
    answer: str
    evidence: Evidence
    concepts: tuple[str, ...] = ()
    visible: tuple[str, ...] | None = None
    """Who was recognised. None for a notice of speech."""
    id: int = 0
    """Later ones have higher ids, and none is used twice."""
    recorded: float = 0.0
    """The Unix time at which it was stored."""
    pictured: bool = False

    @property
    def stream(self) -> str:
        return self.evidence.stream

    def to_json(self) -> dict[str, Any]:
        """A turn as `--json` prints it, and what only a stored notice has."""
        return {
            "id": self.id,
            "stream": self.stream,
            "watch": self.watch,
            "recorded": round(self.recorded, 3),
            "picture": self.pictured,
            "time": self.time,
            "input": self.input,
            "kind": "notice",
            "answer": self.answer,
            "concepts": list(self.concepts),
            "tools": [],
            "evidence": [asdict(self.evidence)],
            **({} if self.visible is None else {"visible": list(self.visible)}),
            "query": None,
            "seconds": 0.0,
        }


class Notices:
    """Any thread may read them, and so may another process."""

    def __init__(self, catalogue: Catalogue) -> None:
        self._catalogue = catalogue

    def after(self, number: int = 0, limit: int = 100) -> list[Notice]:
        """The first `limit` with a higher id, oldest first."""
        tail = "notices.id > :id ORDER BY notices.id LIMIT :limit"
        return _select(self._catalogue, tail, id=_clamped(number), limit=_clamped(limit))

    def last(self, count: int) -> list[Notice]:
        """The newest, oldest first."""
        tail = "1 ORDER BY notices.id DESC LIMIT :limit"
        return _select(self._catalogue, tail, limit=_clamped(count))[::-1]

    def get(self, number: int) -> Notice | None:
        return next(iter(_select(self._catalogue, "notices.id = :id", id=_clamped(number))), None)

    def picture(self, number: int) -> bytes | None:
        """A JPEG."""
        if self._catalogue.format < 2:
            return None
        sql = "SELECT jpeg FROM notice_pictures WHERE notice = :id"
        jpeg: bytes | None = self._catalogue.value(sql, id=_clamped(number))
        return jpeg


def add(catalogue: Catalogue, notice: Notice, began: float, jpeg: bytes | None) -> Notice | None:
    """Store one, inside a transaction, unless its event has one from an earlier playing.

    The event took place between `began` and the notice's time.
    """
    stream, is_spoken = streams.find(catalogue, notice.stream).id, notice.visible is None
    same = "time = :time" if is_spoken else "time > :began AND began < :time"
    sql = f"SELECT 1 FROM notices WHERE watch = :watch AND stream = :stream AND {same}"
    if catalogue.value(sql, watch=notice.watch, stream=stream, began=began, time=notice.time):
        return None
    notice = replace(notice, recorded=time.time(), pictured=jpeg is not None)
    number = catalogue.insert(
        "notices",
        watch=notice.watch,
        stream=stream,
        began=began,
        time=notice.time,
        start=notice.evidence.start,
        end=notice.evidence.end,
        recorded=notice.recorded,
        pictured=notice.pictured,
        input=notice.input,
        answer=notice.answer,
        concepts=_packed(notice.concepts),
        visible=None if notice.visible is None else _packed(notice.visible),
    )
    if jpeg is not None:
        catalogue.insert("notice_pictures", notice=number, jpeg=jpeg)
    cited = (notice.evidence,)
    said = notice.stream, notice.time, notice.input, notice.answer
    heard = cited if is_spoken else ()
    conversation.record(catalogue, Exchange(*said, "notice", notice.concepts, cited, heard))
    return replace(notice, id=number)


def forget(catalogue: Catalogue, mention: Callable[..., bool]) -> None:
    """Delete those whose words `mention` a name, and take it off the others' lists."""
    for each in _select(catalogue, "1"):
        if mention(each.input, each.answer, *each.concepts):
            catalogue.rows("DELETE FROM notices WHERE id = :id", id=each.id)
        elif mention(*each.visible or ()):
            others = _packed([name for name in each.visible or () if not mention(name)])
            sql = "UPDATE notices SET visible = :others WHERE id = :id"
            catalogue.rows(sql, others=others, id=each.id)


def drop_before(catalogue: Catalogue, recorded: float) -> None:
    catalogue.rows("DELETE FROM notices WHERE recorded < :limit", limit=recorded)
    if catalogue.value("SELECT changes()"):
        catalogue.set("unfinished prune", "yes")


def drop_with(catalogue: Catalogue, clips: Sequence[int]) -> None:
    """Before clips are deleted: their notices go, and any older ones of the same stream."""
    doomed = "clips.id IN (SELECT value FROM json_each(:ids))"
    catalogue.rows(
        "DELETE FROM notices WHERE id IN (SELECT notices.id FROM clips CROSS JOIN notices"
        f" USING (stream) WHERE {doomed} AND time >= clips.start AND time < clips.end)"
        " OR id IN (SELECT id FROM notices JOIN (SELECT stream, max(recorded) AS newest FROM clips"
        f" WHERE {doomed} GROUP BY stream) USING (stream) WHERE recorded < newest)",
        ids=json.dumps(clips),
    )


def drop_quoting(catalogue: Catalogue, utterances: str, /, **values: Any) -> None:
    """Delete those that quote some `utterances WHERE ...`."""
    catalogue.rows(
        "DELETE FROM notices WHERE visible ISNULL AND EXISTS"
        f" (SELECT 1 FROM (SELECT stream, start, end FROM {utterances}) AS said WHERE"
        " said.stream = notices.stream AND said.end > notices.start AND said.start < notices.end)",
        **values,
    )


def _select(catalogue: Catalogue, tail: str, /, **values: Any) -> list[Notice]:
    if catalogue.format < 2:
        return []
    sql = f"SELECT notices.*, name FROM notices JOIN streams ON streams.id = stream WHERE {tail}"
    return [
        Notice(
            watch=row["watch"],
            time=row["time"],
            input=row["input"],
            answer=row["answer"],
            evidence=Evidence(row["name"], row["start"], row["end"]),
            concepts=tuple(json.loads(row["concepts"])),
            visible=None if row["visible"] is None else tuple(json.loads(row["visible"])),
            id=row["id"],
            recorded=row["recorded"],
            pictured=bool(row["pictured"]),
        )
        for row in catalogue.rows(sql, **values)
    ]


def _packed(names: Sequence[str]) -> str:
    return json.dumps(names, ensure_ascii=False)


def _clamped(number: int) -> int:
    return max(0, min(number, _LARGEST))
