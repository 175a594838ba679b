"""Writing frames, and their sound, as an MP4 file."""

from collections.abc import Iterable
from fractions import Fraction
from itertools import chain
from pathlib import Path

import av
from av.container import OutputContainer

from pearl_agent.types import Frame
from pearl_agent.video.light import BT709
from pearl_agent.video.sound import FOR_PEOPLE, Tape


def write_mp4(
    path: str | Path, frames: Iterable[Frame], fps: float, sound: Tape | None = None
) -> None:
    """Write H.264 at a constant rate, in the first frame's size. Times are not used.

    `sound` is in the shape `FOR_PEOPLE`, and starts with the first frame.
    """
    images = (frame.image for frame in frames)
    first = next(images, None)
    if first is None:
        raise ValueError("A video needs at least one frame.")
    height, width = first.shape[:2]
    with av.open(str(Path(path).absolute()), "w", format="mp4") as container:
        stream = container.add_stream(
            "libx264",
            rate=Fraction(fps).limit_denominator(1001),
            options={"preset": "veryfast", "crf": "20"},
        )
        stream.width, stream.height = width, height
        # Halved colour planes, which every player reads, need even sides.
        stream.pix_fmt = "yuv444p" if width % 2 or height % 2 else "yuv420p"
        # Players differ in what they take untagged colours for.
        tags = stream.codec_context
        tags.colorspace = tags.color_primaries = tags.color_trc = BT709
        track = _SoundWriter(container, sound) if sound else None
        for index, image in enumerate(chain([first], images)):
            picture = av.VideoFrame.from_ndarray(image, format="rgb24").reformat(
                stream.width,
                stream.height,
                stream.pix_fmt,
                dst_colorspace="ITU709",
                dst_color_range="MPEG",
            )
            picture.pts = index
            container.mux(stream.encode(picture))
            if track:
                track.write_until((index + 1) / fps)
        container.mux(stream.encode())
        if track:
            track.finish()


class _SoundWriter:
    def __init__(self, container: OutputContainer, tape: Tape) -> None:
        self._container = container
        self._stream = container.add_stream("aac", rate=FOR_PEOPLE.rate, layout="stereo")
        self._tape = tape
        self._written = 0

    def write_until(self, time: float) -> None:
        samples = self._tape.take(self._tape.start + time).samples
        frame = av.AudioFrame.from_ndarray(samples.reshape(1, -1), format="s16", layout="stereo")
        frame.sample_rate, frame.pts = FOR_PEOPLE.rate, self._written
        self._written += len(samples)
        self._container.mux(self._stream.encode(frame))

    def finish(self) -> None:
        self._container.mux(self._stream.encode())
