"""Where slash commands are taken: in the chat, and in a script or the service alike."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from threading import Event
from typing import TYPE_CHECKING

from pearl_agent.errors import InputError, PearlError
from pearl_agent.session.updates import Note, Update

if TYPE_CHECKING:
    from pearl_agent.assistant import Assistant
    from pearl_agent.session.player import Player


@dataclass(frozen=True)
class Command:
    arguments: str
    help: str
    run: "Callable[[Desk, str], None] | None" = None
    """None for those that the assistant understands."""
    at_once: bool = False
    """Whether it runs ahead of the messages that wait for the model."""


class Desk(ABC):
    def __init__(self, commands: Mapping[str, Command]) -> None:
        self.commands = commands
        self.assistant: Assistant | None = None
        self.keys: Sequence[tuple[str, str]] = ()
        """What the front end adds to /help."""
        self.over = Event()
        self._confirmed: Callable[[], None] | None = None

    @abstractmethod
    def ready(self) -> "Assistant":
        """The assistant, once it has caught up with the picture."""

    @abstractmethod
    def tell(self, update: Update) -> None: ...

    def playing(self) -> "Player":
        raise InputError("Only the chat has a player. In a script, each line gives its own time.")

    def command_in(self, text: str) -> tuple[Command | None, str]:
        """The command that a message begins with, and the rest."""
        name, _, rest = " ".join(text.split(maxsplit=1)).partition(" ")
        return self.commands.get(name.lower()), rest

    def attempt(self, action: Callable[..., object], *arguments: object) -> None:
        """Do something for the user, and tell them if it cannot be done."""
        try:
            action(*arguments)
        except PearlError as error:
            self.tell(Note(str(error), "error"))

    def confirm(self, question: str, action: Callable[[], None]) -> None:
        """Run `action` if the next message is a yes."""
        self._confirmed = action
        self.tell(Note(question, "question"))

    def obey(self, text: str) -> bool:
        """Carry out a command or a confirmation. False for a message that is the assistant's."""
        confirmed, self._confirmed = self._confirmed, None
        reply = text.lower().rstrip(".!")
        if confirmed and reply in ("y", "yes"):
            self.attempt(confirmed)
            return True
        if confirmed:
            self.tell(Note("Nothing was erased."))
            if reply in ("n", "no"):
                return True
        command, arguments = self.command_in(text)
        if command and command.run:
            self.attempt(command.run, self, arguments)
        return bool(command and command.run)
