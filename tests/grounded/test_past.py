"""Sightings and the search that combines who, what and when."""

import pytest

from tests.figures import actor, stage_frames


@pytest.mark.parametrize(
    ("question", "answer"),
    [
        ("When did you first see Tom?", "Tom was first seen at 0:04."),
        ("When did you last see Mira?", "Mira was last seen at 0:22."),
        ("When did Mira come back?", "Mira came into view at 0:19."),
        ("When did Tom leave?", "Tom was last seen at 0:10."),
        ("When was Mira here?", "Mira was in view at 0:00-0:08 and 0:19-0:23."),
        ("How long was Mira here?", "Mira was in view for 12 seconds in all."),
        ("How long has Tom been gone?", "Tom was last seen 14 seconds ago."),
        ("How many times did Mira appear?", "Mira was in view twice."),
        ("Were Mira and Tom ever together?", "Yes. Mira and Tom were together at 0:04-0:08."),
        ("When were Mira and Tom last together?", "Mira and Tom were last seen together at 0:07."),
        ("How many people have you seen?", "Mira, Tom and someone I don't know were in view."),
        ("Who was with Tom?", "Mira was with Tom."),
        (
            "Who came right after Tom left?",
            "Someone I don't know was in view at 0:11. Mira was in view at 0:19.",
        ),
        ("Who was here right before Tom first appeared?", "Mira was in view at 0:03."),
        ("Was Tom here in the last 10 seconds?", "No. I did not see Tom in the last 10 seconds."),
        ("Who was here between 0:09 and 0:10?", "Tom was in view."),
        ("In which order did they first appear?", "Mira at 0:00, then Tom at 0:04."),
    ],
)
def test_the_sightings_answer(named, assistant, question, answer):
    assistant.advance(25)
    turn = assistant.ask(question, history=False)
    assert turn.answer == answer
    assert bool(turn.evidence) != answer.startswith("No.")


def test_a_bare_name_asks_the_last_question_again(named):
    named(25, "When did you first see Tom?")
    assert named(25, "And Mira?").answer == "Mira was first seen at 0:00."
    assert named(25, "what about tom").answer == "Tom was first seen at 0:04."


def test_being_told_to_find_something_searches_the_past(named):
    assert 11 <= named(25, "Find the green one").evidence[0].end <= 19
    assert named(25, "Find Mira").answer == "Mira is not here. I last saw Mira at 0:22."


def test_a_name_given_now_is_found_in_the_past(say, assistant):
    say(21, "This is Mira.")
    assert say(25, "When did you first see Mira?").answer == "Mira was first seen at 0:00."
    assert [(each.start, each.end) for each in assistant.context().sightings("mira")] == [
        (0, 8),
        (19, 23),
    ]
    assert assistant.timeline()["Mira"][0].end == 8


def test_the_model_sees_the_right_subject_at_the_right_moment(named, fake_models):
    turn = named(25, "What was Tom wearing the last time he was seen?")
    assert turn.answer.endswith("Tom was wearing blue thing.")
    assert turn.evidence[0].start < 11 and turn.evidence[0].end > 4
    assert fake_models.vlm.prompts[-1].startswith("[blue #")


def test_nobody_else_is_described_for_one_who_was_not_there(named, fake_models):
    named(25, "Who is here?")
    fake_models.vlm.prompts.clear()
    turn = named(25, "What was Tom wearing in the last 8 seconds?")
    assert turn.answer == "I cannot tell: I have not seen Tom in the last 8 seconds."
    assert fake_models.vlm.prompts == []


def test_who_did_something_is_told_by_the_crops(named):
    assert named(25, "Who wore blue earlier?").answer.startswith("Most likely Tom, at")


def test_an_anchor_moves_the_search(named):
    turn = named(25, "What was Mira wearing after the green one came?")
    assert turn.answer.startswith(("At 0:19", "At 0:2"))


def test_a_name_is_known_in_the_next_episode(open_assistant):
    def episode(name, scenes):
        assistant = open_assistant(None, method="grounded", stream=name)
        for frame in stage_frames(scenes):
            assistant.push(frame.image, frame.time)
        assistant.flush()
        return assistant

    first = episode("one", [(2, []), (4, [actor("red")])])
    first.ask("This is Mira.")
    first.close()
    second = episode("two", [(3, [actor("blue")])])
    assert second.ask("Is Mira here?").answer.endswith("I last saw Mira at 0:05 in one.")
    turn = second.ask("What was Mira wearing?")
    assert turn.answer.endswith("in one: Mira was wearing red thing.")
    assert turn.evidence[0].stream == "one"


def test_a_memory_made_by_the_paper_s_method_is_taken_over(open_assistant, stage):
    paper = open_assistant(stage)
    paper.advance(1)
    paper.ask("This is Mira.")
    paper.advance()
    paper.close()
    grounded = open_assistant(stage, method="grounded")
    grounded.advance(25)
    assert grounded.ask("When did you last see Mira?").answer == "Mira was last seen at 0:22."


def test_a_long_past_is_read_in_blocks(open_assistant, monkeypatch, stage):
    monkeypatch.setattr("pearl_agent.recognition.sight._BLOCK", 5.0)
    monkeypatch.setattr("pearl_agent.agent.grounded.footage._RECENT", 5.0)
    assistant = open_assistant(stage, method="grounded")
    assistant.advance(9)
    assistant.ask("This is Tom.")
    assistant.advance(25)
    for _ in range(2):
        assert assistant.ask("When was Tom here?").answer == "Tom was in view at 0:04-0:11."
    assert assistant.ask("What did Tom wear?").answer.endswith("Tom wore blue thing.")
    assistant.ask("Rename Tom to Tim")
    assert assistant.ask("When was Tim here?").answer == "Tim was in view at 0:04-0:11."
