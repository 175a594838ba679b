"""The stream graph, run once for each closed clip: embed it, then append it to memory."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NotRequired, TypedDict

from langgraph.graph import END, START, StateGraph
from langgraph.runtime import Runtime

from pearl_agent.memory import Clip, Memory
from pearl_agent.memory.moment import Still
from pearl_agent.perception.features import Matrix
from pearl_agent.recognition.eyes import Eyes
from pearl_agent.toolkit import Models
from pearl_agent.types import Frame, Subject, Vector


class ClipState(TypedDict):
    clip: Clip
    vector: NotRequired[Vector]
    subjects: NotRequired[Mapping[float, Sequence[Subject]]]
    """By the time of their frame. Under the grounded method only, like `frame_vectors`."""
    frame_vectors: NotRequired[Matrix]


@dataclass(frozen=True)
class StreamContext:
    memory: Memory
    models: Models

    @cached_property
    def eyes(self) -> Eyes:
        return Eyes(self.models, self.memory)

    def frames(self, clip: Clip) -> list[Frame]:
        return [Still(*pair).frame() for pair in self.memory.frames(clip)]


StreamGraph = StateGraph[ClipState, StreamContext, ClipState, ClipState]


def build_stream_graph(*, grounded: bool = False) -> StreamGraph:
    graph = StateGraph(ClipState, context_schema=StreamContext)
    graph.add_sequence([embed, perceive, append] if grounded else [embed, append])
    graph.add_edge(START, "embed")
    graph.add_edge("append", END)
    return graph


def embed(state: ClipState, runtime: Runtime[StreamContext]) -> dict[str, object]:
    context, clip = runtime.context, state["clip"]
    frames = [] if clip.indexed else context.frames(clip)
    if not frames:  # Embedded before, or pruned while it waited.
        return {}
    context.memory.bind("embedder", context.models.embedder.info.name)
    return {"vector": context.models.embedder.embed_clip(frames)}


def perceive(state: ClipState, runtime: Runtime[StreamContext]) -> dict[str, object]:
    """Find who and what is in each frame, named or not, so that a later name is found here too."""
    memory, eyes, clip = runtime.context.memory, runtime.context.eyes, state["clip"]
    stills = [Still(*pair) for pair in memory.frames(clip)]
    if not stills:
        return {}
    concepts = memory.view(memory.stream(clip.stream), clip.end).concepts()
    return {
        "subjects": eyes.subjects(clip.stream, stills, concepts),
        "frame_vectors": eyes.vectors(stills),
    }


def append(state: ClipState, runtime: Runtime[StreamContext]) -> None:
    memory, clip = runtime.context.memory, state["clip"]
    if "vector" in state:
        memory.index_clip(clip, state["vector"])
    if "subjects" in state:
        memory.add_looks(clip, state["subjects"], state["frame_vectors"])
