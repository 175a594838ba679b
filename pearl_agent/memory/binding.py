"""Which models made a memory's vectors. Those of two models cannot be compared."""

from collections.abc import Callable

from pearl_agent.errors import InputError
from pearl_agent.memory import concepts
from pearl_agent.memory.catalogue import Catalogue, pack
from pearl_agent.memory.index import Index
from pearl_agent.memory.records import ConceptView, Role
from pearl_agent.memory.search import mark_deleted_vectors, unit
from pearl_agent.types import Face, Vector

# For each role: its tables, its column of `events`, and its flag in `clips`.
_OUTPUT = {
    "embedder": (("vectors", "frame_vectors"), "vector", "indexed"),
    "perceiver": (("looks",), "features", "perceived"),
}
_PERCEPTION = ("looks", "detections", "frame_vectors", "tracks", "watched", "untracked", "matches")
"""Stored together, and partly made by each model, so a change of either redoes them all."""


def bind(catalogue: Catalogue, role: Role, name: str) -> None:
    tables, column, _ = _OUTPUT[role]
    sources = [*tables, f"events WHERE {column} NOTNULL"]
    output = " UNION ALL ".join(f"SELECT 1 FROM {source}" for source in sources)
    with catalogue.lock:
        bound = catalogue.setting(role)
        if bound not in (None, name) and catalogue.value(f"{output} LIMIT 1"):
            raise InputError(
                f"The memory in {catalogue.folder} was made with the {role} {bound}, not {name}. "
                "Use that one, or convert the memory with `pearl memory reindex`."
            )
        if bound != name and catalogue.writable:
            with catalogue.transaction():
                catalogue.set(role, name)


def rebind(
    catalogue: Catalogue, index: Index, role: Role, name: str, redo: Callable[[ConceptView], Vector]
) -> None:
    tables, column, flag = _OUTPUT[role]
    interrupted = catalogue.setting(role) == name and catalogue.value(
        f"SELECT 1 FROM clips WHERE NOT {flag} AND id <= :last LIMIT 1",
        last=int(catalogue.setting(f"{role} changed after") or 0),
    )
    if interrupted:
        return  # The same change is under way: what has been redone so far is kept.
    # The new model runs first, so that its failure changes nothing.
    redone = {
        event["id"]: pack(unit(redo(concepts.view_of(event))))
        for event in concepts.events(catalogue)
        if event[column]
    }
    with index.discarded(), catalogue.transaction():
        for table in (*tables, *_PERCEPTION):
            catalogue.rows(f"DELETE FROM {table}")
        catalogue.rows(f"UPDATE clips SET {flag} = 0, perceived = 0")
        for event, packed in redone.items():
            catalogue.rows(f"UPDATE events SET {column} = :it WHERE id = :id", it=packed, id=event)
        mark_deleted_vectors(catalogue)
        catalogue.set(role, name)
        last = catalogue.value("SELECT max(id) FROM clips") or 0
        catalogue.set(f"{role} changed after", str(last))


def find_faces(catalogue: Catalogue, find: Callable[[ConceptView], Face | None]) -> None:
    faces = {
        event["id"]: concepts.pack_face(find(concepts.view_of(event)))
        for event in concepts.events(catalogue)
        if event["features"] and not event["face"]
    }
    with catalogue.transaction():
        for event, face in faces.items():
            catalogue.rows("UPDATE events SET face = :face WHERE id = :id", face=face, id=event)
