"""With the models on this machine, a whole run opens no connection."""

import json
import os
import socket
import subprocess
import sys

import pytest

from pearl_agent.models import hub
from pearl_agent.models.profiles import choose_profile
from pearl_agent.models.small import appearance, detector

pytestmark = pytest.mark.real_models

WATCHED = """
import sys

def report(event, arguments):
    if event in ("socket.connect", "socket.sendto", "socket.getaddrinfo", "socket.gethostbyname"):
        print("NETWORK", event, arguments, file=sys.stderr)
        raise OSError("this run must stay off the network")

sys.addaudithook(report)
from pearl_agent.cli import main

sys.exit(main(sys.argv[1:]))
"""


def test_a_run_on_cached_models_opens_no_connection(stage, tmp_path):
    profile = choose_profile("cpu", "cpu")
    for name in (profile.vlm, profile.embedder, detector.NAME, appearance.NAME):
        hub.fetch(name)
    script = tmp_path / "script.txt"
    script.write_text("0:00 This is Mira.\n0:01 What colour is Mira?\n")
    command = [sys.executable, "-c", WATCHED, "run", stage, script, "--json"]
    command += ["--device", "cpu", "--memory", tmp_path / "memory"]
    offline_switches = {
        "HF_HUB_OFFLINE",
        "TRANSFORMERS_OFFLINE",
        "NO_PROXY",
        "ORT_DISABLE_TELEMETRY",
    }
    env = {key: value for key, value in os.environ.items() if key.upper() not in offline_switches}

    # The hook sees Python's sockets. Native code and the models' processes go by the proxy.
    with socket.create_server(("127.0.0.1", 0)) as proxy:
        for variable in ("http_proxy", "https_proxy", "all_proxy"):
            env[variable] = env[variable.upper()] = f"http://127.0.0.1:{proxy.getsockname()[1]}"
        result = subprocess.run(command, env=env, cwd=tmp_path, capture_output=True, text=True)
        proxy.setblocking(False)
        with pytest.raises(BlockingIOError):
            proxy.accept()

    assert (result.returncode, "NETWORK" in result.stderr) == (0, False), result.stderr
    kinds = [json.loads(line)["kind"] for line in result.stdout.splitlines()]
    assert kinds == ["definition", "answer"]
    assert (tmp_path / "memory" / "index" / "chroma.sqlite3").exists()
