"""A definition registers every `{name}` in it, as in the authors' code, whatever its words."""

from collections.abc import Sequence
from dataclasses import dataclass

from langchain_core.tools import BaseTool

from pearl_agent.agent.context import Context
from pearl_agent.agent.planners import Plan, Planner
from pearl_agent.agent.state import TurnState, steps_of
from pearl_agent.agent.turn_graph import TurnGraph, build_turn_graph
from pearl_agent.english.definitions import Definition
from pearl_agent.english.marks import definitions_by_marks
from pearl_agent.methods import Method
from pearl_agent.models.interface import ToolCall


class Defining(Method):
    """A method for turns that are known to be definitions."""

    def graph(self, extra: Sequence[BaseTool] = ()) -> TurnGraph:
        tools = self.all_tools(extra)
        planner = _ByMarks(tools, self.route, self.users_tools(extra))
        return build_turn_graph(tools, planner, self.compose)


@dataclass(frozen=True)
class _ByMarks(Planner):
    def __call__(self, context: Context, state: TurnState) -> Plan:
        steps = steps_of(state)
        given = {name for step in steps for name in step.finding.concepts}
        before = [name for name in context.names() if name not in given]
        if not (definitions := definitions_by_marks(context.request.text, before)):
            return super().__call__(context, state)
        return Plan([_call(each) for each in definitions[len(steps) :]], "fixed")


def _call(definition: Definition) -> ToolCall:
    period = definition.period.text if definition.period else ""
    arguments = vars(definition) | {"period": period}
    return ToolCall("Register_Concept", {name: value for name, value in arguments.items() if value})
