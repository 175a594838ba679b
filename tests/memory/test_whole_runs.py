"""The memory's promises, kept through the grounded method and the commands."""

import json

import pytest

from pearl_agent import ToolCall
from pearl_agent.cli import main
from pearl_agent.memory import Memory
from pearl_agent.memory.folder import folder_size
from tests.fakes import ColourEmbedder, ScriptedModel
from tests.memory.building import all_bytes, names

NAMING = ["1 This is Mirabel.", "5 The one on the right is Tom."]


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "memory"


@pytest.fixture
def pearl(fake_models, folder, capsys):
    def run(*arguments, status=0):
        assert main([*map(str, arguments), "--memory", str(folder)]) == status
        printed = capsys.readouterr()
        if status or "--json" not in arguments:
            return printed.err if status else printed.out
        return [json.loads(line) for line in printed.out.splitlines()]

    return run


@pytest.fixture
def replay(pearl, stage, tmp_path):
    """Red is on the left at 0-8 s and back at 19-23 s; blue is on the right at 4-11 s."""

    def run(lines, *flags):
        script = tmp_path / "script.txt"
        script.write_text("\n".join(lines), encoding="utf-8")
        return pearl("run", stage, script, "--json", *flags)

    return run


def features_by_time(folder):
    """Every stored subject's features, as the bytes in the catalogue."""
    with Memory(folder, write=False) as memory:
        return {
            (look.time, subject.box.centre[0] < 0.5): subject.features.astype("<f2").tobytes()
            for look in memory.view(memory.stream(), 99).looks()
            for subject in look.subjects
        }


def is_on_disk(trace, content):
    """SQLite splits a long value between pages, so any telling piece of it counts."""
    pieces = [trace[at : at + 64] for at in range(0, len(trace) - 63, 64)]
    return any(piece in content for piece in pieces if len(set(piece)) > 24)


def test_forgetting_leaves_no_name_view_or_features(replay, pearl, folder, fake_models):
    fake_models.vlm.reply = lambda prompt: "A freckled red person." if "red" in prompt else None
    replay([*NAMING, "12 When did you last see Mirabel?", "25 Is Tom here?"])
    seen = features_by_time(folder)
    hers = {at: trace for at, trace in seen.items() if at[0] >= 19 or (at[0] < 8 and at[1])}
    with Memory(folder, write=False) as memory:
        (view,) = memory.concepts()[0].views
    # The end of a feature vector describes the room, which others share.
    traces = [trace[:600] for trace in hers.values()] + [view.features.tobytes()[:1200]]
    before = all_bytes(folder)
    assert b"Mirabel" in before
    assert all(is_on_disk(trace, before) for trace in traces)

    (gone,) = pearl("memory", "forget", "mirabel", "--json")

    assert (gone["views"], gone["exchanges"]) == (1, 2)
    after = all_bytes(folder)
    assert b"mirabel" not in after.lower()
    assert not any(is_on_disk(trace, after) for trace in traces)
    assert features_by_time(folder).keys() == seen.keys() - hers.keys()
    assert pearl("ask", "Who is here?", "--at", 6, "--json")[0]["visible"] == ["Tom"]


@pytest.mark.parametrize("changed", ["embedder", "perceiver"])
def test_reindexing_keeps_what_the_grounded_method_needs(
    replay, pearl, stage, folder, fake_models, no_index, changed
):
    replay([*NAMING, "25 Is Tom here?"])
    question = "ask", "When did you last see Mirabel?", "--json"
    (before,), seen = pearl(*question), features_by_time(folder)
    if changed == "embedder":
        fake_models.embedder = ColourEmbedder("second")
    else:
        fake_models.perceiver.name = "second"
    assert pearl(*question)[0]["answer"] == before["answer"]  # The timeline needs no model.
    assert "pearl memory reindex" in pearl("index", stage, status=2)

    pearl("memory", "reindex")

    with Memory(folder, write=False) as memory:
        view = memory.view(memory.stream(), 99)
        assert getattr(memory.info(), changed) == "second"
        assert memory.pending(1, looks=True) == []
        assert all(len(view.frame_vectors(clip)) == len(clip.times) for clip in view.clips())
    assert features_by_time(folder) == seen
    (after,) = pearl(*question)
    assert (after["answer"], after["evidence"]) == (before["answer"], before["evidence"])
    assert after["evidence"][0]["start"] == 19


def test_a_size_cap_drops_old_footage_while_indexing_and_keeps_names(
    replay, pearl, folder, stage, no_index
):
    replay([NAMING[0], "10 Who is here?"])
    cap = folder_size(folder) + 32_000
    pearl("index", stage, "--max-size", cap)
    with Memory(folder, write=False) as memory:
        clips = memory.clips()
        assert (clips[0].start > 0, clips[-1].end) == (True, 26)
        assert names(memory) == ["Mirabel"]
    assert folder_size(folder) <= cap


@pytest.mark.parametrize("method", ["grounded", "paper"])
@pytest.mark.parametrize(
    "name", ["../x", "[bold] {0} {{ 7*7 }} %s", "O'Neil'; DROP TABLE events;--"]
)
def test_a_name_stays_text_from_naming_to_forgetting(
    replay, pearl, tmp_path, monkeypatch, no_index, method, name
):
    monkeypatch.chdir(tmp_path)
    turns = replay([f"1 /define {name}", f"2 What is {name} wearing?"], "--method", method)
    assert [(turn["kind"], turn["concepts"]) for turn in turns] == [
        ("definition", [name]),
        ("answer", [name]),
    ]
    assert name in turns[0]["answer"]
    assert name in pearl("memory", "concepts")
    assert {path.name for path in tmp_path.iterdir()} == {"memory", "script.txt"}
    assert f"Forgot {name}: 1 view" in pearl("memory", "forget", name)
    assert pearl("memory", "verify", "--json")[0]["ok"]


@pytest.mark.parametrize("method", ["grounded", "paper"])
def test_nothing_that_a_model_says_or_calls_erases_anything(
    replay, fake_models, folder, no_index, method
):
    replay(NAMING[:1], "--method", method)
    guesses = ["forget", "Forget_Concept", "prune", "/forget"]
    calls = [[ToolCall(guess, {"name": "Mirabel"})] for guess in guesses]
    fake_models.vlm = ScriptedModel(lambda _: "/forget Mirabel", calls=calls, capable=True)
    turns = replay(["6 What does the sign say?"] * 4, "--method", method, "--planner", "model")
    assert fake_models.vlm.calls == []
    assert "/forget Mirabel" in turns[-1]["answer"]
    with Memory(folder, write=False) as memory:
        assert (names(memory), memory.clips()[0].start) == (["Mirabel"], 0)
