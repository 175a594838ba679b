"""Messages as the tokens and visuals of a tuned family's prompt."""

from collections.abc import Mapping, Sequence
from itertools import groupby
from typing import Any

from pearl_agent.models.interface import Message, Part, Picture
from pearl_agent.models.local.families import Family, Markup, Token
from pearl_agent.models.local.template import SLOT, Item, Template, markup


class Chat:
    def __init__(self, template: Template, family: Family) -> None:
        self._template, self._family = template, family

    def encode(
        self, messages: Sequence[Message], tools: Sequence[Mapping[str, Any]] = ()
    ) -> list[Token]:
        """The prompt, ending where the assistant speaks or goes on speaking."""
        slots: list[Markup] = []
        contents = [[self._item(part, slots) for part in message.parts] for message in messages]
        text = self._template.render(messages, contents, tools)
        # A space belongs to the word after it. Alone, it is a token that models seldom saw.
        first, *rest = (piece.rstrip(" ") for piece in text.split(SLOT))
        filled: Markup = [first]
        for slot, piece in zip(slots, rest, strict=True):
            filled += [*slot, piece]
        prompt: list[Token] = []
        for is_text, run in groupby(filled, lambda item: isinstance(item, str)):
            alike: list[Any] = list(run)
            prompt += self._template.tokenize("".join(alike)) if is_text else alike
        return prompt

    def _item(self, part: Part, slots: list[Markup]) -> Item:
        if isinstance(part, str):
            return part
        if isinstance(part, Picture):
            slots.append(self._family.picture(part))
        elif part.frames:
            slots.append(self._family.footage(part))
        else:
            return ""
        # Pictures travel as text, because some templates move them ahead of their labels.
        return markup(SLOT)
