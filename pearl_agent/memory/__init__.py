"""What the agent remembers: clips, concepts and the conversation, in one private folder."""

from pearl_agent.memory.folder import MemoryBusy
from pearl_agent.memory.records import Clip, Concept, ConceptView, Exchange, Said, Stream
from pearl_agent.memory.store import Memory
from pearl_agent.memory.view import MemoryView

__all__ = [
    "Clip",
    "Concept",
    "ConceptView",
    "Exchange",
    "Memory",
    "MemoryBusy",
    "MemoryView",
    "Said",
    "Stream",
]
