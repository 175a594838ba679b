import math
import threading
from contextlib import closing

import pytest

from pearl_agent.errors import ModelError
from pearl_agent.ingest import worker as module
from pearl_agent.ingest.worker import Worker
from pearl_agent.memory import Clip
from pearl_agent.models.sharing import RightOfWay
from tests.video.servers import wait_until


class Shelf:
    """Clips that are stored, and a model that indexes them when it is let."""

    def __init__(self):
        self.stored, self.done, self.tries = [], [], 0
        self.error, self.free = None, threading.Event()
        self.free.set()
        self.right_of_way = RightOfWay()
        self.worker = Worker(self.index, self.backlog, lambda: False, self.right_of_way)

    def add(self, count=1, wait=False, stream="s"):
        for _ in range(count):
            number = len(self.stored)
            self.stored.append(Clip(number, stream, number, number + 1, (), False))
            self.worker.submit(self.stored[-1], wait=wait)

    def index(self, clip):
        self.tries += 1
        self.free.wait()
        if self.error:
            raise self.error
        self.done.append(clip.id)

    def backlog(self):
        return [clip for clip in self.stored if clip.id not in self.done][-1:]

    def close(self):
        self.free.set()
        self.worker.close()


@pytest.fixture
def shelf(monkeypatch):
    monkeypatch.setattr(module, "QUEUE_SIZE", 3)
    monkeypatch.setattr(module, "_RETRY_SECONDS", 0.01)
    with closing(Shelf()) as shelf:
        yield shelf


def hold_up(shelf):
    shelf.free.clear()
    shelf.add()
    wait_until(lambda: shelf.tries)


def test_a_full_queue_says_so_once_and_loses_nothing(shelf, caplog):
    hold_up(shelf)
    shelf.add(7)
    assert caplog.text.count("cannot keep up") == 1
    shelf.free.set()
    assert shelf.worker.drain() is None
    assert shelf.done == [0, 1, 2, 3, 7, 6, 5, 4]


def test_streams_take_turns_and_each_knows_how_far_behind_it_is(shelf):
    hold_up(shelf)
    shelf.add(3, stream="busy")
    shelf.add(2, stream="calm")
    assert [shelf.worker.behind(each) for each in ("busy", "calm", "new")] == [math.inf, 2, 0]
    shelf.free.set()
    shelf.worker.drain()
    assert shelf.done == [0, 1, 4, 2, 5, 3]


def test_a_caller_that_may_wait_is_held_back_by_a_full_queue(shelf, caplog):
    hold_up(shelf)
    caller = threading.Thread(target=shelf.add, args=(7, True))
    caller.start()
    wait_until(lambda: len(shelf.stored) == 5)
    caller.join(0.1)
    assert len(shelf.stored) == 5
    shelf.free.set()
    caller.join()
    shelf.worker.drain()
    assert sorted(shelf.done) == list(range(8))
    assert not caplog.text


def test_clips_wait_for_a_model_that_is_down(shelf, caplog):
    shelf.error = ModelError("The server is away.")
    shelf.add(6, wait=True)
    assert shelf.worker.drain() is shelf.error
    wait_until(lambda: shelf.tries > 6)
    assert caplog.text.count("The server is away.") == 1
    shelf.error = None
    wait_until(lambda: shelf.worker.drain() is None)
    assert sorted(shelf.done) == list(range(6))


def test_any_other_failure_is_raised_in_the_caller(shelf):
    hold_up(shelf)
    shelf.error = ZeroDivisionError()
    shelf.free.set()
    for call in (shelf.worker.drain, shelf.add):
        with pytest.raises(ZeroDivisionError):
            call()


@pytest.mark.parametrize(("patience", "done"), [(60, []), (0.01, [0])])
def test_indexing_gives_way_to_a_turn_but_not_for_ever(shelf, monkeypatch, patience, done):
    monkeypatch.setattr(module, "_COURTESY_SECONDS", patience)
    with shelf.right_of_way.taken():
        shelf.add()
        wait_until(lambda: shelf.done == done)
        threading.Event().wait(0.1)
        assert shelf.done == done
    shelf.worker.drain()
    assert shelf.done == [0]


def test_closing_need_not_wait_for_a_busy_model(shelf):
    hold_up(shelf)
    shelf.add(2)
    shelf.worker.close(timeout=0)
    assert shelf.done == []
    shelf.close()
    assert shelf.done == [0]
