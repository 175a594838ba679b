"""The line that the user types in, with history and completion."""

from collections.abc import Callable, Iterable, Mapping
from typing import ClassVar

from textual import events
from textual.binding import Binding, BindingType
from textual.suggester import Suggester
from textual.widgets import Input

from pearl_agent.session.text import plain


def completions(text: str, commands: Iterable[str], names: Iterable[str]) -> list[str]:
    """Every way to finish the command or the name that the text ends in."""
    if text.startswith("/") and " " not in text:
        return [command for command in commands if command.lower().startswith(text.lower())]
    starts = [at for at in range(len(text)) if at == 0 or not text[at - 1].isalnum()]
    found = [
        text[:at] + name
        for at in starts
        for name in names
        if name.lower().startswith(text[at:].lower())
    ]
    return found or ([text + name for name in names] if text.endswith(" ") else [])


class _Hint(Suggester):
    def __init__(self, complete: Callable[[str], list[str]]) -> None:
        super().__init__(use_cache=False, case_sensitive=True)
        self._complete = complete

    async def get_suggestion(self, value: str) -> str | None:
        found = [] if value.endswith(" ") else self._complete(value)
        return next((plain(each).plain for each in found if each.startswith(value)), None)


class Prompt(Input):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("up", "recall(-1)"),
        Binding("down", "recall(1)"),
        Binding("tab", "complete"),
    ]

    def __init__(self, complete: Callable[[str], list[str]], when_empty: Mapping[str, str]) -> None:
        """`when_empty` gives the screen's action for each key that it has on an empty line."""
        super().__init__(suggester=_Hint(complete), select_on_focus=False)
        self.cursor_blink = False
        self._complete, self._when_empty = complete, when_empty
        self._choices: list[str] = []
        self._history: list[str] = []
        self._back = 0
        self._draft = self._title = ""

    def label(self, title: str, hint: str) -> None:
        self.placeholder = hint
        if title != self._title:
            self._title, self.border_title = title, plain(title) if title else None

    def set_history(self, messages: Iterable[str]) -> None:
        self._history, self._back = list(messages), 0

    def put_away(self) -> None:
        """Empty the line into the history."""
        text, self.value, self._back = self.value, "", 0
        if text.strip() and self._history[-1:] != [text]:
            self._history.append(text)

    def validate_value(self, value: str) -> str:
        return plain(value.replace("\t", " ").replace("\n", " ")).plain

    async def on_key(self, event: events.Key) -> None:
        """Textual runs bindings behind the letters that follow, which garbles a burst of keys."""
        if not self.value and event.key in self._when_empty:
            event.prevent_default().stop()
            await self.app.run_action(self._when_empty[event.key])
        elif bindings := self._bindings.key_to_bindings.get(event.key):
            event.prevent_default().stop()
            await self.run_action(bindings[0].action)

    async def action_submit(self) -> None:
        await super().action_submit()
        self.put_away()

    def on_paste(self, event: events.Paste) -> None:
        """Textual would keep the first line only."""
        event.prevent_default().stop()
        self.replace(" ".join(event.text.splitlines()), *self.selection)

    def action_recall(self, step: int) -> None:
        back = self._back - step
        if 0 <= back <= len(self._history):
            self._draft = self._draft if self._back else self.value
            self._back = back
            self._put(self._history[-back] if back else self._draft)

    def action_complete(self) -> None:
        """Pressed again, it goes on to the next choice."""
        if self.value in self._choices:
            self._put(self._choices[(self._choices.index(self.value) + 1) % len(self._choices)])
        elif choices := self._complete(self.value):
            self._choices = choices
            self._put(choices[0])

    def _put(self, text: str) -> None:
        self.value = text
        self.cursor_position = len(self.value)
