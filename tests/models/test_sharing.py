import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from pearl_agent.models.sharing import Batcher, Turnstile, remembering
from tests.video.servers import wait_until


def test_what_comes_during_one_run_makes_up_the_next_batch():
    batches, running, gate = [], threading.Event(), threading.Event()

    def double(items):
        batches.append(items)
        running.set()
        gate.wait()
        return [2 * item for item in items]

    batcher = Batcher(double, 4)
    with ThreadPoolExecutor(4) as pool:
        first = pool.submit(batcher, [0])
        running.wait()
        others = [pool.submit(batcher, [n, n + 1]) for n in (1, 3, 5)]
        while len(batcher._waiting) < 6:
            gate.wait(0.001)
        gate.set()
    assert [each.result() for each in (first, *others)] == [[0], [2, 4], [6, 8], [10, 12]]
    assert [len(batch) for batch in batches] == [1, 4, 2]


def test_a_failed_batch_costs_only_those_in_it():
    batcher = Batcher(lambda items: [1 / item for item in items], 4)
    with pytest.raises(ZeroDivisionError):
        batcher([1, 0])
    assert batcher([2]) == [0.5]


def test_threads_that_ask_the_same_share_one_piece_of_work():
    calls, together = [], threading.Barrier(2)

    def work(key):
        calls.append(key)
        together.wait(5)  # Two different keys are worked out at the same time.
        return key.upper()

    with ThreadPoolExecutor(4) as pool:
        assert "".join(pool.map(remembering(work, 8), "aabb")) == "AABB"
    assert sorted(calls) == ["a", "b"]


def test_a_turnstile_lets_threads_in_by_their_order():
    turnstile, order, threads = Turnstile(1), [], []

    def enter(number):
        with turnstile.passed():
            order.append(number)

    with turnstile.passed():
        for number in range(3):
            threads.append(threading.Thread(target=enter, args=(number,)))
            threads[-1].start()
            wait_until(lambda: len(turnstile._line) == len(threads) + 1)
        assert order == []
    enter("again")
    assert order == [0, 1, 2, "again"]
