"""The standing watches, and how far each has got."""

import json
import math
import sqlite3
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from datetime import datetime
from typing import NamedTuple

from pearl_agent.memory import deliveries, notices, streams
from pearl_agent.memory.catalogue import Catalogue
from pearl_agent.memory.notices import Notice
from pearl_agent.memory.records import Concept, Stream
from pearl_agent.names import fold
from pearl_agent.query import Scene

DAY = 24 * 60
"""In minutes."""
LIVE = 0
"""Stands for a stream's id where all live streams, which share the clock, count as one."""


class Hours(NamedTuple):
    """Minutes after midnight, by the local clock. They may run across midnight."""

    opens: int
    closes: int

    def hold_at(self, unix_time: float) -> bool:
        clock = datetime.fromtimestamp(unix_time)
        minute = clock.hour * 60 + clock.minute
        return (minute - self.opens) % DAY < (self.closes - self.opens) % DAY


@dataclass(frozen=True)
class Watch:
    """What the user wants to be told of."""

    scene: Scene
    stream: str | None = None
    """The one that it is for. None is all."""
    hours: Hours | None = None
    seconds: float = 0.0
    """For how long the scene must have held or, if it is a leaving, have been over."""
    until: float | None = None
    """The Unix time at which it lapses."""

    @property
    def needs_clock(self) -> bool:
        return bool(self.hours or self.until)

    def covers(self, stream: Stream, time: float) -> bool:
        if self.stream not in {None, stream.name}:
            return False
        if stream.epoch is None:
            return not self.needs_clock
        return self.until is None or stream.epoch + time < self.until


@dataclass(frozen=True)
class Standing:
    """A stored watch."""

    id: int
    watch: Watch
    origin: int | None
    """The id of the stream in which it was set."""
    time: float
    epoch: float | None
    """That stream's."""
    held: bool
    """Whether its scene held as it was set."""
    views: Mapping[str, int]
    """For each name, the id of the concept's first view, which outlasts a renaming."""

    def among(self, concepts: Iterable[Concept]) -> "Standing | None":
        """With the names that its concepts have now. None if one of them is not known."""
        by_view = {view.id: each.name for each in concepts for view in each.views}
        by_name = {fold(name): name for name in by_view.values()}
        found = {old: by_view.get(n) or by_name.get(fold(old)) for old, n in self.views.items()}
        names = {old: new for old, new in found.items() if new}
        if len(names) < len(found):
            return None
        return replace(self, watch=replace(self.watch, scene=_renamed(self.watch.scene, names)))


@dataclass(frozen=True)
class Progress:
    """Times are by the clock for live streams, and otherwise those of the one stream."""

    time: float = -math.inf
    """Of the latest sample."""
    held: float = -math.inf
    """When the scene last held."""
    last: int | None = None
    """The id of the stream in which it did."""
    began: float = -math.inf
    """The last time before that visit."""
    stay: float = 0.0
    """Seconds of that visit that were watched."""
    away: Mapping[int, float] = field(default_factory=dict)
    """For each stream, the seconds that were watched since."""
    told: float = -math.inf
    """When the visit, or the end of one, ceased to be news."""
    heads: int = 0
    """How many are on that visit, if the watch is for anyone. 0 until they have been counted."""
    fewer: float = 0.0
    """Seconds for which there have been fewer."""


class Raised(NamedTuple):
    notice: Notice
    began: float
    """The event lies between this and the notice's time."""
    jpeg: bytes | None


class StoredWatches:
    def __init__(self, catalogue: Catalogue) -> None:
        self._catalogue = catalogue

    def read(self) -> list[Standing]:
        """Those that are not cancelled, with the names that they were set with."""
        if self._catalogue.format < 2:
            return []
        rows = self._catalogue.rows(
            "SELECT watches.*, name, (SELECT epoch FROM streams WHERE id = origin) AS set_epoch"
            " FROM watches LEFT JOIN streams ON streams.id = stream"
            " WHERE NOT cancelled ORDER BY watches.id"
        )
        return list(map(_standing, rows))

    def add(self, new: Standing, clock: int, progress: Progress) -> Standing:
        """The same watch at the same moment is the stored one again, as in a script's rerun."""
        catalogue, watch = self._catalogue, new.watch
        with catalogue.transaction():
            if new.epoch is not None:
                catalogue.rows("DELETE FROM watches WHERE until < :now", now=new.epoch + new.time)
            row = {
                "origin": new.origin,
                "time": new.time,
                "scene": watch.scene.model_dump_json(exclude_defaults=True),
                "stream": watch.stream and streams.find(catalogue, watch.stream).id,
                "opens": watch.hours.opens if watch.hours else None,
                "closes": watch.hours.closes if watch.hours else None,
                "seconds": watch.seconds,
                "until": watch.until,
            }
            same = " AND ".join(f"{column} IS :{column}" for column in row)
            number = catalogue.insert(
                "watches",
                id=catalogue.value(f"SELECT id FROM watches WHERE {same}", **row),
                held=new.held,
                views=json.dumps(new.views, ensure_ascii=False),
                **row,
            )
            catalogue.rows("DELETE FROM watch_progress WHERE watch = :id", id=number)
            self._put(number, clock, progress)
        return replace(new, id=number)

    def cancel(self, ids: Collection[int]) -> None:
        with self._catalogue.transaction():
            for number in ids:
                self._catalogue.rows("UPDATE watches SET cancelled = 1 WHERE id = :id", id=number)
                self._catalogue.rows("DELETE FROM watch_progress WHERE watch = :id", id=number)

    def progress(self, watch: int, clock: int) -> Progress | None:
        sql = "SELECT progress FROM watch_progress WHERE watch = :watch AND clock = :clock"
        if not (packed := self._catalogue.value(sql, watch=watch, clock=clock)):
            return None
        fields = json.loads(packed)
        return Progress(**fields | {"away": {int(n): it for n, it in fields["away"].items()}})

    def advance(
        self,
        watch: int,
        progress: Mapping[int, Progress],
        raised: Raised | None = None,
        addresses: Sequence[str] = (),
    ) -> Notice | None:
        """Store progress by its clock, and with it a notice, its picture and its deliveries.

        The notice is returned if it is new, and its watch has not gone meanwhile.
        """
        catalogue = self._catalogue
        with catalogue.transaction():
            if not catalogue.value("SELECT NOT cancelled FROM watches WHERE id = :id", id=watch):
                return None
            for clock, each in progress.items():
                self._put(watch, clock, each)
            if notice := raised and notices.add(catalogue, *raised):
                deliveries.add(catalogue, notice.id, addresses)
            return notice or None

    def _put(self, watch: int, clock: int, progress: Progress) -> None:
        packed = json.dumps(asdict(progress), default=float)
        self._catalogue.insert("watch_progress", watch=watch, clock=clock, progress=packed)


def forget(catalogue: Catalogue, events: Collection[int], mention: Callable[..., bool]) -> None:
    """Delete the watches for a concept, cancelled ones too, and all that `mention` its name.

    `events` are the ids of its own.
    """
    others = {number for (number,) in catalogue.tuples("SELECT id FROM events")} - {*events}
    for row in catalogue.rows("SELECT id, scene, views FROM watches"):
        scene, views = Scene.model_validate_json(row["scene"]), json.loads(row["views"])
        texts = [scene.says, scene.speaker, *(name for name in views if views[name] not in others)]
        if any(view in events for view in views.values()) or mention(*filter(None, texts)):
            catalogue.rows("DELETE FROM watches WHERE id = :id", id=row["id"])
            catalogue.rows("DELETE FROM notices WHERE watch = :id", id=row["id"])
    notices.forget(catalogue, mention)
    catalogue.rewrite("watches", "notices")


def _standing(row: sqlite3.Row) -> Standing:
    hours = None if row["opens"] is None else Hours(row["opens"], row["closes"])
    scene = Scene.model_validate_json(row["scene"])
    watch = Watch(scene, row["name"], hours, row["seconds"], row["until"])
    where = row["origin"], row["time"], row["set_epoch"]
    return Standing(row["id"], watch, *where, bool(row["held"]), json.loads(row["views"]))


def _renamed(scene: Scene, names: Mapping[str, str]) -> Scene:
    if all(old == new for old, new in names.items()):
        return scene
    lists = {
        role: tuple(dict.fromkeys(names[name] for name in getattr(scene, role)))
        for role in ("who", "among", "besides", "without")
    }
    lists["without"] = tuple(name for name in lists["without"] if name not in lists["who"])
    return scene.but(**lists, move=names.get(scene.move or "", scene.move))
