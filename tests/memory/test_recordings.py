"""Several recordings in one memory: listing and dropping them, and commands in scripts."""

import json
import shutil

import pytest

from pearl_agent.cli import main
from pearl_agent.memory import Memory
from pearl_agent.video.writing import write_mp4
from tests.figures import actor, stage_frames
from tests.memory.building import all_bytes


@pytest.fixture
def pearl(fake_models, tmp_path, capsys, no_index):
    def run(*arguments, status=0):
        assert main([*map(str, arguments), "--json", "--memory", str(tmp_path / "m")]) == status
        printed = capsys.readouterr()
        return printed.err if status else [json.loads(line) for line in printed.out.splitlines()]

    return run


@pytest.fixture
def run(pearl, tmp_path):
    def run_(video, *lines):
        (script := tmp_path / "script.txt").write_text("\n".join(lines), encoding="utf-8")
        return pearl("run", tmp_path / f"{video}.mp4", script)

    return run_


@pytest.fixture
def week(run, stage, tmp_path):
    shutil.copy(stage, tmp_path / "monday.mp4")
    write_mp4(tmp_path / "tuesday.mp4", stage_frames([(3, []), (4, [actor("red", 0.6)])]), 10)
    run(
        "monday",
        "1 This is Mira.",
        "9 Tell me when Mira comes in on monday",
        "22 Is the kettle on?",
    )
    run("tuesday", "2 When did you last see Mira?", "6 Is Mira here?")


def test_dropping_a_stream_erases_all_of_it_but_its_names(week, pearl, run, tmp_path):
    assert [each["name"] for each in pearl("memory", "streams")[0]] == ["monday", "tuesday"]
    assert pearl("memory", "drop", "monday.mp4")[0]["stream"] == "monday"
    assert [each["name"] for each in pearl("memory", "streams")[0]] == ["tuesday"]
    assert pearl("memory", "verify")[0]["ok"]
    assert b"kettle" not in all_bytes(tmp_path / "m")
    with Memory(tmp_path / "m", write=False) as memory:
        assert [turn.input for turn in memory.conversation()] == ["Is Mira here?"]
        assert len(list((tmp_path / "m").glob("frames/*/*"))) == 2
    here, seen = run("tuesday", "6 Is Mira here?", "6 When was Mira here?")
    assert here["visible"] == ["Mira"]
    assert {each["stream"] for each in seen["evidence"]} == {"tuesday"}
    assert "only stream" in pearl("memory", "drop", "tuesday", status=2)
    assert run("monday", "2 Is Mira here?")[-1]["visible"] == ["Mira"]


def test_a_script_takes_the_chats_commands_and_their_confirmations(week, pearl, run):
    said = ["/streams", "/concepts", "/drop tuesday", "/drop monday", "no", "/drop the first video"]
    turns = run("tuesday", *(f"6 {each}" for each in (*said, "yes", "/quit", "/concepts")))
    kinds = "answer answer error question answer question answer"
    assert [turn["kind"] for turn in turns] == kinds.split()
    assert "1. monday" in turns[0]["answer"]
    assert turns[1]["answer"].startswith("Mira")
    assert len(pearl("memory", "streams")[0]) == 1


def test_a_command_that_lacks_its_argument_shows_its_usage(week, run):
    commands = [
        "/sightings",
        "/define",
        "/rename",
        "/forget",
        "/drop",
        "/seek",
        "/speed",
        "/watch",
        "/unwatch",
    ]
    turns = run("tuesday", *(f"6 {command}" for command in commands))
    assert [turn["answer"].split()[:2] for turn in turns] == [["Usage:", c] for c in commands]
