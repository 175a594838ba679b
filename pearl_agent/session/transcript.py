"""The conversation as a Markdown file, with its pictures in a folder beside it."""

import re
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import quote

from pearl_agent.errors import InputError
from pearl_agent.session import recall
from pearl_agent.session.text import plain
from pearl_agent.video.pictures import encode_jpeg

if TYPE_CHECKING:
    from pearl_agent.assistant import Assistant

_PICTURES_PER_TURN = 3
_MARKUP = re.compile(r"[\\`*_\[\]<>&#|~$]|^[-+=]|(?<=\d)[.)](?=\s|$)")


def save_transcript(assistant: "Assistant", path: Path) -> None:
    folder = path.with_name(f"{path.stem}-pictures")
    pictures: dict[bytes, str] = {}

    def picture(label: str, jpeg: bytes) -> str:
        name = pictures.setdefault(jpeg, f"{len(pictures) + 1:03}.jpg")
        return f"![{_escaped(label)}]({quote(f'{folder.name}/{name}')})"

    blocks = [f"# {_escaped(assistant.stream.name)}"]
    if concepts := assistant.memory.concepts():
        blocks.append("## Concepts")
    for concept in concepts:
        jpeg = encode_jpeg(assistant.picture(concept))
        name = _escaped(concept.name)
        blocks += [f"### {name}", _escaped(concept.description), picture(concept.name, jpeg)]
    blocks.append("## Conversation")
    for answered in recall.conversation(assistant):
        turn, moment = answered.turn, answered.moment
        stream = moment.view.stream.name
        when = moment.when(turn.time) + ("" if stream == assistant.stream.name else f" in {stream}")
        blocks += [f"### {_escaped(when)}", f"**You:** {_escaped(turn.input)}"]
        blocks.append(f"**PEARL:** {_escaped(turn.answer)}")
        if turn.evidence:
            blocks.append(f"Evidence: {_escaped(', '.join(map(moment.cite, turn.evidence)))}")
        for evidence in turn.evidence[:_PICTURES_PER_TURN]:
            if still := recall.key_still(assistant, evidence, moment):
                blocks.append(picture(moment.cite(evidence), still.jpeg))
    try:
        if taken := next((each for each in (path, folder) if each.exists()), None):
            raise InputError(f"{taken} exists already. Save under another name.")
        path.parent.mkdir(parents=True, exist_ok=True)
        for jpeg, name in pictures.items():
            folder.mkdir(exist_ok=True)
            (folder / name).write_bytes(jpeg)
        path.write_text("\n\n".join(filter(None, blocks)) + "\n", encoding="utf-8")
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", None) or "not a usable path"
        raise InputError(f"Cannot write {path}: {cause}. Save somewhere else.") from None


def _escaped(text: str) -> str:
    """One paragraph that Markdown shows as it was written."""
    return _MARKUP.sub(r"\\\g<0>", " ".join(plain(text).plain.split()))
