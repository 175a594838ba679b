"""`pearl serve` as its users meet it: a process, and requests over HTTP."""

import json
import os
import secrets
import subprocess
import sys
import time
from collections.abc import Callable, Generator, Sequence
from contextlib import closing, suppress
from http.client import HTTPConnection
from pathlib import Path
from typing import Any, Self

import psutil

from pearl_agent.errors import PearlError
from pearl_agent.eval.speed.service_cameras import Camera

PATIENCE = 300.0
NAMES = ("north", "east", "south", "west")
PEARL = (sys.executable, "-m", "pearl_agent")


def came_true(condition: Callable[[], object], seconds: float) -> bool:
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            return False
        time.sleep(0.1)
    return True


def wait_until(condition: Callable[[], object], what: str) -> None:
    if not came_true(condition, PATIENCE):
        raise PearlError(f"Waited {PATIENCE:g} s in vain for {what}.")


def footprint(pid: int) -> tuple[float, int, float]:
    """Resident megabytes, open files and processor seconds, with those of child processes."""
    megabytes, handles, seconds = 0.0, 0, 0.0
    for process in [parent := psutil.Process(pid), *parent.children(recursive=True)]:
        with suppress(psutil.Error):
            megabytes += process.memory_info().rss / 1e6
            handles += process.num_fds()
            seconds += sum(process.cpu_times()[:2])
    return megabytes, handles, seconds


class Caller:
    """The standard library's client, which takes the least from the service's two cores."""

    def __init__(self, port: int, token: str) -> None:
        self.port = port
        self.headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}

    def connect(self) -> HTTPConnection:
        return HTTPConnection("127.0.0.1", self.port, timeout=PATIENCE)

    def fetch(self, connection: HTTPConnection, path: str, body: object = None) -> bytes:
        content = None if body is None else json.dumps(body)
        connection.request("POST" if content else "GET", path, content, self.headers)
        reply = connection.getresponse()
        data = reply.read()
        if reply.status != 200:
            raise PearlError(f"{path} gave status {reply.status}: {data.decode()}")
        return data

    def get(self, path: str, body: object = None) -> Any:
        with closing(self.connect()) as connection:
            return json.loads(self.fetch(connection, path, body))

    def say(self, text: str, kind: str) -> None:
        turn = self.get("/api/ask", {"text": text, "stream": "north"})
        if turn["kind"] != kind:
            raise PearlError(f"{text!r} was to give a {kind}, and gave: {turn['answer']}")

    def events(self) -> Generator[tuple[str, Any]]:
        with closing(self.connect()) as connection:
            connection.request("GET", "/api/events", headers=self.headers)
            event = ""
            for line in connection.getresponse():
                field, _, value = line.decode().strip().partition(": ")
                if field == "data":
                    yield event, json.loads(value)
                event = value

    def wait_until_all(self, state: str) -> None:
        streams = "/api/streams"
        wait_until(lambda: all(s["state"] == state for s in self.get(streams)), f"{state} streams")

    def wait_for_models(self) -> None:
        wait_until(lambda: self.get("/health")["status"] == "ok", "the models")

    def wait_for_picture(self, of: Camera, *, visitor: bool) -> None:
        """Until the first stream has taken a whole second of it."""
        of.has_visitor = visitor
        wait_until(lambda: of.shows_visitor == visitor, "the camera")
        self.wait_until_seen(of.changed + 1.5)

    def wait_until_seen(self, unix_time: float) -> None:
        def has_reached() -> bool:
            first = self.get("/api/streams")[0]
            return bool(first["epoch"] + first["time"] >= unix_time)

        wait_until(has_reached, "the stream to go on")


class Served(Caller):
    def __init__(
        self, cameras: Sequence[Camera], memory: Path, *flags: str, program: Sequence[str] = PEARL
    ) -> None:
        wait_until(lambda: all(camera.is_up for camera in cameras), "the cameras")
        token = secrets.token_urlsafe()
        sources = [f"{name}={camera.url}" for name, camera in zip(NAMES, cameras, strict=False)]
        self.process = subprocess.Popen(
            [*program, "serve", *sources, "--port", "0", "--memory", memory, *flags],
            env=os.environ | {"PEARL_TOKEN": token},
            stdout=subprocess.PIPE,
            text=True,
        )
        assert self.process.stdout
        with self.process.stdout as output:
            if not (address := output.readline()):
                raise PearlError(f"The service ended with status {self.process.wait()}.")
        super().__init__(int(address.rpartition(":")[2]), token)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.process.terminate()
        try:
            self.process.wait(PATIENCE)
        finally:
            self.process.kill()

    def settle(self) -> None:
        """Give it a while to work off what it recorded as the models loaded."""
        came_true(lambda: not any(each["lag"] for each in self.get("/api/streams")), 30)

    def introduce(self, camera: Camera) -> None:
        """Name the visitor, who is still there afterwards, and set a watch for her."""
        self.wait_until_all("live")
        self.wait_for_models()
        self.wait_for_picture(camera, visitor=True)
        self.say("This is Eileen.", "definition")
        self.say("Tell me when Eileen comes in.", "watch")
