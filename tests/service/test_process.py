"""The real command, in a process of its own."""

import logging
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import httpx2

from pearl_agent import Settings
from pearl_agent.cli.serve import _Log
from pearl_agent.memory import Memory
from pearl_agent.service.listing import entries_of
from tests.service.cameras import PASSWORD
from tests.service.serving import PATIENCE, events_in


def test_sigterm_stops_it_though_an_answer_is_stuck(camera, tmp_path):
    sources = [f"yard={camera('red').url}", f"gate={camera(dead=True).url}"]
    command = [sys.executable, "-m", "tests.service.faked", "serve", *sources, "--port", "0"]
    with ExitStack() as opened:
        process = subprocess.Popen(
            [*command, "--memory", tmp_path / "memory"],
            cwd=Path(__file__).parents[2],
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )
        opened.enter_context(process)
        opened.callback(process.kill)
        url = process.stdout.readline().split()[-1]
        token = (tmp_path / "memory" / "token").read_text().strip()
        headers = {"Authorization": f"Bearer {token}"}
        client = httpx2.Client(base_url=url, headers=headers, timeout=PATIENCE, trust_env=False)
        opened.enter_context(client)
        named = client.post("/api/ask", json={"text": "This is Mira.", "stream": "yard"}).json()
        opened.enter_context(client.stream("GET", "/api/events"))
        stuck = {"json": {"text": "What is Mira juggling?"}}
        asking = opened.enter_context(
            client.stream("POST", "/api/ask", headers={"Accept": "text/event-stream"}, **stuck)
        )
        assert process.stdout.readline() == "stuck\n"
        process.terminate()
        assert dict(events_in(asking))["turn"]["answer"] == "The service is stopping."
        _, log = process.communicate(timeout=PATIENCE)
    assert process.returncode == 0
    assert "gate is down" in log
    assert not any(word in log for word in ("Traceback", PASSWORD, token))
    with Memory(tmp_path / "memory") as memory:
        assert memory.clips()[-1].end >= named["time"]
        assert not memory.verify().problems


def test_a_traceback_is_logged_without_the_cameras_address(capsys):
    url = f"rtsp://viewer:{PASSWORD}@127.0.0.1/cam"
    log = logging.Logger("test")
    log.addHandler(_Log(entries_of([url], Settings())))
    log.warning("It failed.", exc_info=ValueError(f"cannot open {url}"))
    shown = capsys.readouterr().err
    assert "ValueError: cannot open rtsp://" in shown and PASSWORD not in shown
