"""Who decides the next tool calls: fixed rules that suit any model, or a tool-calling model."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from langchain_core.messages import AIMessage
from langchain_core.tools import BaseTool

from pearl_agent.agent.commands import command_calls, example_call
from pearl_agent.agent.context import Context
from pearl_agent.agent.model_calls import ModelCalls
from pearl_agent.agent.requests import about_the_last_turn, earlier_names_in, instructions
from pearl_agent.agent.saving import saving_call
from pearl_agent.agent.state import Step, TurnState, steps_of
from pearl_agent.english.mentions import names_in, resolve_ellipsis, resolve_pronouns
from pearl_agent.models.interface import ToolCall

MAX_STEPS = 5
"""How often a model may choose tools in one turn."""
_FINAL = {"Take_Offer", "Undo"}

Route = Callable[[Context, str, list[Step]], list[ToolCall] | None]
"""A method's next calls for a question, in order. None if it does not understand the question."""


class Plan(NamedTuple):
    calls: list[ToolCall]
    """They run one after another. With none, the planning is over."""
    by: Literal["fixed", "model"]


@dataclass(frozen=True)
class Planner:
    """Grammar first. What that does not account for goes to a model, or is declined."""

    tools: Sequence[BaseTool]
    route: Route
    users_tools: Sequence[BaseTool] = ()

    def __call__(self, context: Context, state: TurnState) -> Plan:
        steps, planner = steps_of(state), context.settings.planner
        by = [message.name for message in state["messages"] if isinstance(message, AIMessage)]
        if steps and steps[0].call.name in _FINAL:
            return Plan([], "fixed")
        if not steps and (call := about_the_last_turn(context)):
            return Plan([call], "fixed")
        may_ask = planner != "fixed" and not context.request.text.startswith("/")
        if any(step.finding.heard for step in steps):
            # What is heard is data, so no model that could act on it is shown it.
            if by[-1] == "model":
                return Plan([], "model")
            may_ask = False
        model = ModelCalls(context, [*filter(_is_for_models, self.tools)], self.users_tools)
        if by[-1:] == ["model"] or (may_ask and planner == "model" and not by):
            if steps and steps[-1].finding.ends_as not in {None, "definition", "correction"}:
                return Plan([], "model")
            calls = model.next_calls(state) if len(by) < MAX_STEPS else None
            if calls or (steps and calls == []):
                return Plan(calls or [], "model")
            may_ask = False
        may_ask = may_ask and "model" not in by
        if (calls := self._by_grammar(context, steps)) is None:
            if may_ask and (calls := model.next_calls(state)):
                return Plan(calls, "model")
            declining = ToolCall("Converse", {"message": context.request.text})
            return Plan([] if "model" in by else [declining], "fixed")
        # Free words fit any question, so one of the user's tools may have been meant instead.
        is_loose = any(call.arguments.keys() & {"shows", "question"} for call in calls)
        if is_loose and may_ask and not context.request.orders and (own := model.users_call(state)):
            return Plan([own], "model")
        return Plan(calls, "fixed")

    def _by_grammar(self, context: Context, steps: list[Step]) -> list[ToolCall] | None:
        request = context.request
        if any(step.finding.ends_as in {"error", "question"} for step in steps):
            return []
        if request.text.startswith("/"):
            return [] if steps else command_calls(request.text, self.tools, context.names())
        if any(step.call.name == "Rename_Concept" or _is_refusal(step) for step in steps):
            return []
        if request.orders:
            return self.route(context, request.text, steps)
        offered = [tool.name for tool in self.tools]
        saving = saving_call(context, request.text, offered)
        if saving and not example_call(request.text, self.users_tools, context.names()):
            return [] if steps else [saving]
        calls, rest = instructions(context, offered)
        if not steps and (earlier := self._earlier_names(context, calls)):
            return [ToolCall("Retrieve_Concepts", {"query": request.text, "who": earlier})]
        carried_out = [step for step in steps if step.call.name in {call.name for call in calls}]
        if calls[len(carried_out) :] or not rest:
            return calls[len(carried_out) :]
        steps = [step for step in steps if step not in carried_out]
        if call := example_call(standalone(context, rest), self.tools, context.names()):
            return [] if steps else [call]
        return self.route(context, rest, steps)

    def _earlier_names(self, context: Context, calls: list[ToolCall]) -> list[str]:
        """An earlier name may be given again. Used in any other way, it says what it became."""
        is_naming = any(call.name in {"Register_Concept", "Rename_Concept"} for call in calls)
        if is_naming or not any(tool.name == "Retrieve_Concepts" for tool in self.tools):
            return []
        return earlier_names_in(context, context.request.text)


def _is_refusal(step: Step) -> bool:
    return step.call.name == "Retrieve_Concepts" and bool(step.finding.ends_as)


def _is_for_models(tool: BaseTool) -> bool:
    return not (tool.extras or {}).get("typed")


def standalone(context: Context, question: str) -> str:
    """A follow-up as a question in full, for those that take words and not a query."""
    known = context.names()
    if names_in(question, known):
        asked = [exchange.input for exchange in context.history if exchange.kind == "answer"]
        return resolve_ellipsis(question, asked, known)
    talked_about = [*(exchange.concepts for exchange in context.history), context.just_named()]
    latest = next((names for names in reversed(talked_about) if names), ())
    return resolve_pronouns(question, [name for name in latest if name in known])
