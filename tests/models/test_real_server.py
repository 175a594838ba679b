"""`pearl run` and `pearl doctor` against real servers on loopback."""

import json
import os
import shutil
import socket
import subprocess
import sys
import time
from contextlib import contextmanager

import httpx2
import pytest

from pearl_agent import toolkit
from pearl_agent.cli import main
from pearl_agent.errors import ModelError
from pearl_agent.models.hub import fetch
from pearl_agent.models.interface import Message
from pearl_agent.models.loading import load_vlm

pytestmark = pytest.mark.real_models

SMOLVLM = "HuggingFaceTB/SmolVLM2-256M-Video-Instruct"


@pytest.fixture
def served(tmp_path):
    """The URL and name of SmolVLM2-256M, set not to tile images, which takes a minute on a CPU."""
    folder = tmp_path / "SmolVLM2-256M"
    folder.mkdir()
    for file in fetch(SMOLVLM).iterdir():
        if file.name == "preprocessor_config.json":
            settings = json.loads(file.read_text()) | {"do_image_splitting": False}
            (folder / file.name).write_text(json.dumps(settings))
        else:
            (folder / file.name).symlink_to(file)
    command = [sys.executable, "-m", "transformers.cli.transformers", "serve", str(folder)]
    with serving(*command, "--device", "cpu", "--dtype", "float32") as url:
        yield url, str(folder)


@pytest.fixture(scope="module")
def llama_cpp(tmp_path_factory):
    """The URL of SmolVLM2-256M at 128 pixels, which is enough for colours and 16 times quicker."""
    if not shutil.which("llama-server"):
        pytest.skip("llama-server is not on PATH.")
    from tests.models.as_gguf import convert

    folder = tmp_path_factory.mktemp("gguf")
    model, projector = convert(SMOLVLM, folder, side=128)
    flags = ["-c", "512", "--flash-attn", "off", "--no-warmup"]
    flags += ["--threads", os.environ.get("OMP_NUM_THREADS", "-1")]
    with serving("llama-server", "-m", model, "--mmproj", projector, *flags) as url:
        yield url
    shutil.rmtree(folder)


@contextmanager
def serving(*command):
    with socket.create_server(("127.0.0.1", 0)) as spare:
        host, port = spare.getsockname()
    command = [*command, "--host", host, "--port", str(port)]
    with subprocess.Popen(command, env={**os.environ, "HF_HUB_OFFLINE": "1"}) as process:
        try:
            deadline = time.monotonic() + 300
            while not is_ready(f"http://{host}:{port}/health"):
                assert process.poll() is None and time.monotonic() < deadline, "It did not start."
                time.sleep(0.2)
            yield f"http://{host}:{port}/v1"
        finally:
            process.terminate()


def is_ready(url):
    try:
        return httpx2.get(url, trust_env=False).is_success
    except httpx2.TransportError:
        return False


@pytest.fixture
def pearl(fake_models, monkeypatch, capsys):
    """Runs a command with a real VLM, and gives its JSON."""

    def run(*arguments):
        assert main([*map(str, arguments), "--json"]) == 0
        return json.loads(capsys.readouterr().out)

    monkeypatch.setattr(toolkit, "load_vlm", load_vlm)
    monkeypatch.setenv("PEARL_METHOD", "paper")
    return run


@pytest.fixture
def script(tmp_path):
    path = tmp_path / "script.txt"
    path.write_text("0:07 What color is the picture now?\n")
    return path


def test_a_script_runs_against_transformers_serve(served, pearl, video, script):
    url, name = served
    turn = pearl("run", video, script, "--vlm-url", url, "--vlm", name, "--max-frames", 1)
    assert turn["kind"] == "answer"
    assert "blue" in turn["answer"].lower()


def test_a_script_runs_against_llama_cpp(llama_cpp, pearl, video, script):
    turn = pearl("run", video, script, "--vlm-url", llama_cpp, "--max-frames", 1)
    assert turn["kind"] == "answer"
    assert "blue" in turn["answer"].lower(), turn["answer"]


def test_the_doctor_examines_llama_cpp(llama_cpp, pearl):
    report = pearl("doctor", "--vlm-url", llama_cpp, "--max-frames", 2)
    checks = {check["check"]: check for check in report["checks"]}
    limited = {name for name, check in checks.items() if check["status"] != "ok"}
    assert limited == {"context", "tools"}
    assert "2 of 2 frames, at 15 tokens each" in checks["frames"]["detail"]
    assert checks["context"]["detail"].startswith("512 tokens, as the server reports")


def test_llama_cpp_refuses_what_is_too_long(llama_cpp):
    vlm = load_vlm(None, device="cpu", url=llama_cpp)
    with pytest.raises(ModelError, match=r"exceeds .* llama-server with -c"):
        next(vlm.generate([Message("user", [" la" * 600])], max_tokens=4))
