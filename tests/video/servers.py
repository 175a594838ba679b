"""Stream servers on loopback that can be killed, stalled and brought back."""

import base64
import itertools
import signal
import socket
import subprocess
import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import av

from pearl_agent.video.pictures import encode_jpeg
from tests.sounds import sound_frame, tones
from tests.video.footage import picture

PASSWORD = "hunter2"
FPS = 20


def wait_until(condition, seconds=20):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.02)


class WebServer:
    """Serves the files in a folder, and an MJPEG camera at /cam."""

    def __init__(self, folder):
        self.folder, self.ranges = folder, True
        self.dead, self.stalled = False, False
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.owner = self
        self.root = f"http://viewer:{PASSWORD}@127.0.0.1:{self._server.server_port}"
        self.url = f"{self.root}/cam?token={PASSWORD}"
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()

    def kill(self):
        self.dead = True

    def stall(self):
        self.stalled = True

    def recover(self):
        self.dead = self.stalled = False

    def close(self):
        self.kill()
        self._server.shutdown()
        self._server.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        owner, name = self.server.owner, self.path[1:].partition("?")[0]
        expected = "Basic " + base64.b64encode(f"viewer:{PASSWORD}".encode()).decode()
        with suppress(ConnectionError):
            if owner.dead:
                return
            if self.headers["Authorization"] != expected:
                self._begin(401, {"WWW-Authenticate": 'Basic realm="camera"'})
            elif name == "cam":
                self._film(owner)
            elif (owner.folder / name).is_file():
                self._send((owner.folder / name).read_bytes(), owner.ranges)
            else:
                self._begin(404, {})

    def _begin(self, status, headers):
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, str(value))
        self.end_headers()

    def _send(self, data, ranges):
        first = int(self.headers.get("Range", "bytes=0-")[6:].split("-")[0]) if ranges else 0
        span = {"Content-Range": f"bytes {first}-{len(data) - 1}/{len(data)}"} if ranges else {}
        self._begin(206 if ranges else 200, {"Content-Length": len(data) - first, **span})
        self.wfile.write(data[first:])

    def _film(self, owner):
        self._begin(200, {"Content-Type": "multipart/x-mixed-replace; boundary=frame"})
        for index in itertools.takewhile(lambda _: not owner.dead, itertools.count()):
            if not owner.stalled:
                jpeg = encode_jpeg(picture(0, index))
                head = f"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: {len(jpeg)}\r\n\r\n"
                self.wfile.write(head.encode() + jpeg + b"\r\n")
            time.sleep(1 / FPS)

    def log_message(self, *_):
        pass


_MEDIAMTX = """
rtspAddress: 127.0.0.1:{port}
rtspTransports: [tcp]
rtmp: false
hls: false
webrtc: false
srt: false
readTimeout: 60s
authInternalUsers:
  - user: viewer
    pass: {password}
    permissions: [{{action: publish}}, {{action: read}}]
paths:
  cam:
"""


class RtspServer:
    """A real mediamtx, and a thread that publishes a picture and beeps to it."""

    def __init__(self, folder):
        with socket.socket() as spare:
            spare.bind(("127.0.0.1", 0))
            port = spare.getsockname()[1]
        self.url = f"rtsp://viewer:{PASSWORD}@127.0.0.1:{port}/cam"
        self._folder, self._process = folder, None
        self._closed, self._publishing = threading.Event(), threading.Event()
        (folder / "mediamtx.yml").write_text(_MEDIAMTX.format(port=port, password=PASSWORD))
        self._thread = threading.Thread(target=self._publish, daemon=True)
        self._start()
        self._thread.start()
        if not self._publishing.wait(20):
            self.close()
            raise RuntimeError((folder / "log.txt").read_text())

    def _start(self):
        with (self._folder / "log.txt").open("a") as log:
            self._process = subprocess.Popen(
                ["mediamtx", "mediamtx.yml"], cwd=self._folder, stdout=log, stderr=log
            )

    def kill(self):
        self._process.kill()
        self._process.wait()

    def stall(self):
        self._process.send_signal(signal.SIGSTOP)

    def recover(self):
        if self._process.poll() is None:
            self._process.send_signal(signal.SIGCONT)
        else:
            self._start()

    def close(self):
        self._closed.set()
        self.kill()
        self._thread.join(5)

    def _publish(self):
        while not self._closed.wait(0.1):
            with (
                suppress(av.FFmpegError),
                av.open(self.url, "w", format="rtsp", options={"rtsp_transport": "tcp"}) as out,
            ):
                stream = out.add_stream("libx264", FPS, options={"tune": "zerolatency", "g": "5"})
                stream.width, stream.height = 96, 64
                voice = out.add_stream("pcm_mulaw", 8000, layout="mono")
                beeps = tones(1.2, [(0, 0.4, "bravo")], 8000).reshape(-1, 8000 // FPS)
                for index in itertools.count():
                    sound = sound_frame(beeps[index % len(beeps)], 8000)
                    sound.pts = index * sound.samples
                    out.mux(voice.encode(sound))
                    frame = av.VideoFrame.from_ndarray(picture(0, index), format="rgb24")
                    frame.pts = index
                    out.mux(stream.encode(frame))
                    self._publishing.set()
                    if self._closed.wait(1 / FPS):
                        return


class Camera:
    """Stands in for `cv2.VideoCapture`."""

    url = "0"

    def __init__(self):
        self.dead, self.stalled, self.released = False, False, False

    def __call__(self, number):
        return self

    def isOpened(self):
        return not self.dead

    def get(self, setting):
        return FPS

    def read(self):
        time.sleep(1 / FPS)
        wait_until(lambda: self.dead or not self.stalled)
        return not self.dead, picture()[..., ::-1]

    def release(self):
        self.released = True

    kill, stall, recover, close = WebServer.kill, WebServer.stall, WebServer.recover, WebServer.kill
