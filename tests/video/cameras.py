"""An HTTP camera on loopback that sends whatever bytes a test gives it."""

import itertools
import re
import socketserver
import threading
import time
from contextlib import suppress

from pearl_agent.video.pictures import encode_jpeg
from tests.video.footage import picture

MULTIPART = b"HTTP/1.0 200 OK\r\nContent-Type: multipart/x-mixed-replace;boundary=frame\r\n\r\n"


def jpeg(scene=0, size=(96, 64)):
    return encode_jpeg(picture(scene, 0, size))


def with_thumbnail(data):
    segment = b"Exif\0\0" + jpeg(2, (16, 16))
    return data[:2] + b"\xff\xe1" + (len(segment) + 2).to_bytes(2) + segment + data[2:]


def without_tables(data):
    """Many cameras leave out the Huffman tables, which are then the standard's."""
    while (at := data.find(b"\xff\xc4")) >= 0:
        data = data[:at] + data[at + 2 + int.from_bytes(data[at + 2 : at + 4]) :]
    return data


def part(data, length=None):
    return b"--frame\r\nContent-Length: %d\r\n\r\n%s\r\n" % (length or len(data), data)


def stream(head=MULTIPART, wrap=part):
    """Scenes 0 and 1 in turn, for ever."""
    yield head
    for scene in itertools.cycle([0, 1]):
        yield wrap(jpeg(scene))
        time.sleep(0.01)


def endless(piece):
    while True:
        yield piece
        time.sleep(0.001)


class RawCamera(socketserver.ThreadingTCPServer):
    """`answer` takes a request's path and headers, and gives the pieces of the whole reply."""

    daemon_threads = True

    def __init__(self, answer):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.answer, self.requests, self.clients = answer, [], 0
        self.host = f"127.0.0.1:{self.server_address[1]}"
        self.url = f"http://{self.host}/cam"
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def close(self):
        self.shutdown()
        self.server_close()


class _Handler(socketserver.StreamRequestHandler):
    def handle(self):
        lines = itertools.takewhile(bytes.strip, self.rfile)
        text = b"".join(lines).decode()
        headers = {name.lower(): value for name, value in re.findall(r"(?m)^(\S+): (.*)\r", text)}
        self.server.requests.append(headers)
        self.server.clients += 1
        with suppress(ConnectionError):
            for piece in self.server.answer(text.split()[1], headers):
                self.wfile.write(piece)
        self.server.clients -= 1
