"""Naming four on Monday, tidying up on Tuesday, by scripts and commands alone."""

import json

import numpy as np
import PIL.Image
import pytest

from pearl_agent.cli import main
from tests.fakes import colour_of

MONDAY = [
    *("1 This is Sam.", "3 This is Greg.", "5 This is Olga."),
    *("7 This is Greg.", "7 No, that's Pete."),
    *("11 Save 0:02 to 0:04 as stranger.mp4", "11 This is {Oops}"),
]


@pytest.fixture
def pearl(fake_models, tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(*arguments, status=0):
        assert main([*map(str, arguments), "--memory", "memory", "--json"]) == status
        printed = capsys.readouterr()
        run.said = printed.err
        return [json.loads(line) for line in printed.out.splitlines()]

    return run


def test_a_whole_job(pearl, days, tmp_path):
    def script(day, *lines):
        (tmp_path / "script.txt").write_text("\n".join(lines), encoding="utf-8")
        return pearl("run", days[day], "script.txt")

    def listing(*flags):
        return {each["name"]: each for each in pearl("memory", "concepts", *flags)[0]}

    def colour(path):
        return colour_of(np.array(PIL.Image.open(path)))

    script("monday", *MONDAY, "11 /save talk.md")
    cast = {"Sam": "red", "Greg": "blue", "Olga": "yellow", "Pete": "green", "Oops": "yellow"}
    assert {n: colour(it["picture"]) for n, it in listing("--out", "faces").items()} == cast
    card = (tmp_path / "talk.md").read_text().partition("![Greg](")[2].partition(")")[0]
    assert colour(card) == "blue"

    pearl("memory", "forget", "Oops", "--dry-run")
    assert "no sighting" in pearl.said
    assert pearl("memory", "forget", "Oops")[0]["spared"] == ["Olga"]
    pearl("memory", "undo", status=2)
    assert "forgotten" in pearl.said

    lines = ["9 When was Olga here?", "9 Rename Pete to Sam", "9 Undo that", "9 Who do you know?"]
    olga, asked, _, known, _ = script("tuesday", *lines, "9 Rename Greg to Gregory")
    assert sorted((each["stream"], each["start"]) for each in olga["evidence"]) == [
        *(("monday", 4), ("monday", 10), ("tuesday", 8))
    ]
    assert (asked["kind"], "4 names" in known["answer"]) == ("question", True)
    new, old = script("monday", "3 Is Gregory here?", "3 Is Greg here?")
    assert (new["visible"], "now called Gregory" in old["answer"]) == (["Gregory"], True)

    before = listing()
    assert before["Gregory"]["last_seen"] == {"stream": "tuesday", "start": 4, "end": 6}
    assert before["Gregory"]["was"] == ["Greg"]
    pearl("memory", "rename", "Pete", "sam", status=2)
    pearl("memory", "merge", "Pete", "Nobody", status=2)
    pearl("memory", "rename", "Greg", "Bo", status=2)
    assert "now called Gregory" in pearl.said
    assert pearl("memory", "merge", "Pete", "Sam")[0]["merged"]
    assert not pearl("memory", "rename", "sam", "Samuel")[0]["merged"]
    assert pearl("ask", "Who is here?", "--stream", "tuesday", "--at", 0)[0]["visible"] == [
        "Samuel"
    ]
    undone = [pearl("memory", "undo")[0]["undone"][0]["what"] for _ in range(2)]
    assert (undone, listing()) == (["rename", "merge"], before)
