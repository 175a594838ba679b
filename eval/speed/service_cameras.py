"""Cameras for the service's benchmark: H.264 through a real RTSP server on loopback."""

import io
import itertools
import shutil
import socket
import subprocess
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from fractions import Fraction
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Self

import av
import cv2
import numpy as np

from pearl_agent.errors import InputError
from pearl_agent.types import Image
from pearl_agent.video.pictures import read_photo

FPS = 15
_LOOP_SECONDS = 4
_CONFIGURATION = """
logLevel: error
rtspAddress: 127.0.0.1:{port}
rtspTransports: [tcp]
rtmp: false
hls: false
webrtc: false
srt: false
paths:
  all_others:
"""

Scene = Callable[[int, float | None], Image]
"""A camera's picture, from its number and from how long the visitor has been there, if at all."""


@cache
def _photo(name: str, width: int, height: int) -> Image:
    photo = read_photo(Path(str(files("skimage") / "data" / name)))
    return np.asarray(cv2.resize(photo, (width, height), interpolation=cv2.INTER_CUBIC), np.uint8)


def launch_pad(camera: int, visit: float | None) -> Image:
    """720p, from two of scikit-image's photos. The visitor is an astronaut who sways."""
    image = np.roll(_photo("rocket.jpg", 1280, 720), 160 * camera, axis=1)
    if visit is not None:
        left = 360 + round(60 * np.sin(2 * np.pi * visit / _LOOP_SECONDS + camera))
        image[120:, left : left + 600] = _photo("astronaut.png", 600, 600)
    return image


def with_noise(image: Image) -> Image:
    """As from a sensor, so that no two frames are equal."""
    noise = np.empty(image.shape, np.int16)
    cv2.randn(noise.reshape(len(image), -1), 0, 2)  # type: ignore[call-overload]
    return np.asarray(cv2.add(image, noise, dtype=cv2.CV_8U), np.uint8)


def _encoded(scene: Scene, camera: int) -> bytes:
    """A loop without the visitor, then one with. Every second begins with a key frame."""
    with av.open(buffer := io.BytesIO(), "w", format="mp4") as film:
        options = {"preset": "veryfast", "x264-params": f"keyint={FPS}:scenecut=0:bframes=0"}
        track = film.add_stream("libx264", FPS, options=options)
        track.height, track.width = scene(camera, None).shape[:2]
        for is_there, step in itertools.product((False, True), range(_LOOP_SECONDS * FPS)):
            image = with_noise(scene(camera, step / FPS if is_there else None))
            film.mux(track.encode(av.VideoFrame.from_ndarray(image, format="rgb24")))
        film.mux(track.encode())
    return buffer.getvalue()


class Camera:
    """It is encoded beforehand, so that sending it takes little from the two cores."""

    def __init__(self, url: str, film: bytes, closed: threading.Event) -> None:
        self.url, self._film, self._closed = url, film, closed
        self.has_visitor = False
        """Set it at any time. The picture follows at the next whole second."""
        self.changed = time.time()
        """When the first frame of the last arrival or departure was sent."""
        self.shows_visitor = self.is_up = False
        self.thread = threading.Thread(target=self._publish, daemon=True)

    def _publish(self) -> None:
        while not self._closed.wait(0.1):
            with suppress(av.FFmpegError):
                self._send()
            self.is_up = False

    def _send(self) -> None:
        with (
            av.open(io.BytesIO(self._film), "r") as film,
            av.open(self.url, "w", format="rtsp", options={"rtsp_transport": "tcp"}) as out,
        ):
            track = out.add_stream_from_template(film.streams.video[0])
            packets = [bytes(packet) for packet in film.demux() if packet.size]
            loop, began = len(packets) // 2, time.monotonic()
            for step in itertools.count():
                if self._closed.wait(began + step / FPS - time.monotonic()):
                    return
                if step % FPS == 0 and self.shows_visitor != self.has_visitor:
                    self.changed, self.shows_visitor = time.time(), not self.shows_visitor
                packet = av.Packet(packets[self.shows_visitor * loop + step % loop])
                packet.stream, packet.time_base = track, Fraction(1, FPS)
                packet.pts = packet.dts = step
                packet.is_keyframe = step % FPS == 0
                out.mux(packet)
                self.is_up = True


class Cameras(list[Camera]):
    """All behind one mediamtx, which `drop` kills and `restore` starts again."""

    def __init__(self, count: int, folder: Path, scene: Scene = launch_pad) -> None:
        if not shutil.which("mediamtx"):
            raise InputError("mediamtx is not on PATH. Install it, as from conda-forge.")
        with socket.create_server(("127.0.0.1", 0)) as spare:
            port = spare.getsockname()[1]
        self._closed, self._configuration = threading.Event(), folder / "mediamtx.yml"
        self._configuration.write_text(_CONFIGURATION.format(port=port))
        super().__init__(
            Camera(f"rtsp://127.0.0.1:{port}/{number}", _encoded(scene, number), self._closed)
            for number in range(count)
        )

    def __enter__(self) -> Self:
        self.restore()
        for camera in self:
            camera.thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._closed.set()
        self.drop()
        for camera in self:
            camera.thread.join(5)

    def drop(self) -> None:
        self._server.kill()
        self._server.wait()

    def restore(self) -> None:
        self._server = subprocess.Popen(
            ["mediamtx", self._configuration],
            cwd=self._configuration.parent,
            stdout=subprocess.DEVNULL,
        )
