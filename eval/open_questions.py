"""Questions without options: asked as one conversation for each video, and judged by their keys."""

import re
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, Literal, NamedTuple, get_args

from pearl_agent import Assistant, Models, Settings, Turn
from pearl_agent.errors import InputError
from pearl_agent.session.script import Line, read_line, read_lines, replay

Verdict = Literal["right", "declined", "wrong"]

_LONGEST_KEY = 4000
_OPENINGS = {"YES": r"^\W*(?:yes|yeah|yep)\b", "NO": r"^\W*(?:no|nope|never|neither|nobody|none)\b"}


class Key(NamedTuple):
    group: str
    right: re.Pattern[str]
    wrong: re.Pattern[str] | None = None

    def judge(self, turn: Turn) -> Verdict:
        if turn.kind == "declined":
            return "declined"
        is_right = self.right.search(turn.answer) and not (
            self.wrong and self.wrong.search(turn.answer)
        )
        return "right" if is_right and turn.kind != "error" else "wrong"


class KeyedLine(NamedTuple):
    time: float
    text: str
    key: Key | None
    """None for a line that is not scored, such as a naming."""


class Conversation(NamedTuple):
    video: Path
    lines: list[KeyedLine]


class Judged(NamedTuple):
    video: str
    group: str
    verdict: Verdict
    turn: Turn

    def to_json(self) -> dict[str, Any]:
        return {**self._asdict(), "turn": self.turn.to_json()}


def read_conversations(dataset: Path) -> list[Conversation]:
    """From a data set with `open/` and `videos/`, that `open/` folder, or one file of it."""
    folder = dataset / "open" if (dataset / "open").is_dir() else dataset
    files = sorted(folder.glob("[!.]*.txt")) if folder.is_dir() else [dataset]
    conversations = [
        Conversation(file.absolute().parents[1] / "videos" / file.stem, read_lines(file, _keyed))
        for file in files
    ]
    if not any(line.key for each in conversations for line in each.lines):
        raise InputError(f"{dataset} holds no open questions. Put them in open/VIDEO.txt.")
    for file, each in zip(files, conversations, strict=True):
        if not each.video.is_file():
            raise InputError(f"{file} needs the video {each.video}. Put it there.")
    return conversations


def ask_all(
    conversations: Sequence[Conversation],
    settings: Settings,
    load: Callable[[Settings], Models] = Models,
) -> Iterator[Judged]:
    """Each video gets a new memory. The assistant is told only a line's time and text."""
    models = load(settings)
    for video, lines in conversations:
        with tempfile.TemporaryDirectory(prefix="pearl-open-") as scratch:
            own = settings.model_copy(update={"memory": Path(scratch) / "memory", "stream": None})
            with Assistant(video, settings=own, models=models, load="all") as assistant:
                played = replay(
                    assistant, [Line(each.time, each.text) for each in lines], lambda _: None
                )
                turns = (turn for turn in played if turn.kind != "notice")
                for line, turn in zip(lines, turns, strict=True):
                    if line.key:
                        yield Judged(video.name, line.key.group, line.key.judge(turn), turn)


def scores_of(judged: Sequence[Judged]) -> dict[str, Any]:
    """Percentages, overall and for each group."""

    def shares(some: Sequence[Judged]) -> dict[str, float]:
        counts = Counter(each.verdict for each in some)
        percent = {
            verdict: round(100 * counts[verdict] / len(some), 1) for verdict in get_args(Verdict)
        }
        return {**percent, "questions": len(some)}

    groups = sorted({each.group for each in judged})
    return {
        **shares(judged),
        "groups": {g: shares([e for e in judged if e.group == g]) for g in groups},
    }


def _keyed(row: str) -> KeyedLine:
    said, *key = map(str.strip, row.split(";;"))
    if key and (len(key) not in {2, 3} or not all(key[:2])):
        raise InputError("a question is TIME text ;; GROUP ;; RIGHT, and perhaps ;; WRONG.")
    if any(len(each) > _LONGEST_KEY for each in key):
        raise InputError(f"a key can have up to {_LONGEST_KEY:,} characters. Shorten it.")
    try:
        patterns = [re.compile(_OPENINGS.get(each, each), re.I) for each in key[1:] if each]
    except re.error as error:
        raise InputError(f"{error.pattern!r} is not a regular expression: {error.msg}.") from None
    except (RecursionError, OverflowError):
        raise InputError("a key is nested too deeply, or has too long a number.") from None
    return KeyedLine(*read_line(said), Key(key[0].lower(), *patterns) if key else None)
