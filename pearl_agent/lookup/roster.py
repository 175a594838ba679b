"""Each name with its last sighting, for a listing. No model runs."""

from typing import NamedTuple

from pearl_agent.lookup.timeline import visits_of
from pearl_agent.memory import Concept
from pearl_agent.recognition.sight import Sight
from pearl_agent.types import Evidence


class Entry(NamedTuple):
    concept: Concept
    last_seen: Evidence | None
    """The last visit. Moves are not tracked, so they have none."""


def roster(sight: Sight) -> list[Entry]:
    return [Entry(concept, _last_seen(sight, concept)) for concept in sight.looks.concepts]


def _last_seen(sight: Sight, concept: Concept) -> Evidence | None:
    visits = visits_of(sight, concept.name) if concept.kind == "entity" else []
    return visits[-1].evidence if visits else None
