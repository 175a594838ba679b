"""Asking about the unnamed, and naming them. Green comes twice and blue once; red is Mira."""

import json

import PIL.Image
import pytest

from pearl_agent.cli import main
from tests.figures import actor

SCENES = [
    (3, [actor("red")]),
    (3, [actor("green")]),
    (3, [actor("red")]),
    (3, [actor("blue")]),
    (3, []),
    (3, [actor("green", 0.25)]),
]


@pytest.fixture
def door(perform):
    return perform(SCENES, [(1.0, "This is Mira.")])[0]


def test_without_faces_strangers_get_numbers_but_their_count_is_a_floor(door):
    answer = door.ask("How many different people came?").answer
    assert answer.startswith(
        "At least 2. Mira and 1 or more others I don't know (Strangers 2 and 3)"
    )


@pytest.mark.parametrize(
    ("time", "question", "verdict"),
    [
        (17, "Has that man been here before?", "Yes"),
        (11, "Has that man been here before?", "No"),
        (11, "have you seen this person before", "No"),
        (2, "Has Mira been here before?", "No"),
        (8, "Has that woman been here before?", "Yes"),
        (17, "Has Mira been here before?", "Yes"),
        (17, "was stranger #3 ever with Mira", "No"),
        (17, "Is Stranger 2 here?", "Yes"),
    ],
)
def test_whether_someone_has_been_here(door, time, question, verdict):
    assert door.ask(question, at=time).answer.startswith(verdict)


def test_a_pronoun_means_the_stranger_just_spoken_of(door):
    assert "(Stranger 2)" in door.ask("Who is here?").answer
    assert door.ask("When did you first see him?").answer == "Stranger 2 was first seen at 0:03."


def test_after_a_list_of_strangers_a_pronoun_picks_none_of_them(door):
    door.ask("/strangers")
    assert "Stranger" not in door.ask("When did you first see him?").answer


@pytest.mark.parametrize(
    ("time", "question"),
    [(14, "Has that man been here before?"), (17, "What did Stranger 3 wear?")],
)
def test_what_cannot_be_told_of_a_stranger_is_declined(door, time, question):
    assert door.ask(question, at=time).kind == "declined"


@pytest.mark.parametrize("text", ["/strangers", "show me the strangers"])
def test_they_are_listed_with_a_frame_each(door, text):
    turn = door.ask(text)
    assert "Stranger 2: seen twice" in turn.answer
    assert [each.start for each in turn.evidence] == [9, 15]


@pytest.mark.parametrize(
    "text", ["Stranger 2 is Pete.", "call stranger 2 Pete", "/rename Stranger 2 to Pete"]
)
def test_naming_one_names_their_past(door, text):
    assert door.ask(text).kind == "definition"
    assert [visit.start for visit in door.timeline()["Pete"]] == [3, 15]
    assert "Nobody goes by Stranger 2" in door.ask("When was Stranger 2 here?").answer
    assert door.ask("Stranger 9 is Sam").kind == "error"


def test_the_command_saves_their_pictures(door, tmp_path, capsys):
    door.flush()
    door.close()
    command = ["memory", "strangers", "--memory", str(door.memory.path), "--json"]
    assert main([*command, "--out", str(tmp_path / "faces")]) == 0
    green, blue = json.loads(capsys.readouterr().out)
    assert (green["name"], len(green["visits"]), len(blue["visits"])) == ("Stranger 2", 2, 1)
    assert PIL.Image.open(green["picture"]).height > 100
