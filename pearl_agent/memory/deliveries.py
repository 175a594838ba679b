"""The notices that have yet to be sent. An address stands here only as a digest."""

import time
from collections.abc import Iterable
from typing import NamedTuple

from pearl_agent.memory.catalogue import Catalogue

MOST_WAITING = 1000
"""For one address. Beyond it, the oldest is not sent."""
LONGEST_WAIT = 86_400.0
"""Seconds after which a notice is not sent any more."""


class Delivery(NamedTuple):
    notice: int
    address: str
    attempts: int
    due: float
    """The Unix time of the next attempt."""


class Deliveries:
    def __init__(self, catalogue: Catalogue) -> None:
        self._catalogue = catalogue

    def waiting(self, address: str) -> list[Delivery]:
        """Oldest first."""
        rows = self._catalogue.tuples(
            "SELECT notice, address, attempts, due FROM deliveries JOIN notices ON id = notice"
            " WHERE address = :address AND recorded > :limit ORDER BY notice",
            address=address,
            limit=time.time() - LONGEST_WAIT,
        )
        return list(map(Delivery._make, rows))

    def done(self, delivery: Delivery) -> None:
        with self._catalogue.transaction():
            self._catalogue.rows(f"DELETE FROM deliveries WHERE {_THIS}", **delivery._asdict())

    def postpone(self, delivery: Delivery, due: float) -> None:
        with self._catalogue.transaction():
            self._catalogue.rows(
                f"UPDATE deliveries SET attempts = attempts + 1, due = :due WHERE {_THIS}",
                **delivery._replace(due=due)._asdict(),
            )


_THIS = "notice = :notice AND address = :address"


def add(catalogue: Catalogue, notice: int, addresses: Iterable[str]) -> None:
    """Inside the transaction that stores the notice."""
    catalogue.rows(
        "DELETE FROM deliveries WHERE (SELECT recorded FROM notices WHERE id = notice) <= :limit",
        limit=time.time() - LONGEST_WAIT,
    )
    for address in addresses:
        catalogue.insert("deliveries", address=address, notice=notice, attempts=0, due=0)
        catalogue.rows(
            "DELETE FROM deliveries WHERE address = :address AND notice <= (SELECT notice FROM"
            " deliveries WHERE address = :address ORDER BY notice DESC LIMIT 1 OFFSET :most)",
            address=address,
            most=MOST_WAITING,
        )
