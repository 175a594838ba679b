"""What a memory holds of earlier sittings: the position, the conversation and its pictures."""

from contextlib import suppress
from typing import TYPE_CHECKING

from pearl_agent.agent.turns import Turn
from pearl_agent.config import Settings, default_memory
from pearl_agent.errors import InputError
from pearl_agent.memory import Memory
from pearl_agent.memory.moment import Moment, Still
from pearl_agent.session.updates import Answered
from pearl_agent.types import Evidence
from pearl_agent.video.segmenter import MAX_CLIP_SECONDS
from pearl_agent.video.source import Source

if TYPE_CHECKING:
    from pearl_agent.assistant import Assistant


def last_position(source: Source, settings: Settings) -> float:
    """Where the user stopped watching. Reading it creates and locks nothing."""
    path = settings.memory or default_memory(source.name, source.fingerprint)
    with suppress(InputError), Memory(path, write=False) as memory:
        for stream in memory.streams():
            if stream.fingerprint == source.fingerprint and not source.live:
                return min(stream.position, source.duration or stream.position)
    return 0.0


def conversation(assistant: "Assistant") -> tuple[Answered, ...]:
    """Every stored turn of the terminal, each with a moment of the video that it was about."""
    memory = assistant.memory
    streams = {stream.name: stream for stream in memory.streams()}
    return tuple(
        Answered(
            Turn(each.time, each.input, each.kind, each.answer, each.concepts, each.evidence),  # type: ignore[arg-type]
            Moment(memory.view(streams[each.stream], each.time)),
        )
        for each in memory.latest_turns("")
    )


def cite(assistant: "Assistant", evidence: Evidence, moment: Moment) -> str:
    """When the evidence is from and, unless it is the one being watched, which video."""
    goes_unsaid = evidence.stream == moment.view.stream.name != assistant.stream.name
    return moment.cite(evidence) + (f" in {evidence.stream}" if goes_unsaid else "")


def stills(assistant: "Assistant", evidence: Evidence, moment: Moment) -> list[Still]:
    """The frames that an answer at `moment` cited. There are none once they are pruned."""
    if not moment.newest and moment.view.stream.name == assistant.stream.name:
        moment = assistant.moment(moment.time)  # They may lie in the clip that is still open.
    with suppress(InputError):
        return moment.stills(evidence)
    return []


def key_still(assistant: "Assistant", evidence: Evidence, moment: Moment) -> Still | None:
    """The one frame that stands for the evidence: the present one, or else the middle one."""
    found = stills(assistant, evidence, moment)
    if not found:
        return None
    is_present = evidence.stream == moment.view.stream.name and evidence.end >= moment.time
    is_one_clip = evidence.end - evidence.start <= MAX_CLIP_SECONDS
    return found[-1] if is_present and is_one_clip else found[len(found) // 2]
