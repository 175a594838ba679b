"""Each name with its last sighting, for a listing. No model runs."""

from dataclasses import asdict
from typing import Any, NamedTuple

from pearl_agent.lookup.timeline import visits_of
from pearl_agent.memory import Concept
from pearl_agent.recognition.sight import Sight
from pearl_agent.types import Evidence


class Entry(NamedTuple):
    concept: Concept
    last_seen: Evidence | None
    """The last visit. Moves are not tracked, so they have none."""

    def to_json(self) -> dict[str, Any]:
        concept = self.concept
        return {
            "name": concept.name,
            "kind": concept.kind,
            "views": len(concept.views),
            "description": concept.description,
            "last_seen": self.last_seen and asdict(self.last_seen),
            "was": [*concept.was],
        }


def roster(sight: Sight) -> list[Entry]:
    return [Entry(concept, _last_seen(sight, concept)) for concept in sight.looks.concepts]


def _last_seen(sight: Sight, concept: Concept) -> Evidence | None:
    visits = visits_of(sight, concept.name) if concept.kind == "entity" else []
    return visits[-1].evidence if visits else None
