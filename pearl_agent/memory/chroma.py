"""Chroma, kept local and to itself. It is given ids and vectors, never a name or any text."""

import importlib
import os
import struct
import threading
from pathlib import Path
from typing import Any, Literal, get_args

from pearl_agent.memory.records import Matrix
from pearl_agent.types import Vector

Collection = Literal["clips", "concepts"]
COLLECTIONS: tuple[Collection, ...] = get_args(Collection)

# A text query is far from every clip, so the default search (100 wide) stops too early.
_GRAPH = {"space": "cosine", "ef_search": 4000, "num_threads": 1}

_HEADER = struct.Struct("<20xQQ")
"""Of a graph's files: how many vectors they hold, and the bytes that each takes."""

_importing = threading.Lock()


class Chroma:
    def __init__(self, folder: Path) -> None:
        self._folder, self._blanked = folder, set[Path]()
        chromadb = _import_chromadb()
        settings = chromadb.Settings(
            _env_file=None,
            anonymized_telemetry=False,
            chroma_api_impl="chromadb.api.rust.RustBindingsAPI",
        )
        self._client = chromadb.PersistentClient(folder, settings)
        try:
            self._collections = {
                # The default embedding function would download a model.
                name: self._client.get_or_create_collection(
                    name, configuration={"hnsw": _GRAPH}, embedding_function=None
                )
                for name in COLLECTIONS
            }
        except BaseException:
            self.close()
            raise

    def add(self, collection: Collection, ids: list[int], vectors: Matrix) -> None:
        self._collections[collection].add(ids=list(map(str, ids)), embeddings=vectors)
        for header in set(self._folder.glob("*/header.bin")) - self._blanked:
            _blank_free_slots(header)
            self._blanked.add(header)

    def nearest(self, collection: Collection, vector: Vector, count: int) -> list[int]:
        found = self._collections[collection].query(vector[None], n_results=count, include=[])
        return list(map(int, found["ids"][0]))

    def ids(self, collection: Collection) -> set[int]:
        return set(map(int, self._collections[collection].get(include=[])["ids"]))

    def close(self) -> None:
        self._client.close()


def _blank_free_slots(header: Path) -> None:
    """A new graph is written out with its free slots, straight from uninitialised memory.

    They can hold whatever this process has handled, such as a name that has just been forgotten.
    """
    count, size = _HEADER.unpack_from(header.read_bytes())
    for name, used in ("data_level0.bin", count * size), ("length.bin", count * 4):
        with header.with_name(name).open("r+b") as file:
            end = file.seek(0, os.SEEK_END)
            file.write(bytes(max(0, end - file.seek(used))))


def _import_chromadb() -> Any:
    """Import it without letting it read `.env` or the environment.

    It does both while it is being imported, with no switch, so a file meant for another program
    could crash it or point it at a server. Its settings get a base class that reads neither.
    """
    import pydantic
    import pydantic_settings

    with _importing:
        original = pydantic_settings.BaseSettings

        class ArgumentsOnly(pydantic_settings.BaseSettings):
            def __init__(self, /, **values: Any) -> None:
                # Another thread may import settings of its own meanwhile.
                ours = type(self).__module__.startswith("chromadb.")
                (pydantic.BaseModel if ours else original).__init__(self, **values)

        vars(pydantic_settings)["BaseSettings"] = ArgumentsOnly
        try:
            return importlib.import_module("chromadb")
        finally:
            vars(pydantic_settings)["BaseSettings"] = original
