import asyncio
import inspect
import io
import threading
from contextlib import asynccontextmanager, closing

import pytest

from pearl_agent import Settings
from pearl_agent.cli import main
from pearl_agent.session.commands import COMMANDS
from pearl_agent.session.session import Session
from pearl_agent.ui.screen import ChatScreen
from pearl_agent.ui.terminal import Terminal
from pearl_agent.video.opening import open_source
from tests.ui.sitting import Sitting


def pytest_pyfunc_call(pyfuncitem):
    test = pyfuncitem.obj
    if not inspect.iscoroutinefunction(test):
        return None
    asyncio.run(
        test(**{name: pyfuncitem.funcargs[name] for name in inspect.signature(test).parameters})
    )
    return True


@pytest.fixture
def gate():
    """What a slow model waits for."""
    return threading.Event()


@pytest.fixture
def sit(fake_models, video, tmp_path, gate, monkeypatch):
    """Opens the screen, by default paused at the start and with the models loaded."""
    # The pilot would wait up to a second after each key for a video that never falls idle.
    for module in ("app", "pilot"):
        monkeypatch.setattr(f"textual.{module}.wait_for_idle", lambda *_: asyncio.sleep(0.01))

    @asynccontextmanager
    async def sit(
        source=video, *, size=(80, 24), graphics="blocks", window=None, ready=True, **settings
    ):
        settings = Settings(**{"memory": tmp_path / "memory", "method": "paper", **settings})
        with (
            closing(Session(open_source(source), settings, COMMANDS)) as session,
            session.showing_log(),
        ):
            session.player.paused = not session.player.source.live
            app, written = ChatScreen(session, Terminal(graphics), window), []
            try:
                async with app.run_test(size=size) as pilot:
                    app._driver.write = written.append
                    sitting = Sitting(app, pilot, written)
                    if ready:
                        await sitting.until(lambda: session.model and session.player.settled)
                        await sitting.until(session.updates.empty)
                    yield sitting
            finally:
                gate.set()
        assert not session.failure

    return sit


@pytest.fixture
def chat(fake_models, video, tmp_path, monkeypatch, capsys):
    """Pipes lines into `pearl chat`, and returns its status, stdout and stderr."""

    def chat(typed, *flags, source=video):
        data = typed if isinstance(typed, bytes) else "".join(f"{x}\n" for x in typed).encode()
        monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(data)))
        memory = ["--memory", str(tmp_path / "memory"), "--method", "paper"]
        status = main(["chat", str(source), *memory, *flags])
        return (status, *capsys.readouterr())

    return chat
