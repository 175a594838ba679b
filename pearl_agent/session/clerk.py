"""The chat's commands for those who expect one turn for each message, as a script does."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

from pearl_agent.agent.turns import Kind, Turn
from pearl_agent.session.commands import COMMANDS
from pearl_agent.session.desk import Command, Desk
from pearl_agent.session.updates import Listing, Note, Update

if TYPE_CHECKING:
    from pearl_agent.assistant import Assistant


class Clerk(Desk):
    def __init__(self, assistant: "Assistant", commands: Mapping[str, Command] = COMMANDS) -> None:
        super().__init__(commands)
        self.assistant = self._assistant = assistant
        self._lines: list[str] = []
        self._kind: Kind = "answer"

    def ready(self) -> "Assistant":
        return self._assistant

    def tell(self, update: Update) -> None:
        if isinstance(update, Listing):
            self._lines += [": ".join(filter(None, row)) for row in update.rows]
        elif isinstance(update, Note):
            self._lines.append(update.text)
            if update.kind == "question" or update.kind == "error":
                self._kind = update.kind

    def turn_for(self, text: str) -> Turn | None:
        """None for a message that is the assistant's."""
        self._lines, self._kind = [], "answer"
        if not self.obey(text):
            return None
        return Turn(self._assistant.time, text, self._kind, "\n".join(self._lines))
