"""An MJPEG camera on loopback that shows drawn figures, and can be cut off."""

import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from pearl_agent.video.pictures import encode_jpeg
from tests.figures import actor, stage_frames

PASSWORD = "hunter2"
_FPS = 5


class Camera:
    def __init__(self, *colours, dead=False):
        self.dead = dead
        self.show(*colours)
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.camera = self
        port = self._server.server_port
        self.url = f"http://viewer:{PASSWORD}@127.0.0.1:{port}/cam?token={PASSWORD}"
        threading.Thread(target=self._server.serve_forever, args=(0.05,), daemon=True).start()

    def show(self, *colours):
        cast = [actor(colour, (at + 1) / (len(colours) + 1)) for at, colour in enumerate(colours)]
        self.jpeg = encode_jpeg(next(stage_frames([(1, cast)])).image)

    def close(self):
        self.dead = True
        self._server.shutdown()
        self._server.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        camera = self.server.camera
        if camera.dead:
            return
        with suppress(ConnectionError):
            self.send_response(200)
            self.send_header("Content-Type", "multipart/x-mixed-replace; boundary=frame")
            self.end_headers()
            while not camera.dead:
                jpeg = camera.jpeg
                head = f"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: {len(jpeg)}\r\n\r\n"
                self.wfile.write(head.encode() + jpeg + b"\r\n")
                time.sleep(1 / _FPS)

    def log_message(self, *_):
        pass
