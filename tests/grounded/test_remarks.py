"""Messages that are not about the picture."""

import pytest


@pytest.mark.parametrize(
    ("message", "reply"),
    [
        ("Great, thanks!", "You're welcome."),
        ("ok", "All right."),
        ("Hi Pearl", "Hello."),
        ("What can you do?", "Name someone"),
        ("???", "Name someone"),
        ("What time is it?", "We are at 0:13."),
        ("who do you know?", "Mira and Tom."),
        ("Tell me about tom", "The latest sighting is at 0:04-0:11."),
        ("Please forget Tom", "/forget"),
    ],
)
def test_a_remark_is_answered_without_a_look_and_changes_nothing(named, assistant, message, reply):
    turn = named(13, message)
    assert reply in turn.answer
    assert list(turn.tools) == ["Converse"]
    assert [concept.name for concept in assistant.concepts()] == ["Mira", "Tom"]


@pytest.mark.parametrize("message", ["Thanks, and where is Mira?", "Who do you know here?"])
def test_a_question_that_begins_like_a_remark_is_still_a_question(named, message):
    assert "Look" in named(6, message).tools
