"""Two names that meet, corrections, undo and forget. Red is Mira, blue is Tom, green unnamed."""

import PIL.Image
import pytest

from pearl_agent import Box, ToolCall
from pearl_agent.errors import InputError
from tests.fakes import ScriptedModel, colour_of
from tests.figures import actor, stage_frames


def colours(assistant):
    return {each.name: colour_of(assistant.picture(each)) for each in assistant.concepts()}


def views(assistant):
    return {each.name: len(each.views) for each in assistant.concepts()}


def starts(assistant, name):
    return [round(visit.start) for visit in assistant.context().sightings(name)]


@pytest.fixture
def photo(tmp_path):
    PIL.Image.fromarray(next(stage_frames([(1, [actor("red")])])).image).save(tmp_path / "a.png")
    return tmp_path / "a.png"


def test_a_second_name_asks_and_the_reply_is_about_that_frame(named, assistant):
    before = {"Mira": "red", "Tom": "blue"}
    replies = {
        "yes": {"Ann": "red", "Tom": "blue"},
        "Rename Mira to Ann": {"Ann": "red", "Tom": "blue"},
        "No, it's someone else.": {"Ann": "red", "Tom": "blue"},
        "no": before,
        "Undo that": before,
        "Who is here?": before,
    }
    for reply, after in replies.items():
        asked = named(20, "This is Ann")
        assert (asked.kind, asked.concepts) == ("question", ("Mira", "Ann"))
        assert colours(assistant) == before
        named(20, reply)
        assert colours(assistant) == after, reply
        if after != before:
            assert assistant.concepts()[-1].was == (() if "else" in reply else ("Mira",))
            named(20, "/undo")
    named(20, "This is Ann")
    assert named(25, "correct it").kind == "correction"
    assert colours(assistant) == {"Ann": "red", "Tom": "blue"}


def test_a_known_name_for_someone_else_offers_a_correction_or_a_merge(named, assistant):
    assert "Shall I correct that to Tom?" in named(20, "This is Tom").answer
    assert named(20, "No, that's Mira.").answer == "Nothing was changed."
    named(20, "This is Tom")
    assert named(20, "merge them").answer == "Mira and Tom are now one: Tom."


def test_what_leaves_no_doubt_is_named_unasked_and_says_so(named, assistant, photo):
    messages = [
        ("This is {Ann}", {}),
        ("This is Ann", {"history": False}),
        ("This is Ann", {"box": Box(0.62, 0.1, 0.88, 0.95)}),
        ("The mug is called Ann", {}),
        (f"/define Ann {photo}", {}),
    ]
    for text, how in messages:
        turn = named(20, text, **how)
        assert (turn.kind, "taken this one for Mira" in turn.answer) == ("definition", True), text
        assert named(20, "undo").answer == "Took back the naming of Ann."
    assert named(20, "This is Mira").answer == "I've added a view of Mira."


@pytest.mark.parametrize(("reply", "was"), [("rename her", ("Mira",)), ("correct it", ())])
def test_an_offer_stands_after_a_name_was_given_unasked(named, assistant, photo, reply, was):
    named(20, f"/define Ann {photo}")
    assert named(21, reply).kind == "correction"
    assert colours(assistant) == {"Ann": "red", "Tom": "blue"}
    assert assistant.memory.concept("Ann").was == was


def test_a_look_alike_is_named_unasked(named, monkeypatch):
    monkeypatch.setattr("pearl_agent.tools.register_subject.UNMISTAKABLE", 1.1)
    assert named(20, "This is Ann").kind == "definition"


def test_a_reply_outlasts_a_restart_and_stays_in_its_conversation(
    named, assistant, open_assistant, stage
):
    assert named(10, "Rename Tom to mira").kind == "question"
    assert named(10, "yes", conversation="other").kind == "declined"
    assistant.close()
    again = open_assistant(stage, method="grounded")
    again.advance(10)
    assert again.ask("Yes, please.").answer == "Tom and Mira are now one: Mira."
    assert colours(again) == {"Mira": "red"}
    assert again.ask("undo that").answer == "Took back the merge of Tom into Mira."
    assert colours(again) == {"Mira": "red", "Tom": "blue"}


def test_each_message_is_undone_whole_and_in_turn(say, assistant):
    say(6, "The one on the left is Ann and the one on the right is Bo")
    say(13, "Stranger 3 is Cy")
    say(20, "No, that's Di")
    say(20, "Rename Bo to Bob")
    taken_back = [say(20, "Undo that.").answer for _ in range(5)]
    assert taken_back == [
        "Took back the renaming of Bo to Bob.",
        "Took back the naming of Di and the correction of Ann.",
        "Took back the naming of Cy.",
        "Took back the naming of Ann and the naming of Bo.",
        "There is no change to names to undo.",
    ]
    assert assistant.memory.verify().problems == ()


def test_a_correction_takes_the_wrong_picture_and_description_off(named, assistant):
    before = assistant.memory.concept("Tom").description
    named(13, "This is Tom.")
    assert colours(assistant)["Tom"] == "green"
    named(14, "No, that's Pete.")
    assert colours(assistant) == {"Mira": "red", "Tom": "blue", "Pete": "green"}
    assert assistant.memory.concept("Tom").description == before
    assistant.forget("Pete")
    assert views(assistant) == {"Mira": 1, "Tom": 1}


@pytest.mark.parametrize(("text", "left"), [("No, that's Pete", ["Pete"]), ("That isn't Zed", [])])
def test_a_naming_can_be_corrected_once_its_subject_has_left(say, assistant, text, left):
    say(14, "This is Zed")
    assert say(17, text).kind == "correction"
    assert colours(assistant) == dict.fromkeys(left, "green")


def test_forgetting_a_second_name_costs_nobody_a_sighting_and_is_final(named, assistant):
    named(20, "This is {Oops}")
    assistant.advance()
    assistant.flush()
    going = assistant.library.foresee_forgetting("oops")
    assert (going.sightings, going.spared, "Oops" in views(assistant)) == (0, ("Mira",), True)
    assert assistant.forget("Oops") == going
    assert starts(assistant, "Mira") == [0, 19]
    assert "forgotten" in assistant.ask("undo").answer
    assistant.ask("Rename Tom to Tim")
    assert [assistant.ask("/undo").kind for _ in range(2)] == ["correction", "error"]
    assert views(assistant) == {"Mira": 1, "Tom": 1}


def test_forgetting_a_merged_name_does_not_erase_the_other(named, assistant):
    named(10, "/merge Tom into Mira")
    with pytest.raises(InputError, match="Tom was merged into Mira"):
        assistant.forget("Tom")


def test_an_old_name_says_what_it_became(named, assistant):
    named(10, "Rename Mira to Myra")
    named(10, "Rename her to Rose")
    named(10, "Rename Rose to ann")
    named(10, "Rename ann to Ann")
    uses = ["Is Mira here?", "was myra ever here", "Tell me about Rose", "That isn't Mira"]
    uses += ["Tell me when Mira comes in", "Rename Mira to Bo", "Save all clips of Mira"]
    uses += ["/Sightings When was Mira here?", "Merge Tom into Mira", "This is Mira"]
    for text in uses:
        assert "is now called Ann." in named(20, text).answer, text
    assert views(assistant) == {"Ann": 1, "Tom": 1}
    assert "The earlier Mira is now called Ann." in named(20, "This is Mira", at=13).answer


def test_no_model_undoes_anything(open_assistant, fake_models, stage):
    fake_models.vlm = ScriptedModel(calls=[[ToolCall("Undo", {})]] * 2, capable=True)
    assistant = open_assistant(stage, method="grounded")
    assistant.advance(1)
    assistant.ask("This is Mira")
    assistant.ask("Sort the muddle out, would you")
    assert views(assistant) == {"Mira": 1}


def test_the_papers_method_asks_before_a_merge_and_undoes(open_assistant, video):
    assistant = open_assistant(video)
    assistant.advance(1)
    said = ["This is Ann", "This is Bo", "/rename Ann to Bo", "y", "Is Ann here?", "undo"]
    turns = [assistant.ask(text) for text in said]
    assert [turn.kind for turn in turns[2:4]] == ["question", "correction"]
    assert "Ann is now called Bo" in turns[4].answer
    assert views(assistant) == {"Ann": 1, "Bo": 1}


@pytest.mark.parametrize("text", ["never mind", "thanks", "Save that clip"])
def test_a_remark_does_not_answer_which_one(say, assistant, text, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    assert say(6, "This is Tom").kind == "question"
    say(6, text)
    assert assistant.concepts() == []


def test_a_file_name_is_no_name_and_a_remote_caller_reads_no_file(say, assistant, photo):
    assert "looks like a file" in say(1, "/define photo.jpg").answer
    for text in f"/define Ann {photo}", f"/Register_Concept Ann photo={photo}":
        assert "remote caller" in say(1, text, remote=True).answer
    assert "/define laggy" in say(1, "this is laggy").answer
    assert assistant.concepts() == []
