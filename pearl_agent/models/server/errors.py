"""What a server's complaint means. Each words it in its own way, under any status."""

import re
from collections.abc import Sequence

from pearl_agent.errors import ModelError

_TOO_LARGE = re.compile(
    r"context[ _](length|size|window|limit|overflow)|maximum model length|max_model_len"
    r"|(prompt|input|request|payload|body|entity)( is)? too (long|large)"
    r"|token count.* exceeds|too many (input )?(images|tokens)|maximum number of images",
    re.IGNORECASE,
)
_IMAGES = re.compile(
    r"(?:at most|up to|maximum of|only supports) (\d+|one) image|number of images \((\d+)\)",
    re.IGNORECASE,
)
_CONTEXT = re.compile(
    r"(?:context (?:length|size|window)|model length|n_ctx|tokens allowed)"
    r"(?: is| of| only|:)* \(?(\d{3,})",
    re.IGNORECASE,
)
_REMEDIES: dict[int | None, str] = {
    401: "Set PEARL_API_KEY to its key.",
    403: "Set PEARL_API_KEY to a key that allows this.",
    404: "Check the model's name, and that the URL ends in /v1.",
    407: "Put the proxy's password in its URL.",
    429: "Wait, then try again.",
}


class RefusedError(ModelError):
    """The server would not take a request as it was. A plainer one may do."""

    def __init__(self, message: str, reason: str) -> None:
        super().__init__(message)
        self.reason = reason


class TooLargeError(ModelError):
    """A prompt was more than the server takes. The message has no remedy: the caller knows it."""

    def __init__(self, message: str, images: int | None = None, context: int | None = None) -> None:
        """`images` and `context` are the limits that the server stated."""
        super().__init__(message)
        self.images, self.context = images, context


def explain(address: str, status: int | None, body: object, secrets: Sequence[str]) -> ModelError:
    """`status` is None for an error inside a reply."""
    reason = " ".join(_message_in(body).split())
    for secret in secrets:
        reason = reason.replace(secret, "***")
    short = reason[:240].rstrip(".")
    said = f"The server at {address} said{f' {status}' if status else ''}: {short}."
    images, context = _IMAGES.search(reason), _CONTEXT.search(reason)
    # A rate limit speaks of too many tokens too, but only one that no wait can meet is a size.
    is_busy = status == 429 and "too large" not in reason.lower()
    if status == 413 or ((images or _TOO_LARGE.search(reason)) and not is_busy):
        most = int((images[1] or images[2]).lower().replace("one", "1")) if images else None
        return TooLargeError(said, most, int(context[1]) if context else None)
    if status == 400 and re.search(r"\bAPI key\b", reason):  # As Gemini says it.
        status = 401
    if status in (400, 422):
        return RefusedError(f"{said} Run `pearl doctor` to see what it takes.", short)
    return ModelError(f"{said} {_REMEDIES.get(status, 'Look in its log.')}")


def _message_in(body: object) -> str:
    if isinstance(body, list) and len(body) == 1:
        return _message_in(body[0])
    if isinstance(body, dict):
        for key in ("message", "error", "detail"):
            if body.get(key):
                return _message_in(body[key])
    return str(body)
