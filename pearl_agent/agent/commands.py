"""Reaching a tool without a model: by `/name arguments`, or by one of its example phrases."""

import difflib
import re
from collections.abc import Collection, Sequence

from langchain_core.tools import BaseTool

from pearl_agent.agent.usage import check_complete, is_listed, schema_of, usage
from pearl_agent.english import words
from pearl_agent.english.corrections import read_rename
from pearl_agent.english.mentions import MARKED, names_in
from pearl_agent.english.periods import find_period
from pearl_agent.errors import InputError
from pearl_agent.models.interface import ToolCall
from pearl_agent.names import fold, tidy
from pearl_agent.video.pictures import PHOTO_ENDINGS

_PHOTO = re.compile(
    r"""(.+?) ("[^"]+"|'[^']+'|(?:\S|(?<=\\) )+)(?<=[\w"'])$""",
)
_RENAMING = {
    "rename": ("OLD to NEW", "change a name, as in /rename Tom to Thomas"),
    "merge": ("OLD into NEW", "make two names one, as in /merge Tom into Thomas"),
}
_ARGUMENT = re.compile(r"""(?:(\w+)=)?(?:"([^"]*)"|'([^']*)'(?!\S)|(\S+))""")
_SLOT = re.compile(r"\{(\w+)\}")
_FILLERS = words.ARTICLES | words.listed("please me you can could is are was it this that")


def command_calls(text: str, tools: Sequence[BaseTool], names: Collection[str]) -> list[ToolCall]:
    command, _, rest = tidy(text).removeprefix("/").partition(" ")
    if fold(command) == "define":
        if not rest:
            raise usage("/define", "NAME [PHOTO]", "name the subject, or the one in a photo")
        return [ToolCall("Register_Concept", _define_arguments(rest))]
    if (verb := fold(command)) in _RENAMING:
        if not (renaming := read_rename(f"{verb} {rest}", names)):
            raise usage(f"/{verb}", *_RENAMING[verb])
        return [ToolCall("Rename_Concept", {"old": renaming[0], "new": renaming[1]})]
    by_name = {fold(tool.name): tool for tool in tools}
    tool = by_name.get(fold(command).replace("-", "_"))
    if not tool:
        known = ["define", *_RENAMING, *(name for name in by_name if is_listed(by_name[name]))]
        close = difflib.get_close_matches(fold(command), known, n=1)
        remedy = f"Did you mean /{close[0]}?" if close else f"Try /{', /'.join(known)}."
        raise InputError(f"There is no command /{command}. {remedy}")
    check_complete(tool, arguments := _arguments(tool, rest))
    return [ToolCall(tool.name, arguments)]


def example_call(text: str, tools: Sequence[BaseTool], names: Collection[str]) -> ToolCall | None:
    """The tool whose `extras["examples"]` fit the text. `{argument}` stands for any words."""
    text = tidy(text).rstrip(".?! ")
    examples = [(tool, e) for tool in tools for e in (tool.extras or {}).get("examples", ())]
    for tool, example in examples:
        if match := re.fullmatch(words.POLITE + _pattern(example) + "(?:,? please)?", text, re.I):
            return ToolCall(tool.name, {k: v for k, v in match.groupdict().items() if v})
    # A phrase without arguments also stands for other ways to say much the same.
    said = _gist(text) - {word for name in names for word in words.words_of(name)}
    likeness = [
        (len(said & gist) / len(said | gist), tool)
        for tool, example in examples
        if not _SLOT.search(example) and (gist := _gist(example))
        # A tool that is not handed the text could not tell whom it is about.
        if schema_of(tool).get("required") or not names_in(text, names)
    ]
    best, closest = max(likeness, key=lambda pair: pair[0], default=(0.0, None))
    if not closest or best < 2 / 3:
        return None
    required = schema_of(closest).get("required", [])
    return ToolCall(closest.name, dict.fromkeys(required[:1], text))


def _pattern(example: str) -> str:
    pieces = _SLOT.split(tidy(example).rstrip(".?! "))
    return "".join(
        f"(?P<{piece}>.+?)" if index % 2 else re.escape(piece) for index, piece in enumerate(pieces)
    )


def _gist(text: str) -> set[str]:
    said = (word.removesuffix("'s") for word in words.words_of(text))
    return {words.lemmas(word).get("VERB", word) for word in said if word not in _FILLERS}


def _arguments(tool: BaseTool, text: str) -> dict[str, str]:
    """`name=value` pairs and values in order. Spare words go to the last required argument."""
    schema = schema_of(tool)
    parameters, required = list(schema.get("properties", {})), schema.get("required", [])
    arguments, values, quoted = {}, [], False
    for match in _ARGUMENT.finditer(text):
        value = match[2] or match[3] or match[4] or ""
        if match[1] in parameters:
            arguments[match[1]] = value
        else:
            values.append(match[0] if match[1] else value)
            quoted |= match[4] is None
    free = [name for name in parameters if name not in arguments]
    if values and not free:
        raise InputError(
            f"{tool.name} takes {', '.join(parameters) or 'no arguments'}, and no more."
        )
    last = max((free.index(name) for name in free if name in required), default=0)
    if values and (quoted or schema["properties"][free[last]].get("type") != "string"):
        last = len(free) - 1
    values[last:] = [" ".join(values[last:])] if values[last:] else []
    return arguments | dict(zip(free, values, strict=False))


def _define_arguments(text: str) -> dict[str, str]:
    """`NAME`, `NAME photo.jpg`, `NAME the last 3 seconds` or `NAME: the one on the left`."""
    if quoted := re.fullmatch(r'"([^"]+)"', text):
        return {"name": quoted[1]}
    arguments = {}
    match = _PHOTO.fullmatch(text)
    if match and (path := match[2].strip("\"'")).lower().endswith(PHOTO_ENDINGS):
        text, arguments["photo"] = match[1], path.replace("\\ ", " ")
    period, rest = find_period(text)
    if period and rest:
        text, arguments["kind"], arguments["period"] = rest, "action", period.text
    name, _, subject = text.partition(": ")
    if subject:
        arguments["subject"] = subject
    # Marks come off a name, as in a sentence. `{0}` is no name in marks, so it stays as typed.
    if (marked := MARKED.fullmatch(name)) and (inner := marked[1] or marked[2])[0].isalpha():
        name = inner
    return {"name": re.sub(r'^"(.+)"$', r"\1", name), **arguments}
