"""Two streams that are equal up to t give the model the same input at t."""

import pytest

from tests.fakes import ScriptedModel
from tests.videos import scene_frames

COMMON = [("red", 3), ("green", 2.5), ("blue", 4)]
FUTURES = [[("blue", 5), ("red", 3)], [("white", 0.5), ("green", 9)]]
QUESTIONS = ["What was Mira doing earlier?", "What is Mira holding now?", "Was Zed here?"]


def watch(assistant, scenes, definitions, until=float("inf")):
    """Frames are pushed, because a codec would let later ones alter the pixels of earlier ones."""
    for frame in scene_frames(scenes):
        if frame.time > until:
            break
        assistant.push(frame.image, frame.time, wait=True)
        if frame.time in definitions:
            assert assistant.ask(definitions[frame.time]).kind == "definition"


def inputs(assistant, fakes, **how):
    fakes.vlm.prompts.clear()
    turns = [assistant.ask(question, **how) for question in QUESTIONS]
    return list(fakes.vlm.prompts), [(t.answer, t.evidence, t.concepts) for t in turns]


@pytest.mark.parametrize("method", ["paper", "grounded"])
@pytest.mark.parametrize("time", [5.5, 7.5, 8.5])
def test_a_memory_of_the_whole_stream_answers_as_it_would_have_then(
    open_assistant, fake_models, tmp_path, time, method
):
    fake_models.vlm = ScriptedModel()
    live = open_assistant(None, memory=tmp_path / "live", method=method)
    watch(live, COMMON, {1.0: "This is Mira."}, until=time)
    expected = inputs(live, fake_models)
    assert any("[red #" in prompt for prompt in expected[0])
    assert "I don't know Zed" in expected[1][2][0]

    for number, future in enumerate(FUTURES):
        whole = open_assistant(None, memory=tmp_path / str(number), method=method)
        later = {1.0: "This is Mira.", 11.0: "This is Mira.", 12.0: "This is {Zed}."}
        watch(whole, COMMON + future, later)
        whole.ask("What is Zed doing?")
        whole.flush()
        whole.close()
        reopened = open_assistant(None, memory=tmp_path / str(number), method=method)
        assert inputs(reopened, fake_models, at=time) == expected


def test_a_rewind_hides_what_came_later(open_assistant, video):
    assistant = open_assistant(video)
    assistant.advance(16)
    assistant.ask("This is Zed.")
    assistant.seek(4.5)
    turn = assistant.ask("Was there anything white?")
    assert assistant.concepts() == []
    assert max(evidence.end for evidence in turn.evidence) == 4.5


def test_a_frozen_moment_is_kept_while_playback_goes_on(open_assistant, video):
    assistant = open_assistant(video)
    assistant.advance(4.5)
    moment = assistant.moment()
    assistant.advance(17)
    turn = assistant.ask("What is this?", at=moment)
    assert (turn.time, turn.answer) == (4.5, "A green thing.")
