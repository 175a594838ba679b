"""Speech in the catalogue: stored once, known from its end on, and erased for good."""

import json
import time
from dataclasses import replace

import numpy as np
import pytest

from pearl_agent.cli import main
from pearl_agent.memory import Memory, erasing
from pearl_agent.types import Evidence, Utterance
from tests.memory.building import add_clip, all_bytes, define, exchange, forget, open_stream


def texts(said):
    return [each.text for each in said]


def test_stretches_merge_and_a_repeat_adds_nothing(memory, stream):
    said = [Utterance(1, 2, "Yes."), Utterance(1, 2, "No."), Utterance(2, 3, " ")]
    for start, end in (10, 12), (0, 3), (0, 3), (3, 6):
        memory.add_speech(stream, start, end, said if start == 0 else [])
    assert memory.heard(stream) == [(0, 6), (10, 12)]
    assert texts(memory.speech()) == ["Yes.", "No."]
    assert memory.heard(open_stream(memory, "b.mp4")) == []


def test_an_utterance_is_known_from_its_end_on(memory, stream):
    memory.add_speech(stream, 0, 20, [Utterance(2, 5, "One."), Utterance(8, 9, "Two.")])
    views = [memory.view(stream, at) for at in (4.9, 5, 30)]
    assert [texts(view.speech()) for view in views] == [[], ["One."], ["One.", "Two."]]
    assert [view.listened() for view in views] == [[(0, 2)], [(0, 5)], [(0, 20)]]


def test_pruned_speech_leaves_no_trace_and_is_not_heard_again(memory):
    camera = open_stream(memory, "door", epoch=time.time() - 4000)
    said = [Utterance(n, n + 0.9, f"word{n}x " * (1 + n % 9)) for n in range(0, 4000, 5)]
    for start in range(0, 4000, 1000):
        memory.add_clip(camera, start, start + 1000, [])
    order = np.random.default_rng(0).permutation(len(said))
    memory.add_speech(camera, 0, 4000, [said[at] for at in order])
    vectors = np.random.default_rng(0).standard_normal((len(said), 16)).astype("<f2")
    memory.add_meanings("model", [each.id for each in memory.speech()], vectors)
    for at in 5, 3005:
        quoted = (Evidence("door", at, at + 0.9),)
        memory.record(replace(exchange(camera, 3500, f"At {at}?", f"word{at}x"), heard=quoted))

    assert memory.prune(older_than=1999) == 2
    memory.add_speech(camera, 0, 4000, said)

    left = all_bytes(memory.path)
    assert min(each.start for each in said if each.text.split()[0].encode() in left) == 2005
    assert sum(vector.tobytes() in left for vector in vectors[:400]) == 0
    assert [turn.input for turn in memory.conversation()] == ["At 3005?"]
    assert memory.heard(camera) == [(0, 4000)]
    assert memory.view(camera, 4000).listened() == [(2000.9, 4000)]
    assert memory.verify().problems == ()


def test_speech_that_comes_after_its_footage_was_pruned_is_dropped(memory, stream):
    add_clip(memory, stream, 0, 4)
    memory.prune(max_bytes=1)
    memory.add_speech(stream, 0, 8, [Utterance(1, 2, "Late."), Utterance(5, 6, "Kept.")])
    assert texts(memory.speech()) == ["Kept."]


def test_speech_without_footage_expires(memory):
    camera = open_stream(memory, "door", epoch=time.time() - 100)
    memory.add_speech(camera, 0, 99, [Utterance(1, 2, "Ancient."), Utterance(90, 91, "New.")])
    memory.expire(50)
    assert texts(memory.speech()) == ["New."]
    assert b"Ancient" not in all_bytes(memory.path)


def test_forgetting_a_name_erases_the_utterances_that_say_it(memory, stream):
    define(memory, stream, 0, "Zoë")
    said = [
        Utterance(1, 2, "Hello, ZOE!"),
        Utterance(3, 4, "Zoë's gone"),
        Utterance(5, 6, "Zoetrope"),
    ]
    memory.add_speech(stream, 0, 8, said)
    assert forget(memory, "Zoë").utterances == 2
    memory.add_speech(stream, 0, 8, said)
    assert texts(memory.speech()) == ["Zoetrope"]
    assert b"ZOE" not in all_bytes(memory.path)
    assert "Zoë".encode() not in all_bytes(memory.path)


def test_an_erasure_that_was_cut_short_is_finished(tmp_path, no_index, monkeypatch):
    with Memory(tmp_path) as memory, monkeypatch.context() as patched:
        memory.add_speech(open_stream(memory), 0, 3, [Utterance(1, 2, "Swordfish")])
        patched.setattr(erasing, "_empty_log", lambda _: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            memory.prune(older_than=0)
    with Memory(tmp_path) as memory:
        assert not memory._catalogue.setting("unfinished silencing")
        assert b"Swordfish" not in all_bytes(tmp_path)


def test_a_repair_keeps_the_speech(memory, stream):
    add_clip(memory, stream, 0, 4)
    memory.add_speech(stream, 0, 4, [Utterance(1, 2, "Kept.")])
    next((memory.path / "frames").rglob("*.jpg")).unlink()
    assert memory.verify(repair=True).dropped == 1
    assert texts(memory.speech()) == ["Kept."]


def test_the_command_lists_it_as_text(memory, stream, capsys):
    text = "[red]Hi[/red] \x1b[2J"
    memory.add_speech(stream, 0, 4, [Utterance(1, 2.5, text)])
    printed = []
    for command in ["speech", "--json"], ["speech"], ["info", "--json"]:
        assert main(["memory", *command, "--memory", str(memory.path)]) == 0
        printed.append(capsys.readouterr().out)
    assert json.loads(printed[0]) == [{"stream": "a.mp4", "start": 1, "end": 2.5, "text": text}]
    assert "[red]Hi[/red]" in printed[1]
    assert "\x1b" not in printed[1]
    info = json.loads(printed[2])
    assert (info["utterances"], info["streams"][0]["heard"]) == (1, [[0, 4]])
