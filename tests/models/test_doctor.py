import json

import pytest

from pearl_agent.cli import main
from pearl_agent.models.loading import load_vlm
from tests.fakes import ColourEmbedder
from tests.models.mock_products import Gemini, LmStudio, Ollama, Thinker, Unknown, Vllm, start
from tests.models.mock_server import parts_of

__all__ = ["start"]

SEARCH = {"name": "Search_Stream", "arguments": '{"query": "a red bicycle"}'}


def sound_reply(request):
    if parts_of(request, "image_url"):
        return "Red and blue."
    return "Walrus." if "walrus" in str(request["messages"]) else "No idea."


@pytest.fixture
def doctor(server, fake_models, capsys):
    """Examines a mock server, whose model by default answers every probe well."""

    def examine(*flags, of=server):
        of.reply = of.reply or sound_reply
        of.top_logprobs = of.top_logprobs and {"Yes": -0.1}
        of.tool_calls = [{"id": "1", "type": "function", "function": SEARCH}]
        fake_models.vlm = load_vlm(None, device="cpu", url=of.url)
        capsys.readouterr()
        status = main(["doctor", "--json", "--face-model", "off", *flags])
        report = json.loads(capsys.readouterr().out)
        assert status == (not report["ok"])
        return {check.pop("check"): check for check in report["checks"]}

    return examine


def unwell(checks):
    return {name: check["status"] for name, check in checks.items() if check["status"] != "ok"}


def test_a_sound_server_passes(doctor):
    checks = doctor()
    assert unwell(checks) == {}
    assert {"device", "memory", "search", "perceiver", "images", "context", "tools"} <= set(checks)


def test_it_sends_what_a_question_would(doctor, server):
    checks = doctor("--max-frames", "20")
    assert max(len(parts_of(request, "image_url")) for request in server.requests) == 20
    assert "20 of 20 frames, at 70 tokens each" in checks["frames"]["detail"]
    calling, answering = (request for request in server.requests if "tools" in request)
    assert {"Sightings", "Search_Stream"} <= {tool["function"]["name"] for tool in calling["tools"]}
    assert answering["messages"][-1]["role"] == "tool"


@pytest.mark.parametrize(
    ("product", "settings", "fixes"),
    [
        (Ollama, {}, dict.fromkeys(["frames", "context", "tools"], "OLLAMA_CONTEXT_LENGTH")),
        (Ollama, {"context": 65536}, {}),
        (LmStudio, {"context": 4096}, {"context": "in LM Studio", "tools": "in LM Studio"}),
        (Vllm, {"images": 4}, {"frames": "--limit-mm-per-prompt"}),
        (Vllm, {"parses_tools": False}, {"tools": "--enable-auto-tool-choice"}),
        (Thinker, {}, {"thinking": "Instruct", "scores": "Instruct"}),
        (Gemini, {}, {"thinking": "Instruct", "scores": "Instruct"}),
    ],
)
def test_it_says_what_to_change_on_each_server(doctor, start, product, settings, fixes):
    checks = doctor(of=start(product, **settings))
    assert unwell(checks) == dict.fromkeys(fixes, "limited")
    assert all(fix in checks[name]["fix"] for name, fix in fixes.items())


@pytest.mark.parametrize("counts", [True, False])
def test_a_server_that_cuts_without_a_word_is_found_out(doctor, start, counts):
    def reply(request):
        pictures = parts_of(request, "image_url")
        is_cut = len(pictures) > 2 and "First picture" not in str(request)
        return "Blue." if is_cut else sound_reply(request)

    checks = doctor(of=start(Unknown, counts=counts, reply=reply, top_logprobs=None))
    frames = "limited" if counts else "failed"
    assert unwell(checks) == {"frames": frames, "context": "failed", "scores": "limited"}
    assert "PEARL_SERVER_CONTEXT" in str(checks["frames"])
    assert "PEARL_SERVER_CONTEXT" in str(checks["context"])


def test_a_model_that_cannot_see_is_sent_no_footage(doctor, server):
    server.reply = "I see no image."
    checks = doctor()
    assert unwell(checks) == {"images": "failed"}
    assert "frames" not in checks


def test_a_missing_face_model_names_its_command(doctor, monkeypatch, tmp_path):
    assert doctor("--face-model", str(tmp_path))["faces"]["status"] == "failed"
    monkeypatch.setattr("pearl_agent.models.small.faces.is_installed", lambda: False)
    faces = doctor("--face-model", "")["faces"]
    assert (faces["status"], faces["fix"]) == ("limited", "Run `make faces`.")


def test_a_memory_of_another_embedder_is_reported(doctor, fake_models, video, tmp_path):
    memory = ["--memory", str(tmp_path / "memory")]
    assert main(["index", str(video), "--method", "paper", *memory]) == 0
    assert unwell(doctor(*memory)) == {}
    fake_models.embedder = ColourEmbedder("another")
    assert "pearl memory reindex" in doctor(*memory)["memory"]["detail"]


def test_models_that_cannot_load_are_findings(tmp_path, capsys, monkeypatch):
    monkeypatch.setenv("PEARL_METHOD", "paper")
    missing = str(tmp_path / "missing")
    assert main(["doctor", "--device", "cpu", "--vlm", missing, "--embedder", missing]) == 1
    failures = [line for line in capsys.readouterr().out.splitlines() if line.startswith("failed")]
    assert [line.split()[1] for line in failures] == ["embedder", "vlm"]
    assert all("Give a folder" in line for line in failures)
