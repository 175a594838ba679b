import json
import re

import pytest

from pearl_agent.cli import main
from pearl_agent.cli.sample import SCRIPT

pytestmark = pytest.mark.real_models


def test_the_demo_runs_end_to_end_on_the_cpu_models(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr("pearl_agent.cli.sample.user_cache_path", lambda *_, **__: tmp_path)
    assert main(["demo", "--device", "cpu", "--json"]) == 0
    turns = {turn["input"]: turn for turn in map(json.loads, capsys.readouterr().out.splitlines())}
    assert list(turns) == [line.text for line in SCRIPT]
    assert [turn["kind"] for turn in turns.values()] == ["definition"] * 2 + ["answer"] * 6 + [
        "declined"
    ]
    assert all(e["end"] <= turn["time"] for turn in turns.values() for e in turn["evidence"])
    # The cat is on screen from 4 s to 8 s, and the astronaut in her orange suit at 14 s.
    assert turns["Is Chelsea here now?"]["visible"] == ["Eileen"]
    assert "orange" in turns["What is Eileen wearing?"]["answer"].lower()
    for question in "What colour were Chelsea's eyes?", "When did you last see Chelsea?":
        assert 4 <= turns[question]["evidence"][0]["start"] < 8
    both = turns["how many times was eileen here, and for how long"]["answer"]
    assert "twice" in both
    assert "8 seconds" in both
    # Lengths are good to a second: the detector may miss a cat that fills the whole picture.
    assert re.search(r"\b[34] seconds", turns["And Chelsea?"]["answer"])
