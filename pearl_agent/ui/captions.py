"""The words under the picture."""

from rich.text import Text
from textual.widgets import Static

from pearl_agent.session.text import plain

_LINES = 2


class CaptionBar(Static):
    """It takes no room until there is speech, and then keeps its height."""

    def show(self, caption: str) -> None:
        self.display = self.display or bool(caption)
        text = plain(" ".join(caption.split()))
        lines = text.wrap(self.app.console, max(2, self.size.width - 1))
        if len(lines) > _LINES:  # The end of a long utterance is what was heard last.
            lines[-_LINES] = Text("…") + lines[-_LINES]
        if (text := Text("\n").join(lines[-_LINES:])) != self.content:
            self.update(text, layout=False)
