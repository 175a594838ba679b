"""The real service on a free loopback port, on a thread of the test's process."""

import json
import socket
import threading

import httpx2

from pearl_agent import Settings
from pearl_agent.service.listing import entries_of
from pearl_agent.service.server import Server
from tests.video.servers import wait_until

PATIENCE = 120


class Served:
    """`client` sends the token, and `service` is what the routes are handed."""

    def __init__(self, sources, settings, **how):
        self.server = Server(entries_of([*map(str, sources)], settings), settings, **how)
        self.service, self.url, self.port = self.server.service, self.server.url, self.server.port
        self.token = self.server.token.secret
        self.headers = {"Authorization": f"Bearer {self.token}"}
        self.client = self.new_client(headers=self.headers)
        self.failure = None
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._thread.start()

    def _run(self):
        try:
            with self.server:
                self.server.run()
        except Exception as error:
            self.failure = error

    def new_client(self, **how):
        return httpx2.Client(base_url=self.url, timeout=PATIENCE, trust_env=False, **how)

    def connect(self):
        """A bare connection, for what no well-behaved client does."""
        return socket.create_connection(("127.0.0.1", self.port), PATIENCE)

    def head(self, method, path, length=0):
        return (
            f"{method} {path} HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {self.token}\r\n"
            f"Content-Type: application/json\r\nContent-Length: {length}\r\n\r\n"
        ).encode()

    def get(self, path, **query):
        reply = self.client.get(path, params=query or None)
        assert reply.status_code == 200, reply.text
        return reply.json()

    def ask(self, text, **body):
        reply = self.client.post("/api/ask", json={"text": text, **body})
        assert reply.status_code == 200, reply.text
        return reply.json()

    def states(self):
        return {stream["name"]: stream["state"] for stream in self.get("/api/streams")}

    def wait_until(self, condition):
        wait_until(condition, PATIENCE)

    def wait_until_started(self):
        self.wait_until(lambda: "starting" not in self.states().values())

    def wait_until_ended(self):
        """Until every file has been played and indexed."""
        self.wait_until(
            lambda: all(s["state"] == "ended" and not s["lag"] for s in self.get("/api/streams"))
        )

    def close(self):
        self.client.close()
        self.server.stop()
        self._thread.join(PATIENCE)
        assert not self._thread.is_alive()


def events_in(reply):
    """(event, data) for each server-sent event of a streamed reply."""
    for line in reply.iter_lines():
        if line.startswith("event: "):
            event = line.removeprefix("event: ")
        elif line.startswith("data: "):
            yield event, json.loads(line.removeprefix("data: "))


def serving(memory):
    """The body of a fixture that yields `serve(*sources, **settings)`, and closes what it made."""
    made = []

    def serve(*sources, wait=True, port=0, hosts=(), **settings):
        settings = Settings(**{"memory": memory, **settings})
        made.append(Served(sources, settings, port=port, hosts=hosts))
        if wait:
            made[-1].wait_until_started()
        return made[-1]

    yield serve
    for served in made:
        served.close()
