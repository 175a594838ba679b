"""What a lookup may draw on, frozen at one moment."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace

from pearl_agent.memory import Concept, Memory
from pearl_agent.memory.moment import Moment
from pearl_agent.names import filled
from pearl_agent.prompts import Prompts
from pearl_agent.recognition.sight import Sight
from pearl_agent.result import Seen
from pearl_agent.toolkit import Models
from pearl_agent.types import Box, Evidence, Frame, Image, Vector


@dataclass(frozen=True)
class Sources:
    sight: Sight
    models: Models
    prompts: Prompts
    top_k: int
    box: Box | None
    """The part of the present frame that the user points at."""
    check_cancelled: Callable[[], None]
    stand_in: Callable[[Concept], str]
    """A few words on what a concept looks like, since no model knows its name."""

    @property
    def moment(self) -> Moment:
        return self.sight.looks.moment

    @property
    def memory(self) -> Memory:
        return self.sight.looks.memory

    @property
    def concepts(self) -> dict[str, Concept]:
        return {concept.name: concept for concept in self.sight.looks.concepts}

    def of(self, stream: str) -> "Sources":
        """The same instant from another stream, in whose times a lookup then works."""
        is_own = stream == self.moment.view.stream.name
        return self if is_own else replace(self, sight=self.sight.of(stream), box=None)

    def embed(self, text: str) -> Vector:
        """A vector that can be compared with those in memory."""
        embedder = self.models.embedder
        self.memory.bind("embedder", embedder.info.name)
        return embedder.embed_text(text)

    def embed_image(self, image: Image) -> Vector:
        return self.models.embedder.embed_clip([Frame(0.0, image)])

    def described(self, text: str) -> str:
        """A query's free words, with a stand-in for each name."""
        text = re.sub("^some(?:one|thing) ", "", text)  # An embedder would look for a human.
        return filled(text, self.concepts, lambda name: self.stand_in(self.concepts[name]))

    def image_of(self, seen: Seen) -> Image:
        return self.moment.stills(Evidence(seen.stream, seen.time, seen.time))[-1].frame().image
