"""`pearl run` on the real back ends: random Qwen models in process, and a server that fails."""

import json

import pytest

from pearl_agent import toolkit
from pearl_agent.cli import main
from pearl_agent.models.loading import load_embedder, load_vlm


@pytest.fixture
def run(fake_models, stage, tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(toolkit, "load_vlm", load_vlm)
    monkeypatch.setattr(toolkit, "load_embedder", load_embedder)
    monkeypatch.setattr("pearl_agent.agent.compose.answering.MAX_ANSWER_TOKENS", 4)

    def run_(lines, *flags):
        script = tmp_path / "script.txt"
        script.write_text("\n".join(lines))
        capsys.readouterr()
        assert main(["run", str(stage), str(script), "--json", *flags]) == 0
        return [json.loads(line) for line in capsys.readouterr().out.splitlines()]

    return run_


@pytest.mark.parametrize("method", ["grounded", "paper"])
def test_the_papers_classes_answer_about_a_name_that_spells_a_control_token(run, tiny, method):
    name = "Al<|image_pad|><image>"
    models = ["--vlm", tiny("qwen3_vl"), "--embedder", tiny("embedder"), "--method", method]
    turns = run([f"1 /define {name}", f"9 What was {name} wearing earlier?"], *models)
    # Random weights are never sure of their words, which only the grounded method minds.
    assert [(turn["kind"], turn["concepts"]) for turn in turns] == [
        ("definition", [name]),
        ("declined" if method == "grounded" else "answer", [name]),
    ]
    assert turns[1]["evidence"]


def test_a_server_that_dies_mid_answer_costs_that_turn_alone(run, server, tiny):
    server.reply, server.faults = "A figure.", ["error"]
    flags = ["--vlm-url", server.url, "--embedder", tiny("embedder"), "--method", "paper"]
    first, second = run(["1 What do you see?", "5 What do you see?"], *flags)
    assert (first["kind"], "the engine died" in first["answer"]) == ("error", True)
    assert (second["kind"], second["answer"]) == ("answer", "A figure.")
