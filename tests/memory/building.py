"""Small memories made of synthetic frames and vectors."""

import numpy as np

from pearl_agent.memory import Exchange
from pearl_agent.perception.features import describe
from pearl_agent.recognition.impressions import Impressions
from pearl_agent.recognition.upkeep import Upkeep
from pearl_agent.types import Box, Subject
from pearl_agent.video.pictures import encode_jpeg

SIZE = 48
ROOM = np.full((8, 8, 3), (150, 120, 90), np.uint8)
BOX = Box(0.25, 0.125, 0.5, 0.75)


def vector(seed):
    values = np.random.default_rng(int(seed)).standard_normal(SIZE).astype(np.float32)
    return values / np.linalg.norm(values)


def jpeg(seed):
    return encode_jpeg(np.random.default_rng(int(seed)).integers(0, 256, (18, 32, 3), np.uint8))


def features(form):
    """Of someone with this form, or that of this seed. A cosine of 0.78 is barely a match."""
    form = form if np.ndim(form) else vector(form)
    return describe(np.tile(form, (2, 2, 1)), ROOM, ROOM, is_person=True)


def subject(form, box=BOX, **more):
    return Subject(box, "person", 0.75, features(form), **more)


def forget(memory, name):
    return Upkeep(memory, Impressions()).forget(name)


def open_stream(memory, name="a.mp4", epoch=None):
    return memory.open_stream(name, f"videos/{name}", f"fingerprint of {name}", epoch)


def add_clip(memory, stream, start, end, *, indexed=True):
    """A clip with a frame each second, whose vector is `vector(start)`."""
    times = [float(time) for time in np.arange(start, end)]
    clip = memory.add_clip(stream, start, end, [(t, jpeg(t)) for t in times], b"from %g" % start)
    if indexed:
        memory.index_clip(clip, vector(start))
    return clip


def define(memory, stream, time, name, kind="entity", seed=1000, **details):
    given = {
        "sentence": f"This is {name}.",
        "description": f"someone who looks like number {seed}",
        "frames": [(time, jpeg(seed))],
        "vector": vector(seed + 1),
        "box": BOX,
        "features": features(seed),
    }
    memory.define(stream, time, name, kind, **given | details)


def exchange(stream, time, text, answer="Yes.", concepts=(), evidence=()):
    return Exchange(stream.name, time, text, answer, "answer", concepts, evidence)


def spans(clips):
    return [(clip.start, clip.end) for clip in clips]


def names(memory_or_view):
    return [concept.name for concept in memory_or_view.concepts()]


def all_bytes(folder):
    """Every path and every file's content."""
    return b"\n".join(
        bytes(path.relative_to(folder)) + (path.read_bytes() if path.is_file() else b"")
        for path in folder.rglob("*")
    )


def wait_for_index(memory):
    memory._index.complete()
