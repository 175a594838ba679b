import pytest

from pearl_agent.memory import Memory
from pearl_agent.memory.index import Index
from tests.recognition.household import Camera


@pytest.fixture
def memory(tmp_path, monkeypatch):
    monkeypatch.setattr(Index, "catch_up", lambda self: None)
    with Memory(tmp_path / "memory") as opened:
        yield opened


@pytest.fixture
def door(memory):
    return Camera(memory)
