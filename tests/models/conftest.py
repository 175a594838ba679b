import functools

import pytest

from tests.models.mock_server import MockServer


@pytest.fixture(scope="session")
def device():
    """The fastest there is, so that the same tests check CUDA on a machine that has it."""
    from pearl_agent.models.device import pick_device

    return pick_device(None)


@pytest.fixture(scope="session")
def tiny(tmp_path_factory):
    """The folder of a tiny random model, by kind."""
    from tests.models.tiny import save_model

    return functools.cache(lambda kind: save_model(kind, tmp_path_factory.mktemp(kind)))


@pytest.fixture
def exact(monkeypatch):
    """Models load in float32 whatever the hardware, so that results can be compared closely."""
    import torch

    monkeypatch.setattr("pearl_agent.models.local.checkpoint.pick_dtype", lambda _: torch.float32)
    monkeypatch.setattr("torch.backends.cudnn.allow_tf32", False)


@pytest.fixture
def card(monkeypatch):
    """On a CPU, the engine does all that it does on a GPU: batches, fused norms and replays."""
    from tests.models.tape import TapeCard

    card = TapeCard()
    monkeypatch.setattr("pearl_agent.models.local.engine.open_card", lambda _: card)
    monkeypatch.setattr("pearl_agent.models.local.decoder._UNBATCHED", set())
    return card


@pytest.fixture
def server():
    server = MockServer()
    yield server
    server.stop()
