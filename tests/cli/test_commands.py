import io
import json
import subprocess
import sys

import pytest

from pearl_agent import InputError, toolkit
from pearl_agent.cli import main
from pearl_agent.memory import Memory

SCRIPT = "0:04 This is Mira.\n16.5 What was Mira doing?\n"


@pytest.fixture
def pearl(fake_models, capsys, tmp_path, monkeypatch):
    monkeypatch.setenv("PEARL_METHOD", "paper")

    def run(*arguments):
        status = main([str(argument) for argument in arguments])
        return status, *capsys.readouterr()

    return run


@pytest.fixture
def script(tmp_path):
    path = tmp_path / "script.txt"
    path.write_text(SCRIPT)
    return path


def turns(stdout):
    return [{**json.loads(line), "seconds": 0} for line in stdout.splitlines()]


def test_run_prints_a_line_of_json_for_each_turn(pearl, video, script):
    status, out, _ = pearl("run", video, script, "--json")
    definition, answer = turns(out)
    assert (status, definition["kind"], definition["time"]) == (0, "definition", 4)
    assert answer["evidence"][0] == {"stream": "colours", "start": 3, "end": 6}
    assert list(answer) == [
        "time",
        "input",
        "kind",
        "answer",
        "concepts",
        "tools",
        "evidence",
        "query",
        "seconds",
    ]


def test_a_second_run_gives_the_same_and_stores_nothing_twice(pearl, video, script, tmp_path):
    runs = [pearl("run", video, script, "--json", "--memory", tmp_path / "m")[1] for _ in range(2)]
    assert turns(runs[0])[1] == turns(runs[1])[1]
    with Memory(tmp_path / "m") as memory:
        assert (len(memory.clips()), len(memory.concepts()[0].views)) == (6, 1)


def test_a_script_as_people_save_it_reads_the_same(pearl, video, script, tmp_path):
    clean = pearl("run", video, script, "--json", "--memory", tmp_path / "a")[1]
    script.write_bytes(
        "\ufeff# notes\r\n\r\n 00:00:16.5\tWhat was Mira doing? \r\n4  This is Mira.".encode()
    )
    assert turns(pearl("run", video, script, "--json", "--memory", tmp_path / "b")[1]) == turns(
        clean
    )


def test_index_resumes_where_run_stopped_and_ask_finds_that_memory(pearl, video, script):
    pearl("run", video, script)
    summary = json.loads(pearl("index", video, "--json")[1])
    assert (summary["clips"], summary["duration"]) == (7, 18)
    assert json.loads(pearl("index", video, "--json")[1])["clips"] == 7
    assert pearl("ask", "What is this?", "--at", "0:07")[1].startswith(
        "A blue thing.\nevidence 0:06"
    )
    assert pearl("ask", "Is Mira here?", "--at", "2")[1].startswith("I don't know Mira.")


def test_ask_works_beside_a_writer_and_a_second_writer_is_refused(
    pearl, open_assistant, video, tmp_path
):
    assistant = open_assistant(video)
    assistant.advance(7)
    assert pearl("ask", "What is this?", "--memory", tmp_path / "memory")[1].startswith("A green")
    status, _, err = pearl("index", video, "--memory", tmp_path / "memory")
    assert (status, len(err.splitlines())) == (2, 1)


def test_a_failed_turn_is_a_result(pearl, video, script):
    script.write_text("1 /nonsense\n2 What is this?")
    status, out, _ = pearl("run", video, script, "--json")
    assert (status, [turn["kind"] for turn in turns(out)]) == (0, ["error", "answer"])


def test_text_is_never_markup_or_an_escape(pearl, video, script):
    script.write_text("1 /define [bold]\x1b[2J:smile:")
    out = pearl("run", video, script)[1]
    assert "[bold]" in out
    assert ":smile:" in out
    assert "\x1b" not in out


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["run", "missing.mp4", "SCRIPT"], "missing.mp4"),
        (["run", "SCRIPT", "SCRIPT"], "script.txt"),
        (["run", "VIDEO", "missing.txt"], "missing.txt"),
        (["run", "VIDEO", "BAD"], "line 2: 'soon' is not a time"),
        (["run", "VIDEO", "VIDEO"], "not UTF-8"),
        (["run", "VIDEO", "SCRIPT", "--max-frames", "0"], "max_frames"),
        (["run", "VIDEO", "SCRIPT", "--method", "magic"], "'grounded' or 'paper'"),
        (["run", "VIDEO", "SCRIPT", "--prompts", "missing"], "no prompts folder"),
        (["run", "VIDEO", "SCRIPT", "--tools", "missing.py"], "missing.py"),
        (["run", "VIDEO"], "SCRIPT"),
        (["ask", "Who?"], "memory"),
        (["ask", "Who?", "--at", "later"], "'later' is not a time"),
        (["ask", "x" * 5000], "4,000 characters"),
    ],
)
def test_bad_input_gets_one_line_and_leaves_no_memory(
    pearl, video, script, tmp_path, arguments, cause
):
    (tmp_path / "bad.txt").write_text("1 Hello\nsoon Hello")
    paths = {"VIDEO": video, "SCRIPT": script, "BAD": tmp_path / "bad.txt"}
    status, out, err = pearl(*[paths.get(a, a) for a in arguments], "--memory", tmp_path / "m")
    assert (status, out, len(err.splitlines())) == (2, "", 1)
    assert cause in err
    assert not (tmp_path / "m").exists()


def test_a_model_that_cannot_load_leaves_no_memory(pearl, video, script, tmp_path, monkeypatch):
    def refuse(name, **_):
        raise InputError(f"{name} cannot be loaded.")

    monkeypatch.setattr(toolkit, "load_vlm", refuse)
    status, _, err = pearl("run", video, script, "--vlm", "nothing", "--memory", tmp_path / "m")
    assert (status, err.splitlines()[-1]) == (2, "pearl: nothing cannot be loaded.")
    assert not (tmp_path / "m").exists()


def test_another_embedder_is_refused_with_the_remedy(pearl, video, fake_models):
    pearl("index", video)
    fake_models.embedder = type(fake_models.embedder)("another")
    status, _, err = pearl("ask", "What was there earlier?")
    assert status == 2
    assert "pearl memory reindex" in err


def test_prompts_can_be_overridden_and_are_checked(pearl, video, script, tmp_path, fake_models):
    (tmp_path / "answer.md").write_text("Answer like a pirate.")
    pearl("run", video, script, "--prompts", tmp_path)
    assert fake_models.vlm.prompts[-1].endswith("Answer like a pirate.")
    (tmp_path / "answer.md").write_text("{{ parrot }}")
    assert "uses parrot" in pearl("run", video, script, "--prompts", tmp_path)[2]


def test_help_imports_nothing_heavy():
    code = (
        "import sys, pearl_agent.cli as cli; cli.main([]);"
        "print(*{'torch', 'transformers', 'langgraph', 'chromadb', 'cv2'} & set(sys.modules))"
    )
    out = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout
    assert "usage: pearl" in out
    assert out.splitlines()[-1] == ""


def test_a_name_that_stdout_cannot_encode_is_no_crash(pearl, video, script, monkeypatch):
    script.write_text("1 This is Zoë.", encoding="utf-8")
    monkeypatch.setattr(sys, "stdout", stdout := io.TextIOWrapper(io.BytesIO(), "ascii"))
    assert pearl("run", video, script)[0] == 0
    assert b"This is Zo?." in stdout.buffer.getvalue()
