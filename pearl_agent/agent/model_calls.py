"""Letting a model read a message into tool calls, and holding it to what the message says."""

import logging
import re
from collections.abc import Sequence
from dataclasses import dataclass

from langchain_core.messages import AIMessage, ToolMessage
from langchain_core.tools import BaseTool

from pearl_agent.agent import reading
from pearl_agent.agent.context import Context
from pearl_agent.agent.narrowing import Schema, bare, narrowed, shortened
from pearl_agent.agent.state import TurnState, steps_of
from pearl_agent.agent.usage import schema_of
from pearl_agent.errors import InputError, ModelError
from pearl_agent.models.interface import Message, ToolCall, ToolCaller
from pearl_agent.prompts import Prompts
from pearl_agent.toolkit import Models

log = logging.getLogger(__name__)

_TRIES = 2


@dataclass(frozen=True)
class ModelCalls:
    context: Context
    tools: Sequence[BaseTool]
    users_tools: Sequence[BaseTool]

    def next_calls(self, state: TurnState) -> list[ToolCall] | None:
        """None if there is no model to ask, or it makes no call that can be used."""
        context, named = self.context, self.context.models.reader
        reader = named or context.models.vlm
        if not (named or reader.info.capable or context.settings.planner == "model"):
            return None
        # A reader in this process must make a call, so it cannot say when it has made enough.
        is_one_call = named and (named.info.device != "server" or not named.info.capable)
        if is_one_call and any(m.name == "model" for m in state["messages"] if m.type == "ai"):
            return []
        if named and not named.info.capable:
            return self._by_a_small(named) if context.recognises else None
        return self._by_a_capable(reader, state)

    def users_call(self, state: TurnState) -> ToolCall | None:
        """The model's first call, if it is to one of the user's own tools."""
        named = self.context.models.reader if self.users_tools else None
        if named and not named.info.capable:
            calls = self._ask_a_small(named, [*map(bare, ["Converse", *reading.LOOKUPS])])
        else:
            calls = self.next_calls(state) if self.users_tools else None
        own = {tool.name for tool in self.users_tools}
        return next((call for call in calls or () if call.name in own), None)

    def _by_a_capable(self, reader: ToolCaller, state: TurnState) -> list[ToolCall] | None:
        """It has every tool and sees their results. It may mend a call that is refused."""
        context = self.context
        brief = context.prompts(
            "plan",
            time=context.moment.when(context.time),
            names=context.names(),
            history=context.history,
        )
        text = "\n".join([context.request.text, *context.request.options])
        messages = [Message("system", [brief]), Message("user", [text])]
        for message in state["messages"]:
            if isinstance(message, AIMessage):
                asked = [ToolCall(call["name"], call["args"]) for call in message.tool_calls]
                messages.append(Message("assistant", [], asked))
            elif isinstance(message, ToolMessage):
                messages.append(Message("tool", [message.text]))
        made = [step.call for step in steps_of(state)]
        calls = self._valid_calls(reader, messages, shortened(self.tools))
        return calls and ([call for call in calls if call not in made] or None)

    def _by_a_small(self, reader: ToolCaller) -> list[ToolCall] | None:
        """One call, to a tool that changes nothing, which must account for the message's words."""
        context = self.context
        allowed = reading.allowed_by(context, context.request.text)
        if not allowed or not (allowed.asks or self.users_tools):
            return None
        for call in self._ask_a_small(reader, narrowed(self.tools, allowed)) or ():
            if call.name not in reading.LOOKUPS:
                return [call] if any(call.name == tool.name for tool in self.users_tools) else None
            query = reading.query_of(context, call.name, call.arguments)
            return [call] if query and allowed.admits(query) else None
        return None

    def _ask_a_small(self, reader: ToolCaller, ours: list[Schema]) -> list[ToolCall] | None:
        context = self.context
        messages = _fixed_part(context.prompts, self.users_tools)
        schemas = [*ours, *shortened(self.users_tools)]
        return self._valid_calls(
            reader, [*messages, Message("user", [context.request.text])], schemas
        )

    def _valid_calls(
        self, reader: ToolCaller, messages: list[Message], schemas: list[Schema]
    ) -> list[ToolCall] | None:
        for _ in range(_TRIES):
            self.context.check_cancelled()
            try:
                calls = reader.call_tools(messages, schemas)
            except ModelError as error:
                log.warning("The model could not read the message. %s", error)
                return None
            faults = [self._fault(call) for call in calls]
            if not any(faults):
                return calls
            replies = (Message("tool", [fault or "Make this call again."]) for fault in faults)
            messages = [*messages, Message("assistant", [], calls), *replies]
        return None

    def _fault(self, call: ToolCall) -> str | None:
        """What is wrong with a call, for the model to put right."""
        if not (tool := next((tool for tool in self.tools if tool.name == call.name), None)):
            return f"There is no tool {call.name}."
        schema = schema_of(tool)
        if missing := set(schema.get("required", ())) - set(call.arguments):
            return f"{call.name} needs the argument {min(missing)}."
        if call.name in reading.LOOKUPS and "asks" in schema["properties"]:
            try:
                if call.arguments and not reading.query_of(self.context, call.name, call.arguments):
                    return f"{call.name} did not understand `query`. Fill in `asks` and the fields."
            except InputError as error:
                return str(error)
        return None


def warm_up(models: Models, prompts: Prompts, users_tools: Sequence[BaseTool]) -> None:
    """Before any message comes: the dictionaries, and a small reader's fixed part of the prompt."""
    reading.load_dictionaries()
    if (reader := models.reader) and not reader.info.capable and reader.info.device != "server":
        messages = [*_fixed_part(prompts, users_tools), Message("user", ["?"])]
        reader.call_tools(messages, [bare("Converse")])


def _fixed_part(prompts: Prompts, users_tools: Sequence[BaseTool]) -> list[Message]:
    """How a small reader's prompt always begins: the tools, then examples as a conversation."""
    described = {tool.name: tool.description.split("\n")[0] for tool in users_tools}
    brief, *examples = re.split(r"^> ", prompts("read", tools=described), flags=re.M)
    messages = [Message("system", [brief.strip()])]
    for said, _, call in (example.strip().partition("\n") for example in examples):
        messages += [Message("user", [said]), Message("assistant", [call])]
    return messages
