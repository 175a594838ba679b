import gc
import os
from functools import partial
from pathlib import Path

import psutil
import pytest

from pearl_agent.errors import InputError, ModelError
from pearl_agent.models import apart
from pearl_agent.models.interface import Message
from tests.models.echo import Echo

WORDS = [Message("user", ["one", "two", "three"])]


@pytest.fixture
def load(monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parents[2]))
    monkeypatch.setattr(apart, "_FIRST_IMPORT", "json")
    return lambda name: apart.Apart().load(partial(Echo, name))


def test_replies_are_streamed_interleaved_and_stopped_when_closed(load, caplog):
    model = load("echo")
    assert int(model.info.revision) != os.getpid()
    assert "Downloading 100%" in caplog.text
    unfinished = model.generate(WORDS, max_tokens=3)
    assert next(unfinished).log_probability == -1.5
    assert list(model.generate(WORDS, max_tokens=2)) == ["one", "two"]
    assert next(unfinished) == "two"
    unfinished.close()
    assert model.score(WORDS, []) == [2]


def test_a_refusal_keeps_its_class_and_words(load):
    with pytest.raises(InputError, match="No model is named"):
        load("")


def test_a_death_costs_one_request(load):
    model = load("echo")
    with pytest.raises(ModelError, match="Ask again"):
        model.score(WORDS, ["die"])
    assert model.score(WORDS, []) == [0]


def test_the_process_ends_with_its_owner(load):
    child = psutil.Process(int(load("echo").info.revision))
    gc.collect()
    assert psutil.wait_procs([child], timeout=10)[1] == []
