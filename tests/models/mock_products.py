"""Mock servers that behave as each product's source, documentation or bug reports say it does."""

import json

import pytest

from tests.models.mock_server import MockServer, as_stream, length_of, parts_of

MUSING = "Hmm, A or B? Let me weigh each in turn. " * 3


@pytest.fixture
def start():
    """Starts a product with some of its attributes set."""
    started = []

    def start_(product, **settings):
        started.append(product())
        vars(started[-1]).update(settings)
        return started[-1]

    yield start_
    for server in started:
        server.stop()


def error(message, status=400):
    return status, {"error": {"message": message}}


def think(request, text, field="reasoning"):
    """A reply whose reasoning, at a letter to a token, comes out of the same budget."""
    length = length_of(request)
    message = {field: MUSING[:length], "content": text[: max(0, length - len(MUSING))]}
    return message, "stop" if message["content"] == text else "length", {}


class Vllm(MockServer):
    """With a model that thinks unless its template is told not to."""

    images = 999
    parses_tools = True

    def refuse(self, request):
        context = self.models[0]["max_model_len"]
        if len(parts_of(request, "image_url")) > self.images:
            return error(f"At most {self.images} image(s) may be provided in one prompt.")
        if self.tokens(request) + length_of(request) > context:
            return error(f"This model's maximum context length is {context} tokens.")
        if "tools" in request and not self.parses_tools:
            return error('"auto" tool choice requires --enable-auto-tool-choice to be set')
        return None

    def complete(self, request, text):
        is_off = request.get("chat_template_kwargs") == {"enable_thinking": False}
        return super().complete(request, text) if is_off else think(request, text)


class Thinker(MockServer):
    """A model that always thinks. With no `field`, the server has no parser to take that out."""

    field = "reasoning"
    opening, closing = "<think>", "</think>"
    musing = MUSING

    def complete(self, request, text):
        if self.field:
            return think(request, text, self.field)
        whole = f"{self.opening}{self.musing}{self.closing}\n\n{text}"
        said = whole[: length_of(request)]
        return {"content": said}, "stop" if said == whole else "length", {}


class Unknown(MockServer):
    """Tells nothing of itself, and keeps only the end of a prompt that is too long."""

    context = 4096

    def __init__(self):
        super().__init__()
        self.models = [{"id": "mock-8B", "owned_by": "me"}]
        self.picture_tokens = 400
        self.cuts = 0

    def weigh(self, request):
        return self.tokens(request)

    def read(self, request):
        request = json.loads(json.dumps(request))
        message = request["messages"][-1]
        while self.weigh(request) > self.context:
            self.cuts += 1
            message["content"] = message["content"][1 if parts_of(request, "text") else 3000 :]
        return request


class Ollama(Unknown):
    """Chooses what to drop at 768 tokens an image, and tells its context once a model is loaded."""

    def __init__(self):
        super().__init__()
        name = "me/vision:latest"
        self.models = [{"id": name, "owned_by": "me"}]
        self.size = "8.8B"
        self.routes = {
            "/api/tags": lambda: {
                "models": [{"name": name, "details": {"parameter_size": self.size}}]
            },
            "/api/ps": lambda: {
                "models": [{"name": name, "context_length": self.context}] * bool(self.greetings)
            },
        }

    def weigh(self, request):
        extra = max(0, 768 - self.picture_tokens) * len(parts_of(request, "image_url"))
        return self.tokens(request) + extra

    def complete(self, request, text):
        is_off = request.get("reasoning_effort") == "none"
        return super().complete(request, text) if is_off else think(request, text)


class LmStudio(MockServer):
    """Answers an overflow with a status of 200."""

    context = 8192
    overflow = "event"

    def __init__(self):
        super().__init__()
        self.models = [{"id": "mock-8B", "owned_by": "organization_owner"}]
        self.routes = {"/api/v1/models": self._list}

    def _list(self):
        instance = {"id": "mock-8B", "config": {"context_length": self.context}}
        return {"models": [{"key": "mock-8B", "loaded_instances": [instance]}]}

    def refuse(self, request):
        if self.tokens(request) <= self.context:
            return None
        said = f"The model is loaded with a context length of only {self.context} tokens."
        event = {
            "event": {"error": {"message": said}},
            "body": {"error": "Context size has been exceeded."},
            "empty": {"choices": [{"delta": {}, "finish_reason": "stop"}]},
            "nothing": {},
        }[self.overflow]
        if not request.get("stream") or self.overflow == "body":
            return 200, event
        return 200, as_stream([event] if event else []), "text/event-stream"


class OpenAi(MockServer):
    """`efforts` are those that the model takes; with none it does not reason."""

    efforts = ("minimal", "low", "medium", "high")

    def __init__(self):
        super().__init__()
        self.models = [{"id": "gpt", "owned_by": "system"}]

    def refuse(self, request):
        effort = request.get("reasoning_effort")
        if "chat_template_kwargs" in request:
            return error("Unknown parameter: 'chat_template_kwargs'.")
        if not self.efforts:
            return effort and error("Unrecognized request argument supplied: reasoning_effort")
        if "max_tokens" in request:
            return error("Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens'.")
        if effort and effort not in self.efforts:
            return error(f"Unsupported value: 'reasoning_effort' does not support '{effort}'.")
        if "temperature" in request and effort != "none":
            return error("Unsupported value: 'temperature' does not support 0 with this model.")
        if request.get("top_logprobs", 0) > 5:
            return error("Invalid value for 'top_logprobs': must be less than or equal to 5.")
        if not request.get("stream") and length_of(request) < (2 if effort == "none" else 300):
            return error("Could not finish: max_tokens or model output limit was reached.")
        return None

    def complete(self, request, text):
        if not self.efforts or request.get("reasoning_effort") == "none":
            return super().complete(request, text)
        message, finish, _ = think(request, text)
        details = {"reasoning_tokens": len(message.pop("reasoning"))}
        return message, finish, {"completion_tokens_details": details}


class Gemini(MockServer):
    """Cannot stop thinking, signs its calls, and wants each signature back."""

    def __init__(self):
        super().__init__()
        self.models = [{"id": "models/gemini-pro", "owned_by": "google"}]
        self.signatures = {"skip_thought_signature_validator"}

    def refuse(self, request):
        calls = [m["tool_calls"][0] for m in request["messages"] if m.get("tool_calls")]
        if unknown := request.keys() & {"chat_template_kwargs", "logprobs"}:
            said = f'Invalid JSON payload received. Unknown name "{min(unknown)}".'
        elif request.get("reasoning_effort") in ("none", "minimal"):
            said = "Request contains an invalid argument."
        elif any(signature_of(call) not in self.signatures for call in calls):
            said = "Function call is missing a thought_signature in functionCall parts."
        else:
            return None
        return 400, [{"error": {"code": 400, "message": said, "status": "INVALID_ARGUMENT"}}]

    def complete(self, request, text):
        message, finish, _ = think(request, text)
        total = self.tokens(request) + 1 + len(message.pop("reasoning"))
        if "tools" in request and request["messages"][-1]["role"] == "tool":
            message["tool_calls"] = None
        elif "tools" in request:
            self.signatures.add(signature := f"signed{len(self.signatures)}")
            extra = {"google": {"thought_signature": signature}}
            message["tool_calls"] = [{**self.tool_calls[0], "extra_content": extra}]
        return message, finish, {"total_tokens": total}


def signature_of(call):
    return call.get("extra_content", {}).get("google", {}).get("thought_signature")
