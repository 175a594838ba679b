import json
import shutil

import pytest

from pearl_agent.cli import main

QUESTIONS = r"""0:01 This is Mira.
0:02 Tell me when Mira comes in
0:13 is Mira here ;; who ;; NO
0:21 How many times did Mira come in? ;; logic ;; twice ;; once
0:22 Who is here? ;; who ;; Mira ;; is here
0:23 Wo ist Mira? ;; logic ;; hier
"""


@pytest.fixture
def dataset(fake_models, stage, tmp_path):
    for folder in "open", "videos":
        (tmp_path / folder).mkdir()
    shutil.copy(stage, tmp_path / "videos/stage.mp4")
    (tmp_path / "open/stage.mp4.txt").write_text(QUESTIONS)
    return tmp_path


@pytest.mark.parametrize("place", ["", "open", "open/stage.mp4.txt"])
def test_right_declined_and_wrong_by_group(dataset, capsys, place):
    assert main(["eval", str(dataset / place), "--open", "--json"]) == 0
    assert json.loads(capsys.readouterr().out) == {
        **{"right": 50, "declined": 25, "wrong": 25, "questions": 4},
        "groups": {
            "logic": {"right": 50, "declined": 50, "wrong": 0, "questions": 2},
            "who": {"right": 50, "declined": 0, "wrong": 50, "questions": 2},
        },
    }


def test_the_answers_are_kept_and_the_keys_never_reach_the_assistant(dataset, capsys):
    assert main(["eval", str(dataset), "--open", "--out", str(dataset / "out")]) == 0
    assert "overall" in capsys.readouterr().out
    lines = (dataset / "out/answers.jsonl").read_text().splitlines()
    judged = [json.loads(line) for line in lines]
    assert [each["verdict"] for each in judged] == ["right", "right", "wrong", "declined"]
    assert judged[0]["turn"]["input"] == "is Mira here"


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("0:05 Who? ;; who", "line 7: a question is"),
        ("0:05 Who? ;; who ;; (", "line 7: '(' is not a regular expression"),
        ("soon Who? ;; who ;; Mira", "line 7: 'soon' is not a time"),
    ],
)
def test_a_bad_line_is_named(dataset, capsys, line, cause):
    (dataset / "open/stage.mp4.txt").write_text(QUESTIONS + line)
    assert main(["eval", str(dataset), "--open"]) == 2
    assert cause in capsys.readouterr().err


def test_what_is_missing_or_does_not_apply_is_named(dataset, capsys):
    assert main(["eval", str(dataset), "--open", "--rows", "paper"]) == 2
    assert "--rows" in capsys.readouterr().err
    assert main(["eval", str(dataset)]) == 2
    assert "--out" in capsys.readouterr().err
    (dataset / "videos/stage.mp4").unlink()
    assert main(["eval", str(dataset), "--open"]) == 2
    assert "stage.mp4" in capsys.readouterr().err
