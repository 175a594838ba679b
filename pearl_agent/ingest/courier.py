"""Sending the stored notices on, with a thread for each address, until they are taken."""

import logging
import threading
import time
from collections.abc import Sequence

from pearl_agent.ingest.addresses import Address
from pearl_agent.lookup.watches import Watches
from pearl_agent.memory import Memory
from pearl_agent.memory.deliveries import Delivery
from pearl_agent.memory.notices import Notice
from pearl_agent.times import format_clock, format_time

log = logging.getLogger(__name__)

FIRST_PAUSE = 2.0
_LONGEST_PAUSE = 60.0
"""Seconds between two attempts at an address that is down."""
_LONGEST_DELAY = 300.0
"""Seconds between two attempts with one notice. It is longer, so that others get past it."""
_CLOSING_SECONDS = 0.5


class Courier:
    """A notice is sent twice only if the process dies between sending it and noting that."""

    def __init__(self, memory: Memory, watches: Watches, addresses: Sequence[Address]) -> None:
        self._memory, self._stopping = memory, threading.Event()
        self._news = [threading.Event() for _ in addresses]
        self._threads = [
            threading.Thread(target=self._run, args=pair, name="pearl-courier", daemon=True)
            for pair in zip(addresses, self._news, strict=True)
        ]
        watches.addresses, watches.on_stored = [each.digest for each in addresses], self._wake
        for thread in self._threads:
            thread.start()

    def close(self) -> None:
        """What has not been sent stays in the memory, for the next time."""
        self._stopping.set()
        self._wake()
        deadline = time.monotonic() + _CLOSING_SECONDS
        for thread in self._threads:
            thread.join(max(0.0, deadline - time.monotonic()))

    def _wake(self) -> None:
        for news in self._news:
            news.set()

    def _run(self, address: Address, news: threading.Event) -> None:
        failures, tried = 0, set[int]()
        while not self._stopping.is_set():
            news.clear()
            try:
                waiting = self._memory.deliveries.waiting(address.digest)
                tried &= {each.notice for each in waiting}
                # What an earlier run left is tried at once: its address may have been mended.
                delays = [max(0.0, it.due - time.time()) * (it.notice in tried) for it in waiting]
                if 0 not in delays:
                    news.wait(min([*delays, _LONGEST_DELAY]))
                    continue
                tried.add((delivery := waiting[delays.index(0)]).notice)
                is_sent, cause = self._send(address, delivery), ""
            except Exception as error:  # Its message may hold the address.
                is_sent, cause = False, f" ({type(error).__name__})"
            if self._stopping.is_set():
                return
            if is_sent and failures:
                log.info("Notices reach %s again.", address)
            elif not (is_sent or failures):
                log.warning("A notice did not reach %s%s. It will be tried again.", address, cause)
            failures = 0 if is_sent else failures + 1
            if failures:
                self._stopping.wait(_backoff(failures, _LONGEST_PAUSE))

    def _send(self, address: Address, delivery: Delivery) -> bool:
        notices, deliveries = self._memory.notices, self._memory.deliveries
        notice = notices.get(delivery.notice)  # It may have been erased meanwhile.
        is_done = False
        try:
            is_done = not notice or address.send(
                notice, self._when(notice), notices.picture(notice.id)
            )
        finally:
            if is_done:
                deliveries.done(delivery)
            else:
                delay = _backoff(delivery.attempts + 1, _LONGEST_DELAY)
                deliveries.postpone(delivery, time.time() + delay)
        return is_done

    def _when(self, notice: Notice) -> str:
        if (epoch := self._memory.stream(notice.stream).epoch) is None:
            return format_time(notice.time)
        return format_clock(epoch + notice.time, epoch + notice.time, time.time())


def _backoff(failures: int, longest: float) -> float:
    return min(FIRST_PAUSE * 2.0 ** min(failures - 1, 16), longest)
