"""A model's chat template and tokenizer, in which no text of a user's becomes a control token."""

import re
from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import groupby
from pathlib import Path
from typing import Any

from jinja2 import TemplateError
from tokenizers import pre_tokenizers

from pearl_agent import files
from pearl_agent.errors import InputError, ModelError
from pearl_agent.models.interface import Message, ToolCall
from pearl_agent.models.local.reply import MARKERS

# Unicode sets these noncharacters aside for a program's internal use.
_BREAK = "\ufdd0"
SLOT = "\ufdd1"

Item = str | Mapping[str, str]
"""Plain text, or an item of a message's content that the template is given as it is."""

PROBE = "Xyzzy"
"""A word by which to find a message in what a template makes of it."""
_TOOL = {
    "type": "function",
    "function": {
        "name": PROBE,
        "description": "A test.",
        "parameters": {"type": "object", "properties": {}, "required": []},
    },
}


class Template:
    """Where a text spells a control token, a mark is put inside it.

    The tokenizer is set to drop the marks once it has found its control tokens, and to merge
    nothing across them. All other text is tokenized as ever. Templates are asked what they can
    do by rendering small chats, since their sources follow no convention.
    """

    def __init__(self, tokenizer: Any, source: str) -> None:
        self.tokenizer, self.source = tokenizer, source
        self._backend = backend = tokenizer.backend_tokenizer
        backend.no_padding()
        backend.no_truncation()
        steps = [pre_tokenizers.Split(_BREAK, "removed"), backend.pre_tokenizer]
        backend.pre_tokenizer = pre_tokenizers.Sequence([s for s in steps if s is not None])
        added = backend.get_added_tokens_decoder()
        # Some vocabularies add runs of spaces, which control nothing.
        self._controls = {t.content: at for at, t in added.items() if t.content.strip(" \t\r\n▁")}
        self._openers = {control[0] for control in self._controls}
        self._unspoken = {at for at, t in added.items() if t.special and t.content not in MARKERS}

    def render(
        self,
        messages: Sequence[Message],
        contents: Sequence[Sequence[Item]],
        tools: Sequence[Mapping[str, Any]] = (),
    ) -> str:
        """The prompt for messages with these contents, up to where the assistant goes on."""
        chat = list(zip(messages, contents, strict=True))
        if len(chat) > 1 and messages[0].role == "system" and self._forms["system"] is None:
            chat[:2] = [(messages[1], [*contents[0], "\n\n", *contents[1]])]
        entries = [self._entry(message, items) for message, items in chat]
        try:
            return self._apply(entries, self.escape(tools))
        except (TemplateError, TypeError, ValueError) as error:
            raise ModelError(f"The model's chat template refused the messages: {error}") from error

    def escape(self, value: Any) -> Any:
        if isinstance(value, str):
            return self._escape_text(value)
        if isinstance(value, Mapping):
            return {self.escape(key): self.escape(item) for key, item in value.items()}
        if isinstance(value, list | tuple):
            return [self.escape(item) for item in value]
        return value

    def tokenize(self, markup: str) -> list[int]:
        return list(self._backend.encode(markup, add_special_tokens=False).ids)

    def tokenize_reply(self, last_token: int, reply: str, tag: str = "") -> list[int]:
        """The tokens of a reply after a prompt, with a space between where one would be written."""
        text = tag + self.escape(reply)
        is_spaced = re.search(r"[\w:.,!?]\Z", self.decode([last_token]))
        return self.tokenize(f" {text}" if is_spaced and re.match(r"[^\s:.,!?]", text) else text)

    def decode(self, tokens: Sequence[int]) -> str:
        """Without special tokens, but for those that mark thoughts and answers."""
        return self.spell([token for token in tokens if token not in self._unspoken])

    def spell(self, tokens: Sequence[int]) -> str:
        return str(self._backend.decode(tokens, skip_special_tokens=False))

    def probe(self, *items: Item) -> str:
        """The prompt for one message of a user's."""
        return self.render([Message("user", [])], [items])

    @cached_property
    def takes_tools(self) -> bool:
        return PROBE in self._try([self._entry(Message("user", []), ["Hi"])], [_TOOL])

    @cached_property
    def writes_json_calls(self) -> bool:
        """Whether a call is JSON between `<tool_call>` tags, as with Hermes and Qwen up to 3."""
        call = Message("assistant", [], [ToolCall(PROBE, {})])
        chat = [Message("user", []), call, Message("tool", [])]
        text = self._try([self._entry(message, ["Hi"]) for message in chat], [_TOOL])
        return bool(re.search(rf'<tool_call>\s*\{{\s*"name": ?"{PROBE}"', text))

    @cached_property
    def end_of_turn(self) -> int | None:
        """The special token after a reply, which not every model lists among its endings."""
        chat = [("user", "Hi"), ("assistant", PROBE), ("user", "Hi")]
        entries = [self._probing(role, text, self._forms[role]) for role, text in chat]
        after = self.tokenize(self._try(entries).partition(PROBE)[2].lstrip())
        return after[0] if after and after[0] in self._unspoken else None

    @cached_property
    def _forms(self) -> dict[str, type | None]:
        """Whether each role's content is a list or a string; None if the role is unknown."""
        forms: dict[str, type | None] = {}

        def is_shown(chat: Sequence[str], role: str, form: type) -> bool:
            entries = [self._probing(each, "Hi", forms.get(each)) for each in chat]
            entries[chat.index(role)] = self._probing(role, PROBE, form)
            text = self._try(entries)
            return PROBE in text and f"'{PROBE}'" not in text

        chats = {
            "user": ["user"],
            "system": ["system", "user"],
            "assistant": ["user", "assistant", "user"],
            "tool": ["user", "assistant", "tool"],
        }
        for role, chat in chats.items():
            forms[role] = next((form for form in (list, str) if is_shown(chat, role, form)), None)
        return forms

    def _probing(self, role: str, text: str, form: type | None) -> dict[str, Any]:
        return {"role": role, "content": text if form is str else [{"type": "text", "text": text}]}

    def _entry(self, message: Message, items: Sequence[Item]) -> dict[str, Any]:
        content: list[Any] = []
        for is_plain, run in groupby(items, lambda item: isinstance(item, str)):
            alike: list[Any] = list(run)
            # Joined first, or two texts could each hold half of a control token.
            content += [markup(self.escape("".join(alike)))] if is_plain else alike
        merged: list[Any] = []
        for is_text, run in groupby(content or [markup("")], lambda item: item["type"] == "text"):
            alike = list(run)
            merged += [markup("".join(item["text"] for item in alike))] if is_text else alike
        is_string = self._forms[message.role] is str and len(merged) == 1 and "text" in merged[0]
        entry = {"role": message.role, "content": merged[0]["text"] if is_string else merged}
        if message.tool_calls:
            calls = [{"name": c.name, "arguments": c.arguments} for c in message.tool_calls]
            entry["tool_calls"] = [{"type": "function", "function": c} for c in self.escape(calls)]
        return entry

    def _apply(self, entries: Sequence[Mapping[str, Any]], tools: Sequence[Any]) -> str:
        is_begun = entries[-1]["role"] == "assistant"
        text: str = self.tokenizer.apply_chat_template(
            entries,
            tools=tools or None,
            chat_template=self.source,
            add_generation_prompt=not is_begun,
            continue_final_message=is_begun,
            tokenize=False,
            enable_thinking=False,
            thinking=False,
        )
        return text

    def _try(self, entries: Sequence[Mapping[str, Any]], tools: Sequence[Any] = ()) -> str:
        try:
            return self._apply(entries, tools)
        except (TemplateError, TypeError, ValueError):
            return ""

    def _escape_text(self, text: str) -> str:
        text = text.encode(errors="replace").decode().replace(SLOT, "").replace(_BREAK, "")
        for control in () if self._openers.isdisjoint(text) else self._controls:
            while control in text:
                inert = control[0] + _BREAK + control[1:] if control[1:] else "\ufffd"
                text = text.replace(control, inert)
        # A tokenizer may also find one in the text as it normalises it, in lower case for one.
        if self._backend.normalizer is not None and self._has_control(text):
            return _BREAK.join(text)
        return text

    def _has_control(self, text: str) -> bool:
        return not self._control_ids.isdisjoint(self.tokenize(text))

    @cached_property
    def _control_ids(self) -> set[int]:
        return set(self._controls.values()) - {self.tokenizer.unk_token_id}


def markup(text: str) -> Mapping[str, str]:
    """The model's own markup, control tokens included, as an item of a message."""
    return {"type": "text", "text": text}


def read_template(folder: Path, tokenizer: Any) -> str | None:
    """The template for messages with pictures. Older models keep it apart from the tokenizer."""
    older = folder / "chat_template.json"
    if older.exists() and not (folder / "chat_template.jinja").exists():
        match files.read_json(older, files.MODEL_SETTINGS):
            case {"chat_template": str(template)}:
                return template
        raise InputError(f"{older} holds no template. Download the model again.")
    return tokenizer.get_chat_template() if tokenizer.chat_template else None
