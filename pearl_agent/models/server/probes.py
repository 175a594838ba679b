"""Probes of what only a server gets wrong: thinking, and prompts that it cuts or refuses."""

from pearl_agent.models.budget import count_frames
from pearl_agent.models.interface import Footage, Message, Part, Picture
from pearl_agent.models.probes import Finding, ask, painted
from pearl_agent.models.server.vlm import ServerVlm
from pearl_agent.types import Frame

_LONGEST_PROMPT = 8192  # What the tools and their results need.
_REPLY_TOKENS = 16
_SECRET = "walrus"


def probe_thinking(vlm: ServerVlm) -> Finding:
    ask(vlm, ["Is snow cold? Answer Yes or No."], _REPLY_TOKENS)
    if not vlm.thinks:
        return Finding("ok", "answers without thinking first")
    return Finding(
        "limited",
        f"{vlm.info.name} thinks though asked not to, so its answers come late and have no scores",
        "Use an Instruct model, such as qwen3-vl:8b-instruct on Ollama.",
    )


def probe_frames(vlm: ServerVlm, most: int) -> Finding:
    """A prompt as large as a question's can be: a reference picture, then 720p footage."""
    reference, frame, room = Picture(painted("red")), painted("blue"), vlm.room
    footage = Footage([Frame(second, frame) for second in range(most - 1)])
    parts: list[Part] = ["First picture:", reference, footage, "\nWhat color is the first picture?"]
    reply = ask(vlm, parts, _REPLY_TOKENS)
    spare = _REPLY_TOKENS + vlm.thinking_tokens
    messages = [Message("user", parts)]
    sent = count_frames(room.fit(messages, spare, room.limit))
    detail = f"takes {sent} of {most} frames"
    if cost := room.measure(Picture(frame, "low")):
        detail += f", at {cost} tokens each and {room.measure(reference)} for a reference picture"
    elif vlm.kind.cuts_silently and "red" not in reply:
        lost = "does not count its pictures' tokens, and lost the first picture"
        return Finding("failed", f"{lost} of {sent}", f"{room.remedy} Or lower --max-frames.")
    if (needed := room.most_tokens(messages) + spare) > room.context:
        detail += f"; all would need a context of {needed}"
    if sent < most:
        return Finding("limited", detail, f"{room.remedy} Or pass --max-frames {sent}.")
    return Finding("ok", detail)


def probe_context(vlm: ServerVlm) -> Finding:
    """Whether the start of a long prompt reaches the model. Some servers cut it without a word."""
    room = vlm.room

    def remembers(filler: int) -> bool:
        text = f"The secret word is {_SECRET}.\n{' la' * filler}\nWhat is the secret word?"
        return _SECRET in ask(vlm, [text], _REPLY_TOKENS)

    length = max(0, min(room.context - vlm.thinking_tokens - 256, _LONGEST_PROMPT))
    # A cut that the server refuses or its count shows is an error. Without those, ask the model.
    if not remembers(length) and vlm.kind.cuts_silently and not room.is_counted:
        if not remembers(0):
            untested = "counts no tokens and cannot repeat a word, so it is untested"
            return Finding("limited", untested, "Use a larger model.")
        return Finding("failed", f"lost the start of a prompt of {length} tokens", room.remedy)
    source = "as the server reports" if room.context == room.reported else "as assumed"
    detail = f"{room.context} tokens, {source}; read all of a prompt of {length}"
    if room.context < _LONGEST_PROMPT:
        return Finding("limited", f"{detail}; the tools need {_LONGEST_PROMPT}", room.remedy)
    return Finding("ok", detail)
