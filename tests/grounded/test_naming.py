"""Finding the subject that is meant, and being put right."""

from types import SimpleNamespace

import PIL.Image
import pytest

from pearl_agent import Box, ToolCall
from tests.fakes import ScriptedModel, colour_of
from tests.figures import actor, stage_frames


def colours(assistant):
    return {each.name: colour_of(assistant.picture(each)) for each in assistant.concepts()}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Call the one on the left Tom", {"Tom": "red"}),
        ("The person in blue is Tom", {"Tom": "blue"}),
        ("The one on the right is Ann and the other one is Bo", {"Ann": "blue", "Bo": "red"}),
    ],
)
def test_the_words_pick_the_subject(say, assistant, text, expected):
    assert say(6, text).kind == "definition"
    assert colours(assistant) == expected


def test_a_box_picks_the_subject(say, assistant):
    say(6, "This is Tom", box=Box(0.62, 0.1, 0.88, 0.95))
    assert colours(assistant) == {"Tom": "blue"}


def test_the_one_without_a_name_is_meant(say, assistant):
    say(1, "This is Mira")
    say(6, "This is Tom")
    assert colours(assistant) == {"Mira": "red", "Tom": "blue"}


def test_it_asks_which_one_and_takes_the_reply_for_that_frame(say, assistant):
    turn = say(6, "This is Tom")
    assert turn.kind == "question"
    assert turn.answer == "Which one is Tom: the one on the left or on the right?"
    assert assistant.concepts() == []
    assert say(13, "the right one").kind == "definition"
    assert colours(assistant) == {"Tom": "blue"}


def test_a_photo_names_someone_yet_to_come(say, tmp_path):
    (frame,) = stage_frames([(0.1, [actor("green", 0.3)])])
    PIL.Image.fromarray(frame.image).save(tmp_path / "zed.png")
    assert say(1, f"/define Zed {tmp_path / 'zed.png'}").kind == "definition"
    assert say(1, "Is Zed here?").answer == "No. Zed is not here."
    assert say(13, "Who is here?").answer == "Zed is here."


@pytest.mark.parametrize(
    ("correction", "visible"),
    [
        ("No, that's Tofu", ("Tofu",)),
        ("That isn't Mira", ()),
        ("That's not Mira, it's Tofu", ("Tofu",)),
    ],
)
def test_a_correction_takes_effect_at_once_and_lasts(
    say, assistant, open_assistant, stage, correction, visible
):
    say(1, "This is Mira")
    assert say(2, correction).kind == "correction"
    assert say(2, "Who is here?").visible == visible
    assistant.close()
    again = open_assistant(stage, method="grounded")
    again.advance(21)
    assert again.ask("Who is here?").visible == visible


def test_naming_again_overrules_a_correction(say):
    say(1, "This is Mira")
    say(2, "That isn't Mira")
    say(3, "This is Mira")
    assert say(21, "Who is here?").visible == ("Mira",)


def test_rename_and_merge(say, assistant):
    say(1, "This is Mira")
    assert say(2, "/rename mira to Myra").answer == "Mira is now called Myra."
    say(13, "This is Zed")
    assert say(13, "Myra and Zed are the same person").answer == "Zed and Myra are now one: Myra."
    assert say(14, "Who is here?").visible == say(21, "Who is here?").visible == ("Myra",)
    assert "I don't know Nobody" in say(21, "/rename Nobody to X").answer


def test_a_new_naming_after_a_question_is_about_the_present_frame(say, assistant):
    assert say(6, "This is Tom").kind == "question"
    assert say(13, "This is Tom").kind == "definition"
    assert colours(assistant) == {"Tom": "green"}


def test_a_model_that_calls_tools_can_name_and_look(open_assistant, fake_models, stage):
    naming = ToolCall("Register_Concept", {"name": "Tom", "subject": "the one on the right"})
    calls = [[naming], [], [ToolCall("Look", {"query": "Where is Tom?"})]]
    fake_models.vlm = ScriptedModel(calls=calls, capable=True)
    assistant = open_assistant(stage, method="grounded")
    assistant.advance(6)
    assert assistant.ask("That fellow over there goes by Tom").kind == "definition"
    assert assistant.ask("Point the fellow out for me").answer == "Tom is on the right."


def test_what_the_detector_misses_is_still_seen_where_it_was_named(say):
    say(17, "This is Corner", box=Box(0, 0, 0.2, 0.2))
    assert (
        say(25, "When did you last see Corner?").answer
        == "Corner was last seen at 0:17, 8 seconds ago."
    )


def test_a_description_starts_from_the_users_noun_and_leaves_the_others_out(
    open_assistant, fake_models, stage
):
    fake_models.vlm = ScriptedModel()
    assistant = open_assistant(stage, method="grounded")
    assistant.advance(6)
    assistant.ask("The actor on the left is Ann and the one on the right is Bo")
    assert assistant.concepts()[0].description.startswith("an actor")


def test_a_photo_without_a_face_is_taken_with_a_warning(say, fake_models, tmp_path):
    fake_models.perceiver._faces = SimpleNamespace(smallest=80, find=lambda image: [])
    PIL.Image.fromarray(next(stage_frames([(1, [actor("red")])])).image).save(tmp_path / "a.png")
    turn = say(1, f"/define Mira {tmp_path / 'a.png'}")
    assert (turn.kind, "no face in that photo" in turn.answer) == ("definition", True)
