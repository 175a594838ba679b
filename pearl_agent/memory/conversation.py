"""The turns of the conversation, stored so that they can be restored and erased."""

import json
from dataclasses import astuple
from typing import Any

from pearl_agent.memory import streams
from pearl_agent.memory.catalogue import Catalogue
from pearl_agent.memory.records import Exchange
from pearl_agent.types import Evidence


def record(catalogue: Catalogue, exchange: Exchange) -> None:
    catalogue.insert(
        "exchanges",
        stream=streams.find(catalogue, exchange.stream).id,
        time=exchange.time,
        input=exchange.input,
        answer=exchange.answer,
        kind=exchange.kind,
        concepts=json.dumps(exchange.concepts, ensure_ascii=False),
        evidence=_packed(exchange.evidence),
        heard=_packed(exchange.heard),
        conversation=exchange.conversation,
    )


def select(
    catalogue: Catalogue, condition: str = "1", /, limit: int = -1, **values: Any
) -> dict[int, Exchange]:
    """The last `limit` exchanges that meet the condition, by id, in the order recorded."""
    rows = catalogue.rows(
        "SELECT exchanges.*, name FROM exchanges JOIN streams ON streams.id = stream"
        f" WHERE {condition} ORDER BY exchanges.id DESC LIMIT :limit",
        limit=limit,
        **values,
    )
    return {
        row["id"]: Exchange(
            stream=row["name"],
            time=row["time"],
            input=row["input"],
            answer=row["answer"],
            kind=row["kind"],
            concepts=tuple(json.loads(row["concepts"])),
            evidence=_unpacked(row["evidence"]),
            heard=_unpacked(row["heard"]) if catalogue.format > 1 else (),
            conversation=row["conversation"] if catalogue.format > 1 else "",
        )
        for row in reversed(rows)
    }


def latest(
    catalogue: Catalogue, among: str, condition: str = "1", /, limit: int = -1, **values: Any
) -> list[Exchange]:
    """`select`, within one conversation."""
    column = "conversation" if catalogue.format > 1 else "''"
    condition = f"{column} = :among AND {condition}"
    return [*select(catalogue, condition, limit, among=among, **values).values()]


def drop_quoting(catalogue: Catalogue, utterances: str, /, **values: Any) -> int:
    """Delete the turns that drew on some `utterances WHERE ...`, and say how many."""
    catalogue.rows(
        "DELETE FROM exchanges WHERE heard != '[]' AND EXISTS (SELECT 1 FROM json_each(heard) AS it"
        f" JOIN (SELECT stream, start, end FROM {utterances}) AS said"
        " ON said.stream = (SELECT id FROM streams WHERE name = json_extract(it.value, '$[0]'))"
        " AND said.end > json_extract(it.value, '$[1]')"
        " AND said.start < json_extract(it.value, '$[2]'))",
        **values,
    )
    return int(catalogue.value("SELECT changes()"))


def _packed(evidence: tuple[Evidence, ...]) -> str:
    return json.dumps(list(map(astuple, evidence)), default=float)


def _unpacked(text: str) -> tuple[Evidence, ...]:
    return tuple(Evidence(*each) for each in json.loads(text))
