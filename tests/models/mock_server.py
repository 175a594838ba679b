"""A loopback server that speaks the OpenAI protocol, and fails in the ways that real ones do."""

import hashlib
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

import numpy as np

from pearl_agent.models.server.chat import _GREETING


class MockServer:
    """By default, replies are a function of the messages. `faults` are played one to a request.

    Greetings and the counting of pictures go to `greetings`, not `requests`, and meet no fault.
    """

    def __init__(self):
        self.models = [{"id": "mock-8B", "owned_by": "vllm", "max_model_len": 32768}]
        self.routes = {}
        self.faults = []
        self.reply = None
        self.tool_calls = None
        self.top_logprobs = {"A": -0.5, "B": -1.5, " A": -3.0, "The": -4.0}
        self.picture_tokens = 70
        self.counts = True
        self.requests = []
        self.greetings = []
        self.headers = []
        self.stopping = threading.Event()
        self._http = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._http.mock = self
        self.url = f"http://127.0.0.1:{self._http.server_port}/v1"
        threading.Thread(target=self._http.serve_forever, args=[0.01], daemon=True).start()

    def refuse(self, request):
        """The status and body with which the product that is imitated would refuse it."""

    def read(self, request):
        """The request as far as the model gets to see it."""
        return request

    def tokens(self, request):
        texts = [m["content"] for m in request["messages"] if isinstance(m["content"], str)]
        texts += [part["text"] for part in parts_of(request, "text")]
        pictures = len(parts_of(request, "image_url"))
        return sum(len(text.split()) + 2 for text in texts) + pictures * self.picture_tokens

    def complete(self, request, text):
        """The message, why it ended, and what to add to the usage."""
        return {"content": text}, "stop", {}

    def stop(self):
        self.stopping.set()
        self._http.shutdown()
        self._http.server_close()


def parts_of(request, kind):
    contents = [message["content"] for message in request["messages"]]
    return [p for parts in contents if isinstance(parts, list) for p in parts if p["type"] == kind]


def length_of(request):
    return request.get("max_tokens") or request.get("max_completion_tokens")


def as_stream(events):
    return "".join(f"data: {json.dumps(event)}\n\n" for event in events)


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_GET(self):
        mock = self.server.mock
        mock.headers.append(self.headers)
        path = urlsplit(self.path).path
        if path == "/v1/models":
            self._send(200, {"object": "list", "data": mock.models})
        elif path in mock.routes:
            self._send(200, mock.routes[path]())
        else:
            self._send(200, "<html>Welcome</html>", "text/html")

    def do_POST(self):
        mock = self.server.mock
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        messages = json.dumps(request["messages"])
        is_greeting = _GREETING in messages
        (mock.greetings if is_greeting else mock.requests).append(request)
        fault = mock.faults.pop(0) if mock.faults and not is_greeting else None
        digest = hashlib.sha256(messages.encode()).digest()
        if isinstance(fault, tuple):
            status, body = fault
            self._send(status, {"error": {"message": body}} if isinstance(body, str) else body)
        elif refusal := mock.refuse(request):
            self._send(*refusal)
        elif fault == "stall":
            mock.stopping.wait()
        elif self.path == "/v1/embeddings":
            vector = np.random.default_rng(list(digest)).normal(size=16) * (fault != "empty")
            self._send(200, {"data": [{"embedding": vector.tolist(), "index": 0}]})
        else:
            request = mock.read(request)
            reply = "OK" if is_greeting else mock.reply
            reply = reply(request) if callable(reply) else reply
            text = digest.hex()[: length_of(request)] if reply is None else reply
            self._chat(request, "" if fault == "empty" else text, fault)

    def _chat(self, request, text, fault):
        mock = self.server.mock
        message, finish, more = mock.complete(request, text)
        usage = {"prompt_tokens": mock.tokens(request), "completion_tokens": 1, **more}
        counted = {"usage": usage} if mock.counts else {}
        if not request.get("stream"):
            if "tools" in request:
                message = {"tool_calls": mock.tool_calls, **message}
            choice = {"message": message, "finish_reason": finish}
            if request.get("logprobs") and mock.top_logprobs:
                top = [{"token": t, "logprob": p} for t, p in mock.top_logprobs.items()]
                choice["logprobs"] = {"content": [{**top[0], "top_logprobs": top}]}
            self._send(200, {"choices": [choice], **counted})
            return
        deltas = [{key: letter} for key, said in message.items() for letter in said]
        events = [{"choices": [{"delta": delta}]} for delta in deltas]
        if fault == "error":
            events.append({"error": {"message": "the engine died"}})
        elif fault is None or fault == "empty":
            events.append({"choices": [{"delta": {}, "finish_reason": finish}]})
            events.append({"choices": [], **(counted if "stream_options" in request else {})})
        self._send(200, as_stream(events), "text/event-stream")
        if fault == "stall later":
            mock.stopping.wait()

    def _send(self, status, body, kind="application/json"):
        self.send_response(status)
        self.send_header("Content-Type", kind)
        self.send_header("Retry-After-Ms", "1")
        self.end_headers()
        self.wfile.write((body if isinstance(body, str) else json.dumps(body)).encode())
