"""Who decides the next tool calls: fixed rules that suit any model, or a tool-calling model."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple, Protocol

from langchain_core.messages import AIMessage, ToolMessage
from langchain_core.tools import BaseTool
from langchain_core.utils.function_calling import convert_to_openai_tool

from pearl_agent.agent.commands import command_calls, example_call, schema_of
from pearl_agent.agent.context import Context
from pearl_agent.agent.requests import instructions
from pearl_agent.agent.state import Step, TurnState, steps_of
from pearl_agent.english.names import names_in, resolve_ellipsis, resolve_pronouns
from pearl_agent.errors import ModelError
from pearl_agent.models.interface import Message, ToolCall

log = logging.getLogger(__name__)

MAX_STEPS = 5
"""How often a model may choose tools in one turn."""

Route = Callable[[Context, str, list[Step]], list[ToolCall]]
"""A method's next calls for a question, given the steps so far."""


class Plan(NamedTuple):
    calls: list[ToolCall]
    """They run side by side. With none, the planning is over."""
    by: Literal["fixed", "model"]


class Planner(Protocol):
    def __call__(self, context: Context, state: TurnState) -> Plan: ...


@dataclass(frozen=True)
class FixedPlanner:
    """Reads commands and definitions by grammar, and leaves questions to the method's route."""

    tools: Sequence[BaseTool]
    route: Route

    def __call__(self, context: Context, state: TurnState) -> Plan:
        return Plan(self._calls(context, steps_of(state)), "fixed")

    def _calls(self, context: Context, steps: list[Step]) -> list[ToolCall]:
        request = context.request
        if any(step.finding.ends_as in {"error", "question"} for step in steps):
            return []
        if request.text.startswith("/"):
            return [] if steps else command_calls(request.text, self.tools, context.names())
        if any(step.call.name == "Rename_Concept" for step in steps):
            return []
        if request.orders:
            return self.route(context, request.text, steps)
        calls, rest = instructions(context, [tool.name for tool in self.tools])
        carried_out = [step for step in steps if step.call.name in {call.name for call in calls}]
        # One at a time, so that the second name knows which subject the first one took.
        if calls[len(carried_out) :] or not rest:
            return calls[len(carried_out) :][:1]
        question = _standalone(context, rest, carried_out)
        steps = [step for step in steps if step not in carried_out]
        if call := example_call(question, self.tools, context.names()):
            return [] if steps else [call]
        return self.route(context, question, steps)


def _standalone(context: Context, question: str, registered: list[Step]) -> str:
    """A follow-up, such as "What is she holding?" or "And Tom?", as a question in full."""
    known = context.names()
    if names_in(question, known):
        asked = [exchange.input for exchange in context.history if exchange.kind == "answer"]
        return resolve_ellipsis(question, asked, known)
    talked_about = [exchange.concepts for exchange in context.history]
    talked_about += [step.finding.concepts for step in registered]
    latest = next((names for names in reversed(talked_about) if names), ())
    return resolve_pronouns(question, [name for name in latest if name in known])


@dataclass(frozen=True)
class ModelPlanner:
    """Lets the model choose. The fixed planner takes over if it cannot, or will not stop."""

    tools: Sequence[BaseTool]
    fallback: FixedPlanner

    def __call__(self, context: Context, state: TurnState) -> Plan:
        steps = steps_of(state)
        rounds = [message.name for message in state["messages"] if isinstance(message, AIMessage)]
        if (
            "fixed" in rounds
            or context.request.text.startswith("/")
            or not self._is_wanted(context)
        ):
            return self.fallback(context, state)
        if steps and steps[-1].finding.ends_as not in {None, "definition", "correction"}:
            return Plan([], "model")
        calls = self._choose(context, state) if len(rounds) < MAX_STEPS else None
        if calls == [] and steps:
            return Plan([], "model")
        made = [step.call for step in steps]
        usable = [call for call in calls or () if self._fits(call) and call not in made]
        return Plan(usable, "model") if usable else self.fallback(context, state)

    def _fits(self, call: ToolCall) -> bool:
        """Whether there is such a tool, and the call has the arguments that it needs."""
        return any(
            tool.name == call.name and set(schema_of(tool).get("required", ())) <= {*call.arguments}
            for tool in self.tools
        )

    def _is_wanted(self, context: Context) -> bool:
        choice = context.settings.planner
        if choice == "auto":
            # The paper's method is a fixed pipeline, and a benchmark question needs no routing.
            is_chat = context.settings.method != "paper" and context.request.history
            return is_chat and context.models.vlm.info.capable
        return choice == "model"

    def _choose(self, context: Context, state: TurnState) -> list[ToolCall] | None:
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
                calls = [ToolCall(call["name"], call["args"]) for call in message.tool_calls]
                messages.append(Message("assistant", [], calls))
            elif isinstance(message, ToolMessage):
                messages.append(Message("tool", [message.text]))
        try:
            return context.models.vlm.call_tools(
                messages, [convert_to_openai_tool(tool) for tool in self.tools]
            )
        except ModelError as error:
            log.warning("The model could not choose tools, so the fixed plan is used. %s", error)
            return None
