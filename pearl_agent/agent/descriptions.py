"""A concept's description: asked of the model, then checked, since small ones ignore the brief."""

import re
from collections.abc import Sequence

from pearl_agent.agent.compose.budget import spread
from pearl_agent.agent.context import Context
from pearl_agent.english import words
from pearl_agent.english.definitions import defining_sentence
from pearl_agent.english.mentions import names_in, replace_names
from pearl_agent.models.interface import Footage, Message, Part, Picture
from pearl_agent.types import Frame, Image

_MAX_WORDS = 20
# Where a phrase turns from lasting traits to clothes, pose or place.
_PASSING = re.compile(
    r",? (?:(?:who|that|which|and) )?(?:is|are|was|wear\w*|dressed|stand\w*|sit\w*|seated|lying"
    r"|look\w*|hold\w*|pos\w+|appears|in|on|at|against|next|near|behind|inside)\b.*",
    re.I,
)
_CLOTHES = re.compile(
    r",? (?:with|and)(?: \S+){0,3}? "
    r"(?:t-)?(?:shirt|jacket|hoodie|sweater|suit|dress|coat|top)s?\b.*"
)
_SURROUNDINGS = re.compile(r",? (?:in front of|next to|near|inside|in|at|by) an? .*")
_POSTURES = words.listed("standing sitting lying")


def describe_entity(context: Context, name: str, image: Image, subject: str) -> str:
    """From a whole frame, in which the user's words say who is meant."""
    sentence = defining_sentence(context.request.text, name)
    brief = context.prompts("describe_entity", sentence=sentence, subject=subject.lower())
    return _traits(context, name, [Picture(image), brief], "It is a") or (
        replace_names(subject, context.names(), lambda _: "someone").lower() or "the main subject"
    )


def describe_crop(context: Context, name: str, crop: Image, noun: str) -> str:
    """The user's sentence is left out: it may speak of others, who are not in the crop."""
    brief = context.prompts("describe_entity", sentence=f"This is {name}.", subject="")
    opening = f"It is a{'n' * noun.startswith(tuple('aeio'))} {noun}".strip()
    return _traits(context, name, [Picture(crop), brief], opening) or "the main subject"


def describe_action(context: Context, name: str, frames: Sequence[Frame]) -> str:
    brief = context.prompts(
        "describe_action", sentence=defining_sentence(context.request.text, name)
    )
    footage = Footage(spread(frames, context.models.max_frames))
    phrase = _phrase(context, [footage, "\n" + brief], "Someone is")
    phrase = re.sub(r"^someone is ", "", phrase, flags=re.I)
    phrase = _SURROUNDINGS.sub("", phrase)
    return _usable("" if phrase in _POSTURES else phrase, name) or "a movement of the body"


def _traits(context: Context, name: str, prompt: list[Part], opening: str) -> str:
    return _usable(_CLOTHES.sub("", _PASSING.sub("", _phrase(context, prompt, opening))), name)


def _phrase(context: Context, prompt: list[Part], opening: str) -> str:
    """The reply's first sentence. A small model is started off, or it describes the picture."""
    messages = [Message("user", prompt)]
    if context.models.vlm.info.capable:
        reply = context.reply(messages, max_tokens=48)
    else:
        reply = f"{opening} {context.reply([*messages, Message('assistant', [opening])], 24)}"
    sentence = re.split(r"[.!?](?:\s|$)|\n", reply.strip(' "'))[0]
    sentence = re.sub(
        r"^(?:it|this|he|she) is |^the (?:image|picture) shows ", "", sentence, flags=re.I
    )
    return sentence[:1].lower() + sentence[1:]


def _usable(phrase: str, name: str) -> str:
    kept = re.sub(r"\b(.{4,}) and \1\b", r"\1", phrase).split()[:_MAX_WORDS]
    while kept and kept[-1].strip(",") in words.FUNCTION_WORDS:
        kept.pop()
    phrase = " ".join(kept).rstrip(',"')
    refuses = re.search(r"\b(?:sorry|cannot|can't|unable|picture|image|photo)\b", phrase)
    return "" if refuses or names_in(phrase, [name]) else phrase
