"""A method is a wiring: which tools a turn has, how questions reach them, and who composes."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial

from langchain_core.tools import BaseTool

from pearl_agent.agent.compose.grounded import compose_grounded
from pearl_agent.agent.compose.paper import compose_offline, compose_paper
from pearl_agent.agent.context import Context
from pearl_agent.agent.planners import Planner, Route, standalone
from pearl_agent.agent.route import route
from pearl_agent.agent.state import Step, by_tool
from pearl_agent.agent.turn_graph import Composer, TurnGraph, build_turn_graph
from pearl_agent.config import Settings
from pearl_agent.models.interface import ToolCall
from pearl_agent.tools.converse import converse
from pearl_agent.tools.correct_concept import correct_concept
from pearl_agent.tools.export_clip import export_clip
from pearl_agent.tools.lookups import (
    find,
    look,
    match_move,
    search_moments,
    sightings,
)
from pearl_agent.tools.recap import recap
from pearl_agent.tools.register_concept import register_concept
from pearl_agent.tools.register_subject import register_subject
from pearl_agent.tools.rename_concept import rename_concept
from pearl_agent.tools.report import report
from pearl_agent.tools.retrieve_concepts import retrieve_concepts
from pearl_agent.tools.rewrite_query import rewrite_query
from pearl_agent.tools.search_stream import find_by_description, search_stream
from pearl_agent.tools.strangers import list_strangers
from pearl_agent.tools.streams import list_streams
from pearl_agent.tools.take_offer import take_offer
from pearl_agent.tools.undo import undo
from pearl_agent.tools.unwatch import unwatch, watches
from pearl_agent.tools.watch import watch
from pearl_agent.types import Evidence

EXTRAS = (rename_concept, take_offer, undo, export_clip, recap, list_streams)
"""Every method has these. No question of a benchmark reaches them."""


@dataclass(frozen=True, eq=False)
class Method:
    tools: tuple[BaseTool, ...]
    route: Route
    compose: Composer
    find: Callable[[Context, str], list[Evidence]] = find_by_description
    settings: Mapping[str, object] = field(default_factory=dict)
    """Settings that it fixes for its turns."""
    recognises: bool = False
    """Whether it finds the subjects and the motion of each frame, and matches them with names."""

    def all_tools(self, extra: Sequence[BaseTool]) -> list[BaseTool]:
        return list({tool.name: tool for tool in (*self.tools, *EXTRAS, *extra)}.values())

    def users_tools(self, extra: Sequence[BaseTool]) -> list[BaseTool]:
        """Those that do not merely replace one of ours."""
        return self.all_tools(extra)[len(self.tools) + len(EXTRAS) :]

    def graph(self, extra: Sequence[BaseTool] = ()) -> TurnGraph:
        tools = self.all_tools(extra)
        planner = Planner(tools, self.route, self.users_tools(extra))
        return build_turn_graph(tools, planner, self.compose)


def paper(
    *,
    current: bool = True,
    concepts: bool = True,
    stream: bool = True,
    rewrite: bool = True,
    top_k: int = 4,
    neighbours: int | None = None,
) -> Method:
    """The paper's method. Switching parts off gives the rows of its ablation."""
    wired = [(retrieve_concepts, concepts), (rewrite_query, rewrite), (search_stream, stream)]
    pipeline = [tool for tool, is_on in wired if is_on]
    return Method(
        (register_concept, *pipeline),
        partial(_in_sequence, [tool.name for tool in pipeline]),
        partial(compose_paper, current=current),
        settings={"method": "paper", "top_k": top_k, "neighbours": neighbours},
    )


def offline(frames: int = 64) -> Method:
    """The paper's baseline: a model that is handed frames and has no memory."""
    compose = partial(compose_offline, frames=frames)
    return Method(
        (register_concept,), partial(_in_sequence, []), compose, settings={"method": "paper"}
    )


def grounded() -> Method:
    """Ours: identity and motion are matched outside the model, which is asked only what it sees."""
    naming = (register_subject, retrieve_concepts, correct_concept)
    asking = (look, sightings, search_moments, match_move, report)
    tools = (*naming, *asking, converse, list_strangers, watch, watches, unwatch)
    return Method(tools, route, compose_grounded, find, {"method": "grounded"}, recognises=True)


def method_named(name: str, settings: Settings) -> Method:
    if name == "grounded":
        return grounded()
    return paper(top_k=settings.top_k, neighbours=settings.neighbours)


def _in_sequence(
    tools: list[str], context: Context, question: str, steps: list[Step]
) -> list[ToolCall]:
    """Each tool in turn, on the question or, once there is one, its rewrite."""
    done = by_tool(steps)
    question = question if context.request.orders else standalone(context, question)
    if any(step.finding.ends_as for step in steps):
        return []
    query = done["Rewrite_Query"].text if "Rewrite_Query" in done else question
    return [ToolCall(name, {"query": query}) for name in tools if name not in done][:1]
