"""The processor time of decoding, cutting and storing, with no model."""

import math
import time
from contextlib import closing
from fractions import Fraction
from itertools import pairwise
from pathlib import Path
from tempfile import mkdtemp

import av
import scenedetect
from av.video.frame import PictureType

from pearl_agent.eval.speed.figures import Figure
from pearl_agent.eval.speed.rig import Rig
from pearl_agent.eval.speed.stopwatch import seconds
from pearl_agent.ingest.playhead import Playhead
from pearl_agent.ingest.recorder import Recorder
from pearl_agent.memory import Memory
from pearl_agent.perception.motion_recorder import MotionRecorder
from pearl_agent.video.opening import open_source
from pearl_agent.video.segmenter import MAX_CLIP_SECONDS


def ingest_vs_decode(rig: Rig) -> Figure:
    bare = seconds(lambda: _decode(rig.video), time.process_time)
    ours, without = rig.once(_ours), rig.once(_ours_without_motion)
    parts = {"cpu_seconds": ours, "bare_decode_cpu_seconds": bare}
    return Figure(ours / bare, parts | {"without_motion": without / bare})


def ingest_speedup(rig: Rig) -> Figure:
    theirs = seconds(lambda: _detect_and_encode(rig.video, rig.scratch), time.process_time)
    ours, without = rig.once(_ours), rig.once(_ours_without_motion)
    parts = {"cpu_seconds": ours, "re_encoding_cpu_seconds": theirs}
    return Figure(theirs / ours, parts | {"without_motion": theirs / without})


def _ours(rig: Rig) -> float:
    if rig.settings.method == "paper":
        return rig.once(_ours_without_motion)
    return seconds(lambda: _record(rig, MotionRecorder()), time.process_time)


def _ours_without_motion(rig: Rig) -> float:
    return seconds(lambda: _record(rig, None), time.process_time)


def _record(rig: Rig, motion: MotionRecorder | None) -> None:
    with Memory(mkdtemp(dir=rig.scratch)) as memory:
        source = open_source(rig.video)
        stream = memory.open_stream(source.name, source.location, source.fingerprint)
        playhead = Playhead(
            source, memory, stream, lambda start: Recorder(memory, stream, start, motion=motion)
        )
        with closing(playhead):
            for _ in playhead.advance(math.inf):
                pass


def _decode(video: Path) -> None:
    with av.open(str(video.absolute())) as container:
        for _ in container.decode(video=0):
            pass


def _detect_and_encode(video: Path, folder: Path) -> None:
    """The authors' way: find the scenes, then write each clip with libx264 at its defaults.

    They start FFmpeg and seek for each clip. One more pass over the file is cheaper than that.
    """
    detector = scenedetect.ContentDetector(threshold=27)
    scenes = scenedetect.detect(str(video.absolute()), detector, start_in_scene=True)
    with av.open(str(video.absolute())) as container:
        frames, source = container.decode(video=0), container.streams.video[0]
        rate = source.guessed_rate or 30
        longest = round(MAX_CLIP_SECONDS * rate)
        cuts = [cut for a, b in scenes for cut in range(a.frame_num, b.frame_num, longest)]
        for first, last in pairwise([*cuts, scenes[-1][1].frame_num]):
            with av.open(str(folder / "clip.mp4"), "w") as clip:
                stream = clip.add_stream("libx264", rate=rate)
                stream.width, stream.height = source.width // 2 * 2, source.height // 2 * 2
                for index, frame in zip(range(last - first), frames, strict=False):
                    frame.pts, frame.time_base = index, 1 / Fraction(rate)
                    frame.pict_type = PictureType.NONE
                    clip.mux(stream.encode(frame))
                clip.mux(stream.encode())
