"""Who is here and where comes from the matches; the model sees only the right subject."""

import pytest

from pearl_agent import Box
from tests.fakes import ScriptedModel


@pytest.mark.parametrize(
    ("time", "question", "value", "names"),
    [
        (6, "Who is here?", None, ("Mira", "Tom")),
        (6, "Is mira here?", True, ()),
        (6, "Is Mira alone?", False, ()),
        (6, "Who is with Mira?", None, ("Tom",)),
        (6, "Who is on the right?", None, ("Tom",)),
        (6, "Is Tom on the left?", False, ()),
        (6, "Is Mira to the left of Tom?", True, ()),
        (6, "How many people are there?", 2, ("Mira", "Tom")),
        (10, "Is Tom alone?", True, ()),
        (10, "Who isn't here?", None, ("Mira",)),
        (10, "Has Mira left?", True, ()),
        (13, "Who is this?", None, (None,)),
        (17, "Is anyone here?", False, ()),
    ],
)
def test_answers_from_the_matches(named, found, fake_models, time, question, value, names):
    fake_models.vlm.prompts.clear()
    result = found(time, question)
    assert (result.value, result.names) == (value, names)
    assert result.evidence[0].end == time
    assert fake_models.vlm.prompts == []


def test_of_someone_absent_it_finds_the_last_visit(named, found):
    result = found(10, "Is Mira here?")
    assert (result.unmet.who, result.hits[0].end) == (("Mira",), 8)


def test_who_wears_something_is_told_by_the_crops(named, found):
    assert found(6, "Who is wearing red?").names == ("Mira",)


def test_a_stranger_stays_one_when_a_single_name_is_known(say):
    say(1, "This is Mira.")
    turn = say(13, "What is Mira wearing?")
    assert turn.answer.startswith("Mira is not here.")
    assert turn.to_json()["visible"] == []


def test_a_small_model_sees_only_the_crop_and_no_name(named, fake_models):
    turn = named(6, "What is Tom wearing?")
    assert turn.answer == "Tom is wearing blue thing."
    assert turn.visible == ("Mira", "Tom")
    prompt = fake_models.vlm.prompts[-1]
    assert prompt.startswith("[blue #")
    assert prompt.count("[") == 1
    assert "Tom" not in prompt


def test_a_stand_in_becomes_the_name_again_as_it_streams(named, assistant, fake_models):
    fake_models.vlm.reply = lambda prompt: "A pen, next to the person."
    named(6, "Who is here?")
    *events, turn = assistant.events("What is behind Tom?")
    assert turn.answer == "A pen, next to Tom."
    assert "".join(e.text for e in events if type(e).__name__ == "Token") == turn.answer


def test_a_pronoun_follows_the_one_last_talked_about(named):
    named(6, "Who is on the right?")
    assert named(6, "And what is he wearing?").answer == "Tom is wearing blue thing."


def test_a_capable_model_gets_references_marks_and_findings(open_assistant, fake_models, stage):
    fake_models.vlm = ScriptedModel(capable=True)
    assistant = open_assistant(stage, method="grounded", planner="fixed")
    assistant.advance(1)
    assistant.ask("This is Mira.")
    assistant.advance(6)
    assistant.ask("What is Mira wearing?")
    prompt = fake_models.vlm.prompts[-1]
    assert "Reference picture for Mira" in prompt
    assert "Mira and someone I don't know (Stranger 2) are here" in prompt


def test_a_box_points_at_the_one_asked_about(named):
    assert named(6, "Who is this?", box=Box(0.6, 0.1, 0.9, 0.9)).answer == "Tom is here."


@pytest.mark.parametrize(
    ("time", "question", "options"),
    [
        (6, "Who can be seen?", ["{Mira} and {Tom}", "{Mira}", "{Tom}", "Nobody"]),
        (10, "Who can be seen?", ["Tom but not Mira", "Both", "Neither", "Only Mira"]),
        (13, "Who can be seen?", ["A stranger", "Mira", "Tom"]),
        (10, "Is Mira there?", ["No", "Yes"]),
        (6, "Is Tom on the right?", ["Yes", "No"]),
        (6, "Which figure wears blue?", ["Tom", "Mira"]),
        (6, "Who is beside Tom?", ["Someone in red", "Someone in blue"]),
        (10, "Is Mira gone?", ["Yes", "No"]),
        (10, "Is Mira there?", ["No, but Tom is", "No, and neither is Tom", "Yes, with Tom"]),
        (10, "What is Mira wearing?", ["Mira is out of view", "Blue", "Red"]),
        (6, "What is Tom wearing?", ["Something blue", "Something red", "Tom is not here"]),
        (6, "Where is Tom?", ["On the right", "On the left", "In the centre"]),
        (6, "Where is Tom?", ["To the right of Mira", "To the left of Mira"]),
    ],
)
def test_options_are_matched_to_the_findings_in_any_order(
    named, fake_models, time, question, options
):
    fake_models.vlm.scores = lambda prompt, letters: [-1.0] * len(letters)
    turn = named(time, question, orders=[options, options[::-1]], history=False)
    assert [each.choice for each in turn.passes] == [0, len(options) - 1]


def test_names_are_drawn_for_a_player(named, assistant):
    named(7, "Who is here?")
    assert list(assistant.on_screen()) == ["Mira", "Tom"]
    assert assistant.on_screen()["Tom"].centre[0] == pytest.approx(0.75, abs=0.02)
