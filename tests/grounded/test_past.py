"""Sightings and the search that combines who, what and when."""

import pytest

from pearl_agent.query import Query
from tests.figures import actor, stage_frames


@pytest.mark.parametrize(
    ("question", "value", "names", "spans"),
    [
        ("When did you first see Tom?", None, (), [(4, 11)]),
        ("When did Mira come back?", None, (), [(19, 23)]),
        ("When was Mira here?", None, (), [(0, 8), (19, 23)]),
        ("How long was Mira here?", 12, (), [(0, 8), (19, 23)]),
        ("How long has Tom been gone?", 14, (), [(11, 25)]),
        ("How many times did Mira appear?", 2, (), [(0, 8), (19, 23)]),
        ("Were Mira and Tom ever together?", True, (), [(4, 8)]),
        ("How many people have you seen?", 3, ("Mira", "Tom", None), None),
        ("Who was with Tom?", None, ("Mira",), [(4, 8)]),
        ("Who came right after Tom left?", None, (None,), [(11, 15)]),
        ("Who was here right before Tom first appeared?", None, ("Mira",), [(3, 4)]),
        ("Was Tom here in the last 10 seconds?", False, (), []),
        ("Who was here between 0:09 and 0:10?", None, ("Tom",), [(9, 10)]),
        ("In which order did they first appear?", None, ("Mira", "Tom"), [(0, 8), (4, 11)]),
        ("who was with Mira the first time she came in", None, ("Tom",), [(4, 8)]),
    ],
)
def test_the_timeline_answers_without_a_model(
    named, found, fake_models, question, value, names, spans
):
    named(25, "Thanks")
    fake_models.vlm.prompts.clear()
    result = found(25, question)
    assert (result.value, result.names) == (value, names)
    assert spans is None or [(hit.start, hit.end) for hit in result.hits] == spans
    assert result.evidence
    assert fake_models.vlm.prompts == []


def test_follow_ups_edit_the_last_query(named, found):
    assert found(25, "When did you last see Tom?").hits[0].start == 4
    assert found(25, "And Mira?").hits[0].start == 19
    assert found(25, "and before that?").hits[0].start == 0
    assert found(25, "for how long?").value == 8


def test_what_about_her_is_the_other_one(named):
    named(25, "How long was Mira here?")
    named(25, "How many times did Tom come in?")
    query = named(25, "what about her?").query
    assert (query.asks, query.who) == ("how_often", ("Mira",))


def test_a_follow_up_works_in_a_later_sitting(named, assistant, open_assistant, stage):
    named(25, "When did you first see Tom?")
    assistant.close()
    again = open_assistant(stage, method="grounded")
    again.advance(25)
    assert again.ask("and Mira?").query == Query(asks="when", who=["Mira"], nth=1)


def test_two_questions_get_two_answers(named):
    turn = named(25, "how long was tom here and when did he leave")
    assert [query.asks for query in turn.queries] == ["how_long", "when"]
    assert "7 seconds" in turn.answer and "0:10" in turn.answer


def test_being_told_to_find_something_searches_the_past(named):
    assert 11 <= named(25, "Find the green one").evidence[0].end <= 19
    assert named(25, "Find Mira").query == Query(asks="where", who=["Mira"], now=True)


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
    assert turn.answer.startswith("I did not see Tom")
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
    assert (
        grounded.ask("When did you last see Mira?").answer
        == "Mira was last seen at 0:22, 3 seconds ago."
    )


def test_a_visit_from_before_the_recent_past_is_looked_at(open_assistant, monkeypatch, stage):
    monkeypatch.setattr("pearl_agent.lookup.footage._RECENT", 5.0)
    assistant = open_assistant(stage, method="grounded")
    assistant.advance(9)
    assistant.ask("This is Tom.")
    assistant.advance(25)
    for _ in range(2):
        assert assistant.ask("When was Tom here?").answer == "Tom was in view at 0:04-0:11."
    assert assistant.ask("What did Tom wear?").answer.endswith("Tom wore blue thing.")
    assistant.ask("Rename Tom to Tim")
    assert assistant.ask("When was Tim here?").answer == "Tim was in view at 0:04-0:11."
