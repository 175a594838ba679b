"""One memory folder, opened."""

import logging
import math
import os
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Self

from pearl_agent.errors import InputError
from pearl_agent.memory import (
    binding,
    changes,
    checking,
    clips,
    concepts,
    conversation,
    dropping,
    erasing,
    folder,
    forgetting,
    spans,
    speech,
    streams,
    tracks,
)
from pearl_agent.memory import looks as stored_looks
from pearl_agent.memory.catalogue import Catalogue
from pearl_agent.memory.deliveries import Deliveries
from pearl_agent.memory.downloads import Downloads
from pearl_agent.memory.frames import FrameFiles
from pearl_agent.memory.index import Index
from pearl_agent.memory.notices import Notices
from pearl_agent.memory.records import (
    Clip,
    Concept,
    ConceptView,
    Exchange,
    Kind,
    Matrix,
    Role,
    Said,
    Sample,
    Stream,
)
from pearl_agent.memory.search import Search, unit
from pearl_agent.memory.view import MemoryView
from pearl_agent.memory.watches import StoredWatches
from pearl_agent.names import fold
from pearl_agent.types import Box, Face, Frame, Image, Subject, Utterance, Vector
from pearl_agent.video.pictures import decode_jpeg

log = logging.getLogger(__name__)


class Memory:
    """Streams, their clips and speech, concepts and the conversation. Any thread may call it.

    A change is on disk when its method returns. One process writes at a time, and a second gets
    `MemoryBusy`. With `write=False` any number may read beside it, and see each change at once.
    """

    def __init__(
        self, path: str | os.PathLike[str], *, write: bool = True, create: bool = True
    ) -> None:
        self.path = Path(path).expanduser().absolute()
        self.writable = write
        self._warned_of_cap = False
        with ExitStack() as opened, folder.explaining_faults(self.path):
            folder.prepare(self.path, create=create and write)
            if write:
                opened.enter_context(folder.writing(self.path))
            self._catalogue = Catalogue(self.path, write=write)
            opened.callback(self._catalogue.close)
            self.tracks = tracks.Tracks(self._catalogue)
            self.watches, self.notices = StoredWatches(self._catalogue), Notices(self._catalogue)
            self.deliveries = Deliveries(self._catalogue)
            self._files = FrameFiles(self.path)
            self._index = Index(self._catalogue)
            opened.callback(self._index.close)
            self._search = Search(self._catalogue, self._index)
            self.downloads = Downloads(self.path, can_be_fetched=write)
            if write:
                erasing.resume(self._catalogue, self._files)
                self.downloads.clear()
                opened.callback(self.downloads.clear)
            self._opened = opened.pop_all()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._opened.close()

    @property
    def revision(self) -> int:
        """For the writer, it rises with every change."""
        return self._catalogue.revision

    def bind(self, role: Role, name: str) -> None:
        """Record which model makes the vectors, and refuse another once there are any."""
        binding.bind(self._catalogue, role, name)

    def rebind(self, role: Role, name: str, redo: Callable[[ConceptView], Vector]) -> None:
        """Change to another model. All clips become pending again, for the caller to work off.

        `redo` gives a view's new description vector (embedder) or features (perceiver).
        """
        binding.rebind(self._catalogue, self._index, role, name, redo)

    def find_faces(self, find: Callable[[ConceptView], Face | None]) -> None:
        """Give a face to the views that were stored without one."""
        binding.find_faces(self._catalogue, find)

    def open_stream(
        self, name: str, location: str, fingerprint: str, epoch: float | None = None
    ) -> Stream:
        """The stream with this fingerprint, added if it is new. It keeps its name and epoch."""
        with self._catalogue.transaction():
            return streams.open_stream(self._catalogue, name, location, fingerprint, epoch)

    def streams(self) -> list[Stream]:
        """In the order in which they were first opened."""
        return streams.read(self._catalogue)

    def stream(self, name: str | None = None) -> Stream:
        """The stream called `name`, or the one opened most recently."""
        return streams.find(self._catalogue, name)

    def foresee_drop(self, stream: Stream) -> dropping.Dropped:
        return dropping.foresee(self._catalogue, stream)

    def drop(self, stream: Stream) -> dropping.Dropped:
        """Erase a stream and all that is of it, but for the names that were given in it."""
        dropped = dropping.drop(self._catalogue, self._files, self._index, stream)
        self.downloads.clear()
        return dropped

    def set_position(self, stream: Stream, seconds: float) -> None:
        with self._catalogue.transaction():
            sql = "UPDATE streams SET position = :seconds WHERE id = :id"
            self._catalogue.rows(sql, seconds=seconds, id=stream.id)

    def add_clip(
        self,
        stream: Stream,
        start: float,
        end: float,
        frames: Sequence[Sample],
        motion: bytes | None = None,
    ) -> Clip:
        """Store a clip, not yet embedded. The same span again returns the stored clip."""
        with self._catalogue.transaction():
            return clips.add(self._catalogue, self._files, stream, start, end, frames, motion)

    def index_clip(self, clip: Clip, vector: Vector) -> None:
        """Make a clip searchable. One that already is, or has been pruned, is left alone."""
        with self._catalogue.transaction():
            if clips.select(self._catalogue, "id = :id AND NOT indexed", id=clip.id):
                self._search.add(clip, vector)
        self._index.catch_up()

    def add_looks(
        self,
        clip: Clip,
        looks: Mapping[float, Sequence[Subject]],
        frame_vectors: Matrix | None = None,
    ) -> None:
        """Store what the detector saw at each time, and mark the clip as perceived.

        `frame_vectors` are the embedder's, a row for each of the clip's `times`.
        """
        with self._catalogue.transaction():
            if clips.exists(self._catalogue, clip):
                stored_looks.add(self._catalogue, clip, looks)
                tracks.mark(self._catalogue, clip.stream, looks)
                if frame_vectors is not None:
                    clips.add_frame_vectors(self._catalogue, clip, frame_vectors)

    def pending(self, limit: int, *, looks: bool = False) -> list[Clip]:
        """Clips not embedded or, with `looks`, lacking either vector or looks; newest first."""
        unfinished = "NOT (indexed AND perceived)" if looks else "NOT indexed"
        unfinished += " AND frames != '[]'"  # Ctrl-C once left such clips, which nothing finishes.
        return clips.select(self._catalogue, f"{unfinished} ORDER BY id DESC LIMIT :n", n=limit)

    def covered(self, stream: Stream) -> list[tuple[float, float]]:
        """The stretches that have been stored, pruned ones included, in time order."""
        return spans.read(self._catalogue, "spans", stream.id)

    def seconds_seen(self, stream: Stream) -> float:
        return round(sum(end - start for start, end in self.covered(stream)), 3)

    def add_speech(
        self, stream: Stream, start: float, end: float, utterances: Sequence[Utterance]
    ) -> None:
        """Record that a stretch was listened to, and what was said in it. Repeats add nothing."""
        with self._catalogue.transaction():
            speech.add(self._catalogue, stream, start, end, utterances)

    def heard(self, stream: Stream) -> list[tuple[float, float]]:
        """The stretches that need no more listening to, erased ones included, in time order."""
        return speech.heard(self._catalogue, stream)

    def speech(self, stream: Stream | None = None) -> list[Said]:
        condition = "stream = :id" if stream else "1"
        return speech.select(self._catalogue, condition, id=stream and stream.id)

    def meanings(self, model: str, ids: Sequence[int]) -> tuple[list[int], Matrix]:
        """The vectors that this model made of these utterances, and whose each of them is."""
        return speech.meanings(self._catalogue, model, ids)

    def add_meanings(self, model: str, ids: Sequence[int], vectors: Matrix) -> None:
        """Keep a vector for each sentence of utterances. Those of any other model are dropped."""
        with self._catalogue.transaction():
            speech.add_meanings(self._catalogue, model, ids, vectors)

    def clips(self, stream: Stream | None = None) -> list[Clip]:
        condition = f"{'stream = :id' if stream else 1} {clips.IN_TIME_ORDER}"
        return clips.select(self._catalogue, condition, id=stream and stream.id)

    def frames(self, clip: Clip) -> list[Sample]:
        return clips.frames(self._catalogue, self._files, clip)

    def frame_near(self, stream: Stream, time: float) -> Frame:
        sample = clips.frame_near(self._catalogue, self._files, stream, time)
        if sample is None:
            raise InputError(f"No frame of {stream.name!r} is stored. Add some with `pearl index`.")
        return Frame(sample[0], decode_jpeg(sample[1]))

    def define(
        self,
        stream: Stream,
        time: float,
        name: str,
        kind: Kind,
        *,
        sentence: str,
        description: str,
        frames: Sequence[Sample],
        vector: Vector | None,
        start: float | None = None,
        box: Box | None = None,
        label: str = "",
        features: Vector | None = None,
        face: Face | None = None,
        motion: bytes | None = None,
        photo: bool = False,
        change: str | None = None,
    ) -> None:
        """Name something, or add a view of it. The very same definition again adds nothing.

        `vector` embeds the description. The frames are copied, and outlive the footage. A `time`
        of infinity is outside any stream: what is said there holds at every moment. Calls with the
        same `change` are undone together. Both go for `reject` and `rename` too.
        """
        scope = self.view(stream, time).scope()
        with self._catalogue.transaction():
            changes.add(
                self._catalogue,
                scope,
                kind,
                name,
                sentence=sentence,
                description=description,
                frames=frames,
                vector=None if vector is None else unit(vector),
                start=start,
                box=box,
                label=label,
                features=features,
                face=face,
                motion=motion,
                photo=photo,
                change=change,
            )
        if vector is not None:
            self._index.catch_up()

    def reject(
        self,
        stream: Stream,
        time: float,
        name: str,
        *,
        frames: Sequence[Sample],
        box: Box | None,
        features: Vector | None,
        face: Face | None = None,
        start: float | None = None,
        photo: bool = False,
        withdraws: Collection[int] = (),
        change: str | None = None,
    ) -> None:
        """Record that this is not what `name` refers to, and take the views with these ids off."""
        scope = self.view(stream, time).scope()
        with self._catalogue.transaction():
            changes.add(
                self._catalogue,
                scope,
                "reject",
                name,
                frames=frames,
                box=box,
                features=features,
                face=face,
                start=start,
                photo=photo,
                withdraws=withdraws,
                change=change,
            )

    def rename(
        self, stream: Stream, time: float, old: str, new: str, change: str | None = None
    ) -> None:
        """Change a name from this moment on. If `new` is taken, the two concepts merge."""
        scope = self.view(stream, time).scope()
        with self._catalogue.transaction():
            changes.add(self._catalogue, scope, "rename", old, new_name=new, change=change)

    def undo(self) -> list[changes.Step]:
        """Take back the last change to names, and say what it had done."""
        return erasing.undo(self._catalogue, self._files, self._index)

    def concepts(self) -> list[Concept]:
        """The concepts as they stand after everything in every stream."""
        return [lineage.concept for lineage in concepts.read(self._catalogue).values()]

    def concept(self, name: str) -> Concept:
        """One of `concepts`. The error for an earlier name says what that became."""
        known = concepts.read(self._catalogue)
        if fold(name) not in known:
            raise concepts.unknown_name(name, known)
        return known[fold(name)].concept

    def other_called(self, name: str, concept: Concept) -> Concept | None:
        """The one that `concept` would be merged into, if it were given this name."""
        others = (each for each in self.concepts() if each.name != concept.name)
        return next((each for each in others if fold(each.name) == fold(name)), None)

    def picture(self, concept: Concept) -> Image:
        """What the concept's newest view shows. It raises if that has just been erased."""
        view = concept.views[-1]
        if not (samples := concepts.frames(self._catalogue, view.id)):
            raise InputError(f"{concept.name} has no such picture any more.")
        image = decode_jpeg(samples[len(samples) // 2][1])
        return view.box.crop(image) if view.box else image

    def view_frames(self, view: ConceptView) -> list[Frame]:
        samples = concepts.frames(self._catalogue, view.id)
        return [Frame(time, decode_jpeg(jpeg)) for time, jpeg in samples]

    def record(self, exchange: Exchange) -> None:
        """Add a turn. The same input at the same moment replaces the earlier one."""
        with self._catalogue.transaction():
            conversation.record(self._catalogue, exchange)

    def conversation(self, stream: Stream | None = None) -> list[Exchange]:
        condition = "stream = :id" if stream else "1"
        return [*conversation.select(self._catalogue, condition, id=stream and stream.id).values()]

    def latest_turns(self, among: str, limit: int = -1) -> list[Exchange]:
        """Those of one conversation, in whichever stream."""
        return conversation.latest(self._catalogue, among, limit=limit)

    def view(self, stream: Stream, time: float) -> MemoryView:
        return MemoryView(stream, time, self._catalogue, self._files, self._search)

    def everything(self) -> MemoryView:
        """The view from after the end of every stream. It is for upkeep, not for questions."""
        parts = self._catalogue, self._files, self._search
        return MemoryView(self.stream(), math.inf, *parts, _sees_all=True)

    def concept_called(self, name: str) -> Concept:
        """The concept that has this name, or else one that had it."""
        return forgetting.find(self._catalogue, name).concept

    def forget(
        self, name: str, traces: forgetting.Traces = forgetting.NO_TRACES
    ) -> forgetting.Forgotten:
        """Erase a concept from every file, with the turns and speech that mention it."""
        forgotten = erasing.forget(self._catalogue, self._files, self._index, name, traces)
        self.downloads.clear()
        return forgotten

    def foresee_forgetting(self, name: str, traces: forgetting.Traces) -> forgetting.Forgotten:
        """What `forget` would erase."""
        return forgetting.rehearse(self._catalogue, name, traces)

    def retrack(self, ids: Collection[int]) -> None:
        """Have the blocks of these tracks worked out again, where they lack a stranger's number."""
        with self._catalogue.transaction():
            changes.renumber(self._catalogue, ids)

    def vet(self, kept: Collection[int], faceless: Collection[int]) -> None:
        """Say of old tracks which stay as they are, and erase the faces and numbers of the rest."""
        erasing.vet(self._catalogue, self._files, kept, faceless)

    def prune(self, older_than: float | None = None, max_bytes: int | None = None) -> int:
        """Erase clips over `older_than` seconds old, then the oldest beyond a size; say how many.

        Their speech goes too, with the turns that drew on it. Concepts and other turns stay.
        The call is cheap when there is nothing to erase.
        """
        erased = erasing.prune(self._catalogue, self._files, self._index, older_than, max_bytes)
        if erased and older_than is None and not self._warned_of_cap and not self._has_clips():
            self._warned_of_cap = True
            log.warning("The size cap leaves room for no footage at all. Raise --max-size.")
        return erased

    def expire(self, age: float) -> int:
        """Like `prune` by age, for calling after every clip."""
        return erasing.expire(self._catalogue, self._files, self._index, age)

    def verify(self, *, repair: bool = False) -> checking.Verdict:
        """Check catalogue, frames and index against each other. A writer rebuilds a bad index.

        `repair` drops clips that have lost a frame, so that indexing stores them again.
        """
        return checking.verify(self._catalogue, self._files, self._index, repair=repair)

    def info(self) -> checking.Info:
        return checking.info(self._catalogue)

    def _has_clips(self) -> bool:
        return bool(self._catalogue.value("SELECT 1 FROM clips LIMIT 1"))
